//! The real Hermes, Claude Code and Codex, run by Sophie against the mock. `each_program!` makes a
//! test for each program from the functions that take a `program`.
//!
//! The programs call outside hosts by default, so these tests refuse to run where there is any
//! network but loopback.

use serde_json::json;

use super::ENDING;
use crate::judge;
use crate::support::mock::{Call, Mock, Reply, TOKENS_IN};
use crate::support::{Bench, until};

/// Fails the test if there is any network but loopback.
fn require_no_network() {
    let routes = std::fs::read_to_string("/proc/self/net/route").unwrap();
    assert!(
        routes.lines().count() <= 1,
        "run these as .ci/run does, in a network namespace with only loopback"
    );
}

impl Bench {
    /// Writes a Hermes profile that calls the mock and nothing else.
    pub(super) fn hermes_profile(&self, name: &str, mock: &Mock) {
        require_no_network();
        let quiet = "model_catalog: {enabled: false}\nsecurity: {tirith_enabled: false, allow_lazy_installs: false}\n\
            auxiliary: {title_generation: {enabled: false}}\ncurator: {enabled: false}\nlsp: {enabled: false}\n";
        let model = json!({ "provider": "custom", "default": "mock", "base_url": format!("{}/v1", mock.url), "api_key": "dummy", "context_length": 400_000 });
        self.write(
            &format!("../.hermes/profiles/{name}/config.yaml"),
            format!("model: {model}\n{quiet}"),
        );
        self.write(
            &format!("../.hermes/profiles/{name}/SOUL.md"),
            format!("You are the soul of {name}.\n"),
        );
    }
}

/// A workspace whose runner is the real `program`, set up to call the mock. `more` goes in the
/// runner's table.
pub fn real(program: &str, mock: &Mock, more: &str) -> Bench {
    require_no_network();
    let mut bench = Bench::with_runner(program, "retries = 0", more);
    let variables = [
        ("ANTHROPIC_BASE_URL", &*mock.url),
        ("ANTHROPIC_API_KEY", "dummy"),
        ("CLAUDE_CODE_MAX_RETRIES", "1"),
        ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "1"),
        ("MOCK_KEY", "dummy"),
    ];
    match program {
        "hermes" => bench.hermes_profile("scout", mock),
        _ => bench
            .variables
            .extend(variables.map(|(name, value)| (name, value.to_owned()))),
    }
    let provider = format!(
        "name = \"mock\"\nbase_url = \"{}/v1\"\nenv_key = \"MOCK_KEY\"\nwire_api = \"responses\"\nstream_max_retries = 0",
        mock.url
    );
    let features = [
        "daemon_auto_start",
        "daemon_updates",
        "plugins",
        "remote_plugin",
        "apps",
    ]
    .map(|name| format!("{name} = false\n"))
    .concat();
    let top = "model = \"mock\"\nmodel_provider = \"mock\"\ncheck_for_update_on_startup = false\n[analytics]\nenabled = false";
    bench.write(
        "../.codex/config.toml",
        format!("{top}\n[features]\n{features}[model_providers.mock]\n{provider}\n"),
    );
    bench
}

/// The folder that the prompt names for the files that the worker hands in.
pub fn artifacts(call: &Call) -> String {
    let text = call.text();
    text.rsplit("Files that you hand in go in ")
        .next()
        .unwrap()
        .split(". Your last")
        .next()
        .unwrap()
        .to_owned()
}

/// The workspace's path, taken from the prompt.
pub fn workspace(call: &Call) -> String {
    artifacts(call)
        .split("/orchestration/")
        .next()
        .unwrap()
        .to_owned()
}

/// A model that makes one tool call, and then says that it is done.
pub fn mock_with_one_tool_call(tool: fn(&Call) -> Reply) -> Mock {
    Mock::new(move |call| {
        if call.tools_used() > 0 {
            Reply::text("It is done.")
        } else {
            tool(call)
        }
    })
}

