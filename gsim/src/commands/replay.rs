//! `gsim replay` (hidden): the process that stands in for a captured program under `gsim run`.

use std::path::PathBuf;
use std::rc::Rc;

use anyhow::Result;
use sim_io::capture::{Replay, ReplayError};
use sim_io::results::Status;
use sim_io::run::RunLink;

use crate::exit::Exit;
use crate::ui::Ui;

#[derive(clap::Args)]
pub struct Args {
    file: PathBuf,
    first_launch: u64,
}

pub fn run(args: Args, ui: Ui) -> Result<Exit> {
    let link = Rc::new(RunLink::from_env()?);
    let builder = Rc::clone(&link);
    let new_device = move |options| builder.device_with(options);
    let mut replay = Replay::open(
        &args.file,
        link.options().clone(),
        args.first_launch,
        new_device,
    )?;
    loop {
        let launch = link.timed(|| replay.next_launch());
        if let Some((buffer, memory)) = replay.take_printed() {
            gsim_opencl::show_printed(buffer, memory);
        }
        match launch {
            Ok(Some(launch)) => link.record(&launch)?,
            Ok(None) => break,
            Err(ReplayError::Device(error)) => {
                let status = Status::after(&error);
                link.record_failure(status, &error.to_string());
                return Ok(Exit::of_failure(status));
            }
            Err(error) => return Err(error.into()),
        }
    }
    if let Some(divergence) = replay.divergence() {
        ui.warn(format_args!(
            "after launch {} the program would have read other values than when it was captured, \
             so a live run might go on differently; its kernels probably race",
            divergence.after_launch
        ));
    }
    Ok(Exit::SUCCESS)
}
