//! The judge that is one call to a runner, in a new session and with no tools.

use std::time::Instant;

use serde::{Deserialize, Serialize};

use super::cache::AnswerCache;
use super::prompt::{self, JudgePrompt, PromptEntry};
use super::reply::parse_reply;
use super::{JudgeHome, JudgeLimits, Outcome};
use crate::base::digest::Digest;
use crate::base::phrase::{Lang, Phrase, say};
use crate::config::usage::Usage;
use crate::evidence::{AnswerKind, JudgeAnswer, JudgeCase, Question};
use crate::run::direct::{self, PlainCall};
use crate::workspace::config::Config;
use crate::workspace::runner_choice::{self, ResolvedRunner, RunnerKind};

/// Longer sources are shown in part. With the claims, this fits the one argument that Hermes takes.
pub const MAX_SOURCE_BYTES: usize = 64 << 10;

pub struct RunnerJudge<'a> {
    home: JudgeHome<'a>,
    runner: ResolvedRunner<'a>,
    lang: Lang,
}

#[derive(Serialize, Deserialize)]
struct CachedAnswer {
    answer: JudgeAnswer,
    /// The digest of the request that the judge was shown.
    request: Digest,
}

impl CachedAnswer {
    /// The request grows with each note of the operator's, and a note may settle a doubt. So only a
    /// doubt is asked about again.
    fn still_holds(&self, case: &JudgeCase, position: usize) -> bool {
        let is_doubt = !matches!(
            self.answer.kind,
            AnswerKind::Confirmed | AnswerKind::NoOpinion
        );
        (!is_doubt || self.request == case.request_digest) && case.accepts(position, &self.answer)
    }
}

/// Returns the runner of this name, if it is a model or a script on this machine.
pub fn resolve_judge_runner<'a>(
    config: &'a Config,
    name: &str,
) -> Result<ResolvedRunner<'a>, Phrase> {
    let runner = runner_choice::resolve_by_name(config, name, None)?;
    if !runner.is_metered() && !matches!(runner.kind, RunnerKind::Command(_)) {
        return Err(say!("judge.unfit_runner", runner = name));
    }
    Ok(runner)
}

impl<'a> RunnerJudge<'a> {
    pub fn new(name: &str, home: Option<JudgeHome<'a>>, lang: Lang) -> Result<Self, Phrase> {
        let home = home.ok_or_else(|| say!("judge.needs_workspace", runner = name))?;
        let runner = resolve_judge_runner(home.config, name)?;
        Ok(Self { home, runner, lang })
    }

    pub(super) fn answer(&self, case: &JudgeCase, limits: &JudgeLimits) -> Outcome {
        let cache = AnswerCache::in_workspace(self.home.workspace);
        let questions = case.questions.iter();
        let keys: Vec<Digest> = questions
            .map(|question| self.cache_key(case, question))
            .collect();
        let mut outcome = Outcome::default();
        for (position, key) in keys.iter().enumerate() {
            let cached: Option<CachedAnswer> = cache.get(key);
            let current = cached.filter(|cached| cached.still_holds(case, position));
            outcome.answers.push(current.map(|cached| cached.answer));
        }
        let unanswered: Vec<usize> = (0..keys.len())
            .filter(|position| outcome.answers[*position].is_none())
            .collect();
        if unanswered.is_empty() {
            return outcome;
        }

        let prompt = prompt::build_prompt(case, &unanswered, self.lang);
        let reply = self.call(&prompt.text, limits, &mut outcome.usage);
        match reply.and_then(|reply| trusted_answers(&prompt, &reply)) {
            Ok(answers) => {
                let mut entries = Vec::new();
                for (position, answer) in answers {
                    let answer = allow_for_unseen_lines(case, position, answer);
                    if case.accepts(position, &answer) {
                        let cached = CachedAnswer {
                            answer: answer.clone(),
                            request: case.request_digest.clone(),
                        };
                        entries.push((keys[position].clone(), cached));
                        outcome.answers[position] = Some(answer);
                    }
                }
                cache.store(&entries);
            }
            Err(why) => outcome.failure = Some(why),
        }
        outcome
    }

    fn cache_key(&self, case: &JudgeCase, question: &Question) -> Digest {
        let settings = self.runner.settings;
        let command = settings.command.as_ref().map(|line| line.to_argv());
        let model = (
            &self.runner.name,
            &settings.model,
            &settings.url,
            command,
            &settings.args,
        );
        let claim = (&question.claim, &question.context);
        let key = serde_json::json!([model, prompt::TEMPLATE, case.files_digest, claim]);
        Digest::from_content(key.to_string())
    }

    fn call(
        &self,
        prompt: &str,
        limits: &JudgeLimits,
        usage: &mut Usage,
    ) -> Result<String, Phrase> {
        let (deadline, _slot) = limits.begin_work()?;
        let call = PlainCall {
            runner: &self.runner,
            prompt,
            timeout: deadline.saturating_duration_since(Instant::now()),
            cancel_flag: limits.cancel_flag.clone(),
        };
        direct::ask_without_tools(
            self.home.workspace,
            self.home.config,
            call,
            usage,
            self.lang,
        )
    }
}

/// Returns the answers by the positions of their questions, unless the judge has got the made-up
/// claim wrong.
fn trusted_answers(prompt: &JudgePrompt, reply: &str) -> Result<Vec<(usize, JudgeAnswer)>, Phrase> {
    let mut by_id = parse_reply(reply);
    if by_id.is_empty() {
        return Err(say!("judge.unreadable_reply"));
    }
    let mut answers = Vec::new();
    for (id, entry) in (1..).zip(&prompt.entries) {
        match (entry, by_id.remove(&id)) {
            (PromptEntry::Question(position), Some(answer)) => answers.push((*position, answer)),
            (PromptEntry::Question(_), None) => {}
            (PromptEntry::Control, Some(answer)) if is_rejection(answer.kind) => {}
            (PromptEntry::Control, Some(_)) => return Err(say!("judge.failed_control")),
            (PromptEntry::Control, None) => return Err(say!("judge.unreadable_reply")),
        }
    }
    Ok(answers)
}

fn is_rejection(kind: AnswerKind) -> bool {
    matches!(kind, AnswerKind::NotStated | AnswerKind::Contradicted)
}

/// A judge that saw only some lines cannot be sure that no source states an uncited claim. If the
/// claim is in another language, the lines were chosen blindly, and it cannot tell at all.
fn allow_for_unseen_lines(
    case: &JudgeCase,
    position: usize,
    mut answer: JudgeAnswer,
) -> JudgeAnswer {
    let question = &case.questions[position];
    if answer.kind != AnswerKind::NotStated || case.has_whole_sources || question.is_cited {
        return answer;
    }
    answer.strength /= 2;
    if question.is_in_another_language {
        answer.kind = AnswerKind::NoOpinion;
    }
    answer
}
