//! The review desk: the queue's rows, doubts in the text, comments, and the next revision.

use super::{LARGE, SMALL};
use crate::support::Bench;
use crate::support::queue::{ASKS, pick};
use crate::support::terminal::{DOWN, ENTER, ESC, Terminal};
use crate::tasks::page;

/// `notes.md` says 12 calls, and has nothing on the 40 vouchers.
const DRAFT: &str = "# Refund review\n\nThe team had 12 calls about refunds. We handed out 40 vouchers.\n\nPlease send the invoice to every customer, see @notes.md.";

fn hub() -> Bench {
    Bench::hub_with("[approval]\nundo = \"0s\"")
}

/// Has `part` deliver `draft` as a file.
fn drafts(bench: &Bench, part: &str, draft: &str) {
    let file = "\"$SOPHIE_ARTIFACTS/draft.md\"";
    let answer = page("The team had 12 calls about refunds (notes.md:2)");
    bench.script(
        part,
        &format!(
            "echo 'Drafting' >&2; cat > {file} <<'END'\n{draft}\nEND\ncat <<'END'\n{answer}\nEND"
        ),
    );
}

fn blog_task(bench: &Bench, goal: &str) -> String {
    bench.task(&[goal, "--to", "nora", "--input", "notes.md"])
}

fn last_decision(bench: &Bench, id: &str) -> serde_json::Value {
    let records = bench.json(&["show", id])["records"].clone();
    let mut decisions = records.as_array().unwrap().iter();
    decisions
        .rfind(|record| record["record"] == "decision")
        .unwrap()
        .clone()
}

fn queue_rows(console: &Terminal) -> Vec<String> {
    let text = console.text();
    let rows = text
        .lines()
        .skip_while(|line| !line.contains("Needs you"))
        .skip(1);
    rows.take_while(|line| !line.starts_with('╰'))
        .map(|line| line.chars().skip(1).take(38).collect())
        .collect()
}

#[test]
fn a_small_screen_lists_twelve_of_thirty_holds_beside_the_deliverables_first_line() {
    let bench = Bench::new();
    for number in 10..40 {
        let id = format!("item{number}");
        bench.foreign(&id, "succeeded", ASKS);
        let draft = format!("# Offer {number}\n\nFor you.");
        bench.write(
            &format!("orchestration/tasks/{id}/artifacts/offer.md"),
            draft,
        );
    }
    let mut console = bench.console_with(&[], SMALL, &[]);
    console.sees("For you.").loses("◌").sees("5 Schedule");
    let rows = queue_rows(&console);
    assert!(
        rows.iter().filter(|row| row.contains("Offer ")).count() >= 12,
        "{rows:#?}"
    );

    // The filter finds a row by the title that it shows.
    console.send("/offer 37\r").points_at("Offer 37");
}

#[test]
fn like_reasons_are_counted_and_the_row_says_what_approving_sets_off() {
    let bench = hub();
    let prices: String = (1..=7)
        .map(|n| format!("- The price of plan {n} is ${n}00.\n"))
        .collect();
    bench.write("prices.md", &prices);
    drafts(&bench, "mason", &format!("# Our offer\n\n{prices}"));
    bench.task(&[
        "Draft a proposal",
        "--input",
        "prices.md",
        "--input",
        "notes.md",
        "--action",
        "publish",
    ]);

    let mut console = bench.console_with(&[], LARGE, &[]);
    console.points_at("Our offer").points_at("→ publish");
    console
        .sees("7 prices")
        .sees("approve: runs publish on these files");
    console
        .send("L")
        .sees("가격 7건")
        .sees("가격이 들어 있습니다");
}

