//! How Sophie reads queues that other programs wrote.

use std::fs;
use std::os::unix::fs::symlink;
use std::process::Command;

use crate::support::Bench;
use crate::support::queue::{ASKS, pick};

#[test]
fn any_number_of_lanes_opens_with_no_set_up_and_nothing_is_written() {
    let bench = Bench::new();
    for (lane, tray) in [("glm", "inbox"), ("codex", "done"), ("검토", "inbox/done")] {
        bench.write(
            &format!("orchestration/{lane}/{tray}/{lane}-1-request.md"),
            "agent: scout\n\n# A title\n",
        );
        bench.write(
            &format!("orchestration/{lane}/outbox/{lane}-1-response.md"),
            "status: done\n",
        );
    }
    bench.write(
        "orchestration/tasks/glm-1/state.json",
        r#"{"Status": "완료", "returncode": -6, "session_id": "s1"}"#,
    );
    let keys = [
        "request_id",
        "lane",
        "agent",
        "state",
        "status",
        "exit_code",
        "signal",
        "session_id",
    ];
    assert_eq!(
        bench.columns("list", &keys),
        [
            "codex-1 codex scout null done null null null",
            "glm-1 glm scout succeeded done null 6 s1",
            "검토-1 검토 scout null done null null null"
        ]
    );
    bench.drain();
    assert_eq!(fs::read_dir(&bench.root).unwrap().count(), 1);
    assert_eq!(
        bench.names("orchestration"),
        ["codex", "glm", "tasks", "검토"]
    );
}

#[test]
fn every_header_style_and_encoding_gives_the_same_attempt() {
    let styles = [
        "---\nrequest_id: ID\nstatus: done\nverdict: pass\n---\nText",
        "---\ntitle: Re: not: YAML\nrequest_id: \"ID\"\nstatus: 'completed' # at last\nverdict: passed\n---\n",
        "request_id: ID\nstatus: done\nverdict: pass\n\nText",
        "REQUEST_ID: ID\r\nSTATUS: DONE\r\nVERDICT: PASS\r\n",
        "# Report\n\n- **Request ID**: `ID`\n- **Status**: done\n- **Verdict**: pass\n",
        "\u{feff}요청 ID: ID\n상태: 완료\n판정: 통과\n",
        "---\nstatus: done\nverdict: pass\n\nA rule that never closes",
        "| request_id | ID |\n|---|---|\n| status | done |\n| verdict | pass |\n",
        "```\nstatus: failed\n```\n> status: blocked\n\nstatus: done\nverdict: pass\n",
    ];
    let bench = Bench::new();
    for (at, style) in styles.iter().enumerate() {
        let text = style
            .replace(": ID", &format!(": s{at}"))
            .replace("\"ID\"", &format!("\"s{at}\""));
        let text = text
            .replace("`ID`", &format!("`s{at}`"))
            .replace("| ID |", &format!("| s{at} |"));
        bench.write(&format!("orchestration/glm/outbox/s{at}-response.md"), text);
    }
    let utf16: Vec<u8> = "\u{feff}상태: 완료\r\n판정: 통과\r\n"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    bench.write("orchestration/glm/outbox/s9-response.md", utf16);
    let expected: Vec<_> = (0..10).map(|at| format!("s{at} done pass")).collect();
    assert_eq!(
        bench.columns("list", &["request_id", "status", "verdict"]),
        expected
    );
    assert_eq!(bench.columns("pending", &["kind"]), ["approval"; 10]);
}

#[test]
fn an_unknown_word_is_shown_as_written_and_is_never_success() {
    let bench = Bench::new();
    bench.foreign("a", "succeeded", "status: nearly");
    bench.foreign("b", "exploded", "");
    bench.foreign("c", "succeeded", "status: done\nverdict: ❌");
    bench.foreign("d", "succeeded", "status: done\nverdict: none");
    assert_eq!(
        bench.columns("list", &["request_id", "state", "status", "verdict"]),
        [
            "a succeeded nearly null",
            "b exploded null null",
            "c succeeded done ❌",
            "d succeeded done null"
        ]
    );
    assert_eq!(bench.holds(), ["a stop", "b stop", "c review"]);
}

