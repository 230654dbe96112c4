//! Tests of tasks, from a submitted sentence to an approved and archived result.
//!
//! Each test starts with [`Bench::hub`], says what each agent answers with [`Bench::script`] or
//! [`Bench::says`], and runs a task with [`Bench::task`].

mod actions;
mod archive;
mod briefs;
mod histories;
mod intake;
mod learning;
mod limits;
mod loops;
mod model;
mod order;
mod originals;
mod plans;
mod reviews;
mod stops;
mod typing;

use serde_json::{Value, json};

use crate::support::Bench;
use crate::support::queue::pick;

/// The text of `notes.md`, the input that the tests' claims cite.
const NOTES: &str =
    "# Notes\nThe team had 12 calls about refunds.\nThe next review is on 3 July.\n";

/// A handoff page with one claim.
pub fn page(claim: &str) -> String {
    let task = "- Purpose: p\n- Input: notes.md\n- Scope: s\n- Forbidden: f\n- Done when: d";
    format!(
        "## From task\n{task}\n## Result\n- Summary: See below\n- Evidence:\n  - {claim}\n- Verdict: pass\n- Open questions: none\n- Next action: review\n"
    )
}

impl Bench {
    /// A workspace as `sophie init` makes it, with the action `publish` and a worker that does what
    /// [`Bench::script`] says.
    pub fn hub() -> Self {
        Self::hub_with("")
    }

    /// Like [`Bench::hub`], with further lines in `sophie.toml`.
    pub fn hub_with(settings: &str) -> Self {
        let bench = Self::new();
        bench.ok(&["init"]);
        let runner = "[runners.mine]\ncommand = [\"sh\", \"worker.sh\"]\n[actions.publish]\ncommand = [\"sh\", \"publish.sh\"]";
        bench.write("sophie.toml", format!("{runner}\n{settings}\n"));
        bench.write(
            "publish.sh",
            "echo ran >> actions; cp -R \"$SOPHIE_APPROVED\" published",
        );
        bench.write("notes.md", NOTES);
        bench.worker(
            r#"part=${SOPHIE_REQUEST_ID#"$SOPHIE_TASK_ID".}; mkdir -p prompts; cat > "prompts/$part"
            for script in "scripts/$part" "scripts/${part%.r*}" "scripts/$SOPHIE_AGENT"; do
                [ -e "$script" ] && { . "./$script"; exit; }
            done
            echo "Here is the work of $SOPHIE_AGENT.""#,
        );
        bench
    }

    /// Sets the script that the worker runs for `part`: an agent, a step, or one revision of a
    /// step.
    pub fn script(&self, part: &str, script: &str) {
        self.write(&format!("scripts/{part}"), script);
    }

    /// Makes the worker print `answer` for `part`.
    pub fn says(&self, part: &str, answer: &str) {
        self.script(part, &format!("cat <<'END'\n{answer}\nEND"));
    }

    /// Sets keys of an agent in the registry, and adds the agent if it is new.
    pub fn agent(&self, name: &str, keys: &Value) {
        let mut registry = self.read_json("registry.json");
        let agents = registry["agents"].as_array_mut().unwrap();
        if agents.iter().all(|agent| agent["name"] != name) {
            agents.push(json!({ "name": name }));
        }
        let agent = agents
            .iter_mut()
            .find(|agent| agent["name"] == name)
            .unwrap();
        agent
            .as_object_mut()
            .unwrap()
            .extend(keys.as_object().unwrap().clone());
        self.write("registry.json", registry.to_string());
    }

    /// Submits a task without running it, and returns its id.
    #[track_caller]
    pub fn submit(&self, args: &[&str]) -> String {
        pick(&self.json(&[&["submit"], args].concat()), &["task_id"])
    }

    /// Submits a task, runs until nothing more can be done, and returns its id.
    #[track_caller]
    pub fn task(&self, args: &[&str]) -> String {
        let id = self.submit(args);
        self.drain();
        id
    }

    /// Decides a hold with the command `verb`, and runs until nothing more can be done.
    #[track_caller]
    pub fn then(&self, verb: &str, id: &str, note: &str) {
        self.ok(&[verb, id, "-m", note]);
        self.drain();
    }

    /// The task's attempts in order, each as `step.rN`.
    #[track_caller]
    pub fn steps(&self, id: &str) -> Vec<String> {
        let prefix = format!("{id}.");
        let list = self.json(&["list"]);
        let rows = list.as_array().unwrap().iter();
        rows.filter_map(|row| row["request_id"].as_str()?.strip_prefix(&prefix))
            .map(str::to_owned)
            .collect()
    }

    /// The kinds of all open holds, sorted.
    #[track_caller]
    pub fn kinds(&self) -> Vec<String> {
        self.columns("pending", &["kind"])
    }

    /// The reasons of all open holds.
    #[track_caller]
    pub fn reasons(&self) -> String {
        self.columns("pending", &["reasons"]).concat()
    }

    /// The `progress` in the task's report.
    #[track_caller]
    pub fn progress(&self, id: &str) -> String {
        pick(&self.json(&["report", id]), &["progress"])
    }

    /// The prompt that the worker was given for a revision of a step, such as `scout.r1`.
    pub fn prompt(&self, part: &str) -> String {
        self.read(&format!("prompts/{part}"))
    }
}
