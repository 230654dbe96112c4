//! A workspace with a past: the files that Sophie leaves of each attempt, at a hundred attempts a day.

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

/// Every job, whoever runs it, is this line for `sh`.
pub fn job(bench: &Bench) -> String {
    format!("echo >> {}/ran; echo Fine", bench.home().display())
}

pub fn workspace(size: usize) -> Bench {
    let bench = Bench::new();
    let command = json!(["sh", "-c", job(&bench)]);
    bench.write(
        "sophie.toml",
        format!("[runners.mine]\ncommand = {command}\n[dispatch]\nslots = 2\n"),
    );
    bench.ok(&["trust"]);
    for tray in [
        "main/inbox",
        "main/done",
        "main/outbox",
        "main/goals",
        "tasks",
        "decisions",
    ] {
        fs::create_dir_all(bench.path(&format!("orchestration/{tray}"))).unwrap();
    }
    let (now, mut journal) = (Timestamp::now(), BTreeMap::<String, String>::new());
    for number in 0..size {
        let at = now - SignedDuration::from_secs(864 * (size - number) as i64);
        let (goal, agent) = (
            format!("past-{number:06}"),
            ["scout", "nora", "mason"][number % 3],
        );
        let (id, title) = (
            format!("{goal}.r1"),
            format!("Summarise {} {number}", TOPICS[number % 4]),
        );
        let put = |name: String, text: String| {
            fs::write(bench.path(&format!("orchestration/{name}")), text).unwrap()
        };
        let header = format!(
            "request_id: {id}\ngoal_id: {goal}\nagent: {agent}\nrevision: 1\ncreated_at: {at:.3}"
        );
        let header = format!("{header}\nsophie_format: 1\nbody_sha256: {number:064x}");
        put(
            format!("main/done/{id}-request.md"),
            format!("---\n{header}\n---\n# {title}\n\nKeep it to one page.\n"),
        );
        let answer = format!("The summary of number {number} is ready.");
        put(
            format!("main/outbox/{id}-response.md"),
            format!("---\nrequest_id: {id}\nstatus: done\n---\n{answer}\n"),
        );
        let latest =
            json!({ "sophie_format": 1, "goal_id": goal, "request_id": id, "revision": 1 });
        put(format!("main/goals/{goal}.json"), format!("{latest:#}\n"));
        let state = json!({
            "sophie_format": 1, "request_id": id, "state": "succeeded", "agent": agent, "started_at": at, "updated_at": at,
            "exit_code": 0, "signal": null, "session_id": null, "input_tokens": 1200, "cached_tokens": null,
            "output_tokens": 300, "cost_usd": 0.01, "gate": "pass", "cause": null, "error": null,
            "service": { "runner": "mine", "metered": true, "sandboxed": false, "retries": 0 },
        });
        fs::create_dir(bench.path(&format!("orchestration/tasks/{id}"))).unwrap();
        put(format!("tasks/{id}/state.json"), format!("{state:#}\n"));
        put(format!("tasks/{id}/journaled"), String::new());
        let name = match size - number {
            ..700 => "agent-journal.md".to_owned(),
            _ => at.strftime("agent-journal-archive-%Y-%m.md").to_string(),
        };
        let fields = format!("- Id: {number:012x}\n- Agent: {agent}\n- Request: {id}");
        let artifact = format!("- Artifact: orchestration/main/outbox/{id}-response.md");
        *journal.entry(name).or_default() += &format!(
            "## {}\n{fields}\n{artifact}\n\n{title}\n{answer}\n\n",
            at.strftime("%F %R")
        );
    }
    journal
        .iter()
        .for_each(|(name, text)| bench.write(name, text));
    // Otherwise the first fsync that is timed would write all of this.
    rustix::fs::sync();
    bench
}
