//! What the operator asks for, done off the loop's thread.

use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::Sender;
use std::thread::JoinHandle;
use std::time::Duration;

use super::Post;
use crate::hub::Item;
use crate::model::decision::Verb;
use crate::model::digest::{Change, Manifest};
use crate::model::error::{Error, Result};
use crate::model::phrase::{Phrase, say};
use crate::model::text::shorten;
use crate::model::words::Vocabulary;
use crate::ops::Ops;
use crate::ops::audit::Filter;
use crate::ops::decide::Order;
use crate::ops::live::{Power, Signal};
use crate::ops::task::{Submission, Submitted};
use crate::tui::message::{Decided, Done, Job, Message, Own, Target, Trail};

/// Terminals drop a longer clipboard sequence without a word.
const LONGEST_COPY: usize = 512 << 10;
/// Of the audit trail. The filter searches all of it.
const MOST_LINES: usize = 5000;
/// An agent wrote the file, and the desktop would run some kinds of file. For those its folder is opened.
const DOCUMENTS: &str = "md markdown txt csv tsv json yaml yml log pdf png jpg jpeg gif webp docx xlsx pptx odt ods odp hwp hwpx html mp3 mp4 wav";
const OPENER: &str = if cfg!(target_os = "macos") { "open" } else { "xdg-open" };

pub struct Jobs {
    shared: Arc<Shared>,
    running: Vec<JoinHandle<()>>,
}

struct Shared {
    post: Post,
    engine: Sender<Signal>,
    wanted: Power,
    closing: AtomicBool,
}

impl Jobs {
    pub fn new(post: Post, engine: Sender<Signal>, wanted: Power) -> Self {
        Self { shared: Arc::new(Shared { post, engine, wanted, closing: false.into() }), running: Vec::new() }
    }

    pub fn start(&mut self, job: Job, ops: &Ops) {
        // The program that opens a file may stay for as long as the file is open.
        let awaited = !matches!(job, Job::Open(_) | Job::Audit(_));
        let (shared, ops) = (self.shared.clone(), ops.clone());
        let thread = std::thread::spawn(move || {
            let message = shared.run(job, &ops).unwrap_or_else(|error| Message::Done(Err(error)));
            shared.post.send(message);
        });
        self.running.retain(|thread| !thread.is_finished());
        self.running.extend(awaited.then_some(thread));
    }

    pub fn finish(self) {
        self.shared.closing.store(true, Ordering::Relaxed);
        self.running.into_iter().for_each(|thread| drop(thread.join()));
    }
}

impl Shared {
    fn run(&self, job: Job, ops: &Ops) -> Result<Message> {
        let done = match job {
            Job::Decide { verb, note, targets, window } => {
                return Ok(Message::Decided(self.decide(ops, verb, &note, targets, window)));
            }
            Job::Undo(items) => self.undo(ops, &items),
            Job::Cancel(item) => {
                ops.cancel(&item.attempt).map(|()| Done::Said(say!("done.cancelled", id = &item.attempt.id)))?
            }
            Job::Retry(item) => {
                let id = ops.retry(&item.attempt)?.request_id;
                Done::Revised(id.clone(), say!("done.retried", id = id))
            }
            Job::Resend(item) => Done::Said(say!("done.resent", id = ops.resend(&item.attempt)?)),
            Job::Submit(submission) => submit(ops, &submission)?,
            Job::MarkRead(intake) => return ops.mark_read(&intake.attempt).map(|()| Message::Tick),
            Job::Lesson(item, reason) => {
                ops.save_lesson(&item.attempt, Some(&reason))?;
                Done::Learnt(say!("notice.lesson_kept", text = shorten(&reason, 60)))
            }
            Job::Recall(query) => return Ok(Message::Recalled(ops.browse(&query))),
            Job::Audit(words) => return Ok(Message::Audited(trail(ops, words))),
            Job::RunSchedule(name) => {
                let run = ops.run_schedule(&name);
                let _ = self.engine.send(Signal::Rescan);
                Done::Said(say!("schedule.started", id = run?.started().unwrap_or_default()))
            }
            Job::Pause(paused) => {
                ops.set_paused(paused)?;
                let _ = self.engine.send(Signal::Rescan);
                Done::Said(if paused { say!("done.paused") } else { say!("done.resumed") })
            }
            Job::Trust => {
                ops.trust(true)?;
                let _ = self.engine.send(Signal::Grant(self.wanted));
                Done::Trusted
            }
            Job::Copy(piece) => match ops.usable_text(&piece)? {
                text if text.len() > LONGEST_COPY => {
                    return Err(Error::invalid(say!("error.long_copy", most = LONGEST_COPY >> 10)));
                }
                text => Done::Copy(text, say!("notice.copied", name = piece.file.short_name())),
            },
            Job::Fetch(reading, piece) => {
                let text = ops.usable_text(&piece)?;
                Done::Fetched(reading, piece, text)
            }
            Job::Open(path) => open(&ops.workspace.abs(&path))?,
        };
        Ok(Message::Done(Ok(done)))
    }

