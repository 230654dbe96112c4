//! The Files tab: every file that a decision covers, exactly as it is.

use ratatui::style::Stylize;
use ratatui::text::Span;

use super::{Draft, Page, markdown};
use crate::gate::Marked;
use crate::model::phrase::say;
use crate::store::bundle::Piece;
use crate::tui::look::Tone;
use crate::tui::message::Reading;

impl Draft<'_> {
    pub(super) fn files(&mut self, reading: &Reading) {
        let (look, pieces) = (&self.app.look, &reading.detail.bundle.pieces);
        let row = |(index, piece): (usize, &Piece)| {
            let name = Span::raw(format!("{}  ", piece.file.short_name()));
            let tone = if piece.sha256.is_some() { Tone::Quiet } else { Tone::Bad };
            vec![if index == self.app.reader.part { name.bold() } else { name }, look.say(&piece.file.note(), tone)]
        };
        let picked = self.list(pieces.iter().enumerate().map(row).collect());
        let Some(piece) = pieces.get(picked) else { return };
        let path = piece.file.path().map_or(piece.file.name.clone(), |path| path.display().to_string());
        self.body.text(vec![look.span(path, Tone::Quiet)]);
        let marks = reading.marks(piece);
        if !marks.is_empty() {
            self.body.point("!", Tone::Warn, &say!("sheet.marked", n = marks.len()));
        }
        self.body.gap();
        preview(&mut self.body, piece, &marks);
        self.current = 0..self.body.lines.len();
    }
}

pub fn preview(page: &mut Page, piece: &Piece, marks: &[Marked]) {
    let Some(text) = &piece.text else {
        return match piece.sha256 {
            Some(_) => page.say(&say!("sheet.not_text"), Tone::Quiet),
            None => page.say(&piece.file.note(), Tone::Bad),
        };
    };
    let shown = &text[..text.floor_char_boundary(markdown::LONGEST)];
    let digits = shown.lines().count().to_string().len();
    let mut marks = marks.iter().peekable();
    for (number, line) in (1..).zip(shown.lines()) {
        let (mut spans, mut at) = (Vec::new(), 0);
        while let Some(marked) = marks.next_if(|marked| marked.line <= number) {
            if let (Some(before), Some(within)) = (line.get(at..marked.range.start), line.get(marked.range.clone())) {
                spans.extend([
                    Span::raw(before.to_owned()),
                    Span::styled(within.to_owned(), page.look.value(marked.mark)),
                ]);
                spans.extend(markdown::correction(marked).map(|text| page.look.span(text, marked.mark.into()).bold()));
                at = marked.range.end;
            }
        }
        spans.push(Span::raw(line[at..].to_owned()));
        page.hang(vec![page.look.span(format!("{number:>digits$}  "), Tone::Quiet)], spans);
    }
    if piece.cut || shown.len() < text.len() {
        page.gap();
        page.say(&say!("sheet.cut"), Tone::Warn);
    }
}
