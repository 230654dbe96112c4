//! File events, turned into hints about what to read again.

use std::collections::HashSet;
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
    /// Relative to the workspace.
    Path(PathBuf, FileEventKind),
    /// Events were dropped.
    Overflow,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileEventKind {
    /// Renamed into place or away, or removed.
    Moved,
    Created,
    Written,
    Closed,
}

pub struct WorkspaceWatcher {
    root: PathBuf,
    inner: Option<RecommendedWatcher>,
    watched: HashSet<PathBuf>,
    /// Why some changes can only be found by polling.
    pub polling_reason: Option<String>,
}

/// Elsewhere one recursive watch is cheap, and adding a watch is not.
const PER_FOLDER: bool = cfg!(target_os = "linux");

impl WorkspaceWatcher {
    pub fn new(workspace: &Workspace, sink: impl Fn(WatchHint) + Send + 'static) -> Self {
        let root = workspace.root().to_owned();
        let (base, attempts) = (root.clone(), workspace.attempts_dir());
        // Most events are of temporary files and logs, and each hint wakes a thread.
        let matters = move |path: &&Path| {
            let name = path.file_name().unwrap_or_default();
            let is_in_attempt = path.parent().and_then(Path::parent) == Some(&attempts);
            if is_in_attempt {
                name == STATE_FILE
            } else {
                !name
                    .as_encoded_bytes()
                    .starts_with(TEMP_FILE_PREFIX.as_bytes())
            }
        };
        let is_silenced =
            cfg!(debug_assertions) && std::env::var_os("SOPHIE_TEST_SILENT").is_some();
        let handle = move |event: notify::Result<Event>| match event {
            _ if is_silenced => {}
            Ok(event) if !event.need_rescan() => {
                let Some(touch) = touch(event.kind) else {
                    return;
                };
                let paths = event
                    .paths
                    .iter()
                    .filter_map(|path| path.strip_prefix(&base).ok());
                paths
                    .filter(&matters)
                    .for_each(|path| sink(WatchHint::Path(path.to_owned(), touch)));
            }
            _ => sink(WatchHint::Overflow),
        };
        // Sophie's own reads must raise no events, or each one would cause the next.
        let config =
            Config::default().with_event_kinds(EventKindMask::CORE | EventKindMask::ACCESS_CLOSE);
        let inner = match std::env::var_os("SOPHIE_POLL") {
            Some(_) => Err("SOPHIE_POLL".to_owned()),
            None => RecommendedWatcher::new(handle, config).map_err(|error| error.to_string()),
        };
        Self {
            root,
            polling_reason: inner.as_ref().err().cloned(),
            inner: inner.ok(),
            watched: HashSet::new(),
        }
    }

    /// Whether this started a watch, so that the folder must be read once more.
    pub fn watch(&mut self, dir: &Path) -> bool {
        let wanted = PER_FOLDER || dir.as_os_str().is_empty();
        let Some(inner) = self
            .inner
            .as_mut()
            .filter(|_| wanted && !self.watched.contains(dir))
        else {
            return false;
        };
        let mode = if PER_FOLDER {
            RecursiveMode::NonRecursive
        } else {
            RecursiveMode::Recursive
        };
        let path = self.root.join(dir);
        match path.is_dir().then(|| inner.watch(&path, mode)) {
            Some(Ok(())) => self.watched.insert(dir.to_owned()),
            Some(Err(error)) if !matches!(error.kind, ErrorKind::PathNotFound) && path.is_dir() => {
                self.polling_reason = Some(error.to_string());
                false
            }
            _ => false,
        }
    }

    pub fn is_watching(&self, dir: &Path) -> bool {
        self.watched.contains(dir)
    }

    pub fn unwatch(&mut self, dir: &Path) {
        if let Some(inner) = self.inner.as_mut().filter(|_| self.watched.remove(dir)) {
            // It fails only where the folder, and with it the watch, is gone already.
            let _ = inner.unwatch(&self.root.join(dir));
        }
    }

    /// A watch follows the folder it was put on, not the name, so a new folder needs new ones.
    pub fn unwatch_below(&mut self, dir: &Path) {
        let below: Vec<_> = self
            .watched
            .iter()
            .filter(|path| path.starts_with(dir))
            .cloned()
            .collect();
        below.iter().for_each(|path| self.unwatch(path));
    }
}

fn touch(kind: EventKind) -> Option<FileEventKind> {
    match kind {
        EventKind::Access(AccessKind::Close(AccessMode::Write)) => Some(FileEventKind::Closed),
        // Both ends of a rename have had an event of their own.
        EventKind::Access(_) | EventKind::Modify(ModifyKind::Name(RenameMode::Both)) => None,
        EventKind::Modify(ModifyKind::Name(_)) | EventKind::Remove(_) => Some(FileEventKind::Moved),
        EventKind::Create(_) | EventKind::Modify(ModifyKind::Metadata(_)) => {
            Some(FileEventKind::Created)
        }
        EventKind::Modify(_) | EventKind::Any | EventKind::Other => Some(FileEventKind::Written),
    }
}
