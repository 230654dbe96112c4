//! The detail of a line of the audit trail, below how the whole trail stands.

use ratatui::style::Stylize;
use ratatui::text::Span;

use super::TextPage;
use crate::base::phrase::say;
use crate::base::vocabulary::Vocabulary;
use crate::config::settings::format_command;
use crate::queue::audit::entry::{AuditDetails, AuditEntry, AuditLine};
use crate::queue::state::WorkerExit;
use crate::tui::keymap::ConsoleCommand;
use crate::tui::state::App;
use crate::tui::theme::Tone;

const MOST_FAULTS: usize = 5;

pub fn render_integrity(page: &mut TextPage, app: &App) {
    match &app.board.audit_trail {
        Some(Ok(trail)) if trail.integrity.problems.is_empty() => page.push_bullet(
            "✓",
            Tone::Good,
            &say!("audit.whole", n = trail.integrity.head.seq),
        ),
        Some(Ok(trail)) => {
            let faults = &trail.integrity.problems;
            page.push_bullet("✗", Tone::Bad, &say!("audit.broken", n = faults.len()));
            faults
                .iter()
                .take(MOST_FAULTS)
                .for_each(|fault| page.push_bullet("•", Tone::Bad, &fault.phrase()));
        }
        Some(Err(error)) => page.push_phrase_with_hint(&error.cause, Tone::Bad),
        None => {}
    }
}

pub fn render_audit_line(page: &mut TextPage, app: &App, line: Option<&AuditLine>) {
    render_integrity(page, app);
    page.push_rule();
    let Some(AuditLine {
        seq, entry, file, ..
    }) = line
    else {
        return page.push_phrase(&say!("sheet.gone"), Tone::Warn);
    };
    let (
        look,
        AuditEntry {
            at,
            by,
            request_id,
            title,
            about,
            ..
        },
    ) = (page.appearance, entry);
    let AuditDetails {
        kind,
        note,
        digest,
        signed,
        expires_at,
        action,
        runner,
        command,
        sandboxed,
        cause,
        ..
    } = about;
    let moment = |at| {
        look.zone
            .to_datetime(at)
            .strftime("%Y-%m-%d %H:%M:%S")
            .to_string()
    };
    let words = |phrase| look.translate(&phrase);
    page.push_wrapped(vec![Span::raw(title.clone()).bold()]);
    let exit = WorkerExit {
        exit_code: about.exit_code,
        signal: about.signal,
    }
    .phrase();
    let what = [
        Some(entry.summary_label()),
        kind.map(|kind| say!("audit.of_hold", kind = kind.label())),
        about
            .release
            .filter(|release| *release)
            .map(|_| say!("audit.release")),
        cause.map(|cause| cause.label()),
        exit,
    ];
    let signed = signed.map(|signed| {
        if signed {
            say!("audit.signed")
        } else {
            say!("audit.unsigned")
        }
    });
    let sandboxed = sandboxed
        .filter(|sandboxed| *sandboxed)
        .map(|_| words(say!("audit.sandboxed")));
    let ran = [
        action.clone(),
        runner.as_ref().map(ToString::to_string),
        command.as_deref().map(format_command),
        sandboxed,
    ];
    let joined = |parts: &[Option<String>]| {
        parts
            .iter()
            .flatten()
            .cloned()
            .collect::<Vec<_>>()
            .join(" · ")
    };
    let facts = [
        (
            say!("audit.what"),
            joined(&what.map(|part| part.map(words))),
        ),
        (
            say!("audit.by"),
            joined(&[Some(by.clone()), signed.map(words)]),
        ),
        (say!("audit.at"), moment(*at)),
        (say!("audit.why"), note.clone().unwrap_or_default()),
        (say!("audit.ran"), joined(&ran)),
        (
            say!("audit.expires"),
            expires_at.map(moment).unwrap_or_default(),
        ),
        (say!("audit.request"), request_id.to_string()),
        (
            say!("audit.digest"),
            digest
                .as_ref()
                .map(|digest| digest.short().to_owned())
                .unwrap_or_default(),
        ),
        (say!("audit.record", n = *seq), file.display().to_string()),
    ];
    facts
        .into_iter()
        .filter(|(_, value)| !value.is_empty())
        .for_each(|(label, value)| page.push_labelled(&label, value));
    if app.board.get(request_id).is_some() {
        page.push_blank_line();
        page.push_phrase(
            &say!(
                "audit.go",
                key = app.keymap.key_label(ConsoleCommand::Triage)
            ),
            Tone::Muted,
        );
    }
}
