//! What an approval does to the repository.

use super::LIMITS;
use crate::support::{Bench, Ran};

const MERGE: &str = "land = \"merge\"";
const RAISE_TIMEOUT: &str = "sed -i s/30/45/ limits.txt";

#[test]
#[ignore = "needs git"]
fn a_merge_is_one_commit_and_keeps_what_is_uncommitted_even_in_the_same_file() {
    let bench = Bench::with_repository(MERGE);
    bench.code_task(
        "a",
        &format!("echo secret > key; git add -A; git commit -qm key; rm key; {RAISE_TIMEOUT}; echo x > run; chmod +x run; ln -s run link"),
    );
    bench.in_shop(
        "sed -i s/3$/9/ limits.txt; echo staged >> notes.txt; git add notes.txt; echo x > draft",
    );
    let landed = bench.json(&["approve", "a"]);

    assert_eq!(
        bench.in_shop("git rev-parse main").trim(),
        landed["landing"]["commit"]
    );
    assert_eq!(
        bench.in_shop("git log --format='%an %s'"),
        "Owner Tune the a part\nOwner Start\n"
    );
    assert_eq!(
        bench.in_shop("git show main:limits.txt"),
        LIMITS.replace("30", "45")
    );
    assert_eq!(
        bench.read("shop/limits.txt"),
        LIMITS.replace("30", "45").replace("= 3", "= 9")
    );
    assert_eq!(
        bench.in_shop("git fsck; test -x link; git status --porcelain"),
        " M limits.txt\nM  notes.txt\n?? draft\n"
    );
    assert!(bench.worktrees().is_empty() && bench.progress("a") == "released");
}

#[test]
#[ignore = "needs git"]
fn uncommitted_work_in_the_way_opens_the_hold_again_and_is_not_the_agents_fault() {
    for (in_the_way, cleared, said) in [
        (
            "sed -i s/30/60/ limits.txt",
            "git stash -q",
            "uncommitted work",
        ),
        ("echo mine > new", "rm new", "uncommitted work"),
        (
            "sed -i s/3$/9/ limits.txt; git add -u",
            "git reset -q",
            "staged changes",
        ),
        ("touch .git/index.lock", "rm .git/index.lock", "under way"),
    ] {
        let bench = Bench::with_repository(MERGE);
        bench.code_task(
            "a",
            &format!("{RAISE_TIMEOUT}; mkdir new; echo x > new/file"),
        );
        bench.in_shop(in_the_way);
        let before = bench.repository_state();
        let ran = bench.run(&["approve", "a"]);
        assert!(ran.code != 0 && ran.stderr.contains(said), "{ran:?}");
        assert_eq!(bench.repository_state(), before);
        assert_eq!(bench.holds(), ["a.result.r1 approval"]);

        bench.in_shop(cleared);
        bench.ok(&["approve", "a"]);
        assert_eq!(bench.in_shop("git show main:new/file"), "x\n");
    }
}

#[test]
#[ignore = "needs git"]
fn a_clean_replay_is_checked_again_and_lands_on_the_same_yes() {
    let bench = Bench::with_repository(&format!(
        "{MERGE}\ncheck = [\"sh\", \"-c\", \"head -1 limits.txt >> $HOME/checked\"]"
    ));
    bench.code_task("a", RAISE_TIMEOUT);
    bench.in_shop("sed -i s/3$/9/ limits.txt; git commit -qam Retries; git switch -qc other");
    bench.ok(&["approve", "a"]);

    assert_eq!(bench.lines("../checked"), ["retries = 3", "retries = 9"]);
    assert_eq!(
        bench.in_shop("git show main:limits.txt | grep -c '= 9\\|45'"),
        "2\n"
    );
    assert_eq!(
        bench.in_shop("git status --porcelain; grep -c 30 limits.txt"),
        "1\n"
    );
}

#[test]
#[ignore = "needs git"]
fn a_conflict_a_failure_or_another_patch_goes_back_and_needs_a_new_yes() {
    for (moved, said) in [
        (
            "sed -i s/30/60/ limits.txt",
            "conflicts with it in: limits.txt",
        ),
        ("echo broken > poison", "> broken"),
        ("echo x > new.txt", "no longer the same patch"),
    ] {
        let bench = Bench::with_repository(&format!(
            "{MERGE}\ncheck = [\"sh\", \"-c\", \"! cat poison\"]"
        ));
        bench.code_task(
            "a",
            &format!("{RAISE_TIMEOUT}; echo x > new.txt; rm -f poison; sed -i '/^[<=>]/d; /60/d' limits.txt"),
        );
        bench.in_shop(&format!("{moved}; git add -A; git commit -qm Moved"));
        let before = bench.repository_state();
        assert_eq!(bench.refusal(&["approve", "a"]), "1 sent_back");
        assert!(bench.holds().is_empty() && bench.run(&["verify", "a.result"]).code == 1);

        bench.drain();
        assert!(
            bench.brief("a", 2).contains(said),
            "{}",
            bench.brief("a", 2)
        );
        assert_eq!(bench.holds(), ["a.result.r2 approval"]);
        assert_eq!(bench.repository_state(), before);
        bench.ok(&["approve", "a"]);
        assert_eq!(
            bench.in_shop("git show main:limits.txt"),
            LIMITS.replace("30", "45")
        );
    }
}

