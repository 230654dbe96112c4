//! Finds the sections that a request asks for by name, and those of them that the work lacks.
//!
//! A wrong guess would send right work back. So only plain lists of short names count, and a
//! section is there if any heading or label has a word of its name.

use std::sync::LazyLock;

use regex::{Regex, RegexBuilder};
use serde::Deserialize;

use super::WorkerSubmission;
use crate::base::assets::parse_embedded_toml;
use crate::base::phrase::Lang;
use crate::base::text::{is_hangul, to_nfc};

const MIN_SECTIONS: usize = 2;
/// A longer entry describes something, and is no name.
const MAX_NAME_WORDS: usize = 4;
/// A line of more words than this is no heading, unless it is marked as one.
const MAX_HEADING_WORDS: usize = 8;

/// `assets/gate/sections.toml` explains each field.
#[derive(Deserialize)]
struct SectionWords {
    patterns: Vec<String>,
    cue_words: Vec<String>,
    about_source: String,
    separator: String,
    list_end: String,
    optional: String,
    empty_words: Vec<String>,
}

struct SectionPatterns {
    lists: Vec<Regex>,
    about_source: Regex,
    separator: Regex,
    list_end: Regex,
    optional: Regex,
}

static WORDS: LazyLock<SectionWords> =
    LazyLock::new(|| parse_embedded_toml(include_str!("../../assets/gate/sections.toml")));

/// This is `None` only if the embedded patterns are faulty, which the tests would show.
static PATTERNS: LazyLock<Option<SectionPatterns>> = LazyLock::new(|| {
    let compile = |pattern: &String| {
        let mut builder = RegexBuilder::new(pattern);
        builder.case_insensitive(true).multi_line(true).build().ok()
    };
    Some(SectionPatterns {
        lists: WORDS.patterns.iter().map(compile).collect::<Option<_>>()?,
        about_source: compile(&WORDS.about_source)?,
        separator: compile(&WORDS.separator)?,
        list_end: compile(&WORDS.list_end)?,
        optional: compile(&WORDS.optional)?,
    })
});

/// Returns the names in the first list of sections that `request` has.
pub fn find_required_sections(request: &str) -> Vec<String> {
    let request = to_nfc(request).replace('\r', "");
    // Compiling the patterns takes a while, and few requests need them.
    let lowercase = request.to_lowercase();
    if !WORDS.cue_words.iter().any(|cue| lowercase.contains(cue)) {
        return Vec::new();
    }
    let Some(patterns) = &*PATTERNS else {
        return Vec::new();
    };
    for pattern in &patterns.lists {
        if let Some(list) = pattern
            .captures(&request)
            .and_then(|found| found.name("list"))
            && let Some(line_before) = request[..list.start()].rsplit('\n').next()
            && !patterns.about_source.is_match(line_before)
            && let Some(names) = split_names(list.as_str(), patterns)
        {
            return names;
        }
    }
    Vec::new()
}

fn split_names(list: &str, patterns: &SectionPatterns) -> Option<Vec<String>> {
    let entries: Vec<&str> = if list.trim_start_matches([' ', '\t']).starts_with('\n') {
        list.lines().collect()
    } else {
        let sentence = patterns.list_end.split(list).next()?;
        patterns.separator.split(sentence).collect()
    };

    let mut names = Vec::new();
    for entry in entries
        .into_iter()
        .filter(|entry| !patterns.optional.is_match(entry))
    {
        // A description may follow the name: "- Risks: what could go wrong".
        let entry = entry.trim_start_matches(|c: char| !c.is_alphabetic());
        let name = entry.replace(" - ", ":");
        let name = name.split([':', '(', ')', '—', '–']).next()?;
        let name = name.trim_matches(|c: char| !c.is_alphanumeric());
        if name.split_whitespace().count() > MAX_NAME_WORDS {
            return None;
        }
        if !name.is_empty() {
            names.push(name.to_owned());
        }
    }
    if names.len() < MIN_SECTIONS {
        return None;
    }
    Some(names)
}

