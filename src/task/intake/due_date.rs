//! Reads a due date that a request gives in plain words: "by Friday", 7월 3일까지.

use std::sync::LazyLock;

use jiff::ToSpan;
use jiff::civil::{Date, Weekday};
use regex::Regex;

use crate::base::time::parse_civil_date;

const ENGLISH_DAYS: [&str; 7] = [
    "monday",
    "tuesday",
    "wednesday",
    "thursday",
    "friday",
    "saturday",
    "sunday",
];
const KOREAN_DAYS: [&str; 7] = [
    "월요일",
    "화요일",
    "수요일",
    "목요일",
    "금요일",
    "토요일",
    "일요일",
];
/// A day and month that are further ahead than this are more likely those of the past year.
const MAX_MONTHS_AHEAD: i32 = 6;

/// 까지의 describes the material, as in "the sales up to June", and sets no date.
#[expect(clippy::expect_used, reason = "the pattern is constant")]
static DUE: LazyLock<Regex> = LazyLock::new(|| {
    let english = r"(?-u:\b)(?:by|due(?: on| by)?|deadline(?: is|:)?) (?<english>[0-9]{4}-[0-9]{1,2}-[0-9]{1,2}|today|tonight|eod|tomorrow|(?:the )?end of (?:the |this )?(?:week|month)|(?:this |next )?[a-z]+day|[a-z]{3,9}\.? [0-9]{1,2}(?:st|nd|rd|th)?(?-u:\b)(?:,? [0-9]{4})?|[0-9]{1,2}(?:st|nd|rd|th)? [a-z]{3,9}(?: [0-9]{4})?)";
    let korean = r"(?<korean>[0-9]{4}-[0-9]{1,2}-[0-9]{1,2}|(?:[0-9]{4}년 ?)?[0-9]{1,2}월 ?[0-9]{1,2}일|[0-9]{1,2}/[0-9]{1,2}|오늘|내일|모레|(?:이번 ?달 ?|월)말|(?:이번 ?주 ?|다음 ?주 ?)?[월화수목금토일]요일)(?: ?(?:오전|오후|아침|저녁|밤|[0-9]{1,2}시))* ?까지(?:[^의]|$)";
    Regex::new(&format!("{english}|{korean}")).expect("the pattern is valid")
});

/// Returns the first date that the request sets and that is not in the past.
pub fn find_due_date(request: &str, today: Date) -> Option<Date> {
    let request = request.to_lowercase();
    DUE.captures_iter(&request).find_map(|found| {
        if is_about_the_past(&request[..found.get_match().start()]) {
            return None;
        }
        let words = found.name("english").or(found.name("korean"))?.as_str();
        date_of(words, today).filter(|date| *date >= today)
    })
}

/// Whether the text ends as "sales that were booked" does.
fn is_about_the_past(before: &str) -> bool {
    let second_last = before.split_whitespace().nth_back(1);
    matches!(second_last, Some("was" | "were" | "had"))
}

fn date_of(words: &str, today: Date) -> Option<Date> {
    match words {
        "today" | "tonight" | "eod" | "오늘" => return Some(today),
        "tomorrow" | "내일" => return today.tomorrow().ok(),
        "모레" => return today.checked_add(2.days()).ok(),
        _ if words.ends_with("month") || words.ends_with('말') => {
            return Some(today.last_of_month());
        }
        _ if words.ends_with("week") => return coming(Weekday::Friday, today),
        _ => {}
    }
    let mut days = ENGLISH_DAYS
        .iter()
        .zip(KOREAN_DAYS)
        .zip(Weekday::Monday.cycle_forward());
    if let Some((_, day)) =
        days.find(|((english, korean), _)| words.ends_with(**english) || words.ends_with(korean))
    {
        if words.starts_with("next") || words.starts_with("다음") {
            return coming(day, today.nth_weekday(1, Weekday::Monday).ok()?);
        }
        return coming(day, today);
    }
    parse_civil_date(words).or_else(|| coming_day_of_year(words, today))
}

/// Returns `from` if it is that day of the week, and else the next one.
fn coming(day: Weekday, from: Date) -> Option<Date> {
    from.yesterday().ok()?.nth_weekday(1, day).ok()
}

fn coming_day_of_year(words: &str, today: Date) -> Option<Date> {
    let in_year = |year: i16| {
        if words.ends_with('일') || words.contains('/') {
            parse_civil_date(&format!("{year}년 {words}"))
        } else {
            parse_civil_date(&format!("{words} {year}"))
        }
    };
    if let Some(date) = in_year(today.year()).filter(|date| *date >= today) {
        return Some(date);
    }
    let latest = today.checked_add(MAX_MONTHS_AHEAD.months()).ok()?;
    in_year(today.year() + 1).filter(|date| *date <= latest)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn plain_dates_are_read_and_other_uses_of_the_words_are_not() {
        let wednesday = jiff::civil::date(2026, 7, 1);
        for (request, due) in [
            ("Draft it by Friday", Some("2026-07-03")),
            ("by next Monday please", Some("2026-07-06")),
            ("due 15 July", Some("2026-07-15")),
            ("Due by Aug 3rd, 2026", Some("2026-08-03")),
            ("by the end of the month", Some("2026-07-31")),
            ("내일 오후 3시까지 부탁해", Some("2026-07-02")),
            ("다음 주 금요일까지", Some("2026-07-10")),
            ("7월 20일까지 써줘", Some("2026-07-20")),
            ("7/20까지", Some("2026-07-20")),
            ("sales that were booked by August 3", None),
            ("6월 30일까지 매출 정리", None),
            ("7월 20일까지의 일정", None),
            ("sort by day, and by 5 criteria", None),
        ] {
            let found = find_due_date(request, wednesday).map(|date| date.to_string());
            assert_eq!(found.as_deref(), due, "{request}");
        }
    }
}
