//! Gathers the problems of the whole workspace, for `sophie problems`.

use super::misplaced::find_misplaced_files;
use super::warnings::find_config_warnings;
use crate::base::error::FileProblem;
use crate::memory::memory_problems;
use crate::notify::notification_problem;
use crate::queue::context::Context;
use crate::schedule::{load_schedules, schedule_clock_now};

/// Returns what cannot be read or has failed, in the queue and all around it.
pub fn workspace_problems(ctx: &Context) -> Vec<FileProblem> {
    let (_, schedule_problems) = load_schedules(ctx, schedule_clock_now());

    let mut problems = ctx.queue().problems();
    problems.extend(find_config_warnings(ctx));
    problems.extend(find_misplaced_files(ctx));
    problems.extend(memory_problems(ctx));
    problems.extend(schedule_problems);
    if let Some(problem) = notification_problem(ctx) {
        problems.push(problem);
    }
    problems
}