#[test]
fn a_folder_with_an_inbox_and_an_outbox_is_one_lane_and_gets_its_rework() {
    let bench = Bench::new();
    bench.write("inbox/brief-request.md", "# Write a brief\n");
    bench.write("outbox/brief-response.md", ASKS);
    assert_eq!(bench.holds(), ["brief approval"]);
    assert_eq!(
        bench.json(&["rework", "brief", "-m", "Shorter"])["next_request_id"],
        "brief.r2"
    );
    assert!(
        bench
            .read("inbox/brief.r2-request.md")
            .contains("> Shorter")
    );
    assert_eq!(
        bench.names(""),
        ["audit.head", "audit.jsonl", "decisions", "inbox", "outbox"]
    );
}

#[test]
fn each_bad_file_is_listed_with_its_line_and_cause_and_stops_nothing_else() {
    let bench = Bench::working("echo Fine");
    bench.enqueue("good");
    let lane = "orchestration/main";
    bench.write(&format!("{lane}/inbox/empty-request.md"), "");
    bench.write(
        &format!("{lane}/inbox/escape-request.md"),
        "---\nrequest_id: ../../x\n---\n# Title\n",
    );
    bench.write(
        &format!("{lane}/inbox/later-request.md"),
        "---\nsophie_format: 99\n---\n# Title\n",
    );
    bench.write(
        &format!("{lane}/inbox/notes.md"),
        "# Not named as a request\n",
    );
    bench.write(
        &format!("{lane}/outbox/binary-response.md"),
        b"status: done\n\x89\0\n",
    );
    bench.write(
        &format!("{lane}/outbox/chatty-response.md"),
        "Just words.\n",
    );
    bench.write(
        &format!("{lane}/outbox/huge-response.md"),
        vec![b'x'; (8 << 20) + 1],
    );
    bench.write(&format!("{lane}/goals/list.json"), "[]");
    bench.write(
        "orchestration/tasks/half/state.json",
        "{\n\"state\": \"runn",
    );
    bench.write(
        "orchestration/tasks/typo/state.json",
        "{\n\n\"state\" \"running\"}",
    );
    fs::write(bench.home().join("secret"), "status: done").unwrap();
    symlink(
        bench.home().join("secret"),
        bench.path(&format!("{lane}/outbox/link-response.md")),
    )
    .unwrap();
    assert!(
        Command::new("mkfifo")
            .arg(bench.path(&format!("{lane}/inbox/pipe-request.md")))
            .status()
            .unwrap()
            .success()
    );

    let problems = bench.columns("problems", &["path", "line", "kind"]);
    assert_eq!(
        problems
            .iter()
            .map(|row| row.trim_start_matches("orchestration/"))
            .collect::<Vec<_>>(),
        [
            "main/goals/list.json null not_an_object",
            "main/inbox/empty-request.md null empty",
            "main/inbox/escape-request.md 2 bad_name",
            "main/inbox/later-request.md 2 newer_format",
            "main/inbox/notes.md null misnamed",
            "main/inbox/pipe-request.md null unreadable",
            "main/outbox/binary-response.md 2 not_text",
            "main/outbox/chatty-response.md null no_status",
            "main/outbox/huge-response.md null too_large",
            "main/outbox/link-response.md null leaves",
            "tasks/half/state.json 2 cut_short",
            "tasks/typo/state.json 3 bad_json",
        ]
    );
    bench.drain();
    assert_eq!(
        bench.columns("list", &["request_id", "state"]),
        ["good.r1 succeeded"]
    );
    assert!(bench.run(&["list"]).stderr.contains("escape-request.md:2"));
}

#[test]
fn only_the_latest_revision_of_a_goal_is_held() {
    let bench = Bench::new();
    bench.foreign("brief-r1", "failed", "");
    bench.foreign("brief-r2", "succeeded", ASKS);
    assert_eq!(bench.holds(), ["brief-r2 approval"]);
    bench.write(
        "orchestration/glm/goals/brief.json",
        r#"{"latest_request_id": "brief-r3", "revision": 3}"#,
    );
    assert_eq!(
        bench.facts("brief-r2", &["superseded_by", "hold"]),
        "brief-r3 null"
    );
}

