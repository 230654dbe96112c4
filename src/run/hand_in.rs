//! Writes what a run leaves on disk: first the response in the outbox, then the exit and the usage
//! in the state. The attempt is judged only after both are there.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use jiff::Timestamp;
use walkdir::WalkDir;

use super::answer::{add_missing_headers, collect_answer};
use super::judging::Finisher;
use super::locked_attempt::LockedAttempt;
use super::process::FinishedRun;
use super::project::Workdir;
use super::retry::{Retry, plan_retry, queue_runner_test};
use super::runners::{RunOutcome, RunnerFailure};
use super::session::{self, ResumedSession};
use super::{action, blocking_hold};
use crate::base::commit;
use crate::base::error::{Error, ParseError, Result};
use crate::base::id::RequestId;
use crate::base::phrase::{Lang, say};
use crate::base::text::truncate_chars;
use crate::base::vocabulary::{State, Status, Vocabulary};
use crate::config::usage::Usage;
use crate::document::header::{DocumentHeader, HeaderKey};
use crate::document::project_work::ProjectWork;
use crate::document::response::Response;
use crate::queue::messages::Mailbox;
use crate::queue::state::{BlockScope, FailureCause, RunnerLimit, StateFile, WorkerExit};
use crate::risk::Masking;
use crate::workspace::layout::CHANGES_DIFF_FILE;
use crate::workspace::runner_choice::ResolvedRunner;

/// A response up to this size is judged so fast that the `verifying` state need not be written.
const MAX_TRIVIAL_RESPONSE_BYTES: usize = 1024;
/// A state file keeps no more of an error.
const MAX_ERROR_CHARS: usize = 500;

/// The text of the response, `None` if the worker gave no answer, or why the answer is unreadable.
type ResponseResult = Result<Option<String>, ParseError>;

/// Records a finished run and gives the attempt its final state.
///
/// `runner` is `None` for an action. `resumed` is the earlier session that the run continued.
pub fn record_run_result(
    mut locked: LockedAttempt,
    mut run: FinishedRun,
    runner: Option<&ResolvedRunner>,
    resumed: Option<ResumedSession>,
    mut workdir: Option<Workdir>,
    lang: Lang,
) -> Result<()> {
    let Some(outbox_file) = locked.outbox_file() else {
        return Ok(());
    };
    let runner_failure = run.outcome.failure.take();
    let hand_in = HandIn {
        locked: &locked,
        run: &run,
        runner,
        lang,
    };

    hand_in.write_inline_artifacts()?;
    let mut failure = hand_in.record_changes_and_find_failure(workdir.as_mut(), runner_failure);
    let retry = hand_in.find_retry(failure.as_ref(), resumed.as_ref());
    if retry.is_none() {
        failure = failure.map(RunnerFailure::escalate_after_retries);
    }

    let response = hand_in.build_response(&outbox_file, failure.as_ref());
    let response_text = response.as_ref().ok().and_then(Option::as_deref);
    if let Some(text) = response_text {
        commit::replace_file(&locked.workspace.abs(&outbox_file), text)?;
    }

    let mut record = RunRecord::new(&run);
    if let Some(workdir) = workdir {
        let has_finished = failure.is_none() && run.stop_cause.is_none();
        let answer = response_text.filter(|text| has_finished && has_done_status(text));
        match workdir.finish(answer) {
            Ok(examined) => {
                record.project = Some(Box::new(examined.work));
                failure = failure.or(examined.failure);
            }
            Err(error) if has_finished => failure = Some(hand_in.unreadable_project(&error)),
            Err(error) => tracing::warn!(%error, "the project's changes were not recorded"),
        }
    }
    record.session_started_by = hand_in.session_starter(resumed.as_ref(), response_text);
    hand_in.account_for_usage(&mut record, response_text)?;
    let passes_by_itself = failure
        .as_ref()
        .is_some_and(RunnerFailure::passes_by_itself);
    hand_in.describe_failure(&mut record, failure, &response);
    hand_in.add_notices(&mut record, response_text);
    let election = hand_in.decide_what_follows(&mut record, retry, passes_by_itself)?;

    if hand_in.is_trivial_to_judge(&record, response_text) {
        locked.mark_verifying_in_memory(|file| record.write_to(file))?;
    } else {
        locked.write_state(State::Verifying, |file| record.write_to(file))?;
    }
    drop(election);
    locked.verify_and_finish(Finisher::Supervisor)
}

