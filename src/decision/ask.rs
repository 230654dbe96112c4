//! A question from a script or an agent, and the wait for a person's answer.
//!
//! [`raise_question`] makes a proposal of the text and the files that it is about.
//! [`wait_for_reply`] reports an approval only if those files are still the same.

use std::collections::BTreeMap;
use std::path::{self, Path, PathBuf};
use std::time::{Duration, Instant};
use std::{process, thread};

use jiff::Timestamp;

use super::apply::apply_due_decisions;
use super::proposal::{ProposalDraft, raise_proposal};
use crate::base::digest::Digest;
use crate::base::error::{Error, IoResultExt, Result};
use crate::base::id::{GoalId, LaneName};
use crate::base::phrase::{Lang, Phrase, say};
use crate::base::read;
use crate::base::text::{escape_for_terminal_line, to_blockquote, truncate_chars};
use crate::base::vocabulary::vocabulary;
use crate::checks::attempt_detail::load_detail;
use crate::document::decision::RecordedDecision;
use crate::document::ticket::Proposal;
use crate::queue::attempt::{Attempt, AttemptKind};
use crate::queue::context::{Context, own_request_id};
use crate::queue::state::FailureCause;
use crate::queue::{bundle, questions};
use crate::risk::Masking;
use crate::task::lookup::load_task_of;
use crate::task::submit::{MAX_COPY_BYTES, check_may_copy};
use crate::workspace::Workspace;

const MAX_TEXT_BYTES: usize = 1 << 20;
const MAX_TITLE_CHARS: usize = 100;
/// This many digits of a hash tell apart the goals of questions with the same title.
const GOAL_HASH_DIGITS: usize = 8;
const POLL_INTERVAL: Duration = Duration::from_millis(100);

vocabulary! {
    /// `Changed` is an approval of files that are no longer the same.
    QuestionReply in "reply" {
        Pending = "pending",
        Approved = "approved",
        Refused = "refused",
        Changed = "changed",
        Expired = "expired",
    }
}

pub struct RaisedQuestion {
    pub attempt: Attempt,
    /// The original of each file that is shown as a copy, with the digest that it had.
    copied_files: Vec<(PathBuf, Digest)>,
    /// Each path as it was given, with the real path that it led to.
    resolved_paths: Vec<(PathBuf, PathBuf)>,
}

/// The files that a question is about.
#[derive(Default)]
struct QuestionFiles {
    /// The files that the decision covers where they lie, relative to the workspace.
    covered_paths: Vec<String>,
    /// For each of those that was given through a link, the link and the path that it led to.
    links: BTreeMap<String, String>,
    copies: Vec<FileCopy>,
    resolved_paths: Vec<(PathBuf, PathBuf)>,
}

/// A file that a decision cannot cover where it lies, and that is shown as a copy.
struct FileCopy {
    /// The copy's path in the record's folder.
    name: String,
    original: PathBuf,
    bytes: Vec<u8>,
}

