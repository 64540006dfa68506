//! What a compute unit asks of its caches, and what it is told.

use sim_base::Cycle;

/// One of a cluster's caches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Port {
    /// The vector L1 of the compute unit with this index in the cluster.
    Vector(usize),
    Scalar,
    Instruction,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RequestKind {
    Read,
    Write,
    Atomic,
}

/// An access to one line of the cache that it is offered to.
#[derive(Clone, Copy, Debug)]
pub struct Request {
    /// Any address in the line, below 2^48.
    pub address: u64,
    /// Bit `n` is set if the line's 4-byte word `n` is touched; not zero. Bits past the end of the
    /// line are ignored, so `u64::MAX` is the whole line.
    pub words: u64,
    /// Given back when a pending access completes.
    pub token: u32,
    pub kind: RequestKind,
    /// Atomics: the lanes that take part.
    pub operations: u8,
    /// Atomics: the most lanes on one word.
    pub conflicts: u8,
    /// A read that must not be answered by L1, or a write that must not stay there.
    pub coherent: bool,
}

impl Request {
    /// An ordinary read of the whole line that holds `address`.
    #[inline]
    pub fn read(address: u64, token: u32) -> Self {
        Self {
            address,
            words: u64::MAX,
            token,
            kind: RequestKind::Read,
            operations: 0,
            conflicts: 0,
            coherent: false,
        }
    }
}

/// A cache's answer to a [`Request`]. A refused access changes no state and no counter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    /// Taken, and complete at this time.
    Ready(Cycle),
    /// Taken; `advance` will report its token once.
    Pending,
    /// Refused, as the bank is in use until this time.
    Busy(Cycle),
    /// Refused for want of an MSHR, a way or network credit. Try again when the cache is next
    /// [`Heard`](crate::Heard).
    Blocked,
}
