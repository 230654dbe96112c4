//! A question from a script or an agent, and the wait for a person's answer.

use std::collections::BTreeMap;
use std::fs;
use std::path::{self, Path, PathBuf};
use std::time::{Duration, Instant};

use jiff::Timestamp;

use super::apply::apply_due_decisions;
use super::proposal::{ProposalDraft, raise_proposal};
use crate::base::digest::Digest;
use crate::base::error::{Error, IoResultExt, Result};
use crate::base::id::{GoalId, LaneName};
use crate::base::phrase::{Lang, say};
use crate::base::text::{escape_for_terminal_line, to_blockquote, truncate_chars};
use crate::base::vocabulary::vocabulary;
use crate::base::{process_tree, read};
use crate::checks::attempt_detail::load_detail;
use crate::document::decision::RecordedDecision;
use crate::document::ticket::Proposal;
use crate::queue::attempt::Attempt;
use crate::queue::context::Context;
use crate::queue::state::FailureCause;
use crate::queue::{bundle, questions};

const LONGEST_TEXT: usize = 1 << 20;
/// A file outside the workspace is shown as a copy, up to this size.
const LARGEST_COPY: u64 = 128 << 20;
const POLL: Duration = Duration::from_millis(100);

vocabulary! {
    /// `Changed` is a yes to files that are no longer the same.
    QuestionReply in "reply" { Pending = "pending", Approved = "approved", Refused = "refused", Changed = "changed", Expired = "expired" }
}

pub struct RaisedQuestion {
    pub attempt: Attempt,
    /// The files that are shown as copies, as they were.
    copied_files: Vec<(PathBuf, Digest)>,
    /// Each path as it was given, with the real path that it led to.
    resolved_paths: Vec<(PathBuf, PathBuf)>,
}

/// Raises an `approval` hold that covers the text and the files.
pub fn raise_question(
    ctx: &Context,
    text: &str,
    files: &[PathBuf],
    timeout: Option<Duration>,
) -> Result<RaisedQuestion> {
    let first = text
        .lines()
        .map(|line| line.trim_start_matches(['#', ' ']).trim())
        .find(|line| !line.is_empty());
    let title = truncate_chars(
        &escape_for_terminal_line(first.ok_or_else(|| Error::invalid(say!("error.no_question")))?),
        100,
    );
    if text.len() > LONGEST_TEXT {
        return Err(Error::invalid(say!(
            "error.long_question",
            most = LONGEST_TEXT >> 20
        )));
    }
    let (mut covered, mut copies) = (Vec::new(), Vec::<(String, PathBuf, Vec<u8>)>::new());
    let (mut targets, mut links) = (Vec::new(), BTreeMap::new());
    for typed in files {
        let given = if typed.exists() {
            path::absolute(typed).at(typed)?
        } else {
            ctx.workspace.abs(typed)
        };
        let path = given.canonicalize().at(typed)?;
        targets.push((given.clone(), path.clone()));
        match path.strip_prefix(ctx.workspace.root()) {
            Ok(inside) if bundle::can_be_in_manifest(&ctx.workspace, inside) => {
                let name = inside.to_string_lossy().into_owned();
                links.extend(workspace_link_name(ctx, &given).map(|link| (link, name.clone())));
                covered.push(name);
            }
            // A worker's word does not widen what may be read.
            _ if process_tree::is_inside_worker()
                || !fs::metadata(&path)
                    .is_ok_and(|file| file.is_file() && file.len() <= LARGEST_COPY) =>
            {
                return Err(Error::invalid(say!(
                    "error.outside_input",
                    path = path.display(),
                    most = LARGEST_COPY >> 20
                )));
            }
            _ => {
                let name = format!(
                    "artifacts/{}/{}",
                    copies.len() + 1,
                    path.file_name().unwrap_or_default().display()
                );
                copies.push((name, given, read::read_existing_bytes(&path, LARGEST_COPY)?));
            }
        }
    }
    let now = Timestamp::now();
    let who = process_tree::own_request_id().map_or_else(|| ctx.user.clone(), |id| id.to_string());
    let goal = GoalId::for_ask(
        &title,
        &Digest::from_content(format!("{now} {}", std::process::id())).short()[..8],
    );
    if let Some(asker) = process_tree::own_request_id().and_then(|id| ctx.queue().get_by_id(&id)) {
        questions::register_question(
            &ctx.workspace,
            &asker.attempt.id,
            &goal.request_id(1).map_err(Error::invalid)?,
        )?;
    }
    let draft = ProposalDraft {
        proposal: Proposal::Ask {
            expires_at: timeout.and_then(|wait| now.checked_add(wait).ok()),
            links,
        },
        hold_reason: say!("ask.by", who = who).text(Lang::detect(text)),
        // No line of a quotation can be taken for a header.
        body: to_blockquote(text.trim()),
        files: copies
            .iter()
            .map(|(name, _, bytes)| (&**name, &**bytes))
            .collect(),
        goal: goal.clone(),
        title,
        covered_paths: covered,
    };
    let known = Attempt {
        lane: Some(LaneName::main()),
        goal,
        ..Attempt::new(raise_proposal(ctx, draft)?.id)
    };
    let copied = copies
        .iter()
        .map(|(_, path, bytes)| (path.clone(), Digest::from_content(bytes)))
        .collect();
    Ok(RaisedQuestion {
        attempt: ctx.queue().get(&known)?.attempt,
        copied_files: copied,
        resolved_paths: targets,
    })
}

