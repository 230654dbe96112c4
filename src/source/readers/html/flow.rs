//! Gathers running text into blocks, and decides where two pieces of it need a space.

use std::borrow::Cow;

use super::links::{self, Link};
use super::list::BULLET;
use crate::source::readers::block::Block;
use crate::source::readers::styled_text::{ORDINAL_ENDINGS, Position, STRIKE_MARK};

/// No number that is split between elements is longer than this.
const MAX_NUMBER_CHARS: usize = 32;
/// A paragraph that serves as a heading ranks below all real ones.
const PARAGRAPH_LEVEL: usize = 7;

/// What lies between the text so far and the next piece. If several do, the last variant wins.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Joint {
    #[default]
    None,
    /// One element ends and another starts. Editors do this even inside a number.
    AlikeElements,
    /// The elements have different classes or are links, so each holds something of its own.
    UnlikeElements,
    /// The next piece is lowered.
    Subscript,
    /// The next piece is raised.
    Superscript,
    Space,
    LineBreak,
}

#[derive(Default)]
pub struct Flow {
    pub blocks: Vec<Block>,
    /// The level of the heading that is being gathered.
    pub heading: Option<usize>,
    /// The depth and the marker of a list item whose first text is still to come.
    pub item: Option<(usize, String)>,
    pub is_quoted: bool,
    pub position: Position,
    /// The level of the heading above, if that is one such as "Sources".
    pub sources_level: Option<usize>,
    text: String,
    joint: Joint,
    /// The links in `text` that have ended, and the one that has not.
    links: Vec<Link>,
    open_link: Option<Link>,
    /// Whether `text` has an opening strike mark with no closing one.
    is_struck: bool,
}

impl Flow {
    pub fn join(&mut self, joint: Joint) {
        self.joint = self.joint.max(joint);
    }

    /// Ends raised or lowered text, so that a digit after it is not taken for a part of it.
    pub fn end_script(&mut self) {
        if self.joint < Joint::Space {
            self.joint = Joint::UnlikeElements;
        }
    }

    pub fn push(&mut self, text: &str, is_struck: bool) {
        if text.starts_with(char::is_whitespace) {
            self.join(Joint::Space);
        }
        let words = self.shifted(text.trim());
        if words.is_empty() {
            return;
        }
        let separator = self.separator_before(&words);
        if !is_struck || self.joint == Joint::LineBreak {
            self.end_strike();
        }
        self.text.push_str(separator);
        if is_struck && !self.is_struck {
            self.text.push_str(STRIKE_MARK);
            self.is_struck = true;
        }
        for (index, word) in words.split_whitespace().enumerate() {
            if index > 0 {
                self.text.push(' ');
            }
            self.text.push_str(word);
        }
        self.joint = Joint::None;
        if text.ends_with(char::is_whitespace) {
            self.join(Joint::Space);
        }
    }

    pub fn start_link(&mut self, url: &str, is_listed_source: bool) {
        self.end_link();
        self.open_link = Some(Link {
            url: url.to_owned(),
            range: self.text.len()..self.text.len(),
            is_listed_source,
        });
    }

    pub fn end_link(&mut self) {
        if let Some(mut link) = self.open_link.take() {
            link.range.end = self.text.len();
            self.links.push(link);
        }
    }

    /// Ends the block, unless it is a heading, which stays whole whatever it holds.
    pub fn end_block(&mut self) {
        if self.heading.is_some() {
            self.join(Joint::Space);
        } else if let Some(text) = self.take_text() {
            let block = match self.item.take() {
                Some((depth, marker)) => Block::ListItem {
                    depth,
                    marker,
                    text,
                },
                None if self.is_quoted => {
                    Block::Paragraph(format!("> {}", text.replace('\n', "\n> ")))
                }
                None => {
                    self.note_heading(PARAGRAPH_LEVEL, &text);
                    Block::Paragraph(text)
                }
            };
            self.blocks.push(block);
        }
    }

    pub fn end_heading(&mut self) {
        if let Some(level) = self.heading.take()
            && let Some(mut text) = self.take_text()
        {
            if let Some((_, marker)) = self.item.take()
                && marker != BULLET
            {
                text = format!("{marker} {text}");
            }
            self.note_heading(level, &text);
            self.blocks.push(Block::Heading { level, text });
        }
    }

