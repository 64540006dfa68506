//! Machine descriptions: files, presets, `extends` and overrides.
//!
//! A config is a list of [`Assignment`]s laid over the default machine. Each is checked against the
//! declared keys when it is read, so that its error can name the file it came from.

mod assignment;
mod file;
mod reference;

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use sim_core::Config;

pub use assignment::{Assignment, find_key, keys};
pub use file::{Preset, presets};
pub use reference::{reference_page, to_toml};

use crate::Error;

/// The version of the config format that this release reads and writes.
pub(crate) const VERSION: i64 = 1;

/// Loads a file or preset (the default machine if `None`), applies `overrides` and validates it.
pub fn load(name: Option<&Path>, overrides: &[Assignment]) -> Result<Config, Error> {
    let mut draft = match name {
        Some(name) => Draft::load(name, Path::new(""))?,
        None => Draft::default(),
    };
    draft.set_all(overrides);
    draft.finish().map_err(|error| match name {
        Some(name) if overrides.is_empty() => Error::in_file(name, error),
        _ => error,
    })
}

/// A config that is still being changed, and may not yet describe a possible machine.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Draft(Value);

impl Draft {
    /// Reads `name`: a file relative to `folder` if there is one, otherwise a preset. The
    /// `stats.json` of an earlier run gives that run's config.
    pub fn load(name: &Path, folder: &Path) -> Result<Self, Error> {
        let mut draft = Self::default();
        draft.set_all(&file::read_chain(name, folder)?);
        Ok(draft)
    }

    /// Sets each key, and returns the assignments that would undo this.
    pub fn set_all<'a>(
        &mut self,
        assignments: impl IntoIterator<Item = &'a Assignment>,
    ) -> Vec<Assignment> {
        let swap = |assignment: &Assignment| {
            let parts = assignment.key().split('.');
            let slot = parts.fold(&mut self.0, |section, part| &mut section[part]);
            assignment.with_value(std::mem::replace(slot, assignment.value().clone()))
        };
        let mut undo: Vec<_> = assignments.into_iter().map(swap).collect();
        undo.reverse();
        undo
    }

    /// The value of a dotted key.
    pub fn get(&self, key: &str) -> &Value {
        key.split('.').fold(&self.0, |section, part| &section[part])
    }

    /// The machine, if it is a possible one.
    pub fn finish(&self) -> Result<Config, Error> {
        // Tracking the key is slow, so it is done only to word an error.
        let config = Config::deserialize(&self.0)
            .or_else(|_| serde_path_to_error::deserialize(&self.0).map_err(Error::new))?;
        config.validate().map_err(Error::new)?;
        Ok(config)
    }
}

impl From<&Config> for Draft {
    fn from(config: &Config) -> Self {
        Self(serde_json::to_value(config).expect("a config has only plain values"))
    }
}

impl Default for Draft {
    fn default() -> Self {
        Self::from(&Config::default())
    }
}

#[cfg(test)]
mod tests;
