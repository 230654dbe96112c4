//! Schedules: the files in `cron/` that start a task or an action at set times.
//!
//! [`load_schedules`] reads each schedule with the history of its runs. The engine calls
//! [`run_due_schedules`] every few seconds, and a person can call [`run_schedule_now`].
//!
//! `file.rs` has the file formats and works out the times, with `cron.rs` for the expressions.
//! `load.rs` reads and checks the files. `run.rs` starts the runs and follows what they started.

mod cron;
pub mod file;
mod load;
mod run;

use std::env;

use jiff::Timestamp;

pub use load::{LoadedSchedule, find_schedule, has_toml_extension, load_schedules};
pub use run::{
    run_due_schedules, run_schedule_now, schedule_run_attempt, schedule_run_label,
    schedule_run_progress,
};

/// The time that schedules go by. A test may set it, except in a release build.
pub fn schedule_clock_now() -> Timestamp {
    if cfg!(test_hooks)
        && let Ok(text) = env::var("SOPHIE_TEST_NOW")
        && let Ok(now) = text.parse()
    {
        return now;
    }
    Timestamp::now()
}
