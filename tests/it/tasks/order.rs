//! The order in which tasks run: oldest first, and a follow-up after the task that it follows.

use crate::support::Bench;

/// A worker script that adds its task's id to the file `order`.
const RECORD_START: &str = r#"echo "$SOPHIE_TASK_ID" >> order"#;

#[test]
fn tasks_and_bare_requests_start_in_the_order_of_their_submission() {
    let bench = Bench::hub_with("[dispatch]\nslots = 1");
    bench.worker(r#"echo "${SOPHIE_REQUEST_ID%%.*}" >> order; echo Finished."#);
    let mut submitted = Vec::new();
    for topic in [
        "pears", "apples", "quinces", "dates", "melons", "figs", "limes",
    ] {
        if topic == "dates" {
            bench.enqueue_body(topic, "# Count dates\n", &["--to", "scout"]);
            submitted.push(topic.to_owned());
        } else {
            submitted.push(bench.submit(&[&format!("Count {topic}"), "--to", "scout"]));
        }
    }
    bench.drain();
    assert_eq!(bench.lines("order"), submitted);
}

#[test]
fn a_follow_up_waits_for_the_task_that_it_follows_and_is_given_its_result() {
    let bench = Bench::hub();
    bench.script(
        "scout",
        &format!(r#"{RECORD_START}; echo Refunds > "$SOPHIE_ARTIFACTS/brief.md"; echo Done."#),
    );
    let first = bench.submit(&["What do people call about?", "--to", "scout"]);
    let second = bench.submit(&["And why is that?", "--after", &first]);
    let third = bench.submit(&["And since when?", "--after", &second]);
    assert!(
        bench
            .ok(&["report", &second])
            .contains(&format!("It starts when {first} has ended"))
    );
    bench.drain();
    assert_eq!(bench.lines("order"), [&*first, &second, &third]);
    for earlier in [&first, &second] {
        assert!(
            bench
                .prompt("scout.r1")
                .contains(&format!("{earlier}.scout.r1/artifacts/brief.md"))
        );
    }
    assert_eq!(bench.progress(&third), "done");
}

#[test]
fn a_follow_up_waits_for_the_approval_of_the_earlier_task() {
    let bench = Bench::hub();
    let first = bench.submit(&["Count the pears", "--to", "scout", "--action", "publish"]);
    let second = bench.task(&["What does it mean?", "--after", &first]);
    assert_eq!(
        (bench.progress(&second), bench.steps(&second).len()),
        ("queued".into(), 0)
    );
    bench.then("approve", &first, "Fine");
    assert_eq!(bench.progress(&second), "done");
}

#[test]
fn a_follow_up_of_a_task_that_stops_asks_whether_to_run() {
    let bench = Bench::hub();
    let first = bench.submit(&["Count the pears", "--to", "scout"]);
    let second = bench.submit(&["What does it mean?", "--after", &first]);
    bench.ok(&["cancel", &first]);
    bench.drain();
    assert!(
        bench.reasons().contains("has stopped without a result"),
        "{}",
        bench.reasons()
    );
    assert!(bench.steps(&second).is_empty());
    bench.then("approve", &second, "Go on without it");
    assert_eq!(bench.progress(&second), "done");
}

#[test]
fn a_guarded_follow_up_asks_for_its_yes_once() {
    let bench = Bench::hub();
    let first = bench.submit(&["Count the pears", "--to", "scout"]);
    let second = bench.task(&["Send the email to the customer", "--after", &first]);
    assert_eq!(
        (bench.kinds(), bench.steps(&second).len()),
        (vec!["confirm".to_owned()], 0)
    );
    bench.then("approve", &second, "Fine");
    assert!(!bench.steps(&second).is_empty());
}

#[test]
fn a_follow_up_that_must_wait_is_confirmed_at_once_and_not_again() {
    let bench = Bench::hub();
    let first = bench.task(&["Count the pears", "--to", "scout", "--action", "publish"]);
    let second = bench.task(&["Delete the old folder", "--after", &first]);
    assert_eq!(bench.kinds(), ["approval", "confirm"]);
    bench.then("approve", &second, "Fine");
    assert_eq!(
        (bench.progress(&second), bench.steps(&second).len()),
        ("queued".into(), 0)
    );

    bench.says("scout", "I deleted the old folder.");
    bench.then("approve", &first, "Fine");
    assert_eq!(bench.kinds(), ["approval"]);
    assert!(bench.steps(&second).contains(&"scout.r1".into()));
}
