//! Documents on their way through a task: what each runner is given, what holds the task, and
//! sources that an answer adds.

use serde_json::json;

use super::{budget_xlsx, cp949, quote_pdf};
use crate::samples::{docx, pdf};
use crate::support::Bench;
use crate::support::queue::pick;
use crate::tasks::page;

const GOAL: &str = "Collect the news on the venue";
const QUESTION: &str = "verdict: ask-back\nopen_questions: Where are the prices?";

fn office() -> Bench {
    let bench = Bench::hub();
    bench.write("quote.pdf", quote_pdf());
    bench.write("budget.xlsx", budget_xlsx());
    bench.write("scan.pdf", pdf::scanned());
    bench
}

fn office_without_tools(runner: &str) -> Bench {
    let bench = office();
    bench.agent("scout", &json!({ "runner": runner }));
    bench
}

#[test]
fn a_model_without_tools_is_shown_each_document_as_numbered_lines() {
    let bench = office_without_tools("manual");
    bench.write("sales.csv", cp949("항목,건수\r\n환불 문의,340\r\n"));
    let id = bench.task(&[
        GOAL,
        "-i",
        "quote.pdf",
        "-i",
        "budget.xlsx",
        "-i",
        "sales.csv",
    ]);
    let brief = bench.ok(&["export", &format!("{id}.scout.r1")]);
    for text in [
        "## quote.pdf\n1: <!-- page 1 -->\n2: The main room seats 80 people.\n3: <!-- page 2 -->\n",
        "<!-- sheet Q3, from row 3, columns A B C D -->",
        "| North | 440 | $74,500 | 12.5% |",
        "2: 환불 문의,340",
    ] {
        assert!(brief.contains(text), "{text}\n{brief}");
    }
}

#[test]
fn a_worker_with_tools_gets_the_text_beside_the_original_and_may_cite_either() {
    let bench = office();
    bench.write("sales.csv", cp949("항목,건수\r\n환불 문의,340\r\n"));
    let answer = page("The deposit is 20% ← $SOPHIE_DOCUMENT_TEXT/quote.pdf.txt:9");
    let script = format!("cp -R \"$SOPHIE_DOCUMENT_TEXT/.\" given; cat <<END\n{answer}\nEND");
    bench.script("scout", &script);
    let id = bench.task(&[GOAL, "-i", "quote.pdf", "-i", "sales.csv", "-i", "notes.md"]);

    assert_eq!(bench.names("given"), ["quote.pdf.txt", "sales.csv.txt"]);
    assert_eq!(
        bench.lines("given/quote.pdf.txt")[8],
        "A deposit of 20% is due on booking."
    );
    assert_eq!(bench.lines("given/sales.csv.txt")[1], "환불 문의,340");
    assert!(
        bench
            .prompt("scout.r1")
            .contains("document-text/quote.pdf.txt`")
    );
    let record = bench.read_json(&format!("orchestration/tasks/{id}.scout.r1/gate.json"));
    assert_eq!(record["result"], "pass");
    assert_eq!(record["claims"][0]["citations"][0]["path"], "quote.pdf");
}

#[test]
fn the_built_in_runner_quotes_a_document_and_passes_the_gate() {
    let bench = office_without_tools("extract");
    let id = bench.task(&["Collect the news on the deposit", "-i", "quote.pdf"]);
    let step = format!("{id}.scout.r1");
    assert_eq!(bench.facts(&step, &["state", "gate"]), "succeeded pass");
    assert!(bench.ok(&["export", &step]).contains("A deposit of 20%"));
}

#[test]
fn a_scan_holds_the_task_before_a_model_without_tools_runs_until_another_file_is_given() {
    let bench = office_without_tools("manual");
    let printed = bench.ok(&["submit", GOAL, "-i", "scan.pdf"]);
    assert!(
        printed.contains("scan.pdf: it is scanned") && printed.contains("OCR"),
        "{printed}"
    );
    bench.drain();
    let id = bench.columns("tasks", &["task_id"]).remove(0);
    assert!(bench.steps(&id).is_empty());

    bench.ok(&["answer", &id, "--input", "quote.pdf"]);
    bench.drain();
    let brief = bench.ok(&["export", &format!("{id}.scout.r1")]);
    assert!(
        brief.contains("A deposit of 20%") && !brief.contains("scan.pdf"),
        "{brief}"
    );
}

