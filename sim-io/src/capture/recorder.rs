//! A process's end of a capture.

use std::collections::BTreeMap;
use std::env;
use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use super::{LONGEST_RECORD, Record};
use crate::atomic::cannot_write;
use crate::{Error, frames, run};

const FOLDER_VARIABLE: &str = "GSIM_CAPTURE";
const FIRST_LAUNCH_VARIABLE: &str = "GSIM_CAPTURE_FROM";
/// Longer writes are split, so that neither capture nor replay holds a second copy of a buffer.
const LONGEST_WRITE: usize = 1 << 20;

/// Appends a device's operations to its process's part of a capture.
#[derive(Debug)]
pub struct Recorder {
    path: PathBuf,
    file: File,
    process: u32,
    /// The launches still to come before the capture begins.
    launches_to_skip: u64,
    state: State,
}

/// What is on the device, for a part that begins in the middle of a program.
#[derive(Debug, Default)]
struct State {
    sizes: BTreeMap<u64, u64>,
    binaries: BTreeMap<u64, (Vec<u8>, Option<String>)>,
}

impl Recorder {
    /// The variables that make each process record into `folder`, from its own launch number
    /// `first_launch` on.
    pub fn environment(folder: &Path, first_launch: u64) -> [(OsString, OsString); 2] {
        [
            (FOLDER_VARIABLE.into(), folder.into()),
            (
                FIRST_LAUNCH_VARIABLE.into(),
                first_launch.to_string().into(),
            ),
        ]
    }

    /// This process's recorder, if it is being captured.
    pub fn from_env() -> Result<Option<Self>, Error> {
        let Some(folder) = env::var_os(FOLDER_VARIABLE) else {
            return Ok(None);
        };
        let first_launch = env::var(FIRST_LAUNCH_VARIABLE)
            .ok()
            .and_then(|text| text.parse().ok());
        let part = Path::new(&folder).join(run::process_name());
        Self::create(part, first_launch.unwrap_or(1)).map(Some)
    }

    pub(super) fn create(path: PathBuf, first_launch: u64) -> Result<Self, Error> {
        // A process that has called `exec` goes on in the same part.
        let file = File::options().create(true).append(true).open(&path);
        let mut file = file.map_err(|error| cannot_write(&path, error))?;
        append(&mut file, &Record::Process).map_err(|error| cannot_write(&path, error))?;
        Ok(Self {
            path,
            file,
            process: std::process::id(),
            launches_to_skip: first_launch.saturating_sub(1),
            state: State::default(),
        })
    }

    /// In a child that was forked since the last call, starts a part of its own with a copy of the
    /// device, whose memory is `memory`.
    pub fn follow_fork(&mut self, memory: &[u8]) -> Result<(), Error> {
        if self.process == std::process::id() {
            return Ok(());
        }
        let path = self.path.with_file_name(run::process_name());
        let own = Self::create(path, self.launches_to_skip + 1)?;
        let parent = std::mem::replace(self, own);
        self.state = parent.state;
        // The child may have closed the parent's file, and given its number to another.
        std::mem::forget(parent.file);
        self.begin_if_due(memory)
    }

    /// Notes an operation that has happened, and left device memory as `memory`.
    pub fn record(&mut self, record: &Record, memory: &[u8]) -> Result<(), Error> {
        self.state.follow(record);
        if self.launches_to_skip == 0 {
            return append(&mut self.file, record).map_err(|error| cannot_write(&self.path, error));
        }
        self.launches_to_skip -= u64::from(matches!(record, Record::Launch { .. }));
        self.begin_if_due(memory)
    }

    fn begin_if_due(&mut self, memory: &[u8]) -> Result<(), Error> {
        if self.launches_to_skip > 0 {
            return Ok(());
        }
        let saved = self.state.save(&mut self.file, memory);
        saved.map_err(|error| cannot_write(&self.path, error))
    }
}

fn append(file: &mut File, record: &Record) -> io::Result<()> {
    let Record::Write { address, data } = *record else {
        return frames::write(file, record, LONGEST_RECORD);
    };
    let addresses = (address..).step_by(LONGEST_WRITE);
    for (address, data) in addresses.zip(data.chunks(LONGEST_WRITE)) {
        frames::write(file, &Record::Write { address, data }, LONGEST_RECORD)?;
    }
    Ok(())
}

impl State {
    fn save(&self, file: &mut File, memory: &[u8]) -> io::Result<()> {
        for (&module, (binary, source)) in &self.binaries {
            let source = source.as_deref();
            append(
                file,
                &Record::Load {
                    module,
                    binary,
                    source,
                },
            )?;
        }
        for (&address, &bytes) in &self.sizes {
            append(file, &Record::Allocate { address, bytes })?;
            let data = &memory[address as usize..][..bytes as usize];
            append(file, &Record::Write { address, data })?;
        }
        Ok(())
    }

    fn follow(&mut self, record: &Record) {
        match *record {
            Record::Allocate { address, bytes } => _ = self.sizes.insert(address, bytes),
            Record::Free { address } => _ = self.sizes.remove(&address),
            Record::Load {
                module,
                binary,
                source,
            } => {
                self.binaries
                    .insert(module, (binary.to_vec(), source.map(String::from)));
            }
            Record::Unload { module } => _ = self.binaries.remove(&module),
            _ => {}
        }
    }
}
