//! First ready, first come, first served.

use super::{Candidate, Scheduler, Waiting};
use crate::config::DramConfig;

pub(super) struct FrFcfs {
    row_hit_cap: u32,
}

impl FrFcfs {
    pub fn new(config: &DramConfig) -> Self {
        Self {
            row_hit_cap: config.row_hit_cap,
        }
    }
}

impl Scheduler for FrFcfs {
    fn next_in_bank(&mut self, waiting: &[Waiting], open_row: Option<u32>, streak: u32) -> usize {
        open_row
            .filter(|_| streak < self.row_hit_cap)
            .and_then(|row| waiting.iter().position(|request| request.row == row))
            .unwrap_or(0)
    }

    fn next_on_bus(&mut self, ready: &[Candidate], _: &dyn Fn() -> u64) -> Option<usize> {
        // One number, so that the search has no branch: wait, then arrival, then the index.
        let rank = |(index, candidate): (usize, &Candidate)| {
            let wait = u64::from(candidate.wait.min(0xffff));
            wait << 48 | candidate.arrival << 22 >> 16 | index as u64
        };
        let best = ready.iter().enumerate().map(rank).fold(u64::MAX, |best, rank| {
            std::hint::select_unpredictable(rank < best, rank, best)
        });
        Some(best as usize % 64)
    }
}
