//! Values in the settings, the registry and the roster that are not of the kind that their key takes.
//!
//! serde carries an error as text alone. A misfit travels as its English sentence and is known
//! again at the other end, where it can be said in either language and with its hint.

use std::fmt;
use std::num::NonZeroU16;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer};

use crate::base::json::as_whole_number;
use crate::base::phrase::{Lang, Phrase, say};

#[derive(Clone, Copy)]
pub enum BadValue {
    Command,
    Count,
    Duration,
    NamelessAgent,
    NamelessProject,
    IncompleteRoute,
    Strictness,
    Flag,
    Fraction,
    Times,
    Money,
    Tokens,
    RunnerKind,
    Url,
    NatsServer,
    EnvVariable,
}

impl BadValue {
    fn phrase(self) -> Phrase {
        match self {
            Self::Command => say!("problem.not_a_command"),
            Self::Count => say!("problem.not_a_count"),
            Self::Duration => say!("problem.not_a_span"),
            Self::NamelessAgent => say!("problem.nameless_agent"),
            Self::NamelessProject => say!("problem.nameless_project"),
            Self::IncompleteRoute => say!("problem.half_a_route"),
            Self::Strictness => say!("problem.not_a_strictness"),
            Self::Flag => say!("problem.not_a_flag"),
            Self::Fraction => say!("problem.not_a_share"),
            Self::Times => say!("problem.not_times"),
            Self::Money => say!("problem.not_money"),
            Self::Tokens => say!("problem.not_tokens"),
            Self::RunnerKind => say!("problem.not_a_kind"),
            Self::Url => say!("problem.not_a_url"),
            Self::NatsServer => say!("problem.not_a_server"),
            Self::EnvVariable => say!("problem.not_a_variable"),
        }
    }

    /// The misfit that a parser's message tells of.
    pub fn find_in_message(message: &str) -> Option<Phrase> {
        let all = [
            Self::Command,
            Self::Count,
            Self::Duration,
            Self::NamelessAgent,
            Self::NamelessProject,
            Self::IncompleteRoute,
            Self::Strictness,
            Self::Flag,
            Self::Fraction,
            Self::Times,
            Self::Money,
            Self::Tokens,
            Self::RunnerKind,
            Self::Url,
            Self::NatsServer,
            Self::EnvVariable,
        ];
        all.into_iter()
            .find(|misfit| message.contains(&misfit.to_string()))
            .map(Self::phrase)
    }
}

impl fmt::Display for BadValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.phrase().text(Lang::En))
    }
}

impl From<BadValue> for String {
    fn from(misfit: BadValue) -> Self {
        misfit.to_string()
    }
}

/// Reads a number of slots or the like, with or without quotes.
pub fn deserialize_count<'de, D: Deserializer<'de>, T: From<NonZeroU16>>(
    deserializer: D,
) -> Result<T, D::Error> {
    let number = as_whole_number(&Deserialize::deserialize(deserializer)?);
    let count = number.and_then(|number| NonZeroU16::new(number.try_into().ok()?));
    count
        .map(T::from)
        .ok_or_else(|| D::Error::custom(BadValue::Count))
}

/// Reads how often something may happen, which may be never.
pub fn deserialize_times<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u8, D::Error> {
    let number =
        as_whole_number(&Deserialize::deserialize(deserializer)?).filter(|number| *number <= 20);
    number
        .and_then(|number| number.try_into().ok())
        .ok_or_else(|| D::Error::custom(BadValue::Times))
}
