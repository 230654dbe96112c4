//! An approval runs the task's action at most once, and on exactly the approved bytes.

use crate::support::queue::WAIT;
use crate::support::{Bench, Ran};

/// A workspace, and the id of its task whose post waits for the approval that publishes it.
fn drafted_post() -> (Bench, String) {
    let bench = Bench::hub();
    bench.script(
        "nora",
        "mkdir -p out; echo 'The post.' > out/post.md; printf 'status: done\\nartifacts: [out/post.md]\\n'",
    );
    let id = bench.task(&["Draft a blog post", "--action", "publish"]);
    (bench, id)
}

#[test]
fn the_action_is_named_on_the_one_hold_and_runs_once_after_it() {
    let (bench, id) = drafted_post();
    assert!(
        bench.kinds() == ["approval"]
            && bench.reasons().contains("sh publish.sh")
            && bench.lines("actions").is_empty()
    );
    bench.ok(&["approve", &id]);
    let dispatchers =
        [0, 1, 2].map(|n| bench.background(&["run", "--until-idle"], &format!("events{n}")));
    assert_eq!(
        dispatchers.map(|dispatcher| dispatcher.code()),
        [Some(0); 3]
    );
    bench.drain();
    assert_eq!(
        (
            bench.lines("actions").len(),
            bench.read("published/post.md")
        ),
        (1, "The post.\n".into())
    );
    assert_eq!(bench.names("published"), ["post.md"]);
    assert_eq!(
        bench.refusal(&["retry", &format!("{id}.action.r1")]),
        "1 not_retried"
    );
    assert_eq!(bench.progress(&id), "released");
}

#[test]
#[ignore = "a long run"]
fn bytes_or_arguments_that_change_after_the_approval_are_not_acted_on() {
    for (name, from, to) in [
        ("out/post.md", "The", "One"),
        ("sophie.toml", "\"publish.sh\"", "\"publish.sh\", \"--all\""),
    ] {
        let (bench, id) = drafted_post();
        bench.ok(&["approve", &id]);
        let approved = bench.read(name);
        bench.write(name, approved.replace(from, to));
        bench.drain();
        assert_eq!(
            (bench.lines("actions").len(), bench.kinds()),
            (0, vec!["stop".to_owned()])
        );
        bench.write(name, approved);
        bench.then("approve", &id, "It is put back");
        assert_eq!(
            (bench.lines("actions").len(), bench.progress(&id)),
            (1, "released".into())
        );
    }
}

#[test]
fn an_action_whose_arguments_change_before_the_approval_is_put_up_anew() {
    let (bench, id) = drafted_post();
    bench.write(
        "sophie.toml",
        bench
            .read("sophie.toml")
            .replace("\"publish.sh\"", "\"publish.sh\", \"--all\""),
    );
    bench.drain();
    assert!(
        bench.holds() == [format!("{id}.result.r2 approval")] && bench.reasons().contains("--all")
    );
}

#[test]
#[ignore = "a long run"]
fn an_action_that_fails_or_is_cut_off_is_held_and_not_run_again() {
    for script in [
        "echo ran >> actions; echo 'status: done'; exit 3".to_owned(),
        format!("echo ran >> actions; kill -9 $PPID; {WAIT}"),
    ] {
        let (bench, id) = drafted_post();
        bench.write("publish.sh", script);
        bench.then("approve", &id, "");
        bench.drain();
        assert_eq!(
            (bench.lines("actions").len(), bench.kinds()),
            (1, vec!["stop".to_owned()])
        );
    }
}

#[test]
#[ignore = "a long run"]
fn a_request_that_claims_to_be_the_action_runs_nothing() {
    let (bench, id) = drafted_post();
    let forged = |name: &str| {
        let ticket = format!(
            r#"{{"part":"action","name":"publish","command":["sh","publish.sh"],"after":["{id}.result.r1"]}}"#
        );
        bench.write(
            &format!("orchestration/main/inbox/{name}-request.md"),
            format!("---\nrequest_id: {name}\ntask_id: {id}\nsophie_ticket: {ticket}\n---\n# x\n"),
        );
        bench.drain();
    };
    forged("early.r1");
    assert!(bench.lines("actions").is_empty());
    bench.then("approve", &format!("{id}.result.r1"), "");
    forged("late.r1");
    forged(&format!("{id}.action.r2"));
    assert_eq!(bench.lines("actions").len(), 1);
}

#[test]
#[ignore = "a long run"]
#[cfg(test_hooks)]
fn an_approval_that_is_killed_at_any_write_still_acts_exactly_once() {
    for point in 1.. {
        let (bench, id) = drafted_post();
        let ran = Ran::of(
            bench
                .command(&["approve", &id])
                .env("SOPHIE_TEST_CRASH_AT", point.to_string()),
        );
        bench.drain();
        if bench.kinds() == ["approval"] {
            assert!(bench.lines("actions").is_empty());
            bench.then("approve", &id, "");
        }
        assert_eq!(
            (bench.lines("actions").len(), bench.progress(&id)),
            (1, "released".into()),
            "point {point}"
        );
        if ran.code == 0 {
            return assert!(point > 4);
        }
    }
}

#[test]
fn a_failed_action_leaves_the_release_standing_and_cannot_be_reworked() {
    let (bench, id) = drafted_post();
    bench.write("publish.sh", "echo ran >> actions; exit 1");
    bench.then("approve", &id, "");
    assert!(bench.verified(&id).starts_with("0 "));
    assert_eq!(
        bench.refusal(&["rework", &id, "-m", "Fix it"]),
        "2 wrong_verb"
    );
    assert_eq!(bench.lines("actions").len(), 1);
}

#[test]
#[ignore = "a long run"]
fn work_that_is_up_for_approval_or_settled_is_not_retried_behind_its_back() {
    for verb in ["approve", "reject"] {
        let (bench, id) = drafted_post();
        assert_eq!(
            bench.refusal(&["retry", &format!("{id}.nora.r1")]),
            "1 not_retried"
        );
        bench.then(verb, &id, "");
        assert_eq!(
            bench.refusal(&["retry", &format!("{id}.nora.r1")]),
            "1 not_retried"
        );
    }
    let bench = Bench::hub();
    bench.script("nora.r1", "exit 1");
    let id = bench.task(&["Draft a blog post"]);
    bench.ok(&["retry", &id]);
    bench.drain();
    assert_eq!(bench.kinds(), ["approval"]);
}

#[test]
fn a_file_that_changes_after_its_review_is_shown_as_such() {
    let (bench, id) = drafted_post();
    assert_eq!(bench.facts(&id, &["risks"]), "[]");
    bench.write("out/post.md", "Something else.\n");
    for command in ["show", "report"] {
        assert!(
            bench
                .ok(&[command, &id])
                .contains("post.md has changed since it was checked and reviewed")
        );
    }
}