/// Checks the answer, the log and the usage, and that a rework resumes the same session.
fn answers_and_resumes(program: &str) {
    let mock = Mock::new(|call| {
        Reply::text(if call.text().contains("Shorter") {
            "Second."
        } else {
            "First line.\n둘째 줄."
        })
    });
    let bench = real(program, &mock, "");
    bench.enqueue_body("a", "---\napproval_required: true\n---\n# Work\n", &[]);
    bench.drain();
    assert_eq!(
        bench.facts("a", &ENDING),
        "succeeded done null",
        "{}",
        bench.ok(&["log", "a"])
    );
    assert_eq!(bench.ok(&["export", "a"]), "First line.\n둘째 줄.\n");
    let session = bench.facts("a", &["session_id"]);
    let log = bench.ok(&["log", "a"]);
    assert!(
        log.contains(&format!("· session {session}"))
            && log.contains("First line.")
            && !log.contains("\"type\""),
        "{log}"
    );

    bench.then("rework", "a", "Shorter");
    assert_eq!(bench.ok(&["export", "a"]), "Second.\n");
    assert!(mock.calls().last().unwrap().text().contains("둘째 줄."));
    let each = format!("{session} {TOKENS_IN} 34");
    assert_eq!(
        bench.columns("list", &["session_id", "input_tokens", "output_tokens"]),
        [&*each, &each]
    );
    let costs = bench.columns("list", &["cost_usd"]);
    assert!(
        costs[0] == costs[1] && (costs[0] == "null") == (program != "claude") && costs[0] != "0.0",
        "{costs:?}"
    );
    assert!(
        bench
            .ok(&["doctor", "--boot"])
            .contains("answered “First line.")
    );
}

/// Checks that a file written with a tool becomes the deliverable.
fn writes_an_artifact(program: &str) {
    let bench = real(
        program,
        &mock_with_one_tool_call(|call| Reply::Write(artifacts(call) + "/note.md", "A note.\n")),
        "",
    );
    assert_eq!(
        bench.run_request(),
        "succeeded done null",
        "{}",
        bench.ok(&["log", "a"])
    );
    assert_eq!(
        (
            bench.names("orchestration/tasks/a.r1/artifacts"),
            bench.ok(&["export", "a"])
        ),
        (vec!["note.md".into()], "A note.\n".into())
    );
    assert!(
        bench
            .read("orchestration/main/outbox/a.r1-response.md")
            .ends_with("---\nIt is done.\n")
    );
    assert!(
        bench.ok(&["log", "a"]).contains('→'),
        "{}",
        bench.ok(&["log", "a"])
    );
}

/// Checks that the model can read a file of the workspace.
fn reads_an_input(program: &str) {
    let mock = mock_with_one_tool_call(|call| Reply::Read(workspace(call) + "/notes.md"));
    let bench = real(program, &mock, "");
    bench.write("notes.md", "The word is marmalade.\n");
    assert_eq!(
        bench.run_request(),
        "succeeded done null",
        "{}",
        bench.ok(&["log", "a"])
    );
    assert!(mock.calls().last().unwrap().text().contains("marmalade"));
}

/// Checks that a write outside the artifacts folder is denied, and that the attempt says so.
fn may_not_write_to_the_workspace(program: &str) {
    let bench = real(
        program,
        &mock_with_one_tool_call(|call| Reply::Write(workspace(call) + "/policy.toml", "x")),
        "",
    );
    assert_eq!(
        bench.run_request(),
        "failed blocked denied",
        "{}",
        bench.ok(&["log", "a"])
    );
    assert!(!bench.path("policy.toml").exists());
}

