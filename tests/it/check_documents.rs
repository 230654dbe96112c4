//! `sophie check --against`, which checks a deliverable's values, arithmetic and wording against
//! its sources.

use serde_json::{Value, json};

use crate::check::{check, outcome};
use crate::support::Bench;

/// A source table. Q2 revenue adds up to 129,500.
const SALES: &str = "quarter,region,orders,revenue_usd\nQ1,North,400,60000\nQ1,South,500,50000\nQ2,North,440,74500\nQ2,South,520,55000\n";
/// Meeting notes that serve as a source.
const NOTES: &str = "Acme review, 2 June 2025\n- ERP is excluded\n- kickoff 9 June, launch 21 July\n- survey: 251 of 412 said yes\n\
                     - seats $24 per user per month, we have 8 users\n- Dana to send the quote, by 13 June\n- ask Robin about parking\n";

/// Makes a bench that has `SALES` and `NOTES` in the folder `in`.
fn bench_with_sources() -> Bench {
    let bench = Bench::new();
    bench.write("in/sales.csv", SALES);
    bench.write("in/notes.md", NOTES);
    bench
}

/// Returns the report on `text`, checked against the folder `in`.
#[track_caller]
fn check_document(bench: &Bench, text: &str) -> Value {
    check(bench, text, &["--against", "in"])
}

/// Checks a document of one sentence, and returns its only claim.
#[track_caller]
fn check_sentence(bench: &Bench, sentence: &str) -> Value {
    let report = check_document(bench, sentence);
    let [claim] = &report["claims"].as_array().unwrap()[..] else {
        panic!("{sentence}: {report}")
    };
    claim.clone()
}

/// Returns the line of each claim that is marked as wrong or in doubt.
fn marked_lines(report: &Value) -> Vec<u64> {
    let marked = report["claims"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|claim| claim["mark"] != "ok");
    marked
        .map(|claim| claim["line"].as_u64().unwrap())
        .collect()
}

#[test]
fn a_result_is_recomputed_by_the_operation_that_its_words_name() {
    let bench = bench_with_sources();
    for (sentence, right, wrong, formula) in [
        (
            "Q2 revenue was $N in total.",
            "129,500",
            "128,500",
            "74,500 + 55,000",
        ),
        (
            "North revenue rose by $N in Q2.",
            "14,500",
            "15,400",
            "74,500 - 60,000",
        ),
        (
            "North revenue grew N% in Q2.",
            "24.2",
            "19.5",
            "(74,500 - 60,000) / 60,000",
        ),
        ("About N% said yes in the survey.", "61", "66", "251 / 412"),
        (
            "Average Q1 revenue was $N.",
            "55,000",
            "56,000",
            "(60,000 + 50,000) / 2",
        ),
        (
            "Seats for our 8 users cost $N a month.",
            "192",
            "182",
            "24 * 8",
        ),
        (
            "The launch is N days after the kickoff.",
            "42",
            "35",
            "21 July - 9 June",
        ),
    ] {
        let checked = check_sentence(
            &bench,
            &sentence
                .replace('N', right)
                .replace(&format!("{right}orth"), "North"),
        );
        assert_eq!(
            [&checked["mark"], &checked["formula"]],
            ["ok", formula],
            "{checked}"
        );
        let slipped = check_sentence(
            &bench,
            &sentence
                .replace('N', wrong)
                .replace(&format!("{wrong}orth"), "North"),
        );
        assert_ne!(slipped["mark"], "ok", "{slipped}");
    }
}

#[test]
fn a_wrong_total_is_sent_back_with_the_right_one() {
    let bench = bench_with_sources();
    for text in [
        "Q2 revenue was $128,500 in total.",
        "| Region | Q2 |\n|---|---|\n| North | $74,500 |\n| South | $55,000 |\n| Total | $128,500 |",
        "Q2 revenue was $128,500 = 74,500 + 55,000.",
    ] {
        let report = check_document(&bench, text);
        assert_eq!(outcome(&report), "rework miscalculated", "{text}");
        let claim = report["claims"].as_array().unwrap().last().unwrap();
        assert_eq!(
            [
                &claim["mark"],
                &claim["meaning"],
                &claim["findings"][0]["right"]
            ],
            ["wrong", "contradicted", "$129,500"]
        );
    }
}

