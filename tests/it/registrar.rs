//! `sophie register`, which numbers a goal's revisions and reuses a request that has not changed.

use crate::support::Bench;
use crate::support::queue::pick;

/// The keys of the JSON that say what `register` did.
const RESULT_KEYS: &[&str] = &["result", "request_id", "revision"];

#[test]
fn a_body_is_created_then_reused_then_superseded_and_nothing_runs() {
    let bench = Bench::working("echo Fine");
    let register = |body| pick(&bench.enqueue_body("brief", body, &[]), RESULT_KEYS);
    assert_eq!(register("# 회의 요약\n\nText\n"), "created brief.r1 1");
    assert_eq!(register("# 회의 요약\n\nText\n"), "reused brief.r1 1");
    assert_eq!(
        register("\u{feff}# 회의 요약  \r\n\r\nText\r\n\r\n"),
        "reused brief.r1 1"
    );
    assert_eq!(register("# Other\n"), "superseded brief.r2 2");
    assert_eq!(register("# 회의 요약\n\nText\n"), "superseded brief.r3 3");
    assert_eq!(
        bench.read_json("orchestration/main/goals/brief.json")["request_id"],
        "brief.r3"
    );
    assert!(bench.lines("runs").is_empty());
}

#[test]
fn a_superseded_request_that_has_not_started_never_runs() {
    let bench = Bench::working("echo Fine");
    bench.enqueue_body("a", "# One\n", &[]);
    bench.enqueue_body("a", "# Two\n", &[]);
    bench.drain();
    assert_eq!(bench.lines("runs"), ["a.r2"]);
    assert_eq!(
        bench.facts("a.r1", &["state", "cause", "hold"]),
        "failed superseded null"
    );
}

#[test]
fn finished_work_is_reused_unless_it_goes_to_another_agent() {
    let bench = Bench::working("echo Fine");
    bench.enqueue_body("a", "# One\n", &["--to", "scout"]);
    bench.drain();
    assert_eq!(
        pick(&bench.enqueue_body("a", "# One\n", &[]), RESULT_KEYS),
        "reused a.r1 1"
    );
    assert_eq!(
        pick(
            &bench.enqueue_body("a", "# One\n", &["--to", "nora"]),
            RESULT_KEYS
        ),
        "superseded a.r2 2"
    );
}

#[test]
fn registrars_that_race_with_one_body_make_one_request() {
    let bench = Bench::working("");
    bench.write("body.md", "# Same\n");
    let args = ["register", "--goal", "a", "--body", "body.md"];
    let mut results: Vec<String> = std::thread::scope(|scope| {
        let racers: Vec<_> = (0..8)
            .map(|_| scope.spawn(|| pick(&bench.json(&args), &["result"])))
            .collect();
        racers
            .into_iter()
            .map(|racer| racer.join().unwrap())
            .collect()
    });
    results.sort();
    assert_eq!(results, [&["created"][..], &["reused"; 7]].concat());
    assert_eq!(bench.names("orchestration/main/inbox"), ["a.r1-request.md"]);
}

#[test]
fn twenty_registrars_that_race_with_their_own_bodies_lose_nothing() {
    let bench = Bench::working("");
    std::thread::scope(|scope| {
        for at in 0..20 {
            let bench = &bench;
            let name = format!("{at}.md");
            bench.write(&name, format!("# Body {at:02}\n"));
            scope.spawn(move || bench.ok(&["register", "--goal", "a", "--body", &name]));
        }
    });
    assert_eq!(
        bench.columns("list", &["title"]),
        (0..20)
            .map(|at| format!("Body {at:02}"))
            .collect::<Vec<_>>()
    );
    assert_eq!(bench.facts("a", &["request_id"]), "a.r20");
}

#[test]
fn an_id_is_unique_across_lanes() {
    let bench = Bench::working("");
    bench.enqueue_body("a", "# One\n", &["--lane", "glm"]);
    assert_eq!(pick(&bench.enqueue("a"), RESULT_KEYS), "created a.r2 2");
}

#[test]
fn a_bad_goal_lane_or_body_is_refused_and_nothing_is_written() {
    let bench = Bench::working("");
    bench.write("good.md", "# Work\n");
    bench.write("blank.md", "\n \n");
    bench.write("binary.md", b"# \x89\0\n");
    let refusal = |goal, body, lane| {
        bench.refusal(&["register", "--goal", goal, "--body", body, "--lane", lane])
    };
    assert_eq!(refusal("../a", "good.md", "main"), "2 usage");
    assert_eq!(refusal("a", "good.md", "tasks"), "2 reserved_lane");
    assert_eq!(refusal("a", "blank.md", "main"), "2 empty_body");
    assert_eq!(refusal("a", "binary.md", "main"), "2 bad_file");
    assert_eq!(refusal("a", "absent.md", "main"), "2 io");
    assert!(!bench.path("orchestration").exists());
}

#[test]
fn registering_for_a_runner_that_does_not_exist_warns_at_once() {
    let bench = Bench::working_with("runner = 'mien'", "");
    bench.write("body.md", "# Work\n");
    let ran = bench.run(&["register", "--goal", "a", "--body", "body.md"]);
    assert!(
        ran.code == 0 && ran.stderr.contains("“mien” has no command"),
        "{ran:?}"
    );
}
