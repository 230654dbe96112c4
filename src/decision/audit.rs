//! Searching the audit trail, and checking that it is intact.

use std::collections::VecDeque;

use jiff::Timestamp;

use crate::base::error::Result;
use crate::base::phrase::Lang;
use crate::base::text::to_nfc;
use crate::document::signed_statement::AuditLink;
use crate::queue::audit::entry::{AuditEntry, AuditEvent, AuditLine};
use crate::queue::audit::{self, AuditIntegrity, AuditReader};
use crate::queue::context::Context;
use crate::queue::resolve::strip_date_prefix;

/// An entry must meet every one of these conditions.
#[derive(Default)]
pub struct AuditFilter {
    /// The start of the id of a request, a hold or a task, with or without its date.
    pub id_prefix: Option<String>,
    pub since: Option<Timestamp>,
    /// Each of these words must occur in the entry, in upper or lower case.
    pub words: String,
    /// Whether to leave out the steps of applying a decision.
    pub notable_only: bool,
    pub decisions_only: bool,
    /// Only the last so many matching entries are returned.
    pub limit: Option<usize>,
}

/// Returns the matching lines, oldest first, each with its bytes as they are in the trail. A line
/// that cannot be read is left out, and is for [`verify_workspace_audit`] to report.
pub fn query_audit_trail(ctx: &Context, filter: &AuditFilter) -> Result<Vec<(AuditLine, Vec<u8>)>> {
    let trail = AuditReader::open(&ctx.workspace)?;
    let query = to_nfc(&filter.words).to_lowercase();
    let words: Vec<&str> = query.split_whitespace().collect();

    let mut matches = VecDeque::new();
    for bytes in trail.lines() {
        let Ok(line) = serde_json::from_slice::<AuditLine>(&bytes) else {
            continue;
        };
        if !filter.accepts(&line.entry) || !contains_words(&line.entry, &words) {
            continue;
        }
        matches.push_back((line, bytes));
        if filter.limit.is_some_and(|limit| matches.len() > limit) {
            matches.pop_front();
        }
    }
    Ok(matches.into())
}

/// Checks the whole trail. `kept_link` is a link that was noted earlier, and must still be in it.
pub fn verify_workspace_audit(
    ctx: &Context,
    kept_link: Option<&AuditLink>,
) -> Result<AuditIntegrity> {
    audit::check_trail_integrity(&ctx.workspace, &ctx.config, kept_link)
}

impl AuditFilter {
    /// Whether the entry meets every condition except `words`.
    fn accepts(&self, entry: &AuditEntry) -> bool {
        if let Some(prefix) = &self.id_prefix
            && !has_id_with_prefix(entry, &to_nfc(prefix))
        {
            return false;
        }
        if self.since.is_some_and(|since| entry.at < since) {
            return false;
        }
        if self.notable_only && !entry.is_notable() {
            return false;
        }
        !self.decisions_only || entry.event == AuditEvent::Decision
    }
}

fn has_id_with_prefix(entry: &AuditEntry, prefix: &str) -> bool {
    let about = &entry.about;
    id_starts_with(&entry.request_id, prefix)
        || about
            .hold
            .as_deref()
            .is_some_and(|id| id_starts_with(id, prefix))
        || about
            .task_id
            .as_deref()
            .is_some_and(|id| id_starts_with(id, prefix))
}

fn id_starts_with(id: &str, prefix: &str) -> bool {
    id.starts_with(prefix) || strip_date_prefix(id).is_some_and(|name| name.starts_with(prefix))
}

/// Whether each of the lower-case `words` occurs in the entry, as it is shown in either language.
fn contains_words(entry: &AuditEntry, words: &[&str]) -> bool {
    if words.is_empty() {
        return true;
    }
    let mut text = format!(
        "{} {} {} {}",
        entry.by, entry.request_id, entry.title, entry.at
    );
    for phrase in [entry.summary_label(), entry.detail_phrase()] {
        for lang in [Lang::En, Lang::Ko] {
            text.push(' ');
            text.push_str(&phrase.text(lang));
        }
    }
    let text = to_nfc(&text).to_lowercase();
    words.iter().all(|word| text.contains(word))
}
