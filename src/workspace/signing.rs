//! Loads `signing.toml`, and judges whether a decision's signature counts.
//!
//! Every file that the judgement rests on lies outside the workspace, out of a worker's reach.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use jiff::tz::TimeZone;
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
/// This folder has a file for each workspace id, with the fingerprints of its vouched records.
const VOUCHED_DIR: &str = "vouched";
/// This folder has a file for each signed statement that has been revoked.
const REVOKED_DIR: &str = "void";

/// `signing.toml` as it is written.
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
    /// The fingerprints of the records from before signing was turned on that a person has vouched
    /// for.
    vouched: HashSet<Digest>,
    config_dir: PathBuf,
    workspace: Workspace,
}

impl SigningConfig {
    /// Returns a text that differs whenever a decision's signature could be judged otherwise.
    pub fn trust_summary(&self) -> String {
        let mut vouched: Vec<String> = self.vouched.iter().map(Digest::to_string).collect();
        vouched.sort();
        format!(
            "{:?}",
            (&self.signers, &self.workspace_id, &self.owners, vouched)
        )
    }

    /// Returns None if the user has not turned signing on. `declared_id` is the id that the
    /// workspace gives itself.
    pub fn load(
        workspace: &Workspace,
        declared_id: Option<WorkspaceId>,
    ) -> Result<Option<Self>, FileProblem> {
        let Ok(config_dir) = personal::user_config_dir() else {
            return Ok(None);
        };
        let settings_file = config_dir.join(SIGNING_SETTINGS_FILE);
        let Some(SigningSettings {
            key,
            signers,
            owners,
        }) = read_user_file(&settings_file, settings::parse_toml)?
        else {
            return Ok(None);
        };

        let signers_name = signers.as_deref().unwrap_or(ALLOWED_SIGNERS_FILE);
        let signers_file = agent_homes::expand_path(signers_name, &config_dir);
        let key = key.map(|key| agent_homes::expand_path(&key, &config_dir));
        require_outside(workspace, &settings_file)?;
        require_outside(workspace, &signers_file)?;
        if let Some(key) = &key {
            require_outside(workspace, key)?;
        }

        let signers = read_signers(&signers_file)?;
        for name in &owners {
            if !signers.0.iter().any(|signer| signer.may_sign_as(name)) {
                let cause = say!(
                    "problem.unknown_owner",
                    name = name,
                    path = signers_file.display()
                );
                return Err(ParseError::from(cause).in_file(settings_file));
            }
        }

        let workspace_id = identity::read_pinned_id(workspace)?.or(declared_id);
        let vouched = match &workspace_id {
            Some(id) => read_vouched(&vouched_file(&config_dir, id))?,
            None => HashSet::new(),
        };
        Ok(Some(Self {
            key,
            signers_file,
            signers,
            workspace_id,
            owners,
            vouched,
            config_dir,
            workspace: workspace.clone(),
        }))
    }

    /// Where no owner is named, every signer is an owner.
    pub fn is_owner(&self, name: &str) -> bool {
        self.owners.is_empty() || self.owners.iter().any(|owner| owner == name)
    }

    /// Returns the path of the private key. The setting may name the public half instead, for a key
    /// that an SSH agent or a hardware token holds.
    pub fn private_key(&self) -> Option<PathBuf> {
        let key = self.key.as_ref()?;
        if key.extension().is_some_and(|extension| extension == "pub") {
            Some(key.with_extension(""))
        } else {
            Some(key.clone())
        }
    }

