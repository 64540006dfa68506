//! `FILE.partial`: the folder in which a capture is gathered. It lies beside the capture, where there
//! is room for what that will hold.

use std::fs::{self, DirBuilder, File, TryLockError};
use std::io::{self, ErrorKind};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};

const LOCK: &str = "gsim.lock";
const WORK: &str = "gsim.work";

/// Removed when it is dropped. What a kill leaves goes with the next capture to the same file.
pub struct Scratch {
    folder: PathBuf,
    work: PathBuf,
    _lock: File,
}

impl Scratch {
    /// The emptied folder for the capture `out`; `None` if another gsim is using it.
    pub fn claim(out: &Path) -> Result<Option<Self>> {
        Self::try_claim(out).with_context(|| format!("{}: cannot be written", out.display()))
    }

    fn try_claim(out: &Path) -> io::Result<Option<Self>> {
        let mut name = std::path::absolute(out)?.into_os_string();
        name.push(".partial");
        let folder = PathBuf::from(name);
        match fs::create_dir(&folder) {
            Err(error) if error.kind() != ErrorKind::AlreadyExists => return Err(error),
            _ => {}
        }
        let lock = File::create(folder.join(LOCK))?;
        // Some cluster file systems have no locks, and give another error.
        if matches!(lock.try_lock(), Err(TryLockError::WouldBlock)) {
            return Ok(None);
        }
        let scratch = Self {
            work: folder.join(WORK),
            folder,
            _lock: lock,
        };
        if scratch.work.exists() {
            fs::remove_dir_all(&scratch.work)?;
        }
        let mut builder = DirBuilder::new();
        builder
            .recursive(true)
            .mode(0o700)
            .create(scratch.parts())?;
        Ok(Some(scratch))
    }

    /// A folder for the run's results, which nobody wants.
    pub fn path(&self) -> &Path {
        &self.work
    }

    /// A folder for each process's records.
    pub fn parts(&self) -> PathBuf {
        self.work.join("parts")
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        // Only gsim's own files go, in case the folder was the user's.
        let _ = fs::remove_dir_all(&self.work);
        let _ = fs::remove_file(self.folder.join(LOCK));
        let _ = fs::remove_dir(&self.folder);
    }
}
