//! The hub, the server and a worker, each killed in the middle of a run.

use std::fs;

use rustix::process::Signal;

use crate::support::nats::{Nats, RemoteWorker};
use crate::support::queue::{Background, pick};
use crate::support::terminal::signal;
use crate::support::{Bench, until};

/// A worker script that waits for `go`, then hands in 5 MB and keeps a copy in its own folder.
const MAKE_LARGE_FILE: &str = "echo Begun >&2; await; head -c 5000000 /dev/urandom | tee $H/made > $SOPHIE_ARTIFACTS/made; echo Fine";

/// Returns a hub, two workers that are each in the middle of an attempt, and the hub's dispatcher.
fn two_busy_workers(nats: &Nats, settings: &str) -> (Bench, [RemoteWorker; 2], Background) {
    let hub = nats.hub(settings);
    let workers = ["one", "two"].map(|name| nats.worker(name, MAKE_LARGE_FILE));
    hub.enqueue("a");
    hub.enqueue("b");
    let dispatcher = hub.dispatcher();
    for id in ["a", "b"] {
        until("it has begun", || hub.ok(&["log", id]) == "Begun\n");
    }
    (hub, workers, dispatcher)
}

/// Kills the dispatcher and its supervisors, which are its children.
fn kill_hub(dispatcher: Background) {
    let pid = dispatcher.0.id();
    signal(pid, Signal::STOP);
    let threads = fs::read_dir(format!("/proc/{pid}/task")).unwrap().flatten();
    let children: String = threads
        .map(|thread| fs::read_to_string(thread.path().join("children")).unwrap())
        .collect();
    assert!(!children.is_empty());
    for child in children.split_whitespace() {
        signal(child.parse().unwrap(), Signal::KILL);
    }
}

/// Checks that the worker's first attempt succeeds, and that the hub has its whole file and log.
#[track_caller]
fn assert_delivered(hub: &Bench, worker: &RemoteWorker) {
    let id = &worker.runs()[0];
    hub.until_state(id, "succeeded");
    let made = fs::read(hub.path(&format!("orchestration/tasks/{id}/artifacts/made"))).unwrap();
    assert!(made.len() == 5_000_000 && made == fs::read(worker.bench.path("made")).unwrap());
    assert_eq!(hub.ok(&["log", id]), "Begun\nFine\n");
}

/// The request ids that any of the workers has started, sorted.
fn all_runs(workers: &[RemoteWorker]) -> Vec<String> {
    let mut runs: Vec<_> = workers.iter().flat_map(RemoteWorker::runs).collect();
    runs.sort();
    runs
}

#[test]
#[ignore = "needs nats-server"]
fn a_hub_that_is_killed_takes_up_what_ran_on_and_what_finished_meanwhile() {
    let nats = Nats::new();
    let (hub, workers, dispatcher) = two_busy_workers(&nats, "");
    hub.enqueue("c");
    until("the third is on offer", || {
        nats.message_count("SOPHIE_OFFERS") == 1
    });
    kill_hub(dispatcher);
    // The hub keeps what it has received, even if the server no longer has it.
    let log = format!("orchestration/tasks/{}/output.log", workers[0].runs()[0]);
    let heard = fs::File::open(hub.path(&log)).unwrap();
    workers[0].go();
    workers[0].until_event("delivered");
    assert_eq!(
        hub.columns("list", &["state"]),
        ["queued", "running", "running"]
    );
    assert_eq!(hub.holds(), [""; 0]);

    hub.ok(&["pause"]);
    let _dispatcher = hub.dispatcher();
    assert_delivered(&hub, &workers[0]);
    assert_eq!(std::io::read_to_string(heard).unwrap(), "Begun\nFine\n");
    hub.ok(&["resume"]);
    hub.until_state("c.r1", "succeeded");
    workers[1].go();
    assert_delivered(&hub, &workers[1]);
    assert_eq!(all_runs(&workers), ["a.r1", "b.r1", "c.r1"]);
    nats.until_clean();
}

