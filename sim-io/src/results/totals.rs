//! One launch's figures, and sums of them.

use std::borrow::Cow;

use rustc_hash::FxBuildHasher;
use serde::{Deserialize, Serialize};
use sim_base::{CounterTable, Cycle};
use sim_core::{Finding, Grid, KernelStats, Measurement, Occupancy};

type ByName<T> = indexmap::IndexMap<Cow<'static, str>, T, FxBuildHasher>;

/// For each component, each counter's sum over the component's instances.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct CounterSums(ByName<ByName<u64>>);

impl CounterSums {
    fn of(tables: &[CounterTable]) -> Self {
        let sums = |table: &CounterTable| {
            let values = table.totals().map(|(_, sum)| sum);
            (
                table.component.clone(),
                table.names.iter().cloned().zip(values).collect(),
            )
        };
        Self(tables.iter().map(sums).collect())
    }

    /// `None` if nothing was timed, or there is no such counter.
    pub fn get(&self, component: &str, name: &str) -> Option<u64> {
        self.0.get(component)?.get(name).copied()
    }

    /// The counters of one component.
    pub fn component(&self, component: &str) -> impl Iterator<Item = (&str, u64)> {
        let counters = self.0.get(component).into_iter().flatten();
        counters.map(|(name, value)| (name.as_ref(), *value))
    }

    /// Every counter, by its dotted name.
    pub fn iter(&self) -> impl Iterator<Item = (String, u64)> {
        self.0.keys().flat_map(|component| {
            self.component(component)
                .map(move |(name, value)| (format!("{component}.{name}"), value))
        })
    }

    fn add(&mut self, other: &Self) {
        if self.0.is_empty() {
            return self.clone_from(other);
        }
        // The launches of a run have the same counters, in the same order.
        let ours = self.0.values_mut().flat_map(ByName::values_mut);
        let theirs = other.0.values().flat_map(ByName::values);
        ours.zip(theirs).for_each(|(sum, value)| *sum += value);
    }
}

/// An element of `kernels` in `stats.json`.
#[derive(Serialize)]
pub(crate) struct Launch {
    pub name: String,
    pub measurement: Measurement,
    pub cycles: Cycle,
    /// Counted once for each wavefront.
    pub instructions: u64,
    pub nanoseconds: u64,
    pub grid: Grid,
    pub occupancy: Occupancy,
    pub counters: CounterSums,
}

impl From<&KernelStats> for Launch {
    fn from(stats: &KernelStats) -> Self {
        Self {
            name: stats.name.clone(),
            measurement: stats.measurement,
            cycles: stats.cycles,
            instructions: stats.instructions,
            nanoseconds: stats.nanoseconds,
            grid: stats.grid,
            occupancy: stats.occupancy.clone(),
            counters: CounterSums::of(&stats.components),
        }
    }
}

/// The sum of some launches.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Totals {
    pub launches: u64,
    /// If any, the cycles, time and counters are estimates.
    pub estimated_launches: u64,
    /// These add only to `instructions` and `untimed_instructions`.
    pub untimed_launches: u64,
    pub cycles: Cycle,
    pub instructions: u64,
    pub untimed_instructions: u64,
    pub nanoseconds: u64,
    pub counters: CounterSums,
}

impl Totals {
    pub(super) fn add(&mut self, launch: &Launch) {
        self.launches += 1;
        match launch.measurement {
            Measurement::Estimated => self.estimated_launches += 1,
            Measurement::Untimed => {
                self.untimed_launches += 1;
                self.untimed_instructions += launch.instructions;
            }
            _ => {}
        }
        self.cycles += launch.cycles;
        self.instructions += launch.instructions;
        self.nanoseconds += launch.nanoseconds;
        self.counters.add(&launch.counters);
    }

    /// Whether any launch has cycles and counters.
    pub fn is_timed(&self) -> bool {
        self.untimed_launches < self.launches
    }

    pub fn is_estimate(&self) -> bool {
        self.estimated_launches > 0
    }
}

/// All launches of one kernel.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct KernelTotals {
    pub name: String,
    pub total: Totals,
    /// The counters of each compute unit, cache and channel, summed over the launches.
    pub instances: Vec<CounterTable>,
    /// The longest launch in full, with its timeline; a timed one if there is any.
    pub longest: KernelStats,
    /// What `--check` found, once for each instruction and kind of mistake.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub findings: Vec<Finding>,
}

impl KernelTotals {
    /// With no launch counted yet.
    pub(super) fn starting_with(stats: &KernelStats) -> Self {
        Self {
            name: stats.name.clone(),
            total: Totals::default(),
            instances: Vec::new(),
            longest: stats.clone(),
            findings: Vec::new(),
        }
    }

    pub(super) fn add(&mut self, launch: &Launch, stats: &KernelStats) {
        self.total.add(launch);
        for found in &stats.findings {
            let same = |known: &&mut Finding| {
                (known.mistake, known.place.address) == (found.mistake, found.place.address)
            };
            match self.findings.iter_mut().find(same) {
                Some(known) => known.times += found.times,
                None => self.findings.push(found.clone()),
            }
        }
        if self.instances.is_empty() {
            self.instances.clone_from(&stats.components);
        } else {
            let ours = self.instances.iter_mut().flat_map(|table| &mut table.rows);
            let theirs = stats.components.iter().flat_map(|table| &table.rows);
            for (sums, values) in ours.zip(theirs) {
                sums.iter_mut()
                    .zip(values)
                    .for_each(|(sum, value)| *sum += value);
            }
        }
        if rank(stats) > rank(&self.longest) {
            self.longest = stats.clone();
        }
    }
}

pub(crate) type Rank = (bool, Cycle, u64);

/// Orders launches for [`KernelTotals::longest`].
pub(crate) fn rank(stats: &KernelStats) -> Rank {
    (
        stats.measurement == Measurement::Timed,
        stats.cycles,
        stats.instructions,
    )
}
