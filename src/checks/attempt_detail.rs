//! One attempt in full, with its files read and hashed. From that follow the risks that a person
//! should weigh before deciding, and whether a release still holds.

use jiff::Timestamp;

use crate::base::digest::{Digest, ManifestChange, ManifestRole};
use crate::base::error::{Error, Result};
use crate::base::phrase::{Phrase, say};
use crate::base::text::{decode_text, truncate_chars};
use crate::base::vocabulary::Vocabulary;
use crate::document::decision::{DecisionState, RecordedDecision, ReopenReason};
use crate::document::handoff::{Handoff, PacketExtraKey};
use crate::document::header::DocumentHeader;
use crate::document::ticket::{Proposal, TicketKind};
use crate::queue::attempt::{AbsentArtifact, Attempt};
use crate::queue::bundle::{self, Bundle, BundleFile, ListedFile};
use crate::queue::context::Context;
use crate::queue::hold::HoldReason;
use crate::queue::item::QueueItem;
use crate::queue::project_files::{
    LandingRecord, LeftChanges, finished_landing, left_changes, load_check_output, quoted_end,
};
use crate::queue::state::FailureCause;
use crate::wiki::gate::record::{ArchiveCheckRecord, load_archive_record};
use crate::workspace::{PathLookup, Workspace};

/// How much is shown of one risk or assumption that a worker names.
const MAX_CAVEAT_CHARS: usize = 300;

#[derive(Clone, Debug, PartialEq)]
pub struct AttemptDetail {
    pub item: QueueItem,
    pub bundle: Bundle,
    pub digest: Digest,
    /// What the archive gate found in the wiki pages that the attempt wrote.
    pub archive_record: Option<ArchiveCheckRecord>,
    /// The links that a question was asked about, and that have come to lead elsewhere.
    pub repointed_links: Vec<String>,
    /// The end of what a project's check printed.
    pub check_output: String,
    /// Where the approved change has landed.
    pub landing: Option<LandingRecord>,
    /// What stopped work has left in a project's own folder.
    pub left_changes: Option<LeftChanges>,
}

/// Reads the attempt again from disk, with all its files.
pub fn load_detail(ctx: &Context, attempt: &Attempt) -> Result<AttemptDetail> {
    let item = ctx.queue().get(attempt)?;
    let files = bundle::list_attempt_files(&ctx.workspace, &item.attempt);
    build_detail(ctx, item, files)
}

/// Like [`load_detail`], but returns None, and hashes nothing, if `known` is still current.
pub fn load_detail_if_changed(
    ctx: &Context,
    attempt: &Attempt,
    known: Option<&AttemptDetail>,
) -> Result<Option<AttemptDetail>> {
    let workspace = &ctx.workspace;
    let item = ctx.queue().get(attempt)?;
    let files = bundle::list_attempt_files(workspace, &item.attempt);
    if let Some(known) = known
        && known.item == item
        && known
            .bundle
            .files
            .iter()
            .map(|file| &file.listed)
            .eq(&files)
        && known.repointed_links == find_repointed_links(workspace, &item.attempt)
        && known.left_changes == find_left_changes(ctx, &item.attempt)
    {
        return Ok(None);
    }
    Ok(Some(build_detail(ctx, item, files)?))
}

pub fn attempt_digest(ctx: &Context, attempt: &Attempt) -> Result<Digest> {
    Ok(Bundle::load(&ctx.workspace, attempt)?.manifest.digest())
}

/// The whole text of a file as someone would paste it. A response loses its header, and a PDF or
/// an office file gives its rendition.
pub fn read_pasteable_text(ctx: &Context, file: &BundleFile) -> Result<String> {
    if file.is_binary_document() {
        return match file.read_source(&ctx.workspace) {
            Ok(source) => Ok(source.text),
            Err(why) => Err(Error::invalid(why.phrase_for(&file.listed.name))),
        };
    }
    let bytes = file.read_verified_bytes(&ctx.workspace)?;
    let text = decode_text(&bytes).map_err(|error| error.in_file(&file.listed.name))?;
    if file.listed.role == ManifestRole::Artifact {
        return Ok(text);
    }
    Ok(DocumentHeader::parse(&text).answer_text() + "\n")
}

