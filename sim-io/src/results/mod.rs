//! A run's results: `stats.json` and `stats.csv`.
//!
//! A run may have millions of launches, so the list of them is only ever streamed. [`Results`] holds
//! the rest, whose size depends on the number of distinct kernels.

mod inspection;
mod metrics;
mod read;
mod reference;
mod totals;
mod write;

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;

pub use inspection::Inspection;
pub use metrics::Metric;
pub use read::read_json;
pub use reference::{counter_columns, reference_page};
pub use totals::{CounterSums, KernelTotals, Totals};
pub(crate) use totals::{Launch, Rank, rank};
pub use write::csv_text;
pub(crate) use write::{Ending, write};

use crate::run::Settings;
use crate::{Error, text};

/// The version of `stats.json` that this release writes, and the newest that it reads.
pub const SCHEMA_VERSION: i64 = 1;
pub const JSON_FILE: &str = "stats.json";
pub const CSV_FILE: &str = "stats.csv";

/// All of `stats.json` but the list of launches.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Results {
    pub schema_version: i64,
    pub workload: Workload,
    #[serde(flatten)]
    pub outcome: Outcome,
    /// The options that can change results.
    pub options: Value,
    /// Every key of the machine. It stays plain data, so that files of other releases open.
    pub config: Value,
    pub total: Totals,
    /// The launches of each kernel together, in the order of their first.
    pub by_kernel: Vec<KernelTotals>,
    pub host: Host,
}

/// What was run.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Workload {
    pub name: String,
    pub arguments: Vec<String>,
}

impl Workload {
    pub fn new(name: impl Into<String>, arguments: Vec<String>) -> Self {
        Self {
            name: name.into(),
            arguments,
        }
    }
}

sim_base::choices! {
    /// How a run ended.
    pub enum Status {
        /// The program ended with success.
        Ok = "ok",
        /// The program failed its check, exited with an error or crashed.
        Failed = "failed",
        /// The simulator stopped it: a kernel fault, a deadlock or a limit.
        Stopped = "stopped",
        /// It took longer than the time limit.
        TimedOut = "timed-out",
        /// gsim was told to stop.
        Interrupted = "interrupted",
    }
}

impl Status {
    /// How a run stands that `error` has ended: failed, if the computer was the cause.
    pub fn after(error: &sim_core::Error) -> Self {
        match error {
            sim_core::Error::HostMemory { .. } => Self::Failed,
            _ => Self::Stopped,
        }
    }

    /// The exit code of a process whose run the simulator ended with this status.
    pub const fn failure_code(self) -> u8 {
        match self {
            Self::Stopped => 3,
            _ => 2,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Outcome {
    pub status: Status,
    pub error: Option<String>,
    /// Whether the program's output was right, if it has a check and got as far as that.
    pub check_passed: Option<bool>,
}

impl Outcome {
    pub fn new(status: Status, error: Option<String>) -> Self {
        Self {
            status,
            error,
            check_passed: None,
        }
    }
}

/// All that may differ between two runs of one program on one machine description.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct Host {
    pub gsim_version: String,
    /// The config's file or preset and its overrides, as typed.
    pub config_name: String,
    /// The options that cannot change results.
    pub threads: Value,
    pub engine: Value,
    /// The life of the whole program.
    pub wall_seconds: f64,
    /// The part of it spent simulating launches, summed over its processes.
    pub kernel_seconds: f64,
    /// Over `kernel_seconds`.
    pub instructions_per_second: f64,
}

impl Results {
    /// How many mistakes `--check` found.
    pub fn findings(&self) -> u64 {
        self.by_kernel
            .iter()
            .map(|kernel| kernel.findings.len() as u64)
            .sum()
    }

    pub(crate) fn new(settings: &Settings, outcome: Outcome, wall_seconds: f64) -> Self {
        let plain = "settings are plain values";
        let mut options = serde_json::to_value(&settings.options).expect(plain);
        let mut take = |key| {
            options
                .as_object_mut()
                .and_then(|all| all.shift_remove(key))
        };
        let host = Host {
            gsim_version: env!("CARGO_PKG_VERSION").into(),
            config_name: settings.config_name.clone(),
            threads: take("threads").into(),
            engine: take("engine").into(),
            wall_seconds,
            kernel_seconds: 0.0,
            instructions_per_second: 0.0,
        };
        Self {
            schema_version: SCHEMA_VERSION,
            workload: settings.workload.clone(),
            outcome,
            options,
            config: serde_json::to_value(&settings.config).expect(plain),
            total: Totals::default(),
            by_kernel: Vec::new(),
            host,
        }
    }

    /// Reads a run's output folder, or its `stats.json`.
    pub fn read(path: &Path) -> Result<Self, Error> {
        read::results(path)
    }

    /// The config's value at a dotted key; null if there is none.
    pub fn setting(&self, key: &str) -> &Value {
        key.split('.')
            .fold(&self.config, |section, part| &section[part])
    }

    /// Every key of the config and the options, with its value as text.
    pub fn settings(&self) -> Vec<(String, String)> {
        fn collect(key: String, value: &Value, all: &mut Vec<(String, String)>) {
            let Some(section) = value.as_object() else {
                return all.push((key, text::unquoted(value)));
            };
            let dot = if key.is_empty() { "" } else { "." };
            for (part, value) in section {
                collect(format!("{key}{dot}{part}"), value, all);
            }
        }
        let mut all = Vec::new();
        collect(String::new(), &self.options, &mut all);
        collect(String::new(), &self.config, &mut all);
        all
    }
}
