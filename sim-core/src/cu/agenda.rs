//! Which compute units of a cluster have something to do in each of the next cycles.

use sim_base::{Cycle, NEVER};

use crate::config::MAX_CLUSTER_CUS;

/// The cycles that an agenda covers. Later ones share a further entry, which nobody reads.
pub(crate) const SPAN: Cycle = 63;

const _: () = assert!(MAX_CLUSTER_CUS <= u16::BITS);

/// An entry may have gone stale, so a compute unit must bear being called in vain.
pub(crate) struct Agenda {
    start: Cycle,
    /// A bit for each cycle from `start` that has an entry.
    cycles: u64,
    units: [u16; SPAN as usize + 1],
}

impl Agenda {
    pub fn starting_at(start: Cycle) -> Self {
        Self {
            start,
            cycles: 0,
            units: [0; SPAN as usize + 1],
        }
    }

    #[inline(always)]
    pub fn add(&mut self, unit: usize, time: Cycle) {
        debug_assert!(time >= self.start);
        let cycle = time.wrapping_sub(self.start).min(SPAN);
        self.cycles |= 1 << cycle;
        self.units[cycle as usize] |= 1 << unit;
    }

    /// The first cycle that has an entry, or one beyond the span.
    #[inline(always)]
    pub fn first(&self) -> Cycle {
        match self.cycles {
            0 => NEVER,
            cycles => self.start + Cycle::from(cycles.trailing_zeros()),
        }
    }

    /// The mask of the compute units that are due at `now`.
    #[inline(always)]
    pub fn due(&self, now: Cycle) -> u64 {
        self.units[((now - self.start) & SPAN) as usize].into()
    }

    #[inline(always)]
    pub fn finish(&mut self, now: Cycle) {
        self.cycles &= !(1 << ((now - self.start) & SPAN));
    }
}
