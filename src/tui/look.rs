//! How things are shown: the language, the time zone and the colours.
//!
//! There are few colours and each has one meaning. None is ever the only signal.

use jiff::tz::TimeZone;
use ratatui::style::{Color, Style};
use ratatui::text::Span;

use crate::gate::{Mark, Standing};
use crate::model::hold::HoldKind;
use crate::model::phrase::{Lang, Phrase};
use crate::model::words::{State, Status, Verdict, Word};
use crate::store::personal::Theme;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    Plain,
    Quiet,
    /// Keys, focus and what is running.
    Accent,
    Good,
    Warn,
    Bad,
    /// What is with the owner.
    Owner,
}

#[derive(Clone)]
pub struct Look {
    pub lang: Lang,
    pub theme: Theme,
    pub zone: TimeZone,
}

impl Look {
    pub fn words(&self, phrase: &Phrase) -> String {
        phrase.text(self.lang)
    }

    pub fn say(&self, phrase: &Phrase, tone: Tone) -> Span<'static> {
        self.span(self.words(phrase), tone)
    }

    pub fn span(&self, text: impl Into<String>, tone: Tone) -> Span<'static> {
        Span::styled(text.into(), self.style(tone))
    }

    pub fn style(&self, tone: Tone) -> Style {
        let (indexed, named) = match tone {
            Tone::Plain => return Style::new(),
            Tone::Quiet if self.theme != Theme::Auto => return Style::new().dim(),
            Tone::Quiet => (244, Color::Reset),
            Tone::Accent => (32, Color::Cyan),
            Tone::Good => (29, Color::Green),
            Tone::Warn => (166, Color::Yellow),
            Tone::Bad => (197, Color::Red),
            Tone::Owner => (134, Color::Magenta),
        };
        match self.theme {
            Theme::Auto => Style::new().fg(Color::Indexed(indexed)),
            Theme::Terminal => Style::new().fg(named),
            Theme::None => Style::new(),
        }
    }

    /// Text on a patch of the tone's colour.
    pub fn patch(&self, tone: Tone) -> Style {
        match (self.theme, self.style(tone).fg) {
            (Theme::Auto, Some(colour)) => Style::new().bg(colour).fg(Color::Indexed(231)).bold(),
            _ => self.style(tone).reversed().bold(),
        }
    }

    /// The selected row of whatever has the keys.
    pub fn selected(&self) -> Style {
        match self.theme {
            Theme::Auto => Style::new().bg(Color::Indexed(25)).fg(Color::Indexed(231)),
            Theme::Terminal | Theme::None => Style::new().fg(Color::Reset).not_dim().reversed(),
        }
    }

    /// A value that its source holds, or does not.
    pub fn value(&self, mark: Mark) -> Style {
        if mark == Mark::Ok { self.style(Tone::Accent).bold().underlined() } else { self.patch(mark.into()) }
    }

    /// The sign of a claim, or of several. Only what is confirmed gets a tick, or green.
    pub fn sign(standing: Standing) -> (&'static str, Tone) {
        match standing {
            Standing::Confirmed => ("✓", Tone::Good),
            Standing::ValuesMatch => ("≈", Tone::Accent),
            Standing::NotChecked => ("·", Tone::Quiet),
            Standing::Doubt => ("?", Tone::Warn),
            Standing::Wrong => ("✗", Tone::Bad),
        }
    }
}

impl From<Mark> for Tone {
    fn from(mark: Mark) -> Self {
        match mark {
            Mark::Ok => Self::Quiet,
            Mark::Doubt => Self::Warn,
            Mark::Wrong => Self::Bad,
        }
    }
}

impl From<HoldKind> for Tone {
    fn from(kind: HoldKind) -> Self {
        match kind {
            HoldKind::Mismatch => Self::Bad,
            HoldKind::Confirm | HoldKind::Review | HoldKind::Question | HoldKind::Stop => Self::Warn,
            HoldKind::Approval => Self::Accent,
        }
    }
}

impl From<State> for Tone {
    fn from(state: State) -> Self {
        match state {
            State::Queued => Self::Quiet,
            State::Running | State::Verifying => Self::Accent,
            State::Succeeded => Self::Good,
            State::Waiting => Self::Warn,
            State::Failed => Self::Bad,
        }
    }
}

impl From<Status> for Tone {
    fn from(status: Status) -> Self {
        if status == Status::Done { Self::Plain } else { Self::Warn }
    }
}

impl From<Verdict> for Tone {
    fn from(verdict: Verdict) -> Self {
        match verdict {
            Verdict::Pass => Self::Good,
            Verdict::ReviseRequired | Verdict::Hold => Self::Warn,
            Verdict::Escalate => Self::Owner,
        }
    }
}

impl<T: Copy + Into<Self>> From<&Word<T>> for Tone {
    fn from(word: &Word<T>) -> Self {
        match word {
            Word::Known(word) => (*word).into(),
            Word::Unknown(_) => Self::Warn,
        }
    }
}
