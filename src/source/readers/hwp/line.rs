//! Joins the runs of a paragraph, and writes out the styles that change their meaning.

use super::model::{CharacterStyle, Position};

const SIGNS: &str = "0123456789+-()";
const RAISED_SIGNS: &str = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁽⁾";
const LOWERED_SIGNS: &str = "₀₁₂₃₄₅₆₇₈₉₊₋₍₎";

/// Runs of text, each of which differs in style from the one before.
#[derive(Default)]
pub struct Line(Vec<(CharacterStyle, String)>);

impl Line {
    pub fn push(&mut self, text: &str, style: CharacterStyle) {
        match self.0.last_mut() {
            Some((last_style, run)) if *last_style == style => run.push_str(text),
            _ => self.0.push((style, text.to_owned())),
        }
    }

    pub fn finish(self) -> String {
        // A paragraph that is raised or lowered as a whole is only small print.
        let visible_runs = self.0.iter().filter(|(_, run)| !run.trim().is_empty());
        let is_one_run = visible_runs.count() == 1;
        let mut line = String::new();
        for (mut style, run) in self.0 {
            if is_one_run {
                style.position = Position::Baseline;
            }
            for piece in run.split_inclusive('\n') {
                let (before, rest) = piece.split_at(piece.len() - piece.trim_start().len());
                let (words, after) = rest.split_at(rest.trim_end().len());
                line.extend([before, &styled(words, style), after]);
            }
        }
        line
    }
}

fn styled(words: &str, style: CharacterStyle) -> String {
    let words = match style.position {
        Position::Baseline => words.to_owned(),
        Position::Superscript => shifted(words, RAISED_SIGNS, '^'),
        Position::Subscript => shifted(words, LOWERED_SIGNS, '_'),
    };
    if style.is_struck && !words.is_empty() {
        format!("~~{words}~~")
    } else {
        words
    }
}

/// Writes raised or lowered text so that it cannot be taken for a part of the figure beside it.
fn shifted(words: &str, shifted_signs: &str, prefix: char) -> String {
    if !words.contains(char::is_alphanumeric) {
        return words.to_owned();
    }
    let shift = |character| {
        let index = SIGNS.find(character)?;
        shifted_signs.chars().nth(index)
    };
    match words.chars().map(shift).collect() {
        Some(signs) => signs,
        None if words.starts_with('(') && words.ends_with(')') => format!("{prefix}{words}"),
        None => format!("{prefix}({words})"),
    }
}
