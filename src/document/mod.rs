//! The formats of the documents that people, agents and Sophie exchange.
//!
//! This folder turns text into typed values and back, and does no I/O. Its readers accept the many
//! ways in which people and models write, and its writers use one form. `docs/files.md` and
//! `docs/task-reference.md` describe the formats for users.
//!
//! | Module               | What it reads or writes                                        |
//! |----------------------|----------------------------------------------------------------|
//! | [`header`]           | The `key: value` fields of any request or response             |
//! | [`request`]          | A request, which tells one agent what to do                    |
//! | [`ticket`]           | The hub's note in a request about the request's part in a task |
//! | [`response`]         | A response, which is the worker's answer                       |
//! | [`reply`]            | A model's raw reply, which it turns into a response            |
//! | [`handoff`]          | The body of a response that has a summary and cited claims     |
//! | [`done_when`]        | A reviewer's answer for each condition of the work             |
//! | [`contract`]         | A task's terms                                                 |
//! | [`plan`]             | A task's steps, and which of them wait for which               |
//! | [`guard`]            | The reasons for which work waits for a person or a reviewer    |
//! | [`decision`]         | The records of a hold, and the state that they add up to       |
//! | [`signed_statement`] | The text that a person signs for a decision                    |

pub mod contract;
pub mod decision;
pub mod done_when;
pub mod guard;
pub mod handoff;
pub mod header;
pub mod plan;
pub mod project_work;
pub mod reply;
pub mod request;
pub mod response;
pub mod signed_statement;
pub mod ticket;
