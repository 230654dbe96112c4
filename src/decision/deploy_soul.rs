//! Deploying a soul, which is the `SOUL.md` of a Hermes profile, from its page in the wiki.
//!
//! [`propose_soul_deployment`] raises a hold that shows the diff, and keeps a copy of the old and
//! the new text. After an approval, [`deploy_soul`] writes the new text and archives the change.

use std::fs;
use std::path::Path;

use jiff::tz::TimeZone;

use super::proposal::{
    ApplyError, ApplyRun, ProposalDraft, ProposalOutcome, RaisedProposal, raise_proposal,
};
use crate::base::commit;
use crate::base::digest::{Digest, ManifestChange};
use crate::base::error::{Error, Result};
use crate::base::id::{GoalId, RequestId};
use crate::base::lock::FileLock;
use crate::base::phrase::say;
use crate::base::text::to_code_block;
use crate::document::decision::RecordedDecision;
use crate::document::ticket::{Proposal, SoulDeployment};
use crate::queue::context::Context;
use crate::wiki::change_pages::{
    ArchivedChange, ChangeArchiver, ChangeSubject, lock_change_archiver, write_change_page,
};
use crate::wiki::files;
use crate::wiki::filing::WIKI_LOGS_DIR;
use crate::wiki::soul::{HermesProfile, SOUL_FILE, SoulComparison, SoulFile, deployment_diff};
use crate::workspace::Workspace;

/// The file in the record's folder with the bytes that the deployment replaces.
const PREVIOUS_SOUL_FILE: &str = "SOUL.before.md";

/// Raises the hold. Returns `None` if there is nothing to deploy.
pub fn propose_soul_deployment(
    ctx: &Context,
    comparison: &SoulComparison,
) -> Result<Option<RaisedProposal>> {
    let Some(diff) = &comparison.diff else {
        return Ok(None);
    };
    let name = &comparison.profile.name;
    let path = &comparison.profile.soul_path;
    let page = &comparison.page;

    let mut files = Vec::new();
    if let Some(live) = &comparison.live_soul {
        files.push((PREVIOUS_SOUL_FILE, live.bytes.as_slice()));
    }
    files.push((SOUL_FILE, comparison.page_text.as_bytes()));

    let explanation = say!("profile.about", page = page.display(), name = name).text(ctx.lang);
    let draft = ProposalDraft {
        agent: None,
        goal: GoalId::new(&format!("soul-{name}")).map_err(Error::invalid)?,
        proposal: Proposal::Soul(SoulDeployment {
            profile: name.clone(),
            path: path.to_string_lossy().into_owned(),
            page: page.to_string_lossy().into_owned(),
            old_sha256: comparison.live_digest(),
            new_sha256: Digest::from_content(&comparison.page_text),
        }),
        title: say!("profile.title", name = name).text(ctx.lang),
        hold_reason: say!("profile.asks", path = path.display()).text(ctx.lang),
        body: format!("{}\n\n{explanation}", to_code_block("diff", diff)),
        files,
        covered_paths: Vec::new(),
    };
    Ok(Some(raise_proposal(ctx, draft)?))
}

/// Carries out the approved proposal `id`, whose response is `approved_text`.
///
/// An error means that the soul may have been replaced, so that the call has to be made again.
pub(super) fn deploy_soul(
    ctx: &Context,
    id: &RequestId,
    deployment: &SoulDeployment,
    approved_text: &str,
    approval: &RecordedDecision,
    run: ApplyRun,
) -> Result<ProposalOutcome> {
    // The lock is held throughout, so that a dispatcher does not take the new soul for an edit.
    let mut archiver = match lock_change_archiver(ctx) {
        Ok(archiver) => archiver,
        Err(error) if run == ApplyRun::First => {
            return Ok(ProposalOutcome::NotApplied(error.into()));
        }
        Err(error) => return Err(error),
    };
    let replaced = replace_soul(
        &ctx.workspace,
        &mut archiver,
        id,
        deployment,
        approved_text,
        run,
    );
    let [old_text, new_text] = match replaced {
        Ok(texts) => texts,
        Err(error) => return Ok(ProposalOutcome::NotApplied(error)),
    };
    archiver.mark_archived(ChangeSubject::Soul, &deployment.profile, &new_text)?;

    let day = TimeZone::system()
        .to_datetime(approval.at)
        .strftime("%Y%m%d");
    let change = ArchivedChange {
        subject: ChangeSubject::Soul,
        subject_name: &deployment.profile,
        page_name: format!("{day}-{}", id.replace('.', "-")),
        at: approval.at,
        lang: ctx.lang,
        description: say!(
            "profile.deployed",
            page = &deployment.page,
            path = &deployment.path
        ),
        fields: approval_fields(id, approval),
        old_and_new: [&old_text, &new_text],
    };
    write_change_page(ctx, change, &ctx.workspace.attempt_dir(id))?;
    Ok(ProposalOutcome::Applied)
}