#[test]
fn comments_go_back_with_their_sentences_and_the_next_revision_opens_on_them() {
    let bench = hub();
    drafts(&bench, "nora.r1", DRAFT);
    drafts(
        &bench,
        "nora.r2",
        &DRAFT.replace("40 vouchers", "40 coupons"),
    );
    let id = blog_task(&bench, "Draft a blog post");
    let mut console = bench.console_with(&[], SMALL, &[]);
    console
        .points_at("?1 Refund review")
        .send("w")
        .sees("┃ ? ")
        .sees("doubt 1/1");
    console
        .send("iWhere is this from?\r")
        .sees("✎ Where is this from?");

    // A sentence that has no mark is picked by its label.
    console
        .send(ESC)
        .loses("doubt 1/1")
        .send("i")
        .sees("4Please send");
    console
        .send("4Leave this out\r")
        .send("q")
        .sees("2 comments have not been sent");
    console.send("r").sees("2 comments go with it").send(ENTER);

    console
        .sees("[Diff]")
        .sees("vouchers")
        .sees("coupons")
        .sees("✎ Where is this from?");
    console
        .send("zG")
        .sees("✎ Leave this out")
        .sees("This line has not changed");
    let prompt = bench.prompt("nora.r2");
    assert!(
        prompt.contains("> “We handed out 40 vouchers.” (draft.md:3)\n> → Where is this from?"),
        "{prompt}"
    );

    // What a comment quotes raises no guard, adds no source, and does not make its value a given one.
    let decision = last_decision(&bench, &format!("{id}.result.r1"));
    assert_eq!(
        pick(&decision["comments"][1], &["line", "text"]),
        "5 Leave this out"
    );
    assert_eq!(decision["inputs"], serde_json::Value::Null);
    console.sees("1 in doubt");
    assert_eq!(bench.kinds(), ["approval"]);

    // The comment that was passed over is ready to go again.
    console
        .send("r")
        .sees("→ Leave this out")
        .send(ESC)
        .loses("→ Leave this out");
    console.send("]").sees("[Log]").sees("Drafting").quit();
}

#[test]
fn an_approval_records_the_doubts_that_were_accepted_and_the_wrong_claims_that_were_not_seen() {
    let bench = Bench::with_approval_holds(&["a"]);
    bench.write("notes.md", "We had 12 calls.\nWe sold 30 boxes.\n");
    let page = "We had 15 calls (notes.md:1).\n\nWe sold 35 boxes (notes.md:2).";
    bench.write(
        "orchestration/glm/outbox/a-response.md",
        format!("---\nrequest_id: a\n{ASKS}\n---\n{page}\n"),
    );

    let mut console = bench.console();
    console
        .sees("2 wrong")
        .send("w")
        .sees("We had 12 calls.")
        .send("v")
        .sees("1 seen")
        .sees("We sold 30 boxes.");
    console
        .send("a")
        .sees("1 wrong claim is not marked as seen")
        .sees("✗ We sold 35 boxes");
    console.send(ENTER).sees("takes effect").quit();

    let decision = last_decision(&bench, "a");
    assert!(
        pick(&decision["accepted_doubts"][0], &["quote"]).contains("15 calls"),
        "{decision}"
    );
    assert!(
        pick(&decision["unseen_wrong"][0], &["quote"]).contains("35 boxes"),
        "{decision}"
    );
    assert!(
        bench
            .ok(&["show", "a"])
            .contains("1 doubt accepted as seen, over 1 wrong claim that was not seen")
    );
}

#[test]
fn sorting_by_doubt_puts_the_clean_ones_together_and_one_key_marks_only_those() {
    let bench = Bench::with_approval_holds(&["right", "unchecked", "wrong", "true"]);
    bench.write("notes.md", "We had 12 calls.\n");
    for (id, calls) in [("right", 12), ("wrong", 15), ("true", 12)] {
        let response =
            format!("---\nrequest_id: {id}\n{ASKS}\n---\nWe had {calls} calls (notes.md:1).\n");
        bench.write(
            &format!("orchestration/glm/outbox/{id}-response.md"),
            response,
        );
    }
    let mut console = bench.console_with(&[], SMALL, &[]);
    console
        .sees("✗1")
        .loses("◌")
        .send("t")
        .sees("by doubt")
        .points_at("Work on wrong");
    let rows = queue_rows(&console);
    assert!(rows[1].contains("Work on unchecked"), "{rows:#?}");

    // An item with a comment is not clean.
    console
        .send("G")
        .points_at("Work on true")
        .loses("Reading…")
        .send("i1Not this\r")
        .points_at("✎1");
    console
        .send("A")
        .sees("1 marked")
        .send("a\r")
        .sees("3 need you")
        .send("q")
        .sees("1 comment")
        .quit();
    assert_eq!(
        bench.columns("pending", &["request_id"]),
        ["true", "unchecked", "wrong"]
    );
}

