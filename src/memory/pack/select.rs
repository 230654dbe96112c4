//! Chooses what goes into an attempt's context pack, and keeps the record of it.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::related::related_passages;
use super::{ContextPack, PackCandidates};
use crate::base::commit;
use crate::base::error::{Error, FileProblem, ParseError, Result};
use crate::base::json::JsonObject;
use crate::base::phrase::{Lang, say};
use crate::base::terms::Keywords;
use crate::base::vocabulary::State;
use crate::checks::cited_files::pack_copy_name;
use crate::config::registry::Agent;
use crate::document::header::DocumentHeader;
use crate::memory::access::open_journal;
use crate::memory::corpus::SearchCorpus;
use crate::memory::journal::LocatedJournalEntry;
use crate::memory::lessons::{is_lesson, lesson_applies_to};
use crate::memory::pages::{self, MemoryPage};
use crate::memory::rank::{KeywordCounts, MemoryPassage, MemorySource};
use crate::memory::scope::{
    attempt_agent, attempt_project, attempt_route, caller_memory_scope, page_project,
    project_memory_scope,
};
use crate::memory::{MemoryAccess, facts, pack};
use crate::queue::attempt::Attempt;
use crate::queue::context::Context;
use crate::queue::records::read_request_text;
use crate::workspace::runner_choice;

const RECORD_FILE: &str = "context.json";
/// A request says what it is about within this many bytes.
const MAX_SUBJECT_BYTES: usize = 8 << 10;

/// `context.json`.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct ContextPackRecord {
    /// False for what an attempt that has not started would be given now.
    pub given: bool,
    #[serde(flatten)]
    pub pack: ContextPack,
    /// What could not be read, and so is not in it.
    pub problems: Vec<String>,
}

/// What is appended to the prompt. No trouble with the memory keeps a request from running.
pub fn prepare_context_pack(ctx: &Context, attempt: &Attempt, request: &str) -> String {
    let mut context =
        compose_context_pack(ctx, attempt, request).unwrap_or_else(|error| ContextPackRecord {
            problems: vec![error.cause.text_with_hint(ctx.lang)],
            ..ContextPackRecord::default()
        });
    context.given = true;
    // Nothing is given that is not on record.
    save_context_record(ctx, attempt, &context)
        .map(|()| context.pack.text)
        .unwrap_or_default()
}

fn context_record_path(ctx: &Context, attempt: &Attempt) -> PathBuf {
    ctx.workspace.attempt_dir(&attempt.id).join(RECORD_FILE)
}

fn save_context_record(
    ctx: &Context,
    attempt: &Attempt,
    context: &ContextPackRecord,
) -> Result<()> {
    let record = ctx.workspace.abs(context_record_path(ctx, attempt));
    if let Some(copy) = &context.pack.copy {
        commit::replace_without_dir_sync(&record.with_file_name(pack_copy_name(copy)), copy)?;
    }
    let is_empty =
        context.pack.text.is_empty() && context.pack.left_out == 0 && context.problems.is_empty();
    if is_empty {
        Ok(())
    } else {
        commit::replace_without_dir_sync(&record, JsonObject::default().render_with_fields(context))
    }
}

/// The pack that an attempt was given, or while it is queued, the one that it would be.
pub fn load_context_record(ctx: &Context, attempt: &Attempt) -> Result<ContextPackRecord> {
    if !caller_memory_scope(ctx)?.can_see(attempt_project(ctx, attempt)?.as_deref()) {
        return Err(Error::refused(say!(
            "error.context_of_others",
            id = &attempt.id
        )));
    }
    if let Some(task) = attempt.hub_task().filter(|_| attempt.is_hub_record()) {
        let steps: Vec<String> = ctx
            .queue()
            .require_task(task)?
            .attempts()
            .filter(|step| step.assignment().is_some())
            .map(|step| step.id.to_string())
            .collect();
        return Err(Error::invalid(say!(
            "error.context_of_task",
            id = task,
            steps = steps.join(", ")
        )));
    }
    if attempt.in_own_lane && attempt.has_state(State::Queued) {
        return compose_context_pack(ctx, attempt, &read_request_text(ctx, attempt)?);
    }
    let read = |text: &str| {
        Ok(serde_json::from_value(
            JsonObject::parse(text)?.into_value(),
        )?)
    };
    Ok(ctx
        .workspace
        .read_parsed(&context_record_path(ctx, attempt), read)?
        .unwrap_or(ContextPackRecord {
            given: true,
            ..ContextPackRecord::default()
        }))
}

