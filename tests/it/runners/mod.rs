//! Tests of the runners, and of what their work costs.
//!
//! The files `real*` and `confined` run the real Hermes, Claude Code and Codex against a mock
//! model. The others use shell scripts in their place, or call the mock through the endpoint
//! runner.

mod acp;
mod confined;
mod connection;
mod endpoint;
mod manual;
mod night;
mod pieces;
pub mod programs;
pub mod real;
mod real_access;
mod real_acp;
mod real_endings;
mod replayed;
mod replies;
mod retries;
mod setup;
mod spending;
mod unchanged;

use crate::support::Bench;
use crate::support::mock::Mock;

/// The keys of `sophie show` that say how an attempt has ended.
const ENDING: [&str; 3] = ["state", "status", "cause"];

impl Bench {
    /// A workspace whose agent `scout` has the runner `name`. `dispatch` goes under `[dispatch]`,
    /// and `more` in the runner's table.
    fn with_runner(name: &str, dispatch: &str, more: &str) -> Self {
        let bench = Self::new();
        bench.write(
            "sophie.toml",
            format!("[dispatch]\nagent = \"scout\"\nrunner = \"{name}\"\n{dispatch}\n[runners.{name}]\n{more}\n"),
        );
        bench
    }

    /// Like [`Bench::with_runner`], with the runner `local`, which calls the mock.
    fn with_endpoint(mock: &Mock, dispatch: &str, more: &str) -> Self {
        Self::with_runner(
            "local",
            dispatch,
            &format!("url = \"{}/v1\"\n{more}", mock.url),
        )
    }

    /// Runs the request `a`, and returns how it has ended as `STATE STATUS CAUSE`.
    #[track_caller]
    fn run_request(&self) -> String {
        self.enqueue("a");
        self.drain();
        self.facts("a.r1", &ENDING)
    }

    /// Every file of the workspace, as one text.
    fn all_file_text(&self) -> String {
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
