//! Standard output, standard error and the exit status, for people or as JSON.

use std::fmt::Display;
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::Path;
use std::process::ExitCode;

use serde::Serialize;

use super::environment::wants_no_colour;
use super::json::{PhraseJson, TextJson};
use crate::base::error::{IoResultExt, Result};
use crate::base::json::to_terminal_safe_json;
use crate::base::phrase::{Lang, Phrase, say};
use crate::base::text::escape_for_terminal;
use crate::queue::progress::set_progress_listener;

const STATUS_NO: u8 = 1;
pub const STATUS_FAILED: u8 = 2;
const STATUS_EXPIRED: u8 = 3;

/// The answer of a command that did what it was asked to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CommandOutcome {
    Yes,
    No,
    /// A wait has ended with no answer.
    Expired,
    /// The supervisor has run the command, with this exit status.
    Relayed(u8),
}

impl CommandOutcome {
    pub fn yes_if(condition: bool) -> Self {
        if condition { Self::Yes } else { Self::No }
    }
}

/// Prints in the form and the language that the global flags ask for.
#[derive(Clone, Copy)]
pub struct CliOutput {
    pub json: bool,
    pub lang: Lang,
}

/// A line of standard error under `--json`: `{"error": {…}}` or `{"warning": {…}}`.
#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
enum DiagnosticJson {
    Error(PhraseJson),
    Warning(PhraseJson),
}

impl CliOutput {
    /// Whether a person is reading, and has not asked for no colour.
    pub fn use_colour(self) -> bool {
        io::stdout().is_terminal() && !wants_no_colour()
    }

    /// Has a person at a terminal told how far the reading of a large queue is, on one line.
    pub fn show_queue_progress(self) {
        set_progress_listener(move |percent| {
            if !self.json && io::stderr().is_terminal() {
                let text =
                    percent.map(|percent| say!("header.reading", n = percent).text(self.lang));
                let _ = write!(io::stderr(), "\r\x1b[K{}", text.unwrap_or_default());
            }
        });
    }

    /// Writes to standard output. A reader that has gone away, such as `head`, is no error.
    pub fn write(self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        let mut stdout = BufWriter::new(io::stdout().lock());
        match write(&mut stdout).and_then(|()| stdout.flush()) {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            result => result.at(Path::new("stdout")),
        }
    }

    /// Prints `line` as it is. The caller must have escaped any text that an agent wrote.
    pub fn print_line(self, line: impl Display) -> Result<()> {
        self.print_lines([line])
    }

    /// Prints `lines` as they are. The caller must have escaped any text that an agent wrote.
    pub fn print_lines(self, lines: impl IntoIterator<Item = impl Display>) -> Result<()> {
        self.write(|stdout| {
            for line in lines {
                writeln!(stdout, "{line}")?;
            }
            Ok(())
        })
    }

    /// Prints `text` with its control characters shown as symbols, and adds no newline.
    pub fn print_escaped(self, text: &str) -> Result<()> {
        self.write(|stdout| stdout.write_all(escape_for_terminal(text).as_bytes()))
    }

    pub fn print_json(self, value: &impl Serialize) -> Result<()> {
        self.write(|stdout| writeln!(stdout, "{}", to_terminal_safe_json(value)?))
    }

    pub fn print_phrase(self, phrase: &Phrase) -> Result<()> {
        self.print_line(phrase.text(self.lang))
    }

    /// Prints `json` under `--json`, and otherwise `phrase`.
    pub fn print_result(self, json: &impl Serialize, phrase: &Phrase) -> Result<()> {
        if self.json {
            self.print_json(json)
        } else {
            self.print_phrase(phrase)
        }
    }

    /// Prints a generated document, which under `--json` is the value of the key `text`.
    pub fn print_document(self, document: &[u8]) -> Result<()> {
        if self.json {
            let text = String::from_utf8_lossy(document);
            self.print_json(&TextJson { text })
        } else {
            self.write(|stdout| stdout.write_all(document))
        }
    }

    /// Prints a warning on standard error, which leaves standard output fit for a pipe.
    pub fn warn(self, warning: &Phrase) {
        if self.json {
            print_json_diagnostic(&DiagnosticJson::Warning(PhraseJson::new(
                warning, self.lang,
            )));
        } else {
            self.print_text_diagnostic(&say!("cli.warning"), warning);
        }
    }

    /// Prints the command's error, if it has one, and returns the exit status.
    pub fn finish(self, result: Result<CommandOutcome>) -> ExitCode {
        let error = match result {
            Ok(CommandOutcome::Yes) => return ExitCode::SUCCESS,
            Ok(CommandOutcome::No) => return ExitCode::from(STATUS_NO),
            Ok(CommandOutcome::Expired) => return ExitCode::from(STATUS_EXPIRED),
            Ok(CommandOutcome::Relayed(status)) => return ExitCode::from(status),
            Err(error) => error,
        };

        tracing::error!(?error, "the command failed");
        if self.json {
            print_json_diagnostic(&DiagnosticJson::Error(PhraseJson::new(
                &error.cause,
                self.lang,
            )));
        } else {
            self.print_text_diagnostic(&say!("cli.error"), &error.cause);
        }

        if error.is_refusal() {
            ExitCode::from(STATUS_NO)
        } else {
            ExitCode::from(STATUS_FAILED)
        }
    }

    fn print_text_diagnostic(self, label: &Phrase, cause: &Phrase) {
        let mut text = format!("{}: {}", label.text(self.lang), cause.text(self.lang));
        if let Some(hint) = cause.hint(self.lang) {
            text += &format!("\n{}: {hint}", say!("cli.hint").text(self.lang));
        }
        print_to_stderr(&text);
    }
}

fn print_json_diagnostic(diagnostic: &DiagnosticJson) {
    if let Ok(line) = serde_json::to_string(diagnostic) {
        print_to_stderr(&line);
    }
}

fn print_to_stderr(text: &str) {
    // There is nowhere left to report a failure of standard error itself.
    let _ = writeln!(io::stderr(), "{text}");
}
