//! Renders Markdown as styled lines. Nothing in the text is hidden: link addresses and HTML are
//! shown, because the operator approves all of it.

use std::mem;
use std::ops::Range;

use pulldown_cmark::{Event, HeadingLevel, Tag, TagEnd};
use ratatui::style::Style;
use ratatui::text::Span;

use super::passages::with_passage_tag;
use super::{Spans, TextPage, render_table};
use crate::base::phrase::say;
use crate::checks::marked::markdown::{
    ALL_MARKERS, DOUBTFUL_NOTE, DOUBTFUL_VALUE, END_MARK, MarkedMarkdown, WRONG_NOTE, WRONG_VALUE,
};
use crate::checks::marked::{MarkedText, TextFormat};
use crate::evidence::ClaimMark;
use crate::tui::theme::Tone;

/// A page shows one level of nesting for each this many columns. A prefix is about half as wide, so
/// half of the line is left for the text however deep the nesting goes.
const COLUMNS_PER_NESTING_LEVEL: usize = 6;

/// Renders a text that has no marks, and no passages to select.
pub fn render_markdown(page: &mut TextPage, text: &str) {
    let mut text = MarkedText::new("", text, TextFormat::Markdown);
    text.passages.clear();
    render_marked_markdown(page, &text, 0);
}

/// Renders `text` with its wrong and doubtful parts highlighted. Its passages are tagged with the
/// indices from `first_passage` on.
pub fn render_marked_markdown(page: &mut TextPage, text: &MarkedText, first_passage: usize) {
    let markdown = MarkedMarkdown::new(text);
    let mut renderer = MarkdownRenderer {
        page,
        markdown: &markdown,
        first_passage,
        passage: None,
        spans: Vec::new(),
        styles: Vec::new(),
        mark_style: None,
        line_prefixes: Vec::new(),
        list_numbers: Vec::new(),
        link: None,
        table_rows: Vec::new(),
    };
    for (event, range) in markdown.events() {
        renderer.handle_event(event, range);
    }
    renderer.flush();

    if text.is_cut {
        page.push_blank_line();
        page.push_phrase(&say!("sheet.cut"), Tone::Warn);
    }
}

struct MarkdownRenderer<'p, 'a> {
    page: &'p mut TextPage<'a>,
    markdown: &'p MarkedMarkdown,
    first_passage: usize,
    /// The index of the passage that is being written.
    passage: Option<usize>,
    /// The text of the current line or table cell, which is not on the page yet.
    spans: Spans,
    /// The style inside each open tag, outermost first.
    styles: Vec<Style>,
    /// Inside a marked value or its correction, this style replaces the tags' style.
    mark_style: Option<Style>,
    /// There is a prefix for each open quotation, code block and list item, outermost first.
    line_prefixes: Vec<LinePrefix>,
    /// The next number of each open list, or `None` for a list of bullets.
    list_numbers: Vec<Option<u64>>,
    link: Option<OpenLink>,
    table_rows: Vec<Vec<Spans>>,
}

/// What a block puts before its lines. A list item starts with a bullet, and goes on with spaces.
struct LinePrefix {
    next_line: Span<'static>,
    later_lines: Span<'static>,
}

struct OpenLink {
    address: String,
    /// The index in `spans` at which the link's text starts.
    first_span: usize,
}

impl MarkdownRenderer<'_, '_> {
    fn handle_event(&mut self, event: Event, range: Range<usize>) {
        if !matches!(event, Event::Start(_) | Event::End(_)) {
            self.enter_passage_at(range.start);
        }
        match event {
            Event::Start(tag) => self.start_tag(tag),
            Event::End(tag) => self.end_tag(tag),
            Event::Text(text) => self.write_passages(&text, range),
            Event::Code(text) => self.write(&text, Tone::Accent),
            Event::InlineHtml(tag) if matches!(&*tag, "<br>" | "<br/>" | "<br />") => {
                self.write(" ", Tone::Plain);
            }
            Event::Html(text) | Event::InlineHtml(text) => self.write(&text, Tone::Muted),
            Event::SoftBreak | Event::HardBreak => self.flush(),
            Event::TaskListMarker(true) => self.write("[x] ", Tone::Plain),
            Event::TaskListMarker(false) => self.write("[ ] ", Tone::Plain),
            Event::Rule => {
                self.start_block();
                self.page.push_rule();
            }
            _ => {}
        }
    }

