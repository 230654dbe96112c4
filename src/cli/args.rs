//! The commands and their flags.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use clap::{Parser, Subcommand};
use jiff::Timestamp;
use jiff::civil::Date;

use super::check;
use super::task::SubmitArgs;
use crate::base::digest::Digest;
use crate::base::id::{AgentName, GoalId, LaneName, RunnerName};
use crate::base::phrase::{Lang, Phrase, say};
use crate::base::time;
use crate::memory::access::local_datetime;
use crate::run::sandbox::SandboxRules;

/// A console for people who hand real work to AI agents. With no command, it opens the console.
///
/// Exit status: 0 for yes, 1 when the answer is no, 2 for bad usage or input, 3 when a wait expires.
#[derive(Parser)]
#[command(name = "sophie", version, max_term_width = 100)]
pub struct CliArgs {
    /// The workspace [default: $SOPHIE_WORKSPACE, else the nearest one upward]
    #[arg(
        short = 'C',
        value_name = "DIR",
        global = true,
        help_heading = "For every command"
    )]
    pub dir: Option<PathBuf>,
    /// Print JSON
    #[arg(long, global = true, help_heading = "For every command")]
    pub json: bool,
    /// The language to speak [default: by the locale]
    #[arg(
        long,
        global = true,
        ignore_case = true,
        help_heading = "For every command"
    )]
    pub lang: Option<Lang>,
    /// A supervisor runs this for its confined worker, in this language
    #[arg(long, hide = true)]
    pub relayed: Option<Lang>,
    #[command(flatten)]
    pub console: ConsoleArgs,
    #[command(subcommand)]
    pub command: Option<CliCommand>,
}

