//! Whether it was the sandbox that refused a worker something, and which setting would allow it.

use std::path::{Path, PathBuf};

use rustix::fs::{Access, access};

use super::SandboxRules;
use super::denial_lines::PermissionComplaint;
use super::grants::{find_guarded_overlap, resolve_symlinks};
use crate::base::id::RunnerName;
use crate::base::phrase::{Phrase, say};
use crate::config::agent_homes;

/// It changes no attempt's state, since it rests on what the worker has printed.
pub struct SandboxDenial {
    pub message: String,
    /// Otherwise it is worth telling only as a reason why the attempt has failed.
    pub is_certain: bool,
}

/// What it takes to write a runner's `writable` line.
#[derive(Debug)]
pub struct DenialAdvisor {
    pub runner: RunnerName,
    /// The line's present entries, as they are written.
    pub writable_entries: Vec<String>,
    pub workspace: PathBuf,
    pub guarded: Vec<PathBuf>,
}

impl DenialAdvisor {
    /// Explains the latest complaint that the rules account for, and says whether that is certain. A relative path is
    /// taken to start in `dir`.
    pub fn explain(
        &self,
        rules: &SandboxRules,
        dir: &Path,
        complaints: &[PermissionComplaint],
    ) -> Option<(Phrase, bool)> {
        for is_error in [true, false] {
            let of_kind = complaints
                .iter()
                .filter(|complaint| complaint.is_error == is_error);
            let mut paths = of_kind.filter_map(|complaint| complaint.path.as_ref());
            if let Some(said) = paths.find_map(|path| {
                self.explain_path(
                    rules,
                    &resolve_symlinks(&agent_homes::expand_path(path, dir)),
                )
            }) {
                return Some((said, is_error));
            }
        }
        if complaints.is_empty() || complaints.iter().any(|complaint| complaint.path.is_some()) {
            return None;
        }
        Some((
            say!(
                "sandbox.perhaps_denied",
                table = self.settings_table(),
                line = self.writable_line(Path::new("PATH"))
            ),
            false,
        ))
    }

    /// None if the sandbox allows the path, or if the user could not write it either.
    fn explain_path(&self, rules: &SandboxRules, path: &Path) -> Option<Phrase> {
        if rules.hidden.iter().any(|hidden| path.starts_with(hidden)) {
            return Some(say!("sandbox.denied_key", path = path.display()));
        }
        let is_allowed = rules
            .writable
            .iter()
            .chain(&rules.linkless)
            .any(|folder| path.starts_with(resolve_symlinks(folder)));
        let existing = path.ancestors().find(|above| above.exists())?;
        let is_of_another_machine = existing.parent().is_none() && path.parent() != Some(existing);
        if is_allowed || is_of_another_machine || path.starts_with("/proc") {
            return None;
        }
        access(existing, Access::WRITE_OK).ok()?;

        // To replace or remove a file takes the right to its folder.
        let folder = if existing.is_file() {
            existing.parent()?
        } else {
            existing
        };
        let narrowest = path
            .ancestors()
            .find(|above| above.parent() == Some(existing))
            .unwrap_or(path);
        let Some(entry) = [folder, narrowest]
            .into_iter()
            .find(|entry| find_guarded_overlap(entry, &self.guarded).is_none())
        else {
            return Some(say!("sandbox.denied_guarded", path = self.as_written(path)));
        };
        let (path, table, line) = (
            self.as_written(path),
            self.settings_table(),
            self.writable_line(entry),
        );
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

    fn writable_line(&self, entry: &Path) -> String {
        let entries: Vec<String> = self
            .writable_entries
            .iter()
            .cloned()
            .chain([self.as_written(entry)])
            .collect();
        format!("writable = {}", toml::Value::from(entries))
    }

    fn as_written(&self, path: &Path) -> String {
        let relative = path
            .strip_prefix(&self.workspace)
            .ok()
            .filter(|rest| !rest.as_os_str().is_empty());
        relative.unwrap_or(path).display().to_string()
    }
}
