//! A question from a script or an agent, and the wait for a person's answer.

use std::collections::BTreeMap;
use std::fs;
use std::path::{self, Path, PathBuf};
use std::time::{Duration, Instant};

use jiff::Timestamp;

use super::Ops;
use super::proposal::Draft;
use crate::dispatch;
use crate::model::attempt::Attempt;
use crate::model::decision::Made;
use crate::model::digest::Digest;
use crate::model::error::{At, Error, Result};
use crate::model::id::{GoalId, LaneName};
use crate::model::phrase::{Lang, say};
use crate::model::state::Cause;
use crate::model::text::{quoted, shorten, visible_line};
use crate::model::ticket::{Proposal, Ticket};
use crate::model::words::vocabulary;
use crate::store::{Found, bundle, questions, read};

const LONGEST_TEXT: usize = 1 << 20;
/// A file outside the workspace is shown as a copy, up to this size.
const LARGEST_COPY: u64 = 128 << 20;
const POLL: Duration = Duration::from_millis(100);

vocabulary! {
    /// `Changed` is a yes to files that are no longer the same.
    Reply in "reply" { Pending = "pending", Approved = "approved", Refused = "refused", Changed = "changed", Expired = "expired" }
}

pub struct Asked {
    pub attempt: Attempt,
    /// The files that are shown as copies, as they were.
    copied: Vec<(PathBuf, Digest)>,
    /// Each path as it was given, with the real path that it led to.
    targets: Vec<(PathBuf, PathBuf)>,
}

impl Ops {
    /// Raises an `approval` hold that covers the text and the files.
    pub fn ask(&self, text: &str, files: &[PathBuf], timeout: Option<Duration>) -> Result<Asked> {
        let first = text.lines().map(|line| line.trim_start_matches(['#', ' ']).trim()).find(|line| !line.is_empty());
        let title = shorten(&visible_line(first.ok_or_else(|| Error::invalid(say!("error.no_question")))?), 100);
        if text.len() > LONGEST_TEXT {
            return Err(Error::invalid(say!("error.long_question", most = LONGEST_TEXT >> 20)));
        }
        let (mut covered, mut copies) = (Vec::new(), Vec::<(String, PathBuf, Vec<u8>)>::new());
        let (mut targets, mut links) = (Vec::new(), BTreeMap::new());
        for typed in files {
            let given = if typed.exists() { path::absolute(typed).at(typed)? } else { self.workspace.abs(typed) };
            let path = given.canonicalize().at(typed)?;
            targets.push((given.clone(), path.clone()));
            match path.strip_prefix(self.workspace.root()) {
                Ok(inside) if bundle::can_cover(&self.workspace, inside) => {
                    let name = inside.to_string_lossy().into_owned();
                    links.extend(self.link_name(&given).map(|link| (link, name.clone())));
                    covered.push(name);
                }
                // A worker's word does not widen what may be read.
                _ if dispatch::inside_worker()
                    || !fs::metadata(&path).is_ok_and(|file| file.is_file() && file.len() <= LARGEST_COPY) =>
                {
                    return Err(Error::invalid(say!(
                        "error.outside_input",
                        path = path.display(),
                        most = LARGEST_COPY >> 20
                    )));
                }
                _ => {
                    let name =
                        format!("artifacts/{}/{}", copies.len() + 1, path.file_name().unwrap_or_default().display());
                    copies.push((name, given, read::whole(&path, LARGEST_COPY)?));
                }
            }
        }
        let now = Timestamp::now();
        let who = dispatch::own_request().map_or_else(|| self.user.clone(), |id| id.to_string());
        let goal = GoalId::of_ask(&title, &Digest::of(format!("{now} {}", std::process::id())).short()[..8]);
        if let Some(asker) = dispatch::own_request().and_then(|id| self.run_here(&id)) {
            questions::note(&self.workspace, &asker.attempt.id, &goal.request(1).map_err(Error::invalid)?)?;
        }
        let draft = Draft {
            proposal: Proposal::Ask { expires_at: timeout.and_then(|wait| now.checked_add(wait).ok()), links },
            asks: say!("ask.by", who = who).text(Lang::of(text)),
            // No line of a quotation can be taken for a header.
            body: quoted(text.trim()),
            files: copies.iter().map(|(name, _, bytes)| (&**name, &**bytes)).collect(),
            goal: goal.clone(),
            title,
            covered,
        };
        let known = Attempt { lane: Some(LaneName::main()), goal, ..Attempt::new(self.propose(draft)?.id) };
        let copied = copies.iter().map(|(_, path, bytes)| (path.clone(), Digest::of(bytes))).collect();
        Ok(Asked { attempt: self.reread(&known)?.attempt, copied, targets })
    }

    /// A question that was raised earlier. The originals of its copied files are no longer known.
    pub fn asked_before(&self, id: &str) -> Result<Asked> {
        let attempt = self.find(id)?.attempt.clone();
        if !matches!(attempt.ticket().and_then(Ticket::proposal), Some(Proposal::Ask { .. })) {
            return Err(Error::invalid(say!("error.not_a_question", id = &attempt.id)));
        }
        Ok(Asked { attempt, copied: Vec::new(), targets: Vec::new() })
    }

    /// The name of `given` in the workspace, if a link in the workspace lies on its way.
    fn link_name(&self, given: &Path) -> Option<String> {
        let root = self.workspace.root();
        // The way to the workspace may have links of its own.
        let base = given.ancestors().filter(|above| above.canonicalize().is_ok_and(|real| real == root)).last()?;
        let name = given.strip_prefix(base).ok()?;
        if name.ancestors().any(|part| self.workspace.abs(part).is_symlink()) {
            name.to_str().map(str::to_owned)
        } else {
            None
        }
    }

    /// The links that a question was asked about, and that no longer lead to the files that it covers.
    pub(super) fn repointed_links(&self, attempt: &Attempt) -> Vec<String> {
        let Some(Proposal::Ask { links, .. }) = attempt.ticket().and_then(Ticket::proposal) else { return Vec::new() };
        let repointed = links.iter().filter(|(link, target)| self.workspace.find(link) != Found::At(target.into()));
        repointed.map(|(link, _)| link.clone()).collect()
    }

    /// Returns once the question is decided or has expired, or else with `Pending` at the deadline. It needs no
    /// console or dispatcher to be running.
    pub fn await_reply(&self, asked: &Asked, deadline: Option<Instant>) -> Result<(Reply, Option<Made>)> {
        loop {
            let attempt = self.advance(&asked.attempt, Timestamp::now())?;
            let Some(made) = attempt.on_result.applied() else {
                if attempt.cause() == Some(Cause::Expired) {
                    return Ok((Reply::Expired, None));
                }
                if deadline.is_some_and(|deadline| Instant::now() >= deadline) {
                    return Ok((Reply::Pending, None));
                }
                std::thread::sleep(POLL);
                continue;
            };
            let is_same = |(path, digest): &(PathBuf, Digest)| {
                read::whole(path, LARGEST_COPY).is_ok_and(|bytes| Digest::of(bytes) == *digest)
            };
            let leads_there = |(given, real): &(PathBuf, PathBuf)| given.canonicalize().is_ok_and(|now| now == *real);
            let is_unchanged = || asked.copied.iter().all(is_same) && asked.targets.iter().all(leads_there);
            let reply = match made.what.release {
                true if self.detail(&attempt)?.release().is_ok() && is_unchanged() => Reply::Approved,
                true => Reply::Changed,
                false => Reply::Refused,
            };
            return Ok((reply, Some(Made::clone(made))));
        }
    }
}