    /// Starts or ends the part of the page that lists sources. That part may have subheadings.
    fn note_heading(&mut self, level: usize, text: &str) {
        if self.sources_level.is_some_and(|outer| outer < level) {
            return;
        }
        self.sources_level = if links::names_source_list(text) {
            Some(level)
        } else {
            None
        };
    }

    /// Returns the text so far, unless it has only the blank characters that serve as spacers.
    fn take_text(&mut self) -> Option<String> {
        // A link around several blocks counts for the first that has text.
        if !self.text.is_empty() {
            self.end_link();
        }
        self.end_strike();
        let text = std::mem::take(&mut self.text);
        let links = std::mem::take(&mut self.links);
        let is_blank = |c: char| {
            c.is_whitespace()
                || matches!(
                    c,
                    '\u{ad}' | '\u{34f}' | '\u{200b}'..='\u{200f}' | '\u{feff}'
                )
        };
        if text.chars().all(is_blank) {
            return None;
        }
        Some(links::with_citations(text, &links))
    }

    /// Writes a raised or lowered number in the characters that Unicode has for that.
    fn shifted<'a>(&self, words: &'a str) -> Cow<'a, str> {
        // The brackets of a note's number already set it apart.
        if self.text.ends_with('[') {
            return words.into();
        }
        let signs = self.position.to_signs(words);
        signs.map_or(words.into(), Cow::Owned)
    }

    fn end_strike(&mut self) {
        if self.is_struck {
            self.text.push_str(STRIKE_MARK);
            self.is_struck = false;
        }
    }

    fn separator_before(&self, next: &str) -> &'static str {
        if self.text.is_empty() {
            return "";
        }
        let follows_digit = self.text.ends_with(|c: char| c.is_ascii_digit());
        let starts_with_digit = next.starts_with(|c: char| c.is_ascii_digit());
        match self.joint {
            Joint::LineBreak => "\n",
            Joint::Space => " ",
            Joint::Superscript => superscript_separator(next, follows_digit),
            Joint::Subscript if follows_digit && starts_with_digit => "_",
            Joint::UnlikeElements if follows_digit && starts_with_digit => " ",
            Joint::None => "",
            _ if starts_with_digit && starts_own_figure(&self.text, next) => " ",
            _ => "",
        }
    }
}

/// An exponent such as `0.5` gets a caret. `1st`, `®` and `[1]` cannot be misread.
fn superscript_separator(next: &str, follows_digit: bool) -> &'static str {
    let is_number = next.starts_with(|c: char| c.is_ascii_digit() || matches!(c, '-' | '−' | '+'));
    let is_letter = next.starts_with(char::is_alphabetic) && !ORDINAL_ENDINGS.contains(&next);
    // A note's letter after a figure would read as a unit, as in `5m`.
    if is_number || (is_letter && follows_digit) {
        "^"
    } else {
        ""
    }
}

/// Whether `next`, which starts with a digit, cannot be the rest of the word that ends `before`.
fn starts_own_figure(before: &str, next: &str) -> bool {
    let in_number = |c: &char| c.is_ascii_digit() || matches!(c, ',' | '.');
    let tail: Vec<char> = before.chars().rev().take(MAX_NUMBER_CHARS).collect();
    let (number, earlier) = tail.split_at(tail.iter().take_while(|c| in_number(c)).count());
    match number.first() {
        // A label such as `Total` ends here. `제1조` and `FY26` are single words.
        None => {
            let letters: Vec<&char> = earlier.iter().take_while(|c| c.is_alphabetic()).collect();
            letters.len() > 1 && !letters.iter().all(|c| c.is_uppercase())
        }
        // A label such as `Q1` ends here.
        Some(_) if number.len() == 1 && matches!(earlier.first(), Some('Q' | 'H')) => true,
        Some(last) if last.is_ascii_digit() => {
            let rest = next.chars().take(MAX_NUMBER_CHARS).take_while(in_number);
            let joined: String = number.iter().rev().copied().chain(rest).collect();
            !can_start_number(joined.trim_matches([',', '.']))
        }
        Some(_) => false,
    }
}

/// Whether digits, commas and points are grouped as in a number or a date, or the start of one.
fn can_start_number(text: &str) -> bool {
    if !text.contains(',') {
        // Only a date or a version has two points, and neither has a long group after the first.
        let groups: Vec<&str> = text.split('.').collect();
        return groups.len() < 3 || groups[1].len() <= 2;
    }
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    !fraction.contains([',', '.']) && whole.split(',').all(|group| group.len() <= 3)
}