#[test]
fn a_written_formula_is_used_and_its_operands_need_a_source() {
    let bench = bench_with_sources();
    let right = check_sentence(&bench, "Growth was 17.7% = (129.5 - 110) / 110.");
    assert_eq!(
        (&right["formula"], &right["values"][0]["held"]),
        (&json!("(129.5 - 110) / 110"), &json!(true))
    );
    assert_eq!(
        check_sentence(&bench, "A year costs $2,304 (8 × $24 × 12).")["mark"],
        "ok"
    );
    assert_eq!(
        check_sentence(&bench, "A year costs 8 × $24 × 12 = $2,404.")["mark"],
        "wrong"
    );
    assert_eq!(
        check_sentence(&bench, "A year costs 8 × $26 × 12 = $2,496.")["missing"],
        json!(["$26"])
    );
}

#[test]
fn a_checked_result_and_the_request_feed_other_results() {
    let bench = bench_with_sources();
    let text = "Q2 revenue was $129,500 in total.\nThat is 92.5% of the target.\n";
    let with_request = check(
        &bench,
        text,
        &[
            "--against",
            "in",
            "--request",
            "Our Q2 target was $140,000.",
        ],
    );
    assert_eq!(with_request["claims"][1]["formula"], "129,500 / 140,000");
    assert_eq!(marked_lines(&check_document(&bench, text)), [2]);
}

#[test]
fn a_column_keeps_the_formula_of_its_other_rows() {
    let bench = Bench::new();
    bench.write(
        "in/a.csv",
        "항목,예산(천원),집행(천원)\n인건비,96000,91200\n광고비,24000,30600\n외주비,18000,20700\n출장비,5000,3400\n",
    );
    let table = "| 항목 | 예산(만 원) | 집행(만 원) | 차이율 |\n|---|---|---|---|\n| 인건비 | 9,600 | 9,120 | -5.0% |\n\
                 | 광고비 | 2,400 | 3,060 | +27.5% |\n| 외주비 | 1,800 | 2,070 | +15.0% |\n| 출장비 | 500 | 340 | -32.0% |\n";
    assert_eq!(outcome(&check_document(&bench, table)), "pass");
    let report = check_document(&bench, &table.replace("+27.5%", "+21.6%"));
    assert_eq!(
        (
            marked_lines(&report),
            &report["claims"][1]["findings"][0]["right"]
        ),
        (vec![4], &json!("+27.5%"))
    );
}

#[test]
fn a_value_must_belong_to_the_row_column_and_period_that_the_claim_names() {
    let bench = bench_with_sources();
    assert_eq!(
        check_sentence(&bench, "North had 440 orders in Q2.")["mark"],
        "ok"
    );
    for (sentence, right) in [
        ("North had 520 orders in Q2.", "440"),
        ("North had 400 orders in Q2.", "440"),
        ("The launch is on 9 June.", "21 July"),
    ] {
        let finding = &check_sentence(&bench, sentence)["findings"][0];
        assert_eq!(
            [&finding["kind"], &finding["right"]],
            ["misplaced", right],
            "{sentence}"
        );
    }
    // The header is read although it is not cited, and so is the row that was meant.
    let cited = check(
        &bench,
        "North had 520 orders in Q2 ← in/sales.csv:5",
        &["--evidence-only"],
    );
    assert_eq!(outcome(&cited), "rework misplaced");
}

#[test]
fn a_unit_line_scales_a_table_that_is_cited_without_it() {
    let bench = Bench::new();
    bench.write("a.md", "(단위: 백만 원)\n\n| 구분 | 2025Q2 | 2025Q3 |\n|---|---|---|\n| 매출 | 1,100 | 1,200 |\n| 영업이익 | 80 | △120 |\n");
    let result = |claim: &str| outcome(&check(&bench, claim, &["--evidence-only"]));
    assert_eq!(result("3분기 매출은 12억 원이다 ← a.md:5"), "pass");
    assert_eq!(
        result("3분기 영업이익은 -1억 2,000만 원이다 ← a.md:6"),
        "pass"
    );
    assert_eq!(
        check(
            &bench,
            "3분기 영업손실은 1억 2,000만 원이다 ← a.md:6",
            &["--evidence-only"]
        )["claims"][0]["mark"],
        "ok"
    );
    assert_eq!(
        result("3분기 매출은 11억 원이다 ← a.md:5"),
        "rework misplaced"
    );
    assert_ne!(result("3분기 매출은 1,200원이다 ← a.md:5"), "pass");
}

