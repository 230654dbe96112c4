//! The places of a document as people write them: `p. 3`, `slide 4` and `Q3!B7`.

use super::rendition::{Place, column_letters};
use crate::base::phrase::{Phrase, say};

impl Place {
    pub fn label(&self) -> Phrase {
        match self {
            Self::Page { page } => say!("place.page", n = page),
            Self::Slide { slide } => say!("place.slide", n = slide),
            Self::Sheet { sheet } => Phrase::verbatim(sheet),
            Self::Row { sheet, row } => say!("place.row", sheet = sheet, n = row),
            Self::Cell { sheet, row, column } => {
                Phrase::verbatim(format!("{sheet}!{}{row}", column_letters(*column)))
            }
        }
    }

    /// Names the place in `file`, in a form that is also a citation of it.
    pub fn label_in(&self, file: &str) -> Phrase {
        match self {
            Self::Page { .. } | Self::Slide { .. } => {
                say!("place.in_file", file = file, place = self.label())
            }
            _ => say!("place.in_workbook", file = file, place = self.label()),
        }
    }
}

/// Returns 1 for `A`, and 27 for `AA`.
pub fn column_number(letters: &str) -> u32 {
    letters.bytes().fold(0, |number: u32, letter| {
        let digit = letter.to_ascii_uppercase().saturating_sub(b'A') + 1;
        number.saturating_mul(26).saturating_add(digit.into())
    })
}
