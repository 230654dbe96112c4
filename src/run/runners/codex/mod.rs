//! Codex: `codex exec --json`.
//!
//! This file starts it, and [`events`] reads what it prints. The events leave out refused commands and the tokens of
//! subagents, so [`rollout`] reads those from Codex's own record, and [`refusal`] judges what a command printed.

mod events;
mod refusal;
mod rollout;

use super::listener::JsonLinesListener;
use super::{LaunchSpec, RunnerJob, prompt};
use crate::base::commit;
use crate::base::phrase::{Phrase, say};
use crate::config::agent_homes;
use crate::config::settings::RunnerProgram;
use events::CodexEventParser;

/// Codex refuses a prompt of more characters. A longer one is a file for it to read.
const LONGEST_PROMPT: usize = 1 << 20;

pub fn prepare_launch(job: &RunnerJob) -> Result<LaunchSpec, Phrase> {
    let settings = job.runner.settings;
    let mut command = job.base_command(RunnerProgram::Codex);
    command.args(["exec", "--json", "--skip-git-repo-check"]);
    let is_set = job.has_any_flag(&[
        "-s",
        "--sandbox",
        "--full-auto",
        "--yolo",
        "--dangerously-bypass-approvals-and-sandbox",
    ]);
    if !is_set && job.sandbox.is_some() {
        // Its own sandbox mounts folders, which no process in Sophie's can.
        command.args(["-s", "danger-full-access"]);
    } else if !is_set {
        // Its sandbox leaves the temporary folders open, and a workspace may lie in one.
        let temporary = job.scratch_dir.join("tmp");
        commit::ensure_dir(&temporary).map_err(|error| error.cause)?;
        command.env("TMPDIR", temporary);
        command.args([
            "-s",
            "workspace-write",
            "--config",
            "sandbox_workspace_write.exclude_slash_tmp=true",
        ]);
    }
    for folder in job.extra_writable_dirs() {
        command.arg("--add-dir").arg(folder);
    }
    if let Some(profile) = job.runner.profile() {
        // Codex would go on without it, and say nothing.
        let file = agent_homes::codex_profile_file(profile);
        if settings.command.is_none() && !file.is_file() {
            return Err(say!(
                "refusal.no_profile",
                profile = profile,
                path = file.display()
            ));
        }
        command.arg(format!("--profile={profile}"));
    }
    command
        .args(settings.model.iter().flat_map(|model| ["--model", model]))
        .args(&settings.args);
    command
        .args(
            job.resume_session
                .iter()
                .flat_map(|session| ["resume", session]),
        )
        .arg("-");
    let events = CodexEventParser::new(
        job.lang,
        job.resume_session.map_or(0, rollout::rollout_size),
    );
    let mut launch = LaunchSpec::new(
        command,
        prompt::build_agent_prompt(job),
        JsonLinesListener::new(events),
    );
    if launch.prompt.chars().count() > LONGEST_PROMPT {
        let (short, notice) = prompt::write_prompt_file(job, &launch.prompt)?;
        launch.stdin = Some(short);
        launch.notices.push(notice);
    }
    Ok(launch)
}
