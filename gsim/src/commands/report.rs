//! `gsim report`: a run's report and plots, from its saved results.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use report::{REPORT_FILE, Verdict};
use serde_json::json;
use sim_io::results::Results;
use sim_io::sweep::Sweep;

use crate::exit::Exit;
use crate::ui::{BOLD, Ui};

#[derive(clap::Args)]
#[command(after_help = "\
Example:
  gsim report gsim-out/hotspot-1")]
pub struct Args {
    /// The output folder of a run, or of one point of a sweep
    #[arg(value_name = "DIR")]
    folder: PathBuf,
}

pub fn run(args: Args, ui: Ui) -> Result<Exit> {
    let folder = match args.folder.parent() {
        Some(parent) if args.folder.is_file() => Path::new(".").join(parent),
        _ => args.folder,
    };
    if Sweep::is_in(&folder) {
        bail!(
            "{} holds a sweep; `gsim plot` draws its report",
            folder.display()
        );
    }
    crate::host::recover(&folder, ui)?;
    let verdicts = report::write_run(&Results::read(&folder)?, &folder)?;
    let page = folder.join(REPORT_FILE).display().to_string();
    if ui.json {
        ui.print_json(&json!({ "report": page, "verdicts": verdicts }))?;
    } else if !ui.quiet {
        verdicts
            .iter()
            .try_for_each(|verdict| ui.print(in_full(verdict)))?;
        ui.print(page)?;
    }
    Ok(Exit::SUCCESS)
}

fn in_full(
    Verdict {
        kernel, main, also, ..
    }: &Verdict,
) -> String {
    let mut text = format!(
        "{BOLD}{kernel}: {}{BOLD:#}\n  {}\n",
        main.headline, main.evidence
    );
    if let Some(line) = &main.line {
        text += &format!("  See {line}\n");
    }
    text += &format!("  {}\n", main.advice);
    for finding in also {
        text += &format!("  Also: {}. {}\n", finding.headline, finding.evidence);
    }
    text
}
