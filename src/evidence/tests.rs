//! Tests of what only the dispatcher and the console ask of the gate: bare answers, records and
//! written pages. Also properties that hold for any text.

use std::rc::Rc;

use proptest::prelude::*;

use super::fuzz::has_valid_ranges;
use super::*;
use crate::base::phrase::Lang;
use crate::document::handoff::{HandoffCitation, HandoffPage};

/// A provider of one source, named `a.md`.
pub struct InMemorySources(Rc<Source>);

impl InMemorySources {
    pub fn new(text: &str) -> Self {
        Self(Rc::new(Source::new("a.md".into(), text.into(), false)))
    }
}

impl SourceProvider for InMemorySources {
    fn open(&mut self, path: &str, _: &[String]) -> Result<Rc<Source>, SourceOpenError> {
        if path == self.0.path {
            Ok(self.0.clone())
        } else {
            Err(SourceOpenError::Missing)
        }
    }
}

/// Checks `page` in `mode`, with `source` as the text of `a.md`.
fn check_page(page: &str, mode: GateMode, source: &str) -> GateReport {
    check(
        &CheckInput::from_page(page, mode),
        &mut InMemorySources::new(source),
        None,
    )
}

#[test]
fn a_bare_answer_is_checked_only_where_it_cites() {
    for (answer, result) in [
        ("It is 42, as of 12:30 on localhost:8080.", GateResult::Pass),
        (
            "Summary: 42 of them\nEvidence: I counted\nSource: memory",
            GateResult::Pass,
        ),
        (
            "x <- read(data.csv)\n```\nmain.rs:9 failed\n```",
            GateResult::Pass,
        ),
        (
            "The bug is in `main.rs:42`, 3 calls deep.",
            GateResult::Rework,
        ),
        (
            "There were 7 before. Now there are 340 (a.md:1).",
            GateResult::Pass,
        ),
        (
            "status: done\n\nThere are 350 (a.md:1).",
            GateResult::Rework,
        ),
        ("Which month?\n\nVerdict: ask-back", GateResult::AskBack),
        (
            "---\nstatus: blocked\nverdict: 종료\n---\nNo input.",
            GateResult::Exit,
        ),
    ] {
        let report = check_page(answer, GateMode::Bare, "340 tickets");
        assert_eq!(report.result, result, "{answer}");
    }
}

#[test]
fn own_output_is_evidence_only_as_an_excerpt_of_a_named_url() {
    let cite_own_output = |text: &str| {
        check(
            &CheckInput::from_page("It grew 5% ← a.md:2", GateMode::Bare),
            &mut InMemorySources(Rc::new(Source::new("a.md".into(), text.into(), true))),
            None,
        )
    };
    assert_eq!(
        cite_own_output("My draft\nIt grew 5%").claims[0].findings,
        [ClaimFinding::OwnOutput {
            path: "a.md".into()
        }]
    );
    let report = cite_own_output("Source: https://example.com/r\nIt grew 5%");
    assert_eq!((report.result, report.risks.len()), (GateResult::Pass, 1));
    assert_eq!(
        report.claims[0].citations[0].supplied_from.as_deref(),
        Some("https://example.com/r")
    );
}

#[test]
fn a_later_edit_of_the_cited_lines_shows() {
    let report = check_page("It grew 5% ← a.md:3", GateMode::Bare, "a\nb\nup 5%\nc\nd");
    let context = |text: &str| {
        report.claims[0].citations[0]
            .load_context(&mut InMemorySources::new(text), 1)
            .unwrap()
    };
    let unedited = context("changed\nb\nup 5%\nc\nd");
    let lines: Vec<_> = unedited
        .lines
        .iter()
        .map(|line| (line.number, line.text.as_str(), line.marks.len()))
        .collect();
    assert_eq!(
        (unedited.is_edited, lines),
        (false, vec![(2, "b", 0), (3, "up 5%", 1), (4, "c", 0)])
    );
    assert!(context("a\nb\nup 6%\nc").is_edited && context("a").is_edited);
}

/// Generates text from the pieces that the parsers of values and citations react to.
fn awkward_text() -> impl Strategy<Value = String> {
    let pieces = "1|12|2026|0|000|,|.|:|-|~|/|%|$| | | |\
                  만|천|억|원|년|월|일|시|분|반|세|명|이|제|\
                  May|one|hundred|pm|m|v|a|OPS|\"|'|“|”|…|*|`|(|)|[|]|\
                  ←|<-|\
                  a.md|a.md:1|b.md:2|#L1|https://x.io|@|\u{1100}\u{1161}|é|５|\
                  Verdict: exit|\\|line |. |source: ";
    let mut pieces: Vec<&str> = pieces.split('|').collect();
    pieces.push("|");
    prop::collection::vec(prop::sample::select(pieces), 1..25).prop_map(|chosen| chosen.concat())
}

