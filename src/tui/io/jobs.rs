//! Runs each [`ConsoleJob`] on a thread of its own, so that slow work never holds up the keys. A
//! job reports back to the event loop with one message.

use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::Sender;
use std::thread::JoinHandle;
use std::time::Duration;

use super::EventSender;
use super::complete::matching_paths;
use crate::base::digest::{Manifest, ManifestChange};
use crate::base::error::{Error, Result};
use crate::base::phrase::{Phrase, say};
use crate::base::text::truncate_chars;
use crate::base::vocabulary::Vocabulary;
use crate::checks::attempt_detail::{load_detail, read_pasteable_text};
use crate::decision::apply::resend_decision;
use crate::decision::decide::{DecisionInput, record_decision, undo_decision};
use crate::document::decision::{Annotations, DecisionVerb};
use crate::engine::{EngineEvent, EngineMode};
use crate::memory::lessons::save_lesson_from_attempt;
use crate::queue::bundle::BundleFile;
use crate::queue::context::Context;
use crate::queue::item::QueueItem;
use crate::task::cancel::cancel_attempt;
use crate::task::control::{
    retry_attempt, revert_left_changes, send_as_next_revision, send_message, set_dispatch_paused,
    set_workspace_trusted,
};
use crate::task::end_state::mark_task_read;
use crate::task::reassign::reassign_task;
use crate::task::submit::{Submission, SubmittedTask, submission_warnings, submit_task};
use crate::tui::message::{
    AppMessage, ConsoleJob, DecideJobResult, DecisionTarget, JobOutcome, SessionDecision,
};

/// Terminals silently drop a longer clipboard sequence.
const MAX_COPY_BYTES: usize = 512 << 10;
/// A notice quotes this much of a lesson.
const MAX_LESSON_PREVIEW_CHARS: usize = 60;
/// The notice of an undo reports on this many decisions.
const MAX_UNDO_MESSAGES: usize = 3;
/// The kinds of file that are safe to open. The desktop might run any other kind, and an agent
/// wrote the file.
const DOCUMENT_EXTENSIONS: &[&str] = &[
    "md", "markdown", "txt", "csv", "tsv", "json", "yaml", "yml", "log", "pdf", "png", "jpg",
    "jpeg", "gif", "webp", "docx", "xlsx", "pptx", "odt", "ods", "odp", "hwp", "hwpx", "html",
    "htm", "xls", "eml", "mp3", "mp4", "wav",
];
const OPENER: &str = if cfg!(target_os = "macos") {
    "open"
} else {
    "xdg-open"
};

pub struct JobThreads {
    executor: Arc<JobExecutor>,
    /// The threads that the console waits for when it closes.
    awaited: Vec<JoinHandle<()>>,
}

/// What the job threads share.
struct JobExecutor {
    events: EventSender,
    engine: Sender<EngineEvent>,
    /// The mode that the engine gets once the workspace is trusted.
    requested_mode: EngineMode,
    closing: AtomicBool,
}

impl JobThreads {
    pub fn new(
        events: EventSender,
        engine: Sender<EngineEvent>,
        requested_mode: EngineMode,
    ) -> Self {
        let executor = JobExecutor {
            events,
            engine,
            requested_mode,
            closing: AtomicBool::new(false),
        };
        Self {
            executor: Arc::new(executor),
            awaited: Vec::new(),
        }
    }

    pub fn start(&mut self, job: ConsoleJob, ctx: &Context) {
        let is_awaited_at_exit = match &job {
            // The program that opens a file may stay for as long as the file is open.
            ConsoleJob::OpenFile(_) => false,
            ConsoleJob::Screen(job) => job.is_awaited_at_exit,
            _ => true,
        };
        let executor = self.executor.clone();
        let ctx = ctx.clone();
        let thread = std::thread::spawn(move || executor.run_and_report(job, &ctx));

        self.awaited.retain(|thread| !thread.is_finished());
        if is_awaited_at_exit {
            self.awaited.push(thread);
        }
    }

    /// Tells the jobs that the console is closing, and waits for those that must finish.
    pub fn join_all(self) {
        self.executor.closing.store(true, Ordering::Relaxed);
        for thread in self.awaited {
            let _ = thread.join();
        }
    }
}

impl JobExecutor {
    fn run_and_report(&self, job: ConsoleJob, ctx: &Context) {
        match self.run(job, ctx) {
            Ok(message) => self.events.send(message),
            Err(error) => {
                tracing::warn!(?error, "a console job failed");
                self.events.send(AppMessage::JobFinished(Err(error)));
            }
        }
    }

