//! Chooses what goes into an attempt's context pack, to give it to the attempt or to show it.

use std::cmp::Reverse;

use super::record::ContextPackRecord;
use super::related::related_passages;
use super::{PackCandidates, build_context_pack};
use crate::base::error::{Error, FileProblem, Result};
use crate::base::id::TaskId;
use crate::base::phrase::{Lang, Phrase, say};
use crate::base::process_tree;
use crate::base::terms::Keywords;
use crate::base::vocabulary::State;
use crate::document::header::DocumentHeader;
use crate::memory::access::MemoryAccess;
use crate::memory::attempts::{attempt_agent, attempt_route, is_rule_based};
use crate::memory::corpus::SearchCorpus;
use crate::memory::facts::{SharedFact, load_facts};
use crate::memory::journal::Journal;
use crate::memory::lessons::{is_lesson, lesson_applies_to};
use crate::memory::pages::{SKILLS_DIR, load_pages_under};
use crate::memory::project::{attempt_project, page_project};
use crate::memory::rank::{KeywordCounts, MemoryPassage, MemorySource};
use crate::memory::reader::MemoryReader;
use crate::memory::skills::{agent_skill_pages, skills_on_topic};
use crate::queue::attempt::Attempt;
use crate::queue::context::{Context, current_worker_item};
use crate::queue::records::read_request_text;
use crate::workspace::layout::FACTS_FILE;

/// A request says what it is about within this many bytes.
const MAX_SUBJECT_BYTES: usize = 8 << 10;

/// Builds and records the attempt's pack, and returns the text to append to its prompt. A fault in
/// the memory never keeps a request from running, so this cannot fail.
pub fn prepare_context_pack(ctx: &Context, attempt: &Attempt, request: &str) -> String {
    let mut record = match compose_pack(ctx, attempt, request) {
        Ok(record) => record,
        Err(error) => ContextPackRecord {
            problems: vec![error.cause.text_with_hint(ctx.lang)],
            ..ContextPackRecord::default()
        },
    };
    record.given = true;

    match record.save(&ctx.workspace, attempt) {
        Ok(()) => record.pack.text,
        // An agent is given nothing that is not on record.
        Err(_) => String::new(),
    }
}

/// Returns the pack that an attempt was given, or while it is queued, the one that it would get.
pub fn load_context_record(ctx: &Context, attempt: &Attempt) -> Result<ContextPackRecord> {
    let access = MemoryAccess::of_caller(ctx)?;
    let project = attempt_project(ctx, attempt)?;
    // A pack may hold a client's work, so a worker reads only those of its own task.
    let is_of_other_work = process_tree::is_inside_worker()
        && !current_worker_item(ctx).is_some_and(|own| own.attempt.is_same_task_or_goal(attempt));
    if is_of_other_work || !access.can_see(project.as_deref()) {
        let cause = say!("error.context_of_others", id = &attempt.id);
        return Err(Error::refused(cause));
    }
    if let Some(task) = attempt.hub_task()
        && attempt.is_hub_record()
    {
        return Err(Error::invalid(only_steps_have_packs(ctx, task)?));
    }

    let mut record = if attempt.in_own_lane && attempt.has_state(State::Queued) {
        compose_pack(ctx, attempt, &read_request_text(ctx, attempt)?)?
    } else {
        ContextPackRecord::load(&ctx.workspace, attempt)?
    };
    // An id is made of its request's words, which may name the client.
    if process_tree::is_inside_worker() {
        record.withheld.clear();
    }
    Ok(record)
}

/// Returns the message that a task has no pack of its own, with the steps to ask about instead.
fn only_steps_have_packs(ctx: &Context, id: &TaskId) -> Result<Phrase> {
    let task = ctx.queue().require_task(id)?;
    let steps: Vec<String> = task
        .attempts()
        .filter(|attempt| attempt.assignment().is_some())
        .map(|step| step.id.to_string())
        .collect();
    let steps = steps.join(", ");
    Ok(say!("error.context_of_task", id = id, steps = steps))
}

