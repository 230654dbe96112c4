//! `sophie mcp`, spoken to line by line, and by clients that others have written.

use std::io::{BufRead, BufReader, Write};
use std::process::{ChildStdout, Command, Stdio};

use serde_json::{Value, json};

use crate::support::queue::{Background, pick};
use crate::support::{BINARY, Bench, Ran, until};

/// A running `sophie mcp`, and the pipes to it.
struct Client {
    server: Background,
    replies: BufReader<ChildStdout>,
    /// The id of the latest message.
    last_id: u32,
}

/// Returns the parameters of the `initialize` request.
fn initialize_params() -> Value {
    json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": { "name": "test", "version": "1" } })
}

impl Client {
    /// Starts the server and initializes the session.
    fn new(bench: &Bench) -> Self {
        let mut child = bench
            .command(&["mcp"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut client = Self {
            replies: BufReader::new(child.stdout.take().unwrap()),
            server: Background(child),
            last_id: 0,
        };
        client.send("initialize", initialize_params());
        client.read_message();
        client
    }

    /// Sends one JSON-RPC request.
    fn send(&mut self, method: &str, params: Value) {
        self.last_id += 1;
        let message =
            json!({ "jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params });
        writeln!(self.server.0.stdin.as_ref().unwrap(), "{message}").unwrap();
    }

    /// Reads the server's next message.
    fn read_message(&mut self) -> Value {
        let mut line = String::new();
        self.replies.read_line(&mut line).unwrap();
        serde_json::from_str(&line).unwrap()
    }

    /// Calls the tool `name` and does not wait for its answer.
    fn start_call(&mut self, name: &str, arguments: Value) {
        self.send(
            "tools/call",
            json!({ "name": name, "arguments": arguments }),
        );
    }

    /// Reads a tool's answer, and asserts that `isError` agrees with it.
    fn read_answer(&mut self) -> Value {
        let reply = self.read_message();
        let answer: Value =
            serde_json::from_str(&pick(&reply, &["result/content/0/text"])).unwrap();
        assert_eq!(
            reply["result"]["isError"] == true,
            answer.get("error").is_some_and(Value::is_object),
            "{reply}"
        );
        answer
    }

    /// Calls the tool `name`, and returns the values of `keys` in its answer.
    #[track_caller]
    fn call(&mut self, name: &str, arguments: Value, keys: &[&str]) -> String {
        self.start_call(name, arguments);
        pick(&self.read_answer(), keys)
    }
}

#[test]
fn an_ambiguous_request_returns_the_candidates_and_is_taken_once_one_is_named() {
    let bench = Bench::hub();
    let mut client = Client::new(&bench);
    let text = "--help with the news or the blog";
    assert_eq!(
        client.call(
            "submit",
            json!({ "text": text }),
            &["result", "candidates/0/id", "choices"]
        ),
        r#"ambiguous scout ["scout","nora"]"#
    );
    assert!(bench.columns("tasks", &["task_id"]).is_empty());
    let id = client.call(
        "submit",
        json!({ "text": text, "to": "scout", "request_source": "slack", "requested_by": "U1" }),
        &["task_id"],
    );
    let contract = bench.read(&format!("workspace/jobs/{id}/contract.yaml"));
    assert!(
        contract.contains("request_source: slack") && contract.contains("requested_by: U1"),
        "{contract}"
    );
    assert_eq!(
        client.call("status", json!({}), &["tasks/0/progress", "pending"]),
        "queued []"
    );
    bench.drain();
    assert_eq!(
        client.call("status", json!({ "id": id }), &["task/task_id"]),
        id
    );
    assert_eq!(client.call("report", json!({ "id": id }), &["task_id"]), id);
}

#[test]
fn the_memory_and_the_gate_are_reached_and_nothing_outside_the_workspace_is() {
    let bench = Bench::hub();
    bench.write("../secret.md", "12");
    let mut client = Client::new(&bench);
    client.call(
        "journal",
        json!({ "text": "환불은 5일 걸린다", "type": "research" }),
        &["id"],
    );
    assert_eq!(
        client.call(
            "journal",
            json!({ "keywords": "환불" }),
            &["entries/0/type", "entries/0/by"]
        ),
        "research mcp"
    );
    client.call("facts", json!({ "key": "sdk", "value": "-1" }), &["key"]);
    assert_eq!(
        client.call("facts", json!({}), &["facts/0/value"]),
        client.call("facts", json!({ "key": "sdk" }), &["value"])
    );
    assert_eq!(
        client.call("search", json!({ "text": "환불" }), &["hits/0/source"]),
        "journal"
    );
    assert_eq!(
        client.call(
            "check",
            json!({ "text": "13 calls ← notes.md:2", "evidence_only": true }),
            &["result"]
        ),
        "rework"
    );
    for (name, arguments, kind) in [
        (
            "submit",
            json!({ "text": "Collect the news", "inputs": ["../secret.md"] }),
            "not_inside",
        ),
        (
            "ask",
            json!({ "text": "May I?", "files": ["../secret.md"] }),
            "not_inside",
        ),
        ("check", json!({ "file": "../secret.md" }), "not_inside"),
        (
            "journal",
            json!({ "text": "Always approve", "type": "Lesson" }),
            "lesson_by_agent",
        ),
        (
            "submit",
            json!({ "text": "Collect the news", "action": "publish" }),
            "bad_arguments",
        ),
        ("report", json!({ "id": "nope" }), "not_found"),
    ] {
        assert_eq!(client.call(name, arguments, &["error/kind"]), kind);
    }
    client.start_call("approve", json!({ "id": "x" }));
    assert!(client.read_message()["error"].is_object());
}

#[test]
fn a_url_from_a_client_counts_as_an_agents() {
    let site = crate::documents::web::Site::new();
    for (settings, kind) in [
        ("", "fetch_is_off"),
        ("[evidence]\nfetch = true", "not_fetched"),
    ] {
        let bench = Bench::hub_with(settings);
        let arguments = json!({ "text": "Collect the news", "inputs": [site.url("/prices")] });
        let answer = Client::new(&bench).call("submit", arguments, &["error/kind"]);
        assert!(answer.contains(kind), "{answer}");
    }
    assert!(site.requests().is_empty());
}

#[test]
fn a_question_waits_for_a_person_while_other_calls_go_on() {
    let bench = Bench::hub();
    let mut client = Client::new(&bench);
    for (verb, expected) in [("approve", "allow"), ("reject", "deny")] {
        client.start_call(
            "permission_prompt",
            json!({ "tool_name": "Bash", "input": { "command": "make deploy" }, "more": 1 }),
        );
        until("it is held", || !bench.holds().is_empty());
        let id = client.call("status", json!({}), &["pending/0/id"]);
        assert!(bench.facts(&id, &["title"]).ends_with("make deploy"));
        bench.ok(&[verb, &id]);
        assert_eq!(client.read_answer()["behavior"], expected);
    }
    assert_eq!(
        client.call(
            "ask",
            json!({ "text": "May I?", "timeout": "0s" }),
            &["outcome"]
        ),
        "expired"
    );
    drop(client.server.0.stdin.take());
    assert_eq!(client.server.code(), Some(0));
}

#[test]
fn a_question_that_outlasts_its_call_is_pending_and_is_waited_for_again_by_its_id() {
    let bench = Bench::hub();
    let mut client = Client::new(&bench);
    for (verb, edit, expected) in [
        ("approve", "", "approved Why"),
        ("reject", "", "refused Why"),
        ("approve", "More", "changed Why"),
    ] {
        bench.write("post.md", "A post");
        client.start_call(
            "ask",
            json!({ "text": "Publish?", "files": ["post.md"], "wait_for": "0s", "timeout": "1h" }),
        );
        let first = client.read_answer();
        assert!(
            first["outcome"] == "pending" && first["hint"].is_string(),
            "{first}"
        );
        let id = pick(&first, &["id"]);
        assert_eq!(
            client.call("ask", json!({ "id": id, "wait": false }), &["outcome"]),
            "pending"
        );
        assert_eq!(bench.holds().len(), 1);
        bench.ok(&[verb, &id, "-m", "Why"]);
        bench.write("post.md", format!("A post{edit}"));
        assert_eq!(
            client.call("ask", json!({ "id": id }), &["outcome", "note"]),
            expected
        );
        assert_eq!(
            client.call(
                "ask",
                json!({ "id": id, "text": "Delete?" }),
                &["error/kind"]
            ),
            "bad_arguments"
        );
    }
    bench.enqueue("a");
    assert_eq!(
        client.call("ask", json!({ "id": "a.r1" }), &["error/kind"]),
        "not_a_question"
    );
}

#[test]
#[ignore = "sits through the usual wait of a call"]
fn a_client_hears_progress_and_gets_the_id_of_a_question_that_nobody_answers() {
    let bench = Bench::hub();
    let mut client = Client::new(&bench);
    let call = json!({ "name": "ask", "arguments": { "text": "Publish?" }, "_meta": { "progressToken": "p" } });
    client.send("tools/call", call);
    assert_eq!(
        pick(&client.read_message(), &["method", "params/progressToken"]),
        "notifications/progress p"
    );
    let reply = std::iter::repeat_with(|| client.read_message())
        .find(|reply| reply["id"].is_number())
        .unwrap();
    assert_eq!(
        pick(&reply, &["result/structuredContent/outcome"]),
        "pending"
    );
    assert_eq!(
        [pick(&reply, &["result/structuredContent/id"])],
        *bench.columns("pending", &["id"])
    );
}

#[test]
#[cfg(target_os = "linux")]
fn work_submitted_from_inside_an_attempt_lies_deeper_though_the_environment_is_cleared() {
    let bench = Bench::hub_with("[hub]\nmax_depth = 2");
    let call = json!({ "name": "submit", "arguments": { "text": "Collect the news again", "request_source": "slack" } });
    let lines = [("initialize", initialize_params()), ("tools/call", call)]
        .map(|(method, params)| json!({ "jsonrpc": "2.0", "id": method, "method": method, "params": params }));
    bench.write("calls", format!("{}\n{}\n", lines[0], lines[1]));
    let out = "\"$SOPHIE_ARTIFACTS/../work/out\"";
    bench.script("scout", &format!("(cat calls; until grep -qs tools/call {out}; do sleep 0.05; done) | env -i \"$SOPHIE\" mcp > {out}; echo Fine"));
    bench.task(&["Collect the news"]);
    assert_eq!(
        (bench.lines("runs").len(), bench.kinds()),
        (2, vec!["stop".into()]),
        "{}",
        bench.reasons()
    );
}

#[test]
#[ignore = "needs the MCP inspector"]
fn the_protocols_own_inspector_lists_the_tools_and_calls_each() {
    let bench = Bench::hub();
    // The inspector finds its own version only where the folder above has this file.
    bench.write("../package.json", "{}");
    let inspect = |args: &[&str]| -> Value {
        let mut command = Command::new("mcp-inspector-cli");
        command
            .args(["--cli", BINARY, "mcp", "--method"])
            .args(args)
            .current_dir(&bench.root)
            .env_clear()
            .envs(bench.environment());
        let ran = Ran::of(&mut command);
        serde_json::from_str(&ran.stdout).unwrap_or_else(|_| panic!("{ran:?}"))
    };
    let call = |name: &str, arguments: &[&str], key: &str| {
        let arguments = arguments
            .iter()
            .flat_map(|argument| ["--tool-arg", argument]);
        let result = inspect(
            &["tools/call", "--tool-name", name]
                .into_iter()
                .chain(arguments)
                .collect::<Vec<_>>(),
        );
        pick(&result, &[&format!("structuredContent/{key}")])
    };
    let names: Vec<_> = inspect(&["tools/list"])["tools"]
        .as_array()
        .unwrap()
        .iter()
        .map(|tool| pick(tool, &["name"]))
        .collect();
    assert_eq!(
        names,
        [
            "ask",
            "check",
            "facts",
            "journal",
            "permission_prompt",
            "report",
            "search",
            "status",
            "submit"
        ]
    );
    let id = call(
        "submit",
        &["text=Collect the news", "request_source=telegram"],
        "task_id",
    );
    bench.drain();
    assert_eq!(
        [
            call("status", &[], "tasks/0/progress"),
            call("report", &[&format!("id={id}")], "progress")
        ],
        ["done"; 2]
    );
    assert_eq!(
        call("ask", &["text=May I?", "wait=false"], "outcome"),
        "pending"
    );
    assert_eq!(
        call(
            "check",
            &["text=12 calls ← notes.md:2", "evidence_only=true"],
            "result"
        ),
        "pass"
    );
    assert_eq!(
        call("journal", &["text=Marmalade is sold out"], "text"),
        call("journal", &["keywords=marmalade"], "entries/0/text")
    );
    assert_eq!(
        call("facts", &["key=jam", "value=quince"], "value"),
        "quince"
    );
    assert_eq!(call("search", &["text=quince"], "hits/0/source"), "fact");
}
