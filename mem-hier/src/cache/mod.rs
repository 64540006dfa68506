//! A cache of any level: tags, MSHRs, banks and policies. It holds no data and sends no messages;
//! its owner gives it the next level as a [`Below`].

mod mshrs;
mod prefetch;
mod replacement;
mod tags;

use sim_base::Cycle;

pub use prefetch::PrefetchPolicy;
pub use replacement::ReplacementPolicy;

use crate::config::{CacheSpec, WritePolicy};
use crate::counters::CacheCounters;
use mshrs::{Mshrs, Waiters};
use prefetch::Prefetcher;
use tags::{Place, Replaced, Room, Tags, Written, flag};

/// The next level, at the time of an access.
pub(crate) trait Below {
    fn now(&self) -> Cycle;
    fn can_fetch(&self) -> bool;
    fn can_write(&self) -> bool;

    /// Asks for a line, and says in how many parts it will come; each goes to [`Cache::fill`].
    fn fetch(&mut self, line: u64, mshr: u16) -> u8;

    /// Takes a written line that leaves the cache.
    fn write_back(&mut self, line: u64, words: u64);
}

/// What became of an access.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Lookup {
    /// The cache has served it.
    Done,
    /// It waits for a fetch.
    Waiting,
    /// The owner must pass it on to the next level, which has room.
    Forward,
    /// Refused; nothing has changed.
    Blocked,
}

const MOST_BANKS: usize = 64;

/// `W` is what the owner needs to answer an access that had to wait.
#[repr(C)]
pub(crate) struct Cache<W> {
    prefetcher: Option<Box<dyn Prefetcher>>,
    ideal: bool,
    bypass: bool,
    write_policy: WritePolicy,
    bank_mask: u8,
    tags: Tags,
    mshrs: Mshrs<W>,
    pub counters: CacheCounters,
    bank_free: [Cycle; MOST_BANKS],
    wanted: Vec<u64>,
}

impl<W: Copy + Default> Cache<W> {
    pub fn new(spec: &CacheSpec, seed: u64) -> Self {
        let prefetches = spec.prefetcher != PrefetchPolicy::Off && !spec.bypass;
        Self {
            prefetcher: prefetches.then(|| spec.prefetcher.build(spec.prefetch_degree)),
            ideal: spec.ideal,
            bypass: spec.bypass,
            write_policy: spec.write_policy,
            bank_mask: spec.banks as u8 - 1,
            tags: Tags::new(spec, seed),
            mshrs: Mshrs::new(spec.mshrs),
            counters: CacheCounters::default(),
            bank_free: [0; MOST_BANKS],
            wanted: Vec::new(),
        }
    }

    /// The mask of a whole line's words.
    #[inline(always)]
    pub fn all_words(&self) -> u64 {
        self.tags.all_words
    }

    #[inline(always)]
    fn bank(&self, line: u64) -> usize {
        usize::from(line as u8 & self.bank_mask) % MOST_BANKS
    }

    /// When the bank of `line` can take an access.
    #[inline(always)]
    pub fn bank_free(&self, line: u64) -> Cycle {
        self.bank_free[self.bank(line)]
    }

    #[inline(always)]
    pub fn hold_bank(&mut self, line: u64, from: Cycle, cycles: Cycle) {
        self.bank_free[self.bank(line)] = from + cycles;
        self.counters.bank_cycles += cycles;
    }

    /// Looks for `words` of a line. A `coherent` read goes past the cache.
    #[inline(always)]
    pub fn read(
        &mut self,
        line: u64,
        words: u64,
        coherent: bool,
        waiter: W,
        below: &mut impl Below,
    ) -> Lookup {
        if self.ideal {
            self.counters.hits += 1;
            return Lookup::Done;
        }
        if coherent | self.bypass {
            return self.read_past(line, waiter, below);
        }
        let set = self.tags.set_of(line);
        let found = self.tags.find(set, line);
        if let Some(place) = found {
            let flags = *self.tags.flags(place);
            let lookup = if flags & flag::WHOLE != 0 || words & !self.tags.words(place, flags) == 0
            {
                self.counters.hits += 1;
                Lookup::Done
            } else if flags & flag::FILLING != 0 {
                self.counters.merged += 1;
                self.mshrs.merge(self.tags.mshr(place), waiter);
                Lookup::Waiting
            } else {
                return self.read_rest(place, line, waiter, below);
            };
            self.tags.reuse(place);
            if flags & flag::PREFETCHED != 0 {
                *self.tags.flags(place) &= !flag::PREFETCHED;
                self.counters.useful_prefetches += 1;
                self.prefetch(line, below);
            }
            return lookup;
        }
        if !self.can_fetch(below) {
            return Lookup::Blocked;
        }
        self.read_miss(set, line, waiter, below)
    }

