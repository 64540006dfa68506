//! The options of `--profile` and `--trace`.

use std::ops::RangeInclusive;

use anyhow::{Result, ensure};
use sim_core::inspect::TraceOptions;
use sim_core::{Config, Mode, Options};

use super::parse_count;

/// A page of more than this is too slow to open.
const LARGEST_TRACE: u64 = 2_000_000;

/// Any of the options that shape a trace asks for one.
#[derive(clap::Args, Clone, Debug, Default)]
#[command(next_help_heading = "Inspection")]
pub struct InspectArgs {
    /// Add each source line's and instruction's costs to the report
    #[arg(long)]
    profile: bool,
    /// Also record one launch cycle by cycle, for pipeline.html and Perfetto
    #[arg(long)]
    trace: bool,
    /// Trace a launch of this kernel [default: any]
    #[arg(long, value_name = "NAME")]
    trace_kernel: Option<String>,
    /// Trace the first timed launch from this number on [default: 1]
    #[arg(long, value_name = "N", value_parser = parse_count)]
    trace_launch: Option<u64>,
    /// Trace these cycles of the launch, such as 5000-8000 or 1e5- [default: all]
    #[arg(long, value_name = "FIRST-LAST", value_parser = parse_range)]
    trace_cycles: Option<RangeInclusive<u64>>,
    /// Trace these compute units, such as 0,4-7 or all [default: 0]
    #[arg(long, value_name = "N,...", value_delimiter = ',', value_parser = parse_range)]
    trace_cus: Vec<RangeInclusive<u64>>,
    /// End the trace after about this many events [default: 100000]
    #[arg(long, value_name = "N", value_parser = parse_count)]
    trace_limit: Option<u64>,
}

impl InspectArgs {
    pub fn apply(&self, options: &mut Options, config: &Config) -> Result<()> {
        options.trace = self.trace_options(config)?;
        options.profile = self.profile || options.trace.is_some();
        ensure!(
            !options.profile || (options.mode == Mode::Timing && !options.check),
            "--profile and --trace watch timed launches, so they cannot go with --mode functional or --check"
        );
        Ok(())
    }

    fn trace_options(&self, config: &Config) -> Result<Option<TraceOptions>> {
        let numbers = self.trace_launch.or(self.trace_limit);
        let is_shaped = self.trace_kernel.is_some()
            || self.trace_cycles.is_some()
            || !self.trace_cus.is_empty();
        if !self.trace && !is_shaped && numbers.is_none() {
            return Ok(None);
        }
        let mut trace = TraceOptions::default();
        trace.kernel = self.trace_kernel.as_deref().map(|name| name.trim().into());
        trace.launch = self.trace_launch.unwrap_or(trace.launch);
        trace.cycles = self.trace_cycles.clone().unwrap_or(trace.cycles);
        trace.limit = self.trace_limit.unwrap_or(trace.limit);
        if !self.trace_cus.is_empty() {
            trace.compute_units.clone_from(&self.trace_cus);
        }
        ensure!(
            trace.limit <= LARGEST_TRACE,
            "--trace-limit can be at most {LARGEST_TRACE}"
        );
        let last = u64::from(config.gpu.compute_units) - 1;
        let exists = |units: &RangeInclusive<u64>| {
            *units.start() <= last && (*units.end() <= last || *units.end() == u64::MAX)
        };
        ensure!(
            trace.compute_units.iter().all(exists),
            "--trace-cus: this machine has compute units 0 to {last}"
        );
        Ok(Some(trace))
    }
}

/// Reads `5`, `5-8`, `5-` or `all`; numbers start at 0.
fn parse_range(text: &str) -> Result<RangeInclusive<u64>, String> {
    if text.trim().eq_ignore_ascii_case("all") {
        return Ok(0..=u64::MAX);
    }
    let number = |text: &str, if_absent| match text.trim() {
        "" => if_absent,
        "0" => Some(0),
        text => parse_count(text).ok(),
    };
    let (first, last) = text.split_once('-').unwrap_or((text, text));
    match (number(first, None), number(last, Some(u64::MAX))) {
        (Some(first), Some(last)) if first <= last => Ok(first..=last),
        _ => Err("write a number from 0 up, a range such as 5-8 or 20-, or all".into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranges_are_read_as_people_type_them() {
        assert_eq!(parse_range("0"), Ok(0..=0));
        assert_eq!(parse_range(" 0 - 1e4"), Ok(0..=10_000));
        assert_eq!(parse_range("5_000-"), Ok(5000..=u64::MAX));
        assert_eq!(parse_range("All"), Ok(0..=u64::MAX));
        for wrong in ["", "-", "-3", "8-5", "1.5", "some"] {
            assert!(parse_range(wrong).is_err(), "{wrong}");
        }
    }
}
