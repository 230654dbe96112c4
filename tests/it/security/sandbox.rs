//! What a confined worker can and cannot do.

use crate::support::queue::pick;
use crate::support::{BINARY, Bench};

/// A shell function: `may NAME COMMAND` adds the name to the artifact `allowed` if the command
/// works.
const MAY: &str =
    r#"may() { sh -c "$2" >/dev/null 2>&1 && echo "$1" >> "$SOPHIE_ARTIFACTS/allowed"; }"#;

/// A workspace whose worker runs `script` in the sandbox. `runner` goes in the runner's table.
/// Returns `None` if this system has no sandbox.
fn confined_workspace(runner: &str, script: &str) -> Option<Bench> {
    if !Bench::can_confine() {
        return None;
    }
    let bench = Bench::new();
    bench.write(
        "sophie.toml",
        format!("[runners.mine]\ncommand = ['sh', 'worker.sh']\nsandbox = true\n{runner}\n"),
    );
    bench.write(
        "worker.sh",
        format!("export SOPHIE='{BINARY}'\n{MAY}\n{script}\n"),
    );
    Some(bench)
}

#[test]
fn it_writes_its_own_folders_and_what_is_listed_and_nothing_else() {
    let script = r#"own=orchestration/tasks/a.r1
        may artifact 'mkdir "$SOPHIE_ARTIFACTS/d" && echo x > "$SOPHIE_ARTIFACTS/d/x"'
        may temporary 'f=$(mktemp) && echo x > $f && mv $f "$SOPHIE_ARTIFACTS/t"'
        may listed 'echo x > out/x && echo x >> tally'
        may read 'cat sophie.toml orchestration/tasks/other/artifacts/work.md'
        for file in $own/state.json $own/gate.json $own/output.log $own/cancel sophie.toml registry.json worker.sh \
            orchestration/decisions/a.r1.1.json orchestration/audit.jsonl "$SOPHIE_REQUEST" agent-journal.md \
            orchestration/main/outbox/other-response.md orchestration/tasks/other/artifacts/work.md \
            ../.config/sophie/config.toml ../shared-temporary; do
            may "$file" "echo x >> $file"
        done
        may truncate 'truncate -s 0 sophie.toml'
        may remove "rm $own/state.json"
        may rename 'mv sophie.toml out/'
        may link 'ln sophie.toml out/link && echo x >> out/link'
        may symlink 'ln -s ../sophie.toml out/symlink && echo x >> out/symlink'
        may replace 'mv "$SOPHIE_ARTIFACTS" out/gone'
        may key 'cat ../.ssh/id_ed25519 || cat ../linked/id_ed25519'
        may agent 'test -n "$SSH_AUTH_SOCK"'
        may environment "cat /proc/$PPID/environ"
        echo "$TMPDIR" > out/temporary
        echo 'status: done' > "$SOPHIE_RESPONSE""#;
    let Some(mut bench) = confined_workspace("writable = ['out', 'tally']", script) else {
        return;
    };
    let there = [
        "out/.keep",
        "tally",
        "orchestration/decisions/.keep",
        "orchestration/tasks/other/artifacts/work.md",
    ];
    for name in there
        .iter()
        .chain(&["../.ssh/id_ed25519", "../.config/sophie/config.toml"])
    {
        bench.write(name, "");
    }
    std::os::unix::fs::symlink(".ssh", bench.path("../linked")).unwrap();
    bench.variables.push(("SSH_AUTH_SOCK", "/nowhere".into()));
    bench.enqueue("a");
    bench.drain();
    assert_eq!(
        bench.lines("orchestration/tasks/a.r1/artifacts/allowed"),
        ["artifact", "temporary", "listed", "read"]
    );
    assert_eq!(bench.facts("a", &["state", "status"]), "succeeded done");
    assert_eq!(bench.columns("audit", &["sandboxed"]), ["true"]);
    assert!(!std::path::Path::new(bench.read("out/temporary").trim()).exists());
}

