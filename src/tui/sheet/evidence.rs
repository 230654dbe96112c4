//! The Evidence tab: each claim beside the lines that it cites, with the values marked on both sides.

use ratatui::style::{Style, Stylize};
use ratatui::text::Span;

use super::page::marked;
use super::{Draft, Page, SIDE_BY_SIDE};
use crate::gate::{Citation, Claim, Context, Mark, SourceLine};
use crate::model::phrase::{Phrase, say};
use crate::model::words::Vocabulary;
use crate::ops::evidence::Evidence;
use crate::tui::look::{Look, Tone};
use crate::tui::message::Reading;

/// Of a claim that is not picked, so many cited lines are shown.
const GLIMPSE: usize = 3;

impl Draft<'_> {
    pub(super) fn evidence(&mut self, reading: &Reading) {
        let Some(evidence) = &reading.evidence else {
            let why = if reading.detail.item.attempt.response.is_some() {
                say!("sheet.no_claims")
            } else {
                say!("sheet.no_response")
            };
            return self.body.explain(&why, Tone::Plain);
        };
        self.terms(evidence);
        evidence.checked.report.format.iter().for_each(|finding| self.body.point("✗", Tone::Bad, &finding.phrase()));
        self.parts = evidence.claims().len();
        if self.parts == 0 && self.body.lines.is_empty() {
            self.body.explain(&say!("sheet.no_claims"), Tone::Plain);
        }
        for (part, (claim, contexts)) in evidence.claims().iter().zip(&evidence.contexts).enumerate() {
            let file = claim.file.as_deref().unwrap_or_default();
            let is_new_file = part.checked_sub(1).is_none_or(|before| evidence.claims()[before].file != claim.file);
            if is_new_file && reading.detail.bundle.artifacts().any(|piece| piece.file.name == file) {
                self.body.section(&Phrase::verbatim(file.rsplit('/').next().unwrap_or(file)));
            }
            self.body.gap();
            let (start, picked) = (self.body.lines.len(), part == self.app.reader.part);
            if self.body.width >= SIDE_BY_SIDE {
                let [mut left, mut right] = self.body.halves(46);
                statement(&mut left, claim, picked);
                sources(&mut right, claim, contexts, picked.then_some(usize::MAX));
                self.body.beside([left, right]);
            } else {
                statement(&mut self.body, claim, picked);
                sources(&mut self.body, claim, contexts, picked.then_some(0));
            }
            let (end, above) = (self.body.lines.len(), self.head.lines.len());
            self.picks.push((above + start..above + end, part));
            if picked {
                self.current = if part == 0 { 0 } else { start }..end;
            }
        }
    }

    /// The tally, and the task's own measure of the work. They stay in view, above the head's rule.
    fn terms(&mut self, evidence: &Evidence) {
        let (look, report) = (&self.app.look, &evidence.checked.report);
        let rule = self.head.lines.pop();
        for (label, terms) in
            [(say!("label.done_when"), &report.done_when), (say!("label.forbidden"), &report.forbidden)]
        {
            if !terms.is_empty() {
                let mut page = Page::new(look, self.head.width);
                page.fact(&label, terms.join("; "));
                page.clamp((self.height / 14).clamp(1, 3));
                self.head.lines.append(&mut page.lines);
            }
        }
        match evidence.tally() {
            Some(tally) => {
                let mut page = Page::new(look, self.head.width);
                page.section(&if evidence.advice { say!("sheet.advice", tally = tally) } else { tally });
                self.head.lines.append(&mut page.lines);
            }
            None => self.head.lines.extend(rule),
        }
    }
}

fn statement(page: &mut Page, claim: &Claim, picked: bool) {
    let look = page.look;
    let (sign, tone) = Look::sign(claim.standing());
    let base = if picked { Style::new().bold() } else { Style::new() };
    let mut spans = marked(
        &claim.text,
        base,
        claim.values.iter().map(|value| (value.range.clone(), look.value(claim.mark_of(value)))),
    );
    spans.push(look.span(format!(" ({})", look.words(&claim.standing().label())), tone));
    page.hang(vec![pointer(page, picked), look.span(format!("{sign} "), tone).bold()], spans);
    for value in claim.values.iter().filter(|value| value.held) {
        if let Some(formula) = &value.formula {
            let formula = say!("check.formula", value = claim.written(value), formula = formula);
            page.hang(vec!["   ".into()], vec![look.say(&formula, Tone::Accent)]);
        }
    }
    for finding in &claim.findings {
        page.hang(vec!["   ".into()], vec![look.say(&finding.phrase(), finding.mark().into())]);
    }
}

fn pointer(page: &Page, shown: bool) -> Span<'static> {
    page.look.span(if shown { "▸" } else { " " }, Tone::Accent)
}

/// The picked claim gets all of its cited lines, and up to `around` lines on each side.
fn sources(page: &mut Page, claim: &Claim, contexts: &[Option<Context>], around: Option<usize>) {
    let look = page.look;
    for (citation, context) in claim.citations.iter().zip(contexts) {
        let mut title = vec![look.span(&citation.written, Tone::Accent)];
        if citation.found {
            title.push(look.span(format!(" ({})", look.words(&say!("sheet.found"))), Tone::Quiet));
        }
        page.hang(vec![" ".into()], title);
        let edited = context.as_ref().is_some_and(|context| context.edited);
        match context.as_ref().zip(around) {
            Some((context, around)) if !edited => lines(page, citation, &context.lines, around, usize::MAX),
            _ => lines(page, citation, &citation.kept, 0, if around.is_some() { usize::MAX } else { GLIMPSE }),
        }
        if let Some(context) = context.as_ref().filter(|_| edited) {
            page.point(
                " !",
                Tone::Warn,
                &if context.lines.is_empty() { say!("sheet.source_gone") } else { say!("sheet.source_edited") },
            );
            lines(page, citation, &context.lines, 0, GLIMPSE);
        }
    }
}

fn lines(page: &mut Page, citation: &Citation, lines: &[SourceLine], around: usize, most: usize) {
    let look = page.look;
    let near = |line: &SourceLine, by: usize| {
        citation
            .spans
            .iter()
            .any(|span| (span.first.saturating_sub(by)..=span.last.saturating_add(by)).contains(&line.number))
    };
    let digits = lines.last().map_or(0, |line| line.number.to_string().len()).max(2);
    let mut shown = lines.iter().filter(|line| near(line, around) && !line.text.trim().is_empty());
    for line in shown.by_ref().take(most) {
        let cited = near(line, 0);
        let base = look.style(if cited { Tone::Plain } else { Tone::Quiet });
        let spans = marked(&line.text, base, line.marks.iter().map(|range| (range.clone(), look.value(Mark::Ok))));
        let number = look.span(format!("{:>digits$} ", line.number), Tone::Quiet);
        page.hang(vec![pointer(page, cited && around > 0), number], spans);
    }
    if shown.next().is_some() {
        page.text(vec![look.span("  …", Tone::Quiet)]);
    }
}
