//! Joins the runs of a paragraph into plain text, and keeps the styles that change its meaning.
//!
//! Struck text is written as `~~90~~`. A raised or lowered whole number is written in Unicode's own
//! characters, as in `m²`, and anything else after a caret or an underscore, as in `^(99.4%)`.

pub const STRIKE_MARK: &str = "~~";
pub const ORDINAL_ENDINGS: [&str; 4] = ["st", "nd", "rd", "th"];
const SIGNS: &str = "0123456789+-−=(), ";
const RAISED_SIGNS: &str = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁼⁽⁾, ";
const LOWERED_SIGNS: &str = "₀₁₂₃₄₅₆₇₈₉₊₋₋₌₍₎, ";

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct TextStyle {
    pub is_struck: bool,
    pub position: Position,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Position {
    #[default]
    Baseline,
    Raised,
    Lowered,
}

#[derive(Default)]
pub struct StyledText {
    /// Editors split runs anywhere, so neighbours with the same style are joined.
    runs: Vec<(TextStyle, String)>,
}

impl StyledText {
    pub fn push(&mut self, text: &str, style: TextStyle) {
        if text.is_empty() {
            return;
        }
        match self.runs.last_mut() {
            Some((last_style, run)) if *last_style == style => run.push_str(text),
            _ => self.runs.push((style, text.to_owned())),
        }
    }

    pub fn push_plain(&mut self, text: &str) {
        self.push(text, TextStyle::default());
    }

    pub fn finish(self) -> String {
        // A paragraph that is raised or lowered as a whole is only small print.
        let visible_runs = self.runs.iter().filter(|(_, run)| !run.trim().is_empty());
        let is_one_run = visible_runs.count() == 1;
        let mut text = String::new();
        for (mut style, run) in self.runs {
            if is_one_run {
                style.position = Position::Baseline;
            }
            for line in run.split_inclusive('\n') {
                let (before, rest) = line.split_at(line.len() - line.trim_start().len());
                let (words, after) = rest.split_at(rest.trim_end().len());
                text.extend([before, &style.write(words), after]);
            }
        }
        text
    }
}

impl TextStyle {
    fn write(self, words: &str) -> String {
        let words = self.position.write(words);
        if self.is_struck && !words.is_empty() {
            format!("{STRIKE_MARK}{words}{STRIKE_MARK}")
        } else {
            words
        }
    }
}

impl Position {
    /// Writes text so that it cannot be taken for a part of the figure beside it.
    pub fn write(self, text: &str) -> String {
        let prefix = match self {
            Self::Baseline => return text.to_owned(),
            Self::Raised => '^',
            Self::Lowered => '_',
        };
        if let Some(signs) = self.to_signs(text) {
            return signs;
        }
        let is_enclosed = |open, close| text.starts_with(open) && text.ends_with(close);
        let is_symbol = !text.contains(char::is_alphanumeric);
        let is_ordinal_ending = ORDINAL_ENDINGS.contains(&text.to_ascii_lowercase().as_str());
        if is_symbol || is_ordinal_ending || is_enclosed('[', ']') {
            text.to_owned()
        } else if is_enclosed('(', ')') || text.chars().all(|c| c.is_ascii_alphabetic()) {
            format!("{prefix}{text}")
        } else {
            format!("{prefix}({text})")
        }
    }

    /// Returns an exponent or the numbers of notes in Unicode's raised or lowered characters.
    /// Anything else gives `None`, since a figure such as `1,200` must stay readable.
    pub fn to_signs(self, text: &str) -> Option<String> {
        let shifted_signs = match self {
            Self::Baseline => return None,
            Self::Raised => RAISED_SIGNS,
            Self::Lowered => LOWERED_SIGNS,
        };
        let is_thousands = |group: &str| group.bytes().take_while(u8::is_ascii_digit).count() == 3;
        if text.split(',').skip(1).any(is_thousands) {
            return None;
        }
        let shift = |c| {
            let index = SIGNS.chars().position(|sign| sign == c)?;
            shifted_signs.chars().nth(index)
        };
        text.chars().map(shift).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::Position::{Baseline, Lowered, Raised};
    use super::*;

    fn join(runs: &[(Position, &str)]) -> String {
        let mut text = StyledText::default();
        for &(position, words) in runs {
            let is_struck = false;
            text.push(
                words,
                TextStyle {
                    is_struck,
                    position,
                },
            );
        }
        text.finish()
    }

    #[test]
    fn a_raised_remark_stays_readable() {
        let runs = [(Baseline, "95"), (Raised, "99."), (Raised, "4%")];
        assert_eq!(join(&runs), "95^(99.4%)");
        assert_eq!(Raised.write("1,200"), "^(1,200)");
        assert_eq!(Raised.write("(잠정)"), "^(잠정)");
    }

    #[test]
    fn exponents_and_note_numbers_are_shifted() {
        assert_eq!(Raised.write("-3"), "⁻³");
        assert_eq!(Raised.write("1,2)"), "¹,²⁾");
        assert_eq!(Lowered.write("2"), "₂");
    }

    #[test]
    fn what_cannot_be_misread_is_left_as_it_is() {
        for text in ["*", "®", "st", "[1]"] {
            assert_eq!(Raised.write(text), text);
        }
    }

    #[test]
    fn a_paragraph_that_is_raised_as_a_whole_is_plain() {
        assert_eq!(join(&[(Raised, "120"), (Baseline, " ")]), "120 ");
    }
}
