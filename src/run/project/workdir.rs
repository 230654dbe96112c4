//! The folder that one attempt works in: made ready before its worker, and examined after it.

use std::path::PathBuf;

use super::commands::{CommandResult, ProjectCommands};
use super::in_place::InPlace;
use super::store::ChangedFile;
use super::warnings::{add_warning, find_warnings};
use super::worktree::{Worktree, worktree_name};
use super::{CodeProject, find_project};
use crate::base::commit;
use crate::base::error::{Error, IoResultExt, Result};
use crate::base::phrase::{Lang, Phrase, say};
use crate::base::text::last_lines;
use crate::config::settings::{CommandLine, Isolation};
use crate::document::project_work::{ObjectId, ProjectWarning, ProjectWork, ProposedChange};
use crate::evidence::claims_that_tests_pass;
use crate::queue::attempt::Attempt;
use crate::queue::attempt_log::AttemptLogWriter;
use crate::queue::project_files::unreverted_diffs;
use crate::queue::state::FailureCause;
use crate::run::locked_attempt::LockedAttempt;
use crate::run::runners::{self, RunnerFailure};
use crate::workspace::Workspace;
use crate::workspace::config::Config;
use crate::workspace::layout::CHANGES_DIFF_FILE;
use crate::workspace::runner_choice::ResolvedRunner;

/// How many lines of a failed set-up's output go into the attempt's error.
const SETUP_ERROR_LINES: usize = 3;
const CONFLICT_MARKER: &[u8] = b"\n+<<<<<<< project";

pub struct Workdir<'a> {
    workspace: &'a Workspace,
    config: &'a Config,
    project: CodeProject<'a>,
    runner: &'a ResolvedRunner<'a>,
    attempt: Attempt,
    lang: Lang,
    place: Place<'a>,
    /// The files that differ and their patch, once they have been recorded.
    changes: Option<(Vec<ChangedFile>, Vec<u8>)>,
}

