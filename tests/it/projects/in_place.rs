//! A project that Claude Code works on in place. These need git.

use crate::runners::programs::{claude_result, script_printing, with_fake_program};
use crate::support::Bench;

/// A `projects.yaml` with one project, which Claude Code leads.
pub const ROSTER: &str =
    "projects:\n  - id: shop\n    ceo: {type: claude_code_subagent, entrypoint: shop/.claude}\n";

/// A workspace with the project `shop`, whose fake Claude Code runs `script` and gives `answer`.
fn shop(script: &str, answer: &str) -> Bench {
    let bench = with_fake_program(
        "claude",
        &format!(
            "{script}\n{}",
            script_printing(&[claude_result(answer, 0.1)])
        ),
    );
    bench.write("sophie.toml", "[dispatch]\nslots = 4\n");
    bench.write("projects.yaml", ROSTER);
    bench.write(
        "shop/.claude/agents/ceo.md",
        "---\nname: shop-lead\ndescription: Leads: all of it\n---\n",
    );
    bench.write("shop/.gitignore", "build/\n");
    bench.write("shop/limits.txt", "uncommitted before\nretries = 3\n");
    bench
}

#[test]
#[ignore = "needs git"]
fn its_diff_is_an_artifact_that_is_reviewed_and_covered_by_the_digest() {
    let work = "echo 'timeout = 45' >> limits.txt; echo 새 > 새파일.md; mkdir build; echo x > build/out; git init -q; git add -A";
    let bench = shop(work, "The timeout is 45 ← limits.txt:3");
    let id = bench.task(&["Raise the timeout", "--to", "shop"]);
    let name = format!("orchestration/tasks/{id}.shop.r1/artifacts/changes.diff");
    let diff = bench.read(&name);
    assert!(
        diff.contains("+timeout = 45") && diff.contains("b/새파일.md"),
        "{diff}"
    );
    assert!(
        !diff.contains("+uncommitted") && !diff.contains("build/out"),
        "{diff}"
    );
    assert!(bench.lines("args")[0].contains("--agent=shop-lead"));
    assert_eq!(
        bench.facts(&format!("{id}.shop"), &["state", "gate"]),
        "succeeded pass"
    );
    assert!(
        bench.steps(&id).contains(&"grace.r1".into()),
        "{:?}",
        bench.steps(&id)
    );
    assert!(
        bench.kinds() == ["approval"] && bench.reasons().contains("changed 2 files"),
        "{}",
        bench.reasons()
    );
    bench.ok(&["approve", &id]);
    assert_eq!(bench.run(&["verify", &id]).code, 0);
    bench.write(&name, diff + "+more\n");
    assert_eq!(bench.run(&["verify", &id]).code, 1);
}

#[test]
#[ignore = "needs git"]
fn it_has_one_attempt_at_a_time_and_each_gets_its_own_changes() {
    let bench = shop(
        "mkdir ../busy || echo >> ../overlaps; echo x > $SOPHIE_REQUEST_ID; sleep 0.2; rmdir ../busy",
        "Fine",
    );
    for goal in ["a", "b", "c"] {
        bench.enqueue_body(goal, "# Work\n", &["--to", "shop"]);
    }
    bench.drain();
    assert!(!bench.path("overlaps").exists());
    assert_eq!(
        ["a", "b", "c"].map(|goal| bench.ok(&["export", goal]).matches("diff --git").count()),
        [1; 3]
    );
}

#[test]
#[ignore = "needs git"]
fn changes_that_were_cut_off_or_sent_back_stay_in_sight() {
    let bench = shop(
        "echo x > $SOPHIE_REQUEST_ID; [ $SOPHIE_REQUEST_ID = a.r1 ] && kill -KILL $PPID",
        "Fine",
    );
    bench.enqueue_body("a", "# Work\n", &["--to", "shop"]);
    bench.drain();
    bench.drain();
    assert_eq!(bench.facts("a", &["cause"]), "lost");
    bench.then("approve", "a", "Again");
    assert_eq!(
        bench.names("orchestration/tasks/a.r2/artifacts"),
        ["changes.diff", "r1-changes.diff"]
    );
}

