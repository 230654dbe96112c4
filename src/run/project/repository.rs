//! The operator's own repository. Only a landing changes it.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use super::git::{Git, nul_separated};
use super::store::Store;
use crate::base::error::{IoResultExt, Result};
use crate::document::project_work::ObjectId;
use crate::workspace::Workspace;

/// While one of these is in a checkout's git directory, somebody is in the middle of something.
const BUSY_MARKS: [&str; 6] = [
    "index.lock",
    "MERGE_HEAD",
    "CHERRY_PICK_HEAD",
    "REVERT_HEAD",
    "rebase-merge",
    "rebase-apply",
];

#[derive(Clone)]
pub struct Repository {
    /// The top of the checkout.
    pub root: PathBuf,
    git_dir: PathBuf,
    /// The git directory that the repository's checkouts share.
    pub common_dir: PathBuf,
    pub object_format: String,
    git: Git,
}

impl Repository {
    /// Returns the repository that a task on `folder` gets a clone of. There is none if no commit
    /// has the folder, or if the repository also holds the workspace, which no agent may change.
    pub fn of_project(workspace: &Workspace, folder: &Path) -> Result<Option<Self>> {
        let repository = Self::with_commit_of(folder)?;
        Ok(repository.filter(|repository| !workspace.root().starts_with(&repository.root)))
    }

    /// Returns the repository whose current commit has `folder`.
    pub fn with_commit_of(folder: &Path) -> Result<Option<Self>> {
        let Some(output) = Git::as_user(folder).query(&[
            "rev-parse",
            "--path-format=absolute",
            "--show-toplevel",
            "--git-dir",
            "--git-common-dir",
            "--show-object-format",
            "--verify",
            "HEAD:./",
        ])?
        else {
            return Ok(None);
        };
        let lines: Vec<&str> = output.lines().collect();
        let [root, git_dir, common_dir, object_format, _] = lines[..] else {
            return Ok(None);
        };
        Ok(Some(Self {
            root: root.into(),
            git_dir: git_dir.into(),
            common_dir: common_dir.into(),
            object_format: object_format.to_owned(),
            git: Git::as_user(Path::new(root)),
        }))
    }

    pub fn setting(&self, name: &str) -> Result<Option<String>> {
        self.git.query(&["config", "--get", name])
    }

    /// Returns `None` if HEAD is detached.
    pub fn current_branch(&self) -> Result<Option<String>> {
        let name = self.git.query(&["symbolic-ref", "--quiet", "HEAD"])?;
        Ok(name.and_then(|name| Some(name.strip_prefix("refs/heads/")?.to_owned())))
    }

    pub fn head(&self) -> Result<ObjectId> {
        self.git.object_id(&["rev-parse", "--verify", "HEAD"], "")
    }

    pub fn branch_tip(&self, branch: &str) -> Result<Option<ObjectId>> {
        let name = format!("refs/heads/{branch}");
        match self.git.query(&["rev-parse", "--verify", &name])? {
            Some(id) => Ok(Some(self.git.parse_id(&id)?)),
            None => Ok(None),
        }
    }

    /// Returns the short id of each branch's commit, by the branch's name.
    pub fn branches(&self) -> Result<BTreeMap<String, String>> {
        let format = "--format=%(refname:lstrip=2) %(objectname:short=10)";
        let output = self.git.run(&["for-each-ref", format, "refs/heads"])?;
        let pairs = output.lines().filter_map(|line| line.split_once(' '));
        Ok(pairs.map(|(name, id)| (name.into(), id.into())).collect())
    }

    /// Returns the tags as the lines of a `packed-refs` file.
    pub fn packed_tags(&self) -> Result<String> {
        let format = "--format=%(objectname) %(refname)";
        let tags = self.git.run(&["for-each-ref", format, "refs/tags"])?;
        Ok(tags.lines().map(|line| format!("{line}\n")).collect())
    }

    /// Tells another git directory where this one's history ends, if it is a shallow clone.
    pub fn copy_shallow_list(&self, git_dir: &Path) -> Result<()> {
        let list = self.common_dir.join("shallow");
        if list.exists() {
            fs::copy(&list, git_dir.join("shallow")).at(&list)?;
        }
        Ok(())
    }

    /// Returns the paths of the submodules that `commit` has, each with its own commit.
    pub fn submodules(&self, commit: &ObjectId) -> Result<Vec<(String, ObjectId)>> {
        let mut submodules = Vec::new();
        if !self.root.join(".gitmodules").exists() {
            return Ok(submodules);
        }
        for entry in self.git.paths(&["ls-tree", "-r", "-z", commit.as_str()])? {
            if let Some(rest) = entry.strip_prefix("160000 commit ")
                && let Some((id, path)) = rest.split_once('\t')
            {
                submodules.push((path.to_owned(), self.git.parse_id(id)?));
            }
        }
        Ok(submodules)
    }

