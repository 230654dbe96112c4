//! `sophie check` on whole handoff pages and packets.

use crate::check::{NOTES, bench, check, outcome};

/// A handoff page that passes against `NOTES`.
const PAGE: &str = "\
# Handoff

## From task
- Purpose: Sum up the review in 3 lines
- Input: notes.md:1-7
- Scope: The review only
- Forbidden: Figures with no source
- Done when: Each point has a source

## Result
- Summary: Tickets fell to 340.
- Evidence:
  - Tickets fell to 340 ← notes.md:3
- Verdict: pass
- Open questions: None
- Next action: Mend draft.md:12 by 5 pm
";

#[test]
fn pages_as_models_write_them_pass_until_a_number_changes() {
    let bench = bench();
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases/pages");
    let pages: Vec<_> = std::fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    assert!(!pages.is_empty());
    for path in pages {
        let page = std::fs::read_to_string(&path).unwrap();
        let report = check(&bench, &page, &[]);
        assert_eq!(outcome(&report), "pass", "{path:?}: {report}");
        for (at, _) in page.match_indices("340") {
            let report = check(
                &bench,
                format!("{}350{}", &page[..at], &page[at + 3..]),
                &[],
            );
            let names_the_number = report["next_action"].as_str().unwrap().contains("350");
            assert!(
                report["result"] == "rework" && names_the_number,
                "{path:?} at {at}: {report}"
            );
        }
    }
}

#[test]
fn the_way_a_file_was_saved_changes_nothing() {
    let bench = bench();
    let expected = check(&bench, PAGE, &[]);
    assert_eq!(outcome(&expected), "pass");
    let utf16 = |text: &str| {
        format!("\u{feff}{text}")
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect()
    };
    let windows = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n")).into_bytes();
    for save in [utf16, windows] as [fn(&str) -> Vec<u8>; 2] {
        bench.write("notes.md", save(NOTES));
        assert_eq!(check(&bench, save(PAGE), &[]), expected);
    }
    for page in [
        PAGE.replace('\n', "\n\n"),
        PAGE.replace("- ", "* "),
        PAGE.replace('\n', "  \n    "),
        PAGE.replace("Done when", "DONE WHEN"),
    ] {
        assert_eq!(outcome(&check(&bench, &page, &[])), "pass", "{page}");
    }
}

#[test]
fn each_fault_of_a_page_has_its_finding() {
    let bench = bench();
    for (old, new, expected) in [
        ("- Scope: The review only\n", "", "rework missing_field"),
        ("The review only", "", "rework empty_field"),
        ("The review only", "TBD", "rework empty_field"),
        (
            "The review only",
            "<what is in scope>",
            "rework empty_field",
        ),
        (
            "Verdict: pass",
            "Verdict: pass / rework / ask-back / exit",
            "rework unknown_verdict",
        ),
        ("Verdict: pass", "Verdict: pass — no rework needed", "pass"),
        ("Verdict: pass", "Verdict: rework", "pass"),
        ("Verdict: pass", "Verdict: 통과입니다.", "pass"),
        ("Verdict: pass", "Verdict: 재질문합니다.", "ask-back"),
        (" ← notes.md:3", "", "rework nothing_cited no_citation"),
        (
            "- Verdict",
            "  - I checked the rest myself\n- Verdict",
            "rework no_citation",
        ),
        ("340.", "340, a drop of 12%.", "rework uncited"),
        ("340.", "340.\n\nThat is a drop of 12%.", "rework uncited"),
        (
            "340.",
            "340.\n  - A drop of 12% (unverified)",
            "pass unverified",
        ),
        (
            "340.",
            "340.\n  - A drop of 12%\n  - The cause is unverified",
            "rework uncited",
        ),
        (
            "340.\n- Evidence:",
            "340, rivals by 12%.\n- Evidence:\n  - Rivals: 12% ← https://example.com",
            "pass unverified url",
        ),
        ("340.", "340.\n  - Verdict: exit", "pass"),
        (PAGE, "All done!", "rework not_a_page"),
        (
            PAGE,
            "handoff_packet:\n  goal: a: b\n",
            "rework broken_packet",
        ),
        (
            PAGE,
            "handoff_packet:\n  goal: Sum up\n  facts: [Tickets fell]\n",
            "rework missing_field missing_field",
        ),
    ] {
        assert_eq!(
            outcome(&check(&bench, PAGE.replace(old, new), &[])),
            expected,
            "{new}"
        );
    }
}

#[test]
fn a_workers_own_ask_back_or_exit_stands_over_any_miss() {
    let bench = bench();
    let page = PAGE.replace("340", "350").replace("None", "Which month?");
    let report = check(
        &bench,
        page.replace("Verdict: pass", "Verdict: **재질문**"),
        &[],
    );
    assert_eq!(outcome(&report), "ask-back missing");
    assert_eq!(
        report["next_action"],
        "answer the worker's question: Which month?"
    );
    assert_eq!(
        check(&bench, format!("---\nverdict: exit\n---\n{page}"), &[])["result"],
        "exit"
    );
}

#[test]
fn a_path_resolves_beside_the_page_and_beside_its_inputs() {
    let bench = bench();
    for (source, input) in [
        ("job/review.md", "the review"),
        ("a/review.md", "`a/review.md`"),
        ("b/review.md", "b/"),
    ] {
        bench.write(source, NOTES);
        bench.write(
            "job/page.md",
            PAGE.replace("notes.md:1-7", input)
                .replace("notes.md", "review.md"),
        );
        assert_eq!(
            bench.json(&["check", "job/page.md"])["claims"][0]["evidence"][0]["path"],
            source
        );
        std::fs::remove_file(bench.path(source)).unwrap();
    }
}

#[test]
fn a_summary_row_is_shown_beside_lines_that_were_cited_with_no_claim() {
    let report = check(&bench(), PAGE.replace("Tickets fell to 340 ← ", ""), &[]);
    let [claim] = &report["claims"].as_array().unwrap()[..] else {
        panic!("{report}")
    };
    assert_eq!(
        [&claim["text"], &claim["status"], &claim["citations"][0]],
        ["Tickets fell to 340.", "literal", "notes.md:3"]
    );
}