/// A question that was raised earlier. The originals of its copied files are no longer known.
pub fn find_question(ctx: &Context, id: &str) -> Result<RaisedQuestion> {
    let attempt = ctx.queue().resolve(id)?.attempt.clone();
    if !matches!(attempt.proposal(), Some(Proposal::Ask { .. })) {
        return Err(Error::invalid(say!(
            "error.not_a_question",
            id = &attempt.id
        )));
    }
    Ok(RaisedQuestion {
        attempt,
        copied_files: Vec::new(),
        resolved_paths: Vec::new(),
    })
}

/// The name of `given` in the workspace, if a link in the workspace lies on its way.
fn workspace_link_name(ctx: &Context, given: &Path) -> Option<String> {
    let root = ctx.workspace.root();
    // The way to the workspace may have links of its own.
    let base = given
        .ancestors()
        .filter(|above| above.canonicalize().is_ok_and(|real| real == root))
        .last()?;
    let name = given.strip_prefix(base).ok()?;
    if name
        .ancestors()
        .any(|part| ctx.workspace.abs(part).is_symlink())
    {
        name.to_str().map(str::to_owned)
    } else {
        None
    }
}

/// Returns once the question is decided or has expired, or else with `Pending` at the deadline. It needs no
/// console or dispatcher to be running.
pub fn wait_for_reply(
    ctx: &Context,
    asked: &RaisedQuestion,
    deadline: Option<Instant>,
) -> Result<(QuestionReply, Option<RecordedDecision>)> {
    loop {
        let attempt = apply_due_decisions(ctx, &asked.attempt, Timestamp::now())?;
        let Some(made) = attempt.result_history.applied_decision() else {
            if attempt.cause() == Some(FailureCause::Expired) {
                return Ok((QuestionReply::Expired, None));
            }
            if deadline.is_some_and(|deadline| Instant::now() >= deadline) {
                return Ok((QuestionReply::Pending, None));
            }
            std::thread::sleep(POLL);
            continue;
        };
        let is_same = |(path, digest): &(PathBuf, Digest)| {
            read::read_existing_bytes(path, LARGEST_COPY)
                .is_ok_and(|bytes| Digest::from_content(bytes) == *digest)
        };
        let leads_there =
            |(given, real): &(PathBuf, PathBuf)| given.canonicalize().is_ok_and(|now| now == *real);
        let is_unchanged = || {
            asked.copied_files.iter().all(is_same) && asked.resolved_paths.iter().all(leads_there)
        };
        let reply = match made.decision.release {
            true if load_detail(ctx, &attempt)?.verify_release().is_ok() && is_unchanged() => {
                QuestionReply::Approved
            }
            true => QuestionReply::Changed,
            false => QuestionReply::Refused,
        };
        return Ok((reply, Some(RecordedDecision::clone(made))));
    }
}
