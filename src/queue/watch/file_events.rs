//! Watches folders, and turns the system's file events into hints about what to read again.

use std::collections::HashSet;
use std::env;
use std::path::{Path, PathBuf};

use notify::event::{AccessKind, AccessMode, ModifyKind, RenameMode};
use notify::{
    Config, ErrorKind, Event, EventKind, EventKindMask, RecommendedWatcher, RecursiveMode,
    Watcher as _,
};

use crate::base::commit::TEMP_FILE_PREFIX;
use crate::workspace::Workspace;
use crate::workspace::layout::STATE_FILE;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum WatchHint {
    /// Something has happened to this path, which is relative to the workspace.
    Path(PathBuf, FileEventKind),
    /// Events were dropped, so anything may have changed.
    Overflow,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileEventKind {
    /// The file was renamed into place or away, or was removed.
    Moved,
    /// The file was created, or its metadata changed.
    Created,
    /// The file was written to, and may still be open.
    Written,
    /// The file's writer has closed it.
    Closed,
}

/// On Linux each folder gets a watch of its own. Elsewhere one recursive watch on the root is
/// cheap, and adding a watch is not.
const WATCHES_EACH_FOLDER: bool = cfg!(target_os = "linux");

pub struct WorkspaceWatcher {
    root: PathBuf,
    /// None if the system gives no file events.
    system_watcher: Option<RecommendedWatcher>,
    watched: HashSet<PathBuf>,
    /// Why some changes can only be found by polling.
    pub polling_reason: Option<String>,
}

impl WorkspaceWatcher {
    /// `sink` gets each hint, on the watcher's own thread.
    pub fn new(workspace: &Workspace, sink: impl Fn(WatchHint) + Send + 'static) -> Self {
        let mut watcher = Self {
            root: workspace.root().to_owned(),
            system_watcher: None,
            watched: HashSet::new(),
            polling_reason: None,
        };
        if env::var_os("SOPHIE_POLL").is_some() {
            watcher.polling_reason = Some("SOPHIE_POLL".to_owned());
            return watcher;
        }

        let workspace = workspace.clone();
        let attempts_dir = workspace.attempts_dir();
        // Tests set this to imitate a file system that accepts watches and then sends no events.
        let is_silenced = cfg!(test_hooks) && env::var_os("SOPHIE_TEST_SILENT").is_some();
        let handle_event = move |event| {
            if !is_silenced {
                send_hints(event, workspace.root(), &attempts_dir, &sink);
            }
        };
        // Sophie's own reads must raise no events, or each one would cause the next.
        let config =
            Config::default().with_event_kinds(EventKindMask::CORE | EventKindMask::ACCESS_CLOSE);
        match RecommendedWatcher::new(handle_event, config) {
            Ok(system_watcher) => watcher.system_watcher = Some(system_watcher),
            Err(error) => {
                tracing::warn!(%error, "could not start the file watcher");
                watcher.polling_reason = Some(error.to_string());
            }
        }
        watcher
    }

    /// Watches `dir`. Returns whether this started a new watch, in which case earlier changes have
    /// been missed and the folder must be read once more.
    pub fn watch(&mut self, dir: &Path) -> bool {
        let Some(system_watcher) = &mut self.system_watcher else {
            return false;
        };
        let needs_own_watch = WATCHES_EACH_FOLDER || dir.as_os_str().is_empty();
        if !needs_own_watch || self.watched.contains(dir) {
            return false;
        }
        let path = self.root.join(dir);
        if !path.is_dir() {
            return false;
        }

        let mode = if WATCHES_EACH_FOLDER {
            RecursiveMode::NonRecursive
        } else {
            RecursiveMode::Recursive
        };
        if let Err(error) = system_watcher.watch(&path, mode) {
            let is_gone = matches!(error.kind, ErrorKind::PathNotFound) || !path.is_dir();
            if !is_gone {
                // A failed watch is tried again at each scan, so only the first failure is logged.
                if self.polling_reason.is_none() {
                    tracing::warn!(path = %dir.display(), %error, "could not watch a folder");
                }
                self.polling_reason = Some(error.to_string());
            }
            return false;
        }
        self.watched.insert(dir.to_owned())
    }

    pub fn is_watching(&self, dir: &Path) -> bool {
        self.watched.contains(dir)
    }

    pub fn unwatch(&mut self, dir: &Path) {
        let was_watched = self.watched.remove(dir);
        if was_watched && let Some(system_watcher) = &mut self.system_watcher {
            // This fails only where the folder, and with it the watch, is gone already.
            let _ = system_watcher.unwatch(&self.root.join(dir));
        }
    }

    /// Ends the watches on `dir` and below it. A watch follows the folder that it was put on and
    /// not the name, so a folder that has been replaced needs new ones.
    pub fn unwatch_below(&mut self, dir: &Path) {
        let below: Vec<_> = self
            .watched
            .iter()
            .filter(|path| path.starts_with(dir))
            .cloned()
            .collect();
        for path in &below {
            self.unwatch(path);
        }
    }
}

fn send_hints(
    event: notify::Result<Event>,
    root: &Path,
    attempts_dir: &Path,
    sink: &impl Fn(WatchHint),
) {
    let event = match event {
        Ok(event) => event,
        Err(error) => {
            tracing::warn!(%error, "the file watcher failed");
            sink(WatchHint::Overflow);
            return;
        }
    };
    if event.need_rescan() {
        tracing::warn!("the file watcher dropped events");
        sink(WatchHint::Overflow);
        return;
    }

    let Some(kind) = classify_event(event.kind) else {
        return;
    };
    for path in &event.paths {
        if let Ok(path) = path.strip_prefix(root)
            && is_worth_a_hint(path, attempts_dir)
        {
            sink(WatchHint::Path(path.to_owned(), kind));
        }
    }
}

/// Leaves out temporary files and logs. Most events are about those, and each hint wakes a thread.
fn is_worth_a_hint(path: &Path, attempts_dir: &Path) -> bool {
    let name = path.file_name().unwrap_or_default();
    let is_in_attempt_dir = path.parent().and_then(Path::parent) == Some(attempts_dir);
    if is_in_attempt_dir {
        name == STATE_FILE
    } else {
        !name
            .as_encoded_bytes()
            .starts_with(TEMP_FILE_PREFIX.as_bytes())
    }
}

fn classify_event(kind: EventKind) -> Option<FileEventKind> {
    match kind {
        EventKind::Access(AccessKind::Close(AccessMode::Write)) => Some(FileEventKind::Closed),
        EventKind::Access(_) => None,
        // Both ends of a rename have had an event of their own.
        EventKind::Modify(ModifyKind::Name(RenameMode::Both)) => None,
        EventKind::Modify(ModifyKind::Name(_)) | EventKind::Remove(_) => Some(FileEventKind::Moved),
        EventKind::Create(_) | EventKind::Modify(ModifyKind::Metadata(_)) => {
            Some(FileEventKind::Created)
        }
        EventKind::Modify(_) | EventKind::Any | EventKind::Other => Some(FileEventKind::Written),
    }
}
