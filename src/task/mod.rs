//! Tasks: one thing that the operator asked for, from its submission to its report.
//!
//! This folder is the hub. It runs no agent. It writes requests into the queue, and reads the
//! attempts that come of them as a [`Task`](crate::queue::task::Task).
//!
//! 1. [`submit::submit_task`] turns a sentence or a contract into a task. [`intake`] routes it,
//!    fills in its defaults, finds its guards, and has [`plan`] lay out its steps.
//! 2. [`reconcile::reconcile_task`] runs whenever the task's files change. It asks the pure
//!    [`next::next_effects`] what to write, writes that, and repeats until nothing is left.
//! 3. An effect writes a step's request ([`brief`]), a record that holds the task for a person
//!    ([`record`]), or the task's end ([`end_state`]).
//! 4. [`job_folder`] then updates the files that people read, with the [`report`] and the task's
//!    wiki page ([`archive`]).
//!
//! | For | Open |
//! |---|---|
//! | A task that waits for another | [`follow_up`] |
//! | The model that reads a request and sums up its result | [`model`] |
//! | Giving a task to another, and learning from that | [`reassign`], [`learning`] |
//! | Cancelling a task or an attempt | [`cancel`] |
//! | Commands that also work without a task: register, retry, pause, trust | [`control`] |
//! | The built-in reviewer | [`review`], [`review_subject`] |
//! | What a review holds the work to | [`requirements`] |
//! | Drawing a plan | [`graph`] |
//! | Checking a job folder, whoever wrote it | [`job_command`], [`job_check`] |
//! | Helpers that many of these share | [`request`], [`output`], [`lookup`] |

pub mod archive;
mod brief;
pub mod cancel;
pub mod control;
pub mod end_state;
mod follow_up;
pub mod graph;
pub mod intake;
pub mod job_check;
pub mod job_command;
mod job_folder;
mod learning;
pub mod lookup;
pub mod model;
mod next;
mod output;
mod plan;
pub mod reassign;
pub mod reconcile;
mod record;
pub mod report;
pub mod request;
mod requirements;
pub mod review;
mod review_subject;
pub mod submit;
