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

pub use clauses::Clause;
pub use cues::{Cue, Cues};
pub use fact::{Age, Fact, Kind, Period, Spot};
pub use header::is_figure;
pub use line::{Line, Position, terms_of};
pub use notation::is_unit_line;
pub use quantity::{Bound, Measure, Quantity, grouped};
pub use table::Table;
pub use terms::{Term, Terms};
pub use text::{Library, Piece, Text, TextId, figure};
pub use words::MEANING;
