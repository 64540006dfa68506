//! What a launch measured.

use serde::{Deserialize, Serialize};
use sim_base::{CounterTable, Cycle};

use crate::inspect::{Profile, Trace};
use crate::{Finding, Grid, Occupancy};

/// Where a launch's times and counters come from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Measurement {
    /// The cycle-level model.
    Timed,
    /// A timed launch like it, scaled by the instruction count.
    Estimated,
    /// Nowhere: only instructions were counted.
    Untimed,
}

/// The result of one launch.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct KernelStats {
    pub name: String,
    pub grid: Grid,
    pub measurement: Measurement,
    /// Engine clocks from the start of the launch to the end of its last wavefront.
    pub cycles: Cycle,
    /// Instructions, counted once for each wavefront.
    pub instructions: u64,
    /// `cycles` as time.
    pub nanoseconds: u64,
    pub occupancy: Occupancy,
    /// In the order of [`counter_catalog`](crate::counter_catalog); empty if untimed.
    pub components: Vec<CounterTable>,
    pub timeline: Timeline,
    /// Only if the options ask for them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub profile: Option<Box<Profile>>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trace: Option<Box<Trace>>,
    /// The mistakes that [`Options::check`](crate::Options::check) found.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub findings: Vec<Finding>,
}

impl KernelStats {
    /// A counter's sum over all instances of its component; 0 if there is none.
    pub fn counter(&self, component: &str, name: &str) -> u64 {
        let table = self
            .components
            .iter()
            .find(|table| table.component == component);
        table.and_then(|table| table.total(name)).unwrap_or(0)
    }
}

/// Activity over a launch, in at most 64 equal intervals; the last may be cut short.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Timeline {
    /// Cycles in an interval.
    pub interval: Cycle,
    /// For each interval, the instructions of each compute unit.
    pub instructions: Vec<Vec<u64>>,
    /// For each interval, the bytes that each DRAM channel moved.
    pub dram_bytes: Vec<Vec<u64>>,
    /// For each interval, the wavefronts resident at its end.
    pub wavefronts: Vec<u64>,
}
