//! The banks of a channel, and the commands that serve their queues.
//!
//! Each bank with work has a *head*: the request that the scheduler chose for it. The bank is
//! *ready* if the head's row is open, and *closed out* if not. One arbiter opens rows for the latter
//! and another gives the data bus to the former; each sleeps until its next command is legal. A
//! precharge is only noted as a time, and takes effect when the bank is next looked at.

use std::hint::select_unpredictable;

use sim_base::{Bytes, NEVER};

use super::Direction;
use super::clocks::Clock;
use super::rules::{Command, MOST_BANKS, Rules};
use super::scheduler::{Candidate, Scheduler, Waiting};
use crate::config::{DramConfig, PagePolicy};
use crate::counters::DramCounters;
use crate::support::set_bits;

struct Bank {
    /// Reads and writes, oldest first.
    queues: [Vec<Waiting>; 2],
    head: usize,
    open_row: Option<u32>,
    /// Accesses since the row was opened.
    streak: u32,
    precharge_at: Clock,
}

/// What the arbiters scan, kept apart from the rest of each bank.
#[derive(Clone, Copy, Default)]
struct Head {
    arrival: u64,
    /// When its bank, if closed out, lets its row open.
    opens_at: Clock,
}

pub(super) struct Controller {
    pub rules: Rules,
    banks: Vec<Bank>,
    scheduler: Box<dyn Scheduler>,
    heads: [Head; MOST_BANKS],
    candidates: [Candidate; MOST_BANKS],
    /// Masks of banks.
    ready: u64,
    closed_out: u64,
    column_wake: Clock,
    activate_wake: Clock,

    direction: Direction,
    /// Requests served since the direction changed.
    served: u32,
    batch: u32,
    queued: [u32; 2],
    capacity: [u32; 2],
    arrivals: u64,

    last_step: Clock,
    refresh_due: Clock,
    refresh_interval: Clock,
    served_since_refresh: bool,

    bank_shift: u32,
    row_shift: u32,
    hash_banks: bool,
    close_idle_rows: bool,
    pub counters: DramCounters,
}

impl Controller {
    pub fn new(config: &DramConfig, line: Bytes) -> Self {
        let device = config.device();
        let bank = |_| Bank {
            queues: Default::default(),
            head: 0,
            open_row: None,
            streak: 0,
            precharge_at: NEVER,
        };
        let refresh_interval = Clock::from(device.refi);
        Self {
            rules: Rules::new(device, line),
            banks: (0..device.banks).map(bank).collect(),
            scheduler: config.scheduler.build(config),
            heads: [Head::default(); MOST_BANKS],
            candidates: [Candidate::default(); MOST_BANKS],
            ready: 0,
            closed_out: 0,
            column_wake: NEVER,
            activate_wake: NEVER,
            direction: Direction::Read,
            served: 0,
            batch: config.batch,
            queued: [0; 2],
            capacity: [config.read_queue, config.write_queue],
            arrivals: 0,
            last_step: 0,
            refresh_due: if device.refi == 0 {
                NEVER
            } else {
                refresh_interval
            },
            refresh_interval,
            served_since_refresh: true,
            bank_shift: (config.bank_interleave.0 / line.0).ilog2(),
            row_shift: (device.row_size.0 / line.0).ilog2() + device.banks.ilog2(),
            hash_banks: config.hash_banks,
            close_idle_rows: config.page_policy == PagePolicy::Closed,
            counters: DramCounters::default(),
        }
    }

    #[inline]
    pub fn has_room(&self, direction: Direction) -> bool {
        self.queued[direction as usize] < self.capacity[direction as usize]
    }

    #[inline]
    pub fn next_wake(&self) -> Clock {
        self.column_wake.min(self.activate_wake)
    }

    #[inline]
    pub fn count(&mut self, direction: Direction) {
        self.counters.reads += u64::from(direction == Direction::Read);
        self.counters.writes += u64::from(direction == Direction::Write);
    }

    /// Comes first whenever the controller is woken.
    #[inline]
    pub fn start_step(&mut self, now: Clock) {
        // Waiting for one access between refreshes keeps any timing table from starving them all.
        if now >= self.refresh_due && self.served_since_refresh {
            self.refresh(now);
        }
        self.last_step = now;
    }

