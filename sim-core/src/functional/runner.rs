//! Runs a share of a launch's work-groups, a round at a time.

use isa_si::{Context, Flow, Footprint, Wavefront, WriteLog};

use super::warming::TouchedLines;
use crate::check::{Findings, GroupChecker, Site};
use crate::job::{Job, WaveId};
use crate::spin::{self, GroupView};
use crate::timing::TimingEngine;
use crate::{Error, WavefrontPlace};

/// A wavefront gives way at its next jump after this many instructions: it may be spinning.
const WAVE_SLICE: u64 = 4096;
/// A round starts no more work-groups after this many instructions, or bytes logged.
const ROUND_INSTRUCTIONS: u64 = 16_384;
const ROUND_LOG_BYTES: usize = 32 << 10;

/// A runner's work-groups: `chunk` in a row, out of every `chunk * runners`.
#[derive(Default)]
pub(super) struct Assignment {
    pub next: u64,
    pub chunk: u64,
    pub runners: u64,
    pub most_resident: usize,
}

impl Assignment {
    fn take(&mut self) -> u64 {
        let group = self.next;
        self.next += 1;
        if self.next.is_multiple_of(self.chunk) {
            self.next += self.chunk * (self.runners - 1);
        }
        group
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Status {
    Runnable,
    /// Goes on in the next round.
    Yielded,
    AtBarrier,
    Ended,
}

#[derive(Default)]
struct Group {
    number: u64,
    /// Empty while the slot is free.
    statuses: Vec<Status>,
    lds: Vec<u8>,
    checker: GroupChecker,
}

#[derive(Default)]
#[repr(align(128))] // Runners belong to different threads: keep them off each other's cache lines.
pub(super) struct Runner {
    assignment: Assignment,
    /// The lowest free slot is used first, so short work-groups reuse registers that are in cache.
    slots: Vec<Group>,
    /// Slot after slot.
    waves: Vec<Wavefront>,
    log: WriteLog,
    footprint: Footprint,
    touched: Option<TouchedLines>,
    error: Option<Error>,
    pub instructions: u64,
    pub groups_done: u64,
}

impl Runner {
    pub fn start(&mut self, assignment: Assignment, warm_line: Option<u64>) {
        self.assignment = assignment;
        self.touched = warm_line.map(TouchedLines::new);
        (self.instructions, self.groups_done) = (0, 0);
    }

    pub fn run_round(&mut self, job: &Job, memory: &[u8]) {
        self.error = self.try_round(job, memory).err();
    }

    fn try_round(&mut self, job: &Job, memory: &[u8]) -> Result<(), Error> {
        let enough = self.instructions + ROUND_INSTRUCTIONS;
        for slot in 0..self.slots.len() {
            if !self.slots[slot].statuses.is_empty() {
                self.run_group(slot, job, memory)?;
            }
        }
        // Even a full round takes on one more work-group, which the others may be waiting for.
        while let Some(slot) = self.slot_for_next(job) {
            self.start_group(slot, job);
            self.run_group(slot, job, memory)?;
            if self.instructions >= enough || self.log.bytes() >= ROUND_LOG_BYTES {
                break;
            }
        }
        Ok(())
    }

    pub fn commit(
        &mut self,
        memory: &mut [u8],
        caches: Option<&mut TimingEngine>,
    ) -> Result<(), Error> {
        self.log.commit(memory, &mut self.waves);
        if let (Some(touched), Some(caches)) = (&mut self.touched, caches) {
            touched.warm(caches);
        }
        self.error.take().map_or(Ok(()), Err)
    }

    pub fn take_findings(&mut self, all: &mut Findings) {
        for group in &mut self.slots {
            all.merge(std::mem::take(&mut group.checker.findings));
        }
    }

    fn slot_for_next(&self, job: &Job) -> Option<usize> {
        let free = self
            .slots
            .iter()
            .position(|group| group.statuses.is_empty());
        let slot = free.unwrap_or(self.slots.len());
        (self.assignment.next < job.groups && slot < self.assignment.most_resident).then_some(slot)
    }

    fn start_group(&mut self, slot: usize, job: &Job) {
        let stride = job.occupancy.wavefronts_per_group as usize;
        if self.slots.len() <= slot {
            self.slots.push(Group::default());
        }
        if self.waves.len() < (slot + 1) * stride {
            self.waves
                .resize_with((slot + 1) * stride, Wavefront::default);
        }
        let group = &mut self.slots[slot];
        group.number = self.assignment.take();
        job.clear_lds(&mut group.lds);
        let id = job.group_id(group.number);
        for (index, wave) in (0..job.waves_in(id)).zip(&mut self.waves[slot * stride..]) {
            job.start_wave(wave, id, index);
            group.statuses.push(Status::Runnable);
        }
        if job.rules.is_some() {
            let waves = &self.waves[slot * stride..][..group.statuses.len()];
            group
                .checker
                .start_group(waves, job.prepared.lds_bytes as usize);
        }
    }

    /// Runs a work-group until it ends or has to give way.
    fn run_group(&mut self, slot: usize, job: &Job, memory: &[u8]) -> Result<(), Error> {
        let first_wave = slot * job.occupancy.wavefronts_per_group as usize;
        let Group {
            number,
            statuses,
            lds,
            checker,
        } = &mut self.slots[slot];
        let enough = self.instructions + WAVE_SLICE * statuses.len() as u64;
        self.log.forget_overlaps();
        let footprint =
            (self.touched.is_some() || job.rules.is_some()).then_some(&mut self.footprint);
        let mut context = job.context(memory, lds, &mut self.log, footprint);
        replace(statuses, Status::Yielded, Status::Runnable);
        loop {
            for (index, status) in statuses.iter_mut().enumerate() {
                if *status != Status::Runnable {
                    continue;
                }
                let wave = &mut self.waves[first_wave + index];
                context.wave_index = (first_wave + index) as u32;
                wave.set_clock(self.instructions);
                let count = &mut self.instructions;
                let id = WaveId {
                    group: *number,
                    wave: index as u32,
                };
                let stop = match (&mut self.touched, &job.rules) {
                    (None, None) => run_wave(wave, &mut context, count, |_, _, _| ()),
                    (Some(touched), _) => run_wave(wave, &mut context, count, |pc, _, context| {
                        touched.note(pc, context)
                    }),
                    (_, Some(rules)) => run_wave(wave, &mut context, count, |pc, wave, context| {
                        checker.after(job, rules, Site { id, pc }, wave, context)
                    }),
                };
                *status = stop.ok_or_else(|| job.fault(id, wave.pc, context.fault.take()))?;
            }
            if statuses.contains(&Status::Yielded) {
                return Ok(());
            }
            if !statuses.contains(&Status::AtBarrier) {
                statuses.clear();
                self.groups_done += 1;
                return Ok(());
            }
            if job.rules.is_some() {
                checker.open_barrier(job, *number);
            }
            replace(statuses, Status::AtBarrier, Status::Runnable);
            if self.instructions >= enough {
                return Ok(());
            }
        }
    }

    /// Each unfinished wavefront of a slot: its number, and whether it waits at a barrier.
    fn unfinished(&self, job: &Job, slot: usize) -> impl Iterator<Item = (u32, &Wavefront, bool)> {
        let waves = self
            .waves
            .iter()
            .skip(slot * job.occupancy.wavefronts_per_group as usize);
        let numbered = (0..).zip(waves).zip(&self.slots[slot].statuses);
        numbered
            .filter(|(_, status)| **status != Status::Ended)
            .map(|((index, wave), status)| (index, wave, *status == Status::AtBarrier))
    }

    pub fn places(&self, job: &Job) -> Vec<WavefrontPlace> {
        let mut places = Vec::new();
        for (slot, group) in self.slots.iter().enumerate() {
            for (index, wave, at_barrier) in self.unfinished(job, slot) {
                let id = WaveId {
                    group: group.number,
                    wave: index,
                };
                let activity = if at_barrier {
                    "waiting at a barrier"
                } else {
                    ""
                };
                places.push(job.place(id, wave.pc - u32::from(at_barrier), activity));
            }
        }
        places
    }

    pub fn is_stuck(&self, job: &Job, memory: &mut [u8]) -> bool {
        self.slot_for_next(job).is_none()
            && self.slots.iter().enumerate().all(|(slot, group)| {
                let waves = self
                    .unfinished(job, slot)
                    .map(|(_, wave, waits)| (wave, waits));
                spin::is_stuck(
                    job,
                    &GroupView {
                        waves: waves.collect(),
                        lds: &group.lds,
                    },
                    memory,
                )
            })
    }
}

fn replace(statuses: &mut [Status], from: Status, to: Status) {
    statuses
        .iter_mut()
        .filter(|status| **status == from)
        .for_each(|status| *status = to);
}

/// Runs a wavefront until it stops, adding to `count`. Gives `None` at a fault.
#[inline(never)]
fn run_wave(
    wave: &mut Wavefront,
    context: &mut Context,
    count: &mut u64,
    mut after_each: impl FnMut(u32, &Wavefront, &Context),
) -> Option<Status> {
    let instructions = context.program.instructions();
    let mut executed = 0;
    let status = loop {
        let start = wave.pc;
        let mut straight = (start..).zip(&instructions[start as usize..]);
        let (pc, flow) = loop {
            let (pc, instruction) = straight.next().expect("the last instruction faults");
            let flow = instruction.execute(wave, context);
            if flow != Flow::Fault {
                after_each(pc, wave, context);
            }
            if flow != Flow::Next {
                break (pc, flow);
            }
        };
        executed += u64::from(pc + 1 - start);
        let status = match flow {
            Flow::Jump if executed < WAVE_SLICE => continue,
            Flow::Jump => break Status::Yielded,
            Flow::Fault => {
                wave.pc = pc;
                return None;
            }
            Flow::End => Status::Ended,
            Flow::Barrier => Status::AtBarrier,
            Flow::Next | Flow::Deferred => Status::Yielded,
        };
        wave.pc = pc + 1;
        break status;
    };
    *count += executed;
    Some(status)
}
