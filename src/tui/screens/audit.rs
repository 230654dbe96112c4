//! The Audit screen: the notable lines of the audit trail, and whether the trail is intact. The
//! filter is its search box.

use std::ops::Range;
use std::path::{Component, PathBuf};

use jiff::{SignedDuration, Timestamp};
use ratatui::style::Stylize;
use ratatui::text::Span;

use super::RowId;
use super::triage::TriageScreen;
use crate::base::error::Result;
use crate::base::phrase::{Phrase, say};
use crate::base::text::escape_for_terminal_line;
use crate::base::time::age_phrase;
use crate::base::vocabulary::{State, Vocabulary};
use crate::config::settings::format_command;
use crate::decision::audit::{AuditFilter, query_audit_trail, verify_workspace_audit};
use crate::document::decision::DecisionVerb;
use crate::queue::audit::AuditIntegrity;
use crate::queue::audit::entry::{AuditDetails, AuditEntry, AuditLine};
use crate::queue::context::Context;
use crate::queue::state::WorkerExit;
use crate::tui::detail::{Spans, TextPage};
use crate::tui::keymap::ConsoleCommand;
use crate::tui::row::{MIN_WIDE_ROW_WIDTH, RowCells, align_columns};
use crate::tui::screen::{Pane, PaneRef, Screen, ScreenCommand, ScreenEvent, ScreenJob};
use crate::tui::state::App;
use crate::tui::theme::Tone;

/// The trail is read and verified again this often while it is shown, or less often if that is slow.
const RELOAD_INTERVAL: SignedDuration = SignedDuration::from_secs(2);
/// The list holds this many lines. The filter still searches the whole trail.
const MAX_LINES: usize = 5000;
const MAX_LISTED_PROBLEMS: usize = 5;

const LINES: PaneRef = &LinesPane;

#[derive(Default)]
pub struct AuditData {
    /// None until the trail has been read.
    trail: Option<Result<AuditTrail>>,
    last_load: Option<Load>,
}

struct AuditTrail {
    /// The newest line comes first.
    lines: Vec<AuditLine>,
    integrity: AuditIntegrity,
}

struct Load {
    filter: String,
    started_at: Timestamp,
    /// None while the load runs.
    reload_at: Option<Timestamp>,
}

pub struct AuditScreen;

impl Screen for AuditScreen {
    fn open_command(&self) -> ConsoleCommand {
        ConsoleCommand::Audit
    }

    fn panes(&self) -> &'static [PaneRef] {
        &[LINES]
    }

    fn key_hints(&self, _app: &App) -> &'static [ConsoleCommand] {
        use ConsoleCommand::{Filter, Right, Source};
        &[Filter, Source, Right]
    }

    /// From a line of the trail, the Triage key goes to the attempt that the line is about.
    fn own_command(&self, app: &App, command: ConsoleCommand) -> Option<ScreenCommand> {
        if command != ConsoleCommand::Triage || selected_line(app).is_none() {
            return None;
        }
        Some(ScreenCommand {
            label: command.label(),
            availability: Ok(()),
            run: show_attempt_in_triage,
        })
    }

    fn load_if_stale(&self, app: &mut App) {
        if !needs_load(app) {
            return;
        }
        let filter = app.board.filter().to_owned();
        app.screen_data.audit.last_load = Some(Load {
            filter: filter.clone(),
            started_at: app.now,
            reload_at: None,
        });
        let mut job = ScreenJob::new(
            "load audit trail",
            move |ctx| load_audit_trail(ctx, filter),
            on_trail_loaded,
        );
        job.is_awaited_at_exit = false;
        app.start_screen_job(job);
    }

    fn needs_ticks(&self, _app: &App) -> bool {
        true
    }

    fn on_event(&self, app: &mut App, event: ScreenEvent) {
        // As a filter on another screen, the search would hide most of the queue.
        if let ScreenEvent::Closing = event {
            app.set_filter("");
        }
    }
}

fn show_attempt_in_triage(app: &mut App) {
    let Some(line) = selected_line(app) else {
        return;
    };
    let id = line.entry.request_id.clone();
    app.open_screen(&TriageScreen);
    app.notify_screen(ScreenEvent::AttemptWanted(&id));
}

fn needs_load(app: &App) -> bool {
    let Some(load) = &app.screen_data.audit.last_load else {
        return true;
    };
    // One load runs at a time, so that a late answer cannot replace a newer one.
    let Some(reload_at) = load.reload_at else {
        return false;
    };
    load.filter != app.board.filter() || !(load.started_at..reload_at).contains(&app.now)
}

fn load_audit_trail(ctx: &Context, words: String) -> Result<AuditTrail> {
    let lines = query_audit_trail(
        ctx,
        &AuditFilter {
            words,
            notable_only: true,
            limit: Some(MAX_LINES),
            ..AuditFilter::default()
        },
    )?;
    Ok(AuditTrail {
        lines: lines.into_iter().rev().map(|(line, _)| line).collect(),
        integrity: verify_workspace_audit(ctx, None)?,
    })
}

