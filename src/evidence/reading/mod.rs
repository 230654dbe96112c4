//! Reads a text as facts: each value together with the words that say what it is the value of.
//!
//! Sources and claims go through the same reader. A [`ParsedText`] is a file, which is read one
//! [`ParsedLine`] at a time and only where it is needed. A line holds [`Fact`]s, one for each value
//! that the `values` module finds in it. A fact's [`WeightedTerms`] come from its clause, its
//! sentence, its row and column, and the headings above it, and weigh less the further away they
//! stand. In "North had 440 orders, South had 520", 440 has "North" at full weight and "South" at a
//! low one, which is how the gate later notices a right value in the wrong place.
//!
//! | File | Job |
//! |---|---|
//! | `text/` | A file, its cache of parsed lines, and the headings that a line stands under |
//! | `line/` | Reads a line of prose or a table's row into facts |
//! | `fact/` | One value: its kind, and the "about" or "from" that touches it |
//! | `table/` | Finds tables, their cells and their headers |
//! | `quantity` | An amount as a float, with how exactly it was written |
//! | `spelling` | Writes a corrected figure in the style of the wrong one |
//! | `parts` | The sheets, slides and headings that context does not cross |
//! | `notation` | The scale and unit that a heading gives: `(in millions)` |
//! | `terms`, `weighted_terms` | Words as hashes of their stems, and weighted sets of those |
//! | `cues` | Words that signal an operation, a negation or a contrast |
//! | `words` | The word lists of `assets/gate/meaning.toml` |

mod cues;
mod fact;
mod line;
mod notation;
mod parts;
mod quantity;
mod spelling;
mod table;
mod terms;
#[cfg(test)]
mod tests;
mod text;
mod weighted_terms;
mod words;

pub use cues::{Cue, CueSet};
pub use fact::{ChangeEnd, Fact, FactKind, Period, TextSpan};
pub use line::{LineClause, LinePosition, ParsedLine, extract_terms};
pub use notation::is_unit_line;
pub use quantity::{Exactness, Measure, Quantity};
pub use spelling::format_with_commas;
pub use table::{ParsedTable, is_numeric_cell, parse_cell_number};
pub use terms::Term;
pub use text::{LineChunk, ParsedText, TextCache, TextId};
pub use weighted_terms::WeightedTerms;
pub use words::MEANING_LEXICON;
