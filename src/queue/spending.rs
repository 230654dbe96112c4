//! What has been spent, and which work stands still for a budget or a paused runner. All of it
//! follows from the attempts' own files, so a restart forgets nothing.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;

use super::attempt::Attempt;
use super::item::QueueItem;
use super::state::BlockScope;
use crate::base::id::{AgentName, RequestId, RunnerName};
use crate::base::phrase::{Phrase, say};
use crate::config::settings::BudgetSettings;
use crate::config::usage::{Money, Usage, UsageTotal, format_token_count};

/// What spending is summed by.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum SpendingAccount {
    Scope(BlockScope),
    Agent(AgentName),
}

/// A budget that has run out.
#[derive(Clone, Debug, PartialEq)]
pub struct BudgetOverrun {
    pub scope: BlockScope,
    pub description: Phrase,
    /// Whether a person has been asked about it already.
    pub already_asked: bool,
    /// The time of the latest hold on this budget that a person has approved.
    pub last_granted_at: Option<Timestamp>,
}

/// An attempt whose hold stops, or once stopped, all the work of a scope.
struct ScopeBlock {
    scope: BlockScope,
    at: Timestamp,
    state: BlockState,
}

#[derive(Clone, Copy, PartialEq)]
enum BlockState {
    /// The hold still waits for a person.
    Held,
    /// A person has said to go on past a budget.
    Granted,
    /// The hold has ended, and no later revision exists.
    Declined,
    /// A later revision took the attempt's place, but no budget was granted.
    Superseded,
}

pub struct Spending {
    zone: TimeZone,
    has_task_totals: bool,
    /// The attempts whose usage belongs in a total.
    spenders: HashMap<RequestId, Arc<QueueItem>>,
    /// The same attempts, under each account that they count toward.
    accounts: HashMap<SpendingAccount, Vec<Arc<QueueItem>>>,
    blocks: HashMap<RequestId, ScopeBlock>,
}

impl Spending {
    /// A day's budget runs from midnight to midnight in `zone`.
    pub fn new(zone: TimeZone) -> Self {
        Self {
            zone,
            has_task_totals: false,
            accounts: HashMap::new(),
            spenders: HashMap::new(),
            blocks: HashMap::new(),
        }
    }

    /// Starts summing by task too. This is off at first, because it takes memory for each task.
    pub fn enable_task_totals(&mut self) {
        if self.has_task_totals {
            return;
        }
        self.has_task_totals = true;
        for item in self.spenders.values() {
            let account = SpendingAccount::Scope(item.attempt.budget_scope());
            self.accounts.entry(account).or_default().push(item.clone());
        }
    }

    /// Replaces what is known of the attempt `id`. None means that the attempt is gone.
    pub fn update(&mut self, id: &RequestId, item: Option<&Arc<QueueItem>>) {
        self.remove(id);
        let Some(item) = item else { return };
        let attempt = &item.attempt;

        if attempt.countable_usage().is_some() {
            for account in self.accounts_of(attempt) {
                self.accounts.entry(account).or_default().push(item.clone());
            }
            self.spenders.insert(id.clone(), item.clone());
        }
        if let Some(scope) = attempt.blocked_scope()
            && !attempt.is_in_progress()
        {
            let block = ScopeBlock {
                scope: scope.clone(),
                at: attempt.updated_at(),
                state: block_state(attempt),
            };
            self.blocks.insert(id.clone(), block);
        }
    }

    fn remove(&mut self, id: &RequestId) {
        if let Some(old) = self.spenders.remove(id) {
            for account in self.accounts_of(&old.attempt) {
                let items = self.accounts.entry(account).or_default();
                items.retain(|other| !Arc::ptr_eq(other, &old));
            }
        }
        self.blocks.remove(id);
    }

    fn accounts_of(&self, attempt: &Attempt) -> Vec<SpendingAccount> {
        let mut accounts = vec![SpendingAccount::Scope(self.day_scope(attempt.updated_at()))];
        if self.has_task_totals {
            accounts.push(SpendingAccount::Scope(attempt.budget_scope()));
        }
        if let Some(agent) = attempt.agent() {
            accounts.push(SpendingAccount::Agent(agent.clone()));
        }
        accounts
    }

    pub fn local_date(&self, at: Timestamp) -> Date {
        self.zone.to_datetime(at).date()
    }

    fn day_scope(&self, at: Timestamp) -> BlockScope {
        BlockScope::Day(self.local_date(at))
    }

    pub fn total(&self, account: &SpendingAccount) -> UsageTotal {
        self.total_since(account, Timestamp::MIN)
    }

    pub fn total_today(&self, now: Timestamp) -> UsageTotal {
        self.total(&SpendingAccount::Scope(self.day_scope(now)))
    }

    fn total_since(&self, account: &SpendingAccount, since: Timestamp) -> UsageTotal {
        let Some(items) = self.accounts.get(account) else {
            return UsageTotal::default();
        };
        items
            .iter()
            .map(|item| &item.attempt)
            .filter(|attempt| attempt.updated_at() > since)
            .map(Attempt::usage)
            .sum()
    }

