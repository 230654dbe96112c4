//! Any agent that speaks the Agent Client Protocol, as one process for each attempt.
//!
//! [`dialogue`] is the client: it opens a session and takes the turns. What the agent reports goes
//! into the [`transcript`], from which the log and the outcome are made, and its [`tool_calls`] and
//! [`tokens`] are followed there. [`permission`] puts its requests to the operator, [`ending`] judges
//! how a turn has ended, and [`known_agents`] has what differs between the common agents.

mod dialogue;
mod ending;
mod known_agents;
mod permission;
mod tokens;
mod tool_calls;
mod transcript;

use std::path::PathBuf;
use std::time::Duration;

use tokio::sync::{mpsc, watch};

use super::listener::{DiagnosticTail, LineBuffer};
use super::{LaunchSpec, OutputListener, OutputStream, RunOutcome, Runner, RunnerJob, prompt};
use crate::base::phrase::{Phrase, say};
use crate::config::settings::CommandLine;
use crate::queue::activity::Activity;
use crate::queue::state::{FailureCause, WorkerExit};
use crate::workspace::runner_choice::ResolvedRunner;
use dialogue::{AcpClient, SessionPlan};
use known_agents::KnownAgent;
use permission::PermissionDesk;
use transcript::SharedTranscript;

pub use known_agents::installed_agent_names;

const DEFAULT_STALL_TIMEOUT: Duration = Duration::from_mins(10);

pub struct AcpRunner;

impl Runner for AcpRunner {
    fn prepare_launch(&self, job: &RunnerJob) -> Result<LaunchSpec, Phrase> {
        let settings = job.runner.settings;
        let agent = KnownAgent::of(job.runner);
        let mut command = job.command_in_working_dir(&command_of(job.runner)?);
        command.args(&settings.args);
        agent.set_env(&mut command);

        let prompt = prompt::build_agent_prompt(job);
        let transcript = SharedTranscript::new(agent, job.resume_session.is_some(), job.lang);
        let (line_sender, lines) = mpsc::unbounded_channel();
        let (stop_sender, stop) = watch::channel(false);
        let mut readable = job.inputs.clone();
        readable.push(job.scratch_dir.clone());
        let client = AcpClient {
            plan: SessionPlan {
                prompt: prompt.clone(),
                prompt_lang: prompt::prompt_lang(job),
                working_dir: job.working_dir().to_owned(),
                other_dirs: job
                    .extra_writable_dirs()
                    .into_iter()
                    .map(PathBuf::from)
                    .collect(),
                resume_session: job.resume_session.map(str::to_owned),
                mode: settings.mode.clone(),
                usual_mode: if job.is_plain_call {
                    None
                } else {
                    agent.mode.clone()
                },
                model: settings.model.clone(),
                stall_timeout: settings
                    .stall_timeout
                    .map_or(DEFAULT_STALL_TIMEOUT, |setting| setting.0),
            },
            desk: PermissionDesk {
                operator: job.operator.clone(),
                readable,
                transcript: transcript.clone(),
                stop: stop.clone(),
                lang: job.lang,
            },
            operator: job.operator.clone(),
            transcript: transcript.clone(),
            stop,
            lang: job.lang,
        };
        let listener = AcpListener {
            transcript,
            lines: LineBuffer::default(),
            diagnostics: DiagnosticTail::default(),
            line_sender,
            stop_sender,
        };

        let mut launch = LaunchSpec::new(command, prompt, listener);
        launch.dialogue = Some(Box::new(|stdin| Box::pin(client.run(stdin, lines))));
        Ok(launch)
    }

    fn takes_messages(&self) -> bool {
        true
    }

    fn default_command(&self, runner: &ResolvedRunner) -> Option<Result<CommandLine, Phrase>> {
        Some(command_of(runner))
    }

    fn state_dirs(&self, runner: &ResolvedRunner) -> Vec<PathBuf> {
        KnownAgent::of(runner).state_dirs()
    }

    fn state_file(&self, runner: &ResolvedRunner) -> Option<PathBuf> {
        KnownAgent::of(runner).state_file()
    }

    fn special_settings(&self) -> &'static [&'static str] {
        &["mode", "stall_timeout"]
    }
}

fn command_of(runner: &ResolvedRunner) -> Result<CommandLine, Phrase> {
    let command = runner
        .settings
        .command
        .as_ref()
        .or(KnownAgent::of(runner).command.as_ref());
    command.cloned().ok_or_else(|| {
        say!(
            "acp.no_command",
            runner = &runner.name,
            known = known_agents::names().join(", ")
        )
    })
}

/// Hands the agent's messages to the client, and the transcript to the supervisor.
struct AcpListener {
    transcript: SharedTranscript,
    lines: LineBuffer,
    diagnostics: DiagnosticTail,
    line_sender: mpsc::UnboundedSender<String>,
    stop_sender: watch::Sender<bool>,
}

impl OutputListener for AcpListener {
    fn on_output(&mut self, stream: OutputStream, bytes: &[u8]) -> Vec<u8> {
        // Standard error has the agent's own logging, which would bury its work.
        if stream == OutputStream::Stderr {
            self.diagnostics.add(bytes);
            return Vec::new();
        }
        for line in self.lines.feed(bytes) {
            if line.trim_start().starts_with('{') {
                // Nobody reads the lines once the dialogue is over.
                let _ = self.line_sender.send(line);
            } else {
                self.diagnostics.add(format!("{line}\n").as_bytes());
            }
        }
        Vec::new()
    }

    fn poll_progress(&mut self) -> String {
        self.transcript.lock().take_log()
    }

    fn closing_log(&mut self) -> String {
        if self.transcript.lock().has_ended_well() {
            return String::new();
        }
        self.diagnostics.text()
    }

    fn activity(&self) -> Option<Activity> {
        Some(self.transcript.lock().activity())
    }

    fn ask_to_stop(&mut self) -> bool {
        self.stop_sender.send(true).is_ok()
    }

    fn into_outcome(self: Box<Self>, exit: WorkerExit, _: Option<FailureCause>) -> RunOutcome {
        self.transcript
            .lock()
            .take_outcome(exit, &self.diagnostics.text())
    }
}
