//! Runs the evidence gate and the risk rules on real files.
//!
//! The `evidence` and `risk` folders hold the rules, and read nothing from disk. This folder finds
//! an attempt's files and sources, hands them to those rules, and keeps and reloads the results.
//!
//! | File | Job |
//! |---|---|
//! | `gate_record.rs` | Runs the gate on an attempt, and keeps the result as `gate.json` |
//! | `risk_findings.rs` | Runs the risk rules on a step's work |
//! | `check_file.rs` | Runs the gate on one file, for `sophie check` and the evals |
//! | `cited_files.rs` | `SourceLoader`, which opens the files that a page cites |
//! | `cited_urls.rs` | Finds or fetches the snapshot of a cited URL |
//! | `drafts/` | Tells an agent's draft, which is no evidence, from an original |
//! | `originals.rs` | Gathers all the originals that an attempt's values may rest on |
//! | `attempt_detail.rs` | `AttemptDetail`: an attempt with its files read and hashed |
//! | `attempt_evidence.rs` | `AttemptEvidence`: the gate's findings, beside the sources |
//! | `marked/` | The work's texts, with those findings at their places |

pub mod attempt_detail;
pub mod attempt_evidence;
pub mod check_file;
pub mod cited_files;
mod cited_urls;
pub mod drafts;
pub mod gate_record;
pub mod marked;
mod originals;
pub mod risk_findings;

use std::path::PathBuf;

use crate::queue::attempt::Attempt;
use crate::workspace::Workspace;

/// The inputs of the attempt's request, as the request writes them.
fn input_names(attempt: &Attempt) -> &[String] {
    match attempt.parsed_request() {
        Some(request) => &request.inputs,
        None => &[],
    }
}

/// The paths of those of the attempt's inputs that exist inside the workspace.
fn input_paths(workspace: &Workspace, attempt: &Attempt) -> Vec<PathBuf> {
    input_names(attempt)
        .iter()
        .filter_map(|name| workspace.resolve(name).into_inside_path())
        .collect()
}
