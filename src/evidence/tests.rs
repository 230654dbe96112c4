//! What only the dispatcher and the console ask of the gate: bare answers, records and written pages.

use std::rc::Rc;

use proptest::prelude::*;

use super::*;
use crate::base::phrase::Lang;
use crate::document::handoff::{HandoffCitation, HandoffPage};

/// One source, `a.md`.
pub struct InMemorySources(Rc<Source>);

impl InMemorySources {
    pub fn new(text: &str) -> Self {
        Self(Rc::new(Source::new("a.md".into(), text.into(), false)))
    }
}

impl SourceProvider for InMemorySources {
    fn open(&mut self, path: &str, _: &[String]) -> Result<Rc<Source>, SourceOpenError> {
        (path == self.0.path)
            .then(|| self.0.clone())
            .ok_or(SourceOpenError::Missing)
    }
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
        assert_eq!(
            check(
                &CheckInput::from_page(answer, GateMode::Bare),
                &mut InMemorySources::new("340 tickets")
            )
            .result,
            result,
            "{answer}"
        );
    }
}

#[test]
fn own_output_is_evidence_only_as_an_excerpt_of_a_named_url() {
    let check = |text: &str| {
        check(
            &CheckInput::from_page("It grew 5% ← a.md:2", GateMode::Bare),
            &mut InMemorySources(Rc::new(Source::new("a.md".into(), text.into(), true))),
        )
    };
    assert_eq!(
        check("My draft\nIt grew 5%").claims[0].findings,
        [ClaimFinding::OwnOutput {
            path: "a.md".into()
        }]
    );
    let report = check("Source: https://example.com/r\nIt grew 5%");
    assert_eq!((report.result, report.risks.len()), (GateResult::Pass, 1));
    assert_eq!(
        report.claims[0].citations[0].supplied_from.as_deref(),
        Some("https://example.com/r")
    );
}

#[test]
fn a_later_edit_of_the_cited_lines_shows() {
    let report = check(
        &CheckInput::from_page("It grew 5% ← a.md:3", GateMode::Bare),
        &mut InMemorySources::new("a\nb\nup 5%\nc\nd"),
    );
    let context = |text: &str| {
        report.claims[0].citations[0]
            .load_context(&mut InMemorySources::new(text), 1)
            .unwrap()
    };
    let same = context("changed\nb\nup 5%\nc\nd");
    let lines: Vec<_> = same
        .lines
        .iter()
        .map(|line| (line.number, line.text.as_str(), line.marks.len()))
        .collect();
    assert_eq!(
        (same.is_edited, lines),
        (false, vec![(2, "b", 0), (3, "up 5%", 1), (4, "c", 0)])
    );
    assert!(context("a\nb\nup 6%\nc").is_edited && context("a").is_edited);
}

/// Text made of the pieces that the readers care about.
fn awkward() -> impl Strategy<Value = String> {
    let pieces = "1|12|2026|0|000|,|.|:|-|~|/|%|$| | | |만|천|억|원|년|월|일|시|분|반|세|명|이|제|May|one|hundred|pm|m|v|a|OPS|\"|'|“|”|…|*|`|(|)|[|]|\
                  ←|<-|a.md|a.md:1|b.md:2|#L1|https://x.io|@|\u{1100}\u{1161}|é|５|Verdict: exit|\\|line |. |source: ";
    prop::collection::vec(
        prop::sample::select(pieces.split('|').chain(["|"]).collect::<Vec<_>>()),
        1..25,
    )
    .prop_map(|all| all.concat())
}

/// Checks the document `text` against the one source `name`.
fn document(text: &str, name: &str, source: &str) -> GateReport {
    let originals = [Rc::new(Source::new(name.into(), source.into(), false))];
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
    )
}

fn awkward_table(separator: &'static str) -> impl Strategy<Value = String> {
    let row = prop::collection::vec(awkward(), 2..4).prop_map(move |cells| cells.join(separator));
    prop::collection::vec(row, 2..4).prop_map(|rows| rows.join("\n"))
}

proptest! {
    #![proptest_config(crate::base::assets::seeded_proptest_config())]

    #[test]
    fn any_table_checked_against_any_csv_has_sound_ranges(table in awkward_table(" | "), csv in awkward_table(",")) {
        let text = format!("| {}", table.replace('\n', "\n| "));
        for claim in document(&text, "a.csv", &csv).claims {
            prop_assert!(claim.values.iter().all(|value| claim.text.get(value.range.clone()).is_some()));
            let mut lines = claim.citations.iter().flat_map(|citation| &citation.kept);
            prop_assert!(lines.all(|line| line.marks.iter().all(|mark| line.text.get(mark.clone()).is_some())));
        }
    }

    #[test]
    fn a_total_row_passes_only_if_it_adds_up(amounts in prop::collection::vec(3000u32..9000, 2..6), slip in 1u32..40) {
        let rows = || ["North", "South", "East", "West", "Online"].into_iter().zip(&amounts);
        let csv: String = rows().map(|(name, amount)| format!("{name},{amount}\n")).collect();
        let table: String = rows().map(|(name, amount)| format!("| {name} | {amount} |\n")).collect();
        let result = |total: u32| {
            let text = format!("| Region | Sales |\n|---|---|\n{table}| Total | {total} |\n");
            document(&text, "a.csv", &format!("region,sales\n{csv}")).result
        };
        let total: u32 = amounts.iter().sum();
        // A total that ends in two zeros would count as rounded.
        prop_assume!(!(total + slip).is_multiple_of(100));
        prop_assert_eq!((result(total), result(total + slip)), (GateResult::Pass, GateResult::Rework));
    }


    #[test]
    fn any_report_has_sound_ranges_and_survives_json(rows in prop::collection::vec(awkward(), 1..4), source in awkward()) {
        let page = format!("{} ← a.md:1\n{}", rows[0], rows.join("\n"));
        let report = check(&CheckInput::from_page(&page, GateMode::EvidenceOnly), &mut InMemorySources::new(&source));
        for claim in &report.claims {
            prop_assert!(claim.values.iter().all(|value| claim.text.get(value.range.clone()).is_some()));
            prop_assert!(claim.values.is_sorted_by(|a, b| a.range.end <= b.range.start));
            let mut lines = claim.citations.iter().flat_map(|citation| &citation.kept);
            prop_assert!(lines.all(|line| line.marks.iter().all(|mark| line.text.get(mark.clone()).is_some())));
        }
        prop_assert_eq!(serde_json::from_str::<GateReport>(&serde_json::to_string(&report).unwrap()).unwrap(), report);
    }

    #[test]
    fn a_written_page_that_quotes_its_source_passes(text in awkward(), lang in prop::sample::select(vec![Lang::En, Lang::Ko])) {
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
        let report = check(&CheckInput::from_page(&page.to_markdown(lang), GateMode::Full), &mut InMemorySources::new(&line));
        prop_assert_eq!(report.result, GateResult::Pass, "{}{:?}", page.to_markdown(lang), report.next_action);
        prop_assert_eq!((report.forbidden, report.done_when, report.open_questions), (page.forbidden, page.done_when, Vec::new()));
    }
}
