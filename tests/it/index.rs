//! A queue with a long past, which is read through the index.

use crate::support::queue::ASKS;
use crate::support::{Bench, Ran};

const PAST: usize = 1200;

/// Another dispatcher's queue with enough finished attempts for an index, one a minute.
fn with_past() -> Bench {
    let bench = Bench::working("echo Fine");
    for number in 0..PAST {
        let id = format!("old-{number:04}");
        let at = format!("2025-01-01T{:02}:{:02}:00Z", number / 60, number % 60);
        bench.write(
            &format!("orchestration/glm/done/{id}-request.md"),
            format!("---\ncreated_at: {at}\n---\n# 소포 Parcel {number}.\n"),
        );
        bench.write(
            &format!("orchestration/glm/outbox/{id}-response.md"),
            "status: done\n",
        );
        bench.write(
            &format!("orchestration/tasks/{id}/state.json"),
            format!(r#"{{"state": "succeeded", "updated_at": "{at}"}}"#),
        );
    }
    bench
}

#[test]
fn commands_answer_the_same_with_the_index_and_see_new_files_at_once() {
    let bench = with_past();
    let without_index = bench.ok(&["list", "--json"]);
    assert!(bench.path(".sophie/index/settled").exists());
    assert_eq!(bench.ok(&["list", "--json"]), without_index);
    assert!(
        bench
            .run(&["show", "old-0500y"])
            .stderr
            .contains("old-0500?")
    );

    bench.write(
        "orchestration/glm/done/unlike-request.md",
        "supersedes: old-0007\n\n# Again\n",
    );
    bench.foreign("held", "succeeded", ASKS);
    assert_eq!(bench.facts("old-0007", &["superseded_by"]), "unlike");
    assert_eq!(bench.holds(), ["held approval"]);

    // An edit inside an old file shows once that item has been asked about, or after `doctor`.
    for id in ["old-0009", "old-0010"] {
        let response = bench.path(&format!("orchestration/glm/outbox/{id}-response.md"));
        std::fs::write(response, "status: blocked\n").unwrap();
    }
    assert_eq!(bench.facts("old-0009", &["status"]), "blocked");
    assert_eq!(bench.holds().len(), 2);
    bench.run(&["doctor"]);
    assert_eq!(bench.holds().len(), 3);
}

#[test]
fn tasks_are_listed_the_same_from_the_index() {
    let bench = Bench::hub();
    let ids = ["What is a queue?", "큐가 뭐야?", "What is a stack?"]
        .map(|question| bench.submit(&[question, "--to", "nora"]));
    bench.ok(&["cancel", &ids[2]]);
    bench.drain();
    bench.submit(&["What is a heap?", "--to", "nora"]);
    let without_index = bench.ok(&["tasks", "--json"]);

    Ran::of(
        bench
            .command(&["pending"])
            .env("SOPHIE_TEST_INDEX_BATCH", "1"),
    );
    assert!(bench.path(".sophie/index/settled").exists());
    assert_eq!(bench.ok(&["tasks", "--json"]), without_index);

    bench.ok(&["report", &ids[0]]);
    assert_eq!(
        bench.columns("tasks", &["progress", "unread"])[..2],
        ["done false", "done true"]
    );
}

#[test]
fn a_kill_while_the_index_is_written_loses_nothing() {
    let bench = with_past();
    for at in ["1", "2"] {
        let killed = Ran::of(bench.command(&["pending"]).env("SOPHIE_TEST_CRASH_AT", at));
        assert_ne!(killed.code, 0);
    }
    assert_eq!(bench.json(&["list"]).as_array().unwrap().len(), PAST);
    assert_eq!(bench.names(".sophie/index"), ["settled"]);
}

#[test]
fn a_workspace_in_which_no_index_can_be_written_works_without_one() {
    let bench = with_past();
    bench.write(".sophie/index", "A file is in the way");
    assert_eq!(bench.json(&["list"]).as_array().unwrap().len(), PAST);
}

#[test]
fn the_console_counts_the_past_and_reads_it_as_it_is_scrolled_to_or_searched_for() {
    let bench = with_past();
    bench.ok(&["trust"]);
    bench.ok(&["pending"]);
    let mut console = bench.console();
    console
        .sees(&format!("Attempts {PAST} "))
        .sees("Parcel 1199.");
    console.send("G").sees("Parcel 900.");
    crate::support::until("the next page is read", || {
        !console.send("G").text().contains("Parcel 900.")
    });
    console.send("/소포 parcel 12.").sees("Parcel 12.");
    console.send("\r3").sees("recent only");
    bench.enqueue("new");
    bench.until_state("new.r1", "succeeded");
}
