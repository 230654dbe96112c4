//! Arguments and value parsers that several commands share.

use jiff::Timestamp;
use jiff::civil::Date;

use crate::base::phrase::{Lang, Phrase, say};
use crate::base::time::{parse_civil_date, parse_duration};
use crate::memory::local_datetime;

#[derive(clap::Args)]
pub struct IdArg {
    /// The id of a hold, request, goal or task, or the start of just one
    pub id: String,
}

/// Why one of Sophie's parsers has refused a value. clap shows it in English.
#[derive(Debug, thiserror::Error)]
#[error("{}", .0.text_with_hint(Lang::En))]
pub struct BadArgument(pub Phrase);

/// Adapts one of Sophie's parsers to clap.
pub fn clap_parser<T>(
    parse: fn(&str) -> Result<T, Phrase>,
) -> impl Fn(&str) -> Result<T, BadArgument> + Clone {
    move |text| parse(text).map_err(BadArgument)
}

/// Parses a date, or an age such as `7d`, which means the day that long ago.
pub fn parse_day(text: &str) -> Result<Date, Phrase> {
    parse_civil_date(text)
        .or_else(|| parse_age_as_day(text))
        .ok_or_else(|| say!("error.bad_day", text = text))
}

fn parse_age_as_day(text: &str) -> Option<Date> {
    // A bare number is a valid duration, but here it is more likely a mistyped date.
    if !text.contains(char::is_alphabetic) {
        return None;
    }
    let age = parse_duration(text).ok()?;
    let moment = Timestamp::now().checked_sub(age).ok()?;
    Some(local_datetime(moment).date())
}
