//! Logins and TLS, and what the hub and a worker are kept from doing to each other.

use std::process::Command;

use crate::support::nats::{Nats, RemoteWorker};
use crate::support::{Bench, Ran};

/// The server's settings, as the manual gives them.
fn documented_server_settings() -> &'static str {
    include_str!("../../../docs/remote.md")
        .split("```conf\n")
        .nth(1)
        .unwrap()
        .split("```")
        .next()
        .unwrap()
}

/// A folder with a certificate authority, and its certificates for the server and for a client.
fn folder_with_certificates() -> Bench {
    let bench = Bench::new();
    let script =
        "new='openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2'
        $new -subj /CN=ca -keyout ca.key -out ca.pem
        for name in server client; do
            $new -subj /CN=$name -keyout $name.key -out $name.pem -CA ca.pem -CAkey ca.key \
                -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE
        done";
    let ran = Ran::of(
        Command::new("sh")
            .args(["-ec", script])
            .current_dir(&bench.root),
    );
    assert_eq!(ran.code, 0, "{ran:?}");
    bench
}

#[test]
#[ignore = "needs nats-server and openssl"]
fn the_manuals_server_takes_its_two_users_over_tls_and_nobody_else() {
    let nats = Nats::with(folder_with_certificates(), documented_server_settings());
    let ca = nats.bench.path("ca.pem").display().to_string();
    let url = |user| nats.url().replace("nats://", user);
    let as_user = |password: &str| {
        let mut bench = RemoteWorker::folder("echo \"Fine ${NATS_PASSWORD:-}\"");
        bench.variables.push(("NATS_PASSWORD", password.into()));
        bench
    };
    let refusal = |password, flags: &[&str]| {
        as_user(password).refusal(
            &[
                &[
                    "worker",
                    "--runner",
                    "mine",
                    "--nats",
                    &url("tls://worker@"),
                ],
                flags,
            ]
            .concat(),
        )
    };
    assert_eq!(refusal("wrong", &["--nats-ca", &ca]), "2 nats_login");
    assert_eq!(refusal("WORKER-PASSWORD", &[]), "2 nats_tls");
    assert_eq!(
        refusal("WORKER-PASSWORD", &["--nats-ca", "none.pem"]),
        "2 nats_file"
    );

    let worker = RemoteWorker::start(
        as_user("WORKER-PASSWORD"),
        &["--nats", &url("tls://worker@"), "--nats-ca", &ca],
    );
    let hub_as = |user, password| {
        let hub = as_user(password);
        hub.write("ca.pem", nats.bench.read("ca.pem"));
        hub.write(
            "sophie.toml",
            format!(
                "[runners.mine]\nnats = '{}'\nnats_ca = 'ca.pem'\n",
                url(user)
            ),
        );
        hub.enqueue("a");
        hub
    };
    let hub = hub_as("tls://hub@", "HUB-PASSWORD");
    hub.drain();
    assert_eq!(
        hub.ok(&["export", "a"]).lines().last().map(str::trim),
        Some("Fine")
    );
    nats.until_clean();

    // A hub that logs in as a worker cannot hand out work.
    let upstart = hub_as("tls://worker@", "WORKER-PASSWORD");
    let _dispatcher = upstart.dispatcher();
    crate::support::until("its order is on the server", || {
        nats.message_count("OBJ_SOPHIE_FILES") > 0
    });
    hub.enqueue("b");
    hub.drain();
    assert_eq!(
        (nats.message_count("SOPHIE_OFFERS"), worker.runs()),
        (0, vec!["a.r1".to_owned(), "b.r1".into()])
    );
    upstart.ok(&["cancel", "a"]);
}

#[test]
#[ignore = "needs nats-server and openssl"]
fn a_client_certificate_and_a_credentials_file_are_logins_too() {
    let key = nkeys::KeyPair::new_user();
    let tls = "tls { cert_file: server.pem, key_file: server.key, ca_file: ca.pem, verify: true }";
    let nats = Nats::with(
        folder_with_certificates(),
        &format!(
            "{tls}\nauthorization {{ users = [{{ nkey: {} }}] }}",
            key.public_key()
        ),
    );
    nats.bench.write("user.nk", key.seed().unwrap() + "\r\n");
    let files = [
        ("ca", "ca.pem"),
        ("cert", "client.pem"),
        ("key", "client.key"),
        ("creds", "user.nk"),
    ];
    let files = files.map(|(name, file)| (name, nats.bench.path(file).display().to_string()));
    let hub = nats.hub(
        &files
            .each_ref()
            .map(|(name, path)| format!("nats_{name} = '{path}'\n"))
            .concat(),
    );

    let bench = RemoteWorker::folder(&format!(
        "cat {} {} 2>/dev/null; echo Fine",
        files[2].1, files[3].1
    ));
    bench.write(
        "sophie.toml",
        bench.read("sophie.toml") + "sandbox = true\n",
    );
    let flags = files.map(|(name, path)| format!("--nats-{name}={path}"));
    let _worker = RemoteWorker::start(
        bench,
        &[
            &["--nats", &nats.url()][..],
            &flags.each_ref().map(String::as_str),
        ]
        .concat(),
    );
    hub.enqueue("a");
    hub.drain();
    assert_eq!(hub.ok(&["export", "a"]), "Fine\n");
}

