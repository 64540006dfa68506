//! The first-level caches of a cluster of compute units.

mod port;

use sim_base::{Counters, Cycle, NEVER};

use crate::cache::{Cache, Lookup};
use crate::config::{CacheSpec, MemoryConfig};
use crate::counters::{CacheCounters, NetworkCounters};
use crate::network::{Access, Message, Ticket};
use crate::probe::Probe;
use crate::support::{Calendar, low_bits, set_bits};
use crate::{Outcome, Port, Request, RequestKind};
use port::{NetworkPort, Sender};

/// The scalar and the instruction cache come first.
pub(crate) const SHARED_CACHES: usize = 2;

#[repr(C, align(64))]
struct FirstLevel {
    latency: Cycle,
    port: NetworkPort,
    /// Its waiters are tokens.
    cache: Cache<u32>,
}

/// The caches of a cluster that have had a reply, and so may take what they refused.
#[derive(Clone, Copy)]
pub struct Heard(u64);

impl Heard {
    /// Whether the scalar or the instruction cache is among them.
    #[inline]
    pub fn shared(self) -> bool {
        self.0 & low_bits(SHARED_CACHES as u64) != 0
    }

    #[inline]
    pub fn compute_units(self) -> impl Iterator<Item = usize> {
        set_bits(self.0 >> SHARED_CACHES)
    }
}

/// A vector L1 for each compute unit of a cluster, and the scalar and instruction caches that they
/// share. Calls come in order of time.
pub struct ClusterCaches {
    caches: Vec<FirstLevel>,
    pub(crate) inbox: Calendar<Message<Ticket>>,
    pub(crate) outbox: Vec<Message<Access>>,
    /// When an invalidation sends its written lines: an epoch must run then, to collect them.
    flushed_at: Cycle,
    pub(crate) probe: Option<Box<Probe>>,
}

impl ClusterCaches {
    pub(crate) fn new(config: &MemoryConfig, cluster: u8, compute_units: usize) -> Self {
        let vector = std::iter::repeat_n(config.l1v.spec(), compute_units);
        let specs = [config.l1s.spec(), config.l1i.spec()]
            .into_iter()
            .chain(vector);
        let build = |(index, spec): (usize, CacheSpec)| {
            assert!(index < 64, "a cluster has at most 62 compute units");
            let index = index as u8;
            FirstLevel {
                cache: Cache::new(&spec, u64::from(cluster) << 8 | u64::from(index)),
                port: NetworkPort::new(config, spec.line.0, cluster, index),
                latency: spec.latency.into(),
            }
        };
        Self {
            caches: specs.enumerate().map(build).collect(),
            inbox: Calendar::new(),
            outbox: Vec::new(),
            flushed_at: NEVER,
            probe: None,
        }
    }

    #[inline(always)]
    fn open(&mut self, port: Port, now: Cycle) -> (&mut Cache<u32>, Sender<'_>, Cycle) {
        let level = &mut self.caches[match port {
            Port::Scalar => 0,
            Port::Instruction => 1,
            Port::Vector(compute_unit) => SHARED_CACHES + compute_unit,
        }];
        let sender = Sender {
            port: &mut level.port,
            outbox: &mut self.outbox,
            now,
        };
        (&mut level.cache, sender, level.latency)
    }

    /// Offers a request to one of the caches.
    #[inline(always)]
    pub fn access(&mut self, port: Port, now: Cycle, request: Request) -> Outcome {
        let (cache, mut sender, latency) = self.open(port, now);
        let line = request.address >> sender.port.line_shift;
        let free = cache.bank_free(line);
        if free > now {
            return Outcome::Busy(free);
        }
        let lookup = if request.kind == RequestKind::Read {
            let words = request.words & cache.all_words();
            let lookup = cache.read(line, words, request.coherent, request.token, &mut sender);
            cache.counters.reads += u64::from(lookup != Lookup::Blocked);
            cache.counters.read_hits += u64::from(lookup == Lookup::Done);
            lookup
        } else {
            Self::write(cache, &mut sender, line, &request)
        };
        if lookup == Lookup::Blocked {
            return Outcome::Blocked;
        }
        cache.hold_bank(line, now, 1);
        if let (Some(probe), Port::Vector(index)) = (&mut self.probe, port) {
            let taken = self.caches[SHARED_CACHES + index].cache.accesses();
            probe.accessed(index, now, request, lookup, taken, latency);
        }
        match lookup {
            Lookup::Done => Outcome::Ready(now + latency),
            _ => Outcome::Pending,
        }
    }

