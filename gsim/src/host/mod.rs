//! Runs a host program under the shim and collects its results.
//!
//! A [`Host`] says what to start. [`Run::execute`] starts it beneath a keeper process, follows it,
//! and merges what its OpenCL processes recorded into `stats.json`, however it ended.

pub mod executable;
mod library;
mod output;
mod program;
mod progress;
mod replay;

use std::fs::File;
use std::io;
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process, waitid};
use sim_io::results::{Outcome, Results, Status};
use sim_io::run::{FOLDER_VARIABLE, RunFolder, Settings};

pub use output::{DEFAULT_PARENT, OutputFolder, recover, save_abandoned};
pub use program::{Host, own_executable};
pub use replay::CAPTURE_EXTENSION;

use crate::exit::Exit;
use crate::signals;
use progress::ProgressBar;

const TICK: Duration = Duration::from_millis(100);
/// How long a program gets to report a simulation failure in its own words.
const TIME_TO_REPORT: Duration = Duration::from_millis(500);

/// Where a program's standard streams go.
#[derive(Clone, Copy)]
pub enum Streams<'a> {
    Inherit,
    /// Its output goes to standard error, which keeps standard output for gsim.
    OutputToError,
    /// Its output is dropped, and its errors are shown.
    ErrorsOnly,
    /// Both go to this file, and it has no input.
    Log(&'a File),
}

/// One run of a host program.
pub struct Run<'a> {
    pub host: &'a Host,
    pub settings: Settings,
    /// An existing folder for the results.
    pub out: &'a Path,
    pub streams: Streams<'a>,
    /// Whether a long run shows a progress bar on a terminal.
    pub progress: bool,
    pub timeout: Option<Duration>,
}

pub struct Finished {
    /// What gsim should exit with.
    pub exit: Exit,
    pub outcome: Outcome,
    /// `None` if no kernel was launched; the output folder is then untouched.
    pub results: Option<Results>,
    /// Whether any process asked for OpenCL's platforms.
    pub called_opencl: bool,
    /// Whether the simulator ended the program, so that only `outcome` says why.
    pub simulator_failed: bool,
}

/// Why gsim ended a program.
#[derive(Clone, Copy)]
enum Stop {
    Signal(i32),
    Timeout,
    Failure,
}

