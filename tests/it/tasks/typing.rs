//! The commands that a person types in a day's work, mistakes included.

use super::page;
use crate::support::Bench;

#[test]
fn a_request_needs_no_quotes_and_its_task_is_found_without_its_date() {
    let bench = Bench::hub();
    let id = bench.task(&["Draft", "a", "blog", "post", "-i", "notes.md"]);
    assert_eq!(bench.json(&["report", "draft-bl"])["task_id"], *id);
    bench.then("reject", "draft-bl", "Not now");
    assert_eq!(
        bench
            .json(&["audit", "draft-bl", "--decisions"])
            .as_array()
            .unwrap()
            .len(),
        1
    );
}

#[test]
fn a_decision_is_found_again_by_its_words() {
    let bench = Bench::hub();
    bench.says("nora", &page("The team had 12 calls ← notes.md:2"));
    let id = bench.task(&["Draft a blog post", "-i", "notes.md"]);
    bench.then("rework", &id, "환불 이야기를 먼저");
    bench.then("approve", &id, "Reads well");
    let found = |flags: &[&str]| bench.ok(&[&["audit"], flags].concat());
    let decisions = found(&["--decisions"]);
    let about_refunds = found(&["--keywords", "환불"]);
    assert!(
        decisions.contains("환불")
            && decisions.contains("Reads well")
            && !decisions.contains("nora.r1"),
        "{decisions}"
    );
    assert!(
        about_refunds.contains("환불") && !about_refunds.contains("Reads well"),
        "{about_refunds}"
    );
}

#[test]
fn a_hidden_file_that_is_named_or_one_that_is_given_and_missing_is_a_warning() {
    let bench = Bench::hub();
    let warned = |args: &[&str]| {
        bench
            .run(&[&["submit", "--to", "scout", "--json"], args].concat())
            .stderr
    };
    bench.write(".private/notes.md", "Mine");
    assert!(warned(&["Sum up .private/notes.md"]).contains("not_an_input"));
    assert_eq!(warned(&["Sum up notes.md"]), "");
    assert_eq!(warned(&["Sum up notes.md again", "-i", "notes.md"]), "");
    bench.write("c.yaml", "goal: Sum it up\ninput_paths: [ntoes.md]");
    assert!(warned(&["--contract", "c.yaml"]).contains("input_missing"));
}

#[test]
fn an_answer_that_names_nobody_says_so_and_the_task_still_waits() {
    let bench = Bench::hub();
    let said = bench.ok(&["submit", "hmm"]);
    assert!(
        said.contains("sophie answer ") && said.contains(" -m \"…\""),
        "{said}"
    );
    let ran = bench.run(&["answer", "hmm", "-m", "whoever"]);
    assert!(
        ran.stderr.contains("names nobody") && ran.stderr.contains("scout"),
        "{ran:?}"
    );
    bench.drain();
    assert_eq!(bench.kinds(), ["question"]);
}

#[test]
fn each_fix_that_the_gate_words_can_be_sent_back_as_it_is() {
    let texts: toml::Table = include_str!("../../../assets/text/gate.toml")
        .parse()
        .unwrap();
    // What follows a pass is never sent back.
    let fixes = texts["fix"]
        .as_table()
        .unwrap()
        .iter()
        .filter(|(key, _)| *key != "review");
    let fixes = fixes.flat_map(|(_, both)| both.as_array().unwrap());
    let note: Vec<_> = fixes.map(|fix| fix.as_str().unwrap()).collect();
    let bench = Bench::hub();
    let id = bench.task(&["Draft a blog post"]);
    bench.then("rework", &id, &note.join("\n"));
    assert_eq!(bench.kinds(), ["approval"], "{}", bench.reasons());
}

#[test]
fn the_status_line_that_the_form_asks_for_is_no_part_of_the_answer() {
    let bench = Bench::hub();
    bench.says("scout", "status: done\n\nNothing is new.");
    let id = bench.task(&["What is new?", "--to", "scout"]);
    assert_eq!(bench.ok(&["export", &id]), "Nothing is new.\n");
    for said in [
        bench.json(&["report", &id])["summary"][0].to_string(),
        bench.read("agent-journal.md"),
    ] {
        assert!(
            said.contains("Nothing is new.") && !said.contains("status"),
            "{said}"
        );
    }
}
