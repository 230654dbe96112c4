//! The ACP runner, with a shell script as the agent, and what a person can do while it runs.

use super::ENDING;
use crate::support::{Bench, until};

/// An agent that runs `turn` for each prompt. `$n` counts the turns of its process.
const AGENT: &str = r#"
send() { printf '{"jsonrpc":"2.0",%s}\n' "$1"; }
update() { send '"method":"session/update","params":{"sessionId":"s1","update":{'"$1"'}}'; }
say() { update '"sessionUpdate":"agent_message_chunk","content":{"type":"text","text":"'"$1"'"}'; }
stop() { send '"id":'$id',"result":{"stopReason":"'$1'","usage":{"totalTokens":'$((n*110))',"inputTokens":'$((n*100))',"outputTokens":'$((n*10))'}}'; }
fail() { send '"id":'$id',"error":{"code":'$1',"message":"'"$2"'"}'; }
tool() { update '"sessionUpdate":"tool_call","toolCallId":"t","title":"Run","kind":"execute","status":"in_progress","rawInput":{"command":"'"$1"'"}'; }
ended() { update '"sessionUpdate":"tool_call_update","toolCallId":"t","status":"completed","rawOutput":{"output":"'"$1"'","exit_code":'$2'}'; }
cost() { update '"sessionUpdate":"usage_update","used":1,"size":9,"cost":{"amount":'$1',"currency":"USD"}'; }
ask() {
  send '"id":7,"method":"session/request_permission","params":{"sessionId":"s1","toolCall":{"toolCallId":"p","title":"Use",'"$1"'},"options":[{"optionId":"always","name":"A","kind":"allow_always"},{"optionId":"once","name":"O","kind":"allow_once"},{"optionId":"no","name":"N","kind":"reject_once"}]}'
  read -r answer; echo "$answer" | sed 's/.*"optionId":"\([a-z]*\)".*/\1/' >> "$W/answers"
}
pause() { until [ -e "$W/go" ]; do sleep 0.05; done; }
n=0
while read -r line; do
  printf '%s\n' "$line" >> "$W/heard"
  id=$(printf '%s' "$line" | sed -n 's/^{"jsonrpc":"2.0","id":\("[^"]*"\|[0-9]*\),.*/\1/p')
  case "$line" in
    *'"method":"initialize"'*) send '"id":'$id',"result":{"protocolVersion":1,"agentCapabilities":{"loadSession":true}}' ;;
    *'"method":"session/new"'*) send '"id":'$id',"result":{"sessionId":"s1"}' ;;
    *'"method":"session/load"'*) if [ -e "$W/gone" ]; then fail -32002 'Resource not found'; else say 'Old words'; send '"id":'$id',"result":{}'; fi ;;
    *'"method":"session/prompt"'*) n=$((n+1)); turn ;;
  esac
done
"#;

const RUN_LS: &str = r#"ask '"kind":"execute","rawInput":{"command":"ls -la /srv"}'"#;

fn agent(dispatch: &str, more: &str, turn: &str) -> Bench {
    let table = format!("kind = \"acp\"\ncommand = [\"agent\"]\n{more}");
    let bench = Bench::with_runner("bot", dispatch, &table);
    let root = bench.root.display();
    bench.program(
        "agent",
        &format!("W='{root}'\nturn() {{\n{turn}\n}}\n{AGENT}"),
    );
    bench
}

impl Bench {
    /// Waits for the next permission request, and returns its id.
    pub(super) fn next_permission(&self) -> String {
        let find = || {
            self.columns("pending", &["id"])
                .into_iter()
                .find(|id| !id.starts_with("a.r"))
        };
        until("a permission is asked for", || find().is_some());
        find().unwrap()
    }
}

