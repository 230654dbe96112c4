//! A question from a script or an agent, and the wait for a person's answer.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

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
use crate::model::ticket::Proposal;
use crate::model::words::vocabulary;
use crate::store::{Found, questions, read};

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
    /// The files outside the workspace, as they were.
    copied: Vec<(PathBuf, Digest)>,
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
        for typed in files {
            let path = typed.canonicalize().or_else(|_| self.workspace.abs(typed).canonicalize()).at(typed)?;
            match self.workspace.find(&path.to_string_lossy()) {
                Found::At(inside) if !inside.as_os_str().is_empty() => {
                    covered.push(inside.to_string_lossy().into_owned())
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
                    copies.push((name, path.clone(), read::whole(&path, LARGEST_COPY)?));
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
            proposal: Proposal::Ask { expires_at: timeout.and_then(|wait| now.checked_add(wait).ok()) },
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
        Ok(Asked { attempt: self.reread(&known)?.attempt, copied })
    }

    /// Returns once the question is decided or has expired. It needs no console or dispatcher to be running.
    pub fn await_reply(&self, asked: &Asked) -> Result<(Reply, Option<Made>)> {
        loop {
            let attempt = self.advance(&asked.attempt, Timestamp::now())?;
            let Some(made) = attempt.on_result.applied() else {
                if attempt.cause() == Some(Cause::Expired) {
                    return Ok((Reply::Expired, None));
                }
                std::thread::sleep(POLL);
                continue;
            };
            let is_same = |(path, digest): &(PathBuf, Digest)| {
                read::whole(path, LARGEST_COPY).is_ok_and(|bytes| Digest::of(bytes) == *digest)
            };
            let reply = match made.what.release {
                true if self.detail(&attempt)?.release().is_ok() && asked.copied.iter().all(is_same) => Reply::Approved,
                true => Reply::Changed,
                false => Reply::Refused,
            };
            return Ok((reply, Some(Made::clone(made))));
        }
    }
}
