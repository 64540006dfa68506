//! The cycle-level engine.
//!
//! The machine is split into partitions: clusters of compute units, L2 slices with their DRAM
//! channels, the network and the dispatcher. Nothing crosses between them faster than a *quantum*,
//! so within one they run on their own, in any order. Stores are committed where quanta end.
//! Quanta depend on the config alone; running one in shorter epochs changes nothing.

mod cluster;
mod counters;
mod probes;
mod shard;
mod timeline;

use mem_hier::{Network, Share, Slice};
use sim_base::{Cycle, NEVER};

use self::cluster::Cluster;
pub use self::counters::{ComponentInfo, counter_catalog};
use self::shard::{Epoch, Lent, Shard};
use self::timeline::{Recorder, Sample};
use crate::cu::ComputeUnit;
use crate::dispatch::Dispatcher;
use crate::inspect::{Observations, Watch};
use crate::job::Job;
use crate::memory::DeviceMemory;
use crate::pool::Pool;
use crate::{Config, EngineOptions, Error, KernelStats, Measurement, Progress, WavefrontPlace};
use crate::{Debugger, LANES, Machine, occupancy, spin};

/// Longer quanta gain nothing, and would let write logs grow.
const LONGEST_QUANTUM: Cycle = 256;
/// The timeline's first interval, in cycles at least.
const FIRST_INTERVAL: Cycle = 512;
/// Cycles with no work-group finishing before the first look for a deadlock.
const SPIN_CHECK_CYCLES: Cycle = 1 << 18;
/// Quanta between two updates of the progress.
const PROGRESS_QUANTA: u64 = 256;
/// The cycles that shards other than the busiest visit in an epoch, on average, for other threads
/// to be woken, and for them to be let go. Changing over moves partitions between cores' caches.
const PARALLEL_VISITS: (u32, u32) = (24, 8);
/// The epochs that this average covers.
const AVERAGED_EPOCHS: u32 = 64;

pub(crate) struct TimingEngine {
    config: Config,
    clusters: Vec<Cluster>,
    network: Network,
    slices: Vec<Slice>,
    /// One for each thread that can be used.
    shards: Vec<Shard>,
    /// The start of the next epoch. Time runs on from launch to launch.
    now: Cycle,
    quantum: Cycle,
    epoch: Cycle,
    every_cycle: bool,
    parallel: bool,
    /// `AVERAGED_EPOCHS` times the average that `PARALLEL_VISITS` bounds.
    parallel_work: u32,
    /// When the current launch began.
    start: Cycle,
    pub debugger: Option<Box<dyn Debugger>>,
}

impl TimingEngine {
    pub fn new(config: &Config, options: &EngineOptions, threads: usize) -> Self {
        let sizes = config.gpu.cluster_sizes();
        let (caches, mut network, slices) =
            mem_hier::build(config.memory(), config.gpu.clock, &sizes);
        let shares = Share::divide(sizes.len(), slices.len(), threads);
        let posts = network.open_posts(&shares);
        let shards = shares
            .into_iter()
            .zip(posts)
            .map(|(share, post)| Shard::new(config, share, post));
        let mut next_cu = 0;
        let clusters = caches.into_iter().zip(sizes).map(|(caches, cus)| {
            next_cu += cus;
            Cluster::new(config, caches, next_cu - cus, cus)
        });
        let delays = [
            config.gpu.dispatch_latency.into(),
            config.l1v.latency.into(),
            LONGEST_QUANTUM,
        ];
        let quantum = delays
            .into_iter()
            .fold(config.memory().lookahead(), Cycle::min)
            .max(1);
        Self {
            config: config.clone(),
            clusters: clusters.collect(),
            network,
            slices,
            shards: shards.collect(),
            now: 0,
            quantum,
            epoch: options.max_epoch.unwrap_or(quantum).clamp(1, quantum),
            every_cycle: options.every_cycle,
            parallel: false,
            parallel_work: 0,
            start: 0,
            debugger: None,
        }
    }

    /// Puts a line in the L2, taking no time.
    pub fn warm(&mut self, address: u64, write: bool) {
        mem_hier::warm(&self.network, &mut self.slices, address, write);
    }

