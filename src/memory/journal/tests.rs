//! Tests of how a journal's text is cut into entries, read and written.

use jiff::civil::{Date, date, time};
use proptest::prelude::*;

use super::sections::{JournalChunk, split_chunks, split_sections};
use super::write::join_with_blank_line;
use super::{JournalEntry, JournalEntryKind};
use crate::workspace::Workspace;
use crate::workspace::config::Config;

fn config() -> Config {
    let dir = tempfile::tempdir().unwrap();
    Config::load(&Workspace::open(dir.path()).unwrap()).unwrap()
}

/// Returns the entries of a journal, without the text above the first one.
fn read(text: &str) -> Vec<JournalEntry> {
    let config = config();
    split_sections(text)
        .iter()
        .skip(1)
        .map(|section| JournalEntry::from_section(section, &config))
        .collect()
}

/// Generates text that is full of the marks and words that mean something in a journal.
fn markup() -> impl Strategy<Value = String> {
    let pieces = vec![
        "\n",
        "\n",
        "\n",
        " ",
        "#",
        "## ",
        "### ",
        "2026-04-01",
        "2026년 4월 1일",
        "3 Jul 2026",
        " 09:30",
        "```",
        "~~~",
        "- Id: ",
        "- Type: ",
        "Project: ",
        "\\",
        "|",
        "[",
        "환불",
        "é",
        "a",
        "12.",
    ];
    prop::collection::vec(prop::sample::select(pieces), 0..30).prop_map(|pieces| pieces.concat())
}

#[test]
fn a_heading_gives_its_date_in_every_unambiguous_spelling() {
    let headings = [
        "## 2026-07-03",
        "# 2026-07-03",
        "### [2026-07-03 09:30] Refunds",
        "## **2026/7/3** Refunds",
        "## 2026. 7. 3. (금)",
        "## 2026년 7월 3일",
        "## July 3, 2026",
        "## 3 Jul 2026",
        "## Friday, July 3, 2026",
        "## 2026-07-03T09:30:00+09:00",
        "## Refunds (2026-07-03)",
    ];
    for heading in headings {
        assert_eq!(
            read(&format!("{heading}\nText\n"))[0].date,
            Some(date(2026, 7, 3)),
            "{heading}"
        );
    }
    for heading in [
        "## 03/07/2026",
        "## Version 1.2.3",
        "## 2026-13-45",
        "## Plans for 2026",
    ] {
        assert_eq!(
            read(&format!("{heading}\nText\n"))[0].date,
            None,
            "{heading}"
        );
    }
}

#[test]
fn fields_are_read_in_any_markdown_style() {
    let bodies = [
        "- Agent: scout\n- Type: research",
        "\n**Agent:** scout\n\n**TASK TYPE**: Research",
        "담당: scout\n유형: 조사",
        "| agent | `scout` |\n| type | research |",
    ];
    for body in bodies {
        let entry = &read(&format!("## 2026-07-03\n{body}\n\nFound it.\n"))[0];
        assert_eq!(
            (entry.agent.as_deref(), entry.kind.clone()),
            (Some("scout"), Some(JournalEntryKind::new("research"))),
            "{body}"
        );
        assert_eq!(entry.text, "Found it.");
    }
}

#[test]
fn a_heading_in_a_fence_opens_no_entry() {
    assert_eq!(
        read("## 2026-07-03\n```\n## 2026-07-04\n```\n## 2026-07-05\n").len(),
        2
    );
}

/// Returns the line, date and text of each section of a chunk that is not empty.
fn outline(chunk: JournalChunk<'_>) -> Vec<(usize, Option<Date>, &str)> {
    split_sections(chunk.text)
        .into_iter()
        .filter(|section| !section.raw.is_empty())
        .map(|section| (chunk.lines_above + section.line, section.date, section.raw))
        .collect()
}

proptest! {
    #![proptest_config(crate::base::property_tests::seeded_proptest_config())]

    #[test]
    fn the_sections_of_any_text_add_up_to_it(text in markup()) {
        let all = split_sections(&text);
        prop_assert_eq!(all.iter().map(|section| section.raw).collect::<String>(), text.as_str());
        prop_assert_eq!(read(&text).len(), all.len() - 1);
    }

    #[test]
    fn a_journal_that_is_read_in_parts_gives_the_same_entries(
        texts in prop::collection::vec(markup(), 1..6),
        size in 0..200usize,
    ) {
        let text = texts.join("\n## 2026-07-03 09:30\n- Id: a\n");
        let in_parts: Vec<_> = split_chunks(&text, size).into_iter().flat_map(outline).collect();
        prop_assert_eq!(in_parts, outline(JournalChunk { lines_above: 0, text: &text }));
    }

    #[test]
    fn entries_are_read_back_as_they_were_written_whatever_stands_before_them(
        before in markup(),
        texts in prop::collection::vec(markup(), 1..4),
    ) {
        let entry = |(id, text): (usize, &String)| JournalEntry {
            id: Some(id.to_string()),
            date: Some(date(2026, 7, 3)),
            time: Some(time(9, 30, 0, 0)),
            text: text.trim().into(),
            ..JournalEntry::default()
        };
        let entries: Vec<JournalEntry> = texts.iter().enumerate().map(entry).collect();
        let mut journal = before;
        for entry in &entries {
            journal = join_with_blank_line(&journal, &entry.to_markdown());
        }
        let all = read(&journal);
        prop_assert!(all.ends_with(&entries), "{all:?}");
    }
}
