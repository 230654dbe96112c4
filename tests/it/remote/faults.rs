//! The hub, the server and a worker, each killed in the middle of a run.

use std::fs;

use rustix::process::Signal;

use crate::support::nats::{Far, Nats};
use crate::support::queue::{Background, pick};
use crate::support::terminal::signal;
use crate::support::{Bench, until};

const MAKES: &str = "echo Begun >&2; await; head -c 5000000 /dev/urandom | tee $H/made > $SOPHIE_ARTIFACTS/made; echo Fine";

/// Two workers, each in the middle of one attempt.
fn busy(nats: &Nats, settings: &str) -> (Bench, [Far; 2], Background) {
    let (hub, workers) = (
        nats.hub(settings),
        ["one", "two"].map(|name| nats.worker(name, MAKES)),
    );
    hub.enqueue("a");
    hub.enqueue("b");
    let dispatcher = hub.dispatcher();
    ["a", "b"]
        .iter()
        .for_each(|id| until("it has begun", || hub.ok(&["log", id]) == "Begun\n"));
    (hub, workers, dispatcher)
}

/// The supervisors are the dispatcher's children.
fn kill_hub(dispatcher: Background) {
    let pid = dispatcher.0.id();
    signal(pid, Signal::STOP);
    let threads = fs::read_dir(format!("/proc/{pid}/task")).unwrap().flatten();
    let children: String = threads
        .map(|thread| fs::read_to_string(thread.path().join("children")).unwrap())
        .collect();
    assert!(!children.is_empty());
    children
        .split_whitespace()
        .for_each(|child| signal(child.parse().unwrap(), Signal::KILL));
}

#[track_caller]
fn assert_delivered(hub: &Bench, worker: &Far) {
    let id = &worker.runs()[0];
    hub.until_state(id, "succeeded");
    let made = fs::read(hub.path(&format!("orchestration/tasks/{id}/artifacts/made"))).unwrap();
    assert!(made.len() == 5_000_000 && made == fs::read(worker.bench.path("made")).unwrap());
    assert_eq!(hub.ok(&["log", id]), "Begun\nFine\n");
}

fn all_runs(workers: &[Far]) -> Vec<String> {
    let mut runs: Vec<_> = workers.iter().flat_map(Far::runs).collect();
    runs.sort();
    runs
}

#[test]
#[ignore = "needs nats-server"]
fn a_hub_that_is_killed_takes_up_what_ran_on_and_what_finished_meanwhile() {
    let nats = Nats::new();
    let (hub, workers, dispatcher) = busy(&nats, "");
    hub.enqueue("c");
    until("the third is on offer", || nats.held("SOPHIE_OFFERS") == 1);
    kill_hub(dispatcher);
    // What the hub has heard stays, though the server may keep it no longer.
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
    let (hub, workers, _dispatcher) = busy(&nats, "lost_after = '5s'");
    hub.enqueue("c");
    until("the third is on offer", || nats.held("SOPHIE_OFFERS") == 1);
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
    let (hub, mut workers, _dispatcher) = busy(&nats, "lost_after = '5s'");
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
    let (hub, worker) = (nats.hub("lost_after = '2s'"), nats.worker("slow", MAKES));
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
    let (hub, workers, dispatcher) = busy(&nats, "");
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
        Far::start(
            Far::folder("echo Fine"),
            &["--nats", &nats.url(), "--slots", "3"],
        )
    });
    let ids: Vec<_> = (10..40)
        .map(|number| pick(&hub.enqueue(&format!("g{number}")), &["request_id"]))
        .collect();
    let _other = hub.dispatcher();
    hub.drain();
    ids.iter().for_each(|id| hub.until_state(id, "succeeded"));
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
    let (hub, worker) = (
        nats.hub(""),
        nats.worker(
            "gpu",
            &format!("[ $SOPHIE_REQUEST_ID = b.r1 ] && exec echo Small; {MAKES}"),
        ),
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
    let (hub, workers, _dispatcher) = busy(&nats, "lost_after = '3s'");
    nats.kill();
    fs::remove_dir_all(nats.bench.path("store")).unwrap();
    nats.start();
    until("both are held", || hub.holds().len() == 2);
    workers.iter().for_each(Far::go);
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
    until("it is on offer", || nats.held("SOPHIE_OFFERS") == 1);
    drop(first);
    let second = hub.dispatcher();
    hub.enqueue("b");
    until("the next is on offer", || nats.held("SOPHIE_OFFERS") == 2);
    std::thread::sleep(std::time::Duration::from_millis(300));
    // The page faults of the children that it has reaped.
    let stat = fs::read_to_string(format!("/proc/{}/stat", second.0.id())).unwrap();
    assert_eq!(stat.split(' ').nth(10), Some("0"));
    let _worker = nats.worker("gpu", "echo Fine");
    ["a.r1", "b.r1"]
        .iter()
        .for_each(|id| hub.until_state(id, "succeeded"));
}
