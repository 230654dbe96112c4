//! What the operator asks for, done off the loop's thread.

use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::Sender;
use std::thread::JoinHandle;
use std::time::Duration;

use super::EventSender;
use crate::base::digest::{Manifest, ManifestChange};
use crate::base::error::{Error, Result};
use crate::base::phrase::{Phrase, say};
use crate::base::text::truncate_chars;
use crate::base::vocabulary::Vocabulary;
use crate::checks::attempt_detail::{load_detail, read_pasteable_text};
use crate::decision::apply::resend_decision;
use crate::decision::decide::{DecisionInput, record_decision, undo_decision};
use crate::document::decision::DecisionVerb;
use crate::engine::{EngineEvent, EngineMode};
use crate::memory::lessons::save_lesson_from_attempt;
use crate::queue::context::Context;
use crate::queue::item::QueueItem;
use crate::task::cancel::cancel_attempt;
use crate::task::control::{retry_attempt, set_dispatch_paused, set_workspace_trusted};
use crate::task::end_state::mark_task_read;
use crate::task::submit::{Submission, SubmittedTask, submission_warnings, submit_task};
use crate::tui::message::{
    AppMessage, ConsoleJob, DecideJobResult, DecisionTarget, JobOutcome, SessionDecision,
};

/// Terminals drop a longer clipboard sequence without a word.
const MAX_COPY_BYTES: usize = 512 << 10;
/// An agent wrote the file, and the desktop would run some kinds of file. For those its folder is opened.
const DOCUMENT_EXTENSIONS: &str = "md markdown txt csv tsv json yaml yml log pdf png jpg jpeg gif webp docx xlsx pptx odt ods odp hwp hwpx html mp3 mp4 wav";
const OPENER: &str = if cfg!(target_os = "macos") {
    "open"
} else {
    "xdg-open"
};

pub struct JobThreads {
    executor: Arc<JobExecutor>,
    running: Vec<JoinHandle<()>>,
}

struct JobExecutor {
    events: EventSender,
    engine: Sender<EngineEvent>,
    requested_mode: EngineMode,
    closing: AtomicBool,
}

impl JobThreads {
    pub fn new(events: EventSender, engine: Sender<EngineEvent>, wanted: EngineMode) -> Self {
        Self {
            executor: Arc::new(JobExecutor {
                events,
                engine,
                requested_mode: wanted,
                closing: false.into(),
            }),
            running: Vec::new(),
        }
    }

    pub fn start(&mut self, job: ConsoleJob, ctx: &Context) {
        // The program that opens a file may stay for as long as the file is open.
        let awaited = match &job {
            ConsoleJob::OpenFile(_) => false,
            ConsoleJob::Screen(job) => job.is_awaited_at_exit,
            _ => true,
        };
        let (shared, ctx) = (self.executor.clone(), ctx.clone());
        let thread = std::thread::spawn(move || {
            let message = shared.run(job, &ctx).unwrap_or_else(|error| {
                tracing::warn!(?error, "a console job failed");
                AppMessage::JobFinished(Err(error))
            });
            shared.events.send(message);
        });
        self.running.retain(|thread| !thread.is_finished());
        if awaited {
            self.running.push(thread);
        }
    }

    pub fn join_all(self) {
        self.executor.closing.store(true, Ordering::Relaxed);
        for thread in self.running.into_iter() {
            let _ = thread.join();
        }
    }
}

impl JobExecutor {
    fn run(&self, job: ConsoleJob, ctx: &Context) -> Result<AppMessage> {
        let done = match job {
            ConsoleJob::Decide {
                verb,
                note,
                targets,
                window,
            } => {
                return Ok(AppMessage::DecisionsRecorded(
                    self.decide(ctx, verb, &note, targets, window),
                ));
            }
            ConsoleJob::Undo(items) => self.undo(ctx, &items),
            ConsoleJob::Cancel(item) => cancel_attempt(ctx, &item.attempt)
                .map(|()| JobOutcome::Notice(say!("done.cancelled", id = &item.attempt.id)))?,
            ConsoleJob::Retry(item) => {
                let id = retry_attempt(ctx, &item.attempt)?.request_id;
                JobOutcome::Revised(id.clone(), say!("done.retried", id = id))
            }
            ConsoleJob::Resend(item) => JobOutcome::Notice(say!(
                "done.resent",
                id = resend_decision(ctx, &item.attempt)?
            )),
            ConsoleJob::Submit(submission) => run_submit_job(ctx, &submission)?,
            ConsoleJob::MarkRead(intake) => {
                return mark_task_read(ctx, &intake.attempt).map(|()| AppMessage::Tick);
            }
            ConsoleJob::SaveLesson(item, reason) => {
                save_lesson_from_attempt(ctx, &item.attempt, Some(&reason))?;
                JobOutcome::LessonSaved(say!(
                    "notice.lesson_kept",
                    text = truncate_chars(&reason, 60)
                ))
            }
            ConsoleJob::Screen(job) => return Ok(AppMessage::ScreenJobFinished(job.run(ctx))),
            ConsoleJob::SetPaused(paused) => {
                set_dispatch_paused(ctx, paused)?;
                let _ = self.engine.send(EngineEvent::Rescan);
                JobOutcome::Notice(if paused {
                    say!("done.paused")
                } else {
                    say!("done.resumed")
                })
            }
            ConsoleJob::Trust => {
                set_workspace_trusted(ctx, true)?;
                let _ = self.engine.send(EngineEvent::SetMode(self.requested_mode));
                JobOutcome::Trusted
            }
            ConsoleJob::LoadForCopy(file) => match read_pasteable_text(ctx, &file)? {
                text if text.len() > MAX_COPY_BYTES => {
                    return Err(Error::invalid(say!(
                        "error.long_copy",
                        most = MAX_COPY_BYTES >> 10
                    )));
                }
                text => JobOutcome::LoadedForCopy(
                    text,
                    say!("notice.copied", name = file.listed.file_name()),
                ),
            },
            ConsoleJob::LoadForEdit(loaded, file) => {
                let text = read_pasteable_text(ctx, &file)?;
                JobOutcome::LoadedForEdit(loaded, file, text)
            }
            ConsoleJob::OpenFile(path) => open_with_desktop(&ctx.workspace.abs(&path))?,
        };
        Ok(AppMessage::JobFinished(Ok(done)))
    }

