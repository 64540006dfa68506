//! The timing of a GPU's memory system: caches, interconnect and DRAM.
//!
//! [`build`] makes three kinds of part. A [`ClusterCaches`] and a [`Slice`] share nothing with any
//! other, so each can run on its own thread for up to [`MemoryConfig::lookahead`] cycles; then
//! a [`Post`] for each thread and [`Network::exchange`] move their messages.
//!
//! Invariants:
//! - Caches hold tags, never data, and nothing here knows an instruction set.
//! - Every time and counter is the same for any epoch length, whether or not idle time is skipped.
//! - Host time follows requests, not cycles: no part ticks, and none allocates in steady state.
//! - Every request is answered once. Replies are always accepted, so the system cannot deadlock.
//! - Policies choose; caches and channels decide what is legal.

mod address_map;
mod cache;
mod cluster;
mod config;
mod counters;
mod dram;
mod network;
mod probe;
mod request;
mod slice;
mod support;

use sim_base::Hertz;

pub use cache::{PrefetchPolicy, ReplacementPolicy};
pub use cluster::{ClusterCaches, Heard};
pub use config::{
    ChannelMap, DramConfig, DramDevice, DramStandard, L2Config, MemoryConfig, NetworkConfig,
    PagePolicy, PartialWrites, ReadOnlyCacheConfig, Topology, VectorCacheConfig, WritePolicy,
};
pub use counters::{COUNTERS, take_counters};
pub use dram::DramScheduler;
pub use network::{Network, Post, Share};
pub use probe::{Journey, Journeys, Stage, start_journeys, take_journeys};
pub use request::{Outcome, Port, Request, RequestKind};
pub use slice::Slice;

/// Builds the memory system of a validated `config`, for at most 256 clusters of these sizes and an
/// engine clock from 1 MHz to 20 GHz.
pub fn build(
    config: MemoryConfig,
    engine_clock: Hertz,
    cus_per_cluster: &[usize],
) -> (Vec<ClusterCaches>, Network, Vec<Slice>) {
    let cluster = |(index, &compute_units)| {
        let index = u8::try_from(index).expect("there are at most 256 clusters");
        ClusterCaches::new(&config, index, compute_units)
    };
    let slice = |index| Slice::new(&config, engine_clock, index);
    (
        cus_per_cluster.iter().enumerate().map(cluster).collect(),
        Network::new(&config, cus_per_cluster.len()),
        (0..config.dram.channels).map(slice).collect(),
    )
}

/// Puts the line of `address` in L2, as a read or a write would, in no time and counting nothing.
pub fn warm(network: &Network, slices: &mut [impl AsMut<Slice>], address: u64, written: bool) {
    let (slice, line) = network.map.locate(address);
    slices[usize::from(slice)].as_mut().warm(line, written);
}
