//! Workers on other machines, through NATS JetStream.
//!
//! The server only carries things. An attempt's supervisor [`offer`]s it, and records in the attempt's own state
//! which bid has won before it tells that worker so. However often an offer is delivered, it starts once.
//!
//! On the hub: `offer`, then `follow`; `roll` lists the workers. On a worker: `worker`, `take`, then `perform`.

mod follow;
mod heartbeats;
mod objects;
mod offer;
pub mod protocol;
mod run_order;
mod server;
mod signed_reports;
mod tar_object;
mod worker;
mod worker_attempt;

pub use follow::resume_attempt;
pub use heartbeats::Heartbeats;
pub use offer::offer_attempt;
pub use run_order::{WORKER_DIR_ENV, perform_order};
pub use server::{NATS_PASSWORD_ENV, NatsAccess};
pub use worker::{WorkerConfig, run_remote_worker};
