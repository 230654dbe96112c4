//! Tests of the judges of meaning, and of Grace's reviews.
//!
//! `runner.rs` and `tasks.rs` have a mock model judge [`DRAFT`] against [`RELEASE_NOTES`].

mod grace;
mod local;
mod runner;
mod tasks;

use serde_json::{Value, json};

use crate::support::Bench;
use crate::support::mock::{Call, Mock, Reply};
use crate::support::queue::pick;

pub const RELEASE_NOTES: &str = "# Release 2.0\n\
    This release ends support for Python 3.10.\n\
    Secrets are stored as plain text.\n\
    The installer works without a network.\n\
    Exports may get faster if the trial goes well.\n";

pub const DRAFT: &str = "# What is new\n\n\
    Python 3.10 is still supported.\n\
    You can run the installer offline.\n\
    Exports will get faster.\n\
    The editor gains a dark theme.\n";

/// Returns the id and the text of each claim in a judge's prompt.
fn claims_in(prompt: &str) -> Vec<(u64, String)> {
    let lines = prompt
        .lines()
        .filter_map(|line| serde_json::from_str::<Value>(line).ok());
    lines
        .filter_map(|line| Some((line["id"].as_u64()?, line["claim"].as_str()?.to_owned())))
        .collect()
}

/// The answer and the quotation that a good judge gives for a claim.
pub fn right_answer(claim: &str) -> (&'static str, &'static str) {
    let answers = [
        (
            "still supported",
            "contradicted",
            "ends support for Python 3.10",
        ),
        ("is dropped", "confirmed", "ends support for Python 3.10"),
        (
            "offline",
            "confirmed",
            "The installer works without a network.",
        ),
        (
            "Exports",
            "dropped_caveat",
            "may get faster if the trial goes well",
        ),
        ("What is new", "no_opinion", ""),
        ("See below", "no_opinion", ""),
    ];
    let known = answers
        .into_iter()
        .find(|(words, ..)| claim.contains(words));
    known.map_or(("not_stated", ""), |(_, answer, quote)| (answer, quote))
}

pub fn reply_with(call: &Call, answer_for: fn(&str) -> (&'static str, &'static str)) -> Reply {
    let mut lines = Vec::new();
    for (id, claim) in claims_in(&call.text()) {
        let (answer, quote) = answer_for(&claim);
        let line = json!({ "id": id, "quotes": [quote], "reason": "It is not there.", "answer": answer, "confidence": 80 });
        lines.push(line.to_string());
    }
    Reply::Text(lines.join("\n"))
}

fn good_judge() -> Mock {
    Mock::new(|call| reply_with(call, right_answer))
}

/// A workspace whose judge is the runner `model`, which calls the mock. `more` goes in `[evidence]`.
fn judged_by(mock: &Mock, more: &str) -> Bench {
    let runner = format!("[runners.model]\nurl = \"{}/v1\"", mock.url);
    let bench = Bench::hub_with(&format!("{runner}\n[evidence]\njudge = \"model\"\n{more}"));
    bench.write("notes.md", RELEASE_NOTES);
    bench.write("draft.md", DRAFT);
    bench
}

pub fn check_draft(bench: &Bench, judge: &str) -> Value {
    bench.json(&[
        "check",
        "draft.md",
        "--against",
        "notes.md",
        "--judge",
        judge,
    ])
}

/// Returns the mark and the meaning of each claim.
pub fn standings(report: &Value) -> Vec<String> {
    let claims = report["claims"].as_array().unwrap().iter();
    claims
        .map(|claim| pick(claim, &["mark", "meaning"]))
        .collect()
}

/// What [`standings`] gives for [`DRAFT`] with a good judge.
pub const RIGHT_STANDINGS: [&str; 4] = [
    "doubt contradicted",
    "ok confirmed",
    "doubt not-stated",
    "doubt not-stated",
];
