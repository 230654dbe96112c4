//! What a command runner is given, and what is made of its answer and its exit.

use std::fs;

use crate::support::Bench;
use crate::support::queue::pick;

/// Runs one request with `script` as its worker, and returns the bench.
fn run_worker(script: &str) -> Bench {
    let bench = Bench::working(script);
    bench.enqueue("a");
    bench.drain();
    bench
}

/// Runs `script`. Returns the attempt's state, status, exit code and cause, and its kind of hold.
fn worker_outcome(script: &str) -> String {
    let bench = run_worker(script);
    let facts = bench.facts("a.r1", &["state", "status", "exit_code", "cause"]);
    [vec![facts], bench.columns("pending", &["kind"])]
        .concat()
        .join(" ")
}

#[test]
fn a_worker_starts_in_the_workspace_with_the_prompt_and_its_paths() {
    let bench = Bench::working(
        r#"cat > prompt; cmp prompt "$SOPHIE_REQUEST" || exit 1
        printf '%s\n' "$(pwd -P)" "$SOPHIE_WORKSPACE" "$SOPHIE_AGENT" > given
        mkdir "$SOPHIE_ARTIFACTS/sub"; echo Draft > "$SOPHIE_ARTIFACTS/sub/draft.md"; echo Fine"#,
    );
    bench.enqueue_body("a", "# The prompt\n", &["--to", "scout"]);
    bench.drain();
    let root = bench.root.to_str().unwrap();
    assert_eq!(bench.lines("given"), [root, root, "scout"]);
    assert_eq!(
        bench.read("prompt"),
        bench.read("orchestration/main/done/a.r1-request.md")
    );
    assert_eq!(
        bench.read("orchestration/main/outbox/a.r1-response.md"),
        "---\nrequest_id: a.r1\nstatus: done\n---\nFine\n"
    );
    assert_eq!(
        bench.facts("a", &["state", "files/2/name"]),
        "succeeded orchestration/tasks/a.r1/artifacts/sub/draft.md"
    );
}

#[test]
fn the_answer_is_the_response_file_or_else_the_outbox_or_else_standard_output() {
    let outbox = "echo Outbox > orchestration/main/outbox/a.r1-response.md; echo Printed";
    assert_eq!(
        run_worker(&format!("echo File > \"$SOPHIE_RESPONSE\"; {outbox}")).ok(&["export", "a"]),
        "File\n"
    );
    assert_eq!(run_worker(outbox).ok(&["export", "a"]), "Outbox\n");
    assert_eq!(
        run_worker("echo Noise >&2; echo Printed").ok(&["export", "a"]),
        "Printed\n"
    );
}

#[test]
fn the_lines_that_sophie_adds_never_stand_within_the_answer() {
    assert_eq!(
        run_worker("printf -- '- Input: a.md\\n- Scope: all\\n'").ok(&["export", "a"]),
        "- Input: a.md\n- Scope: all\n"
    );
    // Sophie adds to the answer's own header, whose lines would not count below a second one.
    let response = run_worker("printf 'verdict: hold\\nreason: vague\\n'")
        .read("orchestration/main/outbox/a.r1-response.md");
    assert_eq!(
        response,
        "verdict: hold\nrequest_id: a.r1\nstatus: done\nreason: vague\n"
    );
}

#[test]
fn a_good_answer_followed_by_an_abort_succeeds_once_and_shows_the_risk() {
    let bench =
        run_worker("echo 'status: done' > \"$SOPHIE_RESPONSE\"; ulimit -c 0; kill -ABRT $$");
    bench.drain();
    assert_eq!(
        bench.facts("a", &["state", "status", "exit_code", "signal", "hold"]),
        "succeeded done null 6 null"
    );
    assert!(bench.facts("a", &["risks/0"]).contains("exit 134"));
    assert_eq!(bench.lines("runs"), ["a.r1"]);
}

