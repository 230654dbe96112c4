//! The archive gate's record: which pages were checked, what was found, and what was not checked.
//!
//! It is saved as `archive.json`, in the folder of the attempt, task or change that filed the
//! pages.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::base::commit;
use crate::base::digest::Digest;
use crate::base::error::Result;
use crate::base::json::JsonObject;
use crate::base::phrase::{Phrase, say};
use crate::base::text::truncate_chars;
use crate::base::vocabulary::{Vocabulary, vocabulary};
use crate::config::settings::format_command;
use crate::workspace::Workspace;

const RECORD_FILE: &str = "archive.json";
/// A message shows this much of what the lint says about one fault.
const MAX_LINT_ENTRY_CHARS: usize = 200;
/// A message shows this much of the list of pages.
const MAX_PAGE_LIST_CHARS: usize = 300;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ArchiveCheckRecord {
    /// The hash of each page that was read back, by its path in the workspace.
    pub pages: BTreeMap<String, Digest>,
    /// The name of the OMW vault that holds the pages.
    pub vault: Option<String>,
    pub calls: Vec<OmwCall>,
    pub flaws: Vec<ArchiveFinding>,
    pub unchecked: Vec<SkippedArchiveCheck>,
}

vocabulary! {
    /// An `omw` command that the gate runs.
    ArchiveCheck in "archive_check" {
        Vault = "vault",
        Reindex = "reindex",
        Fields = "fields",
        Lint = "lint",
        Find = "find",
    }
}

/// One run of `omw` that gave an answer.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct OmwCall {
    pub check: ArchiveCheck,
    pub command: Vec<String>,
    /// What `omw` printed. Lists about the whole vault keep only their entries on the pages.
    pub output: Value,
}

/// Something that is wrong with the pages.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "flaw", rename_all = "snake_case")]
pub enum ArchiveFinding {
    /// An archive step wrote no page in the folder where one was expected.
    NoPage { folder: String },
    /// The page could not be read.
    NotReadBack { page: String, cause: String },
    /// The page has no frontmatter.
    NoFields { page: String },
    /// OMW's lint found a fault. `list` is the part of its report, and `entry` what it says there.
    Lint {
        page: String,
        list: String,
        entry: String,
    },
    /// A link leads to a file that does not exist.
    BrokenLink { page: String, target: String },
    /// The index does not link to the page.
    NotIndexed { page: String },
    /// A search of the vault for the page's title did not find it.
    NotFound { page: String },
}

/// Something that was not checked, and why.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "because", rename_all = "snake_case")]
pub enum SkippedArchiveCheck {
    /// The settings turn OMW off.
    SwitchedOff,
    /// The settings name no command, and the default program could not be started.
    NotInstalled { program: String },
    /// No registered vault holds the pages.
    NoVault,
    /// `omw` failed, or printed something that could not be understood.
    Failed { check: ArchiveCheck, error: String },
    /// The page has no title to search for.
    Untitled { page: String },
    /// This many pages were over the limit, and were only linted.
    TooMany { pages: usize },
}

/// Returns the record in `folder`, if there is one that can be read.
pub fn load_archive_record(workspace: &Workspace, folder: &Path) -> Option<ArchiveCheckRecord> {
    let record = workspace.read_parsed(&folder.join(RECORD_FILE), |text| {
        let json = JsonObject::parse(text)?.into_value();
        Ok(serde_json::from_value(json)?)
    });
    record.ok()?
}

pub fn save_archive_record(
    workspace: &Workspace,
    folder: &Path,
    record: &ArchiveCheckRecord,
) -> Result<()> {
    let path = workspace.abs(folder.join(RECORD_FILE));
    commit::replace_file(&path, JsonObject::default().render_with_fields(record))
}

impl ArchiveCheckRecord {
    /// Returns whether the findings send an agent's work back. Without a vault they do not, because
    /// there is then no standard to hold the pages to.
    pub fn requires_rework(&self) -> bool {
        self.vault.is_some() && !self.flaws.is_empty()
    }

    /// Returns whether the page was checked in a vault while its text had this hash.
    pub fn was_checked_in_vault(&self, page: &Path, digest: &Digest) -> bool {
        self.vault.is_some() && self.pages.get(&*page.to_string_lossy()) == Some(digest)
    }

    /// Returns one message on what was checked, and one for each thing that was not.
    pub fn verification_summary(&self) -> Vec<Phrase> {
        let mut summary = vec![self.checked_phrase()];
        summary.extend(self.unchecked.iter().map(SkippedArchiveCheck::phrase));
        summary
    }

    fn checked_phrase(&self) -> Phrase {
        if self.pages.is_empty() {
            return say!("archive.nothing");
        }
        let paths: Vec<&str> = self.pages.keys().map(String::as_str).collect();
        let pages = truncate_chars(&paths.join(", "), MAX_PAGE_LIST_CHARS);

        let omw_checks: BTreeSet<ArchiveCheck> = self
            .calls
            .iter()
            .map(|call| call.check)
            .filter(|check| !check.is_preparation())
            .collect();
        let mut checks = vec![say!("archive.own_checks")];
        checks.extend(omw_checks.into_iter().map(ArchiveCheck::label));
        let checks = Phrase::list(checks);

        match self.flaws.len() {
            0 => say!("archive.clean", pages = pages, checks = checks),
            count => say!("archive.flawed", pages = pages, checks = checks, n = count),
        }
    }

    /// Returns a message for each finding, and for each check that should have run but failed.
    pub fn risks(&self) -> Vec<Phrase> {
        let mut risks: Vec<Phrase> = self.flaws.iter().map(ArchiveFinding::phrase).collect();
        for skipped in &self.unchecked {
            if let SkippedArchiveCheck::Failed { .. } = skipped {
                risks.push(skipped.phrase());
            }
        }
        risks
    }

    /// Returns each `omw` command, with its output below it.
    pub fn transcript(&self) -> String {
        self.calls
            .iter()
            .map(|call| format!("$ {}\n{:#}\n", format_command(&call.command), call.output))
            .collect()
    }
}

impl ArchiveCheck {
    /// Returns whether the command checks no page, and only makes the other commands possible.
    fn is_preparation(self) -> bool {
        matches!(self, Self::Vault | Self::Reindex)
    }
}

impl ArchiveFinding {
    /// Returns the message, whose hint says how to mend the page.
    pub fn phrase(&self) -> Phrase {
        match self {
            Self::NoPage { folder } => say!("archive.no_page", folder = folder),
            Self::NotReadBack { page, cause } => {
                say!("archive.not_read_back", page = page, cause = cause)
            }
            Self::NoFields { page } => say!("archive.no_fields", page = page),
            Self::Lint { page, list, entry } => {
                let entry = truncate_chars(entry, MAX_LINT_ENTRY_CHARS);
                say!("archive.lint", page = page, list = list, entry = entry)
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
        let without_omw = |reason: Phrase| say!("archive.without_omw", why = reason);
        match self {
            Self::SwitchedOff => without_omw(say!("archive.switched_off")),
            Self::NotInstalled { program } => {
                without_omw(say!("archive.not_installed", program = program))
            }
            Self::NoVault => without_omw(say!("archive.no_vault")),
            Self::Failed { check, error } if check.is_preparation() => {
                without_omw(Phrase::verbatim(error))
            }
            Self::Failed { check, error } => {
                say!("archive.failed", check = check.label(), error = error)
            }
            Self::Untitled { page } => say!("archive.untitled", page = page),
            Self::TooMany { pages } => say!("archive.too_many", n = pages),
        }
    }
}