#[test]
#[ignore = "needs nats-server"]
fn a_worker_decides_nothing_and_leaves_nothing_on_the_hub_but_its_own_files() {
    let nats = Nats::new();
    let script = "ln -s /etc/passwd $SOPHIE_ARTIFACTS/link; mkdir -p orchestration/decisions
        echo '{}' > orchestration/decisions/a.r1.1.json; echo '[actions]' > sophie.toml
        $SOPHIE approve a.r1 || $SOPHIE fact set k v || $SOPHIE journal add Hi || echo Refused >&2
        printf -- '---\\nstatus: done\\nartifacts: [private.md]\\n---\\nFine\\n' > $SOPHIE_RESPONSE";
    let hub = nats.hub("");
    let _worker = nats.worker("gpu", script);
    hub.write("private.md", "Not the worker's.\n");
    let settings = hub.read("sophie.toml");
    hub.enqueue("a");
    hub.drain();
    assert!(
        hub.ok(&["log", "a"]).ends_with("Refused\n"),
        "{}",
        hub.ok(&["log", "a"])
    );
    assert_eq!(
        (hub.holds(), hub.read("sophie.toml")),
        (vec!["a.r1 mismatch".to_owned()], settings)
    );
    assert_eq!(
        [
            hub.names("orchestration/decisions"),
            hub.names("orchestration/tasks/a.r1/artifacts")
        ],
        [[""; 0]; 2]
    );
    assert!(
        hub.ok(&["show", "a"]).contains("link is no regular file"),
        "{}",
        hub.ok(&["show", "a"])
    );
}

#[test]
#[ignore = "needs nats-server"]
fn no_file_of_the_hub_runs_in_place_of_the_workers_own() {
    let nats = Nats::new();
    let hub = nats.hub("");
    let worker = nats.worker("gpu", "ls -A . docs");
    let run = |goal: &str, input: &str| {
        hub.enqueue_body(goal, &format!("---\ninputs: [{input}]\n---\n# Work\n"), &[]);
        hub.drain();
        hub.facts(goal, &["state", "cause"])
    };
    for name in ["worker.sh", "docs/.mcp.json", "docs/a.md"] {
        hub.write(name, "echo Planted\n");
    }
    hub.write("docs/tool.py", "");
    assert_eq!(run("shadow", "docs"), "succeeded null");
    let listed = hub.ok(&["export", "shadow"]);
    assert!(
        listed.contains("a.md") && !listed.contains(".mcp.json") && !listed.contains("Planted"),
        "{listed}"
    );
    assert_eq!(
        [
            run("hidden", "docs/.mcp.json"),
            run("settings", "sophie.toml")
        ],
        ["failed refused"; 2]
    );
    hub.write("json/__init__.py", "");
    assert_eq!(
        [run("top", "worker.sh"), run("package", "json")],
        ["failed refused"; 2]
    );

    worker.bench.write(
        "sophie.toml",
        "[runners.mine]\ncommand = ['sh', '-c', 'python3 docs/tool.py']\n",
    );
    assert_eq!(run("inline", "docs"), "failed refused");
    assert_eq!(worker.runs(), ["shadow.r1"]);
}

#[test]
#[ignore = "needs nats-server"]
fn the_hubs_key_is_sent_to_no_worker() {
    let key = nkeys::KeyPair::new_user();
    let nats = Nats::with(
        Bench::new(),
        &format!(
            "authorization {{ users = [{{ nkey: {} }}] }}",
            key.public_key()
        ),
    );
    let hub = nats.hub("nats_creds = 'certs/hub.nk'");
    let far = RemoteWorker::folder("ls certs");
    for bench in [&hub, &far] {
        bench.write("certs/hub.nk", key.seed().unwrap());
    }
    hub.write("certs/list.md", "One key.\n");
    let _worker = RemoteWorker::start(
        far,
        &["--nats", &nats.url(), "--nats-creds", "certs/hub.nk"],
    );
    for (goal, input) in [("folder", "certs"), ("file", "certs/hub.nk")] {
        hub.enqueue_body(goal, &format!("---\ninputs: [{input}]\n---\n# Work\n"), &[]);
    }
    hub.drain();
    assert_eq!(
        [hub.ok(&["export", "folder"]), hub.facts("file", &["cause"])],
        ["list.md\n", "refused"]
    );
}

#[test]
fn a_sandboxed_agent_on_the_hub_gets_no_login_to_a_server() {
    let mut hub = Bench::working("echo \"Seen: ${HUB_LOGIN:-nothing}\"");
    let far = "[runners.far]\nnats = 'nats://127.0.0.1:1'\nkey_env = 'HUB_LOGIN'\n";
    let settings = hub
        .read("sophie.toml")
        .replace("[dispatch]", "[dispatch]\nrunner = 'mine'");
    hub.write("sophie.toml", format!("{settings}sandbox = true\n{far}"));
    hub.variables.push(("HUB_LOGIN", "hunter2hunter2".into()));
    hub.enqueue("a");
    hub.drain();
    if Bench::can_confine() {
        assert_eq!(hub.ok(&["export", "a"]), "Seen: nothing\n");
    }
}

#[test]
#[ignore = "needs nats-server"]
fn no_artifact_is_moved_through_a_link_on_the_worker() {
    let nats = Nats::new();
    let script = "mkdir out $H/home; echo Planted > out/x; ln -s $H/home $SOPHIE_ARTIFACTS/out
        printf -- '---\\nstatus: done\\nartifacts: [out/x]\\n---\\nFine\\n'";
    let hub = nats.hub("");
    let worker = nats.worker("gpu", script);
    hub.enqueue("a");
    hub.drain();
    assert_eq!(
        (worker.bench.names("home").len(), hub.holds()),
        (0, vec!["a.r1 mismatch".to_owned()])
    );
}
