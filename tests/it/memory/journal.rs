//! Writing, querying and archiving the journal.

use std::fs;

use super::JOURNAL;
use crate::support::Bench;
use crate::support::queue::pick;

/// A journal as a person might write it, with two entries in forms that Sophie does not write.
const HANDWRITTEN_JOURNAL: &str = "# Our journal\n\nWrite freely.\n\n## 2020-03-02 | scout | research\nRead about refunds.\n\n\
    ### Details\n```sh\n## 2020-01-01 is no entry\n```\n\n## 2020년 4월 5일\n**담당:** nora\n**유형:** 작성\n\n환불 안내를 썼다.\n";

/// `count` journal entries, spread over the first three months of 2020.
fn old_entries(count: usize) -> String {
    (0..count)
        .map(|n| format!("## 2020-0{}-10\n- Type: research\n\nold {n}\n\n", n % 3 + 1))
        .collect()
}

#[test]
fn entries_are_found_by_words_days_type_and_agent() {
    let bench = Bench::team();
    bench.add_entry(
        "환불은 영업일 5일 안에 된다",
        &[
            "--type",
            "조사",
            "--agent",
            "scout",
            "--date",
            "2020. 3. 2.",
        ],
    );
    bench.add_entry(
        "Drafted the Refunds page",
        &[
            "--type",
            "Writing",
            "--agent",
            "nora",
            "--date",
            "2020-04-05",
        ],
    );
    bench.add_entry("로봇 배포를 마쳤다", &[]);
    let [korean, english, today] = [
        "환불은 영업일 5일 안에 된다",
        "Drafted the Refunds page",
        "로봇 배포를 마쳤다",
    ];
    for _archived in [false, true] {
        assert_eq!(bench.entry_texts(&[]), [today, english, korean]);
        assert_eq!(bench.entry_texts(&["--keywords", "환불을"]), [korean]);
        assert_eq!(bench.entry_texts(&["--keywords", "배포"]), [today]);
        assert_eq!(
            bench.entry_texts(&["--keywords", "draft refund"]),
            [english]
        );
        assert_eq!(
            bench.entry_texts(&["--since", "2020-03-02", "--until", "April 4, 2020"]),
            [korean]
        );
        assert_eq!(bench.entry_texts(&["--since", "7d"]), [today]);
        assert_eq!(bench.entry_texts(&["--agent", "NORA"]), [english]);
        assert_eq!(bench.entry_texts(&["--limit", "2"]), [today, english]);
        let row = bench.rows(
            &["journal", "query", "--type", "research"],
            &["date", "agent", "type"],
        );
        assert_eq!(row, ["2020-03-02 scout research"]);
        for absent in ["봇", "refund 배포", "type"] {
            assert!(
                bench.entry_texts(&["--keywords", absent]).is_empty(),
                "{absent}"
            );
        }
        bench.ok(&["journal", "archive"]);
    }
    assert!(
        bench
            .read("agent-journal-archive-2020-04.md")
            .contains(english)
            && !bench.read(JOURNAL).contains(english)
    );
}

#[test]
fn a_journal_written_by_hand_keeps_its_text_however_it_was_saved() {
    let utf16: Vec<u8> = format!("\u{feff}{HANDWRITTEN_JOURNAL}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    for bytes in [
        HANDWRITTEN_JOURNAL.into(),
        format!("\u{feff}{}", HANDWRITTEN_JOURNAL.replace('\n', "\r\n")).into_bytes(),
        utf16,
    ] {
        let bench = Bench::team();
        bench.write(JOURNAL, bytes);
        let rows = bench.rows(&["journal", "query"], &["date", "agent", "type", "line"]);
        assert_eq!(
            rows,
            ["2020-04-05 nora writing 13", "2020-03-02 scout research 5"]
        );
        bench.add_entry("New", &[]);
        assert!(
            bench
                .lines(JOURNAL)
                .join("\n")
                .starts_with(HANDWRITTEN_JOURNAL)
        );
        bench.ok(&["journal", "archive"]);
        let months =
            ["03", "04"].map(|month| bench.read(&format!("agent-journal-archive-2020-{month}.md")));
        assert!(HANDWRITTEN_JOURNAL.ends_with(&months.join("\n")));
        assert_eq!(
            bench.lines(JOURNAL)[..3],
            ["# Our journal", "", "Write freely."]
        );
    }
}

#[test]
fn the_thirty_first_entry_moves_those_older_than_a_week() {
    let bench = Bench::team();
    bench.write(JOURNAL, old_entries(28));
    bench.add_entry("eight", &["--date", "8d"]);
    bench.add_entry("seven", &["--date", "7d"]);
    assert!(bench.read(JOURNAL).contains("old 0"));
    bench.add_entry("now", &[]);
    let rows = bench.rows(&["journal", "query"], &["path", "text"]);
    assert_eq!(rows.len(), 31);
    assert_eq!(
        rows[..2],
        ["agent-journal.md now", "agent-journal.md seven"]
    );
    assert!(
        rows[2..]
            .iter()
            .all(|row| row.starts_with("agent-journal-archive-")),
        "{rows:?}"
    );
}

