//! Failures, each with a kind, a cause and a hint; and problems, which are failures of one file.

use std::io;
use std::path::{Path, PathBuf};

use super::phrase::{Lang, Phrase, say};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}", .cause.text(Lang::En))]
pub struct Error {
    pub class: ErrorClass,
    pub cause: Phrase,
}

/// Decides the exit status.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorClass {
    /// The request was understood and the answer is no.
    Refused,
    /// Bad usage or input, or the system failed.
    Invalid,
}

impl Error {
    pub fn refused(cause: Phrase) -> Self {
        Self {
            class: ErrorClass::Refused,
            cause,
        }
    }

    pub fn invalid(cause: Phrase) -> Self {
        Self {
            class: ErrorClass::Invalid,
            cause,
        }
    }
}

/// Names the file that an I/O error is about.
pub trait IoResultExt<T> {
    fn at(self, path: &Path) -> Result<T>;
}

impl<T> IoResultExt<T> for io::Result<T> {
    fn at(self, path: &Path) -> Result<T> {
        self.map_err(|cause| Error::invalid(say!("error.io", path = path.display(), cause = cause)))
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
        Self {
            line: Some(error.line()).filter(|line| *line > 0),
            cause,
        }
    }
}

/// One bad file. It is listed, and everything else goes on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FileProblem {
    pub path: PathBuf,
    pub line: Option<usize>,
    pub cause: Phrase,
}

impl FileProblem {
    /// `path:line`, as editors and compilers write it.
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
