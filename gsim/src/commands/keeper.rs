//! `gsim keeper` (hidden): stands between gsim and a host program, so that no process outlives a
//! run, even if gsim is killed.
//!
//! It adopts the program's orphans, ends them when the program ends, and exits with the program's
//! status. If gsim has died by then, it also saves what the run recorded.

use std::ffi::OsString;
use std::io::ErrorKind;
use std::path::PathBuf;
use std::process::Command;
use std::sync::mpsc;
use std::time::{Duration, Instant};
use std::{fs, thread};

use anyhow::Result;
use rustix::process::{self, Pid, Signal, WaitOptions};
use signal_hook::consts::SIGCHLD;
use signal_hook::iterator::Signals;
use sim_io::run::RunFolder;

use crate::exit::Exit;
use crate::host::save_abandoned;
use crate::signals;
use crate::ui::Ui;

/// How long processes get to end by themselves before they are killed.
const GRACE: Duration = Duration::from_secs(1);

#[derive(clap::Args)]
pub struct Args {
    /// The process id of gsim
    parent: i32,
    /// The run's private folder
    folder: PathBuf,
    #[arg(last = true, required = true)]
    command: Vec<OsString>,
}

pub fn run(args: Args, ui: Ui) -> Result<Exit> {
    let started = Instant::now();
    let mut signals = Signals::new(signals::stop_signals().into_iter().chain([SIGCHLD]))?;
    process::set_child_subreaper(Some(process::getpid()))?;
    process::set_parent_process_death_signal(Some(Signal::TERM))?;
    let is_orphan = || process::getppid() != Pid::from_raw(args.parent);
    if is_orphan() {
        return Ok(Exit::signal(Signal::TERM.as_raw()));
    }

    let program = match Command::new(&args.command[0])
        .args(&args.command[1..])
        .spawn()
    {
        Ok(program) => Pid::from_child(&program),
        Err(error) => {
            ui.error(format_args!(
                "cannot start {}: {error}",
                args.command[0].display()
            ));
            let is_missing = error.kind() == ErrorKind::NotFound;
            return Ok(if is_missing {
                Exit::NOT_FOUND
            } else {
                Exit::CANNOT_RUN
            });
        }
    };
    let (sender, received) = mpsc::channel();
    thread::spawn(move || signals.forever().try_for_each(|signal| sender.send(signal)));
    let exit = keep(program, &received, ui);

    if is_orphan() {
        let folder = RunFolder::adopt(&args.folder)?;
        match args.folder.parent().filter(|_| folder.has_entries()) {
            Some(out) => save_abandoned(
                folder,
                out,
                "gsim was killed",
                started.elapsed().as_secs_f64(),
            )?,
            None => folder.remove(),
        }
    }
    Ok(exit)
}

/// Returns the program's status once this process has no children left.
fn keep(program: Pid, signals: &mpsc::Receiver<i32>, ui: Ui) -> Exit {
    let mut exit = None;
    let mut kill_time: Option<Instant> = None;
    let mut is_ending = false;
    loop {
        match process::wait(WaitOptions::NOHANG) {
            Ok(Some((pid, status))) if pid == program => {
                let code = status.exit_status().map(|code| Exit(code as u8));
                exit = code.or(status.terminating_signal().map(Exit::signal));
                kill_time.get_or_insert(Instant::now() + GRACE);
            }
            Ok(Some(_)) => {}
            Err(_) => return exit.unwrap_or(Exit::CANNOT_RUN),
            Ok(None) if kill_time.is_some_and(|time| time <= Instant::now()) => {
                if !std::mem::replace(&mut is_ending, true) {
                    ui.warn("ending the processes that the program left running");
                }
                signal_children(Signal::KILL);
                thread::sleep(Duration::from_millis(5));
            }
            Ok(None) => {
                let patience = if kill_time.is_some() {
                    GRACE / 10
                } else {
                    Duration::MAX
                };
                if signals
                    .recv_timeout(patience)
                    .is_ok_and(|signal| signal != SIGCHLD)
                {
                    is_ending = true;
                    kill_time.get_or_insert(Instant::now() + GRACE);
                    signal_children(Signal::TERM);
                }
            }
        }
    }
}

/// Signals this process's own children. Their ids cannot be reused, as only we reap them.
fn signal_children(signal: Signal) {
    let own_id = std::process::id().to_string();
    let as_child = |entry: fs::DirEntry| {
        let pid = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
        let stat = fs::read(entry.path().join("stat")).ok()?;
        let stat = String::from_utf8_lossy(&stat);
        let parent = stat.rsplit(')').next()?.split_whitespace().nth(1)?;
        (parent == own_id).then_some(pid)
    };
    for child in fs::read_dir("/proc")
        .into_iter()
        .flatten()
        .flatten()
        .filter_map(as_child)
    {
        // It may have ended just now.
        let _ = process::kill_process(child, signal);
    }
}