#[test]
fn an_answer_comes_with_its_tool_calls_and_usage_and_a_rework_loads_the_session() {
    let bench = agent(
        "",
        "",
        "say 'Let me look.'; tool 'make test'; ended '2 failed' 3; cost 0.5; say 'Two '; say 'fail.'; stop end_turn",
    );
    bench.enqueue_body("a", "---\napproval_required: true\n---\n# Work\n", &[]);
    bench.drain();
    assert_eq!(bench.ok(&["export", "a"]), "Two fail.\n");
    assert_eq!(
        bench.facts(
            "a",
            &["session_id", "input_tokens", "output_tokens", "cost_usd"]
        ),
        "s1 100 10 0.5"
    );
    let log = bench.ok(&["log", "a"]);
    assert!(
        log.contains("→ make test\n    2 failed\n✗ exit 3\n"),
        "{log}"
    );

    bench.then("rework", "a", "Shorter");
    assert_eq!(bench.read("heard").matches("session/load").count(), 1);
    assert_eq!(bench.ok(&["export", "a"]), "Two fail.\n");

    bench.write("gone", "");
    bench.then("rework", "a", "Again");
    assert_eq!(bench.facts("a.r3", &ENDING), "succeeded done null");
    assert_eq!(bench.read("heard").matches("session/new").count(), 2);
}

#[test]
fn only_the_end_of_a_turn_is_a_success() {
    for (turn, expected) in [
        ("say Half; stop max_tokens", "failed partial cut_short"),
        (
            "say Half; stop max_turn_requests",
            "failed partial turn_limit",
        ),
        ("say No; stop refusal", "failed partial cut_short"),
        ("say Half; stop cancelled", "failed partial cut_short"),
        ("say Half; stop something_new", "failed null api_error"),
        ("say Half; exit 0", "failed partial cut_short"),
        (
            "echo 'Error: no such flag' >&2; exit 2",
            "failed null no_answer",
        ),
        ("stop end_turn", "failed null no_answer"),
        ("fail -32000 'Authentication required'", "failed null login"),
        (
            "fail -32603 'Internal error: 402 Your credit balance is too low'",
            "failed null quota",
        ),
        (
            "fail 503 'The model is overloaded'",
            "failed null unavailable",
        ),
        (
            "fail -32603 'TypeError: fetch failed'",
            "failed null unavailable",
        ),
        ("say Half; sleep 100", "failed partial cut_short"),
    ] {
        let stall = if turn.contains("sleep") {
            "stall_timeout = \"2s\""
        } else {
            ""
        };
        let bench = agent("retries = 0", stall, turn);
        assert_eq!(bench.run_request(), expected, "{turn}");
        assert_eq!(bench.holds(), ["a.r1 stop"], "{turn}");
    }
}

#[test]
fn a_program_that_does_not_speak_the_protocol_is_told_so() {
    let bench = Bench::with_runner(
        "bot",
        "",
        "kind = \"acp\"\ncommand = [\"echo\", \"Usage: bot\"]",
    );
    assert_eq!(bench.run_request(), "failed null no_answer");
    assert!(bench.ok(&["show", "a"]).contains("--acp"));
    assert!(bench.ok(&["log", "a"]).contains("Usage: bot"));
}

#[test]
fn a_permission_is_allowed_once_or_for_the_task_and_its_wait_is_not_timed() {
    let turn = format!("{RUN_LS}; {RUN_LS}; {RUN_LS}; say Done; stop end_turn");
    let bench = agent("", "timeout = \"8s\"\nstall_timeout = \"6s\"", &turn);
    bench.enqueue("a");
    let _run = bench.dispatcher();
    let first = bench.next_permission();
    assert!(bench.ok(&["show", &first]).contains("ls -la /srv"));
    std::thread::sleep(std::time::Duration::from_secs(9));
    bench.ok(&["approve", &first]);
    bench.until_lines("answers", 1);

    let second = bench.next_permission();
    bench.ok(&["approve", &second, "--for-task"]);
    bench.until_state("a.r1", "succeeded");
    assert_eq!(bench.lines("answers"), ["once", "once", "once"]);
    assert!(
        bench
            .ok(&["show", &second])
            .contains("for the rest of the task")
    );
}

