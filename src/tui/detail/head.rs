//! The three lines above every tab of an attempt: why it is held, what approving does, and what the
//! checks found. An attempt that is not held has its title and its outcome in the first two.

use ratatui::style::Stylize;
use ratatui::text::{Line, Span};

use super::diff::change_count_spans;
use super::{DetailViewBuilder, Spans, clip_line, spans_width};
use crate::base::digest::ManifestChange;
use crate::base::phrase::{Phrase, say};
use crate::base::text::first_sentence;
use crate::base::vocabulary::Vocabulary;
use crate::checks::attempt_detail::AttemptDetail;
use crate::document::decision::{DecisionState, LaneNotification, ReopenReason};
use crate::document::project_work::{ProjectWork, list_paths};
use crate::evidence::{ClaimMark, ClaimTally};
use crate::queue::attempt::Attempt;
use crate::queue::hold::{DecisionOutcome, Hold};
use crate::queue::state::FailureCause;
use crate::tui::keymap::ConsoleCommand;
use crate::tui::message::LoadedAttempt;
use crate::tui::state::App;
use crate::tui::theme::{Appearance, Tone};

impl DetailViewBuilder<'_> {
    pub(super) fn render_head(&mut self, loaded: &LoadedAttempt) {
        let app = self.app;
        let detail = &loaded.detail;
        let attempt = &detail.item.attempt;
        let (first, mut second) = match &detail.item.hold {
            Some(hold) => (
                reason_spans(&app.appearance, hold),
                effect_spans(app, attempt, hold),
            ),
            None => (
                title_spans(&app.appearance, attempt),
                outcome_spans(app, detail),
            ),
        };
        self.is_reason_cut = spans_width(&first) > self.head.width;

        // A warning takes the second line. The Report tab has in full what does not fit.
        let alerts = alerts(app, detail);
        if let Some(alert) = alerts.first() {
            second = vec![app.appearance.phrase_span(alert, Tone::Bad).bold()];
            self.is_alert_cut = alerts.len() > 1 || spans_width(&second) > self.head.width;
        }
        for spans in [first, second, self.check_spans(loaded)] {
            if !spans.is_empty() {
                self.head.push_clipped(spans);
            }
        }
        self.rule_line = self.head.lines.len();
        self.head.push_rule();
    }

    /// Writes into the rule under the head which file follows, and how many risks the report lists.
    pub(super) fn label_rule(&mut self, loaded: &LoadedAttempt) {
        let appearance = &self.app.appearance;
        let mut end = Span::default();
        let risk_count = risks(loaded).len();
        if risk_count > 0 {
            let text = appearance.translate(&say!("sheet.risks", n = risk_count));
            end = appearance.span(format!(" ! {text}"), Tone::Warn);
        }
        let room = self.head.width.saturating_sub(end.width());
        let mut line = Line::default();
        if let Some(title) = &self.body_title {
            let title = appearance.span(appearance.translate(title) + " ", Tone::Muted);
            line = clip_line(vec![title], room);
        }
        line.push_span(appearance.span("─".repeat(room.saturating_sub(line.width())), Tone::Muted));
        line.push_span(end);
        self.head.lines[self.rule_line] = line;
    }

    /// Counts the claims, in fewer words if the line is narrow.
    fn check_spans(&self, loaded: &LoadedAttempt) -> Spans {
        let appearance = &self.app.appearance;
        let mut spans = Vec::new();
        if let Some((files, lines)) = loaded.changes {
            spans.push(appearance.phrase_span(&say!("sheet.files", n = files), Tone::Plain));
            spans.extend(change_count_spans(appearance, lines));
            spans.push("  ".into());
        }
        let project_work = loaded.detail.item.attempt.project_work();
        if let Some(work) = project_work {
            spans.extend([project_check_span(appearance, work), "  ".into()]);
        }
        let tally = ClaimTally::from_claims(loaded.claims());
        let (Some(rating), Some(mut full), Some(short)) =
            (tally.overall_rating(), tally.phrase(), tally.short_phrase())
        else {
            let attempt = &loaded.detail.item.attempt;
            if attempt.response_file.is_some()
                && attempt.proposal().is_none()
                && project_work.is_none()
            {
                spans.push(appearance.phrase_span(&say!("sheet.unchecked"), Tone::Muted));
            }
            return spans;
        };
        if loaded
            .evidence
            .as_ref()
            .is_some_and(|evidence| evidence.is_advisory)
        {
            full = say!("sheet.advice", tally = full);
        }

        let (symbol, tone) = Appearance::claim_symbol(rating);
        spans.push(appearance.span(format!("{symbol} "), tone).bold());
        let seen = self.seen_span(loaded);
        let text_tone = match tone {
            Tone::Bad | Tone::Warn => tone,
            _ => Tone::Plain,
        };
        let mut text = appearance.phrase_span(&full, text_tone);
        if spans_width(&spans) + text.width() + seen.width() > self.head.width {
            text = appearance.phrase_span(&short, text_tone);
        }
        spans.extend([text, seen]);
        spans
    }

    fn seen_span(&self, loaded: &LoadedAttempt) -> Span<'static> {
        let doubts = loaded
            .claims()
            .iter()
            .filter(|claim| claim.mark() != ClaimMark::Ok);
        let seen = doubts.filter(|claim| self.app.is_accepted(claim)).count();
        if seen == 0 {
            return Span::default();
        }
        let text = self.app.appearance.translate(&say!("sheet.seen", n = seen));
        self.app.appearance.span(format!(" · {text}"), Tone::Muted)
    }
}

