//! The folder of one attempt on a remote worker.
//!
//! It holds a *mirror* of the hub's workspace that has only the order's files, each where the hub
//! has it. So a path that the agent cites means the same on the hub. Beside the mirror lie the
//! order and the result, through which `sophie worker` and `sophie perform` talk to each other.

use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::Serialize;
use serde::de::DeserializeOwned;
use walkdir::WalkDir;

use super::protocol::{RemoteRunResult, WorkOrder};
use super::tar_object::{TransferArchive, is_safe_relative_path};
use crate::base::error::{Error, IoResultExt, Result};
use crate::base::format_version::check_format_version;
use crate::base::phrase::{Lang, say};
use crate::document::response::MAX_ARTIFACTS;
use crate::queue::state::FailureCause;
use crate::workspace::Workspace;
use crate::workspace::config::Config;
use crate::workspace::layout::QUEUE_DIR;

const MIRROR_DIR: &str = "workspace";
const ORDER_FILE: &str = "order.json";
const RESULT_FILE: &str = "delivery.json";

pub struct OrderDir {
    pub dir: PathBuf,
    pub mirror: Workspace,
    pub order: WorkOrder,
}

impl OrderDir {
    /// Lays out an order in the empty folder `dir`.
    pub fn unpack(dir: &Path, archive: &TransferArchive) -> Result<Self> {
        let mirror_root = dir.join(MIRROR_DIR);
        fs::create_dir_all(mirror_root.join(QUEUE_DIR)).at(dir)?;
        let order: WorkOrder = archive.unpack(&mirror_root, is_allowed_in_order)?;
        check_format_version(order.sophie_format.into()).map_err(Error::refused)?;
        check_order_paths(&order)?;
        write_json(&dir.join(ORDER_FILE), &order)?;

        let order_dir = Self {
            dir: dir.to_owned(),
            mirror: Workspace::open(&mirror_root)?,
            order,
        };
        let outbox = order_dir.order.outbox.with_file_name("");
        fs::create_dir_all(order_dir.artifacts_dir()).at(dir)?;
        fs::create_dir_all(order_dir.scratch_dir()).at(dir)?;
        fs::create_dir_all(order_dir.mirror.abs(outbox)).at(dir)?;
        Ok(order_dir)
    }

    /// Opens a folder that [`Self::unpack`] has laid out.
    pub fn open(dir: &Path) -> Result<Self> {
        Ok(Self {
            dir: dir.to_owned(),
            mirror: Workspace::open(&dir.join(MIRROR_DIR))?,
            order: read_json(&dir.join(ORDER_FILE))?,
        })
    }

    pub fn artifacts_dir(&self) -> PathBuf {
        self.mirror.abs(&self.order.artifacts)
    }

    pub fn scratch_dir(&self) -> PathBuf {
        let work_dir = self.mirror.work_dir(&self.order.request_id);
        self.mirror.abs(work_dir)
    }

    pub fn write_result(&self, result: &RemoteRunResult) -> Result<()> {
        write_json(&self.dir.join(RESULT_FILE), result)
    }

    /// A result that cannot be read counts as a lost run.
    pub fn read_result(&self) -> RemoteRunResult {
        read_json(&self.dir.join(RESULT_FILE))
            .unwrap_or_else(|error| RemoteRunResult::failed(FailureCause::Lost, error.to_string()))
    }

    /// Packs the result with the artifacts, or with a failure if those cannot be packed.
    pub fn pack_delivery(
        &self,
        mut result: RemoteRunResult,
        lang: Lang,
    ) -> Result<TransferArchive> {
        let artifacts_dir = self.artifacts_dir();
        // One file more than the limit is enough to have the archive refused.
        let entries = WalkDir::new(&artifacts_dir)
            .follow_root_links(false)
            .min_depth(1)
            .sort_by_file_name()
            .into_iter()
            .flatten()
            .filter(|entry| !entry.file_type().is_dir())
            .take(MAX_ARTIFACTS + 1);
        let mut names = Vec::new();
        for entry in entries {
            let path = entry.path();
            let name = path.strip_prefix(&artifacts_dir).unwrap_or(path);
            if entry.file_type().is_file() {
                names.push(name.to_owned());
            } else {
                let notice = say!("remote.left_out", path = name.display());
                result.notices.push(notice.text(lang));
            }
        }

        let error = match TransferArchive::pack(&result, &artifacts_dir, &names, &self.dir) {
            Ok(archive) => return Ok(archive),
            Err(error) => error,
        };
        let cause = if error.is_refusal() {
            FailureCause::TooLarge
        } else {
            FailureCause::Lost
        };
        self.pack_delivery_without_files(cause, error.cause.text_with_hint(lang))
    }

    /// Packs the answer, the exit and the cost of a run whose artifacts cannot be sent.
    pub fn pack_delivery_without_files(
        &self,
        cause: FailureCause,
        message: String,
    ) -> Result<TransferArchive> {
        let mut result = self.read_result();
        result.failure = Some((cause, message));
        TransferArchive::pack_without_files(&result, &self.dir)
    }
}

/// Programs take their settings, and with those commands to run, from hidden files. So an order
/// may bring no hidden file, and none of Sophie's settings.
pub fn is_allowed_in_order(path: &Path) -> bool {
    let is_hidden = path
        .iter()
        .any(|part| part.as_encoded_bytes().starts_with(b"."));
    is_safe_relative_path(path) && !is_hidden && !Config::is_config_file(path)
}

fn check_order_paths(order: &WorkOrder) -> Result<()> {
    let mut paths = vec![&order.request, &order.outbox, &order.artifacts];
    // An empty input stands for the whole workspace.
    let inputs = order.inputs.iter();
    paths.extend(inputs.filter(|path| !path.as_os_str().is_empty()));
    for path in paths {
        if !is_allowed_in_order(path) {
            let cause = say!("refusal.bad_parcel", cause = path.display());
            return Err(Error::refused(cause));
        }
    }
    Ok(())
}

fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T> {
    let bytes = fs::read(path).at(path)?;
    let parsed = serde_json::from_slice(&bytes);
    parsed.map_err(io::Error::from).at(path)
}

fn write_json(path: &Path, value: &impl Serialize) -> Result<()> {
    let bytes = serde_json::to_vec(value)
        .map_err(io::Error::from)
        .at(path)?;
    fs::write(path, bytes).at(path)
}
