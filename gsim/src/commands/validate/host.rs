//! `gsim validate-host` (hidden): a microbenchmark as an ordinary OpenCL program.

use std::path::PathBuf;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use sim_base::Hertz;
use workloads::cl::Gpu;
use workloads::validation::{Benchmarks, Machine};

use super::published::{self, Card};
use crate::exit::Exit;

#[derive(clap::Args)]
pub struct HostArgs {
    /// An `Order`, as JSON.
    order: String,
    /// Gets the measured value, as JSON.
    value: PathBuf,
}

/// What to measure in one run.
#[derive(Serialize, Deserialize)]
pub struct Order {
    pub card: Option<Card>,
    /// An index into the card's figures.
    pub figure: usize,
    pub compute_units: usize,
    pub channels: usize,
    pub clock: Hertz,
}

pub fn run_host(args: HostArgs) -> Result<Exit> {
    let order: Order = serde_json::from_str(&args.order)?;
    let machine = Machine {
        compute_units: order.compute_units,
        channels: order.channels,
        clock: order.clock,
    };
    let gpu = Gpu::open()?;
    let benchmarks = Benchmarks::new(&gpu, machine)?;
    let figures = published::figures(order.card);
    let figure = figures.get(order.figure).context("no such figure")?;
    let value = benchmarks.measure(figure.benchmark).context(figure.name)?;
    sim_io::atomic::write(&args.value, serde_json::to_vec(&value)?)?;
    Ok(Exit::SUCCESS)
}
