//! Gathers the problems of the whole workspace, for `sophie problems`.

use super::Context;
use crate::model::error::FileProblem;
use crate::ops::memory::memory_problems;
use crate::ops::misplaced::find_misplaced_files;
use crate::ops::notify::notification_problem;
use crate::ops::schedule::load_schedules;
use crate::ops::warnings::find_config_warnings;

/// What cannot be read or has failed, in the queue and all around it.
pub fn workspace_problems(ctx: &Context) -> Vec<FileProblem> {
    let (schedules, notifications) =
        (load_schedules(ctx, super::schedule::schedule_clock_now()).1, notification_problem(ctx));
    [
        ctx.snapshot().problems(),
        find_config_warnings(ctx),
        find_misplaced_files(ctx),
        memory_problems(ctx),
        schedules,
        Vec::from_iter(notifications),
    ]
    .concat()
}
