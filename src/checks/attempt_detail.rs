//! One attempt in full, with its files read and hashed, and whether its release still holds.

use jiff::Timestamp;

use crate::base::digest::{Digest, ManifestChange, ManifestRole};
use crate::base::error::Result;
use crate::base::phrase::{Phrase, say};
use crate::base::text::{decode_text, truncate_chars};
use crate::base::vocabulary::Vocabulary;
use crate::document::decision::{DecisionState, ReopenReason};
use crate::document::handoff::{Handoff, PacketExtraKey};
use crate::document::header::DocumentHeader;
use crate::document::ticket::{Proposal, TicketKind};
use crate::queue::attempt::{AbsentArtifact, Attempt};
use crate::queue::bundle::{self, Bundle, BundleFile, ListedFile};
use crate::queue::context::Context;
use crate::queue::hold::HoldReason;
use crate::queue::item::QueueItem;
use crate::queue::state::FailureCause;
use crate::wiki::files;
use crate::wiki::gate::record::ArchiveCheckRecord;
use crate::workspace::PathLookup;

#[derive(Clone, Debug, PartialEq)]
pub struct AttemptDetail {
    pub item: QueueItem,
    pub bundle: Bundle,
    pub digest: Digest,
    /// What the archive gate found in the pages that it wrote.
    pub archive_record: Option<ArchiveCheckRecord>,
    /// The links that a question was asked about, and that lead elsewhere now.
    pub repointed_links: Vec<String>,
}

pub fn load_detail(ctx: &Context, attempt: &Attempt) -> Result<AttemptDetail> {
    let item = ctx.queue().get(attempt)?;
    let files = bundle::list_attempt_files(&ctx.workspace, &item.attempt);
    build_detail(ctx, item, files)
}

pub fn attempt_digest(ctx: &Context, attempt: &Attempt) -> Result<Digest> {
    Ok(Bundle::load(&ctx.workspace, attempt)?.manifest.digest())
}

/// The detail, unless it would be `known` again. Telling that hashes nothing.
pub fn load_detail_if_changed(
    ctx: &Context,
    attempt: &Attempt,
    known: Option<&AttemptDetail>,
) -> Result<Option<AttemptDetail>> {
    let item = ctx.queue().get(attempt)?;
    let files = bundle::list_attempt_files(&ctx.workspace, &item.attempt);
    let same = known.is_some_and(|known| {
        known.item == item
            && known
                .bundle
                .files
                .iter()
                .map(|piece| &piece.listed)
                .eq(&files)
    });
    let same = same
        && known
            .is_some_and(|known| known.repointed_links == find_repointed_links(ctx, &item.attempt));
    if same {
        Ok(None)
    } else {
        build_detail(ctx, item, files).map(Some)
    }
}

fn build_detail(ctx: &Context, item: QueueItem, files: Vec<ListedFile>) -> Result<AttemptDetail> {
    let bundle = Bundle::from_listed(&ctx.workspace, files)?;
    let archive =
        files::load_archive_record(&ctx.workspace, &ctx.workspace.attempt_dir(&item.attempt.id));
    let repointed = find_repointed_links(ctx, &item.attempt);
    Ok(AttemptDetail {
        item,
        digest: bundle.manifest.digest(),
        bundle,
        archive_record: archive,
        repointed_links: repointed,
    })
}

impl AttemptDetail {
    /// What has changed since the last decision that took effect, or that was void for that reason.
    pub fn changes_since_decision(&self) -> Vec<ManifestChange> {
        let attempt = &self.item.attempt;
        match (
            self.item
                .hold_history()
                .and_then(|history| history.reopen_reason.as_ref()),
            attempt.result_history.applied_decision(),
        ) {
            (Some(ReopenReason::FilesChanged(changes)), _) => changes.clone(),
            (_, Some(made)) => {
                let links = self
                    .repointed_links
                    .iter()
                    .cloned()
                    .map(ManifestChange::Edited);
                self.bundle
                    .manifest
                    .changes_since(&made.decision.manifest)
                    .into_iter()
                    .chain(links)
                    .collect()
            }
            _ => Vec::new(),
        }
    }

    /// `Ok` only if a release of the latest revision is in effect for the present bytes.
    pub fn verify_release(&self) -> Result<Phrase, Phrase> {
        let attempt = &self.item.attempt;
        let id = &attempt.id;
        match (&attempt.superseded_by, &attempt.result_history.state) {
            (Some(latest), _) => Err(say!("verify.superseded", id = id, latest = latest)),
            (_, DecisionState::Applied { made, .. }) if !made.decision.release => Err(say!(
                "verify.refused",
                id = id,
                verb = made.decision.decision.label(),
                by = &made.by
            )),
            (_, DecisionState::Applied { made, .. })
                if made.decision.digest != self.digest || !self.repointed_links.is_empty() =>
            {
                Err(say!(
                    "verify.changed",
                    id = id,
                    changes = ManifestChange::list_phrase(&self.changes_since_decision())
                ))
            }
            (_, DecisionState::Applied { .. }) if attempt.has_unreadable_file => {
                Err(say!("verify.troubled", id = id))
            }
            (_, DecisionState::Applied { made, .. })
                if let Some(at) = made
                    .decision
                    .expires_at
                    .filter(|at| *at <= Timestamp::now()) =>
            {
                Err(say!("verify.expired", id = id, at = format!("{at:.0}")))
            }
            (_, DecisionState::Applied { made, .. }) => Ok(say!(
                "verify.released",
                id = id,
                by = &made.by,
                digest = self.digest.short()
            )),
            (_, DecisionState::Decided(_) | DecisionState::Applying(_)) => {
                Err(say!("verify.not_applied", id = id))
            }
            (_, DecisionState::Open) if attempt.cause() == Some(FailureCause::Expired) => {
                Err(say!("error.expired", id = id))
            }
            (_, DecisionState::Open)
                if let Some((.., why)) = attempt.result_history.forged_decisions().last() =>
            {
                Err(say!("verify.forged", id = id, why = why.label()))
            }
            (_, DecisionState::Open) => Err(say!("verify.not_approved", id = id)),
        }
    }

