//! Several runs at a time.

use std::thread;

use anyhow::Result;
use crossbeam_queue::SegQueue;

use crate::signals;

/// Does `work` on `jobs` items at a time, and gives the results in the items' order. After an error
/// or a request to stop, no further item is begun.
pub fn map<T: Sync, R: Send>(
    items: &[T],
    jobs: usize,
    work: impl Fn(&T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let waiting = SegQueue::new();
    items.iter().enumerate().for_each(|item| waiting.push(item));
    let done = SegQueue::new();
    let serve = || {
        while let Some((index, item)) = waiting.pop().filter(|_| signals::stop_request().is_none())
        {
            let result = work(item);
            while result.is_err() && waiting.pop().is_some() {}
            done.push((index, result));
        }
    };
    thread::scope(|scope| (0..jobs.min(items.len())).for_each(|_| drop(scope.spawn(serve))));
    let mut done = Vec::from_iter(done);
    done.sort_by_key(|(index, _)| *index);
    done.into_iter().map(|(_, result)| result).collect()
}
