//! `gsim explain`: what would make a program faster, measured by running it on changed machines.

mod changes;
mod ranking;

use std::fs::File;
use std::num::NonZeroUsize;
use std::path::Path;
use std::thread;

use anyhow::{Context, Result, bail, ensure};
use indicatif::ProgressBar;
use sim_core::Mode;
use sim_io::atomic;
use sim_io::results::Results;
use sim_io::run::Settings;

use self::changes::{CHANGES, Change};
use self::ranking::{Ranking, Trial};
use super::run::TargetArgs;
use crate::exit::Exit;
use crate::host::{Host, OutputFolder, Run, Streams};
use crate::options::RunArgs;
use crate::ui::Ui;
use crate::{parallel, signals};

const LOG_FILE: &str = "output.log";
const RANKING_FILE: &str = "explain.json";

#[derive(clap::Args)]
#[command(
    args_override_self = true,
    override_usage = "gsim explain [OPTIONS] WORKLOAD [--size SIZE]\n       \
                      gsim explain [OPTIONS] LAUNCH.toml\n       \
                      gsim explain [OPTIONS] -- PROGRAM [ARGUMENTS]...",
    after_help = "\
Examples:
  gsim explain --config cu8.toml stream
  gsim explain bfs --size small --time-kernels bfs_expand
  gsim explain -- ./program input.txt"
)]
pub struct Args {
    #[command(flatten)]
    target: TargetArgs,
    #[command(flatten)]
    run: RunArgs,
    /// Runs at a time [default: the cores for a workload; 1 for a program, whose runs may share files]
    #[arg(short, long, value_name = "N", help_heading = "Simulation")]
    jobs: Option<NonZeroUsize>,
}

pub fn run(args: Args, ui: Ui) -> Result<Exit> {
    let mut settings = args.run.settings()?;
    let is_timed = settings.options.mode == Mode::Timing && !settings.options.check;
    ensure!(
        is_timed,
        "explain compares times, so it cannot go with --mode functional or --check"
    );
    let host = args.target.host(&settings, ui)?;
    let folder = OutputFolder::create(args.run.out.as_deref(), &host.workload.name)?;
    let out = folder.path();

    let log = out.join(LOG_FILE);
    let file = File::create(&log).with_context(|| format!("cannot write {}", log.display()))?;
    let streams = Streams::Log(&file);
    let finished = Run {
        host: &host,
        settings: settings.clone(),
        out,
        streams,
        progress: !ui.quiet,
        timeout: None,
    }
    .execute()?;
    if let Some(error) = &finished.outcome.error {
        ui.error(format_args!("{error}; its output is in {}", log.display()));
        return Ok(finished.exit);
    }
    let Some(baseline) = finished.results.filter(|results| results.total.is_timed()) else {
        bail!(
            "{} ran no timed kernel, so there is nothing to explain",
            host.workload.name
        );
    };
    let verdicts = report::write_run(&baseline, out)?;

    let cores = thread::available_parallelism()
        .ok()
        .filter(|_| host.is_own());
    let jobs = args
        .jobs
        .or(cores)
        .map_or(1, NonZeroUsize::get)
        .min(CHANGES.len());
    (settings.options.profile, settings.options.trace) = (false, None);
    settings.options.threads = settings.options.threads.or((jobs > 1).then_some(1));
    let bar = if ui.quiet {
        ProgressBar::hidden()
    } else {
        ProgressBar::new(CHANGES.len() as u64)
    };
    let trials = parallel::map(CHANGES, jobs, |change| {
        let trial = Trial::new(change, measure(change, &host, &settings, out), &baseline);
        bar.inc(1);
        Ok(trial)
    })?;
    bar.finish_and_clear();
    if let Some(signal) = signals::stop_request() {
        ui.error(format_args!(
            "interrupted; the unchanged machine's results are in {}",
            out.display()
        ));
        return Ok(Exit::signal(signal));
    }

    let ranking = Ranking::new(&baseline, verdicts, trials);
    atomic::write(
        &out.join(RANKING_FILE),
        serde_json::to_string_pretty(&ranking)? + "\n",
    )?;
    if ui.json {
        ui.print_json(&ranking)?;
    } else if !ui.quiet {
        ui.print(format_args!("{ranking}\nResults: {}", out.display()))?;
    }
    Ok(Exit::SUCCESS)
}

/// Runs `host` on the changed machine, and gives the `--set` values of that and the results.
fn measure(
    change: &Change,
    host: &Host,
    settings: &Settings,
    out: &Path,
) -> Result<(Vec<String>, Results)> {
    let mut settings = settings.clone();
    let (config, assignments) = change.apply(&settings.config).map_err(anyhow::Error::msg)?;
    settings.config = config;
    let (folder, log) = (tempfile::tempdir_in(out)?, tempfile::tempfile_in(out)?);
    let run = Run {
        host,
        settings,
        out: folder.path(),
        streams: Streams::Log(&log),
        progress: false,
        timeout: None,
    };
    let finished = run.execute()?;
    if let Some(error) = finished.outcome.error {
        bail!(error);
    }
    Ok((
        assignments,
        finished.results.context("no kernel was launched")?,
    ))
}
