//! What an attempt has done in a code project, as Sophie found it.
//!
//! The supervisor keeps this in the attempt's state, and the hub copies it into the ticket of the
//! task's result. A decision covers that ticket, so an approval is tied to the tree that was checked.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::base::id::{AgentName, RequestId};
use crate::base::phrase::{Phrase, say};
use crate::base::text::truncate_chars;

/// How much of a list of paths is shown.
const MAX_PATH_LIST_CHARS: usize = 200;
const SHORT_ID_CHARS: usize = 10;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ProjectWork {
    pub project: AgentName,
    /// The attempt that has the diff and the check's output.
    pub attempt: RequestId,
    pub in_worktree: bool,
    /// What an approval lands. It is `None` in place, and if nothing has changed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub change: Option<ProposedChange>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub check: Option<CheckRun>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub warnings: Vec<ProjectWarning>,
    /// The branches of the operator's repository that changed while the agent worked in place.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub moved_refs: Vec<MovedRef>,
}

/// The id of a git commit or tree.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct ObjectId(String);

/// How an approved change reaches the project.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum LandMode {
    /// Into the working tree, with no commit.
    #[default]
    Apply,
    /// As one commit on the branch that the task began from.
    Merge,
    /// As one commit on a new branch.
    Branch,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ProposedChange {
    /// The commit that the change is made on.
    pub base: ObjectId,
    pub tree: ObjectId,
    pub land: LandMode,
    /// The branch that the task began from, if there was one.
    pub target: Option<String>,
}

/// One run of a project's `check` or `setup`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CheckRun {
    /// The command as a person reads it.
    pub command: String,
    /// The exit status as a shell shows it, or `None` if the command did not run to its end.
    pub exit_code: Option<i32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", content = "paths", rename_all = "snake_case")]
pub enum ProjectWarning {
    /// These files still have the markers of a conflict.
    ConflictMarkers(Vec<String>),
    /// These files decide what the check runs.
    ChangedCheck(Vec<String>),
    /// These tests were there before, and have been edited or deleted.
    ChangedTests(Vec<String>),
    AddedTests(Vec<String>),
    /// These submodules have changes that are not in the diff, or point to another commit.
    Submodules(Vec<String>),
    /// The check has rewritten these files, and they were put back.
    RewrittenByCheck(Vec<String>),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MovedRef {
    /// `HEAD`, or a branch's name.
    pub name: String,
    pub before: String,
    /// `None` if the branch was deleted.
    pub after: Option<String>,
}

impl ObjectId {
    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn short(&self) -> &str {
        self.0.get(..SHORT_ID_CHARS).unwrap_or(&self.0)
    }
}

/// An id becomes an argument of git, so nothing but hexadecimal digits is taken.
impl TryFrom<String> for ObjectId {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        if text.is_empty() || !text.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return Err("not the id of a git object");
        }
        Ok(Self(text))
    }
}

impl fmt::Display for ObjectId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl ProjectWork {
    /// Describes what an approval does with the change, if there is one to land.
    pub fn landing_phrase(&self) -> Option<Phrase> {
        let change = self.change.as_ref()?;
        let project = &self.project;
        Some(match (change.land, &change.target) {
            (LandMode::Merge, Some(branch)) => {
                say!("project.lands_merge", project = project, branch = branch)
            }
            (LandMode::Branch, _) => say!("project.lands_branch", project = project),
            _ => say!("project.lands_apply", project = project),
        })
    }

    /// Says how the check went, or that none ran.
    pub fn check_phrase(&self) -> Phrase {
        match &self.check {
            Some(check) => check.phrase(),
            None => say!("project.not_checked"),
        }
    }

    pub fn has_failed_check(&self) -> bool {
        self.check.as_ref().is_some_and(|check| !check.has_passed())
    }

    /// What a person should weigh before approving, the gravest first.
    pub fn risks(&self) -> Vec<Phrase> {
        let mut risks = Vec::new();
        if self.has_failed_check() {
            risks.push(self.check_phrase());
        }
        risks.extend(self.moved_refs.iter().map(MovedRef::phrase));
        risks.extend(self.warnings.iter().map(ProjectWarning::phrase));
        risks
    }
}

impl CheckRun {
    pub fn has_passed(&self) -> bool {
        self.exit_code == Some(0)
    }

    pub fn phrase(&self) -> Phrase {
        let command = &self.command;
        match self.exit_code {
            Some(0) => say!("project.check_passed", command = command),
            Some(code) => say!("project.check_failed", command = command, code = code),
            None => say!("project.check_unfinished", command = command),
        }
    }
}

impl ProjectWarning {
    pub fn phrase(&self) -> Phrase {
        match self {
            Self::ConflictMarkers(paths) => say!("project.markers_left", paths = list_paths(paths)),
            Self::ChangedCheck(paths) => say!("project.changed_check", paths = list_paths(paths)),
            Self::ChangedTests(paths) => say!("project.changed_tests", paths = list_paths(paths)),
            Self::AddedTests(paths) => say!("project.added_tests", paths = list_paths(paths)),
            Self::Submodules(paths) => say!("project.submodules", paths = list_paths(paths)),
            Self::RewrittenByCheck(paths) => say!("project.rewritten", paths = list_paths(paths)),
        }
    }
}

impl MovedRef {
    pub fn phrase(&self) -> Phrase {
        match &self.after {
            Some(after) => say!(
                "project.ref_moved",
                name = &self.name,
                before = &self.before,
                after = after
            ),
            None => say!(
                "project.ref_deleted",
                name = &self.name,
                before = &self.before
            ),
        }
    }
}

/// Joins paths into one line of bounded length.
pub fn list_paths(paths: &[String]) -> String {
    truncate_chars(&paths.join(", "), MAX_PATH_LIST_CHARS)
}
