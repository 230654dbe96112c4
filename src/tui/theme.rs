//! How things are shown: the language, the time zone and the colours.
//!
//! There are few colours and each has one meaning. None is ever the only signal.

use jiff::tz::TimeZone;
use ratatui::style::{Color, Style};
use ratatui::text::Span;

use crate::base::phrase::{Lang, Phrase};
use crate::base::vocabulary::{ParsedWord, State, Status, Verdict};
use crate::document::decision::HoldKind;
use crate::evidence::{ClaimMark, ClaimRating};
use crate::workspace::personal::Theme;

const WHITE: Color = Color::Indexed(231);
const SELECTION_BLUE: Color = Color::Indexed(25);

/// What a piece of text means to the operator. The theme turns a tone into a colour.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tone {
    Plain,
    Muted,
    /// Keys, focus and what is running.
    Accent,
    Good,
    Warn,
    Bad,
    /// A hold or verdict that is escalated to the owner.
    Owner,
}

#[derive(Clone)]
pub struct Appearance {
    pub lang: Lang,
    pub theme: Theme,
    pub zone: TimeZone,
}

impl Appearance {
    pub fn translate(&self, phrase: &Phrase) -> String {
        phrase.text(self.lang)
    }

    pub fn phrase_span(&self, phrase: &Phrase, tone: Tone) -> Span<'static> {
        self.span(self.translate(phrase), tone)
    }

    pub fn span(&self, text: impl Into<String>, tone: Tone) -> Span<'static> {
        Span::styled(text.into(), self.style(tone))
    }

    pub fn style(&self, tone: Tone) -> Style {
        // `Theme::Auto` uses the 256-colour palette, and `Theme::Terminal` the named colours.
        let (palette_index, named_colour) = match tone {
            Tone::Plain => return Style::new(),
            Tone::Muted if self.theme != Theme::Auto => return Style::new().dim(),
            Tone::Muted => (244, Color::Reset),
            Tone::Accent => (32, Color::Cyan),
            Tone::Good => (29, Color::Green),
            Tone::Warn => (166, Color::Yellow),
            Tone::Bad => (197, Color::Red),
            Tone::Owner => (134, Color::Magenta),
        };
        match self.theme {
            Theme::Auto => Style::new().fg(Color::Indexed(palette_index)),
            Theme::Terminal => Style::new().fg(named_colour),
            Theme::None => Style::new(),
        }
    }

    /// Text on a patch of the tone's colour.
    pub fn badge_style(&self, tone: Tone) -> Style {
        match (self.theme, self.style(tone).fg) {
            (Theme::Auto, Some(colour)) => Style::new().bg(colour).fg(WHITE).bold(),
            _ => self.style(tone).reversed().bold(),
        }
    }

    /// The selected row of whatever has the focus.
    pub fn selection_style(&self) -> Style {
        match self.theme {
            Theme::Auto => Style::new().bg(SELECTION_BLUE).fg(WHITE),
            Theme::Terminal | Theme::None => Style::new().fg(Color::Reset).not_dim().reversed(),
        }
    }

    /// The style of a value in a claim, which shows whether the source has the same value.
    pub fn value_style(&self, mark: ClaimMark) -> Style {
        if mark == ClaimMark::Ok {
            self.style(Tone::Accent).bold().underlined()
        } else {
            self.badge_style(mark.into())
        }
    }

    /// The symbol and tone of a rating. Only a confirmed claim gets a tick or the colour green.
    pub fn claim_symbol(rating: ClaimRating) -> (&'static str, Tone) {
        match rating {
            ClaimRating::Confirmed | ClaimRating::Judged => ("✓", Tone::Good),
            ClaimRating::ValuesMatch => ("≈", Tone::Accent),
            ClaimRating::NotChecked => ("·", Tone::Muted),
            ClaimRating::Doubt => ("?", Tone::Warn),
            ClaimRating::Wrong => ("✗", Tone::Bad),
        }
    }
}

impl From<ClaimMark> for Tone {
    fn from(mark: ClaimMark) -> Self {
        match mark {
            ClaimMark::Ok => Self::Muted,
            ClaimMark::Doubt => Self::Warn,
            ClaimMark::Wrong => Self::Bad,
        }
    }
}

impl From<HoldKind> for Tone {
    fn from(kind: HoldKind) -> Self {
        match kind {
            HoldKind::Mismatch => Self::Bad,
            HoldKind::Confirm | HoldKind::Review | HoldKind::Question | HoldKind::Stop => {
                Self::Warn
            }
            HoldKind::Approval => Self::Accent,
        }
    }
}

impl From<State> for Tone {
    fn from(state: State) -> Self {
        match state {
            State::Queued => Self::Muted,
            State::Running | State::Verifying => Self::Accent,
            State::Succeeded => Self::Good,
            State::Waiting => Self::Warn,
            State::Failed => Self::Bad,
        }
    }
}

impl From<Status> for Tone {
    fn from(status: Status) -> Self {
        if status == Status::Done {
            Self::Plain
        } else {
            Self::Warn
        }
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

impl<T: Copy + Into<Self>> From<&ParsedWord<T>> for Tone {
    fn from(word: &ParsedWord<T>) -> Self {
        match word {
            ParsedWord::Known(word) => (*word).into(),
            ParsedWord::Unknown(_) => Self::Warn,
        }
    }
}
