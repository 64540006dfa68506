//! The cycle-level engine.
//!
//! The machine is split into partitions: clusters of compute units, L2 slices with their DRAM
//! channels, the network and the dispatcher. Nothing crosses between them faster than a *quantum*,
//! so within one they run on their own, on any thread. Stores are committed where quanta end.
//! Quanta depend on the config alone; running one in shorter epochs changes nothing.

mod cluster;
mod counters;
mod probes;
mod timeline;

use std::sync::{Mutex, PoisonError};

use crossbeam_utils::CachePadded;
use mem_hier::{Network, Slice};
use sim_base::{Cycle, NEVER};

use self::cluster::Cluster;
pub use self::counters::{ComponentInfo, counter_catalog};
use self::timeline::{Recorder, Sample};
use crate::cu::{ComputeUnit, Workspace};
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
/// Cycles that clusters other than the busiest must visit in an epoch to be worth other threads.
const PARALLEL_VISITS: u32 = 24;

pub(crate) struct TimingEngine {
    config: Config,
    clusters: Vec<Cluster>,
    network: Network,
    slices: Vec<Slice>,
    /// One for each thread.
    workspaces: Vec<CachePadded<Mutex<Workspace>>>,
    /// The start of the next epoch. Time runs on from launch to launch.
    now: Cycle,
    quantum: Cycle,
    epoch: Cycle,
    every_cycle: bool,
    parallel: bool,
    /// When the current launch began.
    start: Cycle,
    pub debugger: Option<Box<dyn Debugger>>,
}

impl TimingEngine {
    pub fn new(config: &Config, options: &EngineOptions) -> Self {
        let sizes = config.gpu.cluster_sizes();
        let (caches, network, slices) = mem_hier::build(config.memory(), config.gpu.clock, &sizes);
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
            workspaces: Vec::new(),
            now: 0,
            quantum,
            epoch: options.max_epoch.unwrap_or(quantum).clamp(1, quantum),
            every_cycle: options.every_cycle,
            parallel: false,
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
        let workspace = || Mutex::new(Workspace::new(&self.config)).into();
        self.workspaces.resize_with(pool.threads(), workspace);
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
            self.clusters
                .iter_mut()
                .for_each(|cluster| cluster.commit(memory.bytes_mut()));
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
            let clusters = self.clusters.iter().map(Cluster::next_wake);
            let partitions = clusters.chain(self.slices.iter().map(Slice::next_wake));
            let wake = partitions.fold(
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
        let (now, every_cycle) = (self.now, self.every_cycle);
        pool.for_each(
            self.parallel,
            (&mut self.clusters, |cluster, thread| {
                if every_cycle || cluster.next_wake() < end {
                    let mut workspace = self.workspaces[thread]
                        .lock()
                        .unwrap_or_else(PoisonError::into_inner);
                    cluster.run(now..end, every_cycle, job, memory, &mut workspace);
                }
            }),
            (&mut self.slices, |slice| {
                if every_cycle || slice.next_wake() < end {
                    slice.run_until(end);
                }
            }),
        );
        self.network
            .exchange(&mut self.clusters, &mut self.slices, end);

        let (mut visited, mut busiest, mut faulted) = (0, 0, false);
        for (index, cluster) in self.clusters.iter_mut().enumerate() {
            let cycles = std::mem::take(&mut cluster.visited);
            (visited, busiest) = (visited + cycles, busiest.max(cycles));
            faulted |= cluster.shared.fault.is_some();
            if !cluster.shared.ended.is_empty() {
                cluster
                    .shared
                    .ended
                    .drain(..)
                    .for_each(|ended| dispatcher.hear(index, ended));
            }
        }
        self.parallel = visited - busiest >= PARALLEL_VISITS.min(self.epoch as u32);
        if faulted {
            let faults = self
                .clusters
                .iter_mut()
                .filter_map(|cluster| cluster.shared.fault.take());
            return faults
                .min_by_key(|(time, _)| *time)
                .map_or(Ok(()), |(_, error)| Err(error));
        }
        dispatcher.run_until(end, job, |cluster, start| {
            self.clusters[cluster].arriving.push_back(start)
        });
        Ok(())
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
