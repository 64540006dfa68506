//! A compute unit's paths to memory: the vector memory queue, scalar loads and the LDS.

use std::collections::VecDeque;

use mem_hier::{Outcome, Port, Request};
use prefetch_index::prefetch_index;
use sim_base::{Cycle, NEVER};

use super::agenda::Agenda;
use super::execution::Issued;
use super::lds::BankCycles;
use super::outstanding::Counter;
use super::script::{ScalarStep, VectorStep};
use super::token::{Purpose, Token};
use super::wave::State;
use super::{ComputeUnit, Env};

/// A vector memory instruction that waits for the address unit, or holds it.
struct QueuedAccess {
    /// Its `lines` are those that the L1 has not yet taken.
    step: VectorStep,
    /// Where the next of them is in its wavefront's script.
    position: usize,
    token: Token,
    /// Its tag in the export counter, if it reads data from registers.
    export: Option<u8>,
}

/// Vector memory instructions pass the address unit in order, and their lines enter the L1 in
/// order, so a line that the L1 refuses holds up everything behind it.
pub(super) struct VectorQueue {
    pub wake: Cycle,
    /// The L1 has refused a line, and only an answer from the network can change that.
    blocked: bool,
    /// When the first access got the address unit, or will.
    started: Cycle,
    accesses: VecDeque<QueuedAccess>,
}

impl Default for VectorQueue {
    fn default() -> Self {
        Self {
            wake: NEVER,
            blocked: false,
            started: 0,
            accesses: VecDeque::new(),
        }
    }
}

impl ComputeUnit {
    #[inline]
    pub(super) fn queue_vector_access(&mut self, slot: usize, env: &mut Env) {
        let (wave, now) = (&mut self.waves[slot], env.now);
        let step: VectorStep = wave.script.take();
        let position = wave.script.next;
        wave.script
            .skip(usize::from(step.lines) * step.words_per_line());
        // The address unit gives one answer of its own, so that every access takes some time.
        let tag = wave
            .outstanding
            .issue(Counter::VectorMemory, now, step.lines + 1, false);
        let writes = step.is(VectorStep::STORE | VectorStep::ATOMIC);
        let queue = &mut self.vector_queue;
        if queue.accesses.is_empty() {
            queue.started = queue.started.max(now + 1);
            queue.wake = queue.started;
            env.agenda.add(self.index, queue.wake);
        }
        queue.accesses.push_back(QueuedAccess {
            step,
            position,
            token: Token::new(Purpose::Vector, self.index, slot, tag.into()),
            export: writes.then(|| wave.outstanding.issue(Counter::Export, now, 1, false)),
        });
        self.simds[usize::from(wave.simd)].memory_queued += 1;

        let work = &mut self.tally.work;
        let bytes = if writes {
            &mut work.store_bytes
        } else {
            &mut work.load_bytes
        };
        *bytes += u64::from(step.bytes);
        work.vector_requests += u64::from(step.lines);

        if step.logged > 0 {
            let (group, member) = (wave.group, wave.number_in_group);
            self.issued.push(Issued {
                group,
                member,
                entries: step.logged,
            });
            env.shared.has_writes = true;
            self.groups[usize::from(group)].execution.members[usize::from(member)]
                .log
                .prefetch();
            for line in 0..usize::from(step.lines) {
                let request = wave
                    .script
                    .request(step, position + line * step.words_per_line(), 0);
                prefetch_index(env.memory, request.address as usize);
            }
        }
    }

    /// Empties the script of a wavefront that has issued all of it, but for queued lines.
    pub(super) fn drop_spent_script(&mut self, slot: usize) {
        let script = &mut self.waves[slot].script;
        let queued = self.vector_queue.accesses.iter_mut();
        let mut spent = script.next;
        for access in queued.filter(|access| access.token.slot() == slot) {
            spent = spent.min(access.position);
            access.position -= spent;
        }
        script.drop_before(spent);
    }

