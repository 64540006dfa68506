//! One listed kernel: whether it matches a source, and whether its binary is up to date.

use std::fs;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use super::file::Entry;
use crate::Error;
use crate::compiler::Options;

/// Each file that the bundled list names, by its path there. Written by the build script.
const BUNDLED: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/bundled_files.rs"));

/// Where a list's files are.
#[derive(Clone, Debug)]
pub(super) enum Files {
    Bundled,
    In(PathBuf),
}

/// A source and the binary built from it.
#[derive(Clone, Debug)]
pub struct Kernel {
    pub(super) entry: Entry,
    options: Options,
    files: Files,
}

/// How a binary stands to its source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Freshness {
    /// Built from the source, includes and options as they are now.
    Current,
    /// Built elsewhere, with no hash on record, and no older than the source.
    Unrecorded,
    /// No hash is on record, and the source was saved after the binary.
    Doubtful,
    /// Built from something else.
    Stale,
    BinaryMissing,
    SourceMissing,
}

impl Freshness {
    pub(super) fn is_usable(self) -> bool {
        matches!(self, Self::Current | Self::Unrecorded | Self::Doubtful)
    }
}

impl Kernel {
    pub(super) fn new(entry: Entry, options: Options, files: Files) -> Self {
        Self {
            entry,
            options,
            files,
        }
    }

    /// The source's path, as listed.
    pub fn source(&self) -> &Path {
        &self.entry.source
    }

    /// The binary's path, as listed.
    pub fn binary(&self) -> &Path {
        &self.entry.binary
    }

    pub fn options(&self) -> &str {
        &self.entry.options
    }

    pub fn read_binary(&self) -> Result<Vec<u8>, Error> {
        self.read(self.binary())
    }

    pub fn freshness(&self) -> Freshness {
        if !self.exists(self.source()) {
            return Freshness::SourceMissing;
        }
        if !self.exists(self.binary()) {
            return Freshness::BinaryMissing;
        }
        let Some(recorded) = &self.entry.source_hash else {
            let saved = |path| fs::metadata(self.on_disk(path)?).ok()?.modified().ok();
            // A checkout or an unpacked archive writes both files within moments, in any order.
            let slack = std::time::Duration::from_secs(2);
            return match saved(self.source()).zip(saved(self.binary())) {
                Some((source, binary)) if source > binary + slack => Freshness::Doubtful,
                _ => Freshness::Unrecorded,
            };
        };
        let now = self
            .read(self.source())
            .and_then(|source| self.hash(&source, &self.entry.includes));
        match now {
            Ok(now) if now.eq_ignore_ascii_case(recorded) => Freshness::Current,
            _ => Freshness::Stale,
        }
    }

    pub(super) fn warning(&self, freshness: Freshness) -> Option<String> {
        let (source, binary) = (self.source().display(), self.binary().display());
        let problem = match freshness {
            Freshness::Current | Freshness::Unrecorded | Freshness::SourceMissing => return None,
            Freshness::Doubtful => {
                return Some(format!(
                    "using {binary}, though {source} was saved after it; if the source has not \
                     changed, `gsim compile --record` says so"
                ));
            }
            Freshness::Stale => "is out of date",
            Freshness::BinaryMissing => "is missing",
        };
        Some(format!(
            "{binary} {problem}, so {source} is compiled instead; `gsim compile` rebuilds it"
        ))
    }

    /// `source` has been through [`plain_text`].
    pub(super) fn matches(&self, source: &str, options: &Options) -> bool {
        (self.entry.any_options || self.options.significant().eq(options.significant()))
            && self
                .read(self.source())
                .is_ok_and(|listed| plain_text(&listed) == source)
    }

    /// The `source_hash` of `source` with this entry's options and what `includes` now hold.
    pub(super) fn hash(&self, source: &[u8], includes: &[PathBuf]) -> Result<String, Error> {
        let mut parts = vec![plain_text(source)];
        parts.extend(self.options.significant().map(String::from));
        for include in includes {
            parts.push(plain_text(&self.read(include)?));
        }
        Ok(hex::encode(Sha256::digest(parts.join("\0"))))
    }

    pub(super) fn read(&self, path: &Path) -> Result<Vec<u8>, Error> {
        match self.on_disk(path) {
            Some(path) if !path.is_file() => Err(Error::in_file(&path, "there is no such file")),
            Some(path) => crate::input::read_binary(&path),
            None => bundled(path)
                .map(<[u8]>::to_vec)
                .ok_or_else(|| Error::in_file(path, "was missing when gsim was built")),
        }
    }

    pub(super) fn files_on_disk(&self) -> impl Iterator<Item = PathBuf> {
        let named = [&self.entry.source, &self.entry.binary].into_iter();
        named
            .chain(&self.entry.includes)
            .filter_map(|path| self.on_disk(path))
    }

    fn exists(&self, path: &Path) -> bool {
        self.on_disk(path)
            .map_or(bundled(path).is_some(), |path| path.is_file())
    }

    fn on_disk(&self, path: &Path) -> Option<PathBuf> {
        match &self.files {
            Files::Bundled => None,
            Files::In(folder) => Some(folder.join(path)),
        }
    }
}

fn bundled(path: &Path) -> Option<&'static [u8]> {
    let file = BUNDLED.iter().find(|(name, _)| Path::new(name) == path);
    file.map(|(_, bytes)| *bytes)
}

/// A source without what editors and hosts add: a byte-order mark, CRs, closing blanks and NULs.
pub(super) fn plain_text(bytes: &[u8]) -> String {
    let text = crate::text::decode(bytes);
    let blank = |c: char| c.is_ascii_whitespace() || c == '\0';
    text.trim_end_matches(blank).to_owned()
}
