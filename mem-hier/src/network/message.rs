//! What crosses the network. Every request gets exactly one reply, which returns its credit.

use sim_base::Cycle;

use crate::RequestKind;
use crate::support::Timed;

/// The size of a message without data, and the least size of any.
const HEADER_BYTES: u64 = 8;

/// Says whom to answer, and goes back with the reply.
#[derive(Clone, Copy, Debug)]
#[repr(align(8))]
pub(crate) struct Ticket {
    /// The sender's MSHR or write slot.
    pub tag: u16,
    pub cluster: u8,
    pub cache: u8,
    pub slice: u8,
    pub kind: RequestKind,
    /// Bytes of data: in the reply of a read, the request of a write, and both of an atomic.
    pub payload: u16,
}

impl Default for Ticket {
    fn default() -> Self {
        Self {
            tag: 0,
            cluster: 0,
            cache: 0,
            slice: 0,
            kind: RequestKind::Read,
            payload: 0,
        }
    }
}

impl Ticket {
    #[inline]
    pub fn request_bytes(&self) -> u64 {
        self.bytes_unless(RequestKind::Read)
    }

    #[inline]
    pub fn reply_bytes(&self) -> u64 {
        self.bytes_unless(RequestKind::Write)
    }

    #[inline]
    fn bytes_unless(&self, bare: RequestKind) -> u64 {
        (u64::from(self.payload) * u64::from(self.kind != bare)).max(HEADER_BYTES)
    }
}

/// A line's number within its slice, and for an atomic the counts of its
/// [`Request`](crate::Request).
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Target(u64);

impl Target {
    #[inline]
    pub fn new(line: u64, operations: u8, conflicts: u8) -> Self {
        Self(line << 16 | u64::from(conflicts) << 8 | u64::from(operations))
    }

    #[inline]
    pub fn line(self) -> u64 {
        self.0 >> 16
    }

    #[inline]
    pub fn operations(self) -> u8 {
        self.0 as u8
    }

    #[inline]
    pub fn conflicts(self) -> u8 {
        (self.0 >> 8) as u8
    }
}

/// An access to one L2 line.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Access {
    pub ticket: Ticket,
    pub target: Target,
    pub words: u64,
}

/// A request or a reply, and when it reaches the next stage of its journey.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Message<T> {
    pub time: Cycle,
    pub body: T,
}

/// The body of a message: an [`Access`] for a request, its [`Ticket`] for the reply.
pub(crate) trait Body: Copy {
    fn bytes(&self) -> u64;

    /// Differs between any two senders.
    fn sender(&self) -> u32;
}

impl Body for Access {
    #[inline]
    fn bytes(&self) -> u64 {
        self.ticket.request_bytes()
    }

    #[inline]
    fn sender(&self) -> u32 {
        u32::from(self.ticket.cache) << 8 | u32::from(self.ticket.cluster)
    }
}

impl Body for Ticket {
    #[inline]
    fn bytes(&self) -> u64 {
        self.reply_bytes()
    }

    #[inline]
    fn sender(&self) -> u32 {
        self.slice.into()
    }
}

impl<T: Body> Timed for Message<T> {
    #[inline]
    fn time(&self) -> Cycle {
        self.time
    }

    #[inline]
    fn rank(&self) -> u32 {
        self.body.sender()
    }
}
