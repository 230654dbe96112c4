//! Running attempts: from a queued request to a final state on disk.
//!
//! The dispatcher gives each attempt to a detached supervisor ([`handover`]), which takes these steps:
//!
//! 1. [`supervisor`] locks the attempt ([`locked_attempt`]), chooses its runner and describes the
//!    job. It may resume an earlier [`session`], or work on a code [`project`].
//! 2. [`execute`] builds the [`sandbox`], writes the [`text_copies`] of the inputs, asks the runner
//!    ([`runners`]) for a command, and has [`process`] run it.
//!    [`log_redaction`] keeps keys out of the log, and [`relay`] lets
//!    a confined worker use a few of Sophie's commands. Meanwhile [`watch`] notes what the agent does.
//! 3. [`hand_in`] writes the response ([`answer`]) and records the exit and the cost. After a rate
//!    limit it plans a [`retry`], and after a failed login [`blocking_hold`] pauses the whole runner.
//! 4. [`locked_attempt`] runs the checks, with the [`judge`] that [`judging`] sets up, and writes
//!    the state that [`conclusion`] chooses.
//!
//! An [`action`] takes the same steps with a command from the settings in place of a runner.
//! [`remote`] hands step 2 to a worker on another machine. [`direct`] takes step 2 alone, outside
//! the queue, for `sophie doctor`, evals and the judge.

mod action;
mod answer;
mod blocking_hold;
mod conclusion;
pub mod direct;
mod execute;
mod hand_in;
pub mod handover;
pub mod judge;
mod judging;
pub mod locked_attempt;
mod log_redaction;
mod process;
pub mod project;
pub mod relay;
pub mod remote;
pub mod retry;
pub mod runners;
pub mod sandbox;
mod session;
pub mod supervisor;
mod text_copies;
mod watch;