pub(super) fn project_check_span(appearance: &Appearance, work: &ProjectWork) -> Span<'static> {
    let (symbol, tone) = match &work.check {
        Some(check) if check.has_passed() => ("✓", Tone::Good),
        Some(_) => ("✗", Tone::Bad),
        None => ("○", Tone::Muted),
    };
    let text = appearance.translate(&work.check_phrase());
    appearance.span(format!("{symbol} {text}"), tone)
}

/// Returns what a person should weigh that has no mark in the text.
pub fn risks(loaded: &LoadedAttempt) -> Vec<Phrase> {
    let mut risks = loaded.detail.informational_risks();
    if let Some(evidence) = &loaded.evidence {
        risks.extend(evidence.unmarked_risks());
    }
    risks
}

/// Returns the signs that the files or a decision are not what they seem, the gravest first.
pub fn alerts(app: &App, detail: &AttemptDetail) -> Vec<Phrase> {
    let mut alerts = Vec::new();
    if let Some(outdated) = app.detail.outdated_detail() {
        let changes = detail
            .bundle
            .manifest
            .changes_since(&outdated.bundle.manifest);
        alerts.push(say!(
            "sheet.outdated",
            changes = ManifestChange::list_phrase(&changes)
        ));
    }
    alerts.extend(detail.forgery_warnings());
    alerts.extend(detail.unchecked_file_warnings());
    match detail
        .item
        .hold_history()
        .and_then(|history| history.reopen_reason.as_ref())
    {
        Some(ReopenReason::FilesChanged(changes)) => alerts.push(say!(
            "record.changed",
            changes = ManifestChange::list_phrase(changes)
        )),
        Some(ReopenReason::ApplyFailed(error)) => alerts.push(say!("record.failed", error = error)),
        Some(ReopenReason::SentBack(why)) => {
            alerts.push(say!("project.sent_back_record", why = first_sentence(why)));
        }
        None => {}
    }
    if let Some(left) = &detail.left_changes {
        let key = app.keymap.key_label(ConsoleCommand::Revert);
        let paths = list_paths(&left.files);
        alerts.push(say!(
            "project.left_notice",
            n = left.files.len(),
            key = key,
            paths = paths
        ));
    }

    let attempt = &detail.item.attempt;
    if attempt.cause() == Some(FailureCause::Manual)
        && detail.item.hold.is_some()
        && let Some(earlier) = app.board.superseded_item(attempt)
        && let Some(FailureCause::Unsupported | FailureCause::Mismatch) = earlier.attempt.cause()
    {
        alerts.push(say!("sheet.pasted_failed"));
    }
    for (_, history) in attempt.hold_histories() {
        if let Some((_, LaneNotification::Failed(error))) = &history.lane_notification {
            let key = app.keymap.key_label(ConsoleCommand::Resend);
            alerts.push(say!("sheet.not_told", error = error, key = key));
        }
    }
    let release = attempt.result_history.applied_decision();
    if release.is_some_and(|recorded| recorded.decision.release)
        && let Err(error) = detail.verify_release()
    {
        alerts.push(error);
    }
    alerts
}

