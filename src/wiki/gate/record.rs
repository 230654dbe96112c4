//! The archive gate's record: which pages were checked, what was run on them, and what was not.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::base::digest::Digest;
use crate::base::phrase::{Phrase, say};
use crate::base::text::truncate_chars;
use crate::base::vocabulary::{Vocabulary, vocabulary};
use crate::config::settings::format_command;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ArchiveCheckRecord {
    /// Each page that was read back, by its path in the workspace, with the hash of its text.
    pub pages: BTreeMap<String, Digest>,
    /// The OMW vault that holds them.
    pub vault: Option<String>,
    pub calls: Vec<OmwCall>,
    pub flaws: Vec<ArchiveFinding>,
    pub unchecked: Vec<SkippedArchiveCheck>,
}

vocabulary! {
    ArchiveCheck in "archive_check" { Vault = "vault", Reindex = "reindex", Fields = "fields", Lint = "lint", Find = "find" }
}

/// One run of `omw` that gave an answer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OmwCall {
    pub check: ArchiveCheck,
    pub command: Vec<String>,
    /// As it was printed. Of an answer about the whole vault, only the entries on the pages are kept.
    pub output: Value,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "flaw", rename_all = "snake_case")]
pub enum ArchiveFinding {
    NoPage {
        folder: String,
    },
    NotReadBack {
        page: String,
        cause: String,
    },
    NoFields {
        page: String,
    },
    /// `list` is the part of the lint's report, and `entry` what it says there.
    Lint {
        page: String,
        list: String,
        entry: String,
    },
    BrokenLink {
        page: String,
        target: String,
    },
    NotIndexed {
        page: String,
    },
    NotFound {
        page: String,
    },
}

/// Something that was not checked, and why.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "because", rename_all = "snake_case")]
pub enum SkippedArchiveCheck {
    SwitchedOff,
    NotInstalled { program: String },
    NoVault,
    Failed { check: ArchiveCheck, error: String },
    Untitled { page: String },
    TooMany { pages: usize },
}

impl ArchiveFinding {
    /// Its hint says how to mend it.
    pub fn phrase(&self) -> Phrase {
        match self {
            Self::NoPage { folder } => say!("archive.no_page", folder = folder),
            Self::NotReadBack { page, cause } => {
                say!("archive.not_read_back", page = page, cause = cause)
            }
            Self::NoFields { page } => say!("archive.no_fields", page = page),
            Self::Lint { page, list, entry } => {
                say!(
                    "archive.lint",
                    page = page,
                    list = list,
                    entry = truncate_chars(entry, 200)
                )
            }
            Self::BrokenLink { page, target } => {
                say!("hub.broken_link", page = page, target = target)
            }
            Self::NotIndexed { page } => say!("archive.not_indexed", page = page),
            Self::NotFound { page } => say!("archive.not_found", page = page),
        }
    }
}

impl SkippedArchiveCheck {
    fn phrase(&self) -> Phrase {
        let without = |why: Phrase| say!("archive.without_omw", why = why);
        match self {
            Self::SwitchedOff => without(say!("archive.switched_off")),
            Self::NotInstalled { program } => {
                without(say!("archive.not_installed", program = program))
            }
            Self::NoVault => without(say!("archive.no_vault")),
            Self::Failed {
                check: ArchiveCheck::Vault | ArchiveCheck::Reindex,
                error,
            } => without(Phrase::verbatim(error)),
            Self::Failed { check, error } => {
                say!("archive.failed", check = check.label(), error = error)
            }
            Self::Untitled { page } => say!("archive.untitled", page = page),
            Self::TooMany { pages } => say!("archive.too_many", n = pages),
        }
    }
}

impl ArchiveCheckRecord {
    /// Whether the flaws send an agent's work back. Without a vault there is no standard to hold it to.
    pub fn requires_rework(&self) -> bool {
        self.vault.is_some() && !self.flaws.is_empty()
    }

    /// What was checked, and what was not.
    pub fn verification_summary(&self) -> Vec<Phrase> {
        let mut ran: Vec<ArchiveCheck> = self.calls.iter().map(|call| call.check).collect();
        ran.sort();
        ran.dedup();
        ran.retain(|check| !matches!(check, ArchiveCheck::Vault | ArchiveCheck::Reindex));
        let pages = truncate_chars(
            &self
                .pages
                .keys()
                .map(String::as_str)
                .collect::<Vec<_>>()
                .join(", "),
            300,
        );
        let checks = [say!("archive.own_checks")]
            .into_iter()
            .chain(ran.into_iter().map(ArchiveCheck::label));
        let checked = match self.flaws.len() {
            _ if self.pages.is_empty() => say!("archive.nothing"),
            0 => say!(
                "archive.clean",
                pages = pages,
                checks = Phrase::list(checks)
            ),
            n => say!(
                "archive.flawed",
                pages = pages,
                checks = Phrase::list(checks),
                n = n
            ),
        };
        [checked]
            .into_iter()
            .chain(self.unchecked.iter().map(SkippedArchiveCheck::phrase))
            .collect()
    }

    /// The flaws, and each check that should have run and could not.
    pub fn risks(&self) -> Vec<Phrase> {
        let failed = self
            .unchecked
            .iter()
            .filter(|gap| matches!(gap, SkippedArchiveCheck::Failed { .. }))
            .map(SkippedArchiveCheck::phrase);
        self.flaws
            .iter()
            .map(ArchiveFinding::phrase)
            .chain(failed)
            .collect()
    }

    /// Each command, and below it its output.
    pub fn transcript(&self) -> String {
        self.calls
            .iter()
            .map(|call| format!("$ {}\n{:#}\n", format_command(&call.command), call.output))
            .collect()
    }
}
