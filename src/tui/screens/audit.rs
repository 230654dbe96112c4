//! The Audit screen: the notable lines of the audit trail, and whether the trail is intact. The
//! filter is its search box.

use std::ops::Range;
use std::path::{Component, PathBuf};

use jiff::{SignedDuration, Timestamp};

use super::RowId;
use super::triage::TriageScreen;
use crate::base::error::Result;
use crate::base::phrase::{Phrase, say};
use crate::base::text::escape_for_terminal_line;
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
use crate::tui::row::{MIN_WIDE_ROW_WIDTH, RowCells, age_span, align_columns};
use crate::tui::screen::{Pane, PaneRef, Screen, ScreenCommand, ScreenEvent, ScreenJob};
use crate::tui::state::App;
use crate::tui::theme::Tone;

/// The trail is read and verified again this often while it is shown.
const RELOAD_INTERVAL: SignedDuration = SignedDuration::from_secs(2);
/// After a slow load, the next one waits this many times as long as the load took.
const RELOAD_BACKOFF_FACTOR: i32 = 10;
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
    let filter = AuditFilter {
        words,
        notable_only: true,
        limit: Some(MAX_LINES),
        ..AuditFilter::default()
    };
    let lines = query_audit_trail(ctx, &filter)?;
    Ok(AuditTrail {
        lines: lines.into_iter().rev().map(|(line, _)| line).collect(),
        integrity: verify_workspace_audit(ctx, None)?,
    })
}

fn on_trail_loaded(app: &mut App, trail: Result<AuditTrail>) {
    let audit = &mut app.screen_data.audit;
    if let Some(load) = &mut audit.last_load {
        let elapsed = app.now.duration_since(load.started_at);
        let pause = elapsed
            .saturating_mul(RELOAD_BACKOFF_FACTOR)
            .max(RELOAD_INTERVAL);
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
        render_integrity(page, app);
        page.push_rule();
        match find_line(app, row) {
            Some(line) => render_audit_line(page, app, line),
            None => page.push_phrase(&say!("sheet.gone"), Tone::Warn),
        }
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
    let entry = &line.entry;
    let tone = match (entry.about.decision, entry.about.state) {
        (Some(DecisionVerb::Approve), _) => Tone::Good,
        (Some(DecisionVerb::Escalate), _) => Tone::Owner,
        (Some(_), _) => Tone::Warn,
        (None, Some(State::Failed)) => Tone::Bad,
        (None, _) => Tone::Muted,
    };

    let mut columns = vec![appearance.phrase_span(&entry.summary_label(), tone)];
    if width >= MIN_WIDE_ROW_WIDTH {
        columns.push(appearance.span(escape_for_terminal_line(&entry.by), Tone::Muted));
    }
    RowCells {
        columns,
        title: appearance.span(escape_for_terminal_line(&entry.title), Tone::Plain),
        end: vec![age_span(app, entry.at)],
    }
}

/// Writes whether the trail is intact, or why it could not be read.
fn render_integrity(page: &mut TextPage, app: &App) {
    let integrity = match &app.screen_data.audit.trail {
        Some(Ok(trail)) => &trail.integrity,
        Some(Err(error)) => return page.push_phrase_with_hint(&error.cause, Tone::Bad),
        None => return,
    };

    let problems = &integrity.problems;
    if problems.is_empty() {
        page.push_bullet(
            "✓",
            Tone::Good,
            &say!("audit.whole", n = integrity.head.seq),
        );
        return;
    }
    page.push_bullet("✗", Tone::Bad, &say!("audit.broken", n = problems.len()));
    for problem in problems.iter().take(MAX_LISTED_PROBLEMS) {
        page.push_bullet("•", Tone::Bad, &problem.phrase());
    }
}

fn render_audit_line(page: &mut TextPage, app: &App, line: &AuditLine) {
    let entry = &line.entry;
    let details = &entry.about;
    page.push_title(&entry.title);

    push_fact(page, &say!("audit.what"), &event_text(app, entry));
    push_fact(page, &say!("audit.by"), &author_text(app, entry));
    push_fact(page, &say!("audit.at"), &local_time_text(app, entry.at));
    if let Some(note) = &details.note {
        push_fact(page, &say!("audit.why"), note);
    }
    push_fact(page, &say!("audit.ran"), &run_text(app, details));
    if let Some(expires_at) = details.expires_at {
        push_fact(
            page,
            &say!("audit.expires"),
            &local_time_text(app, expires_at),
        );
    }
    push_fact(page, &say!("audit.request"), &entry.request_id);
    if let Some(digest) = &details.digest {
        push_fact(page, &say!("audit.digest"), digest.short());
    }
    let file = line.file.display().to_string();
    push_fact(page, &say!("audit.record", n = line.seq), &file);

    if app.board.get(&entry.request_id).is_some() {
        let key = app.keymap.key_label(ConsoleCommand::Triage);
        page.push_blank_line();
        page.push_phrase(&say!("audit.go", key = key), Tone::Muted);
    }
}

/// Writes a labelled value, unless the value is empty.
fn push_fact(page: &mut TextPage, label: &Phrase, value: &str) {
    if !value.is_empty() {
        page.push_labelled(label, value);
    }
}

/// Says what happened, with the kind of hold or the cause of failure if the entry has one.
fn event_text(app: &App, entry: &AuditEntry) -> String {
    let details = &entry.about;
    let mut phrases = vec![entry.summary_label()];
    if let Some(kind) = details.kind {
        phrases.push(say!("audit.of_hold", kind = kind.label()));
    }
    if details.release == Some(true) {
        phrases.push(say!("audit.release"));
    }
    if let Some(cause) = details.cause {
        phrases.push(cause.label());
    }
    let exit = WorkerExit {
        exit_code: details.exit_code,
        signal: details.signal,
    };
    if let Some(phrase) = exit.phrase() {
        phrases.push(phrase);
    }

    let parts: Vec<String> = phrases
        .iter()
        .map(|phrase| app.appearance.translate(phrase))
        .collect();
    parts.join(" · ")
}

/// Says who acted, and whether they signed the record.
fn author_text(app: &App, entry: &AuditEntry) -> String {
    let signature = match entry.about.signed {
        Some(true) => say!("audit.signed"),
        Some(false) => say!("audit.unsigned"),
        None => return entry.by.clone(),
    };
    format!("{} · {}", entry.by, app.appearance.translate(&signature))
}

/// Says which action, runner and command ran. The text is empty if nothing did.
fn run_text(app: &App, details: &AuditDetails) -> String {
    let mut parts = Vec::new();
    if let Some(action) = &details.action {
        parts.push(action.clone());
    }
    if let Some(runner) = &details.runner {
        parts.push(runner.to_string());
    }
    if let Some(command) = &details.command {
        parts.push(format_command(command));
    }
    if details.sandboxed == Some(true) {
        parts.push(app.appearance.translate(&say!("audit.sandboxed")));
    }
    parts.join(" · ")
}

fn local_time_text(app: &App, time: Timestamp) -> String {
    let local_time = app.appearance.zone.to_datetime(time);
    local_time.strftime("%Y-%m-%d %H:%M:%S").to_string()
}