/// Looks in the artifacts, or in the response if there are none. Work in another language than a
/// name has translated it, so that name is not looked for.
pub fn find_missing_sections<'a>(work: WorkerSubmission<'a>) -> Vec<&'a str> {
    let mut texts: Vec<&str> = work.artifacts.iter().map(|file| file.text).collect();
    if texts.is_empty() {
        texts.push(work.response);
    }
    let text = to_nfc(&texts.join("\n")).to_lowercase();
    let headings: Vec<String> = text.lines().filter_map(heading_letters).collect();
    let is_korean = Lang::detect(&text) == Lang::Ko;

    let mut missing = Vec::new();
    for name in work.required_sections {
        let is_translated = name.contains(is_hangul) != is_korean;
        if !is_translated && !headings.iter().any(|heading| has_name(heading, name)) {
            missing.push(name.as_str());
        }
    }
    missing
}

/// Returns the line without its spaces, if it is a heading or a short line. Of a longer line, it
/// returns the label at its start, as in `**Risks:** …`.
fn heading_letters(line: &str) -> Option<String> {
    let is_short = |text: &str| text.split_whitespace().count() <= MAX_HEADING_WORDS;
    let line = line.trim();
    let heading = if line.starts_with('#') || (is_short(line) && !line.ends_with('.')) {
        line
    } else {
        let unmarked = line.trim_start_matches(|c: char| !c.is_alphanumeric());
        let (label, _) = unmarked.split_once([':', '*', '|', '—'])?;
        Some(label).filter(|label| is_short(label))?
    };
    Some(heading.replace(' ', ""))
}

fn has_name(heading: &str, name: &str) -> bool {
    let name = name.to_lowercase();
    name.split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty() && !WORDS.empty_words.iter().any(|empty| empty == word))
        .any(|word| heading.contains(word.trim_end_matches('s')))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_list_of_sections_is_found_as_people_write_it() {
        for request in [
            "Write a page with these three sections: Summary, Risks and Next steps. Keep it short.",
            "Draft it with the sections Summary, Risks, and Next steps from notes.md",
            "A brief with Summary, Risks and Next steps sections.",
            "Write it.\r\nRequired sections:\r\n1. Summary\r\n2. **Risks**: what may fail\r\n3. Next steps (two)\r\n\r\nThanks",
            "Use these sections: Summary, Risks, Next steps, and keep it short",
            "Write it with these sections: Summary, Risks and Next steps by Friday",
            "Sections: Summary, Risks, Next steps, Appendix (optional)",
            "Include sections for Summary, Risks and Next steps.",
            "Use the headings Summary, Risks and Next steps please",
            "A memo structured as Summary / Risks / Next steps",
            "A page in three sections (Summary / Risks / Next steps)",
        ] {
            assert_eq!(
                find_required_sections(request),
                ["Summary", "Risks", "Next steps"],
                "{request}"
            );
        }
        for request in [
            "보고서를 요약, 위험, 다음 단계 세 섹션으로 써 줘",
            "보고서 써 줘. 필수 섹션: 요약, 위험, 다음 단계",
            "목차는 요약·위험·다음 단계로 구성해 줘",
        ] {
            assert_eq!(
                find_required_sections(request),
                ["요약", "위험", "다음 단계"],
                "{request}"
            );
        }
    }

    #[test]
    fn the_sections_of_a_source_are_not_required() {
        for request in [
            "Summarise sections 2, 3 and 4 of the report",
            "Start with the Pricing and Terms sections of the contract.",
            "The handbook has these sections: Leave, Travel and Expenses. Summarise it in one line.",
            "Summarise what the handbook says under the headings Leave and Travel",
            "Compare the sections on pricing and support",
            "Write it in short sections: keep each one under a hundred words, and add no jargon at all",
            "계약서의 가격, 해지 섹션을 요약해 줘",
        ] {
            assert_eq!(find_required_sections(request), [""; 0], "{request}");
        }
    }
}
