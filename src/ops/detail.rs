//! One attempt in full, with its files read and hashed, and whether its release still holds.

use jiff::Timestamp;

use super::Ops;
use crate::gate::archive::Record;
use crate::hub::Item;
use crate::model::attempt::{Absence, Attempt};
use crate::model::decision::{Setback, Standing};
use crate::model::digest::{Change, Digest, Role};
use crate::model::error::Result;
use crate::model::handoff::{Aside, Handoff};
use crate::model::header::Header;
use crate::model::hold::Reason;
use crate::model::phrase::{Phrase, say};
use crate::model::state::Cause;
use crate::model::text::shorten;
use crate::model::ticket::Part;
use crate::model::words::Vocabulary;
use crate::store::bundle::Piece;
use crate::store::bundle::{self, Bundle, Listed};
use crate::store::wiki;

#[derive(Clone, Debug, PartialEq)]
pub struct Detail {
    pub item: Item,
    pub bundle: Bundle,
    pub digest: Digest,
    /// What the archive gate found in the pages that it wrote.
    pub archive: Option<Record>,
    /// The links that a question was asked about, and that lead elsewhere now.
    pub repointed: Vec<String>,
}

impl Ops {
    pub fn detail(&self, attempt: &Attempt) -> Result<Detail> {
        let item = self.reread(attempt)?;
        let files = bundle::list(&self.workspace, &item.attempt);
        self.read_detail(item, files)
    }

    pub fn digest(&self, attempt: &Attempt) -> Result<Digest> {
        Ok(Bundle::gather(&self.workspace, attempt)?.manifest.digest())
    }

    /// The detail, unless it would be `known` again. Telling that hashes nothing.
    pub fn detail_if_changed(&self, attempt: &Attempt, known: Option<&Detail>) -> Result<Option<Detail>> {
        let item = self.reread(attempt)?;
        let files = bundle::list(&self.workspace, &item.attempt);
        let same = known
            .is_some_and(|known| known.item == item && known.bundle.pieces.iter().map(|piece| &piece.file).eq(&files));
        let same = same && known.is_some_and(|known| known.repointed == self.repointed_links(&item.attempt));
        if same { Ok(None) } else { self.read_detail(item, files).map(Some) }
    }

    fn read_detail(&self, item: Item, files: Vec<Listed>) -> Result<Detail> {
        let bundle = Bundle::read(&self.workspace, files)?;
        let archive = wiki::gated(&self.workspace, &self.workspace.attempt_dir(&item.attempt.id));
        let repointed = self.repointed_links(&item.attempt);
        Ok(Detail { item, digest: bundle.manifest.digest(), bundle, archive, repointed })
    }

    /// The detail, after a release whose console was killed during the undo window has been applied.
    pub fn verify(&self, attempt: &Attempt) -> Result<Detail> {
        // An action's own troubles say nothing of the release that it acts on.
        if let Some(task) = attempt.own_task().filter(|_| attempt.action().is_some()) {
            return self.detail(self.task(task)?.released().unwrap_or(attempt));
        }
        let overdue = matches!(&attempt.on_result.standing, Standing::Decided(made) if made.what.release);
        if overdue && !self.reaches_out(attempt) && self.lane(attempt).is_none_or(|lane| lane.on_decision.is_none()) {
            // Whoever may only read gets the answer for things as they stand.
            let _ = self.advance(attempt, Timestamp::now());
        }
        self.detail(attempt)
    }
}

impl Detail {
    /// What has changed since the last decision that took effect, or that was void for that reason.
    pub fn changes(&self) -> Vec<Change> {
        let attempt = &self.item.attempt;
        match (self.item.hold_history().and_then(|history| history.setback.as_ref()), attempt.on_result.applied()) {
            (Some(Setback::Changed(changes)), _) => changes.clone(),
            (_, Some(made)) => {
                let links = self.repointed.iter().cloned().map(Change::Edited);
                self.bundle.manifest.changes_since(&made.what.manifest).into_iter().chain(links).collect()
            }
            _ => Vec::new(),
        }
    }