    fn run(&self, job: ConsoleJob, ctx: &Context) -> Result<AppMessage> {
        let outcome = match job {
            ConsoleJob::Decide {
                verb,
                note,
                targets,
                window,
            } => {
                let result = self.decide(ctx, verb, &note, targets, window);
                return Ok(AppMessage::DecisionsRecorded(result));
            }
            ConsoleJob::MarkRead(intake) => {
                mark_task_read(ctx, &intake.attempt)?;
                return Ok(AppMessage::Tick);
            }
            ConsoleJob::Screen(job) => return Ok(AppMessage::ScreenJobFinished(job.run(ctx))),
            ConsoleJob::FinishReading(intakes) => self.finish_reading(ctx, intakes),
            ConsoleJob::Undo(items) => self.undo(ctx, &items),
            ConsoleJob::Cancel(item) => {
                cancel_attempt(ctx, &item.attempt)?;
                JobOutcome::Notice(say!("done.cancelled", id = &item.attempt.id))
            }
            ConsoleJob::Say {
                item,
                text,
                is_for_next_revision,
            } => JobOutcome::MessageSent(run_say_job(ctx, &item, &text, is_for_next_revision)?),
            ConsoleJob::Retry(item) => {
                let id = retry_attempt(ctx, &item.attempt)?.request_id;
                JobOutcome::Revised(id.clone(), say!("done.retried", id = id))
            }
            ConsoleJob::Revert(item) => {
                let reverted = revert_left_changes(ctx, &item.attempt)?;
                JobOutcome::Notice(say!("project.reverted", n = reverted.files.len()))
            }
            ConsoleJob::Resend(item) => {
                let id = resend_decision(ctx, &item.attempt)?;
                JobOutcome::Notice(say!("done.resent", id = id))
            }
            ConsoleJob::Submit(submission) => run_submit_job(ctx, &submission)?,
            ConsoleJob::Reassign(id, to) => submitted_outcome(ctx, reassign_task(ctx, &id, &to)?),
            ConsoleJob::SaveLesson(item, lesson) => {
                save_lesson_from_attempt(ctx, &item.attempt, Some(&lesson))?;
                let preview = truncate_chars(&lesson, MAX_LESSON_PREVIEW_CHARS);
                JobOutcome::LessonSaved(say!("notice.lesson_kept", text = preview))
            }
            ConsoleJob::SetPaused(paused) => self.set_paused(ctx, paused)?,
            ConsoleJob::Trust => {
                set_workspace_trusted(ctx, true)?;
                let _ = self.engine.send(EngineEvent::SetMode(self.requested_mode));
                JobOutcome::Trusted
            }
            ConsoleJob::LoadForCopy(file) => load_for_copy(ctx, &file)?,
            ConsoleJob::LoadForEdit(loaded, file) => {
                let text = read_pasteable_text(ctx, &file)?;
                JobOutcome::LoadedForEdit(loaded, file, text)
            }
            ConsoleJob::CompletePath(typed) => {
                JobOutcome::PathsListed(matching_paths(ctx.workspace.root(), &typed))
            }
            ConsoleJob::OpenFile(path) => open_with_desktop(&ctx.workspace.abs(&path))?,
        };
        Ok(AppMessage::JobFinished(Ok(outcome)))
    }

    /// Records the same decision on each target. A refusal does not stop the others.
    fn decide(
        &self,
        ctx: &Context,
        verb: DecisionVerb,
        note: &str,
        targets: Vec<DecisionTarget>,
        undo_window: Duration,
    ) -> DecideJobResult {
        let mut result = DecideJobResult::default();
        for DecisionTarget {
            item,
            hold,
            seen_manifest,
            annotations,
        } in targets
        {
            // Dismissing many unread holds may be left half done when the console closes. A hold
            // that the operator has read and decided is always recorded.
            if seen_manifest.is_none() && self.closing.load(Ordering::Relaxed) {
                break;
            }
            let input = DecisionInput {
                verb,
                note: note.to_owned(),
                annotations: Annotations {
                    // The record gets these from the files as they are when it is written.
                    unseen_wrong: Vec::new(),
                    ..annotations
                },
                sources: Vec::new(),
                seen_digest: seen_manifest.as_ref().map(Manifest::digest),
                seen_kind: Some(hold.kind),
                expires_after: None,
                may_prompt: false,
            };
            match record_decision(ctx, &item.attempt, &input, undo_window) {
                Ok((hold, number)) => {
                    let item = self.reread_after_write(ctx, item);
                    result.recorded.push(SessionDecision { item, hold, number });
                }
                Err(error) => {
                    tracing::warn!(id = %item.attempt.id, ?error, "a decision was not recorded");
                    let changes = describe_changes_since_seen(ctx, &item, seen_manifest.as_ref());
                    let reason = changes.unwrap_or(error.cause);
                    result.refused.push((item.attempt.id.clone(), reason));
                }
            }
        }
        result
    }

    /// Undoes the decision on each item. The notice reports the failures first.
    fn undo(&self, ctx: &Context, items: &[Arc<QueueItem>]) -> JobOutcome {
        let mut undone_items = Vec::new();
        let mut successes = Vec::new();
        let mut failures = Vec::new();
        for item in items {
            match undo_decision(ctx, &item.attempt) {
                Ok((hold, verb)) => {
                    undone_items.push(self.reread_after_write(ctx, item.clone()));
                    successes.push(say!("done.undone", verb = verb.label(), id = hold));
                }
                Err(error) => failures.push(error.cause),
            }
        }
        let messages = failures
            .into_iter()
            .chain(successes)
            .take(MAX_UNDO_MESSAGES);
        JobOutcome::Undone(undone_items, Phrase::list(messages))
    }

