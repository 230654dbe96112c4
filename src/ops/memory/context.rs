//! Chooses what goes into an attempt's context pack, and keeps the record of it.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::lessons::{is_for, is_lesson};
use super::shelf::Shelf;
use crate::dispatch::runner;
use crate::memory::journal::Placed;
use crate::memory::pack::{self, Offer, Pack};
use crate::memory::pages::{self, Page};
use crate::memory::rank::{Passage, Source, Tally};
use crate::memory::{Reader, facts};
use crate::model::attempt::Attempt;
use crate::model::error::{Error, Flaw, Problem, Result};
use crate::model::header::Header;
use crate::model::json::Object;
use crate::model::phrase::{Lang, say};
use crate::model::registry::Agent;
use crate::model::terms::Keywords;
use crate::model::words::State;
use crate::ops::Ops;
use crate::store::sources::copy_name;
use crate::store::{Workspace, commit};

const RECORD: &str = "context.json";
/// A request says what it is about within this many bytes.
const SUBJECT: usize = 8 << 10;

/// `context.json`.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Context {
    /// False for what an attempt that has not started would be given now.
    pub given: bool,
    #[serde(flatten)]
    pub pack: Pack,
    /// What could not be read, and so is not in it.
    pub problems: Vec<String>,
}

/// The model-free runner takes its goal from the request alone, and heeds the skills and lessons besides.
pub fn extract(
    workspace: &Workspace,
    prompt: &str,
    artifacts: &Path,
    response: &Path,
    pace: Duration,
    log: impl Fn(String),
) -> Result<()> {
    let (request, guidance) = pack::unpack(prompt);
    commit::replace(response, runner::extract::extract(workspace, (request, &guidance), artifacts, pace, log)?)
}

impl Ops {
    /// What is appended to the prompt. No trouble with the memory keeps a request from running.
    pub fn context_pack(&self, attempt: &Attempt, request: &str) -> String {
        let mut context = self
            .compose(attempt, request)
            .unwrap_or_else(|error| Context { problems: vec![error.cause.with_hint(self.lang)], ..Context::default() });
        context.given = true;
        // Nothing is given that is not on record.
        self.keep(attempt, &context).map(|()| context.pack.text).unwrap_or_default()
    }

    fn record_of(&self, attempt: &Attempt) -> PathBuf {
        self.workspace.attempt_dir(&attempt.id).join(RECORD)
    }

    fn keep(&self, attempt: &Attempt, context: &Context) -> Result<()> {
        let record = self.workspace.abs(self.record_of(attempt));
        if let Some(copy) = &context.pack.copy {
            commit::lay(&record.with_file_name(copy_name(copy)), copy)?;
        }
        let is_empty = context.pack.text.is_empty() && context.pack.left_out == 0 && context.problems.is_empty();
        if is_empty { Ok(()) } else { commit::lay(&record, Object::default().with(context)) }
    }

    /// The pack that an attempt was given, or while it is queued, the one that it would be.
    pub fn context(&self, attempt: &Attempt) -> Result<Context> {
        if !self.reader()?.sees(self.owner(attempt)?.as_deref()) {
            return Err(Error::refused(say!("error.context_of_others", id = &attempt.id)));
        }
        if let Some(task) = attempt.own_task().filter(|_| attempt.is_record()) {
            let steps: Vec<String> = self
                .task(task)?
                .attempts()
                .filter(|step| step.assignment().is_some())
                .map(|step| step.id.to_string())
                .collect();
            return Err(Error::invalid(say!("error.context_of_task", id = task, steps = steps.join(", "))));
        }
        if attempt.run_here && attempt.is(State::Queued) {
            return self.compose(attempt, &self.request_text(attempt)?);
        }
        let read = |text: &str| Ok(serde_json::from_value(Object::read(text)?.into_value())?);
        Ok(self
            .workspace
            .read(&self.record_of(attempt), read)?
            .unwrap_or(Context { given: true, ..Context::default() }))
    }

