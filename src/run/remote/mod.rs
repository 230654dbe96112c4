//! Workers on other machines, reached through NATS JetStream.
//!
//! The server only carries messages and files. An attempt's supervisor offers it, and records the
//! winning bid in the attempt's own state before it tells that worker. So an attempt starts once,
//! however often its offer is delivered. The worker gets an *order*, which is the prompt with its
//! input files, and returns a *delivery*, which is the result with its artifacts.
//!
//! - On the hub, [`pack_order`] gathers the files, [`offer`] finds a worker, and [`follow`] waits
//!   for the delivery. [`heartbeats`] lists the workers.
//! - On a worker, [`worker`] pulls offers and [`worker_attempt`] takes one from bid to delivery.
//!   [`run_order`] does the work itself, in the folder that [`order_dir`] lays out.
//! - Both use the messages in [`protocol`], [`signed_reports`], the archives of [`tar_object`], and
//!   the server: [`access`], [`server`], [`streams`] and [`objects`].

mod access;
mod follow;
mod heartbeats;
mod objects;
mod offer;
mod order_dir;
mod pack_order;
pub mod protocol;
mod run_order;
mod server;
mod signed_reports;
mod streams;
mod tar_object;
mod worker;
mod worker_attempt;

pub use access::{NATS_PASSWORD_ENV, NatsAccess};
pub use follow::resume_attempt;
pub use heartbeats::Heartbeats;
pub use offer::offer_attempt;
pub use run_order::{WORKER_DIR_ENV, perform_order};
pub use worker::{WorkerConfig, run_remote_worker};