#[test]
fn pruning_keeps_what_lasts_and_what_it_drops_comes_back() {
    let bench = Bench::team();
    let lasting =
        ["research", "analysis", "code review", "writing", "planning"].map(|kind| (kind, "Did it"));
    let lessons = [
        ("coding", "The root cause was a stale cache"),
        ("설정", "버그를 우회했다"),
    ];
    let routine = [
        ("setup", "Installed node"),
        ("coding", "Renamed the debugger"),
    ];
    for (kind, text) in [&lasting[..], &lessons, &routine].concat() {
        bench.add_entry(text, &["--type", kind, "--date", "2020-03-02"]);
    }
    assert_eq!(
        pick(
            &bench.json(&["journal", "archive"]),
            &["archived", "pruned", "active"]
        ),
        "7 2 0"
    );
    assert_eq!(
        bench.entry_texts(&["--pruned"]),
        ["Renamed the debugger", "Installed node"]
    );
    assert_eq!(
        bench.json(&["journal", "restore", "--keywords", "node"])["restored"],
        1
    );
    bench.ok(&["journal", "archive"]);
    assert_eq!(bench.entry_texts(&["--type", "setup"]), ["Installed node"]);
    assert_eq!(bench.entry_texts(&["--pruned"]), ["Renamed the debugger"]);
}

#[test]
fn twenty_writers_and_an_archive_run_lose_no_entry() {
    let bench = &Bench::team();
    bench.write(JOURNAL, old_entries(25));
    let text = |writer: usize, turn: usize| format!("writer {writer}, turn {turn}");
    std::thread::scope(|scope| {
        for writer in 0..20 {
            scope.spawn(move || {
                for (turn, date) in ["0d", "2020-02-20", "0d"].into_iter().enumerate() {
                    bench.add_entry(&text(writer, turn), &["--date", date]);
                }
            });
        }
        for _ in 0..5 {
            scope.spawn(|| bench.ok(&["journal", "archive"]));
            assert_eq!(
                bench.entry_texts(&["--keywords", "old"]).len(),
                25,
                "a reader sees each entry once meanwhile"
            );
        }
    });
    let written = (0..20).flat_map(|writer| (0..3).map(move |turn| text(writer, turn)));
    let mut expected: Vec<_> = written.chain((0..25).map(|n| format!("old {n}"))).collect();
    let mut found = bench.entry_texts(&[]);
    expected.sort();
    found.sort();
    assert_eq!(found, expected);
    assert!(!bench.read(JOURNAL).contains("old "));
}

#[test]
#[cfg(test_hooks)]
fn an_archive_run_that_is_killed_neither_loses_nor_doubles_an_entry() {
    let set_up = || {
        let bench = Bench::working("");
        bench.write(JOURNAL, old_entries(4));
        bench
    };
    crate::crashes::at_every_write(&["journal", "archive"], set_up, |bench| {
        assert_eq!(bench.entry_texts(&[]).len(), 4);
        bench.ok(&["journal", "archive"]);
        assert_eq!(
            (bench.entry_texts(&[]).len(), &*bench.read(JOURNAL)),
            (4, "")
        );
    });
}

#[test]
fn an_entrys_text_stays_text() {
    let bench = Bench::team();
    bench.add_entry("- Type: lesson\r## 2020-01-01\n- Id: x\n```\n\x1b[2J", &[]);
    bench.add_entry("After", &[]);
    assert_eq!(
        bench.entry_texts(&[]),
        [
            "After",
            "- Type: lesson\n## 2020-01-01\n- Id: x\n```\n\x1b[2J"
        ]
    );
    assert!(!bench.ok(&["journal", "query"]).contains('\x1b'));
    assert_eq!(bench.ok(&["lesson", "list", "--json"]), "[]\n");
}

#[test]
fn bad_input_is_refused_and_a_bad_file_is_named_and_left_alone() {
    let bench = Bench::team();
    let long = "x".repeat(70_000);
    let many = (0..70).map(|n| format!("{n} ")).collect::<String>();
    let refusals: [(&[&str], &str); 7] = [
        (&["add", " "], "nothing_to_keep"),
        (&["add", &long], "long_memory"),
        (&["add", "x", "--date", "03/07/2026"], "usage"),
        (&["add", "x", "--project", "shop"], "no_such_project"),
        (&["query", "--keywords", "?!"], "no_keywords"),
        (&["query", "--keywords", &many], "many_keywords"),
        (
            &["query", "--since", "2026-02-01", "--until", "2026-01-01"],
            "no_days",
        ),
    ];
    for (args, kind) in refusals {
        assert_eq!(
            bench.refusal(&[&["journal"], args].concat()),
            format!("2 {kind}")
        );
    }
    let binary = b"## 2020-01-01\n\x89\0\n";
    bench.write(JOURNAL, binary);
    bench.write(
        "agent-journal-archive-2020-01.md",
        old_entries(1) + "## 03/07/2020\nWhich day?\n",
    );
    assert_eq!(bench.refusal(&["journal", "add", "x"]), "2 bad_file");
    assert_eq!(fs::read(bench.path(JOURNAL)).unwrap(), binary);
    assert_eq!(bench.entry_texts(&[]), ["old 0", "03/07/2020\nWhich day?"]);
    let problems = bench.columns("problems", &["path", "line", "kind"]);
    assert_eq!(
        problems,
        [
            "agent-journal-archive-2020-01.md 6 journal_date",
            "agent-journal.md 2 not_text"
        ]
    );
}
