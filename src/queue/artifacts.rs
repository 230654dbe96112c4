//! Finds on disk the artifacts that a response lists.

use std::collections::HashSet;
use std::path::PathBuf;

use super::attempt::Attempt;
use crate::document::header::DiskEntryKind;
use crate::workspace::{PathLookup, Workspace};

/// An artifact that a response lists.
pub struct DeclaredArtifact {
    pub name: String,
    /// The entry as it is written, if a remark such as `(final)` has been dropped to get `name`.
    pub original_entry: Option<String>,
    pub lookup: PathLookup,
}

impl Workspace {
    /// Looks up each artifact that the attempt's response lists. A name is returned only once.
    pub fn declared_artifacts(&self, attempt: &Attempt) -> Vec<DeclaredArtifact> {
        let Some(response) = attempt.parsed_response() else {
            return Vec::new();
        };
        let kind_on_disk = |name: &str| self.kind_on_disk(&self.resolve_artifact(attempt, name));

        let mut artifacts = Vec::new();
        for entry in &response.artifacts {
            if let Some(name) = entry.exact_name()
                && attempt.is_answered_by_sophie()
            {
                artifacts.push(DeclaredArtifact {
                    name: name.to_owned(),
                    original_entry: None,
                    lookup: self.resolve_listed_by_sophie(name),
                });
                continue;
            }
            for listed in entry.resolve_names(&kind_on_disk) {
                artifacts.push(DeclaredArtifact {
                    lookup: self.resolve_artifact(attempt, &listed.name),
                    name: listed.name,
                    original_entry: listed.original_entry,
                });
            }
        }

        let mut names = HashSet::new();
        artifacts.retain(|artifact| names.insert(artifact.name.clone()));
        artifacts
    }

    /// Follows a path that a worker has written. Workers name an artifact relative to the
    /// workspace, their `artifacts/`, their attempt's folder or their job's, and the first of those
    /// that has it counts.
    pub(super) fn resolve_artifact(&self, attempt: &Attempt, name: &str) -> PathLookup {
        let artifacts_dir = self.artifacts_dir(&attempt.id);
        let mut bases = vec![
            PathBuf::new(),
            artifacts_dir.clone(),
            self.attempt_dir(&attempt.id),
        ];
        if let Some(task) = attempt.task() {
            bases.push(self.job_dir(task));
        }

        let is_remote = attempt.remote_grant().is_some();
        for base in &bases {
            match self.resolve_in(base, name) {
                PathLookup::Missing => {}
                // A worker on another machine has made nothing here but what it has delivered.
                PathLookup::Inside(path) if is_remote && !path.starts_with(&artifacts_dir) => {}
                lookup => return lookup,
            }
        }
        PathLookup::Missing
    }

    /// Follows a path that Sophie has written. Sophie lists a folder by its real name, so a link to
    /// a folder counts as missing.
    fn resolve_listed_by_sophie(&self, name: &str) -> PathLookup {
        let lookup = self.resolve(name);
        if self.kind_on_disk(&lookup) == DiskEntryKind::Folder && self.abs(name).is_symlink() {
            PathLookup::Missing
        } else {
            lookup
        }
    }
}
