//! What a run leaves on disk: the answer in the outbox, then the exit and the usage in the state.
//! Only after that are the two judged.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;

use super::process::Run;
use super::runner::{Outcome, Served, Trouble};
use super::secrets::Secrets;
use super::session::{self, Session};
use super::settle::Claim;
use super::{action, block};
use crate::model::ansi;
use crate::model::attempt::Attempt;
use crate::model::error::{Flaw, Result};
use crate::model::header::{Header, Key};
use crate::model::phrase::{Lang, say};
use crate::model::reply;
use crate::model::response::{self, Response};
use crate::model::state::{Cause, Scope};
use crate::model::text::shorten;
use crate::model::usage::Usage;
use crate::model::words::{Status, Vocabulary};
use crate::store::layout::CHANGES;
use crate::store::{Found, Workspace, commit, read};

/// In bytes.
const PLAIN_ANSWER: usize = 1024;
/// In characters. A state keeps no more.
const LONGEST_ERROR: usize = 500;

/// `served` is none for an action, and `resumed` is the earlier session that the run went on with.
pub fn hand_in(
    mut claim: Claim,
    run: Run,
    served: Option<&Served>,
    resumed: Option<Session>,
    lang: Lang,
) -> Result<()> {
    let (workspace, id) = (claim.workspace, claim.attempt.id.clone());
    let Some(outbox) = claim.attempt.lane.as_ref().map(|lane| workspace.outbox(lane, &id)) else { return Ok(()) };
    let Run { exit, stopped, mut outcome, denial: by_sandbox } = run;
    let artifacts = workspace.abs(workspace.artifacts(&id));
    outcome.files.iter().try_for_each(|(name, text)| commit::replace(&artifacts.join(name), text))?;
    let undiffed = claim.note_changes().err().map(|error| Trouble::new(Cause::BadAnswer, &error.cause.text(lang)));
    let trouble =
        outcome.trouble.take().or(undiffed).or_else(|| denial(&outcome, &artifacts)).filter(|_| stopped.is_none());
    let next_try = back_off(&claim, trouble.as_ref().and_then(Trouble::named_wait));
    let trouble = if next_try.is_some() { trouble } else { trouble.map(Trouble::after_retries) };

    let status = match trouble.as_ref().map(|trouble| trouble.cause) {
        Some(Cause::TurnLimit | Cause::CutShort) => Status::Partial,
        Some(Cause::Denied) => Status::Blocked,
        None if outcome.whole && stopped.is_none() => Status::Done,
        _ => Status::Failed,
    };
    let answer = match served {
        None => Ok(Some(action::response(&outcome.answer, status))),
        Some(served) => answer(workspace, [&workspace.draft_response(&id), &outbox], served, &outcome),
    };
    let secrets = Secrets::of(&claim.config.settings);
    let answer =
        answer.and_then(|text| text.map(|text| completed(&secrets.hide(&text), &claim.attempt, status)).transpose());
    let text = answer.as_ref().ok().and_then(Option::as_deref);
    text.map(|text| commit::replace(&workspace.abs(&outbox), text)).transpose()?;

    // A session in which nothing was said or done is not worth going on with.
    let is_begun = outcome.session.is_some() && (text.is_some() || outcome.acted);
    let home = resumed.as_ref().map(|session| session.home.clone()).or(is_begun.then(|| id.clone()));
    let added = home.as_ref().map_or(Ok(outcome.total), |home| session::charge(workspace, home, outcome.total))?;
    // A model's own word on what it has cost counts for nothing.
    let is_metered = claim.attempt.service().is_some_and(|service| service.metered);
    let told = text.filter(|_| served.is_some_and(Served::may_spend) && !is_metered);
    let header = Header::parse(told.unwrap_or_default());
    let told = Usage::read(|key| header.text(Key::named(key)?));
    // A figure that cannot be read is unknown, which a total has to say.
    let has_told = [Key::CostUsd, Key::InputTokens, Key::OutputTokens].into_iter().any(|key| header.in_header(key));
    let usage = outcome.usage.or(added).or(told).priced(served.and_then(|served| served.settings.price));

    let (cause, mut error) = match (trouble, &answer) {
        (Some(Trouble { cause, said }), _) => {
            (Some(cause), Some(shorten(&said, LONGEST_ERROR)).filter(|said| !said.is_empty()))
        }
        (None, Ok(Some(_))) => (stopped, None),
        (None, Ok(None)) => {
            (stopped.or(Some(Cause::NoAnswer)), exit.phrase().filter(|_| stopped.is_none()).map(|exit| exit.text(lang)))
        }
        (None, Err(flaw)) => (stopped.or(Some(Cause::BadAnswer)), Some(flaw.cause.text(lang))),
    };
    let pauses = served.filter(|_| matches!(cause, Some(Cause::Login | Cause::Quota)));
    let scope = pauses.map(|served| Scope::Runner(served.name.clone()));
    let election = scope.as_ref().map(|scope| block::elect(&claim, scope)).transpose()?;
    let won = election.as_ref().map(|election| election.won);
    let retry_at = match (cause, won) {
        // Whatever a tool has done, it must not do twice without a person's word.
        _ if outcome.acted => None,
        // It waits in the queue, behind the hold of the attempt that was first to fail.
        (_, Some(false)) => Some(Timestamp::now()),
        (Some(Cause::Unavailable), _) => next_try,
        _ => None,
    };
    let was_turned_away = matches!(
        cause,
        Some(Cause::Login | Cause::Quota | Cause::Unavailable | Cause::ApiError | Cause::Refused | Cause::NotStarted)
    ) && !outcome.acted;
    let denied = outcome
        .denied
        .iter()
        .filter(|_| cause != Some(Cause::Denied))
        .map(|what| say!("log.denied", what = what).text(lang));
    let mut notices: Vec<String> = denied.chain(outcome.notices.iter().cloned()).collect();
    if let Some(denial) = by_sandbox {
        let is_done = text.is_some_and(|text| Response::read(text).is_ok_and(|response| response.is(Status::Done)));
        if cause.is_some() || !is_done {
            error = Some(with_advice(error.as_deref(), &denial.said));
        } else if denial.is_certain {
            notices.push(denial.said);
        }
    }
    // With next to nothing to judge, the final state is written as soon as this one would be.
    let is_bare =
        claim.attempt.ticket().is_none() && claim.attempt.asked().is_some_and(|asked| asked.inputs.is_empty());
    let has_files = std::fs::read_dir(&artifacts).is_ok_and(|mut files| files.next().is_some());
    let is_plain = is_bare && !has_files && cause.is_none() && text.is_some_and(|text| text.len() <= PLAIN_ANSWER);
    claim.verifying(!is_plain, |file| {
        (file.exit, file.cause, file.usage) = (exit, cause, usage);
        (file.error, file.session_id) = (error.map(Into::into), outcome.session.map(Into::into));
        if let Some(service) = file.service.as_mut().map(Arc::make_mut) {
            (service.notices, service.session_of, service.retry_at) = (notices, home, retry_at);
            service.blocks = scope.filter(|_| won == Some(true));
            service.metered = has_told || (service.metered && !was_turned_away);
        }
    })?;
    drop(election);
    claim.conclude()
}

