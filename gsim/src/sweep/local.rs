//! Runs points on this computer, several at a time.

use std::fs;

use anyhow::{Context, Result};
use sim_base::Rng;
use sim_io::results::Status;

use super::progress::Progress;
use super::{Plan, Point, Store};
use crate::parallel;
use crate::ui::Ui;

/// Holds the points that are running. Whatever is in it at the start was left by a kill.
const SCRATCH: &str = ".running";

/// Returns when all points are recorded, on a request to stop, or once results cannot be saved.
pub fn run(plan: &Plan, store: &Store, points: &[Point], jobs: usize, ui: Ui) -> Result<()> {
    let scratch = store.folder().join(SCRATCH);
    let _ = fs::remove_dir_all(&scratch);
    fs::create_dir_all(&scratch).with_context(|| format!("cannot make {}", scratch.display()))?;

    let progress = Progress::new(points.len(), ui);
    let run_point = |&point: &Point| -> Result<()> {
        let attempt = Store::attempt(plan, point, &scratch)?;
        if attempt.record.outcome.status != Status::Interrupted {
            store.keep(&attempt)?;
            if let Some(error) = &attempt.record.outcome.error {
                let first_line = error.lines().next().unwrap_or_default();
                progress.note(format_args!("{}: {first_line}", plan.name(point)));
            }
            progress.advance(1);
        }
        Ok(())
    };
    let result = parallel::map(&shuffled(points), jobs, run_point).map(drop);
    let _ = fs::remove_dir_all(&scratch);
    result.context("the sweep stopped; its finished points are kept, so run it again to go on")
}

/// Mixes long and short workloads, which makes the time left a fair guess from the start.
pub(super) fn shuffled(points: &[Point]) -> Vec<Point> {
    let mut rng = Rng::new(points.len() as u64);
    let mut points = points.to_vec();
    points.sort_by_cached_key(|_| rng.next_u64());
    points
}
