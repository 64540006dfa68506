//! A stand-in for the compute units and the engine: offers synthetic traffic to a memory system.

use mem_hier::{
    ClusterCaches, DramConfig, L2Config, MemoryConfig, Network, NetworkConfig, Outcome, Port, Post,
    ReadOnlyCacheConfig, Request, RequestKind, Share, Slice, VectorCacheConfig,
};
use sim_base::{CounterTable, Cycle, Hertz, NEVER};

pub const CLOCK: Hertz = Hertz(925_000_000);

sim_base::settings! {
    pub struct Machine {
        /// Vector L1.
        l1v: VectorCacheConfig,
        /// Scalar cache.
        l1s: ReadOnlyCacheConfig,
        /// Instruction cache.
        l1i: ReadOnlyCacheConfig,
        /// Interconnect.
        network: NetworkConfig,
        /// L2.
        l2: L2Config,
        /// DRAM.
        dram: DramConfig,
    }
}

impl Machine {
    /// The HD 7970, changed by `key=value` pairs with spaces between them.
    pub fn with(changes: &str) -> Self {
        let mut table: toml::Table = include_str!("../../../configs/hd7970.toml")
            .parse()
            .unwrap();
        table.retain(|key, value| value.is_table() && !["gpu", "cu"].contains(&key));
        let mut root = toml::Value::Table(table);
        for change in changes.split_whitespace() {
            let (key, value) = change.split_once('=').unwrap();
            let slot = key
                .split('.')
                .fold(&mut root, |section, name| &mut section[name]);
            *slot = value.parse().unwrap_or_else(|_| value.into());
        }
        root.try_into().unwrap()
    }

    pub fn config(&self) -> MemoryConfig<'_> {
        MemoryConfig {
            l1v: &self.l1v,
            l1s: &self.l1s,
            l1i: &self.l1i,
            network: &self.network,
            l2: &self.l2,
            dram: &self.dram,
        }
    }
}

/// Offers its requests to one cache, in order, as fast as they are taken.
#[derive(Clone)]
pub struct Source {
    pub cluster: usize,
    pub port: Port,
    pub requests: Vec<Request>,
    /// The most that may be pending. With 1, each request also waits for the one before.
    pub window: usize,
}

/// A source for each of `count` compute units, four to a cluster, of `each` requests.
pub fn compute_units(
    count: u64,
    each: u64,
    mut request: impl FnMut(u64, u64) -> Request,
) -> Vec<Source> {
    let source = |unit: u64| Source {
        cluster: unit as usize / 4,
        port: Port::Vector(unit as usize % 4),
        requests: (0..each).map(|index| request(unit, index)).collect(),
        window: usize::MAX,
    };
    (0..count).map(source).collect()
}

/// One compute unit that waits for each request before it offers the next.
pub fn one_by_one(requests: impl IntoIterator<Item = Request>) -> Vec<Source> {
    vec![Source {
        cluster: 0,
        port: Port::Vector(0),
        requests: requests.into_iter().collect(),
        window: 1,
    }]
}

pub fn read(address: u64) -> Request {
    Request::read(address, 0)
}

pub fn write(address: u64, words: u64) -> Request {
    Request {
        kind: RequestKind::Write,
        words,
        ..read(address)
    }
}

pub fn atomic(address: u64, operations: u8, conflicts: u8) -> Request {
    Request {
        kind: RequestKind::Atomic,
        operations,
        conflicts,
        ..write(address, 1)
    }
}

/// The address of access `index` of `unit`, when `units` sweep memory together, 256 bytes each.
pub fn sweep(units: u64, unit: u64, index: u64) -> u64 {
    (index / 4 * units + unit) * 256 + index % 4 * 64
}

#[derive(Debug, PartialEq)]
pub struct Run {
    /// For each source, when each request was complete.
    pub completed: Vec<Vec<Cycle>>,
    pub tables: Vec<CounterTable>,
}

impl Run {
    pub fn cycles(&self) -> Cycle {
        *self.completed.iter().flatten().max().unwrap()
    }

    /// The total of `component.counter`.
    pub fn count(&self, name: &str) -> u64 {
        let (component, counter) = name.split_once('.').unwrap();
        let table = self
            .tables
            .iter()
            .find(|table| table.component == component);
        table.unwrap().total(counter).unwrap()
    }
}

/// How the engine steps, which must not matter.
#[derive(Clone, Copy, Debug)]
pub struct Stepping {
    pub longest_epoch: Cycle,
    /// Runs every part in every cycle, and offers refused requests again in every cycle.
    pub every_cycle: bool,
}

struct Offering<'a> {
    source: &'a Source,
    next: usize,
    pending: usize,
    /// `NEVER` while it waits for a reply.
    wake: Cycle,
    not_before: Cycle,
    completed: Vec<Cycle>,
}

impl Offering<'_> {
    fn offer(&mut self, caches: &mut ClusterCaches, index: usize, now: Cycle) {
        self.wake = NEVER;
        while self.pending < self.source.window
            && let Some(&request) = self.source.requests.get(self.next)
        {
            if now < self.not_before {
                self.wake = self.not_before;
                return;
            }
            let token = (self.next << 4 | index) as u32;
            match caches.access(self.source.port, now, Request { token, ..request }) {
                Outcome::Ready(time) => self.complete(self.next, time),
                Outcome::Pending => self.pending += 1,
                Outcome::Busy(time) => return self.wake = time,
                Outcome::Blocked => return,
            }
            self.next += 1;
        }
    }

    fn complete(&mut self, request: usize, time: Cycle) {
        assert_eq!(self.completed[request], NEVER, "completed twice");
        self.completed[request] = time;
        if self.source.window == 1 {
            self.not_before = time;
        }
    }
}

