//! The Files tab: every file that a decision covers, exactly as it is.

use ratatui::style::Stylize;
use ratatui::text::Span;

use super::markers::correction_text;
use super::{DetailViewBuilder, MAX_RENDERED_BYTES, Spans, TextPage};
use crate::base::phrase::say;
use crate::evidence::MarkedRange;
use crate::queue::bundle::{BundleFile, DocumentReading};
use crate::tui::keymap::ConsoleCommand;
use crate::tui::message::LoadedAttempt;
use crate::tui::theme::{Appearance, Tone};

impl DetailViewBuilder<'_> {
    /// Lists the files in the head, and shows the selected one in the body.
    pub(super) fn render_files_tab(&mut self, loaded: &LoadedAttempt) {
        let files = &loaded.detail.bundle.files;
        let mut rows = Vec::new();
        for (index, file) in files.iter().enumerate() {
            let is_selected = index == self.app.detail.selected_part;
            rows.push(file_list_row(&self.app.appearance, file, is_selected));
        }
        let selected = self.render_part_list(rows);
        let Some(file) = files.get(selected) else {
            return;
        };

        let path = match file.listed.real_path() {
            Some(path) => path.display().to_string(),
            None => file.listed.name.clone(),
        };
        self.body.push_text(path, Tone::Muted);
        let marks = loaded.marks(file);
        if !marks.is_empty() {
            self.body
                .push_bullet("!", Tone::Warn, &say!("sheet.marked", n = marks.len()));
        }
        if file.has_rendition() {
            let key = self.app.keymap.key_label(ConsoleCommand::Open);
            self.body
                .push_phrase(&say!("sheet.rendition", key = key), Tone::Muted);
        }
        self.body.push_blank_line();
        render_raw_file(&mut self.body, file, &marks);
        // A page's scripts and links are released with it, so the operator must be able to see them.
        if let Some(markup) = file.markup() {
            self.body.push_section_title(&say!("sheet.markup"));
            render_numbered_text(&mut self.body, markup, &[], false);
        }
        self.selected_lines = 0..self.body.lines.len();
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

/// Writes a file with line numbers, or says why it has no text. `marks` must be in order.
pub fn render_raw_file(page: &mut TextPage, file: &BundleFile, marks: &[MarkedRange]) {
    let Some(text) = &file.text else {
        match (&file.document, &file.sha256) {
            (Some(DocumentReading::Unreadable(why)), _) => {
                page.push_phrase(&why.phrase_for(file.listed.file_name()), Tone::Warn)
            }
            (_, Some(_)) => page.push_phrase(&say!("sheet.not_text"), Tone::Muted),
            (_, None) => page.push_phrase(&file.listed.origin_label(), Tone::Bad),
        }
        return;
    };
    render_numbered_text(page, text, marks, file.is_truncated);
}

fn render_numbered_text(
    page: &mut TextPage,
    full_text: &str,
    mut marks: &[MarkedRange],
    is_truncated: bool,
) {
    let appearance = page.appearance;
    let text = &full_text[..full_text.floor_char_boundary(MAX_RENDERED_BYTES)];
    let digits = text.lines().count().to_string().len();
    for (number, line) in (1..).zip(text.lines()) {
        let mark_count = marks.iter().take_while(|mark| mark.line <= number).count();
        let (line_marks, later_marks) = marks.split_at(mark_count);
        marks = later_marks;

        let prefix = appearance.span(format!("{number:>digits$}  "), Tone::Muted);
        page.push_hanging(vec![prefix], highlight_marks(appearance, line, line_marks));
    }

    if is_truncated || text.len() < full_text.len() {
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
