//! Every test here drives the real binary on real files.

#![allow(
    clippy::unwrap_used,
    clippy::expect_used,
    clippy::panic,
    reason = "a test fails by panicking"
)]

mod asking;
mod catalog;
mod check;
mod check_documents;
mod check_pages;
mod check_queue;
mod citations;
mod commands;
mod console;
mod covered_files;
mod crashes;
mod cron;
mod decisions;
mod delivered_files;
mod demo;
mod diagnostic_log;
mod dispatch;
mod docs;
mod documents;
mod evals;
mod format;
mod held_tasks;
mod holds;
mod ids;
mod ignored;
mod index;
mod input;
mod job;
mod judge;
mod korean;
mod lanes;
mod listed_names;
mod locks;
mod mcp;
mod memory;
mod notifications;
mod orphans;
mod pages;
mod profile;
mod projects;
mod reading;
mod recovery;
mod registrar;
mod remote;
mod repeats;
mod rework_text;
mod routing;
mod runners;
#[path = "../samples/mod.rs"]
mod samples;
mod schedules;
mod security;
mod stale_holds;
mod stalls;
mod supervisors;
mod support;
mod tasks;
mod vault;
mod watching;
mod workers;
