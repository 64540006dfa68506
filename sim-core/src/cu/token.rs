//! Names the wavefront and instruction that a cache's answer is for.

use crate::config::{MAX_CLUSTER_CUS, MAX_SIMDS, MAX_SLOTS};

const TAG_BITS: u32 = u16::BITS;
const SLOT_BITS: u32 = (MAX_SIMDS * MAX_SLOTS).ilog2();
const CU_BITS: u32 = MAX_CLUSTER_CUS.ilog2();

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    Vector,
    Scalar,
    Fetch,
}

#[derive(Clone, Copy)]
pub(crate) struct Token(pub u32);

impl Token {
    #[inline]
    pub(super) fn new(purpose: Purpose, cu: usize, slot: usize, tag: u16) -> Self {
        let owner = ((purpose as u32) << CU_BITS | cu as u32) << SLOT_BITS | slot as u32;
        Self(owner << TAG_BITS | u32::from(tag))
    }

    #[inline]
    pub(super) fn purpose(self) -> Purpose {
        match self.0 >> (TAG_BITS + SLOT_BITS + CU_BITS) {
            0 => Purpose::Vector,
            1 => Purpose::Scalar,
            _ => Purpose::Fetch,
        }
    }

    /// The compute unit's index in its cluster.
    #[inline]
    pub fn cu(self) -> usize {
        self.field(TAG_BITS + SLOT_BITS, CU_BITS)
    }

    #[inline]
    pub(super) fn slot(self) -> usize {
        self.field(TAG_BITS, SLOT_BITS)
    }

    #[inline]
    pub(super) fn tag(self) -> u16 {
        self.0 as u16
    }

    #[inline]
    fn field(self, shift: u32, bits: u32) -> usize {
        (self.0 >> shift & ((1 << bits) - 1)) as usize
    }
}