#[test]
#[ignore = "needs nats-server"]
fn a_server_that_is_killed_loses_nothing_however_long_it_is_away() {
    let mut nats = Nats::new();
    let (hub, workers, _dispatcher) = two_busy_workers(&nats, "lost_after = '5s'");
    hub.enqueue("c");
    until("the third is on offer", || {
        nats.message_count("SOPHIE_OFFERS") == 1
    });
    nats.kill();
    workers[0].go();
    std::thread::sleep(std::time::Duration::from_secs(7));
    assert_eq!(hub.holds(), [""; 0]);
    assert_eq!(hub.run(&["workers"]).code, 1);

    nats.start();
    hub.until_state("c.r1", "succeeded");
    workers[1].go();
    assert_delivered(&hub, &workers[1]);
    hub.until_state(&workers[0].runs()[0], "succeeded");
    assert_eq!(all_runs(&workers), ["a.r1", "b.r1", "c.r1"]);
    nats.until_clean();
}

#[test]
#[ignore = "needs nats-server"]
fn a_worker_that_is_killed_makes_a_hold_and_no_other_runs_its_attempt() {
    let nats = Nats::new();
    let (hub, mut workers, _dispatcher) = two_busy_workers(&nats, "lost_after = '5s'");
    let lost = workers[0].runs().remove(0);
    workers[0].process.0.kill().unwrap();
    workers[1].go();
    assert_delivered(&hub, &workers[1]);
    hub.until_state(&lost, "failed");
    assert_eq!(
        hub.facts(&lost, &["cause", "error"]),
        "lost The worker one has said nothing for 5 seconds"
    );
    assert_eq!(hub.holds(), [format!("{lost} stop")]);
    assert!(!workers[0].bench.is_alive("pid"));
    nats.until_clean();
    assert_eq!(all_runs(&workers), ["a.r1", "b.r1"]);

    hub.ok(&["retry", &lost]);
    hub.until_state(&lost.replace("r1", "r2"), "succeeded");
}

#[test]
#[ignore = "needs nats-server"]
fn a_result_that_comes_late_changes_nothing_and_is_cleared() {
    let nats = Nats::new();
    let hub = nats.hub("lost_after = '2s'");
    let worker = nats.worker("slow", MAKE_LARGE_FILE);
    hub.enqueue("a");
    let _dispatcher = hub.dispatcher();
    worker.bench.until_lines("runs", 1);
    signal(worker.process.0.id(), Signal::STOP);
    worker.go();
    hub.until_state("a.r1", "failed");
    nats.until_clean();
    let settled = hub.read("orchestration/tasks/a.r1/state.json");

    signal(worker.process.0.id(), Signal::CONT);
    worker.until_event("late");
    nats.until_clean();
    assert_eq!(hub.read("orchestration/tasks/a.r1/state.json"), settled);
    assert_eq!(
        [
            hub.names("orchestration/tasks/a.r1/artifacts"),
            hub.names("orchestration/main/outbox")
        ],
        [[""; 0]; 2]
    );
}

#[test]
#[ignore = "needs nats-server"]
fn a_cancellation_reaches_the_worker_with_no_hub_running() {
    let nats = Nats::new();
    let (hub, workers, dispatcher) = two_busy_workers(&nats, "");
    kill_hub(dispatcher);
    let id = workers[0].runs().remove(0);
    hub.ok(&["cancel", &id]);
    assert_eq!(hub.facts(&id, &["cause", "signal"]), "cancelled 15");
    assert_eq!(
        [0, 1].map(|at| workers[at].bench.is_alive("pid")),
        [false, true]
    );
}

#[test]
#[ignore = "needs nats-server"]
fn many_workers_and_two_dispatchers_start_each_attempt_once() {
    let nats = Nats::new();
    let hub = nats.hub("");
    let workers = [(); 3].map(|()| {
        RemoteWorker::start(
            RemoteWorker::folder("echo Fine"),
            &["--nats", &nats.url(), "--slots", "3"],
        )
    });
    let ids: Vec<_> = (10..40)
        .map(|number| pick(&hub.enqueue(&format!("g{number}")), &["request_id"]))
        .collect();
    let _other = hub.dispatcher();
    hub.drain();
    for id in &ids {
        hub.until_state(id, "succeeded");
    }
    assert_eq!(all_runs(&workers), ids);
    nats.until_clean();
}

