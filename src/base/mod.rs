//! The building blocks that every other folder uses. This folder depends on none of them.
//!
//! Three of them appear in almost every file. A fallible function returns an [`error::Error`]. Its
//! message is a [`phrase::Phrase`], which is put into English or Korean only when it is shown. The
//! things that it works on are named by the checked types in [`id`].
//!
//! | For | Open |
//! |---|---|
//! | Writing files so that they survive a crash | [`commit`], with [`anchor`] and `fault_injection` |
//! | Reading files that may be huge, binary or a pipe | [`read`] |
//! | Locking, and telling whether a process is alive | [`lock`] |
//! | Hashing files for a decision | [`digest`] |
//! | Keeping a parsed file in memory with its path | [`stored_document`] |
//! | Running a short command, or ending a worker's processes | [`program`], [`process_tree`] |
//! | Passing open files to another process | [`descriptors`] |
//! | Calling a server | [`http`] |
//! | Using every core | [`parallel`] |
//! | Decoding, escaping and shortening text | [`text`], and [`ansi`] for a worker's output |
//! | Finding words and paths in prose | [`terms`], [`path_mentions`] |
//! | Accepting the ways in which people spell things | [`vocabulary`], [`key_spelling`], [`time`] |
//! | JSON that other programs write too | [`json`] |
//! | The format version and embedded TOML | [`format_version`], [`assets`] |
//! | The diagnostic log | [`log`] |

pub mod anchor;
pub mod ansi;
pub mod assets;
pub mod cache_file;
pub mod commit;
pub mod descriptors;
pub mod digest;
pub mod error;
pub mod fault_injection;
pub mod format_version;
pub mod http;
pub mod id;
pub mod json;
pub mod key_spelling;
pub mod lock;
pub mod log;
pub mod parallel;
pub mod path_mentions;
pub mod phrase;
pub mod process_tree;
pub mod program;
#[cfg(test)]
pub mod property_tests;
pub mod read;
pub mod stored_document;
pub mod terms;
pub mod text;
pub mod time;
pub mod user_folders;
pub mod vocabulary;
