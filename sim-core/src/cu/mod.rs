//! A compute unit.
//!
//! Each SIMD gets a turn every few cycles, in which it issues at most one instruction to each unit,
//! each from a different wavefront. Values are computed by `isa-si`; this module only decides when.
//! A wavefront changes state only in its SIMD's turns: answers from memory and barriers set its
//! wake time. So a SIMD can sleep through the turns in which it stalls, or in which one wavefront
//! issues a burst of vector instructions and no other does anything.

mod agenda;
mod coalescer;
mod costs;
mod counters;
mod execution;
mod groups;
mod issue;
mod lds;
mod memory;
mod numbering;
mod op;
mod outstanding;
mod probe;
mod readiness;
mod scheduler;
mod script;
mod shared;
mod simd;
mod token;
mod wave;

use sim_base::Cycle;

pub(crate) use self::agenda::{Agenda, SPAN};
pub(crate) use self::coalescer::{for_each_span, lane_address};
use self::counters::Tally;
pub(crate) use self::counters::{CuCounters, IssueSlots, WaveCycles};
use self::execution::{Issued, Reach};
use self::groups::Group;
use self::memory::VectorQueue;
pub(crate) use self::op::Op;
pub(crate) use self::outstanding::MOST_OUTSTANDING;
pub(crate) use self::probe::{Probe, RecordedWave, Recording};
pub use self::scheduler::SchedulerPolicy;
pub(crate) use self::shared::{Env, Shared, Workspace};
use self::simd::Simd;
pub(crate) use self::token::Token;
use self::wave::Wave;
use crate::{Config, CuConfig};

pub(crate) struct ComputeUnit {
    /// Cycles between two turns of a SIMD.
    turn: Cycle,
    scalar_free_at: Cycle,
    lds_free_at: Cycle,
    simds: Vec<Simd>,
    waves: Vec<Wave>,
    free_slots: Vec<usize>,
    groups: Vec<Group>,
    /// Where the search for the emptiest SIMD starts.
    next_simd: usize,
    vector_queue: VectorQueue,
    /// What the next commit applies, in order of issue.
    issued: Vec<Issued>,
    reach: Reach,
    tally: Tally,
    probe: Option<Box<Probe>>,
    launched_at: Cycle,
    /// Its index in its cluster.
    index: usize,
    /// Its number on the chip.
    number: usize,
    config: CuConfig,
    caches: CacheShape,
}

/// What a compute unit has to know of its caches.
struct CacheShape {
    vector_banks: u32,
    vector_latency: Cycle,
    scalar_line: u64,
    instruction_line: u64,
}

impl ComputeUnit {
    pub fn new(config: &Config, index: usize, number: usize) -> Self {
        Self {
            turn: config.cu.turn(),
            scalar_free_at: 0,
            lds_free_at: 0,
            simds: (0..config.cu.simds)
                .map(|simd| Simd::new(&config.cu, simd))
                .collect(),
            waves: Vec::new(),
            free_slots: Vec::new(),
            groups: Vec::new(),
            next_simd: 0,
            vector_queue: VectorQueue::default(),
            issued: Vec::new(),
            reach: Reach::new(config),
            tally: Tally::default(),
            probe: None,
            launched_at: 0,
            index,
            number,
            config: config.cu.clone(),
            caches: CacheShape {
                vector_banks: config.l1v.banks,
                vector_latency: config.l1v.latency.into(),
                scalar_line: config.l1s.line.0,
                instruction_line: config.l1i.line.0,
            },
        }
    }

    pub fn start_launch(&mut self, now: Cycle) {
        (self.launched_at, self.next_simd) = (now, 0);
        self.free_slots.sort_unstable_by(|a, b| b.cmp(a));
        for simd in &mut self.simds {
            simd.accounted = simd.turn_from(now);
        }
    }

    /// Gives the counters of a launch that ended at `end`.
    pub fn finish_launch(&mut self, end: Cycle) -> (CuCounters, IssueSlots, WaveCycles) {
        for simd in &mut self.simds {
            let (first, last) = (simd.turn_from(self.launched_at), simd.turn_from(end));
            simd.charge_stalls(last, self.config.active_wavefronts, &mut self.tally.slots);
            self.tally.slots.slots += (last - first) / self.turn;
        }
        std::mem::take(&mut self.tally).into_counters(self.turn)
    }

    /// Puts the next wake of each of its parts on a new agenda.
    #[inline]
    pub fn announce(&self, agenda: &mut Agenda) {
        agenda.add(self.index, self.vector_queue.wake);
        for simd in &self.simds {
            agenda.add(self.index, simd.next);
        }
    }

    /// The next cycle in which it has anything to do.
    #[inline]
    pub fn next_wake(&self) -> Cycle {
        self.simds
            .iter()
            .fold(self.vector_queue.wake, |wake, simd| wake.min(simd.next))
    }

    /// Runs one cycle, which must not be later than [`next_wake`](Self::next_wake).
    #[inline]
    pub fn tick(&mut self, env: &mut Env) {
        if self.vector_queue.wake <= env.now {
            self.run_vector_queue(env);
        }
        let mut simd = (env.now & (self.turn - 1)) as usize;
        while simd < self.simds.len() {
            if self.simds[simd].next <= env.now {
                self.take_turn(simd, env);
            }
            simd += self.turn as usize;
        }
    }

    /// Makes every part look for work in this cycle, as if none ever slept.
    pub fn wake_everything(&mut self, now: Cycle, agenda: &mut Agenda) {
        self.retry_blocked(now, agenda);
        // An empty SIMD is left alone: the launch may have ended, and its turns with it.
        for simd in self.simds.iter_mut().filter(|simd| simd.resident > 0) {
            simd.next = simd.turn_from(now);
        }
        self.announce(agenda);
    }

    /// The instructions issued before `time`, up to which it has run.
    pub fn instructions(&self, time: Cycle) -> u64 {
        let bursting = self.simds.iter().filter(|simd| simd.bursting != 0);
        self.tally.instructions()
            + bursting
                .map(|simd| simd.turns_until(simd.turn_from(time)))
                .sum::<u64>()
    }

    pub fn resident_wavefronts(&self) -> u64 {
        (self.waves.len() - self.free_slots.len()) as u64
    }
}
