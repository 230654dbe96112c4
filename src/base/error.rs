//! The error types.
//!
//! An [`Error`] ends a command. A [`ParseError`] says what is wrong with a text. Once the text's
//! path is added it becomes a [`FileProblem`], which is listed while all other work goes on.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::phrase::{Lang, Phrase, say};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure of a command. Code decides by its `kind`, and never by the words of its `cause`.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{}", .cause.text(Lang::En))]
pub struct Error {
    pub kind: ErrorKind,
    /// The message for a person. Its code is the `kind` in the JSON output.
    pub cause: Phrase,
    /// The underlying error of the system or a library, for the diagnostic log.
    source: Option<Arc<dyn std::error::Error + Send + Sync>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// The request was understood, and the answer is no.
    Refused,
    /// The usage or the input is wrong, or something that Sophie depends on has failed.
    Invalid,
    /// A file could not be read or written.
    Io,
}

/// Two errors are equal when a person would be told the same. Sources cannot be compared.
impl PartialEq for Error {
    fn eq(&self, other: &Self) -> bool {
        self.kind == other.kind && self.cause == other.cause
    }
}

impl Error {
    pub fn refused(cause: Phrase) -> Self {
        Self {
            kind: ErrorKind::Refused,
            cause,
            source: None,
        }
    }

    pub fn invalid(cause: Phrase) -> Self {
        Self {
            kind: ErrorKind::Invalid,
            cause,
            source: None,
        }
    }

    pub fn io(path: &Path, source: io::Error) -> Self {
        Self {
            kind: ErrorKind::Io,
            cause: say!("error.io", path = path.display(), cause = &source),
            source: Some(Arc::new(source)),
        }
    }

    pub fn with_source(self, source: impl std::error::Error + Send + Sync + 'static) -> Self {
        Self {
            source: Some(Arc::new(source)),
            ..self
        }
    }

    pub fn is_refusal(&self) -> bool {
        self.kind == ErrorKind::Refused
    }
}

pub trait IoResultExt<T> {
    /// Turns an I/O error into an [`Error`] that names the file.
    fn at(self, path: &Path) -> Result<T>;
}

impl<T> IoResultExt<T> for io::Result<T> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|source| Error::io(path, source))
    }
}

/// What is wrong with a text, before it is known which file the text came from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ParseError {
    pub line: Option<usize>,
    pub cause: Phrase,
}

impl ParseError {
    pub fn at_line(line: usize, cause: Phrase) -> Self {
        Self {
            line: Some(line),
            cause,
        }
    }

    pub fn in_file(self, path: impl Into<PathBuf>) -> FileProblem {
        FileProblem {
            path: path.into(),
            line: self.line,
            cause: self.cause,
        }
    }
}

impl From<Phrase> for ParseError {
    fn from(cause: Phrase) -> Self {
        Self { line: None, cause }
    }
}

impl From<serde_json::Error> for ParseError {
    fn from(error: serde_json::Error) -> Self {
        let cause = if error.is_eof() {
            say!("problem.cut_short")
        } else {
            say!("problem.bad_json", cause = &error)
        };
        match error.line() {
            // serde_json gives line 0 for an error that has no position.
            0 => Self::from(cause),
            line => Self::at_line(line, cause),
        }
    }
}

/// What is wrong with one file. Sophie lists it as a problem and goes on with the other files.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileProblem {
    pub path: PathBuf,
    pub line: Option<usize>,
    pub cause: Phrase,
}

impl FileProblem {
    /// Returns `path:line`, as editors and compilers write it.
    pub fn location(&self) -> String {
        match self.line {
            Some(line) => format!("{}:{line}", self.path.display()),
            None => self.path.display().to_string(),
        }
    }

    pub fn phrase(&self) -> Phrase {
        say!(
            "error.bad_file",
            place = self.location(),
            cause = self.cause.clone()
        )
    }
}

impl From<FileProblem> for Error {
    fn from(problem: FileProblem) -> Self {
        Self::invalid(problem.phrase())
    }
}
