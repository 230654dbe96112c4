//! Eight tasks at once on two repositories, with the real Claude Code and Codex against the mock.

use serde_json::json;

use crate::runners::real::real;
use crate::support::mock::{Call, Mock, Reply};
use crate::support::until;

/// Each task's id, its project, its runner and what its agent runs.
const TASKS: [(&str, &str, &str, &str); 8] = [
    ("one", "shop", "claude", "echo 1 > one.txt"),
    ("two", "shop", "codex", "echo 2 >> two.txt"),
    ("three", "shop", "script", "echo 3 > three.txt"),
    ("four", "shop", "script", "echo 4 > four.txt; sleep 600"),
    ("five", "blog", "codex", "echo five > notes.txt"),
    ("six", "blog", "claude", "echo six > notes.txt"),
    ("seven", "blog", "script", "echo 7 > seven.txt"),
    ("eight", "blog", "script", "echo 8 > eight.txt"),
];

/// Has the program run the task's script through its own shell tool, once in each revision.
fn reply(call: &Call) -> Reply {
    let command = "sh \"$SOPHIE_WORKSPACE/coder.sh\"";
    if call.tools_used() > 0 {
        Reply::text("status: done\n\nIt is changed.")
    } else if call.path.contains("responses") {
        Reply::Tool(
            "exec_command",
            json!({ "cmd": command, "yield_time_ms": 30_000 }),
        )
    } else {
        Reply::Tool("Bash", json!({ "command": command }))
    }
}

#[test]
#[ignore = "needs git, claude and codex"]
fn two_repositories_end_with_exactly_the_approved_changes() {
    let mock = Mock::new(reply);
    let bench = real("claude", &mock, "");
    bench.write(
        "sophie.toml",
        r#"[dispatch]
           slots = 8
           sandbox = true
           isolation = "worktree"
           runner = "script"
           [runners.claude]
           args = ["--allowedTools", "Bash"]
           writable = ["../begun"]
           [runners.codex]
           writable = ["../begun"]
           [runners.script]
           command = ["sh", "coder.sh"]
           writable = ["../begun"]
           [projects.shop]
           land = "merge"
           check = ["test", "-e", "limits.txt"]
           [projects.blog]
           land = "merge"
        "#,
    );
    bench.write("projects.yaml", "projects: [{id: shop}, {id: blog}]\n");
    bench.write("../begun/.keep", "");
    // No agent goes on until all eight are running.
    bench.write(
        "coder.sh",
        r#"cd "$SOPHIE_PROJECT_DIR"; touch "$HOME/begun/$SOPHIE_TASK_ID"
           until [ "$(ls "$HOME/begun" | wc -l)" = 8 ]; do sleep 0.2; done
           . "$SOPHIE_WORKSPACE/work/$SOPHIE_TASK_ID.sh"; git add -A; git commit -qam Work; echo 'status: done'"#,
    );
    for name in ["shop", "blog"] {
        bench.create_repository(name);
        bench.in_folder(name, "echo mine >> limits.txt; echo draft > draft.txt");
    }
    for (id, project, runner, script) in TASKS {
        bench.write(&format!("work/{id}.sh"), script);
        bench.write(
            "contract.yaml",
            format!("task_id: {id}\ngoal: Tune part {id}\n"),
        );
        bench.ok(&[
            "submit",
            "--contract",
            "contract.yaml",
            "--to",
            project,
            "--runner",
            runner,
        ]);
    }

    let _dispatcher = bench.dispatcher();
    let until_held = |id: &str| {
        let hold = format!("{id} approval");
        until(&hold, || bench.holds().contains(&hold));
    };
    until("all have begun", || bench.names("../begun").len() == 8);
    for (id, ..) in TASKS.iter().filter(|(id, ..)| *id != "four") {
        until_held(&format!("{id}.result.r1"));
    }
    bench.ok(&["cancel", "four"]);
    bench.ok(&["rework", "two", "-m", "Once more"]);
    for (verb, id) in [
        ("approve", "one"),
        ("reject", "three"),
        ("approve", "five"),
        ("approve", "seven"),
        ("reject", "eight"),
    ] {
        bench.ok(&[verb, id]);
    }
    assert_eq!(bench.refusal(&["approve", "six"]), "1 sent_back");
    for id in ["two", "six"] {
        until_held(&format!("{id}.result.r2"));
        bench.ok(&["approve", id]);
    }

    let state = "git diff --name-only main~$n main | xargs; git log --format=%s | xargs; git status --porcelain | xargs; git branch";
    assert_eq!(
        bench.in_folder("shop", &format!("n=2; {state}; cat two.txt")),
        "one.txt two.txt\nTune part two Tune part one Start\nM limits.txt ?? draft.txt\n* main\n2\n2\n"
    );
    assert_eq!(
        bench.in_folder("blog", &format!("n=3; {state}; cat notes.txt")),
        "notes.txt seven.txt\nTune part six Tune part seven Tune part five Start\nM limits.txt ?? draft.txt\n* main\nsix\n"
    );
    until("the worktrees are gone", || bench.worktrees().is_empty());
}
