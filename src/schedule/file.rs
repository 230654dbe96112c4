//! The two files of a schedule: `cron/NAME.toml` says what to start and when, and
//! `cron/runs/NAME.json` records the runs. Nothing here reads the disk or the clock.

use std::iter;

use croner::Cron;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};

use super::cron::parse_cron;
use crate::base::error::ParseError;
use crate::base::id::{RequestId, TaskId};
use crate::base::phrase::{Phrase, say};
use crate::config::lenient::{deserialize_text, deserialize_words, lines_mentioning};
use crate::config::settings;

/// Missed times are counted one by one, so the count stops here.
const MAX_MISSED_COUNT: usize = 1000;

/// `cron/NAME.toml` as it is written.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RawSchedule {
    #[serde(alias = "cron")]
    schedule: String,
    #[serde(default, alias = "time_zone", deserialize_with = "deserialize_text")]
    timezone: Option<String>,
    #[serde(default, deserialize_with = "deserialize_text")]
    task: Option<String>,
    to: Option<String>,
    #[serde(default, deserialize_with = "deserialize_words")]
    inputs: Vec<String>,
    action: Option<String>,
    enabled: Option<bool>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum ScheduledWork {
    Task {
        text: String,
        to: Option<String>,
        inputs: Vec<String>,
        /// The action that an approval of the task's result releases.
        action: Option<String>,
    },
    /// The name of an action that runs without a task or an approval.
    Action(String),
}

