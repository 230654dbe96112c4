//! The Files tab: every file that a decision covers, exactly as it is.

use ratatui::style::Stylize;
use ratatui::text::Span;

use super::{DetailViewBuilder, TextPage, markdown};
use crate::base::phrase::say;
use crate::evidence::MarkedRange;
use crate::queue::bundle::BundleFile;
use crate::tui::message::LoadedAttempt;
use crate::tui::theme::Tone;

impl DetailViewBuilder<'_> {
    pub(super) fn render_files_tab(&mut self, loaded: &LoadedAttempt) {
        let (appearance, files) = (&self.app.appearance, &loaded.detail.bundle.files);
        let row = |(index, file): (usize, &BundleFile)| {
            let name = Span::raw(format!("{}  ", file.listed.file_name()));
            let tone = if file.sha256.is_some() {
                Tone::Muted
            } else {
                Tone::Bad
            };
            vec![
                if index == self.app.detail.selected_part {
                    name.bold()
                } else {
                    name
                },
                appearance.phrase_span(&file.listed.origin_label(), tone),
            ]
        };
        let selected = self.render_part_list(files.iter().enumerate().map(row).collect());
        let Some(file) = files.get(selected) else {
            return;
        };
        let path = file
            .listed
            .real_path()
            .map_or(file.listed.name.clone(), |path| path.display().to_string());
        self.body
            .push_wrapped(vec![appearance.span(path, Tone::Muted)]);
        let marks = loaded.marks(file);
        if !marks.is_empty() {
            self.body
                .push_bullet("!", Tone::Warn, &say!("sheet.marked", n = marks.len()));
        }
        self.body.push_blank_line();
        render_raw_file(&mut self.body, file, &marks);
        self.selected_lines = 0..self.body.lines.len();
    }
}

pub fn render_raw_file(page: &mut TextPage, file: &BundleFile, marks: &[MarkedRange]) {
    let Some(text) = &file.text else {
        return match file.sha256 {
            Some(_) => page.push_phrase(&say!("sheet.not_text"), Tone::Muted),
            None => page.push_phrase(&file.listed.origin_label(), Tone::Bad),
        };
    };
    let shown = &text[..text.floor_char_boundary(markdown::MAX_RENDERED_BYTES)];
    let digits = shown.lines().count().to_string().len();
    let mut marks = marks.iter().peekable();
    for (number, line) in (1..).zip(shown.lines()) {
        let (mut spans, mut at) = (Vec::new(), 0);
        while let Some(marked) = marks.next_if(|marked| marked.line <= number) {
            if let (Some(before), Some(within)) = (
                line.get(at..marked.range.start),
                line.get(marked.range.clone()),
            ) {
                spans.extend([
                    Span::raw(before.to_owned()),
                    Span::styled(within.to_owned(), page.appearance.value_style(marked.mark)),
                ]);
                spans.extend(
                    markdown::correction_text(marked)
                        .map(|text| page.appearance.span(text, marked.mark.into()).bold()),
                );
                at = marked.range.end;
            }
        }
        spans.push(Span::raw(line[at..].to_owned()));
        page.push_hanging(
            vec![
                page.appearance
                    .span(format!("{number:>digits$}  "), Tone::Muted),
            ],
            spans,
        );
    }
    if file.is_truncated || shown.len() < text.len() {
        page.push_blank_line();
        page.push_phrase(&say!("sheet.cut"), Tone::Warn);
    }
}
