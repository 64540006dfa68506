//! From machine words to operands ([`parse`]), and from there to text or to an executable form.

mod carries;
pub(crate) mod lower;
pub(crate) mod operand;
pub(crate) mod parse;
mod text;

use parse::Parsed;

/// Splits code into instructions, each with its offset in words. A word that starts no
/// instruction stands alone, so that the sweep finds its feet again after data.
pub(crate) fn sweep(
    words: impl AsRef<[u32]>,
) -> impl Iterator<Item = (usize, Result<Parsed, u32>)> {
    let mut next = 0;
    std::iter::from_fn(move || {
        let (start, rest) = (next, words.as_ref().get(next..)?);
        let first = *rest.first()?;
        let parsed = Parsed::new(rest).ok_or(first);
        next += parsed.as_ref().map_or(1, |parsed| parsed.length);
        Some((start, parsed))
    })
}

/// Little-endian words; a last partial word is dropped.
pub(crate) fn words(code: &[u8]) -> Vec<u32> {
    code.as_chunks()
        .0
        .iter()
        .map(|&word| u32::from_le_bytes(word))
        .collect()
}
