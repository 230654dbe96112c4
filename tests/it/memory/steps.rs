//! The journal entry that each finished step adds.

use super::JOURNAL;
use crate::support::Bench;

#[test]
fn each_finished_step_has_one_entry_that_points_at_its_artifacts() {
    let bench = Bench::team();
    bench.write(
        "scripts/nora",
        "echo Draft > \"$SOPHIE_ARTIFACTS/post.md\"; echo 'Wrote it in plain words.'",
    );
    let id = bench.run_task(&["Draft a blog post about refunds"]);
    let rows = || bench.rows(&["journal", "query"], &["agent", "type", "route"]);
    assert_eq!(
        rows(),
        [
            "archie filing blog",
            "grace review blog",
            "nora writing blog"
        ]
    );
    let noras = bench.rows(
        &["journal", "query", "--agent", "nora"],
        &["text", "artifacts/0"],
    );
    let post = format!("orchestration/tasks/{id}.nora.r1/artifacts/post.md");
    assert_eq!(
        noras,
        [format!(
            "Draft a blog post about refunds\nWrote it in plain words. {post}"
        )]
    );
    bench.ok(&["approve", &id]);
    bench.drain();
    assert_eq!(rows().len(), 3);

    bench.write(JOURNAL, "");
    bench.drain();
    assert!(rows().is_empty(), "what a person has deleted stays deleted");
}

#[test]
fn a_step_that_is_seen_without_its_request_gets_no_second_entry() {
    let bench = Bench::working("echo Fine");
    bench.enqueue("a");
    bench.drain();
    let journal = bench.read(JOURNAL);
    let request = bench.path("orchestration/main/done/a.r1-request.md");
    std::fs::remove_file(bench.path("orchestration/tasks/a.r1/journaled")).unwrap();
    for (from, to) in [
        (&request, &bench.path("aside")),
        (&bench.path("aside"), &request),
    ] {
        std::fs::rename(from, to).unwrap();
        bench.drain();
        assert_eq!(bench.read(JOURNAL), journal);
    }
}

#[test]
fn work_that_failed_has_no_entry_until_a_person_takes_it() {
    let bench = Bench::team();
    bench.write("notes.md", "There were 12 calls.\n");
    bench.write("scripts/scout", "echo 'There were 99 calls (notes.md:1).'");
    bench.write("scripts/nora", "exit 1");
    bench.prompt_for("calls", "scout", "Count the calls");
    bench.write("scripts/mason", "echo 'verdict: ask-back'");
    bench.prompt_for("post", "nora", "Write");
    bench.prompt_for("quote", "mason", "Quote");
    assert!(bench.entry_texts(&[]).is_empty());
    bench.ok(&["approve", "calls", "-m", "Near enough"]);
    bench.drain();
    assert_eq!(
        bench.entry_texts(&[]),
        ["Count the calls"],
        "a claim that the gate failed is not repeated"
    );
}

#[test]
#[cfg(test_hooks)]
fn a_supervisor_that_is_killed_at_any_write_leaves_exactly_one_entry_for_finished_work() {
    let set_up = || {
        let bench = Bench::working("echo Fine");
        bench.enqueue("a");
        bench
    };
    crate::crashes::at_every_write(
        &["supervise", "orchestration/main/inbox/a.r1-request.md"],
        set_up,
        |bench| {
            bench.drain();
            assert_eq!(
                bench.entry_texts(&[]).len(),
                usize::from(bench.facts("a", &["state"]) == "succeeded")
            );
        },
    );
}

#[test]
fn a_journal_that_cannot_be_read_stops_no_work_and_gets_its_entry_once_mended() {
    let bench = Bench::team();
    bench.write(JOURNAL, b"\x89\0");
    bench.prompt_for("a", "scout", "Look");
    assert_eq!(bench.facts("a", &["state"]), "succeeded");
    assert!(
        bench.json(&["context", "a"])["problems"][0]
            .as_str()
            .unwrap()
            .contains(JOURNAL)
    );
    bench.write(JOURNAL, "");
    bench.drain();
    assert_eq!(bench.rows(&["journal", "query"], &["request_id"]), ["a.r1"]);
}
