//! Reads a text as facts: each value together with the words that say what it is the value of.
//!
//! Sources and claims go through the same reader. A [`Text`] is a file, read one [`Line`] at a time and only
//! where it is needed. A line holds [`Fact`]s. A fact's [`Terms`] come from its clause, its sentence, its row and
//! column, and the headings above it, and weigh less the further away they stand.

mod clauses;
mod cues;
mod fact;
mod header;
mod line;
mod notation;
mod outline;
mod quantity;
mod table;
mod terms;
mod text;
mod words;

pub use clauses::LineClause;
pub use cues::{Cue, CueSet};
pub use fact::{ChangeEnd, Fact, FactKind, Period, TextSpan};
pub use header::is_numeric_cell;
pub use line::{LinePosition, ParsedLine, extract_terms};
pub use notation::is_unit_line;
pub use quantity::{Exactness, Measure, Quantity, format_with_commas};
pub use table::ParsedTable;
pub use terms::{Term, WeightedTerms};
pub use text::{LineChunk, ParsedText, TextCache, TextId, parse_cell_number};
pub use words::MEANING_LEXICON;
