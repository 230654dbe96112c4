//! The heading that starts every tab of an attempt: its title, any warnings, and why it is held or
//! how it ended.

use ratatui::style::Stylize;
use ratatui::text::Span;

use super::{DetailViewBuilder, Spans, TextPage};
use crate::base::digest::ManifestChange;
use crate::base::phrase::say;
use crate::base::vocabulary::Vocabulary;
use crate::checks::attempt_detail::AttemptDetail;
use crate::document::decision::{DecisionState, LaneNotification, ReopenReason};
use crate::queue::attempt::Attempt;
use crate::queue::hold::Hold;
use crate::tui::keymap::ConsoleCommand;
use crate::tui::state::App;
use crate::tui::theme::{Appearance, Tone};

const MIN_FIXED_HEADING_LINES: usize = 2;
const MAX_FIXED_HEADING_LINES: usize = 7;

impl DetailViewBuilder<'_> {
    /// Writes the whole heading at the top of the body, where it scrolls.
    pub(super) fn render_scrolling_heading(&mut self, detail: &AttemptDetail) {
        self.body
            .push_wrapped(title_spans(&self.app.appearance, &detail.item.attempt));
        render_status(&mut self.body, self.app, detail);
    }

    /// Writes the first lines of the heading in the head, where they stay in view, above a rule.
    pub(super) fn render_fixed_heading(&mut self, detail: &AttemptDetail) {
        self.head
            .push_clipped(title_spans(&self.app.appearance, &detail.item.attempt));
        render_status(&mut self.head, self.app, detail);

        let max_lines = (self.height / 6).clamp(MIN_FIXED_HEADING_LINES, MAX_FIXED_HEADING_LINES);
        self.head.truncate(max_lines);
        self.head.push_rule();
    }
}

fn title_spans(appearance: &Appearance, attempt: &Attempt) -> Spans {
    let mut spans = vec![Span::raw(attempt.title().to_owned()).bold()];
    if let Some(revision) = attempt.revision()
        && revision > 1
    {
        spans.push(appearance.span(format!("  r{revision}"), Tone::Muted));
    }
    if attempt.is_sample() {
        let note = appearance.translate(&say!("fact.sample"));
        spans.push(appearance.span(format!("  {note}"), Tone::Muted));
    }
    spans
}

/// Writes everything under the title. The warnings come first, since a fixed heading is cut short.
fn render_status(page: &mut TextPage, app: &App, detail: &AttemptDetail) {
    if let Some(outdated) = app.detail.outdated_detail() {
        let changes = detail
            .bundle
            .manifest
            .changes_since(&outdated.bundle.manifest);
        let warning = say!(
            "sheet.outdated",
            changes = ManifestChange::list_phrase(&changes)
        );
        page.push_wrapped(vec![app.appearance.phrase_span(&warning, Tone::Bad).bold()]);
    }
    for warning in detail.forgery_warnings() {
        page.push_phrase(&warning, Tone::Bad);
    }
    for warning in detail.unchecked_file_warnings() {
        page.push_phrase(&warning, Tone::Bad);
    }

    let attempt = &detail.item.attempt;
    match &detail.item.hold {
        Some(hold) => render_hold(page, attempt, hold),
        None => render_last_outcome(page, detail),
    }

    for (_, history) in attempt.hold_histories() {
        if let Some((_, LaneNotification::Failed(error))) = &history.lane_notification {
            let key = app.keymap.key_label(ConsoleCommand::Resend);
            page.push_bullet(
                "✗",
                Tone::Bad,
                &say!("sheet.not_told", error = error, key = key),
            );
        }
    }
}

/// Writes why the attempt is held, what has been decided so far, and what the usual answer does.
fn render_hold(page: &mut TextPage, attempt: &Attempt, hold: &Hold) {
    let history = attempt.hold_history(&hold.id);
    if let Some(pending) = history.unapplied_decision() {
        let verb = pending.decision.decision.label();
        page.push_bullet(
            "✓",
            Tone::Good,
            &say!("sheet.decided", verb = verb, by = &pending.by),
        );
    }
    render_hold_reasons(page, hold);
    if let Some(escalation) = &history.escalation {
        let note = escalation.decision.note.trim();
        let phrase = say!("sheet.escalated", by = &escalation.by, note = note);
        page.push_bullet("↑", Tone::Owner, &phrase);
    }
    if let Some(reason) = &history.reopen_reason {
        let phrase = match reason {
            ReopenReason::FilesChanged(changes) => {
                say!(
                    "record.changed",
                    changes = ManifestChange::list_phrase(changes)
                )
            }
            ReopenReason::ApplyFailed(error) => say!("record.failed", error = error),
        };
        page.push_bullet("✗", Tone::Bad, &phrase);
    }
    page.push_phrase(&hold.default_effect_phrase(), Tone::Muted);
}

/// Writes the first reason after a badge with the hold's kind, and the others as bullets.
fn render_hold_reasons(page: &mut TextPage, hold: &Hold) {
    let Some((first, others)) = hold.reasons.split_first() else {
        return;
    };
    let appearance = page.appearance;
    let kind = format!(" {} ", appearance.translate(&hold.kind.label()));
    page.push_wrapped(vec![
        Span::styled(kind, appearance.badge_style(hold.kind.into())),
        " ".into(),
        appearance.phrase_span(&first.phrase(), Tone::Plain),
    ]);
    for reason in others {
        page.push_bullet("•", reason.kind().into(), &reason.phrase());
    }
}

/// Says how an attempt that is not held was released, decided or stopped, if it was.
fn render_last_outcome(page: &mut TextPage, detail: &AttemptDetail) {
    let attempt = &detail.item.attempt;
    match (&attempt.result_history.state, &attempt.stop_history.state) {
        (DecisionState::Applied { made: record, .. }, _) if record.decision.release => {
            match detail.verify_release() {
                Ok(_) => page.push_phrase(&say!("sheet.released", by = &record.by), Tone::Good),
                Err(error) => page.push_phrase(&error, Tone::Bad),
            }
        }
        (DecisionState::Applied { made: record, .. }, _)
        | (_, DecisionState::Applied { made: record, .. }) => {
            let verb = record.decision.decision.label();
            page.push_phrase(
                &say!("record.decided", verb = verb, by = &record.by),
                Tone::Muted,
            );
        }
        _ => {
            if let Some(reason) = attempt.stop_reason() {
                page.push_phrase(&reason, Tone::Warn);
            }
        }
    }
}
