//! What stands first on every tab: the title, why the item is held, and what approving would do.

use ratatui::style::Stylize;
use ratatui::text::Span;

use super::{Draft, Page};
use crate::model::decision::{Delivery, Setback, Standing};
use crate::model::digest::Change;
use crate::model::hold::Hold;
use crate::model::phrase::{Phrase, say};
use crate::model::words::Vocabulary;
use crate::ops::detail::Detail;
use crate::tui::keymap::Command;
use crate::tui::look::Tone;

impl Draft<'_> {
    /// In `full` it scrolls with the body. Otherwise it stays, in a few lines.
    pub(super) fn heading(&mut self, detail: &Detail, full: bool) {
        let (look, attempt) = (&self.app.look, &detail.item.attempt);
        let revision = attempt.revision().filter(|number| *number > 1).map(|number| format!("  r{number}"));
        let sample = attempt.is_sample().then(|| format!("  {}", look.words(&say!("fact.sample"))));
        let notes = [revision, sample].into_iter().flatten().map(|note| look.span(note, Tone::Quiet));
        let title = [Span::raw(attempt.title().to_owned()).bold()].into_iter().chain(notes).collect();
        let mut page = Page::new(look, self.body.width);
        if full {
            page.text(title)
        } else {
            page.line(title)
        }
        if let Some(then) = self.app.reader.outdated() {
            let changes = Change::list(&detail.bundle.manifest.changes_since(&then.bundle.manifest));
            page.text(vec![Span::styled(
                look.words(&say!("sheet.outdated", changes = changes)),
                look.style(Tone::Bad).bold(),
            )]);
        }
        [detail.forgeries(), detail.unchecked()].iter().flatten().for_each(|warning| page.say(warning, Tone::Bad));
        match &detail.item.hold {
            Some(hold) => held(&mut page, detail, hold),
            None => settled(&mut page, detail),
        }
        for (_, history) in attempt.histories() {
            if let Some((_, Delivery::Failed(error))) = &history.delivery {
                page.point(
                    "✗",
                    Tone::Bad,
                    &say!("sheet.not_told", error = error, key = self.app.keymap.label(Command::Resend)),
                );
            }
        }
        if full {
            self.body = page;
        } else {
            page.clamp((self.height / 6).clamp(2, 7));
            page.rule();
            self.head = page;
        }
    }
}

fn held(page: &mut Page, detail: &Detail, hold: &Hold) {
    let (look, history) = (page.look, detail.item.attempt.history(&hold.id));
    if let Some(made) = history.unapplied() {
        page.point("✓", Tone::Good, &say!("sheet.decided", verb = made.what.decision.label(), by = &made.by));
    }
    let mut kind = Some(Span::styled(format!(" {} ", look.words(&hold.kind.label())), look.patch(hold.kind.into())));
    for reason in &hold.reasons {
        match kind.take() {
            Some(kind) => page.text(vec![kind, " ".into(), look.say(&reason.phrase(), Tone::Plain)]),
            None => page.point("•", reason.kind().into(), &reason.phrase()),
        }
    }
    if let Some(made) = &history.escalation {
        page.point("↑", Tone::Owner, &say!("sheet.escalated", by = &made.by, note = made.what.note.trim()));
    }
    match &history.setback {
        Some(Setback::Changed(changes)) => {
            page.point("✗", Tone::Bad, &say!("record.changed", changes = Change::list(changes)))
        }
        Some(Setback::Failed(error)) => page.point("✗", Tone::Bad, &say!("record.failed", error = error)),
        None => {}
    }
    page.say(&hold.prospect(), Tone::Quiet);
}

fn settled(page: &mut Page, detail: &Detail) {
    let attempt = &detail.item.attempt;
    let last: Option<(Phrase, Tone)> = match (&attempt.on_result.standing, &attempt.on_stop.standing) {
        (Standing::Applied { made, .. }, _) if made.what.release => Some(match detail.release() {
            Ok(_) => (say!("sheet.released", by = &made.by), Tone::Good),
            Err(why) => (why, Tone::Bad),
        }),
        (Standing::Applied { made, .. }, _) | (_, Standing::Applied { made, .. }) => {
            Some((say!("record.decided", verb = made.what.decision.label(), by = &made.by), Tone::Quiet))
        }
        _ => attempt.why_stopped().map(|why| (why, Tone::Warn)),
    };
    if let Some((phrase, tone)) = last {
        page.say(&phrase, tone);
    }
}
