//! Captures: all that a program asked of the device, in a file that replays without the program.
//!
//! Each OpenCL process appends [`Record`]s to a part of its own through a [`Recorder`], so nothing
//! depends on how it ends. [`assemble`] then compresses the parts into one file, which [`Replay`]
//! runs on any machine.
//!
//! The file is `MAGIC`, the version as four little-endian bytes, and one gzip stream of frames:
//! the [`Header`], then the records. A frame is a little-endian `u32` length and that many bytes
//! of MessagePack.

mod file;
mod record;
mod recorder;
mod replay;
#[cfg(test)]
mod tests;

pub use file::{Header, assemble, is_capture, read_header};
pub use record::Record;
pub use recorder::Recorder;
pub use replay::{Divergence, Replay, ReplayError};

/// The first bytes of a capture.
const MAGIC: &[u8; 8] = b"GSIMCAP\n";
/// The version of the format that this gsim writes, and the newest that it reads.
const VERSION: u32 = 1;
/// Transfers are split well below this, so only a binary can come near it.
const LONGEST_RECORD: u32 = 128 << 20;