impl AttemptDetail {
    /// Returns `Ok` only if this is the latest revision, and a release covers its present bytes.
    /// Either way the phrase says how things stand.
    pub fn verify_release(&self) -> Result<Phrase, Phrase> {
        let attempt = &self.item.attempt;
        let id = &attempt.id;
        if let Some(latest) = &attempt.superseded_by {
            return Err(say!("verify.superseded", id = id, latest = latest));
        }
        match &attempt.result_history.state {
            DecisionState::Applied { made: recorded, .. } => self.verify_applied_decision(recorded),
            DecisionState::Decided(_) | DecisionState::Applying(_) => {
                Err(say!("verify.not_applied", id = id))
            }
            DecisionState::Open => Err(explain_undecided(attempt)),
        }
    }

    fn verify_applied_decision(&self, recorded: &RecordedDecision) -> Result<Phrase, Phrase> {
        let id = &self.item.attempt.id;
        let decision = &recorded.decision;
        let by = &recorded.by;
        if !decision.release {
            let verb = decision.decision.label();
            return Err(say!("verify.refused", id = id, verb = verb, by = by));
        }
        if decision.digest != self.digest || !self.repointed_links.is_empty() {
            let changes = ManifestChange::list_phrase(&self.changes_since_decision());
            return Err(say!("verify.changed", id = id, changes = changes));
        }
        if self.item.attempt.has_unreadable_file {
            return Err(say!("verify.troubled", id = id));
        }
        if let Some(at) = decision.expires_at
            && at <= Timestamp::now()
        {
            return Err(say!("verify.expired", id = id, at = format!("{at:.0}")));
        }
        Ok(say!(
            "verify.released",
            id = id,
            by = by,
            digest = self.digest.short()
        ))
    }

    /// The changes that made the last decision void, or else those since it took effect.
    pub fn changes_since_decision(&self) -> Vec<ManifestChange> {
        if let Some(history) = self.item.hold_history()
            && let Some(ReopenReason::FilesChanged(changes)) = &history.reopen_reason
        {
            return changes.clone();
        }
        let Some(recorded) = self.item.attempt.result_history.applied_decision() else {
            return Vec::new();
        };
        let mut changes = self
            .bundle
            .manifest
            .changes_since(&recorded.decision.manifest);
        for link in &self.repointed_links {
            changes.push(ManifestChange::Edited(link.clone()));
        }
        changes
    }

    /// What a person should weigh besides what the gate found, with the gravest first.
    pub fn risks(&self) -> Vec<Phrase> {
        let mut risks = self.forgery_warnings();
        risks.extend(self.unchecked_file_warnings());
        for name in &self.repointed_links {
            risks.push(say!("risky.repointed", name = name));
        }
        risks.extend(self.left_changes.as_ref().map(LeftChanges::phrase));
        risks.extend(self.informational_risks());
        risks
    }

