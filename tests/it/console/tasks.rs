//! Tasks from the console: starting one, deciding it, and going on from it.

use super::SMALL;
use crate::support::Bench;
use crate::support::terminal::{DOWN, ENTER, ESC};

/// A new workspace with no undo window. The worker saves its prompt in `prompt.AGENT`.
fn hub() -> Bench {
    let bench = Bench::new();
    bench.ok(&["init"]);
    bench.write(
        "sophie.toml",
        "[runners.mine]\ncommand = [\"sh\", \"worker.sh\"]\n[approval]\nundo = \"0s\"\n",
    );
    bench.worker("cat > \"prompt.$SOPHIE_AGENT\"; echo \"The work of $SOPHIE_AGENT.\"");
    bench
}

#[test]
fn one_sentence_and_one_approval_make_a_released_and_archived_result() {
    let bench = hub();
    let mut console = bench.console_with(&[], SMALL, &[]);
    console
        .send("nDraft a")
        .sees("You will be asked")
        .send(" blog post")
        .sees("→ nora → grace → archie")
        .send(ENTER);
    console
        .sees("1 needs you")
        .points_at("Draft a blog post")
        .sees("The work of nora.")
        .send("a\r")
        .sees("nothing needs you");
    console
        .send("2")
        .points_at("approved")
        .send("z")
        .sees("╭─ nora")
        .sees("╭↓ Approval");
    assert!(bench.read("wiki/index.md").contains("Draft a blog post"));
}

#[test]
fn the_box_shows_a_guard_while_it_is_typed_and_a_question_is_answered_by_arrows() {
    let bench = hub();
    let mut console = bench.console();
    console
        .send("3nDelete the old files")
        .sees("needs a yes first")
        .send(ESC)
        .loses("needs a yes first");
    console
        .send("n")
        .sees("> Delete the old files")
        .send("\x15What about it?\r")
        .sees("1 needs you")
        .send("1")
        .sees("Name one of");
    console
        .send("a")
        .send(DOWN)
        .sees("> scout")
        .send(ENTER)
        .sees("1 unread");
    assert_eq!(bench.lines("runs").len(), 1);
}

#[test]
fn a_finished_task_is_unread_until_it_is_seen_and_one_key_starts_its_next_step() {
    let bench = hub();
    bench.ok(&["submit", "Collect the news on agent tools"]);
    let mut console = bench.console();
    console
        .sees("1 unread")
        .send("2")
        .sees("Next, for nora")
        .loses("unread")
        .send("s")
        .sees("1 needs you");
    assert!(
        bench
            .read("prompt.nora")
            .contains("Collect the news on agent tools")
    );
    console
        .send("G")
        .points_at("Collect the news")
        .send("fWhat stood out?")
        .sees("follow up: Collect")
        .sees("→ scout")
        .send(ENTER)
        .sees("Tasks 3");
}

#[test]
fn the_contract_can_be_edited_before_the_task_starts() {
    let bench = hub();
    bench.write("notes.md", "We met.\n");
    let mut console = bench.console_editing("sed 's/^  evidence: strict/  evidence: \"off\"/; s/^  target_audience:.*/  target_audience: nurses/' \"$1\" > edited; cp edited \"$1\"");
    console
        .send("nDraft a blog post from @notes.md")
        .sees("Inputs       notes.md")
        .send("\x05")
        .sees("1 needs you");
    let prompt = bench.read("prompt.nora");
    assert!(
        prompt.contains("It is for: nurses") && prompt.contains("inputs: [\"notes.md\"]"),
        "{prompt}"
    );
}
