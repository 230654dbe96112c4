//! The Audit screen's list.

use jiff::{SignedDuration, Timestamp};

use super::{App, Pane, ScreenId};
use crate::base::error::Result;
use crate::base::id::RequestId;
use crate::tui::message::{AppEffect, ConsoleJob, LoadedAuditTrail};

/// The trail is read and checked again this often while it is shown, or less often if that takes long.
const RELOAD_INTERVAL: SignedDuration = SignedDuration::from_secs(2);

/// What the trail was last asked for.
pub struct AuditTrailQuery {
    filter: String,
    requested_at: Timestamp,
    /// None while the answer is still to come.
    reload_at: Option<Timestamp>,
}

impl App {
    /// One question at a time, so that a late answer cannot replace a newer one.
    pub(super) fn request_audit_trail(&mut self) {
        let words = self.board.filter();
        let is_current = |asked: &AuditTrailQuery| {
            asked.reload_at.is_none_or(|again| {
                asked.filter == words && (asked.requested_at..again).contains(&self.now)
            })
        };
        if self.screen == ScreenId::Audit && !self.audit_query.as_ref().is_some_and(is_current) {
            self.audit_query = Some(AuditTrailQuery {
                filter: words.to_owned(),
                requested_at: self.now,
                reload_at: None,
            });
            self.effects
                .push(AppEffect::RunJob(ConsoleJob::LoadAuditTrail(
                    words.to_owned(),
                )));
        }
    }

    pub(super) fn on_audit_trail_loaded(&mut self, trail: Result<LoadedAuditTrail>) {
        if let Some(asked) = &mut self.audit_query {
            let pause = self
                .now
                .duration_since(asked.requested_at)
                .saturating_mul(10)
                .max(RELOAD_INTERVAL);
            asked.reload_at = Some(self.now.checked_add(pause).unwrap_or(self.now));
        }
        (self.board.audit_trail, self.detail.needs_layout) = (Some(trail), true);
        let cursor = &mut self.cursors[Pane::Audit as usize];
        cursor.sync_index(&self.board, Pane::Audit);
        if !cursor.row_exists {
            cursor.move_to(&self.board, Pane::Audit, 0);
        }
    }

    /// The attempt that the selected line is about.
    pub(super) fn selected_audit_attempt(&self) -> Option<RequestId> {
        let line = self.board.audit_line(self.detail.subject.as_ref()?)?;
        Some(line.entry.request_id.clone())
    }
}
