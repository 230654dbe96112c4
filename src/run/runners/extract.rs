//! The built-in runner. It needs no model: it picks the lines of its inputs that bear on the goal,
//! and writes a handoff page that cites them.

use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::LazyLock;
use std::time::Duration;

use serde::Deserialize;

use crate::base::commit;
use crate::base::error::Result;
use crate::base::phrase::{Lang, Phrase, say};
use crate::base::text::{is_hangul, to_nfc};
use crate::base::vocabulary::GateResult;
use crate::document::handoff::{Handoff, HandoffCitation, HandoffField, HandoffPage};
use crate::document::header::{DocumentHeader, HeaderKey};
use crate::memory::pack;
use crate::workspace::Workspace;

const MOST_LINES: usize = 5;
const LONGEST_LINE: usize = 600;
const BRIEF: &str = "brief.md";

#[derive(Deserialize)]
struct ExtractStopWords {
    common: HashSet<String>,
}

static WORDS: LazyLock<ExtractStopWords> = LazyLock::new(|| {
    crate::base::assets::parse_embedded_toml(include_str!("../../../assets/extract.toml"))
});

/// Returns the response. `guidance` is what its skills and lessons say.
/// `log` hears of each step, after which the work rests for `pace`.
pub fn run_extract(
    workspace: &Workspace,
    (request, guidance): (&str, &str),
    artifacts: &Path,
    pace: Duration,
    log: impl Fn(String),
) -> Result<String> {
    let header = DocumentHeader::parse(request);
    let (title, inputs) = (
        header.title().unwrap_or_default(),
        header.paths(HeaderKey::Inputs),
    );
    let lang = Lang::detect(&title);
    let words = |phrase: Phrase| phrase.text(lang);
    let step = |colour: u8, phrase: Phrase, rest: &str| {
        log(format!("\x1b[{colour}m{}\x1b[0m {rest}", words(phrase)));
        std::thread::sleep(pace);
    };

    let mut lines = Vec::new();
    for name in &inputs {
        let Some(path) = workspace
            .resolve(name)
            .into_inside_path()
            .filter(|path| workspace.abs(path).is_file())
        else {
            step(31, say!("extract.missing"), name);
            continue;
        };
        step(36, say!("extract.reading"), name);
        let text = workspace.read_text(&path)?;
        let usable =
            |(_, line): &(usize, &str)| !line.starts_with('#') && line.len() <= LONGEST_LINE;
        let claim = |line: &str| line.trim().trim_start_matches(['-', '*', ' ']).to_owned();
        lines.extend(
            (1..)
                .zip(text.lines())
                .filter(usable)
                .map(|(line, text)| HandoffCitation {
                    claim: claim(text),
                    path: name.clone(),
                    line,
                }),
        );
    }
    let mut evidence = pick_relevant_lines(&goal_text(&header), lines.clone());
    lines.retain(|line| !evidence.is_empty() && !evidence.contains(line));
    evidence.extend(pick_relevant_lines(guidance, lines));
    for found in &evidence {
        step(
            32,
            say!("extract.picked"),
            &format!("{}:{} {}", found.path, found.line, found.claim),
        );
    }
    if !evidence.is_empty() {
        let rows: String = evidence
            .iter()
            .map(|found| format!("- {} ({}:{})\n", found.claim, found.path, found.line))
            .collect();
        commit::replace_file(&artifacts.join(BRIEF), format!("# {title}\n\n{rows}"))?;
        step(35, say!("extract.wrote"), BRIEF);
    }
    let empty = evidence.is_empty();
    let page = HandoffPage {
        purpose: title.clone(),
        title,
        input: inputs,
        scope: words(say!("extract.scope")),
        forbidden: vec![words(say!("extract.forbidden"))],
        done_when: vec![words(say!("extract.done_when"))],
        summary: vec![words(if empty {
            say!("extract.nothing")
        } else {
            say!("extract.summary")
        })],
        evidence,
        verdict: if empty {
            GateResult::AskBack
        } else {
            GateResult::Pass
        },
        open_questions: empty
            .then(|| words(say!("extract.question")))
            .into_iter()
            .collect(),
        next_action: words(if empty {
            say!("extract.next_input")
        } else {
            say!("extract.next")
        }),
    };
    Ok(page.to_markdown(lang))
}

/// A step's request also says how to answer, which is not what it is about.
fn goal_text(header: &DocumentHeader) -> String {
    let body = header.body();
    if header.raw_frontmatter_value(HeaderKey::Ticket).is_none() {
        return body;
    }
    let purpose = Handoff::parse(&body)
        .field_rows(HandoffField::Purpose)
        .next()
        .map(|row| row.text.clone());
    format!(
        "{} {}",
        header.title().unwrap_or_default(),
        purpose.unwrap_or_default()
    )
}

/// The lines that share most with the goal, in their own order. A rare word counts for more.
fn pick_relevant_lines(goal: &str, lines: Vec<HandoffCitation>) -> Vec<HandoffCitation> {
    let wanted = word_stems(goal);
    let shared: Vec<Vec<String>> = lines
        .iter()
        .map(|line| {
            word_stems(&line.claim)
                .intersection(&wanted)
                .cloned()
                .collect()
        })
        .collect();
    let mut counts: HashMap<&String, u32> = HashMap::new();
    shared
        .iter()
        .flatten()
        .for_each(|stem| *counts.entry(stem).or_default() += 1);
    let score = |stems: &[String]| -> u32 {
        stems
            .iter()
            .map(|stem| 1000 + 1000 / counts.get(stem).unwrap_or(&1))
            .sum()
    };
    let mut ranked: Vec<(usize, u32)> = shared
        .iter()
        .map(|stems| score(stems))
        .enumerate()
        .filter(|(_, score)| *score > 0)
        .collect();
    ranked.sort_by_key(|(_, score)| std::cmp::Reverse(*score));
    let best: HashSet<usize> = ranked.iter().take(MOST_LINES).map(|(at, _)| *at).collect();
    lines
        .into_iter()
        .enumerate()
        .filter(|(at, _)| best.contains(at))
        .map(|(_, line)| line)
        .collect()
}

/// The start of each word, which is what particles and endings leave alone.
pub fn word_stems(text: &str) -> HashSet<String> {
    let text = to_nfc(text).to_lowercase();
    let stem = |word: &str| {
        let (least, most) = if word.starts_with(is_hangul) {
            (2, 2)
        } else {
            (3, 5)
        };
        let stem: String = word.trim_end_matches('s').chars().take(most).collect();
        (stem.chars().count() >= least
            && !WORDS.common.contains(word)
            && !WORDS.common.contains(&stem))
        .then_some(stem)
    };
    text.split(|c: char| !c.is_alphabetic())
        .filter_map(stem)
        .collect()
}

/// The model-free runner takes its goal from the request alone, and heeds the skills and lessons besides.
pub fn run_extract_runner(
    workspace: &Workspace,
    prompt: &str,
    artifacts: &Path,
    response: &Path,
    pace: Duration,
    log: impl Fn(String),
) -> Result<()> {
    let (request, guidance) = pack::split_request_and_guidance(prompt);
    commit::replace_file(
        response,
        run_extract(workspace, (request, &guidance), artifacts, pace, log)?,
    )
}
