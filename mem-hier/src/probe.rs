//! Follows the requests of chosen vector caches through the network, the L2 and DRAM.
//!
//! Each part notes only what it sees itself, so that partitions stay apart. The notes are joined
//! into journeys afterwards. Nothing here changes a time or a counter.

use std::collections::{HashMap, VecDeque};

use sim_base::{Cycle, NEVER};

use crate::cache::Lookup;
use crate::cluster::SHARED_CACHES;
use crate::network::{Access, Message, Ticket};
use crate::{ClusterCaches, Network, Request, RequestKind, Slice};

/// Notes that a part keeps beyond its share, for what is under way when the others stop.
const SPARE_NOTES: usize = 4096;
/// A request leaves two notes in a part, and some parts get more requests than others.
const NOTES_PER_REQUEST: usize = 8;

sim_base::choices! {
    /// A leg of a request's journey.
    pub enum Stage {
        /// Waiting for the address unit, and for the L1 to take the line.
        Queue = "queue",
        /// Passing through the vector L1.
        L1 = "l1",
        /// Waiting for a line that an earlier request has asked for.
        Merged = "merged",
        /// Crossing the network to the L2.
        Request = "request",
        /// Waiting for the L2 slice to take it.
        L2Queue = "l2-queue",
        /// Waiting for DRAM, after a miss in the L2.
        Dram = "dram",
        /// Passing through the L2.
        L2 = "l2",
        /// Crossing the network back to the L1.
        Reply = "reply",
    }
}

/// What became of one access to a vector L1.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Journey {
    pub address: u64,
    /// The L2 slice and DRAM channel that own the line.
    pub channel: u8,
    /// Each stage and the time that it ended.
    pub stages: Vec<(Stage, Cycle)>,
}

/// A vector L1: its cluster, and its compute unit's index there.
type Source = (usize, usize);

#[derive(Debug)]
#[non_exhaustive]
pub struct Journeys {
    /// By cache, and by the access's place among that cache's since its counters were taken.
    pub by_access: HashMap<(Source, u64), Journey>,
    /// When a part ran out of room for notes.
    pub complete_until: Cycle,
}

#[derive(Clone, Copy)]
enum Note {
    Accessed {
        source: Source,
        number: u64,
        request: Request,
        lookup: Lookup,
        latency: Cycle,
    },
    LookedUp {
        access: Access,
        arrived: Cycle,
        lookup: Lookup,
    },
    Answered {
        ticket: Ticket,
        ready: Cycle,
    },
    Returned(Ticket),
}

pub(crate) struct Probe {
    watched: Vec<Source>,
    /// The index of the cluster or slice that it is in.
    part: usize,
    from: Cycle,
    room: usize,
    full_at: Cycle,
    notes: Vec<(Cycle, Note)>,
}

fn source_of(ticket: &Ticket) -> Source {
    (
        ticket.cluster.into(),
        usize::from(ticket.cache).wrapping_sub(SHARED_CACHES),
    )
}

impl Probe {
    fn note(&mut self, source: Source, time: Cycle, note: Note) {
        if time < self.from || !self.watched.contains(&source) {
            return;
        }
        if self.notes.len() < self.room {
            self.notes.push((time, note));
        } else {
            self.full_at = self.full_at.min(time);
        }
    }

    /// The vector L1 with this `index` has taken a request, its `taken`-th.
    #[cold]
    pub fn accessed(
        &mut self,
        index: usize,
        now: Cycle,
        request: Request,
        lookup: Lookup,
        taken: u64,
        latency: Cycle,
    ) {
        let (source, number) = ((self.part, index), taken - 1);
        self.note(
            source,
            now,
            Note::Accessed {
                source,
                number,
                request,
                lookup,
                latency,
            },
        );
    }

    #[cold]
    pub fn looked_up(&mut self, message: Message<Access>, now: Cycle, lookup: Lookup) {
        let (access, arrived) = (message.body, message.time);
        self.note(
            source_of(&access.ticket),
            now,
            Note::LookedUp {
                access,
                arrived,
                lookup,
            },
        );
    }

    /// The L2 has the line at `now`, and its reply is `ready` to leave.
    #[cold]
    pub fn answered(&mut self, ticket: Ticket, now: Cycle, ready: Cycle) {
        self.note(source_of(&ticket), now, Note::Answered { ticket, ready });
    }

    #[cold]
    pub fn returned(&mut self, ticket: Ticket, now: Cycle) {
        self.note(source_of(&ticket), now, Note::Returned(ticket));
    }
}

/// Starts to follow about `requests` requests of the `watched` vector caches, from time `from`.
/// A cache is named by its cluster, and its compute unit's index there.
pub fn start_journeys(
    clusters: &mut [impl AsMut<ClusterCaches>],
    slices: &mut [impl AsMut<Slice>],
    watched: &[(usize, usize)],
    from: Cycle,
    requests: usize,
) {
    let probe = |part, requests: usize| {
        let room = requests * NOTES_PER_REQUEST + SPARE_NOTES;
        Some(Box::new(Probe {
            watched: watched.to_vec(),
            part,
            from,
            room,
            full_at: NEVER,
            notes: Vec::new(),
        }))
    };
    for (part, cluster) in clusters.iter_mut().enumerate() {
        let own = watched.iter().filter(|source| source.0 == part).count();
        cluster.as_mut().probe = probe(part, requests * own / watched.len().max(1));
    }
    let share = requests / slices.len();
    for (part, slice) in slices.iter_mut().enumerate() {
        slice.as_mut().probe = probe(part, share);
    }
}