/// Raises an `approval` hold that covers the text and the files. `permission` says in words what an
/// agent wants to do, if the question is a request for a tool.
pub fn raise_question(
    ctx: &Context,
    text: &str,
    files: &[PathBuf],
    timeout: Option<Duration>,
    permission: Option<&str>,
) -> Result<RaisedQuestion> {
    if text.len() > MAX_TEXT_BYTES {
        return Err(Error::invalid(say!(
            "error.long_question",
            most = MAX_TEXT_BYTES >> 20
        )));
    }
    // A person must see whom or what they are asked about, so personal data stays.
    let redactor = ctx.config.redactor();
    let text = &redactor.redact(text, Masking::Secrets);
    let title = question_title(text)?;
    let words_for_id = redactor.redact(permission.unwrap_or(&title), Masking::PrivateData);
    let files = collect_files(&ctx.workspace, files)?;

    let now = Timestamp::now();
    let unique = Digest::from_content(format!("{now} {}", process::id()));
    let goal = GoalId::for_ask(&words_for_id, &unique.short()[..GOAL_HASH_DIGITS]);
    let worker_id = own_request_id(&ctx.workspace);
    let worker = worker_id.as_ref().and_then(|id| ctx.queue().get_by_id(id));
    if let Some(worker) = &worker {
        // The note lets the question be closed when that attempt has no more use for an answer.
        let question_id = goal.request_id(1).map_err(Error::invalid)?;
        questions::register_question(&ctx.workspace, &worker.attempt.id, &question_id)?;
    }
    let asker = worker_id.as_ref().map_or(ctx.user.as_str(), |id| id);
    let hold_reason = match permission {
        Some(scope) => {
            let scope = escape_for_terminal_line(&redactor.redact(scope, Masking::Secrets));
            let agent = worker.as_ref().and_then(|worker| worker.attempt.agent());
            let who = match agent {
                Some(agent) => say!("live.asker", agent = agent, id = asker),
                None => Phrase::verbatim(asker),
            };
            say!("live.permission", who = who, scope = scope)
        }
        None => say!("ask.by", who = asker),
    };
    let draft = ProposalDraft {
        goal: goal.clone(),
        proposal: Proposal::Ask {
            expires_at: timeout.and_then(|wait| now.checked_add(wait).ok()),
            links: files.links,
            asker: worker_id.clone(),
            permission: permission.map(Digest::from_content),
        },
        agent: worker.and_then(|worker| worker.attempt.agent().cloned()),
        title,
        hold_reason: hold_reason.text(Lang::detect(text)),
        // The text is quoted, so that no line of it can be taken for a header.
        body: to_blockquote(text.trim()),
        files: files
            .copies
            .iter()
            .map(|copy| (copy.name.as_str(), copy.bytes.as_slice()))
            .collect(),
        covered_paths: files.covered_paths,
    };
    let id = raise_proposal(ctx, draft)?.id;

    let wanted = Attempt {
        lane: Some(LaneName::main()),
        goal,
        ..Attempt::new(id)
    };
    let copied_files = files
        .copies
        .into_iter()
        .map(|copy| (copy.original, Digest::from_content(&copy.bytes)))
        .collect();
    Ok(RaisedQuestion {
        attempt: ctx.queue().get(&wanted)?.attempt,
        copied_files,
        resolved_paths: files.resolved_paths,
    })
}

/// Returns the question by which a person has allowed `scope` for the rest of this worker's task.
pub fn find_standing_permission(ctx: &Context, scope: &str) -> Result<Option<RaisedQuestion>> {
    let queue = ctx.queue();
    let Some(worker) = own_request_id(&ctx.workspace).and_then(|id| queue.get_by_id(&id)) else {
        return Ok(None);
    };
    let mut askers = vec![worker.attempt.clone()];
    match load_task_of(ctx, &worker.attempt)? {
        Some(task) => askers = task.attempts().cloned().collect(),
        None => askers.extend(queue.history(&worker.attempt)),
    }

    let wanted = Digest::from_content(scope);
    for asker in askers {
        for question in questions::questions_of(&queue, &asker.id)? {
            let decision = question.result_history.applied_decision();
            if question.permission() == Some(&wanted)
                && decision.is_some_and(|recorded| recorded.decision.annotations.for_task)
                && load_detail(ctx, &question)?.verify_release().is_ok()
            {
                return Ok(Some(RaisedQuestion::without_files(question)));
            }
        }
    }
    Ok(None)
}

/// Returns the first line that has any text, without the marks of a heading.
fn question_title(text: &str) -> Result<String> {
    let first_line = text
        .lines()
        .map(|line| line.trim_start_matches(['#', ' ']).trim())
        .find(|line| !line.is_empty())
        .ok_or_else(|| Error::invalid(say!("error.no_question")))?;
    Ok(truncate_chars(
        &escape_for_terminal_line(first_line),
        MAX_TITLE_CHARS,
    ))
}