#[derive(clap::Args, Clone, Copy)]
pub struct ConsoleArgs {
    /// Look, and write nothing
    #[arg(long)]
    pub read_only: bool,
    /// Decide, but start no work
    #[arg(long)]
    pub no_dispatch: bool,
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum CliCommand {
    /// Open the console on a sample workspace; it needs no model, key or network
    Demo {
        /// An empty folder to keep it in [default: a new temporary one]
        #[arg(id = "folder", value_name = "DIR")]
        dir: Option<PathBuf>,
        #[command(flatten)]
        console: ConsoleArgs,
    },
    /// Make this folder a workspace, and offer the agents that you already have
    Init(super::init::InitArgs),
    /// Check each runner, profile, route and path, and say how to mend what is wrong
    Doctor {
        /// Also make one real call to each agent, which may cost money
        #[arg(long)]
        boot: bool,
    },
    /// Let the console run the commands that this workspace's settings name
    Trust {
        /// Take that back
        #[arg(long)]
        revoke: bool,
    },
    /// Hand over a task: it is routed, run, checked, reviewed and filed, and waits for you only for decisions
    Submit(Box<SubmitArgs>),
    /// List the tasks, oldest first
    Tasks,
    /// Print a task's report: three lines, the detail, the Evidence Package and the next action
    Report(IdArg),
    /// Print a task's plan and how each step stands, as Mermaid
    Graph(IdArg),
    /// Put a request in the inbox; the same body again is reused, a new one supersedes
    Register {
        /// The name that the revisions of this work share
        #[arg(long, value_parser = clap_parser(GoalId::new))]
        goal: GoalId,
        /// A Markdown file, or - for standard input
        #[arg(long, value_name = "FILE")]
        body: PathBuf,
        /// The agent to do it
        #[arg(long, value_name = "AGENT", value_parser = clap_parser(AgentName::new))]
        to: Option<AgentName>,
        /// The lane whose inbox gets it
        #[arg(long, default_value = "main", value_parser = clap_parser(LaneName::new))]
        lane: LaneName,
    },
    /// Say who would take a request, and why; it changes nothing
    Route {
        /// The request
        text: String,
        /// The agent, project or route to give it to
        #[arg(long, value_name = "NAME")]
        to: Option<String>,
    },
    /// Run the queue and apply decisions, without the console
    Run {
        /// Exit once nothing is running or can start
        #[arg(long)]
        until_idle: bool,
    },
    /// List every attempt, oldest first
    List,
    /// List the holds that wait for a person, the most urgent first
    Pending,
    /// Show tokens and cost by day, agent and task
    Spending,
    /// List the files that cannot be read, with the line and the cause
    Problems,
    /// Show one attempt: why it is held, its files, its evidence and its history
    Show(IdArg),
    /// Print the deliverable, or copy the response and artifacts to a folder
    Export {
        #[command(flatten)]
        id: IdArg,
        /// The folder to copy to
        #[arg(long, value_name = "DIR")]
        to: Option<PathBuf>,
        /// Copy only what is released, with its signed approval, for `verify --from`
        #[arg(long, requires = "to")]
        proof: bool,
    },
    /// Print an attempt's log
    Log {
        #[command(flatten)]
        id: IdArg,
        /// Go on printing until the attempt ends
        #[arg(short, long)]
        follow: bool,
    },
    /// Release held work, or let stopped work go on
    Approve {
        #[command(flatten)]
        what: DecideArgs,
        /// How long the release holds, such as 2h [default: approval.expires, else for good]
        #[arg(long, value_name = "TIME", value_parser = clap_parser(time::parse_duration))]
        expires: Option<Duration>,
    },
    /// Send work back, as its next revision
    Rework {
        #[command(flatten)]
        what: DecideArgs,
        /// Also keep the reason as a lesson for later work of the same route
        #[arg(long)]
        lesson: bool,
    },
    /// Pass a hold to the owner; it stays open
    Escalate(DecideArgs),
    /// Answer a worker's question, or hand in what a chat made of a brief
    Answer {
        #[command(flatten)]
        what: DecideArgs,
        /// Read the answer from a file, or - for standard input
        #[arg(long, value_name = "FILE", conflicts_with = "message")]
        file: Option<PathBuf>,
    },
    /// Stop the work for good
    Reject(DecideArgs),
    /// Clear holds and release nothing
    Dismiss {
        /// The holds to clear
        #[arg(value_name = "ID", required_unless_present = "older_than")]
        ids: Vec<String>,
        /// Clear every hold of at least this age, such as 7d, unless it is escalated
        #[arg(long, value_name = "AGE", value_parser = clap_parser(time::parse_duration), conflicts_with_all = ["ids", "digest"])]
        older_than: Option<Duration>,
        #[command(flatten)]
        terms: DecisionOptions,
    },
    /// Take back a decision made in the console, within the undo window
    Undo(IdArg),
    /// Give a decision to the lane's on_decision command again, after that failed
    Resend(IdArg),
    /// Exit 0 only if the latest revision is released, and its files have not changed since
    Verify {
        #[command(flatten)]
        id: IdArg,
        /// Check a folder from `export --proof` instead; it needs no workspace
        #[arg(long, value_name = "DIR", requires = "signers")]
        from: Option<PathBuf>,
        /// The allowed_signers file to check that folder against
        #[arg(long, value_name = "FILE", requires = "from")]
        signers: Option<PathBuf>,
        /// The workspace that it must be from, as `signing status` prints it
        #[arg(long, value_name = "ID", requires = "from")]
        workspace_id: Option<String>,
    },
    /// List who decided what and what ran, or check that the trail is whole
    Audit(super::audit::AuditArgs),
    /// Have decisions signed with SSH keys
    #[command(subcommand)]
    Signing(super::signing::SigningCommand),
    /// Print the JSON Schema of one of Sophie's files, or list their names
    Schema {
        /// The kind of file, such as settings or registry
        name: Option<String>,
    },
    /// Check the claims of a document or a handoff page against their sources
    Check(check::CheckArgs),
    /// Compare a Hermes profile's SOUL.md with the wiki's, and deploy a change through a hold
    #[command(subcommand)]
    Profile(super::profile::ProfileCommand),
    /// Add to the team's journal, look things up in it, and archive it
    #[command(subcommand)]
    Journal(super::memory::JournalCommand),
    /// Set and read the facts that all agents share
    #[command(subcommand)]
    Fact(super::memory::FactCommand),
    /// Keep the reasons for rework as lessons, which later prompts carry
    #[command(subcommand)]
    Lesson(super::memory::LessonCommand),
    /// Print what of the team's memory an attempt was given, or will be
    Context(IdArg),
    /// Search the journal, facts, skills, knowledge, wiki and earlier work
    Search(super::memory::SearchArgs),
    /// Check the stage gates of a job folder
    #[command(subcommand)]
    Job(super::job::JobCommand),
    /// Ask a person for approval, and with --wait exit 0 only on a yes
    Ask(super::ask::AskArgs),
    /// List the schedules in cron/, show their runs, or run one now
    #[command(subcommand)]
    Cron(super::cron::CronCommand),
    /// Run the routing cases and the quality evals in evals/
    Eval(super::eval::EvalArgs),
    /// Serve agents and chat gateways over MCP, on standard input and output
    Mcp,
    /// Run attempts for a hub on another machine, through a NATS server
    Worker(Box<super::remote::WorkerArgs>),
    /// List the workers on other machines, and exit 1 if a runner has none
    Workers,
    /// Stop an attempt that is queued or running
    Cancel(IdArg),
    /// Run a request again, as its next revision
    Retry(IdArg),
    /// Start no more work; what is running goes on
    Pause,
    /// Start work again
    Resume,
    /// Print a shell's completion script
    Completions {
        /// The shell
        #[arg(ignore_case = true)]
        shell: clap_complete::Shell,
    },
    /// Print the man page
    Man,
    #[command(hide = true)]
    Supervise { request: PathBuf },
    #[command(hide = true)]
    Perform {
        #[arg(value_parser = clap_parser(RunnerName::new))]
        runner: RunnerName,
        folder: PathBuf,
        hidden: Vec<PathBuf>,
    },
    #[command(hide = true)]
    Confine {
        #[command(flatten)]
        rules: SandboxRules,
        #[arg(last = true, required = true)]
        command: Vec<OsString>,
    },
    #[command(hide = true)]
    Notify(IdArg),
    #[command(hide = true)]
    CallEndpoint {
        url: String,
        #[arg(long)]
        key_env: Option<String>,
    },
    #[command(hide = true)]
    ReviewByRules(BuiltInWorkerArgs),
    #[command(hide = true)]
    ArchiveByRules(BuiltInWorkerArgs),
    #[command(hide = true)]
    Extract {
        #[arg(long, default_value = "0", value_parser = clap_parser(time::parse_duration))]
        pace: Duration,
        #[arg(long, env = "SOPHIE_ARTIFACTS")]
        artifacts: PathBuf,
        #[arg(long, env = "SOPHIE_RESPONSE")]
        response: PathBuf,
    },
}

impl CliCommand {
    /// Whether it writes to the workspace, and a confined worker may have its supervisor run it.
    pub fn is_relayed(&self) -> bool {
        use super::memory::{FactCommand, JournalCommand};
        matches!(
            self,
            Self::Submit(_)
                | Self::Ask(_)
                | Self::Journal(JournalCommand::Add { .. })
                | Self::Fact(FactCommand::Set { .. } | FactCommand::Unset { .. })
        )
    }
}

/// What a built-in worker is told by its supervisor.
#[derive(clap::Args)]
pub struct BuiltInWorkerArgs {
    #[arg(long, env = "SOPHIE_REQUEST")]
    pub request: PathBuf,
    #[arg(long, env = "SOPHIE_RESPONSE")]
    pub response: PathBuf,
}

#[derive(clap::Args)]
pub struct IdArg {
    /// The id of a hold, request, goal or task, or the start of just one
    pub id: String,
}

#[derive(clap::Args)]
pub struct DecideArgs {
    #[command(flatten)]
    pub id: IdArg,
    #[command(flatten)]
    pub terms: DecisionOptions,
}

#[derive(clap::Args)]
pub struct DecisionOptions {
    /// The reason. Rework, escalate, answer and overrides need one
    #[arg(short, long, value_name = "TEXT", allow_hyphen_values = true)]
    pub message: Option<String>,
    /// Refuse unless the files still have this digest, as `pending --json` gave it
    #[arg(long, value_parser = clap_parser(|text| Ok(Digest::parse(text))))]
    pub digest: Option<Digest>,
}

pub fn clap_parser<T>(
    parse: fn(&str) -> Result<T, Phrase>,
) -> impl Fn(&str) -> Result<T, String> + Clone {
    move |text| parse(text).map_err(|cause| cause.text_with_hint(Lang::En))
}

/// A date, or an age such as `7d`.
pub fn parse_day(text: &str) -> Result<Date, Phrase> {
    let ago = || {
        let age = time::parse_duration(text)
            .ok()
            .filter(|_| text.contains(char::is_alphabetic))?;
        Some(local_datetime(Timestamp::now().checked_sub(age).ok()?).date())
    };
    time::parse_civil_date(text)
        .or_else(ago)
        .ok_or_else(|| say!("error.bad_day", text = text))
}
