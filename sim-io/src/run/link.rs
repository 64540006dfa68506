//! A simulating process's end of the link.

use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::{Duration, Instant};
use std::{env, thread};

use rustix::process::{Pid, Signal, getpid, kill_process};
use sim_core::{Config, Device, KernelStats, Options, Progress};

use super::journal::Journal;
use super::{FOLDER_VARIABLE, JOURNAL, PROGRESS, SETTINGS_FILE, Settings};
use crate::atomic::cannot_write;
use crate::debug::Console;
use crate::kernel_paths::KernelPaths;
use crate::results::{self, Outcome, Status};
use crate::{Error, config};

const WATCH_INTERVAL: Duration = Duration::from_millis(200);

/// Where a process gets its settings and sends its results.
#[derive(Debug)]
pub struct RunLink {
    settings: Settings,
    /// `None` outside a run.
    member: Option<Mutex<Member>>,
}

/// One process's part in a run.
#[derive(Debug)]
struct Member {
    process: Pid,
    folder: PathBuf,
    journal: Journal,
    progress: Weak<Progress>,
}

impl RunLink {
    /// Joins the `gsim run` that this process is under. Without one, the config is what
    /// `GSIM_CONFIG` names, the kernel list what `GSIM_KERNEL_PATHS` names, and nothing is recorded.
    pub fn from_env() -> Result<Self, Error> {
        let variable = |name| env::var_os(name).filter(|value| !value.is_empty());
        if let Some(folder) = variable(FOLDER_VARIABLE) {
            return Self::join(Path::new(&folder));
        }
        let name = variable("GSIM_CONFIG").map(PathBuf::from);
        let mut settings = Settings::new(config::load(name.as_deref(), &[])?, String::new());
        settings.kernel_paths = variable("GSIM_KERNEL_PATHS").map(PathBuf::from);
        Ok(Self {
            settings,
            member: None,
        })
    }

    fn join(folder: &Path) -> Result<Self, Error> {
        Ok(Self {
            settings: results::read_json(&folder.join(SETTINGS_FILE))?,
            member: Some(Mutex::new(Member::join(folder)?)),
        })
    }

    /// In a child that was forked since the last call, starts a journal of its own.
    pub fn follow_fork(&self) -> Result<(), Error> {
        if let Some(mut member) = self.member().filter(|member| member.process != getpid()) {
            let own = Member::join(&member.folder)?;
            let parent = std::mem::replace(&mut *member, own);
            member.watch(parent.progress.clone());
            // The child may have closed the parent's file, and given its number to another.
            std::mem::forget(parent);
        }
        Ok(())
    }

    pub fn config(&self) -> &Config {
        &self.settings.config
    }

    pub fn options(&self) -> &Options {
        &self.settings.options
    }

    pub fn kernel_paths(&self) -> Result<KernelPaths, Error> {
        match &self.settings.kernel_paths {
            Some(path) => KernelPaths::load(path),
            None => Ok(KernelPaths::bundled()),
        }
    }

    fn member(&self) -> Option<MutexGuard<'_, Member>> {
        let member = self.member.as_ref()?;
        Some(member.lock().unwrap_or_else(PoisonError::into_inner))
    }

    /// Runs `simulate`, and counts the time it takes towards the next launch that is recorded.
    pub fn timed<T>(&self, simulate: impl FnOnce() -> T) -> T {
        let started = Instant::now();
        let outcome = simulate();
        if let Some(mut member) = self.member() {
            member.journal.busy += started.elapsed();
        }
        outcome
    }

    /// Saves a finished launch. If that fails, the run fails too.
    pub fn record(&self, launch: &KernelStats) -> Result<(), Error> {
        let Some(mut member) = self.member() else {
            return Ok(());
        };
        let journal = &mut member.journal;
        let added = journal.add_launch(launch);
        added.map_err(|error| cannot_write(journal.path(), error))
    }

    /// Fails the run: gsim shows `message` and ends the program. Without gsim it is printed.
    ///
    /// `status` is [`Status::Stopped`] only if the same run would stop on any computer, since a
    /// sweep does not try such a point again.
    pub fn record_failure(&self, status: Status, message: &str) {
        let outcome = Outcome::new(status, Some(message.into()));
        let saved = self
            .member()
            .is_some_and(|mut member| member.journal.add_failure(outcome).is_ok());
        if !saved {
            // There is nowhere left to report a failure to.
            let _ = writeln!(io::stderr(), "gsim: error: {message}");
        }
    }

    /// Builds the run's device, with its progress reported and its debugger attached.
    pub fn device(&self) -> Result<Device, sim_core::Error> {
        self.device_with(self.options().clone())
    }

    /// The same, with other options than the run's.
    pub fn device_with(&self, options: Options) -> Result<Device, sim_core::Error> {
        let mut device = Device::new(self.config().clone(), options)?;
        if let Some(mut member) = self.member() {
            member.watch(Arc::downgrade(&device.progress()));
        }
        if let Some(input) = &self.settings.debug {
            device.attach(Box::new(Console::new(input)));
        }
        Ok(device)
    }
}

impl Member {
    fn join(folder: &Path) -> Result<Self, Error> {
        let path = folder.join(process_name()).with_extension(JOURNAL);
        Ok(Self {
            process: getpid(),
            folder: folder.into(),
            journal: Journal::open(&path).map_err(|error| Error::in_file(&path, error))?,
            progress: Weak::new(),
        })
    }

    /// Reports a device's progress for as long as it lives, and ends this process if gsim dies.
    fn watch(&mut self, progress: Weak<Progress>) {
        self.progress = progress.clone();
        let path = self.journal.path().to_owned();
        if progress.strong_count() > 0 {
            // The results do not depend on this thread, so a run goes on without it.
            let _ = thread::Builder::new()
                .name("gsim-progress".into())
                .spawn(move || report_progress(&path, &progress));
        }
    }
}

/// Sorts in the order that processes were started, which is how results are merged.
pub(crate) fn process_name() -> String {
    let stat = fs::read_to_string("/proc/self/stat").unwrap_or_default();
    let after_name = stat.rsplit(')').next().unwrap_or_default();
    let start_time = after_name.split_whitespace().nth(19).unwrap_or_default();
    format!("{start_time:0>20}-{:010}", std::process::id())
}

fn report_progress(journal: &Path, progress: &Weak<Progress>) -> io::Result<()> {
    let gsim_lock = File::open(journal.with_file_name(SETTINGS_FILE))?;
    thread::sleep(WATCH_INTERVAL);
    let file = File::create(journal.with_extension(PROGRESS))?;
    while let Some(snapshot) = progress.upgrade().map(|progress| progress.snapshot()) {
        if gsim_lock.try_lock_shared().is_ok() {
            kill_process(getpid(), Signal::KILL)?;
        }
        let padded = format!("{:200}", serde_json::to_string(&snapshot)?);
        file.write_all_at(padded.as_bytes(), 0)?;
        thread::sleep(WATCH_INTERVAL);
    }
    Ok(())
}
