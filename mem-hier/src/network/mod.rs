//! The interconnect between the clusters and the slices.
//!
//! Each L1 cache and each slice has its own link in and out, and keeps their times itself, so that
//! this work is done in parallel. Between those links a crossbar has nothing left to contend for;
//! a ring or a mesh has routers.

mod link;
mod message;
mod post;
mod routers;
mod routing;

use sim_base::{Counters, Cycle, NEVER};

pub(crate) use link::Link;
pub(crate) use message::{Access, Body, Message, Target, Ticket};
pub use post::{Post, Share};

use crate::address_map::AddressMap;
use crate::config::{MemoryConfig, Topology};
use crate::counters::NetworkCounters;
use post::Directory;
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
    directory: Directory,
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
                directory: Directory::new(&[]),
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

    /// Divides the partitions into groups, and gives each its end of the network.
    pub fn open_posts(&mut self, shares: &[Share]) -> Vec<Post> {
        if let Some(routed) = &mut self.routed {
            routed.directory = Directory::new(shares);
        }
        let crossbar_latency = self.routed.is_none().then_some(self.latency);
        (0..shares.len())
            .map(|group| Post::new(shares, group, crossbar_latency))
            .collect()
    }

    /// Moves the messages that were sent before `end`, which every group has reached.
    #[inline]
    pub fn exchange(&mut self, posts: &mut [impl AsMut<Post>], end: Cycle) {
        if let Some(routed) = &mut self.routed {
            return routed.exchange(posts, self.latency, end);
        }
        for sender in 0..posts.len() {
            if !posts[sender].as_mut().has_sent {
                continue;
            }
            posts[sender].as_mut().has_sent = false;
            for receiver in (0..posts.len()).filter(|&receiver| receiver != sender) {
                let [from, to] = posts
                    .get_disjoint_mut([sender, receiver])
                    .expect("they differ")
                    .map(AsMut::as_mut);
                let (full, empty) = (&mut from.outgoing[receiver], &mut to.incoming[sender]);
                if full.earliest != NEVER {
                    debug_assert_eq!(empty.earliest, NEVER, "a parcel was not delivered");
                    to.due = to.due.min(full.earliest);
                    std::mem::swap(full, empty);
                }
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
    fn exchange(&mut self, posts: &mut [impl AsMut<Post>], latency: Cycle, end: Cycle) {
        for post in posts
            .iter_mut()
            .map(AsMut::as_mut)
            .filter(|post| post.has_sent)
        {
            let parcel = &mut post.outgoing[0];
            (post.has_sent, parcel.earliest) = (false, NEVER);
            for request in parcel.requests.drain(..) {
                let (cluster, slice) = self.stops(request.body.ticket);
                self.requests.inject(request, cluster, slice);
            }
            for reply in parcel.replies.drain(..) {
                let (cluster, slice) = self.stops(reply.body);
                self.replies.inject(reply, slice, cluster);
            }
        }
        let Directory { clusters, slices } = &self.directory;
        self.requests.run_until(end, |time, body| {
            let post = posts[usize::from(slices[usize::from(body.ticket.slice)])].as_mut();
            post.incoming[0].add_request(time + latency, body);
            post.due = post.due.min(time + latency);
        });
        self.replies.run_until(end, |time, body| {
            let post = posts[usize::from(clusters[usize::from(body.cluster)])].as_mut();
            post.incoming[0].add_reply(time + latency, body);
            post.due = post.due.min(time + latency);
        });
    }

    fn stops(&self, ticket: Ticket) -> (u16, u16) {
        (
            self.cluster_stops[usize::from(ticket.cluster)],
            self.slice_stops[usize::from(ticket.slice)],
        )
    }
}
