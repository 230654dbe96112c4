//! Giving decisions their effect.
//!
//! Each step reads the hold's history, does the one thing that comes next, and records it. The
//! same steps therefore finish the work of a process that was killed half-way.

use jiff::Timestamp;

use super::proposal::Hindrance;
use super::{Ops, require_person};
use crate::dispatch::{runner, tool};
use crate::hub::Item;
use crate::model::attempt::Attempt;
use crate::model::decision::{Delivery, Event, History, Made, Record, Standing, Verb};
use crate::model::digest::Change;
use crate::model::error::{Error, Result};
use crate::model::hold::Outcome;
use crate::model::id::{HoldId, RequestId};
use crate::model::json::Object;
use crate::model::phrase::{Phrase, say};
use crate::model::settings::Lane;
use crate::model::ticket::{Proposal, Ticket};
use crate::model::words::State;
use crate::store::bundle::Bundle;
use crate::store::layout::STATE;
use crate::store::lock::Lock;
use crate::store::{questions, records};

fn is_refusal(verb: Verb) -> bool {
    matches!(verb, Verb::Reject | Verb::Dismiss)
}

impl Ops {
    /// The settings of the lane that an attempt is in.
    pub fn lane(&self, attempt: &Attempt) -> Option<&Lane> {
        self.config.settings.lanes.get(attempt.lane.as_ref()?)
    }

    /// Whether applying a decision on the attempt runs no command of the settings, and writes nothing outside
    /// the workspace. Only then may it happen in a workspace that is merely being looked at.
    pub fn applies_harmlessly(&self, attempt: &Attempt) -> bool {
        self.lane(attempt).is_none() && !self.reaches_out(attempt)
    }

    /// The same, leaving the lane's commands aside.
    pub(super) fn reaches_out(&self, attempt: &Attempt) -> bool {
        attempt.ticket().is_some_and(|ticket| {
            matches!(ticket.proposal(), Some(Proposal::Soul(_))) || self.config.settings.wiki.command.is_some()
        })
    }

    /// Applies every decision on the attempt that is due by `now`, and tells the lane of it.
    pub fn advance(&self, attempt: &Attempt, now: Timestamp) -> Result<Attempt> {
        let mut applied = false;
        loop {
            let seen = self.reread(attempt)?.attempt;
            let due = seen.histories().into_iter().find_map(|(hold, history)| {
                Some((hold, history.unfinished().filter(|made| made.due(now) <= now)?.clone()))
            });
            let Some((hold, made)) = due else {
                if seen.expires_at().is_some_and(|at| at <= Timestamp::now()) {
                    questions::expire(&self.workspace, &self.config, &seen)?;
                    continue;
                }
                // Work that did not succeed and has been turned down has no use for an answer.
                let is_refused =
                    |history: &History| history.applied().is_some_and(|made| is_refusal(made.what.decision));
                if applied && !seen.is(State::Succeeded) && (is_refused(&seen.on_stop) || is_refused(&seen.on_result)) {
                    questions::expire_all(&self.workspace, &self.config, &seen.id)?;
                }
                // What the decision makes possible is queued now. If that fails, the dispatcher says why.
                let _ = seen.own_task().filter(|_| applied).map(|task| self.reconcile(task));
                return Ok(seen);
            };
            applied = true;
            // Whoever holds this and finds a step begun knows that it was cut off.
            let _applier = Lock::wait(&self.workspace.abs(self.workspace.record(&hold, made.number)))?;
            let item = self.reread(&seen)?;
            if item.attempt.history(&hold).unfinished() == Some(&made) {
                self.step(&item, &hold, &made)?;
            }
        }
    }

    fn step(&self, item: &Item, hold: &HoldId, made: &Made) -> Result<()> {
        let (attempt, of) = (&item.attempt, made.number);
        let history = attempt.history(hold);
        let proposal = attempt.ticket().and_then(Ticket::proposal).filter(|_| made.what.release);
        let event = match (&history.delivery, &history.standing) {
            (Some((_, Delivery::Due)), _) => return self.notify(attempt, hold, made),
            (Some((_, Delivery::Begun)), _) => Event::Notified { of, error: Some(self.words(&say!("tool.cut_off"))) },
            (_, Standing::Applying(_)) if let Some(proposal) = proposal => self.enact(attempt, proposal, made, true)?,
            (_, Standing::Applying(_)) => match &attempt.superseded_by {
                Some(next) => self.applied(attempt, of, Some(next.clone())),
                // Sophie's own registrar leaves a request or nothing. Another's may have left anything.
                None if self.lane(attempt).is_some_and(|lane| lane.register.is_some()) => {
                    Event::Failed { of, error: self.words(&say!("tool.cut_off")) }
                }
                None => return self.carry_out(attempt, hold, made),
            },
            _ => match self.changes(item, hold, made) {
                Err(error) => Event::Failed { of, error: self.words(&error.cause) },
                Ok(changes) if !changes.is_empty() => Event::Changed { of, changes },
                Ok(_) if let Some(proposal) = proposal => {
                    if !self.append(attempt, hold, Event::Applying { of })? {
                        return Ok(());
                    }
                    return self.append_last(attempt, hold, &self.enact(attempt, proposal, made, false)?);
                }
                Ok(_)
                    if item
                        .hold
                        .as_ref()
                        .is_some_and(|hold| hold.outcome(made.what.decision) == Outcome::NextRevision) =>
                {
                    let begun = self.append(attempt, hold, Event::Applying { of })?;
                    return if begun { self.carry_out(attempt, hold, made) } else { Ok(()) };
                }
                Ok(_) => self.applied(attempt, of, None),
            },
        };
        self.append(attempt, hold, event).map(drop)
    }

