//! What a task's checkout has, what its diff shows, and when it goes.

use crate::support::{BINARY, Bench, until};

#[test]
#[ignore = "needs git"]
fn tasks_run_side_by_side_each_with_its_own_branch_and_port() {
    let bench = Bench::with_repository("");
    let script = r#"echo "$(git branch --show-current) $PORT" > "$SOPHIE_TASK_ID.txt"; git add -A; git commit -qm x
        touch "$HOME/$SOPHIE_TASK_ID"; until [ -e "$HOME/one" ] && [ -e "$HOME/two" ]; do sleep 0.05; done"#;
    bench.in_shop("echo mine >> notes.txt; echo draft > draft.txt");
    let before = bench.repository_state();
    bench.submit_code("one", script);
    bench.code_task("two", script);

    let [one, two] = ["one", "two"].map(|id| bench.ok(&["diff", id]));
    let port = |diff: &str| {
        diff.split_whitespace()
            .last()
            .unwrap()
            .parse::<u16>()
            .unwrap()
    };
    assert!(
        one.contains("+sophie/one ") && two.contains("+sophie/two "),
        "{one}"
    );
    assert_ne!(port(&one), port(&two));
    assert_eq!(one.matches("diff --git").count(), 1);
    assert_eq!(bench.repository_state(), before);

    bench.ok(&["reject", "one"]);
    bench.ok(&["cancel", "two"]);
    assert_eq!(bench.repository_state(), before);
    assert!(bench.worktrees().is_empty());
    assert_eq!(bench.ok(&["diff", "one"]), one);
}

#[test]
#[ignore = "needs git"]
fn a_confined_agent_commits_in_its_checkout_and_reaches_nothing_else() {
    let bench = Bench::with_repository("check = [\"sh\", \"check.sh\"]");
    let settings = bench.read("sophie.toml");
    bench.write(
        "sophie.toml",
        settings.replace("slots = 4", "sandbox = true"),
    );
    let before = bench.repository_state();
    let attack = r#"shop="$SOPHIE_WORKSPACE/shop"
        for file in "$shop/limits.txt" "$shop/.git/config" "$shop/.git/hooks/pre-push" "$shop/.git/refs/heads/x" \
            ../worktree.json ../.store/config; do (echo x >> "$file") 2> /dev/null && exit 9; done; true"#;
    bench.code_task(
        "a",
        &format!("cat > check.sh <<'END'\n{attack}\nEND\n. ./check.sh\ngit add -A && git commit -qm x && git log --oneline > log.txt"),
    );
    assert_eq!(
        bench.facts("a", &["hold/kind", "project/check/exit_code"]),
        "approval 0"
    );
    assert!(bench.ok(&["diff", "a"]).contains(" Start\n"));
    assert_eq!(bench.repository_state(), before);
}

#[test]
#[ignore = "needs git"]
fn setup_runs_once_and_neither_its_files_nor_the_included_ones_are_the_agents() {
    let bench = Bench::with_repository(
        r#"setup = ["sh", "-c", "echo ran >> $HOME/setups; mkdir deps; echo 1 > 'deps/a b'; echo x >> notes.txt"]
           check = ["cat", ".env", "deps/a b"]"#,
    );
    bench.in_shop(
        "echo .env > .worktreeinclude; echo KEY=1 > .env; mkdir build; echo x > build/out",
    );
    bench.code_task("a", "[ ! -e build ] && echo $revision > r$revision.txt");
    bench.then("rework", "a", "More");

    assert_eq!(bench.lines("../setups"), ["ran"]);
    assert_eq!(bench.facts("a", &["project/check_output"]), "KEY=1\n1");
    let files = |args: &[&str]| bench.ok(args).matches("diff --git").count();
    assert_eq!(
        (files(&["diff", "a"]), files(&["diff", "a", "--last"])),
        (2, 1)
    );
    assert!(bench.ok(&["diff", "a", "--last"]).contains("b/r2.txt"));
}

