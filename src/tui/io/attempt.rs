//! Reads what the console shows of an attempt besides its own files.

use std::sync::Arc;

use crate::base::phrase::say;
use crate::base::read;
use crate::base::text::decode_text;
use crate::checks::attempt_detail::AttemptDetail;
use crate::checks::attempt_evidence::load_evidence;
use crate::memory::pack::select::load_context_record;
use crate::queue::attempt::Attempt;
use crate::queue::bundle::BundleFile;
use crate::queue::context::Context;
use crate::task::lookup::load_task_of;
use crate::tui::diff::{ChangeCount, count_patch_changes};
use crate::tui::message::{LoadedAttempt, LoadedPatch};
use crate::workspace::layout::CHANGES_DIFF_FILE;

/// Of a larger patch, only the beginning that its bundle keeps is shown.
const MAX_PATCH_BYTES: u64 = 32 << 20;

/// Adds what the checks have found, which is all that a row of the queue needs.
pub fn load_findings(ctx: &Context, detail: AttemptDetail) -> LoadedAttempt {
    let mut changes = None;
    for patch in load_patches(ctx, &detail) {
        let (files, lines) = count_patch_changes(&patch.text);
        let (total_files, total_lines) = changes.get_or_insert((0, ChangeCount::default()));
        *total_files += files;
        total_lines.added += lines.added;
        total_lines.removed += lines.removed;
    }
    let task = load_task_of(ctx, &detail.item.attempt).ok().flatten();
    LoadedAttempt {
        client: task.and_then(|task| task.contract.client),
        evidence: load_evidence(ctx, &detail),
        detail: Arc::new(detail),
        texts: Vec::new(),
        changes,
        context_pack: String::new(),
    }
}

/// Returns the context pack that an attempt's agent was given, or nothing if none was recorded.
pub fn load_context_pack(ctx: &Context, attempt: &Attempt) -> String {
    if !attempt.was_run_by_sophie() {
        return String::new();
    }
    load_context_record(ctx, attempt)
        .unwrap_or_default()
        .pack
        .text
}

/// Returns the attempt's own patch, and then those that it carries for its earlier revisions.
pub fn load_patches(ctx: &Context, detail: &AttemptDetail) -> Vec<LoadedPatch> {
    let files = detail
        .bundle
        .artifacts()
        .filter(|file| file.listed.is_diff());
    let mut patches: Vec<LoadedPatch> = files.map(|file| load_patch(ctx, file)).collect();
    patches.sort_by_key(|patch| patch.name != CHANGES_DIFF_FILE);
    patches
}

/// Returns what the last revision alone has changed, if earlier ones had changed something too.
pub fn load_revision_patch(ctx: &Context, detail: &AttemptDetail) -> Option<LoadedPatch> {
    let work = detail.item.attempt.project_work()?;
    let path = ctx
        .workspace
        .abs(ctx.workspace.revision_diff_file(&work.attempt));
    let bytes = read::read_existing_bytes(&path, MAX_PATCH_BYTES).ok()?;
    Some(LoadedPatch {
        name: say!("project.last_revision").text(ctx.lang),
        text: String::from_utf8_lossy(&bytes).into_owned(),
        is_cut: false,
    })
}

fn load_patch(ctx: &Context, file: &BundleFile) -> LoadedPatch {
    let mut patch = LoadedPatch {
        name: file.listed.file_name().to_owned(),
        text: file.text.clone().unwrap_or_default(),
        is_cut: file.is_truncated || file.text.is_none(),
    };
    if patch.is_cut
        && file
            .listed
            .stamp
            .is_some_and(|stamp| stamp.size <= MAX_PATCH_BYTES)
        && let Ok(bytes) = file.read_verified_bytes(&ctx.workspace)
        && let Ok(text) = decode_text(&bytes)
    {
        patch.text = text;
        patch.is_cut = false;
    }
    patch
}
