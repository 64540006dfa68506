//! The OpenCL programs bundled with gsim.
//!
//! Invariants:
//! - A workload is an ordinary host program. It calls OpenCL and knows nothing of the simulator,
//!   so it also runs on any other implementation.
//! - Its input depends only on its options, and every run is checked against the CPU.
//! - Its kernels are right at any size: they have no races in local memory, read nothing
//!   uninitialised, and stay inside their buffers.
//! - Its options are validated without touching OpenCL.

pub mod cl;
mod host;
mod suite;
pub mod validation;

pub use host::{Error, Group, Options, Parameter, Size, Workload};

/// Every bundled workload, in the order they are listed.
pub fn all() -> &'static [Workload] {
    suite::ALL
}

/// The workload of this name, in any letter case.
pub fn find(name: &str) -> Option<&'static Workload> {
    all()
        .iter()
        .find(|workload| workload.name.eq_ignore_ascii_case(name))
}

/// Runs a workload as a program. The status is 0 if its check passed, 1 if it failed, 2 if the
/// name or the arguments are wrong, and 3 if an OpenCL call failed.
pub fn main(name: &str, args: &[String]) -> u8 {
    match run(name, args) {
        Ok(()) => 0,
        Err(Error::Help(text)) => {
            print!("{text}");
            0
        }
        Err(error @ Error::Usage(_)) => {
            eprintln!("error: {error}");
            2
        }
        Err(error) => {
            eprintln!("error: {name}: {error}");
            if matches!(error, Error::Check(_)) {
                1
            } else {
                3
            }
        }
    }
}

fn run(name: &str, args: &[String]) -> Result<(), Error> {
    let workload =
        find(name).ok_or_else(|| Error::Usage(format!("there is no workload named '{name}'")))?;
    let options = workload.parse(args)?;
    let gpu = cl::Gpu::open()?;
    workload.run(&gpu, &options)?;
    println!("{} {options}: check passed", workload.name);
    if options.print_time {
        let time = gpu.kernel_time();
        println!(
            "kernel time: {} launches, wall {:.9} s, device {:.9} s",
            time.launches,
            time.wall.as_secs_f64(),
            time.device.as_secs_f64()
        );
    }
    Ok(())
}
