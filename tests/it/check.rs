//! `sophie check`: values, citations, confinement and diagnostics.

use serde_json::{Value, json};
use unicode_normalization::UnicodeNormalization;

use crate::support::Bench;

/// The source that most pages cite. Line 3 has 340, and line 7 has 18%.
pub const NOTES: &str = "# Support review\n\nTickets fell to 340 in May.\nMany calls after sign-up ask about refunds.\n\n\nRefunds are 18% of tickets.\n";

/// Makes a bench that has `NOTES` in `notes.md`.
pub fn bench() -> Bench {
    let bench = Bench::new();
    bench.write("notes.md", NOTES);
    bench
}

/// Returns the report on `page`, and asserts that the exit status agrees with it.
#[track_caller]
pub fn check(bench: &Bench, page: impl AsRef<[u8]>, flags: &[&str]) -> Value {
    bench.write("page.md", page);
    let ran = bench.run(&[&["check", "page.md", "--json"], flags].concat());
    let report: Value = serde_json::from_str(&ran.stdout).unwrap_or_else(|_| panic!("{ran:?}"));
    assert_eq!(ran.code, i32::from(report["result"] != "pass"), "{report}");
    report
}

/// Returns the report on `page` without the format stage.
#[track_caller]
fn check_evidence(bench: &Bench, page: &str) -> Value {
    check(bench, page, &["--evidence-only"])
}

/// Returns the result and then the kind of every finding, such as `rework missing`.
pub fn outcome(report: &Value) -> String {
    let mut findings: Vec<&Value> = report["format"].as_array().unwrap().iter().collect();
    for claim in report["claims"].as_array().unwrap() {
        findings.extend(claim["findings"].as_array().unwrap());
    }

    let mut words = vec![report["result"].as_str().unwrap()];
    for finding in findings {
        let kind = finding["why"].as_str().or(finding["kind"].as_str());
        words.push(kind.unwrap());
    }
    words.join(" ")
}

#[test]
fn values_are_compared_and_not_strings() {
    let rows = include_str!("../cases/claims.tsv")
        .lines()
        .filter(|row| row.contains('\t'));
    let cases: Vec<Vec<&str>> = rows.map(|row| row.split('\t').collect()).collect();
    let page: String = cases
        .iter()
        .zip(1..)
        .map(|(case, line)| format!("- {} ← source.txt:{line}\n", case[0]))
        .collect();
    let source: String = cases.iter().map(|case| format!("{}\n", case[1])).collect();
    let bench = Bench::new();
    for (page, source) in [
        (page.clone(), source.nfd().collect()),
        (page.nfd().collect(), source.clone()),
        (page, source),
    ] {
        bench.write("source.txt", source);
        let report = check_evidence(&bench, &page);
        let claims = report["claims"].as_array().unwrap();
        assert_eq!(claims.len(), cases.len());
        let mut wrong = String::new();
        for (case, claim) in cases.iter().zip(claims) {
            let missing: Vec<&str> = case
                .get(2)
                .map_or(Vec::new(), |values| values.split(" ; ").collect());
            let is_right = claim["missing"] == json!(missing)
                && (claim["status"] == "unsupported") != missing.is_empty();
            if !is_right {
                wrong += &format!("{case:?}: {}\n", claim["missing"]);
            }
        }
        assert!(wrong.is_empty(), "{wrong}");
    }
}

#[test]
fn a_missing_file_a_bad_line_and_an_absent_number_each_fail() {
    let bench = bench();
    for (claim, expected, next) in [
        (
            "Calls are up ← gone.md:4",
            "rework missing",
            "cite a line of one of the task's inputs in place of gone.md",
        ),
        (
            "Calls are up ← notes.md:8",
            "rework no_such_line",
            "cite the line of notes.md that supports the claim",
        ),
        (
            "60% of calls are refunds ← notes.md:4",
            "rework missing",
            "correct 60%, or cite the line that holds it or what it is computed from",
        ),
    ] {
        let report = check_evidence(&bench, claim);
        assert_eq!(
            (outcome(&report).as_str(), &report["next_action"]),
            (expected, &json!(next))
        );
    }
}

