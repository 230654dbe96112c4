//! Random sequences of edits, decisions and runs, on real files. The reconciler's own property test
//! covers far more sequences. This test checks the bytes that are published.

use std::collections::BTreeMap;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::support::Bench;
use crate::support::queue::pick;

/// The content of every file in the queue, the job folders and the wiki, by path.
fn file_contents(bench: &Bench) -> BTreeMap<std::path::PathBuf, Vec<u8>> {
    let all = ["orchestration", "workspace", "wiki"]
        .into_iter()
        .flat_map(|dir| walkdir::WalkDir::new(bench.path(dir)))
        .flatten();
    all.filter(|entry| entry.file_type().is_file())
        .map(|entry| {
            (
                entry.path().to_owned(),
                std::fs::read(entry.path()).unwrap(),
            )
        })
        .collect()
}

proptest! {
    #![proptest_config(Config { cases: 10, rng_seed: RngSeed::Fixed(7), failure_persistence: None, max_shrink_iters: 20, ..Config::default() })]

    #[test]
    #[ignore = "a long run"]
    fn only_approved_bytes_are_published_and_running_again_changes_nothing(moves in prop::collection::vec(0..8_u8, 3..9)) {
        let bench = Bench::hub();
        bench.script("nora", "echo \"Draft $part\" > post.md; printf 'status: done\\nartifacts: [post.md]\\n'");
        let id = bench.task(&["Draft a blog post", "--action", "publish"]);
        let mut approved = None;
        for (turn, choice) in moves.into_iter().enumerate() {
            let pending = bench.json(&["pending"]);
            match (choice, pending.get(0)) {
                (0 | 1, _) => bench.write("post.md", format!("Tampered {turn}\n")),
                (2, Some(_)) => {
                    bench.ok(&["rework", &id, "-m", "Again"]);
                }
                (3..=5, Some(hold)) => {
                    if pick(hold, &["kind"]) == "approval" {
                        approved.get_or_insert(bench.read("post.md"));
                    }
                    bench.ok(&["approve", &id, "-m", "Yes"]);
                }
                _ => {
                    bench.drain();
                }
            }
        }
        bench.drain();
        let published = std::fs::read_to_string(bench.path("published/post.md")).ok();
        prop_assert!(published.is_none() || published == approved);
        prop_assert!(bench.lines("actions").len() <= 1);
        prop_assert!(bench.kinds().len() == 1 || bench.columns("tasks", &["progress"]) == ["released"]);
        let before = file_contents(&bench);
        bench.drain();
        prop_assert!(before == file_contents(&bench));
    }
}
