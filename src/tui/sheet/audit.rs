//! The detail of a line of the audit trail, below how the whole trail stands.

use ratatui::style::Stylize;
use ratatui::text::Span;

use super::Page;
use crate::model::audit::{About, Entry, Line};
use crate::model::phrase::say;
use crate::model::settings::shown;
use crate::model::state::Exit;
use crate::model::words::Vocabulary;
use crate::tui::keymap::Command;
use crate::tui::look::Tone;
use crate::tui::state::App;

const MOST_FAULTS: usize = 5;

pub fn standing(page: &mut Page, app: &App) {
    match &app.board.trail {
        Some(Ok(trail)) if trail.integrity.faults.is_empty() => {
            page.point("✓", Tone::Good, &say!("audit.whole", n = trail.integrity.head.seq))
        }
        Some(Ok(trail)) => {
            let faults = &trail.integrity.faults;
            page.point("✗", Tone::Bad, &say!("audit.broken", n = faults.len()));
            faults.iter().take(MOST_FAULTS).for_each(|fault| page.point("•", Tone::Bad, &fault.phrase()));
        }
        Some(Err(error)) => page.explain(&error.cause, Tone::Bad),
        None => {}
    }
}

pub fn line(page: &mut Page, app: &App, line: Option<&Line>) {
    standing(page, app);
    page.rule();
    let Some(Line { seq, entry, file, .. }) = line else { return page.say(&say!("sheet.gone"), Tone::Warn) };
    let (look, Entry { at, by, request_id, title, about, .. }) = (page.look, entry);
    let About { kind, note, digest, signed, expires_at, action, runner, command, sandboxed, cause, .. } = about;
    let moment = |at| look.zone.to_datetime(at).strftime("%Y-%m-%d %H:%M:%S").to_string();
    let words = |phrase| look.words(&phrase);
    page.text(vec![Span::raw(title.clone()).bold()]);
    let exit = Exit { exit_code: about.exit_code, signal: about.signal }.phrase();
    let what = [
        Some(entry.what()),
        kind.map(|kind| say!("audit.of_hold", kind = kind.label())),
        about.release.filter(|release| *release).map(|_| say!("audit.release")),
        cause.map(|cause| cause.label()),
        exit,
    ];
    let signed = signed.map(|signed| if signed { say!("audit.signed") } else { say!("audit.unsigned") });
    let sandboxed = sandboxed.filter(|sandboxed| *sandboxed).map(|_| words(say!("audit.sandboxed")));
    let ran = [action.clone(), runner.as_ref().map(ToString::to_string), command.as_deref().map(shown), sandboxed];
    let joined = |parts: &[Option<String>]| parts.iter().flatten().cloned().collect::<Vec<_>>().join(" · ");
    let facts = [
        (say!("audit.what"), joined(&what.map(|part| part.map(words)))),
        (say!("audit.by"), joined(&[Some(by.clone()), signed.map(words)])),
        (say!("audit.at"), moment(*at)),
        (say!("audit.why"), note.clone().unwrap_or_default()),
        (say!("audit.ran"), joined(&ran)),
        (say!("audit.expires"), expires_at.map(moment).unwrap_or_default()),
        (say!("audit.request"), request_id.to_string()),
        (say!("audit.digest"), digest.as_ref().map(|digest| digest.short().to_owned()).unwrap_or_default()),
        (say!("audit.record", n = *seq), file.display().to_string()),
    ];
    facts.into_iter().filter(|(_, value)| !value.is_empty()).for_each(|(label, value)| page.fact(&label, value));
    if app.board.get(request_id).is_some() {
        page.gap();
        page.say(&say!("audit.go", key = app.keymap.label(Command::Triage)), Tone::Quiet);
    }
}
