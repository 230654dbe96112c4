//! Lands an approved change in its project, exactly once.
//!
//! | `landing.json` | What is left to do |
//! |---|---|
//! | None | Replay the change if the project has moved, and check it again. Then write the record |
//! | Not `done` | Bring the project to what the record says. Each step may be repeated |
//! | `done` | Remove the worktree |
//!
//! The check may run, so this has a process of its own: see [`land_in_child`].

use std::fs;
use std::path::Path;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::commands::ProjectCommands;
use super::folder_key;
use super::repository::Repository;
use super::target::Target;
use super::workdir::{check_exact_tree, reopen_log};
use super::worktree::{Worktree, branch_name, remove_worktree, worktree_name};
use super::write_back::WriteBack;
use crate::base::digest::Digest;
use crate::base::error::{Error, IoResultExt, Result};
use crate::base::fault_injection::failpoint;
use crate::base::json::write_json;
use crate::base::lock::FileLock;
use crate::base::phrase::{Lang, Phrase, say};
use crate::base::{commit, process_tree, program};
use crate::document::decision::{DecisionState, RecordedDecision};
use crate::document::project_work::{LandMode, ObjectId, ProjectWork, ProposedChange, list_paths};
use crate::queue::attempt::Attempt;
use crate::queue::context::Context;
use crate::queue::project_files::{LandingRecord, load_landing, quoted_end};
use crate::run::runners;
use crate::workspace::layout::SCRATCH_DIR;

/// The check has its own limit. This one only ends a process that hangs.
const MAX_LANDING_TIME: Duration = Duration::from_hours(24);

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LandingOutcome {
    Landed,
    /// The agent has to work on the change again, for this reason.
    SentBack(String),
    /// A person has to clear this out of the way, and can then approve again.
    Blocked(String),
}

/// Has `sophie land` do the landing. An error means that the process was cut off.
pub fn land_in_child(ctx: &Context, held: &Attempt) -> Result<LandingOutcome> {
    let mut command =
        runners::self_command_in_workspace(&ctx.workspace, "land").at(ctx.workspace.root())?;
    command.args(["--lang", ctx.lang.code(), "--", &held.id]);
    let output = program::run_tool_as("sophie land", command, "", MAX_LANDING_TIME)?;
    serde_json::from_str(&output).map_err(|error| Error::invalid(Phrase::verbatim(error)))
}

/// Lands the change of `held`, whose release must be in the course of being applied.
pub fn land(ctx: &Context, held: &Attempt) -> Result<LandingOutcome> {
    let (DecisionState::Applying(approval), Some(work)) =
        (&held.result_history.state, held.project_work())
    else {
        return Err(Error::refused(say!("verify.not_approved", id = &held.id)));
    };
    let (true, Some(change)) = (approval.decision.release, &work.change) else {
        return Err(Error::refused(say!("verify.not_approved", id = &held.id)));
    };
    process_tree::adopt_orphans();
    let landing = Landing {
        ctx,
        held,
        approval,
        work,
        change,
    };
    Ok(landing
        .run()
        .unwrap_or_else(|error| LandingOutcome::Blocked(error.cause.text_with_hint(ctx.lang))))
}

struct Landing<'a> {
    ctx: &'a Context,
    /// The task's result, or a bare request.
    held: &'a Attempt,
    approval: &'a RecordedDecision,
    work: &'a ProjectWork,
    change: &'a ProposedChange,
}

