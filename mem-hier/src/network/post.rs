//! The network's end at a group of partitions that one thread runs.
//!
//! Messages for another group travel in one parcel an epoch, so that a thread touches no other's
//! partitions: on a host, a line that another core has written costs as much as one from memory.

use std::ops::Range;

use prefetch_index::prefetch_index;
use sim_base::{Cycle, NEVER};

use super::{Access, Message, Ticket};
use crate::{ClusterCaches, Slice};

/// The clusters and the slices of a group, by number.
#[derive(Clone, Debug)]
pub struct Share {
    pub clusters: Range<usize>,
    pub slices: Range<usize>,
}

#[repr(align(64))]
pub(super) struct Parcel {
    pub requests: Vec<Message<Access>>,
    pub replies: Vec<Message<Ticket>>,
    /// The time of the earliest message.
    pub earliest: Cycle,
}

impl Default for Parcel {
    fn default() -> Self {
        Self {
            requests: Vec::new(),
            replies: Vec::new(),
            earliest: NEVER,
        }
    }
}

impl Parcel {
    #[inline]
    pub fn add_request(&mut self, time: Cycle, body: Access) {
        self.earliest = self.earliest.min(time);
        self.requests.push(Message { time, body });
    }

    #[inline]
    pub fn add_reply(&mut self, time: Cycle, body: Ticket) {
        self.earliest = self.earliest.min(time);
        self.replies.push(Message { time, body });
    }
}

/// Asks for all of another core's lines at once, to wait only for the first.
#[inline]
fn prefetch<T>(messages: &[T]) {
    for index in (0..messages.len()).step_by(64 / size_of::<T>()) {
        prefetch_index(messages, index);
    }
}

/// The group of each cluster and of each slice.
#[derive(Clone)]
pub(super) struct Directory {
    pub clusters: [u8; 256],
    pub slices: [u8; 256],
}

impl Directory {
    pub fn new(shares: &[Share]) -> Self {
        let mut directory = Self {
            clusters: [0; 256],
            slices: [0; 256],
        };
        for (group, share) in shares.iter().enumerate() {
            let group = u8::try_from(group).expect("there are at most 256 groups");
            directory.clusters[share.clusters.clone()].fill(group);
            directory.slices[share.slices.clone()].fill(group);
        }
        directory
    }
}

/// Call [`deliver`](Self::deliver) before a group's epoch and [`collect`](Self::collect) after it,
/// each with the group's own partitions.
pub struct Post {
    /// When the earliest message that awaits delivery arrives.
    pub(super) due: Cycle,
    /// Whether `outgoing` holds anything.
    pub(super) has_sent: bool,
    /// By receiving group; on a routed network there is one, for the routers.
    pub(super) outgoing: Vec<Parcel>,
    /// By sending group, likewise.
    pub(super) incoming: Vec<Parcel>,
    group: usize,
    share: Share,
    /// A crossbar's latency, and where its messages go.
    crossbar: Option<(Cycle, Directory)>,
}

impl Post {
    pub(super) fn new(shares: &[Share], group: usize, crossbar_latency: Option<Cycle>) -> Self {
        let count = crossbar_latency.map_or(1, |_| shares.len());
        let parcels = || {
            std::iter::repeat_with(Parcel::default)
                .take(count)
                .collect()
        };
        Self {
            due: NEVER,
            has_sent: false,
            outgoing: parcels(),
            incoming: parcels(),
            group,
            share: shares[group].clone(),
            crossbar: crossbar_latency.map(|latency| (latency, Directory::new(shares))),
        }
    }

    /// When the earliest message that awaits delivery arrives.
    #[inline]
    pub fn next_wake(&self) -> Cycle {
        self.due
    }

    /// Hands over what other groups have sent. Every partition has reached `now`.
    #[inline]
    pub fn deliver(
        &mut self,
        clusters: &mut [impl AsMut<ClusterCaches>],
        slices: &mut [impl AsMut<Slice>],
        now: Cycle,
    ) {
        if std::mem::replace(&mut self.due, NEVER) == NEVER {
            return;
        }
        for parcel in self
            .incoming
            .iter_mut()
            .filter(|parcel| parcel.earliest != NEVER)
        {
            parcel.earliest = NEVER;
            prefetch(&parcel.requests);
            prefetch(&parcel.replies);
            for request in parcel.requests.drain(..) {
                self.share.hand_request(slices, request, now);
            }
            for reply in parcel.replies.drain(..) {
                self.share.hand_reply(clusters, reply, now);
            }
        }
    }

    /// Takes what the group has sent in an epoch that ended at `end`.
    #[inline]
    pub fn collect(
        &mut self,
        clusters: &mut [impl AsMut<ClusterCaches>],
        slices: &mut [impl AsMut<Slice>],
        end: Cycle,
    ) {
        let Self {
            outgoing,
            share,
            crossbar,
            ..
        } = self;
        for cluster in &mut *clusters {
            for Message { time, body } in cluster.as_mut().outbox.drain(..) {
                let Some((latency, directory)) = crossbar else {
                    outgoing[0].add_request(time, body);
                    continue;
                };
                let time = time + *latency;
                match usize::from(directory.slices[usize::from(body.ticket.slice)]) {
                    group if group == self.group => {
                        share.hand_request(slices, Message { time, body }, end)
                    }
                    group => outgoing[group].add_request(time, body),
                }
            }
        }
        for slice in slices {
            for Message { time, body } in slice.as_mut().outbox.drain(..) {
                let Some((latency, directory)) = crossbar else {
                    outgoing[0].add_reply(time, body);
                    continue;
                };
                let time = time + *latency;
                match usize::from(directory.clusters[usize::from(body.cluster)]) {
                    group if group == self.group => {
                        share.hand_reply(clusters, Message { time, body }, end)
                    }
                    group => outgoing[group].add_reply(time, body),
                }
            }
        }
        self.has_sent = outgoing.iter().any(|parcel| parcel.earliest != NEVER);
    }
}

impl AsMut<Self> for Post {
    fn as_mut(&mut self) -> &mut Self {
        self
    }
}

impl Share {
    /// Divides a machine's partitions evenly into at most this many `groups`.
    pub fn divide(clusters: usize, slices: usize, groups: usize) -> Vec<Self> {
        let groups = groups.clamp(1, clusters.max(slices));
        // Groups that get fewer clusters get more slices.
        let share = |group: usize| Self {
            clusters: (group * clusters).div_ceil(groups)
                ..((group + 1) * clusters).div_ceil(groups),
            slices: group * slices / groups..(group + 1) * slices / groups,
        };
        (0..groups).map(share).collect()
    }

    #[inline(always)]
    fn hand_request(&self, slices: &mut [impl AsMut<Slice>], request: Message<Access>, now: Cycle) {
        let slice = usize::from(request.body.ticket.slice) - self.slices.start;
        slices[slice].as_mut().inbox.push_after(now, request);
    }

    #[inline(always)]
    fn hand_reply(
        &self,
        clusters: &mut [impl AsMut<ClusterCaches>],
        reply: Message<Ticket>,
        now: Cycle,
    ) {
        let cluster = usize::from(reply.body.cluster) - self.clusters.start;
        clusters[cluster].as_mut().inbox.push_after(now, reply);
    }
}
