//! Executes a work-group ahead of its timing, and writes each wavefront's script.
//!
//! A wavefront runs on through barriers, LDS accesses and plain loads. Its stores wait in its log
//! until they issue. It stops before whatever could wait for another wavefront (a coherent load,
//! an atomic that returns a value, the clock), which executes as it issues.
//!
//! Most work-groups so run to their end at once, in the one set of registers that their thread has
//! in the host's cache. The timing model then touches nothing but scripts.

use isa_si::{Flow, Wavefront, WriteLog};

use super::op::{Action, Hindrance};
use super::script::ControlStep;
use super::wave::State;
use super::{ComputeUnit, Env};
use crate::job::Job;
use crate::{Config, LANES};

/// The most instructions that a wavefront gets ahead, which keeps a polling loop's view fresh.
const LONGEST_RUN: u16 = 2048;

/// What a wavefront may pile up ahead of its timing: less on a large machine, to bound memory.
#[derive(Clone, Copy)]
pub(super) struct Reach {
    script_words: usize,
    logged_bytes: usize,
}

impl Reach {
    /// For the scripts of all wavefront slots together.
    const WORDS: u32 = 3 << 20;
    /// What one more access mostly fits in, so that a script's room does not double for it.
    const SPARE_WORDS: usize = 72;

    pub fn new(config: &Config) -> Self {
        let slots = config.gpu.compute_units * config.cu.simds * config.cu.wavefront_slots;
        let room = 1 << (Self::WORDS / slots).clamp(128, 1024).ilog2();
        Self {
            script_words: room - Self::SPARE_WORDS,
            logged_bytes: 4 * room,
        }
    }
}

/// A work-group's registers and LDS.
#[derive(Default)]
pub(super) struct Storage {
    pub waves: Vec<Wavefront>,
    pub lds: Vec<u8>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) enum Status {
    #[default]
    Runnable,
    AtBarrier,
    Ended,
}

/// A wavefront, as far as it has executed.
#[derive(Default)]
pub(super) struct Member {
    pub slot: usize,
    pub status: Status,
    /// The instructions that it may execute before all of its script has issued.
    room: u16,
    pub log: WriteLog,
}

#[derive(Default)]
pub(super) struct Execution {
    /// Meaningless once every member has ended.
    pub storage: Storage,
    /// By number in the work-group.
    pub members: Vec<Member>,
}

impl Execution {
    fn start(&mut self, job: &Job, group: u64, slots: &[usize]) {
        let (id, Storage { waves, lds }) = (job.group_id(group), &mut self.storage);
        job.clear_lds(lds);
        waves.resize_with(waves.len().max(slots.len()), Wavefront::default);
        self.members.resize_with(slots.len(), Member::default);
        for (number, (member, &slot)) in self.members.iter_mut().zip(slots).enumerate() {
            job.start_wave(&mut waves[number], id, number as u32);
            (member.slot, member.status, member.room) = (slot, Status::Runnable, LONGEST_RUN);
            member.log.forget_overlaps();
        }
    }

    fn any(&self, status: Status) -> bool {
        self.members.iter().any(|member| member.status == status)
    }

    /// Lets the members pass a barrier that all have reached. Says whether there was one.
    fn open_barrier(&mut self) -> bool {
        if self.any(Status::Runnable) || !self.any(Status::AtBarrier) {
            return false;
        }
        // From here on, each may read what the others have stored.
        if let [first, others @ ..] = &mut self.members[..] {
            others
                .iter()
                .for_each(|other| first.log.take_overlaps_of(&other.log));
            others
                .iter_mut()
                .for_each(|other| other.log.take_overlaps_of(&first.log));
        }
        for member in &mut self.members {
            if member.status == Status::AtBarrier {
                member.status = Status::Runnable;
            }
        }
        true
    }
}

/// Log entries whose instruction has issued.
#[derive(Clone, Copy)]
pub(super) struct Issued {
    pub group: u16,
    pub member: u8,
    pub entries: u8,
}

/// A wavefront has faulted, and the launch will end.
pub(super) struct Faulted;

impl ComputeUnit {
    /// Executes a new work-group as far as it can go.
    pub(super) fn execute_new_group(&mut self, index: usize, env: &mut Env) {
        let group = &mut self.groups[index];
        std::mem::swap(&mut group.execution.storage, &mut env.workspace.storage);
        group
            .execution
            .start(env.job, group.number, &group.resident);
        let outcome = self
            .execute_members(index, env)
            .and_then(|()| self.pass_barriers(index, env));
        let execution = &mut self.groups[index].execution;
        if outcome.is_ok() && !execution.any(Status::Runnable) {
            std::mem::swap(&mut execution.storage, &mut env.workspace.storage);
        }
    }

    /// Executes the instruction that a wavefront with a spent script issues now, and goes on.
    #[inline(never)]
    pub(super) fn execute_more(&mut self, slot: usize, env: &mut Env) -> Result<(), Faulted> {
        self.drop_spent_script(slot);
        let wave = &self.waves[slot];
        let (group, number) = (usize::from(wave.group), usize::from(wave.number_in_group));
        let member = &mut self.groups[group].execution.members[number];
        member.room = LONGEST_RUN;
        member.log.compact();
        // Every store that it must see has issued by now.
        if !self.issued.iter().any(|issued| issued.group == wave.group) {
            member.log.forget_overlaps();
        }
        self.execute_member(group, number, true, env)?;
        self.pass_barriers(group, env)
    }

