//! A hold's history: a numbered series of write-once records, and what they add up to.

use std::sync::Arc;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::digest::{Change, Digest, Manifest};
use super::error::Flaw;
use super::hold::HoldKind;
use super::id::{HoldId, RequestId};
use super::json::Object;
use super::phrase::{Phrase, say};
use super::signers::Forgery;
use super::words::{Vocabulary, vocabulary};

vocabulary! {
    /// A person's answer to a hold.
    Verb in "verb" {
        Approve = "approve", Rework = "rework", Escalate = "escalate",
        Answer = "answer", Reject = "reject", Dismiss = "dismiss",
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Record {
    pub hold: HoldId,
    pub request_id: RequestId,
    pub at: Timestamp,
    pub by: String,
    #[serde(flatten)]
    pub event: Event,
    #[serde(skip)]
    pub trust: Trust,
}

/// What a decision's signature has shown.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Trust {
    /// Nobody signs here, or a person has vouched for it.
    #[default]
    Taken,
    Signed {
        owner: bool,
    },
    /// Signed, and then taken back or overtaken, as its history says.
    Void,
    Forged(Forgery),
}

/// `of` is the number of the decision that a record is about.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "record", rename_all = "snake_case")]
#[expect(clippy::large_enum_variant, reason = "a record is kept behind an Arc")]
pub enum Event {
    Decision(Decision),
    Undo {
        of: u32,
    },
    /// The files changed before the decision took effect, so it is void.
    Changed {
        of: u32,
        changes: Vec<Change>,
    },
    /// Shuts out an undo while the next revision is being registered.
    Applying {
        of: u32,
    },
    Applied {
        of: u32,
        next_request_id: Option<RequestId>,
        notify: bool,
    },
    Failed {
        of: u32,
        error: String,
    },
    Notifying {
        of: u32,
    },
    Notified {
        of: u32,
        error: Option<String>,
    },
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Decision {
    pub decision: Verb,
    pub kind: HoldKind,
    pub note: String,
    /// Whether it lets the work go out.
    pub release: bool,
    pub effective_at: Timestamp,
    pub digest: Digest,
    pub manifest: Manifest,
    /// For an escalation: what the owner needs in order to decide.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub evidence_package: Option<EvidencePackage>,
    /// From then on it lets nothing out.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub expires_at: Option<Timestamp>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub statement: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub signature: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct EvidencePackage {
    pub source: Vec<String>,
    pub work_done: Vec<String>,
    pub verification: Vec<String>,
    pub risk: Vec<String>,
    pub path: Vec<String>,
    pub next_action: String,
}

impl Decision {
    pub fn is_yes(&self) -> bool {
        self.decision == Verb::Approve
    }

    /// The statement and its signature.
    pub fn signed(&self) -> Option<(&str, &str)> {
        self.statement.as_deref().zip(self.signature.as_deref())
    }

    pub fn has_expired(&self, now: Timestamp) -> bool {
        self.expires_at.is_some_and(|at| at <= now)
    }

    /// Tells the person who made it that it has taken effect.
    pub fn done(&self, hold: &HoldId, next: Option<&RequestId>) -> Phrase {
        match next {
            Some(next) => say!("done.next", verb = self.decision.label(), id = hold, next = next),
            None if self.release => say!("done.released", id = hold, digest = self.digest.short()),
            None => say!("done.applied", verb = self.decision.label(), id = hold),
        }
    }
}

impl Event {
    /// The number of the decision that it keeps from taking effect.
    pub fn voids(&self) -> Option<u32> {
        match self {
            Self::Undo { of } | Self::Changed { of, .. } | Self::Failed { of, .. } => Some(*of),
            _ => None,
        }
    }
}

impl Record {
    pub fn new(attempt: &RequestId, hold: &HoldId, by: &str, event: Event, at: Timestamp) -> Self {
        Self { hold: hold.clone(), request_id: attempt.clone(), by: by.to_owned(), trust: Trust::Taken, at, event }
    }

    pub fn decision(&self) -> Option<&Decision> {
        if let Event::Decision(what) = &self.event { Some(what) } else { None }
    }

    pub fn read(text: &str) -> Result<Self, Flaw> {
        Ok(serde_json::from_value(Object::read(text)?.into_value())?)
    }

    pub fn phrase(&self) -> Phrase {
        match &self.event {
            Event::Decision(what) => {
                let decided = say!("record.decided", verb = what.decision.label(), by = &self.by);
                let decided = match self.trust {
                    Trust::Taken => decided,
                    Trust::Signed { .. } | Trust::Void => say!("record.signed", what = decided),
                    Trust::Forged(why) => return say!("record.forged", what = decided, why = why.label()),
                };
                if what.note.is_empty() { decided } else { say!("common.because", what = decided, why = &what.note) }
            }
            Event::Undo { .. } => say!("record.undone", by = &self.by),
            Event::Changed { changes, .. } => say!("record.changed", changes = Change::list(changes)),
            Event::Applying { .. } => say!("record.applying"),
            Event::Applied { next_request_id: Some(next), .. } => say!("record.applied_as", next = next),
            Event::Applied { .. } => say!("record.applied"),
            Event::Failed { error, .. } => say!("record.failed", error = error),
            Event::Notifying { .. } => say!("record.notifying"),
            Event::Notified { error: None, .. } => say!("record.notified"),
            Event::Notified { error: Some(error), .. } => say!("record.not_notified", error = error),
        }
    }
}

/// A decision with its place in the series.
#[derive(Clone, Debug, PartialEq)]
pub struct Made {
    pub number: u32,
    pub at: Timestamp,
    pub by: String,
    pub what: Decision,
}

impl Made {
    /// When it takes effect. One that was made after `now` shows a clock that has been set back, and waits no longer.
    pub fn due(&self, now: Timestamp) -> Timestamp {
        // Two machines that share a folder never agree exactly.
        let is_ahead = self.at.duration_since(now) > SignedDuration::from_mins(1);
        if is_ahead { now } else { self.what.effective_at }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Standing {
    #[default]
    Open,
    /// On disk, and still to take effect.
    Decided(Arc<Made>),
    Applying(Arc<Made>),
    /// Final.
    Applied {
        made: Arc<Made>,
        at: Timestamp,
        next: Option<RequestId>,
    },
}

/// Why a hold that was decided is open again.
#[derive(Clone, Debug, PartialEq)]
pub enum Setback {
    Changed(Vec<Change>),
    Failed(String),
}

/// Where the lane's `on_decision` command stands with the last applied decision.
#[derive(Clone, Debug, PartialEq)]
pub enum Delivery {
    Due,
    /// It is running, or was cut off.
    Begun,
    Sent,
    Failed(String),
}

/// Nearly every hold has none, and then it takes no room.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct History(Option<Arc<Series>>);

impl std::ops::Deref for History {
    type Target = Series;

    fn deref(&self) -> &Series {
        static NONE: Series = Series {
            records: Vec::new(),
            last_number: 0,
            standing: Standing::Open,
            escalation: None,
            setback: None,
            delivery: None,
        };
        self.0.as_deref().unwrap_or(&NONE)
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Series {
    /// Oldest first. `None` is a record that cannot be read.
    pub records: Vec<(u32, Option<Arc<Record>>)>,
    /// The highest number that is in use under the hold's id, or 0.
    pub last_number: u32,
    pub standing: Standing,
    pub escalation: Option<Arc<Made>>,
    pub setback: Option<Setback>,
    pub delivery: Option<(Arc<Made>, Delivery)>,
}

impl History {
    /// With `escalated`, the hold is the owner's from the start.
    pub fn of(mut records: Vec<(u32, Option<Arc<Record>>)>, escalated: bool) -> Self {
        records.sort_by_key(|(number, _)| *number);
        let voided: Vec<u32> = records
            .iter()
            .filter_map(|(number, record)| record.as_ref()?.event.voids().filter(|of| of < number))
            .collect();
        let (mut history, mut void) = (Series::default(), Vec::new());
        for (number, record) in &mut records {
            match record {
                Some(record) => {
                    let owners = escalated || history.escalation.is_some();
                    let trust = match (record.trust, &record.event) {
                        (Trust::Signed { owner: false }, Event::Decision(what))
                            if owners && what.decision != Verb::Escalate =>
                        {
                            Trust::Forged(Forgery::NotOwner)
                        }
                        (Trust::Forged(Forgery::Revived), _) if voided.contains(number) => Trust::Void,
                        (trust, _) => trust,
                    };
                    if trust != record.trust {
                        Arc::make_mut(record).trust = trust;
                    }
                    // No record that is slipped in before the one that voids a decision can apply it.
                    if !matches!(record.event, Event::Applied { of, .. } if void.contains(&of)) {
                        history.follow(*number, record);
                    }
                    void.extend((trust == Trust::Void).then_some(*number));
                }
                // It may have been an undo, so the decision before it cannot be trusted to stand.
                None if history.unapplied().is_some() => history.standing = Standing::Open,
                None => {}
            }
        }
        match records.last() {
            Some(&(last_number, _)) => Self(Some(Arc::new(Series { records, last_number, ..history }))),
            None => Self::default(),
        }
    }

    /// Notes a number that another attempt's record has under the same id. The stop of `bot` and the result of
    /// `bot.stop` are both called `bot.stop`, so they share the numbers, and nothing else.
    pub fn sharing(mut self, number: u32) -> Self {
        let series = Arc::make_mut(self.0.get_or_insert_default());
        series.last_number = series.last_number.max(number);
        self
    }
}

impl Series {
    fn follow(&mut self, number: u32, record: &Record) {
        let made =
            |what: &Decision| Arc::new(Made { number, at: record.at, by: record.by.clone(), what: what.clone() });
        let about = |of: &u32| self.unapplied().filter(|made| made.number == *of).cloned();
        match &record.event {
            Event::Decision(_) if matches!(record.trust, Trust::Forged(_)) => {}
            Event::Decision(what) if self.standing == Standing::Open => {
                (self.standing, self.setback) = (Standing::Decided(made(what)), None);
            }
            // A renewal changes nothing but the date, so there is nothing to apply.
            Event::Decision(what)
                if what.release && self.lapsed(record.at).is_some_and(|old| old.digest == what.digest) =>
            {
                self.standing = Standing::Applied { made: made(what), at: record.at, next: None };
            }
            Event::Decision(_) => {}
            Event::Undo { of } => self.reopen(*of, None),
            Event::Changed { of, changes } => self.reopen(*of, Some(Setback::Changed(changes.clone()))),
            Event::Failed { of, error } => self.reopen(*of, Some(Setback::Failed(error.clone()))),
            Event::Applying { of } => {
                if let Some(made) = about(of) {
                    self.standing = Standing::Applying(made);
                }
            }
            Event::Applied { of, next_request_id, notify } => {
                let Some(made) = about(of) else { return };
                self.delivery = notify.then(|| (made.clone(), Delivery::Due));
                if made.what.decision == Verb::Escalate {
                    (self.standing, self.escalation) = (Standing::Open, Some(made));
                } else {
                    self.standing = Standing::Applied { made, at: record.at, next: next_request_id.clone() };
                }
            }
            Event::Notifying { of } => self.deliver(*of, Delivery::Begun),
            Event::Notified { of, error } => self.deliver(*of, error.clone().map_or(Delivery::Sent, Delivery::Failed)),
        }
    }

    fn reopen(&mut self, of: u32, setback: Option<Setback>) {
        if self.unapplied().is_some_and(|made| made.number == of) {
            (self.standing, self.setback) = (Standing::Open, setback);
        }
    }

    fn deliver(&mut self, of: u32, stage: Delivery) {
        if let Some((_, delivery)) = self.delivery.as_mut().filter(|(made, _)| made.number == of) {
            *delivery = stage;
        }
    }

    /// The release that has expired.
    pub fn lapsed(&self, now: Timestamp) -> Option<&Decision> {
        self.applied().map(|made| &made.what).filter(|what| what.release && what.has_expired(now))
    }

    /// The decisions that do not count, each with its number.
    pub fn forged(&self) -> impl Iterator<Item = (u32, &Record, Forgery)> {
        self.records.iter().filter_map(|(number, record)| match record.as_deref()? {
            record @ Record { trust: Trust::Forged(why), .. } => Some((*number, record, *why)),
            _ => None,
        })
    }

    /// Whether a record keeps the decision of this number from taking effect.
    pub fn voids(&self, number: u32) -> bool {
        self.records.iter().filter_map(|(_, record)| record.as_ref()).any(|record| record.event.voids() == Some(number))
    }

    pub fn next_number(&self) -> u32 {
        self.last_number.saturating_add(1)
    }

    /// The decision that is made but has not taken effect.
    pub fn unapplied(&self) -> Option<&Arc<Made>> {
        match &self.standing {
            Standing::Decided(made) | Standing::Applying(made) => Some(made),
            Standing::Open | Standing::Applied { .. } => None,
        }
    }

    pub fn applied(&self) -> Option<&Arc<Made>> {
        match &self.standing {
            Standing::Applied { made, .. } => Some(made),
            _ => None,
        }
    }

    /// The decision that still has to be applied, or told to the lane.
    pub fn unfinished(&self) -> Option<&Arc<Made>> {
        let untold = self.delivery.as_ref().filter(|(_, delivery)| matches!(delivery, Delivery::Due | Delivery::Begun));
        untold.map(|(made, _)| made).or(self.unapplied())
    }
}