    #[inline(never)]
    fn read_miss(&mut self, set: u32, line: u64, waiter: W, below: &mut impl Below) -> Lookup {
        let Some(room) = self.room(set, below) else {
            return Lookup::Blocked;
        };
        let place = self.insert(room, line, below);
        self.miss(line, place, waiter, below)
    }

    /// Fetches a line of which only some other words are here, having been written.
    #[inline(never)]
    fn read_rest(&mut self, place: Place, line: u64, waiter: W, below: &mut impl Below) -> Lookup {
        if !self.can_fetch(below) {
            return Lookup::Blocked;
        }
        self.tags.reuse(place);
        self.miss(line, place, waiter, below)
    }

    #[inline(always)]
    fn miss(&mut self, line: u64, place: Place, waiter: W, below: &mut impl Below) -> Lookup {
        self.counters.misses += 1;
        self.fetch(line, Some(place), Some(waiter), below);
        if self.prefetcher.is_some() {
            self.prefetch(line, below);
        }
        Lookup::Waiting
    }

    #[inline(never)]
    fn read_past(&mut self, line: u64, waiter: W, below: &mut impl Below) -> Lookup {
        if !self.can_fetch(below) {
            return Lookup::Blocked;
        }
        self.counters.misses += 1;
        self.fetch(line, None, Some(waiter), below);
        Lookup::Waiting
    }

    /// Writes `words` of a line. A `coherent` write does not stay in the cache.
    #[inline]
    pub fn write(
        &mut self,
        line: u64,
        words: u64,
        coherent: bool,
        below: &mut impl Below,
    ) -> Lookup {
        if self.ideal {
            self.counters.hits += 1;
            return Lookup::Done;
        }
        let set = self.tags.set_of(line);
        let found = self.tags.find(set, line);
        let keeps = !coherent && !self.bypass && self.write_policy != WritePolicy::WriteEvict;
        let holds_back = keeps && self.write_policy == WritePolicy::WriteBack;
        let allocates = found.is_none() && (holds_back || (keeps && words == self.all_words()));
        let room = if allocates {
            self.room(set, below)
        } else {
            None
        };
        let possible = match holds_back {
            true => found.is_some() || room.is_some(),
            false => below.can_write(),
        };
        if !possible {
            return Lookup::Blocked;
        }
        self.counters.hits += u64::from(found.is_some());
        self.counters.misses += u64::from(found.is_none());

        let place = match found {
            Some(place) if keeps => {
                self.tags.reuse(place);
                Some(place)
            }
            Some(place) => {
                self.remove(place, below);
                None
            }
            None => room.map(|room| self.insert(room, line, below)),
        };
        if let Some(place) = place {
            self.tags
                .add_words(place, words, if holds_back { flag::DIRTY } else { 0 });
            if holds_back {
                return Lookup::Done;
            }
        }
        self.counters.forwarded += 1;
        Lookup::Forward
    }

    /// An atomic that the next level performs, so that a copy here goes stale.
    pub fn pass_atomic(&mut self, line: u64, below: &mut impl Below) -> Lookup {
        if self.ideal {
            self.counters.hits += 1;
            return Lookup::Done;
        }
        if !below.can_write() {
            return Lookup::Blocked;
        }
        if let Some(place) = self.tags.find(self.tags.set_of(line), line) {
            self.remove(place, below);
        }
        self.counters.misses += 1;
        self.counters.forwarded += 1;
        Lookup::Forward
    }

    /// Whether there is room for the result of an atomic that is performed here.
    pub fn can_modify(&self, below: &impl Below) -> bool {
        (self.write_policy == WritePolicy::WriteBack && !self.bypass) || below.can_write()
    }

    /// An atomic was performed here, on a line just read. True if the owner must pass the result on.
    pub fn modify(&mut self, line: u64) -> bool {
        let found = self.tags.find(self.tags.set_of(line), line);
        match found {
            _ if self.ideal => false,
            Some(place) if self.write_policy == WritePolicy::WriteBack => {
                *self.tags.flags(place) |= flag::DIRTY;
                false
            }
            _ => {
                self.counters.forwarded += 1;
                true
            }
        }
    }