    /// Offers the first access's lines to the L1, and retires it when all are taken.
    #[inline(never)]
    pub(super) fn run_vector_queue(&mut self, env: &mut Env) {
        let (now, queue) = (env.now, &mut self.vector_queue);
        let access = queue.accesses.front_mut().expect("an empty queue sleeps");
        let (token, step) = (access.token, access.step);
        let wave = &mut self.waves[token.slot()];
        wave.script.prefetch(access.position);
        let mut wake = now + 1;
        for _ in 0..self.caches.vector_banks.min(step.lines.into()) {
            let request = wave.script.request(step, access.position, token.0);
            match env
                .shared
                .caches
                .access(Port::Vector(self.index), now, request)
            {
                // Never the last answer: the address unit's is still to come.
                Outcome::Ready(time) => {
                    _ = wave
                        .outstanding
                        .answer(Counter::VectorMemory, token.tag() as u8, time)
                }
                Outcome::Pending => {}
                Outcome::Busy(time) => {
                    wake = time;
                    break;
                }
                Outcome::Blocked => return (queue.wake, queue.blocked) = (NEVER, true),
            }
            access.step.lines -= 1;
            access.position += step.words_per_line();
        }
        if access.step.lines == 0 {
            wake = self.retire_vector_access(env);
        }
        self.vector_queue.wake = wake;
        env.agenda.add(self.index, wake);
    }

    /// Gives the time when the next access can start.
    #[inline]
    fn retire_vector_access(&mut self, env: &mut Env) -> Cycle {
        let queue = &mut self.vector_queue;
        let access = queue.accesses.pop_front().expect("it was just served");
        let finish = (queue.started + Cycle::from(access.step.address_cycles)).max(env.now + 1);
        self.tally.work.address_busy += finish - queue.started;
        queue.started = finish;
        let next = if queue.accesses.is_empty() {
            NEVER
        } else {
            finish
        };
        if access.step.is(VectorStep::INVALIDATES) {
            env.shared
                .caches
                .invalidate(Port::Vector(self.index), env.now);
        }
        let (slot, tag) = (access.token.slot(), access.token.tag() as u8);
        // No access ends sooner than an L1 hit, which the commit of its values relies on.
        let hit = finish - 1 + self.caches.vector_latency;
        self.answer(slot, Counter::VectorMemory, tag, hit, &mut env.agenda);
        if let Some(tag) = access.export {
            self.answer(slot, Counter::Export, tag, finish, &mut env.agenda);
        }
        let simd = &mut self.simds[usize::from(self.waves[slot].simd)];
        simd.memory_queued -= 1;
        if simd.mask(State::ForMemory) != 0 {
            simd.next = simd.next.min(simd.turn_from(env.now));
            env.agenda.add(self.index, simd.next);
        }
        next
    }

    /// Call it when its L1 has heard from the network.
    #[inline]
    pub fn retry_blocked(&mut self, now: Cycle, agenda: &mut Agenda) {
        if std::mem::take(&mut self.vector_queue.blocked) {
            self.vector_queue.wake = now;
            agenda.add(self.index, now);
        }
    }

    pub(super) fn start_scalar_access(&mut self, slot: usize, env: &mut Env) {
        self.tally.work.scalar_memory_instructions += 1;
        let (wave, shared, line) = (
            &mut self.waves[slot],
            &mut *env.shared,
            self.caches.scalar_line,
        );
        let step: ScalarStep = wave.script.take();
        if step.invalidates() {
            shared.caches.invalidate(Port::Scalar, env.now);
        }
        let bytes = step.bytes();
        let first = bytes.start & !(line - 1);
        let lines = if bytes.is_empty() {
            0
        } else {
            (bytes.end - first + line - 1) >> line.trailing_zeros()
        };
        self.tally.work.scalar_requests += lines;
        let counters = &mut wave.outstanding;
        let tag = counters.issue(Counter::Lgkm, env.now, lines as u16 + 1, true);
        let token = Token::new(Purpose::Scalar, self.index, slot, tag.into());
        for address in (0..lines).map(|n| first + n * line) {
            let request = Request::read(address, token.0);
            if let Some(time) = shared
                .scalar_loads
                .offer(&mut shared.caches, env.now, request)
            {
                counters.answer(Counter::Lgkm, tag, time);
            }
        }
        counters.answer(Counter::Lgkm, tag, env.now + self.turn);
    }

    /// The banks serve instructions in order; a SIMD may queue one.
    #[inline]
    pub(super) fn start_lds_access(&mut self, slot: usize, now: Cycle) {
        let wave = &mut self.waves[slot];
        let cycles: BankCycles = wave.script.take();
        let start = self.lds_free_at.max(now);
        self.lds_free_at = start + Cycle::from(cycles.total);
        self.simds[usize::from(wave.simd)].lds_free_at = start;
        let tag = wave.outstanding.issue(Counter::Lgkm, now, 1, false);
        let done = self.lds_free_at + Cycle::from(self.config.lds_latency);
        wave.outstanding.answer(Counter::Lgkm, tag, done);
        self.tally.work.lds_busy += u64::from(cycles.total);
        self.tally.work.lds_conflicts += u64::from(cycles.conflicts);
    }
}
