//! `signing.toml`, and all else that says whether a decision counts. None of it lies in a workspace.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Workspace, identity, personal};
use crate::base::digest::Digest;
use crate::base::error::{FileProblem, ParseError, Result};
use crate::base::id::WorkspaceId;
use crate::base::phrase::say;
use crate::base::{commit, read};
use crate::config::signers::AllowedSigners;
use crate::config::{agent_homes, settings};
use crate::document::decision::{Decision, ForgeryKind, HoldRecord, SignatureTrust};
use crate::document::signed_statement::DecisionStatement;

pub const SIGNING_SETTINGS_FILE: &str = "signing.toml";
pub const ALLOWED_SIGNERS_FILE: &str = "allowed_signers";
const VOUCHED: &str = "vouched";
const VOID: &str = "void";

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SigningSettings {
    pub key: Option<String>,
    pub signers: Option<String>,
    pub owners: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct SigningConfig {
    /// None on a machine that only checks.
    pub key: Option<PathBuf>,
    pub signers_file: PathBuf,
    pub signers: AllowedSigners,
    /// None until something is signed here.
    pub workspace_id: Option<WorkspaceId>,
    owners: Vec<String>,
    /// The records from before signing was turned on that a person has vouched for.
    vouched: HashSet<Digest>,
    folder: PathBuf,
    workspace_dir: Workspace,
}

fn load<T>(
    path: &Path,
    parse: impl FnOnce(&str) -> Result<T, ParseError>,
) -> Result<Option<T>, FileProblem> {
    read::read_parsed(path, parse).map_err(|flaw| flaw.in_file(path))
}

pub fn read_signers(path: &Path) -> Result<AllowedSigners, FileProblem> {
    load(path, |text| {
        AllowedSigners::parse(text, &jiff::tz::TimeZone::system())
    })?
    .ok_or_else(|| ParseError::from(say!("problem.no_signers")).in_file(path))
}

/// Stands for a record at its place in its hold's history.
pub fn record_fingerprint(number: u32, record: &HoldRecord) -> Digest {
    Digest::from_content(serde_json::json!([number, record]).to_string())
}

impl SigningConfig {
    /// `stated` is the id that the workspace gives itself.
    pub fn load(
        workspace: &Workspace,
        stated: Option<WorkspaceId>,
    ) -> Result<Option<Self>, FileProblem> {
        let Ok(folder) = personal::user_config_dir() else {
            return Ok(None);
        };
        let file = folder.join(SIGNING_SETTINGS_FILE);
        let Some(SigningSettings {
            key,
            signers,
            owners,
        }) = load(&file, settings::parse_toml)?
        else {
            return Ok(None);
        };
        let signers_file =
            agent_homes::expand_path(signers.as_deref().unwrap_or(ALLOWED_SIGNERS_FILE), &folder);
        let key = key.map(|key| agent_homes::expand_path(&key, &folder));
        let is_inside = |path: &&PathBuf| {
            path.canonicalize()
                .is_ok_and(|real| real.starts_with(workspace.root()))
        };
        if let Some(path) = [&file, &signers_file]
            .into_iter()
            .chain(&key)
            .find(is_inside)
        {
            return Err(ParseError::from(say!("problem.signing_inside")).in_file(path));
        }
        let signers = read_signers(&signers_file)?;
        if let Some(name) = owners
            .iter()
            .find(|name| !signers.0.iter().any(|signer| signer.may_sign_as(name)))
        {
            return Err(ParseError::from(say!(
                "problem.unknown_owner",
                name = name,
                path = signers_file.display()
            ))
            .in_file(file));
        }
        let id = identity::read_pinned_id(workspace)?.or(stated);
        let digests = |text: &str| Ok(text.lines().map(Digest::parse).collect());
        let vouched = id
            .as_ref()
            .map(|id| load(&folder.join(VOUCHED).join(&**id), digests))
            .transpose()?;
        let vouched = vouched.flatten().unwrap_or_default();
        Ok(Some(Self {
            key,
            signers_file,
            signers,
            workspace_id: id,
            owners,
            vouched,
            folder,
            workspace_dir: workspace.clone(),
        }))
    }

    /// Where no owner is named, every signer is one.
    pub fn is_owner(&self, name: &str) -> bool {
        self.owners.is_empty() || self.owners.iter().any(|owner| owner == name)
    }

    /// The setting may name the public half, for a key that an agent or a token holds.
    pub fn private_key(&self) -> Option<PathBuf> {
        let key = self.key.clone()?;
        Some(if key.extension().is_some_and(|end| end == "pub") {
            key.with_extension("")
        } else {
            key
        })
    }

    pub fn check_trust(&self, number: u32, record: &HoldRecord, what: &Decision) -> SignatureTrust {
        if !self.vouched.is_empty() && self.vouched.contains(&record_fingerprint(number, record)) {
            return SignatureTrust::Assumed;
        }
        let Some((statement, signature)) = what.statement_and_signature() else {
            return SignatureTrust::Forged(ForgeryKind::Unsigned);
        };
        // The first signature gives the workspace its id, perhaps after this was loaded.
        let id = self
            .workspace_id
            .clone()
            .or_else(|| identity::read_pinned_id(&self.workspace_dir).ok()?);
        let is_here = id.is_some_and(|id| {
            DecisionStatement(statement).matches_record(&id, number, record, what)
        });
        match self
            .signers
            .verify(&record.by, record.at, statement, signature)
        {
            Err(forgery) => SignatureTrust::Forged(forgery),
            Ok(()) if !is_here => SignatureTrust::Forged(ForgeryKind::Elsewhere),
            Ok(())
                if self
                    .revocation_marker(statement)
                    .try_exists()
                    .unwrap_or(true) =>
            {
                SignatureTrust::Forged(ForgeryKind::Revived)
            }
            Ok(()) => SignatureTrust::Signed {
                owner: self.is_owner(&record.by),
            },
        }
    }

    fn revocation_marker(&self, statement: &str) -> PathBuf {
        self.folder
            .join(VOID)
            .join(Digest::from_content(statement).to_string())
    }

    /// Deleting the record of an undo must not bring the decision back.
    pub fn revoke_signature(&self, what: &Decision) -> Result<()> {
        what.statement.as_ref().map_or(Ok(()), |statement| {
            commit::replace_file(&self.revocation_marker(statement), statement)
        })
    }

    /// Lets these unsigned records count, in the workspace of this id.
    pub fn vouch_for_records(
        &self,
        id: &WorkspaceId,
        records: impl Iterator<Item = Digest>,
    ) -> Result<()> {
        let mut lines: Vec<_> = self
            .vouched
            .iter()
            .cloned()
            .chain(records)
            .map(|digest| format!("{digest}\n"))
            .collect();
        lines.sort();
        commit::replace_file(&self.folder.join(VOUCHED).join(&**id), lines.concat())
    }
}
