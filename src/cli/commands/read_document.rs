//! `sophie read-document` (hidden): the child process in which a document's reader runs.

use std::path::Path;

use crate::base::error::{IoResultExt, Result};
use crate::cli::output::CommandOutcome;
use crate::source::{DocumentKind, child};

#[derive(clap::Args)]
pub struct ReadDocumentArgs {
    kind: DocumentKind,
}

pub fn run(args: ReadDocumentArgs) -> Result<CommandOutcome> {
    child::answer_as_child(args.kind).at(Path::new("stdin"))?;
    Ok(CommandOutcome::Yes)
}
