//! The shared facts' verbs.

use jiff::Timestamp;

use super::scope::Caller;
use super::within_limit;
use crate::memory::Reader;
use crate::memory::facts::{self, Change, Fact};
use crate::model::error::{Error, Result};
use crate::model::phrase::say;
use crate::model::text::{is_hidden, nearest, shorten};
use crate::ops::Ops;

/// In bytes.
const LONGEST_KEY: usize = 200;

impl Ops {
    pub fn facts(&self) -> Result<Vec<Fact>> {
        Ok(facts::all(&self.workspace, &self.reader()?)?)
    }

    pub fn fact(&self, key: &str) -> Result<Fact> {
        let all = self.facts()?;
        let spelt = facts::spelt(all.iter().map(|fact| &fact.key), key);
        all.iter().find(|fact| Some(&fact.key) == spelt).cloned().ok_or_else(|| {
            Error::refused(match nearest(key, all.iter().map(|fact| &*fact.key)) {
                Some(meant) => say!("error.no_fact_but_near", key = key, meant = meant),
                None => say!("error.no_fact", key = key),
            })
        })
    }

    /// A worker's fact belongs to its own project, whatever `project` says.
    pub fn set_fact(&self, key: &str, value: &str, project: Option<&str>) -> Result<Fact> {
        if key.trim().is_empty() || key.len() > LONGEST_KEY || key.contains(is_hidden) {
            return Err(Error::invalid(say!("error.bad_fact_key", key = shorten(key, 60), most = LONGEST_KEY)));
        }
        self.change_fact(key, Some(within_limit(value)?), project)
    }

    /// Returns it as it was.
    pub fn unset_fact(&self, key: &str) -> Result<Fact> {
        self.change_fact(&self.fact(key)?.key, None, None)
    }

    fn change_fact(&self, key: &str, value: Option<&str>, project: Option<&str>) -> Result<Fact> {
        let (by, project, reader) = match self.caller()? {
            Caller::Person => (self.user.clone(), self.project_named(project)?, Reader::Everything),
            Caller::Worker { item, project } => {
                (self.worker_name(item.as_ref().map(|item| &item.attempt)), project.clone(), self.reader_for(project))
            }
        };
        let change = Change { value, by: &by, at: Timestamp::now(), project: project.as_deref() };
        let changed = facts::change(&self.workspace, &reader, key, &change)?;
        changed.ok_or_else(|| Error::refused(say!("error.no_fact", key = key)))
    }
}