fn compose_context_pack(
    ctx: &Context,
    attempt: &Attempt,
    request: &str,
) -> Result<ContextPackRecord> {
    let (budget, agent) = (
        ctx.config.settings.memory.pack_bytes,
        attempt_agent(ctx, attempt),
    );
    if budget == 0 || attempt.action().is_some() || is_rule_based(ctx, attempt) {
        return Ok(ContextPackRecord::default());
    }
    let (subject, reader) = (
        context_subject(ctx, attempt, request)?,
        project_memory_scope(ctx, attempt_project(ctx, attempt)?),
    );
    let (keywords, lang) = (
        Keywords::from_significant_words(&subject),
        Lang::detect(&subject),
    );
    let mut shelf = SearchCorpus::new(ctx, &reader, &keywords);
    let mut lessons = open_journal(ctx).lessons(&reader, &mut shelf.problems);
    let route = attempt_route(ctx, attempt);
    lessons.retain(|placed| {
        is_lesson(&placed.entry)
            && lesson_applies_to(&placed.entry, route.as_deref(), agent.as_deref())
    });
    let lesson = |LocatedJournalEntry {
                      entry, path, line, ..
                  }| MemoryPassage {
        source: MemorySource::Lesson,
        path,
        line,
        text: entry.text,
    };
    let offer = PackCandidates {
        skills: skill_passages(
            ctx,
            agent.and_then(|name| ctx.config.registry.agent(&name)),
            &reader,
            &mut shelf.problems,
        ),
        lessons: lessons.into_iter().map(lesson).collect(),
        facts: facts_passage(ctx, &reader, &keywords)
            .map_err(|problem| shelf.problems.push(problem))
            .ok(),
        related: related_passages(ctx, attempt, &mut shelf),
    };
    Ok(ContextPackRecord {
        given: false,
        pack: pack::build_context_pack(
            offer,
            budget,
            &ctx.workspace.attempt_dir(&attempt.id),
            lang,
        ),
        problems: shelf
            .problems
            .iter()
            .map(|problem| problem.phrase().text_with_hint(ctx.lang))
            .collect(),
    })
}

/// Sophie's own reviewer and archiver read no prompt, and what they say follows from the work itself.
pub fn is_rule_based(ctx: &Context, attempt: &Attempt) -> bool {
    attempt
        .assignment()
        .is_some_and(|assignment| assignment.by_rules)
        || attempt_agent(ctx, attempt)
            .is_some_and(|agent| runner_choice::is_built_in(&ctx.config, &agent))
}

/// A step's request is mostly about how to answer, so its subject is taken from the task.
fn context_subject(ctx: &Context, attempt: &Attempt, request: &str) -> Result<String> {
    let mut text = match attempt.hub_task().zip(attempt.assignment()) {
        Some((task, assignment)) => {
            let task = ctx.queue().require_task(task)?;
            let step = task
                .intake
                .steps
                .iter()
                .find(|step| step.id == assignment.step);
            let purpose = step
                .and_then(|step| step.brief.purpose.as_deref())
                .unwrap_or_default();
            format!("{purpose}\n{}", task.contract.goal)
        }
        None => format!(
            "{}\n{}",
            attempt.title(),
            DocumentHeader::parse(request).body()
        ),
    };
    text.truncate(text.floor_char_boundary(MAX_SUBJECT_BYTES));
    Ok(text)
}

fn skill_passages(
    ctx: &Context,
    agent: Option<&Agent>,
    reader: &MemoryAccess,
    problems: &mut Vec<FileProblem>,
) -> Vec<MemoryPassage> {
    let Some(agent) = agent.filter(|agent| !agent.skills.is_empty()) else {
        return Vec::new();
    };
    let all = pages::load_pages_under(&ctx.workspace, pages::SKILLS_DIR, problems);
    let own = agent_skill_pages(ctx, agent, &all, problems).into_iter();
    own.filter(|page| reader.can_see(page_project(ctx, page).as_deref()))
        .map(|page| MemoryPassage {
            source: MemorySource::Skill,
            path: page.path.clone(),
            line: 1,
            text: page.text.clone(),
        })
        .collect()
}

/// Without a folder of skills, an agent's `skills` are taken for labels, as other programs' registries have them.
pub fn agent_skill_pages<'p>(
    ctx: &Context,
    agent: &Agent,
    all: &'p [MemoryPage],
    problems: &mut Vec<FileProblem>,
) -> Vec<&'p MemoryPage> {
    let (mut own, mut seen) = (Vec::new(), HashSet::new());
    for name in agent
        .skills
        .iter()
        .filter(|_| ctx.workspace.abs(pages::SKILLS_DIR).is_dir())
    {
        let cause = match pages::find_skill_pages(all, &ctx.workspace, name)[..] {
            [page] => {
                if seen.insert(&page.path) {
                    own.push(page);
                }
                continue;
            }
            [] => say!("problem.no_skill", agent = &agent.name, name = name),
            [one, other, ..] => {
                say!(
                    "problem.two_skills",
                    name = name,
                    one = one.path.display(),
                    other = other.path.display()
                )
            }
        };
        problems.push(ParseError::from(cause).in_file(pages::SKILLS_DIR));
    }
    own
}

/// Those that bear on the request come first, since the last may be cut.
fn facts_passage(
    ctx: &Context,
    reader: &MemoryAccess,
    keywords: &Keywords,
) -> Result<MemoryPassage, FileProblem> {
    let mut lines: Vec<String> = facts::load_facts(&ctx.workspace, reader)?
        .iter()
        .map(facts::SharedFact::summary_line)
        .collect();
    lines.sort_by_cached_key(|line| {
        Reverse(KeywordCounts::count(keywords, [line.as_str()].into_iter()).distinct_keywords())
    });
    Ok(MemoryPassage {
        source: MemorySource::Fact,
        path: facts::SHARED_FACTS_FILE.into(),
        line: 1,
        text: lines.join("\n"),
    })
}
