//! The lines that a cache is fetching, and the accesses that wait for each.

use super::tags::Place;
use crate::support::Slab;

const NONE: u32 = u32::MAX;

#[derive(Clone, Copy, Default)]
pub(super) struct Mshr<W> {
    first: W,
    place: Place,
    /// The latest of the accesses that joined the first. They form a ring.
    last_merged: u32,
    /// The parts of the line that are still to come.
    pub parts: u8,
    is_kept: bool,
    has_first: bool,
}

#[derive(Clone, Copy)]
struct Merged<W> {
    waiter: W,
    next: u32,
}

#[repr(C)]
pub(super) struct Mshrs<W> {
    slots: Slab<Mshr<W>>,
    limit: usize,
    merged: Vec<Merged<W>>,
    /// The first of a list of unused places in `merged`.
    free: u32,
}

impl<W: Copy + Default> Mshrs<W> {
    pub fn new(limit: u32) -> Self {
        Self {
            slots: Slab::default(),
            limit: limit as usize,
            merged: Vec::new(),
            free: NONE,
        }
    }

    #[inline]
    pub fn in_use(&self) -> usize {
        self.slots.in_use()
    }

    #[inline]
    pub fn has_room(&self) -> bool {
        self.in_use() < self.limit
    }

    /// `place` is none for a line that will not be kept, and `first` for a prefetch.
    #[inline(always)]
    pub fn open(&mut self, place: Option<Place>, first: Option<W>) -> (u16, &mut Mshr<W>) {
        let (index, mshr) = self.slots.acquire();
        *mshr = Mshr {
            first: first.unwrap_or_default(),
            place: place.unwrap_or_default(),
            last_merged: NONE,
            parts: 1,
            is_kept: place.is_some(),
            has_first: first.is_some(),
        };
        (index, mshr)
    }

    #[inline]
    pub fn merge(&mut self, index: u16, waiter: W) {
        let mut new = self.free;
        if let Some(unused) = self.merged.get(new as usize) {
            self.free = unused.next;
        } else {
            new = self.merged.len() as u32;
            self.merged.push(Merged { waiter, next: new });
        }
        let last = std::mem::replace(&mut self.slots[index].last_merged, new);
        let next = match self.merged.get_mut(last as usize) {
            Some(last) => std::mem::replace(&mut last.next, new),
            None => new,
        };
        self.merged[new as usize] = Merged { waiter, next };
    }

    /// Takes a part of a line. After the last, frees the MSHR, and gives where the line is kept
    /// and who waits for it.
    #[inline(always)]
    pub fn fill(&mut self, index: u16) -> Option<(Option<Place>, Waiters<W>)> {
        let mshr = &mut self.slots[index];
        if mshr.parts > 1 {
            mshr.parts -= 1;
            return None;
        }
        let waiters = Waiters {
            first: mshr.has_first.then_some(mshr.first),
            last_merged: mshr.last_merged,
        };
        let place = mshr.is_kept.then_some(mshr.place);
        self.slots.release(index);
        Some((place, waiters))
    }

    /// The next of `waiters`, in the order in which they came.
    #[inline(always)]
    pub fn next(&mut self, waiters: &mut Waiters<W>) -> Option<W> {
        waiters.first.take().or_else(|| {
            let last = waiters.last_merged;
            let oldest = self.merged.get(last as usize)?.next;
            let Merged { waiter, next } = self.merged[oldest as usize];
            self.merged[last as usize].next = next;
            self.merged[oldest as usize].next = std::mem::replace(&mut self.free, oldest);
            if oldest == last {
                waiters.last_merged = NONE;
            }
            Some(waiter)
        })
    }
}

/// The accesses that waited for a line. All must be taken.
#[must_use]
pub(crate) struct Waiters<W> {
    first: Option<W>,
    last_merged: u32,
}
