//! Standard output and standard error, for people or as JSON.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::Path;
use std::process::ExitCode;

use serde::Serialize;
use unicode_width::UnicodeWidthStr;

use crate::model::error::{At, Class, Error, Result};
use crate::model::json;
use crate::model::phrase::{Lang, Phrase, say};
use crate::model::text::fit;

/// The answer of a command that did what it was asked to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    Yes,
    No,
    /// A wait has ended with no answer.
    Expired,
    /// The supervisor has run the command, with this exit status.
    Relayed(u8),
}

#[derive(Clone, Copy)]
pub struct Out {
    pub json: bool,
    pub lang: Lang,
}

impl Out {
    /// Whether a person is reading, and has not asked for no colour.
    pub fn coloured(self) -> bool {
        io::stdout().is_terminal() && super::variable(&["NO_COLOR"]).is_none()
    }

    /// Writes to standard output. A reader that has gone away, such as `head`, is no error.
    pub fn write(self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        let mut stdout = BufWriter::new(io::stdout().lock());
        match write(&mut stdout).and_then(|()| stdout.flush()) {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            result => result.at(Path::new("stdout")),
        }
    }

    pub fn json(self, value: &impl Serialize) -> Result<()> {
        self.write(|stdout| writeln!(stdout, "{}", json::inert(value)?))
    }

    pub fn say(self, phrase: &Phrase) -> Result<()> {
        self.write(|stdout| writeln!(stdout, "{}", phrase.text(self.lang)))
    }

    /// Reports one result: `value` under `--json`, and otherwise `phrase`.
    pub fn report(self, value: &impl Serialize, phrase: &Phrase) -> Result<Answer> {
        if self.json { self.json(value) } else { self.say(phrase) }.map(|()| Answer::Yes)
    }

    /// A remark on standard error, which leaves the output fit for a pipe.
    pub fn warn(self, phrase: &Phrase) {
        self.complain("warning", &say!("cli.warning"), phrase);
    }

    pub fn exit(self, result: Result<Answer>) -> ExitCode {
        match result {
            Ok(Answer::Yes) => ExitCode::SUCCESS,
            Ok(Answer::No) => ExitCode::from(1),
            Ok(Answer::Expired) => ExitCode::from(3),
            Ok(Answer::Relayed(status)) => ExitCode::from(status),
            Err(Error { class, cause }) => {
                self.complain("error", &say!("cli.error"), &cause);
                ExitCode::from(if class == Class::Refused { 1 } else { 2 })
            }
        }
    }

    fn complain(self, key: &str, label: &Phrase, cause: &Phrase) {
        let (message, hint) = (cause.text(self.lang), cause.hint(self.lang));
        let text = if self.json {
            serde_json::json!({ key: cause.json(self.lang) }).to_string()
        } else {
            let hint = hint.map(|hint| format!("\n{}: {hint}", say!("cli.hint").text(self.lang)));
            format!("{}: {message}{}", label.text(self.lang), hint.unwrap_or_default())
        };
        // There is nowhere left to report a failure of standard error itself.
        let _ = writeln!(io::stderr(), "{text}");
    }
}

/// `columns` has the headings, with commas between them.
pub fn table(columns: &Phrase, mut rows: Vec<Vec<String>>, if_empty: &Phrase, out: Out) -> Result<Answer> {
    if rows.is_empty() {
        return out.say(if_empty).map(|()| Answer::Yes);
    }
    rows.insert(0, columns.text(out.lang).split(',').map(str::to_owned).collect());
    let widths: Vec<usize> = (0..rows[0].len())
        .map(|at| rows.iter().filter_map(|row| row.get(at)).map(|cell| cell.width()).max().unwrap_or(0))
        .collect();
    let line = |row: &Vec<String>| {
        row.iter().zip(&widths).map(|(cell, width)| fit(cell, *width)).collect::<Vec<_>>().join("  ")
    };
    out.write(|to| rows.iter().try_for_each(|row| writeln!(to, "{}", line(row).trim_end()))).map(|()| Answer::Yes)
}