impl Landing<'_> {
    fn run(&self) -> Result<LandingOutcome> {
        let workspace = &self.ctx.workspace;
        let name = worktree_name(self.held);
        let worktree = Worktree::open(workspace, &self.ctx.config, &name)?;
        let earlier = load_landing(workspace, &self.held.id)?;
        if earlier.as_ref().is_some_and(|record| record.done) {
            drop(worktree);
            remove_worktree(workspace, &name);
            return Ok(LandingOutcome::Landed);
        }
        let Some(mut worktree) = worktree else {
            return Err(Error::refused(say!("project.worktree_gone")));
        };

        let root = worktree.record.root.clone();
        let mut repository = None;
        if worktree.record.is_repository {
            let found = Repository::with_commit_of(&root)?;
            let gone = || Error::refused(say!("project.no_repository", path = root.display()));
            repository = Some(found.ok_or_else(gone)?);
        }
        let repository = repository.as_ref();
        let _turn = self.wait_for_turn(repository.map_or(&root, |found| &found.common_dir))?;
        self.require_diff_of_tree(&worktree)?;

        let mut record = match earlier {
            Some(record) if self.is_still_valid(&record, repository)? => record,
            _ => match self.prepare(&mut worktree, repository)? {
                Ok(record) => record,
                Err(reason) => {
                    let lang = Lang::detect(self.held.title());
                    return Ok(LandingOutcome::SentBack(reason.text(lang)));
                }
            },
        };
        if let Err(error) = self.bring_into_project(&worktree, repository, &record) {
            // After a refusal nothing has been written, so the next approval plans anew.
            if error.is_refusal() {
                commit::remove_if_present(&self.record_file())?;
            }
            return Err(error);
        }
        record.done = true;
        write_json(&self.record_file(), &record)?;
        worktree.remove();
        Ok(LandingOutcome::Landed)
    }

    fn record_file(&self) -> std::path::PathBuf {
        let workspace = &self.ctx.workspace;
        workspace.abs(workspace.landing_file(&self.held.id))
    }

    /// Waits for the landings on this repository that were approved earlier, and then locks it.
    fn wait_for_turn(&self, repository_dir: &Path) -> Result<[FileLock; 2]> {
        let line_name = format!("landings-{}", folder_key(repository_dir));
        let line = self.ctx.workspace.abs(SCRATCH_DIR).join(line_name);
        let own_name = format!("{:020}-{}", self.approval.at.as_nanosecond(), self.held.id);
        let own_place = line.join(own_name);
        commit::ensure_scratch_dir(&own_place).at(&own_place)?;
        let own_lock = FileLock::acquire(&own_place)?;

        for entry in fs::read_dir(&line).at(&line)?.flatten() {
            if entry.path() < own_place && FileLock::acquire(&entry.path()).is_ok() {
                let _ = fs::remove_dir(entry.path());
            }
        }
        Ok([own_lock, FileLock::acquire(repository_dir)?])
    }

    /// The person has read the diff, and it is the tree that lands. So the two must agree.
    fn require_diff_of_tree(&self, worktree: &Worktree) -> Result<()> {
        let diff = worktree.store.diff(&self.change.base, &self.change.tree)?;
        let hash = Some(Digest::from_content(diff));
        if self
            .approval
            .decision
            .manifest
            .files
            .iter()
            .any(|file| file.sha256 == hash)
        {
            return Ok(());
        }
        Err(Error::refused(say!("project.diff_edited")))
    }

    /// Whether a landing that was cut off can go on as it was planned.
    fn is_still_valid(
        &self,
        record: &LandingRecord,
        repository: Option<&Repository>,
    ) -> Result<bool> {
        let (Some(repository), Some(branch), Some(commit)) =
            (repository, &record.branch, &record.commit)
        else {
            return Ok(true);
        };
        let expected_tip = match record.land {
            LandMode::Merge => Some(record.base.clone()),
            _ => None,
        };
        Ok(repository.branch_contains(branch, commit)?
            || repository.branch_tip(branch)? == expected_tip)
    }

    /// Replays and checks the change, and records what is to land. The inner error is the reason
    /// for which the change goes back to the agent.
    fn prepare(
        &self,
        worktree: &mut Worktree,
        repository: Option<&Repository>,
    ) -> Result<Result<LandingRecord, Phrase>> {
        let change = self.change;
        let store = worktree.store.clone();
        let root = worktree.record.root.clone();
        let target = Target {
            workspace: &self.ctx.workspace,
            store: &store,
            root: &root,
            repository,
        };
        let base = target.current_commit(change.land, change.target.as_deref())?;
        let base_tree = store.tree_of(&base)?;
        let has_moved = base_tree != store.tree_of(&change.base)?;

        let mut tree = change.tree.clone();
        if has_moved {
            let merged = store.merge(&change.base, &change.tree, &base)?;
            tree = merged.tree;
            worktree.reset(base.clone(), tree.clone(), merged.conflicts.clone())?;
            if !merged.conflicts.is_empty() {
                let paths = list_paths(&merged.conflicts);
                return Ok(Err(say!("project.conflict", paths = paths)));
            }
            let approved_lines = store.changed_lines(&change.base, &change.tree)?;
            if tree != base_tree && store.changed_lines(&base, &tree)? != approved_lines {
                return Ok(Err(say!("project.patch_changed")));
            }
        }
        // A person who has approved work that failed its check has waived that check.
        let needs_check = (has_moved || self.work.check.is_none()) && !self.work.has_failed_check();
        let mut is_checked_again = false;
        if needs_check && tree != base_tree {
            worktree.reset(base.clone(), tree.clone(), Vec::new())?;
            match self.check_again(worktree)? {
                Some(Err(reason)) => return Ok(Err(reason)),
                Some(Ok(())) => is_checked_again = true,
                None => {}
            }
        }

        let mut record = LandingRecord {
            project: self.work.project.clone(),
            folder: root.join(&worktree.record.subfolder).components().collect(),
            land: change.land,
            base,
            tree,
            target: change.target.clone(),
            branch: None,
            commit: None,
            checked_again: is_checked_again,
            done: false,
        };
        if let Some(repository) = repository {
            self.add_commit(&mut record, worktree, repository, &base_tree)?;
        }
        write_json(&self.record_file(), &record)?;
        Ok(Ok(record))
    }

    /// Returns `None` if the project has no check.
    fn check_again(&self, worktree: &Worktree) -> Result<Option<Result<(), Phrase>>> {
        let (workspace, config) = (&self.ctx.workspace, &self.ctx.config);
        let settings = config.settings.project(&self.work.project);
        let Some(line) = settings.and_then(|settings| settings.check.as_ref()) else {
            return Ok(None);
        };
        let gone = || Error::refused(say!("error.gone", path = &self.work.attempt));
        let item = self.ctx.queue().get_by_id(&self.work.attempt);
        let attempt = item.ok_or_else(gone)?.attempt;
        let runner = runners::resolve_for_attempt(config, &attempt).ok_or_else(gone)?;
        let commands = ProjectCommands {
            workspace,
            config,
            runner: &runner.map_err(Error::refused)?,
            attempt: &self.held.id,
            project_dir: &worktree.project_dir(),
            worktree: Some(worktree),
            lang: self.ctx.lang,
        };
        let mut log = reopen_log(workspace, config, &attempt)?;
        let (result, _) = check_exact_tree(worktree, || {
            commands.run(line, &mut |bytes| log.write(bytes))
        })?;
        if result.run.has_passed() {
            return Ok(Some(Ok(())));
        }
        Ok(Some(Err(say!(
            "project.replay_failed",
            check = result.run.phrase(),
            output = quoted_end(&result.output)
        ))))
    }

    /// Makes the commit and chooses its branch, unless the change goes into the working tree.
    fn add_commit(
        &self,
        record: &mut LandingRecord,
        worktree: &Worktree,
        repository: &Repository,
        base_tree: &ObjectId,
    ) -> Result<()> {
        record.branch = match record.land {
            LandMode::Apply => {
                record.branch = repository.current_branch()?;
                return Ok(());
            }
            LandMode::Merge => record.target.clone(),
            LandMode::Branch => Some(unused_branch(repository, &worktree.name())?),
        };
        // The project has the whole change already.
        if record.tree == *base_tree {
            record.commit = Some(record.base.clone());
            return Ok(());
        }
        let approval = self.approval;
        let message = format!(
            "{}\n\nSophie-Request: {}\nApproved-by: {}\n",
            self.held.title(),
            self.held.id,
            approval.by
        );
        let store = &worktree.store;
        let commit =
            repository.commit_as_user(store, &record.tree, &record.base, &message, &approval.by)?;
        record.commit = Some(commit);
        Ok(())
    }

    /// Returns only once the project is seen to have the change.
    fn bring_into_project(
        &self,
        worktree: &Worktree,
        repository: Option<&Repository>,
        record: &LandingRecord,
    ) -> Result<()> {
        let (store, root) = (&worktree.store, &worktree.record.root);
        let changed = store.changed_files(&record.base, &record.tree)?;
        let paths: Vec<String> = changed.into_iter().map(|file| file.path).collect();
        let (Some(repository), Some(branch), Some(commit)) =
            (repository, &record.branch, &record.commit)
        else {
            if let Some(repository) = repository {
                require_idle(repository)?;
            }
            let write_back = WriteBack::plan(store, root, &record.base, &record.tree)?;
            let workspace = &self.ctx.workspace;
            let target = Target {
                workspace,
                store,
                root,
                repository,
            };
            target.remember_applied(paths)?;
            write_back.write()?;
            let missing = WriteBack::plan(store, root, &record.base, &record.tree);
            return confirm(missing.is_ok_and(|missing| missing.is_empty()));
        };

        if repository.branch_contains(branch, commit)? {
            return Ok(());
        }
        let mut old_tip = None;
        let mut checkout = None;
        if record.land == LandMode::Merge {
            require_idle(repository)?;
            old_tip = Some(&record.base);
            checkout = repository.checkout_of(branch)?;
        }
        let mut write_back = None;
        if let Some(checkout) = &checkout {
            require_idle(checkout)?;
            require_nothing_staged(checkout, record, commit, &paths)?;
            write_back = Some(WriteBack::plan(
                store,
                &checkout.root,
                &record.base,
                &record.tree,
            )?);
        }

        if *commit != record.base {
            repository.import(store, commit)?;
        }
        // The files come before the branch. The other way round, a crash would leave a checkout
        // that seems to undo the change, and the next `git commit -a` would do so.
        if let (Some(checkout), Some(write_back)) = (&checkout, write_back) {
            write_back.write()?;
            checkout.stage_from(commit, &paths)?;
        }
        failpoint().at(root)?;
        repository.move_branch(branch, commit, old_tip)?;
        failpoint().at(root)?;
        confirm(repository.branch_contains(branch, commit)?)
    }
}