    /// How the attempt differs from what was decided on.
    fn changes(&self, item: &Item, hold: &HoldId, made: &Made) -> Result<Vec<Change>> {
        let manifest = Bundle::gather(&self.workspace, &item.attempt)?.manifest;
        let mut changes = manifest.changes_since(&made.what.manifest);
        changes.extend(item.attempt.superseded_by.as_ref().map(|next| Change::Added(next.to_string())));
        let same_hold = item.hold.as_ref().is_some_and(|now| now.id == *hold && now.kind == made.what.kind);
        if changes.is_empty() && (!same_hold || manifest.digest() != made.what.digest) {
            changes.push(Change::Edited(STATE.into()));
        }
        Ok(changes)
    }

    fn carry_out(&self, attempt: &Attempt, hold: &HoldId, made: &Made) -> Result<()> {
        let event = match self.next_revision(attempt, &made.what) {
            Ok(next) => self.applied(attempt, made.number, next),
            Err(error) => Event::Failed { of: made.number, error: self.words(&error.cause) },
        };
        self.append_last(attempt, hold, &event)
    }

    fn enact(&self, attempt: &Attempt, proposal: &Proposal, made: &Made, resumed: bool) -> Result<Event> {
        let of = made.number;
        Ok(match self.carry_proposal(attempt, proposal, made, resumed)? {
            Ok(()) => self.applied(attempt, of, None),
            Err(Hindrance::Changed(changes)) => Event::Changed { of, changes },
            Err(Hindrance::Failed(error)) => Event::Failed { of, error: error.cause.with_hint(self.lang) },
        })
    }

    fn applied(&self, attempt: &Attempt, of: u32, next_request_id: Option<RequestId>) -> Event {
        Event::Applied {
            of,
            next_request_id,
            notify: self.lane(attempt).is_some_and(|lane| lane.on_decision.is_some()),
        }
    }

    /// Runs the lane's `on_decision` command. That it has begun is on disk first, so it never runs
    /// twice by accident.
    fn notify(&self, attempt: &Attempt, hold: &HoldId, made: &Made) -> Result<()> {
        let of = made.number;
        if !self.append(attempt, hold, Event::Notifying { of })? {
            return Ok(());
        }
        let next = match &attempt.history(hold).standing {
            Standing::Applied { next, .. } => next.as_ref(),
            _ => None,
        };
        let about = serde_json::json!({
            "id": hold, "hold": hold, "request_id": attempt.id, "goal_id": attempt.goal, "task_id": attempt.task(),
            "lane": attempt.lane, "title": attempt.title(), "by": made.by, "at": made.at, "next_request_id": next,
        });
        let message = Object::default().and(&about).and(&made.what).into_value().to_string() + "\n";
        let told = self.lane(attempt).and_then(|lane| {
            let command = runner::in_workspace(&self.workspace, lane.on_decision.as_ref()?);
            Some(tool::call(command, &message, lane.timeout()))
        });
        let error = told.and_then(Result::err).map(|cause| self.words(&cause));
        self.append_last(attempt, hold, &Event::Notified { of, error })
    }

    /// Tells the lane again of a decision that did not reach it.
    pub fn resend(&self, attempt: &Attempt) -> Result<HoldId> {
        require_person()?;
        let failure = |attempt: &Attempt| {
            attempt.histories().into_iter().find_map(|(hold, history)| match &history.delivery {
                Some((made, Delivery::Failed(error))) => Some((hold, made.clone(), error.clone())),
                _ => None,
            })
        };
        let attempt = self.advance(attempt, Timestamp::now())?;
        let (hold, made, _) =
            failure(&attempt).ok_or_else(|| Error::refused(say!("error.nothing_to_resend", id = &attempt.id)))?;
        let _applier = Lock::wait(&self.workspace.abs(self.workspace.record(&hold, made.number)))?;
        self.notify(&attempt, &hold, &made)?;
        match failure(&self.reread(&attempt)?.attempt) {
            Some((hold, _, error)) => Err(Error::invalid(say!("problem.undelivered", id = hold, error = error))),
            None => Ok(hold),
        }
    }

    pub(super) fn append(&self, attempt: &Attempt, hold: &HoldId, event: Event) -> Result<bool> {
        let record = Record::new(&attempt.id, hold, &self.user, event, Timestamp::now());
        records::append(&self.workspace, &self.config, attempt, &record)
    }

    /// Records something that has happened, and so must be written whatever else was meanwhile.
    fn append_last(&self, attempt: &Attempt, hold: &HoldId, event: &Event) -> Result<()> {
        while !self.append(&self.reread(attempt)?.attempt, hold, event.clone())? {}
        Ok(())
    }

    fn words(&self, phrase: &Phrase) -> String {
        phrase.text(self.lang)
    }
}