    /// A part of a fetched line has come. After the last, gives the accesses that waited.
    #[inline(always)]
    pub fn fill(&mut self, index: u16, now: Cycle) -> Option<Waiters<W>> {
        let (place, waiters) = self.mshrs.fill(index)?;
        self.counters.fetch_cycles = self.counters.fetch_cycles.wrapping_add(now);
        if let Some(place) = place {
            self.tags.finish_fill(place);
        }
        Some(waiters)
    }

    #[inline(always)]
    pub fn next_waiter(&mut self, waiters: &mut Waiters<W>) -> Option<W> {
        self.mshrs.next(waiters)
    }

    /// Drops every line but those on their way, and writes back the written ones.
    pub fn invalidate(&mut self, below: &mut impl Below) {
        let counters = &mut self.counters;
        self.tags.clear(|line| Self::save(line, counters, below));
    }

    /// Puts a whole line in the cache, taking no time and counting nothing.
    pub fn warm(&mut self, line: u64, written: bool) {
        let set = self.tags.set_of(line);
        let Some(room) = self.tags.room(set).filter(|_| !self.ideal && !self.bypass) else {
            return;
        };
        let found = self.tags.find(set, line);
        let place = found.inspect(|&place| self.tags.reuse(place));
        let place = place.unwrap_or_else(|| self.tags.insert(room, line).0);
        let is_dirty = written && self.write_policy == WritePolicy::WriteBack;
        *self.tags.flags(place) |= flag::WHOLE | if is_dirty { flag::DIRTY } else { 0 };
    }

    pub fn fetching(&self) -> usize {
        self.mshrs.in_use()
    }

    pub fn accesses(&self) -> u64 {
        self.counters.reads + self.counters.writes + self.counters.atomics
    }

    /// No line may be on its way, as its time is counted from both ends.
    pub fn take_counters(&mut self) -> CacheCounters {
        debug_assert_eq!(self.fetching(), 0);
        self.counters.accesses = self.accesses();
        std::mem::take(&mut self.counters)
    }

    #[inline]
    fn can_fetch(&self, below: &impl Below) -> bool {
        self.mshrs.has_room() && below.can_fetch()
    }

    /// Room for a victim is needed before one is chosen, since choosing changes a policy's state.
    #[inline(always)]
    fn room(&self, set: u32, below: &impl Below) -> Option<Room> {
        let can_save = self.write_policy != WritePolicy::WriteBack || below.can_write();
        self.tags.room(set).filter(|_| can_save)
    }

    #[inline(always)]
    fn insert(&mut self, room: Room, line: u64, below: &mut impl Below) -> Place {
        let (place, replaced) = self.tags.insert(room, line);
        self.counters.evictions += u64::from(!matches!(replaced, Replaced::Nothing));
        if let Replaced::Written(victim) = replaced {
            Self::save(victim, &mut self.counters, below);
        }
        place
    }

    fn remove(&mut self, place: Place, below: &mut impl Below) {
        if let Some(line) = self.tags.remove(place) {
            Self::save(line, &mut self.counters, below);
        }
    }

    #[inline]
    fn save(line: Written, counters: &mut CacheCounters, below: &mut impl Below) {
        counters.writebacks += 1;
        below.write_back(line.number, line.words);
    }

    #[inline(always)]
    fn fetch(&mut self, line: u64, place: Option<Place>, first: Option<W>, below: &mut impl Below) {
        self.counters.fetches += 1;
        self.counters.fetch_cycles = self.counters.fetch_cycles.wrapping_sub(below.now());
        let (index, mshr) = self.mshrs.open(place, first);
        mshr.parts = below.fetch(line, index);
        if let Some(place) = place {
            self.tags.start_fill(place, line, index);
        }
    }

    #[inline(never)]
    fn prefetch(&mut self, after: u64, below: &mut impl Below) {
        let mut wanted = std::mem::take(&mut self.wanted);
        if let Some(prefetcher) = &mut self.prefetcher {
            prefetcher.observe(after, &mut wanted);
        }
        for line in wanted.drain(..) {
            let set = self.tags.set_of(line);
            let absent = self.tags.find(set, line).is_none();
            if absent
                && self.can_fetch(below)
                && let Some(room) = self.room(set, below)
            {
                self.counters.prefetches += 1;
                let place = self.insert(room, line, below);
                *self.tags.flags(place) |= flag::PREFETCHED;
                self.fetch(line, Some(place), None, below);
            }
        }
        self.wanted = wanted;
    }
}
