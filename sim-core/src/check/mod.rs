//! Finds mistakes in a kernel while it runs functionally.

mod bounds;
mod lds;
mod waits;

use std::collections::BTreeMap;

use isa_si::{AccessKind, Context, NamedRegisters, SCRATCH_BASE, Unit, Wavefront};
use serde::{Deserialize, Serialize};
use sim_base::set_bits;

pub(crate) use self::bounds::Bounds;
use self::lds::{LdsAccess, LdsShadow};
use self::waits::Scoreboard;
use crate::job::{Job, WaveId};
use crate::{LANES, WavefrontPlace};

/// What [`Options::check`](crate::Options::check) looks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Mistake {
    OutOfBounds,
    UninitialisedLds,
    LdsRace,
    SkippedBarrier,
    MissingWait,
}

impl Mistake {
    /// A few words that name it.
    pub fn title(self) -> &'static str {
        match self {
            Self::OutOfBounds => "access outside a buffer",
            Self::UninitialisedLds => "read of uninitialised LDS",
            Self::LdsRace => "LDS race",
            Self::SkippedBarrier => "barrier skipped by part of a work-group",
            Self::MissingWait => "register used before its s_waitcnt",
        }
    }
}

/// A mistake at one instruction, described for the first work-group that made it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Finding {
    pub mistake: Mistake,
    /// The work-item's global id.
    pub work_item: [u64; 3],
    /// What the work-item does, as the rest of a sentence about it.
    pub detail: String,
    pub place: WavefrontPlace,
    /// How many wavefront instructions made the mistake here.
    pub times: u64,
}

/// What every checker of a launch reads.
pub(crate) struct Rules {
    pub bounds: Bounds,
    registers: Vec<NamedRegisters>,
}

impl Rules {
    pub fn new(bounds: Bounds, program: &isa_si::Program) -> Self {
        let indices = 0..program.instructions().len() as u32;
        Self {
            bounds,
            registers: indices.map(|index| program.registers(index)).collect(),
        }
    }
}

/// Findings by instruction and kind, each with the number of the work-group that it describes.
#[derive(Default)]
pub(crate) struct Findings(BTreeMap<(u32, Mistake), (u64, Finding)>);

impl Findings {
    pub fn merge(&mut self, other: Self) {
        for (key, (group, mut finding)) in other.0 {
            match self.0.remove(&key) {
                Some((earlier, mut kept)) if earlier < group => {
                    kept.times += finding.times;
                    self.0.insert(key, (earlier, kept));
                }
                later => {
                    finding.times += later.map_or(0, |(_, dropped)| dropped.times);
                    self.0.insert(key, (group, finding));
                }
            }
        }
    }

    pub fn into_list(self) -> Vec<Finding> {
        self.0.into_values().map(|(_, finding)| finding).collect()
    }

    /// `detail` is worked out only the first time.
    fn add(
        &mut self,
        job: &Job,
        site: Site,
        mistake: Mistake,
        lane: usize,
        detail: impl FnOnce() -> String,
    ) {
        let describe = || {
            let work_item = job.work_item(site.id.group, site.id.wave * LANES as u32 + lane as u32);
            let place = job.place(site.id, site.pc, "");
            (
                site.id.group,
                Finding {
                    mistake,
                    work_item,
                    detail: detail(),
                    place,
                    times: 0,
                },
            )
        };
        self.0
            .entry((site.pc, mistake))
            .or_insert_with(describe)
            .1
            .times += 1;
    }
}

/// One execution of an instruction.
#[derive(Clone, Copy)]
pub(crate) struct Site {
    pub id: WaveId,
    pub pc: u32,
}

#[derive(Default)]
struct WaveState {
    /// The lanes that are work-items.
    lanes: u64,
    scoreboard: Scoreboard,
    /// The barrier that it waits at.
    barrier: Option<u32>,
}

/// Watches the work-groups of one slot, one after another.
#[derive(Default)]
pub(crate) struct GroupChecker {
    waves: Vec<WaveState>,
    lds: LdsShadow,
    pub findings: Findings,
}

