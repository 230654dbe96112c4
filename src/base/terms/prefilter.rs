//! A quick test of whether a text contains a keyword's stem at all, which spares most texts the
//! full search.

use memchr::memchr2_iter;
use memchr::memmem::Finder;

/// The letters of English, from the most frequent to the rarest.
const LETTERS_BY_FREQUENCY: &[u8] = b"etaoinsrdhlcumfpgwybvkxjqz";

/// Looks for a lower-case stem, ignoring the case of ASCII letters.
pub enum StemPrefilter {
    /// The stem has no ASCII letters, so its bytes must match exactly.
    Exact(Box<Finder<'static>>),
    /// The search jumps between occurrences of the stem's rarest letter, and compares around each.
    AnyCase { stem: Vec<u8>, rarest_offset: usize },
}

impl StemPrefilter {
    pub fn new(stem: &str) -> Self {
        let rarest_letter = stem
            .bytes()
            .enumerate()
            .filter_map(|(offset, byte)| Some((rarity(byte)?, offset)))
            .max();
        match rarest_letter {
            Some((_, rarest_offset)) => Self::AnyCase {
                stem: stem.into(),
                rarest_offset,
            },
            None => Self::Exact(Box::new(Finder::new(stem).into_owned())),
        }
    }

    pub fn is_in(&self, text: &str) -> bool {
        match self {
            Self::Exact(finder) => finder.find(text.as_bytes()).is_some(),
            Self::AnyCase {
                stem,
                rarest_offset,
            } => contains_in_any_case(text.as_bytes(), stem, *rarest_offset),
        }
    }
}

/// Returns a higher number for a rarer letter, and `None` for a byte that is not a letter.
fn rarity(byte: u8) -> Option<usize> {
    LETTERS_BY_FREQUENCY
        .iter()
        .position(|letter| *letter == byte)
}

fn contains_in_any_case(text: &[u8], stem: &[u8], rarest_offset: usize) -> bool {
    let letter = stem[rarest_offset];
    for position in memchr2_iter(letter, letter.to_ascii_uppercase(), text) {
        if let Some(start) = position.checked_sub(rarest_offset)
            && let Some(candidate) = text.get(start..start + stem.len())
            && candidate.eq_ignore_ascii_case(stem)
        {
            return true;
        }
    }
    false
}
