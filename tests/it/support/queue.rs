//! Queues to test on: another dispatcher's, written by hand, and Sophie's own, with `sh` for a worker.

use std::fs::{self, File};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use super::{BINARY, Bench, until};

/// A response that asks for approval.
pub const ASKS: &str = "status: done\napproval_required: true";

/// Shell that waits until the test makes the file `go`, or is over.
pub const WAIT: &str = "while [ ! -e go ] && [ -e worker.sh ]; do sleep 0.02; done";

/// A process that the test started, and that does not outlive it.
pub struct Background(pub Child);

impl Drop for Background {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

impl Background {
    pub fn code(mut self) -> Option<i32> {
        until("the command ends", || self.0.try_wait().unwrap().is_some());
        self.0.wait().unwrap().code()
    }
}

impl Bench {
    /// A workspace whose lane `main` Sophie runs. The worker notes each start in `runs`.
    pub fn working(script: &str) -> Self {
        Self::working_with("", script)
    }

    /// `dispatch` goes under `[dispatch]`.
    pub fn working_with(dispatch: &str, script: &str) -> Self {
        let bench = Self::new();
        bench.write(
            "sophie.toml",
            format!("[runners.mine]\ncommand = [\"sh\", \"worker.sh\"]\n[dispatch]\n{dispatch}\n"),
        );
        bench.worker(script);
        bench
    }

    pub fn worker(&self, script: &str) {
        self.write(
            "worker.sh",
            format!("SOPHIE='{BINARY}'\necho \"$SOPHIE_REQUEST_ID\" >> runs\n{script}\n"),
        );
    }

    pub fn enqueue(&self, goal: &str) -> Value {
        self.enqueue_body(goal, &format!("# Work on {goal}\n"), &[])
    }

    pub fn enqueue_body(&self, goal: &str, body: &str, flags: &[&str]) -> Value {
        self.write("body.md", body);
        self.json(&[&["register", "--goal", goal, "--body", "body.md"], flags].concat())
    }

    /// Puts a file there as if it had lain untouched for an hour.
    pub fn write_old(&self, name: &str, bytes: impl AsRef<[u8]>) {
        self.write(name, bytes);
        File::open(self.path(name))
            .unwrap()
            .set_modified(SystemTime::now() - Duration::from_secs(3600))
            .unwrap();
    }

    /// An attempt that another dispatcher ran in the lane `glm`. An empty part is left out.
    pub fn foreign(&self, id: &str, state: &str, header: &str) {
        self.write(
            &format!("orchestration/glm/inbox/{id}-request.md"),
            format!("request_id: {id}\n\n# Work on {id}\n"),
        );
        if !state.is_empty() {
            self.write(
                &format!("orchestration/tasks/{id}/state.json"),
                json!({ "state": state }).to_string(),
            );
        }
        if !header.is_empty() {
            let response = format!("---\nrequest_id: {id}\n{header}\n---\nThe answer.\n");
            self.write(
                &format!("orchestration/glm/outbox/{id}-response.md"),
                response,
            );
        }
    }

    /// Leaves an approval as a console does that is killed within the undo window.
    pub fn decided(&self, id: &str, effective_at: &str) {
        self.ok(&["approve", id]);
        fs::remove_file(self.path(&format!("orchestration/decisions/{id}.2.json"))).unwrap();
        let name = format!("orchestration/decisions/{id}.1.json");
        let mut record = self.read_json(&name);
        record["effective_at"] = effective_at.into();
        self.write(&name, record.to_string());
    }

    pub fn drain(&self) -> Value {
        self.json(&["run", "--until-idle"])
    }

    /// Starts a command whose standard output goes to the file `output`.
    pub fn background(&self, args: &[&str], output: &str) -> Background {
        let output = File::create(self.path(output)).unwrap();
        Background(
            self.command(args)
                .stdout(output)
                .stderr(Stdio::null())
                .spawn()
                .unwrap(),
        )
    }

    pub fn dispatcher(&self) -> Background {
        self.background(&["run"], "events")
    }

    pub fn read_json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    /// The lines of a file that may not be there yet.
    pub fn lines(&self, name: &str) -> Vec<String> {
        fs::read_to_string(self.path(name))
            .unwrap_or_default()
            .lines()
            .map(str::to_owned)
            .collect()
    }

    /// The visible names in a folder, sorted.
    pub fn names(&self, dir: &str) -> Vec<String> {
        let entries = fs::read_dir(self.path(dir)).into_iter().flatten();
        let mut names: Vec<_> = entries
            .map(|entry| entry.unwrap().file_name().into_string().unwrap())
            .collect();
        names.retain(|name| !name.starts_with('.'));
        names.sort();
        names
    }

    /// The values of `keys` in each row of a command's array, as sorted lines.
    #[track_caller]
    pub fn columns(&self, command: &str, keys: &[&str]) -> Vec<String> {
        let mut rows: Vec<_> = self
            .json(&[command])
            .as_array()
            .unwrap()
            .iter()
            .map(|row| pick(row, keys))
            .collect();
        rows.sort();
        rows
    }

    /// The values of `keys` in what `show` gives.
    #[track_caller]
    pub fn facts(&self, id: &str, keys: &[&str]) -> String {
        pick(&self.json(&["show", id]), keys)
    }

    #[track_caller]
    pub fn holds(&self) -> Vec<String> {
        self.columns("pending", &["request_id", "kind"])
    }

    #[track_caller]
    pub fn until_state(&self, id: &str, state: &str) {
        let name = self.path(&format!("orchestration/tasks/{id}/state.json"));
        let read = || serde_json::from_slice::<Value>(&fs::read(&name).ok()?).ok();
        until(&format!("{id} is {state}"), || {
            read().is_some_and(|file| file["state"] == state)
        });
    }

    #[track_caller]
    pub fn until_lines(&self, name: &str, count: usize) {
        until(&format!("{name} has {count} lines"), || {
            self.lines(name).len() >= count
        });
    }

    /// The exit status of `verify`, and its reason.
    pub fn verified(&self, id: &str) -> String {
        let ran = self.run(&["verify", id, "--json"]);
        format!(
            "{} {}",
            ran.code,
            pick(&serde_json::from_str(&ran.stdout).unwrap(), &["reason"])
        )
    }

    #[track_caller]
    pub fn refusal(&self, args: &[&str]) -> String {
        let (code, kind) = self.fails(args);
        format!("{code} {kind}")
    }

    /// Whether the process whose id a worker wrote to `name` still runs.
    pub fn is_alive(&self, name: &str) -> bool {
        let pid = self.read(name);
        match fs::read_to_string(format!("/proc/{}/stat", pid.trim())) {
            Ok(stat) => !stat.contains(") Z "),
            Err(_) => Command::new("sh")
                .args(["-c", "kill -0 $0 2>/dev/null", pid.trim()])
                .status()
                .unwrap()
                .success(),
        }
    }
}

/// The values of `keys`, with spaces between them. A key that is not there fails the test.
#[track_caller]
pub fn pick(value: &Value, keys: &[&str]) -> String {
    let text = |key: &&str| match value
        .pointer(&format!("/{key}"))
        .unwrap_or_else(|| panic!("no {key} in {value}"))
    {
        Value::String(text) => text.clone(),
        other => other.to_string(),
    };
    keys.iter().map(text).collect::<Vec<_>>().join(" ")
}