    pub fn has_commit(&self, commit: &ObjectId) -> Result<bool> {
        let answer = self.git.query(&["cat-file", "-e", commit.as_str()])?;
        Ok(answer.is_some())
    }

    pub fn branch_contains(&self, branch: &str, commit: &ObjectId) -> Result<bool> {
        let name = format!("refs/heads/{branch}");
        let args = ["merge-base", "--is-ancestor", commit.as_str(), &name];
        Ok(self.git.query(&args)?.is_some())
    }

    /// Returns the checkout that has the branch, if one has. It may be a linked worktree.
    pub fn checkout_of(&self, branch: &str) -> Result<Option<Self>> {
        let name = format!("refs/heads/{branch}");
        let path = self
            .git
            .run(&["for-each-ref", "--format=%(worktreepath)", &name])?;
        if path.is_empty() || !Path::new(&path).is_dir() {
            return Ok(None);
        }
        Self::with_commit_of(Path::new(&path))
    }

    /// Returns the file that shows a merge, a rebase or another git command to be under way.
    pub fn busy_mark(&self) -> Option<PathBuf> {
        let mut marks = BUSY_MARKS.iter().map(|name| self.git_dir.join(name));
        marks.find(|mark| mark.exists())
    }

    /// Returns the paths whose staged contents differ from those in `commit`.
    pub fn staged_paths(&self, commit: &ObjectId) -> Result<Vec<String>> {
        let commit = commit.as_str();
        self.git
            .paths(&["diff-index", "--cached", "--name-only", "-z", commit])
    }

    /// Makes a commit in the store, under the name that the user commits with in this repository.
    pub fn commit_as_user(
        &self,
        store: &Store,
        tree: &ObjectId,
        parent: &ObjectId,
        message: &str,
        user: &str,
    ) -> Result<ObjectId> {
        let (name, email) = self.identity(user)?;
        let git = store
            .git()
            .with_variable("GIT_AUTHOR_NAME", &name)
            .with_variable("GIT_AUTHOR_EMAIL", &email)
            .with_variable("GIT_COMMITTER_NAME", &name)
            .with_variable("GIT_COMMITTER_EMAIL", &email);
        let args = ["commit-tree", tree.as_str(), "-p", parent.as_str()];
        git.object_id(&args, message)
    }

    /// Returns the name and the address that commits get here. `user` stands in if git has none.
    pub fn identity(&self, user: &str) -> Result<(String, String)> {
        let line = self.git.query(&["var", "GIT_AUTHOR_IDENT"])?;
        if let Some((name, rest)) = line.as_deref().and_then(|line| line.split_once(" <"))
            && let Some((email, _)) = rest.split_once('>')
        {
            return Ok((name.to_owned(), email.to_owned()));
        }
        Ok((user.to_owned(), format!("{user}@localhost")))
    }

    /// Copies the objects that `commit` adds to its parent from the store.
    pub fn import(&self, store: &Store, commit: &ObjectId) -> Result<()> {
        let packs = self.common_dir.join("objects/pack/pack");
        let args = [
            "pack-objects",
            "--quiet",
            "--revs",
            &packs.to_string_lossy(),
        ];
        // Git writes a pack among its own objects before it renames it, which must not cross disks.
        let git = self.git.clone().with_variable(
            "GIT_ALTERNATE_OBJECT_DIRECTORIES",
            format!("{:?}", store.dir.join("objects")),
        );
        git.run_with_input(&args, &format!("{commit}\n^{commit}^\n"))?;
        Ok(())
    }

    /// Stages these paths as `commit` has them. The rest of the index stays as it is.
    pub fn stage_from(&self, commit: &ObjectId, paths: &[String]) -> Result<()> {
        let args = [
            "reset",
            "--quiet",
            commit.as_str(),
            "--pathspec-from-file=-",
            "--pathspec-file-nul",
        ];
        self.git.run_with_input(&args, &nul_separated(paths))?;
        Ok(())
    }

    /// Points the branch at `commit`, provided that it is still at `old`, or does not exist.
    pub fn move_branch(
        &self,
        branch: &str,
        commit: &ObjectId,
        old: Option<&ObjectId>,
    ) -> Result<()> {
        let name = format!("refs/heads/{branch}");
        let old = old.map_or("", ObjectId::as_str);
        let reason = "sophie: land an approved change";
        self.git
            .run(&["update-ref", "-m", reason, &name, commit.as_str(), old])?;
        Ok(())
    }
}

/// Lists the files below `folder` that its repository tracks although they are ignored.
pub fn tracked_ignored_files(folder: &Path) -> Result<Vec<String>> {
    let args = ["ls-files", "-z", "--cached", "-i", "--exclude-standard"];
    let output = Git::as_user(folder).query(&args)?.unwrap_or_default();
    Ok(output.split_terminator('\0').map(str::to_owned).collect())
}
