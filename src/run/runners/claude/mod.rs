//! Claude Code: `claude -p`. This file starts it, and [`events`] reads what it prints.

mod events;

use std::path::Path;

use super::listener::JsonLinesListener;
use super::{LaunchSpec, RunnerJob, prompt, self_path};
use crate::base::phrase::Phrase;
use crate::config::agent_homes;
use crate::config::settings::RunnerProgram;
use events::ClaudeEventParser;

/// The agent that leads a project.
const CEO: &str = "ceo";

pub fn prepare_launch(job: &RunnerJob) -> Result<LaunchSpec, Phrase> {
    let settings = job.runner.settings;
    let mut command = job.base_command(RunnerProgram::Claude);
    // With it, Claude Code takes itself for a session within a session, and refuses to start.
    command.env_remove("CLAUDECODE");
    // An `@path` in the request would put that file before the model, whatever the agent may read.
    command.env("CLAUDE_CODE_DISABLE_FILE_MENTIONS", "1");
    // The agent then has each subagent's result before it answers.
    command.env("CLAUDE_CODE_DISABLE_BACKGROUND_TASKS", "1");
    command.args(["-p", "--output-format", "stream-json", "--verbose"]);
    if !job.has_any_flag(&["--permission-mode", "--dangerously-skip-permissions"]) {
        command.args(["--permission-mode", "acceptEdits"]);
    }
    if settings.ask_permission {
        let program = self_path().map_err(Phrase::verbatim)?;
        let args = [
            "mcp",
            "--lang",
            job.lang.code(),
            "-C",
            &job.workspace.root().to_string_lossy(),
        ]
        .map(str::to_owned);
        let servers = serde_json::json!({ "mcpServers": { "sophie": { "command": program.to_string_lossy(), "args": args } } });
        command.args([
            "--mcp-config",
            &servers.to_string(),
            "--permission-prompt-tool",
            "mcp__sophie__permission_prompt",
        ]);
    }
    // A project sees what it was given, and nothing of any other.
    let readable = if job.project_dir.is_some() {
        job.inputs.clone()
    } else {
        vec![job.workspace.root().to_owned()]
    };
    for path in readable.iter().chain([&job.scratch_dir]) {
        command
            .arg("--allowedTools")
            .arg(read_permission_rule(path));
    }
    for folder in job.extra_writable_dirs() {
        command.arg("--add-dir").arg(folder);
    }
    if !job.has_any_flag(&["--agent"]) {
        command.args(persona(job).map(|name| format!("--agent={name}")));
    }
    command.args(settings.model.iter().flat_map(|model| ["--model", model]));
    command.args(
        settings
            .max_turns
            .iter()
            .flat_map(|turns| ["--max-turns".into(), turns.to_string()]),
    );
    command
        .args(
            job.resume_session
                .iter()
                .flat_map(|session| ["--resume", session]),
        )
        .args(&settings.args);
    Ok(LaunchSpec::new(
        command,
        prompt::build_agent_prompt(job),
        JsonLinesListener::new(ClaudeEventParser::new(job.lang)),
    ))
}

/// The rule that allows reading a file, or all that is in a folder.
///
/// Claude Code reads it in three passes: it splits a list of rules, unescapes the rule, and matches a glob.
fn read_permission_rule(path: &Path) -> String {
    let mut pattern = String::new();
    for c in path.to_string_lossy().chars() {
        match c {
            '\\' => pattern.push_str(r"\\\\"),
            // A `?` cannot be escaped, and matches itself as it does any one character.
            '*' | '[' | ']' => pattern.extend(['\\', '\\', c]),
            '(' => pattern.push_str(r"\("),
            // The list is split at any space or comma after a `)`, even an escaped one, unless a `(` comes between.
            ')' => pattern.push_str(r"[\)\(]"),
            _ => pattern.push(c),
        }
    }
    format!("Read(/{pattern}{})", if path.is_dir() { "/**" } else { "" })
}

/// The profile that the registry names, or else the agent whose name or file is that of this one.
fn persona(job: &RunnerJob) -> Option<String> {
    if let Some(profile) = job.runner.profile() {
        return Some(profile.to_owned());
    }
    let entry = job.runner.project.and_then(|project| {
        Path::new(project.entrypoint.as_ref()?)
            .file_stem()?
            .to_str()
    });
    let names = [
        entry,
        job.project_dir.map(|_| CEO),
        job.runner.agent.as_deref(),
    ];
    let known = agent_homes::list_claude_agents(job.working_dir());
    let named = || {
        known
            .iter()
            .filter_map(|(path, persona)| Some((path.file_stem()?, persona.name.as_ref()?)))
    };
    names.into_iter().flatten().find_map(|wanted| {
        let by_name = named().find(|(_, name)| name.eq_ignore_ascii_case(wanted));
        let found = by_name.or_else(|| named().find(|(file, _)| file.eq_ignore_ascii_case(wanted)));
        found.map(|(_, name)| name.clone())
    })
}
