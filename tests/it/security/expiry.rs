//! Approvals that expire.

use crate::support::Bench;
use crate::support::queue::ASKS;

#[test]
fn an_expired_release_fails_verify_until_it_is_renewed_for_the_same_bytes() {
    let bench = Bench::new();
    bench.write("sophie.toml", "[approval]\nexpires = '0s'");
    bench.foreign("a", "succeeded", ASKS);
    bench.ok(&["approve", "a"]);
    assert!(bench.verified("a") == "1 expired" && bench.holds().is_empty());
    assert_eq!(bench.refusal(&["reject", "a"]), "1 already_decided");
    let name = "orchestration/glm/outbox/a-response.md";
    let approved = bench.read(name);
    bench.write(name, approved.clone() + "More.\n");
    assert_eq!(
        bench.refusal(&["approve", "a", "--expires", "1h"]),
        "1 already_decided"
    );
    bench.write(name, approved);
    bench.ok(&["approve", "a", "--expires", "1h"]);
    assert_eq!(
        (bench.verified("a"), bench.refusal(&["approve", "a"])),
        ("0 released".into(), "1 already_decided".into())
    );
}

#[test]
fn an_action_does_not_run_on_an_expired_approval_and_runs_once_on_a_new_yes() {
    let bench = Bench::hub();
    let task = bench.held_post();
    bench.ok(&["approve", &task, "--expires", "0s"]);
    bench.drain();
    assert!(bench.lines("actions").is_empty() && bench.reasons().contains("expired"));
    bench.ok(&["approve", &task, "-m", "Still", "--expires", "0s"]);
    bench.drain();
    assert!(bench.lines("actions").is_empty());
    bench.then("approve", &task, "Still");
    assert_eq!((bench.lines("actions").len(), bench.holds().len()), (1, 0));
}