#[test]
fn exit_zero_with_no_answer_is_a_failure() {
    assert_eq!(worker_outcome("echo ' '"), "failed null 0 no_answer stop");
}

#[test]
fn an_answer_with_no_status_takes_one_from_the_exit() {
    assert_eq!(worker_outcome("echo Words"), "succeeded done 0 null");
    assert_eq!(
        worker_outcome("echo Words; exit 3"),
        "failed failed 3 reported stop"
    );
}

#[test]
fn a_status_is_kept_apart_from_the_state_and_the_exit() {
    assert_eq!(
        worker_outcome("echo 'status: done'; exit 134"),
        "succeeded done 134 null"
    );
    assert_eq!(
        worker_outcome("echo 'status: partial'"),
        "waiting partial 0 reported stop"
    );
    assert_eq!(
        worker_outcome("echo '상태: 차단'"),
        "failed blocked 0 reported stop"
    );
}

#[test]
fn a_status_that_is_no_word_is_not_replaced_by_done() {
    for status in ["❌", "?", "no", "false", "none"] {
        assert_eq!(
            worker_outcome(&format!("echo 'status: {status}'")),
            format!("failed {status} 0 reported stop")
        );
    }
}

#[test]
fn a_coloured_status_counts() {
    assert_eq!(
        worker_outcome(r"printf '\033[1;31mstatus: failed\033[0m\n'"),
        "failed failed 0 reported stop"
    );
}

