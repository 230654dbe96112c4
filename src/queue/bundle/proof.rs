//! A signed release beside the files that it covers, for a machine that has no workspace.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use walkdir::WalkDir;

use super::Bundle;
use crate::base::digest::{Digest, ManifestChange, ManifestRole};
use crate::base::error::{Error, IoResultExt, Result};
use crate::base::phrase::{Phrase, say};
use crate::base::text::to_nfc;
use crate::base::vocabulary::Vocabulary;
use crate::base::{commit, read};
use crate::config::signers::AllowedSigners;
use crate::document::decision::{Decision, ForgeryKind};
use crate::document::signed_statement::DecisionStatement;
use crate::queue::bundle;

const STATEMENT: &str = "sophie-approval.txt";
const SIGNATURE: &str = "sophie-approval.txt.sig";

impl Bundle {
    /// What a release lets out: the artifacts, or else the response.
    pub fn into_releasable(mut self) -> Self {
        let role = if self.artifacts().next().is_some() {
            ManifestRole::Artifact
        } else {
            ManifestRole::Response
        };
        self.files.retain(|piece| piece.listed.role == role);
        self
    }

    /// The name of each copy, and its hash.
    pub fn checksums(&self) -> Vec<(String, Digest)> {
        let copies = self.files_with_copy_names().into_iter();
        copies
            .filter_map(|(piece, name)| {
                Some((name.to_string_lossy().into_owned(), piece.sha256.clone()?))
            })
            .collect()
    }
}

/// Returns the statement's path, if the decision is signed. The signature lies beside it.
pub fn write_proof(dir: &Path, what: &Decision) -> Result<Option<PathBuf>> {
    let Some((statement, signature)) = what.statement_and_signature() else {
        return Ok(None);
    };
    commit::replace_file(&dir.join(SIGNATURE), signature)?;
    commit::replace_file(&dir.join(STATEMENT), statement).map(|()| Some(dir.join(STATEMENT)))
}

/// What a proof is expected to be of.
pub struct ExpectedProof<'a> {
    /// A request's id, or that of its goal or task.
    pub id: &'a str,
    pub workspace: Option<&'a str>,
    pub signers: &'a AllowedSigners,
}

pub struct ProofCheck {
    pub statement: String,
    pub changes: Vec<ManifestChange>,
    /// `Ok` only if the folder holds a release that has not expired, its files, and nothing else.
    pub release: Result<Phrase, Phrase>,
}

pub fn check_proof_folder(
    dir: &Path,
    expected: &ExpectedProof,
    now: Timestamp,
) -> Result<ProofCheck> {
    let text = |name| {
        read::read_text(&dir.join(name))
            .map(Option::unwrap_or_default)
            .map_err(|flaw| flaw.in_file(dir.join(name)))
    };
    let (text, signature, id) = (text(STATEMENT)?, text(SIGNATURE)?, to_nfc(expected.id));
    if text.is_empty() {
        return Err(Error::invalid(say!(
            "error.no_statement",
            path = dir.display()
        )));
    }
    let statement = DecisionStatement(&text);
    let field = |key| statement.field(key).unwrap_or_default();
    let is_of_id = field("request_id")
        .strip_prefix(&*id)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('.'));
    let signed = match expected.signers.verify(
        field("by"),
        field("at").parse().unwrap_or(now),
        &text,
        &signature,
    ) {
        Err(_) if signature.is_empty() => Err(ForgeryKind::Unsigned),
        Ok(())
            if !is_of_id
                || expected
                    .workspace
                    .is_some_and(|id| id != field("workspace")) =>
        {
            Err(ForgeryKind::Elsewhere)
        }
        signed => signed,
    };
    let changes = if signed.is_ok() {
        changes(dir, statement)?
    } else {
        Vec::new()
    };
    let release = match (signed, field("expires_at").parse::<Timestamp>()) {
        (Err(why), _) => Err(say!("verify.forged", id = id, why = why.label())),
        _ if field("release") != "true" => Err(say!("verify.not_approved", id = id)),
        (_, Ok(at)) if at <= now => Err(say!("verify.expired", id = id, at = format!("{at:.0}"))),
        _ if !changes.is_empty() => Err(say!(
            "verify.changed",
            id = id,
            changes = ManifestChange::list_phrase(&changes)
        )),
        _ => Ok(say!(
            "verify.released",
            id = id,
            by = field("by"),
            digest = Digest::parse(field("digest")).short()
        )),
    };
    Ok(ProofCheck {
        statement: text,
        changes,
        release,
    })
}

fn changes(dir: &Path, statement: DecisionStatement) -> Result<Vec<ManifestChange>> {
    let mut signed: BTreeMap<String, Digest> = statement
        .file_digests()
        .into_iter()
        .map(|(name, sum)| (to_nfc(&name).into(), sum))
        .collect();
    let mut changes = Vec::new();
    for entry in WalkDir::new(dir).sort_by_file_name() {
        let entry = entry.map_err(std::io::Error::from).at(dir)?;
        let name = to_nfc(
            &entry
                .path()
                .strip_prefix(dir)
                .unwrap_or(entry.path())
                .to_string_lossy(),
        )
        .into_owned();
        if entry.file_type().is_dir() || [STATEMENT, SIGNATURE].contains(&&*name) {
            continue;
        }
        let sha256 = || {
            entry
                .file_type()
                .is_file()
                .then(|| bundle::hash_file(entry.path()).ok())
                .flatten()
        };
        match signed.remove(&name) {
            None => changes.push(ManifestChange::Added(name)),
            expected if expected != sha256() => changes.push(ManifestChange::Edited(name)),
            _ => {}
        }
    }
    Ok(changes
        .into_iter()
        .chain(signed.into_keys().map(ManifestChange::Removed))
        .collect())
}
