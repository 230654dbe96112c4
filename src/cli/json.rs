//! The JSON objects that more than one command prints.
//!
//! Keys are printed in the order of the fields, and a value that is not known is null.
//! `docs/json.md` lists the keys, and scripts rely on them.

use std::borrow::Cow;

use jiff::Timestamp;
use serde::Serialize;

use crate::base::digest::Digest;
use crate::base::error::FileProblem;
use crate::base::id::{AgentName, HoldId, LaneName, RequestId, TaskId};
use crate::base::phrase::{Lang, Phrase};
use crate::document::decision::{HoldKind, ReopenReason};
use crate::queue::attempt::Attempt;
use crate::queue::hold::Hold;

/// A hold, as `pending`, `show` and `submit` print it.
#[derive(Serialize)]
pub struct HoldJson<'a> {
    id: &'a HoldId,
    kind: HoldKind,
    request_id: &'a RequestId,
    task_id: Option<&'a TaskId>,
    title: &'a str,
    digest: Option<Digest>,
    escalated: bool,
    agent: Option<&'a AgentName>,
    lane: Option<&'a LaneName>,
    /// Whether the hold is open again because its files changed after a decision.
    changed: bool,
    reasons: Vec<String>,
    updated_at: Timestamp,
}

impl<'a> HoldJson<'a> {
    pub fn new(attempt: &'a Attempt, hold: &'a Hold, digest: Option<Digest>, lang: Lang) -> Self {
        let reopen_reason = &attempt.hold_history(&hold.id).reopen_reason;
        Self {
            id: &hold.id,
            kind: hold.kind,
            request_id: &attempt.id,
            task_id: attempt.task(),
            title: attempt.title(),
            digest,
            escalated: hold.is_escalated,
            agent: attempt.agent(),
            lane: attempt.lane.as_ref(),
            changed: matches!(reopen_reason, Some(ReopenReason::FilesChanged(_))),
            reasons: hold
                .reasons
                .iter()
                .map(|reason| reason.phrase().text(lang))
                .collect(),
            updated_at: attempt.updated_at(),
        }
    }
}

/// An error, a warning or the cause of a problem.
#[derive(Serialize)]
pub struct PhraseJson {
    /// A stable name for programs to match on. The other two fields are translated.
    kind: &'static str,
    message: String,
    hint: Option<String>,
}

impl PhraseJson {
    pub fn new(phrase: &Phrase, lang: Lang) -> Self {
        Self {
            kind: phrase.code(),
            message: phrase.text(lang),
            hint: phrase.hint(lang),
        }
    }
}

/// A bad file, as `problems` and `audit --verify` print it.
#[derive(Serialize)]
pub struct ProblemJson<'a> {
    path: Cow<'a, str>,
    line: Option<usize>,
    #[serde(flatten)]
    cause: PhraseJson,
}

impl<'a> ProblemJson<'a> {
    pub fn list(problems: &'a [FileProblem], lang: Lang) -> Vec<Self> {
        problems
            .iter()
            .map(|problem| Self {
                path: problem.path.to_string_lossy(),
                line: problem.line,
                cause: PhraseJson::new(&problem.cause, lang),
            })
            .collect()
    }
}

/// The `result` of a command that is safe to repeat.
#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
pub enum WriteResult {
    Created,
    /// The same thing had been written before, so nothing new was.
    Reused,
    /// There was nothing to write.
    Unchanged,
}

/// A generated document, as `completions` and `man` print it.
#[derive(Serialize)]
pub struct TextJson<'a> {
    pub text: Cow<'a, str>,
}
