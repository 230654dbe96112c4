//! The word lists of `assets/gate/`, arranged for matching at a position in a text.
//!
//! Each list is built into the program and parsed on first use. The TOML files explain each key.
//!
//! - `word_table`: [`WordTable`], which finds the listed spelling that a text starts with.
//! - `value_words`: [`VALUE_WORDS`], the words in and around numbers, dates, times and quotations.
//! - `units`: [`UNITS`], the units of measure and their sizes.
//! - `citation_words`: [`CITATION_WORDS`], the words in and around citations and footnotes.

mod citation_words;
mod units;
mod value_words;
mod word_table;

pub use citation_words::*;
pub use units::*;
pub use value_words::*;
pub use word_table::WordTable;
