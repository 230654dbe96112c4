//! A snapshot of each screen, in both languages, on the demo's files while nothing runs.

use super::{LARGE, SMALL};
use crate::support::Bench;
use crate::support::terminal::{Output, Terminal};

/// Each screen's name, the keys that open it, and a text that it then shows in English and Korean.
const SCREENS: [(&str, &str, [&str; 2]); 21] = [
    ("triage", "", ["49⟦→ 58⟧", "⟦→ "]),
    ("doubt", "w", ["doubt 1/", "의심 1/"]),
    ("pick", "i", ["1 2 3 …", "1 2 3 …"]),
    ("comment", "wiToo high\rr", ["1 comment", "의견 1건"]),
    ("evidence", "z]", ["[Evidence]", "[근거]"]),
    ("rework", "r", ["Alt+Enter", "Alt+Enter"]),
    ("documents", "jzw", ["doubt 1/", "의심 1/"]),
    ("report", "jjz", ["[Report]", "[보고]"]),
    ("files", "jjz]]", ["[Files]", "[파일]"]),
    ("diff", "jjz]]]", ["+ workshop.r2", "+ workshop.r2"]),
    ("log", "jjz[[", ["no log", "로그가 없습니다"]),
    ("actions", "jj\r", ["▸1", "▸1"]),
    ("palette", "jj:re", ["│ : re", "│ : re"]),
    ("routing", "\t\t\t", ["scout →", "scout →"]),
    ("tasks", "2", ["Plan: ", "계획: "]),
    ("agents", "3", ["breaker", "차단기"]),
    ("memory", "4", ["agent-journal.md:", "agent-journal.md:"]),
    ("schedule", "5", ["Asia/Seoul", "Asia/Seoul"]),
    ("audit", "6", ["intact", "온전"]),
    (
        "new task",
        "nDraft a blog post and publish it",
        ["publish it", "publish it"],
    ),
    ("help", "?", ["↑↓", "↑↓"]),
];

/// The demo's files, all of one age, so that their order does not depend on the clock.
fn demo(variables: &[(&'static str, &str)]) -> Bench {
    let bench = Bench::new();
    bench
        .console_with(&["demo", ".", "--read-only"], SMALL, variables)
        .quit();
    let modified = std::time::SystemTime::now() - std::time::Duration::from_secs(3 * 3600 + 60);
    for entry in walkdir::WalkDir::new(&bench.root) {
        std::fs::File::open(entry.unwrap().path())
            .unwrap()
            .set_modified(modified)
            .unwrap();
    }
    bench
}

/// Replaces the digits of each time, and of a date before it, with zeros.
fn mask_times(text: &str) -> String {
    let clock = regex::Regex::new(r"((\d{4}-)?\d\d-\d\d )?\d\d:\d\d(:\d\d)?").unwrap();
    clock
        .replace_all(text, |found: &regex::Captures| {
            found[0].replace(char::is_numeric, "0")
        })
        .into_owned()
}

/// Opens each screen in a new console, and compares them all with the snapshot `name`.
fn assert_snapshots(name: &str, size: (u16, u16), locale: &str) {
    let variables = [
        ("LANG", locale),
        ("SOPHIE_TEST_NOW", "2026-07-03T12:00:00Z"),
    ];
    let bench = demo(&variables);
    let picture = |(screen, keys, shown): (&str, &str, [&str; 2])| {
        let mut console = bench.console_with(&["--no-dispatch"], size, &variables);
        console.sees("✗").loses("◌");
        // The palette would cover the word that says that the next item is still being read.
        let keys = if keys.starts_with("jj:") {
            console
                .send("jj")
                .sees("proposal.md")
                .loses("Reading…")
                .loses("읽는 중…");
            &keys[2..]
        } else {
            keys
        };
        console
            .send(keys)
            .sees(shown[usize::from(locale.starts_with("ko"))]);
        format!(
            "== {screen}\n{}\n",
            mask_times(&console.loses("Reading…").loses("읽는 중…").text())
        )
    };
    insta::assert_snapshot!(name, SCREENS.map(picture).concat());
}

#[test]
fn small_in_english() {
    assert_snapshots("small_en", SMALL, "en_US.UTF-8");
}

#[test]
fn small_in_korean() {
    assert_snapshots("small_ko", SMALL, "ko_KR.UTF-8");
}

#[test]
fn large_in_english() {
    assert_snapshots("large_en", (130, 36), "en_US.UTF-8");
}

#[test]
fn an_empty_queue_says_what_to_do() {
    let bench = Bench::new();
    bench.ok(&["init"]);
    insta::assert_snapshot!(
        "empty",
        bench
            .console_with(&[], SMALL, &[])
            .sees("This queue is empty")
            .text()
    );
}

#[test]
fn no_color_leaves_no_colour() {
    let coloured = |output: &Output| {
        let mut cells = (0..LARGE.1).flat_map(|row| {
            (0..LARGE.0).filter_map(move |column| output.screen().cell(row, column))
        });
        cells.any(|cell| {
            cell.fgcolor() != vt100::Color::Default || cell.bgcolor() != vt100::Color::Default
        })
    };
    let bench = demo(&[]);
    let console =
        |variables| -> Terminal { bench.console_with(&["--read-only"], LARGE, variables) };
    assert!(console(&[]).sees("60%").output(coloured));
    assert!(!console(&[("NO_COLOR", "1")]).sees("60%").output(coloured));
}
