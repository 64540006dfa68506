//! How far a run is, readable from another thread.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use serde::{Deserialize, Serialize};

/// A device's progress. Get it from [`Device::progress`](crate::Device::progress).
#[derive(Debug, Default)]
pub struct Progress {
    launches: AtomicU64,
    groups: AtomicU64,
    groups_done: AtomicU64,
    earlier_instructions: AtomicU64,
    instructions: AtomicU64,
}

/// [`Progress`] at one moment.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct ProgressSnapshot {
    /// Launches started so far.
    pub launches: u64,
    /// Work-groups of the latest launch.
    pub groups: u64,
    pub groups_done: u64,
    /// Wavefront instructions of all launches.
    pub instructions: u64,
}

impl Progress {
    /// Reads it.
    pub fn snapshot(&self) -> ProgressSnapshot {
        ProgressSnapshot {
            launches: self.launches.load(Relaxed),
            groups: self.groups.load(Relaxed),
            groups_done: self.groups_done.load(Relaxed),
            instructions: self.instructions.load(Relaxed),
        }
    }

    pub(crate) fn start_launch(&self, groups: u64) {
        self.launches.fetch_add(1, Relaxed);
        self.groups_done.store(0, Relaxed);
        self.groups.store(groups, Relaxed);
        self.earlier_instructions
            .store(self.instructions.load(Relaxed), Relaxed);
    }

    /// Takes the current launch's totals.
    pub(crate) fn update(&self, groups_done: u64, instructions: u64) {
        self.groups_done.store(groups_done, Relaxed);
        self.instructions.store(
            self.earlier_instructions.load(Relaxed) + instructions,
            Relaxed,
        );
    }
}
