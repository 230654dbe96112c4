//! Tests of the console, which runs in a pseudo-terminal and is driven by keys and clicks.

mod audit;
mod deciding;
mod desk;
mod documents;
mod exits;
mod korean;
mod memory;
mod reading;
mod screens;
mod steady;
mod tasks;
mod working;

use crate::support::queue::{ASKS, pick};
use crate::support::terminal::{Terminal, command};
use crate::support::{BINARY, Bench};

/// Terminal sizes, as columns and rows.
const SMALL: (u16, u16) = (80, 24);
const LARGE: (u16, u16) = (160, 48);

impl Bench {
    /// Another dispatcher's queue, in which each of `ids` asks for approval. The first has waited
    /// longest. A decision can be undone for as long as the console is open.
    fn with_approval_holds(ids: &[&str]) -> Self {
        let bench = Self::new();
        bench.write("sophie.toml", "[approval]\nundo = \"1h\"\n");
        for id in ids {
            bench.foreign(id, "succeeded", ASKS);
        }
        bench
    }

    /// Opens a large console.
    pub fn console(&self) -> Terminal {
        self.console_with(&[], LARGE, &[])
    }

    /// Opens a console, and waits until it has read the queue.
    fn console_with(
        &self,
        args: &[&str],
        size: (u16, u16),
        variables: &[(&'static str, &str)],
    ) -> Terminal {
        let mut environment = self.environment();
        environment.extend(
            variables
                .iter()
                .map(|(name, value)| (*name, (*value).to_owned())),
        );
        let mut terminal = Terminal::start(
            command(&[&[BINARY], args].concat(), &self.root, &environment),
            size,
        );
        terminal.until("the queue is read", |output| {
            output
                .text()
                .lines()
                .next()
                .is_some_and(|header| header.contains(" · "))
        });
        terminal
    }

    /// A console whose editor is a shell script.
    fn console_editing(&self, script: &str) -> Terminal {
        self.write("editor.sh", script);
        self.console_with(&[], LARGE, &[("EDITOR", "sh editor.sh")])
    }

    /// Each record of an attempt's decisions, in order.
    fn decision_records(&self, id: &str) -> Vec<String> {
        let attempt = self.json(&["show", id]);
        let mut lines = Vec::new();
        for record in attempt["records"].as_array().unwrap() {
            let kind = pick(record, &["record"]);
            if kind == "decision" {
                lines.push(pick(record, &["decision", "note"]).trim().to_owned());
            } else {
                lines.push(kind);
            }
        }
        lines
    }
}
