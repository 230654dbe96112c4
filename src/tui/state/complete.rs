//! Completes `@path` with Tab, in a new task, an answer and a rework's note.

use super::{App, Overlay};
use crate::tui::field::TextField;
use crate::tui::message::{AppEffect, ConsoleJob};

#[derive(Default)]
pub struct PathCompletion {
    /// Whether the paths are being listed. Keys wait meanwhile.
    pub is_pending: bool,
    /// The paths to choose from, until the next key. This is `None` if there is nothing to say, and
    /// empty if no path matches.
    pub choices: Option<Vec<String>>,
}

impl App {
    pub(super) fn start_path_completion(&mut self) {
        let Some(field) = self.field_with_paths() else {
            return;
        };
        let line = field.line_before_caret();
        if let Some(mention) = open_mention(&line) {
            let typed = mention.trim_start_matches(['@', '"']).to_owned();
            self.completion.is_pending = true;
            self.push_effect(AppEffect::RunJob(ConsoleJob::CompletePath(typed)));
        }
    }

    pub(super) fn finish_path_completion(&mut self, paths: Vec<String>) {
        self.completion.is_pending = false;
        let Some(field) = self.field_with_paths() else {
            return;
        };
        let line = field.line_before_caret();
        if let Some(mention) = open_mention(&line)
            && let Some(completed) = completed_mention(&paths)
            && completed.chars().count() >= mention.chars().count()
        {
            field.replace_before_caret(mention, &completed);
        }
        if paths.len() != 1 {
            self.completion.choices = Some(paths);
        }
        self.update_routing_preview();
    }

    fn field_with_paths(&mut self) -> Option<&mut TextField> {
        match self.overlay.as_mut()? {
            Overlay::NewTask(dialog) => Some(&mut dialog.field),
            Overlay::Decision(dialog) if dialog.verb.may_add_sources() => Some(&mut dialog.field),
            _ => None,
        }
    }
}

/// Returns the `@path` or the `@"path with spaces` that `line` ends in.
fn open_mention(line: &str) -> Option<&str> {
    let (before, _) = line.rsplit_once('@')?;
    let mention = &line[before.len()..];
    let is_open = match mention.strip_prefix("@\"") {
        Some(quoted) => !quoted.contains('"'),
        None => !mention.contains(char::is_whitespace),
    };
    let starts_word = !before.ends_with(char::is_alphanumeric);
    if is_open && starts_word {
        Some(mention)
    } else {
        None
    }
}

/// Returns the mention of all that `paths` have in common. That of a single file is closed.
fn completed_mention(paths: &[String]) -> Option<String> {
    let mut shared = paths.first()?.clone();
    while !paths.iter().all(|path| path.starts_with(&shared)) {
        shared.pop();
    }
    let is_one_file = paths.len() == 1 && !shared.ends_with('/');
    let quote = if shared.contains(' ') { "\"" } else { "" };
    if is_one_file {
        Some(format!("@{quote}{shared}{quote} "))
    } else {
        Some(format!("@{quote}{shared}"))
    }
}