/// Checks that the sandbox stops a write to the workspace when the program's own guards are off.
fn is_confined(program: &str) {
    let mock = Mock::new(|call| match call.tools_used() {
        _ if call.text().contains("Shorter") => Reply::text("Second."),
        0 => Reply::Write(workspace(call) + "/policy.toml", "x"),
        1 => Reply::Write(artifacts(call) + "/note.md", "A note.\n"),
        _ => Reply::text("It is done."),
    });
    let unguarded = match program {
        "hermes" => "command = ['env', '-u', 'HERMES_WRITE_SAFE_ROOT', 'hermes']\nkind = 'hermes'",
        "claude" => "args = ['--add-dir', '/']",
        _ => "",
    };
    let bench = real(program, &mock, &format!("sandbox = true\n{unguarded}"));
    bench.enqueue_body("a", "---\napproval_required: true\n---\n# Work\n", &[]);
    bench.drain();
    assert_eq!(
        bench.facts("a", &ENDING),
        "succeeded done null",
        "{}",
        bench.ok(&["log", "a"])
    );
    assert!(bench.ok(&["export", "a"]) == "A note.\n" && !bench.path("policy.toml").exists());
    bench.then("rework", "a", "Shorter");
    let sessions = bench.columns("list", &["state", "session_id"]);
    assert!(
        sessions[0] == sessions[1]
            && !bench
                .columns("list", &["input_tokens"])
                .contains(&"null".into()),
        "{sessions:?}"
    );
}

/// Checks that `reply` ends the attempt as `expected`, and leaves a hold.
fn assert_fails_with(program: &str, reply: Reply, expected: &str) {
    let bench = real(program, &Mock::always(reply), "");
    assert_eq!(bench.run_request(), expected, "{}", bench.ok(&["log", "a"]));
    assert_eq!(bench.holds(), ["a.r1 stop"]);
}

/// Checks that a request of over 200 kB arrives whole. Hermes gets it as a file.
fn gets_a_long_prompt_whole(program: &str) {
    let mock = Mock::always(Reply::text("Fine"));
    let bench = real(program, &mock, "");
    let body = format!(
        "# Work\n{}THE END\n",
        "A line of a long request, 긴 요청.\n".repeat(5400)
    );
    assert!(body.len() > 200_000);
    bench.enqueue_body("a", &body, &[]);
    bench.drain();
    assert_eq!(
        bench.facts("a", &ENDING),
        "succeeded done null",
        "{}",
        bench.ok(&["log", "a"])
    );
    let prompt = mock.calls()[0].text();
    let file = prompt
        .split_once("Your request is in the file ")
        .map(|(_, rest)| rest.split(". Read").next().unwrap());
    assert_eq!(file.is_some(), program == "hermes");
    assert!(
        file.map_or(prompt.clone(), |path| bench.read(path))
            .contains(&body)
    );
}

/// Checks that cancelling an attempt leaves none of its processes running.
fn is_cancelled(program: &str) {
    let mock = Mock::always(Reply::Hang);
    let bench = real(program, &mock, "");
    bench.enqueue("a");
    let _run = bench.dispatcher();
    until("it calls", || !mock.calls().is_empty());
    until("its log is live", || {
        bench.ok(&["log", "a"]).contains("· session")
    });
    bench.ok(&["cancel", "a"]);
    assert_eq!(
        bench.facts("a", &["state", "cause", "hold"]),
        "failed cancelled null"
    );
    let mark = format!("SOPHIE_ARTIFACTS={}", bench.root.display());
    let environments = std::fs::read_dir("/proc")
        .unwrap()
        .flatten()
        .filter_map(|entry| std::fs::read(entry.path().join("environ")).ok());
    assert!(
        environments
            .into_iter()
            .all(|bytes| !String::from_utf8_lossy(&bytes).contains(&mark))
    );
}

