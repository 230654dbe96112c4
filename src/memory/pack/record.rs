//! `context.json`: the record, in an attempt's folder, of the context pack that it was given.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use super::ContextPack;
use crate::base::commit;
use crate::base::error::Result;
use crate::base::id::RequestId;
use crate::base::json::JsonObject;
use crate::base::parallel::parallel_map;
use crate::checks::cited_files::pack_copy_name;
use crate::memory::reader::WithheldReason;
use crate::queue::attempt::Attempt;
use crate::workspace::Workspace;

const RECORD_FILE: &str = "context.json";

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct ContextPackRecord {
    /// False for a preview of what a queued attempt would be given.
    pub given: bool,
    #[serde(flatten)]
    pub pack: ContextPack,
    /// What could not be read, and so is missing from the pack.
    pub problems: Vec<String>,
    /// The related work that the attempt was not allowed to read.
    #[serde(default)]
    pub withheld: Vec<WithheldWork>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct WithheldWork {
    pub request_id: RequestId,
    pub reason: WithheldReason,
}

impl ContextPackRecord {
    /// Reads the record. An attempt that has none was given an empty pack.
    pub(super) fn load(workspace: &Workspace, attempt: &Attempt) -> Result<Self> {
        let record = workspace.read_parsed(&record_path(workspace, attempt), |text| {
            let json = JsonObject::parse(text)?.into_value();
            Ok(serde_json::from_value(json)?)
        })?;
        Ok(record.unwrap_or(Self {
            given: true,
            ..Self::default()
        }))
    }

    /// Writes the copy that the pack cites and the record, unless there is nothing to record.
    pub(super) fn save(&self, workspace: &Workspace, attempt: &Attempt) -> Result<()> {
        let path = workspace.abs(record_path(workspace, attempt));
        let mut files = Vec::new();
        if let Some(copy) = &self.pack.copy {
            files.push((path.with_file_name(pack_copy_name(copy)), copy.clone()));
        }
        let lacks_nothing =
            self.pack.left_out == 0 && self.problems.is_empty() && self.withheld.is_empty();
        if !self.pack.text.is_empty() || !lacks_nothing {
            files.push((path, JsonObject::default().render_with_fields(self)));
        }
        // The worker waits for both syncs, so they run side by side.
        let written = parallel_map(&files, |(path, text)| {
            commit::replace_without_dir_sync(path, text)
        });
        written.into_iter().collect()
    }
}

fn record_path(workspace: &Workspace, attempt: &Attempt) -> PathBuf {
    workspace.attempt_dir(&attempt.id).join(RECORD_FILE)
}