#[test]
fn an_edit_shows_its_diff_and_a_refusal_reaches_the_agent_with_its_reason() {
    let edit = r#"ask '"kind":"edit","content":[{"type":"diff","path":"/srv/a.txt","oldText":"old\n","newText":"new\n"}]'"#;
    let bench = agent(
        "",
        "",
        &format!("[ $n = 1 ] && {edit}; say \"Turn $n\"; stop end_turn"),
    );
    bench.enqueue("a");
    let _run = bench.dispatcher();
    let id = bench.next_permission();
    let shown = bench.ok(&["show", &id]);
    assert!(shown.contains("-old") && shown.contains("+new"), "{shown}");
    bench.ok(&["reject", &id, "-m", "That file is not ours"]);
    bench.until_state("a.r1", "failed");
    assert_eq!(bench.facts("a.r1", &ENDING), "failed blocked denied");
    assert_eq!(bench.lines("answers"), ["no"]);
    assert!(bench.read("heard").contains("That file is not ours"));
}

#[test]
fn a_message_passes_the_guards_and_is_the_next_turn() {
    let turn = r#"[ $n = 1 ] && pause; say "status: done\\nAnswer $n"; stop end_turn"#;
    let bench = agent("", "", turn);
    bench.enqueue("a");
    let _run = bench.dispatcher();
    bench.until_lines("heard", 3);
    assert!(
        bench
            .run(&["say", "a", "Then deploy it to production"])
            .stderr
            .contains("needs an approval")
    );
    assert_eq!(
        bench.json(&["say", "a", "한국어로 써 주세요"])["delivered"],
        true
    );
    bench.write("go", "");
    bench.until_state("a.r1", "succeeded");
    assert_eq!(bench.ok(&["export", "a"]), "Answer 2\n");
    assert!(
        bench.read("heard").contains("한국어로 써 주세요")
            && !bench.read("heard").contains("deploy")
    );
    assert_eq!(bench.json(&["show", "a"])["messages"][0]["delivered"], true);
    assert_eq!(bench.facts("a", &["input_tokens"]), "200");
}

#[test]
fn a_runner_that_takes_no_message_offers_the_next_revision() {
    let bench = Bench::working("until [ -e go ]; do sleep 0.05; done; echo Fine");
    bench.enqueue("a");
    let _run = bench.dispatcher();
    bench.until_lines("runs", 1);
    let ran = bench.run(&["say", "a", "Use a table"]);
    assert!(
        ran.code == 1 && ran.stderr.contains("--next"),
        "{}",
        ran.stderr
    );
    bench.ok(&["say", "a", "Use a table", "--next"]);
    bench.write("go", "");
    bench.until_state("a.r2", "succeeded");
    assert!(bench.facts("a.r2", &["request"]).contains("Use a table"));
}

#[test]
fn a_cancel_is_sent_to_the_agent() {
    let bench = agent(
        "",
        "",
        "read -r word; echo \"$word\" > \"$W/word\"; stop cancelled",
    );
    bench.enqueue("a");
    let _run = bench.dispatcher();
    bench.until_lines("heard", 3);
    bench.ok(&["cancel", "a"]);
    until("it has ended", || {
        bench.facts("a", &["cause"]) == "cancelled"
    });
    assert!(bench.read("word").contains("session/cancel"));
}

#[test]
fn a_budget_stops_the_attempt_that_passes_it() {
    let bench = agent(
        "",
        "[budget]\nday_usd = 1",
        "cost 0.1; tool one; ended ok 0; cost 1.2; tool two; read -r word; stop cancelled",
    );
    bench.enqueue("a");
    bench.drain();
    assert_eq!(bench.facts("a", &["cause", "cost_usd"]), "budget 1.2");
    assert!(
        bench.reasons().contains("stopped part-way")
            && bench.reasons().contains("already used tools")
    );

    bench.then("approve", "a", "Go on");
    assert!(bench.read("heard").contains("do not repeat"));
    // This agent counts from zero again.
    assert_eq!(bench.facts("a.r2", &["cost_usd"]), "1.2");
}

const LIMITED_AFTER_A_TOOL: &str = r#"
if [ -e "$W/limited" ]; then say Finished; stop end_turn; return; fi
touch "$W/limited"; tool 'send mail'; ended ok 0; fail 429 'Rate limit reached. Try again in 1s'"#;

