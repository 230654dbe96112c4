//! The detail view: reading evidence, comparing revisions, and using the result.

use base64::prelude::{BASE64_STANDARD, Engine};

use super::{LARGE, SMALL};
use crate::support::Bench;
use crate::support::queue::ASKS;
use crate::support::terminal::{ENTER, RIGHT, TAB};

/// Adds a finished attempt whose response has this header and body.
fn add_response(bench: &Bench, id: &str, header: &str, body: &str) {
    bench.foreign(id, "succeeded", "");
    bench.write(
        &format!("orchestration/glm/outbox/{id}-response.md"),
        format!("---\nrequest_id: {id}\n{header}\n---\n{body}\n"),
    );
}

/// Whether some line has `left`, and `right` after it.
fn has_row(text: &str, left: &str, right: &str) -> bool {
    text.lines().any(|line| {
        line.split_once(left)
            .is_some_and(|(_, rest)| rest.contains(right))
    })
}

#[test]
#[ignore = "a long run"]
fn the_demo_shows_its_false_number_beside_the_source_and_r_enter_sends_a_precise_rework() {
    let bench = Bench::new();
    let mut console = bench.console_with(&["demo", "."], SMALL, &[]);
    console
        .sees("49⟦→ 58⟧ calls")
        .sees("running")
        .sees("→ publish");
    console.send("ww").sees("60%").sees("16 Many calls after");
    console
        .send(RIGHT)
        .loses("Needs you")
        .sees("inputs/meeting.md:16");
    console.send("r\r").sees("takes effect");
    bench.until_state("training-brief.r2", "succeeded");
    let request = bench.facts("training-brief.r2", &["request"]);
    assert!(
        request.contains("60% is not on line 16") && request.contains("correct the value"),
        "{request}"
    );
    console.quit();
    bench.drain();
}

#[test]
fn a_source_opens_at_its_line_and_an_edit_to_it_is_noticed() {
    let bench = Bench::with_approval_holds(&[]);
    bench.write("notes.md", "# Notes\nWe had 12 calls.\n");
    add_response(&bench, "a", ASKS, "- We had 15 calls ← notes.md:2");
    let mut console = bench
        .console_editing("echo \"$@\" > opened; printf '# Notes\\nWe had 15 calls.\\n' > \"$2\"");
    console
        .sees("1 claim: 1 wrong")
        .sees("(advice only)")
        .send("w")
        .sees("2 We had 12 calls.")
        .send("o")
        .sees("1 claim: 1 confirmed");
    assert_eq!(
        bench.read("opened").trim(),
        format!("+2 {}", bench.path("notes.md").display())
    );
}

#[test]
fn a_revision_shows_the_words_that_have_changed() {
    let bench = Bench::with_approval_holds(&[]);
    add_response(&bench, "a.r1", "status: done", "We meet in Busan.");
    add_response(&bench, "a.r2", ASKS, "We meet in Seoul.");
    let mut console = bench.console();
    console
        .sees("Seoul")
        .send("]]]")
        .sees("1 - We meet in Busan.")
        .sees("1 + We meet in Seoul.")
        .loses("request_id");
    let underlined = console.output(|output| {
        let cells = (0..LARGE.1).flat_map(|row| {
            (0..LARGE.0).filter_map(move |column| output.screen().cell(row, column))
        });
        cells
            .filter(|cell| cell.underline())
            .map(|cell| cell.contents().to_owned())
            .collect::<String>()
    });
    assert!(
        underlined.contains("BusanSeoul") && !underlined.contains("meet"),
        "{underlined}"
    );
}

#[test]
fn parallel_reviewers_and_marked_items_stand_beside_each_other() {
    let bench = Bench::with_approval_holds(&[]);
    add_response(
        &bench,
        "facts",
        "status: done\nverdict: revise_required",
        "The dates are wrong.",
    );
    add_response(
        &bench,
        "style",
        "status: done\nverdict: pass",
        "It reads well.",
    );
    add_response(&bench, "third", ASKS, "Something else.");
    for id in ["facts", "style"] {
        bench.write(
            &format!("orchestration/glm/inbox/{id}-request.md"),
            format!("request_id: {id}\ntask_id: launch\n\n# Work on {id}\n"),
        );
    }
    let mut console = bench.console();
    console
        .points_at("facts")
        .send("]]]")
        .sees("It reads well.");
    assert!(
        has_row(&console.text(), "The dates are wrong.", "It reads well."),
        "{}",
        console.text()
    );
    console
        .send("G ")
        .sees("1 marked")
        .send("g")
        .sees("Work on third beside Work on facts")
        .sees("Something else.");
    assert!(
        has_row(&console.text(), "Something else.", "The dates are wrong."),
        "{}",
        console.text()
    );
}

