//! A folder of its own for each test, and the binary to run in it.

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

/// An empty folder to work in, beside a home folder that nothing else shares.
pub struct Bench {
    temporary: TempDir,
    pub root: PathBuf,
    /// Added to the environment of every command.
    pub variables: Vec<(&'static str, String)>,
}

#[derive(Debug)]
pub struct Ran {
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

    pub fn home(&self) -> PathBuf {
        self.temporary.path().canonicalize().unwrap()
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.join(name)
    }

    /// Writes a whole file at once, as a careful program would.
    pub fn write(&self, name: &str, bytes: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        let staged = tempfile::NamedTempFile::new_in(self.home()).unwrap();
        fs::write(&staged, bytes).unwrap();
        staged.persist(path).unwrap();
    }

    /// Puts a shell script first on the PATH. It finds the workspace in `$SOPHIE_WORKSPACE`.
    pub fn program(&self, name: &str, script: &str) {
        // A file that this process has open for writing could not be run by another test's child.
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

    pub fn environment(&self) -> Vec<(&'static str, String)> {
        let home = self.home().display().to_string();
        let usual = [
            (
                "PATH",
                format!("{home}/bin:{}", std::env::var("PATH").unwrap()),
            ),
            ("HOME", home.clone()),
            ("TMPDIR", home),
            ("USER", "operator".into()),
            ("LANG", "en_US.UTF-8".into()),
            ("TZ", "UTC".into()),
        ];
        usual.into_iter().chain(self.variables.clone()).collect()
    }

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

    #[track_caller]
    pub fn json(&self, args: &[&str]) -> Value {
        serde_json::from_str(&self.ok(&[args, &["--json"]].concat())).unwrap()
    }

    /// The exit status and the `kind` of a command that must fail.
    #[track_caller]
    pub fn fails(&self, args: &[&str]) -> (i32, String) {
        let ran = self.run(&[args, &["--json"]].concat());
        let error: Value = serde_json::from_str(ran.stderr.lines().last().unwrap_or_default())
            .unwrap_or_else(|_| panic!("{args:?}: {ran:?}"));
        assert!(error["error"]["hint"].is_string(), "no hint: {error}");
        (
            ran.code,
            error["error"]["kind"].as_str().unwrap().to_owned(),
        )
    }
}

impl Ran {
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

/// Polls until `holds`. The deadline only ends a test that has already failed.
#[track_caller]
pub fn until(what: &str, holds: impl FnMut() -> bool) {
    assert!(eventually(holds), "never happened: {what}");
}

/// Whether it holds within a minute.
pub fn eventually(mut holds: impl FnMut() -> bool) -> bool {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !holds() {
        if Instant::now() >= deadline {
            return false;
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    true
}

/// The commands that a help text lists, in its order. Only their lines have a lower-case word after two spaces.
pub fn commands_in(help: &str) -> Vec<&str> {
    let entries = help.lines().filter_map(|line| line.strip_prefix("  "));
    let commands = entries.filter(|entry| entry.starts_with(|c: char| c.is_ascii_lowercase()));
    commands
        .filter_map(|entry| entry.split_whitespace().next())
        .collect()
}