    fn finish_reading(&self, ctx: &Context, intakes: Vec<Arc<QueueItem>>) -> JobOutcome {
        let mut read = Vec::new();
        let mut failure = None;
        for intake in intakes {
            match mark_task_read(ctx, &intake.attempt) {
                Ok(()) => read.push(self.reread_after_write(ctx, intake)),
                Err(error) => failure = Some(error.cause),
            }
        }
        JobOutcome::ReadingFinished(read, failure)
    }

    fn set_paused(&self, ctx: &Context, paused: bool) -> Result<JobOutcome> {
        set_dispatch_paused(ctx, paused)?;
        let _ = self.engine.send(EngineEvent::Rescan);
        let notice = if paused {
            say!("done.paused")
        } else {
            say!("done.resumed")
        };
        Ok(JobOutcome::Notice(notice))
    }

    /// Tells the engine that an item's files were written, and returns the updated item.
    fn reread_after_write(&self, ctx: &Context, item: Arc<QueueItem>) -> Arc<QueueItem> {
        let event = EngineEvent::AttemptWritten(Box::new(item.attempt.clone()));
        let _ = self.engine.send(event);
        ctx.queue().get(&item.attempt).map_or(item, Arc::new)
    }
}

pub fn run_submit_job(ctx: &Context, submission: &Submission) -> Result<JobOutcome> {
    Ok(submitted_outcome(ctx, submit_task(ctx, submission)?))
}

/// The outcome's notice is an `Err` if the task needs the operator's attention.
fn submitted_outcome(ctx: &Context, submitted: SubmittedTask) -> JobOutcome {
    let SubmittedTask { task, reused } = submitted;
    let notice = if reused {
        Ok(say!("cli.task_reused", id = &task.id))
    } else if let Some(warning) = submission_warnings(ctx, &task).into_iter().next() {
        Err(warning)
    } else if task.intake.awaits_reading {
        Ok(Phrase::verbatim(task.routing_reason(ctx.lang)))
    } else if let Some(agent) = &task.contract.assigned_profile
        && task.items.iter().all(|item| item.hold.is_none())
    {
        Ok(say!(
            "notice.submitted",
            to = agent,
            title = task.contract.title()
        ))
    } else {
        Err(say!("notice.submitted_held", title = task.contract.title()))
    };
    JobOutcome::Submitted(task.id, notice)
}

fn load_for_copy(ctx: &Context, file: &BundleFile) -> Result<JobOutcome> {
    let text = read_pasteable_text(ctx, file)?;
    if text.len() > MAX_COPY_BYTES {
        let max_kib = MAX_COPY_BYTES >> 10;
        return Err(Error::invalid(say!("error.long_copy", most = max_kib)));
    }
    let notice = say!("notice.copied", name = file.listed.file_name());
    Ok(JobOutcome::LoadedForCopy(text, notice))
}

/// Says what differs from the files that the operator saw, if anything does.
fn describe_changes_since_seen(
    ctx: &Context,
    item: &QueueItem,
    seen_manifest: Option<&Manifest>,
) -> Option<Phrase> {
    let detail = load_detail(ctx, &item.attempt).ok()?;
    let changes = detail.bundle.manifest.changes_since(seen_manifest?);
    if changes.is_empty() {
        return None;
    }
    Some(say!(
        "error.seen_otherwise",
        id = &item.attempt.id,
        changes = ManifestChange::list_phrase(&changes)
    ))
}

/// Opens a document in the desktop's program for it. For any other file, opens its folder.
fn open_with_desktop(file: &Path) -> Result<JobOutcome> {
    let path = if is_document(file) {
        file
    } else {
        file.parent().unwrap_or(file)
    };
    let status = Command::new(OPENER)
        .arg(path)
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .status();
    if !status.is_ok_and(|status| status.success()) {
        let message = say!("error.not_opened", program = OPENER, path = path.display());
        return Err(Error::invalid(message));
    }
    Ok(JobOutcome::Notice(say!(
        "notice.opened",
        path = path.display()
    )))
}

fn is_document(file: &Path) -> bool {
    let Some(extension) = file.extension() else {
        return false;
    };
    DOCUMENT_EXTENSIONS
        .iter()
        .any(|known| extension.eq_ignore_ascii_case(known))
}

fn run_say_job(
    ctx: &Context,
    item: &QueueItem,
    text: &str,
    is_for_next_revision: bool,
) -> Result<Phrase> {
    let id = &item.attempt.id;
    if is_for_next_revision {
        let next = send_as_next_revision(ctx, &item.attempt, text)?;
        return Ok(say!("live.noted", id = next));
    }
    if !send_message(ctx, &item.attempt, text)? {
        return Err(Error::refused(say!("live.not_taken", id = id)));
    }
    Ok(say!("live.sent", id = id))
}
