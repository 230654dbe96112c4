//! Reads every file of the memory, to report those that are faulty.

use super::access::MemoryAccess;
use super::facts::load_facts;
use super::journal::{Journal, JournalFilter};
use super::pages::{KNOWLEDGE_DIR, SKILLS_DIR, load_pages_under};
use super::skills::agent_skill_pages;
use crate::base::error::FileProblem;
use crate::queue::context::Context;

/// Returns what is wrong with the journal, the facts, the pages and the agents' skills.
pub fn memory_problems(ctx: &Context) -> Vec<FileProblem> {
    let workspace = &ctx.workspace;
    let mut problems = Vec::new();

    // A query that keeps no entries still reads every file.
    let no_entries = JournalFilter {
        limit: Some(0),
        ..JournalFilter::default()
    };
    Journal::new(ctx).query(&no_entries, &MemoryAccess::Everything, &mut problems);

    if let Err(problem) = load_facts(workspace, &MemoryAccess::Everything) {
        problems.push(problem);
    }

    load_pages_under(workspace, KNOWLEDGE_DIR, &mut problems);
    let skills = load_pages_under(workspace, SKILLS_DIR, &mut problems);
    for agent in &ctx.config.registry.agents {
        agent_skill_pages(workspace, agent, &skills, &mut problems);
    }
    problems
}
