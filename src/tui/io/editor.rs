//! Runs the operator's editor: for a note, a deliverable or a contract, or to look at a cited line.
//!
//! Two kinds of error are kept apart. An `io::Error` is the terminal's, and ends the console. An
//! [`Error`] is the editor's or the edited text's, and is shown to the operator.

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitStatus;
use std::{fs, io};

use tempfile::TempDir;
use tokio::process::Command;

use super::EventLoop;
use super::jobs::run_submit_job;
use super::signals::{self, CaughtSignal, SuspendScope};
use crate::base::error::{Error, IoResultExt, Result};
use crate::base::phrase::say;
use crate::base::read;
use crate::decision::operator_edit::save_operator_edit;
use crate::document::contract::Contract;
use crate::queue::bundle::BundleFile;
use crate::queue::context::Context;
use crate::queue::task::load::CONTRACT_FILE;
use crate::task::submit::{Submission, preview_contract};
use crate::tui::message::{AppMessage, JobOutcome, LoadedAttempt};

/// Text that has come back from the editor.
struct EditedCopy {
    text: String,
    /// The private folder that holds the edited file. Dropping this deletes it.
    folder: TempDir,
}

impl EventLoop {
    pub(super) async fn open_in_editor(&mut self, path: &Path, line: usize) -> io::Result<()> {
        let path = self.ctx.workspace.abs(path);
        if let Err(error) = self.run_editor(&path, line).await? {
            self.sender.send(AppMessage::JobFinished(Err(error)));
        }
        Ok(())
    }

    pub(super) async fn edit_note(&mut self, text: &str) -> io::Result<()> {
        let message = match self.edit_temp_copy("note.md", text).await? {
            Ok(copy) => AppMessage::NoteEdited(copy.text),
            Err(error) => AppMessage::JobFinished(Err(error)),
        };
        self.sender.send(message);
        Ok(())
    }

    /// Edits a copy of a deliverable, and saves the result as a new revision.
    pub(super) async fn edit_file(
        &mut self,
        loaded: &LoadedAttempt,
        file: &BundleFile,
        text: &str,
    ) -> io::Result<()> {
        let edited = self.edit_temp_copy(file.listed.file_name(), text).await?;
        let outcome = edited.and_then(|copy| save_edited_file(&self.ctx, loaded, file, text, copy));
        self.sender.send(AppMessage::JobFinished(outcome));
        Ok(())
    }

    /// Edits the contract that `submission` would have, and submits the result.
    pub(super) async fn edit_contract(&mut self, submission: &Submission) -> io::Result<()> {
        let edited = match preview_contract(&self.ctx, submission) {
            Ok(contract) => {
                self.edit_temp_copy(CONTRACT_FILE, &contract.to_yaml())
                    .await?
            }
            Err(error) => Err(error),
        };
        let outcome = edited.and_then(|copy| submit_edited_contract(&self.ctx, copy));
        self.sender.send(AppMessage::JobFinished(outcome));
        Ok(())
    }

    /// Edits `text` as a file called `name` in a private folder.
    async fn edit_temp_copy(&mut self, name: &str, text: &str) -> io::Result<Result<EditedCopy>> {
        let folder = match write_temp_copy(name, text).at(Path::new(name)) {
            Ok(folder) => folder,
            Err(error) => return Ok(Err(error)),
        };
        let path = folder.path().join(name);
        let editor_result = self.run_editor(&path, 1).await?;

        match editor_result.and_then(|()| read_edited_text(&path, name)) {
            Ok(text) => Ok(Ok(EditedCopy { text, folder })),
            Err(error) => {
                let was_changed = fs::read(&path).is_ok_and(|bytes| bytes != text.as_bytes());
                if was_changed {
                    Ok(Err(keep_edits_on_error(error, folder)))
                } else {
                    Ok(Err(error))
                }
            }
        }
    }