    fn decide(&self, ops: &Ops, verb: Verb, note: &str, targets: Vec<Target>, window: Duration) -> Decided {
        let mut decided = Decided::default();
        // Dismissing a long past can be left half done. What the operator has read and decided cannot.
        let wanted = |target: &Target| target.seen.is_some() || !self.closing.load(Ordering::Relaxed);
        for Target { item, hold, seen } in targets.into_iter().take_while(wanted) {
            let order = Order {
                verb,
                note: note.to_owned(),
                digest: seen.as_ref().map(Manifest::digest),
                kind: Some(hold.kind),
                expires: None,
                at_terminal: false,
            };
            match ops.decide(&item.attempt, &order, window) {
                Ok((hold, number)) => decided.made.push(Own { item: self.wrote(ops, item), hold, number }),
                Err(error) => decided
                    .refused
                    .push((item.attempt.id.clone(), changes(ops, &item, seen.as_ref()).unwrap_or(error.cause))),
            }
        }
        decided
    }

    fn undo(&self, ops: &Ops, items: &[Arc<Item>]) -> Done {
        let (mut undone, mut said, mut late) = (Vec::new(), Vec::new(), Vec::new());
        for item in items {
            match ops.undo(&item.attempt) {
                Ok((hold, verb)) => {
                    undone.push(self.wrote(ops, item.clone()));
                    said.push(say!("done.undone", verb = verb.label(), id = hold));
                }
                Err(error) => late.push(error.cause),
            }
        }
        Done::Undone(undone, Phrase::list(late.into_iter().chain(said).take(3)))
    }

    /// The item with what has just been written, which the engine is told of too.
    fn wrote(&self, ops: &Ops, item: Arc<Item>) -> Arc<Item> {
        let _ = self.engine.send(Signal::Wrote(Box::new(item.attempt.clone())));
        ops.reread(&item.attempt).map_or(item, Arc::new)
    }
}

pub fn submit(ops: &Ops, submission: &Submission) -> Result<Done> {
    let Submitted { task, reused } = ops.submit(submission)?;
    let phrase = match &task.contract.assigned_profile {
        _ if reused => Ok(say!("cli.task_reused", id = &task.id)),
        _ if let Some(doubt) = ops.doubts(&task).into_iter().next() => Err(doubt),
        Some(to) if task.items.iter().all(|item| item.hold.is_none()) => {
            Ok(say!("notice.submitted", to = to, title = task.contract.title()))
        }
        _ => Err(say!("notice.submitted_held", title = task.contract.title())),
    };
    Ok(Done::Submitted(task.id, phrase))
}

fn trail(ops: &Ops, words: String) -> Result<Trail> {
    let lines = ops.audit(&Filter { words, notable: true, limit: Some(MOST_LINES), ..Filter::default() })?;
    Ok(Trail { lines: lines.into_iter().rev().map(|(line, _)| line).collect(), integrity: ops.verify_audit(None)? })
}

/// Says what differs from the files that the operator saw, if anything does.
fn changes(ops: &Ops, item: &Item, seen: Option<&Manifest>) -> Option<Phrase> {
    let changes = ops.detail(&item.attempt).ok()?.bundle.manifest.changes_since(seen?);
    (!changes.is_empty()).then(|| say!("error.seen_otherwise", id = &item.attempt.id, changes = Change::list(&changes)))
}

fn open(file: &Path) -> Result<Done> {
    let known =
        file.extension().is_some_and(|ending| DOCUMENTS.split(' ').any(|known| ending.eq_ignore_ascii_case(known)));
    let path = file.parent().filter(|_| !known).unwrap_or(file);
    let status =
        Command::new(OPENER).arg(path).stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).status();
    match status {
        Ok(status) if status.success() => Ok(Done::Said(say!("notice.opened", path = path.display()))),
        _ => Err(Error::invalid(say!("error.not_opened", program = OPENER, path = path.display()))),
    }
}
