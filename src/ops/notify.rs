//! Telling a configured command of each new hold, escalation and finished task.
//!
//! A file is made for each piece of news before the command starts. Of several processes one makes
//! it, so the command is never told twice, even if Sophie is killed while it runs.

use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::mpsc;
use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use super::Ops;
use crate::dispatch::{self, runner, tool};
use crate::hub::Item;
use crate::hub::task::progress;
use crate::model::attempt::Attempt;
use crate::model::error::{At, Error, Problem, Result};
use crate::model::json::Object;
use crate::model::phrase::say;
use crate::model::time::moment;
use crate::model::words::{Vocabulary, vocabulary};
use crate::store::commit;

pub const FOLDER: &str = "workspace/notifications";
const SINCE: &str = "since.json";
const FAILURE: &str = "failure.json";
const MOMENT: Duration = Duration::from_millis(500);
const LIMIT: Duration = Duration::from_secs(30);
/// What had happened this long before notifications were turned on is no news.
const STALE: SignedDuration = SignedDuration::from_hours(24);

vocabulary! {
    News in "news" { Hold = "hold", Escalation = "escalation", Task = "task" }
}

/// What there is to tell of an item, each with a name that is its own and with when it happened.
pub fn news(item: &Item) -> Vec<(News, String, Timestamp)> {
    let attempt = &item.attempt;
    let hold = item.open_hold();
    let escalated_at = item.hold_history().and_then(|history| history.escalation.as_ref()).map(|made| made.at);
    let ended = attempt.intake().and(attempt.recorded()).filter(|_| attempt.superseded_by.is_none());
    let all = [
        hold.map(|hold| (News::Hold, hold.id.to_string(), attempt.updated())),
        hold.filter(|hold| hold.escalated)
            .map(|hold| (News::Escalation, hold.id.to_string(), escalated_at.unwrap_or(attempt.updated()))),
        // A task that has stopped may be retried, and then end in another way.
        ended
            .zip(attempt.task())
            .map(|(end, task)| (News::Task, format!("{task}.{}", end.state.name()), attempt.updated())),
    ];
    all.into_iter().flatten().collect()
}

fn file(name: &str) -> PathBuf {
    Path::new(FOLDER).join(name)
}

impl Ops {
    /// For a command that has just made news, since no dispatcher may be running. A worker leaves it to its own.
    /// A process of its own does the telling, and is waited for only a moment.
    pub fn notify_now(&self, attempt: &Attempt) -> Result<()> {
        if self.config.settings.notify.is_none() || dispatch::inside_worker() {
            return Ok(());
        }
        let root = self.workspace.root();
        let mut command = runner::sophie(&self.workspace, "notify").at(root)?;
        command.args(["--lang", self.lang.code(), "--", &attempt.id]).process_group(0);
        let mut child = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().at(root)?;
        let (sender, ended) = mpsc::channel();
        std::thread::spawn(move || sender.send(child.wait()));
        let has_failed = matches!(ended.recv_timeout(MOMENT), Ok(Ok(status)) if !status.success());
        self.notify_problem().filter(|_| has_failed).map_or(Ok(()), |problem| Err(Error::invalid(problem.cause)))
    }

    /// Tells of whatever has not been told. A failure is kept for [`Self::notify_problem`], and returned.
    pub fn tell_news(&self, item: &Item) -> Result<()> {
        let Some(notify) = &self.config.settings.notify else { return Ok(()) };
        let mut told = Ok(());
        for (kind, name, at) in news(item) {
            let mark = self.told_mark(kind, &name);
            if mark.exists() || at < self.news_since()? {
                continue;
            }
            let message = self.message(kind, item, at)?;
            if !commit::create(&mark, &message)? {
                continue;
            }
            let (command, limit) =
                (runner::in_workspace(&self.workspace, &notify.command), notify.timeout.map_or(LIMIT, |span| span.0));
            let failure = self.workspace.abs(file(FAILURE));
            match tool::call(command, &message, limit) {
                Ok(_) => drop(commit::remove(&failure)?),
                Err(cause) => {
                    let count = self.kept(FAILURE).number::<u32>(&["count"]).unwrap_or(0).saturating_add(1);
                    commit::replace(
                        &failure,
                        Object::default().with(&json!({ "count": count, "id": name, "error": cause.text(self.lang) })),
                    )?;
                    told = self.notify_problem().map_or(Ok(()), |problem| Err(Error::invalid(problem.cause)));
                }
            }
        }
        told
    }

    fn told_mark(&self, kind: News, name: &str) -> PathBuf {
        self.workspace.abs(file(&format!("{}.{name}.json", kind.name())))
    }

    pub fn has_news(&self, item: &Item) -> bool {
        news(item).iter().any(|(kind, name, _)| !self.told_mark(*kind, name).exists())
    }

    fn kept(&self, name: &str) -> Object {
        self.workspace.read(&file(name), Object::read).ok().flatten().unwrap_or_default()
    }

    fn news_since(&self) -> Result<Timestamp> {
        if let Some(since) = self.kept(SINCE).text(&["since"]).and_then(moment) {
            return Ok(since);
        }
        let since = Timestamp::now().checked_sub(STALE).unwrap_or_default();
        commit::create(&self.workspace.abs(file(SINCE)), Object::default().with(&json!({ "since": since })))
            .map(|_| since)
    }

    fn message(&self, kind: News, item: &Item, at: Timestamp) -> Result<String> {
        let attempt = &item.attempt;
        let about = match (&item.hold, attempt.own_task().filter(|_| kind == News::Task)) {
            (_, Some(id)) => {
                let task = self.task(id)?;
                json!({ "id": id, "progress": progress(task.items.iter()), "summary": self.report(&task)?.summary, "request_source": task.contract.request_source, "requested_by": task.contract.requested_by })
            }
            (hold, None) => {
                let made = item.hold_history().and_then(|history| history.escalation.as_ref());
                let reasons: Vec<_> =
                    hold.iter().flat_map(|hold| &hold.reasons).map(|reason| reason.phrase().text(self.lang)).collect();
                json!({
                    "id": hold.as_ref().map(|hold| &hold.id), "kind": hold.as_ref().map(|hold| hold.kind), "request_id": attempt.id,
                    "reasons": reasons, "escalated": hold.as_ref().is_some_and(|hold| hold.escalated), "digest": self.digest(attempt).ok(),
                    "by": made.map(|made| &made.by), "note": made.map(|made| &made.what.note),
                })
            }
        };
        let common = json!({ "event": kind, "task_id": attempt.task(), "title": attempt.title(), "agent": attempt.agent(), "at": at, "workspace": self.workspace.root().to_string_lossy() });
        Ok(Object::default().and(&common).and(&about).into_value().to_string() + "\n")
    }

    /// The notifications that have failed since the last one that got through.
    pub fn notify_problem(&self) -> Option<Problem> {
        let failure = self.config.settings.notify.as_ref().map(|_| self.kept(FAILURE))?;
        let cause = say!(
            "problem.not_notified",
            n = failure.number::<u32>(&["count"])?,
            id = failure.text(&["id"])?,
            error = failure.text(&["error"])?
        );
        Some(Problem { path: file(FAILURE), line: None, cause })
    }
}