#[test]
fn a_finished_result_stays_in_the_queue_until_it_is_read_and_its_comments_start_a_follow_up() {
    let bench = hub();
    drafts(
        &bench,
        "scout",
        "# Refund news\n\nThe team had 12 calls about refunds.",
    );
    let id = bench.task(&["Collect the news", "--input", "notes.md"]);
    let mut console = bench.console_with(&[], SMALL, &[]);
    console
        .points_at("Refund news")
        .points_at("unread")
        .sees("needed no approval");
    console
        .send("i")
        .sees("2The team")
        .send("2Say which team\rr")
        .sees("→ Say which team")
        .send(ESC)
        .loses("→ Say");
    console
        .send("a")
        .sees("It leaves the queue")
        .send(ENTER)
        .loses("unread")
        .quit();
    assert_eq!(bench.progress(&id), "done");
    assert!(!bench.ok(&["tasks"]).contains("unread"));
}

#[test]
fn the_tab_and_the_zoom_stay_from_item_to_item() {
    let bench = Bench::with_approval_holds(&["a", "b", "c"]);
    let mut console = bench.console_with(&[], SMALL, &[]);
    console
        .send("z]]")
        .sees("[Files]")
        .sees("a-request.md")
        .loses("Needs you");
    console
        .send("}")
        .sees("b-request.md")
        .send("a\r")
        .sees("c-request.md")
        .sees("[Files]");
    assert!(!console.text().contains("Needs you"));
}

#[test]
fn a_projects_diff_has_its_files_own_lines_and_takes_jumps_a_search_and_a_comment() {
    let bench = Bench::with_approval_holds(&["a"]);
    let mut patch = String::new();
    for file in 0..500 {
        patch += &format!(
            "diff --git a/src/f{file}.rs b/src/f{file}.rs\n--- a/src/f{file}.rs\n+++ b/src/f{file}.rs\n\
             @@ -40,2 +41,2 @@\n fn fee() {{\n-    old({file})\n+    New({file})\n"
        );
    }
    bench.write("orchestration/tasks/a/artifacts/changes.diff", patch);
    let mut console = bench.console_with(&[], SMALL, &[]);
    console
        .points_at("±")
        .sees("[Diff]")
        .sees("500 files +500 -500")
        .sees("▸ src/f0.rs +1 -1");
    console.sees(" 41 -     old(0)").sees(" 42 +     New(0)");
    console
        .send("z..")
        .sees("▸ src/f2.rs")
        .sees("3/500")
        .send("w")
        .sees("▌ 42 +     New(2)");
    console
        .send("G")
        .sees("New(499)")
        .send("/new(31\r")
        .sees("11 matches")
        .sees("▌ 42 +     New(31)");
    console
        .send("nn")
        .sees("New(311)")
        .send("N")
        .sees("▌ 42 +     New(310)");
    console
        .send("iUse the old one\r")
        .sees("✎ Use the old one")
        .send("r\r")
        .sees("takes effect")
        .quit();
    assert_eq!(
        pick(&last_decision(&bench, "a"), &["note"]),
        "“New(310)” (src/f310.rs:42)\n→ Use the old one"
    );
}

#[test]
fn a_search_finds_words_that_wrapping_has_parted_and_arrows_alone_reach_a_comment() {
    let bench = Bench::with_approval_holds(&["a"]);
    let draft = format!(
        "{}The last sentence of this text has the needle words.",
        "Filler.\n\n".repeat(40)
    );
    bench.write("orchestration/tasks/a/artifacts/draft.md", draft);
    let mut console = bench.console_with(&[], (44, 24), &[]);
    console
        .send("l")
        .sees("Filler.")
        .send("/HAS THE NEEDLE\r")
        .sees("1 match")
        .sees("▌The last sentence");
    console
        .send(ESC)
        .loses("1 match")
        .send("gi")
        .sees("1Filler.")
        .send(ENTER)
        .sees("draft.md:1 ");
    console.send(DOWN).sees("draft.md:3 ");
}

#[test]
fn an_agent_that_asks_shows_as_waiting_and_the_question_names_it() {
    let bench = hub();
    bench.script(
        "nora",
        &format!(
            "{} ask --wait 'May I use the logo?'; echo Done.",
            env!("CARGO_BIN_EXE_sophie")
        ),
    );
    bench.submit(&["Draft a blog post"]);
    let mut console = bench.console_with(&[], LARGE, &[]);
    console.sees("‖ waiting").sees("May I use the logo?");
    assert_eq!(bench.columns("pending", &["agent"]), ["nora"]);
    console
        .click("→ allow")
        .points_at("nora")
        .send("a\r")
        .loses("‖ waiting");
}
