//! `run`.

use std::collections::HashMap;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde_json::json;

use super::list::AttemptJson;
use super::out::{CliOutput, CommandOutcome};
use crate::base::error::{Error, Result};
use crate::base::phrase::{Phrase, say};
use crate::base::time::format_date_time;
use crate::base::vocabulary::{State, Vocabulary};
use crate::engine::{Engine, EngineMode};
use crate::queue::context::Context;
use crate::queue::item::QueueItem;

/// Tells people of each change as it happens. JSON is one summary at the end, or, when there is no
/// end, a line for each change.
pub fn run(ctx: Context, until_idle: bool, out: CliOutput) -> Result<CommandOutcome> {
    super::panic::exit_on_panic();
    if ctx.config.settings.dispatch.lanes.is_empty() {
        out.warn(&say!("cli.runs_nothing"));
    }
    let workspace = ctx.workspace.clone();
    let mut live = Engine::new(ctx, EngineMode::Dispatch);
    let (mut known, mut warned, mut paused) = (HashMap::new(), Vec::new(), false);
    let (mut settled, mut first, mut cautioned) = (0, true, Vec::new());
    let zone = TimeZone::system();
    while let Some(update) = live.run_once() {
        workspace.require_not_moved()?;
        let is_whole = update
            .status
            .as_ref()
            .map_or(!first, |facts| facts.load_percent.is_none());
        if let Some(facts) = update.status {
            facts
                .problems
                .iter()
                .filter(|problem| !warned.contains(*problem))
                .for_each(|problem| out.warn(&problem.phrase()));
            if facts.paused && !paused {
                out.warn(&say!("cli.is_paused"));
            }
            // The counts in a warning change all the time, and that is no news.
            let gist = |warning: &Phrase| warning.text(out.lang).replace(char::is_numeric, "");
            facts
                .warnings
                .iter()
                .filter(|warning| !cautioned.contains(&gist(warning)))
                .for_each(|warning| out.warn(warning));
            cautioned = facts.warnings.iter().map(gist).collect();
            (warned, paused) = (facts.problems, facts.paused);
        }
        update
            .failures
            .iter()
            .for_each(|failure| out.warn(&failure.cause));
        for (id, item) in &update.changed {
            let Some(item) = item else {
                known.remove(id);
                continue;
            };
            let (attempt, hold) = (&item.attempt, item.open_hold().map(|hold| hold.kind));
            let before = known.insert(attempt.id.clone(), (attempt.state(), hold));
            if first
                || before == Some((attempt.state(), hold))
                || attempt.has_state(State::Verifying)
                // A quick worker's response may be heard of before its state.
                || (attempt.in_own_lane && attempt.state().is_none() && hold.is_none())
                || (attempt.is_hub_record() && hold.is_none())
            {
                continue;
            }
            let at_rest = attempt.in_own_lane
                && !attempt.is_hub_record()
                && !attempt.is_in_progress()
                && !attempt.has_state(State::Queued);
            settled +=
                usize::from(at_rest && before.is_none_or(|(state, _)| state != attempt.state()));
            match (out.json, until_idle) {
                (true, true) => {}
                (true, false) => out.print_json(&AttemptJson::new(item))?,
                (false, _) => out.print_phrase(&say!(
                    "cli.event",
                    at = format_date_time(Timestamp::now(), &zone),
                    id = &attempt.id,
                    what = describe_change(item)
                ))?,
            }
        }
        first &= !is_whole;
        if until_idle && live.is_idle() {
            break;
        }
    }
    if let Some(problem) = live.blocking_problems().into_iter().next() {
        return Err(Error::from(problem));
    }
    let pending = known.values().filter(|(_, hold)| hold.is_some()).count();
    out.print_result(
        &json!({ "settled": settled, "pending": pending, "paused": paused }),
        &say!("cli.idle", settled = settled, n = pending),
    )
}

fn describe_change(item: &QueueItem) -> Phrase {
    let attempt = &item.attempt;
    let hold = item
        .open_hold()
        .map(|hold| say!("section.held", kind = hold.kind.label()));
    Phrase::list(
        [
            attempt.state().map(|state| state.label()),
            attempt.stop_reason(),
            hold,
        ]
        .into_iter()
        .flatten(),
    )
}