fn compose_pack(ctx: &Context, attempt: &Attempt, request: &str) -> Result<ContextPackRecord> {
    let max_bytes = ctx.config.settings.memory.pack_bytes;
    if max_bytes == 0 || attempt.action().is_some() || is_rule_based(ctx, attempt) {
        return Ok(ContextPackRecord::default());
    }

    let subject = request_subject(ctx, attempt, request)?;
    let keywords = Keywords::from_significant_words(&subject);
    let project = attempt_project(ctx, attempt)?;
    let access = MemoryAccess::of_project(ctx, project.as_deref());

    let reader = MemoryReader::for_attempt(ctx, attempt)?;
    let mut corpus = SearchCorpus::new(ctx, &access, &reader, &keywords);
    let mut withheld = Vec::new();
    let mut candidates = PackCandidates {
        lessons: lesson_passages(ctx, attempt, &access, &mut corpus.problems),
        skills: skill_passages(ctx, attempt, &access, &keywords, &mut corpus.problems),
        facts: facts_passage(ctx, &mut corpus),
        related: related_passages(ctx, attempt, &mut corpus, &mut withheld),
    };
    let redactor = ctx.config.redactor();
    let guidance = candidates.lessons.iter_mut().chain(&mut candidates.skills);
    for passage in guidance.chain(&mut candidates.facts) {
        passage.redact(&redactor);
    }

    let copy_dir = ctx.workspace.attempt_dir(&attempt.id);
    let describe = |problem: &FileProblem| problem.phrase().text_with_hint(ctx.lang);
    Ok(ContextPackRecord {
        given: false,
        pack: build_context_pack(candidates, max_bytes, &copy_dir, Lang::detect(&subject)),
        withheld,
        problems: corpus.problems.iter().map(describe).collect(),
    })
}

/// Returns the text that says what the request is about. A step's request is mostly about how to
/// answer, so its subject is the step's purpose and the task's goal.
fn request_subject(ctx: &Context, attempt: &Attempt, request: &str) -> Result<String> {
    let mut subject = if let Some(task_id) = attempt.hub_task()
        && let Some(assignment) = attempt.assignment()
    {
        let task = ctx.queue().require_task_terms(task_id)?;
        let steps = &task.intake.steps;
        let step = steps.iter().find(|step| step.id == assignment.step);
        let purpose = step.and_then(|step| step.brief.purpose.as_deref());
        format!("{}\n{}", purpose.unwrap_or_default(), task.contract.goal)
    } else {
        let body = DocumentHeader::parse(request).body();
        format!("{}\n{body}", attempt.title())
    };
    subject.truncate(subject.floor_char_boundary(MAX_SUBJECT_BYTES));
    Ok(subject)
}

/// Returns the lessons for the attempt's route and agent, the newest first.
fn lesson_passages(
    ctx: &Context,
    attempt: &Attempt,
    access: &MemoryAccess,
    problems: &mut Vec<FileProblem>,
) -> Vec<MemoryPassage> {
    let route = attempt_route(ctx, attempt);
    let agent = attempt_agent(ctx, attempt);
    let mut passages = Vec::new();
    for located in Journal::new(ctx).lessons(access, problems) {
        let entry = located.entry;
        if is_lesson(&entry) && lesson_applies_to(&entry, route.as_deref(), agent.as_deref()) {
            passages.push(MemoryPassage {
                source: MemorySource::Lesson,
                path: located.path,
                line: located.line,
                text: entry.text,
            });
        }
    }
    passages
}

/// Returns the pages of the skills that the registry gives to the attempt's agent, and then those
/// that are on the request's topic.
fn skill_passages(
    ctx: &Context,
    attempt: &Attempt,
    access: &MemoryAccess,
    keywords: &Keywords,
    problems: &mut Vec<FileProblem>,
) -> Vec<MemoryPassage> {
    let skills = load_pages_under(&ctx.workspace, SKILLS_DIR, problems);
    let name = attempt_agent(ctx, attempt);
    let mut pages = match name.and_then(|name| ctx.config.registry.agent(&name)) {
        Some(agent) if !agent.skills.is_empty() => {
            agent_skill_pages(&ctx.workspace, agent, &skills, problems)
        }
        _ => Vec::new(),
    };
    pages.extend(skills_on_topic(&skills, &pages, keywords));
    pages
        .into_iter()
        .filter(|page| access.can_see(page_project(ctx, page).as_deref()))
        .map(|page| MemoryPassage {
            source: MemorySource::Skill,
            path: page.path.clone(),
            line: 1,
            text: page.text.clone(),
        })
        .collect()
}

/// Returns the facts, one to a line. Those with the most keywords come first, since the last lines
/// may be cut.
fn facts_passage(ctx: &Context, corpus: &mut SearchCorpus) -> Option<MemoryPassage> {
    let mut facts = match load_facts(&ctx.workspace, corpus.access) {
        Ok(facts) => facts,
        Err(problem) => {
            corpus.problems.push(problem);
            return None;
        }
    };
    facts.retain(|fact| corpus.reader.why_fact_is_withheld(fact).is_none());
    let mut lines: Vec<String> = facts.iter().map(SharedFact::summary_line).collect();
    lines.sort_by_cached_key(|line| {
        Reverse(KeywordCounts::count(corpus.keywords, [line.as_str()]).distinct_keywords())
    });
    Some(MemoryPassage {
        source: MemorySource::Fact,
        path: FACTS_FILE.into(),
        line: 1,
        text: lines.join("\n"),
    })
}
