//! Turns the snapshot's stale attempts into items again.
//!
//! Which revision is the latest depends on all the attempts of a goal, so one stale attempt has its
//! whole goal rebuilt.

use std::collections::{HashMap, HashSet};
use std::mem;
use std::sync::Arc;

use super::{AttemptChange, GoalKey, QueueSnapshot, goal_key};
use crate::base::id::RequestId;
use crate::queue::attempt::Attempt;
use crate::queue::item::QueueItem;
use crate::queue::lineage;

impl QueueSnapshot {
    /// Works out the stale attempts again, and returns those that have changed.
    pub(in crate::queue) fn rebuild_stale(&mut self) -> Vec<AttemptChange> {
        self.load_related_groups();
        self.mark_holds_of_changed_tasks_stale();
        let stale = mem::take(&mut self.stale);

        let mut changes = Vec::new();
        for (key, mut attempts) in self.assemble_by_goal(&stale, &mut changes) {
            attempts.extend(self.assemble_other_revisions(&key, &stale));
            self.store_goal(key, attempts, &mut changes);
        }
        changes
    }

    /// Assembles the stale attempts and groups them by goal. An attempt that has no file left is
    /// removed, and added to `changes`.
    fn assemble_by_goal(
        &mut self,
        stale: &HashSet<RequestId>,
        changes: &mut Vec<AttemptChange>,
    ) -> HashMap<GoalKey, Vec<Attempt>> {
        let mut by_goal: HashMap<GoalKey, Vec<Attempt>> = HashMap::with_capacity(stale.len());
        for id in stale {
            // The attempt may have left its old goal, which then needs rebuilding too.
            if let Some(old) = self.items.get(id) {
                by_goal.entry(goal_key(&old.attempt)).or_default();
            }
            self.attempt_problems.remove(id);

            let Some((attempt, problems)) = self.assemble_attempt(id) else {
                if self.items.remove(id).is_some() {
                    changes.push((id.clone(), None));
                }
                continue;
            };
            if !problems.is_empty() {
                self.attempt_problems.insert(id.clone(), problems);
            }
            // An attempt is large, and most goals have only one.
            by_goal
                .entry(goal_key(&attempt))
                .or_insert_with(|| Vec::with_capacity(1))
                .push(attempt);
        }
        by_goal
    }

    /// Assembles those of the goal's attempts that are not stale.
    fn assemble_other_revisions(&self, key: &GoalKey, stale: &HashSet<RequestId>) -> Vec<Attempt> {
        let Some(goal) = self.goals.get(key) else {
            return Vec::new();
        };
        goal.attempts
            .iter()
            .filter(|id| !stale.contains(*id))
            .filter_map(|id| self.assemble_attempt(id))
            .map(|(attempt, _)| attempt)
            .collect()
    }

    /// Marks all but the latest of a goal's attempts as superseded, and stores those that differ
    /// from their old items.
    fn store_goal(
        &mut self,
        key: GoalKey,
        attempts: Vec<Attempt>,
        changes: &mut Vec<AttemptChange>,
    ) {
        let goal = self.goals.entry(key).or_default();
        goal.attempts = attempts.iter().map(|attempt| attempt.id.clone()).collect();
        let Some(latest) = lineage::latest_request_id(&attempts, goal.goal_file()) else {
            return;
        };

        for mut attempt in attempts {
            if attempt.superseded_by.is_none() && attempt.id != latest {
                attempt.superseded_by = Some(latest.clone());
            }
            attempt.is_hold_closed = self.track_hold_closing(&attempt);

            let is_unchanged = self
                .items
                .get(&attempt.id)
                .is_some_and(|old| old.attempt == attempt);
            if is_unchanged {
                continue;
            }
            let id = attempt.id.clone();
            let item = Arc::new(QueueItem::new(attempt));
            self.items.insert(id.clone(), item.clone());
            changes.push((id, Some(item)));
        }
    }
}
