//! The queue: the requests, responses, states and decisions of a workspace, and what follows from
//! them.
//!
//! Files are the only truth. Everything here is derived from them again on each reading, so a crash
//! or a restart loses nothing.
//!
//! # The files of an attempt
//!
//! An [`Attempt`](attempt::Attempt) is one request and its one run. Any of its files may be absent.
//! The paths are within the queue's folder.
//!
//! | File | Writer | What it says |
//! |---|---|---|
//! | `<lane>/inbox/<id>-request.md`, later in `done/` | The registrar | What is asked |
//! | `<lane>/outbox/<id>-response.md` | The worker | The answer, its *status* and its artifacts |
//! | `tasks/<id>/state.json` | The dispatcher | The *state*, the exit and the usage |
//! | `tasks/<id>/artifacts/`, `output.log` | The worker | What it made and printed |
//! | `decisions/<hold>.<n>.json` | A person's command | A decision, and each step of applying it |
//! | `<lane>/goals/<goal>.json` | The registrar | Which revision of the goal is the latest |
//!
//! A *ticket* in a request's header says that the hub wrote it, and for what. An operator's edit
//! keeps its request, response and state together in `edits/<id>/`.
//!
//! # How the state is derived
//!
//! The state is what `state.json` says, with two additions. A request in an inbox with no state and
//! no response is `queued`. An attempt in one of Sophie's lanes that is recorded as in progress is
//! `failed` if no supervisor holds the lock on its folder, unless it runs on another machine. The
//! worker's status never stands in for the state. See `attempt/run_state.rs`.
//!
//! # How the hold is derived
//!
//! No file records a hold. `hold/rules.rs` compares the request, the response, the state and the
//! artifacts on disk, and lists the reasons to ask a person. For a step of a task,
//! `task/step_outcome.rs` first decides whether the hub can deal with the outcome itself. A hold
//! ends when a decision on it has been applied, a later revision exists, or its task has stopped.
//! An attempt together with its hold is a [`QueueItem`](item::QueueItem).
//!
//! # Where to look
//!
//! | For | Open |
//! |---|---|
//! | Reading the queue from a command | `api.rs` ([`Queue`]), reached through `context.rs` |
//! | Keeping the queue current in the engine | `watch/`, over `snapshot/` |
//! | Not reading the settled past | `index/` |
//! | What the files mean | `attempt/`, `item/`, `hold/`, `task/`, `lineage.rs`, `artifacts.rs` |
//! | File formats | `state.rs`, `goal.rs`, `worker_grant.rs`, `attempt_log.rs` |
//! | Writing | `registrar.rs` for requests, `records.rs` for states and decisions, `questions.rs` |
//! | The bytes that a decision covers | `bundle/` |
//! | The tamper-evident trail | `audit/` |
//! | Budgets and breakers | `spending.rs`, `limits.rs`, `overview.rs` |
//! | Turning a typed name into an id | `resolve.rs` |
//! | Telling people's lines from agents' | `line_authors.rs` |

pub mod activity;
mod api;
mod artifacts;
pub mod attempt;
pub mod attempt_log;
pub mod audit;
pub mod bundle;
pub mod context;
mod goal;
pub mod hold;
pub mod index;
pub mod item;
pub mod limits;
pub mod line_authors;
mod lineage;
pub mod messages;
pub mod overview;
pub mod progress;
pub mod project_files;
pub mod questions;
pub mod records;
pub mod registrar;
pub mod resolve;
pub mod runner_limits;
pub mod snapshot;
pub mod spending;
pub mod state;
pub mod task;
pub mod watch;
pub mod worker_grant;

pub use api::Queue;
