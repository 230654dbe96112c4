//! Korean keys, Korean text, and columns that stay straight.

use unicode_normalization::UnicodeNormalization;

use super::SMALL;
use crate::support::Bench;
use crate::support::queue::ASKS;
use crate::support::terminal::{ENTER, Output};

/// The environment that makes the console speak Korean.
const KOREAN: [(&str, &str); 1] = [("LANG", "ko_KR.UTF-8")];

/// Adds an attempt that asks for approval, and whose request has this title.
fn add_hold_with_title(bench: &Bench, id: &str, title: &str) {
    bench.foreign(id, "succeeded", ASKS);
    bench.write(
        &format!("orchestration/glm/inbox/{id}-request.md"),
        format!("request_id: {id}\n\n# {title}\n"),
    );
}

#[test]
fn hotkeys_answer_to_jamo_and_a_syllable_is_no_key() {
    let bench = Bench::with_approval_holds(&["a", "b"]);
    let mut console = bench.console_with(&[], SMALL, &KOREAN);
    console
        .sees("확인 필요 2")
        .send("마")
        .sees("한글 입력 중입니다");
    console.send("ㅓㅁ\r").sees("승인: Work on b").send("ㅂ");
    assert_eq!(console.ended(), 0);
    assert_eq!(bench.holds(), ["a approval"]);
}

#[test]
fn a_review_is_done_with_digits_and_the_last_syllable_is_kept_with_the_cursor_behind_it() {
    let bench = Bench::with_approval_holds(&["a"]);
    let mut console = bench.console_with(&[], SMALL, &KOREAN);
    console
        .send(ENTER)
        .sees("3 재작업")
        .send("3다시 확")
        .sees("> 다시 확");
    let caret = console.output(|output| {
        (
            output.screen().hide_cursor(),
            output.screen().cursor_position(),
        )
    });
    assert_eq!(caret, (false, (21, 4 + 7)));
    console.send("인\r").sees("뒤 적용").quit();
    assert_eq!(bench.decision_records("a")[0], "rework 다시 확인");
}

#[test]
fn the_filter_matches_composed_and_decomposed_hangul_alike() {
    let bench = Bench::with_approval_holds(&[]);
    add_hold_with_title(&bench, "a", "환불 안내");
    add_hold_with_title(&bench, "b", &"환불 정책".nfd().collect::<String>());
    add_hold_with_title(&bench, "c", "워크숍");
    for typed in ["환불".to_owned(), "환불".nfd().collect()] {
        let mut console = bench.console();
        console
            .sees("워크숍")
            .send(&format!("/{typed}\r"))
            .sees("/환불")
            .loses("워크숍")
            .sees("환불 안내")
            .sees("환불 정책");
    }
}

/// Whether every row between the header and the footer ends in a border, in the last column.
fn is_framed(output: &Output) -> bool {
    let (rows, columns) = output.screen().size();
    let last = |row| {
        output
            .screen()
            .cell(row, columns.get() - 1)
            .map(|cell| cell.contents().to_owned())
            .unwrap_or_default()
    };
    // A narrow header has two rows, and a pane with no room is one line.
    (2..rows.get() - 1).all(|row| ["╴", "│", "╮", "╯", "▐"].contains(&&*last(row)))
}

#[test]
fn borders_stay_straight_at_every_width() {
    let bench = Bench::with_approval_holds(&[]);
    add_hold_with_title(&bench, "a", &"한글 제목이 아주 길어요 👍 ".repeat(9));
    add_hold_with_title(
        &bench,
        "b",
        &"x풀어쓴 한글🎉".repeat(12).nfd().collect::<String>(),
    );
    let mut console = bench.console_with(&[], (201, 20), &KOREAN);
    console.sees("The answer.");
    for width in (2..=200).rev() {
        console.resize((width, 20));
        match width {
            40.. => console.until(&format!("a frame of {width} columns"), is_framed),
            _ => console.until(&format!("a notice in {width} columns"), |output| {
                output.text().starts_with('4')
            }),
        };
    }
    console
        .master
        .resize(portable_pty::PtySize {
            rows: 1,
            cols: 1,
            ..Default::default()
        })
        .unwrap();
    console.send("ja\x03").quit();
}

#[test]
fn the_language_changes_with_one_key() {
    Bench::with_approval_holds(&["a"])
        .console()
        .sees("Needs you")
        .send("L")
        .sees("확인 필요")
        .sees("[보고]")
        .loses("releases");
}
