//! What a supervisor does while its worker runs: it notes what the agent is doing, sees whether the
//! agent waits for a person, and keeps it within the budget.

use std::cell::RefCell;
use std::fs;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use jiff::Timestamp;

use super::locked_attempt::LockedAttempt;
use crate::base::commit::TEMP_FILE_PREFIX;
use crate::config::settings::BudgetSettings;
use crate::config::usage::Usage;
use crate::queue::activity::{Activity, load_activity};
use crate::queue::overview::current_spending;
use crate::queue::questions::is_waiting_for_person;
use crate::queue::spending::{BudgetOverrun, Spending};
use crate::queue::state::BlockScope;
use crate::risk::{Masking, Redactor};
use crate::workspace::runner_choice::ResolvedRunner;

/// How often the other attempts' spending is read again.
const SPENDING_INTERVAL: Duration = Duration::from_secs(30);
/// The last figures come just before the answer, which is paid for by then and must not be lost.
const TIME_TO_FINISH: Duration = Duration::from_secs(2);

pub struct RunWatch<'a> {
    locked: &'a LockedAttempt<'a>,
    runner: &'a ResolvedRunner<'a>,
    secrets: &'a Redactor,
    /// The folders that the agent's paths are shown without, the innermost first.
    own_dirs: Vec<PathBuf>,
    state: RefCell<WatchState>,
}

#[derive(Default)]
struct WatchState {
    activity: Activity,
    others: Option<OthersSpending>,
    overrun: Option<(BudgetOverrun, Instant)>,
}

struct OthersSpending {
    ended: Spending,
    /// What the attempts that are still running have used, by the budget of their task.
    running: Vec<(BlockScope, Usage)>,
    read_at: Instant,
}

impl<'a> RunWatch<'a> {
    pub fn new(
        locked: &'a LockedAttempt<'a>,
        runner: &'a ResolvedRunner<'a>,
        secrets: &'a Redactor,
    ) -> Self {
        let mut own_dirs = Vec::from_iter(locked.attempt.project_folder().map(PathBuf::from));
        own_dirs.extend([locked.artifacts_dir(), locked.workspace.root().to_owned()]);
        Self {
            locked,
            runner,
            secrets,
            own_dirs,
            state: RefCell::default(),
        }
    }

    pub fn is_waiting_for_person(&self) -> bool {
        is_waiting_for_person(self.locked.workspace, &self.locked.attempt.id)
    }

    /// Takes note of the agent's activity, and returns whether a budget calls for a stop.
    pub fn on_activity(&self, activity: &Activity) -> bool {
        let mut state = self.state.borrow_mut();
        if state.activity != *activity {
            let has_spent = state.activity.usage != activity.usage;
            state.activity = activity.clone();
            let usage = activity
                .usage
                .with_estimated_cost(self.runner.settings.price);
            self.save(Activity {
                usage,
                ..activity.clone()
            });
            if has_spent && state.overrun.is_none() {
                let overrun = self.find_overrun(&mut state.others, usage);
                state.overrun = overrun.map(|overrun| (overrun, Instant::now()));
            }
        }
        state
            .overrun
            .as_ref()
            .is_some_and(|(_, since)| activity.tool.is_some() || since.elapsed() >= TIME_TO_FINISH)
    }

    pub fn into_overrun(self) -> Option<BudgetOverrun> {
        self.state.into_inner().overrun.map(|(overrun, _)| overrun)
    }

    fn save(&self, mut activity: Activity) {
        for text in activity.texts_mut() {
            for dir in &self.own_dirs {
                *text = text.replace(&format!("{}/", dir.display()), "");
            }
            *text = self.secrets.redact(text, Masking::PrivateData);
        }
        let workspace = self.locked.workspace;
        let path = workspace.abs(workspace.activity_file(&self.locked.attempt.id));
        let temp_path = path.with_file_name(format!("{TEMP_FILE_PREFIX}activity"));
        let written = fs::write(&temp_path, serde_json::json!(activity).to_string());
        if let Err(error) = written.and_then(|()| fs::rename(&temp_path, &path)) {
            tracing::debug!(%error, "the agent's activity was not noted");
        }
    }

    fn find_overrun(
        &self,
        others: &mut Option<OthersSpending>,
        own: Usage,
    ) -> Option<BudgetOverrun> {
        let budget = &self.locked.config.settings.budget;
        if *budget == BudgetSettings::default() {
            return None;
        }
        others.take_if(|others| others.read_at.elapsed() > SPENDING_INTERVAL);
        let others = others.get_or_insert_with(|| self.read_others_spending());

        let today = BlockScope::Day(others.ended.local_date(Timestamp::now()));
        [today.clone(), self.locked.attempt.budget_scope()]
            .iter()
            .find_map(|scope| {
                let running = others.running.iter();
                let extra = running
                    .filter(|(task, _)| *scope == today || task == scope)
                    .fold(own, |total, (_, usage)| total.plus(*usage));
                others.ended.budget_overrun_with(budget, scope, extra)
            })
    }

    fn read_others_spending(&self) -> OthersSpending {
        let queue = self.locked.queue();
        let mut running = Vec::new();
        for attempt in queue.current().iter().map(|item| &item.attempt) {
            if attempt.is_in_progress()
                && attempt.id != self.locked.attempt.id
                && attempt.countable_usage().is_none()
                && let Some(activity) = load_activity(self.locked.workspace, &attempt.id)
            {
                running.push((attempt.budget_scope(), activity.usage));
            }
        }
        OthersSpending {
            ended: current_spending(&queue),
            running,
            read_at: Instant::now(),
        }
    }
}
