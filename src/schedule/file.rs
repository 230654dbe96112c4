//! `cron/NAME.toml`: what to start, and when.

use croner::Cron;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};

use super::cron;
use crate::base::error::ParseError;
use crate::base::id::{RequestId, TaskId};
use crate::base::phrase::say;
use crate::config::lenient::{deserialize_text, deserialize_words, lines_mentioning};
use crate::config::settings;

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
    /// `action` is what its approval releases.
    Task {
        text: String,
        to: Option<String>,
        inputs: Vec<String>,
        action: Option<String>,
    },
    Action(String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Schedule {
    pub expression: String,
    pub zone: TimeZone,
    pub work: ScheduledWork,
    pub enabled: bool,
    cron: Cron,
}

impl Schedule {
    /// `local` is the time zone of one that names none.
    pub fn parse(text: &str, local: &TimeZone) -> Result<Self, ParseError> {
        let RawSchedule {
            schedule,
            timezone,
            task,
            to,
            inputs,
            action,
            enabled,
        } = settings::parse_toml(text)?;
        let flaw = |value: &str, cause| ParseError {
            line: lines_mentioning(text, value).next(),
            cause,
        };
        let expression = schedule.split_whitespace().collect::<Vec<_>>().join(" ");
        let cron = cron::parse_cron(&expression).map_err(|cause| flaw(&schedule, cause))?;
        let zone = timezone.map(|name| {
            TimeZone::get(name.trim())
                .map_err(|_| flaw(&name, say!("problem.bad_zone", name = &name)))
        });
        let work = match (task, action) {
            (Some(text), action) => ScheduledWork::Task {
                text,
                to,
                inputs,
                action,
            },
            (None, Some(name)) if to.is_none() && inputs.is_empty() => ScheduledWork::Action(name),
            (None, _) => return Err(say!("problem.no_work").into()),
        };
        let read = Self {
            expression,
            zone: zone.transpose()?.unwrap_or_else(|| local.clone()),
            work,
            enabled: enabled != Some(false),
            cron,
        };
        read.next_occurrence(Timestamp::UNIX_EPOCH)
            .map(|_| read.clone())
            .ok_or_else(|| {
                flaw(
                    &schedule,
                    say!("problem.never_due", text = &read.expression),
                )
            })
    }

    pub fn next_occurrence(&self, after: Timestamp) -> Option<Timestamp> {
        Some(
            self.cron
                .find_next_occurrence(&after.to_zoned_datetime(self.zone.clone()), false)
                .ok()?
                .timestamp(),
        )
    }

    /// The latest time that has come since `after`, and how many before it were missed.
    pub fn latest_due(&self, after: Timestamp, now: Timestamp) -> Option<(Timestamp, usize)> {
        const MOST_COUNTED: usize = 1000;
        let mut times =
            std::iter::successors(self.next_occurrence(after), |at| self.next_occurrence(*at))
                .take_while(|at| *at <= now)
                .enumerate();
        let (missed, counted) = times.by_ref().take(MOST_COUNTED + 1).last()?;
        let latest = || {
            Some(
                self.cron
                    .find_previous_occurrence(&now.to_zoned_datetime(self.zone.clone()), true)
                    .ok()?
                    .timestamp(),
            )
        };
        Some((
            times.next().and_then(|_| latest()).unwrap_or(counted),
            missed,
        ))
    }

    /// Whether a time that is still to come counts as dealt with, because the clock once showed `after`.
    pub fn is_next_run_suppressed(&self, after: Timestamp, now: Timestamp) -> bool {
        self.enabled && self.next_occurrence(now).is_some_and(|next| next <= after)
    }

    /// A time as the clocks of its own zone show it.
    pub fn format_time(&self, at: Timestamp) -> String {
        self.zone
            .to_datetime(at)
            .strftime("%Y-%m-%d %H:%M")
            .to_string()
    }

    pub fn zone_name(&self) -> &str {
        self.zone.iana_name().unwrap_or("local")
    }

    /// Times from before this changes are not made up for.
    pub fn timing_key(&self) -> String {
        if self.enabled {
            format!("{} {}", self.expression, self.zone_name())
        } else {
            "off".into()
        }
    }
}

/// `cron/runs/NAME.json`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ScheduleHistory {
    pub timing: String,
    /// Every time up to this one is dealt with. It never goes back, though the clock may.
    pub after: Timestamp,
    /// The newest first.
    pub runs: Vec<ScheduleRun>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ScheduleRun {
    pub due_at: Timestamp,
    pub started_at: Timestamp,
    pub missed: usize,
    pub task_id: Option<TaskId>,
    pub request_id: Option<RequestId>,
    /// The run before it was still going.
    pub skipped: bool,
    /// Why nothing was started.
    pub error: Option<String>,
}

impl ScheduledWork {
    pub fn title(&self) -> &str {
        let (Self::Task { text, .. } | Self::Action(text)) = self;
        text
    }
}

impl ScheduleRun {
    /// The id of the task or the request.
    pub fn started_id(&self) -> Option<&str> {
        self.task_id.as_deref().or(self.request_id.as_deref())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(proptest::test_runner::Config { cases: 32, ..crate::base::assets::seeded_proptest_config() })]

        #[test]
        fn a_daily_time_comes_once_a_day_through_both_changes_of_the_clock(hour in 0..4, minute in 0..60, step in 7..200i64) {
            let text = format!("schedule = '{minute} {hour} * * *'\ntimezone = 'america/new_york'\ntask = 'x'");
            let schedule = Schedule::parse(&text, &TimeZone::UTC).unwrap();
            for start in ["2026-03-06T17:00:00Z", "2026-10-30T17:00:00Z"] {
                let (start, mut runs) = (start.parse::<Timestamp>().unwrap(), Vec::new());
                for minutes in (0..4 * 24 * 60).step_by(step as usize) {
                    let now = start.checked_add(jiff::SignedDuration::from_mins(minutes)).unwrap();
                    runs.extend(schedule.latest_due(runs.last().map_or(start, |(at, _)| *at), now));
                }
                let days: Vec<_> = runs.iter().map(|(at, missed)| (schedule.zone.to_datetime(*at).day(), *missed)).collect();
                prop_assert!(days == [7, 8, 9, 10].map(|day| (day, 0)) || days == [31, 1, 2, 3].map(|day| (day, 0)), "{days:?}");
            }
        }
    }
}