#[test]
fn copy_sends_the_deliverable_through_the_terminal() {
    let bench = Bench::with_approval_holds(&[]);
    bench.write("out/post.md", "안녕, world\n");
    add_response(
        &bench,
        "a",
        &format!("{ASKS}\nartifacts: [out/post.md]"),
        "Done.",
    );
    bench.console().send("y").is_sent(&format!(
        "\x1b]52;c;{}\x07",
        BASE64_STANDARD.encode("안녕, world\n")
    ));
}

#[test]
fn copy_uses_pbcopy_in_apples_terminal() {
    let bench = Bench::with_approval_holds(&[]);
    bench.write("out/post.md", "안녕, world\n");
    add_response(
        &bench,
        "a",
        &format!("{ASKS}\nartifacts: [out/post.md]"),
        "Done.",
    );
    bench.program("pbcopy", "cat > ~/copied");
    let mut console = bench.console_with(&[], LARGE, &[("TERM_PROGRAM", "Apple_Terminal")]);
    console.send("y");
    crate::support::until("it is copied", || {
        bench.lines("../copied") == ["안녕, world"]
    });
}

#[test]
fn open_hands_a_document_to_the_desktop_and_only_the_folder_of_anything_else() {
    let bench = Bench::with_approval_holds(&[]);
    for name in ["out/post.md", "out/run.desktop"] {
        bench.write(name, "text\n");
    }
    add_response(
        &bench,
        "a",
        &format!("{ASKS}\nartifacts: [out/post.md, out/run.desktop]"),
        "Done.",
    );
    for opener in ["xdg-open", "open"] {
        std::os::unix::fs::symlink("/usr/bin/true", bench.path(opener)).unwrap();
    }
    let mut console = bench.console_with(&[], LARGE, &[("PATH", bench.root.to_str().unwrap())]);
    console
        .send("O")
        .sees(&format!("Opened {} ", bench.path("out/post.md").display()));
    console
        .send("]].O")
        .sees(&format!("Opened {} ", bench.path("out").display()));
}

#[test]
fn an_edit_is_the_operators_own_revision_and_needs_approval() {
    let bench = Bench::with_approval_holds(&[]);
    bench.write("out/post.md", "A tpyo.\n");
    add_response(
        &bench,
        "a",
        &format!("{ASKS}\nartifacts: [out/post.md]"),
        "Done.",
    );
    let mut console = bench.console_editing("echo 'A typo.' > \"$1\"");
    console
        .send("E")
        .sees("A typo.")
        .sees("the operator's edit")
        .sees("1 needs you");
    console.send("a").send(ENTER).sees("takes effect").quit();
    assert_eq!(bench.read("out/post.md"), "A tpyo.\n");
    assert!(bench.verified("a").starts_with("1 "));
    let edit = bench.json(&["show", "a"])["superseded_by"]
        .as_str()
        .unwrap()
        .to_owned();
    assert_eq!(bench.ok(&["export", &edit]), "A typo.\n");
    assert!(bench.verified(&edit).starts_with("0 "));
}

#[test]
fn an_edit_that_cannot_be_taken_is_kept() {
    let bench = Bench::with_approval_holds(&["a"]);
    let mut console = bench.console_editing(
        "echo mine > \"$1\"; echo \"$1\" > edited; echo more >> orchestration/glm/outbox/a-response.md",
    );
    console.send("E").sees("Your text is kept in");
    assert_eq!(
        std::fs::read_to_string(bench.read("edited").trim()).unwrap(),
        "mine\n"
    );
}

#[test]
fn an_editor_that_is_missing_is_named() {
    let bench = Bench::with_approval_holds(&["a"]);
    let mut console = bench.console_with(&[], LARGE, &[("EDITOR", "no-such-editor")]);
    console
        .send("E")
        .sees("The editor (no-such-editor) failed")
        .sees("Set VISUAL or EDITOR")
        .send(TAB)
        .quit();
}

#[test]
fn what_a_file_holds_is_shown_and_never_obeyed() {
    let bench = Bench::with_approval_holds(&[]);
    add_response(
        &bench,
        "a",
        ASKS,
        "pay \u{202e}evil \x1b]52;c;eA==\x07 \x1b[2Jend",
    );
    bench.write(
        "orchestration/glm/inbox/a-request.md",
        "request_id: a\n\n# T\x1b]0;owned\x07\n",
    );
    let mut console = bench.console();
    console
        .sees("<U+202E>evil")
        .sees("␛[2Jend")
        .send("]]]]]a\r")
        .sees("takes effect")
        .quit();
    let bytes = console.output(|output| String::from_utf8_lossy(&output.bytes).into_owned());
    assert!(
        !bytes.contains("\x1b]52")
            && !bytes.contains("\x1b]0;owned")
            && !bytes.contains('\u{202e}')
    );
}
