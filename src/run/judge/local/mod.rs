//! The judge that runs on this machine: a small model that says how likely it is that a passage
//! entails a claim, or contradicts it.
//!
//! The model is near chance on tables and arithmetic, so it is asked only about prose. This file
//! chooses the pairs and turns probabilities into answers. [`classifier`] takes texts to
//! probabilities, [`deberta`] is the network, and [`weights`] reads its file.

mod classifier;
mod deberta;
mod weights;

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Instant;

use super::cache::{AnswerCache, CACHE_FOLDER};
use super::model_files::{self, CONFIG_FILE, TOKENIZER_FILE, WEIGHTS_FILE};
use super::{JudgeHome, JudgeLimits, Outcome};
use crate::base::digest::Digest;
use crate::base::phrase::{Phrase, say};
use crate::base::user_folders::user_folders;
use crate::evidence::{AnswerKind, JudgeAnswer, JudgeCase, Question, QuestionKind};
use classifier::{Classifier, Probabilities, TextPair};

/// The model reads only each claim's own passage. This limit is for finding that passage again.
pub const MAX_SOURCE_BYTES: usize = 4 << 20;

const MIN_CONTRADICTION: f32 = 0.9;
/// A weaker yes is no answer.
const MIN_ENTAILMENT: f32 = 0.99;
/// A claim that its passage entails with less than this probability is not stated.
const MAX_ENTAILMENT_OF_UNSTATED: f32 = 0.02;

pub struct LocalJudge {
    folder: PathBuf,
    /// Tells this model's answers from another's in the cache.
    identity: String,
    cache: AnswerCache,
}

impl LocalJudge {
    /// Only finds the model. It is loaded when the cache lacks an answer.
    pub fn new(home: Option<JudgeHome>) -> Result<Self, Phrase> {
        let folder = model_files::model_folder(home)?;
        let mut identity = String::new();
        for name in [CONFIG_FILE, TOKENIZER_FILE, WEIGHTS_FILE] {
            let path = folder.join(name);
            identity += &describe_file(&path)
                .ok_or_else(|| say!("judge.no_model", path = path.display()))?;
        }
        let cache = match home {
            Some(home) => AnswerCache::in_workspace(home.workspace),
            None => AnswerCache {
                dir: user_folders()?.cache_dir().join(CACHE_FOLDER),
            },
        };
        Ok(Self {
            folder,
            identity,
            cache,
        })
    }

    pub(super) fn answer(&self, case: &JudgeCase, limits: &JudgeLimits) -> Outcome {
        let pairs: Vec<Option<TextPair>> = case.questions.iter().map(pair_for).collect();
        let mut missing: Vec<&TextPair> = Vec::new();
        let mut known = Vec::new();
        for pair in pairs.iter().flatten() {
            match self.cache.get(&self.cache_key(pair)) {
                Some(probabilities) => known.push((pair, probabilities)),
                None => missing.push(pair),
            }
        }

        let mut outcome = Outcome::default();
        if !missing.is_empty() {
            match self.classify(&missing, limits) {
                Ok(classified) => {
                    if classified.len() < missing.len() {
                        outcome.failure = Some(say!("judge.out_of_time"));
                    }
                    known.extend(classified);
                }
                Err(why) => outcome.failure = Some(why),
            }
        }

        for (question, pair) in case.questions.iter().zip(&pairs) {
            outcome.answers.push(match pair {
                Some(pair) => known
                    .iter()
                    .find(|(other, _)| *other == pair)
                    .map(|(_, probabilities)| weigh(question, pair, *probabilities)),
                None => Some(answer_for(question, AnswerKind::NoOpinion, 0.0)),
            });
        }
        outcome
    }

    /// Returns the pairs that were done in time, and adds them to the cache.
    fn classify<'p>(
        &self,
        pairs: &[&'p TextPair],
        limits: &JudgeLimits,
    ) -> Result<Vec<(&'p TextPair, Probabilities)>, Phrase> {
        let (deadline, _slot) = limits.begin_work()?;
        let cancel_flag = limits.cancel_flag.as_deref();
        let must_stop = || Instant::now() >= deadline || cancel_flag.is_some_and(Path::exists);
        let classified = Classifier::load(&self.folder)
            .and_then(|classifier| classifier.classify(pairs, &must_stop))
            .map_err(|error| {
                let why = error.to_string();
                say!("judge.bad_model", path = self.folder.display(), why = why)
            })?;

        let entries: Vec<(Digest, Probabilities)> = classified
            .iter()
            .map(|(pair, probabilities)| (self.cache_key(pair), *probabilities))
            .collect();
        self.cache.store(&entries);
        Ok(classified)
    }

    fn cache_key(&self, pair: &TextPair) -> Digest {
        Digest::from_content([&*self.identity, &pair.passage, &pair.claim].join("\0"))
    }
}

/// Hashing the weights would take as long as loading them, so a file goes by its size and time.
fn describe_file(path: &Path) -> Option<String> {
    let metadata = fs::metadata(path).ok()?;
    Some(format!(
        "{} {:?} ",
        metadata.len(),
        metadata.modified().ok()?
    ))
}

/// Returns `None` for a claim that the model cannot judge.
fn pair_for(question: &Question) -> Option<TextPair> {
    let has_blind_passage = !question.is_cited && question.is_in_another_language;
    if question.kind == QuestionKind::Aside
        || question.is_about_figures
        || question.passage.is_empty()
        || has_blind_passage
    {
        return None;
    }
    Some(TextPair {
        passage: question.passage.join(" "),
        claim: question.claim.replace(['*', '`'], ""),
    })
}

fn weigh(question: &Question, pair: &TextPair, probabilities: Probabilities) -> JudgeAnswer {
    let Probabilities {
        entailment,
        contradiction,
    } = probabilities;
    tracing::debug!(
        entailment,
        contradiction,
        claim = pair.claim,
        passage = pair.passage,
        "judged a claim"
    );

    // A summary may describe the work itself, which no source states.
    let needs_source = question.kind == QuestionKind::Statement;
    if contradiction >= MIN_CONTRADICTION {
        answer_for(question, AnswerKind::Contradicted, contradiction)
    } else if entailment < MAX_ENTAILMENT_OF_UNSTATED && needs_source {
        let certainty = 1.0 - entailment / MAX_ENTAILMENT_OF_UNSTATED;
        answer_for(question, AnswerKind::NotStated, certainty)
    } else if entailment >= MIN_ENTAILMENT {
        answer_for(question, AnswerKind::Confirmed, entailment)
    } else {
        answer_for(question, AnswerKind::NoOpinion, 0.0)
    }
}

/// The model points at no words, so an answer quotes the line that is most like the claim.
fn answer_for(question: &Question, kind: AnswerKind, certainty: f32) -> JudgeAnswer {
    JudgeAnswer {
        kind,
        quotes: question.closest_line.iter().cloned().collect(),
        reason: None,
        strength: (certainty * 100.0) as u8,
    }
}
