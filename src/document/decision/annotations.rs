//! What a person notes on the work while reading it: comments, and the doubts that they accept.

use serde::{Deserialize, Serialize};

use crate::base::text::{escape_for_terminal_line, truncate_chars};

/// This many characters of a passage are enough for an agent to find it.
const MAX_QUOTE_CHARS: usize = 300;

/// A sentence or a line of one of the work's files.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Passage {
    /// The file's path in the workspace, or for a change to a project, in that project.
    pub file: String,
    /// Counted from 1. Line 0 stands for the file as a whole.
    pub line: usize,
    pub quote: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Comment {
    #[serde(flatten)]
    pub passage: Passage,
    pub text: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Annotations {
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub comments: Vec<Comment>,
    /// The wrong or doubtful claims that the person has seen and accepts.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub accepted_doubts: Vec<Passage>,
    /// On an approval, the wrong claims that are not among `accepted_doubts`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unseen_wrong: Vec<Passage>,
    /// On the approval of a permission: the same is allowed for the rest of the task.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub for_task: bool,
}

impl Passage {
    pub fn new(file: &str, line: usize, text: &str) -> Self {
        Self {
            file: file.to_owned(),
            line,
            quote: truncate_chars(text.trim(), MAX_QUOTE_CHARS),
        }
    }

    /// Returns `draft.md:12`. An artifact is named without its attempt's folder, because the next
    /// revision has a folder of its own.
    pub fn location(&self) -> String {
        format!("{}:{}", short_file_name(&self.file), self.line)
    }

    /// Returns the quotation for a person, without Markdown's bold signs and empty cells.
    pub fn readable_quote(&self) -> String {
        let text = self.quote.replace("**", "");
        let cells: Vec<&str> = text
            .split(" |")
            .map(|cell| cell.trim_matches([' ', '|']))
            .filter(|cell| !cell.is_empty())
            .collect();
        cells.join(" | ")
    }

    /// Whether `text` is, or holds, the words that were quoted.
    pub fn is_quote_of(&self, text: &str) -> bool {
        !self.quote.is_empty() && text.contains(self.quote.trim_end_matches('…'))
    }
}

/// Returns the part of an artifact's path below `artifacts/`, or any other path whole.
pub fn short_file_name(path: &str) -> &str {
    match path.split_once("/artifacts/") {
        Some((_, name)) => name,
        None => path,
    }
}

impl Annotations {
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    /// Returns `note` followed by each comment, under a line that quotes its passage:
    ///
    /// ```text
    /// “We have 340 boxes.” (draft.md:12)
    /// → The notes say 310.
    /// ```
    pub fn append_comments_to(&self, note: &str) -> String {
        let mut parts = Vec::new();
        if !note.trim().is_empty() {
            parts.push(note.trim().to_owned());
        }
        for Comment { passage, text } in &self.comments {
            // The quotation's own marks must be the only ones on its line.
            let quote = escape_for_terminal_line(&passage.quote).replace(['“', '”'], "\"");
            let location = escape_for_terminal_line(&passage.location()).replace(['(', ')'], "_");
            parts.push(format!("“{quote}” ({location})\n→ {text}"));
        }
        parts.join("\n\n")
    }
}

/// Removes the lines that [`Annotations::append_comments_to`] quotes. They are an agent's words,
/// and must not pass for the person's.
pub fn without_comment_quotes(note: &str) -> String {
    let own_lines: Vec<&str> = note.lines().filter(|line| !is_quote_line(line)).collect();
    own_lines.join("\n")
}

fn is_quote_line(line: &str) -> bool {
    let Some(before_bracket) = line.strip_suffix(')') else {
        return false;
    };
    let before_number = before_bracket.trim_end_matches(|c: char| c.is_ascii_digit());
    line.starts_with('“') && line.contains("” (") && before_number.ends_with(':')
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::base::property_tests::seeded_proptest_config())]

        #[test]
        fn only_the_persons_words_are_left_of_a_note(quote in "[a가 “”():@1\n\r]{0,30}", file in "[a/() \n]{1,9}") {
            let comment = Comment { passage: Passage::new(&file, 3, &quote), text: "Mend it".into() };
            let annotations = Annotations { comments: vec![comment], ..Annotations::default() };
            let note = annotations.append_comments_to("“Short” (please)");
            prop_assert_eq!(without_comment_quotes(&note), "“Short” (please)\n\n→ Mend it");
        }
    }
}
