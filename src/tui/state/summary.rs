//! What a row of the queue says of its work. That lies in the work's own files, so it is read in the
//! background, and a row shows its request's title until then.

use std::sync::Arc;

use crate::base::vocabulary::Risk;
use crate::checks::marked::deliverable_title;
use crate::document::decision::HoldKind;
use crate::evidence::{ClaimRating, ClaimTally};
use crate::queue::item::QueueItem;
use crate::tui::message::{DecisionTarget, LoadedAttempt};

pub struct WorkSummary {
    /// The entry of the queue as it was when this was read. Once that is replaced, this is stale.
    pub entry: Arc<QueueItem>,
    /// The deliverable's own title.
    pub title: Option<String>,
    pub client: Option<String>,
    /// One rating for all the claims, or `None` if there is no claim.
    pub rating: Option<ClaimRating>,
    pub wrong_count: usize,
    pub doubt_count: usize,
    /// Whether the work changes a project's files.
    pub has_changes: bool,
    /// The hold with its files, if it is a plain approval against which nothing was found.
    pub clean_target: Option<DecisionTarget>,
}

impl WorkSummary {
    /// `loaded` is `None` for work that could not be read.
    pub fn new(entry: Arc<QueueItem>, loaded: Option<&LoadedAttempt>) -> Self {
        let tally = ClaimTally::from_claims(loaded.map_or(&[][..], LoadedAttempt::claims));
        let mut summary = Self {
            title: loaded.and_then(|loaded| deliverable_title(&loaded.detail)),
            client: loaded.and_then(|loaded| loaded.client.clone()),
            rating: tally.overall_rating(),
            wrong_count: tally.count(ClaimRating::Wrong),
            doubt_count: tally.count(ClaimRating::Doubt),
            has_changes: loaded.is_some_and(|loaded| loaded.changes.is_some()),
            clean_target: None,
            entry,
        };
        if let Some(loaded) = loaded
            && summary.has_only_good_claims()
            && is_plain_approval(loaded)
        {
            summary.clean_target = DecisionTarget::as_loaded(&summary.entry, loaded);
        }
        summary
    }

    /// Work of which nothing was checked is not clean. It is only unknown.
    fn has_only_good_claims(&self) -> bool {
        let is_checked = self
            .rating
            .is_some_and(|rating| rating != ClaimRating::NotChecked);
        is_checked && self.wrong_count + self.doubt_count == 0 && !self.has_changes
    }
}

/// Whether the hold asks for nothing but a yes, and nothing about its files calls for a look.
fn is_plain_approval(loaded: &LoadedAttempt) -> bool {
    let item = &loaded.detail.item;
    let is_approval = item
        .open_hold()
        .is_some_and(|hold| hold.kind == HoldKind::Approval && !hold.is_escalated);
    let has_unmarked_risk = loaded
        .evidence
        .as_ref()
        .is_some_and(|evidence| !evidence.unmarked_risks().is_empty());
    is_approval
        && item.attempt.risk() != Some(Risk::High)
        && loaded.detail.risks().is_empty()
        && !has_unmarked_risk
}
