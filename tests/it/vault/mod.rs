//! Tests of the wiki: the archive gate, and the pages that record changes. OMW is oh-my-wiki, whose
//! command `omw` manages a wiki as a vault.

mod changes;
mod gate;
mod omw;

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Bench, Ran};

/// A page for `wiki/sources` that passes OMW's lint, once the index links to it.
pub const CLEAN_PAGE: &str = "---\ntitle: Agent tools this week\ndate: 2026-06-15\ntype: note\ntags: [signals]\n---\n\
    # Agent tools this week\n\nThree tools were released, and each of them can run without a network.\n";

impl Bench {
    /// Runs the real `omw` from PATH. Its registry is in the bench's home, where Sophie's calls
    /// look.
    #[track_caller]
    pub fn omw(&self, args: &[&str]) -> Value {
        let mut command = Command::new("omw");
        command
            .args(args)
            .current_dir(&self.root)
            .env_clear()
            .envs(self.environment());
        let ran = Ran::of(command.env("OMW_HOME", self.home().join(".omw")));
        assert_eq!(ran.code, 0, "{args:?}: {ran:?}");
        serde_json::from_str(&ran.stdout).unwrap()
    }

    /// Makes the workspace the OMW vault `ops`.
    pub fn make_vault(&self) {
        self.make_vault_at("ops", &self.root);
    }

    /// Makes `folder` the OMW vault `name`.
    pub fn make_vault_at(&self, name: &str, folder: &Path) {
        self.omw(&[
            "vault",
            "create",
            name,
            "--mode",
            "wiki",
            "--type",
            "markdown",
            "--location",
            folder.to_str().unwrap(),
        ]);
    }

    /// The faults that `omw lint` itself finds in the pages below `wiki/` of the vault `ops`.
    pub fn lint_faults(&self) -> Vec<Value> {
        self.omw(&["reindex", "--vault", "ops", "--full"]);
        let lint = self.omw(&["lint", "--vault", "ops"]);
        let lists = [
            "/frontmatter_issues",
            "/links/broken",
            "/links/orphans",
            "/links/index_drift/missing_from_index",
            "/structural/empty_data",
            "/structural/dangling_links",
        ];
        let entries = lists
            .iter()
            .flat_map(|list| lint.pointer(list).unwrap().as_array().unwrap());
        entries
            .filter(|entry| entry.to_string().contains("\"wiki/"))
            .cloned()
            .collect()
    }

    /// Makes Archie an agent that runs `script`, with a clean page at hand in `page.txt`.
    fn script_archie(&self, script: &str) {
        self.agent("archie", &json!({ "runner": "mine" }));
        self.write("page.txt", CLEAN_PAGE);
        self.script(
            "archie",
            &format!("mkdir -p wiki/sources; {script}; echo Filed."),
        );
    }

    /// One part of a task's Evidence Package, with each entry on a line.
    fn evidence_package(&self, id: &str, part: &str) -> String {
        let report = self.json(&["report", id]);
        let entries = report["evidence_package"][part].as_array().unwrap().iter();
        entries
            .map(|entry| format!("{}\n", entry.as_str().unwrap()))
            .collect()
    }

    /// The text of each page that records a change to `subject`.
    pub fn change_pages(&self, subject: &str) -> Vec<String> {
        let folder = std::fs::read_dir(self.path("wiki/work/logs"))
            .into_iter()
            .flatten();
        let pages = folder
            .map(|entry| entry.unwrap().path())
            .filter(|path| path.extension().is_some_and(|ending| ending == "md"));
        let texts = pages.map(|path| std::fs::read_to_string(path).unwrap());
        texts
            .filter(|text| text.contains(&format!("tags: [\"change\",\"{subject}\"]")))
            .collect()
    }
}

/// The goal of a task that ends with an archive step.
const NEWS: &str = "Collect the news on agent tools";
/// A script for Archie that files the clean page.
const WRITES: &str = "cp page.txt wiki/sources/tools.md";
/// A script for Archie that links the index to that page.
const INDEXES: &str = "echo '- [[tools]]' >> wiki/index.md";