impl Run<'_> {
    pub fn execute(mut self) -> Result<Finished> {
        // From here on, Ctrl-C must leave time to save and tidy up.
        signals::stop_request();
        self.settings.workload = self.host.workload.clone();
        let folder = RunFolder::create(self.out, self.settings.clone())?;
        let started = Instant::now();
        let (exit, stop) = match self
            .start(&folder)
            .and_then(|keeper| self.follow(keeper, &folder))
        {
            Ok(ending) => ending,
            Err(error) => {
                folder.remove();
                return Err(error);
            }
        };
        let (exit, outcome) = self.judge(exit, stop);
        let mut finished = Finished {
            exit,
            outcome,
            results: None,
            called_opencl: folder.was_joined(),
            simulator_failed: folder.has_failed(),
        };
        if folder.has_entries() {
            // If this fails the journals stay, and `gsim report` can still save them.
            let results =
                folder.save(self.out, finished.outcome, started.elapsed().as_secs_f64())?;
            if finished.simulator_failed && !matches!(stop, Some(Stop::Signal(_))) {
                finished.exit = Exit::of_failure(results.outcome.status);
            }
            if finished.exit == Exit::SUCCESS && results.findings() > 0 {
                finished.exit = Exit::CHECK_FAILED;
            }
            finished.outcome = results.outcome.clone();
            finished.results = Some(results);
        }
        folder.remove();
        Ok(finished)
    }

    fn start(&self, folder: &RunFolder) -> Result<Child> {
        let mut keeper = Command::new(own_executable());
        keeper
            .args(["keeper", &std::process::id().to_string()])
            .arg(folder.path())
            .arg("--")
            .args(&self.host.command)
            .envs(self.host.environment.iter().cloned())
            .env(FOLDER_VARIABLE, folder.path());
        library::attach(&mut keeper, folder.path())?;
        if let Some(working_folder) = &self.host.folder {
            keeper.current_dir(working_folder);
        }
        match self.streams {
            Streams::Inherit => &mut keeper,
            Streams::OutputToError => keeper.stdout(io::stderr()),
            Streams::ErrorsOnly => keeper.stdout(Stdio::null()),
            Streams::Log(file) => keeper
                .stdin(Stdio::null())
                .stdout(file.try_clone()?)
                .stderr(file.try_clone()?),
        };
        keeper
            .spawn()
            .with_context(|| format!("cannot start {}", self.host.workload.name))
    }

    fn follow(&self, mut keeper: Child, folder: &RunFolder) -> Result<(Exit, Option<Stop>)> {
        let started = Instant::now();
        let pid = Pid::from_child(&keeper);
        let (sender, ended) = mpsc::channel::<()>();
        // The keeper is not reaped here, so its id stays safe to signal.
        thread::spawn(move || {
            let options = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
            let _ = rustix::io::retry_on_intr(|| waitid(WaitId::Pid(pid), options));
            drop(sender);
        });

        let mut bar = self.progress.then(ProgressBar::new);
        let (mut stop, mut failed_at) = (None, None);
        while ended.recv_timeout(TICK) == Err(mpsc::RecvTimeoutError::Timeout) && stop.is_none() {
            failed_at = failed_at.or_else(|| folder.has_failed().then(Instant::now));
            let is_late = self.timeout.is_some_and(|limit| started.elapsed() > limit);
            let has_failed = failed_at.is_some_and(|time| time.elapsed() > TIME_TO_REPORT);
            stop = signals::stop_request()
                .map(Stop::Signal)
                .or(is_late.then_some(Stop::Timeout))
                .or(has_failed.then_some(Stop::Failure));
            if stop.is_some() {
                kill_process(pid, Signal::TERM)?;
            } else if let Some(bar) = &mut bar {
                bar.update(folder);
            }
        }
        let status = keeper.wait()?;
        let exit = match status.signal() {
            Some(signal) => Exit::signal(signal),
            None => Exit(status.code().unwrap_or_default() as u8),
        };
        // A terminal's Ctrl-C reaches the program too, which may end before the next tick.
        Ok((exit, stop.or(signals::stop_request().map(Stop::Signal))))
    }

    fn judge(&self, exit: Exit, stop: Option<Stop>) -> (Exit, Outcome) {
        let name = &self.host.workload.name;
        let (exit, status, error) = match (stop, exit.signal_name()) {
            (Some(Stop::Signal(signal)), _) => {
                let exit = Exit::signal(signal);
                let error = format!(
                    "interrupted by {}",
                    exit.signal_name().unwrap_or("a signal")
                );
                (exit, Status::Interrupted, Some(error))
            }
            (Some(Stop::Timeout), _) => {
                let limit = humantime::format_duration(self.timeout.unwrap_or_default());
                let error = format!("{name} took longer than the limit of {limit}");
                (Exit::SIMULATION_STOPPED, Status::TimedOut, Some(error))
            }
            _ if exit == Exit::SUCCESS => (exit, Status::Ok, None),
            (_, Some(signal)) => {
                // Linux kills a process that takes too much, and Rust aborts one that is refused it.
                let hint = match signal == "SIGKILL" || (signal == "SIGABRT" && self.host.is_own())
                {
                    true => "; it may have run out of memory",
                    false => "",
                };
                (
                    exit,
                    Status::Failed,
                    Some(format!("{name} was ended by {signal}{hint}")),
                )
            }
            _ => (
                exit,
                Status::Failed,
                Some(format!("{name} exited with code {}", exit.0)),
            ),
        };
        let mut outcome = Outcome::new(status, error);
        if self.host.has_check && [Exit::SUCCESS, Exit::CHECK_FAILED].contains(&exit) {
            outcome.check_passed = Some(exit == Exit::SUCCESS);
        }
        (exit, outcome)
    }
}
