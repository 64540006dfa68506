//! A wavefront as the timing model sees it.

use sim_base::Cycle;

use super::outstanding::{Counter, Outstanding};
use super::script::Script;

/// What a wavefront is doing. It is in exactly one state, which is how its time adds up.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(u8)]
pub(super) enum State {
    // Ready to issue, to the unit named.
    ForVector,
    ForScalar,
    ForMemory,
    ForLds,
    ForBranch,
    ForNoUnit,
    /// In a vector instruction of several turns, which holds the SIMD.
    LongVector,
    /// In any other instruction of several turns.
    Executing,
    #[default]
    Fetching,
    OnVectorMemory,
    OnLds,
    OnScalarMemory,
    AtBarrier,
}

/// States that are ready for a unit that takes one instruction a turn.
pub(super) const UNITS: usize = State::ForNoUnit as usize;
/// Room for every state; a power of two, so that indexing needs no check.
pub(super) const STATES: usize = 16;

impl State {
    pub fn activity(self) -> &'static str {
        match self {
            Self::ForVector | Self::ForScalar | Self::ForBranch | Self::ForNoUnit => "ready",
            Self::ForMemory => "waiting for the vector memory queue",
            Self::ForLds => "waiting for the LDS queue",
            Self::LongVector | Self::Executing => "executing",
            Self::Fetching => "fetching",
            Self::OnVectorMemory => "waiting for vector memory",
            Self::OnLds => "waiting for LDS",
            Self::OnScalarMemory => "waiting for scalar memory",
            Self::AtBarrier => "waiting at a barrier",
        }
    }
}

/// The fields that every issue touches come first, in one line of the host's cache; those that
/// memory instructions touch follow in the next.
#[derive(Default)]
#[repr(C, align(128))]
pub(super) struct Wave {
    /// The next instruction to issue.
    pub pc: u32,
    /// How many of its next instructions have already executed.
    pub ahead: u16,
    /// Tells the latest fetch from those that a jump or the end has overtaken.
    pub fetches: u16,
    /// The instruction buffer holds this line, and has asked for the next.
    pub line: i32,
    /// Its bit in its SIMD's masks.
    pub bit: u32,
    /// When the next line arrives; `NEVER` while that is not known.
    pub next_line_at: Cycle,
    /// When `state` began.
    pub since: Cycle,
    /// When a waiting wavefront goes on; `NEVER` while that is not known.
    pub wake: Cycle,
    pub born: Cycle,
    /// Its work-group's slot.
    pub group: u16,
    pub state: State,
    pub simd: u8,
    pub number_in_group: u8,
    /// What it waits for in the states `On…`: a counter and a limit.
    pub awaited: (Counter, u8),
    pub script: Script,
    pub outstanding: Outstanding,
}
