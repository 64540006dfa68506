//! The folder that results go to.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use sim_io::results::{JSON_FILE, Outcome, Status};
use sim_io::run::RunFolder;

use crate::ui::Ui;

pub const DEFAULT_PARENT: &str = "gsim-out";

/// Saves the launches of runs in `folder` that could not save them: in `folder` itself, or in a
/// new `recovered-N` if it has results already.
pub fn recover(folder: &Path, ui: Ui) -> Result<()> {
    for journals in RunFolder::abandoned_in(folder) {
        let beside = (folder.join(JSON_FILE).exists())
            .then(|| OutputFolder::numbered(folder, "recovered"))
            .transpose()?;
        let out = beside.as_ref().map_or(folder, OutputFolder::path);
        save_abandoned(
            journals,
            out,
            "gsim ended before it had saved these results",
            0.0,
        )?;
        ui.note(format_args!(
            "{}: recovered the launches of an unfinished run",
            out.display()
        ));
    }
    Ok(())
}

/// Turns the journals of a run that gsim did not see to its end into results and a report.
pub fn save_abandoned(journals: RunFolder, out: &Path, why: &str, seconds: f64) -> Result<()> {
    let outcome = Outcome::new(Status::Interrupted, Some(why.into()));
    let results = journals.save(out, outcome, seconds)?;
    journals.remove();
    report::write_run(&results, out)?;
    Ok(())
}

/// An output folder. One that gsim made is removed again if nothing was put in it.
pub struct OutputFolder {
    path: PathBuf,
    /// The folders that were made, the innermost first.
    made: Vec<PathBuf>,
}

impl OutputFolder {
    /// The `chosen` folder, or else `gsim-out/NAME-N` with a number that no other run has.
    pub fn create(chosen: Option<&Path>, name: &str) -> Result<Self> {
        let Some(folder) = chosen else {
            return Self::numbered(Path::new(DEFAULT_PARENT), name);
        };
        let made = missing_folders(folder);
        fs::create_dir_all(folder).with_context(|| cannot_make(folder))?;
        Ok(Self {
            path: folder.into(),
            made,
        })
    }

    fn numbered(folder: &Path, name: &str) -> Result<Self> {
        let (blame, mut made) = (|| cannot_make(folder), missing_folders(folder));
        let prefix = format!("{}-", name.replace('/', "_"));
        let taken = fs::read_dir(folder)
            .into_iter()
            .flatten()
            .flatten()
            .filter_map(|entry| {
                entry
                    .file_name()
                    .to_str()?
                    .strip_prefix(&prefix)?
                    .parse::<u32>()
                    .ok()
            });
        let mut number = u64::from(taken.max().unwrap_or(0)) + 1;
        loop {
            fs::create_dir_all(folder).with_context(blame)?;
            let path = folder.join(format!("{prefix}{number}"));
            match fs::create_dir(&path) {
                // Another run took the number, or tidied the parent away.
                Err(error) if error.kind() == ErrorKind::AlreadyExists => number += 1,
                Err(error) if error.kind() == ErrorKind::NotFound && !folder.exists() => {}
                other => {
                    other.with_context(blame)?;
                    made.insert(0, path.clone());
                    return Ok(Self { path, made });
                }
            }
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }
}

fn missing_folders(folder: &Path) -> Vec<PathBuf> {
    let is_missing = |path: &&Path| !path.as_os_str().is_empty() && !path.exists();
    let missing = folder.ancestors().take_while(is_missing);
    missing.map(PathBuf::from).collect()
}

fn cannot_make(folder: &Path) -> String {
    let folder = folder.display();
    format!("cannot make the folder {folder}; choose another with --out")
}

impl Drop for OutputFolder {
    fn drop(&mut self) {
        // This fails, as it should, at the first folder that is not empty.
        let _ = self.made.iter().try_for_each(fs::remove_dir);
    }
}
