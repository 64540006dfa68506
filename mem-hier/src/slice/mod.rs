//! An L2 slice and the DRAM channel behind it.

mod dram_port;

use std::collections::VecDeque;

use sim_base::{Cycle, Hertz, NEVER};

use crate::RequestKind;
use crate::cache::{Below, Cache, Lookup};
use crate::config::MemoryConfig;
use crate::counters::{CacheCounters, DramCounters, NetworkCounters};
use crate::dram::Channel;
use crate::network::{Access, Body, Link, Message, Target, Ticket};
use crate::probe::Probe;
use crate::support::Calendar;
use dram_port::DramPort;

/// An L2 slice, which takes requests in their order of arrival, and its DRAM channel.
#[repr(align(128))] // Slices belong to different threads: keep them off each other's cache lines.
pub struct Slice {
    pub(crate) inbox: Calendar<Message<Access>>,
    pub(crate) outbox: Vec<Message<Ticket>>,
    /// The earliest event of the queue or the channel.
    wake: Cycle,
    /// Everything before this time is done.
    reached: Cycle,
    queue: VecDeque<Message<Access>>,
    /// The first of the queue was refused, and waits for something to come back from DRAM.
    blocked: bool,
    cache: Cache<(Ticket, Target)>,
    dram: DramPort,
    link_in: Link,
    link_out: Link,
    link_wait: u64,
    latency: Cycle,
    dram_latency: Cycle,
    write_clocks: Cycle,
    atomic_lane_shift: u32,
    atomic_interval: Cycle,
    pub(crate) probe: Option<Box<Probe>>,
}

impl Slice {
    pub(crate) fn new(config: &MemoryConfig, engine_clock: Hertz, index: u32) -> Self {
        let channel = Channel::new(config.dram, config.l2.line, engine_clock);
        Self {
            inbox: Calendar::new(),
            outbox: Vec::new(),
            wake: NEVER,
            reached: 0,
            queue: VecDeque::new(),
            blocked: false,
            cache: Cache::new(&config.l2.spec(), 1 << 16 | u64::from(index)),
            dram: DramPort::new(config, channel),
            link_in: Link::new(config.network),
            link_out: Link::new(config.network),
            link_wait: 0,
            latency: config.l2.latency.into(),
            dram_latency: config.dram.latency.into(),
            write_clocks: config.l2.write_clocks.into(),
            atomic_lane_shift: config.l2.atomic_lanes.ilog2(),
            atomic_interval: config.l2.atomic_interval.into(),
            probe: None,
        }
    }

    /// Does everything that happens before `end`.
    pub fn run_until(&mut self, end: Cycle) {
        // Nothing that DRAM decides reaches the cache within `dram_latency`, so for that long each
        // runs on its own.
        while self.next_wake() < end {
            let stop = end.min(self.next_wake() + self.dram_latency);
            self.run_cache(stop);
            let channel = &mut self.dram.channel;
            channel.run_until(stop);
            let channel_wake = channel.next_wake().min(channel.next_completion());
            self.wake = channel_wake.min(self.next_access());
            self.reached = stop;
        }
    }

    #[inline]
    pub fn next_wake(&self) -> Cycle {
        self.wake.min(self.inbox.earliest()).max(self.reached)
    }

    /// Whether every request is answered, and everything sent to DRAM is complete.
    pub fn is_idle(&self) -> bool {
        let empty = self.queue.is_empty() && self.inbox.earliest() == NEVER;
        empty && self.cache.fetching() == 0 && self.dram.writing == 0
    }

    /// L2 accesses since the counters were last taken.
    pub fn accesses(&self) -> u64 {
        self.cache.accesses()
    }

    /// Bytes read from and written to DRAM since the counters were last taken.
    pub fn dram_bytes(&self) -> u64 {
        self.dram.channel.bytes()
    }

    /// The state, for the report of a deadlock.
    pub fn describe(&self) -> String {
        format!(
            "{} requests queued{}, fetching {} lines, writing {}",
            self.queue.len(),
            if self.blocked { " (blocked)" } else { "" },
            self.cache.fetching(),
            self.dram.writing,
        )
    }

    pub(crate) fn warm(&mut self, line: u64, written: bool) {
        self.cache.warm(line, written);
    }

