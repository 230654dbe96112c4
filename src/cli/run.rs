//! `run`.

use std::collections::HashMap;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde_json::json;

use super::list::Row;
use super::out::{Answer, Out};
use crate::hub::Item;
use crate::model::error::{Error, Result};
use crate::model::phrase::{Phrase, say};
use crate::model::time::clock;
use crate::model::words::{State, Vocabulary};
use crate::ops::Ops;
use crate::ops::live::{Live, Power};

/// Tells people of each change as it happens. JSON is one summary at the end, or, when there is no
/// end, a line for each change.
pub fn run(ops: Ops, until_idle: bool, out: Out) -> Result<Answer> {
    super::panic::exit_on_panic();
    if ops.config.settings.dispatch.lanes.is_empty() {
        out.warn(&say!("cli.runs_nothing"));
    }
    let workspace = ops.workspace.clone();
    let mut live = Live::new(ops, Power::Dispatch);
    let (mut known, mut warned, mut paused) = (HashMap::new(), Vec::new(), false);
    let (mut settled, mut first, mut cautioned) = (0, true, Vec::new());
    let zone = TimeZone::system();
    while let Some(update) = live.turn() {
        workspace.require_in_place()?;
        let is_whole = update.facts.as_ref().map_or(!first, |facts| facts.progress.is_none());
        if let Some(facts) = update.facts {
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
        update.failures.iter().for_each(|failure| out.warn(&failure.cause));
        for (id, item) in &update.changed {
            let Some(item) = item else {
                known.remove(id);
                continue;
            };
            let (attempt, hold) = (&item.attempt, item.open_hold().map(|hold| hold.kind));
            let before = known.insert(attempt.id.clone(), (attempt.state(), hold));
            if first
                || before == Some((attempt.state(), hold))
                || attempt.is(State::Verifying)
                // A quick worker's response may be heard of before its state.
                || (attempt.run_here && attempt.state().is_none() && hold.is_none())
                || (attempt.is_record() && hold.is_none())
            {
                continue;
            }
            let at_rest = attempt.run_here && !attempt.is_record() && !attempt.is_live() && !attempt.is(State::Queued);
            settled += usize::from(at_rest && before.is_none_or(|(state, _)| state != attempt.state()));
            match (out.json, until_idle) {
                (true, true) => {}
                (true, false) => out.json(&Row::of(item))?,
                (false, _) => out.say(&say!(
                    "cli.event",
                    at = clock(Timestamp::now(), &zone),
                    id = &attempt.id,
                    what = happening(item)
                ))?,
            }
        }
        first &= !is_whole;
        if until_idle && live.is_idle() {
            break;
        }
    }
    if let Some(problem) = live.stuck().into_iter().next() {
        return Err(Error::from(problem));
    }
    let pending = known.values().filter(|(_, hold)| hold.is_some()).count();
    out.report(
        &json!({ "settled": settled, "pending": pending, "paused": paused }),
        &say!("cli.idle", settled = settled, n = pending),
    )
}

fn happening(item: &Item) -> Phrase {
    let attempt = &item.attempt;
    let hold = item.open_hold().map(|hold| say!("section.held", kind = hold.kind.label()));
    Phrase::list([attempt.state().map(|state| state.label()), attempt.why_stopped(), hold].into_iter().flatten())
}
