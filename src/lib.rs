//! Sophie, a terminal operations console for people who hand real work to AI agents.
//!
//! The product's interface is its files, settings and commands. This library exports only the
//! entry point of the binary, so that everything inside stays free to change.

mod base;
mod checks;
mod cli;
mod config;
mod decision;
mod document;
mod engine;
mod evals;
mod evidence;
mod mcp;
mod memory;
mod notify;
mod queue;
mod risk;
mod route;
mod run;
mod schedule;
mod setup;
mod source;
mod task;
mod tui;
mod wiki;
mod workspace;

#[cfg(test)]
#[path = "../tests/samples/mod.rs"]
mod samples;

pub use cli::run;

#[cfg(feature = "fuzz")]
#[doc(hidden)]
pub use evidence::fuzz::parsers as fuzz_parsers;
