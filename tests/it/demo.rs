//! The demo, made and run without a terminal.

use crate::support::Bench;

/// Makes the demo in `lang`, runs it, decides two of its holds and checks each stage.
fn assert_demo_runs(lang: &str) {
    let bench = Bench::new();
    bench.ok(&["demo", ".", "--lang", lang]);
    assert_eq!(
        bench.holds(),
        [
            "training-brief.r1 mismatch",
            "venue-costs.r1 mismatch",
            "workshop.r2 approval"
        ]
    );
    assert!(
        bench
            .facts("training-brief", &["response"])
            .contains("sample: true")
    );

    let evidence = &bench.json(&["show", "training-brief"])["evidence"];
    let claims = evidence["claims"].as_array().unwrap();
    assert!(
        claims
            .iter()
            .any(|claim| claim["mark"] == "ok" && claim["formula"] == "310 + 180 + 140 + 95"),
        "{evidence}"
    );
    let misplaced = claims
        .iter()
        .find(|claim| claim["findings"][0]["kind"] == "misplaced")
        .unwrap();
    assert_eq!(
        [&misplaced["mark"], &misplaced["findings"][0]["right"]],
        ["wrong", "58"]
    );

    let claims = bench.json(&["show", "venue-costs"])["evidence"]["claims"].clone();
    let marks = [0, 1, 2].map(|index| claims[index]["mark"].clone());
    assert_eq!(marks, ["ok", "wrong", "wrong"], "{claims}");

    let original_settings = bench.read("sophie.toml");
    bench.write("sophie.toml", original_settings.replace("\"1s\"", "\"0s\""));
    bench.drain();
    assert_eq!(
        bench.holds(),
        [
            "release-post.result.r1 approval",
            "training-brief.r1 mismatch",
            "travel-costs.r1 question",
            "venue-costs.r1 mismatch",
            "workshop.r2 approval"
        ]
    );
    for goal in ["agent-news", "support-calls", "wiki-notes"] {
        assert_eq!(
            bench.facts(goal, &["state", "gate", "verdict"]),
            "succeeded pass null"
        );
    }
    bench.ok(&["approve", "release-post"]);
    bench.ok(&["rework", "training-brief", "-m", "60%?"]);
    bench.drain();
    assert_eq!(
        bench.facts("training-brief", &["revision", "state", "hold"]),
        "2 succeeded null"
    );
    assert!(
        bench
            .ok(&["export", "training-brief"])
            .contains("inputs/meeting.md:")
    );
    assert_eq!(
        bench.columns("tasks", &["task_id", "progress"]),
        ["agent-news done", "release-post released"]
    );
    assert!(
        bench
            .read("published/brief.md")
            .contains("inputs/changes.md:")
    );
    // Neither cited line shares a word with its goal. The lesson asks for the first line, and the
    // skill for the second.
    assert!(
        bench
            .read("published/brief.md")
            .contains("inputs/changes.md:6)")
    );
    assert!(
        bench
            .ok(&["export", "agent-news.scout"])
            .contains("inputs/news.md:10)")
    );
    let context = bench.ok(&["context", "release-post.nora"]);
    assert!(
        context.contains("`knowledge/refunds.md:1-6`") && context.contains("current_version = 2.4"),
        "{context}"
    );
    assert_eq!(bench.read("wiki/index.md").matches("](").count(), 4);
    assert!(bench.columns("problems", &["path"]).is_empty());

    bench.write("sophie.toml", original_settings);
    bench.ok(&["demo", "."]);
    assert_eq!(bench.facts("training-brief", &["revision"]), "2");
}

#[test]
fn the_english_demo_does_real_work_and_raises_its_holds() {
    assert_demo_runs("en");
}

#[test]
#[ignore = "a long run"]
fn the_korean_demo_raises_the_same_holds() {
    assert_demo_runs("ko");
}

#[test]
#[ignore = "a long run"]
fn without_its_skill_and_its_lesson_the_demo_leaves_their_lines_out() {
    for lang in ["en", "ko"] {
        let bench = Bench::new();
        bench.ok(&["demo", ".", "--lang", lang]);
        bench.write(
            "sophie.toml",
            bench.read("sophie.toml").replace("\"1s\"", "\"0s\""),
        );
        bench.write("skills/sorting-news.md", "");
        bench.ok(&["lesson", "drop", "reminder"]);
        bench.drain();
        for (step, line) in [
            ("release-post.nora", ".md:6)"),
            ("agent-news.scout", ".md:10)"),
        ] {
            let brief = bench.ok(&["export", step]);
            assert!(brief.contains(".md:5)") && !brief.contains(line), "{brief}");
        }
    }
}

#[test]
fn the_demo_keeps_out_of_a_folder_that_holds_other_files() {
    let bench = Bench::new();
    bench.write("mine.txt", "");
    assert_eq!(bench.refusal(&["demo", "."]), "2 not_empty");
    assert_eq!(bench.names(""), ["mine.txt"]);
}
