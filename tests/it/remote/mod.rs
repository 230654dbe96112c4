//! Tests of remote work: a hub, its workers and a real `nats-server`, each in a folder of its own.

mod access;
mod faults;
mod limits;
mod work;

use crate::support::Bench;

#[test]
fn settings_that_would_send_a_command_or_name_no_server_are_refused() {
    for (runner, said) in [
        (
            "nats = 'nats://127.0.0.1:1'\ncommand = ['sh']",
            "worker's own sophie.toml",
        ),
        (
            "nats = 'nats://127.0.0.1:1'\nargs = ['-x']",
            "worker's own sophie.toml",
        ),
        ("remote_runner = 'mine'", "no server"),
    ] {
        let hub = Bench::new();
        hub.write("sophie.toml", format!("[runners.far]\n{runner}\n"));
        hub.enqueue("a");
        hub.drain();
        let facts = hub.facts("a", &["cause", "error"]);
        assert!(
            facts.starts_with("refused ") && facts.contains(said),
            "{facts}"
        );
    }
}

#[test]
fn a_bad_address_is_named_without_its_password() {
    let hub = Bench::working("");
    let by_flag = hub.run(&[
        "worker",
        "--runner",
        "mine",
        "--nats",
        "http://me:hunter2@hub",
    ]);
    hub.write(
        "sophie.toml",
        "[runners.far]\nnats = 'http://me:hunter2@hub'\n",
    );
    for ran in [by_flag, hub.run(&["workers"])] {
        assert!(
            ran.code == 2 && ran.stderr.contains("address of one NATS server"),
            "{ran:?}"
        );
        assert!(!ran.stderr.contains("hunter2"), "{ran:?}");
    }
}

#[test]
fn a_worker_needs_a_runner_of_its_own_and_one_machine_needs_no_server() {
    let bench = Bench::working("");
    let worker =
        |runner| bench.refusal(&["worker", "--nats", "nats://127.0.0.1:1", "--runner", runner]);
    assert_eq!(
        [worker("other"), worker("manual")],
        ["2 unknown_runner", "2 not_servable"]
    );
    assert_eq!(bench.ok(&["workers", "--json"]), "[]\n");
}

#[test]
#[ignore = "needs nats-server"]
fn the_manuals_set_up_works() {
    let nats = crate::support::nats::Nats::new();
    let page = include_str!("../../../docs/remote.md").replace("nats://hub:4222", &nats.url());
    let hub = Bench::new();
    let far = crate::support::nats::RemoteWorker::folder("echo Fine");
    for (bench, block) in [&hub, &far]
        .into_iter()
        .zip(crate::docs::blocks(&page, "toml"))
    {
        bench.write("sophie.toml", block);
    }
    let line = crate::docs::blocks(&page, "sh")
        .find(|block| block.starts_with("sophie"))
        .unwrap();
    let _worker = far.background(
        &line.split_whitespace().skip(1).collect::<Vec<_>>(),
        "events",
    );
    hub.enqueue("a");
    hub.drain();
    assert_eq!(hub.facts("a", &["state", "runner"]), "succeeded gpu-box");
    assert_eq!(hub.columns("workers", &["workers/0/slots"]), ["2"]);
}
