//! `SOPHIE_LOG`.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;

use crate::support::Bench;

fn log_file(bench: &Bench) -> PathBuf {
    if cfg!(target_os = "macos") {
        bench
            .home()
            .join("Library/Application Support/sophie/sophie.log")
    } else {
        bench.home().join(".local/state/sophie/sophie.log")
    }
}

fn workspace_with_log_level(level: &str) -> Bench {
    let mut bench = Bench::new();
    bench.ok(&["init", "--no-agents"]);
    bench.variables.push(("SOPHIE_LOG", level.to_owned()));
    bench
}

#[test]
fn no_log_is_written_unless_it_is_asked_for() {
    for level in ["", "off"] {
        let bench = workspace_with_log_level(level);
        bench.ok(&["list"]);
        assert!(!log_file(&bench).exists());
    }
}

#[test]
fn the_log_follows_an_attempt_through_its_processes_and_holds_none_of_its_text() {
    let bench = workspace_with_log_level("TRACE");
    bench.write(
        "sophie.toml",
        "[dispatch]\nlanes = [\"main\"]\nrunner = \"echo\"\n[runners.echo]\ncommand = [\"cat\"]\n",
    );
    bench.write("body.md", "# Greeting\n\nThe password is swordfish.\n");
    bench.ok(&[
        "register", "--goal", "greet", "--body", "body.md", "--to", "nora",
    ]);
    bench.ok(&["run", "--until-idle"]);

    let log = fs::read_to_string(log_file(&bench)).unwrap();
    for module in ["sophie::engine", "sophie::run"] {
        let names_the_attempt = |line: &str| line.contains(module) && line.contains("greet.r1");
        assert!(log.lines().any(names_the_attempt), "{module}: {log}");
    }
    assert!(!log.contains("swordfish"), "{log}");
    let mode = fs::metadata(log_file(&bench)).unwrap().permissions().mode();
    assert_eq!(mode & 0o777, 0o600);
}

#[test]
fn a_failure_is_logged_with_the_system_error_behind_it() {
    let bench = workspace_with_log_level("error");
    assert_eq!(bench.fails(&["-C", "nowhere", "list"]), (2, "io".into()));
    let log = fs::read_to_string(log_file(&bench)).unwrap();
    assert!(log.contains("NotFound"), "{log}");
}

#[test]
fn a_value_that_is_no_level_gives_a_warning_and_the_command_still_runs() {
    let bench = workspace_with_log_level("loud");
    let ran = bench.run(&["list", "--json"]);
    assert_eq!((ran.code, ran.stdout.trim()), (0, "[]"));
    assert!(ran.stderr.contains(r#""kind":"log_level""#), "{ran:?}");
}