/// Checks the deliverable `text` against one original, `a.csv`.
fn check_against_csv(text: &str, csv: &str) -> GateReport {
    let originals = [Rc::new(Source::new("a.csv".into(), csv.into(), false))];
    let deliverables = vec![Deliverable {
        name: "report.md".into(),
        text,
        is_truncated: false,
    }];
    check(
        &CheckInput {
            deliverables,
            originals: &originals,
            ..CheckInput::from_page("", GateMode::Bare)
        },
        &mut InMemorySources::new(""),
        None,
    )
}

fn awkward_table(separator: &'static str) -> impl Strategy<Value = String> {
    let row =
        prop::collection::vec(awkward_text(), 2..4).prop_map(move |cells| cells.join(separator));
    prop::collection::vec(row, 2..4).prop_map(|rows| rows.join("\n"))
}

proptest! {
    #![proptest_config(crate::base::property_tests::seeded_proptest_config())]

    #[test]
    fn any_table_checked_against_any_csv_has_sound_ranges(
        table in awkward_table(" | "),
        csv in awkward_table(","),
    ) {
        let text = format!("| {}", table.replace('\n', "\n| "));
        for claim in check_against_csv(&text, &csv).claims {
            prop_assert!(has_valid_ranges(&claim));
        }
    }

    #[test]
    fn a_total_row_passes_only_if_it_adds_up(
        amounts in prop::collection::vec(3000u32..9000, 2..6),
        error in 1u32..40,
    ) {
        let rows = || ["North", "South", "East", "West", "Online"].into_iter().zip(&amounts);
        let csv: String = rows().map(|(name, amount)| format!("{name},{amount}\n")).collect();
        let table: String =
            rows().map(|(name, amount)| format!("| {name} | {amount} |\n")).collect();
        let result = |total: u32| {
            let text = format!("| Region | Sales |\n|---|---|\n{table}| Total | {total} |\n");
            check_against_csv(&text, &format!("region,sales\n{csv}")).result
        };
        let total: u32 = amounts.iter().sum();
        // A total that ends in two zeros would count as rounded.
        prop_assume!(!(total + error).is_multiple_of(100));
        prop_assert_eq!(result(total), GateResult::Pass);
        prop_assert_eq!(result(total + error), GateResult::Rework);
    }

    #[test]
    fn any_report_has_sound_ranges_and_survives_json(
        rows in prop::collection::vec(awkward_text(), 1..4),
        source in awkward_text(),
    ) {
        let page = format!("{} ← a.md:1\n{}", rows[0], rows.join("\n"));
        let report = check_page(&page, GateMode::EvidenceOnly, &source);
        for claim in &report.claims {
            prop_assert!(has_valid_ranges(claim));
            prop_assert!(claim.values.is_sorted_by(|a, b| a.range.end <= b.range.start));
        }
        let json = serde_json::to_string(&report).unwrap();
        prop_assert_eq!(serde_json::from_str::<GateReport>(&json).unwrap(), report);
    }

    #[test]
    fn a_written_page_that_quotes_its_source_passes(
        text in awkward_text(),
        lang in prop::sample::select(vec![Lang::En, Lang::Ko]),
    ) {
        let line = format!("Note {text} here");
        let page = HandoffPage {
            title: text.clone(),
            purpose: line.clone(),
            input: vec!["a.md".into()],
            scope: String::new(),
            forbidden: vec!["Guesses".into(), "Prices".into()],
            done_when: vec!["One line".into()],
            summary: vec![line.clone()],
            evidence: vec![HandoffCitation { claim: line.clone(), path: "a.md".into(), line: 1 }],
            verdict: GateResult::Pass,
            open_questions: Vec::new(),
            next_action: "Review".into(),
        };
        let markdown = page.to_markdown(lang);
        let report = check_page(&markdown, GateMode::Full, &line);
        prop_assert_eq!(report.result, GateResult::Pass, "{}{:?}", markdown, report.next_action);
        prop_assert_eq!(report.forbidden, page.forbidden);
        prop_assert_eq!(report.done_when, page.done_when);
        prop_assert!(report.open_questions.is_empty());
    }
}
