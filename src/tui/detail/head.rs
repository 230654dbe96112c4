//! What stands first on every tab: the title, why the item is held, and what approving would do.

use ratatui::style::Stylize;
use ratatui::text::Span;

use super::{DetailViewBuilder, TextPage};
use crate::base::digest::ManifestChange;
use crate::base::phrase::{Phrase, say};
use crate::base::vocabulary::Vocabulary;
use crate::checks::attempt_detail::AttemptDetail;
use crate::document::decision::{DecisionState, LaneNotification, ReopenReason};
use crate::queue::hold::Hold;
use crate::tui::keymap::ConsoleCommand;
use crate::tui::theme::Tone;

impl DetailViewBuilder<'_> {
    /// In `full` it scrolls with the body. Otherwise it stays, in a few lines.
    pub(super) fn render_heading(&mut self, detail: &AttemptDetail, full: bool) {
        let (appearance, attempt) = (&self.app.appearance, &detail.item.attempt);
        let revision = attempt
            .revision()
            .filter(|number| *number > 1)
            .map(|number| format!("  r{number}"));
        let sample = attempt
            .is_sample()
            .then(|| format!("  {}", appearance.translate(&say!("fact.sample"))));
        let notes = [revision, sample]
            .into_iter()
            .flatten()
            .map(|note| appearance.span(note, Tone::Muted));
        let title = [Span::raw(attempt.title().to_owned()).bold()]
            .into_iter()
            .chain(notes)
            .collect();
        let mut page = TextPage::new(appearance, self.body.width);
        if full {
            page.push_wrapped(title)
        } else {
            page.push_clipped(title)
        }
        if let Some(then) = self.app.detail.outdated_detail() {
            let changes = ManifestChange::list_phrase(
                &detail.bundle.manifest.changes_since(&then.bundle.manifest),
            );
            page.push_wrapped(vec![Span::styled(
                appearance.translate(&say!("sheet.outdated", changes = changes)),
                appearance.style(Tone::Bad).bold(),
            )]);
        }
        for warning in [detail.forgery_warnings(), detail.unchecked_file_warnings()]
            .iter()
            .flatten()
        {
            page.push_phrase(warning, Tone::Bad);
        }
        match &detail.item.hold {
            Some(hold) => render_hold(&mut page, detail, hold),
            None => render_last_outcome(&mut page, detail),
        }
        for (_, history) in attempt.hold_histories() {
            if let Some((_, LaneNotification::Failed(error))) = &history.lane_notification {
                page.push_bullet(
                    "✗",
                    Tone::Bad,
                    &say!(
                        "sheet.not_told",
                        error = error,
                        key = self.app.keymap.key_label(ConsoleCommand::Resend)
                    ),
                );
            }
        }
        if full {
            self.body = page;
        } else {
            page.truncate((self.height / 6).clamp(2, 7));
            page.push_rule();
            self.head = page;
        }
    }
}

fn render_hold(page: &mut TextPage, detail: &AttemptDetail, hold: &Hold) {
    let (appearance, history) = (page.appearance, detail.item.attempt.hold_history(&hold.id));
    if let Some(made) = history.unapplied_decision() {
        page.push_bullet(
            "✓",
            Tone::Good,
            &say!(
                "sheet.decided",
                verb = made.decision.decision.label(),
                by = &made.by
            ),
        );
    }
    let mut kind = Some(Span::styled(
        format!(" {} ", appearance.translate(&hold.kind.label())),
        appearance.badge_style(hold.kind.into()),
    ));
    for reason in &hold.reasons {
        match kind.take() {
            Some(kind) => page.push_wrapped(vec![
                kind,
                " ".into(),
                appearance.phrase_span(&reason.phrase(), Tone::Plain),
            ]),
            None => page.push_bullet("•", reason.kind().into(), &reason.phrase()),
        }
    }
    if let Some(made) = &history.escalation {
        page.push_bullet(
            "↑",
            Tone::Owner,
            &say!(
                "sheet.escalated",
                by = &made.by,
                note = made.decision.note.trim()
            ),
        );
    }
    match &history.reopen_reason {
        Some(ReopenReason::FilesChanged(changes)) => page.push_bullet(
            "✗",
            Tone::Bad,
            &say!(
                "record.changed",
                changes = ManifestChange::list_phrase(changes)
            ),
        ),
        Some(ReopenReason::ApplyFailed(error)) => {
            page.push_bullet("✗", Tone::Bad, &say!("record.failed", error = error))
        }
        None => {}
    }
    page.push_phrase(&hold.default_effect_phrase(), Tone::Muted);
}

fn render_last_outcome(page: &mut TextPage, detail: &AttemptDetail) {
    let attempt = &detail.item.attempt;
    let last: Option<(Phrase, Tone)> =
        match (&attempt.result_history.state, &attempt.stop_history.state) {
            (DecisionState::Applied { made, .. }, _) if made.decision.release => {
                Some(match detail.verify_release() {
                    Ok(_) => (say!("sheet.released", by = &made.by), Tone::Good),
                    Err(why) => (why, Tone::Bad),
                })
            }
            (DecisionState::Applied { made, .. }, _) | (_, DecisionState::Applied { made, .. }) => {
                Some((
                    say!(
                        "record.decided",
                        verb = made.decision.decision.label(),
                        by = &made.by
                    ),
                    Tone::Muted,
                ))
            }
            _ => attempt.stop_reason().map(|why| (why, Tone::Warn)),
        };
    if let Some((phrase, tone)) = last {
        page.push_phrase(&phrase, tone);
    }
}