fn title_spans(appearance: &Appearance, attempt: &Attempt) -> Spans {
    let mut spans = vec![Span::raw(attempt.title().to_owned()).bold()];
    if let Some(revision) = attempt.revision()
        && revision > 1
    {
        spans.push(appearance.span(format!("  r{revision}"), Tone::Muted));
    }
    spans
}

fn reason_spans(appearance: &Appearance, hold: &Hold) -> Spans {
    let kind = format!(" {} ", appearance.translate(&hold.kind.label()));
    vec![
        Span::styled(kind, appearance.badge_style(hold.kind.into())),
        " ".into(),
        appearance.phrase_span(&hold.reason_summary(), Tone::Plain),
    ]
}

/// Says what the usual answer does, or what has been decided already.
fn effect_spans(app: &App, attempt: &Attempt, hold: &Hold) -> Spans {
    if let DecisionState::Applying(approval) = &attempt.result_history.state
        && attempt.has_change_to_land()
    {
        let landing = say!("project.landing", by = &approval.by);
        return vec![app.appearance.phrase_span(&landing, Tone::Good)];
    }
    if let Some(pending) = attempt.hold_history(&hold.id).unapplied_decision() {
        let verb = pending.decision.decision.label();
        let decided = say!("sheet.decided", verb = verb, by = &pending.by);
        return vec![app.appearance.phrase_span(&decided, Tone::Good)];
    }

    let verb = hold.usual_verb();
    let lanes = &app.board.engine_status.config.settings.lanes;
    let lane = attempt.lane.as_ref().and_then(|name| lanes.get(name));
    let only_accepts = hold.outcome(verb) == DecisionOutcome::Release
        && hold.approval_effect.is_none()
        && hold.action().is_none();
    let effect = match lane.and_then(|lane| lane.on_decision.as_ref()) {
        Some(command) if only_accepts => say!("effect.tells_lane", command = command),
        None if only_accepts && hold.in_own_lane => say!("effect.nothing_sent"),
        _ => hold.effect_phrase(verb),
    };
    let tone = if hold.action().is_some() || attempt.has_change_to_land() {
        Tone::Accent
    } else {
        Tone::Muted
    };
    let phrase = say!("common.because", what = verb.label(), why = effect);
    vec![app.appearance.phrase_span(&phrase, tone)]
}

/// Says how an attempt that is not held was approved, decided or stopped, if it was.
fn outcome_spans(app: &App, detail: &AttemptDetail) -> Spans {
    let attempt = &detail.item.attempt;
    let (phrase, tone) = match (&attempt.result_history.state, &attempt.stop_history.state) {
        _ if let Some(landing) = &detail.landing => (landing.phrase(), Tone::Good),
        (DecisionState::Applied { made: record, .. }, _) if record.decision.release => {
            (say!("sheet.released", by = &record.by), Tone::Good)
        }
        (DecisionState::Applied { made: record, .. }, _)
        | (_, DecisionState::Applied { made: record, .. }) => {
            let verb = record.decision.decision.label();
            (
                say!("record.decided", verb = verb, by = &record.by),
                Tone::Muted,
            )
        }
        _ if app.board.is_waiting_for_answer(attempt) => (say!("sheet.asking"), Tone::Warn),
        _ if app.board.unread_intake(attempt).is_some() => (say!("sheet.unread"), Tone::Muted),
        _ => match attempt.stop_reason() {
            Some(reason) if attempt.is_set_aside() => (reason, Tone::Muted),
            Some(reason) => (reason, Tone::Warn),
            None => return Vec::new(),
        },
    };
    vec![app.appearance.phrase_span(&phrase, tone)]
}