    #[inline]
    pub fn enqueue(&mut self, direction: Direction, line: u64, id: u32, now: Clock) {
        let row = (line >> self.row_shift) as u32;
        let mut index = line >> self.bank_shift;
        if self.hash_banks {
            index ^= sim_base::spread(row.into(), 6);
        }
        let index = index as usize & (self.banks.len() - 1);
        let bank = &mut self.banks[index];
        self.arrivals += 1;
        self.queued[direction as usize] += 1;
        let arrival = self.arrivals;
        bank.queues[direction as usize].push(Waiting { arrival, row, id });

        // A bank keeps its head, unless this request could use a row that is about to be closed.
        let has_head = (self.ready | self.closed_out) >> index & 1 == 1;
        let saves_row = (self.closed_out >> index & 1 == 1) & (bank.open_row == Some(row));
        if (direction == self.direction) & (!has_head | saves_row) {
            self.choose_head(index, now);
        }
    }

    /// Issues what is due. Gives the end of the data and the id, if a request is served.
    #[inline]
    pub fn issue(&mut self, now: Clock) -> Option<(Clock, u32)> {
        if self.activate_wake <= now {
            self.activate(now);
        }
        if self.column_wake > now {
            return None;
        }
        let (index, at) = self.arbitrate_bus(now)?;
        Some(self.transfer(index, at, now))
    }

    /// Turns to the other direction if this one has no work, or has had its batch while reads wait
    /// or the write queue is full.
    #[inline]
    pub fn choose_direction(&mut self, now: Clock) {
        let (other, pressing) = match self.direction {
            Direction::Read => (Direction::Write, !self.has_room(Direction::Write)),
            Direction::Write => (Direction::Read, true),
        };
        let finished = self.queued[self.direction as usize] == 0;
        if self.queued[other as usize] > 0 && (finished || (pressing && self.served >= self.batch))
        {
            self.direction = other;
            self.served = 0;
            self.counters.turnarounds += 1;
            self.choose_all_heads(now);
        }
    }

    #[inline]
    fn column_command(&self) -> Command {
        match self.direction {
            Direction::Read => Command::Read,
            Direction::Write => Command::Write,
        }
    }

    #[inline(never)]
    fn choose_all_heads(&mut self, now: Clock) {
        (self.column_wake, self.activate_wake) = (NEVER, NEVER);
        let had_heads = self.ready | self.closed_out;
        for index in 0..self.banks.len() {
            let has_work = !self.banks[index].queues[self.direction as usize].is_empty();
            if has_work || had_heads >> index & 1 == 1 {
                self.choose_head(index, now);
            }
        }
    }

    fn choose_head(&mut self, index: usize, now: Clock) {
        self.settle(index, now);
        self.ready &= !(1 << index);
        self.closed_out &= !(1 << index);
        let bank = &mut self.banks[index];
        let queue = &bank.queues[self.direction as usize];
        bank.precharge_at = NEVER;
        if queue.is_empty() {
            if self.close_idle_rows {
                self.plan_precharge(index, now);
            }
            return;
        }
        bank.head = self
            .scheduler
            .next_in_bank(queue, bank.open_row, bank.streak);
        let head = queue[bank.head];
        self.heads[index % MOST_BANKS].arrival = head.arrival;
        if bank.open_row == Some(head.row) {
            return self.make_ready(index);
        }
        let precharged = self.plan_precharge(index, now);
        let opens_at = precharged.max(self.rules.earliest_in_bank(Command::Activate, index));
        self.heads[index % MOST_BANKS].opens_at = opens_at;
        self.closed_out |= 1 << index;
        let earliest = opens_at.max(self.rules.earliest_anywhere(Command::Activate));
        self.activate_wake = self.activate_wake.min(earliest);
    }

    /// Gives the time when the precharge lets another row open.
    #[inline]
    fn plan_precharge(&mut self, index: usize, now: Clock) -> Clock {
        let bank = &mut self.banks[index];
        if bank.open_row.is_none() {
            return 0;
        }
        bank.precharge_at = self.rules.earliest(Command::Precharge, index).max(now);
        bank.precharge_at + self.rules.precharge_time()
    }