fn judges_without_tools(program: &str) {
    let mock = Mock::new(|call| judge::reply_with(call, judge::right_answer));
    let bench = real(program, &mock, "");
    // A judge is no agent, so Hermes takes its default profile.
    if program == "hermes" {
        let settings = bench.read("../.hermes/profiles/scout/config.yaml");
        bench.write("../.hermes/config.yaml", settings);
    }
    bench.write("notes.md", judge::RELEASE_NOTES);
    bench.write("draft.md", judge::DRAFT);

    let report = judge::check_draft(&bench, program);
    assert_eq!(
        judge::standings(&report),
        judge::RIGHT_STANDINGS,
        "{report}"
    );
    for call in mock.calls() {
        let tools = call.body["tools"].as_array().into_iter().flatten();
        let names: Vec<&str> = tools
            .map(|tool| tool["name"].as_str().unwrap_or("?"))
            .collect();
        // Codex always offers this one, which only sends text to the user.
        assert!(
            names.iter().all(|name| *name == "message_user"),
            "{names:?}"
        );
    }
}

/// Makes a module of tests for each program.
macro_rules! each_program {
    ($($program:ident),*) => {$(
        mod $program {
            use super::Reply;
            const NAME: &str = stringify!($program);
            each_program!(@tests
                answers_and_resumes: super::answers_and_resumes(NAME),
                writes_an_artifact: super::writes_an_artifact(NAME),
                reads_an_input: super::reads_an_input(NAME),
                may_not_write_to_the_workspace: super::may_not_write_to_the_workspace(NAME),
                a_401_is_a_failed_login: super::assert_fails_with(NAME, Reply::status(401), "failed null login"),
                a_429_is_a_spent_quota: super::assert_fails_with(NAME, Reply::status(429), "failed null quota"),
                an_empty_reply_is_no_answer: super::assert_fails_with(NAME, Reply::text(""), "failed null no_answer"),
                gets_a_long_prompt_whole: super::gets_a_long_prompt_whole(NAME),
                is_confined: super::is_confined(NAME),
                judges_without_tools: super::judges_without_tools(NAME),
                is_cancelled: super::is_cancelled(NAME),
            );
        }
    )*};
    (@tests $($name:ident: $body:expr,)*) => {$(
        #[test]
        #[ignore = "needs the real program"]
        fn $name() {
            $body
        }
    )*};
}

each_program!(hermes, claude, codex);

#[test]
#[ignore = "needs the real programs"]
fn running_out_of_turns_is_told_from_a_failed_task() {
    for program in ["hermes", "claude"] {
        let mock = Mock::new(|call| match call.body["tools"].is_array() {
            true => Reply::Write(format!("{}/{}.md", artifacts(call), call.number), "x"),
            false => Reply::text("So far."),
        });
        let bench = real(program, &mock, "max_turns = 2");
        assert!(
            bench.run_request().ends_with(" turn_limit"),
            "{program}: {}",
            bench.ok(&["log", "a"])
        );
    }
}

#[test]
#[ignore = "needs the real program"]
fn claude_code_works_in_a_projects_folder_as_its_lead() {
    let mock = mock_with_one_tool_call(|call| {
        Reply::Write(workspace(call) + "/shop/new.txt", "A new line.\n")
    });
    let bench = real("claude", &mock, "");
    bench.write("projects.yaml", crate::projects::ROSTER);
    bench.write(
        "shop/.claude/agents/ceo.md",
        "---\nname: lead\ndescription: Leads\n---\nYou sell marmalade.\n",
    );
    bench.enqueue_body("a", "# Work\n", &["--to", "shop"]);
    bench.drain();
    assert!(
        bench.ok(&["export", "a"]).contains("+A new line."),
        "{}",
        bench.ok(&["log", "a"])
    );
    assert!(mock.calls()[0].text().contains("You sell marmalade."));
}

