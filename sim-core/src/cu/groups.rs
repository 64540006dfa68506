//! The life of work-groups on a compute unit: start, barriers and end.

use sim_base::{Cycle, NEVER};

use super::execution::{Execution, Status};
use super::wave::{State, Wave};
use super::{ComputeUnit, Env};
use crate::dispatch::WaveEnd;
use crate::job::{Job, WaveId};
use crate::spin::{self, GroupView};
use crate::{WavefrontPlace, WavefrontView};

#[derive(Default)]
pub(super) struct Group {
    pub number: u64,
    /// The slots of its unfinished wavefronts; empty while the group slot is free.
    pub resident: Vec<usize>,
    at_barrier: usize,
    pub execution: Execution,
}

impl ComputeUnit {
    /// Starts a work-group that the dispatcher has found room for.
    pub fn start_group(&mut self, number: u64, env: &mut Env) {
        let free = self
            .groups
            .iter()
            .position(|group| group.resident.is_empty());
        let group = free.unwrap_or_else(|| {
            self.groups.push(Group::default());
            self.groups.len() - 1
        });
        self.groups[group].number = number;
        self.tally.work.work_groups += 1;
        let id = env.job.group_id(number);
        for number_in_group in 0..env.job.waves_in(id) {
            let slot = self.take_slot();
            self.groups[group].resident.push(slot);
            self.start_wave(slot, group, number_in_group, env);
        }
        self.execute_new_group(group, env);
    }

    fn take_slot(&mut self) -> usize {
        self.free_slots.pop().unwrap_or_else(|| {
            self.waves.push(Wave::default());
            self.waves.len() - 1
        })
    }

    fn start_wave(&mut self, slot: usize, group: usize, number_in_group: u32, env: &mut Env) {
        let in_turn = (self.next_simd..self.simds.len()).chain(0..self.next_simd);
        let index = in_turn
            .min_by_key(|&simd| self.simds[simd].resident)
            .expect("there is a SIMD");
        self.next_simd = index + 1;
        self.catch_up(index, self.simds[index].turn_from(env.now));
        let simd = &mut self.simds[index];
        let bit = simd.add(slot);
        simd.masks[State::Fetching as usize] |= bit;
        let wave = &mut self.waves[slot];
        (wave.state, wave.since, wave.born) = (State::Fetching, env.now, env.now);
        (wave.group, wave.number_in_group) = (group as u16, number_in_group as u8);
        (wave.simd, wave.bit) = (index as u8, bit);
        wave.script.drop_before(wave.script.next);
        wave.outstanding.clear();
        self.tally.work.wavefronts += 1;
        self.jump(slot, env.job.entry, env);
        self.set_wake(slot, self.waves[slot].next_line_at, &mut env.agenda);
    }

    pub(super) fn arrive_at_barrier(&mut self, slot: usize, env: &mut Env) {
        self.tally.work.barriers += 1;
        self.wait(slot, State::AtBarrier, NEVER, env.now + self.turn);
        let group = usize::from(self.waves[slot].group);
        self.groups[group].at_barrier += 1;
        self.open_barrier_if_full(group, env);
    }

    fn open_barrier_if_full(&mut self, group: usize, env: &mut Env) {
        if self.groups[group].at_barrier == self.groups[group].resident.len() {
            for member in 0..std::mem::take(&mut self.groups[group].at_barrier) {
                self.set_wake(
                    self.groups[group].resident[member],
                    env.now + self.turn,
                    &mut env.agenda,
                );
            }
        }
    }

    /// An ended wavefront no longer counts at its group's barriers.
    pub(super) fn end_wave(&mut self, slot: usize, env: &mut Env) {
        let Wave {
            bit,
            simd,
            group,
            born,
            ..
        } = self.waves[slot];
        self.simds[usize::from(simd)].remove(bit, &mut self.waves);
        self.free_slots.push(slot);
        self.tally.resident += env.now + self.turn - born;
        let resident = &mut self.groups[usize::from(group)].resident;
        resident.retain(|&member| member != slot);
        env.shared.ended.push(WaveEnd {
            time: env.now,
            cu: self.index,
            ends_group: resident.is_empty(),
        });
        self.open_barrier_if_full(group.into(), env);
    }

    pub(super) fn wave_id(&self, slot: usize) -> WaveId {
        let wave = &self.waves[slot];
        WaveId {
            group: self.groups[usize::from(wave.group)].number,
            wave: wave.number_in_group.into(),
        }
    }

    /// Where each resident wavefront is.
    pub fn places(&self, job: &Job) -> impl Iterator<Item = WavefrontPlace> {
        self.groups
            .iter()
            .flat_map(|group| &group.resident)
            .map(|&slot| {
                let Wave { pc, state, .. } = self.waves[slot];
                job.place(
                    self.wave_id(slot),
                    pc - u32::from(state == State::AtBarrier),
                    state.activity(),
                )
            })
    }

    /// Each resident wavefront after cycle `now`.
    pub fn views<'a>(
        &'a self,
        job: &'a Job,
        now: Cycle,
    ) -> impl Iterator<Item = WavefrontView<'a>> {
        self.groups.iter().flat_map(move |group| {
            group.resident.iter().map(move |&slot| {
                let wave = &self.waves[slot];
                WavefrontView {
                    group: group.number,
                    wavefront: wave.number_in_group.into(),
                    compute_unit: self.number,
                    simd: wave.simd.into(),
                    address: job.address_of(wave.pc),
                    // Issuing starts the next state a turn later.
                    has_moved: wave.since == now + self.turn || wave.born == now,
                    registers: self.registers(slot),
                    lds: &group.execution.storage.lds,
                    pc: wave.pc,
                    activity: wave.state.activity(),
                }
            })
        })
    }

    /// Whether none of its wavefronts can ever get anywhere.
    pub fn is_stuck(&self, job: &Job, memory: &mut [u8]) -> bool {
        let mut groups = self
            .groups
            .iter()
            .filter(|group| !group.resident.is_empty());
        groups.all(|group| {
            let Execution { storage, members } = &group.execution;
            let unfinished = members
                .iter()
                .zip(&storage.waves)
                .filter(|(member, _)| member.status != Status::Ended);
            let waves: Vec<_> = unfinished
                .map(|(member, wave)| (wave, member.status == Status::AtBarrier))
                .collect();
            // One that has ended ahead of its timing, or holds a store, has yet to change something.
            waves.len() == group.resident.len()
                && members.iter().all(|member| member.log.is_empty())
                && spin::is_stuck(
                    job,
                    &GroupView {
                        waves,
                        lds: &storage.lds,
                    },
                    memory,
                )
        })
    }
}
