//! Has the `omw` program (oh-my-wiki) check the pages, if they lie in one of its vaults.
//!
//! The calls are, in order: `vault list`, `reindex`, `fields` for each page, `lint`, and `find` for
//! each page's title. A check that cannot run is recorded as not done, never as passed.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::omw_output::{OmwVault, TouchedPages, filter_to_touched_pages, lint_findings};
use super::record::{
    ArchiveCheck, ArchiveCheckRecord, ArchiveFinding, OmwCall, SkippedArchiveCheck,
};
use crate::base::lock::FileLock;
use crate::base::phrase::{Lang, Phrase, say};
use crate::base::program::{self, ToolError};
use crate::base::text::truncate_chars;
use crate::config::settings::CommandLine;
use crate::config::settings::wiki::WikiSettings;
use crate::wiki::files::WIKI_DIR;
use crate::workspace::{Workspace, workspace_command};

const DEFAULT_PROGRAM: &str = "omw";
/// `fields` and `find` take a process for each page, so only this many pages get them. The lint
/// covers any number of pages in one process.
const MAX_PAGES: usize = 20;
/// Any word of a title matches, so in a large vault the page may be far from the first hit.
const HIT_LIMIT_FLAG: &str = "--limit=100000";
const MAX_TITLE_CHARS: usize = 200;
/// An error quotes this much of an output that cannot be understood.
const MAX_QUOTED_CHARS: usize = 120;

/// Adds to the record what `omw` finds in the record's pages. Returns whether the lint ran.
pub fn check_with_omw(
    workspace: &Workspace,
    settings: &WikiSettings,
    record: &mut ArchiveCheckRecord,
    lang: Lang,
) -> bool {
    if !settings.omw {
        record.unchecked.push(SkippedArchiveCheck::SwitchedOff);
        return false;
    }
    let mut checker = OmwChecker {
        workspace,
        settings,
        record,
        lang,
    };
    match checker.find_vault() {
        Ok(vault) => checker.check_vault(&vault),
        Err(reason) => {
            record.unchecked.push(reason);
            false
        }
    }
}

struct OmwChecker<'a> {
    workspace: &'a Workspace,
    settings: &'a WikiSettings,
    record: &'a mut ArchiveCheckRecord,
    lang: Lang,
}

/// A vault that holds all the pages to check.
struct VaultWithPages {
    name: String,
    root: PathBuf,
    pages: TouchedPages,
}

impl VaultWithPages {
    fn flag(&self) -> String {
        format!("--vault={}", self.name)
    }
}

