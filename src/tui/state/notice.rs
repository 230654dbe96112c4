//! The one message that stands above the footer.

use jiff::{SignedDuration, Timestamp};

use super::App;
use crate::base::phrase::{Phrase, say};
use crate::base::text::truncate_chars;
use crate::base::vocabulary::Vocabulary;
use crate::document::decision::{DecisionState, DecisionVerb};
use crate::tui::keymap::ConsoleCommand;
use crate::tui::theme::Tone;

const SHOWN_FOR: SignedDuration = SignedDuration::from_secs(4);

pub struct BannerNotice {
    phrase: Phrase,
    tone: Tone,
    /// A failure stays until the next key.
    until: Option<Timestamp>,
}

impl BannerNotice {
    pub fn is_expired(&self, now: Timestamp) -> bool {
        self.until.is_some_and(|until| until <= now)
    }
}

impl App {
    pub fn show_notice(&mut self, phrase: Phrase, tone: Tone) {
        if self
            .notice
            .as_ref()
            .is_none_or(|notice| notice.until.is_some())
        {
            self.notice = Some(BannerNotice {
                phrase,
                tone,
                until: self.now.checked_add(SHOWN_FOR).ok(),
            });
        }
    }

    pub fn show_error(&mut self, phrase: Phrase) {
        self.notice = Some(BannerNotice {
            phrase,
            tone: Tone::Bad,
            until: None,
        });
    }

    /// The message, and the command that a click on it runs. None of these takes the keys.
    pub fn banner(&self) -> Option<(Phrase, Tone, Option<ConsoleCommand>)> {
        let notice = self
            .notice
            .as_ref()
            .map(|notice| (notice.phrase.clone(), notice.tone, None));
        let pressing = notice.clone().filter(|(_, tone, _)| *tone != Tone::Good);
        pressing
            .or_else(|| {
                Some((
                    self.undo_countdown()?,
                    Tone::Accent,
                    Some(ConsoleCommand::Undo),
                ))
            })
            .or(notice)
            .or_else(|| self.hint_banner())
    }

    fn undo_countdown(&self) -> Option<Phrase> {
        let batch = self.pending_decisions.last()?;
        let own = batch.last()?;
        let attempt = &self.board.get(&own.item.attempt.id)?.attempt;
        let DecisionState::Decided(made) = &attempt.hold_history(&own.hold).state else {
            return None;
        };
        let what = match batch.len() {
            1 => Phrase::verbatim(truncate_chars(attempt.title(), 28)),
            n => say!("notice.holds", n = n),
        };
        let (verb, key) = (
            made.decision.decision.label(),
            self.keymap.key_label(ConsoleCommand::Undo),
        );
        let countdown = say!(
            "notice.countdown",
            verb = verb,
            what = what,
            seconds = self.seconds_until(made.decision.effective_at),
            key = key
        );
        let teaches = made.decision.decision == DecisionVerb::Rework && batch.len() == 1;
        Some(if teaches {
            say!(
                "notice.lesson_offer",
                countdown = countdown,
                key = self.keymap.key_label(ConsoleCommand::Lesson)
            )
        } else {
            countdown
        })
    }

    pub fn seconds_until(&self, at: Timestamp) -> u128 {
        at.duration_since(self.now)
            .max(SignedDuration::ZERO)
            .unsigned_abs()
            .as_millis()
            .div_ceil(1000)
    }

    fn hint_banner(&self) -> Option<(Phrase, Tone, Option<ConsoleCommand>)> {
        let key = |command| self.keymap.key_label(command);
        let offered = |command| !self.hints_dismissed && self.check_available(command).is_ok();
        if offered(ConsoleCommand::Trust) {
            Some((
                say!("notice.untrusted", key = key(ConsoleCommand::Trust)),
                Tone::Warn,
                Some(ConsoleCommand::Trust),
            ))
        } else if !self.board.has_decisions() && offered(ConsoleCommand::DismissPast) {
            let phrase = say!(
                "notice.past",
                n = self.old_holds().count(),
                key = key(ConsoleCommand::DismissPast)
            );
            Some((phrase, Tone::Accent, Some(ConsoleCommand::DismissPast)))
        } else {
            None
        }
    }
}
