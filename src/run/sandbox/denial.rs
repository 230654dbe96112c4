//! Decides whether the sandbox caused a worker's permission error, and which setting would help.

use std::path::{Path, PathBuf};

use rustix::fs::{Access, access};

use super::denial_lines::PermissionComplaint;
use super::guarded::GuardedPaths;
use super::{SandboxRules, resolve_symlinks};
use crate::base::id::RunnerName;
use crate::base::phrase::{Lang, Phrase, say};
use crate::config::agent_homes;

/// An explanation for the operator. It never changes an attempt's state, since it rests only on
/// what the worker has printed.
pub struct SandboxDenial {
    pub message: String,
    /// An uncertain denial is worth showing only as a possible reason why an attempt has failed.
    pub is_certain: bool,
}

/// Suggests the `writable` line that a runner's settings would need.
#[derive(Debug)]
pub struct DenialAdvisor {
    pub runner: RunnerName,
    /// The entries that the line has now, as they are written in the settings.
    pub writable_entries: Vec<String>,
    pub workspace_root: PathBuf,
    pub guarded: GuardedPaths,
}

impl DenialAdvisor {
    /// Explains the first complaint that the rules account for. Errors come before lines that may
    /// only mention one. A relative path is taken to start in `working_dir`.
    pub fn explain(
        &self,
        rules: &SandboxRules,
        working_dir: &Path,
        complaints: &[PermissionComplaint],
        lang: Lang,
    ) -> Option<SandboxDenial> {
        let errors = complaints.iter().filter(|complaint| complaint.is_error);
        let mentions = complaints.iter().filter(|complaint| !complaint.is_error);
        for complaint in errors.chain(mentions) {
            let Some(path) = &complaint.path else {
                continue;
            };
            let path = resolve_symlinks(&agent_homes::expand_path(path, working_dir));
            if let Some(explanation) = self.explain_path(rules, &path) {
                return Some(SandboxDenial {
                    message: explanation.text(lang),
                    is_certain: complaint.is_error,
                });
            }
        }

        // The sandbox remains a suspect only if no complaint names a path that would clear it.
        if complaints.is_empty() || complaints.iter().any(|complaint| complaint.path.is_some()) {
            return None;
        }
        let guess = say!(
            "sandbox.perhaps_denied",
            table = self.settings_table(),
            line = self.writable_line(Path::new("PATH"))
        );
        Some(SandboxDenial {
            message: guess.text(lang),
            is_certain: false,
        })
    }

    /// Returns `None` if the sandbox allows the path, or if the user could not write it either.
    fn explain_path(&self, rules: &SandboxRules, path: &Path) -> Option<Phrase> {
        if rules.hidden.iter().any(|hidden| path.starts_with(hidden)) {
            return Some(say!("sandbox.denied_key", path = path.display()));
        }

        let is_allowed = rules
            .all_writable()
            .any(|folder| path.starts_with(resolve_symlinks(folder)));
        let existing = path.ancestors().find(|ancestor| ancestor.exists())?;
        // If not even the path's top folder exists here, the error came from another machine.
        let is_on_another_machine = existing.parent().is_none() && path.parent() != Some(existing);
        if is_allowed || is_on_another_machine || path.starts_with("/proc") {
            return None;
        }
        if access(existing, Access::WRITE_OK).is_err() {
            return None;
        }
        self.suggest_entry(path, existing)
    }

    /// Says which `writable` entry would allow `path`. `existing` is its longest part that exists.
    fn suggest_entry(&self, path: &Path, existing: &Path) -> Option<Phrase> {
        // To replace or remove a file, a worker needs the right to write its folder.
        let folder = if existing.is_file() {
            existing.parent()?
        } else {
            existing
        };
        let first_missing = path
            .ancestors()
            .find(|ancestor| ancestor.parent() == Some(existing));
        let narrowest = first_missing.unwrap_or(path);

        let path = self.as_written(path);
        let entry = if !self.guarded.overlaps(folder) {
            folder
        } else if !self.guarded.overlaps(narrowest) {
            narrowest
        } else {
            return Some(say!("sandbox.denied_guarded", path = path));
        };

        let table = self.settings_table();
        let line = self.writable_line(entry);
        if entry.exists() {
            return Some(say!(
                "sandbox.denied",
                path = path,
                table = table,
                line = line
            ));
        }
        Some(say!(
            "sandbox.denied_new",
            path = path,
            table = table,
            line = line,
            entry = self.as_written(entry)
        ))
    }

    /// Returns the header of the runner's table in `sophie.toml`, such as `[runners.claude]`.
    fn settings_table(&self) -> String {
        let is_bare_key = self
            .runner
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_'));
        if is_bare_key {
            format!("[runners.{}]", self.runner)
        } else {
            format!("[runners.\"{}\"]", self.runner)
        }
    }

    /// Returns the runner's `writable = [...]` line with `new_entry` added.
    fn writable_line(&self, new_entry: &Path) -> String {
        let mut entries = self.writable_entries.clone();
        entries.push(self.as_written(new_entry));
        format!("writable = {}", toml::Value::from(entries))
    }

    /// Returns the path as the settings would have it: relative if it is inside the workspace.
    fn as_written(&self, path: &Path) -> String {
        match path.strip_prefix(&self.workspace_root) {
            Ok(relative) if !relative.as_os_str().is_empty() => relative.display().to_string(),
            _ => path.display().to_string(),
        }
    }
}
