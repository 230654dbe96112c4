//! Cron expressions, read as Vixie cron and cronie read them.

use croner::Cron;
use croner::parser::{CronParser, FixedTimeRule, Seconds, Year};

use crate::base::phrase::{Phrase, say};
use crate::base::vocabulary::{Vocabulary, vocabulary};

vocabulary! {
    /// In the order in which they are written.
    CronField in "cron_field" { Minute = "minute", Hour = "hour", Day = "day", Month = "month", Weekday = "weekday" }
}

/// The error names the field that is at fault.
pub fn parse_cron(expression: &str) -> Result<Cron, Phrase> {
    let fields: Vec<&str> = expression.split_whitespace().collect();
    read(&fields).ok_or_else(|| {
        say!(
            "problem.bad_cron",
            text = expression,
            cause = fault(&fields)
        )
    })
}

fn read(fields: &[&str]) -> Option<Cron> {
    // A date has to match only one of the two day fields, unless either begins with `*`, as `*/2` does.
    let needs_both_days = matches!(fields, [_, _, day, _, weekday] if day.starts_with('*') || weekday.starts_with('*'));
    let parser = CronParser::builder()
        .seconds(Seconds::Disallowed)
        .year(Year::Disallowed)
        .dom_and_dow(needs_both_days)
        // `5/15` is every 15 from 5 on.
        .sloppy_ranges(true)
        // `0 1,13 * * *` runs once in an hour that the clock repeats.
        .fixed_time_rule(FixedTimeRule::NoWildcard);
    parser.build().parse(&fields.join(" ")).ok()
}

/// Tries each field by itself, with `*` in the other four.
fn fault(fields: &[&str]) -> Phrase {
    if let [name] = fields
        && name.starts_with('@')
    {
        return say!("schedule.unknown_name");
    }
    if fields.len() != CronField::ALL.len() {
        return say!("schedule.field_count", n = fields.len());
    }
    for (at, (field, written)) in CronField::ALL.iter().zip(fields).enumerate() {
        let mut alone = ["*"; 5];
        alone[at] = written;
        if read(&alone).is_none() {
            return say!("schedule.bad_field", text = *written, field = field.label());
        }
    }
    say!("schedule.fields_disagree")
}
