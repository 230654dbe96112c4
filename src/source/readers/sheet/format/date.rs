//! Fills a date or a time, which is stored as a count of days, into a section of a format.

use jiff::SignedDuration;
use jiff::civil::{Date, DateTime, Time, date};

use super::code::{DatePart, Section, Token};
use super::number::write_literal;

const SECONDS_IN_DAY: i64 = 86_400;
/// The day after 9999-12-31.
const END_SERIAL: f64 = 2_958_466.0;
/// Excel counts a 29 February 1900, which never was, as this day.
const FALSE_LEAP_DAY: i64 = 60;
const MAX_SECOND_PLACES: usize = 3;
const KOREAN_WEEKDAYS: [char; 7] = ['월', '화', '수', '목', '금', '토', '일'];

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum DateSystem {
    #[default]
    From1900,
    From1904,
}

impl DateSystem {
    /// Returns the count of days for a date or a time in ISO 8601.
    pub fn serial_of(self, text: &str) -> Option<f64> {
        let text = text.trim_end_matches('Z');
        let duration = match text.parse::<DateTime>() {
            Ok(moment) => moment.duration_since(self.epoch().into()),
            Err(_) => text.parse::<Time>().ok()?.duration_since(Time::midnight()),
        };
        Some(duration.as_secs_f64() / SECONDS_IN_DAY as f64)
    }

    fn epoch(self) -> Date {
        match self {
            Self::From1900 => date(1899, 12, 30),
            Self::From1904 => date(1904, 1, 1),
        }
    }

    fn date_of(self, mut days: i64) -> Option<Date> {
        if self == Self::From1900 && days < FALSE_LEAP_DAY {
            days = days.max(1) + 1;
        }
        let duration = SignedDuration::from_secs(days * SECONDS_IN_DAY);
        self.epoch().checked_add(duration).ok()
    }
}

struct Moment {
    date: Date,
    /// Excel shows the number 0 as day 0 of January 1900.
    day: i8,
    /// The seconds since the epoch.
    seconds: i64,
    is_korean: bool,
    has_half_of_day: bool,
}

/// Returns `None` for a number that is no date. Only a duration can be negative.
pub fn format(section: &Section, serial: f64, system: DateSystem) -> Option<String> {
    let tokens = &section.tokens;
    let is_duration = date_parts(tokens).any(|part| matches!(part, DatePart::Elapsed(_)));
    if serial.abs() >= END_SERIAL || (serial < 0.0 && !is_duration) {
        return None;
    }
    let zeros = tokens.iter().filter(|token| **token == Token::Digit('0'));
    let ticks_in_second = 10i64.pow(zeros.count().min(MAX_SECOND_PLACES) as u32);
    let ticks = (serial.abs() * (SECONDS_IN_DAY * ticks_in_second) as f64).round() as i64;
    let seconds = ticks / ticks_in_second;
    let date = system.date_of(seconds / SECONDS_IN_DAY)?;
    let is_day_zero = system == DateSystem::From1900 && seconds < SECONDS_IN_DAY;
    let moment = Moment {
        date,
        day: if is_day_zero { 0 } else { date.day() },
        seconds,
        is_korean: section.is_korean,
        has_half_of_day: date_parts(tokens).any(|p| matches!(p, DatePart::HalfOfDay { .. })),
    };

    let mut out = String::with_capacity(tokens.len() * 4);
    if serial < 0.0 {
        out.push('-');
    }
    let mut tick_unit = ticks_in_second;
    for (index, token) in tokens.iter().enumerate() {
        match *token {
            Token::Date(DatePart::Month, width @ ..=2) if is_minute(tokens, index) => {
                write_padded(seconds / 60 % 60, width, &mut out);
            }
            Token::Date(part, width) => moment.write(part, width, &mut out),
            Token::Digit('0') if tick_unit > 1 => {
                tick_unit /= 10;
                write_padded(ticks / tick_unit % 10, 1, &mut out);
            }
            other => write_literal(other, &mut out),
        }
    }
    Some(out)
}

impl Moment {
    fn write(&self, part: DatePart, width: usize, out: &mut String) {
        let date = self.date;
        let hour = self.seconds / 3600 % 24;
        match (part, width) {
            (DatePart::Year, ..=2) => write_padded((date.year() % 100).into(), 2, out),
            (DatePart::Year, _) => write_padded(date.year().into(), 4, out),
            (DatePart::Month, ..=2) => write_padded(date.month().into(), width, out),
            (DatePart::Month, _) if self.is_korean => out.push_str(&format!("{}월", date.month())),
            (DatePart::Month, 3) => self.write_name("%b", out),
            (DatePart::Month, 5) => out.extend(date.strftime("%b").to_string().chars().next()),
            (DatePart::Month, _) => self.write_name("%B", out),
            (DatePart::Day, ..=2) => write_padded(self.day.into(), width, out),
            (DatePart::Day, 3) if !self.is_korean => self.write_name("%a", out),
            (DatePart::Day, _) if !self.is_korean => self.write_name("%A", out),
            (DatePart::Day | DatePart::KoreanWeekday, _) => {
                out.push(KOREAN_WEEKDAYS[date.weekday().to_monday_zero_offset() as usize]);
                if width > 3 {
                    out.push_str("요일");
                }
            }
            (DatePart::Hour, _) if self.has_half_of_day => {
                write_padded((hour + 11) % 12 + 1, width.min(2), out);
            }
            (DatePart::Hour, _) => write_padded(hour, width.min(2), out),
            (DatePart::Second, _) => write_padded(self.seconds % 60, width.min(2), out),
            (DatePart::Elapsed(unit), _) => write_padded(self.seconds / unit, width, out),
            (DatePart::HalfOfDay { is_korean }, _) => {
                let names = match (is_korean || self.is_korean, width) {
                    (true, _) => ["오전", "오후"],
                    (false, 1) => ["A", "P"],
                    (false, _) => ["AM", "PM"],
                };
                out.push_str(names[usize::from(hour >= 12)]);
            }
        }
    }

    fn write_name(&self, pattern: &str, out: &mut String) {
        out.push_str(&self.date.strftime(pattern).to_string());
    }
}

fn date_parts(tokens: &[Token]) -> impl DoubleEndedIterator<Item = DatePart> {
    tokens.iter().filter_map(|token| match token {
        Token::Date(part, _) => Some(*part),
        _ => None,
    })
}

/// Whether the `m` at `index` follows hours or comes before seconds.
fn is_minute(tokens: &[Token], index: usize) -> bool {
    let before = date_parts(&tokens[..index]).next_back();
    let after = date_parts(&tokens[index + 1..]).next();
    matches!(before, Some(DatePart::Hour | DatePart::Elapsed(_))) || after == Some(DatePart::Second)
}

/// Writes a number that is not negative with at least `width` digits.
fn write_padded(number: i64, width: usize, out: &mut String) {
    if number >= 10 || width > 1 {
        write_padded(number / 10, width.saturating_sub(1), out);
    }
    out.push(char::from(b'0' + (number % 10) as u8));
}
