//! The workspace on disk: its layout, durable writes, locks, the snapshot and the watcher.

mod anchor;
pub mod artifacts;
pub mod audit;
pub mod authors;
pub mod bundle;
pub mod commit;
pub mod config;
pub mod copy;
mod copy_names;
mod drafts;
pub mod edit;
pub mod evidence;
mod fault;
pub mod findings;
pub mod follow;
pub mod homes;
pub mod identity;
pub mod layout;
pub mod lock;
pub mod log;
pub mod originals;
pub mod parallel;
pub mod personal;
pub mod proof;
pub mod questions;
pub mod read;
pub mod records;
pub mod registrar;
pub mod signing;
pub mod snapshot;
pub mod sources;
pub mod task;
mod watch;
pub mod wiki;
pub mod workspace;

pub use workspace::{PathLookup, Workspace};