#[test]
fn files_named_in_prose_and_the_job_folder_are_shown_and_covered() {
    let bench = Bench::new();
    for name in [
        "out/초안.md",
        "inputs/notes.md",
        "workspace/jobs/J-7/result.md",
        "workspace/jobs/J-7/approval.md",
    ] {
        bench.write(name, "Words\n");
    }
    bench.write(
        "orchestration/glm/inbox/a-request.md",
        "task_id: J-7\n\n# Draft\n",
    );
    let response = format!(
        "{ASKS}\n\n초안은 out/초안.md에 있습니다. See inputs/notes.md:1, ../x.md and out/none.md.\n"
    );
    bench.write("orchestration/glm/outbox/a-response.md", response);
    let details = bench.json(&["show", "J-7"]);
    let files: Vec<_> = details["files"]
        .as_array()
        .unwrap()
        .iter()
        .map(|file| pick(file, &["origin", "name"]))
        .collect();
    assert_eq!(
        files,
        [
            "queue a-request.md",
            "queue a-response.md",
            "prose out/초안.md",
            "job workspace/jobs/J-7/result.md"
        ]
    );
    bench.ok(&["approve", "a"]);
    bench.write("workspace/jobs/J-7/approval.md", "Approved\n");
    assert_eq!(bench.verified("a"), "0 released");
    bench.write("workspace/jobs/J-7/result.md", "Other words\n");
    assert_eq!(bench.verified("a"), "1 changed");
}

#[test]
fn a_copy_of_the_files_alone_gives_the_same_answers() {
    let bench = Bench::working(&format!("echo '{ASKS}'"));
    bench.enqueue("a");
    bench.enqueue("b");
    bench.drain();
    bench.ok(&["approve", "a"]);
    fs::remove_dir_all(bench.path(".sophie")).unwrap();
    let copy = Bench::new();
    assert!(
        Command::new("cp")
            .arg("-R")
            .arg(bench.path("."))
            .arg(&copy.root)
            .status()
            .unwrap()
            .success()
    );
    assert_eq!(copy.json(&["list"]), bench.json(&["list"]));
    assert_eq!(copy.json(&["pending"]), bench.json(&["pending"]));
    assert_eq!(
        [copy.verified("a"), copy.verified("b")],
        ["0 released", "1 not_approved"]
    );
}

#[test]
fn unknown_keys_and_other_programs_files_are_left_as_they_are() {
    let bench = Bench::working("echo Fine");
    bench.write("orchestration/main/goals/a.json", r#"{"owner": "kim"}"#);
    bench.write("orchestration/main/inbox/notes.txt", "theirs");
    bench.enqueue_body("a", "---\ncolour: red\n---\n# Work\n", &[]);
    bench.write(
        "orchestration/tasks/a.r1/state.json",
        r#"{"state": "queued", "ticket": 7}"#,
    );
    bench.drain();
    assert_eq!(
        pick(
            &bench.read_json("orchestration/main/goals/a.json"),
            &["owner", "request_id"]
        ),
        "kim a.r1"
    );
    assert_eq!(
        pick(
            &bench.read_json("orchestration/tasks/a.r1/state.json"),
            &["ticket", "state"]
        ),
        "7 succeeded"
    );
    assert!(
        bench
            .read("orchestration/main/done/a.r1-request.md")
            .contains("\ncolour: red\n")
    );
    assert_eq!(bench.read("orchestration/main/inbox/notes.txt"), "theirs");
}

#[test]
fn whole_numbers_count_with_a_point_or_in_quotes() {
    let bench = Bench::new();
    bench.foreign("a.r1", "", ASKS);
    bench.write(
        "orchestration/tasks/a.r1/state.json",
        r#"{"state": "ｆａｉｌｅｄ", "exit_code": 134.0, "signal": "6"}"#,
    );
    bench.write(
        "orchestration/glm/goals/a.json",
        r#"{"request_id": "a.r2", "revision": 2.0}"#,
    );
    assert_eq!(
        bench.facts("a.r1", &["state", "exit_code", "signal", "superseded_by"]),
        "failed 134 6 a.r2"
    );
}
