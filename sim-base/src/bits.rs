//! Bit masks as sets, and hashing.

/// The positions of the set bits of `mask`, lowest first.
#[inline(always)]
pub fn set_bits(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let position = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        position
    })
}

/// 2^64 over the golden ratio.
pub(crate) const GOLDEN: u64 = 0x9e37_79b9_7f4a_7c15;

/// A hash of `value` in `bits` bits, from 1 to 64, that spreads regular sequences evenly.
#[inline]
pub fn spread(value: u64, bits: u32) -> u64 {
    value.wrapping_mul(GOLDEN) >> (u64::BITS - bits)
}
