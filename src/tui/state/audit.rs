//! The Audit screen's list.

use jiff::{SignedDuration, Timestamp};

use super::{App, Pane, Screen};
use crate::model::error::Result;
use crate::model::id::RequestId;
use crate::tui::message::{Effect, Job, Trail};

/// The trail is read and checked again this often while it is shown, or less often if that takes long.
const EVERY: SignedDuration = SignedDuration::from_secs(2);

/// What the trail was last asked for.
pub struct Asked {
    words: String,
    at: Timestamp,
    /// None while the answer is still to come.
    again: Option<Timestamp>,
}

impl App {
    /// One question at a time, so that a late answer cannot replace a newer one.
    pub(super) fn ask_for_trail(&mut self) {
        let words = self.board.filter();
        let is_current = |asked: &Asked| {
            asked.again.is_none_or(|again| asked.words == words && (asked.at..again).contains(&self.now))
        };
        if self.screen == Screen::Audit && !self.audited.as_ref().is_some_and(is_current) {
            self.audited = Some(Asked { words: words.to_owned(), at: self.now, again: None });
            self.effects.push(Effect::Job(Job::Audit(words.to_owned())));
        }
    }

    pub(super) fn take_trail(&mut self, trail: Result<Trail>) {
        if let Some(asked) = &mut self.audited {
            let pause = self.now.duration_since(asked.at).saturating_mul(10).max(EVERY);
            asked.again = Some(self.now.checked_add(pause).unwrap_or(self.now));
        }
        (self.board.trail, self.reader.stale) = (Some(trail), true);
        let cursor = &mut self.cursors[Pane::Audit as usize];
        cursor.refind(&self.board, Pane::Audit);
        if !cursor.present {
            cursor.go(&self.board, Pane::Audit, 0);
        }
    }

    /// The attempt that the selected line is about.
    pub(super) fn audited_attempt(&self) -> Option<RequestId> {
        let line = self.board.line(self.reader.subject.as_ref()?)?;
        Some(line.entry.request_id.clone())
    }
}
