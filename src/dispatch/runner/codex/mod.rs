//! Codex: `codex exec --json`.
//!
//! This file starts it, and [`events`] reads what it prints. The events leave out refused commands and the tokens of
//! subagents, so [`rollout`] reads those from Codex's own record, and [`refusal`] judges what a command printed.

mod events;
mod refusal;
mod rollout;

use super::listen::JsonLines;
use super::{Job, Launch, prompt};
use crate::model::phrase::{Phrase, say};
use crate::model::settings::Program;
use crate::store::{commit, homes};
use events::CodexEvents;

/// Codex refuses a prompt of more characters. A longer one is a file for it to read.
const LONGEST_PROMPT: usize = 1 << 20;

pub fn launch(job: &Job) -> Result<Launch, Phrase> {
    let settings = job.served.settings;
    let mut command = job.program(Program::Codex);
    command.args(["exec", "--json", "--skip-git-repo-check"]);
    let is_set = job.sets(&["-s", "--sandbox", "--full-auto", "--yolo", "--dangerously-bypass-approvals-and-sandbox"]);
    if !is_set && job.sandbox.is_some() {
        // Its own sandbox mounts folders, which no process in Sophie's can.
        command.args(["-s", "danger-full-access"]);
    } else if !is_set {
        // Its sandbox leaves the temporary folders open, and a workspace may lie in one.
        let temporary = job.scratch.join("tmp");
        commit::make_dir(&temporary).map_err(|error| error.cause)?;
        command.env("TMPDIR", temporary);
        command.args(["-s", "workspace-write", "--config", "sandbox_workspace_write.exclude_slash_tmp=true"]);
    }
    for folder in job.also_writable() {
        command.arg("--add-dir").arg(folder);
    }
    if let Some(profile) = job.served.profile() {
        // Codex would go on without it, and say nothing.
        let file = homes::codex_profile(profile);
        if settings.command.is_none() && !file.is_file() {
            return Err(say!("refusal.no_profile", profile = profile, path = file.display()));
        }
        command.arg(format!("--profile={profile}"));
    }
    command.args(settings.model.iter().flat_map(|model| ["--model", model])).args(&settings.args);
    command.args(job.resume.iter().flat_map(|session| ["resume", session])).arg("-");
    let events = CodexEvents::new(job.lang, job.resume.map_or(0, rollout::length));
    let mut launch = Launch::new(command, prompt::for_agent(job), JsonLines::new(events));
    if launch.prompt.chars().count() > LONGEST_PROMPT {
        let (short, notice) = prompt::in_file(job, &launch.prompt)?;
        launch.stdin = Some(short);
        launch.notices.push(notice);
    }
    Ok(launch)
}
