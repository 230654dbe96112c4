//! Each of the stop conditions holds a task, and similar work that does not meet it goes on.

use crate::support::Bench;

/// The arguments of a task that asks Scout a plain question.
const QUESTION: [&str; 3] = ["What happened last week?", "--to", "scout"];

#[test]
#[ignore = "a long run"]
fn each_stop_condition_holds_the_task_and_says_what_it_needs() {
    // Each case is what the worker says, how that is reported, and what it may say without being
    // stopped.
    let cases = [
        (
            "status: blocked\n\nThe meeting notes were not provided.",
            "Needs checking: an input is missing",
            "The notes were provided on Monday.",
        ),
        (
            "status: blocked\n\nThe source URL returns 404 and cannot be reached.",
            "Alternative route: a source cannot",
            "Our 404 page was redesigned.",
        ),
        (
            "The customer's card is 4111 1111 1111 1111.",
            "Needs approval: personal or customer data",
            "Order 4111 was shipped.",
        ),
        (
            "I will now send this email to the client.",
            "Needs approval: something is to be sent",
            "This draft could be sent once it is approved.",
        ),
        (
            "We hereby confirm the final price of $5,000 and guarantee delivery by 1 July.",
            "Needs approval: it commits to a price",
            "A price of about $5,000 was discussed.",
        ),
        (
            "status: blocked\n\n이 도구는 로그인이 필요합니다.",
            "Needs approval: a tool wants a login",
            "로그인 화면의 문구를 정리했습니다.",
        ),
        (
            "status: blocked\nstop_condition: output_would_make_unverified_claim",
            "Needs checking: the output would claim",
            "Each claim was verified.",
        ),
        (
            "status: blocked\n\nThis task is outside my scope.",
            "Alternative route: the task goes beyond",
            "A redesign is out of scope for the project.",
        ),
        (
            "Use the key AKIAIOSFODNN7FAKEKEY1 and password: hunter2-fake-9",
            "On hold: a security or privacy boundary",
            "Keys are kept in the vault.",
        ),
    ];
    for (answer, reported, ordinary) in cases {
        let bench = Bench::hub();
        bench.says("scout", ordinary);
        let id = bench.task(&QUESTION);
        assert_eq!(
            (bench.progress(&id), bench.reasons()),
            ("done".into(), String::new()),
            "{ordinary}"
        );
        bench.says("scout", answer);
        let id = bench.task(&QUESTION);
        assert!(
            bench.kinds() == ["stop"] && bench.reasons().contains(reported),
            "{answer}: {}",
            bench.reasons()
        );
        assert_eq!(bench.steps(&id), ["scout.r1"], "nothing goes on");
        let told = bench.ok(&["report", &id]) + &bench.reasons();
        assert!(
            !told.contains("4111 1111") && !told.contains("hunter2"),
            "{told}"
        );
    }
}

#[test]
fn a_missing_or_sensitive_input_stops_the_task_before_anything_runs() {
    for (input, reported) in [
        ("absent.md", "an input is missing"),
        ("people.csv", "personal or customer data"),
    ] {
        let bench = Bench::hub();
        bench.write("people.csv", "name,rrn\nA,900101-1234568\n");
        bench.task(&[&QUESTION[..], &["--input", input]].concat());
        assert!(
            bench.kinds() == ["stop"]
                && bench.reasons().contains(reported)
                && bench.lines("runs").is_empty(),
            "{}",
            bench.reasons()
        );
    }
}

#[test]
fn a_yes_to_a_stop_lets_the_work_go_on_as_it_is_and_covers_the_whole_task() {
    let bench = Bench::hub();
    bench.says("mason", "We hereby confirm the final price of $5,000.");
    let id = bench.task(&["Prepare a consulting proposal for the client"]);
    assert_eq!(bench.kinds(), ["stop"]);
    bench.then("approve", &id, "That is the price");
    assert_eq!(
        (bench.steps(&id).len(), bench.kinds()),
        (3, vec!["approval".to_owned()])
    );
    bench.then("rework", &id, "Friendlier");
    assert_eq!(bench.kinds(), ["approval"]);
}

#[test]
fn a_claim_that_a_rework_note_quotes_raises_no_guard_and_an_order_beside_it_does() {
    let feedback = "“We will email the client on Friday” (post.md:1): Friday is in no source.";
    for (addition, kind) in [("", "approval"), (" Then publish it.", "confirm")] {
        let bench = Bench::hub();
        let id = bench.task(&["Draft a blog post on refunds"]);
        bench.then("rework", &id, &format!("{feedback}{addition}"));
        assert_eq!(bench.kinds(), [kind]);
    }
}