/// The programs exit 0 when a write is refused. It has failed for that if it has nothing to show.
fn denial(outcome: &Outcome, artifacts: &Path) -> Option<Trouble> {
    let first = outcome.denied.first()?;
    let mut made = walkdir::WalkDir::new(artifacts).into_iter().flatten().filter(|entry| !entry.file_type().is_dir());
    let is_earlier_diff = |name: &str| name != CHANGES && name.ends_with(CHANGES);
    made.all(|entry| is_earlier_diff(&entry.file_name().to_string_lossy())).then(|| Trouble::new(Cause::Denied, first))
}

/// The error gives way to the advice where there is no room for both.
fn with_advice(error: Option<&str>, advice: &str) -> String {
    let room = LONGEST_ERROR.saturating_sub(advice.chars().count() + "…. ".len());
    match error {
        Some(error) if room > 0 => format!("{}. {advice}", shorten(error.trim_end_matches('.'), room)),
        _ => advice.to_owned(),
    }
}

/// When to try again, unless the retries are used up. It is no sooner than the provider has `asked`.
fn back_off(claim: &Claim, asked: Option<Duration>) -> Option<Timestamp> {
    let (dispatch, done) = (&claim.config.settings.dispatch, claim.attempt.service()?.retries);
    if done >= dispatch.retries {
        return None;
    }
    let wait = dispatch.retry_after.0.saturating_mul(2u32.saturating_pow(done.into()));
    Timestamp::now().checked_add(wait.max(asked.unwrap_or_default())).ok()
}

/// What the worker has answered. A model's text gets frontmatter that keeps it apart from Sophie's own keys.
pub fn answer(
    workspace: &Workspace,
    files: [&Path; 2],
    served: &Served,
    outcome: &Outcome,
) -> Result<Option<String>, Flaw> {
    let text = first_filled(workspace, files, &outcome.answer)?;
    if !served.answers_as_model() {
        return Ok(text);
    }
    Ok(text.map(|text| reply::to_response(&text, outcome.cautions.clone())))
}

/// The first of the response file, the outbox and standard output that holds anything.
fn first_filled(workspace: &Workspace, files: [&Path; 2], stdout: &[u8]) -> Result<Option<String>, Flaw> {
    let filled = |text: &String| !text.trim().is_empty();
    for path in files {
        if workspace.find(&path.to_string_lossy()) == Found::Outside {
            return Err(say!("problem.leaves").into());
        }
        if let Some(text) = read::text(&workspace.abs(path))?.filter(filled) {
            return Ok(Some(text));
        }
    }
    // A colour around `status: failed` must not hide it.
    Ok(Some(ansi::uncoloured(&read::stream(stdout, stdout.len() as u64)?)).filter(filled))
}

/// Adds the two lines that every response has, where the worker left them out.
fn completed(text: &str, attempt: &Attempt, status: Status) -> Result<String, Flaw> {
    let from_json = response::from_json(text);
    let text = from_json.as_deref().unwrap_or(text);
    let header = Header::parse(text);
    let lacking = [
        header.text(Key::RequestId).is_none().then(|| (Key::RequestId, Some(attempt.id.to_string()))),
        header.word::<Status>(Key::Status).is_none().then(|| (Key::Status, Some(status.name().to_owned()))),
    ];
    let lacking: Vec<_> = lacking.into_iter().flatten().collect();
    // A page restates its task's input. That is the answer's own text, and no header to add lines to.
    let has_header =
        header.has_frontmatter() || Key::ALL.iter().any(|key| *key != Key::Inputs && header.in_header(*key));
    let text = match lacking.len() {
        0 => text.to_owned(),
        2 if !has_header => Header::parse("").with(&lacking) + text.trim_end_matches('\n') + "\n",
        _ => header.with(&lacking),
    };
    Response::read(&read::stream(text.as_bytes(), 0)?).map(|_| text)
}
