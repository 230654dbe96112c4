//! Making a workspace, and finding what is wrong with one.
//!
//! | File | Job |
//! |---|---|
//! | `init.rs` | `sophie init`: writes the default settings, registry and folders |
//! | `adopt.rs` | Finds the Hermes and Claude Code agents that a person has, and registers them |
//! | `demo.rs` | `sophie demo`: unpacks a sample workspace and gives it work |
//! | `doctor/` | `sophie doctor`: checks that each runner, agent, route and command can work |
//! | `problems.rs` | `sophie problems`: gathers the problems of the whole workspace |
//! | `warnings.rs` | Finds settings that have no effect |
//! | `misplaced.rs` | Finds requests and schedules in folders where nothing looks for them |

pub mod adopt;
pub mod demo;
pub mod doctor;
pub mod init;
mod misplaced;
pub mod problems;
pub mod warnings;
