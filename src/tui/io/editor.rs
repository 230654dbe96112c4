//! The operator's editor: for a note, for mending a deliverable, and for looking at a cited line.

use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;
use std::{fs, io};

use tempfile::TempDir;
use tokio::process::Command;

use super::EventLoop;
use super::signals::{self, CaughtSignal};
use crate::base::error::{Error, IoResultExt, Result};
use crate::base::phrase::say;
use crate::base::read;
use crate::decision::operator_edit::save_operator_edit;
use crate::document::contract::Contract;
use crate::queue::bundle::BundleFile;
use crate::queue::task::load::CONTRACT_FILE;
use crate::task::submit::{Submission, preview_contract};
use crate::tui::message::{AppMessage, JobOutcome, LoadedAttempt};

impl EventLoop {
    pub(super) async fn open_in_editor(&mut self, path: &Path, line: usize) -> io::Result<()> {
        if let Err(error) = self.run_editor(&self.ctx.workspace.abs(path), line).await? {
            self.sender.send(AppMessage::JobFinished(Err(error)));
        }
        Ok(())
    }

    pub(super) async fn edit_note(&mut self, text: &str) -> io::Result<()> {
        let edited = self.edit_temp_copy("note.md", text).await?;
        self.sender.send(edited.map_or_else(
            |error| AppMessage::JobFinished(Err(error)),
            |(text, _)| AppMessage::NoteEdited(text),
        ));
        Ok(())
    }

    pub(super) async fn edit_file(
        &mut self,
        loaded: Arc<LoadedAttempt>,
        file: Box<BundleFile>,
        text: &str,
    ) -> io::Result<()> {
        let edited = self.edit_temp_copy(file.listed.file_name(), text).await?;
        let done = edited.and_then(|(edited, copy)| {
            if edited.trim().is_empty() || edited.trim_end() == text.trim_end() {
                return Ok(JobOutcome::Notice(say!("notice.unedited")));
            }
            match save_operator_edit(&self.ctx, &loaded.detail, &file, &edited) {
                Ok(id) => Ok(JobOutcome::Revised(
                    id.clone(),
                    say!("notice.edited", id = id),
                )),
                Err(error) => Err(keep_edits_on_error(error, copy)),
            }
        });
        self.sender.send(AppMessage::JobFinished(done));
        Ok(())
    }

    /// An empty file submits nothing.
    pub(super) async fn edit_contract(&mut self, submission: &Submission) -> io::Result<()> {
        let edited = match preview_contract(&self.ctx, submission) {
            Ok(contract) => {
                self.edit_temp_copy(CONTRACT_FILE, &contract.to_yaml())
                    .await?
            }
            Err(error) => Err(error),
        };
        let done = edited.and_then(|(text, copy)| {
            if text.trim().is_empty() {
                return Ok(JobOutcome::Notice(say!("notice.unedited")));
            }
            let contract =
                Contract::parse(&text).map_err(|error| Error::from(error.in_file(CONTRACT_FILE)));
            contract
                .and_then(|contract| {
                    super::jobs::run_submit_job(
                        &self.ctx,
                        &Submission {
                            contract,
                            ..Submission::default()
                        },
                    )
                })
                .map_err(|error| keep_edits_on_error(error, copy))
        });
        self.sender.send(AppMessage::JobFinished(done));
        Ok(())
    }

    /// Edits `text` in a private folder, which goes when it is dropped.
    async fn edit_temp_copy(
        &mut self,
        name: &str,
        text: &str,
    ) -> io::Result<Result<(String, TempDir)>> {
        let written = TempDir::with_prefix("sophie-")
            .and_then(|folder| fs::write(folder.path().join(name), text).map(|()| folder));
        let folder = match written.at(Path::new(name)) {
            Ok(folder) => folder,
            Err(error) => return Ok(Err(error)),
        };
        let path = folder.path().join(name);
        Ok(
            match self.run_editor(&path, 1).await?.and_then(|()| {
                Ok(read::read_text(&path)
                    .map_err(|error| error.in_file(name))?
                    .unwrap_or_default())
            }) {
                Ok(text) => Ok((text, folder)),
                Err(error) if fs::read(&path).is_ok_and(|now| now != text.as_bytes()) => {
                    Err(keep_edits_on_error(error, folder))
                }
                Err(error) => Err(error),
            },
        )
    }

    /// The outer error is the terminal's, and ends the console. The inner one is the editor's.
    async fn run_editor(&mut self, path: &Path, line: usize) -> io::Result<Result<()>> {
        let editor = self.editor.clone();
        let failed = |cause: String| {
            Err(Error::invalid(say!(
                "error.editor",
                editor = &editor,
                cause = cause
            )))
        };
        let words = shlex::split(&editor).unwrap_or_default();
        let program = words.first().unwrap_or(&editor);
        self.release_terminal();
        let ended = match Command::new(program)
            .args(words.iter().skip(1))
            .args(editor_args(program, path, line))
            .spawn()
        {
            Ok(mut child) => loop {
                tokio::select! {
                    biased;
                    caught = self.signals.next() => match caught {
                        CaughtSignal::Terminate => self.closing = true,
                        CaughtSignal::Suspend => signals::suspend_process(false),
                        // These are meant for the editor.
                        CaughtSignal::Interrupt | CaughtSignal::Resize => {}
                    },
                    status = child.wait() => break status,
                }
            },
            Err(error) => Err(error),
        };
        if !self.closing {
            self.reclaim_terminal()?;
        }
        Ok(match ended {
            Ok(status) if status.success() => Ok(()),
            Ok(status) => failed(status.to_string()),
            Err(error) => failed(error.to_string()),
        })
    }
}

/// What the operator typed is never thrown away.
fn keep_edits_on_error(error: Error, copy: TempDir) -> Error {
    Error::refused(say!(
        "error.edit_kept",
        why = error.cause,
        folder = copy.keep().display()
    ))
}

/// How each editor is told of a line.
fn editor_args(program: &str, path: &Path, line: usize) -> Vec<OsString> {
    let mut with_line = path.as_os_str().to_owned();
    with_line.push(format!(":{line}"));
    match program.rsplit('/').next().unwrap_or_default() {
        _ if line <= 1 => vec![path.into()],
        "code" | "codium" | "cursor" => vec!["--goto".into(), with_line],
        "hx" | "subl" | "zed" => vec![with_line],
        _ => vec![format!("+{line}").into(), path.into()],
    }
}