#[test]
#[ignore = "needs the real Hermes and omw"]
fn scout_nora_grace_and_archie_run_as_hermes_profiles_into_an_omw_vault() {
    let mock = Mock::new(|call| {
        let text = call.text();
        let wiki = workspace(call) + "/wiki";
        let soul = text
            .split("the soul of ")
            .nth(1)
            .and_then(|rest| rest.split('.').next())
            .unwrap_or_default();
        match (soul, call.tools_used()) {
            ("scout", 0) => Reply::Write(
                artifacts(call) + "/brief.md",
                "The team had 12 calls about refunds.\n",
            ),
            ("nora", 0) => Reply::Write(
                artifacts(call) + "/post.md",
                "# Refunds\n\nWe had 12 calls about refunds.\n",
            ),
            ("grace", _) => Reply::text("verdict: pass\nreason: none"),
            ("archie", 0) => Reply::Write(wiki + "/sources/refunds.md", crate::vault::CLEAN_PAGE),
            ("archie", 1) => Reply::Write(wiki + "/index.md", "# Index\n\n- [[refunds]]\n"),
            ("archie", _) => Reply::text("Filed."),
            _ => Reply::Text(crate::tasks::page("The team had 12 calls ← notes.md:2")),
        }
    });
    let bench = Bench::new();
    for name in ["scout", "nora", "grace", "archie"] {
        bench.hermes_profile(name, &mock);
    }
    bench.make_vault();
    bench.ok(&["init"]);
    let mut registry = bench.read_json("registry.json");
    let route = json!({ "id": "post", "primary": "scout", "then": ["nora", "grace", "archie"], "archive_to": "wiki/sources", "approval_required": true });
    registry["routes"].as_array_mut().unwrap().push(route);
    bench.write("registry.json", registry.to_string());
    bench.write(
        "notes.md",
        "# Notes\nThe team had 12 calls about refunds.\n",
    );

    let id = bench.task(&[
        "A post on the refund calls",
        "--to",
        "post",
        "--input",
        "notes.md",
    ]);
    let by_hermes = bench
        .columns("list", &["runner", "agent", "state"])
        .into_iter()
        .filter(|row| row.starts_with("hermes"));
    assert_eq!(
        by_hermes.collect::<Vec<_>>(),
        ["archie", "grace", "nora", "scout"].map(|name| format!("hermes {name} succeeded")),
        "{}",
        bench.reasons()
    );
    assert_eq!(bench.kinds(), ["approval"]);
    bench.then("approve", &id, "Good");
    assert_eq!(
        (bench.progress(&id), bench.ok(&["export", &id])),
        (
            "released".into(),
            "# Refunds\n\nWe had 12 calls about refunds.\n".into()
        )
    );
    assert!(
        bench
            .read(&format!("workspace/jobs/{id}/verification.md"))
            .contains("omw lint")
    );
    assert_eq!(bench.lint_faults(), [json!(null); 0]);
    assert!(
        bench
            .omw(&["find", "agent tools", "--json", "--vault", "ops"])
            .to_string()
            .contains("wiki/sources/refunds.md")
    );
}

#[test]
#[ignore = "needs the real program"]
fn claude_code_waits_for_a_decision_on_its_permission_prompt() {
    for (verb, expected) in [
        ("approve", "succeeded done null"),
        ("reject", "failed blocked denied"),
    ] {
        let bench = real(
            "claude",
            &mock_with_one_tool_call(|call| Reply::Write(workspace(call) + "/wanted.md", "x")),
            "ask_permission = true",
        );
        bench.enqueue("a");
        let run = bench.background(&["run", "--until-idle"], "events");
        until("it asks", || !bench.holds().is_empty());
        assert!(
            bench.columns("pending", &["kind", "title"])[0]
                .starts_with("approval May the agent use Write?"),
            "{}",
            bench.ok(&["log", "a.r1"])
        );
        assert_eq!(
            (
                bench.facts("a.r1", &["state"]),
                bench.path("wanted.md").exists()
            ),
            ("running".into(), false)
        );
        bench.ok(&[verb, &bench.columns("pending", &["id"])[0]]);
        assert_eq!(run.code(), Some(0));
        assert_eq!(
            (
                bench.facts("a.r1", &ENDING),
                bench.path("wanted.md").exists()
            ),
            (expected.into(), verb == "approve")
        );
    }
}