    /// Judges the `decision` in `record`, which has this `number` in its hold's history.
    pub fn check_trust(
        &self,
        number: u32,
        record: &HoldRecord,
        decision: &Decision,
    ) -> SignatureTrust {
        if !self.vouched.is_empty() && self.vouched.contains(&record_fingerprint(number, record)) {
            return SignatureTrust::Assumed;
        }
        let Some((statement, signature)) = decision.statement_and_signature() else {
            return SignatureTrust::Forged(ForgeryKind::Unsigned);
        };
        if let Err(forgery) = self
            .signers
            .verify(&record.by, record.at, statement, signature)
        {
            return SignatureTrust::Forged(forgery);
        }

        let is_for_this_record = self.current_workspace_id().is_some_and(|id| {
            DecisionStatement(statement).matches_record(&id, number, record, decision)
        });
        if !is_for_this_record {
            return SignatureTrust::Forged(ForgeryKind::Elsewhere);
        }

        // A marker that cannot be looked for is taken to be there.
        let is_revoked = self
            .revocation_marker(statement)
            .try_exists()
            .unwrap_or(true);
        if is_revoked {
            return SignatureTrust::Forged(ForgeryKind::Revived);
        }
        SignatureTrust::Signed {
            owner: self.is_owner(&record.by),
        }
    }

    /// Notes outside the workspace that a signed decision is void, so that deleting the record of
    /// its undo does not bring it back.
    pub fn revoke_signature(&self, decision: &Decision) -> Result<()> {
        match &decision.statement {
            Some(statement) => commit::replace_file(&self.revocation_marker(statement), statement),
            None => Ok(()),
        }
    }

    /// Lets the unsigned records with these fingerprints count, in the workspace of this id.
    pub fn vouch_for_records(
        &self,
        id: &WorkspaceId,
        records: impl Iterator<Item = Digest>,
    ) -> Result<()> {
        let fingerprints = self.vouched.iter().cloned().chain(records);
        let mut lines: Vec<_> = fingerprints.map(|digest| format!("{digest}\n")).collect();
        lines.sort();
        commit::replace_file(&vouched_file(&self.config_dir, id), lines.concat())
    }

    /// The first signature gives the workspace its id, perhaps after these settings were loaded.
    fn current_workspace_id(&self) -> Option<WorkspaceId> {
        match &self.workspace_id {
            Some(id) => Some(id.clone()),
            None => identity::read_pinned_id(&self.workspace).ok()?,
        }
    }

    fn revocation_marker(&self, statement: &str) -> PathBuf {
        let name = Digest::from_content(statement).to_string();
        self.config_dir.join(REVOKED_DIR).join(name)
    }
}

/// Reads an `allowed_signers` file, which must exist.
pub fn read_signers(path: &Path) -> Result<AllowedSigners, FileProblem> {
    let signers = read_user_file(path, |text| {
        AllowedSigners::parse(text, &TimeZone::system())
    })?;
    signers.ok_or_else(|| ParseError::from(say!("problem.no_signers")).in_file(path))
}

/// Returns a hash that identifies a record at its place in its hold's history.
pub fn record_fingerprint(number: u32, record: &HoldRecord) -> Digest {
    Digest::from_content(serde_json::json!([number, record]).to_string())
}

fn require_outside(workspace: &Workspace, path: &Path) -> Result<(), FileProblem> {
    if path
        .canonicalize()
        .is_ok_and(|real| real.starts_with(workspace.root()))
    {
        return Err(ParseError::from(say!("problem.signing_inside")).in_file(path));
    }
    Ok(())
}

fn vouched_file(config_dir: &Path, id: &WorkspaceId) -> PathBuf {
    config_dir.join(VOUCHED_DIR).join(&**id)
}

fn read_vouched(path: &Path) -> Result<HashSet<Digest>, FileProblem> {
    let fingerprints = read_user_file(path, |text| Ok(text.lines().map(Digest::parse).collect()))?;
    Ok(fingerprints.unwrap_or_default())
}

/// Reads a file by its absolute path. Returns None if there is no such file.
fn read_user_file<T>(
    path: &Path,
    parse: impl FnOnce(&str) -> Result<T, ParseError>,
) -> Result<Option<T>, FileProblem> {
    read::read_parsed(path, parse).map_err(|error| error.in_file(path))
}
