//! Gathers the problems of the whole workspace, for `sophie problems`.

use super::misplaced::find_misplaced_files;
use super::warnings::find_config_warnings;
use crate::base::error::FileProblem;
use crate::memory::access::memory_problems;
use crate::notify::notification_problem;
use crate::queue::context::Context;
use crate::schedule::load_schedules;

/// What cannot be read or has failed, in the queue and all around it.
pub fn workspace_problems(ctx: &Context) -> Vec<FileProblem> {
    let (schedules, notifications) = (
        load_schedules(ctx, crate::schedule::schedule_clock_now()).1,
        notification_problem(ctx),
    );
    [
        ctx.queue().problems(),
        find_config_warnings(ctx),
        find_misplaced_files(ctx),
        memory_problems(ctx),
        schedules,
        Vec::from_iter(notifications),
    ]
    .concat()
}
