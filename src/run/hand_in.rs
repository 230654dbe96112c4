//! What a run leaves on disk: the answer in the outbox, then the exit and the usage in the state.
//! Only after that are the two judged.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;

use super::locked_attempt::LockedAttempt;
use super::process::FinishedRun;
use super::runners::{RunOutcome, RunnerFailure};
use super::secrets::SecretRedactor;
use super::session::{self, ResumedSession};
use super::{action, blocking_hold};
use crate::base::error::{ParseError, Result};
use crate::base::phrase::{Lang, say};
use crate::base::text::truncate_chars;
use crate::base::vocabulary::{Status, Vocabulary};
use crate::base::{ansi, commit, read};
use crate::config::usage::Usage;
use crate::document::header::{DocumentHeader, HeaderKey};
use crate::document::reply;
use crate::document::response::{self, Response};
use crate::queue::attempt::Attempt;
use crate::queue::state::{BlockScope, FailureCause};
use crate::workspace::layout::CHANGES_DIFF_FILE;
use crate::workspace::runner_choice::ResolvedRunner;
use crate::workspace::{PathLookup, Workspace};

/// In bytes.
const PLAIN_ANSWER: usize = 1024;
/// In characters. A state keeps no more.
const LONGEST_ERROR: usize = 500;

/// `served` is none for an action, and `resumed` is the earlier session that the run went on with.
pub fn record_run_result(
    mut claim: LockedAttempt,
    run: FinishedRun,
    served: Option<&ResolvedRunner>,
    resumed: Option<ResumedSession>,
    lang: Lang,
) -> Result<()> {
    let (workspace, id) = (claim.workspace, claim.attempt.id.clone());
    let Some(outbox) = claim
        .attempt
        .lane
        .as_ref()
        .map(|lane| workspace.outbox_file(lane, &id))
    else {
        return Ok(());
    };
    let FinishedRun {
        exit,
        stop_cause: stopped,
        mut outcome,
        sandbox_denial: by_sandbox,
    } = run;
    let artifacts = workspace.abs(workspace.artifacts_dir(&id));
    outcome
        .files
        .iter()
        .try_for_each(|(name, text)| commit::replace_file(&artifacts.join(name), text))?;
    let undiffed = claim
        .write_project_diff()
        .err()
        .map(|error| RunnerFailure::new(FailureCause::BadAnswer, &error.cause.text(lang)));
    let trouble = outcome
        .failure
        .take()
        .or(undiffed)
        .or_else(|| denial_failure(&outcome, &artifacts))
        .filter(|_| stopped.is_none());
    let next_try = next_retry_time(
        &claim,
        trouble.as_ref().and_then(RunnerFailure::retry_after),
    );
    let trouble = if next_try.is_some() {
        trouble
    } else {
        trouble.map(RunnerFailure::escalate_after_retries)
    };

    let status = match trouble.as_ref().map(|trouble| trouble.cause) {
        Some(FailureCause::TurnLimit | FailureCause::CutShort) => Status::Partial,
        Some(FailureCause::Denied) => Status::Blocked,
        None if outcome.is_complete && stopped.is_none() => Status::Done,
        _ => Status::Failed,
    };
    let answer = match served {
        None => Ok(Some(action::format_action_response(
            &outcome.answer,
            status,
        ))),
        Some(served) => collect_answer(
            workspace,
            [&workspace.draft_response_file(&id), &outbox],
            served,
            &outcome,
        ),
    };
    let secrets = SecretRedactor::from_settings(&claim.config.settings);
    let answer = answer.and_then(|text| {
        text.map(|text| add_missing_headers(&secrets.redact(&text), &claim.attempt, status))
            .transpose()
    });
    let text = answer.as_ref().ok().and_then(Option::as_deref);
    text.map(|text| commit::replace_file(&workspace.abs(&outbox), text))
        .transpose()?;

    // A session in which nothing was said or done is not worth going on with.
    let is_begun = outcome.session_id.is_some() && (text.is_some() || outcome.has_used_tools);
    let home = resumed
        .as_ref()
        .map(|session| session.started_by.clone())
        .or(is_begun.then(|| id.clone()));
    let added = home.as_ref().map_or(Ok(outcome.session_usage), |home| {
        session::record_session_usage(workspace, home, outcome.session_usage)
    })?;
    // A model's own word on what it has cost counts for nothing.
    let is_metered = claim
        .attempt
        .supervisor_info()
        .is_some_and(|service| service.metered);
    let told = text.filter(|_| served.is_some_and(ResolvedRunner::may_spend) && !is_metered);
    let header = DocumentHeader::parse(told.unwrap_or_default());
    let told = Usage::from_fields(|key| header.text(HeaderKey::named(key)?));
    // A figure that cannot be read is unknown, which a total has to say.
    let has_told = [
        HeaderKey::CostUsd,
        HeaderKey::InputTokens,
        HeaderKey::OutputTokens,
    ]
    .into_iter()
    .any(|key| header.has_key_above_body(key));
    let usage = outcome
        .usage
        .or(added)
        .or(told)
        .with_estimated_cost(served.and_then(|served| served.settings.price));

    let (cause, mut error) = match (trouble, &answer) {
        (
            Some(RunnerFailure {
                cause,
                message: said,
            }),
            _,
        ) => (
            Some(cause),
            Some(truncate_chars(&said, LONGEST_ERROR)).filter(|said| !said.is_empty()),
        ),
        (None, Ok(Some(_))) => (stopped, None),
        (None, Ok(None)) => (
            stopped.or(Some(FailureCause::NoAnswer)),
            exit.phrase()
                .filter(|_| stopped.is_none())
                .map(|exit| exit.text(lang)),
        ),
        (None, Err(flaw)) => (
            stopped.or(Some(FailureCause::BadAnswer)),
            Some(flaw.cause.text(lang)),
        ),
    };
    let pauses =
        served.filter(|_| matches!(cause, Some(FailureCause::Login | FailureCause::Quota)));
    let scope = pauses.map(|served| BlockScope::Runner(served.name.clone()));
    let election = scope
        .as_ref()
        .map(|scope| blocking_hold::elect_blocker(&claim, scope))
        .transpose()?;
    let won = election.as_ref().map(|election| election.won);
    let retry_at = match (cause, won) {
        // Whatever a tool has done, it must not do twice without a person's word.
        _ if outcome.has_used_tools => None,
        // It waits in the queue, behind the hold of the attempt that was first to fail.
        (_, Some(false)) => Some(Timestamp::now()),
        (Some(FailureCause::Unavailable), _) => next_try,
        _ => None,
    };
    let was_turned_away = matches!(
        cause,
        Some(
            FailureCause::Login
                | FailureCause::Quota
                | FailureCause::Unavailable
                | FailureCause::ApiError
                | FailureCause::Refused
                | FailureCause::NotStarted
        )
    ) && !outcome.has_used_tools;
    let denied = outcome
        .denials
        .iter()
        .filter(|_| cause != Some(FailureCause::Denied))
        .map(|what| say!("log.denied", what = what).text(lang));
    let mut notices: Vec<String> = denied.chain(outcome.notices.iter().cloned()).collect();
    if let Some(denial) = by_sandbox {
        let is_done = text.is_some_and(|text| {
            Response::parse(text).is_ok_and(|response| response.has_status(Status::Done))
        });
        if cause.is_some() || !is_done {
            error = Some(with_advice(error.as_deref(), &denial.message));
        } else if denial.is_certain {
            notices.push(denial.message);
        }
    }
    // With next to nothing to judge, the final state is written as soon as this one would be.
    let is_bare = claim.attempt.ticket().is_none()
        && claim
            .attempt
            .parsed_request()
            .is_some_and(|asked| asked.inputs.is_empty());
    let has_files = std::fs::read_dir(&artifacts).is_ok_and(|mut files| files.next().is_some());
    let is_plain = is_bare
        && !has_files
        && cause.is_none()
        && text.is_some_and(|text| text.len() <= PLAIN_ANSWER);
    claim.mark_verifying(!is_plain, |file| {
        (file.exit, file.cause, file.usage) = (exit, cause, usage);
        (file.error, file.session_id) = (error.map(Into::into), outcome.session_id.map(Into::into));
        if let Some(service) = file.service.as_mut().map(Arc::make_mut) {
            (service.notices, service.session_of, service.retry_at) = (notices, home, retry_at);
            service.blocks = scope.filter(|_| won == Some(true));
            service.metered = has_told || (service.metered && !was_turned_away);
        }
    })?;
    drop(election);
    claim.verify_and_finish()
}

