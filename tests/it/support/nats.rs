//! A real `nats-server` on a port of its own, and a hub and workers that share nothing else.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::net::TcpStream;
use std::process::{Command, Stdio};

use serde_json::Value;

use super::queue::Background;
use super::{Bench, until};

pub struct Nats {
    /// For its settings, its store and its certificates.
    pub bench: Bench,
    /// For clients, and for monitoring.
    ports: [i32; 2],
    process: Option<Background>,
}

impl Nats {
    pub fn new() -> Self {
        Self::with(Bench::new(), "")
    }

    pub fn with(bench: Bench, settings: &str) -> Self {
        bench.write("server.conf", settings);
        let mut nats = Self {
            bench,
            ports: [-1; 2],
            process: None,
        };
        nats.start();
        nats
    }

    /// Again on the same ports and the same store.
    pub fn start(&mut self) {
        let [port, monitor] = self.ports.map(|port| port.to_string());
        let mut command = Command::new("nats-server");
        command.args([
            "-c",
            "server.conf",
            "-js",
            "-sd",
            "store",
            "-a",
            "127.0.0.1",
            "-p",
            &port,
            "-m",
            &monitor,
        ]);
        command
            .args(["--ports_file_dir", "."])
            .current_dir(&self.bench.root)
            .stderr(Stdio::null());
        let server = Background(
            command
                .spawn()
                .unwrap_or_else(|error| panic!("nats-server: {error}")),
        );
        let file = self
            .bench
            .path(&format!("nats-server_{}.ports", server.0.id()));
        let read = || {
            let ports: Value = serde_json::from_slice(&fs::read(&file).ok()?).ok()?;
            let port = |key: &str| ports[key][0].as_str()?.rsplit(':').next()?.parse().ok();
            Some([port("nats")?, port("monitoring")?])
        };
        until("the server listens", || read().is_some());
        (self.ports, self.process) = (read().unwrap(), Some(server));
    }

    pub fn kill(&mut self) {
        self.process = None;
    }

    pub fn url(&self) -> String {
        format!("nats://127.0.0.1:{}", self.ports[0])
    }

    /// How many messages a stream holds.
    pub fn held(&self, stream: &str) -> u64 {
        let (mut monitor, mut page) = (
            TcpStream::connect(format!("127.0.0.1:{}", self.ports[1])).unwrap(),
            String::new(),
        );
        monitor
            .write_all(b"GET /jsz?streams=true HTTP/1.0\r\n\r\n")
            .unwrap();
        monitor.read_to_string(&mut page).unwrap();
        let page: Value = serde_json::from_str(page.split_once("\r\n\r\n").unwrap().1).unwrap();
        let mut streams = page["account_details"][0]["stream_detail"]
            .as_array()
            .into_iter()
            .flatten();
        streams
            .find(|one| one["name"] == stream)
            .map_or(0, |one| one["state"]["messages"].as_u64().unwrap())
    }

    #[track_caller]
    pub fn until_clean(&self) {
        for stream in ["SOPHIE_OFFERS", "SOPHIE_REPORTS", "OBJ_SOPHIE_FILES"] {
            until(&format!("{stream} is empty"), || self.held(stream) == 0);
        }
    }

    /// A workspace whose one runner, `far`, is served as `mine`. `more` follows that runner's settings.
    pub fn hub(&self, more: &str) -> Bench {
        let hub = Bench::new();
        hub.write(
            "sophie.toml",
            format!(
                "[runners.far]\nnats = '{}'\nremote_runner = 'mine'\n{more}\n",
                self.url()
            ),
        );
        hub
    }

    pub fn worker(&self, name: &str, script: &str) -> Far {
        Far::start(
            Far::folder(script),
            &["--nats", &self.url(), "--name", name],
        )
    }
}

/// A `sophie worker` in a folder of its own.
pub struct Far {
    pub process: Background,
    pub bench: Bench,
}

impl Far {
    /// The script notes each start in `runs`, and `await` waits there for the test to make `go`.
    pub fn folder(script: &str) -> Bench {
        let bench = Bench::working("");
        let own = "H=$SOPHIE_WORKER_DIR\necho $$ > $H/pid\necho $SOPHIE_REQUEST_ID >> $H/runs";
        let wait = "await() { while [ ! -e $H/go ] && [ -e $H/worker.sh ]; do sleep 0.02; done; }";
        bench.write(
            "worker.sh",
            format!("SOPHIE='{}'\n{own}\n{wait}\n{script}\n", super::BINARY),
        );
        bench
    }

    pub fn start(bench: Bench, flags: &[&str]) -> Self {
        let events = File::create(bench.path("events")).unwrap();
        let mut command =
            bench.command(&[&["worker", "--runner", "mine", "--json"], flags].concat());
        let process = Background(
            command
                .stderr(events.try_clone().unwrap())
                .stdout(events)
                .spawn()
                .unwrap(),
        );
        let far = Self { process, bench };
        far.until_event("ready");
        far
    }

    #[track_caller]
    pub fn until_event(&self, event: &str) {
        let has_come = super::eventually(|| {
            self.bench
                .read("events")
                .contains(&format!("\"event\":\"{event}\""))
        });
        assert!(has_come, "no {event}: {}", self.bench.read("events"));
    }

    pub fn go(&self) {
        self.bench.write("go", "");
    }

    pub fn runs(&self) -> Vec<String> {
        self.bench.lines("runs")
    }
}
