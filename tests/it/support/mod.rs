//! What the integration tests and the benchmarks share.
//!
//! A test starts with a [`Bench`]: a temporary workspace in which it runs the real binary. It waits
//! for a background process with [`until`].
//!
//! - `queue`: fills a bench's queue, runs it, and reads the results.
//! - `terminal`: drives the console in a pseudo-terminal.
//! - `mock`: a model server on the loopback address.
//! - `nats`: a real `nats-server`, with a hub and remote workers.

pub mod mock;
pub mod nats;
pub mod queue;
pub mod terminal;

use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::Value;
use tempfile::TempDir;

pub const BINARY: &str = env!("CARGO_BIN_EXE_sophie");

/// How long a test waits for a condition. Only a test that has already failed waits this long.
const DEADLINE: Duration = Duration::from_secs(60);

/// An empty folder to work in, beside a home folder that nothing else shares.
pub struct Bench {
    temporary: TempDir,
    /// The workspace, where commands run.
    pub root: PathBuf,
    /// Variables that are added to the environment of every command.
    pub variables: Vec<(&'static str, String)>,
}

/// The exit status and the output of a command that has ended.
#[derive(Debug)]
pub struct Ran {
    /// The exit status, or -1 if a signal ended the command.
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Bench {
    pub fn new() -> Self {
        let temporary = TempDir::new().unwrap();
        let root = temporary.path().canonicalize().unwrap().join("ops");
        fs::create_dir(&root).unwrap();
        Self {
            temporary,
            root,
            variables: Vec::new(),
        }
    }

    /// The folder that commands get as `$HOME`. The workspace is directly inside it.
    pub fn home(&self) -> PathBuf {
        self.temporary.path().canonicalize().unwrap()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    /// Writes a file atomically, so that a running Sophie never reads half of it.
    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        let staged = tempfile::NamedTempFile::new_in(self.home()).unwrap();
        fs::write(&staged, bytes).unwrap();
        staged.persist(path).unwrap();
    }

    /// Puts a shell script first on the PATH. It finds the workspace in `$SOPHIE_WORKSPACE`.
    pub fn program(&self, name: &str, script: &str) {
        // `install` writes the program in a process of its own. If this process wrote it, another
        // test's child could inherit the open file, and running it would fail as "text file busy".
        self.write("../bin/script", format!("#!/bin/sh\n{script}\n"));
        let installed = Command::new("install")
            .args(["-m", "755", "script", name])
            .current_dir(self.home().join("bin"))
            .status();
        assert!(installed.unwrap().success());
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap_or_else(|error| panic!("{name}: {error}"))
    }

    /// The whole environment of a command. Of the test's own, only `PATH` is passed on.
    pub fn environment(&self) -> Vec<(&'static str, String)> {
        let home = self.home().display().to_string();
        let path = format!("{home}/bin:{}", std::env::var("PATH").unwrap());
        let mut environment = vec![
            ("PATH", path),
            ("HOME", home.clone()),
            ("TMPDIR", home),
            ("USER", "operator".into()),
            ("LANG", "en_US.UTF-8".into()),
            ("TZ", "UTC".into()),
        ];
        environment.extend(self.variables.clone());
        environment
    }

    /// Prepares a `sophie` command that runs in the workspace, with the bench's environment only.
    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(BINARY);
        command
            .args(args)
            .current_dir(&self.root)
            .env_clear()
            .envs(self.environment())
            .stdin(Stdio::null());
        command
    }

    /// Runs `sophie` to its end, whether or not it succeeds.
    pub fn run(&self, args: &[&str]) -> Ran {
        Ran::of(&mut self.command(args))
    }

    /// The output of a command that must succeed.
    #[track_caller]
    pub fn ok(&self, args: &[&str]) -> String {
        let ran = self.run(args);
        assert_eq!(ran.code, 0, "{args:?}: {ran:?}");
        ran.stdout
    }

    /// The `--json` output of a command that must succeed.
    #[track_caller]
    pub fn json(&self, args: &[&str]) -> Value {
        serde_json::from_str(&self.ok(&[args, &["--json"]].concat())).unwrap()
    }

    /// The exit status and the `kind` of a command that must fail.
    #[track_caller]
    pub fn fails(&self, args: &[&str]) -> (i32, String) {
        let ran = self.run(&[args, &["--json"]].concat());
        let last_line = ran.stderr.lines().last().unwrap_or_default();
        let error: Value =
            serde_json::from_str(last_line).unwrap_or_else(|_| panic!("{args:?}: {ran:?}"));
        assert!(error["error"]["hint"].is_string(), "no hint: {error}");

        let kind = error["error"]["kind"].as_str().unwrap();
        (ran.code, kind.to_owned())
    }
}

impl Ran {
    /// Runs any command to its end.
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code().unwrap_or(-1),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }
}

/// Polls until `condition` is true, and fails the test if it never is.
#[track_caller]
pub fn until(what: &str, condition: impl FnMut() -> bool) {
    assert!(eventually(condition), "never happened: {what}");
}

/// Polls `condition`, and returns whether it became true before the deadline.
pub fn eventually(mut condition: impl FnMut() -> bool) -> bool {
    let deadline = Instant::now() + DEADLINE;
    while !condition() {
        if Instant::now() >= deadline {
            return false;
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    true
}

/// The commands that a help text lists, in its order. Only their lines have a lower-case word after
/// two spaces.
pub fn commands_in(help: &str) -> Vec<&str> {
    let entries = help.lines().filter_map(|line| line.strip_prefix("  "));
    let commands = entries.filter(|entry| entry.starts_with(|c: char| c.is_ascii_lowercase()));
    commands
        .filter_map(|entry| entry.split_whitespace().next())
        .collect()
}