#[test]
fn an_answer_in_json_is_understood_and_kept_as_it_was() {
    for (json, expected) in [
        (r#"{"status": "failed"}"#, "failed stop"),
        (
            r#"{"status": "done", "approval_required": true}"#,
            "done approval",
        ),
        (
            "{\n  \"request_id\": \"a.r1\",\n  \"artifacts\": [\n    \"none.md\"\n  ]\n}",
            "done mismatch",
        ),
        ("[\n  {\n  \"title\": \"Data\"\n  }\n]", "done"),
    ] {
        let bench = run_worker(&format!("echo '{json}'"));
        assert_eq!(
            [
                bench.columns("list", &["status"]),
                bench.columns("pending", &["kind"])
            ]
            .concat()
            .join(" "),
            expected
        );
        assert_eq!(bench.ok(&["export", "a"]), format!("{json}\n"));
    }
}

#[test]
fn done_is_a_mismatch_unless_the_files_bear_it_out() {
    let outcome_with_header =
        |line: &str| worker_outcome(&format!("printf -- '---\\nstatus: done\\n{line}\\n---\\n'"));
    assert_eq!(
        outcome_with_header("artifacts: [worker.sh]"),
        "succeeded done 0 null"
    );
    for line in [
        "artifacts: [out/none.md]",
        "artifacts: [../x.md]",
        "request_id: other.r1",
    ] {
        assert_eq!(
            outcome_with_header(line),
            "failed done 0 mismatch mismatch",
            "{line}"
        );
    }
}

#[test]
fn a_claim_that_its_cited_line_does_not_hold_is_a_mismatch_and_goes_into_the_rework() {
    let bench = run_worker(
        "echo 'Refunds were 40% of calls.' > notes.md; echo '- Refunds were 60% of calls ← notes.md:1'",
    );
    assert_eq!(
        bench.facts("a", &["state", "gate", "hold/kind"]),
        "failed rework mismatch"
    );
    bench.ok(&["rework", "a", "-m", "Check the number"]);
    assert!(
        bench
            .read("orchestration/main/inbox/a.r2-request.md")
            .contains("60%")
    );
}

#[test]
fn an_answer_that_is_not_text_is_a_failure() {
    assert_eq!(
        worker_outcome(r"printf 'status: done\n\211\000\n'"),
        "failed null 0 bad_answer stop"
    );
}

#[test]
fn a_link_out_of_the_workspace_is_never_read() {
    let bench = run_worker(
        r#"echo Secret > ../secret; ln -s "$HOME/secret" "$SOPHIE_ARTIFACTS/a.md"; echo Fine"#,
    );
    assert_eq!(
        bench.facts("a", &["files/2/path", "files/2/sha256"]),
        "null null"
    );
    assert_eq!(bench.ok(&["export", "a"]), "Fine\n");
    assert_eq!(
        worker_outcome(r#"echo Secret > ../secret; ln -s "$HOME/secret" "$SOPHIE_RESPONSE""#),
        "failed null 0 bad_answer stop"
    );
}

#[test]
fn text_from_a_request_never_reaches_a_shell() {
    let bench = Bench::working("echo Fine");
    bench.enqueue_body(
        "$(touch a);`touch b`",
        "# $(touch c)\n",
        &["--to", "x; touch d"],
    );
    bench.drain();
    assert_eq!(bench.lines("runs"), ["$(touch a);`touch b`.r1"]);
    assert_eq!(
        bench.names(""),
        [
            "agent-journal.md",
            "body.md",
            "orchestration",
            "runs",
            "sophie.toml",
            "worker.sh"
        ]
    );
}

#[test]
fn text_from_an_agent_never_reaches_the_terminal_as_a_control_sequence() {
    let bench = Bench::working(
        r"printf 'status: \033[2Jodd\n\n\033]0;title\007Words \302\233 \342\200\256\n'",
    );
    bench.enqueue_body("a", "# \x1b[31mRed\u{202e}\n", &[]);
    let mut printed = bench.ok(&["run", "--until-idle"]);
    for args in [&["list"][..], &["pending"], &["show", "a"], &["log", "a"]] {
        printed += &(bench.ok(args) + &bench.ok(&[args, &["--json"]].concat()));
    }
    assert!(printed.contains("␛[31mRed") && printed.contains("Words"));
    assert!(
        !printed.contains(['\x1b', '\x07', '\u{9b}', '\u{202e}']),
        "{printed:?}"
    );
}

#[test]
fn a_log_is_capped_and_keeps_its_end() {
    let bench = Bench::working_with(
        "max_log_mb = 1",
        "dd if=/dev/zero bs=65536 count=64 2>&- | tr '\\0' x >&2; echo >&2; echo End >&2",
    );
    bench.enqueue("a");
    bench.drain();
    let size = |name| {
        fs::metadata(bench.path(&format!("orchestration/tasks/a.r1/{name}")))
            .unwrap()
            .len()
    };
    assert!(size("output.log") + size("output.log.1") <= 1 << 20);
    assert!(bench.ok(&["log", "a"]).ends_with("xx\nEnd\n"));
}

#[test]
fn a_request_that_cannot_be_run_is_held_with_the_cause() {
    let bench = Bench::working("echo Fine");
    let runners = "[runners.gone]\ncommand = ['./absent']\n[runners.boxed]\ncommand = ['sh', 'worker.sh']\nsandbox = true\nwritable = ['.']\n";
    bench.write("sophie.toml", bench.read("sophie.toml") + runners);
    bench.write(
        "registry.json",
        r#"{"agents": [{"name": "scout", "runner": "mine"}]}"#,
    );
    for agent in ["gone", "boxed", "nobody"] {
        bench.enqueue_body(agent, "# Work\n", &["--to", agent]);
    }
    bench.enqueue_body("outside", "---\ninputs: [../secret.md]\n---\n# Work\n", &[]);
    bench.drain();
    for (goal, expected, named) in [
        ("gone", "not_started stop", "absent"),
        ("boxed", "refused stop", "boxed"),
        ("nobody", "refused stop", "nobody"),
        ("outside", "refused stop", "../secret.md"),
    ] {
        let details = bench.json(&["show", goal]);
        assert_eq!(pick(&details, &["cause", "hold/kind"]), expected);
        assert!(pick(&details, &["error"]).contains(named), "{details}");
    }
    assert!(bench.lines("runs").is_empty());
}
