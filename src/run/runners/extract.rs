//! The built-in `extract` runner. It needs no model: it picks the lines of its inputs that bear on
//! the goal, and writes a handoff page that cites them.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::LazyLock;
use std::thread;
use std::time::Duration;

use serde::Deserialize;

use crate::base::assets::parse_embedded_toml;
use crate::base::commit;
use crate::base::error::Result;
use crate::base::phrase::{Lang, Phrase, say};
use crate::base::text::{is_hangul, to_nfc};
use crate::base::vocabulary::GateResult;
use crate::document::handoff::{Handoff, HandoffCitation, HandoffField, HandoffPage};
use crate::document::header::{DocumentHeader, HeaderKey};
use crate::memory::pack;
use crate::workspace::Workspace;

/// How many lines are picked for the goal, and how many more for the skills and lessons.
const MAX_PICKED_LINES: usize = 5;
const MAX_LINE_BYTES: usize = 600;
/// A line gets this score for each stem that it shares with the goal, and up to as much again if
/// few other lines have that stem.
const STEM_SCORE: u32 = 1000;
const KOREAN_STEM_CHARS: usize = 2;
const MIN_STEM_CHARS: usize = 3;
const MAX_STEM_CHARS: usize = 5;
/// The artifact that lists the picked lines.
const BRIEF_FILE: &str = "brief.md";

// The terminal's colour codes.
const RED: u8 = 31;
const GREEN: u8 = 32;
const MAGENTA: u8 = 35;
const CYAN: u8 = 36;

#[derive(Deserialize)]
struct ExtractStopWords {
    common: HashSet<String>,
}

static STOP_WORDS: LazyLock<ExtractStopWords> =
    LazyLock::new(|| parse_embedded_toml(include_str!("../../../assets/extract.toml")));

/// Does the work of `prompt`, and writes the response to `response_file`.
///
/// The goal comes from the request alone. The skills and lessons in the prompt's context pack only
/// add lines. Each step is reported to `log`, and followed by a pause of `pace`.
pub fn run_extract_runner(
    workspace: &Workspace,
    prompt: &str,
    artifacts_dir: &Path,
    response_file: &Path,
    pace: Duration,
    log: impl Fn(String),
) -> Result<()> {
    let (request, guidance) = pack::split_request_and_guidance(prompt);
    let header = DocumentHeader::parse(request);
    let title = header.title().unwrap_or_default();
    let inputs = header.paths(HeaderKey::Inputs);
    let lang = Lang::detect(&title);
    let steps = StepLog {
        log: &log,
        pace,
        lang,
    };

    let lines = read_input_lines(workspace, &inputs, &steps)?;
    let evidence = pick_evidence(&goal_text(&header), &guidance, lines);
    let mut brief = format!("# {title}\n\n");
    for citation in &evidence {
        let place = format!("{}:{}", citation.path, citation.line);
        let claim = &citation.claim;
        steps.report(GREEN, say!("extract.picked"), &format!("{place} {claim}"));
        brief += &format!("- {claim} ({place})\n");
    }
    if !evidence.is_empty() {
        commit::replace_file(&artifacts_dir.join(BRIEF_FILE), brief)?;
        steps.report(MAGENTA, say!("extract.wrote"), BRIEF_FILE);
    }

    let page = handoff_page(title, inputs, evidence, lang);
    commit::replace_file(response_file, page.to_markdown(lang))
}

struct StepLog<'a> {
    log: &'a dyn Fn(String),
    pace: Duration,
    lang: Lang,
}

impl StepLog<'_> {
    fn report(&self, colour: u8, label: Phrase, detail: &str) {
        let label = label.text(self.lang);
        (self.log)(format!("\x1b[{colour}m{label}\x1b[0m {detail}"));
        thread::sleep(self.pace);
    }
}

/// Returns each line of the inputs that could be cited. Headings and long lines are left out.
fn read_input_lines(
    workspace: &Workspace,
    inputs: &[String],
    steps: &StepLog,
) -> Result<Vec<HandoffCitation>> {
    let mut lines = Vec::new();
    for name in inputs {
        let path = match workspace.resolve(name).into_inside_path() {
            Some(path) if workspace.abs(&path).is_file() => path,
            _ => {
                steps.report(RED, say!("extract.missing"), name);
                continue;
            }
        };
        steps.report(CYAN, say!("extract.reading"), name);

        let text = match workspace.source_reader().read_file(&workspace.abs(&path)) {
            Ok(source) => source.text,
            Err(why) => {
                steps.report(RED, why.phrase_for(name), "");
                continue;
            }
        };
        for (number, line) in (1..).zip(text.lines()) {
            if line.starts_with('#') || line.len() > MAX_LINE_BYTES {
                continue;
            }
            lines.push(HandoffCitation {
                claim: line.trim().trim_start_matches(['-', '*', ' ']).to_owned(),
                path: name.clone(),
                line: number,
            });
        }
    }
    Ok(lines)
}

