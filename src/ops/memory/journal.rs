//! The journal's verbs.

use jiff::Timestamp;
use jiff::civil::{Date, Time};

use super::scope::Caller;
use super::{Recalled, fit_to_keep, local, today};
use crate::memory::journal::{Archived, Entry, Filter, Kind, Placed};
use crate::model::attempt::Attempt;
use crate::model::digest::Digest;
use crate::model::error::{Error, Result};
use crate::model::id::AgentName;
use crate::ops::{Ops, require_person};

/// What a person or a worker wants written down.
#[derive(Default)]
pub struct Note {
    pub text: String,
    pub kind: Option<Kind>,
    /// A worker writes under its own name and for its own project, whatever these two say.
    pub agent: Option<AgentName>,
    pub project: Option<String>,
    pub date: Option<Date>,
    pub artifacts: Vec<String>,
}

pub struct Written {
    pub entry: Entry,
    /// False if it was there already.
    pub created: bool,
    /// Why old entries could not be archived afterwards.
    pub trouble: Option<Error>,
}

/// An entry of this minute. The same `identity` gives the same id, which the journal takes only once.
pub(super) fn dated(at: Timestamp, identity: &str) -> Entry {
    let at = local(at);
    Entry {
        id: Some(Digest::of(identity).short().to_owned()),
        date: Some(at.date()),
        time: Time::new(at.hour(), at.minute(), 0, 0).ok(),
        ..Entry::default()
    }
}

impl Ops {
    pub fn journal_add(&self, note: Note) -> Result<Written> {
        let (now, text) = (Timestamp::now(), fit_to_keep(&note.text)?);
        let mut entry = dated(now, &format!("{now} {} {text}", std::process::id()));
        (entry.text, entry.kind, entry.artifacts) = (text, note.kind, note.artifacts);
        if let Some(date) = note.date.filter(|date| Some(*date) != entry.date) {
            (entry.date, entry.time) = (Some(date), None);
        }
        match self.caller()? {
            Caller::Person => {
                (entry.by, entry.agent) = (Some(self.user.clone()), note.agent.map(|name| name.to_string()));
                entry.project = self.project_named(note.project.as_deref())?;
            }
            Caller::Worker { item, project } => {
                let attempt = item.as_ref().map(|item| &item.attempt);
                (entry.agent, entry.project) = (Some(self.worker_name(attempt)), project);
                entry.request_id = attempt.map(|attempt| attempt.id.to_string());
            }
        }
        self.write_entry(entry)
    }

    pub(super) fn worker_name(&self, attempt: Option<&Attempt>) -> String {
        attempt.and_then(|attempt| self.agent_of(attempt)).map_or_else(|| "agent".into(), |name| name.to_string())
    }

    pub(super) fn write_entry(&self, entry: Entry) -> Result<Written> {
        let added = self.journal().add(std::slice::from_ref(&entry), today())?;
        Ok(Written { entry, created: added.created, trouble: added.trouble })
    }

    /// The newest first, across the archives.
    pub fn journal_query(&self, filter: &Filter) -> Result<Recalled<Vec<Placed>>> {
        let mut problems = Vec::new();
        Ok(Recalled { found: self.journal().query(filter, &self.reader()?, &mut problems), problems })
    }

    pub fn journal_archive(&self) -> Result<Archived> {
        self.journal().archive(today())
    }

    /// Puts pruned entries in their archives, where they stay.
    pub fn journal_restore(&self, filter: Filter) -> Result<Recalled<Vec<Placed>>> {
        require_person()?;
        let mut problems = Vec::new();
        Ok(Recalled { found: self.journal().swap(&Filter { pruned: true, ..filter }, &mut problems)?, problems })
    }
}