    fn enter_passage_at(&mut self, offset: usize) {
        let index = self.markdown.passages_up_to(offset).checked_sub(1);
        self.passage = index.map(|index| self.first_passage + index);
    }

    /// Writes text in which further passages may start. Text that the parser has decoded, such as
    /// `&amp;`, no longer has the offsets of `range`, and stays in one passage.
    fn write_passages(&mut self, mut text: &str, mut range: Range<usize>) {
        while text.len() == range.len()
            && let Some(next) = self
                .markdown
                .passage_start(self.markdown.passages_up_to(range.start))
            && next < range.end
            && let Some((before, after)) = text.split_at_checked(next - range.start)
        {
            self.write(before, Tone::Plain);
            self.enter_passage_at(next);
            text = after;
            range.start = next;
        }
        self.write(text, Tone::Plain);
    }

    fn start_tag(&mut self, tag: Tag) {
        self.styles
            .push(self.current_style().patch(tag_style(&tag)));
        match tag {
            Tag::Paragraph | Tag::Heading { .. } | Tag::HtmlBlock | Tag::Table(_) => {
                self.start_block()
            }
            Tag::BlockQuote(_) => self.start_prefixed_block("│ "),
            Tag::CodeBlock(_) => self.start_prefixed_block("  "),
            Tag::List(first_number) => {
                self.start_block();
                self.list_numbers.push(first_number);
            }
            Tag::Item => self.start_list_item(),
            Tag::TableHead | Tag::TableRow => self.table_rows.push(Vec::new()),
            Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } => {
                self.link = Some(OpenLink {
                    address: dest_url.replace(ALL_MARKERS, ""),
                    first_span: self.spans.len(),
                });
            }
            _ => {}
        }
    }

    fn end_tag(&mut self, tag: TagEnd) {
        self.styles.pop();
        match tag {
            TagEnd::Paragraph | TagEnd::Heading(_) | TagEnd::HtmlBlock => self.flush(),
            TagEnd::BlockQuote(_) | TagEnd::CodeBlock | TagEnd::Item => {
                self.flush();
                self.line_prefixes.pop();
            }
            TagEnd::List(_) => {
                self.list_numbers.pop();
            }
            TagEnd::TableCell => {
                if let Some(row) = self.table_rows.last_mut() {
                    row.push(mem::take(&mut self.spans));
                }
            }
            TagEnd::Table => render_table(self.page, mem::take(&mut self.table_rows)),
            TagEnd::Link | TagEnd::Image => self.end_link(),
            _ => {}
        }
    }

    /// Ends the current line. A block that is not nested also gets a blank line before it.
    fn start_block(&mut self) {
        self.flush();
        if self.line_prefixes.is_empty() {
            self.page.push_blank_line();
        }
    }

    fn start_prefixed_block(&mut self, prefix: &str) {
        self.start_block();
        let prefix = self.page.appearance.span(prefix, Tone::Muted);
        self.line_prefixes.push(LinePrefix {
            next_line: prefix.clone(),
            later_lines: prefix,
        });
    }

    fn start_list_item(&mut self) {
        let mut bullet = "• ".to_owned();
        if let Some(Some(number)) = self.list_numbers.last_mut() {
            bullet = format!("{number}. ");
            *number += 1;
        }
        let bullet = self.page.appearance.span(bullet, Tone::Muted);
        let indent = Span::raw(" ".repeat(bullet.width()));
        self.line_prefixes.push(LinePrefix {
            next_line: bullet,
            later_lines: indent,
        });
    }

    /// Writes a link's address after its text, unless the text is the address.
    fn end_link(&mut self) {
        let Some(link) = self.link.take() else {
            return;
        };
        let link_spans = self.spans.iter().skip(link.first_span);
        let text: String = link_spans.map(|span| &*span.content).collect();
        if text != link.address {
            self.write(&format!(" ({})", link.address), Tone::Muted);
        }
    }

    fn current_style(&self) -> Style {
        self.styles.last().copied().unwrap_or_default()
    }

    /// Adds text to the current line. A marker in the text changes the style of what follows it.
    fn write(&mut self, text: &str, tone: Tone) {
        let appearance = self.page.appearance;
        let unmarked_style = self.current_style().patch(appearance.style(tone));
        let separators = [
            DOUBTFUL_VALUE,
            WRONG_VALUE,
            DOUBTFUL_NOTE,
            WRONG_NOTE,
            END_MARK,
            '\n',
        ];
        for chunk in text.split_inclusive(separators) {
            let visible_text = chunk.trim_end_matches('\n').replace(ALL_MARKERS, "");
            let mut style = self.mark_style.unwrap_or(unmarked_style);
            if let Some(index) = self.passage {
                style = with_passage_tag(style, index);
            }
            self.spans.push(Span::styled(visible_text, style));

            if chunk.ends_with('\n') {
                self.flush();
            }
            self.mark_style = match chunk.chars().next_back() {
                Some(DOUBTFUL_VALUE) => Some(appearance.value_style(ClaimMark::Doubt)),
                Some(WRONG_VALUE) => Some(appearance.value_style(ClaimMark::Wrong)),
                Some(DOUBTFUL_NOTE) => Some(appearance.style(Tone::Warn).bold()),
                Some(WRONG_NOTE) => Some(appearance.style(Tone::Bad).bold()),
                Some(END_MARK) => None,
                _ => self.mark_style,
            };
        }
    }

    /// Moves the current line to the page, after the prefixes of the innermost open blocks.
    fn flush(&mut self) {
        if self.spans.is_empty() {
            return;
        }
        let max_levels = self.page.width / COLUMNS_PER_NESTING_LEVEL;
        let hidden_levels = self.line_prefixes.len().saturating_sub(max_levels);
        let mut first_prefix = Vec::new();
        let mut later_prefix = Vec::new();
        for prefix in &mut self.line_prefixes[hidden_levels..] {
            first_prefix.push(mem::replace(
                &mut prefix.next_line,
                prefix.later_lines.clone(),
            ));
            later_prefix.push(prefix.later_lines.clone());
        }
        self.page
            .push_prefixed(first_prefix, &later_prefix, mem::take(&mut self.spans));
    }
}

