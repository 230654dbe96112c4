//! Writes a pack's text, and the copy of the passages that may move or change.
//!
//! Each passage gets a heading with its citation. Its lines are numbered and quoted, so that none
//! can be taken for a header of the request:
//!
//! ```text
//! ### Skill `skills/tone.md:1-2`
//! > 1| # Tone
//! > 2| Write short sentences.
//! ```

use std::path::Path;

use super::{ContextPack, PackedPassage};
use crate::base::phrase::{Lang, say};
use crate::base::text::{escape_for_terminal_line, truncate_chars};
use crate::base::vocabulary::Vocabulary;
use crate::checks::cited_files::pack_copy_name;
use crate::memory::rank::{MemoryPassage, MemorySource};
use crate::queue::line_authors::{LESSON_COMMENT_PREFIX, PASSAGE_COMMENT_PREFIX};

const PACK_START: &str = "\n<!-- context pack -->\n";
const MAX_LINE_CHARS: usize = 2000;
/// The most bytes that the quote mark, the number and the line end add to a line.
const LINE_OVERHEAD_BYTES: usize = 16;
/// The most bytes that the marks and line numbers add to a heading's label and path.
const HEADING_OVERHEAD_BYTES: usize = 36;

/// The first lines of a passage, in the form in which they go into a pack.
pub struct Excerpt {
    passage: MemoryPassage,
    pub lines: Vec<String>,
    /// The number of lines that were dropped from the end.
    pub lines_cut: usize,
}

impl Excerpt {
    /// Takes all the passage's lines, with long ones shortened. Returns `None` if it is blank.
    pub fn new(passage: MemoryPassage) -> Option<Self> {
        let lines: Vec<String> = passage
            .text
            .trim_end()
            .lines()
            .map(|line| escape_for_terminal_line(&truncate_chars(line, MAX_LINE_CHARS)))
            .collect();
        if lines.is_empty() {
            return None;
        }
        Some(Self {
            passage,
            lines,
            lines_cut: 0,
        })
    }

    /// Returns whether the passage may move or change, and so is cited from the copy.
    fn is_copied(&self) -> bool {
        matches!(
            self.passage.source,
            MemorySource::Lesson | MemorySource::Fact | MemorySource::Journal
        )
    }
}

pub struct PackRenderer<'a> {
    /// The folder where the copy will be saved.
    pub copy_dir: &'a Path,
    pub lang: Lang,
}