#[test]
fn a_negative_cell_holds_a_loss_and_no_profit() {
    let bench = Bench::new();
    for cell in ["(150)", "$(150)", "-150", "△150"] {
        bench.write("in/a.md", format!("(in millions)\n\n| Item | 2024 | 2025 |\n|---|---|---|\n| Sales | 1,100 | 1,300 |\n| Net income | 35 | {cell} |\n"));
        for (sentence, is_right) in [
            ("Net income was -$150 million in 2025.", true),
            ("The net loss was $150 million in 2025.", true),
            ("Net income was $150 million in 2025.", false),
        ] {
            assert_eq!(
                check_sentence(&bench, sentence)["mark"] == "ok",
                is_right,
                "{sentence} {cell}"
            );
        }
    }
}

#[test]
fn a_formula_does_not_excuse_a_value_from_the_wrong_place_or_a_wrong_direction() {
    let bench = Bench::new();
    bench.write("in/teams.md", "| 팀 | 4월 접수 | 5월 접수 |\n|---|---|---|\n| 결제 | 800 | 720 |\n| 환불 | 500 | 580 |\n\n- 외주비 4월 1,850만원, 5월 2,120만원 (부가세 별도)\n");
    bench.write("in/ops.log", "14:12 deploy started\n14:17 pool exhausted (max 50 connections)\n15:11 refunds: EU $4,310, US $7,925\n15:20 pool max raised to 120 connections\n");
    for (right, wrong) in [
        (
            "결제팀 접수는 80건 감소했다.",
            "결제팀 접수는 80건 증가했다.",
        ),
        (
            "5월 외주비는 2,120만원으로 전월보다 270만원 늘었다.",
            "5월 외주비는 1,850만원으로 전월보다 270만원 늘었다.",
        ),
        ("US refunds were $7,925.", "US refunds were $4,310."),
        (
            "The pool was raised from 50 to 120 connections.",
            "The pool was raised from 120 to 50 connections.",
        ),
    ] {
        assert_eq!(check_sentence(&bench, right)["mark"], "ok", "{right}");
        assert_ne!(check_sentence(&bench, wrong)["mark"], "ok", "{wrong}");
    }
    // No source gives the rate of the tax, so the figure can be neither proved nor refuted.
    assert_eq!(
        check_sentence(&bench, "부가세를 포함하면 5월 외주비는 2,332만원이다.")["mark"],
        "doubt"
    );
}

#[test]
fn notes_hold_their_values_as_people_jot_them() {
    let bench = Bench::new();
    for (source, claim) in [
        ("주간회의 26.1.6 화", "2026년 1월 6일에 회의했다"),
        ("점장회의 25.9.8(월)", "9월 8일에 회의했다"),
        ("committee, 7pm-8.25", "The committee rose at 8:25 pm"),
        ("객실 180,000 x 2박", "객실 요금은 180,000원이다"),
        (
            "comments - 13x bit rushed",
            "Thirteen people found it rushed",
        ),
        ("contract price 360k fixed", "The price is $360,000"),
        ("건강검진 5/12(화)~13(수)", "Health checks end on May 13"),
        ("course, 3 + 10 Oct", "The course was on 3 and 10 October"),
        ("0610 changeover", "The changeover was at 6:10 a.m."),
        ("도시락 14,000", "도시락은 1인 14,000원이다"),
        ("app v3.8 ships", "3.8 버전이 나온다"),
        (
            "예산 (6월말 기준; 단위 천원)\n보조금 5000 신청함",
            "보조금 500만 원을 신청했다",
        ),
        (
            "회의\n* 2월 재등록\n새벽반 102명",
            "2월 재등록은 새벽반이 102명이다",
        ),
        (
            "(단위: 천 원)\n|항목|예산|\n|-|-|\n|홍보|1000|\n|시설보수|3000|",
            "시설보수 예산은 300만 원이다",
        ),
        (
            "line,budget,actual\nRoof,22,20\nPlumbing,48,60",
            "Plumbing ran 25% over because of the slab",
        ),
        (
            "item,rev_spring24\nKids,18000\nRoad,96000",
            "Road made 96,000 in spring 2024",
        ),
    ] {
        bench.write("source.md", source);
        let cited = format!("{claim} ← source.md:{}", source.lines().count());
        let report = check(&bench, &cited, &["--evidence-only"]);
        assert_eq!(report["claims"][0]["mark"], "ok", "{claim}: {report}");
    }
}

