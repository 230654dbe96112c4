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
use crate::config::usage::{UsageTotal, format_token_count};

/// An attempt whose hold stands for a whole scope.
struct ScopeBlock {
    scope: BlockScope,
    at: Timestamp,
    state: BlockState,
}

#[derive(Clone, Copy, PartialEq)]
enum BlockState {
    Held,
    /// A person has said to go on.
    Granted,
    Declined,
    /// A later revision took its place with no yes.
    Superseded,
}

/// A budget that has run out.
#[derive(Clone, Debug, PartialEq)]
pub struct BudgetOverrun {
    pub scope: BlockScope,
    pub description: Phrase,
    /// Whether a person has been asked about it already.
    pub already_asked: bool,
    /// When the hold was raised that has last been given a yes.
    pub last_granted_at: Option<Timestamp>,
}

/// What spending is summed by.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum SpendingAccount {
    Scope(BlockScope),
    Agent(AgentName),
}

pub struct Spending {
    zone: TimeZone,
    by_task: bool,
    /// The attempts that belong in a total.
    spenders: HashMap<RequestId, Arc<QueueItem>>,
    /// The same, under each account that they count toward.
    accounts: HashMap<SpendingAccount, Vec<Arc<QueueItem>>>,
    blocks: HashMap<RequestId, ScopeBlock>,
}

impl Spending {
    /// Days are those of `zone`.
    pub fn new(zone: TimeZone) -> Self {
        Self {
            zone,
            by_task: false,
            accounts: HashMap::new(),
            spenders: HashMap::new(),
            blocks: HashMap::new(),
        }
    }

    pub fn local_date(&self, at: Timestamp) -> Date {
        self.zone.to_datetime(at).date()
    }

    fn accounts_of(&self, attempt: &Attempt) -> impl Iterator<Item = SpendingAccount> + use<> {
        let own = self.by_task.then(|| attempt.budget_scope());
        let scopes = [BlockScope::Day(self.local_date(attempt.updated_at()))]
            .into_iter()
            .chain(own)
            .map(SpendingAccount::Scope);
        scopes.chain(attempt.agent().cloned().map(SpendingAccount::Agent))
    }

    /// From now on it also sums by task, which takes room for each.
    pub fn enable_task_totals(&mut self) {
        if !std::mem::replace(&mut self.by_task, true) {
            for item in self.spenders.values() {
                self.accounts
                    .entry(SpendingAccount::Scope(item.attempt.budget_scope()))
                    .or_default()
                    .push(item.clone());
            }
        }
    }

    pub fn update(&mut self, id: &RequestId, item: Option<&Arc<QueueItem>>) {
        if let Some(old) = self.spenders.remove(id) {
            for account in self.accounts_of(&old.attempt) {
                self.accounts
                    .entry(account)
                    .or_default()
                    .retain(|other| !Arc::ptr_eq(other, &old));
            }
        }
        self.blocks.remove(id);
        let Some(item) = item else { return };
        let attempt = &item.attempt;
        if attempt.countable_usage().is_some() {
            for account in self.accounts_of(attempt) {
                self.accounts.entry(account).or_default().push(item.clone());
            }
            self.spenders.insert(id.clone(), item.clone());
        }
        if let Some(scope) = attempt
            .blocked_scope()
            .filter(|_| !attempt.is_in_progress())
        {
            let standing = match &attempt.superseded_by {
                _ if attempt.is_blocking() => BlockState::Held,
                _ if attempt.is_budget_override_approved() => BlockState::Granted,
                Some(_) => BlockState::Superseded,
                None => BlockState::Declined,
            };
            self.blocks.insert(
                id.clone(),
                ScopeBlock {
                    scope: scope.clone(),
                    at: attempt.updated_at(),
                    state: standing,
                },
            );
        }
    }

    fn blocks_of(&self, scope: &BlockScope) -> impl Iterator<Item = &ScopeBlock> {
        self.blocks
            .values()
            .filter(move |block| block.scope == *scope)
    }

    fn total_since(&self, account: &SpendingAccount, since: Timestamp) -> UsageTotal {
        let attempts = self
            .accounts
            .get(account)
            .into_iter()
            .flatten()
            .map(|item| &item.attempt);
        attempts
            .filter(|attempt| attempt.updated_at() >= since)
            .map(Attempt::usage)
            .sum()
    }

