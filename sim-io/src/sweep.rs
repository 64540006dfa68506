//! A sweep's results: `results.csv`, and `sweep.json`, which says what its axes are.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::results::{csv_text, read_json};
use crate::{Error, atomic, text};

/// The version of a sweep's files that this release writes, and the newest that it reads.
pub const VERSION: i64 = 1;
const MANIFEST_FILE: &str = "sweep.json";
pub const TABLE_FILE: &str = "results.csv";

/// What was swept.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Manifest {
    pub version: i64,
    pub name: String,
    /// The machine that the axes change.
    pub config_name: String,
    pub workloads: Vec<String>,
    pub axes: Vec<Axis>,
}

/// One dimension of a sweep. Keys that are zipped together share one.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Axis {
    /// Its columns in the table.
    pub columns: Vec<String>,
    /// For each of its levels, a value for each column.
    pub levels: Vec<Vec<String>>,
    /// The level that speed-ups are measured against.
    pub baseline: usize,
    /// Whether it changes the workloads' input. Speed-ups then stay within each of its levels.
    pub changes_input: bool,
}

impl Axis {
    pub fn name(&self) -> String {
        self.columns.join(", ")
    }

    pub fn label(&self, level: usize) -> String {
        self.levels[level].join(", ")
    }
}

impl Manifest {
    pub fn write(&self, folder: &Path) -> Result<(), Error> {
        let path = folder.join(MANIFEST_FILE);
        atomic::write_with(&path, |file| Ok(serde_json::to_writer_pretty(file, self)?))
    }

    /// The axis that has the column `typed`.
    pub fn axis(&self, typed: &str) -> Result<usize, Error> {
        let plain = text::plain_key(typed);
        let found = self
            .axes
            .iter()
            .position(|axis| axis.columns.contains(&plain));
        found.ok_or_else(|| {
            let varied: Vec<_> = self.axes.iter().map(Axis::name).collect();
            Error::new(format!(
                "\"{typed}\" was not varied; the sweep varies: {}",
                varied.join(", ")
            ))
        })
    }
}

/// A saved sweep.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Sweep {
    pub folder: PathBuf,
    pub manifest: Manifest,
}

/// A point of a sweep.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Row {
    /// An index into [`Manifest::workloads`].
    pub workload: usize,
    /// Its level on each axis.
    pub levels: Vec<usize>,
    pub status: String,
    pub error: String,
    pub is_estimate: bool,
    /// The columns that were asked for; `None` where nothing was measured.
    pub values: Vec<Option<f64>>,
}

impl Sweep {
    pub fn is_in(folder: &Path) -> bool {
        folder.join(MANIFEST_FILE).is_file()
    }

    pub fn open(folder: &Path) -> Result<Self, Error> {
        let path = folder.join(MANIFEST_FILE);
        let manifest: Manifest = read_json(&path)?;
        text::check_version(&manifest.version.to_string(), VERSION)
            .map_err(|error| Error::in_file(&path, error))?;
        if manifest
            .axes
            .iter()
            .any(|axis| axis.baseline >= axis.levels.len())
        {
            return Err(Error::in_file(&path, "is damaged; run the sweep again"));
        }
        Ok(Self {
            folder: folder.into(),
            manifest,
        })
    }

    pub fn columns(&self) -> Result<Vec<String>, Error> {
        let mut reader = self.reader()?;
        let header = reader.headers().map_err(|error| self.blame(error))?;
        Ok(header.iter().map(String::from).collect())
    }

    /// Every point, with the numbers in `columns`. A table can be far larger than those.
    pub fn rows(&self, columns: &[&str]) -> Result<Vec<Row>, Error> {
        let header = self.columns()?;
        let place = |name: &str| {
            header
                .iter()
                .position(|known| known == name)
                .ok_or_else(|| {
                    let hint = text::did_you_mean(name, header.iter().map(String::as_str));
                    self.blame(format!("has no column \"{name}\"{hint}"))
                })
        };
        let wanted: Vec<_> = columns
            .iter()
            .map(|name| place(name))
            .collect::<Result<_, _>>()?;
        let [status, error, estimated] = [place("status")?, place("error")?, place("estimated")?];
        let names: Vec<_> = self
            .manifest
            .workloads
            .iter()
            .map(|name| vec![name.clone()])
            .collect();
        let workloads = Lookup::new(vec![place("workload")?], &names);
        let mut axes = Vec::new();
        for axis in &self.manifest.axes {
            let places = axis
                .columns
                .iter()
                .map(|name| place(name))
                .collect::<Result<_, _>>()?;
            axes.push(Lookup::new(places, &axis.levels));
        }

        let mut rows = Vec::new();
        for record in self.reader()?.records() {
            let record = record.map_err(|error| self.blame(error))?;
            let stray = || {
                let line = rows.len() + 2;
                self.blame(format!(
                    "line {line} is not a point of {MANIFEST_FILE}; run the sweep again"
                ))
            };
            rows.push(Row {
                workload: workloads.find(&record).ok_or_else(stray)?,
                levels: axes
                    .iter()
                    .map(|axis| axis.find(&record))
                    .collect::<Option<_>>()
                    .ok_or_else(stray)?,
                status: record[status].into(),
                error: record[error].into(),
                is_estimate: record[estimated].eq_ignore_ascii_case("true"),
                values: wanted
                    .iter()
                    .map(|place| record[*place].parse().ok())
                    .collect(),
            });
        }
        Ok(rows)
    }

    fn reader(&self) -> Result<csv::Reader<std::fs::File>, Error> {
        csv::Reader::from_path(self.folder.join(TABLE_FILE)).map_err(|error| self.blame(error))
    }

    fn blame(&self, reason: impl std::fmt::Display) -> Error {
        Error::in_file(&self.folder.join(TABLE_FILE), reason)
    }
}

/// Finds which level a row's cells spell.
struct Lookup {
    places: Vec<usize>,
    levels: HashMap<Vec<String>, usize>,
}

impl Lookup {
    fn new(places: Vec<usize>, levels: &[Vec<String>]) -> Self {
        let as_written =
            |cells: &Vec<String>| cells.iter().map(|cell| csv_text(cell).into()).collect();
        Self {
            places,
            levels: levels.iter().map(as_written).zip(0..).collect(),
        }
    }

    fn find(&self, record: &csv::StringRecord) -> Option<usize> {
        let cells: Vec<String> = self
            .places
            .iter()
            .map(|place| record[*place].into())
            .collect();
        self.levels.get(&cells).copied()
    }
}