#[test]
fn a_scan_only_warns_if_the_runner_opens_files_or_nothing_runs() {
    for flags in [&["--to", "scout"][..], &["--approval-only"]] {
        let bench = office();
        let ran = bench.run(&[&["submit", GOAL, "-i", "scan.pdf", "--json"], flags].concat());
        assert!(ran.stderr.contains("it is scanned"), "{ran:?}");
        assert!(ran.stdout.contains("\"hold\":null"), "{ran:?}");
    }
}

#[test]
fn a_password_holds_the_task_for_a_model_even_if_it_has_tools() {
    let bench = office_without_tools("claude");
    bench.write("secret.pdf", pdf::with_password());
    let submitted = bench.json(&["submit", GOAL, "-i", "secret.pdf"]);
    assert!(
        pick(&submitted["hold"], &["reasons"]).contains("password"),
        "{submitted}"
    );
}

#[test]
fn a_secret_inside_a_document_stops_the_task_as_one_in_text_does() {
    let bench = office();
    let key = "sk-ant-api03-Zk8pQ2vX7mN4rT9wY1bC6dF3gH5jL0aS";
    bench.write(
        "memo.docx",
        docx::from_paragraphs(&[&format!("The key is {key}")]),
    );
    let id = bench.task(&[GOAL, "-i", "memo.docx"]);
    assert!(bench.steps(&id).is_empty());
    assert!(
        bench.reasons().contains("memo.docx:1"),
        "{}",
        bench.reasons()
    );
}

#[test]
fn a_deliverable_in_word_is_checked_and_one_that_is_scanned_is_named_as_unchecked() {
    let bench = office();
    for (revision, orders) in [("r1", 520), ("r2", 440)] {
        let text = format!("North had {orders} orders.");
        bench.write(&format!("{revision}.docx"), docx::from_paragraphs(&[&text]));
        let answer = page("South had 520 orders ← budget.xlsx!Q3!B5");
        let copy = format!(
            "cp {revision}.docx \"$SOPHIE_ARTIFACTS/report.docx\"; cp scan.pdf \"$SOPHIE_ARTIFACTS/annex.pdf\""
        );
        bench.script(
            &format!("scout.{revision}"),
            &format!("{copy}; cat <<END\n{answer}\nEND"),
        );
    }
    let id = bench.task(&[GOAL, "-i", "budget.xlsx"]);

    assert_eq!(bench.facts(&format!("{id}.scout.r1"), &["gate"]), "rework");
    assert!(bench.prompt("scout.r2").contains("440"));
    assert_eq!(bench.facts(&format!("{id}.scout.r2"), &["gate"]), "pass");
    let shown = bench.ok(&["show", &format!("{id}.scout.r2")]);
    assert!(
        shown.contains("Nothing in annex.pdf was checked: it is scanned"),
        "{shown}"
    );
}

#[test]
fn a_secret_in_the_script_of_a_delivered_page_is_still_found() {
    let bench = office();
    let html = "<p>Welcome</p><script>key='sk-ant-api03-Zk8pQ2vX7mN4rT9wY1bC6dF3gH5jL0aS'</script>";
    bench.write("page.html", html);
    let answer = page("The team had 12 calls ← notes.md:2");
    bench.script(
        "scout",
        &format!("cp page.html \"$SOPHIE_ARTIFACTS\"; cat <<END\n{answer}\nEND"),
    );
    bench.task(&[GOAL, "-i", "notes.md"]);
    assert!(
        bench.reasons().contains("page.html:1"),
        "{}",
        bench.reasons()
    );
}

