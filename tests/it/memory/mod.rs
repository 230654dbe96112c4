//! The journal, facts, lessons, search and the context pack.

mod facts;
mod journal;
mod lessons;
mod packs;
mod projects;
mod search;
mod steps;

use crate::support::Bench;
use crate::support::queue::pick;

const JOURNAL: &str = "agent-journal.md";

impl Bench {
    /// What `sophie init` makes. The worker keeps its prompt, and runs `scripts/AGENT` if there is one.
    fn team() -> Self {
        let bench = Self::working(
            r#"mkdir -p prompts; PROMPT="prompts/$SOPHIE_REQUEST_ID"; cat > "$PROMPT"
            [ -e "scripts/$SOPHIE_AGENT" ] && { . "./scripts/$SOPHIE_AGENT"; exit; }
            echo "Here is the work of $SOPHIE_AGENT.""#,
        );
        bench.ok(&["init"]);
        bench
    }

    /// Runs a bare request, and returns what its worker read.
    #[track_caller]
    fn told(&self, goal: &str, agent: &str, title: &str) -> String {
        let id = pick(
            &self.enqueue_body(goal, &format!("# {title}\n"), &["--to", agent]),
            &["request_id"],
        );
        self.drain();
        self.read(&format!("prompts/{id}"))
    }

    /// Runs a task as far as it goes, and returns its id.
    #[track_caller]
    fn given_task(&self, args: &[&str]) -> String {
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

    #[track_caller]
    fn entries(&self, flags: &[&str]) -> Vec<String> {
        self.rows(&[&["journal", "query"], flags].concat(), &["text"])
    }

    #[track_caller]
    fn jot(&self, text: &str, flags: &[&str]) {
        self.ok(&[&["journal", "add", text], flags].concat());
    }

    fn give_skills(&self, agent: &str, skills: &str) {
        let name = format!("\"name\": \"{agent}\",");
        self.write(
            "registry.json",
            self.read("registry.json")
                .replace(&name, &format!("{name} \"skills\": {skills},")),
        );
    }
}
