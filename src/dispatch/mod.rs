//! Processes: the dispatcher, one detached supervisor for each attempt, and the runners.

mod action;
pub mod archive;
mod block;
pub mod direct;
mod dispatcher;
mod handin;
mod process;
mod project;
pub mod relay;
pub mod remote;
pub mod runner;
pub mod sandbox;
mod secrets;
mod session;
mod settle;
pub mod sign;
pub mod supervisor;
pub mod tool;
mod tree;

pub use dispatcher::{Dispatcher, SupervisorExit, is_dispatch_enabled};
pub use project::in_place_folder as project_folder;
pub use settle::finish_without_worker;
pub use tree::{is_inside_worker, own_request_id};