impl PackRenderer<'_> {
    /// Writes the pack. With no excerpts, it is empty and has no introduction either.
    pub fn render(&self, excerpts: &[Excerpt]) -> ContextPack {
        let mut pack = ContextPack::default();
        if excerpts.is_empty() {
            return pack;
        }

        // The copy is named after its text, so it is written before anything can cite it.
        let mut copy_lines = Vec::new();
        let mut first_lines = Vec::new();
        for excerpt in excerpts {
            if excerpt.is_copied() {
                first_lines.push(append_to_copy(&mut copy_lines, excerpt));
            } else {
                first_lines.push(excerpt.passage.line);
            }
        }
        let copy = copy_lines.join("\n");
        let copy_name = pack_copy_name(&copy);
        if !copy.is_empty() {
            pack.copy = Some(copy);
        }

        pack.text = self.intro();
        for (excerpt, first_line) in excerpts.iter().zip(first_lines) {
            self.append_to_pack(&mut pack, excerpt, first_line, &copy_name);
        }
        pack
    }

    pub fn intro(&self) -> String {
        let title = say!("pack.title").text(self.lang);
        let intro = say!("pack.intro").text(self.lang);
        format!("\n{PACK_START}## {title}\n\n{intro}\n")
    }

    /// Returns an upper bound for the bytes that the excerpt takes in the pack.
    pub fn max_bytes(&self, excerpt: &Excerpt) -> usize {
        // The copy's name is not known yet, but every such name has the same length.
        let path = self.cited_path(excerpt, &pack_copy_name(""));
        let mut bytes = self.label(excerpt).len() + path.len() + HEADING_OVERHEAD_BYTES;
        for line in &excerpt.lines {
            bytes += max_line_bytes(line);
        }
        if excerpt.lines_cut > 0 {
            bytes += self.truncation_note(excerpt, excerpt.lines_cut).len();
        }
        bytes
    }

    pub fn truncation_note(&self, excerpt: &Excerpt, lines_cut: usize) -> String {
        let path = excerpt.passage.path.display();
        let note = say!("pack.cut", n = lines_cut, path = path);
        format!("\n{}\n", note.text(self.lang))
    }

    /// `first_line` is the number of the excerpt's first line in the file that is cited.
    fn append_to_pack(
        &self,
        pack: &mut ContextPack,
        excerpt: &Excerpt,
        first_line: usize,
        copy_name: &str,
    ) {
        let path = self.cited_path(excerpt, copy_name);
        let last_line = first_line + excerpt.lines.len() - 1;
        let citation = format!("{path}:{first_line}-{last_line}");

        pack.text += &format!("\n### {} `{citation}`\n", self.label(excerpt));
        for (number, line) in (first_line..).zip(&excerpt.lines) {
            if !line.is_empty() {
                pack.text += &format!("> {number}| {line}\n");
            }
        }
        if excerpt.lines_cut > 0 {
            pack.text += &self.truncation_note(excerpt, excerpt.lines_cut);
        }

        pack.passages.push(PackedPassage {
            source: excerpt.passage.source,
            path: excerpt.passage.path.clone(),
            citation,
            lines_cut: excerpt.lines_cut,
        });
    }

    fn label(&self, excerpt: &Excerpt) -> String {
        excerpt.passage.source.label().text(self.lang)
    }

    fn cited_path(&self, excerpt: &Excerpt, copy_name: &str) -> String {
        if excerpt.is_copied() {
            escape_path(&self.copy_dir.join(copy_name))
        } else {
            escape_path(&excerpt.passage.path)
        }
    }
}

/// Returns an upper bound for the bytes that one line of an excerpt takes in the pack.
pub fn max_line_bytes(line: &str) -> usize {
    line.len() + LINE_OVERHEAD_BYTES
}

/// Adds the excerpt to the lines of the copy, below a comment that says where it came from. Returns
/// the number of its first line there.
fn append_to_copy(copy: &mut Vec<String>, excerpt: &Excerpt) -> usize {
    let kind = match excerpt.passage.source {
        MemorySource::Lesson => LESSON_COMMENT_PREFIX,
        _ => "",
    };
    let origin = escape_path(&excerpt.passage.path);
    copy.push(format!("{PASSAGE_COMMENT_PREFIX}{kind}{origin} -->"));

    let first_line = copy.len() + 1;
    for line in &excerpt.lines {
        // The indent keeps a line from passing for the comment that opens another passage.
        if line.starts_with(PASSAGE_COMMENT_PREFIX) {
            copy.push(format!(" {line}"));
        } else {
            copy.push(line.clone());
        }
    }
    copy.push(String::new());
    first_line
}

fn escape_path(path: &Path) -> String {
    escape_for_terminal_line(&path.to_string_lossy())
}

/// Takes a prompt apart again. Returns the request, and the unquoted text of the skills and lessons
/// in its pack.
pub fn split_request_and_guidance(prompt: &str) -> (&str, String) {
    let (request, pack) = prompt.rsplit_once(PACK_START).unwrap_or((prompt, ""));

    let mut labels = Vec::new();
    for source in [MemorySource::Skill, MemorySource::Lesson] {
        for lang in [Lang::En, Lang::Ko] {
            labels.push(source.label().text(lang));
        }
    }

    let mut guidance = Vec::new();
    for passage in pack.split("\n### ").skip(1) {
        if labels.iter().any(|label| passage.starts_with(label)) {
            guidance.extend(passage.lines().filter_map(unquote));
        }
    }
    (request, guidance.join("\n"))
}

/// Returns the text of a line such as `> 12| text`.
fn unquote(line: &str) -> Option<&str> {
    let (_number, text) = line.strip_prefix("> ")?.split_once("| ")?;
    Some(text)
}
