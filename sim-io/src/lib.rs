//! The files gsim reads and writes, and the kernel compiler driver.
//!
//! Text is read as people save it, files are written whole or not at all, and every error names
//! its file. This crate knows nothing of the pipeline's internals.
//!
//! Only gsim's own crates use this one: its files are stable, and its Rust API is not.

pub mod atomic;
pub mod capture;
pub mod compiler;
pub mod config;
mod debug;
mod error;
mod frames;
pub mod import;
pub mod input;
pub mod kernel_paths;
pub mod launch;
#[cfg(test)]
mod mutation;
pub mod private;
pub mod results;
pub mod run;
pub mod sweep;
pub mod text;

pub use debug::DebugInput;
pub use error::Error;
