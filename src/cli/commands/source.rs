//! `sophie source`: prints a file as agents and the gate see it. It needs no workspace.

use std::io::{self, Write};
use std::path::PathBuf;

use serde::Serialize;

use crate::base::digest::Digest;
use crate::base::error::{Error, Result};
use crate::base::text::{escape_for_terminal_line, has_hidden_chars};
use crate::cli::invocation::Invocation;
use crate::cli::output::{CliOutput, CommandOutcome};
use crate::source::{Place, SourceReader, SourceText, text_with_place_marks};

#[derive(clap::Args)]
pub struct SourceArgs {
    /// A PDF, Excel, Word, PowerPoint or HWP file, a web page, a mail, or text in any encoding
    file: PathBuf,
}

#[derive(Serialize)]
struct SourceJson<'a> {
    /// The hash of a document's own bytes.
    sha256: Option<&'a Digest>,
    lines: Vec<LineJson<'a>>,
    /// The parts of the document that could not be read.
    warnings: Vec<String>,
}

#[derive(Serialize)]
struct LineJson<'a> {
    line: usize,
    text: &'a str,
    #[serde(flatten)]
    place: Option<Place>,
}

pub fn run(invocation: &Invocation, args: SourceArgs, out: CliOutput) -> Result<CommandOutcome> {
    let reader = match invocation.open_workspace() {
        Ok(workspace) => workspace.source_reader(),
        Err(_) => SourceReader::default(),
    };
    let name = args.file.display();
    let source = reader
        .read_file(&invocation.base_dir().join(&args.file))
        .map_err(|why| Error::invalid(why.phrase_for(&name)))?;
    let warnings = source.gaps().iter().map(|gap| gap.phrase_for(&name));

    if out.json {
        let lines = (1..).zip(source.text.lines()).map(|(line, text)| LineJson {
            line,
            text,
            place: source.place_of(line),
        });
        out.print_json(&SourceJson {
            sha256: source.document.as_ref().map(|document| &document.sha256),
            lines: lines.collect(),
            warnings: warnings.map(|warning| warning.text(out.lang)).collect(),
        })?;
    } else {
        out.write(|stdout| print_numbered(stdout, &source))?;
        for warning in warnings {
            out.warn(&warning);
        }
    }
    Ok(CommandOutcome::Yes)
}

/// Blank lines are left out, as they are in a model's prompt.
fn print_numbered(stdout: &mut dyn Write, source: &SourceText) -> io::Result<()> {
    for (number, line) in (1..).zip(text_with_place_marks(source).lines()) {
        if has_hidden_chars(line) {
            writeln!(stdout, "{number}: {}", escape_for_terminal_line(line))?;
        } else if !line.is_empty() {
            writeln!(stdout, "{number}: {line}")?;
        }
    }
    Ok(())
}
