//! The interconnect between the clusters and the slices.
//!
//! Each L1 cache and each slice has its own link in and out, and keeps their times itself, so that
//! this work is done in parallel. Between those links a crossbar has nothing left to contend for;
//! a ring or a mesh has routers.

mod link;
mod message;
mod routers;
mod routing;

use sim_base::{Counters, Cycle, NEVER};

pub(crate) use link::Link;
pub(crate) use message::{Access, Body, Message, Target, Ticket};

use crate::address_map::AddressMap;
use crate::config::{MemoryConfig, Topology};
use crate::counters::NetworkCounters;
use crate::{ClusterCaches, Slice};
use routers::Routers;
use routing::Layout;

/// The part of the interconnect that all partitions share.
pub struct Network {
    latency: Cycle,
    pub(crate) map: AddressMap,
    routed: Option<Box<Routed>>,
}

/// Requests and replies have routers of their own, so that neither can hold up the other.
struct Routed {
    cluster_stops: Vec<u16>,
    slice_stops: Vec<u16>,
    requests: Routers<Access>,
    replies: Routers<Ticket>,
}

impl Network {
    pub(crate) fn new(config: &MemoryConfig, clusters: usize) -> Self {
        let network = config.network;
        let slices = config.dram.channels as usize;
        let layout = match network.topology {
            _ if network.ideal => None,
            Topology::Crossbar => None,
            Topology::Ring => Some(Layout::ring(clusters + slices)),
            Topology::Mesh => Some(Layout::mesh(clusters + slices)),
        };
        let routed = layout.map(|layout| {
            let (cluster_stops, slice_stops) = layout.place(clusters, slices);
            Box::new(Routed {
                cluster_stops,
                slice_stops,
                requests: Routers::new(network, layout),
                replies: Routers::new(network, layout),
            })
        });
        Self {
            latency: network.latency.into(),
            map: AddressMap::new(config),
            routed,
        }
    }

    /// Moves the messages that were sent before `end`, which every partition has reached.
    pub fn exchange(
        &mut self,
        clusters: &mut [impl AsMut<ClusterCaches>],
        slices: &mut [impl AsMut<Slice>],
        end: Cycle,
    ) {
        let latency = self.latency;
        let mut to_slice = |time: Cycle, body: Access| {
            let (slice, time) = (&mut slices[usize::from(body.ticket.slice)], time + latency);
            slice.as_mut().inbox.post(Message { time, body });
        };
        let requests = clusters
            .iter_mut()
            .map(|cluster| &mut cluster.as_mut().outbox);
        match self.routed.as_deref_mut() {
            None => empty(requests, |request| to_slice(request.time, request.body)),
            Some(routed) => {
                empty(requests, |request| {
                    let (cluster, slice) = routed.stops(request.body.ticket);
                    routed.requests.inject(request, cluster, slice);
                });
                routed.requests.run_until(end, to_slice);
            }
        }

        let mut to_cluster = |time: Cycle, body: Ticket| {
            let (cluster, time) = (&mut clusters[usize::from(body.cluster)], time + latency);
            cluster.as_mut().inbox.post(Message { time, body });
        };
        let replies = slices.iter_mut().map(|slice| &mut slice.as_mut().outbox);
        match self.routed.as_deref_mut() {
            None => empty(replies, |reply| to_cluster(reply.time, reply.body)),
            Some(routed) => {
                empty(replies, |reply| {
                    let (cluster, slice) = routed.stops(reply.body);
                    routed.replies.inject(reply, slice, cluster);
                });
                routed.replies.run_until(end, to_cluster);
            }
        }
    }

    /// When a router next has something to do.
    #[inline]
    pub fn next_wake(&self) -> Cycle {
        self.routed.as_ref().map_or(NEVER, |routed| {
            routed.requests.next_wake().min(routed.replies.next_wake())
        })
    }

    /// Whether the routers are empty.
    pub fn is_idle(&self) -> bool {
        self.held() == (0, 0)
    }

    /// The state, for the report of a deadlock.
    pub fn describe(&self) -> String {
        let (requests, replies) = self.held();
        format!("{requests} requests and {replies} replies in routers")
    }

    fn held(&self) -> (usize, usize) {
        let routed = self.routed.as_ref();
        routed.map_or((0, 0), |routed| (routed.requests.held, routed.replies.held))
    }

    pub(crate) fn take_counters(&mut self) -> NetworkCounters {
        let mut counters = NetworkCounters::default();
        if let Some(routed) = &mut self.routed {
            counters.merge(&std::mem::take(&mut routed.requests.counters));
            counters.merge(&std::mem::take(&mut routed.replies.counters));
        }
        counters
    }
}

impl Routed {
    fn stops(&self, ticket: Ticket) -> (u16, u16) {
        (
            self.cluster_stops[usize::from(ticket.cluster)],
            self.slice_stops[usize::from(ticket.slice)],
        )
    }
}

#[inline]
fn empty<'a, T: Copy + 'a>(
    outboxes: impl Iterator<Item = &'a mut Vec<T>>,
    mut send: impl FnMut(T),
) {
    // An empty outbox is not written, which would take its cache line from the thread that owns it.
    for outbox in outboxes.filter(|outbox| !outbox.is_empty()) {
        outbox.iter().copied().for_each(&mut send);
        outbox.clear();
    }
}
