//! Joins the runs of a paragraph into plain text, and keeps the styles that change its meaning.

const STRIKE_MARK: &str = "~~";
const SCRIPT_SIGNS: &str = "0123456789+-−=()";
const SUPERSCRIPT_SIGNS: &str = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁼⁽⁾";
const SUBSCRIPT_SIGNS: &str = "₀₁₂₃₄₅₆₇₈₉₊₋₋₌₍₎";
const ORDINAL_ENDINGS: [&str; 4] = ["st", "nd", "rd", "th"];

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct TextStyle {
    pub is_struck: bool,
    pub script: Script,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Script {
    #[default]
    Normal,
    Super,
    Sub,
}

#[derive(Default)]
pub struct StyledText {
    finished: String,
    /// Editors split runs anywhere, so text waits here until its style ends.
    pending: String,
    style: TextStyle,
}

impl StyledText {
    pub fn push(&mut self, text: &str, style: TextStyle) {
        if text.is_empty() {
            return;
        }
        if style != self.style {
            self.flush();
            self.style = style;
        }
        self.pending.push_str(text);
    }

    pub fn push_plain(&mut self, text: &str) {
        self.push(text, TextStyle::default());
    }

    pub fn finish(mut self) -> String {
        // A paragraph that is raised or lowered as a whole is only small print.
        if self.finished.trim().is_empty() {
            self.style.script = Script::Normal;
        }
        self.flush();
        self.finished
    }

    fn flush(&mut self) {
        let pending = std::mem::take(&mut self.pending);
        for line in pending.split_inclusive('\n') {
            let (before, rest) = line.split_at(line.len() - line.trim_start().len());
            let (words, after) = rest.split_at(rest.trim_end().len());
            self.finished.push_str(before);
            if !words.is_empty() {
                self.write_words(words);
            }
            self.finished.push_str(after);
        }
    }

    fn write_words(&mut self, words: &str) {
        let mark = if self.style.is_struck {
            STRIKE_MARK
        } else {
            ""
        };
        self.finished.push_str(mark);
        match self.style.script {
            Script::Normal => self.finished.push_str(words),
            Script::Super => self.finished.push_str(&superscript(words)),
            Script::Sub => self.finished.push_str(&subscript(words)),
        }
        self.finished.push_str(mark);
    }
}

/// Writes raised text so that it cannot be taken for a part of the figure before it.
pub fn superscript(text: &str) -> String {
    if ORDINAL_ENDINGS.contains(&text.to_ascii_lowercase().as_str()) {
        text.to_owned()
    } else {
        shift(text, SUPERSCRIPT_SIGNS, '^')
    }
}

pub fn subscript(text: &str) -> String {
    shift(text, SUBSCRIPT_SIGNS, '_')
}

/// Unicode has raised and lowered digits but few such letters, so words get `prefix` instead.
fn shift(text: &str, shifted_signs: &str, prefix: char) -> String {
    if !text.chars().any(char::is_alphabetic) {
        let shift_sign = |c| {
            let mut pairs = SCRIPT_SIGNS.chars().zip(shifted_signs.chars());
            pairs.find(|pair| pair.0 == c).map_or(c, |pair| pair.1)
        };
        text.chars().map(shift_sign).collect()
    } else if text.chars().all(char::is_alphabetic) {
        format!("{prefix}{text}")
    } else {
        format!("{prefix}({text})")
    }
}
