//! Finds the artifacts that a response lists.

use std::collections::HashSet;
use std::path::PathBuf;

use super::attempt::Attempt;
use crate::document::header::DiskEntryKind;
use crate::workspace::{PathLookup, Workspace};

/// An artifact that a response lists.
pub struct DeclaredArtifact {
    pub name: String,
    /// The entry as it is written, if a remark has been dropped from it.
    pub original_entry: Option<String>,
    pub lookup: PathLookup,
}

impl Workspace {
    /// The artifacts that an attempt's response lists.
    pub fn declared_artifacts(&self, attempt: &Attempt) -> Vec<DeclaredArtifact> {
        let on_disk = |name: &str| self.kind_on_disk(&self.resolve_artifact(attempt, name));
        let mut declared = Vec::new();
        for entry in attempt
            .parsed_response()
            .iter()
            .flat_map(|response| &response.artifacts)
        {
            match entry.exact_name() {
                Some(name) if attempt.is_answered_by_sophie() => declared.push(DeclaredArtifact {
                    name: name.to_owned(),
                    original_entry: None,
                    lookup: self.resolve_exact(name),
                }),
                _ => {
                    for listed in entry.resolve_names(&on_disk) {
                        let found = self.resolve_artifact(attempt, &listed.name);
                        declared.push(DeclaredArtifact {
                            name: listed.name,
                            original_entry: listed.with_remark,
                            lookup: found,
                        });
                    }
                }
            }
        }
        let mut seen = HashSet::new();
        declared.retain(|artifact| seen.insert(artifact.name.clone()));
        declared
    }

    /// Follows a path that Sophie has listed. Sophie lists a folder by its real name, so a link never stands for one.
    fn resolve_exact(&self, name: &str) -> PathLookup {
        let found = self.resolve(name);
        if self.kind_on_disk(&found) == DiskEntryKind::Folder && self.abs(name).is_symlink() {
            PathLookup::Missing
        } else {
            found
        }
    }

    /// Workers also name an artifact by its place in their own folder or their job's.
    pub fn resolve_artifact(&self, attempt: &Attempt, name: &str) -> PathLookup {
        let own = self.artifacts_dir(&attempt.id);
        let others = [
            Some(own.clone()),
            Some(self.attempt_dir(&attempt.id)),
            attempt.task().map(|id| self.job_dir(id)),
        ];
        let mut found = [PathBuf::new()]
            .into_iter()
            .chain(others.into_iter().flatten())
            .map(|base| self.resolve_in(&base, name));
        // A worker on another machine has made nothing here but what it has delivered.
        let is_made = |found: &PathLookup| match found {
            PathLookup::Inside(path) => attempt.remote_grant().is_none() || path.starts_with(&own),
            PathLookup::Outside => true,
            PathLookup::Missing => false,
        };
        found.find(is_made).unwrap_or(PathLookup::Missing)
    }
}