fn require_idle(checkout: &Repository) -> Result<()> {
    match checkout.busy_mark() {
        Some(mark) => Err(Error::refused(say!("project.busy", path = mark.display()))),
        None => Ok(()),
    }
}

/// Staging the landed files would lose what the operator has staged of the same files.
fn require_nothing_staged(
    checkout: &Repository,
    record: &LandingRecord,
    commit: &ObjectId,
    paths: &[String],
) -> Result<()> {
    let mut staged = checkout.staged_paths(&record.base)?;
    staged.retain(|path| paths.contains(path));
    // A landing that was cut off may have staged them itself.
    if !staged.is_empty() && checkout.has_commit(commit)? {
        let unlike_commit = checkout.staged_paths(commit)?;
        staged.retain(|path| unlike_commit.contains(path));
    }
    if staged.is_empty() {
        return Ok(());
    }
    let paths = list_paths(&staged);
    Err(Error::refused(say!("project.staged", paths = paths)))
}

fn unused_branch(repository: &Repository, worktree_name: &str) -> Result<String> {
    let branches = repository.branches()?;
    let first = branch_name(worktree_name);
    let mut name = first.clone();
    let mut number = 1;
    while branches.contains_key(&name) {
        number += 1;
        name = format!("{first}-{number}");
    }
    Ok(name)
}

fn confirm(has_landed: bool) -> Result<()> {
    if has_landed {
        return Ok(());
    }
    Err(Error::invalid(say!("project.unconfirmed")))
}
