//! A partition: a few compute units and the caches that they share, run cycle by cycle.

use std::collections::VecDeque;

use mem_hier::{ClusterCaches, Port};
use sim_base::{Cycle, NEVER, set_bits};

use super::shard::Epoch;
use crate::Config;
use crate::cu::{Agenda, ComputeUnit, Env, SPAN, Shared, Token, Workspace};
use crate::dispatch::GroupStart;

#[repr(align(128))] // Clusters belong to different threads: keep them off each other's cache lines.
pub(super) struct Cluster {
    pub cus: Vec<ComputeUnit>,
    pub shared: Shared,
    pub arriving: VecDeque<GroupStart>,
    /// The earliest wake of its compute units.
    wake: Cycle,
}

impl AsMut<ClusterCaches> for Cluster {
    fn as_mut(&mut self) -> &mut ClusterCaches {
        &mut self.shared.caches
    }
}

impl Cluster {
    pub fn new(config: &Config, caches: ClusterCaches, first_cu: usize, cus: usize) -> Self {
        Self {
            cus: (0..cus)
                .map(|index| ComputeUnit::new(config, index, first_cu + index))
                .collect(),
            shared: Shared::new(caches),
            arriving: VecDeque::new(),
            wake: NEVER,
        }
    }

    pub fn start_launch(&mut self, now: Cycle, invalidate: bool) {
        self.cus.iter_mut().for_each(|cu| cu.start_launch(now));
        if invalidate {
            let vector = (0..self.cus.len()).map(Port::Vector);
            for port in vector.chain([Port::Scalar, Port::Instruction]) {
                self.shared.caches.invalidate(port, now);
            }
        }
    }

    #[inline]
    pub fn next_wake(&self) -> Cycle {
        self.wake.min(next_news(&self.shared, &self.arriving))
    }

    #[inline]
    pub fn commit(&mut self, memory: &mut [u8]) {
        if std::mem::take(&mut self.shared.has_writes) {
            self.cus.iter_mut().for_each(|cu| cu.commit(memory));
        }
    }

    pub fn is_idle(&self) -> bool {
        let Shared {
            caches,
            fetches,
            scalar_loads,
            ..
        } = &self.shared;
        caches.is_idle() && fetches.is_empty() && scalar_loads.is_empty()
    }

    /// Runs the cycles of an epoch in which anything happens, or all of them. Says how many.
    pub fn run(&mut self, epoch: &Epoch, workspace: &mut Workspace) -> u32 {
        let Epoch {
            cycles: ref epoch,
            every_cycle,
            job,
            memory,
        } = *epoch;
        let mut visited = 0;
        let mut start = if every_cycle {
            epoch.start
        } else {
            self.next_wake()
        };
        while start < epoch.end {
            let Self {
                cus,
                shared,
                arriving,
                ..
            } = self;
            let (ops, agenda) = (&job.code.ops, Agenda::starting_at(start));
            let mut env = Env {
                now: start,
                job,
                ops,
                memory,
                shared,
                workspace,
                agenda,
            };
            cus.iter().for_each(|cu| cu.announce(&mut env.agenda));
            let (end, mut news) = (epoch.end.min(start + SPAN), start);
            while env.now < end {
                if news <= env.now || every_cycle {
                    hear_news(cus, arriving, every_cycle, &mut env);
                }
                for cu in set_bits(env.agenda.due(env.now)) {
                    cus[cu].tick(&mut env);
                }
                env.agenda.finish(env.now);
                visited += 1;
                news = next_news(env.shared, arriving);
                env.now = if every_cycle {
                    env.now + 1
                } else {
                    news.min(env.agenda.first())
                };
            }
            self.wake = cus
                .iter()
                .map(ComputeUnit::next_wake)
                .fold(NEVER, Cycle::min);
            start = if every_cycle { end } else { self.next_wake() };
        }
        visited
    }
}

#[inline]
fn next_arrival(arriving: &VecDeque<GroupStart>) -> Cycle {
    arriving.front().map_or(NEVER, |start| start.arrival)
}

/// When anything next reaches the compute units from outside.
#[inline]
fn next_news(shared: &Shared, arriving: &VecDeque<GroupStart>) -> Cycle {
    let queues = shared.fetches.retry.min(shared.scalar_loads.retry);
    queues
        .min(shared.caches.next_wake())
        .min(next_arrival(arriving))
}

/// Delivers the network's answers, offers again what the caches had refused, and starts
/// work-groups.
#[inline(never)]
fn hear_news(
    cus: &mut [ComputeUnit],
    arriving: &mut VecDeque<GroupStart>,
    every_cycle: bool,
    env: &mut Env,
) {
    let (now, agenda) = (env.now, &mut env.agenda);
    let Shared {
        caches,
        fetches,
        scalar_loads,
        ..
    } = env.shared;
    let mut receive = |token: Token, time| cus[token.cu()].receive(token, time, agenda);
    let heard = caches.advance(now, |token, time| receive(Token(token), time));
    for queue in [fetches, scalar_loads] {
        if !queue.is_empty() && (heard.shared() || every_cycle || queue.retry <= now) {
            queue.drain(caches, now, &mut receive);
        }
    }
    for cu in heard.compute_units() {
        cus[cu].retry_blocked(now, agenda);
    }
    while next_arrival(arriving) <= now {
        let start = arriving.pop_front().expect("one has arrived");
        cus[start.cu].start_group(start.group, env);
    }
    if every_cycle {
        cus.iter_mut()
            .for_each(|cu| cu.wake_everything(now, &mut env.agenda));
    }
}
