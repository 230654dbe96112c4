//! A worker ends with its supervisor, whatever it has done to hide.
#![cfg(target_os = "linux")]

use crate::support::{Bench, until};

#[test]
fn a_worker_with_no_environment_is_ended_when_its_supervisor_is_killed() {
    for start in [
        "exec env -i /bin/sh hidden.sh",
        "env -i setsid -f /bin/sh hidden.sh <&- >&- 2>&-; exec sleep 600",
    ] {
        let bench = Bench::working(&format!("echo $PPID > supervisor; {start}"));
        bench.write(
            "hidden.sh",
            "echo $$ > pid; while [ -e worker.sh ]; do sleep 0.05; done",
        );
        bench.enqueue("a");
        let _dispatcher = bench.dispatcher();
        bench.until_lines("pid", 1);
        bench.shell("kill -9 $(cat supervisor)");
        bench.until_state("a.r1", "failed");
        until("the worker has ended", || !bench.is_alive("pid"));
    }
}

#[test]
fn the_worker_of_another_attempt_is_left_alone() {
    let bench = Bench::working("echo $PPID > $SOPHIE_REQUEST_ID; exec env -i /bin/sh hidden.sh");
    bench.write(
        "hidden.sh",
        "echo started >> started; while [ ! -e go ] && [ -e worker.sh ]; do sleep 0.05; done; echo Fine",
    );
    bench.enqueue("a");
    bench.enqueue("b");
    let _dispatcher = bench.dispatcher();
    bench.until_lines("started", 2);
    bench.shell("kill -9 $(cat a.r1)");
    bench.until_state("a.r1", "failed");
    bench.write("go", "");
    bench.until_state("b.r1", "succeeded");
}
