//! The runners for real agents, and what their work costs.

mod confined;
mod connection;
mod endpoint;
mod manual;
mod pieces;
mod programs;
mod projects;
mod real;
mod real_access;
mod real_endings;
mod replayed;
mod replies;
mod retries;
mod setup;
mod spending;
mod unchanged;

use crate::support::Bench;
use crate::support::mock::Mock;

/// How an attempt has ended, in the keys that most tests look at.
const ENDING: [&str; 3] = ["state", "status", "cause"];

impl Bench {
    /// A workspace whose agent `scout` has the runner `name`. `more` follows the line that heads the runner's table.
    fn with_runner(name: &str, dispatch: &str, more: &str) -> Self {
        let bench = Self::new();
        bench.write(
            "sophie.toml",
            format!("[dispatch]\nagent = \"scout\"\nrunner = \"{name}\"\n{dispatch}\n[runners.{name}]\n{more}\n"),
        );
        bench
    }

    fn with_endpoint(mock: &Mock, dispatch: &str, more: &str) -> Self {
        Self::with_runner(
            "local",
            dispatch,
            &format!("url = \"{}/v1\"\n{more}", mock.url),
        )
    }

    /// Runs the request `a`, and says how it has ended.
    #[track_caller]
    fn once(&self) -> String {
        self.enqueue("a");
        self.drain();
        self.facts("a.r1", &ENDING)
    }

    /// Every file of the workspace, as one text.
    fn everything(&self) -> String {
        let files = walkdir::WalkDir::new(&self.root)
            .into_iter()
            .flatten()
            .filter(|entry| entry.file_type().is_file());
        files
            .map(|entry| {
                String::from_utf8_lossy(&std::fs::read(entry.path()).unwrap()).into_owned()
            })
            .collect()
    }
}