#[test]
#[ignore = "needs git"]
fn conflict_markers_that_the_agent_leaves_go_back_too() {
    let bench = Bench::with_repository(MERGE);
    bench.code_task("a", RAISE_TIMEOUT);
    bench.in_shop("sed -i s/30/60/ limits.txt; git commit -qam Moved");
    bench.run(&["approve", "a"]);
    bench.drain();
    assert!(
        bench.reasons().contains("markers are left in limits.txt"),
        "{}",
        bench.reasons()
    );
}

#[test]
#[ignore = "needs git"]
fn applied_changes_stay_uncommitted_and_later_tasks_build_on_them() {
    let bench = Bench::with_repository("");
    bench.in_shop("echo mine >> notes.txt");
    bench.code_task("a", RAISE_TIMEOUT);
    bench.ok(&["approve", "a"]);
    bench.code_task("b", "sed -i s/45/50/ limits.txt; cp notes.txt seen.txt");
    assert!(
        bench
            .ok(&["diff", "b"])
            .contains("-timeout = 45\n+timeout = 50")
    );
    bench.ok(&["approve", "b"]);
    assert_eq!(
        bench.in_shop("git log --format=%s; tail -1 limits.txt; cat seen.txt notes.txt"),
        "Start\ntimeout = 50\nnotes\nnotes\nmine\n"
    );
}

#[test]
#[ignore = "needs git"]
fn a_branch_leaves_the_checkout_alone_and_the_action_is_told_of_it() {
    let bench = Bench::with_repository(
        r#"land = "branch"
           [actions.pr]
           command = ["sh", "-c", "echo $SOPHIE_PROJECT $SOPHIE_BASE_BRANCH $SOPHIE_BRANCH $SOPHIE_COMMIT > told"]"#,
    );
    bench.in_shop("git branch sophie/a");
    bench.write("work/a.sh", RAISE_TIMEOUT);
    bench.write(
        "contract.yaml",
        "task_id: a\ngoal: Tune it\nassigned_profile: shop\naction: pr\n",
    );
    bench.task(&["--contract", "contract.yaml"]);
    bench.then("approve", "a", "Good");

    let commit = bench.in_shop("git status --porcelain; git rev-parse sophie/a-2");
    assert_eq!(bench.read("told"), format!("shop main sophie/a-2 {commit}"));
    assert_eq!(bench.read("shop/limits.txt"), LIMITS);
}

#[test]
#[ignore = "needs git"]
fn only_the_tree_of_the_diff_that_was_read_lands() {
    let bench = Bench::with_repository("");
    bench.code_task("a", RAISE_TIMEOUT);
    bench.write("workspace/worktrees/a/shop/late.txt", "x");
    let name = "orchestration/tasks/a.shop.r1/artifacts/changes.diff";
    let diff = bench.read(name);
    bench.write(name, diff.replace("45", "40"));
    assert!(
        bench
            .run(&["approve", "a"])
            .stderr
            .contains("has been edited")
    );

    bench.write(name, diff);
    bench.ok(&["approve", "a"]);
    assert_eq!(bench.in_shop("git status --porcelain"), " M limits.txt\n");
}

#[test]
#[ignore = "needs git"]
fn a_bare_request_is_held_and_lands_as_a_task_does() {
    let bench = Bench::with_repository(MERGE);
    for (goal, script) in [
        (
            "a",
            "sed -i '/^[<=>]/d; /timeout/d' limits.txt; echo 'timeout = 45' >> limits.txt",
        ),
        ("b", "echo x > new.txt"),
        ("c", "true"),
    ] {
        bench.write(&format!("work/{goal}.sh"), script);
        bench.enqueue_body(goal, "# Work\n", &["--to", "shop"]);
    }
    bench.drain();
    assert_eq!(bench.holds(), ["a.r1 approval", "b.r1 approval"]);
    bench.ok(&["reject", "b"]);
    bench.in_shop("sed -i s/30/60/ limits.txt; git commit -qam Moved");
    assert_eq!(bench.refusal(&["approve", "a"]), "1 sent_back");
    bench.drain();
    bench.ok(&["approve", "a.r2"]);
    assert_eq!(
        bench.in_shop("git show main:limits.txt"),
        LIMITS.replace("30", "45")
    );
    assert!(bench.worktrees().is_empty());
}