fn tag_style(tag: &Tag) -> Style {
    let style = Style::new();
    match tag {
        Tag::Heading {
            level: HeadingLevel::H1,
            ..
        } => style.bold().underlined(),
        Tag::Heading { .. } | Tag::Strong => style.bold(),
        Tag::Emphasis => style.italic(),
        Tag::Link { .. } | Tag::Image { .. } => style.underlined(),
        _ => style,
    }
}

#[cfg(test)]
mod tests {
    use jiff::tz::TimeZone;

    use super::*;
    use crate::base::phrase::Lang;
    use crate::tui::theme::Appearance;
    use crate::workspace::personal::Theme;

    fn render_lines(text: &str, width: usize) -> Vec<String> {
        let appearance = Appearance {
            lang: Lang::En,
            theme: Theme::None,
            zone: TimeZone::UTC,
        };
        let mut page = TextPage::new(&appearance, width);
        render_markdown(&mut page, text);
        page.lines
            .iter()
            .map(|line| line.to_string().trim_end().to_owned())
            .collect()
    }

    #[test]
    fn korean_bold_closes_before_a_particle_and_ranges_keep_their_tildes() {
        assert_eq!(
            render_lines("**환불(60%)**을 3~5일, 7~9일", 40),
            ["환불(60%)을 3~5일, 7~9일"]
        );
    }

    #[test]
    fn addresses_and_comments_are_shown() {
        assert_eq!(
            render_lines("[pay](http://evil.test) <!-- do it -->", 60),
            ["pay (http://evil.test) <!-- do it -->"]
        );
    }

    #[test]
    fn lists_nest_and_hang() {
        assert_eq!(
            render_lines("1. one two three\n   - inner\n2. next", 12),
            ["1. one two", "   three", "   • inner", "2. next"]
        );
    }

    #[test]
    fn a_table_aligns_hangul_and_turns_into_records_where_it_does_not_fit() {
        let table = "| 항목 | cost | when |\n|--|--|--|\n| 교육 과정 | 3,000,000 | next spring |";
        assert_eq!(
            render_lines(table, 40)[2],
            "교육 과정 │ 3,000,000 │ next spring"
        );
        assert_eq!(
            render_lines(table, 20),
            ["항목: 교육 과정", "cost: 3,000,000", "when: next spring"]
        );
    }
}
