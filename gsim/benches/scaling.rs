//! How gsim's cost changes with threads, input, machine, length and sampling. Each figure is a
//! ratio of runs that take turns, so that a host whose speed drifts treats both alike.
//!
//! `cargo bench -p gsim --bench scaling -- [PART]... [--repeats N]`

use std::fs::File;
use std::io::BufReader;
use std::process::{Command, Stdio};

use anyhow::{Result, ensure};
use clap::{Parser, ValueEnum};
use serde::Deserialize;
use wait4::Wait4;

/// Measures how gsim's time and memory grow
#[derive(Parser)]
struct Args {
    /// What to measure [default: everything]
    parts: Vec<Part>,
    /// Runs of each side of a ratio; the quickest counts
    #[arg(long, default_value = "3", value_parser = clap::value_parser!(u32).range(1..))]
    repeats: u32,
    /// Passed by `cargo bench`, and not by `cargo test --benches`
    #[arg(long, hide = true)]
    bench: bool,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Part {
    Threads,
    Input,
    Machine,
    Memory,
    Sampling,
}

struct Run {
    /// Inside kernel launches.
    seconds: f64,
    instructions: f64,
    cycles: f64,
    /// The most that any one of its processes had resident.
    mebibytes: u64,
}

#[derive(Deserialize)]
struct Stats {
    host: Host,
    total: Total,
}

#[derive(Deserialize)]
struct Host {
    kernel_seconds: f64,
}

#[derive(Deserialize)]
struct Total {
    instructions: f64,
    cycles: f64,
}

/// Runs `gsim run` on `hd7970`, with one thread unless `arguments` say otherwise.
fn run(arguments: &str) -> Result<Run> {
    let out = tempfile::tempdir()?;
    let mut gsim = Command::new(env!("CARGO_BIN_EXE_gsim"));
    gsim.args([
        "run",
        "--quiet",
        "--config",
        "hd7970",
        "--threads",
        "1",
        "--out",
    ]);
    gsim.arg(out.path()).args(arguments.split_whitespace());
    let usage = gsim.stdout(Stdio::null()).spawn()?.wait4()?;
    ensure!(usage.status.success(), "{gsim:?} failed");
    // Read as a stream: a child's peak memory starts from that of its parent.
    let file = BufReader::new(File::open(out.path().join("stats.json"))?);
    let Stats { host, total } = serde_json::from_reader(file)?;
    Ok(Run {
        seconds: host.kernel_seconds,
        instructions: total.instructions,
        cycles: total.cycles,
        mebibytes: usage.rusage.maxrss >> 20,
    })
}

/// The quickest run of each.
fn pair(first: &str, second: &str, repeats: u32) -> Result<[Run; 2]> {
    let mut best = [run(first)?, run(second)?];
    for _ in 1..repeats {
        for (best, arguments) in best.iter_mut().zip([first, second]) {
            best.seconds = best.seconds.min(run(arguments)?.seconds);
        }
    }
    Ok(best)
}

fn threads(repeats: u32) -> Result<()> {
    println!("Speed of two threads over one (timing, functional)");
    for workload in [
        "alu",
        "matmul",
        "stream",
        "gather",
        "divergent",
        "histogram",
        "hotspot",
        "bfs",
    ] {
        let mut gains = Vec::new();
        for command in [
            workload.into(),
            format!("--mode functional {workload} --size large"),
        ] {
            let [one, two] = pair(&command, &format!("--threads 2 {command}"), repeats)?;
            gains.push(one.seconds / two.seconds);
        }
        println!("  {workload}: {gains:.2?}");
    }
    Ok(())
}

fn input(repeats: u32) -> Result<()> {
    println!("Time for ten times the input");
    for (workload, size) in [
        ("alu", 160_000),
        ("stream", 1_000_000),
        ("gather", 64_000),
        ("bfs", 64_000),
    ] {
        let [small, large] = [size, 10 * size].map(|size| format!("{workload} --size {size}"));
        let [small, large] = pair(&small, &large, repeats)?;
        let work = large.instructions / small.instructions;
        println!(
            "  {workload}: {:.1}, for {work:.1} times the instructions",
            large.seconds / small.seconds
        );
    }
    Ok(())
}

fn machine(repeats: u32) -> Result<()> {
    println!("Time with 256 compute units over time with 32");
    for workload in [
        "alu --size large",
        "matmul --size large",
        "stream",
        "gather",
        "hotspot",
    ] {
        let [small, large] = pair(
            workload,
            &format!("--set gpu.compute_units=256 {workload}"),
            repeats,
        )?;
        println!("  {workload}: {:.2}", large.seconds / small.seconds);
    }
    Ok(())
}

fn memory() -> Result<()> {
    println!("Peak memory, with the program's own buffers");
    for command in [
        "launches --size 2000",
        "launches --size 200000",
        "hotspot --iterations 4",
        "hotspot --iterations 400",
        "matmul --size large",
        "--set gpu.compute_units=256 matmul --size large",
    ] {
        println!("  {command}: {} MiB", run(command)?.mebibytes);
    }
    Ok(())
}

fn sampling() -> Result<()> {
    println!("Speed of --sample over the full run, and its error in cycles");
    for workload in ["hotspot --iterations 400", "srad --iterations 200"] {
        let [full, sampled] = pair(workload, &format!("--sample {workload}"), 1)?;
        let error = 100.0 * (sampled.cycles / full.cycles - 1.0);
        println!(
            "  {workload}: {:.1}, {error:+.2}%",
            full.seconds / sampled.seconds
        );
    }
    Ok(())
}

fn main() -> Result<()> {
    let Args {
        parts,
        repeats,
        bench,
    } = Args::parse();
    if !bench {
        println!("this is a benchmark: run it with `cargo bench`");
        return Ok(());
    }
    let mut chosen = Part::value_variants()
        .iter()
        .filter(|part| parts.is_empty() || parts.contains(part));
    chosen.try_for_each(|part| match part {
        Part::Threads => threads(repeats),
        Part::Input => input(repeats),
        Part::Machine => machine(repeats),
        Part::Memory => memory(),
        Part::Sampling => sampling(),
    })
}
