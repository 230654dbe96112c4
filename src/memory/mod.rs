//! The team's memory: what agents and people have learned, kept for later work.
//!
//! All of it is in files that people edit too. There is no index, so nothing can go out of date.
//!
//! | What is kept | Where | Module |
//! |---|---|---|
//! | Dated entries, one for each finished step or note | `agent-journal.md` | [`journal`] |
//! | Lessons, which a person teaches for later prompts | The journal | [`lessons`] |
//! | Shared facts, each a key and a value | `state.json` | [`facts`] |
//! | Skills and knowledge, as pages | `skills/`, `knowledge/` | `pages`, `skills` |
//!
//! The memory is read in three ways. [`search`] answers a query, [`browse`] lists everything for
//! the console, and [`pack`] chooses what goes into an attempt's prompt. A search and a pack both
//! gather texts in a `corpus`, and order them with [`rank`].
//!
//! One project's material must not reach another's work. So every read takes a
//! [`access::MemoryAccess`], and `project` finds the project that an attempt or a file belongs to.
//! Nor must a client's work, or work that nobody has approved: [`audience`] finds whom a task is
//! for, and a [`reader::MemoryReader`] decides what another task may read of it.
//!
//! The other files are helpers. `attempts` tells whether an attempt's work may be passed on,
//! `page_authors` which attempt wrote a shared page, `input` checks what was typed, `problems` lists faulty files for the doctor, and `shared_file`
//! rewrites a file that others may be writing.

pub mod access;
mod attempts;
pub mod audience;
pub mod browse;
mod corpus;
pub mod facts;
mod input;
pub mod journal;
pub mod lessons;
pub mod pack;
pub mod page_authors;
mod pages;
mod problems;
mod project;
pub mod proposed_lessons;
pub mod rank;
pub mod reader;
pub mod search;
pub mod shared_file;
mod skills;
mod term_cache;

use crate::base::error::FileProblem;

pub use input::parse_keywords;
pub use journal::local_datetime;
pub use lessons::is_lesson_kind;
pub use problems::memory_problems;

/// What was found, and the files that could not be read on the way.
pub struct MemoryResults<T> {
    pub found: T,
    pub problems: Vec<FileProblem>,
}
