//! `signing.toml`, and all else that says whether a decision counts. None of it lies in a workspace.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::{Workspace, commit, homes, identity, personal, read};
use crate::model::decision::{Decision, Record, Trust};
use crate::model::digest::Digest;
use crate::model::error::{Flaw, Problem, Result};
use crate::model::id::WorkspaceId;
use crate::model::phrase::say;
use crate::model::settings;
use crate::model::signers::{Forgery, Signers};
use crate::model::statement::Statement;

pub const SETTINGS: &str = "signing.toml";
pub const SIGNERS: &str = "allowed_signers";
const VOUCHED: &str = "vouched";
const VOID: &str = "void";

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Written {
    pub key: Option<String>,
    pub signers: Option<String>,
    pub owners: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Signing {
    /// None on a machine that only checks.
    pub key: Option<PathBuf>,
    pub signers_file: PathBuf,
    pub signers: Signers,
    /// None until something is signed here.
    pub workspace: Option<WorkspaceId>,
    owners: Vec<String>,
    /// The records from before signing was turned on that a person has vouched for.
    vouched: HashSet<Digest>,
    folder: PathBuf,
    place: Workspace,
}

fn load<T>(path: &Path, parse: impl FnOnce(&str) -> Result<T, Flaw>) -> Result<Option<T>, Problem> {
    read::parsed(path, parse).map_err(|flaw| flaw.in_file(path))
}

pub fn read_signers(path: &Path) -> Result<Signers, Problem> {
    load(path, |text| Signers::read(text, &jiff::tz::TimeZone::system()))?
        .ok_or_else(|| Flaw::from(say!("problem.no_signers")).in_file(path))
}

/// Stands for a record at its place in its hold's history.
pub fn fingerprint(number: u32, record: &Record) -> Digest {
    Digest::of(serde_json::json!([number, record]).to_string())
}

impl Signing {
    /// `stated` is the id that the workspace gives itself.
    pub fn load(workspace: &Workspace, stated: Option<WorkspaceId>) -> Result<Option<Self>, Problem> {
        let Ok(folder) = personal::folder() else { return Ok(None) };
        let file = folder.join(SETTINGS);
        let Some(Written { key, signers, owners }) = load(&file, settings::read)? else { return Ok(None) };
        let signers_file = homes::expanded(signers.as_deref().unwrap_or(SIGNERS), &folder);
        let key = key.map(|key| homes::expanded(&key, &folder));
        let is_inside = |path: &&PathBuf| path.canonicalize().is_ok_and(|real| real.starts_with(workspace.root()));
        if let Some(path) = [&file, &signers_file].into_iter().chain(&key).find(is_inside) {
            return Err(Flaw::from(say!("problem.signing_inside")).in_file(path));
        }
        let signers = read_signers(&signers_file)?;
        if let Some(name) = owners.iter().find(|name| !signers.0.iter().any(|signer| signer.may_sign_as(name))) {
            return Err(
                Flaw::from(say!("problem.unknown_owner", name = name, path = signers_file.display())).in_file(file)
            );
        }
        let id = identity::pinned(workspace)?.or(stated);
        let digests = |text: &str| Ok(text.lines().map(Digest::parse).collect());
        let vouched = id.as_ref().map(|id| load(&folder.join(VOUCHED).join(&**id), digests)).transpose()?;
        let vouched = vouched.flatten().unwrap_or_default();
        Ok(Some(Self { key, signers_file, signers, workspace: id, owners, vouched, folder, place: workspace.clone() }))
    }

    /// Where no owner is named, every signer is one.
    pub fn is_owner(&self, name: &str) -> bool {
        self.owners.is_empty() || self.owners.iter().any(|owner| owner == name)
    }

    /// The setting may name the public half, for a key that an agent or a token holds.
    pub fn private_key(&self) -> Option<PathBuf> {
        let key = self.key.clone()?;
        Some(if key.extension().is_some_and(|end| end == "pub") { key.with_extension("") } else { key })
    }

    pub fn trust(&self, number: u32, record: &Record, what: &Decision) -> Trust {
        if !self.vouched.is_empty() && self.vouched.contains(&fingerprint(number, record)) {
            return Trust::Taken;
        }
        let Some((statement, signature)) = what.signed() else {
            return Trust::Forged(Forgery::Unsigned);
        };
        // The first signature gives the workspace its id, perhaps after this was loaded.
        let id = self.workspace.clone().or_else(|| identity::pinned(&self.place).ok()?);
        let is_here = id.is_some_and(|id| Statement(statement).is_of(&id, number, record, what));
        match self.signers.check(&record.by, record.at, statement, signature) {
            Err(forgery) => Trust::Forged(forgery),
            Ok(()) if !is_here => Trust::Forged(Forgery::Elsewhere),
            Ok(()) if self.void_mark(statement).try_exists().unwrap_or(true) => Trust::Forged(Forgery::Revived),
            Ok(()) => Trust::Signed { owner: self.is_owner(&record.by) },
        }
    }

    fn void_mark(&self, statement: &str) -> PathBuf {
        self.folder.join(VOID).join(Digest::of(statement).to_string())
    }

    /// Deleting the record of an undo must not bring the decision back.
    pub fn void(&self, what: &Decision) -> Result<()> {
        what.statement.as_ref().map_or(Ok(()), |statement| commit::replace(&self.void_mark(statement), statement))
    }

    /// Lets these unsigned records count, in the workspace of this id.
    pub fn vouch(&self, id: &WorkspaceId, records: impl Iterator<Item = Digest>) -> Result<()> {
        let mut lines: Vec<_> =
            self.vouched.iter().cloned().chain(records).map(|digest| format!("{digest}\n")).collect();
        lines.sort();
        commit::replace(&self.folder.join(VOUCHED).join(&**id), lines.concat())
    }
}
