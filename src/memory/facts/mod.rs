//! The facts that all agents share: keys and values in `state.json`, each with who set it and when.
//!
//! Sophie writes a fact as `"key": {"value": …, "updated_by": …, "updated_at": …}`. Scripts write
//! the file too, so other names for those fields are understood, and so is a bare `"key": value`.
//!
//! - [`commands`] has what `sophie fact` does: it finds out who is calling, and checks the input.
//! - `fact` has [`SharedFact`], and reads one from its JSON.
//! - `file` loads the facts from `state.json`, and sets or removes one.
//! - `json_members` edits a JSON object without respelling the rest of it.

pub mod commands;
mod fact;
mod file;
mod json_members;

pub use fact::SharedFact;

pub(super) use file::load_facts;