    fn write(cache: &mut Cache<u32>, sender: &mut Sender, line: u64, request: &Request) -> Lookup {
        let words = request.words & cache.all_words();
        assert!(words != 0, "a write touches at least one word");
        let (lookup, counter) = match request.kind {
            RequestKind::Atomic => (cache.pass_atomic(line, sender), &mut cache.counters.atomics),
            _ => (
                cache.write(line, words, request.coherent, sender),
                &mut cache.counters.writes,
            ),
        };
        *counter += u64::from(lookup != Lookup::Blocked);
        if lookup == Lookup::Forward {
            sender.forward(request);
        }
        lookup
    }

    /// Takes the replies that have come by `now`. Call it before the accesses of any cycle that
    /// [`next_wake`](Self::next_wake) names; other calls change nothing.
    ///
    /// `done` gets each completed access's token and the time, later than `now`, when its data can
    /// be used or its write is acknowledged.
    #[inline]
    pub fn advance(&mut self, now: Cycle, mut done: impl FnMut(u32, Cycle)) -> Heard {
        let mut heard = 0;
        if self.flushed_at <= now {
            self.flushed_at = NEVER;
        }
        self.inbox.drain_before(now + 1, |reply| {
            let ticket = reply.body;
            heard |= 1 << ticket.cache;
            let level = &mut self.caches[usize::from(ticket.cache)];
            let received = level.port.receive(reply);
            if let Some(probe) = &mut self.probe {
                probe.returned(ticket, received);
            }
            let usable = received + level.latency;
            if ticket.kind == RequestKind::Read {
                if let Some(mut waiters) = level.cache.fill(ticket.tag, received) {
                    while let Some(token) = level.cache.next_waiter(&mut waiters) {
                        done(token, usable);
                    }
                }
            } else if let Some(token) = level.port.acknowledge(ticket.tag) {
                done(token, usable);
            }
        });
        Heard(heard)
    }

    #[inline]
    pub fn next_wake(&self) -> Cycle {
        self.inbox.earliest().min(self.flushed_at)
    }

    /// Empties a cache, but for lines that are on their way to it. Written lines are sent to L2.
    pub fn invalidate(&mut self, port: Port, now: Cycle) {
        let sent = self.outbox.len();
        let (cache, mut sender, _) = self.open(port, now + 1);
        cache.invalidate(&mut sender);
        if self.outbox.len() > sent {
            self.flushed_at = now + 1;
        }
    }

    /// Whether every request has had its reply.
    pub fn is_idle(&self) -> bool {
        self.caches.iter().all(|level| level.port.unanswered == 0)
    }

    /// Accesses to the vector caches since the counters were last taken.
    pub fn vector_accesses(&self) -> u64 {
        let vector = &self.caches[SHARED_CACHES..];
        vector.iter().map(|level| level.cache.accesses()).sum()
    }

    /// The state, for the report of a deadlock.
    pub fn describe(&self) -> String {
        let describe = |(index, level): (usize, &FirstLevel)| {
            let name = match index {
                0 => "l1s".into(),
                1 => "l1i".into(),
                _ => format!("l1v {}", index - SHARED_CACHES),
            };
            let (lines, bytes) = (level.cache.fetching(), level.port.unanswered);
            format!("{name}: fetching {lines} lines, {bytes} bytes unanswered")
        };
        let caches: Vec<_> = self.caches.iter().enumerate().map(describe).collect();
        caches.join("; ")
    }

    /// The scalar cache's counters, the instruction cache's, then each vector cache's.
    pub(crate) fn take_counters(
        &mut self,
        traffic: &mut NetworkCounters,
    ) -> impl Iterator<Item = CacheCounters> {
        self.caches.iter_mut().map(|level| {
            traffic.merge(&std::mem::take(&mut level.port.counters));
            level.cache.take_counters()
        })
    }
}

impl AsMut<Self> for ClusterCaches {
    fn as_mut(&mut self) -> &mut Self {
        self
    }
}
