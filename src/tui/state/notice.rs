//! The banner above the footer, which shows a notice, the undo countdown or a hint.

use jiff::{SignedDuration, Timestamp};

use super::App;
use crate::base::phrase::{Phrase, say};
use crate::base::text::truncate_chars;
use crate::base::vocabulary::Vocabulary;
use crate::document::decision::{DecisionState, DecisionVerb};
use crate::tui::keymap::ConsoleCommand;
use crate::tui::theme::Tone;

const NOTICE_DURATION: SignedDuration = SignedDuration::from_secs(4);
const MAX_COUNTDOWN_TITLE_CHARS: usize = 28;

pub struct BannerNotice {
    phrase: Phrase,
    tone: Tone,
    /// An error has no expiry, and stays until the next key.
    expires_at: Option<Timestamp>,
}

impl BannerNotice {
    pub fn is_expired(&self, now: Timestamp) -> bool {
        self.expires_at.is_some_and(|time| time <= now)
    }
}

impl App {
    /// Shows a notice for a few seconds, unless an error is being shown.
    pub fn show_notice(&mut self, phrase: Phrase, tone: Tone) {
        if let Some(notice) = &self.notice
            && notice.expires_at.is_none()
        {
            return;
        }
        self.notice = Some(BannerNotice {
            phrase,
            tone,
            expires_at: self.now.checked_add(NOTICE_DURATION).ok(),
        });
    }

    pub fn show_error(&mut self, phrase: Phrase) {
        self.notice = Some(BannerNotice {
            phrase,
            tone: Tone::Bad,
            expires_at: None,
        });
    }

    /// Returns the banner's text and tone, and the command that a click on it runs. A banner never
    /// takes the keys. The undo countdown hides good news, but no other notice.
    pub fn banner(&self) -> Option<(Phrase, Tone, Option<ConsoleCommand>)> {
        let has_urgent_notice = self
            .notice
            .as_ref()
            .is_some_and(|notice| notice.tone != Tone::Good);
        if !has_urgent_notice && let Some(countdown) = self.undo_countdown() {
            return Some((countdown, Tone::Accent, Some(ConsoleCommand::Undo)));
        }
        match &self.notice {
            Some(notice) => Some((notice.phrase.clone(), notice.tone, None)),
            None => self.hint_banner(),
        }
    }

    /// Says how long this console's latest decision can still be undone.
    fn undo_countdown(&self) -> Option<Phrase> {
        let batch = self.pending_decisions.last()?;
        let latest = batch.last()?;
        let attempt = &self.board.get(&latest.item.attempt.id)?.attempt;
        let DecisionState::Decided(recorded) = &attempt.hold_history(&latest.hold).state else {
            return None;
        };

        let verb = recorded.decision.decision;
        let subject = match batch.len() {
            1 => Phrase::verbatim(truncate_chars(
                self.board.title_of(attempt),
                MAX_COUNTDOWN_TITLE_CHARS,
            )),
            n => say!("notice.holds", n = n),
        };
        let countdown = say!(
            "notice.countdown",
            verb = verb.label(),
            what = subject,
            seconds = self.seconds_until(recorded.decision.effective_at),
            key = self.keymap.key_label(ConsoleCommand::Undo)
        );

        if verb == DecisionVerb::Rework && batch.len() == 1 {
            let key = self.keymap.key_label(ConsoleCommand::Lesson);
            return Some(say!(
                "notice.lesson_offer",
                countdown = countdown,
                key = key
            ));
        }
        Some(countdown)
    }

    /// Rounds up, and returns zero for a time that has passed.
    pub fn seconds_until(&self, at: Timestamp) -> u128 {
        at.duration_since(self.now)
            .max(SignedDuration::ZERO)
            .unsigned_abs()
            .as_millis()
            .div_ceil(1000)
    }

    fn hint_banner(&self) -> Option<(Phrase, Tone, Option<ConsoleCommand>)> {
        use ConsoleCommand::{DismissPast, Trust};
        if self.hints_dismissed {
            return None;
        }
        if self.check_available(Trust).is_ok() {
            let phrase = say!("notice.untrusted", key = self.keymap.key_label(Trust));
            return Some((phrase, Tone::Warn, Some(Trust)));
        }
        if !self.board.has_decisions() && self.check_available(DismissPast).is_ok() {
            let key = self.keymap.key_label(DismissPast);
            let phrase = say!("notice.past", n = self.old_holds().count(), key = key);
            return Some((phrase, Tone::Accent, Some(DismissPast)));
        }
        None
    }
}
