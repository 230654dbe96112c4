//! Builds a workspace with a history: the files that Sophie leaves of each finished attempt, at a
//! hundred attempts a day.

use std::collections::BTreeMap;
use std::fs;

use jiff::{SignedDuration, Timestamp};
use serde_json::json;

use crate::support::Bench;

const TOPICS: [&str; 4] = [
    "refund calls",
    "교육 페이지 초안",
    "travel costs",
    "주간 뉴스 정리",
];
const AGENTS: [&str; 3] = ["scout", "nora", "mason"];
const QUEUE_FOLDERS: [&str; 6] = [
    "main/inbox",
    "main/done",
    "main/outbox",
    "main/goals",
    "tasks",
    "decisions",
];
/// A hundredth of a day.
const SECONDS_BETWEEN_ATTEMPTS: i64 = 864;
/// An attempt with fewer than this many from it to the end is in the live journal, not an archive.
const LIVE_JOURNAL_LIMIT: usize = 700;

/// The shell line that every job runs, in any queue. It adds one byte to the file `~/ran`.
pub fn job(bench: &Bench) -> String {
    format!("echo >> {}/ran; echo Fine", bench.home().display())
}

/// A trusted workspace with two slots and `size` finished attempts.
pub fn workspace(size: usize) -> Bench {
    let bench = Bench::new();
    let command = json!(["sh", "-c", job(&bench)]);
    bench.write(
        "sophie.toml",
        format!("[runners.mine]\ncommand = {command}\n[dispatch]\nslots = 2\n"),
    );
    bench.ok(&["trust"]);
    for folder in QUEUE_FOLDERS {
        fs::create_dir_all(bench.path(&format!("orchestration/{folder}"))).unwrap();
    }

    let now = Timestamp::now();
    let mut journals = BTreeMap::<String, String>::new();
    for number in 0..size {
        let from_end = size - number;
        let at = now - SignedDuration::from_secs(SECONDS_BETWEEN_ATTEMPTS * from_end as i64);
        let attempt = PastAttempt::new(number, at);
        attempt.write_files(&bench);

        let journal = if from_end < LIVE_JOURNAL_LIMIT {
            "agent-journal.md".to_owned()
        } else {
            at.strftime("agent-journal-archive-%Y-%m.md").to_string()
        };
        *journals.entry(journal).or_default() += &attempt.journal_entry();
    }
    for (name, text) in &journals {
        bench.write(name, text);
    }

    // Otherwise the first fsync that is timed would write all of this.
    rustix::fs::sync();
    bench
}

/// An invented attempt that has succeeded.
struct PastAttempt {
    number: usize,
    at: Timestamp,
    id: String,
    goal: String,
    agent: &'static str,
    title: String,
    answer: String,
}

impl PastAttempt {
    fn new(number: usize, at: Timestamp) -> Self {
        let goal = format!("past-{number:06}");
        Self {
            number,
            at,
            id: format!("{goal}.r1"),
            goal,
            agent: AGENTS[number % AGENTS.len()],
            title: format!("Summarise {} {number}", TOPICS[number % TOPICS.len()]),
            answer: format!("The summary of number {number} is ready."),
        }
    }

    fn write_files(&self, bench: &Bench) {
        let Self {
            id, goal, answer, ..
        } = self;
        let path = |name: &str| bench.path(&format!("orchestration/{name}"));
        let write = |name: String, text: String| fs::write(path(&name), text).unwrap();
        let response = format!("---\nrequest_id: {id}\nstatus: done\n---\n{answer}\n");
        let latest =
            json!({ "sophie_format": 1, "goal_id": goal, "request_id": id, "revision": 1 });

        write(format!("main/done/{id}-request.md"), self.request());
        write(format!("main/outbox/{id}-response.md"), response);
        write(format!("main/goals/{goal}.json"), format!("{latest:#}\n"));
        fs::create_dir(path(&format!("tasks/{id}"))).unwrap();
        write(format!("tasks/{id}/state.json"), self.state());
        write(format!("tasks/{id}/journaled"), String::new());
    }

    fn request(&self) -> String {
        let Self {
            number,
            at,
            id,
            goal,
            agent,
            title,
            ..
        } = self;
        format!(
            "---\nrequest_id: {id}\ngoal_id: {goal}\nagent: {agent}\nrevision: 1\n\
             created_at: {at:.3}\nsophie_format: 1\nbody_sha256: {number:064x}\n---\n\
             # {title}\n\nKeep it to one page.\n"
        )
    }

    fn state(&self) -> String {
        let state = json!({
            "sophie_format": 1, "request_id": self.id, "state": "succeeded", "agent": self.agent,
            "started_at": self.at, "updated_at": self.at,
            "exit_code": 0, "signal": null, "session_id": null,
            "input_tokens": 1200, "cached_tokens": null, "output_tokens": 300, "cost_usd": 0.01,
            "gate": "pass", "cause": null, "error": null,
            "service": { "runner": "mine", "metered": true, "sandboxed": false, "retries": 0 },
        });
        format!("{state:#}\n")
    }

    fn journal_entry(&self) -> String {
        let Self {
            number,
            id,
            agent,
            title,
            answer,
            ..
        } = self;
        let time = self.at.strftime("%F %R");
        format!(
            "## {time}\n- Id: {number:012x}\n- Agent: {agent}\n- Request: {id}\n\
             - Artifact: orchestration/main/outbox/{id}-response.md\n\n{title}\n{answer}\n\n"
        )
    }
}
