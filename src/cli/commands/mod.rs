//! A file for each command. A family of subcommands, or a set of near twins, shares one.
//!
//! Each file has the command's flags, the structs of its JSON output, and a `run` function. `run`
//! calls the folder that does the work and prints the result. The fields of a JSON struct are in
//! the order in which they are printed.
//!
//! A doc comment on a flag is its help text. A doc comment on a struct of flags would replace the
//! command's summary in `--help`, so those structs have none.
//!
//! To add a command, write its file, add a variant to `CliCommand` in `args.rs` and an arm to
//! `dispatch` in `cli/mod.rs`. Then give it a group in `assets/help-groups.toml` and a Korean
//! summary in `assets/help.ko.toml`.

pub mod ask;
pub mod ask_hub;
pub mod audit;
pub mod cancel;
pub mod check;
pub mod completions;
pub mod console;
pub mod context;
pub mod cron;
pub mod decide;
pub mod demo;
pub mod diff;
pub mod dismiss;
pub mod doctor;
pub mod eval;
pub mod export;
pub mod fact;
pub mod graph;
pub mod init;
pub mod job;
pub mod journal;
pub mod judge;
pub mod land;
pub mod lesson;
pub mod list;
pub mod log;
pub mod man;
pub mod mcp;
pub mod pause;
pub mod pending;
pub mod problems;
pub mod profile;
pub mod read_document;
pub mod reassign;
pub mod register;
pub mod report;
pub mod resend;
pub mod retry;
pub mod revert;
pub mod route;
pub mod run;
pub mod say;
pub mod schema;
pub mod search;
pub mod share;
pub mod show;
pub mod signing;
pub mod source;
pub mod spending;
pub mod submit;
pub mod tasks;
pub mod trust;
pub mod undo;
pub mod verify;
pub mod worker;
pub mod workers;

// Sophie starts these commands for itself, and `--help` does not list them.
pub mod call_endpoint;
pub mod confine;
pub mod extract;
pub mod notify;
pub mod perform;
pub mod supervise;
