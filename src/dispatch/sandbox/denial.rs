//! Whether it was the sandbox that refused a worker something, and which setting would allow it.

use std::path::{Path, PathBuf};

use rustix::fs::{Access, access};

use super::Rules;
use super::complaints::Complaint;
use super::grants::{overlap, real};
use crate::model::id::RunnerName;
use crate::model::phrase::{Phrase, say};
use crate::store::homes;

/// It changes no attempt's state, since it rests on what the worker has printed.
pub struct Denial {
    pub said: String,
    /// Otherwise it is worth telling only as a reason why the attempt has failed.
    pub is_certain: bool,
}

/// What it takes to write a runner's `writable` line.
#[derive(Debug)]
pub struct Advisor {
    pub runner: RunnerName,
    /// The line's present entries, as they are written.
    pub listed: Vec<String>,
    pub workspace: PathBuf,
    pub guarded: Vec<PathBuf>,
}

impl Advisor {
    /// Explains the latest complaint that the rules account for, and says whether that is certain. A relative path is
    /// taken to start in `dir`.
    pub fn explain(&self, rules: &Rules, dir: &Path, complaints: &[Complaint]) -> Option<(Phrase, bool)> {
        for is_error in [true, false] {
            let of_kind = complaints.iter().filter(|complaint| complaint.is_error == is_error);
            let mut paths = of_kind.filter_map(|complaint| complaint.path.as_ref());
            if let Some(said) = paths.find_map(|path| self.of_path(rules, &real(&homes::expanded(path, dir)))) {
                return Some((said, is_error));
            }
        }
        if complaints.is_empty() || complaints.iter().any(|complaint| complaint.path.is_some()) {
            return None;
        }
        Some((say!("sandbox.perhaps_denied", table = self.table(), line = self.line(Path::new("PATH"))), false))
    }

    /// None if the sandbox allows the path, or if the user could not write it either.
    fn of_path(&self, rules: &Rules, path: &Path) -> Option<Phrase> {
        if rules.hidden.iter().any(|hidden| path.starts_with(hidden)) {
            return Some(say!("sandbox.denied_key", path = path.display()));
        }
        let is_allowed = rules.writable.iter().chain(&rules.linkless).any(|folder| path.starts_with(real(folder)));
        let existing = path.ancestors().find(|above| above.exists())?;
        let is_of_another_machine = existing.parent().is_none() && path.parent() != Some(existing);
        if is_allowed || is_of_another_machine || path.starts_with("/proc") {
            return None;
        }
        access(existing, Access::WRITE_OK).ok()?;

        // To replace or remove a file takes the right to its folder.
        let folder = if existing.is_file() { existing.parent()? } else { existing };
        let narrowest = path.ancestors().find(|above| above.parent() == Some(existing)).unwrap_or(path);
        let Some(entry) = [folder, narrowest].into_iter().find(|entry| overlap(entry, &self.guarded).is_none()) else {
            return Some(say!("sandbox.denied_guarded", path = self.as_written(path)));
        };
        let (path, table, line) = (self.as_written(path), self.table(), self.line(entry));
        if entry.exists() {
            return Some(say!("sandbox.denied", path = path, table = table, line = line));
        }
        Some(say!("sandbox.denied_new", path = path, table = table, line = line, entry = self.as_written(entry)))
    }

    fn table(&self) -> String {
        let is_bare_key = self.runner.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_'));
        if is_bare_key { format!("[runners.{}]", self.runner) } else { format!("[runners.\"{}\"]", self.runner) }
    }

    fn line(&self, entry: &Path) -> String {
        let entries: Vec<String> = self.listed.iter().cloned().chain([self.as_written(entry)]).collect();
        format!("writable = {}", toml::Value::from(entries))
    }

    fn as_written(&self, path: &Path) -> String {
        let relative = path.strip_prefix(&self.workspace).ok().filter(|rest| !rest.as_os_str().is_empty());
        relative.unwrap_or(path).display().to_string()
    }
}