/// Stops following, and gives what was seen.
pub fn take_journeys(
    clusters: &mut [impl AsMut<ClusterCaches>],
    network: &Network,
    slices: &mut [impl AsMut<Slice>],
) -> Journeys {
    let first_level = clusters
        .iter_mut()
        .filter_map(|cluster| cluster.as_mut().probe.take());
    let probes: Vec<_> = first_level
        .chain(
            slices
                .iter_mut()
                .filter_map(|slice| slice.as_mut().probe.take()),
        )
        .collect();
    let notes = || probes.iter().flat_map(|probe| &probe.notes);
    let mut visits = visits(notes);
    let mut by_access = HashMap::new();
    for &(time, note) in notes() {
        let Note::Accessed {
            source,
            number,
            request,
            lookup,
            latency,
        } = note
        else {
            continue;
        };
        let (channel, line) = network.map.locate(request.address);
        let mut stages = vec![(Stage::Queue, time)];
        let below = match lookup {
            Lookup::Done => Some(Vec::new()),
            _ => visits
                .get_mut(&(source, channel, line, request.kind as u8))
                .and_then(|visits| claim(visits, &request, time)),
        };
        if let Some(below) = below {
            stages.extend(below);
            stages.push((Stage::L1, stages[stages.len() - 1].1 + latency));
        }
        by_access.insert(
            (source, number),
            Journey {
                address: request.address,
                channel,
                stages,
            },
        );
    }
    let complete_until = probes
        .iter()
        .map(|probe| probe.full_at)
        .fold(NEVER, Cycle::min);
    Journeys {
        by_access,
        complete_until,
    }
}

/// A message's way to the L2 and back.
struct Visit {
    arrived: Cycle,
    returned: Cycle,
    /// Emptied by the access that sent the message.
    stages: Vec<(Stage, Cycle)>,
}

/// The visits of each cache to each line of each slice, by kind, in order.
fn visits<'a, I: Iterator<Item = &'a (Cycle, Note)>>(
    notes: impl Fn() -> I,
) -> HashMap<(Source, u8, u64, u8), VecDeque<Visit>> {
    // A ticket is used again only after its reply, so its next note is that of the same message.
    let key = |ticket: Ticket| {
        (
            source_of(&ticket),
            ticket.slice,
            ticket.tag,
            ticket.kind as u8,
        )
    };
    let (mut answers, mut returns) = (HashMap::<_, Vec<_>>::new(), HashMap::<_, Vec<_>>::new());
    for &(time, note) in notes() {
        match note {
            Note::Answered { ticket, ready } => {
                answers.entry(key(ticket)).or_default().push((time, ready))
            }
            Note::Returned(ticket) => returns.entry(key(ticket)).or_default().push((time, time)),
            _ => {}
        }
    }
    let next = |times: Option<&Vec<(Cycle, Cycle)>>, from: Cycle| {
        times?
            .get(times?.partition_point(|&(time, _)| time < from))
            .copied()
    };
    let mut visits = HashMap::<_, VecDeque<_>>::new();
    for &(time, note) in notes() {
        let Note::LookedUp {
            access: Access { ticket, target, .. },
            arrived,
            lookup,
        } = note
        else {
            continue;
        };
        let Some((answered, ready)) = next(answers.get(&key(ticket)), time) else {
            continue;
        };
        let Some((returned, _)) = next(returns.get(&key(ticket)), ready) else {
            continue;
        };
        let mut stages = vec![(Stage::Request, arrived), (Stage::L2Queue, time)];
        stages.extend((lookup == Lookup::Waiting).then_some((Stage::Dram, answered)));
        stages.extend([(Stage::L2, ready), (Stage::Reply, returned)]);
        let place = (
            source_of(&ticket),
            ticket.slice,
            target.line(),
            ticket.kind as u8,
        );
        visits.entry(place).or_default().push_back(Visit {
            arrived,
            returned,
            stages,
        });
    }
    visits
}

/// The stages below the L1 of an access that it took at `time` and could not answer.
fn claim(
    visits: &mut VecDeque<Visit>,
    request: &Request,
    time: Cycle,
) -> Option<Vec<(Stage, Cycle)>> {
    // An ordinary read shares a message that is under way; any other access sends its own.
    let can_share = request.kind == RequestKind::Read && !request.coherent;
    let is_own = |visit: &Visit| visit.arrived > time && !visit.stages.is_empty();
    let is_past = |visit: &Visit| visit.returned <= time || !(can_share || is_own(visit));
    while visits.front().is_some_and(is_past) {
        visits.pop_front();
    }
    let visit = visits.front_mut()?;
    Some(match is_own(visit) {
        true => std::mem::take(&mut visit.stages),
        false => vec![(Stage::Merged, visit.returned)],
    })
}
