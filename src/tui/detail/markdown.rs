//! Markdown as styled lines. Nothing that the text holds is hidden: addresses and HTML are shown.

use std::sync::LazyLock;

use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag, TagEnd};
use ratatui::style::Style;
use ratatui::text::Span;
use regex::Regex;

use super::page::{Spans, TextPage};
use super::table;
use crate::base::phrase::say;
use crate::evidence::{ClaimMark, MarkedRange};
use crate::tui::theme::Tone;

/// Of a longer text only the beginning is laid out.
pub const MAX_RENDERED_BYTES: usize = 256 << 10;

/// Noncharacters that pass through the parser as letters do, and are never shown.
const LETTER: char = '\u{fdd0}';
/// These start a doubtful part, a wrong one, and what Sophie adds to each. `UNMARK` ends any of them.
const DOUBT: char = '\u{fdd1}';
const WRONG: char = '\u{fdd2}';
const ON_DOUBT: char = '\u{fdd3}';
const ON_WRONG: char = '\u{fdd4}';
const UNMARK: char = '\u{fdd5}';
const MARKER_CHARS: [char; 6] = [LETTER, DOUBT, WRONG, ON_DOUBT, ON_WRONG, UNMARK];

/// CommonMark does not close `**환불(60%)**을`, which is how Korean is written.
static BOLD: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"\*\*([^\s*](?:[^*\n]*[^\s*])?)\*\*").ok());

pub fn render_markdown(page: &mut TextPage, text: &str, marks: &[MarkedRange]) {
    let shown = &text[..text.floor_char_boundary(MAX_RENDERED_BYTES)];
    let prepared = insert_markers(shown, marks);
    let mut writer = MarkdownRenderer {
        page,
        spans: Vec::new(),
        styles: Vec::new(),
        mark_style: None,
        line_prefixes: Vec::new(),
        list_numbers: Vec::new(),
        link: None,
        rows: Vec::new(),
    };
    for event in Parser::new_ext(
        &prepared,
        Options::ENABLE_TABLES | Options::ENABLE_TASKLISTS,
    ) {
        writer.handle_event(event);
    }
    writer.flush();
    if shown.len() < text.len() {
        page.push_blank_line();
        page.push_phrase(&say!("sheet.cut"), Tone::Warn);
    }
}

/// What is shown after a marked value: the figure that the sources give, with a question mark if that is not sure.
pub fn correction_text(marked: &MarkedRange) -> Option<String> {
    let right = marked.correct_value.as_ref()?.replace(' ', "\u{a0}");
    Some(if marked.mark == ClaimMark::Wrong {
        format!("⟦→\u{a0}{right}⟧")
    } else {
        format!("⟦{right}?⟧")
    })
}

fn insert_markers(text: &str, marks: &[MarkedRange]) -> String {
    let mut lines: Vec<String> = text
        .replace(MARKER_CHARS, "\u{fffd}")
        .split('\n')
        .map(str::to_owned)
        .collect();
    for value in marks.iter().rev() {
        let line = value
            .line
            .checked_sub(1)
            .and_then(|index| lines.get_mut(index));
        if let Some(line) = line.filter(|line| line.get(value.range.clone()).is_some()) {
            let (start, note) = if value.mark == ClaimMark::Wrong {
                (WRONG, ON_WRONG)
            } else {
                (DOUBT, ON_DOUBT)
            };
            let correction = correction_text(value)
                .unwrap_or_default()
                .replace(['|', '*', '`', '\n'], " ")
                .replace(MARKER_CHARS, "");
            line.insert_str(value.range.end, &format!("{note}{correction}{UNMARK}"));
            line.insert(value.range.start, start);
        }
    }
    let text = lines.join("\n");
    BOLD.as_ref()
        .map(|bold| {
            bold.replace_all(&text, format!("**{LETTER}${{1}}{LETTER}**"))
                .into_owned()
        })
        .unwrap_or(text)
}