    /// Lends the terminal to the editor until it exits.
    async fn run_editor(&mut self, path: &Path, line: usize) -> io::Result<Result<()>> {
        self.release_terminal();
        let exit = self.spawn_editor_and_wait(path, line).await;
        if !self.closing {
            self.reclaim_terminal()?;
        }

        let cause = match exit {
            Ok(status) if status.success() => return Ok(Ok(())),
            Ok(status) => status.to_string(),
            Err(error) => error.to_string(),
        };
        let message = say!("error.editor", editor = &self.editor, cause = cause);
        Ok(Err(Error::invalid(message)))
    }

    async fn spawn_editor_and_wait(&mut self, path: &Path, line: usize) -> io::Result<ExitStatus> {
        let words = shlex::split(&self.editor).unwrap_or_default();
        let program = words.first().unwrap_or(&self.editor);
        let mut child = Command::new(program)
            .args(words.iter().skip(1))
            .args(editor_args(program, path, line))
            .spawn()?;
        loop {
            tokio::select! {
                biased;
                signal = self.signals.next() => match signal {
                    CaughtSignal::Terminate => self.closing = true,
                    CaughtSignal::Suspend => signals::suspend_process(SuspendScope::ThisProcess),
                    // These signals are meant for the editor.
                    CaughtSignal::Interrupt | CaughtSignal::Resize => {}
                },
                status = child.wait() => return status,
            }
        }
    }
}

fn write_temp_copy(name: &str, text: &str) -> io::Result<TempDir> {
    let folder = TempDir::with_prefix("sophie-")?;
    fs::write(folder.path().join(name), text)?;
    Ok(folder)
}

/// A file that the operator has deleted counts as empty.
fn read_edited_text(path: &Path, name: &str) -> Result<String> {
    let text = read::read_text(path).map_err(|error| error.in_file(name))?;
    Ok(text.unwrap_or_default())
}

/// Saves nothing if the copy is empty or unchanged.
fn save_edited_file(
    ctx: &Context,
    loaded: &LoadedAttempt,
    file: &BundleFile,
    original: &str,
    copy: EditedCopy,
) -> Result<JobOutcome> {
    if copy.text.trim().is_empty() || copy.text.trim_end() == original.trim_end() {
        return Ok(JobOutcome::Notice(say!("notice.unedited")));
    }
    match save_operator_edit(ctx, &loaded.detail, file, &copy.text) {
        Ok(id) => Ok(JobOutcome::Revised(
            id.clone(),
            say!("notice.edited", id = id),
        )),
        Err(error) => Err(keep_edits_on_error(error, copy.folder)),
    }
}

/// Submits nothing if the copy is empty.
fn submit_edited_contract(ctx: &Context, copy: EditedCopy) -> Result<JobOutcome> {
    if copy.text.trim().is_empty() {
        return Ok(JobOutcome::Notice(say!("notice.unedited")));
    }
    submit_contract_text(ctx, &copy.text).map_err(|error| keep_edits_on_error(error, copy.folder))
}

fn submit_contract_text(ctx: &Context, text: &str) -> Result<JobOutcome> {
    let contract = Contract::parse(text).map_err(|error| error.in_file(CONTRACT_FILE))?;
    let submission = Submission {
        contract,
        ..Submission::default()
    };
    run_submit_job(ctx, &submission)
}

/// Keeps the folder and names it in the error, so that what the operator typed is never lost.
fn keep_edits_on_error(error: Error, folder: TempDir) -> Error {
    let path = folder.keep();
    Error::refused(say!(
        "error.edit_kept",
        why = error.cause,
        folder = path.display()
    ))
}

/// Returns the arguments that make `program` open `path` at `line`.
fn editor_args(program: &str, path: &Path, line: usize) -> Vec<OsString> {
    if line <= 1 {
        return vec![path.into()];
    }
    let mut path_with_line = path.as_os_str().to_owned();
    path_with_line.push(format!(":{line}"));
    match program.rsplit('/').next().unwrap_or_default() {
        "code" | "codium" | "cursor" => vec!["--goto".into(), path_with_line],
        "hx" | "subl" | "zed" => vec![path_with_line],
        _ => vec![format!("+{line}").into(), path.into()],
    }
}