/// What the attempt's state will say about the run.
#[derive(Default)]
struct RunRecord {
    exit: WorkerExit,
    cause: Option<FailureCause>,
    error: Option<String>,
    notices: Vec<String>,
    usage: Usage,
    /// The response has a line about its own cost, even if the figure cannot be read.
    reports_own_cost: bool,
    has_used_tools: bool,
    session_id: Option<String>,
    session_started_by: Option<RequestId>,
    retry_at: Option<Timestamp>,
    retry_resumes: bool,
    limit: Option<RunnerLimit>,
    /// What else must wait for the decision on this attempt's hold.
    blocks: Option<BlockScope>,
    project: Option<Box<ProjectWork>>,
}

impl RunRecord {
    fn new(run: &FinishedRun) -> Self {
        Self {
            exit: run.exit,
            has_used_tools: run.outcome.has_used_tools,
            session_id: run.outcome.session_id.clone(),
            ..Self::default()
        }
    }

    /// Whether the run failed before a model did any work, and so has cost nothing.
    fn was_turned_away(&self) -> bool {
        use FailureCause::{ApiError, Login, NotStarted, Quota, Refused, Unavailable};
        !self.has_used_tools
            && matches!(
                self.cause,
                Some(Login | Quota | Unavailable | ApiError | Refused | NotStarted)
            )
    }

    fn write_to(self, file: &mut StateFile) {
        let was_turned_away = self.was_turned_away();
        file.exit = self.exit;
        file.cause = self.cause;
        file.usage = self.usage;
        file.error = self.error.map(Into::into);
        file.session_id = self.session_id.map(Into::into);
        if let Some(info) = &mut file.service {
            let info = Arc::make_mut(info);
            info.notices = self.notices;
            info.session_of = self.session_started_by;
            info.retry_at = self.retry_at;
            info.retry_resumes = self.retry_resumes;
            info.limit = self.limit;
            info.blocks = self.blocks;
            info.project = self.project;
            info.metered = self.reports_own_cost || (info.metered && !was_turned_away);
        }
    }
}

/// The steps of [`record_run_result`], in the order in which it takes them.
struct HandIn<'a> {
    locked: &'a LockedAttempt<'a>,
    run: &'a FinishedRun,
    runner: Option<&'a ResolvedRunner<'a>>,
    lang: Lang,
}

