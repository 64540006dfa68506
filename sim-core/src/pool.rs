//! Host threads that share out a list of partitions, many thousand times a second.
//!
//! Each thread has its own share, so that a partition stays in one core's cache, and steals from
//! the others' when done. The caller never waits for a thread that has not begun, and works alone
//! for a while after the host has kept one from finishing, so an oversubscribed host costs little
//! more than one thread does.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicPtr, AtomicU64, AtomicUsize};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use crossbeam_utils::{Backoff, CachePadded};
use isa_si::FloatEnv;

/// Polls before an idle thread sleeps: longer than the serial step between two epochs.
const POLLS_BEFORE_SLEEP: u32 = 4_000;

/// Waiting this much longer than the caller worked means that the host took a thread's core away.
const LONG_WAIT: Duration = Duration::from_millis(1);
/// Such waits may take one part in this many of the time; beyond that the caller works alone.
const WAIT_SHARE: u32 = 20;
/// A quiet host also pauses a thread now and then.
const TOLERATED: Duration = Duration::from_millis(10);

/// Takes an item's number and the thread's.
type Task<'a> = &'a (dyn Fn(usize, usize) + Sync);

/// The items of one thread's share that nobody has begun: the first in the low half, one past the
/// last in the high half.
#[derive(Default)]
struct Share(AtomicU64);

impl Share {
    fn bounds(packed: u64) -> Option<(u32, u32)> {
        let (first, end) = (packed as u32, (packed >> 32) as u32);
        (first < end).then_some((first, end))
    }

    fn fill(&self, items: usize) {
        self.0.store((items as u64) << 32, Release);
    }

    fn take_first(&self) -> Option<usize> {
        let before = self
            .0
            .fetch_update(AcqRel, Acquire, |s| Self::bounds(s).map(|_| s + 1));
        before.ok().map(|packed| packed as u32 as usize)
    }

    fn take_last(&self) -> Option<usize> {
        let before = self
            .0
            .fetch_update(AcqRel, Acquire, |s| Self::bounds(s).map(|_| s - (1 << 32)));
        before.ok().map(|packed| (packed >> 32) as usize - 1)
    }
}

struct Shared {
    shares: Box<[CachePadded<Share>]>,
    /// Points to a [`Task`] on the caller's stack, while any item is unfinished.
    task: AtomicPtr<()>,
    unfinished: CachePadded<AtomicUsize>,
    panicked: AtomicBool,
    closing: AtomicBool,
}

impl Shared {
    /// Runs items until none is left to begin; says whether there were any.
    fn work(&self, thread: usize) -> bool {
        let threads = self.shares.len();
        let mut done = 0;
        for owner in (thread..threads).chain(0..thread) {
            let share = &self.shares[owner];
            let take = if owner == thread {
                Share::take_first
            } else {
                Share::take_last
            };
            while let Some(item) = take(share) {
                // SAFETY: this thread holds an unfinished item, so `run` has stored the pointer
                // and is still waiting, with the task alive on its stack.
                let task = unsafe { *self.task.load(Relaxed).cast::<Task>() };
                if catch_unwind(AssertUnwindSafe(|| task(item * threads + owner, thread))).is_err()
                {
                    self.panicked.store(true, Relaxed);
                }
                done += 1;
            }
        }
        if done > 0 {
            self.unfinished.fetch_sub(done, Release);
        }
        done > 0
    }

    fn serve(&self, thread: usize) {
        let _float_mode = FloatEnv::enter();
        let mut idle_polls = 0;
        while !self.closing.load(Relaxed) {
            if self.work(thread) {
                idle_polls = 0;
            } else if idle_polls < POLLS_BEFORE_SLEEP {
                idle_polls += 1;
                std::hint::spin_loop();
            } else {
                // A bare futex, which holds no lock that a forked child could inherit.
                thread::park();
                idle_polls = 0;
            }
        }
    }
}

pub(crate) struct Pool {
    shared: Arc<Shared>,
    /// Started at first need: many runs never have enough work for them.
    workers: Option<Vec<JoinHandle<()>>>,
    /// The [`debt`](Self::debt) at the latest long wait.
    lost: Duration,
    lost_at: Instant,
}

/// A slice whose elements are handed to different threads.
struct Elements<T>(*mut T);

// SAFETY: an element is used by one thread at a time, so it need only be `Send`.
unsafe impl<T: Send> Sync for Elements<T> {}

impl<T> Elements<T> {
    fn at(&self, index: usize) -> *mut T {
        self.0.wrapping_add(index)
    }
}

