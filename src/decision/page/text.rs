//! Renders one of the work's texts for the page: each block with its marks, and beside it the notes
//! on its doubts.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Tag, TagEnd, html};

use super::{PageWriter, escape};
use crate::base::phrase::say;
use crate::base::text::escape_for_terminal;
use crate::checks::marked::markdown::{
    ALL_MARKERS, DOUBTFUL_NOTE, DOUBTFUL_VALUE, END_MARK, MarkedMarkdown, PADDING, WRONG_NOTE,
    WRONG_VALUE,
};
use crate::checks::marked::{MarkedText, TextFormat, TextPassage};
use crate::evidence::ClaimMark;

/// A paragraph, a list or a table as HTML, and the offset in the marked text at which it ends.
struct Block {
    html: String,
    end: usize,
}

impl PageWriter<'_> {
    pub(super) fn render_text(&self, text: &MarkedText) -> String {
        let marked = MarkedMarkdown::new(text);
        let blocks = match text.format {
            TextFormat::Plain => plain_blocks(&marked),
            _ => markdown_blocks(&marked),
        };

        let mut page = String::new();
        let mut noted = 0;
        for (index, block) in blocks.iter().enumerate() {
            let mut end = marked
                .passages_up_to(block.end.saturating_sub(1))
                .max(noted);
            if index + 1 == blocks.len() {
                end = text.passages.len();
            }
            let notes: String = text.passages[noted..end]
                .iter()
                .map(|passage| self.notes(passage))
                .collect();
            noted = end;
            page += &format!(
                "<div class=\"block\"><div class=\"text\">{}</div><aside>{notes}</aside></div>\n",
                markers_to_tags(&block.html)
            );
        }
        if text.is_cut {
            page += &format!(
                "<p class=\"alert\">{}</p>\n",
                self.words(&say!("sheet.cut"))
            );
        }
        page
    }

    fn notes(&self, passage: &TextPassage) -> String {
        let mut html = String::new();
        for claim in passage.claims.iter().map(|index| &self.claims[*index]) {
            if claim.mark() != ClaimMark::Ok {
                html += &self.claim_note(claim);
            }
        }
        for comment in &self.annotations.comments {
            if comment.passage == passage.passage {
                html += &format!(
                    "<div class=\"note comment\"><p class=\"quote\">{}</p><p>✎ {}</p></div>\n",
                    escape(&comment.passage.readable_quote()),
                    escape(&comment.text)
                );
            }
        }
        html
    }
}

/// Cuts plain text at its blank lines.
fn plain_blocks(marked: &MarkedMarkdown) -> Vec<Block> {
    let mut end = 0;
    let mut blocks = Vec::new();
    for paragraph in marked.text.split_inclusive("\n\n") {
        end += paragraph.len();
        let html = format!("<pre>{}</pre>", escape(paragraph));
        blocks.push(Block { html, end });
    }
    blocks
}

fn markdown_blocks(marked: &MarkedMarkdown) -> Vec<Block> {
    let mut blocks = Vec::new();
    let mut events = Vec::new();
    let mut addresses = Vec::new();
    let mut depth = 0_usize;
    for (event, Range { end, .. }) in marked.events() {
        match event {
            Event::Start(_) => depth += 1,
            Event::End(_) => depth -= 1,
            _ => {}
        }
        events.extend(as_harmless_event(event, &mut addresses));
        if depth == 0 {
            let mut html = String::new();
            html::push_html(&mut html, events.drain(..));
            blocks.push(Block { html, end });
        }
    }
    blocks
}

/// Turns an agent's HTML, links and pictures into text, so that the page shows all of it and acts on
/// none. `addresses` has those of the links that are open.
fn as_harmless_event<'a>(event: Event<'a>, addresses: &mut Vec<String>) -> Option<Event<'a>> {
    let text = |text: &str| Event::Text(escape_for_terminal(text).into());
    Some(match event {
        Event::InlineHtml(tag) if matches!(&*tag, "<br>" | "<br/>" | "<br />") => Event::HardBreak,
        Event::Text(words) | Event::Html(words) | Event::InlineHtml(words) => text(&words),
        Event::Code(code) => Event::Code(escape_for_terminal(&code).into()),
        Event::SoftBreak => Event::HardBreak,
        Event::TaskListMarker(is_done) => text(if is_done { "[x] " } else { "[ ] " }),
        Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) => {
            addresses.push(dest_url.replace(ALL_MARKERS, ""));
            return None;
        }
        Event::End(TagEnd::Link | TagEnd::Image) => text(&format!(" ({})", addresses.pop()?)),
        Event::Start(Tag::CodeBlock(_) | Tag::HtmlBlock) => {
            Event::Start(Tag::CodeBlock(CodeBlockKind::Indented))
        }
        Event::End(TagEnd::HtmlBlock) => Event::End(TagEnd::CodeBlock),
        other => other,
    })
}

fn markers_to_tags(html: &str) -> String {
    html.replace(PADDING, "")
        .replace(DOUBTFUL_VALUE, "<mark class=\"doubt\">")
        .replace(WRONG_VALUE, "<mark class=\"wrong\">")
        .replace(DOUBTFUL_NOTE, "</mark><b class=\"doubt\">")
        .replace(WRONG_NOTE, "</mark><b class=\"wrong\">")
        .replace(END_MARK, "</b>")
}
