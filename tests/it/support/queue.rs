//! Helpers that fill a bench's queue, run it, and read the results.
//!
//! There are two kinds of queue: Sophie's own, with a shell script for a worker
//! ([`Bench::working`]), and another dispatcher's, whose files the test writes
//! ([`Bench::foreign`]).

use std::fs::{self, File};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use super::{BINARY, Bench, until};

/// The header of a response that asks for approval.
pub const ASKS: &str = "status: done\napproval_required: true";

/// A shell loop that waits until the test creates the file `go`, or until the test is over.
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
    /// Waits for the process to end, and returns its exit status unless a signal ended it.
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

    /// Like [`Bench::working`], with the lines `dispatch` under `[dispatch]` in the settings.
    pub fn working_with(dispatch: &str, script: &str) -> Self {
        let bench = Self::new();
        bench.write(
            "sophie.toml",
            format!("[runners.mine]\ncommand = [\"sh\", \"worker.sh\"]\n[dispatch]\n{dispatch}\n"),
        );
        bench.worker(script);
        bench
    }

    /// Replaces the script that the worker runs. The script finds the binary in `$SOPHIE`.
    pub fn worker(&self, script: &str) {
        self.write(
            "worker.sh",
            format!("SOPHIE='{BINARY}'\necho \"$SOPHIE_REQUEST_ID\" >> runs\n{script}\n"),
        );
    }

    /// Registers a bare request for `goal`, and returns the output of `sophie register`.
    pub fn enqueue(&self, goal: &str) -> Value {
        self.enqueue_body(goal, &format!("# Work on {goal}\n"), &[])
    }

    /// Like [`Bench::enqueue`], with a given body and further flags for `sophie register`.
    pub fn enqueue_body(&self, goal: &str, body: &str, flags: &[&str]) -> Value {
        self.write("body.md", body);
        self.json(&[&["register", "--goal", goal, "--body", "body.md"], flags].concat())
    }

    /// Writes a file that looks as if it was last modified an hour ago.
    pub fn write_old(&self, name: &str, bytes: impl AsRef<[u8]>) {
        self.write(name, bytes);
        let an_hour_ago = SystemTime::now() - Duration::from_secs(3600);
        let file = File::open(self.path(name)).unwrap();
        file.set_modified(an_hour_ago).unwrap();
    }

    /// Writes an attempt that another dispatcher ran in the lane `glm`. An empty `state` leaves out
    /// the state file, and an empty `header` leaves out the response.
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

    /// Leaves an approval that is recorded but not applied, as a console does when it is killed
    /// within the undo window.
    pub fn decided(&self, id: &str, effective_at: &str) {
        self.ok(&["approve", id]);
        fs::remove_file(self.path(&format!("orchestration/decisions/{id}.2.json"))).unwrap();
        let name = format!("orchestration/decisions/{id}.1.json");
        let mut record = self.read_json(&name);
        record["effective_at"] = effective_at.into();
        self.write(&name, record.to_string());
    }

    /// Runs the dispatcher until it has nothing left to do.
    pub fn drain(&self) -> Value {
        self.json(&["run", "--until-idle"])
    }

    /// Starts a command whose standard output goes to the file `output`.
    pub fn background(&self, args: &[&str], output: &str) -> Background {
        let output = File::create(self.path(output)).unwrap();
        let mut command = self.command(args);
        command.stdout(output).stderr(Stdio::null());
        Background(command.spawn().unwrap())
    }

    /// Starts `sophie run`, with its output in the file `events`.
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
        let output = self.json(&[command]);
        let rows = output.as_array().unwrap();
        let mut rows: Vec<_> = rows.iter().map(|row| pick(row, keys)).collect();
        rows.sort();
        rows
    }

    /// The values of `keys` in what `show` gives.
    #[track_caller]
    pub fn facts(&self, id: &str, keys: &[&str]) -> String {
        pick(&self.json(&["show", id]), keys)
    }

    /// Each open hold as `REQUEST_ID KIND`, sorted.
    #[track_caller]
    pub fn holds(&self) -> Vec<String> {
        self.columns("pending", &["request_id", "kind"])
    }

    /// Waits until the attempt's state file has `state`.
    #[track_caller]
    pub fn until_state(&self, id: &str, state: &str) {
        let path = self.path(&format!("orchestration/tasks/{id}/state.json"));
        let read = || serde_json::from_slice::<Value>(&fs::read(&path).ok()?).ok();
        until(&format!("{id} is {state}"), || {
            read().is_some_and(|file| file["state"] == state)
        });
    }

    /// Waits until the file has at least `count` lines.
    #[track_caller]
    pub fn until_lines(&self, name: &str, count: usize) {
        until(&format!("{name} has {count} lines"), || {
            self.lines(name).len() >= count
        });
    }

    /// The exit status of `verify`, and its reason.
    pub fn verified(&self, id: &str) -> String {
        let ran = self.run(&["verify", id, "--json"]);
        let output = serde_json::from_str(&ran.stdout).unwrap();
        format!("{} {}", ran.code, pick(&output, &["reason"]))
    }

    /// The exit status and the error kind of a command that must fail, as `STATUS KIND`.
    #[track_caller]
    pub fn refusal(&self, args: &[&str]) -> String {
        let (code, kind) = self.fails(args);
        format!("{code} {kind}")
    }

    /// Whether the process whose id a worker wrote to `name` still runs.
    pub fn is_alive(&self, name: &str) -> bool {
        let pid = self.read(name);
        match fs::read_to_string(format!("/proc/{}/stat", pid.trim())) {
            // A zombie has ended, though it is still listed.
            Ok(stat) => !stat.contains(") Z "),
            Err(_) => Command::new("sh")
                .args(["-c", "kill -0 $0 2>/dev/null", pid.trim()])
                .status()
                .unwrap()
                .success(),
        }
    }
}

/// The values of `keys`, with spaces between them. A key may be a path such as `hold/kind`. A key
/// that is not there fails the test.
#[track_caller]
pub fn pick(value: &Value, keys: &[&str]) -> String {
    let mut texts = Vec::new();
    for key in keys {
        match value.pointer(&format!("/{key}")) {
            Some(Value::String(text)) => texts.push(text.clone()),
            Some(other) => texts.push(other.to_string()),
            None => panic!("no {key} in {value}"),
        }
    }
    texts.join(" ")
}