#[test]
fn work_that_used_a_tool_goes_on_in_its_session_and_not_on_the_fallback() {
    let more = "fallback = \"other\"\n[runners.other]\ncommand = [\"echo\", \"Again\"]";
    let bench = agent("", more, LIMITED_AFTER_A_TOOL);
    bench.enqueue("a");
    let _run = bench.dispatcher();
    bench.until_state("a.r2", "succeeded");
    assert_eq!(bench.ok(&["export", "a"]), "Finished\n");
    assert!(bench.read("heard").contains("do not repeat"));
    assert_eq!(bench.read("heard").matches("session/new").count(), 1);
}

#[test]
fn work_that_used_a_tool_is_held_if_its_session_is_gone() {
    let bench = agent("", "", LIMITED_AFTER_A_TOOL);
    bench.write("gone", "");
    bench.enqueue("a");
    let _run = bench.dispatcher();
    until("it is held", || bench.holds() == ["a.r2 stop"]);
    assert_eq!(bench.read("heard").matches("session/prompt").count(), 1);
    bench.ok(&["approve", "a", "-m", "Start again"]);
    bench.until_state("a.r3", "succeeded");
}

#[test]
fn init_and_doctor_know_the_common_agents() {
    let bench = Bench::new();
    bench.program("opencode", "");
    bench.ok(&["init"]);
    let settings = bench.read("sophie.toml");
    assert!(
        settings.contains("\n[runners.opencode]\nkind = \"acp\"\n"),
        "{settings}"
    );

    bench.write(
        "sophie.toml",
        settings + "\n[runners.goose]\nkind = \"acp\"\n[runners.odd]\nkind = \"acp\"\n",
    );
    let report = bench.run(&["doctor"]).stdout;
    assert!(
        report.contains("opencode acp")
            && report.contains("goose")
            && report.contains("which agent to start"),
        "{report}"
    );
}

#[test]
fn the_console_shows_what_the_agent_does_and_takes_a_message_and_a_permission() {
    let plan = r#"update '"sessionUpdate":"plan","entries":[{"content":"Read the notes","priority":"high","status":"completed"},{"content":"Build it","priority":"high","status":"in_progress"}]'"#;
    let turn = format!(
        "if [ $n = 1 ]; then {plan}; cost 0.25; tool 'make all'; pause; {RUN_LS}; {RUN_LS}; fi; say Done; stop end_turn"
    );
    let bench = agent("[approval]\nundo = \"0s\"", "", &turn);
    bench.enqueue("a");
    let _run = bench.dispatcher();
    bench.until_state("a.r1", "running");
    let mut console = bench.console();
    console
        .sees("Work on a → make all")
        .sees("▸ Build it")
        .sees("$0.25");
    console
        .send("I")
        .sees("current turn ends")
        .send("Be brief\r")
        .sees("gets the message");
    bench.write("go", "");
    console
        .sees("May the agent")
        .click("May the agent")
        .sees("allow for task");
    console.send("Y").sees("no further question").send("\r");
    bench.until_state("a.r1", "succeeded");
    assert_eq!(bench.lines("answers"), ["once", "once"]);
    assert!(bench.read("heard").contains("Be brief"));
}

#[test]
fn what_is_allowed_for_the_task_is_not_allowed_in_another_folder() {
    let elsewhere = r#"ask '"kind":"execute","rawInput":{"command":"ls -la /srv","cwd":"/etc"}'"#;
    let bench = agent(
        "",
        "",
        &format!("{RUN_LS}; {elsewhere}; say Done; stop end_turn"),
    );
    bench.enqueue("a");
    let _run = bench.dispatcher();
    bench.ok(&["approve", &bench.next_permission(), "--for-task"]);
    bench.until_lines("answers", 1);
    let second = bench.next_permission();
    assert!(
        bench
            .reasons()
            .contains("(a.r1) asks permission for: ls -la /srv (in /etc)")
    );
    assert!(bench.run(&["approve", "a.r1"]).stderr.contains(&second));

    bench.ok(&["say", "a", "Use euros"]);
    bench.ok(&["cancel", "a.r1"]);
    bench.until_state("a.r1", "failed");
    bench.ok(&["retry", "a.r1"]);
    assert!(bench.facts("a.r2", &["request"]).contains("Use euros"));
    bench.ok(&["cancel", "a.r2"]);
}