    /// Returns the total of each account for which `key_of` gives a key, under that key.
    pub fn totals_by<T: Ord>(
        &self,
        key_of: impl Fn(&SpendingAccount) -> Option<T>,
    ) -> BTreeMap<T, UsageTotal> {
        let mut totals = BTreeMap::new();
        for (account, items) in &self.accounts {
            if !items.is_empty()
                && let Some(key) = key_of(account)
            {
                totals.insert(key, self.total(account));
            }
        }
        totals
    }

    pub fn totals_by_day(&self) -> BTreeMap<Date, UsageTotal> {
        self.totals_by(|account| match account {
            SpendingAccount::Scope(BlockScope::Day(day)) => Some(*day),
            _ => None,
        })
    }

    fn blocks_of(&self, scope: &BlockScope) -> impl Iterator<Item = &ScopeBlock> {
        self.blocks
            .values()
            .filter(move |block| block.scope == *scope)
    }

    pub fn is_runner_paused(&self, runner: &RunnerName) -> bool {
        self.blocks_of(&BlockScope::Runner(runner.clone()))
            .any(|block| block.state == BlockState::Held)
    }

    /// Returns the overrun if the budget of `scope` is spent. Approving a budget's hold grants that
    /// budget once more, so only what came after the hold counts.
    pub fn budget_overrun(
        &self,
        budget: &BudgetSettings,
        scope: &BlockScope,
    ) -> Option<BudgetOverrun> {
        self.budget_overrun_with(budget, scope, Usage::default())
    }

    /// The same, where `extra` has been spent besides what the attempts have.
    pub fn budget_overrun_with(
        &self,
        budget: &BudgetSettings,
        scope: &BlockScope,
        extra: Usage,
    ) -> Option<BudgetOverrun> {
        let (max_cost, max_tokens) = match scope {
            BlockScope::Day(_) => (budget.day_usd, budget.day_tokens),
            _ => (budget.task_usd, budget.task_tokens),
        };
        if max_cost.is_none() && max_tokens.is_none() {
            return None;
        }

        let last_granted_at = self
            .blocks_of(scope)
            .filter(|block| block.state == BlockState::Granted)
            .map(|block| block.at)
            .max();
        let account = SpendingAccount::Scope(scope.clone());
        let spent = self
            .total_since(&account, last_granted_at.unwrap_or(Timestamp::MIN))
            .known
            .plus(extra);
        let mut cost = spent.cost_usd;
        let mut tokens = spent.total_tokens();
        // No usage counts as zero, which reaches a budget of zero. After a grant it does not, so
        // that even such a budget lets through the attempt that a person has approved.
        if last_granted_at.is_none() {
            cost = Some(cost.unwrap_or_default());
            tokens = Some(tokens.unwrap_or_default());
        }

        let limit = cost_limit_reached(cost, max_cost)
            .or_else(|| token_limit_reached(tokens, max_tokens))?;
        let description = match scope {
            BlockScope::Day(_) => say!("budget.of_day", what = limit),
            _ => say!("budget.of_task", what = limit),
        };
        let already_asked = self.blocks_of(scope).any(|block| {
            matches!(block.state, BlockState::Held | BlockState::Declined)
                && Some(block.at) > last_granted_at
        });
        Some(BudgetOverrun {
            scope: scope.clone(),
            description,
            already_asked,
            last_granted_at,
        })
    }

    pub fn zone(&self) -> &TimeZone {
        &self.zone
    }

    /// Returns each paused runner, with the attempt whose hold pauses it.
    pub fn paused_runners(&self) -> Vec<(&RunnerName, &RequestId)> {
        let mut paused_runners = Vec::new();
        for (id, block) in &self.blocks {
            if let BlockScope::Runner(runner) = &block.scope
                && block.state == BlockState::Held
            {
                paused_runners.push((runner, id));
            }
        }
        paused_runners.sort();
        paused_runners
    }

    /// Returns a warning if the day's budget is spent.
    pub fn budget_warning(&self, budget: &BudgetSettings, now: Timestamp) -> Option<Phrase> {
        let overrun = self.budget_overrun(budget, &self.day_scope(now))?;
        Some(say!("hub.over_budget", what = overrun.description))
    }
}

fn block_state(attempt: &Attempt) -> BlockState {
    if attempt.is_blocking() {
        BlockState::Held
    } else if attempt.is_budget_override_approved() {
        BlockState::Granted
    } else if attempt.superseded_by.is_some() {
        BlockState::Superseded
    } else {
        BlockState::Declined
    }
}

fn cost_limit_reached(spent: Option<Money>, limit: Option<Money>) -> Option<Phrase> {
    match (spent, limit) {
        (Some(spent), Some(limit)) if spent >= limit => {
            Some(say!("budget.money", spent = spent, most = limit))
        }
        _ => None,
    }
}

fn token_limit_reached(spent: Option<u64>, limit: Option<u64>) -> Option<Phrase> {
    match (spent, limit) {
        (Some(spent), Some(limit)) if spent >= limit => Some(say!(
            "budget.tokens",
            spent = format_token_count(spent),
            most = format_token_count(limit)
        )),
        _ => None,
    }
}
