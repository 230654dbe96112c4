//! What an attempt has produced, in the forms that briefs and reports quote.

use crate::base::digest::ManifestRole;
use crate::base::phrase::Phrase;
use crate::checks::attempt_detail::AttemptDetail;
use crate::document::handoff::{Handoff, HandoffField};
use crate::document::header::DocumentHeader;
use crate::queue::attempt::Attempt;
use crate::queue::bundle::{self, ListedFile};
use crate::workspace::Workspace;

/// Returns the paths of the attempt's artifacts, or that of its response if it has no artifacts.
pub fn attempt_output_paths(workspace: &Workspace, attempt: &Attempt) -> Vec<String> {
    let files = bundle::list_attempt_files(workspace, attempt);
    let artifacts = paths_with_role(&files, ManifestRole::Artifact);
    if artifacts.is_empty() {
        paths_with_role(&files, ManifestRole::Response)
    } else {
        artifacts
    }
}

fn paths_with_role(files: &[ListedFile], role: ManifestRole) -> Vec<String> {
    files
        .iter()
        .filter(|file| file.role == role)
        .map(|file| match file.real_path() {
            Some(path) => path.display().to_string(),
            None => file.name.clone(),
        })
        .collect()
}

/// Returns the whole response, which is empty if the attempt has none.
pub fn response_text(detail: &AttemptDetail) -> &str {
    detail
        .bundle
        .text(ManifestRole::Response)
        .unwrap_or_default()
}

/// Returns the response without its header.
pub fn answer_text(detail: &AttemptDetail) -> String {
    DocumentHeader::parse(response_text(detail)).answer_text()
}

/// Describes each stop condition that the attempt's work has met.
pub fn stop_phrases(attempt: &Attempt) -> Vec<Phrase> {
    match attempt.findings() {
        Some(findings) => findings.stops.iter().map(|stop| stop.phrase()).collect(),
        None => Vec::new(),
    }
}

/// Returns the rows of one field of a handoff page, or none if the field is not filled.
pub fn handoff_field_rows(page: &Handoff, field: HandoffField) -> Vec<String> {
    if !page.is_filled(field) {
        return Vec::new();
    }
    page.field_rows(field).map(|row| row.text.clone()).collect()
}
