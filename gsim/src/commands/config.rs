//! `gsim config`: a resolved machine with its peak rates, and the reference pages.

use std::path::PathBuf;

use anyhow::Result;
use isa_si::LANES;
use serde::Serialize;
use serde_json::json;
use sim_base::Bytes;
use sim_core::Config;
use sim_io::{config, results};

use crate::exit::Exit;
use crate::options::MachineArgs;
use crate::ui::Ui;
use crate::units;

const LDS_BANK_BYTES: u32 = 4;

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  gsim config show cu8 --set dram.channels=8
  gsim config show hd7970 > mine.toml")]
pub struct Args {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Print a machine's peak rates and every key, as a config file
    Show {
        /// The same as --config
        #[arg(value_name = "FILE", conflicts_with = "config")]
        name: Option<PathBuf>,
        #[command(flatten)]
        machine: MachineArgs,
    },
    /// Print every config key with its default and meaning, as Markdown
    Reference,
    /// Print every counter with its unit and meaning, as Markdown
    Counters,
}

pub fn run(args: Args, ui: Ui) -> Result<Exit> {
    match args.action {
        Action::Show { name, mut machine } => {
            machine.config = name.or(machine.config);
            show(&machine.name(), &machine.load()?, ui)?;
        }
        Action::Reference => print_page(&config::reference_page(), ui)?,
        Action::Counters => print_page(&results::reference_page(), ui)?,
    }
    Ok(Exit::SUCCESS)
}

fn print_page(page: &str, ui: Ui) -> std::io::Result<()> {
    if ui.json {
        ui.print_json(&json!({ "markdown": page }))
    } else {
        ui.print(page.trim_end())
    }
}

fn show(name: &str, config: &Config, ui: Ui) -> Result<()> {
    let peaks = peak_rates(config);
    let slots = config.gpu.compute_units * config.cu.simds * config.cu.wavefront_slots;
    let l2 = Bytes(config.l2.size.0 * u64::from(config.dram.channels));
    if ui.json {
        return Ok(ui.print_json(&json!({
            "config": config, "peak_rates": peaks, "wavefront_slots": slots, "l2_bytes": l2.0,
        }))?);
    }
    let work_items = units::count(u64::from(slots) * LANES as u64);
    ui.print(format_args!("# {}", name.escape_debug()))?;
    ui.print(format_args!(
        "# {slots} wavefronts ({work_items} work-items) at once, {l2} of L2 in all"
    ))?;
    ui.print("#\n# Peak rates:")?;
    for Peak { name, value, unit } in peaks {
        ui.print(format_args!(
            "#   {name:<10} {:>7} {unit}",
            units::rounded(value)
        ))?;
    }
    Ok(ui.print(format_args!("\n{}", config::to_toml(config).trim_end()))?)
}

#[derive(Serialize)]
struct Peak {
    name: &'static str,
    value: f64,
    unit: &'static str,
}

fn peak_rates(config: &Config) -> Vec<Peak> {
    let Config {
        gpu,
        cu,
        l1v,
        l2,
        dram,
        ..
    } = config;
    let gigahertz = gpu.clock.0 as f64 / 1e9;
    let of_all_cus = |per_clock: f64| per_clock * f64::from(gpu.compute_units) * gigahertz;
    // A multiply-add counts as two operations.
    let flops = of_all_cus(f64::from(2 * cu.simds * cu.simd_lanes));
    let cache_bytes = |line: Bytes, banks: u32| line.0 as f64 * f64::from(banks);
    let peak = |name, value, unit| Peak { name, value, unit };
    vec![
        peak("f32", flops, "GFLOPS"),
        peak("f64", flops / f64::from(2 * cu.f64_turns), "GFLOPS"),
        peak(
            "LDS",
            of_all_cus(f64::from(cu.lds_banks * LDS_BANK_BYTES)),
            "GB/s",
        ),
        peak(
            "vector L1",
            of_all_cus(cache_bytes(l1v.line, l1v.banks)),
            "GB/s",
        ),
        peak(
            "L2",
            cache_bytes(l2.line, l2.banks) * f64::from(dram.channels) * gigahertz,
            "GB/s",
        ),
        peak("DRAM", dram.peak_bandwidth() / 1e9, "GB/s"),
    ]
}
