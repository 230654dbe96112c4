//! One journal entry for each finished step.
//!
//! The dispatcher writes it, or else a supervisor that has outlived its dispatcher. The entry's id keeps a
//! race or a crash from writing it twice, and a mark beside the attempt keeps one that a person has
//! deleted from coming back.

use std::path::{Path, PathBuf};

use super::journal::dated;
use super::today;
use crate::hub::course::{Course, course};
use crate::memory::journal::{Entry, Kind};
use crate::model::attempt::Attempt;
use crate::model::digest::Role;
use crate::model::error::{At, Result};
use crate::model::handoff::{Field, Handoff};
use crate::model::header::{Header, line};
use crate::model::plan::StepKind;
use crate::model::text::{shorten, visible_line};
use crate::model::words::{GateResult, State};
use crate::ops::Ops;
use crate::store::bundle::Bundle;
use crate::store::read;
use crate::store::snapshot::Snapshot;

const MARK: &str = "journaled";
/// In characters.
const LONGEST_SUMMARY: usize = 400;
const MOST_ARTIFACTS: usize = 20;

/// Whether its work was taken, by the gate and the hub or by a person over their heads.
pub(super) fn is_accepted(attempt: &Attempt) -> bool {
    let own_check = attempt.answered().and_then(|response| response.own_check(attempt.agent()));
    let gave_up = matches!(own_check, Some(GateResult::AskBack | GateResult::Exit));
    match attempt.ticket() {
        Some(_) => attempt.assignment().is_some() && course(attempt) == Course::Accepted,
        None => {
            (attempt.is(State::Succeeded) && !gave_up)
                || attempt.on_result.applied().is_some_and(|made| made.what.release)
        }
    }
}

/// Whether the gate found nothing against its claims. If it did, they must not become a later step's source.
pub(super) fn is_borne_out(attempt: &Attempt) -> bool {
    attempt.recorded().and_then(|state| state.gate).is_none_or(|gate| gate == GateResult::Pass)
}

impl Ops {
    fn mark(&self, attempt: &Attempt) -> PathBuf {
        self.workspace.abs(self.workspace.attempt_dir(&attempt.id)).join(MARK)
    }

    /// An entry's id comes from the request, so there is none without it.
    pub(in crate::ops) fn owes_entry(&self, attempt: &Attempt) -> bool {
        attempt.request.is_some() && attempt.ran_here() && is_accepted(attempt) && !self.mark(attempt).exists()
    }

    /// Writes the entry of the request at `path`, if it is owed. Anything may call it, at any time.
    pub fn remember(&self, path: &Path) -> Result<()> {
        match Snapshot::of_request(&self.workspace, &self.config, &self.workspace.whereabouts(path)) {
            Some(attempt) => self.journal_steps(&[self.reread(&attempt)?.attempt]),
            None => Ok(()),
        }
    }

    /// Writes those that are owed, in one change of the journal. One that fails holds up no other.
    pub(in crate::ops) fn journal_steps(&self, attempts: &[Attempt]) -> Result<()> {
        // Without the roster, it is not known whose the entry would be.
        let owed = attempts.iter().filter(|attempt| self.owes_entry(attempt) && self.config.problems.is_empty());
        let mut result = Ok(());
        let made =
            |attempt| Some((self.entry_of(attempt).map_err(|error| result = Err(error)).ok()?, self.mark(attempt)));
        let (entries, marks): (Vec<_>, Vec<_>) = owed.filter_map(made).unzip();
        if !entries.is_empty() {
            self.journal().add(&entries, today())?;
        }
        // If a power cut takes the mark, the entry's id still keeps it from being written twice.
        marks.iter().map(|mark| read::open_to_write(mark).map(drop).at(mark)).fold(result, Result::and)
    }

    fn entry_of(&self, attempt: &Attempt) -> Result<Entry> {
        let bundle = Bundle::gather(&self.workspace, attempt)?;
        let made = bundle.artifacts().take(MOST_ARTIFACTS).chain(bundle.piece(Role::Response));
        let summary = summary(bundle.text(Role::Response).unwrap_or_default()).filter(|_| is_borne_out(attempt));
        let lines = [Some(attempt.title().to_owned()), attempt.verdict().map(|word| word.name().to_owned()), summary];
        Ok(Entry {
            agent: attempt.agent().map(ToString::to_string),
            kind: self.kind_of(attempt),
            text: lines.iter().flatten().map(|line| visible_line(line)).collect::<Vec<_>>().join("\n"),
            route: self.route_of(attempt),
            project: self.owner(attempt)?,
            request_id: Some(attempt.id.to_string()),
            artifacts: made.filter_map(|piece| Some(piece.file.path()?.display().to_string())).collect(),
            ..dated(attempt.updated(), &format!("{} {}", attempt.id, attempt.created()))
        })
    }

    fn kind_of(&self, attempt: &Attempt) -> Option<Kind> {
        let agent = attempt.agent();
        match attempt.assignment().map(|assignment| assignment.kind) {
            Some(StepKind::Review) => Some(Kind::REVIEW),
            Some(StepKind::Archive) => Some(Kind::FILING),
            Some(StepKind::Ask) => Some(Kind::PLANNING),
            Some(StepKind::Build) | None => {
                let own = self.route_of(attempt).and_then(|id| self.config.registry.route(&id));
                let route = own.filter(|route| Some(&route.primary) == agent).or_else(|| self.route_led_by(agent?));
                Kind::of_work(route.or(own)?.work.first()?)
            }
        }
    }
}

/// The summary of a handoff page, or else the first line of prose.
fn summary(response: &str) -> Option<String> {
    let rows: Vec<String> = Handoff::read(response).of(Field::Summary).map(|row| row.text.clone()).collect();
    let body = Header::parse(response).answer();
    let is_prose =
        |text: &&str| line::heading(text).is_none() && !text.starts_with("```") && text.contains(char::is_alphabetic);
    let text = if rows.is_empty() { line::plain(body.lines().find(is_prose)?) } else { rows.join(" ") };
    Some(shorten(&text, LONGEST_SUMMARY))
}
