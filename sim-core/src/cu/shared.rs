//! What the compute units of a cluster share.

use std::collections::VecDeque;

use isa_si::Footprint;
use mem_hier::{ClusterCaches, Outcome, Port, Request};
use sim_base::{Cycle, NEVER};

use super::agenda::Agenda;
use super::costs::Costs;
use super::execution::Storage;
use super::token::Token;
use crate::dispatch::WaveEnd;
use crate::job::Job;
use crate::{Config, Error};

/// Requests that wait for a cache that several compute units use; first come, first served.
pub(crate) struct PortQueue {
    port: Port,
    waiting: VecDeque<Request>,
    /// When to offer the first again; `NEVER` if only an answer from the network can help.
    pub retry: Cycle,
}

impl PortQueue {
    fn new(port: Port) -> Self {
        Self {
            port,
            waiting: VecDeque::new(),
            retry: NEVER,
        }
    }

    /// Gives the time of the answer if it is known now; otherwise the token comes back later.
    #[inline]
    pub(super) fn offer(
        &mut self,
        caches: &mut ClusterCaches,
        now: Cycle,
        request: Request,
    ) -> Option<Cycle> {
        if self.waiting.is_empty() {
            match caches.access(self.port, now, request) {
                Outcome::Ready(time) => return Some(time),
                Outcome::Pending => return None,
                Outcome::Busy(time) => self.retry = time,
                Outcome::Blocked => {}
            }
        }
        self.waiting.push_back(request);
        None
    }

    pub fn drain(
        &mut self,
        caches: &mut ClusterCaches,
        now: Cycle,
        mut done: impl FnMut(Token, Cycle),
    ) {
        self.retry = NEVER;
        while let Some(&request) = self.waiting.front() {
            match caches.access(self.port, now, request) {
                Outcome::Ready(time) => done(Token(request.token), time),
                Outcome::Pending => {}
                Outcome::Busy(time) => return self.retry = time,
                Outcome::Blocked => return,
            }
            self.waiting.pop_front();
        }
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.waiting.is_empty()
    }
}

pub(crate) struct Shared {
    pub caches: ClusterCaches,
    pub fetches: PortQueue,
    pub scalar_loads: PortQueue,
    /// For the dispatcher.
    pub ended: Vec<WaveEnd>,
    /// Whether a compute unit has writes to commit.
    pub has_writes: bool,
    /// The first fault, and its time.
    pub fault: Option<(Cycle, Error)>,
}

impl Shared {
    pub fn new(caches: ClusterCaches) -> Self {
        Self {
            caches,
            fetches: PortQueue::new(Port::Instruction),
            scalar_loads: PortQueue::new(Port::Scalar),
            ended: Vec::new(),
            has_writes: false,
            fault: None,
        }
    }
}

/// Working storage, which no result depends on. One for each thread stays in the host's cache.
pub(crate) struct Workspace {
    pub(super) storage: Storage,
    pub(super) footprint: Footprint,
    pub(super) costs: Costs,
}

impl Workspace {
    pub fn new(config: &Config) -> Self {
        Self {
            storage: Storage::default(),
            footprint: Footprint::default(),
            costs: Costs::new(config),
        }
    }
}

/// Everything outside a compute unit that a cycle can touch.
pub(crate) struct Env<'a> {
    pub now: Cycle,
    pub job: &'a Job<'a>,
    pub ops: &'a [super::Op],
    pub memory: &'a [u8],
    pub shared: &'a mut Shared,
    pub workspace: &'a mut Workspace,
    pub agenda: Agenda,
}
