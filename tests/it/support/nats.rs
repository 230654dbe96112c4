//! A real `nats-server` on a port of its own, with a hub and remote workers that share no files.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::net::TcpStream;
use std::path::Path;
use std::process::{Command, Stdio};

use serde_json::Value;

use super::queue::Background;
use super::{BINARY, Bench, eventually, until};

/// The port number that tells `nats-server` to choose a free port.
const ANY_PORT: i32 = -1;

/// A `nats-server` with JetStream on the loopback address. Dropping this kills the server.
pub struct Nats {
    /// The folder with the server's settings, store and certificates.
    pub bench: Bench,
    ports: Ports,
    process: Option<Background>,
}

struct Ports {
    client: i32,
    monitor: i32,
}

impl Ports {
    /// Reads the file that the server writes once it listens.
    fn read(file: &Path) -> Option<Self> {
        let urls: Value = serde_json::from_slice(&fs::read(file).ok()?).ok()?;
        let port = |key: &str| urls[key][0].as_str()?.rsplit(':').next()?.parse().ok();
        Some(Self {
            client: port("nats")?,
            monitor: port("monitoring")?,
        })
    }
}

impl Nats {
    pub fn new() -> Self {
        Self::with(Bench::new(), "")
    }

    /// Starts a server in the folder `bench`, with `settings` as its configuration file.
    pub fn with(bench: Bench, settings: &str) -> Self {
        bench.write("server.conf", settings);
        let mut nats = Self {
            bench,
            ports: Ports {
                client: ANY_PORT,
                monitor: ANY_PORT,
            },
            process: None,
        };
        nats.start();
        nats
    }

    /// Starts the server. After [`Nats::kill`], it comes back with the same ports and store.
    pub fn start(&mut self) {
        let child = Command::new("nats-server")
            .args(["-c", "server.conf", "-js", "-sd", "store"])
            .args(["-a", "127.0.0.1"])
            .args(["-p", &self.ports.client.to_string()])
            .args(["-m", &self.ports.monitor.to_string()])
            .args(["--ports_file_dir", "."])
            .current_dir(&self.bench.root)
            .stderr(Stdio::null())
            .spawn()
            .unwrap_or_else(|error| panic!("nats-server: {error}"));
        let server = Background(child);

        let ports_file = self
            .bench
            .path(&format!("nats-server_{}.ports", server.0.id()));
        until("the server listens", || Ports::read(&ports_file).is_some());
        self.ports = Ports::read(&ports_file).unwrap();
        self.process = Some(server);
    }

    pub fn kill(&mut self) {
        self.process = None;
    }

    pub fn url(&self) -> String {
        format!("nats://127.0.0.1:{}", self.ports.client)
    }

    /// How many messages a stream holds. A stream that does not exist holds none.
    pub fn message_count(&self, stream: &str) -> u64 {
        let report = self.jetstream_report();
        let Some(streams) = report["account_details"][0]["stream_detail"].as_array() else {
            return 0;
        };
        match streams.iter().find(|detail| detail["name"] == stream) {
            Some(detail) => detail["state"]["messages"].as_u64().unwrap(),
            None => 0,
        }
    }

    /// Asks the monitoring port for the state of the streams.
    fn jetstream_report(&self) -> Value {
        let mut monitor = TcpStream::connect(format!("127.0.0.1:{}", self.ports.monitor)).unwrap();
        monitor
            .write_all(b"GET /jsz?streams=true HTTP/1.0\r\n\r\n")
            .unwrap();
        let mut response = String::new();
        monitor.read_to_string(&mut response).unwrap();
        let (_head, body) = response.split_once("\r\n\r\n").unwrap();
        serde_json::from_str(body).unwrap()
    }

    /// Waits until Sophie's streams hold no offer, report or file.
    #[track_caller]
    pub fn until_clean(&self) {
        for stream in ["SOPHIE_OFFERS", "SOPHIE_REPORTS", "OBJ_SOPHIE_FILES"] {
            until(&format!("{stream} is empty"), || {
                self.message_count(stream) == 0
            });
        }
    }

    /// A workspace whose only runner, `far`, sends its work to the workers' runner `mine`.
    /// `settings` are further lines in that runner's table.
    pub fn hub(&self, settings: &str) -> Bench {
        let hub = Bench::new();
        hub.write(
            "sophie.toml",
            format!(
                "[runners.far]\nnats = '{}'\nremote_runner = 'mine'\n{settings}\n",
                self.url()
            ),
        );
        hub
    }

    /// Starts a remote worker that runs `script` for each attempt.
    pub fn worker(&self, name: &str, script: &str) -> RemoteWorker {
        RemoteWorker::start(
            RemoteWorker::folder(script),
            &["--nats", &self.url(), "--name", name],
        )
    }
}

/// A `sophie worker` in a folder of its own.
pub struct RemoteWorker {
    pub process: Background,
    pub bench: Bench,
}

impl RemoteWorker {
    /// Prepares a worker's folder, which `script` finds in `$H`. Each start is recorded in `runs`
    /// there. The script can call `await` to wait for [`RemoteWorker::go`].
    pub fn folder(script: &str) -> Bench {
        let bench = Bench::working("");
        let record_start =
            "H=$SOPHIE_WORKER_DIR\necho $$ > $H/pid\necho $SOPHIE_REQUEST_ID >> $H/runs";
        let wait = "await() { while [ ! -e $H/go ] && [ -e $H/worker.sh ]; do sleep 0.02; done; }";
        bench.write(
            "worker.sh",
            format!("SOPHIE='{BINARY}'\n{record_start}\n{wait}\n{script}\n"),
        );
        bench
    }

    /// Starts the worker with its output in the file `events`, and waits until it is ready.
    pub fn start(bench: Bench, flags: &[&str]) -> Self {
        let events = File::create(bench.path("events")).unwrap();
        let mut command =
            bench.command(&[&["worker", "--runner", "mine", "--json"], flags].concat());
        command.stderr(events.try_clone().unwrap()).stdout(events);
        let process = Background(command.spawn().unwrap());

        let worker = Self { process, bench };
        worker.until_event("ready");
        worker
    }

    /// Waits until the worker has printed the event.
    #[track_caller]
    pub fn until_event(&self, event: &str) {
        let field = format!("\"event\":\"{event}\"");
        let is_reported = eventually(|| self.bench.read("events").contains(&field));
        assert!(is_reported, "no {event}: {}", self.bench.read("events"));
    }

    /// Lets a script that has called `await` continue.
    pub fn go(&self) {
        self.bench.write("go", "");
    }

    /// The request ids of the attempts that this worker has started, in order.
    pub fn runs(&self) -> Vec<String> {
        self.bench.lines("runs")
    }
}