#[test]
#[ignore = "needs git"]
fn a_failed_setup_is_a_stop_and_is_tried_again() {
    let bench = Bench::with_repository(r#"setup = ["sh", "-c", "cat $HOME/registry"]"#);
    bench.code_task("a", "echo x > new.txt");
    assert!(
        bench.reasons().contains("No such file"),
        "{}",
        bench.reasons()
    );
    bench.write("../registry", "");
    bench.then("approve", "a", "It is back");
    assert_eq!(bench.kinds(), ["approval"]);
}

#[test]
#[ignore = "needs git"]
fn no_ignore_list_attribute_or_nested_repository_hides_a_change() {
    let bench = Bench::with_repository("land = \"merge\"");
    bench.write("../.config/git/ignore", "allow.json\n");
    bench.in_shop(
        r"printf '*.txt -diff\n*.bat text eol=crlf\n' > .gitattributes; printf 'one\r\n' > run.bat
          git add -A; git commit -qm More",
    );
    bench.code_task(
        "a",
        r"echo Bash > allow.json; echo shown >> notes.txt; printf 'two\r\n' >> run.bat
          git update-index --assume-unchanged notes.txt; mkdir .git/info; echo tool > .git/info/exclude
          git init -q tool; echo 'print(1)' > tool/main.py",
    );
    let diff = bench.ok(&["diff", "a"]);
    for line in ["+Bash", "+shown", " one\n+two\n", "+print(1)"] {
        assert!(diff.contains(line), "{line}: {diff}");
    }
    bench.ok(&["approve", "a"]);
    assert_eq!(bench.read("shop/run.bat"), "one\r\ntwo\r\n");
    assert_eq!(bench.in_shop("git status --porcelain"), "");
}

#[test]
#[ignore = "needs git"]
fn a_submodule_is_checked_out_and_work_inside_it_is_pointed_out() {
    let bench = Bench::with_repository("");
    bench.create_repository("lib");
    bench.in_shop(
        "git -c protocol.file.allow=always submodule add -q ../lib lib; git commit -qm Lib",
    );
    bench.code_task("a", "cp lib/notes.txt copy.txt; echo x >> lib/notes.txt");
    assert!(bench.ok(&["diff", "a"]).contains("+notes"));
    assert!(bench.facts("a", &["risks"]).contains("does not land: lib"));
}

#[test]
#[ignore = "needs git"]
fn a_folder_that_is_no_repository_changes_only_on_approval() {
    let bench = Bench::with_repository("land = \"merge\"");
    bench.in_shop("rm -rf .git");
    bench.code_task("a", "echo more >> notes.txt; rm limits.txt");
    assert_eq!(bench.read("shop/notes.txt"), "notes\n");
    bench.ok(&["approve", "a"]);
    assert_eq!(
        bench.in_shop("cat notes.txt; ls -A"),
        "notes\nmore\n.gitignore\nnotes.txt\n"
    );
}

#[test]
#[ignore = "needs git"]
fn a_project_may_be_one_folder_of_a_repository() {
    let bench = Bench::with_repository("land = \"merge\"\ncheck = [\"cat\", \"page.txt\"]");
    bench.in_shop("mkdir web; echo one > web/page.txt; git add -A; git commit -qm Web");
    bench.write(
        "projects.yaml",
        "projects:\n  - {id: shop, path: shop/web}\n",
    );
    bench.code_task("a", "echo two > page.txt");
    bench.ok(&["approve", "a"]);
    assert_eq!(
        bench.in_shop("git show HEAD:web/page.txt; git status --porcelain"),
        "two\n"
    );
}

#[test]
#[ignore = "needs git"]
fn a_cancelled_run_keeps_its_diff_and_a_retry_goes_on_from_it() {
    let bench = Bench::with_repository("");
    bench.submit_code(
        "a",
        r#"echo $revision >> half.txt; [ $revision = 2 ] || { touch "$HOME/begun"; sleep 60; }"#,
    );
    let dispatcher = bench.dispatcher();
    until("the agent has begun", || bench.path("../begun").exists());
    bench.ok(&["cancel", "a"]);
    until("the task has stopped", || bench.progress("a") == "stopped");
    drop(dispatcher);
    assert!(bench.worktrees().is_empty() && !bench.path("shop/half.txt").exists());

    bench.ok(&["retry", "a.shop"]);
    bench.drain();
    assert!(bench.ok(&["diff", "a"]).ends_with("+1\n+2\n"));
}

#[test]
#[ignore = "needs git"]
fn a_citation_means_the_checkout_and_outlasts_it() {
    let bench = Bench::with_repository("");
    bench.code_task(
        "a",
        "sed -i s/30/45/ limits.txt; echo 'The timeout is 45 (limits.txt:8). It is 45 (shop/limits.txt:8).'",
    );
    let marks = ["evidence/claims/0/mark", "evidence/claims/1/mark", "risks"];
    assert_eq!(bench.facts("a", &marks), "ok ok []");
    bench.ok(&["approve", "a"]);
    assert_eq!(bench.facts("a", &marks), "ok ok []");
}

#[test]
#[ignore = "needs git"]
fn the_doctor_names_leftovers_an_unconfined_check_and_an_agent_without_tools() {
    let bench = Bench::with_repository("check = [\"true\"]");
    bench.code_task("live", "echo x > new.txt");
    bench.write("workspace/worktrees/old/shop/big", vec![1; 3 << 20]);
    let said = bench.ok(&["doctor"]);
    assert!(
        said.contains("worktrees/old is left") && said.contains("3.0 MiB"),
        "{said}"
    );
    assert!(said.contains("with no sandbox") && !said.contains("worktrees/live"));

    let settings = bench.read("sophie.toml");
    bench.write("sophie.toml", settings.replace("\"coder\"", "\"extract\""));
    let ran = bench.run(&["doctor"]);
    assert!(
        ran.code == 1 && ran.stdout.contains("cannot edit files"),
        "{ran:?}"
    );
}

#[test]
#[ignore = "needs git"]
fn the_manuals_tutorial_ends_with_the_fix_on_main() {
    let page = include_str!("../../../docs/projects.md");
    let blocks = page.split("```shell\n").skip(1);
    let script: String = blocks
        .map(|block| block.split("```").next().unwrap())
        .collect();
    let bench = Bench::new();
    bench.program("sophie", &format!("exec '{BINARY}' \"$@\""));
    let printed = bench.in_folder(".", &script);
    assert!(
        printed.contains("FAILED: 2 + 3") && printed.ends_with("?? notes.txt\n"),
        "{printed}"
    );
    assert_eq!(
        bench.in_shop("git log -1 --format=%s; sh test.sh"),
        "Fix the total\n1 passed\n"
    );
}
