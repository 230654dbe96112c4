//! One slow command or one dead thread never leaves the other work standing still.

use crate::support::queue::{ASKS, WAIT};
use crate::support::{Bench, until};

#[test]
fn tasks_go_on_while_the_wiki_command_hangs_for_others() {
    let bench = Bench::hub_with("[wiki]\ncommand = ['sh', 'wiki.sh']\ntimeout = '1h'");
    bench.write("wiki.sh", format!("echo called >> calls; {WAIT}; echo []"));
    // The dispatcher files each of these tasks in the wiki when it is held.
    bench.says("a", "status: blocked");
    bench.write("plan.yaml", "- {id: a, agent: scout}");
    bench.write("contract.yaml", "omw_expected_paths: [wiki/work/logs]");
    for topic in ["pears", "apples", "quinces", "dates", "melons"] {
        bench.submit(&[
            &format!("Count {topic}"),
            "--plan",
            "plan.yaml",
            "--contract",
            "contract.yaml",
        ]);
    }
    let _dispatcher = bench.dispatcher();
    bench.until_lines("calls", 5);
    let question = bench.submit(&["What is a tomato?", "--to", "scout"]);
    until("the question is answered", || {
        bench.progress(&question) == "done"
    });
    bench.write("go", "");
}

#[test]
fn a_decision_is_applied_while_a_lanes_command_hangs_for_another() {
    let bench = Bench::working("");
    let lane = "[lanes.glm]\non_decision = ['sh', 'on_decision.sh']\ntimeout = '1h'\n";
    for id in ["a", "b"] {
        bench.foreign(id, "succeeded", ASKS);
        bench.decided(id, "2020-01-01T00:00:00Z");
    }
    bench.write("sophie.toml", bench.read("sophie.toml") + lane);
    bench.write("on_decision.sh", format!("echo called >> calls; {WAIT}"));
    let _dispatcher = bench.dispatcher();
    bench.until_lines("calls", 2);
    bench.write("go", "");
}

#[test]
#[ignore = "a long run"]
fn a_large_answer_reaches_its_approval() {
    let bench = Bench::hub();
    bench.script("scout", "yes item | head -c 100000");
    let task = bench.task(&["Count the pears", "--to", "scout", "--action", "publish"]);
    assert_eq!(bench.holds(), [format!("{task}.result.r1 approval")]);
}

#[test]
fn a_panic_in_a_helper_thread_ends_the_dispatcher() {
    let mut bench = Bench::hub();
    bench.submit(&["Count the pears", "--to", "scout"]);
    // The loop's own thread writes nothing here, so the first write is a helper's.
    bench.variables.push(("SOPHIE_TEST_PANIC_AT", "1".into()));
    assert_eq!(bench.dispatcher().code(), Some(101));
}
