//! `gsim run`: one program on one machine.

mod findings;
mod summary;
mod target;

use std::path::Path;

use anyhow::{Result, anyhow};
use report::Verdict;
use serde_json::{Map, Value, json};
use sim_io::results::{JSON_FILE, Metric, Results, Status};
use sim_io::run::{RunFolder, Settings};

pub use target::TargetArgs;

use crate::exit::Exit;
use crate::host::{Finished, Host, OutputFolder, Run, Streams};
use crate::options::RunArgs;
use crate::ui::Ui;

#[derive(clap::Args)]
#[command(
    args_override_self = true,
    override_usage = "gsim run [OPTIONS] WORKLOAD [--size SIZE]\n       \
                      gsim run [OPTIONS] -- PROGRAM [ARGUMENTS]...",
    after_help = "\
Examples:
  gsim run --config cu8.toml hotspot
  gsim run bfs --size large --set gpu.compute_units=16 --out results/bfs
  gsim run --mode functional -- ./program input.txt"
)]
pub struct Args {
    #[command(flatten)]
    target: TargetArgs,
    #[command(flatten)]
    run: RunArgs,
}

pub fn run(args: Args, ui: Ui) -> Result<Exit> {
    let settings = args.run.settings()?;
    let host = args.target.host(&settings, ui)?;
    run_and_report(&host, settings, args.run.out.as_deref(), ui)
}

/// Does all that `gsim run` does for `host`: runs it, saves its results and shows the summary.
pub fn run_and_report(host: &Host, settings: Settings, out: Option<&Path>, ui: Ui) -> Result<Exit> {
    let folder = OutputFolder::create(out, &host.workload.name)?;
    let timed_kernels = settings.options.time_kernels.clone();
    let times_a_part = !timed_kernels.is_empty() || !settings.options.time_launches.is_empty();
    // All that a bundled workload prints, unless asked for more, is what the summary says too.
    let (debugs, checks) = (settings.debug.is_some(), settings.options.check);
    let only_repeats = host.is_bundled() && !debugs && !host.command.contains(&"--time".into());
    let streams = match (only_repeats, ui.json) {
        (true, _) => Streams::ErrorsOnly,
        (false, true) => Streams::OutputToError,
        (false, false) => Streams::Inherit,
    };
    let traces = settings.options.trace.is_some();
    let run = Run {
        host,
        settings,
        out: folder.path(),
        streams,
        progress: !ui.quiet && !debugs,
        timeout: None,
    };
    let finished = run.execute().map_err(|error| {
        if RunFolder::abandoned_in(folder.path()).is_empty() {
            return error;
        }
        let out = folder.path().display();
        anyhow!("{error:#}\n  the finished launches are kept; once there is room, `gsim report {out}` saves them")
    })?;

    let mut verdicts = Vec::new();
    if let Some(results) = &finished.results {
        if checks {
            findings::show(results, ui);
        }
        // The results are saved by now, so a report that fails does not fail the run.
        match report::write_run(results, folder.path()) {
            Ok(written) => verdicts = written,
            Err(error) => ui.warn(error),
        }
        if traces && !folder.path().join(report::PIPELINE_FILE).exists() {
            ui.warn(
                "nothing was traced: no timed launch matched --trace-kernel and --trace-launch",
            );
        }
        if times_a_part {
            warn_of_untimed(results, &timed_kernels, ui);
        }
        if !ui.json && !ui.quiet && results.total.launches > 0 {
            let summary = summary::text(results, &verdicts, folder.path());
            // An outside program's standard output is its own.
            if host.is_own() {
                ui.print(summary)?
            } else {
                ui.note(format_args!("\n{summary}"))
            }
        }
    }
    explain_ending(host, &finished, ui);
    if finished.results.is_none() && folder.path().join(JSON_FILE).exists() {
        let folder = folder.path().display();
        ui.warn(format_args!(
            "the results in {folder} are those of an earlier run"
        ));
    }
    if ui.json {
        ui.print_json(&as_json(host, &finished, &verdicts, folder.path()))?;
    }
    Ok(finished.exit)
}

fn warn_of_untimed(results: &Results, timed_kernels: &[String], ui: Ui) {
    let launched: Vec<_> = results
        .by_kernel
        .iter()
        .map(|kernel| kernel.name.as_str())
        .collect();
    for name in timed_kernels
        .iter()
        .filter(|name| !launched.contains(&name.as_str()))
    {
        let launched = launched.join(", ");
        ui.warn(format_args!(
            "--time-kernels: no kernel \"{name}\" was launched, only: {launched}"
        ));
    }
    if !results.total.is_timed() {
        ui.warn(format_args!(
            "none of the {} launches was chosen to be timed",
            results.total.launches
        ));
    }
}

fn explain_ending(host: &Host, finished: &Finished, ui: Ui) {
    let name = &host.workload.name;
    // A program that exits with an error has said why itself.
    let is_explained = finished.outcome.status == Status::Failed
        && !finished.simulator_failed
        && finished.exit.signal_name().is_none();
    match &finished.outcome.error {
        Some(error) if is_explained => ui.note(format_args!("gsim: {error}")),
        Some(error) => ui.error(error),
        None => {}
    }
    if !finished.called_opencl && finished.outcome.status != Status::Interrupted {
        ui.warn(format_args!(
            "{name} never called OpenCL, so nothing was simulated"
        ));
    } else if finished.results.is_none() {
        ui.note(format_args!(
            "gsim: {name} finished no kernel, so there are no results"
        ));
    }
}

fn as_json(host: &Host, finished: &Finished, verdicts: &[Verdict], out: &Path) -> Value {
    let results = finished.results.as_ref();
    let metrics = results.map(|results| {
        let entry = |metric: &Metric| {
            (
                metric.name.into(),
                metric.of(&results.total, results).into(),
            )
        };
        Metric::ALL.iter().map(entry).collect::<Map<_, _>>()
    });
    json!({
        "schema_version": sim_io::results::SCHEMA_VERSION,
        "workload": host.workload,
        "status": finished.outcome.status,
        "error": finished.outcome.error,
        "check_passed": finished.outcome.check_passed,
        "mistakes": results.map(Results::findings),
        "exit_code": finished.exit.0,
        "out": results.map(|_| out.display().to_string()),
        "total": results.map(|results| &results.total),
        "metrics": metrics,
        "verdicts": verdicts,
        "host": results.map(|results| &results.host),
    })
}