    /// The lesser risks, which are no sign that a file or a decision has been tampered with.
    pub fn informational_risks(&self) -> Vec<Phrase> {
        let mut risks = self.item.attempt.risk_warnings();
        risks.extend(self.omitted_link_warnings());
        risks.extend(self.bundle.unread_document_warnings());
        risks.extend(self.worker_caveats());
        if let Some(record) = &self.archive_record {
            risks.extend(record.risks());
        }
        risks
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

    /// A warning for each file of a result that differs from what the gate and the reviewers saw.
    pub fn unchecked_file_warnings(&self) -> Vec<Phrase> {
        let Some(ticket) = self.item.attempt.ticket() else {
            return Vec::new();
        };
        let TicketKind::Result { checked, .. } = &ticket.part else {
            return Vec::new();
        };
        let mut warnings = Vec::new();
        for file in self.bundle.artifacts() {
            if let Some(checked_hash) = checked.get(&file.listed.name)
                && file.sha256.as_ref() != Some(checked_hash)
            {
                warnings.push(say!("risky.unchecked", name = file.listed.file_name()));
            }
        }
        warnings
    }

    /// A warning for each link among the artifacts that is not delivered. A link that is already a
    /// reason for the hold gets none.
    fn omitted_link_warnings(&self) -> Vec<Phrase> {
        let hold_reasons = &self.item.attempt.absent_artifacts;
        let mut warnings = Vec::new();
        for file in self.bundle.artifacts() {
            let file = &file.listed;
            let is_omitted_link = file.link_path.is_some() && file.real_path().is_none();
            if is_omitted_link && !hold_reasons.contains(&AbsentArtifact::Link(file.name.clone())) {
                warnings.push(say!("reason.link_left_out", path = &file.name));
            }
        }
        warnings
    }

    /// The risks and the assumptions that the worker itself has named in a handoff packet.
    pub fn worker_caveats(&self) -> Vec<Phrase> {
        let page = self.handoff();
        let mut caveats = Vec::new();
        for risk in page.packet_extra_values(PacketExtraKey::RiskFlags) {
            caveats.push(say!(
                "hub.flagged",
                what = truncate_chars(&risk, MAX_CAVEAT_CHARS)
            ));
        }
        for assumption in page.packet_extra_values(PacketExtraKey::Assumptions) {
            caveats.push(say!(
                "hub.assumed",
                what = truncate_chars(&assumption, MAX_CAVEAT_CHARS)
            ));
        }
        caveats
    }

    /// The request without its header, as a person reads it.
    pub fn request_body(&self) -> String {
        let request = self.bundle.text(ManifestRole::Request).unwrap_or_default();
        let body = DocumentHeader::parse(request).body();
        let words = match self.item.attempt.intake() {
            Some(_) => without_title_and_contract(&body),
            None => &body,
        };
        words.trim_end().to_owned()
    }

    pub fn handoff(&self) -> Handoff {
        Handoff::parse(self.bundle.text(ManifestRole::Response).unwrap_or_default())
    }

    /// Whether the operator may edit the work before approving it. An edit mends words, and cannot
    /// stand in for a file that is missing or a run that failed.
    pub fn is_editable(&self) -> bool {
        // A proposal describes what would be done, and other words would not change that.
        // Nor would an edit of a diff change the tree that lands.
        if self.item.attempt.proposal().is_some() || self.item.attempt.has_change_to_land() {
            return false;
        }
        let Some(hold) = self.item.open_hold() else {
            return false;
        };
        let has_mismatch = hold.reasons.iter().any(|reason| {
            matches!(
                reason,
                HoldReason::DoneButStateDisagrees(_) | HoldReason::ResponseToOtherRequest(_)
            )
        });
        hold.approval_releases && !has_mismatch
    }
}

fn build_detail(ctx: &Context, item: QueueItem, files: Vec<ListedFile>) -> Result<AttemptDetail> {
    let workspace = &ctx.workspace;
    let bundle = Bundle::from_listed(workspace, files)?.read_documents(workspace);
    let attempt_dir = workspace.attempt_dir(&item.attempt.id);
    Ok(AttemptDetail {
        digest: bundle.manifest.digest(),
        archive_record: load_archive_record(workspace, &attempt_dir),
        repointed_links: find_repointed_links(workspace, &item.attempt),
        check_output: match item.attempt.project_work() {
            Some(work) => quoted_end(&load_check_output(workspace, work)).to_owned(),
            None => String::new(),
        },
        landing: finished_landing(workspace, &item.attempt),
        left_changes: find_left_changes(ctx, &item.attempt),
        item,
        bundle,
    })
}

fn find_left_changes(ctx: &Context, attempt: &Attempt) -> Option<LeftChanges> {
    if attempt.project_work()?.in_worktree {
        return None;
    }
    left_changes(&ctx.queue(), attempt)
}

/// The links that a question was asked about, and that no longer lead to the files that it covers.
fn find_repointed_links(workspace: &Workspace, attempt: &Attempt) -> Vec<String> {
    let Some(Proposal::Ask { links, .. }) = attempt.proposal() else {
        return Vec::new();
    };
    links
        .iter()
        .filter(|(link, target)| workspace.resolve(link) != PathLookup::Inside(target.into()))
        .map(|(link, _)| link.clone())
        .collect()
}

/// Says why an attempt has no decision that counts.
fn explain_undecided(attempt: &Attempt) -> Phrase {
    let id = &attempt.id;
    if attempt.cause() == Some(FailureCause::Expired) {
        return say!("error.expired", id = id);
    }
    match attempt.result_history.forged_decisions().last() {
        Some((.., forgery)) => say!("verify.forged", id = id, why = forgery.label()),
        None => say!("verify.not_approved", id = id),
    }
}

/// An intake's body is a title, the operator's words, and then the contract as a block of YAML. A
/// person reads the title and the contract elsewhere.
fn without_title_and_contract(body: &str) -> &str {
    let before_contract = match body.split_once("\n```yaml\n") {
        Some((before, _)) => before,
        None => body,
    };
    match before_contract.split_once("\n\n") {
        Some((_title, words)) => words,
        None => before_contract,
    }
}