fn on_trail_loaded(app: &mut App, trail: Result<AuditTrail>) {
    let audit = &mut app.screen_data.audit;
    if let Some(load) = &mut audit.last_load {
        let elapsed = app.now.duration_since(load.started_at);
        let pause = elapsed.saturating_mul(10).max(RELOAD_INTERVAL);
        load.reload_at = Some(app.now.checked_add(pause).unwrap_or(app.now));
    }
    audit.trail = Some(trail);
    app.detail.needs_layout = true;
    app.sync_cursor_or_move_to(LINES, 0);
}

struct LinesPane;

impl Pane for LinesPane {
    fn name(&self) -> Phrase {
        say!("pane.audit")
    }

    fn row_count(&self, app: &App) -> usize {
        lines(app).len()
    }

    fn row_id_at(&self, app: &App, index: usize) -> Option<RowId> {
        Some(RowId::AuditLine(lines(app).get(index)?.seq))
    }

    fn render_rows(&self, app: &App, visible: Range<usize>, width: usize) -> Vec<Spans> {
        let rows = visible
            .filter_map(|index| lines(app).get(index))
            .map(|line| line_cells(app, line, width));
        align_columns(rows.collect(), width)
    }

    fn empty_text(&self, app: &App) -> Phrase {
        if app.screen_data.audit.trail.is_none() {
            return say!("sheet.reading");
        }
        app.no_match_text_or(say!("vacant.audit"))
    }

    fn render_detail(&self, page: &mut TextPage, app: &App, row: &RowId) {
        render_audit_line(page, app, find_line(app, row));
    }

    fn render_empty_detail(&self, page: &mut TextPage, app: &App) {
        page.push_phrase_with_hint(&self.empty_text(app), Tone::Plain);
        render_integrity(page, app);
    }

    fn source_location(&self, app: &App, row: &RowId) -> Option<(PathBuf, usize)> {
        let file = &find_line(app, row)?.file;
        // Anyone who can write the trail can put a path in it.
        let is_inside_workspace = file
            .components()
            .all(|part| matches!(part, Component::Normal(_)));
        if !is_inside_workspace {
            return None;
        }
        Some((file.clone(), 1))
    }
}

fn lines(app: &App) -> &[AuditLine] {
    match &app.screen_data.audit.trail {
        Some(Ok(trail)) => &trail.lines,
        Some(Err(_)) | None => &[],
    }
}

fn find_line<'a>(app: &'a App, row: &RowId) -> Option<&'a AuditLine> {
    let RowId::AuditLine(seq) = row else {
        return None;
    };
    lines(app).iter().find(|line| line.seq == *seq)
}

fn selected_line(app: &App) -> Option<&AuditLine> {
    find_line(app, app.detail.subject.as_ref()?)
}

fn line_cells(app: &App, line: &AuditLine, width: usize) -> RowCells {
    let appearance = &app.appearance;
    let (entry, about) = (&line.entry, &line.entry.about);
    let tone = match (about.decision, about.state) {
        (Some(DecisionVerb::Approve), _) => Tone::Good,
        (Some(DecisionVerb::Escalate), _) => Tone::Owner,
        (Some(_), _) => Tone::Warn,
        (_, Some(State::Failed)) => Tone::Bad,
        _ => Tone::Muted,
    };
    let by = (width >= MIN_WIDE_ROW_WIDTH)
        .then(|| appearance.span(escape_for_terminal_line(&entry.by), Tone::Muted));
    RowCells {
        columns: [appearance.phrase_span(&entry.summary_label(), tone)]
            .into_iter()
            .chain(by)
            .collect(),
        title: appearance.span(escape_for_terminal_line(&entry.title), Tone::Plain),
        end: vec![appearance.span(
            format!(" {}", appearance.translate(&age_phrase(entry.at, app.now))),
            Tone::Muted,
        )],
    }
}

fn render_integrity(page: &mut TextPage, app: &App) {
    match &app.screen_data.audit.trail {
        Some(Ok(trail)) if trail.integrity.problems.is_empty() => page.push_bullet(
            "✓",
            Tone::Good,
            &say!("audit.whole", n = trail.integrity.head.seq),
        ),
        Some(Ok(trail)) => {
            let faults = &trail.integrity.problems;
            page.push_bullet("✗", Tone::Bad, &say!("audit.broken", n = faults.len()));
            for fault in faults.iter().take(MAX_LISTED_PROBLEMS) {
                page.push_bullet("•", Tone::Bad, &fault.phrase());
            }
        }
        Some(Err(error)) => page.push_phrase_with_hint(&error.cause, Tone::Bad),
        None => {}
    }
}

fn render_audit_line(page: &mut TextPage, app: &App, line: Option<&AuditLine>) {
    render_integrity(page, app);
    page.push_rule();
    let Some(AuditLine {
        seq, entry, file, ..
    }) = line
    else {
        return page.push_phrase(&say!("sheet.gone"), Tone::Warn);
    };
    let (
        appearance,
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
        appearance
            .zone
            .to_datetime(at)
            .strftime("%Y-%m-%d %H:%M:%S")
            .to_string()
    };
    let words = |phrase| appearance.translate(&phrase);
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
    for (label, value) in facts.into_iter().filter(|(_, value)| !value.is_empty()) {
        page.push_labelled(&label, value);
    }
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
