//! Deploying a soul: first a hold that shows the diff, and after a yes the one write.

use std::fs;
use std::path::Path;

use jiff::tz::TimeZone;

use super::proposal::{ApplyError, ProposalDraft, RaisedProposal, raise_proposal};
use crate::base::commit;
use crate::base::digest::{self, Digest};
use crate::base::error::{Error, Result};
use crate::base::id::{GoalId, RequestId};
use crate::base::lock::FileLock;
use crate::base::phrase::{Phrase, say};
use crate::base::text::to_code_block;
use crate::document::decision::RecordedDecision;
use crate::document::ticket::{Proposal, SoulDeployment};
use crate::queue::context::Context;
use crate::wiki::change_pages::{
    ArchivedChange, ChangeSubject, lock_change_archiver, write_change_page,
};
use crate::wiki::files;
use crate::wiki::filing::WIKI_LOGS_DIR;
use crate::wiki::soul::{HermesProfile, SOUL, SoulComparison, SoulFile, deployment_diff};

/// In the record's folder: the bytes that the deployment replaces.
const PREVIOUS_SOUL_FILE: &str = "SOUL.before.md";

/// Raises the hold. None if there is nothing to deploy.
pub fn propose_soul_deployment(
    ctx: &Context,
    comparison: &SoulComparison,
) -> Result<Option<RaisedProposal>> {
    let SoulComparison {
        profile:
            HermesProfile {
                name,
                soul_path: path,
                ..
            },
        page,
        live_soul: live,
        page_text: wanted,
        diff: Some(diff),
    } = comparison
    else {
        return Ok(None);
    };
    let words = |phrase: Phrase| phrase.text(ctx.lang);
    let about = words(say!("profile.about", page = page.display(), name = name));
    let draft = ProposalDraft {
        covered_paths: Vec::new(),
        goal: GoalId::new(&format!("soul-{name}")).map_err(Error::invalid)?,
        proposal: Proposal::Soul(SoulDeployment {
            profile: name.clone(),
            path: path.to_string_lossy().into_owned(),
            page: page.to_string_lossy().into_owned(),
            old_sha256: comparison.live_digest(),
            new_sha256: Digest::from_content(wanted),
        }),
        title: words(say!("profile.title", name = name)),
        hold_reason: words(say!("profile.asks", path = path.display())),
        body: format!("{}\n\n{about}", to_code_block("diff", diff)),
        files: live
            .iter()
            .map(|live| (PREVIOUS_SOUL_FILE, &*live.bytes))
            .chain([(SOUL, wanted.as_bytes())])
            .collect(),
    };
    raise_proposal(ctx, draft).map(Some)
}

/// See `carry_proposal`. `shown` is what the person approved.
pub fn deploy_soul(
    ctx: &Context,
    id: &RequestId,
    deployment: &SoulDeployment,
    shown: &str,
    made: &RecordedDecision,
    resumed: bool,
) -> Result<Result<(), ApplyError>> {
    // Held throughout, so that a dispatcher does not take the new soul for someone's edit.
    let mut archived = match lock_change_archiver(ctx) {
        Err(error) if !resumed => return Ok(Err(error.into())),
        archived => archived?,
    };
    let of = &deployment.profile;
    let replaced = replace_soul_file(ctx, id, deployment, shown, resumed, |texts| {
        archived.prepare_deployment(of, texts)
    });
    let [old, new] = match replaced {
        Ok(texts) => texts,
        Err(hindrance) => return Ok(Err(hindrance)),
    };
    archived.mark_archived(ChangeSubject::Soul, of, &new)?;
    let day = TimeZone::system().to_datetime(made.at).strftime("%Y%m%d");
    let change = ArchivedChange {
        subject: ChangeSubject::Soul,
        subject_name: of,
        page_name: format!("{day}-{}", id.replace('.', "-")),
        at: made.at,
        lang: ctx.lang,
        description: say!(
            "profile.deployed",
            page = &deployment.page,
            path = &deployment.path
        ),
        fields: [
            ("hold", id.to_string()),
            ("approved_by", made.by.clone()),
            ("digest", made.decision.digest.to_string()),
        ]
        .into_iter()
        .chain((!made.decision.note.is_empty()).then(|| ("note", made.decision.note.clone())))
        .collect(),
        old_and_new: [&old, &new],
    };
    write_change_page(ctx, change, &ctx.workspace.attempt_dir(id)).map(Ok)
}

/// Returns the old text and the new. `before` is given both just before the write.
fn replace_soul_file(
    ctx: &Context,
    id: &RequestId,
    deployment: &SoulDeployment,
    shown: &str,
    resumed: bool,
    before: impl FnOnce(&[String; 2]) -> Result<()>,
) -> Result<[String; 2], ApplyError> {
    let changed = |path: &Path| {
        ApplyError::Changed(vec![digest::ManifestChange::Edited(
            path.display().to_string(),
        )])
    };
    let frozen = |name: &str, digest: &Digest| {
        let path = ctx.workspace.attempt_dir(id).join(name);
        SoulFile::read(&ctx.workspace.abs(&path))?
            .filter(|soul| soul.digest() == *digest)
            .ok_or_else(|| changed(&path))
    };
    let old = deployment
        .old_sha256
        .as_ref()
        .map(|digest| frozen(PREVIOUS_SOUL_FILE, digest))
        .transpose()?;
    let new = frozen(SOUL, &deployment.new_sha256)?;
    // The record only names the file. What is written is this user's profile, and only if it is that file.
    let here = |profile: &HermesProfile| {
        profile.soul_path.to_string_lossy() == deployment.path && profile.exists()
    };
    let elsewhere = || {
        say!(
            "error.soul_elsewhere",
            name = &deployment.profile,
            path = &deployment.path
        )
    };
    let profile = HermesProfile::from_name(&deployment.profile, &[])
        .filter(here)
        .ok_or_else(|| Error::invalid(elsewhere()))?;
    let path = &profile.soul_path;
    if !shown.contains(&to_code_block(
        "diff",
        &deployment_diff(path, old.as_ref(), deployment.page.as_ref(), &new.text),
    )) {
        return Err(Error::invalid(say!("error.soul_not_shown", name = &profile.name)).into());
    }
    files::validate_folder(&ctx.workspace, WIKI_LOGS_DIR)?;
    // Another workspace may deploy to the same profile.
    let _lock = FileLock::acquire(path.parent().unwrap_or(path))?;
    let live = || {
        profile
            .read_live_soul()
            .map(|live| live.as_ref().map(SoulFile::digest))
    };
    let texts = [old.map(|old| old.text).unwrap_or_default(), new.text];
    if resumed && live()?.as_ref() == Some(&deployment.new_sha256) {
        return Ok(texts);
    }
    let unchanged = || {
        if live()? == deployment.old_sha256 {
            Ok(())
        } else {
            Err(changed(path))
        }
    };
    // Archiving an earlier edit takes time, in which there may be another.
    unchanged()
        .and_then(|()| Ok(before(&texts)?))
        .and_then(|()| unchanged())?;
    // A link, as to a folder of dotfiles, stays a link, and a private file stays private.
    let real = fs::canonicalize(path).unwrap_or_else(|_| path.clone());
    let permissions = fs::metadata(&real).map(|metadata| metadata.permissions());
    commit::replace_with_permissions(&real, &new.bytes, permissions.ok())?;
    Ok(texts)
}