enum Place<'a> {
    InPlace(InPlace<'a>),
    Worktree(Box<Worktree<'a>>),
}

/// What Sophie has found in the folder after a run.
pub struct ExaminedWork {
    pub work: ProjectWork,
    /// Why the work cannot be put up, if it cannot.
    pub failure: Option<RunnerFailure>,
}

impl<'a> Workdir<'a> {
    /// Makes the task's worktree if it has none yet, or records how the project's own folder stands.
    pub fn open(
        locked: &LockedAttempt<'a>,
        project: CodeProject<'a>,
        runner: &'a ResolvedRunner<'a>,
        lang: Lang,
    ) -> Result<Self> {
        let (workspace, config, attempt) = (locked.workspace, &**locked.config, &locked.attempt);
        let place = match project.isolation {
            Isolation::InPlace => {
                let in_place = InPlace::new(workspace, config, &project.folder);
                in_place.record_baseline(&attempt.id, locked.queue().history(attempt))?;
                Place::InPlace(in_place)
            }
            Isolation::Worktree => {
                let name = worktree_name(attempt);
                let (mut worktree, is_new) =
                    Worktree::open_or_create(workspace, config, &project, &name)?;
                if is_new {
                    restore_earlier_work(locked, &mut worktree)?;
                }
                Place::Worktree(Box::new(worktree))
            }
        };
        Ok(Self {
            workspace,
            config,
            project,
            runner,
            attempt: attempt.clone(),
            lang,
            place,
            changes: None,
        })
    }

    pub fn project_dir(&self) -> PathBuf {
        match &self.place {
            Place::InPlace(in_place) => in_place.folder.clone(),
            Place::Worktree(worktree) => worktree.project_dir(),
        }
    }

    pub fn worktree(&self) -> Option<&Worktree<'a>> {
        match &self.place {
            Place::InPlace(_) => None,
            Place::Worktree(worktree) => Some(worktree),
        }
    }

    pub fn check_command(&self) -> Option<&'a CommandLine> {
        self.project.settings.check.as_ref()
    }

    /// Runs the project's `setup`, unless it has already succeeded in this worktree.
    pub fn set_up(&mut self, log: &mut AttemptLogWriter) -> Result<()> {
        let Some(line) = &self.project.settings.setup else {
            return Ok(());
        };
        if self
            .worktree()
            .is_none_or(|worktree| worktree.record.is_set_up)
        {
            return Ok(());
        }
        let result = self.run_command(line, log)?;
        if !result.run.has_passed() {
            let output = last_lines(&result.output, SETUP_ERROR_LINES).replace('\n', " ");
            let cause = say!("project.setup_failed", command = line, output = output);
            return Err(Error::refused(cause));
        }
        match &mut self.place {
            Place::Worktree(worktree) => worktree.finish_setup(),
            Place::InPlace(_) => Ok(()),
        }
    }

    /// Writes the attempt's diff, once its worker has gone.
    pub fn record_changes(&mut self) -> Result<()> {
        let (files, diff) = self.net_change()?;
        self.write_diff(&diff)?;
        self.changes = Some((files, diff));
        Ok(())
    }

    /// Sums up the recorded changes. If the worker has finished with `answer`, and has changed
    /// something or says that tests pass, this first runs the check.
    pub fn finish(mut self, answer: Option<&str>) -> Result<ExaminedWork> {
        let (mut files, mut diff) = match self.changes.take() {
            Some(changes) => changes,
            None => self.net_change()?,
        };
        let mut work = ProjectWork {
            project: self.project.id.clone(),
            attempt: self.attempt.id.clone(),
            in_worktree: self.worktree().is_some(),
            change: self.proposed_change(&files),
            check: None,
            warnings: Vec::new(),
            moved_refs: Vec::new(),
        };

        let markers = self.unresolved_conflicts(&diff);
        let mut failure = answer
            .and(markers.as_ref())
            .map(|markers| self.failure(FailureCause::CheckFailed, &markers.phrase()));
        let has_changes = !files.is_empty() || self.has_earlier_changes_in_place();
        if let (Some(answer), Some(line), None) = (answer, self.check_command(), &failure)
            && (has_changes || claims_that_tests_pass(answer))
        {
            let result = self.run_check(line, &mut work.warnings)?;
            if !result.run.has_passed() {
                let cause = match result.stop_cause {
                    Some(cause @ (FailureCause::Cancelled | FailureCause::Lost)) => cause,
                    _ => FailureCause::CheckFailed,
                };
                failure = Some(self.failure(cause, &result.run.phrase()));
            }
            work.check = Some(result.run);
        }

        match &self.place {
            Place::InPlace(in_place) => {
                if work.check.is_some() {
                    (files, diff) = in_place.changes(&self.attempt.id)?;
                    self.write_diff(&diff)?;
                }
                work.moved_refs = in_place.moved_refs(&self.attempt.id)?;
            }
            Place::Worktree(worktree) => {
                let args = [
                    "diff-files",
                    "--name-only",
                    "-z",
                    "--ignore-submodules=none",
                ];
                let mut dirty = worktree.view().git.paths(&args)?;
                dirty.retain(|path| worktree.clone_dir().join(path).is_dir());
                add_warning(&mut work.warnings, ProjectWarning::Submodules, dirty);
            }
        }
        work.warnings.splice(
            ..0,
            markers
                .into_iter()
                .chain(find_warnings(&files, self.check_command())),
        );
        Ok(ExaminedWork { work, failure })
    }

    /// In a worktree, this also keeps the attempt's own part of the change.
    fn net_change(&mut self) -> Result<(Vec<ChangedFile>, Vec<u8>)> {
        let id = &self.attempt.id;
        let worktree = match &mut self.place {
            Place::InPlace(in_place) => return in_place.changes(id),
            Place::Worktree(worktree) => worktree,
        };
        let tree = worktree.view().snapshot()?;
        let (store, record) = (&worktree.store, &worktree.record);
        if record.tree != store.tree_of(&record.base)? {
            let path = self.workspace.abs(self.workspace.revision_diff_file(id));
            commit::replace_file(&path, store.diff(&record.tree, &tree)?)?;
        }
        let change = (
            store.changed_files(&record.base, &tree)?,
            store.diff(&record.base, &tree)?,
        );
        worktree.record.tree = tree;
        worktree.save()?;
        Ok(change)
    }

    fn has_earlier_changes_in_place(&self) -> bool {
        let diffs = unreverted_diffs(self.workspace, &self.attempt.id);
        self.worktree().is_none() && !diffs.is_empty()
    }

    fn proposed_change(&self, files: &[ChangedFile]) -> Option<ProposedChange> {
        let record = &self.worktree()?.record;
        if files.is_empty() {
            return None;
        }
        Some(ProposedChange {
            base: record.base.clone(),
            tree: record.tree.clone(),
            land: record.land,
            target: record.target.clone(),
        })
    }

    fn write_diff(&self, diff: &[u8]) -> Result<()> {
        let artifacts_dir = self.workspace.artifacts_dir(&self.attempt.id);
        let path = self.workspace.abs(artifacts_dir.join(CHANGES_DIFF_FILE));
        if diff.is_empty() {
            // A file that the worker gave this name is not a diff of its work.
            commit::remove_if_present(&path)?;
            return Ok(());
        }
        commit::replace_file(&path, diff)
    }

    fn unresolved_conflicts(&self, diff: &[u8]) -> Option<ProjectWarning> {
        let conflicts = &self.worktree()?.record.conflicts;
        if conflicts.is_empty() || memchr::memmem::find(diff, CONFLICT_MARKER).is_none() {
            return None;
        }
        Some(ProjectWarning::ConflictMarkers(conflicts.clone()))
    }

    fn failure(&self, cause: FailureCause, why: &Phrase) -> RunnerFailure {
        RunnerFailure::new(cause, &why.text(self.lang))
    }

    fn run_check(
        &self,
        line: &CommandLine,
        warnings: &mut Vec<ProjectWarning>,
    ) -> Result<CommandResult> {
        let id = &self.attempt.id;
        let mut log = reopen_log(self.workspace, self.config, &self.attempt)?;
        let result = match self.worktree() {
            Some(worktree) => {
                let (result, rewritten) =
                    check_exact_tree(worktree, || self.run_command(line, &mut log))?;
                add_warning(warnings, ProjectWarning::RewrittenByCheck, rewritten);
                result
            }
            None => self.run_command(line, &mut log)?,
        };
        let path = self.workspace.abs(self.workspace.check_output_file(id));
        commit::replace_file(&path, &result.output)?;
        Ok(result)
    }

    fn run_command(&self, line: &CommandLine, log: &mut AttemptLogWriter) -> Result<CommandResult> {
        let commands = ProjectCommands {
            workspace: self.workspace,
            config: self.config,
            runner: self.runner,
            attempt: &self.attempt.id,
            project_dir: &self.project_dir(),
            worktree: self.worktree(),
            lang: self.lang,
        };
        commands.run(line, &mut |bytes| log.write(bytes))
    }
}