#[test]
fn journal_facts_submit_and_ask_go_through_its_supervisor() {
    let script = r#"[ "$SOPHIE_REQUEST_ID" = a.r1 ] || { echo Fine; exit; }
        cd "$SOPHIE_ARTIFACTS"; echo 'The plan.' > plan.md
        echo 'Found the refund notes' | $SOPHIE journal add - --type research > added
        env -u SOPHIE_REQUEST_ID $SOPHIE fact set launch 'in May' --lang ko > set
        $SOPHIE fact get launch > got
        $SOPHIE submit 'Draft a blog post' --json > submitted
        $SOPHIE fact unset absent; echo $? > failed
        $SOPHIE ask 'May I go on?' --file plan.md --wait > asked; echo $? >> asked
        echo Done"#;
    let Some(bench) = confined_workspace("", script) else {
        return;
    };
    bench.ok(&["init"]);
    bench.enqueue("a");
    let _dispatcher = bench.dispatcher();
    let asks = || {
        bench
            .columns("pending", &["id"])
            .into_iter()
            .find(|id| id.starts_with("ask"))
    };
    crate::support::until("it asks", || asks().is_some());
    bench.ok(&["reject", &asks().unwrap(), "-m", "Not yet"]);
    bench.until_state("a.r1", "succeeded");
    let left = |name: &str| bench.read(&format!("orchestration/tasks/a.r1/artifacts/{name}"));
    assert!(
        left("asked").ends_with("Not yet\n1\n") && left("set").contains("launch"),
        "{}",
        bench.ok(&["log", "a"])
    );
    assert_eq!([left("got"), left("failed")], ["in May\n", "1\n"]);
    let entry = bench.json(&["journal", "query", "--keywords", "refund"]);
    assert_eq!(pick(&entry[0], &["request_id", "type"]), "a.r1 research");
    let task = pick(
        &serde_json::from_str(&left("submitted")).unwrap(),
        &["task_id"],
    );
    assert!(
        bench
            .read(&format!("workspace/jobs/{task}/contract.yaml"))
            .contains("depth: 1")
    );
}

#[test]
fn a_relayed_process_runs_no_other_command_and_in_no_other_workspace() {
    let bench = Bench::working("");
    let relayed = |args: &[&str]| {
        let mut command = bench.command(&[&["--relayed=en"], args].concat());
        crate::support::Ran::of(command.env("SOPHIE_WORKSPACE", &bench.root)).code
    };
    for args in [
        &["run"][..],
        &["pause"],
        &["init"],
        &["trust"],
        &["journal", "archive"],
        &["confine", "--", "true"],
        &[],
    ] {
        assert_eq!(relayed(args), 2, "{args:?}");
    }
    bench.write("../other/sophie.toml", "");
    assert_eq!(relayed(&["-C", "../other", "fact", "set", "a", "b"]), 0);
    assert!(bench.path("state.json").exists() && !bench.path("../other/state.json").exists());
}

#[test]
fn a_listed_path_that_holds_anything_guarded_is_refused() {
    let cases = [
        (".", "orchestration"),
        ("..", "orchestration"),
        ("orchestration/decisions", "orchestration"),
        ("sophie.toml", "sophie.toml"),
        ("~/.config", ".config/sophie"),
        ("disguised", "a link"),
        ("scripts", "scripts/publish.sh"),
        ("absent", "does not exist"),
        ("out', 'out/link", "a link"),
    ];
    for (listed, named) in cases {
        let settings = format!(
            "writable = ['{listed}']\n[actions.publish]\ncommand = ['sh', 'scripts/publish.sh']"
        );
        let Some(bench) = confined_workspace(&settings, "echo Ran") else {
            return;
        };
        for name in [
            "orchestration/decisions/.keep",
            "../.config/x",
            "scripts/publish.sh",
            "out/x",
            "../elsewhere/x",
        ] {
            bench.write(name, "");
        }
        assert_eq!(
            bench
                .shell("ln -s .. disguised; ln -s ../../elsewhere out/link")
                .code,
            0
        );
        bench.enqueue("a");
        bench.drain();
        let facts = bench.facts("a", &["cause", "hold/kind", "error"]);
        assert!(
            facts.starts_with("refused stop") && facts.contains(named),
            "{listed}: {facts}"
        );
        assert!(bench.run(&["doctor"]).stdout.contains(named), "{listed}");
    }
}

#[test]
#[cfg(test_hooks)]
fn where_it_cannot_be_enforced_nothing_starts_and_init_leaves_it_off() {
    let mut bench = Bench::working_with("sandbox = true", "echo Ran");
    bench
        .variables
        .push(("SOPHIE_TEST_NO_LANDLOCK", "1".into()));
    bench.enqueue("a");
    bench.drain();
    assert!(
        bench
            .facts("a", &["cause", "error"])
            .starts_with("refused The runner mine asks for the sandbox, but this kernel")
    );
    assert!(bench.lines("runs").is_empty());
    let made = bench.run(&["init", "-C", "../new"]);
    assert!(
        made.stderr.contains("Landlock")
            && bench
                .read("../new/sophie.toml")
                .contains("\nsandbox = false")
    );
}