    /// `Ok` only if a release of the latest revision is in effect for the present bytes.
    pub fn release(&self) -> Result<Phrase, Phrase> {
        let attempt = &self.item.attempt;
        let id = &attempt.id;
        match (&attempt.superseded_by, &attempt.on_result.standing) {
            (Some(latest), _) => Err(say!("verify.superseded", id = id, latest = latest)),
            (_, Standing::Applied { made, .. }) if !made.what.release => {
                Err(say!("verify.refused", id = id, verb = made.what.decision.label(), by = &made.by))
            }
            (_, Standing::Applied { made, .. }) if made.what.digest != self.digest || !self.repointed.is_empty() => {
                Err(say!("verify.changed", id = id, changes = Change::list(&self.changes())))
            }
            (_, Standing::Applied { .. }) if attempt.troubled => Err(say!("verify.troubled", id = id)),
            (_, Standing::Applied { made, .. })
                if let Some(at) = made.what.expires_at.filter(|at| *at <= Timestamp::now()) =>
            {
                Err(say!("verify.expired", id = id, at = format!("{at:.0}")))
            }
            (_, Standing::Applied { made, .. }) => {
                Ok(say!("verify.released", id = id, by = &made.by, digest = self.digest.short()))
            }
            (_, Standing::Decided(_) | Standing::Applying(_)) => Err(say!("verify.not_applied", id = id)),
            (_, Standing::Open) if attempt.cause() == Some(Cause::Expired) => Err(say!("error.expired", id = id)),
            (_, Standing::Open) if let Some((.., why)) = attempt.on_result.forged().last() => {
                Err(say!("verify.forged", id = id, why = why.label()))
            }
            (_, Standing::Open) => Err(say!("verify.not_approved", id = id)),
        }
    }

    /// What a person should weigh, beside what the gate found.
    pub fn risks(&self) -> Vec<Phrase> {
        let links = self.repointed.iter().map(|name| say!("risky.repointed", name = name)).collect();
        [self.forgeries(), self.unchecked(), links, self.remarks()].concat()
    }

    /// The risks that are no warnings.
    pub fn remarks(&self) -> Vec<Phrase> {
        let filed = self.archive.iter().flat_map(Record::risks);
        self.item.attempt.risks().into_iter().chain(self.links_left_out()).chain(self.caveats()).chain(filed).collect()
    }

    /// A warning for each link among the artifacts that is not delivered, unless the hold's reasons name it.
    fn links_left_out(&self) -> Vec<Phrase> {
        let is_reason = |name: &String| self.item.attempt.absent.contains(&Absence::Link(name.clone()));
        let files = self.bundle.artifacts().map(|piece| &piece.file);
        let left_out = files.filter(|file| file.link.is_some() && file.path().is_none() && !is_reason(&file.name));
        left_out.map(|file| say!("reason.link_left_out", path = &file.name)).collect()
    }

    /// The request as a person reads it. An intake's ends in the contract, which they read elsewhere.
    pub fn asked(&self) -> String {
        let body = Header::parse(self.bundle.text(Role::Request).unwrap_or_default()).body();
        let words = body.split("\n```yaml\n").next().filter(|_| self.item.attempt.intake().is_some());
        words
            .map_or(&*body, |words| words.split_once("\n\n").map_or(words, |(_, untitled)| untitled))
            .trim_end()
            .to_owned()
    }

    pub fn handoff(&self) -> Handoff {
        Handoff::read(self.bundle.text(Role::Response).unwrap_or_default())
    }

    /// The risks and the assumptions that the worker itself has named in a packet.
    pub fn caveats(&self) -> Vec<Phrase> {
        let page = self.handoff();
        let flagged = page.aside(Aside::RiskFlags).map(|what| say!("hub.flagged", what = shorten(&what, 300)));
        flagged
            .chain(page.aside(Aside::Assumptions).map(|what| say!("hub.assumed", what = shorten(&what, 300))))
            .collect()
    }

    /// A warning for each decision that does not count.
    pub fn forgeries(&self) -> Vec<Phrase> {
        let histories = self.item.attempt.histories();
        histories.iter().flat_map(|(_, history)| history.forged()).map(|(_, record, _)| record.phrase()).collect()
    }

    /// A warning for each file of a result that is not the one that the gate and the reviewers saw.
    pub fn unchecked(&self) -> Vec<Phrase> {
        let Some(Part::Result { checked, .. }) = self.item.attempt.ticket().map(|ticket| &ticket.part) else {
            return Vec::new();
        };
        let differs =
            |piece: &&Piece| checked.get(&piece.file.name).is_some_and(|then| Some(then) != piece.sha256.as_ref());
        self.bundle
            .artifacts()
            .filter(differs)
            .map(|piece| say!("risky.unchecked", name = piece.file.short_name()))
            .collect()
    }

    /// An edit mends words. It cannot stand in for a file that is missing or a run that failed.
    pub fn is_editable(&self) -> bool {
        let sound = |reason: &Reason| !matches!(reason, Reason::DoneBut(_) | Reason::OtherRequest(_));
        // A proposal shows what would be done, and other words would not change that.
        let proposes = self.item.attempt.ticket().is_some_and(|ticket| ticket.proposal().is_some());
        !proposes && self.item.open_hold().is_some_and(|hold| hold.releases && hold.reasons.iter().all(sound))
    }
}
