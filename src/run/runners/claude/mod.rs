//! Claude Code: `claude -p`. This file starts it, and [`events`] reads what it prints.

mod events;
mod progress;
mod usage;

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::json;

use super::executable::self_path;
use super::listener::JsonLinesListener;
use super::{LaunchSpec, Runner, RunnerJob, prompt};
use crate::base::phrase::{Phrase, say};
use crate::config::agent_homes;
use crate::config::settings::RunnerProgram;
use crate::workspace::runner_choice::ResolvedRunner;
use events::ClaudeEventParser;

/// The Claude Code agent that leads a project.
const PROJECT_LEAD_AGENT: &str = "ceo";
/// These take away the built-in tools, those of MCP servers and the skills, and save no session.
const NO_TOOLS_ARGS: [&str; 5] = [
    "--tools=",
    "--disallowedTools=mcp__*",
    "--strict-mcp-config",
    "--disable-slash-commands",
    "--no-session-persistence",
];

pub struct ClaudeRunner;

impl Runner for ClaudeRunner {
    fn prepare_launch(&self, job: &RunnerJob) -> Result<LaunchSpec, Phrase> {
        let settings = job.runner.settings;
        let mut command = job.base_command(RunnerProgram::Claude);
        // With this variable, Claude Code takes itself for a nested session and refuses to start.
        command.env_remove("CLAUDECODE");
        // An `@path` in the request would show that file to the model, whatever the agent may read.
        command.env("CLAUDE_CODE_DISABLE_FILE_MENTIONS", "1");
        // Without background tasks, the agent has each subagent's result before it answers.
        command.env("CLAUDE_CODE_DISABLE_BACKGROUND_TASKS", "1");

        command.args(["-p", "--output-format", "stream-json", "--verbose"]);
        if job.is_plain_call {
            command.args(NO_TOOLS_ARGS);
        } else {
            add_permission_args(&mut command, job)?;
        }
        if !job.has_any_flag(&["--agent"])
            && let Some(agent) = choose_claude_agent(job)
        {
            command.arg(format!("--agent={agent}"));
        }
        if let Some(model) = &settings.model {
            command.args(["--model", model]);
        }
        if let Some(max_turns) = settings.max_turns {
            command.args(["--max-turns", &max_turns.to_string()]);
        }
        if let Some(session) = job.resume_session {
            command.args(["--resume", session]);
        }
        command.args(&settings.args);

        let prompt = prompt::build_agent_prompt(job);
        let listener = JsonLinesListener::new(ClaudeEventParser::new(job.lang));
        Ok(LaunchSpec::new(command, prompt, listener))
    }

    fn state_dirs(&self, _: &ResolvedRunner) -> Vec<PathBuf> {
        Vec::from_iter(agent_homes::claude_home())
    }

    fn state_file(&self, _: &ResolvedRunner) -> Option<PathBuf> {
        Some(env::home_dir()?.join(".claude.json"))
    }

    fn special_settings(&self) -> &'static [&'static str] {
        &["ask_permission", "max_turns"]
    }

    fn profile_problem(&self, runner: &ResolvedRunner, working_dir: &Path) -> Option<Phrase> {
        let profile = runner.profile()?;
        // A plugin's agent has a colon in its name, and its file is elsewhere.
        let is_known = profile.contains(':')
            || agent_homes::list_claude_agents(working_dir)
                .iter()
                .any(|(_, persona)| persona.name.as_deref() == Some(profile));
        if is_known {
            return None;
        }
        Some(say!("doctor.no_claude_agent", profile = profile))
    }
}

/// Says what the agent may read and write, and who answers when it asks for more.
fn add_permission_args(command: &mut Command, job: &RunnerJob) -> Result<(), Phrase> {
    if !job.has_any_flag(&["--permission-mode", "--dangerously-skip-permissions"]) {
        command.args(["--permission-mode", "acceptEdits"]);
    }
    if job.runner.settings.ask_permission {
        command.args(["--mcp-config", &mcp_config(job)?]);
        command.args(["--permission-prompt-tool", "mcp__sophie__permission_prompt"]);
    }

    // A project may read its own inputs, but not the workspace, which has other projects' work.
    let mut readable: Vec<&Path> = match job.project_dir {
        Some(_) => job.inputs.iter().map(PathBuf::as_path).collect(),
        None => vec![job.workspace.root()],
    };
    readable.push(&job.scratch_dir);
    for path in readable {
        command.args(["--allowedTools", &read_permission_rule(path)]);
    }
    for folder in job.extra_writable_dirs() {
        command.arg("--add-dir").arg(folder);
    }
    Ok(())
}

/// Returns the JSON that has Claude Code start `sophie mcp`, which turns its prompts into holds.
fn mcp_config(job: &RunnerJob) -> Result<String, Phrase> {
    let program = self_path().map_err(Phrase::verbatim)?;
    let root = job.workspace.root().to_string_lossy();
    let server = json!({
        "command": program.to_string_lossy(),
        "args": ["mcp", "--lang", job.lang.code(), "-C", root],
    });
    Ok(json!({ "mcpServers": { "sophie": server } }).to_string())
}

/// Returns the rule that allows reading a file, or all that is in a folder: `Read(//a/b/**)`.
///
/// Claude Code reads a rule in three passes: it splits a list of rules, unescapes each, and matches
/// it as a glob.
fn read_permission_rule(path: &Path) -> String {
    let mut pattern = String::new();
    for c in path.to_string_lossy().chars() {
        match c {
            '\\' => pattern.push_str(r"\\\\"),
            // A `?` cannot be escaped, and matches itself as it does any one character.
            '*' | '[' | ']' => pattern.extend(['\\', '\\', c]),
            '(' => pattern.push_str(r"\("),
            // The list is split at any space or comma after a `)`, even an escaped one, unless a
            // `(` comes between.
            ')' => pattern.push_str(r"[\)\(]"),
            _ => pattern.push(c),
        }
    }
    if path.is_dir() {
        pattern.push_str("/**");
    }
    format!("Read(/{pattern})")
}

/// Returns the profile that the registry names. Without one, it looks for a Claude Code agent that
/// is named after the project's entry point, the project's lead, or Sophie's agent, in that order.
fn choose_claude_agent(job: &RunnerJob) -> Option<String> {
    if let Some(profile) = job.runner.profile() {
        return Some(profile.to_owned());
    }
    let mut wanted_names = Vec::new();
    if let Some(name) = entrypoint_name(job.runner) {
        wanted_names.push(name);
    }
    if job.project_dir.is_some() {
        wanted_names.push(PROJECT_LEAD_AGENT);
    }
    if let Some(agent) = job.runner.agent.as_deref() {
        wanted_names.push(agent);
    }

    let personas = agent_homes::list_claude_agents(job.working_dir());
    let agents: Vec<_> = personas
        .iter()
        .filter_map(|(path, persona)| Some((path.file_stem()?, persona.name.as_ref()?)))
        .collect();
    for wanted in wanted_names {
        let by_name = agents
            .iter()
            .find(|(_, name)| name.eq_ignore_ascii_case(wanted));
        let by_file = agents
            .iter()
            .find(|(file_stem, _)| file_stem.eq_ignore_ascii_case(wanted));
        if let Some((_, name)) = by_name.or(by_file) {
            return Some(name.to_string());
        }
    }
    None
}

/// Returns `lead` for a project whose entry point is `.claude/agents/lead.md`.
fn entrypoint_name<'a>(runner: &ResolvedRunner<'a>) -> Option<&'a str> {
    let entrypoint = runner.project?.entrypoint.as_ref()?;
    Path::new(entrypoint).file_stem()?.to_str()
}
