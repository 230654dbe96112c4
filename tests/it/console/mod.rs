//! The console, in a pseudo-terminal.

mod audit;
mod deciding;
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

const SMALL: (u16, u16) = (80, 24);
const LARGE: (u16, u16) = (160, 48);

impl Bench {
    /// Another dispatcher's queue, in which each of `ids` asks for approval, the first one for longest.
    /// A decision can be undone for as long as the console is open.
    fn asking(ids: &[&str]) -> Self {
        let bench = Self::new();
        bench.write("sophie.toml", "[approval]\nundo = \"1h\"\n");
        ids.iter()
            .for_each(|id| bench.foreign(id, "succeeded", ASKS));
        bench
    }

    fn console(&self) -> Terminal {
        self.console_with(&[], LARGE, &[])
    }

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
    fn trail(&self, id: &str) -> Vec<String> {
        let records = self.json(&["show", id])["records"]
            .as_array()
            .unwrap()
            .clone();
        let line = |record| match pick(record, &["record"]) {
            kind if kind == "decision" => pick(record, &["decision", "note"]).trim().to_owned(),
            kind => kind,
        };
        records.iter().map(line).collect()
    }
}