impl HandIn<'_> {
    /// Writes the artifacts that came inside the answer.
    fn write_inline_artifacts(&self) -> Result<()> {
        let artifacts_dir = self.locked.artifacts_dir();
        for (name, text) in &self.run.outcome.files {
            commit::replace_file(&artifacts_dir.join(name), text)?;
        }
        Ok(())
    }

    /// Returns the failure to record. A worker that Sophie stopped has none, since the reason for
    /// stopping it says more.
    fn record_changes_and_find_failure(
        &self,
        workdir: Option<&mut Workdir>,
        runner_failure: Option<RunnerFailure>,
    ) -> Option<RunnerFailure> {
        let diff_result = workdir.map(Workdir::record_changes).transpose();
        if self.run.stop_cause.is_some() {
            return None;
        }
        if runner_failure.is_some() {
            return runner_failure;
        }
        if let Err(error) = diff_result {
            return Some(self.unreadable_project(&error));
        }
        denial_failure(&self.run.outcome, &self.locked.artifacts_dir())
    }

    fn unreadable_project(&self, error: &Error) -> RunnerFailure {
        RunnerFailure::new(FailureCause::BadAnswer, &error.cause.text(self.lang))
    }

    /// Whether a tool has been used in this run, or in the one that it continues.
    fn has_acted(&self) -> bool {
        let info = self.locked.attempt.supervisor_info();
        self.run.outcome.has_used_tools || info.is_some_and(|info| info.retry_resumes)
    }

    fn find_retry(
        &self,
        failure: Option<&RunnerFailure>,
        resumed: Option<&ResumedSession>,
    ) -> Option<Retry> {
        let runner = self.runner?;
        // What a tool has done must not be done twice without a person's decision.
        let has_session = resumed.is_some() || self.run.outcome.session_id.is_some();
        if self.has_acted() && (!has_session || !runner.is_metered()) {
            return None;
        }
        plan_retry(self.locked, runner, failure?, self.has_acted())
    }

    fn build_response(
        &self,
        outbox_file: &Path,
        failure: Option<&RunnerFailure>,
    ) -> ResponseResult {
        let workspace = self.locked.workspace;
        let id = &self.locked.attempt.id;
        let outcome = &self.run.outcome;
        let status = self.default_status(failure);

        let answer = match self.runner {
            None => Some(action::format_action_response(&outcome.answer, status)),
            Some(runner) => {
                let draft_file = workspace.draft_response_file(id);
                collect_answer(workspace, &[&draft_file, outbox_file], runner, outcome)?
            }
        };
        let Some(answer) = answer else {
            return Ok(None);
        };
        let secrets = self.locked.config.redactor();
        add_missing_headers(&secrets.redact(&answer, Masking::OwnKeys), id, status).map(Some)
    }

    /// Returns the status for a response that does not give its own.
    fn default_status(&self, failure: Option<&RunnerFailure>) -> Status {
        match failure.map(|failure| failure.cause) {
            Some(FailureCause::TurnLimit | FailureCause::CutShort) => Status::Partial,
            Some(FailureCause::Denied) => Status::Blocked,
            None if self.run.outcome.is_complete && self.run.stop_cause.is_none() => Status::Done,
            _ => Status::Failed,
        }
    }

    /// Returns the attempt that began the run's session, if the session can be resumed later.
    fn session_starter(
        &self,
        resumed: Option<&ResumedSession>,
        response: Option<&str>,
    ) -> Option<RequestId> {
        if let Some(session) = resumed {
            return Some(session.started_by.clone());
        }
        // A session in which nothing was said or done is not worth resuming.
        let outcome = &self.run.outcome;
        if outcome.session_id.is_some() && (response.is_some() || outcome.has_used_tools) {
            return Some(self.locked.attempt.id.clone());
        }
        None
    }

    /// Sets the record's usage, and saves the new totals of the run's session.
    fn account_for_usage(&self, record: &mut RunRecord, response: Option<&str>) -> Result<()> {
        let session_totals = self.run.outcome.session_usage;
        let session_growth = match &record.session_started_by {
            Some(starter) => {
                session::record_session_usage(self.locked.workspace, starter, &self.run.outcome)?
            }
            None => session_totals,
        };
        let mut usage = self.run.outcome.usage.or(session_growth);

        if let Some(response) = response
            && self.may_report_own_cost()
        {
            let header = DocumentHeader::parse(response);
            usage = usage.or(Usage::from_fields(|key| {
                header.text(HeaderKey::from_name(key)?)
            }));
            // A figure that cannot be read makes the cost unknown, and a total has to say so.
            record.reports_own_cost = header.has_key_above_body(HeaderKey::CostUsd)
                || header.has_key_above_body(HeaderKey::InputTokens)
                || header.has_key_above_body(HeaderKey::OutputTokens);
        }

        let price = self.runner.and_then(|runner| runner.settings.price);
        record.usage = usage.with_estimated_cost(price);
        Ok(())
    }

    /// A command may state its cost in its response. A model's own word on that counts for nothing.
    fn may_report_own_cost(&self) -> bool {
        let info = self.locked.attempt.supervisor_info();
        let is_metered = info.is_some_and(|info| info.metered);
        !is_metered && self.runner.is_some_and(ResolvedRunner::may_spend)
    }

    /// Sets the record's cause and error, if the run failed.
    fn describe_failure(
        &self,
        record: &mut RunRecord,
        failure: Option<RunnerFailure>,
        response: &ResponseResult,
    ) {
        if let Some(failure) = failure {
            record.cause = Some(failure.cause);
            if !failure.message.is_empty() {
                record.error = Some(truncate_chars(&failure.message, MAX_ERROR_CHARS));
            }
            return;
        }

        let stop_cause = self.run.stop_cause;
        match response {
            Ok(None) if stop_cause.is_none() => {
                record.cause = Some(FailureCause::NoAnswer);
                record.error = self.run.exit.phrase().map(|exit| exit.text(self.lang));
            }
            Ok(_) => record.cause = stop_cause,
            Err(error) => {
                record.cause = stop_cause.or(Some(FailureCause::BadAnswer));
                record.error = Some(error.cause.text(self.lang));
            }
        }
    }

    /// Sets the record's notices. What the sandbox denied goes into the error of a run that did not
    /// get its work done, and is otherwise a notice.
    fn add_notices(&self, record: &mut RunRecord, response: Option<&str>) {
        let outcome = &self.run.outcome;
        if record.cause != Some(FailureCause::Denied) {
            for denial in &outcome.denials {
                let notice = say!("log.denied", what = denial);
                record.notices.push(notice.text(self.lang));
            }
        }
        record.notices.extend_from_slice(&outcome.notices);
        for message in Mailbox::of(self.locked.workspace, &self.locked.attempt.id).messages() {
            if !message.delivered {
                let text = truncate_chars(&message.text, MAX_ERROR_CHARS);
                record
                    .notices
                    .push(say!("live.undelivered", text = text).text(self.lang));
            }
        }

        let Some(denial) = &self.run.sandbox_denial else {
            return;
        };
        if record.cause.is_some() || !response.is_some_and(has_done_status) {
            record.error = Some(with_advice(record.error.as_deref(), &denial.message));
        } else if denial.is_certain {
            record.notices.push(denial.message.clone());
        }
    }

    /// Decides whether the attempt is retried, and whether it pauses its runner.
    ///
    /// The caller must keep the election that is returned until the record is in the state.
    fn decide_what_follows(
        &self,
        record: &mut RunRecord,
        retry: Option<Retry>,
        passes_by_itself: bool,
    ) -> Result<Option<blocking_hold::BlockerElection>> {
        let Some(runner) = self.runner else {
            return Ok(None);
        };
        record.retry_resumes = self.has_acted() && record.cause.is_some();
        if let Some(retry) = retry {
            if !passes_by_itself {
                queue_runner_test(self.locked, runner, self.lang)?;
            }
            record.retry_at = Some(retry.at);
            record.limit = retry.limit;
            return Ok(None);
        }

        let scope = match (record.cause, &self.run.overrun) {
            (Some(FailureCause::Login | FailureCause::Quota), _) => {
                BlockScope::Runner(runner.name.clone())
            }
            (Some(FailureCause::Budget), Some(overrun)) => {
                record.error = Some(overrun.description.text(self.lang));
                overrun.scope.clone()
            }
            _ => return Ok(None),
        };
        let election = blocking_hold::elect_blocker(self.locked, &scope)?;
        if election.won {
            record.blocks = Some(scope);
        } else if !self.has_acted() && record.cause != Some(FailureCause::Budget) {
            // The retry waits in the queue, behind the hold of the first attempt to fail.
            record.retry_at = Some(Timestamp::now());
        }
        Ok(Some(election))
    }

    /// Whether there is so little to judge that the final state is written as soon as the
    /// `verifying` state would be.
    fn is_trivial_to_judge(&self, record: &RunRecord, response: Option<&str>) -> bool {
        let attempt = &self.locked.attempt;
        let request = attempt.parsed_request();
        attempt.ticket().is_none()
            && self.locked.config.settings.evidence.judge.is_none()
            && request.is_some_and(|request| request.inputs.is_empty())
            && record.cause.is_none()
            && response.is_some_and(|text| text.len() <= MAX_TRIVIAL_RESPONSE_BYTES)
            && !has_entries(&self.locked.artifacts_dir())
    }
}

