//! `sophie job check`, on folders that Sophie did not write.

use std::fs;

use serde_json::{Value, json};

use crate::support::Bench;

/// Makes a bench with a job folder at `dir` in which all five stages pass.
fn bench_with_job(dir: &str) -> Bench {
    let bench = Bench::new();
    for stage in ["request", "execution", "verification", "result"] {
        bench.write(
            &format!("{dir}/{stage}.md"),
            "# Heading\n\nSomething was written.\n",
        );
    }
    bench.write(
        &format!("{dir}/approval.md"),
        "# Approval\n\napproved_by: Kim\nevidence: Chat, 15 June\n",
    );
    bench
}

/// Checks the job folder `j`. Returns the exit status, the first stage that fails, and each stage's
/// status.
fn check_job(bench: &Bench) -> (i32, Value, String) {
    let ran = bench.run(&["job", "check", "j", "--json"]);
    let report: Value = serde_json::from_str(&ran.stdout).unwrap();
    assert_eq!(report["passed"], ran.code == 0);
    let stages: Vec<_> = report["stages"]
        .as_array()
        .unwrap()
        .iter()
        .map(|row| row["status"].as_str().unwrap())
        .collect();
    (ran.code, report["stage"].clone(), stages.join(" "))
}

#[test]
fn a_whole_job_passes_with_no_workspace_and_lists_its_artifacts() {
    let bench = bench_with_job("j");
    assert_eq!(check_job(&bench), (0, Value::Null, ["passed"; 5].join(" ")));
    bench.write("j/artifacts/out/a\x1b.md", "");
    assert!(
        bench
            .ok(&["job", "check", "j", "--lang", "ko"])
            .contains("artifacts/out/a␛.md\n다섯")
    );
}

#[test]
fn a_task_id_names_its_folder_and_anything_else_is_bad_input() {
    let bench = bench_with_job("workspace/jobs/20260615-brief");
    bench.write("sophie.toml", "");
    assert_eq!(
        bench.json(&["job", "check", "20260615-brief"])["passed"],
        true
    );
    for name in ["other", "sophie.toml"] {
        assert_eq!(bench.fails(&["job", "check", name]), (2, "no_job".into()));
    }
}

#[test]
fn a_stage_that_a_later_one_passed_over_is_skipped() {
    let bench = bench_with_job("j");
    for stage in ["approval", "result"] {
        fs::remove_file(bench.path(&format!("j/{stage}.md"))).unwrap();
    }
    assert_eq!(
        check_job(&bench),
        (
            1,
            json!("approval"),
            "passed skipped passed passed missing".into()
        )
    );
}

#[test]
fn headings_placeholders_and_bytes_that_are_not_text_do_not_pass() {
    let bench = bench_with_job("j");
    for text in [
        "",
        "# A\n\n## B\n---\n",
        "A\n===\n",
        "---\ntask: x\n---\n# A\n<!-- say\nwhat ran -->\n- TBD\n",
    ] {
        bench.write("j/execution.md", text);
        assert_eq!(
            check_job(&bench),
            (
                1,
                json!("execution"),
                "passed passed empty passed passed".into()
            ),
            "{text}"
        );
    }
    bench.write("j/execution.md", b"\x89\0");
    assert_eq!(
        check_job(&bench).2,
        "passed passed unreadable passed passed"
    );
}

#[test]
fn an_approval_is_read_in_any_style_and_must_be_filled() {
    let bench = bench_with_job("j");
    for (code, text) in [
        (0, "---\napproved_by: \"Kim\"\nevidence:\n  - chat\n---\n"),
        (
            0,
            "- **Approved by**: Kim\r\n- **Evidence:** https://example.com/1\r\n",
        ),
        (0, "승인자： 김 대표\n승인 근거(링크): #ops 채널"),
        (
            0,
            "| Key | Value |\n|---|---|\n| approved_by | Kim |\n| evidence | chat |",
        ),
        (0, "| Approver | Evidence |\n|---|---|\n| Kim | chat |"),
        (0, "## Approved by\n\nKim\n\n## Evidence\n- chat"),
        (1, "| Approver | Evidence |\n|---|---|\n| | chat |"),
        (1, "approved_by:\nevidence: chat"),
        (1, "- approved_by:\n- date: today\n- evidence: chat"),
        (1, "approved_by: TBD (ask Kim)\nevidence: chat"),
        (1, "approved_by: Kim\nevidence: -"),
        (1, "approved_by: <name>\nevidence: chat"),
        (1, "approved_by: # who?\nevidence: chat"),
        (1, "승인자: (미정)\n근거: 대화"),
        (
            1,
            "For example:\n```\napproved_by: Kim\n```\n> approved_by: Kim\n\nevidence: chat",
        ),
    ] {
        bench.write("j/approval.md", text);
        assert_eq!(check_job(&bench).0, code, "{text}");
    }
}
