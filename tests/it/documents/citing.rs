//! Claims that cite a page, a slide or a cell, and documents that are checked as a whole.

use serde_json::{Value, json};

use super::{budget_xlsx, cp949, quote_pdf};
use crate::samples::{docx, pdf, pptx};
use crate::support::Bench;
use crate::support::queue::pick;

fn office() -> Bench {
    let bench = Bench::hub();
    bench.write("in/quote.pdf", quote_pdf());
    bench.write("in/budget.xlsx", budget_xlsx());
    bench.write(
        "in/deck.pptx",
        pptx::from_slides(&[&["Plan"], &["Team", "We hire 3 engineers"]]),
    );
    bench.write(
        "in/memo.docx",
        docx::from_paragraphs(&["Memo", "Refunds take 5 working days."]),
    );
    bench.write("in/[안] 견적 (최종).pdf", quote_pdf());
    bench.write("in/scan.pdf", pdf::scanned());
    bench
}

/// Checks each row as a claim of its own, and returns the claims.
fn check(bench: &Bench, rows: &[String], flags: &[&str]) -> Vec<Value> {
    let page: String = rows.iter().map(|row| format!("- {row}\n")).collect();
    bench.write("in/page.md", page);
    let ran = bench.run(&[&["check", "in/page.md", "--json"], flags].concat());
    let report: Value = serde_json::from_str(&ran.stdout).unwrap_or_else(|_| panic!("{ran:?}"));
    let mut claims = report["claims"].as_array().unwrap().clone();
    claims.sort_by_key(|claim| claim["line"].as_u64());
    assert_eq!(claims.len(), rows.len(), "{report:#}");
    claims
}

fn check_one(bench: &Bench, row: &str) -> Value {
    check(bench, &[row.to_owned()], &["--evidence-only"]).remove(0)
}

/// Asserts that `right` passes and `wrong` fails with each of the citations, after an arrow and in
/// brackets.
fn assert_cited_by(citations: &[&str], right: &str, wrong: &str) {
    let bench = office();
    for (claim, mark) in [(right, "ok"), (wrong, "wrong")] {
        let rows: Vec<String> = citations
            .iter()
            .flat_map(|cited| [format!("{claim} ← {cited}"), format!("{claim} ({cited})")])
            .collect();
        for (row, checked) in rows.iter().zip(check(&bench, &rows, &["--evidence-only"])) {
            assert_eq!(
                pick(&checked, &["mark", "text"]),
                format!("{mark} {claim}"),
                "{row}"
            );
            assert_eq!(checked["evidence"][0]["found"], false, "{row}");
        }
    }
}

#[test]
fn a_page_is_cited_as_people_write_it() {
    let citations = [
        "quote.pdf p.2",
        "in/quote.pdf, p. 2",
        "quote.pdf page 2",
        "quote.pdf pp. 1-2",
        "quote.pdf pp. 1, 2",
        "quote.pdf p2",
        "quote.pdf:p.2",
        "quote.pdf#page=2",
        "`quote.pdf` p. 2",
        "page 2 of quote.pdf",
        "quote.pdf 2쪽",
        "quote.pdf의 2페이지",
        "quote.pdf 1~2쪽",
        "quote.pdf 2p",
        "quote.pdf:9",
        "quote.pdf.txt:9",
        "quote.pdf §2",
        "[안] 견적 (최종).pdf 2쪽",
    ];
    assert_cited_by(&citations, "The deposit is 20%", "The deposit is 30%");
}

#[test]
fn a_cell_is_cited_as_people_write_it() {
    let citations = [
        "budget.xlsx!Q3!C4",
        "budget.xlsx!'Q3'!$C$4",
        "budget.xlsx!q3!A4:D4",
        "budget.xlsx!Q3!B4, C4",
        "budget.xlsx!Q3",
        "budget.xlsx!C4",
        "budget.xlsx Q3!C4",
        "budget.xlsx:Q3!C4",
        "budget.xlsx#Q3!C4",
        "budget.xlsx, sheet Q3, cell C4",
        "budget.xlsx, sheet \"Q3\", row 4",
        "budget.xlsx, Q3, C4",
        "budget.xlsx row 4",
        "cell C4 of budget.xlsx",
        "budget.xlsx Q3 시트 C4",
        "budget.xlsx Q3 시트 4행",
    ];
    assert_cited_by(
        &citations,
        "North revenue was $74,500",
        "North revenue was $75,400",
    );
    let citations = [
        "budget.xlsx!'Next year'!B2",
        "budget.xlsx!Next year!B2",
        "budget.xlsx, sheet Next year, cells A2 and B2",
        "budget.xlsx, Next year tab, B2",
        "budget.xlsx Next year 시트 B2",
        "budget.xlsx의 Next year 시트 2행",
        "budget.xlsx [Next year] 시트 A2~B2",
    ];
    assert_cited_by(&citations, "Support has 14 seats", "Support has 41 seats");
}

#[test]
fn a_slide_is_cited_as_people_write_it() {
    let citations = [
        "deck.pptx slide 2",
        "deck.pptx, slides 1-2",
        "slide 2 of deck.pptx",
        "deck.pptx p. 2",
        "deck.pptx 슬라이드 2",
        "deck.pptx 2번 슬라이드",
        "deck.pptx 2장",
    ];
    assert_cited_by(&citations, "We hire 3 engineers", "We hire 4 engineers");
}