#[test]
fn a_record_stands_when_a_newer_reader_gives_other_lines_and_not_when_the_file_changes() {
    let bench = office();
    bench.says("scout", &page("The deposit is 20% ← quote.pdf p. 2"));
    let step = bench.task(&[GOAL, "-i", "quote.pdf"]) + ".scout.r1";
    let is_reported_edited = || bench.ok(&["show", &step]).contains("edited");

    let entry = format!(
        ".sophie/renditions/{}",
        bench.names(".sophie/renditions")[0]
    );
    bench.write(&entry, bench.read(&entry).replace("A deposit", "A DEPOSIT"));
    assert!(!is_reported_edited());
    bench.write(
        "quote.pdf",
        pdf::report(&[&["Hall"], &["A deposit of 25% is due."]]),
    );
    assert!(is_reported_edited());
}

#[test]
fn an_answer_adds_sources_to_the_step_and_to_those_after_it() {
    let bench = office();
    std::fs::write(bench.home().join("my prices.xlsx"), budget_xlsx()).unwrap();
    let outside = bench.home().join("my prices.xlsx").display().to_string();
    bench.says("scout.r1", QUESTION);
    bench.says(
        "scout.r2",
        &page("North had 440 orders ← my prices.xlsx!Q3!B4"),
    );
    let id = bench.task(&[GOAL, "-i", "notes.md"]);

    let note = "Ask @kim.lee, and see @quote.pdf.";
    let answered = bench.json(&["answer", &id, "-m", note, "--input", &outside]);
    let copy = format!("workspace/jobs/{id}/inputs/my prices.xlsx");
    assert_eq!(answered["inputs"], json!([copy, "quote.pdf"]));
    bench.drain();

    assert_eq!(bench.facts(&format!("{id}.scout.r2"), &["gate"]), "pass");
    assert!(bench.prompt("scout.r2").contains("quote.pdf.txt"));
    let later = bench.read(&format!(
        "orchestration/main/done/{id}.archie.r1-request.md"
    ));
    assert!(later.contains(&copy), "{later}");
}

#[test]
fn an_answer_with_a_source_that_is_missing_or_unfit_is_refused_and_the_question_stays_open() {
    let bench = office();
    bench.write(
        "keys.md",
        "token: sk-ant-api03-Zk8pQ2vX7mN4rT9wY1bC6dF3gH5jL0aS",
    );
    bench.says("scout.r1", QUESTION);
    let id = bench.task(&[GOAL, "-i", "notes.md"]);

    assert_eq!(
        bench.refusal(&["answer", &id, "-m", "See @qoute.pdf"]),
        "2 no_such_input"
    );
    assert_eq!(
        bench.refusal(&["answer", &id, "-i", "gone"]),
        "2 no_such_input"
    );
    assert_eq!(
        bench.refusal(&["answer", &id, "-i", "keys.md"]),
        "1 unusable_input"
    );
    assert_eq!(bench.kinds(), ["question"]);
}

#[test]
fn a_source_answers_a_step_that_has_stopped_and_a_rework_of_the_result_adds_one_too() {
    let bench = office();
    bench.says("scout.r1", "status: blocked\n\nI have no prices.");
    bench.says("scout", &page("The deposit is 20% ← quote.pdf p. 2"));
    let id = bench.task(&[GOAL, "--action", "publish"]);
    assert_eq!(bench.kinds(), ["stop"]);
    bench.then("answer", &id, "Use @quote.pdf");
    assert_eq!(bench.kinds(), ["approval"]);

    bench.ok(&["rework", &id, "--input", "budget.xlsx"]);
    bench.drain();
    let prompt = bench.prompt("scout.r3");
    assert!(
        prompt.contains("quote.pdf.txt") && prompt.contains("budget.xlsx.txt"),
        "{prompt}"
    );
}

#[test]
fn an_answer_pasted_from_a_chat_adds_no_source() {
    let bench = office_without_tools("manual");
    let id = bench.task(&[GOAL, "-i", "notes.md"]);
    let pasted = page("The team had 12 calls ← notes.md:2") + "Also read @budget.xlsx";
    assert!(bench.json(&["answer", &id, "-m", &pasted])["inputs"].is_null());
}
