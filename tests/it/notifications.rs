//! The command that is told of holds, escalations and finished tasks.

use crate::support::queue::{ASKS, WAIT, pick};
use crate::support::{Bench, until};

/// Settings that send each notification to `notify.sh`.
const NOTIFY_SETTINGS: &str = "[notify]\ncommand = [\"sh\", \"notify.sh\"]";

/// Returns the values of `keys` in each notification so far.
fn notifications(bench: &Bench, keys: &[&str]) -> Vec<String> {
    bench
        .lines("notified")
        .iter()
        .map(|line| pick(&serde_json::from_str(line).unwrap(), keys))
        .collect()
}

/// Makes a bench whose notify command adds its input to `notified` and then runs `script`.
fn bench_with_notifier(script: &str) -> Bench {
    let bench = Bench::hub_with(NOTIFY_SETTINGS);
    bench.write("notify.sh", format!("cat >> notified; {script}"));
    bench
}

#[test]
fn each_hold_escalation_and_finished_task_is_told_once_whatever_the_number_of_dispatchers() {
    let bench = bench_with_notifier("");
    let id = bench.submit(&["Draft a blog post", "--request-source", "slack"]);
    for (verb, count) in [
        (&["escalate", &id, "-m", "Yours"][..], 2),
        (&["approve", &id], 2),
        (&["list"], 3),
    ] {
        let runs = ["one", "two"].map(|name| bench.background(&["run", "--until-idle"], name));
        assert_eq!(runs.map(|run| run.code()), [Some(0); 2]);
        bench.ok(verb);
        bench.until_lines("notified", count);
    }
    bench.drain();
    assert_eq!(
        notifications(&bench, &["event", "task_id"]),
        ["hold", "escalation", "task"].map(|event| format!("{event} {id}"))
    );
    let [hold, escalation, task] =
        [0, 1, 2].map(|at| serde_json::from_str(&bench.lines("notified")[at]).unwrap());
    assert_eq!(
        [
            pick(&hold, &["kind"]),
            pick(&escalation, &["note"]),
            pick(&task, &["progress", "request_source"])
        ],
        ["approval", "Yours", "released slack"]
    );
}

#[test]
fn a_question_is_told_with_no_dispatcher_and_an_old_queues_past_is_not() {
    let bench = bench_with_notifier("");
    bench.foreign("old", "", ASKS);
    let long_ago = std::time::SystemTime::now() - std::time::Duration::from_secs(3 * 24 * 3600);
    std::fs::File::open(bench.path("orchestration/glm/outbox/old-response.md"))
        .unwrap()
        .set_modified(long_ago)
        .unwrap();
    bench.ok(&["ask", "Deploy?"]);
    bench.until_lines("notified", 1);
    assert_eq!(notifications(&bench, &["title"]), ["Deploy?"]);
    bench.foreign("new", "succeeded", ASKS);
    bench.drain();
    assert_eq!(
        notifications(&bench, &["title"]),
        ["Deploy?", "Work on new"]
    );
}

#[test]
fn a_failure_is_shown_and_not_repeated_and_goes_when_one_gets_through() {
    let bench = bench_with_notifier("echo 'no network' >&2; [ -e mended ]");
    let id = bench.task(&["Collect the news"]);
    bench.drain();
    assert_eq!(
        (bench.progress(&id), bench.lines("notified").len()),
        ("done".into(), 1)
    );
    assert!(bench.columns("problems", &["message"])[0].contains("no network"));
    bench.write("mended", "");
    bench.task(&["Collect the papers"]);
    assert!(bench.columns("problems", &["message"]).is_empty());
}

#[test]
fn a_command_that_hangs_holds_no_work_up() {
    let bench = bench_with_notifier(WAIT);
    bench.foreign("held", "succeeded", ASKS);
    let _run = bench.dispatcher();
    bench.until_lines("notified", 1);
    let id = bench.submit(&["Collect the news"]);
    until("the task is done", || {
        bench.columns("tasks", &["task_id", "progress"]) == [format!("{id} done")]
    });
    assert_eq!(bench.lines("notified").len(), 1);
    assert_eq!(
        bench
            .run(&["ask", "Deploy?", "--wait", "--timeout", "0s"])
            .code,
        3
    );
}