pub(super) fn reopen_log(
    workspace: &Workspace,
    config: &Config,
    attempt: &Attempt,
) -> Result<AttemptLogWriter> {
    let max_bytes = config.settings.dispatch.max_log_bytes();
    AttemptLogWriter::reopen(workspace, &attempt.id, max_bytes)
        .at(&workspace.attempt_dir(&attempt.id))
}

/// Runs `check` on the record's tree and nothing else, and then puts that tree back. Also returns
/// the files of the tree that the check has changed.
pub(super) fn check_exact_tree(
    worktree: &Worktree,
    check: impl FnOnce() -> Result<CommandResult>,
) -> Result<(CommandResult, Vec<String>)> {
    let tree: &ObjectId = &worktree.record.tree;
    worktree.delete_stray_files()?;
    let result = check()?;

    let view = worktree.view();
    let mut rewritten = worktree.store.changed_files(tree, &view.snapshot()?)?;
    view.check_out(tree)?;
    rewritten.retain(|file| !file.is_added);
    Ok((
        result,
        rewritten.into_iter().map(|file| file.path).collect(),
    ))
}

/// A cancelled task has lost its worktree. If it is tried again, it goes on from its last diff.
fn restore_earlier_work(locked: &LockedAttempt, worktree: &mut Worktree) -> Result<()> {
    let workspace = locked.workspace;
    let mut history = locked.queue().history(&locked.attempt);
    let Some(earlier) = history.find(|earlier| earlier.project_work().is_some()) else {
        return Ok(());
    };
    let is_decided = earlier.result_history.applied_decision();
    let is_closed = is_decided.is_some_and(|recorded| !recorded.decision.decision.sends_comments());
    if is_closed || !earlier.has_change_to_land() {
        return Ok(());
    }

    let diff = workspace.abs(workspace.artifacts_dir(&earlier.id).join(CHANGES_DIFF_FILE));
    let base = worktree.record.base.clone();
    match worktree.store.apply_patch(&base, &diff, &["--3way"])? {
        Some(tree) => worktree.reset(base, tree, Vec::new()),
        None => Ok(()),
    }
}

/// Writes the diff of an attempt whose supervisor has died, if it worked in a project.
pub fn record_abandoned_work(locked: &LockedAttempt, lang: Lang) -> Result<Option<ProjectWork>> {
    let (workspace, config, attempt) = (locked.workspace, &**locked.config, &locked.attempt);
    let folder = attempt.project_folder();
    let (Some(folder), Some(Ok(runner))) = (folder, runners::resolve_for_attempt(config, attempt))
    else {
        return Ok(None);
    };
    let Some(project) = find_project(workspace, config, &runner).map_err(Error::invalid)? else {
        return Ok(None);
    };

    let place = if !workspace.is_in_worktree(folder) {
        Place::InPlace(InPlace::new(workspace, config, folder))
    } else if let Some(worktree) = Worktree::open(workspace, config, &worktree_name(attempt))? {
        Place::Worktree(Box::new(worktree))
    } else {
        return Ok(None);
    };
    let mut workdir = Workdir {
        workspace,
        config,
        project,
        runner: &runner,
        attempt: attempt.clone(),
        lang,
        place,
        changes: None,
    };
    workdir.record_changes()?;
    Ok(Some(workdir.finish(None)?.work))
}
