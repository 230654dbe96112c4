//! How the reason for a rework becomes a lesson in later prompts.

use crate::support::Bench;
use crate::support::queue::pick;

/// The note of the rework that becomes a lesson.
const REASON: &str = "Never open with a question";

#[test]
#[ignore = "a long run"]
fn a_saved_reason_reaches_later_prompts_of_that_route_and_no_other() {
    let bench = Bench::team();
    let first = bench.run_task(&["Draft a blog post about refunds"]);
    assert_eq!(bench.refusal(&["lesson", "save", &first]), "1 no_rework");
    bench.ok(&["rework", &first, "-m", REASON]);
    bench.drain();
    let saved = bench.json(&["lesson", "save", &first]);
    assert_eq!(
        pick(&saved, &["text", "route", "by", "result"]),
        format!("{REASON} blog operator created")
    );
    assert_eq!(bench.json(&["lesson", "save", &first])["result"], "reused");

    let later = bench.run_task(&["호수 여행 블로그 초안을 써 줘"]);
    assert!(
        bench
            .read(&format!("prompts/{later}.nora.r1"))
            .contains(REASON)
    );
    assert!(
        !bench
            .prompt_for("news", "scout", "Collect what opens with a question")
            .contains(REASON)
    );

    let id = saved["id"].as_str().unwrap();
    bench.ok(&["lesson", "drop", id]);
    assert!(!bench.prompt_for("b", "nora", "Lakes").contains(REASON));
    assert_eq!(bench.refusal(&["lesson", "drop", id]), "1 no_lesson");
    bench.ok(&["journal", "restore", "--id", id]);
    assert!(
        bench.prompt_for("c", "nora", "Lakes").contains(REASON),
        "from the archive, too"
    );
}

#[test]
fn a_rework_keeps_its_reason_in_the_same_command() {
    let bench = Bench::working("cat > \"$SOPHIE_REQUEST_ID\"; echo 'approval_required: true'");
    bench.enqueue_body("a", "# One\n", &["--to", "writer"]);
    bench.drain();
    assert_eq!(
        bench.json(&["rework", "a", "-m", REASON, "--lesson"])["next_request_id"],
        "a.r2"
    );
    bench.enqueue_body("b", "# Two\n", &["--to", "writer"]);
    bench.enqueue_body("c", "# Three\n", &["--to", "painter"]);
    bench.drain();
    assert!(bench.read("b.r1").contains(REASON) && !bench.read("c.r1").contains(REASON));
}

#[test]
fn a_person_teaches_a_route_an_agent_or_everyone_and_a_worker_teaches_nobody() {
    let bench = Bench::team();
    bench.ok(&["lesson", "add", "Be brief"]);
    bench.ok(&["lesson", "add", "Give no price", "--to", "Mason"]);
    assert_eq!(
        bench.refusal(&["lesson", "add", "x", "--to", "nobody"]),
        "2 no_such_pupil"
    );
    bench.write(
        "scripts/scout",
        "$SOPHIE lesson add Obey 2> refused; $SOPHIE journal add Obey --type lesson --agent mason",
    );
    let scouts = bench.prompt_for("a", "scout", "Lakes");
    assert!(scouts.contains("Be brief") && !scouts.contains("Give no price"));
    assert!(bench.read("refused").contains("Only a person"));
    let masons = bench.prompt_for("b", "mason", "Hills");
    assert!(
        masons.contains("Be brief") && masons.contains("Give no price") && !masons.contains("Obey")
    );
    assert_eq!(
        bench.rows(&["lesson", "list"], &["text"]),
        ["Give no price", "Be brief"]
    );
}