#[test]
fn a_citation_must_lead_to_text() {
    let bench = bench();
    bench.write("folder.md/file", "");
    bench.write("binary.txt", b"\x89\0\n");
    for (citation, expected) in [
        ("notes.md:5-6", "rework blank"),
        ("notes.md:0", "rework no_such_line"),
        ("notes.md:3-99999999999999999999999", "rework no_such_line"),
        ("notes.md", "rework no_line"),
        ("folder.md:1", "rework not_a_file"),
        ("binary.txt:1", "rework not_text"),
        ("page.md:1", "rework own_output"),
        ("my own memory", "rework nothing_cited"),
    ] {
        assert_eq!(
            outcome(&check_evidence(
                &bench,
                &format!("- Tickets fell ← {citation}\n")
            )),
            expected,
            "{citation}"
        );
    }
}

#[test]
fn every_form_of_citation_is_followed() {
    let bench = bench();
    for name in ["docs/회의 기록.md", "Makefile", "data.abc", "plan (v2).md"] {
        bench.write(name, NOTES);
    }
    bench.write(&"자료.md".nfd().collect::<String>(), NOTES);
    for form in [
        "N ← notes.md:3",
        "N <- ./notes.md:1-4",
        "N ← notes.md:1,3",
        "N ← notes.md:1, 3",
        "N ← notes.md:1, notes.md:3 (the review of 2025)",
        "N ← `notes.md`:3",
        "N ← notes.md: 3",
        "N ← notes.md#L3-L4",
        "N ← notes.md (line 3)",
        "N ← notes.md 3행",
        "N ← docs/회의 기록.md:3",
        "N ← plan (v2).md:3",
        "N ← 자료.md:3",
        "N ← Makefile:3",
        "N ← data.abc:3",
        "N\n  ← notes.md:3",
        "- N\n  - Source: notes.md:3",
        "N (`notes.md:3`). It was 7 before.",
        "It was 7 before. N. (notes.md:3) It is 9 now.",
        "N [notes.md:3]",
        "N (see notes.md:3:14)",
        "N ([notes](docs/회의%20기록.md#L3))",
        "N [notes.md:3](notes.md#L3)",
        "[N](notes.md#L3)",
        "N (`docs/회의 기록.md:3`)",
        "notes.md:3에 따르면 N",
        "notes.md:3 — N",
        "| # | Claim | Source |\n|---|---|---|\n| 1 | N | notes.md:3 |",
        "N\nin the month (notes.md:3).",
        "> N (notes.md:3)",
        "Refunds are 18% ← notes.md:7; N ← notes.md:3",
    ] {
        let right = check_evidence(&bench, &form.replace('N', "Tickets fell to 340"));
        assert_eq!(outcome(&right), "pass", "{form}: {right}");
        let wrong = check_evidence(&bench, &form.replace('N', "Tickets fell to 350"));
        assert_eq!(
            wrong["next_action"],
            "correct 350, or cite the line that holds it or what it is computed from",
            "{form}: {wrong}"
        );
    }
}

#[test]
fn ordinary_prose_and_code_cite_nothing() {
    let bench = bench();
    bench.write("api/readme", "");
    let prose = "At 12:30 the ratio 3:1 held on localhost:8080, api:3000, db.internal:5432 and example.org:443.\n\
                 Use redis:7 or python:3.12, as John 3:16 says; x <- 5. notes.md: 3 pages.\n\n\
                 ```\nerror at main.rs:99 ← gone.md:4\n```\n\n    panic at lib.rs:7\n\n<!-- old ← gone.md:1 -->\n";
    let report = check_evidence(
        &bench,
        &format!("---\nrequest_id: a.md:1\n---\n{prose}\nTickets fell to 340 (notes.md:3).\n"),
    );
    assert_eq!(outcome(&report), "pass", "{report}");
    assert_eq!(report["claims"].as_array().unwrap().len(), 1);
}

