//! `gsim sweep`: many workloads on many machines.

use std::collections::HashSet;
use std::ffi::OsString;
use std::io::{self, BufWriter, Write};
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use serde_json::{Map, json};
use sim_io::sweep::TABLE_FILE;

use crate::exit::Exit;
use crate::options::{MachineArgs, SimulationArgs, parse_count};
use crate::signals;
use crate::sweep::slurm::{self, Cluster, SlurmArgs};
use crate::sweep::table::{self, Tally};
use crate::sweep::{Plan, Point, Store, Study, Values, Variant, WorkloadEntry, local};
use crate::ui::{BOLD, Ui};
use crate::units::{count, seconds, several};

#[derive(clap::Args)]
#[command(
    args_override_self = true,
    after_help = "\
Examples:
  gsim sweep --config cu8.toml --workload hotspot --workload bfs --vary gpu.compute_units=4,8,16
  gsim sweep --workload rodinia --size small --vary l2.size=32KiB..512KiB:x2 --out l2
  gsim sweep study.toml --dry-run
  gsim sweep study.toml --backend slurm --sbatch=--time=30

Running a sweep again does only what is missing or out of date."
)]
pub struct Args {
    /// A study file; options on the command line go before its own
    study: Option<PathBuf>,
    /// An OpenCL program and its arguments, as a workload
    #[arg(last = true)]
    program: Vec<OsString>,
    /// A workload (with arguments, in quotes), a named program, or a group such as rodinia
    #[arg(short, long, alias = "workloads", value_name = "NAME,...")]
    workload: Vec<String>,
    /// The size of the bundled workloads; several make an axis
    #[arg(long, value_name = "SIZE,...")]
    size: Option<String>,
    /// An axis: a config key, `config`, `size` or `seed`, with values or a range such as 1..64:x2
    #[arg(long, value_name = "KEY=VALUE,...")]
    vary: Vec<Values>,
    /// Like --vary, but all zipped keys change together
    #[arg(long, value_name = "KEY=VALUE,...")]
    zip: Vec<Values>,
    /// A named machine; the variants together make an axis
    #[arg(long, value_name = "NAME:KEY=VALUE,...")]
    variant: Vec<Variant>,
    /// Run only this many machines, drawn from the grid
    #[arg(long, value_name = "N", value_parser = parse_count)]
    random: Option<u64>,
    /// The seed of that draw [default: 1]
    #[arg(long, value_name = "N")]
    random_seed: Option<u64>,
    /// What speed-ups are measured against [default: the config's own values, else the first]
    #[arg(long, value_name = "KEY=VALUE,...|VARIANT")]
    baseline: Vec<String>,
    /// Leave out impossible machines, instead of refusing the sweep
    #[arg(long)]
    skip_invalid: bool,
    /// Give up on a point after this long, such as 90s or 10min
    #[arg(long, value_name = "TIME", value_parser = Study::parse_timeout)]
    timeout: Option<Duration>,
    /// Validate and list the points, and run none
    #[arg(short = 'n', long)]
    dry_run: bool,
    /// Run every point again, even if it has a result
    #[arg(long)]
    force: bool,
    /// Points at a time [default: one for each core; on Slurm, no limit]
    #[arg(short, long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=4096))]
    jobs: Option<u16>,
    /// Where the points run
    #[arg(long, value_enum, default_value = "local", ignore_case = true)]
    backend: Backend,
    #[command(flatten)]
    slurm: SlurmArgs,
    #[command(flatten)]
    machine: MachineArgs,
    #[command(flatten)]
    simulation: SimulationArgs,
    /// The folder for the results [default: gsim-out/NAME, the same each time]
    #[arg(short, long, value_name = "DIR", help_heading = "Output")]
    out: Option<PathBuf>,
}

#[derive(clap::ValueEnum, Clone, Copy, PartialEq, Eq)]
enum Backend {
    Local,
    Slurm,
}

