//! A process's journal: an entry for each launch, appended as it finishes.
//!
//! Saving a small launch in full takes longer than simulating it. So a launch is saved in full only
//! if results may show it in full; of the others, only the figures that are listed or summed.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{self, BufReader};
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use sim_core::{Grid, KernelStats, Measurement, Occupancy, counter_catalog};

use super::FAILED_JOURNAL;
use crate::frames::{self, Frames};
use crate::results::{Outcome, Rank, Status, rank};

/// An entry may hold a whole trace.
const LONGEST_ENTRY: u32 = u32::MAX;

#[derive(Serialize, Deserialize)]
enum Entry<'a> {
    Full(Box<Cow<'a, KernelStats>>),
    Brief(Box<Brief>),
    Failure(Outcome),
}

/// A timed launch whose tables have the shape of an earlier full one's.
#[derive(Serialize, Deserialize)]
struct Brief {
    name: String,
    grid: Grid,
    measurement: Measurement,
    cycles: u64,
    instructions: u64,
    nanoseconds: u64,
    occupancy: Occupancy,
    /// The counters that are not 0, each with its place among all cells of all tables.
    counters: Vec<(usize, u64)>,
}

impl Brief {
    fn of(launch: &KernelStats) -> Self {
        let rows = launch.components.iter().flat_map(|table| &table.rows);
        let mut counters = Vec::new();
        rows.flatten().enumerate().for_each(|(place, value)| {
            if *value != 0 {
                counters.push((place, *value));
            }
        });
        Self {
            name: launch.name.clone(),
            grid: launch.grid,
            measurement: launch.measurement,
            cycles: launch.cycles,
            instructions: launch.instructions,
            nanoseconds: launch.nanoseconds,
            occupancy: launch.occupancy.clone(),
            counters,
        }
    }

    fn write_over(self, launch: &mut KernelStats) {
        (launch.name, launch.grid, launch.occupancy) = (self.name, self.grid, self.occupancy);
        (launch.measurement, launch.instructions) = (self.measurement, self.instructions);
        (launch.cycles, launch.nanoseconds) = (self.cycles, self.nanoseconds);
        (
            launch.timeline,
            launch.profile,
            launch.trace,
            launch.findings,
        ) = Default::default();
        let mut counters = self.counters.into_iter().peekable();
        let mut start = 0;
        for row in launch
            .components
            .iter_mut()
            .flat_map(|table| &mut table.rows)
        {
            let cells = start..start + row.len();
            row.fill(0);
            while let Some((place, value)) = counters.next_if(|(place, _)| cells.contains(place)) {
                row[place - start] = value;
            }
            start = cells.end;
        }
    }
}

#[derive(Debug)]
pub(super) struct Journal {
    path: PathBuf,
    file: File,
    /// For each kernel, its longest launch so far that has counters.
    longest: HashMap<String, Rank>,
    /// Set once a write has failed, as what followed it could not be read.
    is_broken: bool,
    /// The host's time spent simulating since the last entry, which is saved with the next.
    pub busy: Duration,
}

