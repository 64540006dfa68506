//! Runs a bundled workload on the system's OpenCL, without gsim:
//! `cargo run --example host -- hotspot --size small`.

use std::process::ExitCode;

fn main() -> ExitCode {
    let args: Vec<String> = std::env::args().skip(1).collect();
    match args.split_first() {
        Some((name, args)) => workloads::main(name, args).into(),
        None => {
            for workload in workloads::all() {
                println!("{}", workload.name);
            }
            ExitCode::SUCCESS
        }
    }
}
