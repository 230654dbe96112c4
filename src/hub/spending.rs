//! What has been spent, and which work stands still for a budget or a paused runner. All of it
//! follows from the attempts' own files, so a restart forgets nothing.

use std::collections::{BTreeMap, HashMap};

use std::sync::Arc;

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;

use super::Item;
use crate::model::attempt::Attempt;
use crate::model::id::{AgentName, RequestId, RunnerName};
use crate::model::phrase::{Phrase, say};
use crate::model::settings::Budget;
use crate::model::state::Scope;
use crate::model::usage::{Total, short};

/// An attempt whose hold stands for a whole scope.
struct Block {
    scope: Scope,
    at: Timestamp,
    standing: Standing,
}

#[derive(Clone, Copy, PartialEq)]
enum Standing {
    Held,
    /// A person has said to go on.
    Granted,
    Declined,
    /// A later revision took its place with no yes.
    Void,
}

/// A budget that has run out.
#[derive(Clone, Debug, PartialEq)]
pub struct Overrun {
    pub scope: Scope,
    pub what: Phrase,
    /// Whether a person has been asked about it already.
    pub asked: bool,
    /// When the hold was raised that has last been given a yes.
    pub since: Option<Timestamp>,
}

/// What spending is summed by.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Account {
    Of(Scope),
    Agent(AgentName),
}

pub struct Spending {
    zone: TimeZone,
    by_task: bool,
    /// The attempts that belong in a total.
    spenders: HashMap<RequestId, Arc<Item>>,
    /// The same, under each account that they count toward.
    accounts: HashMap<Account, Vec<Arc<Item>>>,
    blocks: HashMap<RequestId, Block>,
}

impl Spending {
    /// Days are those of `zone`.
    pub fn new(zone: TimeZone) -> Self {
        Self { zone, by_task: false, accounts: HashMap::new(), spenders: HashMap::new(), blocks: HashMap::new() }
    }

    pub fn day(&self, at: Timestamp) -> Date {
        self.zone.to_datetime(at).date()
    }

    fn accounts_of(&self, attempt: &Attempt) -> impl Iterator<Item = Account> + use<> {
        let own = self.by_task.then(|| attempt.account());
        let scopes = [Scope::Day(self.day(attempt.updated()))].into_iter().chain(own).map(Account::Of);
        scopes.chain(attempt.agent().cloned().map(Account::Agent))
    }

    /// From now on it also sums by task, which takes room for each.
    pub fn sum_by_task(&mut self) {
        if !std::mem::replace(&mut self.by_task, true) {
            for item in self.spenders.values() {
                self.accounts.entry(Account::Of(item.attempt.account())).or_default().push(item.clone());
            }
        }
    }

    pub fn note(&mut self, id: &RequestId, item: Option<&Arc<Item>>) {
        if let Some(old) = self.spenders.remove(id) {
            for account in self.accounts_of(&old.attempt) {
                self.accounts.entry(account).or_default().retain(|other| !Arc::ptr_eq(other, &old));
            }
        }
        self.blocks.remove(id);
        let Some(item) = item else { return };
        let attempt = &item.attempt;
        if attempt.spent().is_some() {
            for account in self.accounts_of(attempt) {
                self.accounts.entry(account).or_default().push(item.clone());
            }
            self.spenders.insert(id.clone(), item.clone());
        }
        if let Some(scope) = attempt.blocks().filter(|_| !attempt.is_live()) {
            let standing = match &attempt.superseded_by {
                _ if attempt.is_blocking() => Standing::Held,
                _ if attempt.is_granted() => Standing::Granted,
                Some(_) => Standing::Void,
                None => Standing::Declined,
            };
            self.blocks.insert(id.clone(), Block { scope: scope.clone(), at: attempt.updated(), standing });
        }
    }

    fn blocks_of(&self, scope: &Scope) -> impl Iterator<Item = &Block> {
        self.blocks.values().filter(move |block| block.scope == *scope)
    }

    fn spent(&self, account: &Account, since: Timestamp) -> Total {
        let attempts = self.accounts.get(account).into_iter().flatten().map(|item| &item.attempt);
        attempts.filter(|attempt| attempt.updated() >= since).map(Attempt::usage).sum()
    }

    pub fn total(&self, account: &Account) -> Total {
        self.spent(account, Timestamp::MIN)
    }

    pub fn today(&self, now: Timestamp) -> Total {
        self.total(&Account::Of(Scope::Day(self.day(now))))
    }

    /// The total of each account that `name` has a name for, in the order of those names.
    pub fn totals<T: Ord>(&self, name: impl Fn(&Account) -> Option<T>) -> BTreeMap<T, Total> {
        let used = self.accounts.iter().filter(|(_, entries)| !entries.is_empty());
        used.filter_map(|(account, _)| Some((name(account)?, self.total(account)))).collect()
    }

    pub fn days(&self) -> BTreeMap<Date, Total> {
        self.totals(|account| if let Account::Of(Scope::Day(day)) = account { Some(*day) } else { None })
    }

    pub fn is_paused(&self, runner: &RunnerName) -> bool {
        self.blocks_of(&Scope::Runner(runner.clone())).any(|block| block.standing == Standing::Held)
    }

    /// A yes to a budget's hold grants that budget once more, so only what came after it counts.
    pub fn overrun(&self, budget: &Budget, scope: &Scope) -> Option<Overrun> {
        let (money, tokens) = match scope {
            Scope::Day(_) => (budget.day_usd, budget.day_tokens),
            _ => (budget.task_usd, budget.task_tokens),
        };
        money.map(drop).or(tokens.map(drop))?;
        let granted = self.blocks_of(scope).filter(|block| block.standing == Standing::Granted);
        let since = granted.map(|block| block.at).max();
        let spent = self.spent(&Account::Of(scope.clone()), since.unwrap_or(Timestamp::MIN)).known;
        // Even a budget of nothing lets through the attempt that a person has approved.
        let (cost, count) = match since {
            Some(_) => (spent.cost_usd, spent.tokens()),
            None => (spent.cost_usd.or(Some(Default::default())), spent.tokens().or(Some(0))),
        };
        let money = cost.zip(money).filter(|(spent, most)| spent >= most);
        let tokens = count.zip(tokens).filter(|(spent, most)| spent >= most);
        let what = (money.map(|(spent, most)| say!("budget.money", spent = spent, most = most)))
            .or(tokens.map(|(spent, most)| say!("budget.tokens", spent = short(spent), most = short(most))))?;
        let what = match scope {
            Scope::Day(_) => say!("budget.of_day", what = what),
            _ => say!("budget.of_task", what = what),
        };
        let asked = self
            .blocks_of(scope)
            .any(|block| matches!(block.standing, Standing::Held | Standing::Declined) && Some(block.at) > since);
        Some(Overrun { scope: scope.clone(), what, asked, since })
    }

    /// Each paused runner, and the day's budget if it is spent.
    pub fn warnings(&self, budget: &Budget, now: Timestamp) -> Vec<Phrase> {
        let mut paused: Vec<_> = (self.blocks.iter())
            .filter_map(|(id, block)| match &block.scope {
                Scope::Runner(runner) if block.standing == Standing::Held => Some((runner, id)),
                _ => None,
            })
            .collect();
        paused.sort();
        let paused = paused.into_iter().map(|(runner, id)| say!("hub.runner_paused", runner = runner, id = id));
        let day = self.overrun(budget, &Scope::Day(self.day(now)));
        paused.chain(day.map(|overrun| say!("hub.over_budget", what = overrun.what))).collect()
    }
}
