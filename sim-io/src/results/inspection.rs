//! `profile.json` and `trace.json`: what `--profile` and `--trace` record.

use std::path::Path;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use sim_core::KernelStats;
use sim_core::inspect::{Profile, Trace};

use super::read_json;
use crate::{Error, atomic, text};

const VERSION: i64 = 1;
const PROFILE_FILE: &str = "profile.json";
const TRACE_FILE: &str = "trace.json";

#[derive(Serialize)]
struct File<T> {
    version: i64,
    #[serde(flatten)]
    contents: T,
}

#[derive(Serialize, Deserialize)]
struct Profiles<T> {
    kernels: T,
}

/// The inside of a run's launches; empty unless it was asked for.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Inspection {
    /// One for each kernel of each binary, summed over its timed launches.
    pub profiles: Vec<Profile>,
    pub trace: Option<Trace>,
}

impl Inspection {
    /// Reads what there is in a run's folder.
    pub fn read(folder: &Path) -> Result<Self, Error> {
        let profiles = read_if_there::<Profiles<_>>(&folder.join(PROFILE_FILE))?;
        Ok(Self {
            profiles: profiles.map(|file| file.kernels).unwrap_or_default(),
            trace: read_if_there(&folder.join(TRACE_FILE))?,
        })
    }

    /// Moves a launch's profile and trace here. Of several processes' traces, the first is kept.
    pub(crate) fn take_from(&mut self, launch: &mut KernelStats) {
        let trace = launch.trace.take().map(|trace| *trace);
        self.trace = self.trace.take().or(trace);
        let Some(profile) = launch.profile.take() else {
            return;
        };
        let is_same =
            |known: &&mut Profile| known.kernel == profile.kernel && known.binary == profile.binary;
        match self.profiles.iter_mut().find(is_same) {
            Some(known) => known.merge(*profile),
            None => self.profiles.push(*profile),
        }
    }

    /// Writes its files, but does not yet put them in their places.
    pub(super) fn prepare(&self, folder: &Path) -> Result<Vec<atomic::Writer>, Error> {
        let kernels = &self.profiles;
        let profiles = (!kernels.is_empty())
            .then(|| prepare(&folder.join(PROFILE_FILE), Profiles { kernels }));
        let trace = (self.trace.as_ref()).map(|trace| prepare(&folder.join(TRACE_FILE), trace));
        profiles.into_iter().chain(trace).collect()
    }

    /// Removes an earlier run's files, which would pass for the next one's.
    pub(super) fn remove(folder: &Path) -> Result<(), Error> {
        atomic::remove(&folder.join(PROFILE_FILE))?;
        atomic::remove(&folder.join(TRACE_FILE))
    }
}

fn prepare(path: &Path, contents: impl Serialize) -> Result<atomic::Writer, Error> {
    let version = VERSION;
    atomic::Writer::filled(path, |file| {
        Ok(serde_json::to_writer(file, &File { version, contents })?)
    })
}

fn read_if_there<T: DeserializeOwned>(path: &Path) -> Result<Option<T>, Error> {
    #[derive(Deserialize)]
    struct Header {
        version: i64,
    }
    if !path.exists() {
        return Ok(None);
    }
    let Header { version } = read_json(path)?;
    text::check_version(&version.to_string(), VERSION)
        .map_err(|error| Error::in_file(path, error))?;
    read_json(path).map(Some)
}
