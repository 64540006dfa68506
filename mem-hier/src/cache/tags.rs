//! Which lines a cache holds.
//!
//! The host's caches decide how fast this is. So a way's state is two bytes, kept apart from its
//! line's number: a miss and a fill read nothing else, and test eight ways at once.

use sim_base::spread;

use super::replacement::{Geometry, Replacement};
use crate::config::CacheSpec;
use crate::support::{Divisor, low_bits, set_bits};

/// The flags of a way.
pub(super) mod flag {
    pub const USED: u8 = 1;
    /// It waits for its line, and cannot be evicted.
    pub const FILLING: u8 = 2;
    pub const DIRTY: u8 = 4;
    pub const PREFETCHED: u8 = 8;
    /// All of its words hold data, or only some that were written. It may have neither.
    pub const WHOLE: u8 = 16;
    pub const PARTIAL: u8 = 32;
}

const BLOCK: usize = 8;
const EACH_BYTE: u64 = 0x0101_0101_0101_0101;
const NUMBER_SHIFT: u32 = u16::BITS;

/// Eight ways of a set. Those past its last are for ever used and filling.
#[derive(Clone, Copy)]
#[repr(align(16))]
struct Block {
    /// A hash of each way's line, or 0 if it is empty.
    fingerprints: [u8; BLOCK],
    flags: [u8; BLOCK],
}

impl Block {
    /// The mask of the ways that lack `flag`.
    #[inline(always)]
    fn without(&self, flag: u8) -> u64 {
        let bytes = !u64::from_le_bytes(self.flags) >> flag.ilog2() & EACH_BYTE;
        bytes.wrapping_mul(0x0102_0408_1020_4080) >> 56
    }
}

/// One way of one set.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Place(u32);

impl Place {
    const WAY_BITS: u32 = 6;

    #[inline(always)]
    fn new(set: u32, way: usize) -> Self {
        Self(set << Self::WAY_BITS | way as u32)
    }

    #[inline(always)]
    fn set(self) -> usize {
        (self.0 >> Self::WAY_BITS) as usize
    }

    #[inline(always)]
    fn way(self) -> usize {
        (self.0 % (1 << Self::WAY_BITS)) as usize
    }
}

/// A written line that leaves the cache.
pub(super) struct Written {
    pub number: u64,
    pub words: u64,
}

/// What a line's way held before.
pub(super) enum Replaced {
    Nothing,
    Clean,
    Written(Written),
}

#[repr(C)]
pub(super) struct Tags {
    blocks: Vec<Block>,
    /// Each way's line number, and below it the MSHR that is filling it.
    lines: Vec<u64>,
    replacement: Box<dyn Replacement>,
    blocks_per_set: usize,
    ways: usize,
    sets: u64,
    /// The bits of a set number that a bank has to itself, and the bits that hashing may change:
    /// not the lowest, which choose the bank, since a set lies in one bank.
    fold: (u32, u64),
    /// The mask of a whole line's words.
    pub all_words: u64,
    /// Only if the number of sets is not a power of two.
    divisor: Option<Divisor>,
    /// The words of the ways that are [`flag::PARTIAL`].
    words: Vec<u64>,
    empty: bool,
}

impl Tags {
    pub fn new(spec: &CacheSpec, seed: u64) -> Self {
        let (sets, ways) = (spec.sets(), spec.ways as usize);
        let block = |first: usize| Block {
            fingerprints: [0; BLOCK],
            flags: std::array::from_fn(|way| {
                u8::from(first + way >= ways) * (flag::USED | flag::FILLING)
            }),
        };
        let set: Vec<_> = (0..ways).step_by(BLOCK).map(block).collect();
        let set_bits = sets
            .div_ceil(spec.banks as usize)
            .next_power_of_two()
            .ilog2();
        let is_hashed = spec.hash_sets && set_bits > 0;
        Self {
            blocks: set.repeat(sets),
            lines: vec![0; sets * ways],
            replacement: spec.replacement.build(&Geometry { sets, ways, seed }),
            blocks_per_set: set.len(),
            ways,
            sets: sets as u64,
            fold: (
                set_bits,
                if is_hashed {
                    !(u64::from(spec.banks) - 1)
                } else {
                    0
                },
            ),
            all_words: low_bits(spec.line.0 / 4),
            divisor: (!sets.is_power_of_two()).then(|| Divisor::new(sets as u64)),
            words: vec![0; sets * ways],
            empty: true,
        }
    }

    #[inline(always)]
    pub fn set_of(&self, mut number: u64) -> u32 {
        let (bits, changed) = self.fold;
        number ^= number >> bits & changed;
        number ^= number >> (2 * bits) & changed;
        match self.divisor {
            None => (number & (self.sets - 1)) as u32,
            Some(divisor) => divisor.divide(number & low_bits(40)).1 as u32,
        }
    }

    #[inline(always)]
    fn fingerprint(number: u64) -> u8 {
        spread(number, 7) as u8 | 0x80
    }

    #[inline(always)]
    fn blocks(&self, set: u32) -> &[Block] {
        let first = set as usize * self.blocks_per_set;
        &self.blocks[first..first + self.blocks_per_set]
    }

    #[inline(always)]
    fn block(&mut self, place: Place) -> &mut Block {
        &mut self.blocks[place.set() * self.blocks_per_set + place.way() / BLOCK]
    }

    #[inline(always)]
    fn index(&self, place: Place) -> usize {
        place.set() * self.ways + place.way()
    }

