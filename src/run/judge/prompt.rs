//! Writes what a runner is told when it judges claims.
//!
//! The sources and the claims stand between two tags that carry their own hash, so nothing in them
//! can close the block. Among the claims is a made-up one. A judge that a source has talked into
//! confirming or skipping everything gets that one wrong, and its whole reply is thrown away.

use std::fmt::Write;

use serde::Serialize;

use crate::base::digest::Digest;
use crate::base::phrase::Lang;
use crate::evidence::{JudgeCase, Question};

pub const TEMPLATE: &str = include_str!("../../../assets/judge/prompt.md");
/// The made-up claims, one on each line.
const CONTROL_CLAIMS: &str = include_str!("../../../assets/judge/control-claims.txt");
const PARTIAL_SOURCES_NOTE: &str = "The sources are long, so only the lines near each claim are \
    shown, and […] stands for the rest.\n\n";

pub struct JudgePrompt {
    pub text: String,
    /// What each id in the prompt stands for. The first has the id 1.
    pub entries: Vec<PromptEntry>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PromptEntry {
    /// The question at this position of the case.
    Question(usize),
    Control,
}

#[derive(Serialize)]
struct ClaimLine<'a> {
    id: usize,
    #[serde(skip_serializing_if = "<[String]>::is_empty")]
    context: &'a [String],
    claim: &'a str,
}

/// Asks the questions at `positions`. The judge gives its reasons in `lang`.
pub fn build_prompt(case: &JudgeCase, positions: &[usize], lang: Lang) -> JudgePrompt {
    let sources = render_sources(case);
    let questions: Vec<&Question> = positions.iter().map(|at| &case.questions[*at]).collect();
    let claim_texts: String = questions.iter().map(|question| &*question.claim).collect();
    let hash = Digest::from_content(format!("{sources}{claim_texts}"));

    // The hash picks the made-up claim and its place, so that no source can foresee either.
    let pick = usize::from_str_radix(hash.short(), 16).unwrap_or_default();
    let controls: Vec<&str> = CONTROL_CLAIMS.lines().collect();
    let mut entries: Vec<PromptEntry> = positions
        .iter()
        .copied()
        .map(PromptEntry::Question)
        .collect();
    entries.insert(pick % positions.len().max(1), PromptEntry::Control);

    let mut claims = Vec::new();
    for (id, entry) in (1..).zip(&entries) {
        let (context, claim) = match entry {
            PromptEntry::Question(at) => {
                let question = &case.questions[*at];
                (question.context.as_slice(), question.claim.as_str())
            }
            PromptEntry::Control => (&[][..], controls[pick % controls.len()]),
        };
        claims.extend(serde_json::to_string(&ClaimLine { id, context, claim }).ok());
    }

    let language = match lang {
        Lang::En => "English",
        Lang::Ko => "Korean",
    };
    let coverage = if case.has_whole_sources {
        ""
    } else {
        PARTIAL_SOURCES_NOTE
    };
    // The data goes in last and in one step, so that a placeholder inside it stays as it is.
    let data = format!("{sources}<claims>\n{}\n</claims>", claims.join("\n"));
    let text = TEMPLATE
        .replace("{mark}", hash.short())
        .replace("{language}", language)
        .replace("{coverage}", coverage)
        .replace("{data}", &data);
    JudgePrompt { text, entries }
}

fn render_sources(case: &JudgeCase) -> String {
    let mut text = String::new();
    for (path, runs) in case.excerpts() {
        let name = path.unwrap_or("the operator's request");
        let lines = runs.join("\n[…]\n").replace('\0', " ");
        let _ = writeln!(text, "<source name={name:?}>\n{lines}\n</source>");
    }
    text
}