struct MarkdownRenderer<'p, 'a> {
    page: &'p mut TextPage<'a>,
    spans: Spans,
    styles: Vec<Style>,
    mark_style: Option<Style>,
    /// For each quotation or list item that is open, what leads its next line, and the ones after.
    line_prefixes: Vec<(Span<'static>, Span<'static>)>,
    /// For each list that is open, its next number.
    list_numbers: Vec<Option<u64>>,
    /// The address of the open link, and where its text starts.
    link: Option<(String, usize)>,
    rows: Vec<Vec<Spans>>,
}

impl MarkdownRenderer<'_, '_> {
    fn handle_event(&mut self, event: Event) {
        let appearance = self.page.appearance;
        match event {
            Event::Start(tag) => self.start_tag(tag),
            Event::End(tag) => self.end_tag(tag),
            Event::Text(text) => self.write(&text, Style::new()),
            Event::Code(text) => self.write(&text, appearance.style(Tone::Accent)),
            Event::InlineHtml(tag) if matches!(&*tag, "<br>" | "<br/>" | "<br />") => {
                self.write(" ", Style::new())
            }
            Event::Html(text) | Event::InlineHtml(text) => {
                self.write(&text, appearance.style(Tone::Muted))
            }
            Event::SoftBreak | Event::HardBreak => self.flush(),
            Event::TaskListMarker(done) => {
                self.write(if done { "[x] " } else { "[ ] " }, Style::new())
            }
            Event::Rule => {
                self.start_block();
                self.page.push_rule();
            }
            _ => {}
        }
    }

    fn start_tag(&mut self, tag: Tag) {
        let appearance = self.page.appearance;
        let mut style = Style::new();
        match tag {
            Tag::Paragraph | Tag::HtmlBlock | Tag::Table(_) => self.start_block(),
            Tag::Heading { level, .. } => {
                self.start_block();
                style = if level == HeadingLevel::H1 {
                    style.bold().underlined()
                } else {
                    style.bold()
                };
            }
            Tag::BlockQuote(_) | Tag::CodeBlock(_) => {
                self.start_block();
                let bar = appearance.span(
                    if matches!(tag, Tag::CodeBlock(_)) {
                        "  "
                    } else {
                        "│ "
                    },
                    Tone::Muted,
                );
                self.line_prefixes.push((bar.clone(), bar));
            }
            Tag::List(first) => {
                self.start_block();
                self.list_numbers.push(first);
            }
            Tag::Item => {
                let number = self
                    .list_numbers
                    .last_mut()
                    .and_then(Option::as_mut)
                    .map(|next| std::mem::replace(next, *next + 1));
                let bullet = appearance.span(
                    number.map_or("• ".into(), |number| format!("{number}. ")),
                    Tone::Muted,
                );
                self.line_prefixes
                    .push((bullet.clone(), Span::raw(" ".repeat(bullet.width()))));
            }
            Tag::TableHead | Tag::TableRow => self.rows.push(Vec::new()),
            Tag::Strong => style = style.bold(),
            Tag::Emphasis => style = style.italic(),
            Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } => {
                self.link = Some((dest_url.replace(MARKER_CHARS, ""), self.spans.len()));
                style = style.underlined();
            }
            _ => {}
        }
        self.styles.push(self.style().patch(style));
    }

    fn end_tag(&mut self, tag: TagEnd) {
        self.styles.pop();
        match tag {
            TagEnd::Paragraph | TagEnd::Heading(_) | TagEnd::HtmlBlock => self.flush(),
            TagEnd::BlockQuote(_) | TagEnd::CodeBlock | TagEnd::Item => {
                self.flush();
                self.line_prefixes.pop();
            }
            TagEnd::List(_) => drop(self.list_numbers.pop()),
            TagEnd::TableCell => self
                .rows
                .last_mut()
                .into_iter()
                .for_each(|row| row.push(std::mem::take(&mut self.spans))),
            TagEnd::Table => table::render_table(self.page, std::mem::take(&mut self.rows)),
            TagEnd::Link | TagEnd::Image => {
                let text = |from: usize| {
                    self.spans
                        .iter()
                        .skip(from)
                        .map(|span| &*span.content)
                        .collect::<String>()
                };
                if let Some((address, _)) = self
                    .link
                    .take()
                    .filter(|(address, from)| text(*from) != *address)
                {
                    self.write(
                        &format!(" ({address})"),
                        self.page.appearance.style(Tone::Muted),
                    );
                }
            }
            _ => {}
        }
    }

    fn style(&self) -> Style {
        self.styles.last().copied().unwrap_or_default()
    }

    fn write(&mut self, text: &str, style: Style) {
        let appearance = self.page.appearance;
        for chunk in text.split_inclusive([DOUBT, WRONG, ON_DOUBT, ON_WRONG, UNMARK, '\n']) {
            let style = self.mark_style.unwrap_or(self.style().patch(style));
            self.spans.push(Span::styled(
                chunk.trim_end_matches('\n').replace(MARKER_CHARS, ""),
                style,
            ));
            match chunk.chars().next_back() {
                Some('\n') => self.flush(),
                Some(DOUBT) => self.mark_style = Some(appearance.value_style(ClaimMark::Doubt)),
                Some(WRONG) => self.mark_style = Some(appearance.value_style(ClaimMark::Wrong)),
                Some(ON_DOUBT) => self.mark_style = Some(appearance.style(Tone::Warn).bold()),
                Some(ON_WRONG) => self.mark_style = Some(appearance.style(Tone::Bad).bold()),
                Some(UNMARK) => self.mark_style = None,
                _ => {}
            }
        }
    }

    fn start_block(&mut self) {
        self.flush();
        if self.line_prefixes.is_empty() {
            self.page.push_blank_line();
        }
    }

    fn flush(&mut self) {
        if !self.spans.is_empty() {
            // However deep the nesting goes, half of the line is left for the text.
            let hidden = self.line_prefixes.len().saturating_sub(self.page.width / 6);
            let nests = &mut self.line_prefixes[hidden..];
            let first = nests
                .iter_mut()
                .map(|(next, rest)| std::mem::replace(next, rest.clone()))
                .collect();
            let rest: Spans = nests.iter().map(|(_, rest)| rest.clone()).collect();
            self.page
                .push_prefixed(first, &rest, std::mem::take(&mut self.spans));
        }
    }
}