/// The programs exit 0 when a write is refused. It has failed for that if it has nothing to show.
fn denial_failure(outcome: &RunOutcome, artifacts: &Path) -> Option<RunnerFailure> {
    let first = outcome.denials.first()?;
    let mut made = walkdir::WalkDir::new(artifacts)
        .into_iter()
        .flatten()
        .filter(|entry| !entry.file_type().is_dir());
    let is_earlier_diff =
        |name: &str| name != CHANGES_DIFF_FILE && name.ends_with(CHANGES_DIFF_FILE);
    made.all(|entry| is_earlier_diff(&entry.file_name().to_string_lossy()))
        .then(|| RunnerFailure::new(FailureCause::Denied, first))
}

/// The error gives way to the advice where there is no room for both.
fn with_advice(error: Option<&str>, advice: &str) -> String {
    let room = LONGEST_ERROR.saturating_sub(advice.chars().count() + "…. ".len());
    match error {
        Some(error) if room > 0 => format!(
            "{}. {advice}",
            truncate_chars(error.trim_end_matches('.'), room)
        ),
        _ => advice.to_owned(),
    }
}

/// When to try again, unless the retries are used up. It is no sooner than the provider has `asked`.
fn next_retry_time(claim: &LockedAttempt, asked: Option<Duration>) -> Option<Timestamp> {
    let (dispatch, done) = (
        &claim.config.settings.dispatch,
        claim.attempt.supervisor_info()?.retries,
    );
    if done >= dispatch.retries {
        return None;
    }
    let wait = dispatch
        .retry_after
        .0
        .saturating_mul(2u32.saturating_pow(done.into()));
    Timestamp::now()
        .checked_add(wait.max(asked.unwrap_or_default()))
        .ok()
}