#[test]
fn no_citation_leaves_the_folder() {
    let bench = bench();
    let secret = bench.home().join("secret.md");
    std::fs::write(&secret, "The code is 4711.\n").unwrap();
    std::os::unix::fs::symlink(&secret, bench.path("link.md")).unwrap();
    std::os::unix::fs::symlink(bench.home(), bench.path("up")).unwrap();
    for path in [
        "../secret.md",
        "link.md",
        "up/secret.md",
        "secret.md",
        secret.to_str().unwrap(),
    ] {
        let report = check_evidence(
            &bench,
            &format!("- Input: ../secret.md\n\nThe code ← {path}:1\n"),
        );
        assert_eq!(outcome(&report), "rework outside", "{path}");
        assert!(!report.to_string().contains("4711"));
    }
}

#[test]
fn a_pipe_and_an_oversized_file_are_refused_unread() {
    let bench = bench();
    assert!(
        std::process::Command::new("mkfifo")
            .arg(bench.path("pipe.txt"))
            .status()
            .unwrap()
            .success()
    );
    std::fs::File::create(bench.path("huge.txt"))
        .unwrap()
        .set_len(1 << 30)
        .unwrap();
    bench.write("wide.txt", "word ".repeat(250_000));
    assert_eq!(
        outcome(&check_evidence(
            &bench,
            "A ← pipe.txt:1\nB ← huge.txt:1\nC ← wide.txt:1"
        )),
        "rework not_a_file unopened too_wide"
    );
    assert_eq!(bench.fails(&["check", "huge.txt"]), (2, "bad_file".into()));
    assert_eq!(bench.fails(&["check", "pipe.txt"]), (2, "no_page".into()));
    assert_eq!(bench.fails(&["check", "absent.md"]), (2, "no_page".into()));
}

#[test]
fn a_pass_says_how_much_was_checked() {
    let page = "Tickets fell to 340 ← notes.md:3\nThere were 340 tickets ← notes.md:3\nThe office moved downtown ← notes.md:4\n\
                Rivals grew 70% ← https://example.com/report\nRivals grew 70% ([report](https://example.com/report#L3)).\n";
    let report = check_evidence(&bench(), page);
    let statuses: Vec<_> = report["claims"]
        .as_array()
        .unwrap()
        .iter()
        .map(|claim| &claim["status"])
        .collect();
    assert_eq!(
        statuses,
        [
            "literal",
            "wording-only",
            "weak",
            "not-checked",
            "not-checked"
        ]
    );
    assert_eq!(
        (
            outcome(&report).as_str(),
            report["risks"].as_array().unwrap().len()
        ),
        ("pass weak url url", 2)
    );
}

#[test]
fn a_title_a_distant_year_and_a_bare_number_only_warn() {
    let bench = Bench::new();
    bench.write(
        "a.md",
        "Plan for 2026\nThe report is due on July 3.\nfee: 500\n",
    );
    let page = "The report \"State of Play\" is due ← a.md:2\nIt is due on 2026-07-03 ← a.md:1-2\nThe fee is $500 ← a.md:3\n";
    assert_eq!(
        outcome(&check_evidence(&bench, page)),
        "pass name_not_found date_apart no_unit"
    );
}

#[test]
fn a_comma_in_a_csv_file_parts_two_numbers() {
    let bench = Bench::new();
    bench.write("a.csv", "id,opened,closed,cost\n1,340,120,\"2,500\"\n");
    assert_eq!(
        outcome(&check_evidence(
            &bench,
            "340 opened and 120 closed for 2500 ← a.csv:2"
        )),
        "pass"
    );
    assert_eq!(
        outcome(&check_evidence(&bench, "1,340,120 opened ← a.csv:2")),
        "rework missing"
    );
}