#[cfg(test)]
mod tests {
    use jiff::tz::TimeZone;

    use super::*;
    use crate::base::phrase::Lang;
    use crate::tui::theme::Appearance;
    use crate::workspace::personal::Theme;

    fn shown(text: &str, width: usize) -> Vec<String> {
        let appearance = Appearance {
            lang: Lang::En,
            theme: Theme::None,
            zone: TimeZone::UTC,
        };
        let mut page = TextPage::new(&appearance, width);
        render_markdown(&mut page, text, &[]);
        page.lines
            .iter()
            .map(|line| line.to_string().trim_end().to_owned())
            .collect()
    }

    #[test]
    fn korean_bold_closes_before_a_particle_and_ranges_keep_their_tildes() {
        assert_eq!(
            shown("**환불(60%)**을 3~5일, 7~9일", 40),
            ["환불(60%)을 3~5일, 7~9일"]
        );
    }

    #[test]
    fn addresses_and_comments_are_shown() {
        assert_eq!(
            shown("[pay](http://evil.test) <!-- do it -->", 60),
            ["pay (http://evil.test) <!-- do it -->"]
        );
    }

    #[test]
    fn lists_nest_and_hang() {
        assert_eq!(
            shown("1. one two three\n   - inner\n2. next", 12),
            ["1. one two", "   three", "   • inner", "2. next"]
        );
    }

    #[test]
    fn a_table_aligns_hangul_and_turns_into_records_where_it_does_not_fit() {
        let table = "| 항목 | cost | when |\n|--|--|--|\n| 교육 과정 | 3,000,000 | next spring |";
        assert_eq!(shown(table, 40)[2], "교육 과정 │ 3,000,000 │ next spring");
        assert_eq!(
            shown(table, 20),
            ["항목: 교육 과정", "cost: 3,000,000", "when: next spring"]
        );
    }
}
