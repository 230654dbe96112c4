//! Markdown as styled lines. Nothing that the text holds is hidden: addresses and HTML are shown.

use std::sync::LazyLock;

use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag, TagEnd};
use ratatui::style::Style;
use ratatui::text::Span;
use regex::Regex;

use super::page::{Page, Spans};
use super::table;
use crate::gate::{Mark, Marked};
use crate::model::phrase::say;
use crate::tui::look::Tone;

/// Of a longer text only the beginning is laid out.
pub const LONGEST: usize = 256 << 10;

/// Noncharacters that pass through the parser as letters do, and are never shown.
const LETTER: char = '\u{fdd0}';
/// These start a doubtful part, a wrong one, and what Sophie adds to each. `UNMARK` ends any of them.
const DOUBT: char = '\u{fdd1}';
const WRONG: char = '\u{fdd2}';
const ON_DOUBT: char = '\u{fdd3}';
const ON_WRONG: char = '\u{fdd4}';
const UNMARK: char = '\u{fdd5}';
const SIGNS: [char; 6] = [LETTER, DOUBT, WRONG, ON_DOUBT, ON_WRONG, UNMARK];

/// CommonMark does not close `**환불(60%)**을`, which is how Korean is written.
static BOLD: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(r"\*\*([^\s*](?:[^*\n]*[^\s*])?)\*\*").ok());

pub fn render(page: &mut Page, text: &str, marks: &[Marked]) {
    let shown = &text[..text.floor_char_boundary(LONGEST)];
    let prepared = prepare(shown, marks);
    let mut writer = Writer {
        page,
        spans: Vec::new(),
        styles: Vec::new(),
        marking: None,
        nests: Vec::new(),
        counts: Vec::new(),
        link: None,
        rows: Vec::new(),
    };
    Parser::new_ext(&prepared, Options::ENABLE_TABLES | Options::ENABLE_TASKLISTS).for_each(|event| writer.take(event));
    writer.flush();
    if shown.len() < text.len() {
        page.gap();
        page.say(&say!("sheet.cut"), Tone::Warn);
    }
}

/// What is shown after a marked value: the figure that the sources give, with a question mark if that is not sure.
pub fn correction(marked: &Marked) -> Option<String> {
    let right = marked.right.as_ref()?.replace(' ', "\u{a0}");
    Some(if marked.mark == Mark::Wrong { format!("⟦→\u{a0}{right}⟧") } else { format!("⟦{right}?⟧") })
}

fn prepare(text: &str, marks: &[Marked]) -> String {
    let mut lines: Vec<String> = text.replace(SIGNS, "\u{fffd}").split('\n').map(str::to_owned).collect();
    for value in marks.iter().rev() {
        let line = value.line.checked_sub(1).and_then(|index| lines.get_mut(index));
        if let Some(line) = line.filter(|line| line.get(value.range.clone()).is_some()) {
            let (start, note) = if value.mark == Mark::Wrong { (WRONG, ON_WRONG) } else { (DOUBT, ON_DOUBT) };
            let correction =
                correction(value).unwrap_or_default().replace(['|', '*', '`', '\n'], " ").replace(SIGNS, "");
            line.insert_str(value.range.end, &format!("{note}{correction}{UNMARK}"));
            line.insert(value.range.start, start);
        }
    }
    let text = lines.join("\n");
    BOLD.as_ref()
        .map(|bold| bold.replace_all(&text, format!("**{LETTER}${{1}}{LETTER}**")).into_owned())
        .unwrap_or(text)
}

struct Writer<'p, 'a> {
    page: &'p mut Page<'a>,
    spans: Spans,
    styles: Vec<Style>,
    marking: Option<Style>,
    /// For each quotation or list item that is open, what leads its next line, and the ones after.
    nests: Vec<(Span<'static>, Span<'static>)>,
    /// For each list that is open, its next number.
    counts: Vec<Option<u64>>,
    /// The address of the open link, and where its text starts.
    link: Option<(String, usize)>,
    rows: Vec<Vec<Spans>>,
}

impl Writer<'_, '_> {
    fn take(&mut self, event: Event) {
        let look = self.page.look;
        match event {
            Event::Start(tag) => self.open(tag),
            Event::End(tag) => self.close(tag),
            Event::Text(text) => self.write(&text, Style::new()),
            Event::Code(text) => self.write(&text, look.style(Tone::Accent)),
            Event::InlineHtml(tag) if matches!(&*tag, "<br>" | "<br/>" | "<br />") => self.write(" ", Style::new()),
            Event::Html(text) | Event::InlineHtml(text) => self.write(&text, look.style(Tone::Quiet)),
            Event::SoftBreak | Event::HardBreak => self.flush(),
            Event::TaskListMarker(done) => self.write(if done { "[x] " } else { "[ ] " }, Style::new()),
            Event::Rule => {
                self.block();
                self.page.rule();
            }
            _ => {}
        }
    }