/// Sorts the files into those that the decision covers in place and those that are copied. A typed
/// path is relative to the current folder, or else to the workspace.
fn collect_files(workspace: &Workspace, typed_paths: &[PathBuf]) -> Result<QuestionFiles> {
    let mut files = QuestionFiles::default();
    for typed in typed_paths {
        let given = if typed.exists() {
            path::absolute(typed).at(typed)?
        } else {
            workspace.abs(typed)
        };
        let real = given.canonicalize().at(typed)?;
        files.resolved_paths.push((given.clone(), real.clone()));

        if let Ok(inside) = real.strip_prefix(workspace.root())
            && bundle::can_be_in_manifest(workspace, inside)
        {
            let name = inside.to_string_lossy().into_owned();
            if let Some(link) = workspace_link_name(workspace, &given) {
                files.links.insert(link, name.clone());
            }
            files.covered_paths.push(name);
        } else {
            check_may_copy(&real)?;
            let number = files.copies.len() + 1;
            let file_name = real.file_name().unwrap_or_default().display();
            files.copies.push(FileCopy {
                name: format!("artifacts/{number}/{file_name}"),
                original: given,
                bytes: read::read_existing_bytes(&real, MAX_COPY_BYTES)?,
            });
        }
    }
    Ok(files)
}

/// Returns `given` relative to the workspace, if it leads through a link in the workspace.
fn workspace_link_name(workspace: &Workspace, given: &Path) -> Option<String> {
    // The way to the workspace may have links of its own, which do not count.
    let root_as_given = given
        .ancestors()
        .filter(|ancestor| {
            ancestor
                .canonicalize()
                .is_ok_and(|real| real == workspace.root())
        })
        .last()?;
    let name = given.strip_prefix(root_as_given).ok()?;
    let has_link = name
        .ancestors()
        .any(|part| workspace.abs(part).is_symlink());
    if !has_link {
        return None;
    }
    name.to_str().map(str::to_owned)
}

/// Finds a question that was raised earlier. The originals of its copied files are no longer known.
pub fn find_question(ctx: &Context, id: &str) -> Result<RaisedQuestion> {
    let attempt = ctx.queue().resolve(id)?.attempt.clone();
    if !matches!(attempt.kind(), AttemptKind::Proposal(Proposal::Ask { .. })) {
        return Err(Error::invalid(say!(
            "error.not_a_question",
            id = &attempt.id
        )));
    }
    Ok(RaisedQuestion::without_files(attempt))
}

/// Returns once the question is decided or has expired, or else with `Pending` at the deadline. No
/// console or dispatcher has to be running.
pub fn wait_for_reply(
    ctx: &Context,
    question: &RaisedQuestion,
    deadline: Option<Instant>,
) -> Result<(QuestionReply, Option<RecordedDecision>)> {
    let mut waiting_mark = None;
    loop {
        if waiting_mark.is_none() {
            waiting_mark = questions::try_mark_waiting(&ctx.workspace, &question.attempt);
        }
        let attempt = apply_due_decisions(ctx, &question.attempt, Timestamp::now())?;
        if let Some(recorded) = attempt.result_history.applied_decision() {
            let reply = if !recorded.decision.release {
                QuestionReply::Refused
            } else if load_detail(ctx, &attempt)?.verify_release().is_ok()
                && question.are_originals_unchanged()
            {
                QuestionReply::Approved
            } else {
                QuestionReply::Changed
            };
            return Ok((reply, Some(RecordedDecision::clone(recorded))));
        }

        if attempt.cause() == Some(FailureCause::Expired) {
            return Ok((QuestionReply::Expired, None));
        }
        if deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            return Ok((QuestionReply::Pending, None));
        }
        thread::sleep(POLL_INTERVAL);
    }
}

impl RaisedQuestion {
    fn without_files(attempt: Attempt) -> Self {
        Self {
            attempt,
            copied_files: Vec::new(),
            resolved_paths: Vec::new(),
        }
    }

    /// Whether each copied file still has its bytes, and each path still leads where it did.
    fn are_originals_unchanged(&self) -> bool {
        for (path, digest) in &self.copied_files {
            let bytes = read::read_existing_bytes(path, MAX_COPY_BYTES);
            if !bytes.is_ok_and(|bytes| Digest::from_content(bytes) == *digest) {
                return false;
            }
        }
        self.resolved_paths
            .iter()
            .all(|(given, real)| given.canonicalize().is_ok_and(|current| current == *real))
    }
}
