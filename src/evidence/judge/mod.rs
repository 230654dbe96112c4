//! Puts the claims that the rules could not confirm to a judge, and records what it answers.
//!
//! The gate calls no model itself. Its caller passes a [`Judge`], which gets one [`JudgeCase`] for
//! the whole check.
//!
//! - `question`: a [`Question`] is one claim, with the source lines that are most like it.
//! - `case`: a [`JudgeCase`] has the questions and as much of the sources as the judge can take. It
//!   also checks that an answer quotes words that are there.
//! - `record`: adds a checked answer to its claim. An answer can add a doubt or a confirmation, and
//!   never removes a finding.

mod case;
mod question;
mod record;

use std::rc::Rc;

use serde::{Deserialize, Serialize};

use super::reading::TextCache;
use super::report::{Claim, JudgeSummary};
use super::sources::Source;

pub use case::JudgeCase;
pub use question::{OpenClaim, Question, QuestionKind};

/// One check asks about this many claims. The rest are reported as not checked.
const MAX_QUESTIONS: usize = 200;

/// A model that says whether a source supports a claim.
pub trait Judge {
    /// The name by which the settings choose this judge.
    fn name(&self) -> String;

    /// How much source text the judge can be shown at once.
    fn max_source_bytes(&self) -> usize;

    fn answer(&mut self, case: &JudgeCase) -> JudgeReply;
}

#[derive(Default)]
pub struct JudgeReply {
    /// The answers, in the order of the questions. Those after the last may be left out.
    pub answers: Vec<Option<JudgeAnswer>>,
    /// Why some are missing, in words for the operator.
    pub failure: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct JudgeAnswer {
    pub kind: AnswerKind,
    /// The words of the sources that decide the claim.
    pub quotes: Vec<String>,
    pub reason: Option<String>,
    /// How sure the judge is, from 0 to 100.
    pub strength: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AnswerKind {
    Confirmed,
    Contradicted,
    NotStated,
    /// The sources state it only with a condition or a caveat that the claim leaves out.
    DroppedCaveat,
    /// The sentence asserts no fact, or the judge cannot tell.
    NoOpinion,
}

/// What the claims of one check may rest on.
pub struct JudgeSources<'a> {
    pub files: Vec<Rc<Source>>,
    pub request: &'a str,
    pub texts: &'a TextCache,
}

/// Asks `judge` about each of `open_claims`, and adds its answers to `claims`.
pub fn judge_claims(
    judge: &mut dyn Judge,
    open_claims: &[OpenClaim],
    claims: &mut [Claim],
    sources: JudgeSources,
) -> JudgeSummary {
    // Asides come last, so that they are the first to be left out.
    let mut by_priority: Vec<&OpenClaim> = open_claims.iter().collect();
    by_priority.sort_by_key(|open| open.kind == QuestionKind::Aside);
    by_priority.truncate(MAX_QUESTIONS);
    by_priority.sort_by_key(|open| open.index);

    let questions = by_priority
        .iter()
        .map(|open| Question::new(open, claims, &sources))
        .collect();
    let case = JudgeCase::new(questions, sources, judge.max_source_bytes());
    let reply = if case.questions.is_empty() {
        JudgeReply::default()
    } else {
        judge.answer(&case)
    };

    let mut answered = 0;
    for (position, (open, answer)) in by_priority.iter().zip(reply.answers).enumerate() {
        if let Some(answer) = answer
            && let Some(quotations) = case.find_quotations(position, &answer)
        {
            record::record_answer(&mut claims[open.index], answer, &quotations);
            answered += 1;
        }
    }
    JudgeSummary {
        name: judge.name(),
        asked: open_claims.len(),
        unanswered: open_claims.len() - answered,
        failure: reply.failure,
    }
}