#[test]
fn a_slip_is_not_excused_by_a_formula_that_its_words_do_not_name() {
    let bench = Bench::new();
    bench.write(
        "in/move.md",
        "Office move\nnew building: 22 parking spaces, 48 bike racks\nlandlord may give us 10 more spaces\n",
    );
    bench.write("in/pets.md", "사료 설문\n강아지 400 / 고양이 240\n");
    bench.write(
        "in/show.md",
        "Autumn show\ncosts: transport 14,200, cases 9,500, insurance 3,800\n3 schools booked\n",
    );
    for (right, wrong) in [
        (
            "The new building has 48 bike racks.",
            "The new building has 58 bike racks.",
        ),
        (
            "강아지 보호자 400명, 고양이 보호자 240명이 답했다.",
            "강아지 보호자 240명, 고양이 보호자 400명이 답했다.",
        ),
        (
            "Costs come to £27,500: transport (£14,200), cases (£9,500) and insurance (£3,800).",
            "Costs come to £28,500: transport (£14,200), cases (£9,500) and insurance (£3,800).",
        ),
    ] {
        assert_eq!(check_sentence(&bench, right)["mark"], "ok", "{right}");
        assert_ne!(check_sentence(&bench, wrong)["mark"], "ok", "{wrong}");
    }
}

#[test]
fn a_task_given_to_another_person_is_a_doubt() {
    let bench = Bench::new();
    for (source, right, other, sentence) in [
        (
            "참석 민서 실장, 도윤쌤\n전화 안내는 도윤 4/13부터\n채용공고는 민서 4/15까지",
            "민서",
            "도윤",
            "채용 공고는 NAME 담당이며 4월 15일까지다.",
        ),
        (
            "[수아] 랙 설치 끝\n[준혁] 스캐너 세팅 10/20까지 합니다",
            "준혁",
            "수아",
            "스캐너 세팅은 10월 20일까지 처리(NAME)",
        ),
        (
            "Keiko: lab letters by Nov 20\nDev: captions on help videos by Nov 13",
            "Dev",
            "Keiko",
            "NAME will caption the help videos by November 13.",
        ),
    ] {
        bench.write("in/notes.md", format!("Notes\n{source}\n"));
        assert_eq!(
            check_sentence(&bench, &sentence.replace("NAME", right))["mark"],
            "ok",
            "{sentence}"
        );
        assert_eq!(
            check_sentence(&bench, &sentence.replace("NAME", other))["findings"][0]["kind"],
            "other_name",
            "{sentence}"
        );
    }
}

#[test]
fn a_denial_in_other_words_is_no_opposite() {
    let bench = Bench::new();
    for (source, sentence) in [
        ("dont pack monitors", "Do not pack your monitors."),
        (
            "bike shed - not replacing this yr",
            "The bike shed will not be replaced this year.",
        ),
        (
            "fix: crash opening the map in a minecart",
            "Opening the map in a minecart no longer crashes.",
        ),
        (
            "야간조는 이번 조사에서 빠짐",
            "야간조는 조사에 포함되지 않았습니다.",
        ),
    ] {
        bench.write("in/notes.md", format!("Notes\n{source}\n"));
        assert_eq!(check_sentence(&bench, sentence)["mark"], "ok", "{sentence}");
    }
}

#[test]
fn a_wrapped_sentence_is_one_claim() {
    let text = "The survey is done. Of the 412 who were asked, the number that said yes came to 251.\nKickoff is near. ERP is\nexcluded.";
    assert_eq!(
        check_document(&bench_with_sources(), text)["claims"]
            .as_array()
            .unwrap()
            .last()
            .unwrap()["text"],
        "ERP is excluded."
    );
}

#[test]
fn a_cited_line_with_no_figures_gives_no_price() {
    assert_eq!(
        outcome(&check(
            &bench_with_sources(),
            "The workshop costs $7,750 ← in/notes.md:2",
            &["--evidence-only"]
        )),
        "rework missing"
    );
}

#[test]
fn a_csv_file_reads_the_same_however_it_was_saved() {
    let bench = Bench::new();
    let quoted: String = SALES
        .lines()
        .map(|row| format!("\"{}\"\r\n", row.replace(',', "\",\"")))
        .collect();
    for csv in [
        format!("\u{feff}{quoted}"),
        SALES.replace(',', ";"),
        SALES.replace(',', "\t"),
        format!("Sales export,,,\n\n{SALES}# net of returns, before tax\n"),
        SALES.replace("South", "\"South, and\nthe islands\""),
    ] {
        bench.write("in/sales.csv", &csv);
        let report = check_document(
            &bench,
            "North had 440 orders in Q2.\nQ2 revenue was $129,500 in total.\nNorth had 520 orders in Q1.",
        );
        assert_eq!(marked_lines(&report), [3], "{csv}: {report}");
    }
}

