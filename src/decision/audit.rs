//! Reading the audit trail.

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

/// An entry must meet all of it.
#[derive(Default)]
pub struct AuditFilter {
    /// The start of the id of a request, a hold or a task.
    pub id_prefix: Option<String>,
    pub since: Option<Timestamp>,
    /// Each must be somewhere in it.
    pub words: String,
    /// Leaves out the steps of applying a decision.
    pub notable_only: bool,
    pub decisions_only: bool,
    /// The last so many.
    pub limit: Option<usize>,
}

impl AuditFilter {
    fn matches(&self, entry: &AuditEntry, words: &[&str]) -> bool {
        let said = || {
            let words = [entry.summary_label(), entry.detail_phrase()]
                .map(|phrase| [Lang::En, Lang::Ko].map(|lang| phrase.text(lang)));
            let AuditEntry {
                by,
                request_id,
                title,
                at,
                ..
            } = entry;
            to_nfc(&format!(
                "{by} {request_id} {title} {at} {}",
                words.concat().join(" ")
            ))
            .to_lowercase()
        };
        let ids = [
            Some(&*entry.request_id),
            entry.about.hold.as_deref(),
            entry.about.task_id.as_deref(),
        ];
        self.id_prefix.as_ref().is_none_or(|id| {
            ids.into_iter()
                .flatten()
                .flat_map(|own| [own, strip_date_prefix(own).unwrap_or(own)])
                .any(|own| own.starts_with(&*to_nfc(id)))
        }) && self.since.is_none_or(|since| entry.at >= since)
            && (!self.notable_only || entry.is_notable())
            && (!self.decisions_only || entry.event == AuditEvent::Decision)
            && (words.is_empty()
                || Some(said()).is_some_and(|said| words.iter().all(|word| said.contains(word))))
    }
}

/// Oldest first, each with its text. A line that cannot be read is for [`Self::verify_workspace_audit`] to report.
pub fn query_audit_trail(ctx: &Context, filter: &AuditFilter) -> Result<Vec<(AuditLine, Vec<u8>)>> {
    let (trail, words, mut found) = (
        AuditReader::open(&ctx.workspace)?,
        to_nfc(&filter.words).to_lowercase(),
        VecDeque::new(),
    );
    let words: Vec<&str> = words.split_whitespace().collect();
    for text in trail.lines() {
        let Ok(line) = serde_json::from_slice::<AuditLine>(&text) else {
            continue;
        };
        found.extend(filter.matches(&line.entry, &words).then_some((line, text)));
        found.drain(
            ..found
                .len()
                .saturating_sub(filter.limit.unwrap_or(usize::MAX)),
        );
    }
    Ok(found.into())
}

pub fn verify_workspace_audit(ctx: &Context, kept: Option<&AuditLink>) -> Result<AuditIntegrity> {
    audit::check_trail_integrity(&ctx.workspace, &ctx.config, kept)
}