struct Cluster<'a> {
    caches: ClusterCaches,
    sources: Vec<Offering<'a>>,
}

impl AsMut<ClusterCaches> for Cluster<'_> {
    fn as_mut(&mut self) -> &mut ClusterCaches {
        &mut self.caches
    }
}

impl Cluster<'_> {
    fn next_wake(&self) -> Cycle {
        let sources = self.sources.iter().map(|source| source.wake);
        sources.fold(self.caches.next_wake(), Cycle::min)
    }

    fn step(&mut self, now: Cycle, every_cycle: bool) {
        let replied = every_cycle || self.caches.next_wake() <= now;
        if replied {
            self.caches.advance(now, |token, time| {
                assert!(time > now);
                let source = &mut self.sources[token as usize % 16];
                source.pending -= 1;
                source.complete(token as usize >> 4, time);
            });
        }
        for (index, source) in self.sources.iter_mut().enumerate() {
            if replied || source.wake <= now {
                source.offer(&mut self.caches, index, now);
            }
        }
    }
}

/// A memory system that keeps its contents and its time from one run to the next.
pub struct System {
    pub clusters: Vec<ClusterCaches>,
    pub network: Network,
    posts: Vec<Post>,
    shares: Vec<Share>,
    pub slices: Vec<Slice>,
    pub now: Cycle,
    pub stepping: Stepping,
    lookahead: Cycle,
}

impl System {
    pub fn new(machine: &Machine, clusters: usize) -> Self {
        let config = machine.config();
        config.validate().unwrap();
        let (clusters, mut network, slices) = mem_hier::build(config, CLOCK, &vec![4; clusters]);
        let shares = Share::divide(clusters.len(), slices.len(), 2);
        Self {
            posts: network.open_posts(&shares),
            shares,
            clusters,
            network,
            slices,
            now: 0,
            stepping: Stepping {
                longest_epoch: NEVER,
                every_cycle: false,
            },
            lookahead: config.lookahead(),
        }
    }

    /// Runs until nothing is left to do, and checks that every request completed.
    pub fn run(&mut self, sources: &[Source]) -> Run {
        let caches = self.clusters.drain(..);
        let mut clusters: Vec<_> = caches
            .map(|caches| Cluster {
                caches,
                sources: Vec::new(),
            })
            .collect();
        for source in sources {
            clusters[source.cluster].sources.push(Offering {
                source,
                next: 0,
                pending: 0,
                wake: self.now,
                not_before: 0,
                completed: vec![NEVER; source.requests.len()],
            });
        }
        while self.run_epoch(&mut clusters) {}

        let tables = mem_hier::take_counters(&mut clusters, &mut self.network, &mut self.slices);
        let mut completed = Vec::new();
        for Cluster { caches, sources } in clusters {
            assert!(caches.is_idle(), "{}", caches.describe());
            completed.extend(sources.into_iter().map(|source| source.completed));
            self.clusters.push(caches);
        }
        assert!(self.network.is_idle(), "{}", self.network.describe());
        for slice in &self.slices {
            assert!(slice.is_idle(), "{}", slice.describe());
        }
        assert!(completed.iter().flatten().all(|&time| time != NEVER));
        Run { completed, tables }
    }

    fn run_epoch(&mut self, clusters: &mut [Cluster]) -> bool {
        let Stepping {
            longest_epoch,
            every_cycle,
        } = self.stepping;
        let wakes = clusters.iter().map(Cluster::next_wake);
        let wakes = wakes.chain(self.slices.iter().map(Slice::next_wake));
        let wake = wakes.fold(self.network.next_wake(), Cycle::min);
        if wake == NEVER {
            return false;
        }
        assert!(wake >= self.now, "a part wants to wake in the past");
        let start = if every_cycle { self.now } else { wake };
        let end = start + self.lookahead.min(longest_epoch);
        for cluster in clusters.iter_mut() {
            if every_cycle {
                (start..end).for_each(|now| cluster.step(now, true));
            }
            while cluster.next_wake() < end {
                cluster.step(cluster.next_wake(), false);
            }
        }
        self.slices
            .iter_mut()
            .for_each(|slice| slice.run_until(end));
        for (post, share) in self.posts.iter_mut().zip(&self.shares) {
            post.collect(
                &mut clusters[share.clusters.clone()],
                &mut self.slices[share.slices.clone()],
                end,
            );
        }
        self.network.exchange(&mut self.posts, end);
        for (post, share) in self.posts.iter_mut().zip(&self.shares) {
            post.deliver(
                &mut clusters[share.clusters.clone()],
                &mut self.slices[share.slices.clone()],
                end,
            );
        }
        self.now = end;
        true
    }
}

/// Runs `sources` on a fresh HD 7970 with `changes`.
pub fn run(changes: &str, sources: &[Source]) -> Run {
    let clusters = sources.iter().map(|source| source.cluster + 1).max();
    System::new(&Machine::with(changes), clusters.unwrap()).run(sources)
}