    /// Runs `job` until its wavefronts have ended and memory is quiet. After an error the engine
    /// cannot be used again.
    pub fn run(
        &mut self,
        job: &Job,
        watch: Watch,
        memory: &mut DeviceMemory,
        pool: &mut Pool,
        progress: &Progress,
        stats: &mut KernelStats,
    ) -> Result<Option<Observations>, Error> {
        // Every launch starts on the first SIMD's turn.
        let start = self.now.next_multiple_of(LANES as Cycle);
        (self.now, self.start) = (start, start);
        self.start_probes(watch, start);
        self.shards
            .iter_mut()
            .for_each(|shard| shard.wake_at(start));
        let Config { gpu, cu, .. } = &self.config;
        self.clusters
            .iter_mut()
            .for_each(|cluster| cluster.start_launch(start, gpu.invalidate_l1));
        let room = occupancy::wavefronts_per_simd(cu, job.kernel) * cu.simds;
        let mut dispatcher = Dispatcher::new(gpu, job, room, start);
        let mut recorder = Recorder::new(FIRST_INTERVAL.next_multiple_of(self.quantum));
        let mut spin_check = spin::Schedule::new(SPIN_CHECK_CYCLES);

        let mut boundary = start + self.quantum;
        for quanta in 1u64.. {
            let wake = self.run_quantum(boundary, job, &mut dispatcher, memory, pool)?;
            self.commit(memory.bytes_mut(), pool);
            if dispatcher.is_finished() && self.is_idle() {
                self.now = boundary;
                break;
            }
            if wake == NEVER {
                return Err(job.deadlock(self.describe_memory(), self.places(job)));
            }
            let elapsed = self.now - start;
            recorder.record(elapsed, |elapsed| self.sample(start + elapsed));
            if quanta.is_multiple_of(PROGRESS_QUANTA) {
                progress.update(dispatcher.groups_done, self.instructions());
            }
            if elapsed > job.cycles_left && !dispatcher.is_finished() {
                return Err(job.over_limit(self.places(job)));
            }
            if spin_check.is_due(elapsed, dispatcher.groups_done)
                && self.is_stuck(job, &dispatcher, memory)
            {
                return Err(job.deadlock(spin::CAUSE, self.places(job)));
            }
            boundary = self.now + self.quantum - elapsed % self.quantum;
        }

        stats.measurement = Measurement::Timed;
        stats.cycles = dispatcher.last_release - start;
        stats.instructions = self.instructions();
        stats.timeline = recorder.finish(stats.cycles, self.sample(self.now));
        let seen = self.take_probes(start);
        stats.components = self.take_counters(dispatcher.last_release);
        progress.update(job.groups, stats.instructions);
        Ok(seen)
    }

    /// Runs epochs until `now` has reached `boundary`. Gives the next time that anything happens.
    fn run_quantum(
        &mut self,
        boundary: Cycle,
        job: &Job,
        dispatcher: &mut Dispatcher,
        memory: &DeviceMemory,
        pool: &mut Pool,
    ) -> Result<Cycle, Error> {
        loop {
            let end = boundary.min(self.now + self.epoch);
            self.run_epoch(end, job, dispatcher, memory.bytes(), pool)?;
            if self.debugger.is_some() {
                self.show_debugger(job, memory.bytes())?;
            }
            let wake = self.shards.iter().map(Shard::next_wake).fold(
                self.network.next_wake().min(dispatcher.next_wake()),
                Cycle::min,
            );
            self.now = if self.every_cycle { end } else { wake.max(end) };
            if self.now >= boundary {
                return Ok(wake);
            }
        }
    }

    fn run_epoch(
        &mut self,
        end: Cycle,
        job: &Job,
        dispatcher: &mut Dispatcher,
        memory: &[u8],
        pool: &mut Pool,
    ) -> Result<(), Error> {
        let epoch = Epoch {
            cycles: self.now..end,
            every_cycle: self.every_cycle,
            job,
            memory,
        };
        let (mut clusters, mut slices) = (&mut self.clusters[..], &mut self.slices[..]);
        let lent = self.shards.iter_mut().map(|shard| {
            let fits = "the shares cover the machine";
            Lent {
                clusters: clusters
                    .split_off_mut(..shard.share.clusters.len())
                    .expect(fits),
                slices: slices
                    .split_off_mut(..shard.share.slices.len())
                    .expect(fits),
                shard,
            }
        });
        if self.parallel {
            pool.for_each(&mut lent.collect::<Vec<_>>(), |lent| lent.run(&epoch));
        } else {
            lent.for_each(|mut lent| lent.run(&epoch));
        }
        self.network.exchange(&mut self.shards, end);

        let (mut visited, mut busiest) = (0, 0);
        for shard in &mut self.shards {
            (visited, busiest) = (visited + shard.visited, busiest.max(shard.visited));
            for (cluster, ended) in shard.ended.drain(..) {
                dispatcher.hear(cluster, ended);
            }
        }
        self.weigh_threads(visited - busiest);
        if self.shards.iter().any(|shard| shard.has_fault) {
            let faults = self
                .clusters
                .iter_mut()
                .filter_map(|cluster| cluster.shared.fault.take());
            return faults
                .min_by_key(|(time, _)| *time)
                .map_or(Ok(()), |(_, error)| Err(error));
        }
        dispatcher.run_until(end, job, |cluster, start| {
            let shard = self
                .shards
                .partition_point(|shard| shard.share.clusters.end <= cluster);
            self.shards[shard].send(cluster, start);
        });
        Ok(())
    }

