//! The Files tab: every file that a decision covers, exactly as it is.

use ratatui::style::Stylize;
use ratatui::text::Span;

use super::passages::with_passage_tag;
use super::{DetailViewBuilder, Spans, TextPage};
use crate::base::phrase::say;
use crate::checks::marked::markdown::correction_text;
use crate::checks::marked::{MarkedText, TextFormat, mark_file};
use crate::evidence::MarkedRange;
use crate::queue::bundle::{BundleFile, DocumentReading};
use crate::tui::keymap::ConsoleCommand;
use crate::tui::message::LoadedAttempt;
use crate::tui::theme::{Appearance, Tone};

impl DetailViewBuilder<'_> {
    /// Lists the files in the head, and shows the selected one in the body.
    pub(super) fn render_files_tab(&mut self, loaded: &LoadedAttempt) {
        let files = &loaded.detail.bundle.files;
        let appearance = &self.app.appearance;
        let selected = self
            .app
            .detail
            .selected_part
            .min(files.len().saturating_sub(1));
        self.render_part_list(files.len(), selected, |index| {
            file_list_row(appearance, &files[index], index == selected)
        });
        let Some(file) = files.get(selected) else {
            return;
        };

        let path = match file.listed.real_path() {
            Some(path) => path.display().to_string(),
            None => file.listed.name.clone(),
        };
        self.body.push_text(path, Tone::Muted);
        let text = mark_file(file, loaded.evidence.as_ref(), TextFormat::Plain);
        if !text.marks.is_empty() {
            self.body
                .push_bullet("!", Tone::Warn, &say!("sheet.marked", n = text.marks.len()));
        }
        if file.has_rendition() {
            let key = self.app.keymap.key_label(ConsoleCommand::Open);
            self.body
                .push_phrase(&say!("sheet.rendition", key = key), Tone::Muted);
        }
        self.body.push_blank_line();
        if file.text.is_some() {
            self.render_annotated_text(&text, loaded);
        } else {
            explain_missing_text(&mut self.body, file);
        }
        // A page's scripts and links are released with it, so the operator must be able to see them.
        if let Some(markup) = file.markup() {
            self.body.push_section_title(&say!("sheet.markup"));
            let markup = MarkedText::new(&file.listed.name, markup, TextFormat::Plain);
            self.render_annotated_text(&markup, loaded);
        }
        if self.app.detail.selected_passage.is_none() {
            self.selected_lines = 0..self.body.lines.len();
        }
    }
}

fn file_list_row(appearance: &Appearance, file: &BundleFile, is_selected: bool) -> Spans {
    let mut name = Span::raw(format!("{}  ", file.listed.file_name()));
    if is_selected {
        name = name.bold();
    }
    let was_read = file.sha256.is_some();
    let tone = if was_read { Tone::Muted } else { Tone::Bad };
    vec![
        name,
        appearance.phrase_span(&file.listed.origin_label(), tone),
    ]
}

fn explain_missing_text(page: &mut TextPage, file: &BundleFile) {
    match (&file.document, &file.sha256) {
        (Some(DocumentReading::Unreadable(why)), _) => {
            page.push_phrase(&why.phrase_for(file.listed.file_name()), Tone::Warn)
        }
        (_, Some(_)) => page.push_phrase(&say!("sheet.not_text"), Tone::Muted),
        (_, None) => page.push_phrase(&file.listed.origin_label(), Tone::Bad),
    }
}

/// Writes a text with line numbers. Its passages are tagged with the indices from `first_passage` on.
pub fn render_numbered_text(page: &mut TextPage, text: &MarkedText, first_passage: usize) {
    let appearance = page.appearance;
    let digits = text.text.lines().count().to_string().len();
    let mut marks = text.marks.as_slice();
    let mut passages = text.passages.iter().zip(first_passage..).peekable();
    for (number, line) in (1..).zip(text.text.lines()) {
        let mark_count = marks.iter().take_while(|mark| mark.line <= number).count();
        let (line_marks, later_marks) = marks.split_at(mark_count);
        marks = later_marks;

        let mut spans = highlight_marks(appearance, line, line_marks);
        if let Some((_, index)) = passages.next_if(|(passage, _)| passage.line == number) {
            for span in &mut spans {
                span.style = with_passage_tag(span.style, index);
            }
        }
        let prefix = appearance.span(format!("{number:>digits$}  "), Tone::Muted);
        page.push_hanging(vec![prefix], spans);
    }

    if text.is_cut {
        page.push_blank_line();
        page.push_phrase(&say!("sheet.cut"), Tone::Warn);
    }
}

/// Highlights the wrong and doubtful parts of a line, and puts its correction after each.
fn highlight_marks(appearance: &Appearance, line: &str, marks: &[MarkedRange]) -> Spans {
    let mut spans = Vec::new();
    let mut offset = 0;
    for marked in marks {
        if let Some(before) = line.get(offset..marked.range.start)
            && let Some(value) = line.get(marked.range.clone())
        {
            spans.push(Span::raw(before.to_owned()));
            spans.push(Span::styled(
                value.to_owned(),
                appearance.value_style(marked.mark),
            ));
            if let Some(correction) = correction_text(marked) {
                spans.push(appearance.span(correction, marked.mark.into()).bold());
            }
            offset = marked.range.end;
        }
    }
    spans.push(Span::raw(line[offset..].to_owned()));
    spans
}
