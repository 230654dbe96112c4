//! Sophie, a terminal operations console for people who hand real work to AI agents.
//!
//! The product's interface is its files, settings and commands. This library exports only the
//! entry point of the binary, so that everything inside stays free to change.

mod cli;
mod dispatch;
mod gate;
mod hub;
mod mcp;
mod memory;
mod model;
mod ops;
mod route;
mod store;
mod tui;

pub use cli::run;
#[cfg(feature = "fuzz")]
#[doc(hidden)]
pub use gate::fuzz::parsers as fuzz_parsers;