/// `gsim sweep-task` (hidden): one task of a Slurm array.
#[derive(clap::Args)]
pub struct TaskArgs {
    batch: PathBuf,
    #[arg(env = "SLURM_ARRAY_TASK_ID")]
    task: usize,
}

pub fn run_task(args: TaskArgs) -> Result<Exit> {
    slurm::run_task(&args.batch, args.task).map(|()| Exit::SUCCESS)
}

pub fn run(args: Args, ui: Ui) -> Result<Exit> {
    let started = Instant::now();
    let SlurmArgs {
        sbatch,
        max_tasks,
        detach,
    } = &args.slurm;
    if args.backend != Backend::Slurm && (!sbatch.is_empty() || max_tasks.is_some() || *detach) {
        bail!("--sbatch, --max-tasks and --detach need --backend slurm");
    }
    let study = args.study()?;
    let mut plan = Plan::new(&study)?;
    if let Some(first) = plan.skipped.first() {
        let machines = several(
            plan.skipped.len() as u64,
            "impossible machine",
            "impossible machines",
        );
        ui.warn(format_args!("leaving out {machines}, such as {first}"));
    }
    let store = Store::new(
        &study
            .out
            .clone()
            .unwrap_or_else(|| default_folder(&study, &plan)),
    );
    if args.dry_run {
        list_points(&plan, &store.pending(&plan, args.force), store.folder(), ui)?;
        return Ok(Exit::SUCCESS);
    }

    let _lock = store.lock(ui)?;
    let pending = store.pending(&plan, args.force);
    store.forget(&plan, &pending)?;
    ui.note(overview(&plan, &pending, store.folder()));
    let jobs = args.jobs.map(usize::from);
    // Whole points side by side use cores better than threads within a point.
    let threads = *plan.options.threads.get_or_insert(1);
    signals::stop_request();
    let ran = match args.backend {
        Backend::Slurm => Cluster::new(&plan, &store, &args.slurm, jobs, ui)?.run(&pending),
        Backend::Local => {
            let cores = thread::available_parallelism().map_or(1, NonZero::get);
            local::run(
                &plan,
                &store,
                &pending,
                jobs.unwrap_or(cores.div_ceil(threads)),
                ui,
            )
        }
    };
    // What has finished is worth a table, however the rest went.
    let tally = table::write(&plan, &store);
    ran?;
    let tally = tally?;
    let report = report::write_sweep(store.folder())?;
    show_tally(
        &tally,
        pending.len(),
        store.folder(),
        &report,
        started.elapsed(),
        ui,
    )?;
    Ok(match signals::stop_request() {
        Some(signal) => Exit::signal(signal),
        None if tally.failed > 0 => Exit::CHECK_FAILED,
        None => Exit::SUCCESS,
    })
}

impl Args {
    /// The study file, if any, with the command line laid over it.
    fn study(&self) -> Result<Study> {
        let missing = self.study.as_deref().filter(|file| !file.exists());
        if let Some(workload) = missing.and_then(|name| workloads::find(name.to_str()?)) {
            let name = workload.name;
            bail!("there is no study file \"{name}\"; for the workload, write --workload {name}");
        }
        let mut study = self
            .study
            .as_deref()
            .map(Study::read)
            .transpose()?
            .unwrap_or_default();
        if !self.workload.is_empty() || !self.program.is_empty() {
            study.workloads = self
                .workload
                .iter()
                .flat_map(|typed| WorkloadEntry::parse_list(typed))
                .collect();
            study.program.clone_from(&self.program);
        }
        let is_replaced = |old: &Values| {
            let same = |new: &Values| {
                sim_io::text::plain_key(&new.key) == sim_io::text::plain_key(&old.key)
            };
            self.vary.iter().any(same) || (old.key == "size" && self.size.is_some())
        };
        study.vary.retain(|old| !is_replaced(old));
        study.vary.extend(self.vary.iter().cloned());
        study.zips.push(self.zip.clone());
        study.variants.extend(self.variant.iter().cloned());
        study.set.extend(self.machine.set.iter().cloned());
        if !self.baseline.is_empty() {
            study.baseline = Study::parse_baseline(&self.baseline.join(","));
        }
        study.config = self.machine.config.clone().or(study.config);
        study.size = self.size.clone().or(study.size);
        study.random = self.random.or(study.random);
        study.random_seed = self.random_seed.or(study.random_seed);
        study.skip_invalid |= self.skip_invalid;
        study.timeout = self.timeout.or(study.timeout);
        study.out = self.out.clone().or(study.out);
        study.simulation = self.simulation.clone().over(study.simulation);
        if study.random_seed.is_some() && study.random.is_none() {
            bail!("a random seed needs --random N, the number of machines to draw");
        }
        Ok(study)
    }
}

