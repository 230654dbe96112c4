//! Decides whether one task's work may be shown to the agent of another, and says why not.
//!
//! This is in addition to `access`, which keeps projects apart.

use std::cell::RefCell;
use std::collections::HashMap;
use std::path::Path;

use super::access::Caller;
use super::audience::{
    clients_in, followed_tasks, is_attempt_confidential, is_confidential, is_same_client,
    is_shared, known_clients,
};
use super::facts::SharedFact;
use super::journal::JournalEntry;
use super::lessons::is_lesson;
use super::page_authors::page_author;
use super::pages::MAX_HEADER_LINES;
use crate::base::error::{Error, Result};
use crate::base::id::{GoalId, RequestId, TaskId};
use crate::base::phrase::say;
use crate::base::vocabulary::vocabulary;
use crate::document::contract::Contract;
use crate::document::decision::DecisionVerb;
use crate::document::header::line::{parse_key_value, parse_scalar};
use crate::queue::attempt::Attempt;
use crate::queue::context::Context;
use crate::queue::item::QueueItem;
use crate::queue::task::{Task, TaskProgress, task_progress};
use crate::risk;
use crate::wiki::files::{WIKI_INDEX_FILE, inline_field};

const CLIENT_LABELS: [&str; 4] = ["client", "customer", "고객", "고객사"];

vocabulary! {
    /// Why earlier work is kept out of a prompt.
    WithheldReason in "withheld" {
        Confidential = "confidential",
        /// The work is confidential, and the prompt's own task is for the public.
        ForPublic = "for_public",
        Held = "held",
        Rejected = "rejected",
        Superseded = "superseded",
    }
}

pub struct MemoryReader<'a> {
    ctx: &'a Context,
    /// `None` for a person, who may read everything.
    work: Option<ReadingWork>,
    known_clients: Vec<String>,
    reasons_by_task: RefCell<HashMap<TaskId, Option<WithheldReason>>>,
}

/// The work that the memory is read for. The default is that of an unknown worker.
#[derive(Default)]
struct ReadingWork {
    task: Option<TaskId>,
    /// The goal of a bare request.
    goal: Option<GoalId>,
    followed: Vec<TaskId>,
    client: Option<String>,
    is_public: bool,
}

impl<'a> MemoryReader<'a> {
    fn new(ctx: &'a Context, work: Option<ReadingWork>) -> Self {
        Self {
            ctx,
            work,
            known_clients: known_clients(ctx),
            reasons_by_task: RefCell::default(),
        }
    }

    pub fn for_task(ctx: &'a Context, task: &Task) -> Self {
        Self::for_contract(ctx, &task.id, &task.contract)
    }

    fn for_contract(ctx: &'a Context, id: &TaskId, contract: &Contract) -> Self {
        let followed = followed_tasks(ctx, contract).into_iter();
        let work = ReadingWork {
            task: Some(id.clone()),
            goal: None,
            followed: followed.map(|earlier| earlier.id).collect(),
            client: contract.client.clone(),
            is_public: risk::is_request_for_public(&ctx.config.policy, &contract.goal),
        };
        Self::new(ctx, Some(work))
    }

    pub(super) fn for_attempt(ctx: &'a Context, attempt: &Attempt) -> Result<Self> {
        if let Some(id) = attempt.hub_task() {
            return Ok(Self::for_contract(
                ctx,
                id,
                &ctx.queue().require_task_terms(id)?.contract,
            ));
        }
        let work = ReadingWork {
            goal: Some(attempt.goal.clone()),
            ..ReadingWork::default()
        };
        Ok(Self::new(ctx, Some(work)))
    }

    /// Returns the reader that started this process.
    pub(super) fn for_caller(ctx: &'a Context) -> Result<Self> {
        match Caller::identify(ctx)? {
            Caller::Person => Ok(Self::new(ctx, None)),
            Caller::Worker(worker) => match &worker.item {
                Some(item) => Self::for_attempt(ctx, &item.attempt),
                None => Ok(Self::new(ctx, Some(ReadingWork::default()))),
            },
        }
    }

    /// A lesson is the operator's own word to later work, and is never withheld.
    pub(super) fn why_entry_is_withheld(&self, entry: &JournalEntry) -> Option<WithheldReason> {
        if self.work.is_none() || is_lesson(entry) {
            return None;
        }
        match &entry.request_id {
            Some(id) => self.why_request_is_withheld(&RequestId::new(id).ok()?, entry.confidential),
            None => self.why_note_is_withheld(&entry.text),
        }
    }

    pub(super) fn why_fact_is_withheld(&self, fact: &SharedFact) -> Option<WithheldReason> {
        self.work.as_ref()?;
        match fact.confidential_to.as_ref().or(fact.request_id.as_ref()) {
            Some(id) => self
                .why_request_is_withheld(&RequestId::new(id).ok()?, fact.confidential_to.is_some()),
            None => self.why_note_is_withheld(&fact.summary_line()),
        }
    }

    /// What no task wrote is a client's if it names that client.
    fn why_note_is_withheld(&self, text: &str) -> Option<WithheldReason> {
        let work = self.work.as_ref()?;
        let named = clients_in(&self.known_clients, text);
        let is_for_it = |client: &String| !work.is_public && work.is_for_client(client);
        if named.iter().all(is_for_it) {
            None
        } else {
            Some(WithheldReason::Confidential)
        }
    }

