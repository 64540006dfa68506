//! `kernelPaths.toml`: precompiled kernels, and outside programs known by name.
//!
//! A source matches an entry by content and build options, never by file name. A binary that was
//! built from other content than its source now has is not used.

mod file;
mod kernel;
mod rebuild;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::Error;
use crate::compiler::{BuildError, Built, Compiler, Options};
pub use kernel::{Freshness, Kernel};
pub use rebuild::{rebuild, record};

/// The list that is read from the current folder when none is named.
const FILE_NAME: &str = "kernelPaths.toml";

/// A user's list, if any, over the one built into gsim.
#[derive(Clone, Debug, Default)]
pub struct KernelPaths {
    kernels: Vec<Kernel>,
    programs: BTreeMap<String, Program>,
}

/// An outside OpenCL program that `gsim run NAME` starts.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Program {
    /// An absolute path, or a name to look for on `PATH`.
    pub command: PathBuf,
    /// The absolute path of the folder to run in.
    #[serde(default)]
    pub folder: PathBuf,
    #[serde(default, alias = "arguments")]
    pub args: Vec<String>,
    #[serde(default)]
    pub description: String,
}

/// What a list has for a source.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Found {
    pub binary: Option<Vec<u8>>,
    /// Why a matching entry was passed over, or is in doubt. The user must see these.
    pub warnings: Vec<String>,
}

impl KernelPaths {
    /// The kernels built into gsim.
    pub fn bundled() -> Self {
        file::bundled()
    }

    /// The list at `path`, over the bundled one.
    pub fn load(path: &Path) -> Result<Self, Error> {
        let mut list = Self::load_alone(path)?;
        list.kernels.extend(Self::bundled().kernels);
        Ok(list)
    }

    /// Only the list at `path`.
    pub fn load_alone(path: &Path) -> Result<Self, Error> {
        file::load(path)
    }

    /// The absolute path of the user's list: the `chosen` one, or else the current folder's.
    pub fn user_list(chosen: Option<&Path>) -> Option<PathBuf> {
        let here = Some(Path::new(FILE_NAME)).filter(|path| path.exists());
        let path = chosen.or(here)?;
        Some(std::path::absolute(path).unwrap_or(path.to_owned()))
    }

    pub fn kernels(&self) -> &[Kernel] {
        &self.kernels
    }

    pub fn programs(&self) -> &BTreeMap<String, Program> {
        &self.programs
    }

    /// The sources, includes and binaries that the user's list names, as absolute paths.
    pub fn files(&self) -> Vec<PathBuf> {
        self.kernels
            .iter()
            .flat_map(Kernel::files_on_disk)
            .collect()
    }

    /// The first usable binary that is listed for `source` and `options`.
    pub fn find(&self, source: &[u8], options: &str) -> Result<Found, BuildError> {
        let options = Options::parse(options)?;
        let source = kernel::plain_text(source);
        let mut found = Found::default();
        for kernel in self.kernels.iter().filter(|k| k.matches(&source, &options)) {
            let freshness = kernel.freshness();
            found.warnings.extend(kernel.warning(freshness));
            if freshness.is_usable() {
                found.binary = Some(kernel.read_binary().map_err(BuildError::failed)?);
                break;
            }
        }
        Ok(found)
    }
}

/// The listed binary for `source`, or else a compiled one. Warnings go to standard error.
pub fn build_program(
    list: &KernelPaths,
    source: &[u8],
    options: &str,
) -> Result<Built, BuildError> {
    use std::io::Write;

    let found = list.find(source, options)?;
    for warning in &found.warnings {
        // Not `eprintln!`, which panics if the host has closed the stream.
        let _ = writeln!(std::io::stderr(), "gsim: warning: {warning}");
    }
    match found.binary {
        Some(binary) => Ok(Built {
            binary,
            ..Built::default()
        }),
        None => Compiler::find()?.build(source, options),
    }
}

#[cfg(test)]
mod tests;