/// The same for the same sweep, so that running it again goes on where it stopped.
fn default_folder(study: &Study, plan: &Plan) -> PathBuf {
    let name = match &study.name {
        Some(name) => name.replace('/', "_").trim_start_matches('.').to_owned(),
        None => {
            let definition = json!([plan.manifest, study.size, plan.options.mode]).to_string();
            format!(
                "sweep-{:08x}",
                xxhash_rust::xxh3::xxh3_64(definition.as_bytes()) >> 32
            )
        }
    };
    Path::new(crate::host::DEFAULT_PARENT).join(name)
}

fn overview(plan: &Plan, pending: &[Point], folder: &Path) -> String {
    let points = several(plan.point_count() as u64, "point", "points");
    format!(
        "{points}, {} to run, in {}",
        count(pending.len() as u64),
        folder.display()
    )
}

fn list_points(plan: &Plan, pending: &[Point], folder: &Path, ui: Ui) -> io::Result<()> {
    let pending_ids: HashSet<_> = pending.iter().map(|point| plan.id(*point)).collect();
    let mut out = BufWriter::new(io::stdout().lock());
    for (index, point) in plan.points().enumerate() {
        let is_done = !pending_ids.contains(&plan.id(point));
        if ui.json {
            let cells = plan.columns().zip(plan.cells(point));
            let mut row: Map<_, _> = cells
                .map(|(column, cell)| (column.into(), cell.into()))
                .collect();
            row.insert("done".into(), is_done.into());
            write!(
                out,
                "{}\n  {}",
                if index == 0 { "[" } else { "," },
                json!(row)
            )?;
        } else {
            writeln!(
                out,
                "{}{}",
                plan.name(point),
                if is_done { " (done)" } else { "" }
            )?;
        }
    }
    if ui.json {
        writeln!(out, "\n]")?;
    }
    out.flush()?;
    ui.note(overview(plan, pending, folder));
    Ok(())
}

fn show_tally(
    tally: &Tally,
    pending: usize,
    folder: &Path,
    report: &Path,
    took: Duration,
    ui: Ui,
) -> Result<()> {
    let (table, report) = (
        folder.join(TABLE_FILE).display().to_string(),
        report.display().to_string(),
    );
    if ui.json {
        let ran = (pending as u64).saturating_sub(tally.missing);
        ui.print_json(&json!({ "points": tally, "ran": ran, "table": table, "report": report }))?;
        return Ok(());
    }
    for failure in &tally.failures {
        let reason = failure.error.lines().next().unwrap_or_default();
        ui.error(format_args!(
            "{}: {reason}\n  its output: {}",
            failure.point, failure.log
        ));
    }
    if !ui.quiet {
        let others = [(tally.failed, "failed"), (tally.missing, "still to run")];
        let others = others.iter().filter(|(points, _)| *points > 0);
        let others: String = others
            .map(|(points, state)| format!(", {} {state}", count(*points)))
            .collect();
        let (done, took) = (
            several(tally.ok, "point", "points"),
            seconds(took.as_secs_f64()),
        );
        ui.print(format_args!(
            "{BOLD}{done} done{others}{BOLD:#} ({took})\n  table   {table}\n  report  {report}"
        ))?;
    }
    Ok(())
}
