//! The AMD Southern Islands instruction set and its kernel binaries.
//!
//! Invariants:
//! - This crate holds the only instruction semantics, and knows nothing of cycles or caches.
//! - Results are the same bits on every host and for every [`HostCpu`].
//! - No code word, register or descriptor can cause a panic; a wrong one gives a [`Fault`].
//! - Instructions never write device memory: they append to a [`WriteLog`].
//!
//! Only gsim's own crates use this one. The types that `sim-core` re-exports are stable; the rest
//! is not.

pub mod binary;
mod context;
mod control;
mod decode;
// For this crate's tests and benchmarks, which build descriptors by hand.
#[doc(hidden)]
pub mod descriptor;
mod host;
mod instruction;
mod lanes;
mod math;
mod memory;
mod program;
mod registers;
mod scalar;
mod table;
mod vector;
mod wavefront;

pub use context::{AccessKind, Context, Fault, Flow, Footprint, SCRATCH_BASE};
pub use host::{FloatEnv, HostCpu};
pub use instruction::{Instruction, Rate, Unit};
pub use lanes::LANES;
pub use memory::WriteLog;
pub use program::{Line, Program, disassemble};
pub use registers::{NamedRegisters, Registers};
pub use wavefront::Wavefront;

// For this crate's tests.
#[doc(hidden)]
pub use {
    context::FIRST_ADDRESS,
    table::listing::{OpcodeInfo, opcodes},
};