impl Pool {
    /// A pool of `threads`, counting the caller.
    pub fn new(threads: usize) -> Self {
        let shared = Shared {
            shares: (0..threads.max(1))
                .map(|_| CachePadded::default())
                .collect(),
            task: AtomicPtr::default(),
            unfinished: CachePadded::default(),
            panicked: AtomicBool::new(false),
            closing: AtomicBool::new(false),
        };
        Self {
            shared: Arc::new(shared),
            workers: None,
            lost: Duration::ZERO,
            lost_at: Instant::now(),
        }
    }

    pub fn threads(&self) -> usize {
        self.shared.shares.len()
    }

    /// Calls `on_first` on each of `first`, with the number of the thread, and `on_second` on each
    /// of `second`; on all threads if `parallel`. Put the larger jobs in `first`: threads steal
    /// from the end.
    pub fn for_each<A: Send, B: Send>(
        &mut self,
        parallel: bool,
        (first, on_first): (&mut [A], impl Fn(&mut A, usize) + Sync),
        (second, on_second): (&mut [B], impl Fn(&mut B) + Sync),
    ) {
        if !parallel || self.threads() == 1 || self.debt() > TOLERATED {
            first.iter_mut().for_each(|item| on_first(item, 0));
            second.iter_mut().for_each(on_second);
            return;
        }
        let (split, items) = (first.len(), first.len() + second.len());
        let (first, second) = (Elements(first.as_mut_ptr()), Elements(second.as_mut_ptr()));
        // SAFETY: `run` passes each index below `items` exactly once, and returns only when all
        // are done, so every element is borrowed once, within the slices' own borrow.
        self.run(items, &|index, thread| match index.checked_sub(split) {
            None => on_first(unsafe { &mut *first.at(index) }, thread),
            Some(index) => on_second(unsafe { &mut *second.at(index) }),
        });
    }

    /// The time lost to long waits, less their share of the time since.
    fn debt(&self) -> Duration {
        if self.lost.is_zero() {
            return Duration::ZERO;
        }
        self.lost
            .saturating_sub(self.lost_at.elapsed() / WAIT_SHARE)
    }

    fn run(&mut self, items: usize, task: Task) {
        let started = Instant::now();
        let shared = &self.shared;
        let threads = shared.shares.len();
        let workers = self.workers.get_or_insert_with(|| spawn_workers(shared));
        shared
            .task
            .store(std::ptr::from_ref(&task).cast_mut().cast(), Relaxed);
        shared.unfinished.store(items, Relaxed);
        for (thread, share) in shared.shares.iter().enumerate() {
            share.fill(items.saturating_sub(thread).div_ceil(threads));
        }
        workers.iter().for_each(|worker| worker.thread().unpark());
        shared.work(0);
        let (worked, backoff) = (started.elapsed(), Backoff::new());
        while shared.unfinished.load(Acquire) > 0 {
            backoff.snooze();
        }
        if backoff.is_completed() {
            let waited = started.elapsed() - worked;
            if waited > worked + LONG_WAIT {
                (self.lost, self.lost_at) = (self.debt() + waited, Instant::now());
            }
        }
        assert!(
            !self.shared.panicked.swap(false, Relaxed),
            "a simulation thread panicked"
        );
    }
}

/// A thread that the host refuses is not missed: the others steal its share.
fn spawn_workers(shared: &Arc<Shared>) -> Vec<JoinHandle<()>> {
    let spawn = |index| {
        let (shared, builder) = (Arc::clone(shared), thread::Builder::new());
        builder
            .name(format!("gsim-{index}"))
            .spawn(move || shared.serve(index))
            .ok()
    };
    (1..shared.shares.len()).filter_map(spawn).collect()
}

impl Drop for Pool {
    fn drop(&mut self) {
        self.shared.closing.store(true, Relaxed);
        for worker in self.workers.take().into_iter().flatten() {
            worker.thread().unpark();
            // A worker catches its tasks' panics, so there is nothing to pass on.
            let _ = worker.join();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_item_runs_once_a_round() {
        for threads in [1, 2, 3, 8] {
            let mut pool = Pool::new(threads);
            let (mut words, mut bytes) = ([0u32; 5], [0u8; 2]);
            for _ in 0..200 {
                pool.for_each(
                    true,
                    (&mut words, |n, _| *n += 1),
                    (&mut bytes, |n| *n += 1),
                );
            }
            assert_eq!((words, bytes), ([200; 5], [200; 2]));
        }
    }

    #[test]
    #[should_panic(expected = "a simulation thread panicked")]
    fn a_panic_reaches_the_caller() {
        Pool::new(2).for_each(
            true,
            (&mut [0, 1], |n, _| assert_eq!(*n, 0)),
            (&mut [(); 0], |_| ()),
        );
    }
}