impl ScheduledWork {
    pub fn title(&self) -> &str {
        match self {
            Self::Task { text, .. } => text,
            Self::Action(name) => name,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Schedule {
    pub expression: String,
    pub zone: TimeZone,
    pub work: ScheduledWork,
    pub enabled: bool,
    cron: Cron,
}

/// A time at which a schedule should have run.
pub struct DueTime {
    pub at: Timestamp,
    /// How many earlier times have passed without a run.
    pub missed: usize,
}

impl Schedule {
    /// `default_zone` is the time zone of a schedule that names none.
    pub fn parse(text: &str, default_zone: &TimeZone) -> Result<Self, ParseError> {
        let raw: RawSchedule = settings::parse_toml(text)?;

        let fields: Vec<&str> = raw.schedule.split_whitespace().collect();
        let expression = fields.join(" ");
        let cron =
            parse_cron(&expression).map_err(|cause| error_at_value(text, &raw.schedule, cause))?;
        let work = match (raw.task, raw.action) {
            (Some(text), action) => ScheduledWork::Task {
                text,
                to: raw.to,
                inputs: raw.inputs,
                action,
            },
            (None, Some(name)) if raw.to.is_none() && raw.inputs.is_empty() => {
                ScheduledWork::Action(name)
            }
            (None, _) => return Err(say!("problem.no_work").into()),
        };
        let zone = match &raw.timezone {
            Some(name) => TimeZone::get(name.trim())
                .map_err(|_| error_at_value(text, name, say!("problem.bad_zone", name = name)))?,
            None => default_zone.clone(),
        };

        let schedule = Self {
            expression,
            zone,
            work,
            enabled: raw.enabled.unwrap_or(true),
            cron,
        };
        if schedule.next_occurrence(Timestamp::UNIX_EPOCH).is_none() {
            let cause = say!("problem.never_due", text = &schedule.expression);
            return Err(error_at_value(text, &raw.schedule, cause));
        }
        Ok(schedule)
    }

    pub fn next_occurrence(&self, after: Timestamp) -> Option<Timestamp> {
        let after = after.to_zoned_datetime(self.zone.clone());
        let next = self.cron.find_next_occurrence(&after, false).ok()?;
        Some(next.timestamp())
    }

    /// The last occurrence that is not later than `now`.
    fn last_occurrence(&self, now: Timestamp) -> Option<Timestamp> {
        let now = now.to_zoned_datetime(self.zone.clone());
        let last = self.cron.find_previous_occurrence(&now, true).ok()?;
        Some(last.timestamp())
    }

    /// The latest of the times that have come since `after`, if any has.
    pub fn latest_due(&self, after: Timestamp, now: Timestamp) -> Option<DueTime> {
        let mut times =
            iter::successors(self.next_occurrence(after), |at| self.next_occurrence(*at))
                .take_while(|at| *at <= now);
        let counted = times.by_ref().take(MAX_MISSED_COUNT + 1);
        let (missed, mut at) = counted.enumerate().last()?;

        let has_uncounted_times = times.next().is_some();
        if has_uncounted_times && let Some(last) = self.last_occurrence(now) {
            at = last;
        }
        Some(DueTime { at, missed })
    }

    /// Whether the next run will be left out, because the clock once showed the later time `after`
    /// and has been set back since.
    pub fn is_next_run_suppressed(&self, after: Timestamp, now: Timestamp) -> bool {
        self.enabled && self.next_occurrence(now).is_some_and(|next| next <= after)
    }

    /// Formats a time in the schedule's own zone.
    pub fn format_time(&self, at: Timestamp) -> String {
        self.zone
            .to_datetime(at)
            .strftime("%Y-%m-%d %H:%M")
            .to_string()
    }

    pub fn zone_name(&self) -> &str {
        self.zone.iana_name().unwrap_or("local")
    }

    /// A text that changes whenever the schedule's times do. Times that passed before such a change
    /// are not made up for.
    pub fn timing_key(&self) -> String {
        if self.enabled {
            format!("{} {}", self.expression, self.zone_name())
        } else {
            "off".into()
        }
    }
}

/// An error at the first line of `text` that has `value`.
fn error_at_value(text: &str, value: &str, cause: Phrase) -> ParseError {
    ParseError {
        line: lines_mentioning(text, value).next(),
        cause,
    }
}

/// `cron/runs/NAME.json`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ScheduleHistory {
    /// The [`Schedule::timing_key`] when this file was last written.
    pub timing: String,
    /// Every time up to this one has been dealt with. It never goes back, though the clock may.
    pub after: Timestamp,
    /// The newest run comes first.
    pub runs: Vec<ScheduleRun>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ScheduleRun {
    pub due_at: Timestamp,
    pub started_at: Timestamp,
    /// How many earlier times had passed without a run.
    pub missed: usize,
    pub task_id: Option<TaskId>,
    pub request_id: Option<RequestId>,
    /// Nothing was started, because the run before it was still going.
    pub skipped: bool,
    /// Why nothing was started.
    pub error: Option<String>,
}

impl ScheduleRun {
    /// The id of the task or the request that the run has started.
    pub fn started_id(&self) -> Option<&str> {
        self.task_id.as_deref().or(self.request_id.as_deref())
    }
}

#[cfg(test)]
mod tests {
    use jiff::SignedDuration;
    use proptest::prelude::*;

    use super::*;
    use crate::base::property_tests::seeded_proptest_config;

    /// Polls every `step` minutes for four days. Returns each run's day of the month, and how many
    /// times were missed before it.
    fn days_of_runs(schedule: &Schedule, start: Timestamp, step: usize) -> Vec<(i8, usize)> {
        let mut days = Vec::new();
        let mut after = start;
        for minutes in (0..4 * 24 * 60).step_by(step) {
            let now = start + SignedDuration::from_mins(minutes);
            if let Some(due) = schedule.latest_due(after, now) {
                days.push((schedule.zone.to_datetime(due.at).day(), due.missed));
                after = due.at;
            }
        }
        days
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 32, ..seeded_proptest_config() })]

        #[test]
        fn a_daily_time_comes_once_a_day_through_both_changes_of_the_clock(
            hour in 0..4,
            minute in 0..60,
            step in 7..200i64,
        ) {
            let text = format!(
                "schedule = '{minute} {hour} * * *'\ntimezone = 'america/new_york'\ntask = 'x'"
            );
            let schedule = Schedule::parse(&text, &TimeZone::UTC).unwrap();
            let in_spring = [7, 8, 9, 10].map(|day| (day, 0));
            let in_autumn = [31, 1, 2, 3].map(|day| (day, 0));
            for start in ["2026-03-06T17:00:00Z", "2026-10-30T17:00:00Z"] {
                let days = days_of_runs(&schedule, start.parse().unwrap(), step as usize);
                prop_assert!(days == in_spring || days == in_autumn, "{days:?}");
            }
        }
    }
}
