//! A remote attempt looks like a local one.

use std::fs;

use crate::support::nats::{Nats, RemoteWorker};
use crate::support::queue::pick;
use crate::support::terminal::{Terminal, command, signal};
use crate::support::{BINARY, until};

#[test]
#[ignore = "needs nats-server"]
fn inputs_go_out_and_a_large_artifact_comes_back_whose_claims_are_checked_on_the_hub() {
    let nats = Nats::new();
    let script = "cat docs/big.bin docs/big.bin > $SOPHIE_ARTIFACTS/twice.bin; mkdir out; echo Made > out/note.md\n\
         page() { printf -- '---\\nstatus: done\\nartifacts: [out/note.md]\\ncost_usd: 0.25\\n---\\n'; \
         echo \"Refunds rose to $1 calls [$PWD/docs/메모.md:2].\"; }\n\
         await; if grep -q honest; then page $(grep -o '[0-9]*' docs/메모.md); else page 99; fi";
    let hub = nats.hub("");
    let workers = ["one", "two"].map(|name| nats.worker(name, script));
    let big: Vec<u8> = (0..3_000_000u32)
        .map(|n| (n.wrapping_mul(2_654_435_761) >> 24) as u8)
        .collect();
    hub.write("docs/big.bin", &big);
    hub.write("docs/메모.md", "# Calls\nRefunds rose to 41 calls.\n");
    for goal in ["honest", "boastful"] {
        hub.enqueue_body(
            goal,
            &format!("---\ninputs: [docs]\n---\n# Be {goal}\n"),
            &[],
        );
    }
    let run = hub.background(&["run", "--until-idle"], "events");
    for worker in &workers {
        worker.bench.until_lines("runs", 1);
    }
    for worker in &workers {
        worker.go();
    }
    assert_eq!(run.code(), Some(0));

    assert_eq!(
        hub.facts("honest", &["state", "gate", "cost_usd"]),
        "succeeded pass 0.25"
    );
    assert_eq!(hub.holds(), ["boastful.r1 mismatch"]);
    let made = hub.path("orchestration/tasks/honest.r1/artifacts");
    assert!(fs::read(made.join("twice.bin")).unwrap() == [&big[..], &big].concat());
    assert_eq!(
        fs::read_to_string(made.join("out/note.md")).unwrap(),
        "Made\n"
    );
    assert!(
        hub.read("orchestration/main/outbox/honest.r1-response.md")
            .contains("[docs/메모.md:2]")
    );
    nats.until_clean();
    for worker in &workers {
        until("its folder is gone", || {
            worker.bench.names(".sophie/taken").is_empty()
        });
    }
}

#[test]
#[ignore = "needs nats-server"]
fn a_task_is_built_on_a_worker_and_reviewed_on_the_hub() {
    let nats = Nats::new();
    let hub = nats.hub("");
    let bench = RemoteWorker::folder("");
    hub.write(
        "sophie.toml",
        hub.read("sophie.toml").replace("'mine'", "'extract'"),
    );
    hub.write(
        "registry.json",
        r#"{"agents": [{"name": "scout", "runner": "far", "reviewer": "grace"}]}"#,
    );
    hub.write(
        "notes.md",
        "# Support\n\nRefund calls rose to 41 in May.\nThe refund page opens on 2026-06-01.\n",
    );
    let _worker = bench.background(
        &["worker", "--nats", &nats.url(), "--runner", "extract"],
        "events",
    );
    let task = pick(
        &hub.json(&[
            "submit",
            "Summarise refund calls",
            "--to",
            "scout",
            "--input",
            "notes.md",
        ]),
        &["task_id"],
    );
    hub.drain();
    assert!(
        hub.columns("list", &["state"])
            .iter()
            .all(|state| state == "succeeded"),
        "{}",
        hub.ok(&["list"])
    );
    // Each of the two lines appears on the page and in the brief.
    assert!(
        hub.ok(&["report", &task]).contains("4 claims: 4 confirmed"),
        "{}",
        hub.ok(&["report", &task])
    );
}