    fn decide(
        &self,
        ctx: &Context,
        verb: DecisionVerb,
        note: &str,
        targets: Vec<DecisionTarget>,
        window: Duration,
    ) -> DecideJobResult {
        let mut decided = DecideJobResult::default();
        // Dismissing a long past can be left half done. What the operator has read and decided cannot.
        let wanted = |target: &DecisionTarget| {
            target.seen_manifest.is_some() || !self.closing.load(Ordering::Relaxed)
        };
        for DecisionTarget {
            item,
            hold,
            seen_manifest: seen,
        } in targets.into_iter().take_while(wanted)
        {
            let order = DecisionInput {
                verb,
                note: note.to_owned(),
                seen_digest: seen.as_ref().map(Manifest::digest),
                seen_kind: Some(hold.kind),
                expires_after: None,
                may_prompt: false,
            };
            let result = record_decision(ctx, &item.attempt, &order, window);
            if let Err(error) = &result {
                tracing::warn!(id = %item.attempt.id, ?error, "a decision was not recorded");
            }
            match result {
                Ok((hold, number)) => decided.recorded.push(SessionDecision {
                    item: self.reread_after_write(ctx, item),
                    hold,
                    number,
                }),
                Err(error) => decided.refused.push((
                    item.attempt.id.clone(),
                    describe_changes_since_seen(ctx, &item, seen.as_ref()).unwrap_or(error.cause),
                )),
            }
        }
        decided
    }

    fn undo(&self, ctx: &Context, items: &[Arc<QueueItem>]) -> JobOutcome {
        let (mut undone, mut said, mut late) = (Vec::new(), Vec::new(), Vec::new());
        for item in items {
            match undo_decision(ctx, &item.attempt) {
                Ok((hold, verb)) => {
                    undone.push(self.reread_after_write(ctx, item.clone()));
                    said.push(say!("done.undone", verb = verb.label(), id = hold));
                }
                Err(error) => late.push(error.cause),
            }
        }
        JobOutcome::Undone(undone, Phrase::list(late.into_iter().chain(said).take(3)))
    }

    /// The item with what has just been written, which the engine is told of too.
    fn reread_after_write(&self, ctx: &Context, item: Arc<QueueItem>) -> Arc<QueueItem> {
        let _ = self
            .engine
            .send(EngineEvent::AttemptWritten(Box::new(item.attempt.clone())));
        ctx.queue().get(&item.attempt).map_or(item, Arc::new)
    }
}

pub fn run_submit_job(ctx: &Context, submission: &Submission) -> Result<JobOutcome> {
    let SubmittedTask { task, reused } = submit_task(ctx, submission)?;
    let phrase = match &task.contract.assigned_profile {
        _ if reused => Ok(say!("cli.task_reused", id = &task.id)),
        _ if let Some(doubt) = submission_warnings(ctx, &task).into_iter().next() => Err(doubt),
        Some(to) if task.items.iter().all(|item| item.hold.is_none()) => Ok(say!(
            "notice.submitted",
            to = to,
            title = task.contract.title()
        )),
        _ => Err(say!("notice.submitted_held", title = task.contract.title())),
    };
    Ok(JobOutcome::Submitted(task.id, phrase))
}

/// Says what differs from the files that the operator saw, if anything does.
fn describe_changes_since_seen(
    ctx: &Context,
    item: &QueueItem,
    seen: Option<&Manifest>,
) -> Option<Phrase> {
    let changes = load_detail(ctx, &item.attempt)
        .ok()?
        .bundle
        .manifest
        .changes_since(seen?);
    (!changes.is_empty()).then(|| {
        say!(
            "error.seen_otherwise",
            id = &item.attempt.id,
            changes = ManifestChange::list_phrase(&changes)
        )
    })
}

fn open_with_desktop(file: &Path) -> Result<JobOutcome> {
    let known = file.extension().is_some_and(|ending| {
        DOCUMENT_EXTENSIONS
            .split(' ')
            .any(|known| ending.eq_ignore_ascii_case(known))
    });
    let path = file.parent().filter(|_| !known).unwrap_or(file);
    let status = Command::new(OPENER)
        .arg(path)
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null())
        .status();
    match status {
        Ok(status) if status.success() => Ok(JobOutcome::Notice(say!(
            "notice.opened",
            path = path.display()
        ))),
        _ => Err(Error::invalid(say!(
            "error.not_opened",
            program = OPENER,
            path = path.display()
        ))),
    }
}
