//! Codex: `codex exec --json`.
//!
//! This file starts it, and [`events`] reads what it prints. The events leave out refused commands
//! and the tokens of subagents, so [`rollout`] reads those from Codex's own record, and [`refusal`]
//! judges what a command printed.

mod events;
mod refusal;
mod rollout;

use std::path::{Path, PathBuf};
use std::process::Command;

use super::listener::JsonLinesListener;
use super::{LaunchSpec, Runner, RunnerJob, prompt};
use crate::base::commit;
use crate::base::phrase::{Phrase, say};
use crate::config::agent_homes;
use crate::config::settings::RunnerProgram;
use crate::workspace::runner_choice::ResolvedRunner;
use events::CodexEventParser;

/// Codex refuses a longer prompt, so one is written to a file for it to read.
const MAX_PROMPT_CHARS: usize = 1 << 20;
/// With one of these, the settings choose Codex's own sandbox themselves.
const SANDBOX_FLAGS: [&str; 5] = [
    "-s",
    "--sandbox",
    "--full-auto",
    "--yolo",
    "--dangerously-bypass-approvals-and-sandbox",
];
/// The features of Codex that give the model a tool.
const TOOL_FEATURES: [&str; 11] = [
    "apps",
    "browser_use",
    "computer_use",
    "goals",
    "image_generation",
    "multi_agent",
    "plugins",
    "shell_tool",
    "sleep_tool",
    "unified_exec",
    "view_image",
];

pub struct CodexRunner;

impl Runner for CodexRunner {
    fn prepare_launch(&self, job: &RunnerJob) -> Result<LaunchSpec, Phrase> {
        let settings = job.runner.settings;
        let mut command = job.base_command(RunnerProgram::Codex);
        command.args(["exec", "--json", "--skip-git-repo-check"]);
        if job.is_plain_call {
            add_no_tools_args(&mut command, job);
        } else {
            add_sandbox_args(&mut command, job)?;
        }
        // Codex would silently go on without a missing profile. A command that stands in for Codex
        // may keep its profiles anywhere.
        if settings.command.is_none()
            && let Some(problem) = self.profile_problem(job.runner, job.working_dir())
        {
            return Err(problem);
        }
        if let Some(profile) = job.runner.profile() {
            command.arg(format!("--profile={profile}"));
        }
        if let Some(model) = &settings.model {
            command.args(["--model", model]);
        }
        command.args(&settings.args);
        if let Some(session) = job.resume_session {
            command.args(["resume", session]);
        }
        // The prompt comes on standard input.
        command.arg("-");

        let listener = JsonLinesListener::new(CodexEventParser::new(job.lang, job.resume_session));
        let mut launch = LaunchSpec::new(command, prompt::build_agent_prompt(job), listener);
        if launch.prompt.chars().count() > MAX_PROMPT_CHARS {
            let (short_prompt, notice) = prompt::write_prompt_file(job, &launch.prompt)?;
            launch.stdin = Some(short_prompt);
            launch.notices.push(notice);
        }
        Ok(launch)
    }

    fn state_dirs(&self, _: &ResolvedRunner) -> Vec<PathBuf> {
        Vec::from_iter(agent_homes::codex_home())
    }

    fn needs_price(&self) -> bool {
        true
    }

    fn profile_problem(&self, runner: &ResolvedRunner, _: &Path) -> Option<Phrase> {
        let profile = runner.profile()?;
        let file = agent_homes::codex_profile_file(profile);
        if file.is_file() {
            return None;
        }
        let path = file.display();
        Some(say!("refusal.no_profile", profile = profile, path = path))
    }
}

/// Codex has no one switch for its tools. The one that stays on only sends text to the user.
fn add_no_tools_args(command: &mut Command, job: &RunnerJob) {
    if !job.has_any_flag(&SANDBOX_FLAGS) {
        command.args(["-s", "read-only"]);
    }
    command.args(["--config", "web_search=\"disabled\""]);
    for feature in TOOL_FEATURES {
        command.args(["--config", &format!("features.{feature}=false")]);
    }
}

/// Sets up Codex's own sandbox.
fn add_sandbox_args(command: &mut Command, job: &RunnerJob) -> Result<(), Phrase> {
    if !job.has_any_flag(&SANDBOX_FLAGS) {
        if job.sandbox.is_some() {
            // Codex's sandbox mounts folders, which no process inside Sophie's sandbox can do.
            command.args(["-s", "danger-full-access"]);
        } else {
            // Codex's sandbox leaves the temporary folders open, and a workspace may lie in one.
            let temp_dir = job.scratch_dir.join("tmp");
            commit::ensure_dir(&temp_dir).map_err(|error| error.cause)?;
            command.env("TMPDIR", temp_dir);
            command.args(["-s", "workspace-write"]);
            command.args(["--config", "sandbox_workspace_write.exclude_slash_tmp=true"]);
        }
    }
    for folder in job.extra_writable_dirs() {
        command.arg("--add-dir").arg(folder);
    }
    Ok(())
}
