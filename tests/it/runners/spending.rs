//! The totals of cost and tokens, and the budgets that stop new work.

use crate::support::Bench;
use crate::support::mock::{Mock, Reply};
use crate::support::queue::pick;

/// A worker script that reports a cost of $0.40.
const REPORT_COST: &str =
    "printf -- '---\\ncost_usd: 0.40\\ninput_tokens: 1,000\\noutput_tokens: 200\\n---\\nFine\\n'";

/// Each attempt as `REQUEST_ID STATE`, sorted.
fn states(bench: &Bench) -> Vec<String> {
    bench.columns("list", &["request_id", "state"])
}

#[test]
fn totals_are_by_day_agent_and_task_and_say_what_they_leave_out() {
    let mock = Mock::always(Reply::text("Fine"));
    let price = "price = { input = 10, output = \"$100\" }";
    let bench = Bench::with_endpoint(
        &mock,
        "",
        &format!("{price}\n[runners.nora]\nurl = \"{}/v1/\"", mock.url),
    );
    bench.enqueue("a");
    bench.enqueue_body("b", "# Work\n", &["--to", "nora"]);
    bench.drain();
    assert_eq!(
        bench.columns("list", &["agent", "cost_usd", "runner"]),
        ["nora null nora", "scout 0.0154 local"]
    );
    let spent = bench.json(&["spending"]);
    assert_eq!(
        pick(
            &spent["days"][0],
            &["attempts", "input_tokens", "cost_usd", "unknown_cost"]
        ),
        "2 2400 0.0154 1"
    );
    assert_eq!(
        pick(
            &spent,
            &[
                "agents/0/name",
                "agents/0/cost_usd",
                "tasks/0/name",
                "tasks/0/cost_usd"
            ]
        ),
        "nora null a 0.0154"
    );
    assert!(bench.ok(&["spending"]).contains("$0.02+?"));
    assert!(
        bench
            .ok(&["show", "b"])
            .contains("1234 tokens, cost unknown")
    );
}

#[test]
fn the_days_budget_stops_new_work_behind_one_hold_and_a_yes_grants_it_once_more() {
    let bench = Bench::working_with("slots = 1\n[budget]\nday_usd = \"$0.75\"", REPORT_COST);
    for goal in ["a", "b", "c", "d", "e", "f"] {
        bench.enqueue(goal);
    }
    bench.drain();
    bench.drain();
    assert_eq!(
        (bench.lines("runs"), bench.holds()),
        (vec!["a.r1".into(), "b.r1".into()], vec!["c.r1 stop".into()])
    );
    assert!(
        bench.reasons().contains("$0.80 of $0.75"),
        "{}",
        bench.reasons()
    );
    bench.then("approve", "c", "Once more");
    assert_eq!((bench.lines("runs").len(), bench.holds().len()), (4, 1));

    bench.then("reject", &bench.columns("pending", &["id"])[0], "Enough");
    assert_eq!((bench.lines("runs").len(), bench.holds().len()), (4, 0));

    assert!(bench.run(&["pending"]).stderr.contains("budget is spent"));
    bench.write(
        "sophie.toml",
        bench.read("sophie.toml").replace("$0.75", "10"),
    );
    bench.drain();
    assert!(
        states(&bench).iter().all(|row| !row.ends_with("queued")),
        "{:?}",
        states(&bench)
    );
}

#[test]
fn what_was_spent_on_another_day_does_not_count() {
    let bench = Bench::working_with("[budget]\nday_tokens = \"1k\"", REPORT_COST);
    bench.run_request();
    let mut state = bench.read_json("orchestration/tasks/a.r1/state.json");
    state["updated_at"] = "2020-01-01T12:00:00Z".into();
    bench.write("orchestration/tasks/a.r1/state.json", state.to_string());
    bench.enqueue("b");
    bench.drain();
    assert_eq!(states(&bench), ["a.r1 succeeded", "b.r1 succeeded"]);
}

#[test]
fn a_tasks_budget_stops_that_task_alone() {
    let bench = Bench::hub_with("[budget]\ntask_tokens = 1000");
    bench.agent("archie", &serde_json::json!({ "runner": "mine" }));
    bench.script("scout", REPORT_COST);
    let id = bench.task(&["Collect the news"]);
    assert_eq!(bench.holds(), [format!("{id}.archie.r1 stop")]);
    assert!(
        bench.reasons().contains("1200 of 1000 tokens"),
        "{}",
        bench.reasons()
    );
    bench.enqueue_body("other", "# Work\n", &["--to", "nora"]);
    bench.then("approve", &id, "Go on");
    assert_eq!(
        bench.lines("runs")[1..]
            .iter()
            .collect::<std::collections::BTreeSet<_>>(),
        [&format!("{id}.archie.r2"), &"other.r1".to_owned()].into()
    );
}

#[test]
fn a_budget_that_is_no_amount_is_refused() {
    for line in [
        "day_usd = \"2,50\"",
        "task_usd = -1",
        "day_tokens = \"lots\"",
    ] {
        assert_eq!(
            Bench::working_with(&format!("[budget]\n{line}"), "").refusal(&["list"]),
            "2 bad_file",
            "{line}"
        );
    }
}

#[test]
fn a_cost_that_cannot_be_read_is_unknown_and_not_nothing() {
    let bench = Bench::working("printf 'cost_usd: 90,50\\n\\nFine\\n'");
    bench.run_request();
    assert_eq!(
        pick(
            &bench.json(&["spending"]),
            &["days/0/cost_usd", "days/0/unknown_cost"]
        ),
        "null 1"
    );
}