    pub fn total(&self, account: &SpendingAccount) -> UsageTotal {
        self.total_since(account, Timestamp::MIN)
    }

    pub fn total_today(&self, now: Timestamp) -> UsageTotal {
        self.total(&SpendingAccount::Scope(BlockScope::Day(
            self.local_date(now),
        )))
    }

    /// The total of each account that `name` has a name for, in the order of those names.
    pub fn totals_by<T: Ord>(
        &self,
        name: impl Fn(&SpendingAccount) -> Option<T>,
    ) -> BTreeMap<T, UsageTotal> {
        let used = self
            .accounts
            .iter()
            .filter(|(_, entries)| !entries.is_empty());
        used.filter_map(|(account, _)| Some((name(account)?, self.total(account))))
            .collect()
    }

    pub fn totals_by_day(&self) -> BTreeMap<Date, UsageTotal> {
        self.totals_by(|account| {
            if let SpendingAccount::Scope(BlockScope::Day(day)) = account {
                Some(*day)
            } else {
                None
            }
        })
    }

    pub fn is_runner_paused(&self, runner: &RunnerName) -> bool {
        self.blocks_of(&BlockScope::Runner(runner.clone()))
            .any(|block| block.state == BlockState::Held)
    }

    /// A yes to a budget's hold grants that budget once more, so only what came after it counts.
    pub fn budget_overrun(
        &self,
        budget: &BudgetSettings,
        scope: &BlockScope,
    ) -> Option<BudgetOverrun> {
        let (money, tokens) = match scope {
            BlockScope::Day(_) => (budget.day_usd, budget.day_tokens),
            _ => (budget.task_usd, budget.task_tokens),
        };
        money.map(drop).or(tokens.map(drop))?;
        let granted = self
            .blocks_of(scope)
            .filter(|block| block.state == BlockState::Granted);
        let since = granted.map(|block| block.at).max();
        let spent = self
            .total_since(
                &SpendingAccount::Scope(scope.clone()),
                since.unwrap_or(Timestamp::MIN),
            )
            .known;
        // Even a budget of nothing lets through the attempt that a person has approved.
        let (cost, count) = match since {
            Some(_) => (spent.cost_usd, spent.total_tokens()),
            None => (
                spent.cost_usd.or(Some(Default::default())),
                spent.total_tokens().or(Some(0)),
            ),
        };
        let money = cost.zip(money).filter(|(spent, most)| spent >= most);
        let tokens = count.zip(tokens).filter(|(spent, most)| spent >= most);
        let what = (money.map(|(spent, most)| say!("budget.money", spent = spent, most = most)))
            .or(tokens.map(|(spent, most)| {
                say!(
                    "budget.tokens",
                    spent = format_token_count(spent),
                    most = format_token_count(most)
                )
            }))?;
        let what = match scope {
            BlockScope::Day(_) => say!("budget.of_day", what = what),
            _ => say!("budget.of_task", what = what),
        };
        let asked = self.blocks_of(scope).any(|block| {
            matches!(block.state, BlockState::Held | BlockState::Declined) && Some(block.at) > since
        });
        Some(BudgetOverrun {
            scope: scope.clone(),
            description: what,
            already_asked: asked,
            last_granted_at: since,
        })
    }

    /// Each paused runner, and the day's budget if it is spent.
    pub fn warnings(&self, budget: &BudgetSettings, now: Timestamp) -> Vec<Phrase> {
        let mut paused: Vec<_> = (self.blocks.iter())
            .filter_map(|(id, block)| match &block.scope {
                BlockScope::Runner(runner) if block.state == BlockState::Held => Some((runner, id)),
                _ => None,
            })
            .collect();
        paused.sort();
        let paused = paused
            .into_iter()
            .map(|(runner, id)| say!("hub.runner_paused", runner = runner, id = id));
        let day = self.budget_overrun(budget, &BlockScope::Day(self.local_date(now)));
        paused
            .chain(day.map(|overrun| say!("hub.over_budget", what = overrun.description)))
            .collect()
    }
}