/// Returns what the request is about. For a step that is only its title and purpose, since the rest
/// of its request says how to answer.
fn goal_text(header: &DocumentHeader) -> String {
    let body = header.body();
    if header.raw_frontmatter_value(HeaderKey::Ticket).is_none() {
        return body;
    }
    let title = header.title().unwrap_or_default();
    let page = Handoff::parse(&body);
    let first_row = page.field_rows(HandoffField::Purpose).next();
    let purpose = first_row.map(|row| row.text.clone()).unwrap_or_default();
    format!("{title} {purpose}")
}

/// Picks the lines for the goal, and if there are any, more lines for the guidance.
fn pick_evidence(
    goal: &str,
    guidance: &str,
    mut lines: Vec<HandoffCitation>,
) -> Vec<HandoffCitation> {
    let mut evidence = pick_relevant_lines(goal, &lines);
    if !evidence.is_empty() {
        lines.retain(|line| !evidence.contains(line));
        evidence.extend(pick_relevant_lines(guidance, &lines));
    }
    evidence
}

/// Returns the lines that share the most words with `topic`, in their original order.
fn pick_relevant_lines(topic: &str, lines: &[HandoffCitation]) -> Vec<HandoffCitation> {
    let topic_stems = word_stems(topic);
    let mut shared_stems_by_line = Vec::new();
    let mut line_counts: HashMap<&String, u32> = HashMap::new();
    for line in lines {
        let line_stems = word_stems(&line.claim);
        let shared_stems: Vec<&String> = line_stems
            .iter()
            .filter_map(|stem| topic_stems.get(stem))
            .collect();
        for stem in &shared_stems {
            *line_counts.entry(stem).or_default() += 1;
        }
        shared_stems_by_line.push(shared_stems);
    }

    let mut scored_lines = Vec::new();
    for (index, stems) in shared_stems_by_line.iter().enumerate() {
        let score: u32 = stems
            .iter()
            .map(|stem| STEM_SCORE + STEM_SCORE / line_counts.get(stem).unwrap_or(&1))
            .sum();
        if score > 0 {
            scored_lines.push((index, score));
        }
    }
    scored_lines.sort_by_key(|(_, score)| Reverse(*score));
    scored_lines.truncate(MAX_PICKED_LINES);
    scored_lines.sort_by_key(|(index, _)| *index);
    scored_lines
        .iter()
        .map(|(index, _)| lines[*index].clone())
        .collect()
}

/// Returns a page that passes if there is evidence, and otherwise asks for better inputs.
fn handoff_page(
    title: String,
    inputs: Vec<String>,
    evidence: Vec<HandoffCitation>,
    lang: Lang,
) -> HandoffPage {
    let mut page = HandoffPage {
        purpose: title.clone(),
        title,
        input: inputs,
        scope: say!("extract.scope").text(lang),
        forbidden: vec![say!("extract.forbidden").text(lang)],
        done_when: vec![say!("extract.done_when").text(lang)],
        summary: vec![say!("extract.summary").text(lang)],
        evidence,
        verdict: GateResult::Pass,
        open_questions: Vec::new(),
        next_action: say!("extract.next").text(lang),
    };
    if page.evidence.is_empty() {
        page.summary = vec![say!("extract.nothing").text(lang)];
        page.verdict = GateResult::AskBack;
        page.open_questions = vec![say!("extract.question").text(lang)];
        page.next_action = say!("extract.next_input").text(lang);
    }
    page
}

/// Returns the start of each word, which endings and Korean particles leave alone: "reports" and
/// "reporting" both give "repor". Short words and common words are left out.
pub fn word_stems(text: &str) -> HashSet<String> {
    let text = to_nfc(text).to_lowercase();
    text.split(|c: char| !c.is_alphabetic())
        .filter_map(word_stem)
        .collect()
}

fn word_stem(word: &str) -> Option<String> {
    let (min_chars, max_chars) = if word.starts_with(is_hangul) {
        (KOREAN_STEM_CHARS, KOREAN_STEM_CHARS)
    } else {
        (MIN_STEM_CHARS, MAX_STEM_CHARS)
    };
    let stem: String = word.trim_end_matches('s').chars().take(max_chars).collect();
    let common_words = &STOP_WORDS.common;
    if stem.chars().count() < min_chars
        || common_words.contains(word)
        || common_words.contains(&stem)
    {
        return None;
    }
    Some(stem)
}