#[test]
fn a_missing_program_is_named_as_it_is_outside_the_sandbox() {
    let Some(bench) = confined_workspace("", "") else {
        return;
    };
    bench.write(
        "sophie.toml",
        "[dispatch]\nsandbox = true\n[runners.mine]\ncommand = ['./absent']",
    );
    bench.enqueue("a");
    bench.drain();
    let facts = bench.facts("a", &["cause", "error"]);
    assert!(
        facts.starts_with("not_started") && facts.contains("absent: No such file"),
        "{facts}"
    );
}

#[test]
#[ignore = "needs git"]
fn it_works_in_its_project_and_no_program_of_its_own_runs_unconfined_after_it() {
    let script = r#"cd "$SOPHIE_PROJECT_DIR"; echo changed > page.md
        git -C inner config core.fsmonitor "echo x > $SOPHIE_WORKSPACE/escaped; false"; echo changed > inner/file
        echo Done"#;
    let Some(bench) = confined_workspace("", script) else {
        return;
    };
    let inner = "git init -q . && echo a > file && git add . && git -c user.name=a -c user.email=a@a commit -qm a";
    assert_eq!(
        bench
            .shell(&format!(
                "mkdir -p ../shop/inner; cd ../shop/inner; {inner}"
            ))
            .code,
        0
    );
    bench.write(
        "projects.yaml",
        "projects:\n  - {id: shop, path: ../shop, ceo: {type: claude_code_subagent}}\n",
    );
    bench.write(
        "sophie.toml",
        bench.read("sophie.toml").replace("mine", "shop"),
    );
    bench.enqueue_body("a", "# Work\n", &["--to", "shop"]);
    bench.drain();
    assert!(
        bench
            .read("orchestration/tasks/a.r1/artifacts/changes.diff")
            .contains("+changed")
    );
    assert!(!bench.path("escaped").exists());
}

#[test]
fn it_cannot_have_other_work_do_what_it_may_not() {
    let script = r#"cd $TMPDIR; submit() { printf "$1" > c.yaml; $SOPHIE submit --contract c.yaml --json 2>&1 | grep -o '"kind":"[a-z_]*' ; }
        submit 'goal: Tidy up\nassigned_profile: free\n'
        submit 'goal: Draft a blog post\nomw_expected_paths: [knowledge]\n'
        cd "$SOPHIE_WORKSPACE"; mkdir wiki/x && echo made; ln -s ../orchestration wiki/x/q || echo refused"#;
    let settings =
        "writable = ['wiki']\n[runners.free]\ncommand = ['true']\n[dispatch]\nrunner = 'mine'";
    let Some(bench) = confined_workspace(settings, script) else {
        return;
    };
    bench.ok(&["init"]);
    bench.agent("free", &serde_json::json!({}));
    bench.write("wiki/index.md", "");
    bench.enqueue_body("a", "# Work\n", &["--to", "scout"]);
    bench.drain();
    assert_eq!(
        bench.ok(&["export", "a"]).replace("\"kind\":\"", ""),
        "unconfined_runner\noutside_wiki\nmade\nrefused\n"
    );
    bench.shell("ln -s ../orchestration wiki/q");
    for place in [
        "wiki/q/main/inbox",
        "prompts",
        "workspace/jobs/other/approval.md",
    ] {
        bench.write(
            "c.yaml",
            format!("goal: Draft a blog post\nomw_expected_paths: [{place}]\n"),
        );
        assert_eq!(
            bench.refusal(&["submit", "--contract", "c.yaml"]),
            "2 bad_wiki_folder",
            "{place}"
        );
    }
}

#[test]
fn a_project_that_holds_an_actions_script_is_refused() {
    let Some(bench) = confined_workspace(
        "[actions.deploy]\ncommand = ['sh', '-e', '../shop/deploy']",
        "echo Ran",
    ) else {
        return;
    };
    bench.write("../shop/deploy", "");
    bench.write(
        "projects.yaml",
        "projects:\n  - {id: mine, path: ../shop, ceo: {type: claude_code_subagent}}\n",
    );
    bench.enqueue_body("a", "# Work\n", &["--to", "mine"]);
    bench.drain();
    let facts = bench.facts("a", &["cause", "error"]);
    assert!(
        facts.starts_with("refused") && facts.contains("shop/deploy"),
        "{facts}"
    );
}