/// Returns the fields by which the change's wiki page names its approval.
fn approval_fields(id: &RequestId, approval: &RecordedDecision) -> Vec<(&'static str, String)> {
    let mut fields = vec![
        ("hold", id.to_string()),
        ("approved_by", approval.by.clone()),
        ("digest", approval.decision.digest.to_string()),
    ];
    if !approval.decision.note.is_empty() {
        fields.push(("note", approval.decision.note.clone()));
    }
    fields
}

/// Replaces the live soul, if everything is as the person saw it. Returns the old and the new text.
fn replace_soul(
    workspace: &Workspace,
    archiver: &mut ChangeArchiver,
    id: &RequestId,
    deployment: &SoulDeployment,
    approved_text: &str,
    run: ApplyRun,
) -> Result<[String; 2], ApplyError> {
    let old = match &deployment.old_sha256 {
        Some(digest) => Some(read_kept_copy(workspace, id, PREVIOUS_SOUL_FILE, digest)?),
        None => None,
    };
    let new = read_kept_copy(workspace, id, SOUL_FILE, &deployment.new_sha256)?;
    let profile = local_profile(deployment)?;
    let path = &profile.soul_path;
    let diff = deployment_diff(path, old.as_ref(), deployment.page.as_ref(), &new.text);
    if !approved_text.contains(&to_code_block("diff", &diff)) {
        return Err(Error::invalid(say!("error.soul_not_shown", name = &profile.name)).into());
    }
    files::validate_page_path(workspace, WIKI_LOGS_DIR)?;

    // Another workspace may deploy to the same profile.
    let _lock = FileLock::acquire(path.parent().unwrap_or(path))?;
    let texts = [old.map(|old| old.text).unwrap_or_default(), new.text];
    if run == ApplyRun::Resumed && live_digest(&profile)?.as_ref() == Some(&deployment.new_sha256) {
        return Ok(texts);
    }
    require_unchanged(&profile, deployment)?;
    archiver.prepare_deployment(&deployment.profile, &texts)?;
    // Archiving an earlier edit takes time, during which there may have been another.
    require_unchanged(&profile, deployment)?;

    // A link, as to a folder of dotfiles, stays a link, and a private file stays private.
    let real_path = fs::canonicalize(path).unwrap_or_else(|_| path.clone());
    let permissions = fs::metadata(&real_path).map(|metadata| metadata.permissions());
    commit::replace_with_permissions(&real_path, &new.bytes, permissions.ok())?;
    Ok(texts)
}

/// Reads a copy from the record's folder, and checks that it still has the proposed `digest`.
fn read_kept_copy(
    workspace: &Workspace,
    id: &RequestId,
    name: &str,
    digest: &Digest,
) -> Result<SoulFile, ApplyError> {
    let path = workspace.attempt_dir(id).join(name);
    match SoulFile::read(&workspace.abs(&path))? {
        Some(soul) if soul.digest() == *digest => Ok(soul),
        _ => Err(edited(&path)),
    }
}

/// Returns this user's profile of the deployment's name, if its soul is the very file that the
/// record names. A path from the record is never written to on the record's word alone.
fn local_profile(deployment: &SoulDeployment) -> Result<HermesProfile> {
    if let Some(profile) = HermesProfile::from_name(&deployment.profile, &[])
        && profile.soul_path.to_string_lossy() == deployment.path
        && profile.exists()
    {
        return Ok(profile);
    }
    Err(Error::invalid(say!(
        "error.soul_elsewhere",
        name = &deployment.profile,
        path = &deployment.path
    )))
}

fn require_unchanged(
    profile: &HermesProfile,
    deployment: &SoulDeployment,
) -> Result<(), ApplyError> {
    if live_digest(profile)? != deployment.old_sha256 {
        return Err(edited(&profile.soul_path));
    }
    Ok(())
}

fn live_digest(profile: &HermesProfile) -> Result<Option<Digest>> {
    let live = profile.read_live_soul()?;
    Ok(live.as_ref().map(SoulFile::digest))
}

fn edited(path: &Path) -> ApplyError {
    ApplyError::Changed(vec![ManifestChange::Edited(path.display().to_string())])
}