    fn compose(&self, attempt: &Attempt, request: &str) -> Result<Context> {
        let (budget, agent) = (self.config.settings.memory.pack_bytes, self.agent_of(attempt));
        if budget == 0 || attempt.action().is_some() || self.goes_by_rules(attempt) {
            return Ok(Context::default());
        }
        let (subject, reader) = (self.subject(attempt, request)?, self.reader_for(self.owner(attempt)?));
        let (keywords, lang) = (Keywords::telling(&subject), Lang::of(&subject));
        let mut shelf = Shelf::new(self, &reader, &keywords);
        let mut lessons = self.journal().lessons(&reader, &mut shelf.problems);
        let route = self.route_of(attempt);
        lessons.retain(|placed| is_lesson(&placed.entry) && is_for(&placed.entry, route.as_deref(), agent.as_deref()));
        let lesson =
            |Placed { entry, path, line, .. }| Passage { source: Source::Lesson, path, line, text: entry.text };
        let offer = Offer {
            skills: self.skills(agent.and_then(|name| self.config.registry.agent(&name)), &reader, &mut shelf.problems),
            lessons: lessons.into_iter().map(lesson).collect(),
            facts: self.facts_for(&reader, &keywords).map_err(|problem| shelf.problems.push(problem)).ok(),
            related: self.related_to(attempt, &mut shelf),
        };
        Ok(Context {
            given: false,
            pack: pack::pack(offer, budget, &self.workspace.attempt_dir(&attempt.id), lang),
            problems: shelf.problems.iter().map(|problem| problem.phrase().with_hint(self.lang)).collect(),
        })
    }

    /// Sophie's own reviewer and archiver read no prompt, and what they say follows from the work itself.
    pub(super) fn goes_by_rules(&self, attempt: &Attempt) -> bool {
        attempt.assignment().is_some_and(|assignment| assignment.by_rules)
            || self.agent_of(attempt).is_some_and(|agent| runner::is_built_in(&self.config, &agent))
    }

    /// A step's request is mostly about how to answer, so its subject is taken from the task.
    fn subject(&self, attempt: &Attempt, request: &str) -> Result<String> {
        let mut text = match attempt.own_task().zip(attempt.assignment()) {
            Some((task, assignment)) => {
                let task = self.task(task)?;
                let step = task.intake.steps.iter().find(|step| step.id == assignment.step);
                let purpose = step.and_then(|step| step.brief.purpose.as_deref()).unwrap_or_default();
                format!("{purpose}\n{}", task.contract.goal)
            }
            None => format!("{}\n{}", attempt.title(), Header::parse(request).body()),
        };
        text.truncate(text.floor_char_boundary(SUBJECT));
        Ok(text)
    }

    fn skills(&self, agent: Option<&Agent>, reader: &Reader, problems: &mut Vec<Problem>) -> Vec<Passage> {
        let Some(agent) = agent.filter(|agent| !agent.skills.is_empty()) else { return Vec::new() };
        let all = pages::under(&self.workspace, pages::SKILLS, problems);
        let own = self.skills_of(agent, &all, problems).into_iter();
        own.filter(|page| reader.sees(self.page_holder(page).as_deref()))
            .map(|page| Passage { source: Source::Skill, path: page.path.clone(), line: 1, text: page.text.clone() })
            .collect()
    }

    /// Without a folder of skills, an agent's `skills` are taken for labels, as other programs' registries have them.
    pub(super) fn skills_of<'p>(&self, agent: &Agent, all: &'p [Page], problems: &mut Vec<Problem>) -> Vec<&'p Page> {
        let (mut own, mut seen) = (Vec::new(), HashSet::new());
        for name in agent.skills.iter().filter(|_| self.workspace.abs(pages::SKILLS).is_dir()) {
            let cause = match pages::skill(all, &self.workspace, name)[..] {
                [page] => {
                    if seen.insert(&page.path) {
                        own.push(page);
                    }
                    continue;
                }
                [] => say!("problem.no_skill", agent = &agent.name, name = name),
                [one, other, ..] => {
                    say!("problem.two_skills", name = name, one = one.path.display(), other = other.path.display())
                }
            };
            problems.push(Flaw::from(cause).in_file(pages::SKILLS));
        }
        own
    }

    /// Those that bear on the request come first, since the last may be cut.
    fn facts_for(&self, reader: &Reader, keywords: &Keywords) -> Result<Passage, Problem> {
        let mut lines: Vec<String> = facts::all(&self.workspace, reader)?.iter().map(facts::Fact::stated).collect();
        lines.sort_by_cached_key(|line| Reverse(Tally::of(keywords, [line.as_str()].into_iter()).distinct()));
        Ok(Passage { source: Source::Fact, path: facts::FILE.into(), line: 1, text: lines.join("\n") })
    }
}