impl OmwChecker<'_> {
    /// Returns the innermost registered vault that holds the pages. OMW's active vault may well be
    /// another one.
    fn find_vault(&self) -> Result<VaultWithPages, SkippedArchiveCheck> {
        let parse = |rows| serde_json::from_value::<Vec<OmwVault>>(rows).ok();
        let vaults = match self.run(&["vault", "list"], parse) {
            Ok(vaults) => vaults,
            Err(OmwError::Tool(ToolError::NotStarted { .. }))
                if self.settings.command.is_none() =>
            {
                let program = DEFAULT_PROGRAM.into();
                return Err(SkippedArchiveCheck::NotInstalled { program });
            }
            Err(error) => return Err(self.failure(ArchiveCheck::Vault, &error)),
        };
        vaults
            .into_iter()
            .filter_map(|vault| self.locate_pages(vault))
            .max_by_key(|vault| vault.root.components().count())
            .ok_or(SkippedArchiveCheck::NoVault)
    }

    /// Returns `None` unless the vault holds every page. If there are no pages, it must hold the
    /// wiki's folder.
    fn locate_pages(&self, vault: OmwVault) -> Option<VaultWithPages> {
        let root = fs::canonicalize(&vault.path).ok()?;
        let mut pages = TouchedPages::new();
        for page in self.record.pages.keys() {
            pages.insert(self.path_in_vault(&root, page)?, page.clone());
        }
        if pages.is_empty() && self.path_in_vault(&root, WIKI_DIR).is_none() {
            return None;
        }
        Some(VaultWithPages {
            name: vault.name,
            root,
            pages,
        })
    }

    fn path_in_vault(&self, vault_root: &Path, path_in_workspace: &str) -> Option<String> {
        let absolute = self.workspace.abs(path_in_workspace);
        let real_path = absolute.canonicalize().unwrap_or(absolute);
        let relative = real_path.strip_prefix(vault_root).ok()?;
        Some(relative.to_string_lossy().into_owned())
    }

    /// Runs all the checks, and returns whether the lint ran.
    fn check_vault(&mut self, vault: &VaultWithPages) -> bool {
        self.record.vault = Some(vault.name.clone());
        // The vault's index is one SQLite file, and Sophie must change no page during the lint. If
        // the lock cannot be taken, the checks run without it.
        let _lock = FileLock::acquire(&self.workspace.abs(WIKI_DIR));
        if vault.pages.is_empty() {
            return false;
        }
        let reindexed = self.run_check(ArchiveCheck::Reindex, &["reindex", &vault.flag()], Some);
        if reindexed.is_none() {
            return false;
        }

        let mut titles = Vec::new();
        for (vault_path, page) in vault.pages.iter().take(MAX_PAGES) {
            if let Some(title) = self.check_fields(vault, vault_path, page) {
                titles.push((vault_path, page, title));
            }
        }
        let was_linted = self.check_lint(vault);
        for (vault_path, page, title) in titles {
            self.check_find(vault, vault_path, page, &title);
        }

        if vault.pages.len() > MAX_PAGES {
            let pages = vault.pages.len() - MAX_PAGES;
            self.skip(SkippedArchiveCheck::TooMany { pages });
        }
        was_linted
    }

    /// Checks that the page has frontmatter. Returns its title, if it has one to search for.
    fn check_fields(
        &mut self,
        vault: &VaultWithPages,
        vault_path: &str,
        page: &str,
    ) -> Option<String> {
        let args = ["fields", &vault.flag(), "--", vault_path];
        let output = self.run_check(ArchiveCheck::Fields, &args, |output| {
            output.get("frontmatter")?.as_object()?;
            Some(output)
        })?;

        let frontmatter = output.get("frontmatter")?.as_object()?;
        if frontmatter.is_empty() {
            let finding = ArchiveFinding::NoFields { page: page.into() };
            self.record.flaws.push(finding);
        }
        match frontmatter.get("title").and_then(Value::as_str) {
            Some(title) if title.contains(char::is_alphanumeric) => {
                Some(truncate_chars(title, MAX_TITLE_CHARS))
            }
            _ => {
                self.skip(SkippedArchiveCheck::Untitled { page: page.into() });
                None
            }
        }
    }

    /// Lints the vault, and records the findings on the pages. Returns whether the lint ran.
    fn check_lint(&mut self, vault: &VaultWithPages) -> bool {
        let report = self.run_check(ArchiveCheck::Lint, &["lint", &vault.flag()], |report| {
            // A report that lacks one of its lists is refused.
            lint_findings(&report, &vault.pages)?;
            Some(filter_to_touched_pages(report, &vault.pages))
        });
        let Some(report) = report else {
            return false;
        };
        let findings = lint_findings(&report, &vault.pages).unwrap_or_default();
        self.record.flaws.extend(findings);
        true
    }

    /// Checks that a search for the page's title finds the page.
    fn check_find(&mut self, vault: &VaultWithPages, vault_path: &str, page: &str, title: &str) {
        let this_page = TouchedPages::from([(vault_path.to_owned(), page.to_owned())]);
        let args = ["find", &vault.flag(), "--json", HIT_LIMIT_FLAG, "--", title];
        let hits = self.run_check(ArchiveCheck::Find, &args, |hits| match hits {
            Value::Array(_) => Some(filter_to_touched_pages(hits, &this_page)),
            _ => None,
        });
        if let Some(Value::Array(hits)) = hits
            && hits.is_empty()
        {
            let finding = ArchiveFinding::NotFound { page: page.into() };
            self.record.flaws.push(finding);
        }
    }

    /// Runs one check, and records its output or that it failed. `accept` returns the part of the
    /// output to keep, or `None` if the output has the wrong shape.
    fn run_check(
        &mut self,
        check: ArchiveCheck,
        args: &[&str],
        accept: impl Fn(Value) -> Option<Value>,
    ) -> Option<Value> {
        let mut result = self.run(args, &accept);
        // `omw` fails if a file moves while it reads, as the queue's files do, so it gets one
        // retry.
        if let Err(OmwError::Tool(ToolError::Failed { .. })) = result {
            result = self.run(args, &accept);
        }

        match result {
            Ok(output) => {
                self.record.calls.push(OmwCall {
                    check,
                    command: self.command_line(args).to_argv(),
                    output: output.clone(),
                });
                Some(output)
            }
            Err(error) => {
                self.skip(self.failure(check, &error));
                None
            }
        }
    }

    /// Runs `omw`, and passes the JSON that it prints to `parse`.
    fn run<T>(&self, args: &[&str], parse: impl Fn(Value) -> Option<T>) -> Result<T, OmwError> {
        let line = self.command_line(args);
        let mut command = workspace_command(self.workspace, &line);
        // Python would otherwise print Hangul in the encoding of the locale, or fail to print it.
        command.env("PYTHONUTF8", "1");
        let stdout =
            program::run_tool(command, "", self.settings.timeout.0).map_err(OmwError::Tool)?;

        let parsed = serde_json::from_str(&stdout).ok().and_then(parse);
        parsed.ok_or_else(|| OmwError::UnreadableOutput {
            program: line.program,
            output: truncate_chars(stdout.trim(), MAX_QUOTED_CHARS),
        })
    }

    fn command_line(&self, args: &[&str]) -> CommandLine {
        let mut line = self.settings.command.clone().unwrap_or(CommandLine {
            program: DEFAULT_PROGRAM.into(),
            args: Vec::new(),
        });
        line.args.extend(args.iter().map(ToString::to_string));
        line
    }

    fn failure(&self, check: ArchiveCheck, error: &OmwError) -> SkippedArchiveCheck {
        let error = error.phrase().text(self.lang);
        SkippedArchiveCheck::Failed { check, error }
    }

    fn skip(&mut self, check: SkippedArchiveCheck) {
        self.record.unchecked.push(check);
    }
}

/// Why a call of `omw` gave no answer.
enum OmwError {
    Tool(ToolError),
    UnreadableOutput { program: String, output: String },
}

impl OmwError {
    fn phrase(&self) -> Phrase {
        match self {
            Self::Tool(error) => error.phrase(),
            Self::UnreadableOutput { program, output } => {
                say!("archive.strange", program = program, said = output)
            }
        }
    }
}
