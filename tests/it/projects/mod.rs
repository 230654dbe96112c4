//! Code projects, on real repositories. All of these tests need git.

mod checks;
mod in_place;
mod landing;
mod real;
mod worktrees;

use std::process::Command;

use crate::support::{Bench, Ran};

pub use in_place::ROSTER;

const LIMITS: &str = "retries = 3\na\nb\nc\nd\ne\nf\ntimeout = 30\n";

impl Bench {
    /// A workspace with the repository `shop`, whose tasks get worktrees. `project` goes in its table.
    fn with_repository(project: &str) -> Self {
        let bench = Self::new();
        bench.ok(&["init", "--no-agents"]);
        bench.write(
            "sophie.toml",
            format!(
                "[dispatch]\nisolation = \"worktree\"\nslots = 4\nrunner = \"coder\"\n\
                 [runners.coder]\ncommand = [\"sh\", \"coder.sh\"]\n[projects.shop]\n{project}\n"
            ),
        );
        bench.write("projects.yaml", "projects:\n  - {id: shop, path: shop}\n");
        bench.write(
            "coder.sh",
            "cd \"$SOPHIE_PROJECT_DIR\"; revision=${SOPHIE_REQUEST_ID##*.r}\n\
             . \"$SOPHIE_WORKSPACE/work/${SOPHIE_REQUEST_ID%%.*}.sh\"\necho 'status: done'\n",
        );
        bench.create_repository("shop");
        bench
    }

    fn create_repository(&self, name: &str) {
        self.write(&format!("{name}/limits.txt"), LIMITS);
        self.write(&format!("{name}/notes.txt"), "notes\n");
        self.write(&format!("{name}/.gitignore"), "build/\n.env\n");
        self.in_folder(
            name,
            "git init -qb main; git config user.name Owner; git config user.email owner@example.com
             git add -A; git commit -qm Start",
        );
    }

    /// Runs a script that must succeed in the folder `shop`, and returns its output.
    #[track_caller]
    fn in_shop(&self, script: &str) -> String {
        self.in_folder("shop", script)
    }

    #[track_caller]
    fn in_folder(&self, folder: &str, script: &str) -> String {
        let mut command = Command::new("sh");
        command.args(["-ec", script]).current_dir(self.path(folder));
        let ran = Ran::of(command.env_clear().envs(self.environment()));
        assert_eq!(ran.code, 0, "{script}: {ran:?}");
        ran.stdout
    }

    /// Submits the task `id`, whose agent runs `script` in its checkout. `$revision` is 1 at first.
    fn submit_code(&self, id: &str, script: &str) {
        self.write(&format!("work/{id}.sh"), script);
        self.write(
            "contract.yaml",
            format!("task_id: {id}\ngoal: Tune the {id} part\nassigned_profile: shop\n"),
        );
        self.ok(&["submit", "--contract", "contract.yaml"]);
    }

    fn code_task(&self, id: &str, script: &str) {
        self.submit_code(id, script);
        self.drain();
    }

    /// The request that a revision of the task's step was given.
    fn brief(&self, id: &str, revision: u32) -> String {
        self.read(&format!(
            "orchestration/main/done/{id}.shop.r{revision}-request.md"
        ))
    }

    /// Everything about `shop` that git can tell, its objects included.
    fn repository_state(&self) -> String {
        self.in_shop("git status --porcelain; git diff; git for-each-ref; git count-objects -v; cat .git/config")
    }

    fn worktrees(&self) -> Vec<String> {
        self.names("workspace/worktrees")
    }
}
