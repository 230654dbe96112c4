//! Tests of the sandbox, signed decisions and the audit trail.

mod audit;
mod expiry;
#[cfg(target_os = "linux")]
mod sandbox;
#[cfg(target_os = "linux")]
mod self_approval;
mod signers;
mod signing;

use std::process::Command;

use crate::support::{Bench, Ran};

/// The user's signing settings, relative to the workspace.
const SIGNING: &str = "../.config/sophie/signing.toml";
/// The user's list of allowed signers, relative to the workspace.
const SIGNERS: &str = "../.config/sophie/allowed_signers";

impl Bench {
    /// Whether this system has the sandbox. Where it has not, a confined runner must refuse to
    /// start.
    pub fn can_confine() -> bool {
        let bench = Self::new();
        bench.ok(&["init"]);
        let can = bench.read("sophie.toml").contains("\nsandbox = true");
        assert!(
            can || std::env::var_os("SOPHIE_TEST_NEEDS_SANDBOX").is_none(),
            "this system has no Landlock"
        );
        can
    }

    /// Runs a shell script in the workspace. The script finds the binary in `$SOPHIE`.
    pub fn shell(&self, script: &str) -> Ran {
        let mut command = Command::new("sh");
        command
            .args(["-c", script])
            .current_dir(&self.root)
            .env_clear()
            .envs(self.environment());
        Ran::of(command.env("SOPHIE", crate::support::BINARY))
    }

    /// Makes a key in the home folder, and returns its path.
    fn make_key(&self, name: &str, kind: &str) -> String {
        let path = format!("{}/keys/{name}", self.home().display());
        assert_eq!(
            self.shell(&format!(
                "mkdir -p ../keys; ssh-keygen -q -t {kind} -N '' -f {path}"
            ))
            .code,
            0
        );
        path
    }

    /// Turns signing on, with `chief` as the owner.
    pub fn signing(&self) {
        self.make_key("chief", "ed25519");
        self.ok(&[
            "signing",
            "setup",
            "--key",
            "../keys/chief",
            "--name",
            "chief",
        ]);
    }

    /// Runs a task whose blog post waits for the approval that publishes it, and returns its id.
    fn held_post(&self) -> String {
        self.script(
            "nora",
            "echo 'The post.' > \"$SOPHIE_ARTIFACTS/post.md\"; echo 'status: done'",
        );
        self.task(&["Draft a blog post", "--action", "publish"])
    }
}
