//! Runs the `sh` blocks of each page, in order, in the demo's workspace.

use std::os::unix::fs::symlink;
use std::process::Command;

use super::{blocks, pages};
use crate::support::queue::{Background, pick};
use crate::support::terminal::{Terminal, command};
use crate::support::{BINARY, Bench, Ran, until};

/// A line that starts with one of these belongs to another program, and is not run.
const OTHER_PROGRAMS: [&str; 9] = [
    "cargo",
    ".ci/",
    "docs/",
    "pipx",
    "omw",
    "claude",
    "systemctl",
    "loginctl",
    "launchctl",
];
/// The blocks of these pages need more than the demo, and have tests of their own.
const SKIPPED_PAGES: [&str; 2] = ["remote.md", "security.md"];

/// The demo's workspace after its queue has run, with `sophie` on the PATH.
fn demo() -> Bench {
    let bench = Bench::new();
    bench.ok(&["demo", "."]);
    bench.write(
        "sophie.toml",
        bench.read("sophie.toml").replace("\"1s\"", "\"0\""),
    );
    bench.drain();
    bench.program("deploy", "");
    symlink(BINARY, bench.home().join("bin/sophie")).unwrap();
    // The pages assume that the reader has these files.
    symlink(bench.home().join("bin/deploy"), bench.path("deploy.sh")).unwrap();
    symlink(super::project().join("contrib"), bench.path("contrib")).unwrap();
    bench
}

/// Runs a script and checks how it ends. A console is opened and quit, and a `--wait` is approved.
/// A `cd` lasts from one call to the next.
fn run_script(bench: &Bench, script: &str) {
    let line = script.split(" # ").next().unwrap().trim();
    let whole = format!("cd \"$(cat ~/here 2>/dev/null || pwd)\"\n{script}\npwd > ~/here");
    let mut shell = Command::new("sh");
    shell
        .args(["-ec", &whole])
        .current_dir(&bench.root)
        .env_clear()
        .envs(bench.environment());
    if line == "sophie"
        || line.starts_with("sophie demo")
        || (line.starts_with("sophie -") && line.split(' ').count() == 3)
    {
        let mut console = Terminal::start(
            command(&["sh", "-ec", &whole], &bench.root, &bench.environment()),
            (80, 24),
        );
        console.until("the queue is read", |output| {
            output
                .text()
                .lines()
                .next()
                .is_some_and(|header| header.contains(" · "))
        });
        console.quit();
    } else if line.contains("--wait") {
        let waiting = Background(shell.spawn().unwrap());
        let asked = || {
            bench
                .columns("pending", &["id"])
                .into_iter()
                .find(|id| id.starts_with("ask-"))
        };
        until("it asks", || asked().is_some());
        bench.ok(&["approve", &asked().unwrap()]);
        assert_eq!(waiting.code(), Some(0), "{script}");
    } else {
        let ran = Ran::of(&mut shell);
        assert_eq!(
            ran.code,
            i32::from(script.contains("exits 1")),
            "{script}: {ran:?}"
        );
    }
}

/// Runs a block as a worker if it starts with `#!`, whole if it is one script, or else line by
/// line.
fn run_block(bench: &Bench, block: &str) {
    if block.starts_with("#!") {
        bench.write("shown.sh", block);
        bench.write(
            "sophie.toml",
            bench.read("sophie.toml") + "[runners.shown]\ncommand = ['sh', 'shown.sh']\n",
        );
        bench.write(
            "registry.json",
            r#"{"agents": [{"name": "mine", "runner": "shown"}]}"#,
        );
        let id = pick(
            &bench.enqueue_body("shown", "# Count\n", &["--to", "mine"]),
            &["request_id"],
        );
        bench.drain();
        assert_eq!(bench.facts(&id, &["state"]), "succeeded");
    } else if block.contains("<<") || block.starts_with("set -e") {
        run_script(bench, block);
    } else {
        for line in block
            .lines()
            .filter(|line| !OTHER_PROGRAMS.iter().any(|other| line.starts_with(other)))
        {
            run_script(bench, line);
        }
    }
}

#[test]
#[ignore = "a long run"]
fn the_commands_in_the_docs_do_what_they_say() {
    let has_any = |text: &str| {
        blocks(text, "sh").any(|block| block.contains("sophie") || block.contains("SOPHIE"))
    };
    for (_, text) in pages().iter().filter(|(path, text)| {
        has_any(text) && !SKIPPED_PAGES.iter().any(|name| path.ends_with(name))
    }) {
        let bench = demo();
        if text.contains("sophie profile import") {
            bench.write(
                "../.hermes/profiles/scout/SOUL.md",
                "You find things out.\n",
            );
        }
        for block in blocks(text, "sh") {
            run_block(&bench, block);
        }
    }
}

#[test]
#[ignore = "needs ssh-keygen"]
fn the_commands_for_signing_do_what_they_say() {
    let mut bench = demo();
    let shown: Vec<_> = blocks(include_str!("../../../docs/security.md"), "sh").collect();
    bench.write("../.ssh/config", "");
    run_block(&bench, &shown[0].replace("-t ed25519", "-t ed25519 -N ''"));
    bench.write(
        "allowed_signers",
        bench.read("../.config/sophie/allowed_signers"),
    );
    let workspace = pick(&bench.json(&["signing", "status"]), &["workspace_id"]);
    bench
        .variables
        .extend([("WORKSPACE", workspace), ("REQUEST", "workshop.r2".into())]);
    bench.ok(&["approve", "workshop"]);
    for block in &shown[1..] {
        run_block(&bench, block);
        let _ = std::fs::remove_file(bench.home().join("here"));
    }
}