#[test]
fn a_folder_that_is_missing_or_holds_the_queue_is_refused() {
    for (path, said) in [("gone", "is missing"), ("..", "overlaps the queue")] {
        let bench = shop("", "Fine");
        bench.write("projects.yaml", format!("{ROSTER}    path: {path}\n"));
        bench.enqueue_body("a", "# Work\n", &["--to", "shop"]);
        bench.drain();
        assert!(
            bench.reasons().contains(said) && bench.lines("args").is_empty(),
            "{}",
            bench.reasons()
        );
    }
}

#[test]
#[ignore = "needs git"]
fn changes_stay_in_sight_past_a_revision_that_never_ran() {
    let bench = shop("[ -e edited ] || echo x > edited", "Fine");
    bench.write("sophie.toml", "[budget]\ntask_usd = 0.05\n");
    let id = bench.task(&["Fix the typo", "--to", "shop"]);
    bench.then("rework", &id, "More");
    assert_eq!(bench.facts(&format!("{id}.shop.r2"), &["cause"]), "budget");
    bench.then("approve", &id, "Go on");
    assert!(
        bench.kinds() == ["approval"] && bench.reasons().contains("r1-changes.diff"),
        "{}",
        bench.reasons()
    );
}

#[test]
#[ignore = "needs git"]
fn a_rejection_says_what_is_left_and_revert_keeps_the_operators_own_edits() {
    let bench = shop(
        "echo $SOPHIE_REQUEST_ID >> limits.txt; echo x > new.txt",
        "Fine",
    );
    bench.write("shop/limits.txt", super::LIMITS);
    let id = bench.task(&["Raise the timeout", "--to", "shop"]);
    bench.then("rework", &id, "More");
    assert_eq!(bench.refusal(&["revert", &id]), "1 nothing_left");

    let warning = bench.run(&["reject", &id]).stderr;
    assert!(
        warning.contains("limits.txt, new.txt") && warning.contains("sophie revert"),
        "{warning}"
    );
    assert!(bench.ok(&["report", &id]).contains("2 files stay changed"));
    bench.in_shop("sed -i s/3$/9/ limits.txt");
    bench.ok(&["revert", &id]);
    assert_eq!(
        bench.read("shop/limits.txt"),
        super::LIMITS.replace("= 3\n", "= 9\n")
    );
    assert!(!bench.path("shop/new.txt").exists());
    assert_eq!(bench.refusal(&["revert", &id]), "1 nothing_left");
}

#[test]
#[ignore = "needs git"]
fn a_cancel_names_the_half_written_file() {
    let bench = shop("echo half > half.txt; sleep 60", "Fine");
    let id = bench.submit(&["Raise the timeout", "--to", "shop"]);
    let _dispatcher = bench.dispatcher();
    bench.until_lines("shop/half.txt", 1);
    assert!(
        bench
            .run(&["cancel", &id])
            .stderr
            .contains("1 file stays changed")
    );
    assert!(bench.facts(&id, &["risks"]).contains("half.txt"));
    bench.ok(&["revert", &id]);
    assert!(!bench.path("shop/half.txt").exists());
}

#[test]
#[ignore = "needs git"]
fn a_moved_head_or_a_deleted_branch_is_a_hold() {
    for (act, said) in [
        ("git commit -q --allow-empty -m x", "HEAD moved"),
        ("git switch -qc other", "HEAD moved"),
        ("git branch -qD spare", "spare was deleted"),
    ] {
        let bench = shop(act, "Fine");
        bench.create_repository("shop");
        bench.in_shop("git branch spare");
        bench.task(&["Raise the timeout", "--to", "shop"]);
        assert!(
            bench.kinds() == ["stop"] && bench.reasons().contains(said),
            "{}",
            bench.reasons()
        );
    }
}

#[test]
#[ignore = "needs git"]
fn neither_the_users_lists_nor_a_nested_repository_hide_a_change() {
    let work = "echo Bash > allow.json; echo more >> limits.txt; echo on >> build/kept; git init -q tool; echo 1 > tool/a";
    let bench = shop(work, "Fine");
    bench.create_repository("shop");
    bench.in_shop(
        "mkdir build; echo off > build/kept; git add -f build; echo '*.txt -diff' > .gitattributes",
    );
    bench.write("../.config/git/ignore", "allow.json\n");
    let id = bench.task(&["Raise the timeout", "--to", "shop"]);
    let diff = bench.ok(&["diff", &id]);
    for line in ["+Bash", "+more", "+on", "b/tool/a"] {
        assert!(diff.contains(line), "{line}: {diff}");
    }
}