impl GroupChecker {
    pub fn start_group(&mut self, waves: &[Wavefront], lds_bytes: usize) {
        let start = |wave: &Wavefront| WaveState {
            lanes: wave.exec(),
            ..WaveState::default()
        };
        self.waves = waves.iter().map(start).collect();
        self.lds.start_group(lds_bytes);
    }

    /// Call it after each instruction that did not fault.
    pub fn after(
        &mut self,
        job: &Job,
        rules: &Rules,
        site: Site,
        wave: &Wavefront,
        context: &Context,
    ) {
        let Some(access) = context.footprint.as_deref() else {
            return;
        };
        let state = &mut self.waves[site.id.wave as usize];
        let unit = context.program.instructions()[site.pc as usize].unit();
        let first_lane = set_bits(wave.exec()).next().unwrap_or(0);
        let mut report = |mistake, lane, detail: &dyn Fn() -> String| {
            self.findings.add(job, site, mistake, lane, detail)
        };

        if let Some(load) =
            state
                .scoreboard
                .step(site.pc, unit, &rules.registers[site.pc as usize], access)
        {
            report(Mistake::MissingWait, first_lane, &|| {
                format!(
                    "uses {} before waiting for the load at {}",
                    load.registers,
                    job.locate(load.pc)
                )
            });
        }
        let touches = matches!(
            access.kind,
            AccessKind::Load | AccessKind::Store | AccessKind::Atomic
        );
        match unit {
            Unit::Barrier => {
                state.barrier = Some(site.pc);
                if let Some(lane) = set_bits(state.lanes & !wave.exec()).next() {
                    report(Mistake::SkippedBarrier, lane, &|| {
                        "skips this barrier, which others reach".into()
                    });
                }
            }
            Unit::VectorMemory if touches && !access.image => {
                let private = SCRATCH_BASE..SCRATCH_BASE + job.scratch_per_wave();
                let stray = set_bits(access.lanes).find_map(|lane| {
                    let address = crate::cu::lane_address(access, lane);
                    let inside =
                        private.contains(&address) || rules.bounds.holds(address, access.bytes);
                    (!inside).then_some((lane, address))
                });
                if let Some((lane, address)) = stray {
                    report(Mistake::OutOfBounds, lane, &|| {
                        rules.bounds.describe(access, address)
                    });
                }
            }
            // A compiler may round a scalar load up to a power of two, so only its start counts.
            Unit::ScalarMemory
                if touches && access.lanes != 0 && !rules.bounds.holds(access.addresses[0], 1) =>
            {
                report(Mistake::OutOfBounds, first_lane, &|| {
                    rules.bounds.describe(access, access.addresses[0])
                });
            }
            Unit::Lds if touches => {
                let access = LdsAccess {
                    footprint: access,
                    site,
                    contents: context.lds,
                };
                for (mistake, problem) in self.lds.check(&access) {
                    report(mistake, problem.lane, &|| problem.describe(job, &access));
                }
            }
            _ => {}
        }
    }

    /// Call it when every wavefront of work-group `group` has reached a barrier or ended.
    pub fn open_barrier(&mut self, job: &Job, group: u64) {
        self.lds.pass_barrier();
        // Wavefronts that skip a barrier run on to a later one, so blame the first in the code.
        let Some(pc) = self.waves.iter().filter_map(|wave| wave.barrier).min() else {
            return;
        };
        if let Some((wave, state)) = (0..)
            .zip(&self.waves)
            .find(|(_, state)| state.barrier != Some(pc))
        {
            let site = Site {
                id: WaveId { group, wave },
                pc,
            };
            self.findings
                .add(job, site, Mistake::SkippedBarrier, 0, || {
                    match state.barrier {
                        Some(other) => format!(
                            "skips this barrier, and waits at the one at {}",
                            job.locate(other)
                        ),
                        None => "ends without reaching this barrier".into(),
                    }
                });
        }
        self.waves.iter_mut().for_each(|wave| wave.barrier = None);
    }
}

fn verb(kind: AccessKind) -> &'static str {
    match kind {
        AccessKind::Store => "writes",
        AccessKind::Atomic => "updates",
        _ => "reads",
    }
}