/// Kills whichever process makes the nth durable write of an approval, for every n.
fn survives_a_kill_at_each_step(land: &str, expected: &str) {
    for step in 1.. {
        let bench = Bench::with_repository(&format!("land = \"{land}\"\ncheck = [\"true\"]"));
        bench.code_task(
            "a",
            "echo 'more' >> limits.txt; echo x > new.txt; rm .gitignore",
        );
        bench.in_shop("echo moved >> notes.txt; git commit -qam Moved; sed -i s/3$/9/ limits.txt");

        let mut approve = bench.command(&["approve", "a"]);
        approve.env("SOPHIE_TEST_CRASH_AT", step.to_string());
        let ran = Ran::of(approve.env("SOPHIE_TEST_TALLY", bench.path("../tally")));
        bench.drain();
        if !bench.holds().is_empty() {
            assert!(
                bench.names("orchestration/decisions").is_empty(),
                "step {step}"
            );
            bench.ok(&["approve", "a"]);
        }

        let state = bench.in_shop(
            "git log --all --format=%s | sort; git status --porcelain; grep -c '= 9' limits.txt; grep -c more limits.txt || true",
        );
        assert_eq!(state, expected, "step {step}");
        assert_eq!(bench.progress("a"), "released", "step {step}");
        assert!(bench.worktrees().is_empty(), "step {step}");
        if bench.read("../tally").len() < step {
            assert!(ran.code == 0 && step > 15, "{step}: {ran:?}");
            break;
        }
    }
}

#[test]
#[ignore = "needs git, and a long run"]
fn a_kill_during_an_apply_loses_nothing_and_lands_once() {
    let expected = "Moved\nStart\n D .gitignore\n M limits.txt\n?? new.txt\n1\n1\n";
    survives_a_kill_at_each_step("apply", expected);
}

#[test]
#[ignore = "needs git, and a long run"]
fn a_kill_during_a_merge_loses_nothing_and_lands_once() {
    survives_a_kill_at_each_step(
        "merge",
        "Moved\nStart\nTune the a part\n M limits.txt\n1\n1\n",
    );
}

#[test]
#[ignore = "needs git, and a long run"]
fn a_kill_during_a_branch_loses_nothing_and_lands_once() {
    survives_a_kill_at_each_step(
        "branch",
        "Moved\nStart\nTune the a part\n M limits.txt\n1\n0\n",
    );
}

#[test]
#[ignore = "needs git"]
fn landings_that_wait_for_a_slow_check_go_in_the_order_of_their_approvals() {
    let bench = Bench::with_repository(&format!(
        "{MERGE}\ncheck = [\"sh\", \"-c\", \"while [ -e $HOME/slow ]; do sleep 0.05; done\"]"
    ));
    let ids = ["d", "b", "c", "a"];
    for id in ids {
        bench.submit_code(id, &format!("echo x > {id}.txt"));
    }
    bench.drain();
    bench.in_shop("echo moved >> notes.txt; git commit -qam Moved; touch $HOME/slow");

    let mut approvals = Vec::new();
    for id in ids {
        approvals.push(bench.background(&["approve", id], "out"));
        crate::support::until("the landing is in line", || {
            bench
                .in_folder(".", "ls .sophie/landings-* || true")
                .contains(&format!("-{id}.result"))
        });
    }
    bench.in_shop("rm $HOME/slow");
    assert!(
        approvals
            .into_iter()
            .all(|approval| approval.code() == Some(0))
    );
    assert_eq!(
        bench.in_shop("git log -4 --reverse --format=%s | cut -c10 | xargs"),
        "d b c a\n"
    );
}

#[test]
#[ignore = "needs git"]
fn a_renamed_file_keeps_the_operators_uncommitted_line() {
    let bench = Bench::with_repository("");
    bench
        .in_shop(r"printf '# 사용법\r\n\r\n더하기\r\n' > w.md; git add w.md; git commit -qm Guide");
    bench.code_task("a", r"git mv w.md v.md; printf '곱하기\r\n' >> v.md");
    bench.in_shop(r"sed -i '1i 내 메모\r' w.md");
    bench.ok(&["approve", "a"]);
    assert_eq!(
        bench.read("shop/v.md"),
        "내 메모\r\n# 사용법\r\n\r\n더하기\r\n곱하기\r\n"
    );
}
