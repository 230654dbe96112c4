//! Citations as models write them, and reviews that have nothing to read.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::{Value, json};

use crate::check::{NOTES, bench, check, outcome};
use crate::support::Bench;
use crate::tasks::page;

/// A claim that passes, so that a page whose other citation is overlooked passes too.
const PASSING_CLAIM: &str = "Refunds are 18% of tickets (notes.md:7).";

/// Returns the report on `form`, with a claim about `tickets` in place of `CLAIM`. Line 3 of the
/// notes says 340.
fn check_form(bench: &Bench, form: &str, tickets: u32) -> Value {
    let form = form.replace("CLAIM", &format!("Tickets fell to {tickets} in May"));
    check(
        bench,
        format!("{PASSING_CLAIM}\n\n{form}\n"),
        &["--evidence-only"],
    )
}

/// Returns the values of all claims that their cited lines lack.
fn missing_values(report: &Value) -> Vec<Value> {
    report["claims"]
        .as_array()
        .unwrap()
        .iter()
        .flat_map(|claim| claim["missing"].as_array().unwrap().clone())
        .collect()
}

/// Asserts that each form of citation passes with the right number and reports a wrong one.
#[track_caller]
fn assert_followed(forms: &[&str]) {
    let bench = bench();
    for name in [
        "app/[id]/page.tsx",
        "app/(shop)/[[...slug]].tsx",
        "보고서(최종).md",
        "my notes.md",
        "Makefile",
    ] {
        bench.write(name, NOTES);
    }
    let mut failures = Vec::new();
    for form in forms {
        let right = check_form(&bench, form, 340);
        let wrong = check_form(&bench, form, 999);
        if outcome(&right) != "pass" || missing_values(&wrong) != [json!("999")] {
            failures.push(format!(
                "{form:?}: right: {} {:?}; wrong: {:?}",
                outcome(&right),
                missing_values(&right),
                missing_values(&wrong)
            ));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn a_file_and_its_lines_are_read_however_they_are_joined() {
    assert_followed(&[
        "CLAIM @notes.md:3",
        "CLAIM in notes.md at line 3.",
        "CLAIM (notes.md on line 3).",
        "CLAIM (notes.md\u{a0}line\u{202f}3).",
        "CLAIM (notes.md — line 3).",
        "CLAIM (notes.md: line 3).",
        "CLAIM (`notes.md`; line `3`).",
        "CLAIM (notes.md | line 3).",
        "CLAIM (notes.md#line-3).",
        "CLAIM (notes.md：３)",
        "CLAIM (notes.md, l. 3).",
        "CLAIM (\"notes.md\", line 3).",
        "CLAIM (notes.md [L3]).",
        "CLAIM (notes.md#L3C5-L4C2).",
        "CLAIM (notes.md:3:5-20).",
        "CLAIM [notes](notes.md?plain=1#L3).",
        "CLAIM ([notes](notes.md), line 3).",
        "CLAIM [line 3](notes.md).",
        "CLAIM (line 3, notes.md).",
        "CLAIM (Makefile, line 3).",
        "CLAIM (line 3 of `my notes.md`).",
        "In notes.md, CLAIM (line 3).",
        "CLAIM (notes.md：3)",
        "CLAIM (notes.md : 3)",
        "CLAIM (notes.md 라인 3)",
        "CLAIM (notes.md 파일의 3번째 줄)",
        "CLAIM (「notes.md」 제3행)",
        "CLAIM (출처: notes.md, 3행)",
        "CLAIM (`app/[id]/page.tsx:3`).",
        "CLAIM (app/(shop)/[[...slug]].tsx:3).",
        "CLAIM (보고서(최종).md:3)",
        "CLAIM.(notes.md:3) It was 7 before.",
        "> CLAIM. Many calls ask about refunds.\n>\n> — notes.md:3-4",
    ]);
}

#[test]
fn every_line_of_a_list_or_a_range_is_read() {
    assert_followed(&[
        "CLAIM (notes.md, lines 1 and 3).",
        "CLAIM (notes.md lines 1, 4, and 3).",
        "CLAIM (notes.md lines 1 & 3).",
        "CLAIM (notes.md line 1 and line 3).",
        "CLAIM (notes.md lines 1 to 4).",
        "CLAIM (notes.md lines 1 through 4).",
        "Lines 1 and 3 of notes.md say that CLAIM.",
        "CLAIM (notes.md:1\u{2011}4).",
        "CLAIM (notes.md:1 – 4).",
        "CLAIM (notes.md:1; 3).",
        "CLAIM (`notes.md:1`, `:3`).",
        "CLAIM (`notes.md:1` and `:3`).",
        "CLAIM (notes.md L1, L3).",
        "CLAIM (notes.md 1행과 3행)",
        "CLAIM (notes.md 1행, 3행)",
        "CLAIM (notes.md 1, 3행)",
        "CLAIM (notes.md 1번째와 3번째 줄)",
        "CLAIM (notes.md 1행～4행)",
        "CLAIM (notes.md 1행부터 4행까지)",
    ]);
}

#[test]
fn a_footnote_is_joined_to_its_source() {
    assert_followed(&[
        "CLAIM [1, 2].\n\n[1] notes.md:1\n[2] notes.md:3",
        "CLAIM [1–3].\n\n[1] notes.md:1\n[2] notes.md:3\n[3] notes.md:4",
        "CLAIM[1][2].\n\nCitations:\n[1] notes.md:1\n[2] notes.md:3",
        "CLAIM [1], [2].\n\nSources: [1] notes.md:1, [2] notes.md:3",
        "CLAIM [2].\n\n## Sources\n\n1. Plan for 2025, notes.md:1\n2. Support review (June 2, 2025), notes.md:3",
        "CLAIM [1].\n\n**참고 자료**\n1) 2025년 3분기 보고서 (notes.md 3행)",
        "CLAIM [1].\n\n## References\n1. Support review\n   notes.md:3",
        "CLAIM [1].\n\n## Sources\n| # | File |\n|---|---|\n| 1 | notes.md:3 |",
        "CLAIM【1】.\n\n출처:\n【1】 notes.md:3",
        "CLAIM.[^tickets] It was 7 before.\n\n[^tickets]: notes.md:3",
        "It was 7 before. CLAIM. [1] It is 9 now.\n\n[1] notes.md:3",
        "CLAIM [^1^].\n\n[^1^]: notes.md:3",
        "CLAIM [E1-E2].\n\n- [E1] notes.md:1\n- [E2] notes.md:3",
        "CLAIM (Source 1).\n\nSource 1: notes.md:3",
        "CLAIM [출처 1].\n\n### 출처\n1. notes.md:3",
        "CLAIM (see [1]).\n\n[1]: notes.md#L3 \"Review\"",
        "CLAIM [1, p. 12].\n\n[1] notes.md:3",
        "[1]에 따르면 CLAIM.\n\n[1] notes.md:3",
        "CLAIM¹˒²\n\n¹ notes.md:1\n² notes.md:3",
        "CLAIM<sup>[1]</sup>.\n\n1. notes.md:3",
        "CLAIM [[1]](#ref-1).\n\n[1] notes.md:3",
        "CLAIM \\[1\\].\n\n\\[1\\] notes.md:3",
        "CLAIM.1)\n\n1) notes.md:3",
        "CLAIM①\n\n① notes.md:3",
        "CLAIM†\n\n† notes.md:3",
        "CLAIM (1).\n\n(1) notes.md:3",
        "CLAIM [notes][a].\n\n[a]: notes.md#L3",
        "[CLAIM][a].\n\n[a]: <notes.md#L3>",
        "CLAIM [Kim2025].\n\n[Kim2025]: notes.md#L3",
        "| Claim | Source |\n|---|---|\n| CLAIM | [1] |\n\n[1] notes.md:3",
        "CLAIM [R1].\n\n## Sources and notes\n- R1: notes.md:3",
        "CLAIM, by the data[1]. It was 7 before.\n\n[1] notes.md:3",
        "CLAIM ← [1]\n\n[1] notes.md:3",
        "[E1] CLAIM ← notes.md:3",
        "Tickets fell [1].\n\n[1] notes.md:3 — CLAIM",
    ]);
}

#[test]
fn a_vendors_marker_with_a_file_and_lines_is_followed() {
    assert_followed(&[
        "CLAIM.【F:notes.md†L3-L4】 It was 7 before.",
        "CLAIM. 【F:notes.md†L1】【F:my notes.md†L3】 It was 7 before.",
        "CLAIM【notes.md†L3】.",
        "CLAIM【F:app/[id]/page.tsx†L3】.",
        "CLAIM :codex-file-citation[codex-file-citation]{line_range_start=3 line_range_end=4 path=notes.md}",
        "[cite_start]CLAIM [cite: 1].\n\nSources\n1. notes.md:3",
    ]);
}

#[test]
fn a_citation_that_leads_nowhere_is_a_risk_and_is_cut_from_the_claim() {
    let bench = bench();
    for marker in [
        " [7]",
        "[7]",
        " [7, 8]",
        "[^gone]",
        "⁷",
        " [Source 7]",
        " (출처 7)",
        " [cite: 7]",
        "[web:7]",
        "【7】",
        "【7:0†source】",
        "【7†L3-L4】",
        "\u{e200}cite\u{e202}turn7search1\u{e201}",
        " citeturn7search1turn7news2",
        ":contentReference[oaicite:7]{index=7}",
        " :codex-file-citation{path=\"notes.md\" purpose=\"source\"}",
        "<cite index=\"7-1\"></cite>",
        " (Kim et al., 2027)",
        " (notes.md, p. 7)",
        " (source: notes.md)",
        " (line 7)",
        " [7].\n\n[7] Annual report",
        " [7].\n\nSources:\n7. notes.md",
    ] {
        let report = check_form(&bench, &format!("CLAIM{marker}."), 999);
        let claim = &report["claims"][1];
        assert!(
            outcome(&report).starts_with("pass unresolved"),
            "{marker}: {report}"
        );
        assert_eq!(
            (&claim["text"], &claim["status"]),
            (&json!("Tickets fell to 999 in May."), &json!("not-checked")),
            "{marker}"
        );
        assert!(!report["risks"].as_array().unwrap().is_empty(), "{marker}");
    }
    assert_eq!(
        outcome(&check_form(&bench, "CLAIM [1, 2].\n\n[1] notes.md:3", 340)),
        "pass unresolved"
    );
    assert_eq!(
        outcome(&check_form(&bench, "CLAIM, says [the report][r].", 340)),
        "pass unresolved"
    );
}

#[test]
fn ordinary_brackets_and_powers_cite_nothing() {
    let bench = bench();
    let prose = "- [x] Done by [PM] in [2025], see [TODO] and [Q3].\n\n[PM][urgent] Read arr[1], argv[2] and `b [1]`.\n\n\
                 It is matrix[1][2]. The flat has 85 m², or 10³ cm³, and R² is high, as is (a+b)².\n\n\
                 Scores lie in [0, 1] and the range [1, 5]. Match [^a-z]+ there. Take the subway (Line 2).\n\n\
                 Do (1) this and (2) that, ① then ② (table 1).\n\n[3] Outlook\n\nI wrote it (draft.md).";
    for notes in [
        "",
        "\n\nTickets fell [1][2].\n\n[1] notes.md:3\n[2] notes.md:3",
    ] {
        let report = check_form(&bench, &format!("{prose}{notes}"), 0);
        assert_eq!(outcome(&report), "pass", "{report}");
        assert_eq!(
            report["claims"].as_array().unwrap().len(),
            1 + usize::from(!notes.is_empty()),
            "{report}"
        );
    }
}

#[test]
fn a_marker_that_leads_nowhere_does_not_stand_in_for_a_citation() {
    let bench = bench();
    assert_eq!(
        outcome(&check(&bench, page("Tickets fell to 999 [7]"), &[])),
        "rework unresolved no_citation"
    );
    let summary = page("Refunds are 18% ← notes.md:7")
        .replace("See below", "Tickets fell to 999【7†source】");
    assert_eq!(
        outcome(&check(&bench, summary, &[])),
        "rework unresolved uncited"
    );
    assert_eq!(
        check(&bench, "Tickets fell to 999 [7].", &["--evidence-only"])["result"],
        "rework"
    );
}

#[test]
fn a_note_that_no_marker_refers_to_must_still_lead_somewhere() {
    let report = check_form(&bench(), "CLAIM [1].\n\n[1] notes.md:3\n[2] gone.md:1", 340);
    assert_eq!(outcome(&report), "rework missing");
}

#[test]
fn any_marker_reaches_any_note_and_leaves_only_the_claim() {
    let bench = bench();
    let markers = prop::sample::select(vec![
        " [N]",
        "[N]",
        "[^N]",
        "【N】",
        " [Source N]",
        "<sup>N</sup>",
        " [[N]]",
    ]);
    let labels = prop::sample::select(vec![
        "[N] ", "[N]: ", "[^N]: ", "N. ", "N) ", "- [N] ", "【N】 ", "**[N]** ",
    ]);
    let headings = prop::sample::select(vec![
        "## Sources",
        "References:",
        "**출처**",
        "### 참고 문헌\n",
    ]);
    let titles = prop::sample::select(vec!["", "Support review, ", "2025년 보고서 — "]);
    let cases = (markers, labels, headings, titles, 1..200u32, any::<bool>());
    let config = Config {
        cases: 64,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    };
    let outcome = TestRunner::new(config).run(
        &cases,
        |(marker, label, heading, title, number, after_stop)| {
            let [marker, label] =
                [marker, label].map(|form| form.replace('N', &number.to_string()));
            let claim = if after_stop {
                format!("CLAIM.{marker}")
            } else {
                format!("CLAIM{marker}.")
            };
            let report = check_form(
                &bench,
                &format!("{claim} It was 7 before.\n\n{heading}\n{label}{title}notes.md:3"),
                340,
            );
            prop_assert_eq!(report["claims"].as_array().unwrap().len(), 2);
            prop_assert_eq!(&report["claims"][1]["text"], "Tickets fell to 340 in May.");
            prop_assert_eq!(&report["claims"][1]["status"], "literal");
            Ok(())
        },
    );
    outcome.unwrap();
}

/// An exaggeration that a review must send back.
const BOAST: &str = "Our assistant is 100% accurate and risk-free.\n";

#[test]
fn a_review_reads_the_file_that_its_request_names() {
    for request in [
        "Review draft.md for exaggeration",
        "draft.md를 검토해줘",
        "Review \"my draft.md\"",
    ] {
        let bench = Bench::hub();
        bench.write("draft.md", BOAST);
        bench.write("my draft.md", BOAST);
        let id = bench.task(&[request, "--to", "grace"]);
        assert_eq!(
            bench.facts(&format!("{id}.grace.r1"), &["verdict"]),
            "revise_required",
            "{request}"
        );
    }
}

#[test]
fn a_review_with_nothing_to_read_waits_until_it_is_given_a_file() {
    for request in [
        "Review gone.md: the tone matters most",
        "Review the draft: check it for exaggeration",
        "초안 검토해줘",
    ] {
        let bench = Bench::hub();
        let id = bench.task(&[request, "--to", "grace"]);
        assert_eq!(
            (bench.kinds(), bench.steps(&id).len()),
            (vec!["stop".to_owned()], 0),
            "{request}"
        );
        bench.write("draft.md", BOAST);
        bench.then("rework", &id, "It is draft.md");
        assert_eq!(
            bench.facts(&format!("{id}.grace.r1"), &["verdict"]),
            "revise_required",
            "{request}"
        );
    }
}

#[test]
fn a_review_reads_text_that_its_request_quotes() {
    let bench = Bench::hub();
    let id = bench.task(&[
        "Review this sentence: The team met on Monday.",
        "--to",
        "grace",
    ]);
    assert_eq!(bench.progress(&id), "done");
}

#[test]
fn the_rules_hold_a_bare_review_that_gives_them_nothing() {
    let bench = Bench::hub();
    bench.write("draft.md", BOAST);
    bench.enqueue_body("named", "# Review draft.md\n", &["--to", "grace"]);
    bench.enqueue_body("empty", "# Review it\n", &["--to", "grace"]);
    bench.drain();
    assert_eq!(bench.facts("named.r1", &["verdict"]), "revise_required");
    assert_eq!(bench.facts("empty.r1", &["verdict"]), "hold");
}
