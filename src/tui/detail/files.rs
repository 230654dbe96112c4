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
    pub(super) fn render_files_tab(&mut self, reading: &LoadedAttempt) {
        let (look, pieces) = (&self.app.appearance, &reading.detail.bundle.files);
        let row = |(index, piece): (usize, &BundleFile)| {
            let name = Span::raw(format!("{}  ", piece.listed.file_name()));
            let tone = if piece.sha256.is_some() {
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
                look.phrase_span(&piece.listed.origin_label(), tone),
            ]
        };
        let picked = self.render_part_list(pieces.iter().enumerate().map(row).collect());
        let Some(piece) = pieces.get(picked) else {
            return;
        };
        let path = piece
            .listed
            .real_path()
            .map_or(piece.listed.name.clone(), |path| path.display().to_string());
        self.body.push_wrapped(vec![look.span(path, Tone::Muted)]);
        let marks = reading.marks(piece);
        if !marks.is_empty() {
            self.body
                .push_bullet("!", Tone::Warn, &say!("sheet.marked", n = marks.len()));
        }
        self.body.push_blank_line();
        render_raw_file(&mut self.body, piece, &marks);
        self.selected_lines = 0..self.body.lines.len();
    }
}

pub fn render_raw_file(page: &mut TextPage, piece: &BundleFile, marks: &[MarkedRange]) {
    let Some(text) = &piece.text else {
        return match piece.sha256 {
            Some(_) => page.push_phrase(&say!("sheet.not_text"), Tone::Muted),
            None => page.push_phrase(&piece.listed.origin_label(), Tone::Bad),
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
    if piece.is_truncated || shown.len() < text.len() {
        page.push_blank_line();
        page.push_phrase(&say!("sheet.cut"), Tone::Warn);
    }
}
