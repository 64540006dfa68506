//! `gsim workload` (hidden): a bundled workload as an ordinary OpenCL program.

use crate::exit::Exit;

#[derive(clap::Args)]
pub struct Args {
    name: String,
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    arguments: Vec<String>,
}

pub fn run(args: Args) -> Exit {
    Exit(workloads::main(&args.name, &args.arguments))
}
