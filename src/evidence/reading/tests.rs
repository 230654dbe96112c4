//! Tests of how documents are read, run through the whole gate.

use std::rc::Rc;

use super::{LinePosition, ParsedLine, TextCache};
use crate::base::digest::Digest;
use crate::evidence::tests::InMemorySources;
use crate::evidence::{CheckInput, Claim, ClaimMark, Deliverable, GateMode, Source, check};
use crate::source::{DocumentInfo, Layout, Part, Section};

fn check_deliverable(text: &str, source: &str) -> Vec<Claim> {
    let originals = [Rc::new(Source::new("a.md".into(), source.into(), false))];
    let input = CheckInput {
        deliverables: vec![Deliverable {
            name: "report.md".into(),
            text,
            is_truncated: false,
        }],
        originals: &originals,
        ..CheckInput::from_page("", GateMode::Bare)
    };
    check(&input, &mut InMemorySources::new(source), None).claims
}

/// Asserts that the `right` claims are marked ok and the `wrong` ones are not, cited or uncited.
#[track_caller]
fn assert_marks(source: &str, right: &[&str], wrong: &[&str]) {
    let citation = format!(" (a.md:1-{})", source.lines().count());
    let mut failures = Vec::new();
    for claim in right.iter().chain(wrong) {
        for citation in ["", &citation] {
            let text = format!("{claim}{citation}.");
            let claims = check_deliverable(&text, source);
            if (claims[0].mark() == ClaimMark::Ok) != right.contains(claim) {
                failures.push(format!("{text} {:?}", claims[0].findings));
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

fn unit_lines(source: Source) -> Vec<Option<usize>> {
    let text = TextCache::default().get_or_insert(&Rc::new(source));
    text.tables()
        .iter()
        .map(|table| table.header.unit_line)
        .collect()
}

#[test]
fn a_unit_line_covers_its_own_section() {
    for (text, expected) in [
        ("T\n\n# Capex\nProjects ($000s)\nT", [None, Some(5)]),
        ("# A\n(in millions)\nT\n\nMore\n\nT", [Some(2), Some(2)]),
        ("# A\n(in millions)\n## B\nT\n## C\nT", [Some(2), Some(2)]),
        ("## A (in millions)\nT\n## B\nT", [Some(1), None]),
        ("T\n\n(in millions)\n\nT", [None, Some(4)]),
        ("T\n\n(in millions)\n# B\nT", [Some(4), None]),
    ] {
        let with_tables = text.replace('T', "| Item | Cost |\n| Rent | 120 |");
        assert_eq!(
            unit_lines(Source::new("a.md".into(), with_tables, false)),
            expected,
            "{text}"
        );
    }
}

/// Returns a rendition of `parts`, each of which has the text beside it.
fn document(parts: [(Part, &str); 2]) -> Source {
    let mut text = String::new();
    let mut sections = Vec::new();
    for (part, part_text) in parts {
        sections.push(Section {
            first_line: text.lines().count() + 1,
            part,
        });
        text += &format!("\n{part_text}\n");
    }
    let layout = Layout {
        sections,
        line_count: text.lines().count(),
    };
    let sha256 = Digest::from_content(&text);
    let mut source = Source::new("a.pdf".into(), text, false);
    source.document = Some(DocumentInfo {
        sha256,
        layout,
        gaps: Vec::new(),
    });
    source
}

#[test]
fn context_stays_on_its_slide_or_sheet() {
    for (first, second) in [
        (Part::Slide(1), Part::Slide(2)),
        (Part::Sheet("A".into()), Part::Sheet("B".into())),
    ] {
        let source = document([
            (first, "# Bookings ($M)"),
            (second, "| Team | Staff |\n| Sales | 12 |"),
        ]);
        let text = TextCache::default().get_or_insert(&Rc::new(source));
        assert!(text.context_lines(5).iter().all(|line| *line > 3));
    }
}

#[test]
fn a_unit_line_at_the_top_of_a_page_covers_that_page() {
    let source = document([
        (
            Part::Page(1),
            "(in millions)\n# A\n| a | b |\n| c | 1 |\n# B\n| a | b |\n| c | 1 |",
        ),
        (Part::Page(2), "# C\n| a | b |\n| c | 1 |"),
    ]);
    assert_eq!(unit_lines(source), [Some(2), Some(2), None]);
}

#[test]
fn shares_are_not_in_the_money_of_their_table() {
    for units in ["백만 원, %", "%, 백만 원"] {
        assert_marks(
            &format!(
                "(단위: {units})\n\n| 부문 | 2025 년 |  | 2026 년 |  |\n| 부문 | 금액 | 비중 | 금액 | 비중 |\n\
                 | 가전 | 22,900 | 50.0 | 24,750 | 47.0 |\n| 전장 | 13,740 | 30.0 | 18,430 | 35.0 |"
            ),
            &[
                "전장 부문의 2026년 비중은 35.0%다",
                "전장 부문의 2026년 금액은 184억 3천만 원이다",
            ],
            &[
                "전장 부문의 2026년 비중은 30.0%다",
                "가전 부문의 2026년 비중은 24,750%다",
                "전장 부문의 2026년 금액은 3,500만 원이다",
            ],
        );
    }
    assert_marks(
        "(단위: 억 원, %)\n| 구분 | 매출 | 전년비 |\n| 가전 | 2,290 | 12.5 |",
        &["가전 매출의 전년비는 12.5%다"],
        &["가전 매출의 전년비는 2,290%다"],
    );
}

#[test]
fn a_word_that_only_ends_like_a_rate_keeps_its_scale() {
    assert_marks(
        "(단위: 천 원, %)\n| 항목 | 비용 |\n| 법률 | 420 |",
        &["법률 비용은 42만 원이다"],
        &["법률 비용은 420원이다"],
    );
}

#[test]
fn amounts_per_share_are_not_scaled() {
    assert_marks(
        "(in thousands, except per share amounts)\n|  | 2025 | 2024 |\n| Net income | $45,927 | $36,945 |\n\
         | Dividends per share | 1.25 | 1.10 |\n| Earnings per share: |  |  |\n| Diluted | $1.84 | $1.47 |",
        &[
            "Diluted earnings per share were $1.84 in 2025",
            "Net income was $45.9 million in 2025",
        ],
        &[
            "Diluted earnings per share were $1,840 in 2025",
            "Dividends per share were $1,250 in 2025",
        ],
    );
}

#[test]
fn an_amount_in_words_and_figures_is_one_value() {
    assert_marks(
        "The term is thirty-six (36) months.\nInvoices are due in forty-five (45) days.\n\
         | Item | Period |\n| Notice | ten (10) days |",
        &[
            "The term is three years",
            "Invoices are due in 45 days",
            "Notice is 10 days",
        ],
        &[
            "The term is 36 days",
            "Invoices are due in 45 months",
            "Invoices are due in 90 days in total",
        ],
    );
    for sum in [
        "금 오백만 원(₩5,000,000)",
        "금5,000,000원(금오백만원)",
        "일금오백만원정(₩5,000,000)",
    ] {
        assert_marks(
            &format!("계약금은 {sum}으로 한다."),
            &["계약금은 500만 원이다"],
            &["계약금은 총 1,000만 원이다"],
        );
    }
}

#[test]
fn dates_are_read_as_spreadsheets_and_contracts_show_them() {
    for date in [
        "2-Nov-26",
        "02/Nov/26",
        "Nov-02-2026",
        "2 Nov '26",
        "the 2nd day of November, 2026",
        "2026. 11. 2.(월)",
        "'26.11.2",
        "2026 년 11 월 2 일",
    ] {
        assert_marks(
            &format!("Launch: {date}"),
            &["The launch is on November 2, 2026"],
            &[
                "The launch is on November 2, 2027",
                "The launch is on November 26, 2026",
            ],
        );
    }
    assert_marks(
        "| Department | May-26 | Jun-26 |\n| Engineering | 226 | 231 |\n| Sales | 129 | 133 |",
        &["Engineering had 231 in June 2026"],
        &["Engineering had 226 in June 2026"],
    );
    assert_marks(
        "2027 년 매출 목표는 600 억이다.",
        &["2027년 매출 목표는 600억이다"],
        &["2027년 매출 목표는 60억이다"],
    );
}

#[test]
fn a_number_in_a_name_tells_rows_and_columns_apart() {
    for (first, second) in [
        ("영업 1팀", "영업 2팀"),
        ("1공장", "2공장"),
        ("Team 1", "Team 2"),
        ("Phase 1", "Phase 2"),
    ] {
        for table in [
            format!("| 구분 | 집행률 |\n| {first} | 70.0% |\n| {second} | 55.0% |"),
            format!("| 구분 | {first} | {second} |\n| 집행률 | 70.0% | 55.0% |"),
        ] {
            assert_marks(
                &table,
                &[
                    &format!("{first} 집행률은 70%다"),
                    &format!("{second} 집행률은 55%다"),
                ],
                &[&format!("{first} 집행률은 55%다")],
            );
        }
    }
}

#[test]
fn marks_and_formulas_are_no_values() {
    for (text, expected) in [
        ("was ~~$90~~ $80", &[80.0][..]),
        ("~~90~~80", &[80.0]),
        ("3~~5일, 7~~9일", &[3.0, 5.0, 7.0, 9.0]),
        ("$1,200¹ and 1,300[^12] and 5[^D4]", &[1200.0, 1300.0, 5.0]),
        ("95^(99.4%) and 30^(주1)만 원", &[95.0, 300_000.0]),
        (
            "| Total | =SUM(B2:B5) | =C4-1 | ='Q1 plan'!B2*12 | 7 |",
            &[7.0],
        ),
        ("= 192", &[192.0]),
    ] {
        let line = ParsedLine::parse_prose(text, LinePosition::detached());
        let numbers: Vec<f64> = line
            .facts
            .iter()
            .map(|fact| fact.quantity.map_or(f64::NAN, |quantity| quantity.number))
            .collect();
        assert_eq!(numbers, expected, "{text}");
    }
    assert_marks(
        "The fee is ~~$900~~ $750.",
        &["The fee is $750"],
        &["The fee is $900"],
    );
}

#[test]
fn a_page_number_is_no_claim() {
    for footer in ["Page 1 of 1", "Page 7", "- 3 -"] {
        assert_eq!(check_deliverable(footer, "Sales rose."), [], "{footer}");
    }
}

#[test]
fn a_correction_is_spelt_as_a_person_would() {
    for (written, number, expected) in [
        ("184억 3천만 원", 13_740_000_000.0, "137억 4천만 원"),
        ("3천만 원", 216_000_000.0, "2억 1,600만 원"),
        ("5,225만 원", 120_000_000.0, "1억 2천만 원"),
        ("5,225만 원", 95_000_000.0, "9,500만 원"),
        ("184.3억 원", 13_740_000_000.0, "137.4억 원"),
        ("4,200천 원", 13_500_000.0, "13,500천 원"),
        ("thirty-six (36) months", 24.0, "24 months"),
    ] {
        let line = ParsedLine::parse_prose(written, LinePosition::detached());
        let quantity = line.facts[0].quantity.unwrap();
        assert_eq!(quantity.format_like(written, number), expected);
    }
}
