//! Parses cron expressions, with the meaning that Vixie cron and cronie give them.

use croner::Cron;
use croner::parser::{CronParser, FixedTimeRule, Seconds, Year};

use crate::base::phrase::{Phrase, say};
use crate::base::vocabulary::{Vocabulary, vocabulary};

vocabulary! {
    /// The fields of an expression, in the order in which they are written.
    CronField in "cron_field" {
        Minute = "minute", Hour = "hour", Day = "day", Month = "month", Weekday = "weekday"
    }
}

/// The error names the field that is at fault.
pub fn parse_cron(expression: &str) -> Result<Cron, Phrase> {
    let fields: Vec<&str> = expression.split_whitespace().collect();
    match parse_fields(&fields) {
        Some(cron) => Ok(cron),
        None => {
            let cause = explain_error(&fields);
            Err(say!("problem.bad_cron", text = expression, cause = cause))
        }
    }
}

fn parse_fields(fields: &[&str]) -> Option<Cron> {
    // A date has to match only one of the two day fields, unless either begins with `*`, as `*/2`
    // does.
    let needs_both_days = match fields {
        [_, _, day, _, weekday] => day.starts_with('*') || weekday.starts_with('*'),
        _ => false,
    };
    let parser = CronParser::builder()
        .seconds(Seconds::Disallowed)
        .year(Year::Disallowed)
        .dom_and_dow(needs_both_days)
        // `5/15` means every 15, starting at 5.
        .sloppy_ranges(true)
        // `0 1,13 * * *` runs only once in an hour that the clock repeats.
        .fixed_time_rule(FixedTimeRule::NoWildcard)
        .build();
    parser.parse(&fields.join(" ")).ok()
}

/// Says why `fields` do not parse. To find the bad field, it tries each with `*` in the other four.
fn explain_error(fields: &[&str]) -> Phrase {
    if let [name] = fields
        && name.starts_with('@')
    {
        return say!("schedule.unknown_name");
    }
    if fields.len() != CronField::ALL.len() {
        return say!("schedule.field_count", n = fields.len());
    }
    for (index, (field, text)) in CronField::ALL.iter().zip(fields).enumerate() {
        let mut alone = ["*"; 5];
        alone[index] = text;
        if parse_fields(&alone).is_none() {
            return say!("schedule.bad_field", text = *text, field = field.label());
        }
    }
    say!("schedule.fields_disagree")
}
