//! `gsim validate`: the simulator against published measurements of the cards.

mod comparison;
mod host;
mod published;

use std::ffi::OsStr;
use std::path::PathBuf;

use anyhow::{Result, bail};
use sim_io::results::Workload;
use sim_io::run::Settings;

pub use host::{HostArgs, run_host};

use crate::exit::Exit;
use crate::host::{Host, OutputFolder, Run, Streams};
use crate::options::MachineArgs;
use crate::ui::Ui;
use comparison::{Comparison, JSON_FILE, PLOT_FILE};
use host::Order;
use published::Card;

#[derive(clap::Args)]
#[command(
    args_override_self = true,
    after_help = "\
Examples:
  gsim validate --config hd7970.toml
  gsim validate --skip strided
  gsim validate --only stream,latency --set dram.scheduler=fcfs

The HD 7970's two strided figures take a few minutes, and the rest seconds.
The exit code is 1 if a figure is outside its tolerance."
)]
pub struct Args {
    /// The card to compare with [default: the one with the machine's compute units and channels]
    #[arg(long, ignore_case = true)]
    card: Option<Card>,
    /// Measure only the figures whose names contain one of these texts
    #[arg(long, value_name = "TEXT,...", value_delimiter = ',')]
    only: Vec<String>,
    /// Leave out the figures whose names contain one of these texts
    #[arg(long, value_name = "TEXT,...", value_delimiter = ',')]
    skip: Vec<String>,
    /// Host threads; results do not depend on them [default: as many as help]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    #[command(flatten)]
    machine: MachineArgs,
    /// The folder for the results [default: a new one, gsim-out/validate-N]
    #[arg(short, long, value_name = "DIR", help_heading = "Output")]
    out: Option<PathBuf>,
}

pub fn run(args: Args, ui: Ui) -> Result<Exit> {
    let config = args.machine.load()?;
    let card = args.card.or(Card::of(&config));
    let figures = published::figures(card);
    let chosen = choose(&figures, &args.only, &args.skip)?;
    if card.is_none() {
        ui.note("No card has these compute units and channels, so only what holds for all is measured; see --card.");
    }
    let folder = OutputFolder::create(args.out.as_deref(), "validate")?;

    // Each figure has a run to itself, so that no other leaves it lines in a cache or moves its
    // buffers. The run is at the clock of the card that the figure comes from.
    let mut measured = Vec::new();
    for index in chosen {
        let clock = figures[index].clock.unwrap_or(config.gpu.clock);
        let order = Order {
            card,
            figure: index,
            compute_units: config.gpu.compute_units as usize,
            channels: config.dram.channels as usize,
            clock,
        };
        let mut settings = Settings::new(config.clone(), args.machine.name());
        settings.config.gpu.clock = clock;
        settings.options.threads = args.threads.map(usize::from);
        match measure(&order, settings, ui)? {
            Ok(value) => measured.push((figures[index], value)),
            Err(exit) => return Ok(exit),
        }
    }

    let comparison = Comparison::new(args.machine.name(), card, measured.into_iter());
    comparison.save(folder.path())?;
    if ui.json {
        ui.print_json(&comparison)?;
    } else if !ui.quiet {
        ui.print(comparison.table()?)?;
        ui.print(format_args!(
            "Saved {JSON_FILE} and {PLOT_FILE} in {}",
            folder.path().display()
        ))?;
    } else if !comparison.passed {
        ui.error(comparison.verdict());
    }
    Ok(if comparison.passed {
        Exit::SUCCESS
    } else {
        Exit::CHECK_FAILED
    })
}

/// The indices of the figures that `--only` names and `--skip` does not.
fn choose(figures: &[published::Figure], only: &[String], skip: &[String]) -> Result<Vec<usize>> {
    let matches = |index: usize, text: &str| {
        figures[index]
            .name
            .to_lowercase()
            .contains(&text.trim().to_lowercase())
    };
    let all = 0..figures.len();
    for (flag, texts) in [("--only", only), ("--skip", skip)] {
        if let Some(text) = texts
            .iter()
            .find(|text| !all.clone().any(|index| matches(index, text)))
        {
            let names: Vec<_> = figures.iter().map(|figure| figure.name).collect();
            bail!(
                "{flag}: no figure's name contains \"{text}\"; they are: {}",
                names.join("; ")
            );
        }
    }
    let is_named = |index, texts: &[String]| texts.iter().any(|text| matches(index, text));
    let is_chosen =
        |&index: &usize| (only.is_empty() || is_named(index, only)) && !is_named(index, skip);
    let chosen: Vec<_> = all.filter(is_chosen).collect();
    if chosen.is_empty() {
        bail!("--skip leaves no figure to measure");
    }
    Ok(chosen)
}

/// The value of an order's figure, or the exit code of a run that ended early.
fn measure(order: &Order, settings: Settings, ui: Ui) -> Result<Result<f64, Exit>> {
    let scratch = tempfile::tempdir()?;
    let (order, value) = (
        serde_json::to_string(order)?,
        scratch.path().join("value.json"),
    );
    let command = [OsStr::new("validate-host"), order.as_ref(), value.as_ref()];
    let run = Run {
        host: &Host::own(Workload::new("validate", Vec::new()), command),
        settings,
        out: scratch.path(),
        streams: Streams::ErrorsOnly,
        progress: !ui.quiet,
        timeout: None,
    };
    let finished = run.execute()?;
    if let Some(error) = finished.outcome.error {
        ui.error(error);
        return Ok(Err(finished.exit));
    }
    Ok(Ok(serde_json::from_slice(&std::fs::read(value)?)?))
}
