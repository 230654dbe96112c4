//! Claude Code: `claude -p`. This file starts it, and [`events`] reads what it prints.

mod events;

use std::path::Path;

use super::listen::JsonLines;
use super::{Job, Launch, own_path, prompt};
use crate::model::phrase::Phrase;
use crate::model::settings::Program;
use crate::store::homes;
use events::ClaudeEvents;

/// The agent that leads a project.
const CEO: &str = "ceo";

pub fn launch(job: &Job) -> Result<Launch, Phrase> {
    let settings = job.served.settings;
    let mut command = job.program(Program::Claude);
    // With it, Claude Code takes itself for a session within a session, and refuses to start.
    command.env_remove("CLAUDECODE");
    // An `@path` in the request would put that file before the model, whatever the agent may read.
    command.env("CLAUDE_CODE_DISABLE_FILE_MENTIONS", "1");
    // The agent then has each subagent's result before it answers.
    command.env("CLAUDE_CODE_DISABLE_BACKGROUND_TASKS", "1");
    command.args(["-p", "--output-format", "stream-json", "--verbose"]);
    if !job.sets(&["--permission-mode", "--dangerously-skip-permissions"]) {
        command.args(["--permission-mode", "acceptEdits"]);
    }
    if settings.ask_permission {
        let program = own_path().map_err(Phrase::verbatim)?;
        let args = ["mcp", "--lang", job.lang.code(), "-C", &job.workspace.root().to_string_lossy()].map(str::to_owned);
        let servers =
            serde_json::json!({ "mcpServers": { "sophie": { "command": program.to_string_lossy(), "args": args } } });
        command.args([
            "--mcp-config",
            &servers.to_string(),
            "--permission-prompt-tool",
            "mcp__sophie__permission_prompt",
        ]);
    }
    // A project sees what it was given, and nothing of any other.
    let readable = if job.folder.is_some() { job.given.clone() } else { vec![job.workspace.root().to_owned()] };
    for path in readable.iter().chain([&job.scratch]) {
        command.arg("--allowedTools").arg(may_read(path));
    }
    for folder in job.also_writable() {
        command.arg("--add-dir").arg(folder);
    }
    if !job.sets(&["--agent"]) {
        command.args(persona(job).map(|name| format!("--agent={name}")));
    }
    command.args(settings.model.iter().flat_map(|model| ["--model", model]));
    command.args(settings.max_turns.iter().flat_map(|turns| ["--max-turns".into(), turns.to_string()]));
    command.args(job.resume.iter().flat_map(|session| ["--resume", session])).args(&settings.args);
    Ok(Launch::new(command, prompt::for_agent(job), JsonLines::new(ClaudeEvents::new(job.lang))))
}

/// The rule that allows reading a file, or all that is in a folder.
///
/// Claude Code reads it in three passes: it splits a list of rules, unescapes the rule, and matches a glob.
fn may_read(path: &Path) -> String {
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
fn persona(job: &Job) -> Option<String> {
    if let Some(profile) = job.served.profile() {
        return Some(profile.to_owned());
    }
    let entry = job.served.project.and_then(|project| Path::new(project.entrypoint.as_ref()?).file_stem()?.to_str());
    let names = [entry, job.folder.map(|_| CEO), job.served.agent.as_deref()];
    let known = homes::claude_agents(job.dir());
    let named = || known.iter().filter_map(|(path, persona)| Some((path.file_stem()?, persona.name.as_ref()?)));
    names.into_iter().flatten().find_map(|wanted| {
        let by_name = named().find(|(_, name)| name.eq_ignore_ascii_case(wanted));
        let found = by_name.or_else(|| named().find(|(file, _)| file.eq_ignore_ascii_case(wanted)));
        found.map(|(_, name)| name.clone())
    })
}
