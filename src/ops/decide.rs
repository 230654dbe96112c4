//! Making a decision, and taking one back.

use std::time::Duration;

use jiff::Timestamp;

use super::detail::Detail;
use super::{Ops, require_person};
use crate::hub::Item;
use crate::hub::task::Task;
use crate::model::attempt::Attempt;
use crate::model::decision::{Decision, Event, History, Record, Setback, Standing, Verb};
use crate::model::digest::{Change, Digest};
use crate::model::error::{Error, Result};
use crate::model::hold::{Hold, HoldKind, Outcome};
use crate::model::id::{HoldId, RequestId};
use crate::model::phrase::{Phrase, say};
use crate::model::state::Cause;
use crate::model::words::Vocabulary;
use crate::store::records;

pub const LONGEST_NOTE: usize = 64 << 10;

#[derive(Clone, Debug, PartialEq)]
pub struct Order {
    pub verb: Verb,
    pub note: String,
    /// What the person saw. If the files or the hold are otherwise now, the decision is refused.
    pub digest: Option<Digest>,
    pub kind: Option<HoldKind>,
    /// How long a release holds, in place of what the settings say.
    pub expires: Option<Duration>,
    /// Whether a passphrase may be asked for.
    pub at_terminal: bool,
}

/// A decision that has taken effect.
pub struct Applied {
    pub hold: HoldId,
    pub decision: Decision,
    pub next: Option<RequestId>,
    pub attempt: Attempt,
}

impl Ops {
    /// Writes the decision. It takes effect after `window`, when something applies it.
    pub fn decide(&self, attempt: &Attempt, order: &Order, window: Duration) -> Result<(HoldId, u32)> {
        require_person()?;
        loop {
            let detail = self.detail(attempt)?;
            let item = &detail.item;
            if item.attempt.expires_at().is_some_and(|at| at <= Timestamp::now()) {
                return Err(Error::refused(say!("error.expired", id = &item.attempt.id)));
            }
            let renewal = renewal(&detail).filter(|_| order.verb == Verb::Approve);
            let hold = item.open_hold().or(renewal.as_ref()).ok_or_else(|| Error::refused(self.why_closed(item)))?;
            check(&detail, hold, order)?;
            let (now, release) = (Timestamp::now(), hold.outcome(order.verb) == Outcome::Release);
            if order.verb == Verb::Approve {
                self.renew_for(&item.attempt, order)?;
            }
            let lasts = order.expires.or(self.config.settings.approval.expires.map(|span| span.0));
            let decision = Decision {
                decision: order.verb,
                kind: hold.kind,
                note: order.note.trim().to_owned(),
                effective_at: now.checked_add(window).unwrap_or(Timestamp::MAX),
                digest: detail.digest.clone(),
                manifest: detail.bundle.manifest.clone(),
                evidence_package: (order.verb == Verb::Escalate).then(|| self.evidence_package(&detail, &order.note)),
                expires_at: lasts.filter(|_| release).and_then(|lasts| now.checked_add(window + lasts).ok()),
                statement: None,
                signature: None,
                release,
            };
            let mut record = Record::new(&item.attempt.id, &hold.id, &self.user, Event::Decision(decision), now);
            self.sign(&mut record, &detail, order.at_terminal)?;
            match records::append(&self.workspace, &self.config, &item.attempt, &record) {
                Ok(true) => return Ok((hold.id.clone(), item.attempt.history(&hold.id).next_number())),
                Ok(false) => {}
                Err(error) if records::is_placed(&self.workspace, &item.attempt, &record) => {
                    return Err(decision_stands(&item.attempt, error));
                }
                Err(error) => return Err(error),
            }
        }
    }

    /// Says why the attempt has no open hold, and names the hold that has taken its place.
    fn why_closed(&self, item: &Item) -> Phrase {
        let (attempt, id) = (&item.attempt, &item.attempt.id);
        if attempt.cause() == Some(Cause::Expired) {
            return say!("error.expired", id = id);
        }
        let snapshot = self.snapshot();
        let is_related = |other: &Attempt| {
            other.goal == attempt.goal || (attempt.own_task().is_some() && other.own_task() == attempt.own_task())
        };
        let related = snapshot.items().filter(|other| is_related(&other.attempt));
        let open = related.filter_map(|other| Some(&other.open_hold()?.id)).min();
        let made =
            attempt.histories().into_iter().rev().find_map(|(_, history)| history.unapplied().or(history.applied()));
        if let Some(made) = made {
            let (verb, by) = (made.what.decision.label(), &made.by);
            return match open {
                Some(open) => say!("error.already_decided_but_near", id = id, verb = verb, by = by, open = open),
                None => say!("error.already_decided", id = id, verb = verb, by = by),
            };
        }
        match (&attempt.superseded_by, open) {
            (Some(latest), Some(open)) => say!("error.superseded_but_near", id = id, latest = latest, open = open),
            (Some(latest), None) => say!("error.superseded", id = id, latest = latest),
            (None, _) if attempt.hold_closed => say!("error.task_stopped", id = id),
            (None, Some(open)) => say!("error.no_hold_but_near", id = id, open = open),
            (None, None) => say!("error.no_hold", id = id),
        }
    }

