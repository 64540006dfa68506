//! Writes `stats.json` and `stats.csv` in one pass over the launches.

use std::borrow::Cow;
use std::io::{self, Write};
use std::path::Path;

use indexmap::IndexMap;
use serde_json::Value;
use sim_core::{KernelStats, Measurement};

use super::{
    CSV_FILE, Inspection, JSON_FILE, KernelTotals, Launch, Outcome, Results, counter_columns,
};
use crate::{Error, atomic};

/// What is known once all launches have been read.
pub(crate) struct Ending {
    /// Replaces the outcome that the program's exit gave.
    pub failure: Option<Outcome>,
    pub kernel_seconds: f64,
    pub inspection: Inspection,
}

/// Adds what `launches` passes on to `results`, and replaces the results in `folder`.
pub(crate) fn write(
    folder: &Path,
    results: &mut Results,
    launches: impl FnOnce(&mut dyn FnMut(&KernelStats) -> io::Result<()>) -> io::Result<Ending>,
) -> Result<(), Error> {
    let mut json = atomic::Writer::create(&folder.join(JSON_FILE))?;
    let mut csv = atomic::Writer::create(&folder.join(CSV_FILE))?;
    let inspection = write_both(&mut json, &mut csv, results, launches)
        .map_err(|error| Error::in_file(folder, format!("results cannot be written: {error}")))?;
    let others = inspection.prepare(folder)?;

    // All is on disk now, so a full one cannot leave the files of two runs side by side.
    // stats.json comes into place last: it is the file that says a result exists.
    Inspection::remove(folder)?;
    (others.into_iter().chain([csv, json])).try_for_each(atomic::Writer::finish)
}

fn write_both(
    json: &mut impl Write,
    csv: &mut impl Write,
    results: &mut Results,
    launches: impl FnOnce(&mut dyn FnMut(&KernelStats) -> io::Result<()>) -> io::Result<Ending>,
) -> io::Result<Inspection> {
    let mut table = Table::start(csv)?;
    let mut by_kernel: IndexMap<String, KernelTotals> = IndexMap::new();
    write!(
        json,
        "{{\n  \"schema_version\": {},\n  \"kernels\": [",
        results.schema_version
    )?;
    let ending = launches(&mut |stats| {
        let launch = Launch::from(stats);
        write_element(json, results.total.launches == 0, &launch)?;
        results.total.add(&launch);
        table.add(results.total.launches, &launch)?;
        let kernel = by_kernel.entry(stats.name.clone());
        kernel
            .or_insert_with(|| KernelTotals::starting_with(stats))
            .add(&launch, stats);
        Ok(())
    })?;
    table.writer.flush()?;

    write!(json, "\n  ],\n  \"by_kernel\": [")?;
    for (index, kernel) in by_kernel.values().enumerate() {
        write_element(json, index == 0, kernel)?;
    }
    write!(json, "\n  ]")?;

    if let Some(outcome) = ending.failure {
        results.outcome = outcome;
    }
    results.host.kernel_seconds = ending.kernel_seconds;
    if ending.kernel_seconds > 0.0 {
        let speed = results.total.instructions as f64 / ending.kernel_seconds;
        results.host.instructions_per_second = speed.round();
    }
    if let Value::Object(fields) = serde_json::to_value(&*results)? {
        for (key, value) in fields {
            if key != "schema_version" && key != "by_kernel" {
                write!(
                    json,
                    ",\n  \"{key}\": {}",
                    format!("{value:#}").replace('\n', "\n  ")
                )?;
            }
        }
    }
    results.by_kernel = by_kernel.into_values().collect();
    writeln!(json, "\n}}")?;
    json.flush()?;
    Ok(ending.inspection)
}

/// One element a line keeps long lists small and easy to search.
fn write_element(
    json: &mut impl Write,
    is_first: bool,
    element: &impl serde::Serialize,
) -> io::Result<()> {
    write!(json, "{}\n    ", if is_first { "" } else { "," })?;
    Ok(serde_json::to_writer(json, element)?)
}

/// `stats.csv`: a row for each launch.
struct Table<W: Write> {
    writer: csv::Writer<W>,
    columns: Vec<(&'static str, &'static str)>,
}

impl<W: Write> Table<W> {
    fn start(file: W) -> io::Result<Self> {
        let mut writer = csv::Writer::from_writer(file);
        let columns = counter_columns();
        let first = [
            "launch",
            "name",
            "measurement",
            "cycles",
            "instructions",
            "nanoseconds",
        ];
        let counters = columns
            .iter()
            .map(|(component, name)| format!("{component}.{name}"));
        writer.write_record(first.map(String::from).into_iter().chain(counters))?;
        Ok(Self { writer, columns })
    }

    fn add(&mut self, number: u64, launch: &Launch) -> io::Result<()> {
        let if_timed = |value| (launch.measurement != Measurement::Untimed).then_some(value);
        let counters = self
            .columns
            .iter()
            .map(|(component, name)| launch.counters.get(component, name));
        Ok(self.writer.serialize((
            number,
            csv_text(&launch.name),
            launch.measurement,
            if_timed(launch.cycles),
            launch.instructions,
            if_timed(launch.nanoseconds),
            counters.collect::<Vec<_>>(),
        ))?)
    }
}

/// A user's text as a cell that no spreadsheet takes for a formula.
pub fn csv_text(text: &str) -> Cow<'_, str> {
    if text.starts_with(['=', '+', '-', '@', '\t', '\r']) {
        format!("'{text}").into()
    } else {
        text.into()
    }
}