    /// What a person should weigh, beside what the gate found.
    pub fn risks(&self) -> Vec<Phrase> {
        let links = self
            .repointed_links
            .iter()
            .map(|name| say!("risky.repointed", name = name))
            .collect();
        [
            self.forgery_warnings(),
            self.unchecked_file_warnings(),
            links,
            self.informational_risks(),
        ]
        .concat()
    }

    /// The risks that are no warnings.
    pub fn informational_risks(&self) -> Vec<Phrase> {
        let filed = self
            .archive_record
            .iter()
            .flat_map(ArchiveCheckRecord::risks);
        self.item
            .attempt
            .risk_warnings()
            .into_iter()
            .chain(self.omitted_link_warnings())
            .chain(self.worker_caveats())
            .chain(filed)
            .collect()
    }

    /// A warning for each link among the artifacts that is not delivered, unless the hold's reasons name it.
    fn omitted_link_warnings(&self) -> Vec<Phrase> {
        let is_reason = |name: &String| {
            self.item
                .attempt
                .absent_artifacts
                .contains(&AbsentArtifact::Link(name.clone()))
        };
        let files = self.bundle.artifacts().map(|piece| &piece.listed);
        let left_out = files.filter(|file| {
            file.link_path.is_some() && file.real_path().is_none() && !is_reason(&file.name)
        });
        left_out
            .map(|file| say!("reason.link_left_out", path = &file.name))
            .collect()
    }

    /// The request as a person reads it. An intake's ends in the contract, which they read elsewhere.
    pub fn request_body(&self) -> String {
        let body =
            DocumentHeader::parse(self.bundle.text(ManifestRole::Request).unwrap_or_default())
                .body();
        let words = body
            .split("\n```yaml\n")
            .next()
            .filter(|_| self.item.attempt.intake().is_some());
        words
            .map_or(&*body, |words| {
                words
                    .split_once("\n\n")
                    .map_or(words, |(_, untitled)| untitled)
            })
            .trim_end()
            .to_owned()
    }

    pub fn handoff(&self) -> Handoff {
        Handoff::parse(self.bundle.text(ManifestRole::Response).unwrap_or_default())
    }

    /// The risks and the assumptions that the worker itself has named in a packet.
    pub fn worker_caveats(&self) -> Vec<Phrase> {
        let page = self.handoff();
        let flagged = page
            .packet_extra_values(PacketExtraKey::RiskFlags)
            .map(|what| say!("hub.flagged", what = truncate_chars(&what, 300)));
        flagged
            .chain(
                page.packet_extra_values(PacketExtraKey::Assumptions)
                    .map(|what| say!("hub.assumed", what = truncate_chars(&what, 300))),
            )
            .collect()
    }

    /// A warning for each decision that does not count.
    pub fn forgery_warnings(&self) -> Vec<Phrase> {
        let histories = self.item.attempt.hold_histories();
        histories
            .iter()
            .flat_map(|(_, history)| history.forged_decisions())
            .map(|(_, record, _)| record.phrase())
            .collect()
    }

    /// A warning for each file of a result that is not the one that the gate and the reviewers saw.
    pub fn unchecked_file_warnings(&self) -> Vec<Phrase> {
        let Some(TicketKind::Result { checked, .. }) =
            self.item.attempt.ticket().map(|ticket| &ticket.part)
        else {
            return Vec::new();
        };
        let differs = |piece: &&BundleFile| {
            checked
                .get(&piece.listed.name)
                .is_some_and(|then| Some(then) != piece.sha256.as_ref())
        };
        self.bundle
            .artifacts()
            .filter(differs)
            .map(|piece| say!("risky.unchecked", name = piece.listed.file_name()))
            .collect()
    }

    /// An edit mends words. It cannot stand in for a file that is missing or a run that failed.
    pub fn is_editable(&self) -> bool {
        let sound = |reason: &HoldReason| {
            !matches!(
                reason,
                HoldReason::DoneButStateDisagrees(_) | HoldReason::ResponseToOtherRequest(_)
            )
        };
        // A proposal shows what would be done, and other words would not change that.
        let proposes = self
            .item
            .attempt
            .ticket()
            .is_some_and(|ticket| ticket.proposal().is_some());
        !proposes
            && self
                .item
                .open_hold()
                .is_some_and(|hold| hold.approval_releases && hold.reasons.iter().all(sound))
    }
}

/// The whole text of a file, as someone would paste it: a response without its frontmatter.
pub fn read_pasteable_text(ctx: &Context, piece: &BundleFile) -> Result<String> {
    let text = decode_text(&piece.read_verified_bytes(&ctx.workspace)?)
        .map_err(|flaw| flaw.in_file(&piece.listed.name))?;
    Ok(if piece.listed.role == ManifestRole::Artifact {
        text
    } else {
        DocumentHeader::parse(&text).answer_text() + "\n"
    })
}

/// The links that a question was asked about, and that no longer lead to the files that it covers.
fn find_repointed_links(ctx: &Context, attempt: &Attempt) -> Vec<String> {
    let Some(Proposal::Ask { links, .. }) = attempt.proposal() else {
        return Vec::new();
    };
    let repointed = links
        .iter()
        .filter(|(link, target)| ctx.workspace.resolve(link) != PathLookup::Inside(target.into()));
    repointed.map(|(link, _)| link.clone()).collect()
}