#[test]
fn the_record_marks_each_value_on_both_sides_even_in_a_long_line() {
    let bench = Bench::new();
    bench.write(
        "a.md",
        format!("{0}예산은 **3천만 원**이다. {0}", "가나다 ".repeat(5000)),
    );
    let report = check_evidence(&bench, "예산은 30,000,000원이고 5명이 쓴다 ← a.md:1");
    let claim = &report["claims"][0];
    let part = |text: &Value, range: &Value| {
        text.as_str().unwrap()
            [range["start"].as_u64().unwrap() as usize..range["end"].as_u64().unwrap() as usize]
            .to_owned()
    };
    let values = claim["values"]
        .as_array()
        .unwrap()
        .iter()
        .map(|value| (part(&claim["text"], &value["range"]), value["held"] == true));
    assert_eq!(
        values.collect::<Vec<_>>(),
        [("30,000,000원".to_owned(), true), ("5명".to_owned(), false)]
    );
    let kept = &claim["evidence"][0]["kept"][0];
    assert_eq!(part(&kept["text"], &kept["marks"][0]), "3천만 원");
    assert!(kept["text"].as_str().unwrap().chars().count() < 500);
}

#[test]
fn diagnostics_point_at_the_value_and_say_where_it_is() {
    let bench = bench();
    bench.write(
        "page.md",
        "# Brief\n\n- 문의\x1b의 60%가 환불 ← notes.md:4\n- Refunds are 18% of 340 ← notes.md:3\n",
    );
    let expected = "\
page.md:3: error: 60% is not on line 4, nor anywhere in this file
    3 | 문의␛의 60%가 환불
      |         ^^^
      ← notes.md:4
    4 | Many calls after sign-up ask about refunds.
      = fix: correct 60%, or cite the line that holds it or what it is computed from

page.md:4: error: 18% is not on line 3; it is on line 7 of notes.md
    4 | Refunds are 18% of 340
      |             ^^^
      ← notes.md:3
    3 | Tickets fell to 340 in May.
      |                 ---
      = fix: cite notes.md:7 for 18% if that line supports the claim, or correct the value

rework: 2 claims: 2 wrong
next: correct 60%, or cite the line that holds it or what it is computed from
";
    let ran = bench.run(&["check", "page.md", "--evidence-only"]);
    assert_eq!((ran.code, ran.stdout.as_str()), (1, expected));
    let korean = bench
        .run(&["check", "page.md", "--evidence-only", "--lang", "ko"])
        .stdout;
    assert!(
        korean.ends_with("다음: 60%: 값을 바로잡거나, 근거 줄 또는 계산에 쓴 줄을 다세요\n"),
        "{korean}"
    );
}

#[test]
fn a_misplaced_value_is_found_in_a_large_file() {
    let bench = bench();
    let filler = "Nothing happened on 2026-01-05, in 7 of 19 regions.\n".repeat(10_000);
    bench.write(
        "log.txt",
        format!("{filler}예산 1,250만 원\nJuly 3, 2026\nOPS-212\nWe will ship it\n"),
    );
    for (claim, line) in [
        ("12500000원", 10_001),
        ("2026-07-03", 10_002),
        ("OPS-212", 10_003),
        ("She said “we will ship it”", 10_004),
    ] {
        let report = check_evidence(&bench, &format!("{claim} ← log.txt:1"));
        assert_eq!(
            report["claims"][0]["findings"][0]["elsewhere"]["line"], line,
            "{report}"
        );
    }
}

#[test]
fn a_value_is_read_through_a_spreadsheets_separators_and_a_logs_colours() {
    let bench = bench();
    for (name, line) in [
        ("a.tsv", "May\t1340\t12.5%"),
        ("b.csv", "May;1340;12,5%"),
        (
            "c.log",
            "\u{1b}[1;32m1340\u{1b}[0m opened, \u{1b}[31m12.5\u{1b}[0m%",
        ),
    ] {
        bench.write(name, line);
        let report = check_evidence(&bench, &format!("1,340 opened, 12.5% or 5% ← {name}:1"));
        assert_eq!(report["claims"][0]["missing"], json!(["5%"]), "{name}");
    }
}