    fn pass_barriers(&mut self, group: usize, env: &mut Env) -> Result<(), Faulted> {
        while self.groups[group].execution.open_barrier() {
            self.execute_members(group, env)?;
        }
        Ok(())
    }

    fn execute_members(&mut self, group: usize, env: &mut Env) -> Result<(), Faulted> {
        let count = self.groups[group].execution.members.len();
        (0..count).try_for_each(|number| self.execute_member(group, number, false, env))
    }

    #[inline(never)]
    fn execute_member(
        &mut self,
        group: usize,
        number: usize,
        issues_now: bool,
        env: &mut Env,
    ) -> Result<(), Faulted> {
        let Execution { storage, members } = &mut self.groups[group].execution;
        let (member, registers, ops) = (&mut members[number], &mut storage.waves[number], env.ops);
        let least_stopping = |log: &WriteLog| {
            if log.is_empty() {
                Hindrance::Always
            } else {
                Hindrance::HeldStores
            }
        };
        let mut stops = least_stopping(&member.log);
        let may_start = issues_now || ops[registers.pc as usize].hindrance < stops;
        // A deferred load's result is not there yet, and only issuing finds out when it is.
        let room = if registers.has_deferred() {
            issues_now.into()
        } else {
            member.room
        };
        if member.status != Status::Runnable || room == 0 || !may_start {
            return Ok(());
        }

        let slot = member.slot;
        let (wave, workspace) = (&mut self.waves[slot], &mut *env.workspace);
        let slots = u64::from(env.job.occupancy.slots_per_cu);
        // Where its private memory lies in the scratch aperture. Only the caches see it.
        let scratch = (self.number as u64 * slots + slot as u64) * env.job.scratch_per_wave();
        let footprint = Some(&mut workspace.footprint);
        let mut context = env
            .job
            .context(env.memory, &mut storage.lds, &mut member.log, footprint);
        context.wave_index = number as u32;
        registers.set_clock(env.now);
        let instructions = &context.program.instructions()[..ops.len()];
        let (mut pc, mut length, mut is_full) = (registers.pc, 0, false);
        let (mut exec, mut lanes, mut active_lanes) = (u64::MAX, LANES as u64, 0);
        let mut logged = context.log.len();
        loop {
            if registers.exec() != exec {
                (exec, lanes) = (registers.exec(), registers.exec().count_ones().into());
            }
            if let Some(probe) = &mut self.probe {
                probe.executes(slot, exec);
            }
            let op = &ops[pc as usize];
            active_lanes += if op.ready == State::ForVector {
                lanes
            } else {
                0
            };
            let flow = instructions[pc as usize].execute(registers, &mut context);
            if flow == Flow::Fault {
                let fault = context.fault.take();
                let error = env.job.fault(self.wave_id(slot), pc, fault);
                env.shared.fault.get_or_insert((env.now, error));
                return Err(Faulted);
            }
            (pc, length) = (pc + 1, length + 1);
            if op.action != Action::Plain {
                let (script, costs) = (&mut wave.script, &mut workspace.costs);
                let access = context.footprint.as_deref().expect("it was given one");
                match (op.action, flow) {
                    (Action::Lds, _) => script.push(costs.lds(access)),
                    (Action::ScalarMemory, _) => script.push(costs.scalar(access)),
                    (Action::VectorMemory, _) => {
                        let entries =
                            context.log.len() - std::mem::replace(&mut logged, context.log.len());
                        costs.vector(access, scratch, entries, script);
                        is_full = context.log.bytes() >= self.reach.logged_bytes;
                        stops = least_stopping(context.log);
                    }
                    (_, Flow::Jump) => {
                        pc = registers.pc;
                        script.push(ControlStep(pc.into()));
                    }
                    (_, Flow::Barrier) => {
                        member.status = Status::AtBarrier;
                        script.push(ControlStep::BARRIER);
                    }
                    (_, Flow::End) => {
                        member.status = Status::Ended;
                        script.push(ControlStep::END);
                    }
                    _ => script.push(ControlStep::NEXT),
                }
                is_full |= script.len() >= self.reach.script_words;
                if is_full || !matches!(flow, Flow::Next | Flow::Jump) {
                    break;
                }
            }
            if length == room || ops[pc as usize].hindrance >= stops {
                break;
            }
        }
        registers.pc = pc;
        member.room = if is_full { 0 } else { member.room - length };
        wave.ahead += length;
        self.tally.work.active_lanes += active_lanes;
        Ok(())
    }

    /// Applies the stores, atomics and deferred loads issued since the last commit.
    #[inline]
    pub fn commit(&mut self, memory: &mut [u8]) {
        for issued in self.issued.drain(..) {
            let execution = &mut self.groups[usize::from(issued.group)].execution;
            let log = &mut execution.members[usize::from(issued.member)].log;
            log.commit_next(issued.entries.into(), memory, &mut execution.storage.waves);
        }
    }

    pub(super) fn registers(&self, slot: usize) -> &Wavefront {
        let wave = &self.waves[slot];
        let storage = &self.groups[usize::from(wave.group)].execution.storage;
        &storage.waves[usize::from(wave.number_in_group)]
    }
}
