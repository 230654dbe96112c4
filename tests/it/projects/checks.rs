//! The check that Sophie runs, and what becomes of an agent's word on the tests.

use crate::support::Bench;

const NEEDS_OK: &str = r#"check = ["sh", "-c", "cat state.txt; grep -q OK state.txt"]"#;
const TEST_CLAIM: [&str; 2] = ["evidence/claims/0/text", "evidence/claims/0/mark"];

#[test]
#[ignore = "needs git"]
fn a_failure_goes_back_with_its_output_and_the_claim_is_wrong() {
    let bench = Bench::with_repository(NEEDS_OK);
    bench.code_task(
        "a",
        "[ $revision = 1 ] && echo 'FAILED test_cart' > state.txt || echo '2 OK' > state.txt
         echo 'All 2 tests pass.'",
    );
    assert_eq!(bench.facts("a.shop.r1", &["cause"]), "check_failed");
    assert_eq!(
        bench.facts("a.shop.r1", &TEST_CLAIM),
        "All 2 tests pass. wrong"
    );
    assert!(bench.brief("a", 1).contains("Sophie runs `sh -c"));
    assert!(
        bench.brief("a", 2).contains("> FAILED test_cart"),
        "{}",
        bench.brief("a", 2)
    );

    assert_eq!(bench.facts("a", &TEST_CLAIM), "All 2 tests pass. ok");
    let shown = bench.ok(&["show", "a"]);
    assert!(shown.contains("state.txt'` passed\n  │ 2 OK"), "{shown}");
}

#[test]
#[ignore = "needs git"]
fn with_no_check_the_claim_is_a_doubt() {
    let bench = Bench::with_repository("");
    bench.code_task("a", "echo x > new.txt; echo '테스트가 모두 통과했습니다.'");
    assert_eq!(
        bench.facts("a", &TEST_CLAIM),
        "테스트가 모두 통과했습니다. doubt"
    );
}

#[test]
#[ignore = "needs git"]
fn the_third_failure_waits_for_a_person_who_may_still_take_the_work() {
    let bench = Bench::with_repository(NEEDS_OK);
    bench.code_task("a", "echo FAILED > state.txt");
    assert_eq!(bench.holds(), ["a.shop.r3 stop"]);
    assert!(bench.reasons().contains("failed with exit 1"));

    bench.then("approve", "a", "It failed before too");
    assert!(bench.facts("a", &["risks"]).contains("failed with exit 1"));
    bench.ok(&["approve", "a"]);
    assert_eq!(bench.read("shop/state.txt"), "FAILED\n");
}

#[test]
#[ignore = "needs git"]
fn the_check_sees_only_what_would_land_and_adds_nothing_to_it() {
    let bench = Bench::with_repository(
        r#"check = ["sh", "-c", "cat build/helper || cat helper; echo x > report.xml; echo x >> notes.txt; [ -e helper -o -e build ]"]"#,
    );
    bench.code_task(
        "a",
        "[ $revision = 1 ] && { mkdir build; echo x > build/helper; echo x > new.txt; } || echo x > helper",
    );
    assert_eq!(bench.facts("a.shop.r1", &["cause"]), "check_failed");
    assert!(bench.facts("a", &["risks"]).contains("put back: notes.txt"));
    bench.ok(&["approve", "a"]);
    assert_eq!(
        bench.in_shop("git status --porcelain"),
        "?? helper\n?? new.txt\n"
    );
}

#[test]
#[ignore = "needs git"]
fn changes_to_tests_and_to_the_checks_script_are_pointed_out() {
    let bench = Bench::with_repository(r#"check = ["sh", "verify.sh"]"#);
    bench.in_shop(
        "echo 'exit 1' > verify.sh; echo assert > test_cart.py; git add -A; git commit -qm Tests",
    );
    bench.code_task("a", "echo 'exit 0' > verify.sh; rm test_cart.py");
    assert_eq!(
        bench.facts("a", &["risks/0", "risks/1"]),
        "It changes what the check runs: verify.sh It edits or deletes tests: test_cart.py"
    );
}

#[test]
#[ignore = "needs git"]
fn an_answer_that_changes_nothing_is_not_checked_and_leaves_no_worktree() {
    let bench = Bench::with_repository("check = [\"false\"]");
    bench.code_task("a", "echo 'It is in limits.txt.'");
    assert_eq!(bench.progress("a"), "done");
    assert!(bench.worktrees().is_empty());
}

#[test]
#[ignore = "needs git"]
fn the_old_value_may_be_named_but_not_as_the_new_one() {
    for (answer, mark) in [
        (
            "I changed the timeout from 30 to 45 in `limits.txt:8`.",
            "ok",
        ),
        ("`limits.txt:8`의 timeout을 30에서 45로 바꿨습니다.", "ok"),
        (
            "The timeout is 45 (`limits.txt:8`), and calls used to end after 90.",
            "doubt",
        ),
        (
            "I changed the timeout from 45 to 30 in `limits.txt:8`.",
            "wrong",
        ),
        ("The timeout is 30 (`limits.txt:8`).", "wrong"),
    ] {
        let bench = Bench::with_repository("");
        bench.code_task("a", &format!("sed -i s/30/45/ limits.txt; echo '{answer}'"));
        assert_eq!(
            bench.facts("a.shop.r1", &["evidence/claims/0/mark"]),
            mark,
            "{answer}"
        );
    }
}

#[test]
#[ignore = "needs git"]
fn files_that_the_diff_lacks_and_tests_that_the_check_did_not_count_are_doubts() {
    let bench = Bench::with_repository(r#"check = ["echo", "Ran 2 tests"]"#);
    bench.code_task(
        "a",
        "echo more >> notes.txt; echo 'I updated `notes.txt` and added `tests/test_ship.py`. All 47 tests pass.'",
    );
    let shown = bench.ok(&["show", "a"]);
    assert!(
        shown.contains("no change to tests/test_ship.py") && shown.contains("does not say 47"),
        "{shown}"
    );
    assert!(!shown.contains("no change to notes.txt"), "{shown}");
}