#[test]
#[ignore = "needs nats-server"]
fn a_request_waits_for_a_server_that_is_down_and_the_reason_is_given() {
    let mut nats = Nats::new();
    let hub = nats.hub("");
    nats.kill();
    hub.enqueue("a");
    let ran = hub.run(&["run", "--until-idle"]);
    assert!(
        ran.code == 2 && ran.stderr.contains("nats-server -js"),
        "{ran:?}"
    );
    assert_eq!(hub.facts("a", &["state"]), "queued");

    nats.start();
    let _worker = nats.worker("gpu", "echo Fine");
    hub.drain();
    assert_eq!(hub.facts("a", &["state"]), "succeeded");
}

#[test]
#[ignore = "needs nats-server"]
fn a_delivery_that_the_server_has_no_room_for_is_held_kept_on_the_worker_and_blocks_nothing() {
    let nats = Nats::new();
    let hub = nats.hub("");
    let worker = nats.worker(
        "gpu",
        &format!("[ $SOPHIE_REQUEST_ID = b.r1 ] && exec echo Small; {MAKE_LARGE_FILE}"),
    );
    tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .unwrap()
        .block_on(async {
            let server = async_nats::jetstream::new(async_nats::connect(nats.url()).await.unwrap());
            let mut limits = server
                .get_stream("OBJ_SOPHIE_FILES")
                .await
                .unwrap()
                .cached_info()
                .config
                .clone();
            limits.max_bytes = 3_000_000;
            server.update_stream(limits).await.unwrap();
        });
    worker.go();
    hub.enqueue("a");
    hub.drain();
    let error = hub.facts("a", &["cause", "error"]);
    let kept = error
        .split("The artifacts are in ")
        .nth(1)
        .expect(&error)
        .trim_end_matches(" on the worker");
    assert!(
        error.starts_with("too_large ")
            && fs::metadata(format!("{kept}/made")).unwrap().len() == 5_000_000,
        "{error}"
    );
    nats.until_clean();
    hub.enqueue("b");
    hub.drain();
    assert_eq!(hub.facts("b", &["state"]), "succeeded");
}

#[test]
#[ignore = "needs nats-server"]
fn a_server_that_comes_back_empty_makes_a_hold_of_what_ran_and_serves_the_next() {
    let mut nats = Nats::new();
    let (hub, workers, _dispatcher) = two_busy_workers(&nats, "lost_after = '3s'");
    nats.kill();
    fs::remove_dir_all(nats.bench.path("store")).unwrap();
    nats.start();
    until("both are held", || hub.holds().len() == 2);
    for worker in &workers {
        worker.go();
    }
    hub.enqueue("c");
    hub.until_state("c.r1", "succeeded");
    assert_eq!(all_runs(&workers), ["a.r1", "b.r1", "c.r1"]);
}

#[test]
#[ignore = "needs nats-server"]
fn a_new_dispatcher_leaves_an_offer_to_the_supervisor_that_has_it() {
    let nats = Nats::new();
    let hub = nats.hub("");
    hub.enqueue("a");
    let first = hub.dispatcher();
    until("it is on offer", || {
        nats.message_count("SOPHIE_OFFERS") == 1
    });
    drop(first);
    let second = hub.dispatcher();
    hub.enqueue("b");
    until("the next is on offer", || {
        nats.message_count("SOPHIE_OFFERS") == 2
    });
    std::thread::sleep(std::time::Duration::from_millis(300));
    // Field 11 counts the page faults of reaped children, so 0 means that none has ended.
    let stat = fs::read_to_string(format!("/proc/{}/stat", second.0.id())).unwrap();
    assert_eq!(stat.split(' ').nth(10), Some("0"));
    let _worker = nats.worker("gpu", "echo Fine");
    for id in ["a.r1", "b.r1"] {
        hub.until_state(id, "succeeded");
    }
}
