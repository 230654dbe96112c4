//! Errors for a value that does not suit its key in the settings, the registry or the roster.
//!
//! serde carries an error only as text. So a deserialiser fails with a [`BadValue`]'s English
//! sentence, and [`BadValue::find_in_message`] recognises that sentence in the parser's error. The
//! result is a phrase again, which can be shown in either language and with its hint.

use std::fmt;
use std::num::NonZeroU16;

use serde::de::Error as _;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use crate::base::json::as_whole_number;
use crate::base::phrase::{Lang, Phrase, say};

/// The largest value of a setting that says how often something may happen.
const MAX_TIMES: u8 = 20;

/// What was expected, or what is missing. A new variant must also be added to [`Self::ALL`].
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
    const ALL: &[Self] = &[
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

    /// Returns the phrase of the bad value that a parser's error message reports, if any.
    pub fn find_in_message(message: &str) -> Option<Phrase> {
        let bad_value = Self::ALL
            .iter()
            .find(|bad_value| message.contains(&bad_value.to_string()))?;
        Some(bad_value.phrase())
    }
}

impl fmt::Display for BadValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.phrase().text(Lang::En))
    }
}

impl From<BadValue> for String {
    fn from(bad_value: BadValue) -> Self {
        bad_value.to_string()
    }
}

/// Reads a count of at least 1, such as a number of slots, with or without quotes.
pub fn deserialize_count<'de, D: Deserializer<'de>, T: From<NonZeroU16>>(
    deserializer: D,
) -> Result<T, D::Error> {
    let value = Value::deserialize(deserializer)?;
    let number = as_whole_number(&value).and_then(|number| u16::try_from(number).ok());
    match number.and_then(NonZeroU16::new) {
        Some(count) => Ok(T::from(count)),
        None => Err(D::Error::custom(BadValue::Count)),
    }
}

/// Reads how often something may happen, from 0 to [`MAX_TIMES`].
pub fn deserialize_times<'de, D: Deserializer<'de>>(deserializer: D) -> Result<u8, D::Error> {
    let value = Value::deserialize(deserializer)?;
    match as_whole_number(&value).and_then(|number| u8::try_from(number).ok()) {
        Some(times) if times <= MAX_TIMES => Ok(times),
        _ => Err(D::Error::custom(BadValue::Times)),
    }
}
