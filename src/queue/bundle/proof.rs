//! A proof: a signed release written beside copies of the files that it covers, so that a machine
//! with no workspace can check them.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use walkdir::WalkDir;

use super::{Bundle, hash_file};
use crate::base::digest::{Digest, ManifestChange, ManifestRole};
use crate::base::error::{Error, IoResultExt, Result};
use crate::base::phrase::{Phrase, say};
use crate::base::text::to_nfc;
use crate::base::vocabulary::Vocabulary;
use crate::base::{commit, read};
use crate::config::signers::AllowedSigners;
use crate::document::decision::{Decision, ForgeryKind};
use crate::document::signed_statement::DecisionStatement;

const STATEMENT_FILE: &str = "sophie-approval.txt";
const SIGNATURE_FILE: &str = "sophie-approval.txt.sig";

impl Bundle {
    /// Keeps only what a release lets out: the artifacts, or the response if there are none.
    pub fn into_releasable(mut self) -> Self {
        let has_artifacts = self.artifacts().next().is_some();
        let role = if has_artifacts {
            ManifestRole::Artifact
        } else {
            ManifestRole::Response
        };
        self.files.retain(|file| file.listed.role == role);
        self
    }

    /// Returns the name of each copy, and its hash.
    pub fn checksums(&self) -> Vec<(String, Digest)> {
        let mut checksums = Vec::new();
        for (file, name) in self.files_with_copy_names() {
            if let Some(sha256) = &file.sha256 {
                checksums.push((name.to_string_lossy().into_owned(), sha256.clone()));
            }
        }
        checksums
    }
}

/// Writes the decision's statement and signature into `dir`, and returns the statement's path.
/// Returns None if the decision is not signed.
pub fn write_proof(dir: &Path, decision: &Decision) -> Result<Option<PathBuf>> {
    let Some((statement, signature)) = decision.statement_and_signature() else {
        return Ok(None);
    };
    let statement_path = dir.join(STATEMENT_FILE);
    commit::replace_file(&dir.join(SIGNATURE_FILE), signature)?;
    commit::replace_file(&statement_path, statement)?;
    Ok(Some(statement_path))
}

/// What a proof must be about, and who may have signed it.
pub struct ExpectedProof<'a> {
    /// A request's id, or that of its goal or task.
    pub id: &'a str,
    /// The workspace's id. With None, any workspace will do.
    pub workspace: Option<&'a str>,
    pub signers: &'a AllowedSigners,
}

pub struct ProofCheck {
    pub statement: String,
    /// How the folder's files differ from the signed ones.
    pub changes: Vec<ManifestChange>,
    /// `Ok` only if the folder holds a release that has not expired, its files, and nothing else.
    pub release: Result<Phrase, Phrase>,
}

pub fn check_proof_folder(
    dir: &Path,
    expected: &ExpectedProof,
    now: Timestamp,
) -> Result<ProofCheck> {
    let text = read_or_empty(&dir.join(STATEMENT_FILE))?;
    let signature = read_or_empty(&dir.join(SIGNATURE_FILE))?;
    if text.is_empty() {
        return Err(Error::invalid(say!(
            "error.no_statement",
            path = dir.display()
        )));
    }
    let statement = DecisionStatement(&text);
    let id = to_nfc(expected.id);

    if let Err(forgery) = check_signature(statement, &signature, expected, now) {
        let refusal = say!("verify.forged", id = id, why = forgery.label());
        return Ok(ProofCheck {
            statement: text,
            changes: Vec::new(),
            release: Err(refusal),
        });
    }
    let changes = changes_in_folder(dir, statement)?;
    let release = check_release(statement, &id, &changes, now);
    Ok(ProofCheck {
        statement: text,
        changes,
        release,
    })
}

/// Checks that an allowed signer has signed the statement, and that it is about what is expected.
fn check_signature(
    statement: DecisionStatement,
    signature: &str,
    expected: &ExpectedProof,
    now: Timestamp,
) -> Result<(), ForgeryKind> {
    let field = |key| statement.field(key).unwrap_or_default();
    let signed_at = field("at").parse().unwrap_or(now);
    match expected
        .signers
        .verify(field("by"), signed_at, statement.0, signature)
    {
        Ok(()) => {}
        Err(_) if signature.is_empty() => return Err(ForgeryKind::Unsigned),
        Err(forgery) => return Err(forgery),
    }

    let is_expected_request = field("request_id")
        .strip_prefix(&*to_nfc(expected.id))
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('.'));
    let is_expected_workspace = expected.workspace.is_none_or(|id| id == field("workspace"));
    if is_expected_request && is_expected_workspace {
        Ok(())
    } else {
        Err(ForgeryKind::Elsewhere)
    }
}

/// Says whether a statement with a good signature releases the folder's files.
fn check_release(
    statement: DecisionStatement,
    id: &str,
    changes: &[ManifestChange],
    now: Timestamp,
) -> Result<Phrase, Phrase> {
    let field = |key| statement.field(key).unwrap_or_default();
    if field("release") != "true" {
        return Err(say!("verify.not_approved", id = id));
    }
    if let Ok(at) = field("expires_at").parse::<Timestamp>()
        && at <= now
    {
        return Err(say!("verify.expired", id = id, at = format!("{at:.0}")));
    }
    if !changes.is_empty() {
        return Err(say!(
            "verify.changed",
            id = id,
            changes = ManifestChange::list_phrase(changes)
        ));
    }
    let digest = Digest::parse(field("digest"));
    Ok(say!(
        "verify.released",
        id = id,
        by = field("by"),
        digest = digest.short()
    ))
}

/// Compares the files in `dir` with those that the statement lists.
fn changes_in_folder(dir: &Path, statement: DecisionStatement) -> Result<Vec<ManifestChange>> {
    let mut unmatched: BTreeMap<String, Digest> = statement
        .file_digests()
        .into_iter()
        .map(|(name, sha256)| (to_nfc(&name).into(), sha256))
        .collect();

    let mut changes = Vec::new();
    for entry in WalkDir::new(dir).sort_by_file_name() {
        let entry = entry.map_err(io::Error::from).at(dir)?;
        let relative = entry.path().strip_prefix(dir).unwrap_or(entry.path());
        let name = to_nfc(&relative.to_string_lossy()).into_owned();
        if entry.file_type().is_dir() || name == STATEMENT_FILE || name == SIGNATURE_FILE {
            continue;
        }
        let Some(signed) = unmatched.remove(&name) else {
            changes.push(ManifestChange::Added(name));
            continue;
        };
        let is_intact = entry.file_type().is_file()
            && hash_file(entry.path()).is_ok_and(|sha256| sha256 == signed);
        if !is_intact {
            changes.push(ManifestChange::Edited(name));
        }
    }
    changes.extend(unmatched.into_keys().map(ManifestChange::Removed));
    Ok(changes)
}

fn read_or_empty(path: &Path) -> Result<String> {
    let text = read::read_text(path).map_err(|error| error.in_file(path))?;
    Ok(text.unwrap_or_default())
}
