//! The engine without timing.
//!
//! Work-groups are shared out among a fixed number of runners. In a round, each runner works on
//! its own, reading device memory and logging its writes; then the logs are committed in order.
//! No choice depends on the host, so any number of threads gives the same results.

mod runner;
mod warming;

use sim_base::Cycle;

use self::runner::{Assignment, Runner};
use crate::check::Findings;
use crate::job::Job;
use crate::memory::DeviceMemory;
use crate::pool::Pool;
use crate::timing::TimingEngine;
use crate::{Config, Error, Finding, Progress, spin};

const RUNNERS: u64 = 16;
/// Most neighbouring work-groups that a runner takes together, which suits the host's caches.
const LONGEST_CHUNK: u64 = 16;
/// A round with fewer instructions than this is not worth waking other threads for.
const PARALLEL_INSTRUCTIONS: u64 = 2_000;
/// Instructions with no work-group finishing before the first look for a deadlock.
const SPIN_CHECK_INSTRUCTIONS: u64 = 1 << 22;

#[derive(Default)]
pub(crate) struct FunctionalEngine {
    runners: Vec<Runner>,
}

pub(crate) struct Totals {
    pub instructions: u64,
    /// What counts against the cycle limit.
    pub nominal_cycles: Cycle,
    pub findings: Vec<Finding>,
}

impl FunctionalEngine {
    /// Runs `job`, and leaves what it touched in the L2 of `caches`.
    pub fn run(
        &mut self,
        job: &Job,
        config: &Config,
        memory: &mut DeviceMemory,
        pool: &mut Pool,
        progress: &Progress,
        mut caches: Option<&mut TimingEngine>,
    ) -> Result<Totals, Error> {
        let compute_units = u64::from(config.gpu.compute_units);
        let runners = self.assign(
            job,
            compute_units,
            caches.as_ref().map(|_| config.l2.line.0),
        );
        let busy_units = compute_units.min(job.groups).max(1);
        let (mut instructions, mut groups_done) = (0, 0);
        let mut spin_check = spin::Schedule::new(SPIN_CHECK_INSTRUCTIONS);
        let mut parallel = job.groups >= RUNNERS * 4;
        while groups_done < job.groups {
            let bytes = memory.bytes();
            let run_round = |runner: &mut Runner| runner.run_round(job, bytes);
            if parallel {
                pool.for_each(runners, run_round);
            } else {
                runners.iter_mut().for_each(run_round);
            }
            let before = instructions;
            (instructions, groups_done) = (0, 0);
            for runner in runners.iter_mut() {
                runner.commit(memory.bytes_mut(), caches.as_deref_mut())?;
                instructions += runner.instructions;
                groups_done += runner.groups_done;
            }
            parallel = runners.len() > 1 && instructions - before >= PARALLEL_INSTRUCTIONS;
            progress.update(groups_done, instructions);
            let places = || {
                runners
                    .iter()
                    .flat_map(|runner| runner.places(job))
                    .collect()
            };
            if instructions / busy_units > job.cycles_left {
                return Err(job.over_limit(places()));
            }
            if spin_check.is_due(instructions, groups_done)
                && runners
                    .iter()
                    .all(|runner| runner.is_stuck(job, memory.bytes_mut()))
            {
                return Err(job.deadlock(spin::CAUSE, places()));
            }
        }
        let mut findings = Findings::default();
        runners
            .iter_mut()
            .for_each(|runner| runner.take_findings(&mut findings));
        Ok(Totals {
            findings: findings.into_list(),
            instructions,
            nominal_cycles: instructions / busy_units,
        })
    }

    /// Work-groups that would be resident together on the machine are here too, as they may wait
    /// for each other.
    fn assign(&mut self, job: &Job, compute_units: u64, warm_line: Option<u64>) -> &mut [Runner] {
        let count = RUNNERS.min(job.groups);
        let resident = compute_units * u64::from(job.occupancy.groups_per_cu);
        let chunk = (job.groups / resident.max(RUNNERS * 8)).clamp(1, LONGEST_CHUNK);
        self.runners.resize_with(RUNNERS as usize, Runner::default);
        let runners = &mut self.runners[..count as usize];
        for (index, runner) in (0..).zip(runners.iter_mut()) {
            let most_resident = resident.div_ceil(count).next_multiple_of(chunk) as usize;
            let assignment = Assignment {
                next: index * chunk,
                chunk,
                runners: count,
                most_resident,
            };
            runner.start(assignment, warm_line);
        }
        runners
    }
}