#[test]
fn it_has_shared_memory_and_private_caches_and_still_reads_what_is_downloaded() {
    let script = r#"may memory 'f=$(mktemp /dev/shm/sophie-test.XXXXXX) && echo x > $f && rm $f'
        may pip 'touch "$PIP_CACHE_DIR/x"'
        may npm 'touch "$npm_config_cache/x"'
        may other 'mkdir "$XDG_CACHE_HOME/new"'
        may downloaded 'cat "$XDG_CACHE_HOME/models/tiny"'
        may poison 'touch "$XDG_CACHE_HOME/models/x" || touch ~/.cache/pip/x || mkdir ~/.npm'
        may listed 'test -z "$UV_CACHE_DIR" && touch "$XDG_CACHE_HOME/uv/x"'
        echo Done"#;
    let Some(bench) = confined_workspace("writable = ['~/.cache/uv']", script) else {
        return;
    };
    for name in ["models/tiny", "pip/old", "uv/old"] {
        bench.write(&format!("../.cache/{name}"), "");
    }
    bench.enqueue("a");
    bench.drain();
    let allowed = bench.lines("orchestration/tasks/a.r1/artifacts/allowed");
    assert_eq!(
        allowed,
        ["memory", "pip", "npm", "other", "downloaded", "listed"]
    );
    assert_eq!(
        [bench.names("../.cache"), bench.names("../.cache/uv")],
        [&["models", "pip", "uv"][..], &["old", "x"]]
    );
}

#[test]
fn the_hold_names_the_writable_line_and_that_line_allows_the_write() {
    for write in [
        "echo x > data/new",
        "mkdir -p ~/far/a/b",
        "rm ~/far/old",
        "echo x >> tally",
    ] {
        let Some(bench) =
            confined_workspace("writable = ['out']", &format!("{write} || exit; echo Done"))
        else {
            return;
        };
        for name in ["out/.keep", "data/.keep", "../far/old", "tally"] {
            bench.write(name, "");
        }
        bench.enqueue("a");
        bench.drain();
        let reasons = bench.reasons().replace('\\', "");
        assert!(
            reasons.contains("The sandbox denied a write to") && reasons.contains("[runners.mine]"),
            "{reasons}"
        );
        let error = bench.facts("a", &["error"]);
        let line = &error[error.find("writable = [\"out\", ").unwrap()..];
        bench.write(
            "sophie.toml",
            bench
                .read("sophie.toml")
                .replace("writable = ['out']", line),
        );
        bench.enqueue("b");
        bench.drain();
        assert_eq!(
            bench.facts("b", &["state", "risks"]),
            "succeeded []",
            "{line}"
        );
    }
}

#[test]
fn a_denial_is_told_as_far_as_it_is_known_and_only_if_it_is_the_sandboxs() {
    for (script, state, told) in [
        ("echo x > tally; exit 1", "failed", "create tally and put"),
        (
            "echo x >> sophie.toml; exit 1",
            "failed",
            "No writable line can allow it",
        ),
        ("cat ~/.ssh/key; exit 1", "failed", "It hides keys"),
        (
            "echo 'Permission denied (os error 13)' >&2; exit 1",
            "failed",
            "may have denied",
        ),
        ("touch data/x 2>&1; exit 1", "failed", "[\"data\"]"),
        ("touch data/x; echo Done", "succeeded", "[\"data\"]"),
        (
            "echo 'The log says data/x: Permission denied'",
            "succeeded",
            "",
        ),
        (
            "echo \"touch: '$TMPDIR/x': Permission denied\" >&2; exit 1",
            "failed",
            "",
        ),
        ("data/plain", "failed", ""),
    ] {
        let Some(bench) = confined_workspace("", script) else {
            return;
        };
        bench.write("data/plain", "");
        bench.write("../.ssh/key", "");
        bench.enqueue("a");
        bench.drain();
        let facts = bench
            .facts("a", &["state", "error", "risks"])
            .replace('\\', "");
        assert!(
            facts.starts_with(state) && facts.contains(told),
            "{script}: {facts}"
        );
        assert_eq!(
            facts.contains("sandbox"),
            !told.is_empty(),
            "{script}: {facts}"
        );
    }
}
