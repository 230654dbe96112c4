//! Tests of what a claim about a table, a slide or a price list is marked as.

use std::rc::Rc;

use crate::evidence::tests::InMemorySources;
use crate::evidence::{CheckInput, Deliverable, GateMode, Source, check};

const BUDGET: &str = "\
| Item | Budget | Spent | Left |
| Travel | $3,000 | $1,150 | $1,850 |
| Venue | $6,000 | $800 | $5,200 |
| Printing | $900 | $240 | $660 |
| Total | $9,900 | $2,190 | $7,710 |";

const KOREAN_BUDGET: &str = "\
# 부서별 예산
(단위: 천 원)
| 부서 | 예산 | 집행액 | 집행률 | 잔액 |
| 마케팅팀 | 240,000 | 216,000 | 90.0% | 24,000 |
| 인사팀 | 45,000 | 18,000 | 40.0% | 27,000 |";

const ACCOUNTS: &str = "\
We have 2,140 employees in 14 countries.

# Operations

(in thousands)

| | 2025 | 2024 | 2023 |
| Products | 371,420 | 334,910 | 309,775 |
| Services | 111,190 | 94,450 | 82,310 |
| Total revenue | 482,610 | 429,360 | 392,085 |
| Cost of revenue | 279,914 | 255,469 | 237,211 |
| Research and development | 48,730 | 42,115 | 39,602 |
| Selling, general and administrative | 86,245 | 79,830 | 75,118 |
| Restructuring | 3,410 | — | 1,275 |
| Interest expense | (4,820) | (3,965) | (4,210) |
| Income before taxes | 59,491 | 47,981 | (7,340) |
| Net income | 45,927 | 36,945 | (9,610) |

# Revenue by region

(in thousands)

| Region | 2025 | 2024 |
| America | 281,300 | 243,150 |
| Europe | 132,760 | 127,480 |
| Asia | 68,550 | 58,730 |
| Total | 482,610 | 429,360 |";

/// Asserts the outcome of each claim, both uncited and citing all of `source`. An outcome is "ok",
/// or a mark with the right value. "marked" stands for either of the other marks.
fn assert_outcomes(source: &str, cases: &[(&str, &str)]) {
    let mut failures = Vec::new();
    for (claim, expected) in cases {
        let cited = format!("{claim} ← a.md:1-{}", source.lines().count());
        for text in [*claim, &cited] {
            let mut outcome = outcome_of(text, source);
            if expected.starts_with("marked") {
                outcome = outcome
                    .replace("wrong", "marked")
                    .replace("doubt", "marked");
            }
            if outcome != *expected && !(*expected == "marked" && outcome.starts_with("marked")) {
                failures.push(format!("{text}: {outcome}, not {expected}"));
            }
        }
    }
    assert!(failures.is_empty(), "{failures:#?}");
}

fn outcome_of(text: &str, source: &str) -> String {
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
    let report = check(&input, &mut InMemorySources::new(source), None);
    let claim = serde_json::to_value(&report.claims[0]).unwrap();
    let mut words = vec![claim["mark"].as_str().unwrap()];
    let findings = report.claims[0].findings.iter();
    words.extend(findings.filter_map(|finding| finding.correct_value()));
    words.join(" ")
}

#[test]
fn a_formula_does_not_overrule_the_cell_that_a_claim_names() {
    assert_outcomes(
        BUDGET,
        &[
            ("The venue budget has $6,000 left", "wrong $5,200"),
            ("The venue budget has $800 left", "wrong $5,200"),
            ("$6,000 is left for the venue", "wrong $5,200"),
            ("The remaining venue budget is $6,000", "wrong $5,200"),
            ("The venue budget has $5,200 left", "ok"),
            ("The remaining venue budget is $5,200", "ok"),
            ("Most of the $6,000 venue budget is left", "ok"),
            ("The venue has $5,200 left of its $6,000 budget", "ok"),
            ("Travel and printing have $2,510 left", "ok"),
        ],
    );
    assert_outcomes(
        KOREAN_BUDGET,
        &[
            ("인사팀 예산은 1,800만 원이다", "marked 4,500만 원"),
            ("인사팀 예산 잔액은 4,500만 원이다", "marked 2,700만 원"),
            ("인사팀 예산 잔액은 2,700만 원이다", "ok"),
        ],
    );
    assert_outcomes(
        "# 부서별 예산\n| 부서 | 예산 | 집행액 | 집행률 |\n\
         | 홍보팀 | 9,500만 원 | 5,225만 원 | 55% |\n\
         | 인사팀 | 4,500만 원 | 1,800만 원 | 40% |",
        &[("인사팀 예산은 1,800만 원이다", "marked 4,500만 원")],
    );
    assert_outcomes(
        ACCOUNTS,
        &[
            (
                "Total revenue was $429.4 million in 2025",
                "marked $482.6 million",
            ),
            (
                "The change in net income from 2024 to 2025 was $8,982 thousand",
                "ok",
            ),
        ],
    );
}

