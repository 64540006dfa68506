//! What the timing model needs to know of an instruction, worked out once.

use isa_si::{Instruction, Program, Rate, Unit};

use super::outstanding::MOST_OUTSTANDING;
use super::wave::State;
use crate::Config;

/// A limit that always holds.
const ANY: u8 = MOST_OUTSTANDING;
/// A limit that leaves room for one more.
const ROOM: u8 = MOST_OUTSTANDING - 1;
/// The value of `s_waitcnt`'s 3-bit export field that means "do not wait".
const ANY_EXPORTS: u8 = 7;
/// The clocks in a turn that the instruction set's own figures assume.
const NOMINAL_TURN: u16 = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Action {
    /// Needs only time.
    Plain,
    /// May do something other than go on to the next instruction.
    Control,
    ScalarMemory,
    VectorMemory,
    Lds,
}

/// What keeps an instruction from [executing](super::execution) before it issues, least first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Hindrance {
    None,
    /// An LDS write could tell another wavefront of stores that it cannot yet see.
    HeldStores,
    Always,
}

#[derive(Clone, Copy, Debug)]
#[repr(align(16))]
pub(crate) struct Op {
    /// The instruction cache line of its last byte, counted from the code's first line.
    pub(super) last_line: i32,
    /// Turns until its wavefront can issue again.
    pub(super) turns: u16,
    /// The state of a wavefront that is ready to issue it.
    pub(super) ready: State,
    pub(super) action: Action,
    /// It cannot issue while more than this is outstanding, by [`Counter`](super::outstanding::Counter).
    pub(super) limits: [u8; 3],
    pub(super) has_limits: bool,
    /// It also lies in the line before `last_line`.
    pub(super) straddles: bool,
    pub(super) hindrance: Hindrance,
    /// The next instruction's `ready`, if that can always issue in the turn after this one.
    pub(super) followed_by: Option<State>,
    /// How many vector instructions, from this one on, are each `followed_by` another.
    pub(super) burst: u8,
}

impl Op {
    /// One for each instruction of a `program` that stands at `address`.
    pub fn translate(
        program: &Program,
        address: u64,
        config: &Config,
        may_run_ahead: bool,
    ) -> Vec<Self> {
        let line = config.l1i.line.0;
        let line_of = |offset: u32| ((address % line + u64::from(offset)) / line) as i32;
        let translate = |(index, instruction): (u32, &Instruction)| {
            let (ready, action, limits) = classify(instruction);
            let cannot_wait = match instruction.unit() {
                Unit::Scalar | Unit::Vector => instruction.is_pure(),
                Unit::ScalarMemory | Unit::VectorMemory | Unit::Lds => {
                    program.is_plain_access(index)
                }
                _ => true,
            };
            let last_line = line_of(instruction.offset() + instruction.size().max(1) - 1);
            Self {
                last_line,
                turns: turns(instruction, config),
                ready,
                action,
                limits,
                has_limits: limits != [ANY; 3],
                straddles: line_of(instruction.offset()) != last_line,
                hindrance: match () {
                    () if !(may_run_ahead && cannot_wait) => Hindrance::Always,
                    () if action == Action::Lds && program.registers(index).data.is_none() => {
                        Hindrance::HeldStores
                    }
                    () => Hindrance::None,
                },
                followed_by: None,
                burst: 0,
            }
        };
        let mut ops: Vec<_> = (0..).zip(program.instructions()).map(translate).collect();
        for index in (1..ops.len()).rev() {
            let (next, op) = (ops[index], &mut ops[index - 1]);
            let is_quick = op.action == Action::Plain && op.turns == 1;
            let never_waits = !next.has_limits && next.last_line == op.last_line;
            op.followed_by = (is_quick && never_waits).then_some(next.ready);
            if op.ready == State::ForVector && op.followed_by == Some(State::ForVector) {
                op.burst = next.burst.saturating_add(1);
            }
        }
        ops
    }
}

fn classify(instruction: &Instruction) -> (State, Action, [u8; 3]) {
    match instruction.unit() {
        Unit::Vector => (State::ForVector, Action::Plain, [ANY; 3]),
        Unit::Scalar => (State::ForScalar, Action::Plain, [ANY; 3]),
        Unit::Branch => (State::ForBranch, Action::Control, [ANY; 3]),
        Unit::ScalarMemory => (State::ForScalar, Action::ScalarMemory, [ANY, ANY, ROOM]),
        Unit::VectorMemory => (State::ForMemory, Action::VectorMemory, [ROOM, ANY, ANY]),
        Unit::Lds => (State::ForLds, Action::Lds, [ANY, ANY, ROOM]),
        Unit::Wait { vm, exp, lgkm } => {
            let exp = if exp >= ANY_EXPORTS { ANY } else { exp };
            (
                State::ForNoUnit,
                Action::Plain,
                [vm.min(ANY), exp, lgkm.min(ANY)],
            )
        }
        Unit::Barrier => (State::ForNoUnit, Action::Control, [ANY; 3]),
        // A slot is not given up while answers are on their way to it.
        Unit::End => (State::ForNoUnit, Action::Control, [0, ANY, 0]),
        Unit::Idle { .. } => (State::ForNoUnit, Action::Plain, [ANY; 3]),
    }
}

fn turns(instruction: &Instruction, config: &Config) -> u16 {
    let cu = &config.cu;
    let turns = match (instruction.unit(), instruction.rate()) {
        (Unit::Idle { cycles }, _) => return (cycles / NOMINAL_TURN).max(1),
        (Unit::VectorMemory | Unit::Lds, _) | (_, Rate::Full) => 1,
        (_, Rate::Double) => 2,
        (Unit::Vector, Rate::Quarter) => cu.quarter_rate_turns,
        (_, Rate::Quarter) => 4,
        (_, Rate::Fma32) => cu.fma_turns,
        (_, Rate::Double4) => cu.f64_turns,
        (_, Rate::Double8) => 2 * cu.f64_turns,
    };
    turns as u16
}
