//! Naming, and cancelling, a task that waits for a person.

use crate::support::Bench;

/// Submits `goal` with the action `publish`, and returns the id of the task.
fn submit_with_action(bench: &Bench, goal: &str) -> String {
    bench.submit(&[goal, "--action", "publish"])
}

#[test]
#[ignore = "a long run"]
fn a_number_in_an_id_is_that_of_its_goal() {
    let bench = Bench::hub();
    let goals = ["", " 1", " 2", " two"].map(|end| format!("Draft a blog post part{end}"));
    let ids = goals.clone().map(|goal| submit_with_action(&bench, &goal));
    assert_eq!(
        [&ids[1], &ids[2]],
        [&format!("{}-1", ids[0]), &format!("{}-2", ids[0])]
    );
    assert!(ids[3].starts_with(&format!("{}-x", ids[0])), "{}", ids[3]);
    assert_eq!(goals.map(|goal| submit_with_action(&bench, &goal)), ids);
    bench.drain();
    bench.then("approve", "draft-blog-post-part-2", "");
    bench.then("approve", "draft-blog-post-part", "");
    assert_eq!(
        ids.map(|id| bench.progress(&id)),
        ["released", "waiting", "released", "waiting"]
    );
}

#[test]
#[ignore = "a long run"]
fn a_task_that_was_numbered_by_an_earlier_release_is_found_again_and_not_mistaken() {
    let bench = Bench::hub();
    let old = format!("{}-2", submit_with_action(&bench, "Draft a blog post part"));
    bench.write(
        "old.yaml",
        format!("goal: Draft a blog post part 1\ntask_id: {old}\naction: publish\n"),
    );
    assert_eq!(bench.submit(&["--contract", "old.yaml"]), old);
    assert_eq!(submit_with_action(&bench, "Draft a blog post part 1"), old);
    submit_with_action(&bench, "Draft a blog post part 2");
    bench.drain();
    assert_eq!(
        bench.refusal(&["approve", "draft-blog-post-part-2"]),
        "2 ambiguous"
    );
}

#[test]
fn a_decision_on_work_that_was_sent_back_names_the_open_hold() {
    let bench = Bench::working("printf 'status: done\\napproval_required: true\\n'");
    bench.write_old(
        "orchestration/main/inbox/inv-10-request.md",
        "# Write the invoice\n",
    );
    bench.drain();
    bench.then("rework", "inv-10", "Again");
    assert_eq!(bench.refusal(&["approve", "inv-10"]), "1 already_decided");
    assert!(
        bench
            .run(&["approve", "inv-10"])
            .stderr
            .contains("sophie show inv-10.r2")
    );
    assert_eq!(bench.refusal(&["cancel", "inv-10.r2"]), "1 not_running");
    assert!(
        bench
            .run(&["cancel", "inv-10.r2"])
            .stderr
            .contains("sophie reject inv-10.r2")
    );
}

#[test]
#[ignore = "a long run"]
fn cancel_ends_a_task_wherever_it_waits() {
    for place in ["result", "step", "queued action", "failed action"] {
        let bench = Bench::hub();
        bench.write("publish.sh", "echo ran >> actions; exit 1");
        if place == "step" {
            bench.says("nora", "status: blocked");
        }
        let id = bench.task(&["Draft a blog post", "--action", "publish"]);
        if place.ends_with("action") {
            bench.ok(&["approve", &id]);
        }
        if place == "failed action" {
            bench.drain();
        }
        bench.ok(&["cancel", "draft-blog"]);
        bench.drain();
        assert_eq!(
            (bench.holds(), bench.progress(&id)),
            (vec![], "stopped".into()),
            "{place}"
        );
        assert_eq!(
            bench.lines("actions").len(),
            usize::from(place == "failed action"),
            "{place}"
        );
        assert_eq!(bench.run(&["approve", &id]).code, 1, "{place}");
        assert_eq!(bench.refusal(&["cancel", &id]), "1 not_running", "{place}");
        bench.ok(&["audit", "--verify"]);
    }
}