impl Journal {
    pub fn open(path: &Path) -> io::Result<Self> {
        let file = File::options().create(true).append(true).open(path)?;
        Ok(Self {
            path: path.into(),
            file,
            longest: HashMap::new(),
            is_broken: false,
            busy: Duration::ZERO,
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn add_launch(&mut self, launch: &KernelStats) -> io::Result<()> {
        let has_counters = !launch.components.is_empty();
        let is_longest = self
            .longest
            .get(&launch.name)
            .is_none_or(|longest| rank(launch) > *longest);
        if has_counters && is_longest {
            self.longest.insert(launch.name.clone(), rank(launch));
        }
        let is_plain =
            launch.profile.is_none() && launch.trace.is_none() && launch.findings.is_empty();
        let entry = match has_counters && is_plain && !is_longest {
            true => Entry::Brief(Box::new(Brief::of(launch))),
            false => Entry::Full(Box::new(Cow::Borrowed(launch))),
        };
        self.append(&entry).inspect_err(|_| self.mark_failed())
    }

    pub fn add_failure(&mut self, outcome: Outcome) -> io::Result<()> {
        let appended = self.append(&Entry::Failure(outcome));
        self.mark_failed();
        appended
    }

    fn append(&mut self, entry: &Entry) -> io::Result<()> {
        if self.is_broken {
            return Err(io::Error::other("an earlier write failed"));
        }
        let busy = std::mem::take(&mut self.busy).as_secs_f64();
        frames::write(&mut self.file, &(entry, busy), LONGEST_ENTRY)
            .inspect_err(|_| self.is_broken = true)
    }

    fn mark_failed(&self) {
        // An earlier failure may have renamed it already.
        let _ = fs::rename(&self.path, self.path.with_extension(FAILED_JOURNAL));
    }
}

/// Passes on a journal's launches up to its failure, and returns that. A launch has its timeline
/// only if it is the longest so far of its kernel.
pub(super) fn read(
    path: &Path,
    busy_seconds: &mut f64,
    add: &mut dyn FnMut(&mut KernelStats) -> io::Result<()>,
) -> io::Result<Option<Outcome>> {
    let file = BufReader::with_capacity(1 << 18, File::open(path)?);
    let (mut journal, mut with_counters) = (Frames::new(file, LONGEST_ENTRY), None);
    let damaged = |error: io::Error| match error.kind() {
        io::ErrorKind::Other => io::Error::other(format!("a journal is damaged: {error}")),
        _ => error,
    };
    while let Some((entry, busy)) = journal.next_whole::<(Entry, f64)>().map_err(damaged)? {
        *busy_seconds += busy;
        match entry {
            Entry::Full(launch) if launch.components.is_empty() => add(&mut launch.into_owned())?,
            Entry::Full(launch) => {
                add(with_counters.insert(with_static_names(launch.into_owned())))?
            }
            Entry::Brief(brief) => {
                let launch = with_counters.as_mut().ok_or(io::ErrorKind::InvalidData)?;
                brief.write_over(launch);
                add(launch)?;
            }
            Entry::Failure(outcome) => return Ok(Some(outcome)),
        }
    }
    let has_failed = path.extension() == Some(FAILED_JOURNAL.as_ref());
    let error = "a launch's results could not be saved; is the disk full?";
    Ok(has_failed.then(|| Outcome::new(Status::Failed, Some(error.into()))))
}

/// Borrows the counters' names from their declarations, which makes them free to copy.
fn with_static_names(mut launch: KernelStats) -> KernelStats {
    for (table, declared) in launch.components.iter_mut().zip(counter_catalog()) {
        let names = table.names.iter_mut().zip(declared.counters);
        for (name, counter) in names.filter(|(name, counter)| **name == counter.name) {
            *name = counter.name.into();
        }
    }
    launch
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Launches of two kernels, some timed and some not, with many counters at 0.
    fn launches() -> Vec<KernelStats> {
        let sample = include_str!("../../tests/fixtures/stats-v1.json");
        let sample: crate::results::Results = serde_json::from_str(sample).unwrap();
        let mut rng = sim_base::Rng::new(1);
        let launch = |_| {
            let mut launch = sample.by_kernel[0].longest.clone();
            launch.timeline = Default::default();
            launch.name = (*rng.pick(&["first", "second"])).into();
            (launch.cycles, launch.instructions) = (rng.below(1000), rng.below(1000));
            let rows = launch
                .components
                .iter_mut()
                .flat_map(|table| &mut table.rows);
            rows.flatten()
                .for_each(|value| *value = rng.next_u64() * rng.below(2));
            if rng.below(4) == 0 {
                (launch.measurement, launch.components) = (Measurement::Untimed, Vec::new());
            }
            launch
        };
        (0..40).map(launch).collect()
    }

    #[test]
    fn a_journal_gives_back_each_launch_that_was_written_whole() {
        let folder = tempfile::tempdir().unwrap();
        let (path, launches) = (folder.path().join("journal"), launches());
        let mut journal = Journal::open(&path).unwrap();
        let mut ends = Vec::new();
        for launch in &launches {
            journal.add_launch(launch).unwrap();
            ends.push(journal.file.metadata().unwrap().len());
        }
        let cuts = [
            (ends[39], 40),
            (ends[39] - 1, 39),
            (ends[20] + 3, 21),
            (0, 0),
        ];
        for (length, whole) in cuts {
            journal.file.set_len(length).unwrap();
            let mut found = Vec::new();
            let outcome = read(&path, &mut 0.0, &mut |launch| {
                found.push(launch.clone());
                Ok(())
            });
            assert_eq!(outcome.unwrap(), None);
            assert!(found == launches[..whole], "cut at {length}");
        }
    }

    #[test]
    fn a_damaged_journal_is_called_so() {
        let mut file = tempfile::NamedTempFile::new().unwrap();
        frames::write(&mut file, &"no entry", LONGEST_ENTRY).unwrap();
        let error = read(file.path(), &mut 0.0, &mut |_| Ok(())).unwrap_err();
        assert!(
            error.to_string().starts_with("a journal is damaged: "),
            "{error}"
        );
    }
}