/// What the worker has answered. A model's text gets frontmatter that keeps it apart from Sophie's own keys.
pub fn collect_answer(
    workspace: &Workspace,
    files: [&Path; 2],
    served: &ResolvedRunner,
    outcome: &RunOutcome,
) -> Result<Option<String>, ParseError> {
    let text = first_nonempty_answer(workspace, files, &outcome.answer)?;
    if !served.answers_as_model() {
        return Ok(text);
    }
    Ok(text.map(|text| reply::reply_to_response(&text, outcome.cautions.clone())))
}

/// The first of the response file, the outbox and standard output that holds anything.
fn first_nonempty_answer(
    workspace: &Workspace,
    files: [&Path; 2],
    stdout: &[u8],
) -> Result<Option<String>, ParseError> {
    let filled = |text: &String| !text.trim().is_empty();
    for path in files {
        if workspace.resolve(&path.to_string_lossy()) == PathLookup::Outside {
            return Err(say!("problem.leaves").into());
        }
        if let Some(text) = read::read_text(&workspace.abs(path))?.filter(filled) {
            return Ok(Some(text));
        }
    }
    // A colour around `status: failed` must not hide it.
    Ok(Some(ansi::strip_colour_codes(&read::read_text_from(
        stdout,
        stdout.len() as u64,
    )?))
    .filter(filled))
}

/// Adds the two lines that every response has, where the worker left them out.
fn add_missing_headers(
    text: &str,
    attempt: &Attempt,
    status: Status,
) -> Result<String, ParseError> {
    let from_json = response::wrap_json_answer(text);
    let text = from_json.as_deref().unwrap_or(text);
    let header = DocumentHeader::parse(text);
    let lacking = [
        header
            .text(HeaderKey::RequestId)
            .is_none()
            .then(|| (HeaderKey::RequestId, Some(attempt.id.to_string()))),
        header
            .word::<Status>(HeaderKey::Status)
            .is_none()
            .then(|| (HeaderKey::Status, Some(status.name().to_owned()))),
    ];
    let lacking: Vec<_> = lacking.into_iter().flatten().collect();
    // A page restates its task's input. That is the answer's own text, and no header to add lines to.
    let has_header = header.has_frontmatter()
        || HeaderKey::ALL
            .iter()
            .any(|key| *key != HeaderKey::Inputs && header.has_key_above_body(*key));
    let text = match lacking.len() {
        0 => text.to_owned(),
        2 if !has_header => {
            DocumentHeader::parse("").render_with_changes(&lacking)
                + text.trim_end_matches('\n')
                + "\n"
        }
        _ => header.render_with_changes(&lacking),
    };
    Response::parse(&read::read_text_from(text.as_bytes(), 0)?).map(|_| text)
}
