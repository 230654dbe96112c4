//! What the real Claude Code is given: its agent, its inputs and no other file, and the way to ask
//! a person.

use std::fs;
use std::process::{Command, Stdio};

use super::real::{mock_with_one_tool_call, real, workspace};
use crate::support::mock::{Mock, Reply};
use crate::support::queue::Background;
use crate::support::{BINARY, until};

#[test]
#[ignore = "needs the real program"]
fn a_mention_in_a_request_stays_text_and_opens_no_file() {
    let mock = Mock::always(Reply::text("Fine"));
    let bench = real("claude", &mock, "");
    bench.write("../other/prices.txt", "The word is marmalade.\n");
    let file = bench.home().join("other/prices.txt").display().to_string();
    let mentions = format!(
        "See @{file} and @\"{file}\" and @~/other/prices.txt and @../../../../../other/prices.txt"
    );
    bench.enqueue_body("a", &format!("# Work\n{mentions}\n"), &[]);
    bench.drain();
    let told = mock.calls()[0].text();
    assert!(told.contains(&mentions) && !told.contains("marmalade"));
}

#[test]
#[ignore = "needs the real program"]
fn an_input_is_read_whatever_characters_the_workspaces_path_has() {
    for folder in [
        "Drive (Team)/My Work",
        "a), b",
        "(old",
        "x [1] *? {a,b}",
        r"back\slash",
        "운영 (팀) 자료",
    ] {
        let mock = mock_with_one_tool_call(|call| Reply::Read(workspace(call) + "/notes.md"));
        let mut bench = real("claude", &mock, "");
        let moved = bench.home().join(folder);
        fs::create_dir_all(&moved).unwrap();
        fs::rename(&bench.root, &moved).unwrap();
        bench.root = moved;
        bench.write("notes.md", "The word is marmalade.\n");
        assert_eq!(
            bench.run_request(),
            "succeeded done null",
            "{folder}: {}",
            bench.ok(&["log", "a"])
        );
        assert!(
            mock.calls().last().unwrap().text().contains("marmalade"),
            "{folder}"
        );
    }
}

#[test]
#[ignore = "needs the real program"]
fn an_agent_in_a_subfolder_runs_with_its_prompt_and_its_tools() {
    let mock = Mock::always(Reply::text("Fine"));
    let bench = real("claude", &mock, "");
    let agent = "---\nname: scout # reads only\ndescription: Reads\ntools: Read\n---\nYou sell marmalade.\n";
    bench.write(".claude/agents/team/any.md", agent);
    assert_eq!(
        bench.run_request(),
        "succeeded done null",
        "{}",
        bench.ok(&["log", "a"])
    );
    let call = &mock.calls()[0];
    assert!(
        call.text().contains("You sell marmalade.")
            && !call.body["tools"].to_string().contains("\"Write\"")
    );
}

#[test]
#[ignore = "needs the real program"]
fn a_permission_prompt_is_still_raised_after_the_binary_is_replaced() {
    let mock = mock_with_one_tool_call(|call| Reply::Write(workspace(call) + "/wanted.md", "x"));
    let bench = real("claude", &mock, "ask_permission = true");
    let binary = bench.home().join("sophie");
    // `install` puts a new file in the place of the old one, as an upgrade does.
    let install = || {
        assert!(
            Command::new("install")
                .arg(BINARY)
                .arg(&binary)
                .status()
                .unwrap()
                .success()
        )
    };
    install();
    let mut run = Command::new(&binary);
    run.arg("run")
        .current_dir(&bench.root)
        .env_clear()
        .envs(bench.environment());
    let _run = Background(
        run.stdin(Stdio::null())
            .stdout(Stdio::null())
            .spawn()
            .unwrap(),
    );
    install();
    bench.enqueue("a");
    until("it asks or fails", || !bench.holds().is_empty());
    assert_eq!(
        bench.columns("pending", &["kind"]),
        ["approval"],
        "{}",
        bench.ok(&["log", "a.r1"])
    );
    bench.ok(&["approve", &bench.columns("pending", &["id"])[0]]);
    until("it ends", || bench.facts("a.r1", &["state"]) == "succeeded");
    assert!(bench.path("wanted.md").exists());
}