    #[inline(always)]
    pub fn flags(&mut self, place: Place) -> &mut u8 {
        &mut self.block(place).flags[place.way() % BLOCK]
    }

    /// The words that hold data, in a way that has these `flags`.
    #[inline(always)]
    pub fn words(&self, place: Place, flags: u8) -> u64 {
        match flags & (flag::WHOLE | flag::PARTIAL) {
            0 => 0,
            flag::PARTIAL => self.words[self.index(place)],
            _ => self.all_words,
        }
    }

    #[inline(always)]
    pub fn add_words(&mut self, place: Place, words: u64, more_flags: u8) {
        let flags = *self.flags(place);
        let words = words | self.words(place, flags);
        if words == self.all_words {
            *self.flags(place) = flags | flag::WHOLE | more_flags;
        } else {
            *self.flags(place) = flags | flag::PARTIAL | more_flags;
            let index = self.index(place);
            self.words[index] = words;
        }
    }

    /// The MSHR of a way that is [`flag::FILLING`].
    #[inline(always)]
    pub fn mshr(&self, place: Place) -> u16 {
        self.lines[self.index(place)] as u16
    }

    #[inline(always)]
    pub fn find(&self, set: u32, number: u64) -> Option<Place> {
        let wanted = u64::from(Self::fingerprint(number)) * EACH_BYTE;
        for (index, block) in self.blocks(set).iter().enumerate() {
            let difference = u64::from_le_bytes(block.fingerprints) ^ wanted;
            let equal_bytes = difference.wrapping_sub(EACH_BYTE) & !difference & (EACH_BYTE << 7);
            for bit in set_bits(equal_bytes) {
                let place = Place::new(set, index * BLOCK + bit / 8);
                if self.lines[self.index(place)] >> NUMBER_SHIFT == number {
                    return Some(place);
                }
            }
        }
        None
    }

    #[inline(always)]
    pub fn reuse(&mut self, place: Place) {
        self.replacement.reused(place.set(), place.way());
    }

    /// The ways of a set that can take a new line.
    #[inline(always)]
    pub fn room(&self, set: u32) -> Option<Room> {
        let (mut unused, mut settled) = (0, 0);
        for block in self.blocks(set).iter().rev() {
            unused = unused << BLOCK | block.without(flag::USED);
            settled = settled << BLOCK | block.without(flag::FILLING);
        }
        (settled != 0).then_some(Room {
            set,
            unused,
            settled,
        })
    }

    /// Gives a way to line `number`, with no words yet.
    #[inline(always)]
    pub fn insert(&mut self, room: Room, number: u64) -> (Place, Replaced) {
        let Room {
            set,
            unused,
            settled,
        } = room;
        let way = if unused == 0 {
            let way = self.replacement.victim(set as usize, settled);
            assert!(settled >> way & 1 == 1, "the victim is no candidate");
            way
        } else {
            self.empty = false;
            unused.trailing_zeros() as usize
        };
        self.replacement.inserted(set as usize, way);
        let place = Place::new(set, way);
        let block = self.block(place);
        block.fingerprints[way % BLOCK] = Self::fingerprint(number);
        let flags = std::mem::replace(&mut block.flags[way % BLOCK], flag::USED);
        let replaced = match self.written(place, flags) {
            Some(written) => Replaced::Written(written),
            None if unused == 0 => Replaced::Clean,
            None => Replaced::Nothing,
        };
        let index = self.index(place);
        self.lines[index] = number << NUMBER_SHIFT;
        (place, replaced)
    }

    #[inline(always)]
    fn written(&self, place: Place, flags: u8) -> Option<Written> {
        (flags & flag::DIRTY != 0).then(|| Written {
            number: self.lines[self.index(place)] >> NUMBER_SHIFT,
            words: self.words(place, flags),
        })
    }

    /// Holds the way of line `number` until `finish_fill`.
    #[inline(always)]
    pub fn start_fill(&mut self, place: Place, number: u64, mshr: u16) {
        *self.flags(place) |= flag::FILLING;
        let index = self.index(place);
        self.lines[index] = number << NUMBER_SHIFT | u64::from(mshr);
    }

    #[inline(always)]
    pub fn finish_fill(&mut self, place: Place) {
        let flags = self.flags(place);
        *flags = *flags & !flag::FILLING | flag::WHOLE;
    }

    /// Empties a way, unless it is waiting for its line.
    pub fn remove(&mut self, place: Place) -> Option<Written> {
        let (block, way) = (self.block(place), place.way() % BLOCK);
        let flags = block.flags[way];
        if flags & flag::FILLING != 0 {
            self.empty = false;
            return None;
        }
        (block.fingerprints[way], block.flags[way]) = (0, 0);
        self.written(place, flags)
    }

    /// Empties every way that is not waiting for its line.
    pub fn clear(&mut self, mut save: impl FnMut(Written)) {
        if std::mem::replace(&mut self.empty, true) {
            return;
        }
        for index in 0..self.blocks.len() {
            let used = u64::from_le_bytes(self.blocks[index].fingerprints) & EACH_BYTE << 7;
            for bit in set_bits(used) {
                let (set, block) = (index / self.blocks_per_set, index % self.blocks_per_set);
                self.remove(Place::new(set as u32, block * BLOCK + bit / 8))
                    .map(&mut save);
            }
        }
    }
}

/// Masks of a set's ways: the empty ones, and those that are not waiting for their line.
#[derive(Clone, Copy)]
pub(super) struct Room {
    set: u32,
    unused: u64,
    settled: u64,
}
