//! Loads what several commands read, and warns on standard error of what is wrong with it.

use std::mem::ManuallyDrop;

use super::output::CliOutput;
use crate::base::phrase::say;
use crate::memory::MemoryResults;
use crate::queue::context::Context;
use crate::queue::{Queue, overview};

const MAX_PROBLEMS_SHOWN: usize = 10;

/// Loads the queue, and warns of the files that cannot be read.
///
/// The queue is never freed. The command is about to end, and freeing a large queue would take a
/// tenth of its time.
pub fn load_queue_and_warn(ctx: &Context, out: CliOutput) -> ManuallyDrop<Queue<'_>> {
    let queue = ctx.queue();
    let problems = queue.problems();
    for problem in problems.iter().take(MAX_PROBLEMS_SHOWN) {
        out.warn(&problem.phrase());
    }
    if problems.len() > MAX_PROBLEMS_SHOWN {
        out.warn(&say!(
            "cli.more_problems",
            n = problems.len() - MAX_PROBLEMS_SHOWN
        ));
    }
    ManuallyDrop::new(queue)
}

/// Warns of whatever keeps work from starting, such as a budget that is used up.
pub fn warn_of_stalls(queue: &Queue, out: CliOutput) {
    for warning in overview::stall_warnings(queue) {
        out.warn(&warning);
    }
}

/// Warns of the memory files that could not be read, and returns what was found in the others.
pub fn warn_of_unreadable_memory<T>(results: MemoryResults<T>, out: CliOutput) -> T {
    for problem in &results.problems {
        out.warn(&problem.phrase());
    }
    results.found
}