    /// To let an action go on whose approval has expired is to renew that approval.
    fn renew_for(&self, action: &Attempt, order: &Order) -> Result<()> {
        let task = action.own_task().filter(|_| action.action().is_some()).map(|id| self.task(id)).transpose()?;
        let Some(result) = task.as_ref().and_then(Task::released) else { return Ok(()) };
        if renewal(&self.detail(result)?).is_some() {
            self.decide(result, &Order { digest: None, kind: None, ..order.clone() }, Duration::ZERO)?;
        }
        Ok(())
    }

    /// Decides and applies, with no window for an undo.
    pub fn decide_now(&self, attempt: &Attempt, order: &Order) -> Result<Applied> {
        require_person()?;
        // A decision that a console made before it was killed comes first.
        self.advance(attempt, Timestamp::now())?;
        let (hold, number) = self.decide(attempt, order, Duration::ZERO)?;
        let attempt = self.advance(attempt, Timestamp::MAX).map_err(|error| {
            let is_void = self.reread(attempt).is_ok_and(|item| item.attempt.history(&hold).voids(number));
            if is_void { error } else { decision_stands(attempt, error) }
        })?;
        let history = attempt.history(&hold);
        let (made, next) = match (&history.standing, &history.escalation, &history.setback) {
            (Standing::Applied { made, next, .. }, ..) if made.number == number => (made, next.clone()),
            (_, Some(made), _) if made.number == number => (made, None),
            (_, _, Some(Setback::Changed(changes))) => {
                return Err(Error::refused(say!("error.changed", id = hold, changes = Change::list(changes))));
            }
            (_, _, Some(Setback::Failed(error))) => {
                return Err(Error::invalid(say!("error.not_applied", id = hold, error = error)));
            }
            _ => return Err(Error::refused(say!("error.undone", id = hold))),
        };
        Ok(Applied { decision: made.what.clone(), next, attempt: attempt.clone(), hold })
    }

    /// Takes back a decision that has not taken effect. It races the applier for the next number.
    pub fn undo(&self, attempt: &Attempt) -> Result<(HoldId, Verb)> {
        require_person()?;
        loop {
            let attempt = self.reread(attempt)?.attempt;
            let decided = attempt.histories().into_iter().find_map(|(hold, history)| match &history.standing {
                Standing::Decided(made) => Some((hold, made)),
                _ => None,
            });
            let (hold, made) =
                decided.ok_or_else(|| Error::refused(say!("error.nothing_to_undo", id = &attempt.id)))?;
            if self.append(&attempt, &hold, Event::Undo { of: made.number })? {
                return Ok((hold, made.what.decision));
            }
        }
    }
}

/// A failure that comes after the decision is on disk must not pass for a failure to decide.
pub fn decision_stands(attempt: &Attempt, error: Error) -> Error {
    Error::invalid(say!("error.decision_stands", id = &attempt.id, error = error.cause))
}

/// The hold of a release that has expired, and whose files are still those that were approved.
fn renewal(detail: &Detail) -> Option<Hold> {
    let attempt = &detail.item.attempt;
    attempt.on_result.lapsed(Timestamp::now()).filter(|old| old.digest == detail.digest)?;
    Item::new(Attempt { on_result: History::default(), ..attempt.clone() })
        .hold
        .map(|hold| *hold)
        .filter(|hold| hold.releases)
}

fn check(detail: &Detail, hold: &Hold, order: &Order) -> Result<()> {
    let (id, verb, kind) = (&hold.id, order.verb.name(), hold.kind.label());
    let releases = hold.outcome(order.verb) == Outcome::Release;
    if order.digest.as_ref().is_some_and(|seen| *seen != detail.digest)
        || order.kind.is_some_and(|seen| seen != hold.kind)
    {
        Err(Error::refused(say!("error.stale_digest", id = id, digest = &detail.digest)))
    } else if !hold.verbs().contains(&order.verb) {
        let meant = hold.verbs().iter().map(|verb| verb.name()).collect::<Vec<_>>().join(" / ");
        Err(Error::invalid(say!("error.wrong_verb", id = id, verb = verb, kind = kind, meant = meant)))
    } else if releases && let Some(what) = detail.bundle.excess() {
        Err(Error::refused(say!("error.excess", id = id, what = what)))
    } else if releases && let Some(file) = detail.bundle.unreadable() {
        Err(Error::refused(say!("error.unreadable_artifact", id = id, path = &file.name)))
    } else if hold.needs_note(order.verb) && order.note.trim().is_empty() {
        Err(Error::invalid(say!("error.needs_reason", id = id, verb = verb, kind = kind)))
    } else if order.note.len() > LONGEST_NOTE {
        Err(Error::invalid(say!("error.long_note", most = LONGEST_NOTE >> 10)))
    } else if order.verb == Verb::Escalate && detail.item.attempt.history(id).escalation.is_some() {
        Err(Error::refused(say!("error.already_escalated", id = id)))
    } else {
        Ok(())
    }
}