    /// Decides whether to use other threads, given the `visits` that they could have made.
    fn weigh_threads(&mut self, visits: u32) {
        self.parallel_work =
            self.parallel_work - self.parallel_work.div_ceil(AVERAGED_EPOCHS) + visits;
        let (start, stop) = PARALLEL_VISITS;
        self.parallel =
            self.parallel_work >= AVERAGED_EPOCHS * if self.parallel { stop } else { start };
    }

    /// Applies the write logs in order of compute unit, each on the thread that has it in cache.
    fn commit(&mut self, memory: &mut [u8], pool: &mut Pool) {
        for (thread, shard) in self.shards.iter_mut().enumerate() {
            if shard.has_writes {
                shard.has_writes = false;
                let clusters = &mut self.clusters[shard.share.clusters.clone()];
                let commit = || {
                    clusters
                        .iter_mut()
                        .for_each(|cluster| cluster.commit(memory))
                };
                pool.run_on(if self.parallel { thread } else { 0 }, commit);
            }
        }
    }

    #[cold]
    fn show_debugger(&mut self, job: &Job, memory: &[u8]) -> Result<(), Error> {
        let mut debugger = self.debugger.take();
        let machine = Machine {
            engine: self,
            job,
            memory,
            start: self.start,
            now: self.now,
        };
        let stops = debugger
            .as_mut()
            .is_some_and(|debugger| debugger.observe(&machine).is_break());
        self.debugger = debugger;
        if stops {
            Err(Error::Stopped {
                kernel: job.kernel.name.clone(),
            })
        } else {
            Ok(())
        }
    }

    pub fn cus(&self) -> impl Iterator<Item = &ComputeUnit> {
        self.clusters.iter().flat_map(|cluster| &cluster.cus)
    }

    fn instructions(&self) -> u64 {
        self.cus().map(|cu| cu.instructions(self.now)).sum()
    }

    fn is_idle(&self) -> bool {
        self.clusters.iter().all(Cluster::is_idle)
            && self.slices.iter().all(Slice::is_idle)
            && self.network.is_idle()
    }

    fn is_stuck(&self, job: &Job, dispatcher: &Dispatcher, memory: &mut DeviceMemory) -> bool {
        !dispatcher.is_finished()
            && dispatcher.next_wake() == NEVER
            && !self.shards.iter().any(Shard::is_starting_groups)
            && self
                .clusters
                .iter()
                .all(|cluster| cluster.arriving.is_empty())
            && self.cus().all(|cu| cu.is_stuck(job, memory.bytes_mut()))
    }

    fn sample(&self, time: Cycle) -> Sample {
        Sample {
            instructions: self.cus().map(|cu| cu.instructions(time)).collect(),
            dram_bytes: self.slices.iter().map(Slice::dram_bytes).collect(),
            wavefronts: self.cus().map(ComputeUnit::resident_wavefronts).sum(),
        }
    }

    fn places(&self, job: &Job) -> Vec<WavefrontPlace> {
        self.cus().flat_map(|cu| cu.places(job)).collect()
    }

    fn describe_memory(&self) -> String {
        let clusters = self.clusters.iter().map(|cluster| &cluster.shared.caches);
        let clusters = clusters
            .filter(|caches| !caches.is_idle())
            .map(|caches| caches.describe());
        let slices = self
            .slices
            .iter()
            .filter(|slice| !slice.is_idle())
            .map(Slice::describe);
        let parts: Vec<_> = clusters
            .chain([self.network.describe()])
            .chain(slices)
            .collect();
        format!("no part of the machine can go on\n  {}", parts.join("\n  "))
    }
}
