//! Sophie locks a file that is open for writing, because NFS gives an exclusive lock on no other.
#![cfg(target_os = "linux")]

use crate::support::Bench;
use crate::support::queue::ASKS;

#[test]
fn a_decision_is_locked_through_a_file_that_is_open_for_writing() {
    let bench = Bench::new();
    bench.write(
        "sophie.toml",
        "[lanes.glm]\non_decision = ['sh', 'look.sh']",
    );
    // The mode of each link in /proc says how its file was opened.
    bench.write(
        "look.sh",
        "ls -l /proc/$PPID/fd | grep decisions/a.1.json > opened",
    );
    bench.foreign("a", "succeeded", ASKS);
    bench.ok(&["approve", "a"]);
    assert!(
        bench.read("opened").starts_with("lrw"),
        "{}",
        bench.read("opened")
    );
}
