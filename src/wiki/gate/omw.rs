//! The part of the archive gate that oh-my-wiki does.

use std::fs;
use std::path::Path;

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
use crate::wiki::files;
use crate::workspace::Workspace;

const PROGRAM: &str = "omw";
/// `fields` and `find` take a process for each page. The lint covers any number in one.
const MOST_PAGES: usize = 20;
/// Any word of a title matches, so in a large vault a page may be far from the first hit.
const MOST_HITS: &str = "--limit=100000";

struct OmwChecker<'a> {
    workspace: &'a Workspace,
    settings: &'a WikiSettings,
    record: &'a mut ArchiveCheckRecord,
    lang: Lang,
}

/// Adds to the record what `omw` says of its pages. Returns whether they were linted.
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
    let mut omw = OmwChecker {
        workspace,
        settings,
        record,
        lang,
    };
    let Some((vault, touched)) = omw.find_vault() else {
        return false;
    };
    omw.record.vault = Some(vault.name.clone());
    // The vault's index is one SQLite file, and no page of Sophie's is to change under the lint.
    let _lock = FileLock::acquire(&workspace.abs(files::WIKI_DIR));
    let vault = format!("--vault={}", vault.name);
    if touched.is_empty()
        || omw
            .run_check(ArchiveCheck::Reindex, &["reindex", &vault], Some)
            .is_none()
    {
        return false;
    }
    let read = touched.iter().take(MOST_PAGES);
    let titles: Vec<_> = read
        .filter_map(|(name, page)| Some((name, page, omw.read_title(&vault, name, page)?)))
        .collect();
    let lint = omw.run_check(ArchiveCheck::Lint, &["lint", &vault], |report| {
        lint_findings(&report, &touched).map(|_| filter_to_touched_pages(report, &touched))
    });
    omw.record.flaws.extend(
        lint.iter()
            .flat_map(|report| lint_findings(report, &touched))
            .flatten(),
    );
    for (name, page, title) in titles {
        let this = [(name.clone(), page.clone())].into();
        let args = ["find", &vault, "--json", MOST_HITS, "--", &title];
        let hits = omw.run_check(ArchiveCheck::Find, &args, |hits| {
            hits.is_array()
                .then(|| filter_to_touched_pages(hits, &this))
        });
        omw.record.flaws.extend(
            hits.filter(|hits| hits.get(0).is_none())
                .map(|_| ArchiveFinding::NotFound { page: page.clone() }),
        );
    }
    let unread = touched.len().saturating_sub(MOST_PAGES);
    omw.record
        .unchecked
        .extend((unread > 0).then_some(SkippedArchiveCheck::TooMany { pages: unread }));
    lint.is_some()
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

impl OmwChecker<'_> {
    /// The innermost registered vault that holds the pages. The active one may well be another.
    fn find_vault(&mut self) -> Option<(OmwVault, TouchedPages)> {
        let listed = self.run(&["vault", "list"], |rows| {
            serde_json::from_value::<Vec<OmwVault>>(rows).ok()
        });
        let vaults = match listed {
            Ok(vaults) => vaults,
            Err(cause) => {
                self.record.unchecked.push(match cause {
                    OmwError::Tool(ToolError::NotStarted { .. })
                        if self.settings.command.is_none() =>
                    {
                        SkippedArchiveCheck::NotInstalled {
                            program: PROGRAM.into(),
                        }
                    }
                    _ => SkippedArchiveCheck::Failed {
                        check: ArchiveCheck::Vault,
                        error: cause.phrase().text(self.lang),
                    },
                });
                return None;
            }
        };
        let real = |name: &str| {
            self.workspace
                .abs(name)
                .canonicalize()
                .unwrap_or_else(|_| self.workspace.abs(name))
        };
        let holding = vaults.into_iter().filter_map(|vault| {
            let root = fs::canonicalize(&vault.path).ok()?;
            let inside = |page: &str| {
                real(page)
                    .strip_prefix(&root)
                    .ok()
                    .map(Path::to_string_lossy)
                    .map(String::from)
            };
            let touched = self
                .record
                .pages
                .keys()
                .map(|page| Some((inside(page)?, page.clone())));
            let touched: TouchedPages = touched.collect::<Option<_>>()?;
            (!touched.is_empty() || inside(files::WIKI_DIR).is_some())
                .then_some((root, vault, touched))
        });
        let found = holding.max_by_key(|(root, ..)| root.components().count());
        self.record
            .unchecked
            .extend(found.is_none().then_some(SkippedArchiveCheck::NoVault));
        found.map(|(_, vault, touched)| (vault, touched))
    }

    /// Has the page's fields read, and returns its title if there is one to search for.
    fn read_title(&mut self, vault: &str, name: &str, page: &str) -> Option<String> {
        let fields = |fields: Value| {
            fields
                .get("frontmatter")
                .is_some_and(Value::is_object)
                .then_some(fields)
        };
        let fields =
            self.run_check(ArchiveCheck::Fields, &["fields", vault, "--", name], fields)?;
        let front = fields.get("frontmatter")?.as_object()?;
        self.record.flaws.extend(
            front
                .is_empty()
                .then(|| ArchiveFinding::NoFields { page: page.into() }),
        );
        let title = front
            .get("title")
            .and_then(Value::as_str)
            .filter(|title| title.contains(char::is_alphanumeric));
        self.record.unchecked.extend(
            title
                .is_none()
                .then(|| SkippedArchiveCheck::Untitled { page: page.into() }),
        );
        title.map(|title| truncate_chars(title, 200))
    }

    /// Runs one check, and records its output or that it failed.
    fn run_check(
        &mut self,
        check: ArchiveCheck,
        args: &[&str],
        read: impl Fn(Value) -> Option<Value>,
    ) -> Option<Value> {
        let output = self.run(args, &read).or_else(|cause| match cause {
            // It stumbles over a file that is moved while it reads, as those of the queue are.
            OmwError::Tool(ToolError::Failed { .. }) => self.run(args, &read),
            _ => Err(cause),
        });
        match &output {
            Ok(output) => self.record.calls.push(OmwCall {
                check,
                command: self.command_line(args).to_argv(),
                output: output.clone(),
            }),
            Err(cause) => self.record.unchecked.push(SkippedArchiveCheck::Failed {
                check,
                error: cause.phrase().text(self.lang),
            }),
        }
        output.ok()
    }

    fn run<T>(&self, args: &[&str], read: impl Fn(Value) -> Option<T>) -> Result<T, OmwError> {
        let line = self.command_line(args);
        let mut command = crate::workspace::workspace_command(self.workspace, &line);
        // Python would otherwise print Hangul in the encoding of the locale, or fail to.
        command.env("PYTHONUTF8", "1");
        let printed =
            program::run_tool(command, "", self.settings.timeout.0).map_err(OmwError::Tool)?;
        let answer = serde_json::from_str(&printed).ok().and_then(read);
        answer.ok_or_else(|| OmwError::UnreadableOutput {
            program: line.program,
            output: truncate_chars(printed.trim(), 120),
        })
    }

    fn command_line(&self, args: &[&str]) -> CommandLine {
        let mut line = self.settings.command.clone().unwrap_or(CommandLine {
            program: PROGRAM.into(),
            args: Vec::new(),
        });
        line.args.extend(args.iter().map(ToString::to_string));
        line
    }
}