    fn open(&mut self, tag: Tag) {
        let look = self.page.look;
        let mut style = Style::new();
        match tag {
            Tag::Paragraph | Tag::HtmlBlock | Tag::Table(_) => self.block(),
            Tag::Heading { level, .. } => {
                self.block();
                style = if level == HeadingLevel::H1 { style.bold().underlined() } else { style.bold() };
            }
            Tag::BlockQuote(_) | Tag::CodeBlock(_) => {
                self.block();
                let bar = look.span(if matches!(tag, Tag::CodeBlock(_)) { "  " } else { "│ " }, Tone::Quiet);
                self.nests.push((bar.clone(), bar));
            }
            Tag::List(first) => {
                self.block();
                self.counts.push(first);
            }
            Tag::Item => {
                let number =
                    self.counts.last_mut().and_then(Option::as_mut).map(|next| std::mem::replace(next, *next + 1));
                let bullet = look.span(number.map_or("• ".into(), |number| format!("{number}. ")), Tone::Quiet);
                self.nests.push((bullet.clone(), Span::raw(" ".repeat(bullet.width()))));
            }
            Tag::TableHead | Tag::TableRow => self.rows.push(Vec::new()),
            Tag::Strong => style = style.bold(),
            Tag::Emphasis => style = style.italic(),
            Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. } => {
                self.link = Some((dest_url.replace(SIGNS, ""), self.spans.len()));
                style = style.underlined();
            }
            _ => {}
        }
        self.styles.push(self.style().patch(style));
    }

    fn close(&mut self, tag: TagEnd) {
        self.styles.pop();
        match tag {
            TagEnd::Paragraph | TagEnd::Heading(_) | TagEnd::HtmlBlock => self.flush(),
            TagEnd::BlockQuote(_) | TagEnd::CodeBlock | TagEnd::Item => {
                self.flush();
                self.nests.pop();
            }
            TagEnd::List(_) => drop(self.counts.pop()),
            TagEnd::TableCell => {
                self.rows.last_mut().into_iter().for_each(|row| row.push(std::mem::take(&mut self.spans)))
            }
            TagEnd::Table => table::render(self.page, std::mem::take(&mut self.rows)),
            TagEnd::Link | TagEnd::Image => {
                let text = |from: usize| self.spans.iter().skip(from).map(|span| &*span.content).collect::<String>();
                if let Some((address, _)) = self.link.take().filter(|(address, from)| text(*from) != *address) {
                    self.write(&format!(" ({address})"), self.page.look.style(Tone::Quiet));
                }
            }
            _ => {}
        }
    }

    fn style(&self) -> Style {
        self.styles.last().copied().unwrap_or_default()
    }

    fn write(&mut self, text: &str, style: Style) {
        let look = self.page.look;
        for piece in text.split_inclusive([DOUBT, WRONG, ON_DOUBT, ON_WRONG, UNMARK, '\n']) {
            let style = self.marking.unwrap_or(self.style().patch(style));
            self.spans.push(Span::styled(piece.trim_end_matches('\n').replace(SIGNS, ""), style));
            match piece.chars().next_back() {
                Some('\n') => self.flush(),
                Some(DOUBT) => self.marking = Some(look.value(Mark::Doubt)),
                Some(WRONG) => self.marking = Some(look.value(Mark::Wrong)),
                Some(ON_DOUBT) => self.marking = Some(look.style(Tone::Warn).bold()),
                Some(ON_WRONG) => self.marking = Some(look.style(Tone::Bad).bold()),
                Some(UNMARK) => self.marking = None,
                _ => {}
            }
        }
    }

    fn block(&mut self) {
        self.flush();
        if self.nests.is_empty() {
            self.page.gap();
        }
    }

    fn flush(&mut self) {
        if !self.spans.is_empty() {
            // However deep the nesting goes, half of the line is left for the text.
            let hidden = self.nests.len().saturating_sub(self.page.width / 6);
            let nests = &mut self.nests[hidden..];
            let first = nests.iter_mut().map(|(next, rest)| std::mem::replace(next, rest.clone())).collect();
            let rest: Spans = nests.iter().map(|(_, rest)| rest.clone()).collect();
            self.page.lead(first, &rest, std::mem::take(&mut self.spans));
        }
    }
}

#[cfg(test)]
mod tests {
    use jiff::tz::TimeZone;

    use super::*;
    use crate::model::phrase::Lang;
    use crate::store::personal::Theme;
    use crate::tui::look::Look;

    fn shown(text: &str, width: usize) -> Vec<String> {
        let look = Look { lang: Lang::En, theme: Theme::None, zone: TimeZone::UTC };
        let mut page = Page::new(&look, width);
        render(&mut page, text, &[]);
        page.lines.iter().map(|line| line.to_string().trim_end().to_owned()).collect()
    }

    #[test]
    fn korean_bold_closes_before_a_particle_and_ranges_keep_their_tildes() {
        assert_eq!(shown("**환불(60%)**을 3~5일, 7~9일", 40), ["환불(60%)을 3~5일, 7~9일"]);
    }

    #[test]
    fn addresses_and_comments_are_shown() {
        assert_eq!(shown("[pay](http://evil.test) <!-- do it -->", 60), ["pay (http://evil.test) <!-- do it -->"]);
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
        assert_eq!(shown(table, 20), ["항목: 교육 과정", "cost: 3,000,000", "when: next spring"]);
    }
}
