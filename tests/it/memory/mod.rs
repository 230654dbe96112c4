//! Tests of memory: the journal, facts, lessons, search and the context pack.

mod audience;
mod facts;
mod journal;
mod lessons;
mod packs;
mod projects;
mod redaction;
mod search;
mod steps;

use crate::support::Bench;
use crate::support::queue::pick;

/// The live journal's file.
const JOURNAL: &str = "agent-journal.md";

impl Bench {
    /// A workspace as `sophie init` makes it. The worker saves its prompt, and runs `scripts/AGENT`
    /// if there is one.
    fn team() -> Self {
        let bench = Self::working(
            r#"mkdir -p prompts; PROMPT="prompts/$SOPHIE_REQUEST_ID"; cat > "$PROMPT"
            [ -e "scripts/$SOPHIE_AGENT" ] && { . "./scripts/$SOPHIE_AGENT"; exit; }
            echo "Here is the work of $SOPHIE_AGENT.""#,
        );
        bench.ok(&["init"]);
        bench
    }

    /// Runs a bare request, and returns the prompt that its worker was given.
    #[track_caller]
    fn prompt_for(&self, goal: &str, agent: &str, title: &str) -> String {
        let id = pick(
            &self.enqueue_body(goal, &format!("# {title}\n"), &["--to", agent]),
            &["request_id"],
        );
        self.drain();
        self.read(&format!("prompts/{id}"))
    }

    /// Runs a task as far as it goes, and returns its id.
    #[track_caller]
    fn run_task(&self, args: &[&str]) -> String {
        let id = pick(&self.json(&[&["submit"], args].concat()), &["task_id"]);
        self.drain();
        id
    }

    /// The values of `keys` in each row that a command gives, in its order.
    #[track_caller]
    fn rows(&self, args: &[&str], keys: &[&str]) -> Vec<String> {
        self.json(args)
            .as_array()
            .unwrap()
            .iter()
            .map(|row| pick(row, keys))
            .collect()
    }

    /// The text of each entry that `journal query` finds with these flags.
    #[track_caller]
    fn entry_texts(&self, flags: &[&str]) -> Vec<String> {
        self.rows(&[&["journal", "query"], flags].concat(), &["text"])
    }

    /// Adds an entry to the journal.
    #[track_caller]
    fn add_entry(&self, text: &str, flags: &[&str]) {
        self.ok(&[&["journal", "add", text], flags].concat());
    }

    /// Sets an agent's skills in the registry. `skills` is a JSON array.
    fn give_skills(&self, agent: &str, skills: &str) {
        let name = format!("\"name\": \"{agent}\",");
        self.write(
            "registry.json",
            self.read("registry.json")
                .replace(&name, &format!("{name} \"skills\": {skills},")),
        );
    }
}