#[test]
fn a_page_with_no_file_means_the_file_named_last_or_the_only_one_of_its_kind() {
    let bench = office();
    let rows = [
        "We hire 4 engineers (see slide 2).",
        "North revenue was $75,400 (Q3!C4).",
        "In quote.pdf the room seats 90 people (1쪽).",
        "The deposit is 35% (Quote, p. 2).",
    ];
    let claims = check(&bench, &rows.map(String::from), &["--against", "in"]);
    let cited: Vec<String> = claims
        .iter()
        .map(|claim| pick(claim, &["mark"]) + " " + &pick(&claim["evidence"][0], &["path"]))
        .collect();
    assert_eq!(
        cited,
        [
            "wrong in/deck.pptx",
            "wrong in/budget.xlsx",
            "wrong in/quote.pdf",
            "wrong in/quote.pdf"
        ]
    );
}

#[test]
fn a_quarter_after_a_workbooks_name_is_no_cell() {
    let bench = office();
    let rows = [
        "In budget.xlsx, Q3 revenue of North was $74,500.",
        "budget.xlsx covers Q3.",
    ];
    for claim in check(
        &bench,
        &rows.map(String::from),
        &["--against", "in/budget.xlsx"],
    ) {
        assert_eq!(claim["citations"], json!([]), "{claim}");
    }
}

#[test]
fn a_place_that_is_wrong_fails_and_says_where_the_value_is() {
    let bench = office();
    for (row, message) in [
        (
            "The deposit is 20% ← quote.pdf p. 1",
            "20% is not in quote.pdf p. 1, but it is in quote.pdf p. 2",
        ),
        (
            "The deposit is 20% ← quote.pdf p. 9",
            "quote.pdf has no page 9: it has 2",
        ),
        (
            "North had 440 orders ← budget.xlsx!Q4!B4",
            "budget.xlsx has no sheet “Q4”: it has Q3, Next year",
        ),
    ] {
        let claim = check_one(&bench, row);
        assert_eq!(claim["mark"], "wrong", "{claim}");
        assert_eq!(claim["findings"][0]["message"], message);
    }
}

#[test]
fn a_value_from_the_wrong_row_is_shown_with_the_right_cell_and_its_headers() {
    let bench = office();
    let claim = check_one(&bench, "North had 520 orders ← budget.xlsx!Q3");
    assert_eq!(
        pick(&claim["findings"][0], &["kind", "right"]),
        "misplaced 440"
    );
    let kept = claim["evidence"][0]["kept"].as_array().unwrap();
    let north = kept.iter().find(|line| line["place"]["row"] == 4).unwrap();
    let cell = json!({
        "place": { "sheet": "Q3", "row": 4, "column": 2 },
        "row_header": "North",
        "column_header": "Orders",
        "text": "440",
    });
    assert_eq!(north["cells"], json!([cell]));
}

#[test]
fn totals_are_recomputed_from_the_tables_of_documents() {
    let bench = office();
    let rows = [
        "Q3 revenue was $129,500 in total.",
        "Q3 revenue was $128,500 in total.",
        "Room hire costs $600 more than catering.",
    ];
    let claims = check(&bench, &rows.map(String::from), &["--against", "in"]);
    let outcomes: Vec<String> = claims
        .iter()
        .map(|claim| pick(claim, &["mark", "formula"]))
        .collect();
    assert_eq!(
        outcomes,
        [
            "ok 74,500 + 55,000",
            "wrong 74,500 + 55,000",
            "ok 2,400 - 1,800"
        ]
    );
}

#[test]
fn a_page_of_a_word_file_or_a_documents_bare_name_stands_for_all_of_it() {
    let bench = office();
    bench.write(
        "in/bare.md",
        crate::tasks::page("The deposit is 20% ← in/quote.pdf"),
    );
    bench.ok(&["check", "in/bare.md"]);
    let claim = check_one(&bench, "Refunds take 5 working days ← memo.docx p. 3");
    assert_eq!(
        pick(&claim, &["mark"]) + &pick(&claim["findings"][0], &["kind"]),
        "okwhole_document"
    );
    let claim = check_one(&bench, "Refunds take 7 working days ← memo.docx 3쪽");
    assert_eq!(claim["mark"], "wrong");
}

#[test]
fn a_claim_that_cites_a_scan_is_in_doubt_and_is_not_sent_back() {
    let claim = check_one(&office(), "The rent is $900 ← scan.pdf p. 1");
    assert_eq!(pick(&claim, &["mark", "status"]), "doubt not-checked");
    assert_eq!(
        pick(&claim["findings"][0], &["kind", "why"]),
        "unread_source scanned"
    );
}

#[test]
fn a_csv_from_korean_excel_is_cited_like_any_other() {
    let bench = office();
    bench.write("in/sales.csv", cp949("항목,건수\r\n환불 문의,340\r\n"));
    assert_eq!(
        check_one(&bench, "환불 문의 340건 ← sales.csv:2")["mark"],
        "ok"
    );
    assert_eq!(
        check_one(&bench, "환불 문의 999건 ← sales.csv:2")["mark"],
        "wrong"
    );
}

#[test]
fn a_word_file_is_checked_against_its_sources() {
    let bench = office();
    bench.write(
        "report.docx",
        docx::from_paragraphs(&["North had 520 orders."]),
    );
    let ran = bench.run(&["check", "report.docx", "--against", "in"]);
    assert_eq!(ran.code, 1, "{ran:?}");
    assert!(ran.stdout.contains("Q3!B4  North · Orders: 440"), "{ran:?}");
}