    /// Whether the reader may see a page, which may be an attempt's, or filed for a task, or have a
    /// header that names a known client.
    pub fn may_read_page(&self, path: &Path, text: &str) -> bool {
        let Some(work) = &self.work else {
            return true;
        };
        // The index has the title of every page.
        if path == Path::new(WIKI_INDEX_FILE) {
            return false;
        }
        if let Some(author) = page_author(&self.ctx.workspace, path)
            && self.why_request_is_withheld(&author, true).is_some()
        {
            return false;
        }
        for line in text.lines().take(MAX_HEADER_LINES) {
            if let Some(Ok(id)) = inline_field(line, "task_id").map(TaskId::new) {
                return self.why_task_is_withheld(work, &id).is_none();
            }
            if let Some(client) = self.known_client_in(line) {
                return !work.is_public && work.is_for_client(&client);
            }
        }
        true
    }

    fn known_client_in(&self, line: &str) -> Option<String> {
        let pair = parse_key_value(line)?;
        if !CLIENT_LABELS
            .iter()
            .any(|label| label.eq_ignore_ascii_case(pair.label))
        {
            return None;
        }
        let name = parse_scalar(pair.value, true);
        self.known_clients
            .iter()
            .find(|known| is_same_client(known, &name))
            .cloned()
    }

    /// `was_confidential` decides for a request that has been cleared away.
    fn why_request_is_withheld(
        &self,
        id: &RequestId,
        was_confidential: bool,
    ) -> Option<WithheldReason> {
        match self.ctx.queue().get_by_id(id) {
            Some(item) => self.why_item_is_withheld(&item),
            None if was_confidential => Some(WithheldReason::Confidential),
            None => None,
        }
    }

    pub(super) fn why_item_is_withheld(&self, item: &QueueItem) -> Option<WithheldReason> {
        let work = self.work.as_ref()?;
        let attempt = &item.attempt;
        if work.includes(attempt) {
            return None;
        }
        let reason = match attempt.hub_task() {
            Some(id) => self.why_task_is_withheld(work, id),
            None => self
                .why_attempt_is_private(work, attempt)
                .or(why_request_is_unsettled(item)),
        };
        if reason.is_none() && attempt.superseded_by.is_some() {
            return Some(WithheldReason::Superseded);
        }
        reason
    }

    fn why_task_is_withheld(&self, work: &ReadingWork, id: &TaskId) -> Option<WithheldReason> {
        if work.task.as_ref() == Some(id) {
            return None;
        }
        let mut reasons = self.reasons_by_task.borrow_mut();
        *reasons
            .entry(id.clone())
            .or_insert_with(|| match self.ctx.queue().require_task(id) {
                Ok(task) => self
                    .why_task_is_private(work, &task)
                    .or(why_task_is_unsettled(&task)),
                // Nothing shows that a task which cannot be read may be passed on.
                Err(_) => Some(WithheldReason::Confidential),
            })
    }

    fn why_attempt_is_private(
        &self,
        work: &ReadingWork,
        attempt: &Attempt,
    ) -> Option<WithheldReason> {
        if work.includes(attempt) {
            return None;
        }
        match attempt
            .hub_task()
            .map(|id| self.ctx.queue().require_task(id))
        {
            Some(Ok(task)) => self.why_task_is_private(work, &task),
            _ if is_attempt_confidential(self.ctx, attempt) => Some(WithheldReason::Confidential),
            _ => None,
        }
    }

    fn why_task_is_private(&self, work: &ReadingWork, task: &Task) -> Option<WithheldReason> {
        if !is_confidential(self.ctx, task) || is_shared(self.ctx, &task.id) {
            return None;
        }
        if work.is_public {
            return Some(WithheldReason::ForPublic);
        }
        let client = task.contract.client.as_deref();
        if work.followed.contains(&task.id) || client.is_some_and(|name| work.is_for_client(name)) {
            return None;
        }
        Some(WithheldReason::Confidential)
    }
}

/// Fails if a worker asks for an attempt that is confidential to others.
pub fn require_readable(ctx: &Context, attempt: &Attempt) -> Result<()> {
    let reader = MemoryReader::for_caller(ctx)?;
    if let Some(work) = &reader.work
        && reader.why_attempt_is_private(work, attempt).is_some()
    {
        return Err(Error::refused(say!(
            "error.confidential_work",
            id = &attempt.id
        )));
    }
    Ok(())
}

impl ReadingWork {
    fn includes(&self, attempt: &Attempt) -> bool {
        match attempt.hub_task() {
            Some(id) => self.task.as_ref() == Some(id),
            None => self.goal.as_ref() == Some(&attempt.goal),
        }
    }

    fn is_for_client(&self, name: &str) -> bool {
        self.client
            .as_deref()
            .is_some_and(|own| is_same_client(own, name))
    }
}

/// Work that will need an approval counts as held from its first step on.
fn why_task_is_unsettled(task: &Task) -> Option<WithheldReason> {
    if task_progress(task.items.iter()) == TaskProgress::Stopped {
        return Some(WithheldReason::Rejected);
    }
    let awaits_approval = task.contract.approval_required && task.released_result().is_none();
    if awaits_approval || task.items.iter().any(|item| item.hold.is_some()) {
        return Some(WithheldReason::Held);
    }
    None
}

fn why_request_is_unsettled(item: &QueueItem) -> Option<WithheldReason> {
    let applied = item.attempt.result_history.applied_decision();
    if applied.is_some_and(|applied| applied.decision.decision == DecisionVerb::Reject) {
        return Some(WithheldReason::Rejected);
    }
    item.hold.as_ref().map(|_| WithheldReason::Held)
}