/// The agents' programs exit with 0 when a write is denied. A run counts as failed for that reason
/// if it has made no artifact.
fn denial_failure(outcome: &RunOutcome, artifacts_dir: &Path) -> Option<RunnerFailure> {
    let first_denial = outcome.denials.first()?;
    for entry in WalkDir::new(artifacts_dir).into_iter().flatten() {
        let name = entry.file_name().to_string_lossy();
        let is_earlier_diff = name != CHANGES_DIFF_FILE && name.ends_with(CHANGES_DIFF_FILE);
        if !entry.file_type().is_dir() && !is_earlier_diff {
            return None;
        }
    }
    Some(RunnerFailure::new(FailureCause::Denied, first_denial))
}

/// Appends the advice to the error, and shortens the error if there is no room for both.
fn with_advice(error: Option<&str>, advice: &str) -> String {
    let room = MAX_ERROR_CHARS.saturating_sub(advice.chars().count() + "…. ".len());
    match error {
        Some(error) if room > 0 => {
            let error = truncate_chars(error.trim_end_matches('.'), room);
            format!("{error}. {advice}")
        }
        _ => advice.to_owned(),
    }
}

fn has_done_status(response: &str) -> bool {
    Response::parse(response).is_ok_and(|response| response.has_status(Status::Done))
}

fn has_entries(dir: &Path) -> bool {
    fs::read_dir(dir).is_ok_and(|mut entries| entries.next().is_some())
}
