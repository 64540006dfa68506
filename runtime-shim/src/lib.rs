//! The OpenCL implementation that runs kernels on the simulated GPU.
//!
//! `api` is the C interface: it checks arguments and calls the safe `objects`, which reach the
//! simulator through `gpu` alone.
//!
//! Invariants:
//! - No panic crosses into C, no dispatch slot is null, and no handle is ever dereferenced.
//! - The shim reads no host clock. A command runs on the calling thread as soon as
//!   its dependencies have finished, so a program's calls alone decide the order of its commands.
//! - No lock is held while a program's callback runs, or while an object is dropped.

mod api;
mod error;
mod gpu;
mod install;
mod objects;
mod printf;

pub use install::{environment, install};
pub use printf::show_printed;