#[test]
fn a_long_table_is_added_up_whole_and_its_rows_are_found() {
    let bench = Bench::new();
    let row = |id: u64| {
        format!(
            "A-{id},{},{}\n",
            ["Seoul", "Busan"][id as usize % 2],
            100 + id % 7
        )
    };
    bench.write(
        "in/orders.csv",
        format!(
            "order,city,amount\n{}",
            (0..7000).map(row).collect::<String>()
        ),
    );
    let text = "The total amount was 721,000.\nThe total amount for Busan was 360,500.\nOrder A-4242 had an amount of 100.\n";
    assert_eq!(outcome(&check_document(&bench, text)), "pass");
    let slipped = text
        .replace("721,", "712,")
        .replace("360,", "306,")
        .replace("of 100", "of 103");
    assert_eq!(marked_lines(&check_document(&bench, &slipped)), [1, 2, 3]);
}

#[test]
fn only_what_is_word_for_word_is_confirmed_and_an_opposite_is_a_doubt() {
    let bench = bench_with_sources();
    for (sentence, mark, meaning) in [
        ("ERP is excluded.", "ok", "confirmed"),
        ("ERP is not included.", "ok", "not-checked"),
        ("ERP is included.", "doubt", "not-checked"),
        ("ERP is not excluded.", "doubt", "not-checked"),
        ("North had 440 orders in Q2.", "ok", "not-checked"),
        ("North revenue fell 24.2% in Q2.", "doubt", "not-checked"),
    ] {
        let claim = check_sentence(&bench, sentence);
        assert_eq!(
            [&claim["mark"], &claim["meaning"]],
            [mark, meaning],
            "{claim}"
        );
    }
    bench.write(
        "page.md",
        "ERP is excluded.\nNorth had 440 orders in Q2.\nERP is included.\n",
    );
    let stdout = bench.ok(&["check", "page.md", "--against", "in"]);
    assert!(
        stdout.contains(
            "pass: 3 claims: 1 in doubt · 1 confirmed · 1 values match, meaning not checked"
        ),
        "{stdout}"
    );
}

#[test]
fn a_claim_in_the_other_language_is_not_called_weak() {
    let claim = &check(
        &bench_with_sources(),
        "주차는 담당자에게 물어본다 ← in/notes.md:7",
        &["--evidence-only"],
    )["claims"][0];
    assert_eq!([&claim["status"], &claim["mark"]], ["not-checked", "ok"]);
}

#[test]
fn headings_and_advice_are_no_claims_and_a_value_with_no_source_is_a_doubt() {
    let bench = bench_with_sources();
    let text = "# Proposal v1\n\nHere is our plan:\n\nWe recommend starting soon.\nThe workshop is priced at $7,750.\n\n```sh\nsleep 99\n```\n";
    let report = check_document(&bench, text);
    let [claim] = &report["claims"].as_array().unwrap()[..] else {
        panic!("{report}")
    };
    assert_eq!(
        json!([
            report["result"],
            claim["file"],
            claim["line"],
            claim["mark"]
        ]),
        json!(["pass", "page.md", 6, "doubt"])
    );
    assert_eq!(
        marked_lines(&check_document(&bench, "# What 421 people told us\n")),
        [1]
    );
}

#[test]
fn the_lines_that_were_found_are_shown_and_are_not_the_writers_citations() {
    let claim = check_sentence(&bench_with_sources(), "North had 440 orders in Q2.");
    assert_eq!(
        json!([
            claim["citations"],
            claim["evidence"][0]["written"],
            claim["evidence"][0]["found"]
        ]),
        json!([[], "in/sales.csv:1,4", true])
    );
}

#[test]
fn a_source_that_cannot_be_used_is_refused_with_its_cause() {
    let bench = bench_with_sources();
    bench.write("page.md", "ERP is excluded.");
    bench.write("scan.bin", b"\x89\0");
    bench.write("old/sales.csv", b"\x89\0");
    for source in ["gone.md", "scan.bin", "page.md", "old"] {
        assert_eq!(
            bench.fails(&["check", "page.md", "--against", source]),
            (2, "bad_source".into()),
            "{source}"
        );
    }
}
