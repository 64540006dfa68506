//! An L1 cache's connection to the network: its links, its credit, and its unanswered writes.

use sim_base::Cycle;

use crate::address_map::AddressMap;
use crate::cache::Below;
use crate::config::MemoryConfig;
use crate::counters::NetworkCounters;
use crate::network::{Access, Link, Message, Target, Ticket};
use crate::support::{Slab, low_bits};
use crate::{Request, RequestKind};

/// The tag of a write-back, for which nobody waits.
const UNTRACKED: u16 = u16::MAX;
/// The credit on an ideal network: ample, but few enough messages for their tags.
const IDEAL_CREDIT: u64 = 256 << 10;

#[derive(Default)]
struct PendingWrite {
    token: u32,
    parts: u8,
}

pub(super) struct NetworkPort {
    map: AddressMap,
    pub line_shift: u32,
    /// Bytes of a line that lie in one L2 line. A longer line travels in several parts.
    part_bytes: u64,
    cluster: u8,
    cache: u8,
    out: Link,
    back: Link,
    /// Bytes of the requests that have no reply yet.
    pub unanswered: u64,
    /// The most `unanswered` that leaves credit for a whole line.
    limit: u64,
    writes: Slab<PendingWrite>,
    pub counters: NetworkCounters,
}

impl NetworkPort {
    pub fn new(config: &MemoryConfig, line: u64, cluster: u8, cache: u8) -> Self {
        let network = config.network;
        let credit = if network.ideal {
            IDEAL_CREDIT
        } else {
            network.buffer.0
        };
        Self {
            map: AddressMap::new(config),
            line_shift: line.ilog2(),
            part_bytes: line.min(config.l2.line.0),
            cluster,
            cache,
            out: Link::new(network),
            back: Link::new(network),
            unanswered: 0,
            limit: credit - line,
            writes: Slab::default(),
            counters: NetworkCounters::default(),
        }
    }

    /// Takes a reply off the network, and says when all of it is here.
    #[inline]
    pub fn receive(&mut self, reply: Message<Ticket>) -> Cycle {
        let bytes = reply.body.reply_bytes();
        let received = self.back.carry(reply.time, bytes);
        self.unanswered -= reply.body.request_bytes();
        self.counters.replies += 1;
        self.counters.reply_bytes += bytes;
        self.counters.wait_cycles += received - reply.time;
        received
    }

    /// The token of the write or atomic that this acknowledgement completes, if any.
    #[inline]
    pub fn acknowledge(&mut self, tag: u16) -> Option<u32> {
        if tag == UNTRACKED {
            return None;
        }
        let write = &mut self.writes[tag];
        write.parts -= 1;
        let token = (write.parts == 0).then_some(write.token)?;
        self.writes.release(tag);
        Some(token)
    }
}

/// A port at one moment.
pub(super) struct Sender<'a> {
    pub port: &'a mut NetworkPort,
    pub outbox: &'a mut Vec<Message<Access>>,
    pub now: Cycle,
}

impl Sender<'_> {
    /// Passes on a write or an atomic.
    #[inline]
    pub fn forward(&mut self, request: &Request) {
        let (tag, _) = self.port.writes.acquire();
        let parts = self.send(request, tag);
        let token = request.token;
        self.port.writes[tag] = PendingWrite { token, parts };
    }

    /// Sends a message for each L2 line that the request touches, and counts them.
    #[inline(always)]
    fn send(&mut self, request: &Request, tag: u16) -> u8 {
        let (line_shift, part_bytes) = (self.port.line_shift, self.port.part_bytes);
        let address = request.address >> line_shift << line_shift;
        if part_bytes >> line_shift != 0 {
            self.send_part(
                request,
                tag,
                address,
                request.words & low_bits(part_bytes / 4),
            );
            return 1;
        }
        self.send_parts(request, tag, address)
    }

    #[inline(never)]
    fn send_parts(&mut self, request: &Request, tag: u16, address: u64) -> u8 {
        let part_words = self.port.part_bytes / 4;
        let mut parts = 0;
        for first in (0..1 << (self.port.line_shift - 2)).step_by(part_words as usize) {
            let words = request.words >> first & low_bits(part_words);
            if words != 0 {
                self.send_part(request, tag, address + 4 * first, words);
                parts += 1;
            }
        }
        parts
    }

    #[inline(always)]
    fn send_part(&mut self, request: &Request, tag: u16, address: u64, words: u64) {
        let port = &mut *self.port;
        let payload = match request.kind {
            RequestKind::Read => port.part_bytes,
            RequestKind::Write => 4 * u64::from(words.count_ones()),
            RequestKind::Atomic => port.part_bytes.min(4 * u64::from(request.operations)),
        };
        let (slice, line) = port.map.locate(address);
        let ticket = Ticket {
            tag,
            cluster: port.cluster,
            cache: port.cache,
            slice,
            kind: request.kind,
            payload: payload as u16,
        };
        let first_word = (address & low_bits(port.map.line_shift.into())) / 4;
        let body = Access {
            ticket,
            target: Target::new(line, request.operations, request.conflicts),
            words: words << first_word,
        };
        let bytes = ticket.request_bytes();
        let time = port.out.carry(self.now, bytes);
        self.outbox.push(Message { time, body });
        port.unanswered += bytes;
        port.counters.requests += 1;
        port.counters.request_bytes += bytes;
        port.counters.wait_cycles += time - self.now;
    }
}

impl Below for Sender<'_> {
    #[inline]
    fn now(&self) -> Cycle {
        self.now
    }

    #[inline]
    fn can_fetch(&self) -> bool {
        self.can_write()
    }

    #[inline]
    fn can_write(&self) -> bool {
        self.port.unanswered <= self.port.limit
    }

    #[inline(always)]
    fn fetch(&mut self, line: u64, mshr: u16) -> u8 {
        self.send(&Request::read(line << self.port.line_shift, 0), mshr)
    }

    #[inline(never)]
    fn write_back(&mut self, line: u64, words: u64) {
        let request = Request {
            kind: RequestKind::Write,
            words,
            ..Request::read(line << self.port.line_shift, 0)
        };
        self.send(&request, UNTRACKED);
    }
}