#[test]
#[ignore = "needs nats-server"]
fn the_log_is_live_and_a_cancellation_ends_the_work() {
    let nats = Nats::new();
    let hub = nats.hub("");
    let worker = nats.worker("gpu", "echo Half way >&2; await");
    hub.enqueue("a");
    let _dispatcher = hub.dispatcher();
    until("the log has come", || hub.ok(&["log", "a"]) == "Half way\n");
    hub.enqueue("b");
    until("the second is on offer", || {
        nats.message_count("SOPHIE_OFFERS") == 1
    });
    assert_eq!(
        hub.columns("list", &["state", "worker"]),
        ["queued null", "running gpu"]
    );

    hub.ok(&["cancel", "b"]);
    hub.ok(&["cancel", "a"]);
    assert_eq!(
        [
            hub.facts("a", &["cause", "signal"]),
            hub.facts("b", &["cause"])
        ],
        ["cancelled 15", "cancelled"]
    );
    assert!(!worker.bench.is_alive("pid"));
    nats.until_clean();
    assert_eq!(worker.runs(), ["a.r1"]);
}

#[test]
#[ignore = "needs nats-server"]
fn the_hubs_time_limit_holds_and_the_answer_and_the_exit_stay_two_facts() {
    let nats = Nats::new();
    let script = "grep -q slow && await; echo status: done; kill -ABRT $$";
    let hub = nats.hub("timeout = '2s'");
    let _worker = nats.worker("gpu", script);
    hub.enqueue("slow");
    hub.enqueue("quick");
    hub.drain();
    assert_eq!(
        hub.columns("list", &["state", "cause", "signal"]),
        ["failed timeout 15", "succeeded null 6"]
    );
}

#[test]
#[ignore = "needs nats-server"]
fn remote_work_takes_no_slot_of_the_hub_and_a_pause_takes_an_offer_back() {
    let nats = Nats::new();
    let hub = nats.hub("[dispatch]\nslots = 1");
    let _dispatcher = hub.dispatcher();
    for goal in ["a", "b", "c"] {
        hub.enqueue(goal);
    }
    until("all are on offer", || {
        nats.message_count("SOPHIE_OFFERS") == 3
    });
    hub.ok(&["pause"]);
    nats.until_clean();

    let worker = RemoteWorker::start(
        RemoteWorker::folder("await; echo Fine"),
        &["--nats", &nats.url(), "--slots", "3"],
    );
    hub.ok(&["resume"]);
    worker.bench.until_lines("runs", 3);
    signal(worker.process.0.id(), rustix::process::Signal::TERM);
    worker.until_event("finishing");
    worker.go();
    assert_eq!(worker.process.code(), Some(0));
    for id in ["a.r1", "b.r1", "c.r1"] {
        hub.until_state(id, "succeeded");
    }
    assert_eq!(hub.run(&["workers"]).code, 1);
}

#[test]
#[ignore = "needs nats-server"]
fn the_console_shows_each_worker_and_says_when_there_is_none() {
    let nats = Nats::new();
    let hub = nats.hub("");
    hub.ok(&["trust"]);
    hub.enqueue("a");
    let mut console = Terminal::start(command(&[BINARY], &hub.root, &hub.environment()), (160, 48));
    console
        .sees("1 warning")
        .send("3")
        .sees("No worker serves the runner far");

    let worker = nats.worker("gpu-box", "await");
    console.sees("1/1").sees("ago").loses("No worker serves");
    let row = console
        .text()
        .lines()
        .find(|line| line.contains("1/1"))
        .unwrap()
        .to_owned();
    assert!(
        ["gpu-box", "far", "a.r1"]
            .iter()
            .all(|cell| row.contains(cell)),
        "{row}"
    );
    assert_eq!(
        pick(
            &hub.json(&["workers"]),
            &["0/runner", "0/workers/0/name", "0/workers/0/running/0"]
        ),
        "far gpu-box a.r1"
    );

    drop(worker);
    console
        .sees("silent for")
        .sees("No worker serves the runner far");
    hub.ok(&["cancel", "a"]);
    console.quit();
}

#[test]
#[ignore = "needs nats-server"]
fn a_spent_budget_leaves_no_row_of_offers_to_run() {
    let nats = Nats::new();
    let hub = nats.hub("[budget]\nday_usd = 0.5");
    let worker = nats.worker(
        "gpu",
        "sleep 0.5; printf -- '---\\ncost_usd: 0.60\\n---\\nFine\\n'",
    );
    for number in 0..8 {
        hub.enqueue(&format!("g{number}"));
    }
    hub.drain();
    // The next offer may also be taken while the hub still reads what the last one has cost.
    assert!(
        worker.runs().len() <= 4 && hub.reasons().contains("of $0.50"),
        "{:?}",
        worker.runs()
    );
}