#[test]
fn a_formula_across_periods_does_not_turn_a_stated_variance_round() {
    assert_outcomes(
        "| Team | Q1 budget | Q1 actual | Q2 budget | Q2 actual | Variance |\n\
         | Sales | $840,000 | $872,300 | $860,000 | $905,100 | 4.6% |\n\
         | Marketing | $410,000 | $388,900 | $455,000 | $431,200 | -5.2% |",
        &[
            ("Marketing came in 5.2% over budget", "marked"),
            ("Marketing came in 5.2% under budget", "ok"),
        ],
    );
    assert_outcomes(
        "| Team | Budget | Actual | Variance |\n\
         | Sales | $840,000 | $812,300 | 3.3% |\n\
         | Marketing | $410,000 | $431,200 | -5.2% |",
        &[("Marketing came in 5.2% over budget", "ok")],
    );
}

#[test]
fn a_count_of_rows_does_not_overrule_a_stated_count() {
    assert_outcomes(
        ACCOUNTS,
        &[
            ("The company operates in 4 countries", "marked"),
            ("The company operates in 3 countries", "marked"),
            ("Revenue comes from 4 regions", "marked"),
            ("Revenue comes from 3 regions", "ok"),
        ],
    );
}

#[test]
fn an_expense_in_brackets_is_claimed_without_them_but_a_loss_is_not() {
    assert_outcomes(
        ACCOUNTS,
        &[
            ("Interest expense was $4.8 million in 2025", "ok"),
            ("Interest expense was $4,820 thousand in 2025", "ok"),
            (
                "Interest expense was $4.2 million in 2025",
                "marked $4.8 million",
            ),
            ("Income before taxes was $7.3 million in 2023", "marked"),
            ("Net income was $9.6 million in 2023", "marked"),
        ],
    );
    assert_eq!(
        outcome_of("Net income was $9.6 million in 2023", ACCOUNTS),
        "wrong -$9.6 million"
    );
}

#[test]
fn initials_name_a_label() {
    assert_outcomes(
        ACCOUNTS,
        &[
            ("R&D expense was $48.7 million in 2025", "ok"),
            ("SG&A was $86.2 million in 2025", "ok"),
            (
                "R&D expense was $86.2 million in 2025",
                "marked $48.7 million",
            ),
        ],
    );
}

#[test]
fn a_figure_alone_on_a_line_belongs_to_its_caption() {
    let cases = [
        ("Customer churn is 96.2%", "marked 4.1%"),
        ("Customer churn is 4.1%", "ok"),
        ("On-time delivery is 96.2%", "ok"),
    ];
    assert_outcomes(
        "# Metrics\n\n96.2%\n\nOn-time delivery\n\n4.1%\n\nCustomer churn",
        &cases,
    );
    assert_outcomes(
        "# Metrics\n\nOn-time delivery\n\n96.2%\n\nCustomer churn\n\n4.1%",
        &cases,
    );
}

#[test]
fn a_dash_or_a_heading_shows_that_a_value_is_misplaced() {
    assert_outcomes(
        ACCOUNTS,
        &[
            ("Restructuring cost $1.3 million in 2024", "doubt —"),
            ("Restructuring cost $1.3 million in 2023", "ok"),
        ],
    );
    assert_outcomes(
        "### Starter\n\n$19/user/month\n\n### Business\n\n$49/user/month\n\n\
         Starter has no phone support.",
        &[
            ("The Starter plan costs $49 per user per month", "doubt $19"),
            ("The Business plan costs $49 per user per month", "ok"),
        ],
    );
}

#[test]
fn a_value_at_another_scale_than_its_cell_gets_the_right_figure() {
    assert_outcomes(
        ACCOUNTS,
        &[
            ("Net income was $45.9 billion", "wrong $45,927,000"),
            (
                "Net income was $459 million in 2025",
                "wrong $45.93 million",
            ),
            (
                "Net income was $4.59 million in 2025",
                "wrong $45.93 million",
            ),
        ],
    );
    assert_outcomes(
        KOREAN_BUDGET,
        &[("마케팅팀 예산은 24억 원이다", "wrong 2.4억 원")],
    );
    assert_outcomes(
        BUDGET,
        &[("The travel budget is $3 million", "doubt $3,000")],
    );
}