    pub(crate) fn take_counters(
        &mut self,
        traffic: &mut NetworkCounters,
    ) -> (CacheCounters, DramCounters) {
        traffic.wait_cycles += std::mem::take(&mut self.link_wait);
        (
            self.cache.take_counters(),
            self.dram.channel.take_counters(),
        )
    }

    fn run_cache(&mut self, end: Cycle) {
        self.inbox.drain_before(end, |request| {
            let time = self.link_in.carry(request.time, request.body.bytes());
            self.link_wait += time - request.time;
            self.queue.push_back(Message { time, ..request });
        });
        loop {
            let (completion, access) = (self.dram.channel.next_completion(), self.next_access());
            let now = completion.min(access);
            if now >= end {
                return;
            }
            self.dram.now = now;
            if completion <= access {
                self.complete(now);
            } else {
                self.access(now);
            }
        }
    }

    /// When the first of the queue can be offered to the cache.
    #[inline]
    fn next_access(&self) -> Cycle {
        match self.queue.front() {
            Some(first) if !self.blocked => {
                let bank_free = self.cache.bank_free(first.body.target.line());
                first.time.max(bank_free).max(self.dram.now)
            }
            _ => NEVER,
        }
    }

    #[inline]
    fn access(&mut self, now: Cycle) {
        let Access {
            ticket,
            target,
            words,
        } = self.queue[0].body;
        let (line, kind) = (target.line(), ticket.kind);
        let lookup = match kind {
            RequestKind::Write => self.cache.write(line, words, false, &mut self.dram),
            RequestKind::Atomic if !self.cache.can_modify(&self.dram) => Lookup::Blocked,
            _ => self
                .cache
                .read(line, words, false, (ticket, target), &mut self.dram),
        };
        if lookup == Lookup::Blocked {
            self.blocked = true;
            return;
        }
        if let Some(probe) = &mut self.probe {
            probe.looked_up(self.queue[0], now, lookup);
        }
        self.queue.pop_front();
        let counters = &mut self.cache.counters;
        counters.reads += u64::from(kind == RequestKind::Read);
        counters.writes += u64::from(kind == RequestKind::Write);
        counters.atomics += u64::from(kind == RequestKind::Atomic);
        counters.read_hits += u64::from(kind == RequestKind::Read && lookup == Lookup::Done);
        if lookup == Lookup::Forward {
            self.dram.write_back(line, words);
        }
        if lookup != Lookup::Waiting {
            self.answer(ticket, target, now);
        }
        // An atomic that was performed has held its bank already.
        if self.cache.bank_free(line) <= now {
            let cycles = if kind == RequestKind::Write {
                self.write_clocks
            } else {
                1
            };
            self.cache.hold_bank(line, now, cycles);
        }
    }

    #[inline]
    fn complete(&mut self, now: Cycle) {
        self.blocked = false;
        let filled = self
            .dram
            .complete()
            .and_then(|mshr| self.cache.fill(mshr, now));
        if let Some(mut waiters) = filled {
            while let Some((ticket, target)) = self.cache.next_waiter(&mut waiters) {
                self.answer(ticket, target, now);
            }
        }
    }

    #[inline(always)]
    fn answer(&mut self, body: Ticket, target: Target, mut now: Cycle) {
        if body.kind == RequestKind::Atomic {
            now = self.perform_atomic(target, now);
        }
        let ready = now + self.latency;
        if let Some(probe) = &mut self.probe {
            probe.answered(body, now, ready);
        }
        let time = self.link_out.carry(ready, body.reply_bytes());
        self.link_wait += time - ready;
        self.outbox.push(Message { time, body });
    }

    /// Holds the line's bank while the lanes take their turns, and gives the last clock of that.
    fn perform_atomic(&mut self, target: Target, now: Cycle) -> Cycle {
        let side_by_side =
            1 + (Cycle::from(target.operations().saturating_sub(1)) >> self.atomic_lane_shift);
        let cycles = side_by_side.max(u64::from(target.conflicts()) * self.atomic_interval);
        let start = now.max(self.cache.bank_free(target.line()));
        self.cache.hold_bank(target.line(), start, cycles);
        if self.cache.modify(target.line()) {
            self.dram.write_back(target.line(), self.cache.all_words());
        }
        start + cycles - 1
    }
}

impl AsMut<Self> for Slice {
    fn as_mut(&mut self) -> &mut Self {
        self
    }
}
