//! The partitions that one host thread runs, and all that the engine must know of them.
//!
//! A partition stays with its thread, in its core's cache. Between epochs the engine reads only
//! the [`Shard`], and leaves there what the partitions are to be given.

use std::ops::Range;

use mem_hier::{Post, Share, Slice};
use sim_base::{Cycle, NEVER};

use super::cluster::Cluster;
use crate::Config;
use crate::cu::Workspace;
use crate::dispatch::{GroupStart, WaveEnd};
use crate::job::Job;

/// What every shard is told of an epoch.
pub(super) struct Epoch<'a> {
    pub cycles: Range<Cycle>,
    pub every_cycle: bool,
    pub job: &'a Job<'a>,
    pub memory: &'a [u8],
}

#[repr(C, align(128))] // Shards belong to different threads: keep them off each other's cache lines.
pub(super) struct Shard {
    wake: Cycle,
    /// Cycles that its clusters visited in the latest epoch: a measure of the host's work.
    pub visited: u32,
    pub has_writes: bool,
    pub has_fault: bool,
    /// For the dispatcher, each with its cluster.
    pub ended: Vec<(usize, WaveEnd)>,
    starting: Vec<(usize, GroupStart)>,
    post: Post,
    pub share: Share,
    workspace: Workspace,
}

impl AsMut<Post> for Shard {
    fn as_mut(&mut self) -> &mut Post {
        &mut self.post
    }
}

/// A shard with its partitions.
pub(super) struct Lent<'a> {
    pub shard: &'a mut Shard,
    pub clusters: &'a mut [Cluster],
    pub slices: &'a mut [Slice],
}

impl Shard {
    pub fn new(config: &Config, share: Share, post: Post) -> Self {
        Self {
            wake: NEVER,
            visited: 0,
            has_writes: false,
            has_fault: false,
            ended: Vec::new(),
            starting: Vec::new(),
            post,
            share,
            workspace: Workspace::new(config),
        }
    }

    #[inline]
    pub fn next_wake(&self) -> Cycle {
        self.wake.min(self.post.next_wake())
    }

    /// Call it when a partition was changed from outside.
    pub fn wake_at(&mut self, time: Cycle) {
        self.wake = self.wake.min(time);
    }

    pub fn send(&mut self, cluster: usize, start: GroupStart) {
        self.wake_at(start.arrival);
        self.starting.push((cluster, start));
    }

    /// Whether a work-group is waiting to be handed to its cluster.
    pub fn is_starting_groups(&self) -> bool {
        !self.starting.is_empty()
    }
}

impl Lent<'_> {
    pub fn run(&mut self, epoch: &Epoch) {
        let Self {
            shard,
            clusters,
            slices,
        } = self;
        let (first, end) = (shard.share.clusters.start, epoch.cycles.end);
        shard.post.deliver(clusters, slices, epoch.cycles.start);
        for (cluster, start) in shard.starting.drain(..) {
            clusters[cluster - first].arriving.push_back(start);
        }
        shard.visited = 0;
        for (number, cluster) in (first..).zip(clusters.iter_mut()) {
            if epoch.every_cycle || cluster.next_wake() < end {
                shard.visited += cluster.run(epoch, &mut shard.workspace);
                let shared = &mut cluster.shared;
                shard
                    .ended
                    .extend(shared.ended.drain(..).map(|ended| (number, ended)));
                shard.has_writes |= shared.has_writes;
                shard.has_fault |= shared.fault.is_some();
            }
        }
        for slice in slices.iter_mut() {
            if epoch.every_cycle || slice.next_wake() < end {
                slice.run_until(end);
            }
        }
        shard.post.collect(clusters, slices, end);
        let wakes = clusters
            .iter()
            .map(Cluster::next_wake)
            .chain(slices.iter().map(Slice::next_wake));
        shard.wake = wakes.fold(NEVER, Cycle::min);
    }
}
