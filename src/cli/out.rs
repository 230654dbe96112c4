//! Standard output and standard error, for people or as JSON.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::Path;
use std::process::ExitCode;

use serde::Serialize;
use unicode_width::UnicodeWidthStr;

use crate::base::error::{IoResultExt, Result};
use crate::base::json;
use crate::base::phrase::{Lang, Phrase, say};
use crate::base::text::fit_to_width;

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

#[derive(Clone, Copy)]
pub struct CliOutput {
    pub json: bool,
    pub lang: Lang,
}

impl CliOutput {
    /// Whether a person is reading, and has not asked for no colour.
    pub fn use_colour(self) -> bool {
        io::stdout().is_terminal() && super::first_env_var(&["NO_COLOR"]).is_none()
    }

    /// Writes to standard output. A reader that has gone away, such as `head`, is no error.
    pub fn write(self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        let mut stdout = BufWriter::new(io::stdout().lock());
        match write(&mut stdout).and_then(|()| stdout.flush()) {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            result => result.at(Path::new("stdout")),
        }
    }

    pub fn print_json(self, value: &impl Serialize) -> Result<()> {
        self.write(|stdout| writeln!(stdout, "{}", json::to_terminal_safe_json(value)?))
    }

    pub fn print_phrase(self, phrase: &Phrase) -> Result<()> {
        self.write(|stdout| writeln!(stdout, "{}", phrase.text(self.lang)))
    }

    /// Reports one result: `value` under `--json`, and otherwise `phrase`.
    pub fn print_result(self, value: &impl Serialize, phrase: &Phrase) -> Result<CommandOutcome> {
        if self.json {
            self.print_json(value)
        } else {
            self.print_phrase(phrase)
        }
        .map(|()| CommandOutcome::Yes)
    }

    /// A remark on standard error, which leaves the output fit for a pipe.
    pub fn warn(self, phrase: &Phrase) {
        self.print_diagnostic("warning", &say!("cli.warning"), phrase);
    }

    pub fn finish(self, result: Result<CommandOutcome>) -> ExitCode {
        match result {
            Ok(CommandOutcome::Yes) => ExitCode::SUCCESS,
            Ok(CommandOutcome::No) => ExitCode::from(1),
            Ok(CommandOutcome::Expired) => ExitCode::from(3),
            Ok(CommandOutcome::Relayed(status)) => ExitCode::from(status),
            Err(error) => {
                tracing::error!(?error, "the command failed");
                self.print_diagnostic("error", &say!("cli.error"), &error.cause);
                ExitCode::from(if error.is_refusal() { 1 } else { 2 })
            }
        }
    }

    fn print_diagnostic(self, key: &str, label: &Phrase, cause: &Phrase) {
        let (message, hint) = (cause.text(self.lang), cause.hint(self.lang));
        let text = if self.json {
            serde_json::json!({ key: cause.to_json(self.lang) }).to_string()
        } else {
            let hint = hint.map(|hint| format!("\n{}: {hint}", say!("cli.hint").text(self.lang)));
            format!(
                "{}: {message}{}",
                label.text(self.lang),
                hint.unwrap_or_default()
            )
        };
        // There is nowhere left to report a failure of standard error itself.
        let _ = writeln!(io::stderr(), "{text}");
    }
}

/// `columns` has the headings, with commas between them.
pub fn print_table(
    columns: &Phrase,
    mut rows: Vec<Vec<String>>,
    if_empty: &Phrase,
    out: CliOutput,
) -> Result<CommandOutcome> {
    if rows.is_empty() {
        return out.print_phrase(if_empty).map(|()| CommandOutcome::Yes);
    }
    rows.insert(
        0,
        columns
            .text(out.lang)
            .split(',')
            .map(str::to_owned)
            .collect(),
    );
    let widths: Vec<usize> = (0..rows[0].len())
        .map(|at| {
            rows.iter()
                .filter_map(|row| row.get(at))
                .map(|cell| cell.width())
                .max()
                .unwrap_or(0)
        })
        .collect();
    let line = |row: &Vec<String>| {
        row.iter()
            .zip(&widths)
            .map(|(cell, width)| fit_to_width(cell, *width))
            .collect::<Vec<_>>()
            .join("  ")
    };
    out.write(|to| {
        rows.iter()
            .try_for_each(|row| writeln!(to, "{}", line(row).trim_end()))
    })
    .map(|()| CommandOutcome::Yes)
}
