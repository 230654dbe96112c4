//! Carries the evidence gate's marks through the Markdown parser.
//!
//! A mark is a byte range of the source, and parsing loses those positions. So [`insert_markers`]
//! puts marker characters around each marked value, and the renderer changes style when it meets
//! one. A wrong `60%` becomes `WRONG_VALUE 60% WRONG_NOTE ⟦→ 40%⟧ END_MARK`, without the spaces.
//! The markers are Unicode noncharacters, which the parser treats as letters. They are never shown.

use std::sync::LazyLock;

use regex::Regex;

use crate::evidence::{ClaimMark, MarkedRange};

/// This marker changes no style. See [`pad_bold_text`].
const PADDING: char = '\u{fdd0}';
pub const DOUBTFUL_VALUE: char = '\u{fdd1}';
pub const WRONG_VALUE: char = '\u{fdd2}';
/// The two note markers start the correction that Sophie adds after a value.
pub const DOUBTFUL_NOTE: char = '\u{fdd3}';
pub const WRONG_NOTE: char = '\u{fdd4}';
pub const END_MARK: char = '\u{fdd5}';
pub const ALL_MARKERS: [char; 6] = [
    PADDING,
    DOUBTFUL_VALUE,
    WRONG_VALUE,
    DOUBTFUL_NOTE,
    WRONG_NOTE,
    END_MARK,
];

static BOLD_TEXT: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"\*\*([^\s*](?:[^*\n]*[^\s*])?)\*\*").ok());

/// Returns `text` with markers around each of `marks`, which must be in order. Markers that the
/// text already holds are replaced, so that an agent cannot forge a mark.
pub fn insert_markers(text: &str, marks: &[MarkedRange]) -> String {
    let text = text.replace(ALL_MARKERS, "\u{fffd}");
    let mut lines: Vec<String> = text.split('\n').map(str::to_owned).collect();
    // Inserting from the end keeps the offsets of the earlier marks valid.
    for marked in marks.iter().rev() {
        if marked.line > 0
            && let Some(line) = lines.get_mut(marked.line - 1)
            && line.get(marked.range.clone()).is_some()
        {
            mark_value(line, marked);
        }
    }
    pad_bold_text(lines.join("\n"))
}

fn mark_value(line: &mut String, marked: &MarkedRange) {
    let (value_marker, note_marker) = if marked.mark == ClaimMark::Wrong {
        (WRONG_VALUE, WRONG_NOTE)
    } else {
        (DOUBTFUL_VALUE, DOUBTFUL_NOTE)
    };
    // The correction comes from a source, and must not change the Markdown around it.
    let correction = correction_text(marked)
        .unwrap_or_default()
        .replace(['|', '*', '`', '\n'], " ")
        .replace(ALL_MARKERS, "");
    line.insert_str(
        marked.range.end,
        &format!("{note_marker}{correction}{END_MARK}"),
    );
    line.insert(marked.range.start, value_marker);
}

/// CommonMark does not close bold text between punctuation and a letter, as in `**환불(60%)**을`,
/// which is how Korean is written. An invisible letter inside each `**` makes it close.
fn pad_bold_text(text: String) -> String {
    let Some(pattern) = BOLD_TEXT.as_ref() else {
        return text;
    };
    let replacement = format!("**{PADDING}${{1}}{PADDING}**");
    pattern.replace_all(&text, replacement).into_owned()
}

/// Returns what is shown after a marked value: the figure that the sources give. That is `⟦→ 40%⟧`
/// after a wrong value, and `⟦40%?⟧` after a doubtful one. Its spaces do not break.
pub fn correction_text(marked: &MarkedRange) -> Option<String> {
    let value = marked.correct_value.as_ref()?.replace(' ', "\u{a0}");
    if marked.mark == ClaimMark::Wrong {
        Some(format!("⟦→\u{a0}{value}⟧"))
    } else {
        Some(format!("⟦{value}?⟧"))
    }
}