    /// Closes the bank's row if the time of its precharge has passed.
    #[inline]
    fn settle(&mut self, index: usize, now: Clock) {
        let bank = &mut self.banks[index];
        if bank.precharge_at < now {
            self.rules
                .issue(Command::Precharge, index, bank.precharge_at);
            bank.precharge_at = NEVER;
            bank.open_row = None;
        }
    }

    #[inline]
    fn make_ready(&mut self, index: usize) {
        self.ready |= 1 << index;
        let earliest = self.rules.earliest(self.column_command(), index);
        self.column_wake = self.column_wake.min(earliest);
    }

    /// Opens the row of the oldest head whose bank allows it.
    fn activate(&mut self, now: Clock) {
        let (mut oldest, mut soonest) = (u64::MAX, NEVER);
        for index in set_bits(self.closed_out) {
            let Head { arrival, opens_at } = self.heads[index % MOST_BANKS];
            let rank = select_unpredictable(opens_at > now, u64::MAX, arrival << 6 | index as u64);
            (oldest, soonest) = (oldest.min(rank), soonest.min(opens_at));
        }
        soonest = soonest.max(self.rules.earliest_anywhere(Command::Activate));
        self.activate_wake = soonest;
        if soonest > now {
            return;
        }
        let index = oldest as usize % 64;
        self.settle(index, now);
        self.rules.issue(Command::Activate, index, now);
        self.counters.activates += 1;
        let bank = &mut self.banks[index];
        bank.open_row = Some(bank.queues[self.direction as usize][bank.head].row);
        bank.streak = 0;
        self.closed_out &= !(1 << index);
        self.make_ready(index);
        self.activate_wake = match self.closed_out {
            0 => NEVER,
            _ => self.rules.earliest_anywhere(Command::Activate),
        };
    }

    /// The bank that gets the data bus, and when; or none, and the arbiter goes back to sleep.
    #[inline]
    fn arbitrate_bus(&mut self, now: Clock) -> Option<(usize, Clock)> {
        self.column_wake = NEVER;
        let command = self.column_command();
        let mut count = 0;
        for index in set_bits(self.ready) {
            self.candidates[count % MOST_BANKS] = Candidate {
                arrival: self.heads[index % MOST_BANKS].arrival,
                wait: self.rules.earliest(command, index).saturating_sub(now) as u32,
                bank: index as u32,
            };
            count += 1;
        }
        let ready = Some(&self.candidates[..count]).filter(|ready| !ready.is_empty())?;
        let oldest_elsewhere = || {
            let heads = set_bits(self.closed_out).map(|index| self.heads[index].arrival);
            heads.min().unwrap_or(u64::MAX)
        };
        let chosen = ready[self.scheduler.next_on_bus(ready, &oldest_elsewhere)?];
        let at = now + Clock::from(chosen.wait);
        // No other line would fit in a shorter wait, so the choice can be final.
        if at < now + self.rules.transfer {
            return Some((chosen.bank as usize, at));
        }
        self.column_wake = at;
        None
    }

    #[inline]
    fn transfer(&mut self, index: usize, at: Clock, now: Clock) -> (Clock, u32) {
        let direction = self.direction as usize;
        self.rules.issue(self.column_command(), index, at);
        self.count(self.direction);
        self.queued[direction] -= 1;
        self.served = self.served.saturating_add(1);
        self.served_since_refresh = true;
        let bank = &mut self.banks[index];
        let request = bank.queues[direction].remove(bank.head);
        self.counters.row_hits += u64::from(bank.streak > 0);
        self.counters.row_misses += u64::from(bank.streak == 0);
        bank.streak = bank.streak.saturating_add(1);
        self.choose_head(index, now);
        if self.ready != 0 {
            self.column_wake = at + self.rules.transfer;
        }
        (at + self.rules.data_end[direction], request.id)
    }

    /// Does the latest refresh that was due. It may lie in the past, as no command came since.
    #[cold]
    fn refresh(&mut self, now: Clock) {
        let due = now - (now - self.refresh_due) % self.refresh_interval;
        self.refresh_due = due + self.refresh_interval;
        self.served_since_refresh = false;
        self.counters.refreshes += 1;
        let start = due.max(self.last_step);
        for index in 0..self.banks.len() {
            if self.banks[index].precharge_at > start {
                self.plan_precharge(index, start);
            }
            self.settle(index, NEVER);
        }
        self.rules.refresh(start);
        self.choose_all_heads(now);
    }
}
