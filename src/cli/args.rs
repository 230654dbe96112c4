//! The commands and their flags.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use clap::{Parser, Subcommand};
use jiff::Timestamp;
use jiff::civil::Date;

use super::check;
use super::task::Submit;
use crate::dispatch::sandbox::Rules;
use crate::model::digest::Digest;
use crate::model::id::{AgentName, GoalId, LaneName, RunnerName};
use crate::model::phrase::{Lang, Phrase, say};
use crate::model::time;
use crate::ops::memory::local;

/// A console for people who hand real work to AI agents. With no command, it opens the console.
///
/// Exit status: 0 for yes, 1 when the answer is no, 2 for bad usage or input, 3 when a wait expires.
#[derive(Parser)]
#[command(name = "sophie", version, max_term_width = 100)]
pub struct Args {
    /// The workspace [default: $SOPHIE_WORKSPACE, else the nearest one upward]
    #[arg(short = 'C', value_name = "DIR", global = true, help_heading = "For every command")]
    pub dir: Option<PathBuf>,
    /// Print JSON
    #[arg(long, global = true, help_heading = "For every command")]
    pub json: bool,
    /// The language to speak [default: by the locale]
    #[arg(long, global = true, ignore_case = true, help_heading = "For every command")]
    pub lang: Option<Lang>,
    /// A supervisor runs this for its confined worker, in this language
    #[arg(long, hide = true)]
    pub relayed: Option<Lang>,
    #[command(flatten)]
    pub console: Console,
    #[command(subcommand)]
    pub command: Option<Command>,
}

#[derive(clap::Args, Clone, Copy)]
pub struct Console {
    /// Look, and write nothing
    #[arg(long)]
    pub read_only: bool,
    /// Decide, but start no work
    #[arg(long)]
    pub no_dispatch: bool,
}

#[derive(Subcommand)]
#[command(defer = true)]
pub enum Command {
    /// Open the console on a sample workspace; it needs no model, key or network
    Demo {
        /// An empty folder to keep it in [default: a new temporary one]
        #[arg(id = "folder", value_name = "DIR")]
        dir: Option<PathBuf>,
        #[command(flatten)]
        console: Console,
    },
    /// Make this folder a workspace, and offer the agents that you already have
    Init(super::init::Args),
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
    Submit(Box<Submit>),
    /// List the tasks, oldest first
    Tasks,
    /// Print a task's report: three lines, the detail, the Evidence Package and the next action
    Report(Id),
    /// Print a task's plan and how each step stands, as Mermaid
    Graph(Id),
    /// Put a request in the inbox; the same body again is reused, a new one supersedes
    Register {
        /// The name that the revisions of this work share
        #[arg(long, value_parser = parsed(GoalId::new))]
        goal: GoalId,
        /// A Markdown file, or - for standard input
        #[arg(long, value_name = "FILE")]
        body: PathBuf,
        /// The agent to do it
        #[arg(long, value_name = "AGENT", value_parser = parsed(AgentName::new))]
        to: Option<AgentName>,
        /// The lane whose inbox gets it
        #[arg(long, default_value = "main", value_parser = parsed(LaneName::new))]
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
    Show(Id),
    /// Print the deliverable, or copy the response and artifacts to a folder
    Export {
        #[command(flatten)]
        id: Id,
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
        id: Id,
        /// Go on printing until the attempt ends
        #[arg(short, long)]
        follow: bool,
    },
    /// Release held work, or let stopped work go on
    Approve {
        #[command(flatten)]
        what: Decide,
        /// How long the release holds, such as 2h [default: approval.expires, else for good]
        #[arg(long, value_name = "TIME", value_parser = parsed(time::span))]
        expires: Option<Duration>,
    },
    /// Send work back, as its next revision
    Rework {
        #[command(flatten)]
        what: Decide,
        /// Also keep the reason as a lesson for later work of the same route
        #[arg(long)]
        lesson: bool,
    },
    /// Pass a hold to the owner; it stays open
    Escalate(Decide),
    /// Answer a worker's question, or hand in what a chat made of a brief
    Answer {
        #[command(flatten)]
        what: Decide,
        /// Read the answer from a file, or - for standard input
        #[arg(long, value_name = "FILE", conflicts_with = "message")]
        file: Option<PathBuf>,
    },
    /// Stop the work for good
    Reject(Decide),
    /// Clear holds and release nothing
    Dismiss {
        /// The holds to clear
        #[arg(value_name = "ID", required_unless_present = "older_than")]
        ids: Vec<String>,
        /// Clear every hold of at least this age, such as 7d, unless it is escalated
        #[arg(long, value_name = "AGE", value_parser = parsed(time::span), conflicts_with_all = ["ids", "digest"])]
        older_than: Option<Duration>,
        #[command(flatten)]
        terms: Terms,
    },
    /// Take back a decision made in the console, within the undo window
    Undo(Id),
    /// Give a decision to the lane's on_decision command again, after that failed
    Resend(Id),
    /// Exit 0 only if the latest revision is released, and its files have not changed since
    Verify {
        #[command(flatten)]
        id: Id,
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
    Audit(super::audit::Args),
    /// Have decisions signed with SSH keys
    #[command(subcommand)]
    Signing(super::signing::Command),
    /// Print the JSON Schema of one of Sophie's files, or list their names
    Schema {
        /// The kind of file, such as settings or registry
        name: Option<String>,
    },
    /// Check the claims of a document or a handoff page against their sources
    Check(check::Args),
    /// Compare a Hermes profile's SOUL.md with the wiki's, and deploy a change through a hold
    #[command(subcommand)]
    Profile(super::profile::Command),
    /// Add to the team's journal, look things up in it, and archive it
    #[command(subcommand)]
    Journal(super::memory::Journal),
    /// Set and read the facts that all agents share
    #[command(subcommand)]
    Fact(super::memory::Fact),
    /// Keep the reasons for rework as lessons, which later prompts carry
    #[command(subcommand)]
    Lesson(super::memory::Lesson),
    /// Print what of the team's memory an attempt was given, or will be
    Context(Id),
    /// Search the journal, facts, skills, knowledge, wiki and earlier work
    Search(super::memory::Search),
    /// Check the stage gates of a job folder
    #[command(subcommand)]
    Job(super::job::Command),
    /// Ask a person for approval, and with --wait exit 0 only on a yes
    Ask(super::ask::Args),
    /// List the schedules in cron/, show their runs, or run one now
    #[command(subcommand)]
    Cron(super::cron::Command),
    /// Run the routing cases and the quality evals in evals/
    Eval(super::eval::Args),
    /// Serve agents and chat gateways over MCP, on standard input and output
    Mcp,
    /// Run attempts for a hub on another machine, through a NATS server
    Worker(Box<super::remote::Args>),
    /// List the workers on other machines, and exit 1 if a runner has none
    Workers,
    /// Stop an attempt that is queued or running
    Cancel(Id),
    /// Run a request again, as its next revision
    Retry(Id),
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
        #[arg(value_parser = parsed(RunnerName::new))]
        runner: RunnerName,
        folder: PathBuf,
        hidden: Vec<PathBuf>,
    },
    #[command(hide = true)]
    Confine {
        #[command(flatten)]
        rules: Rules,
        #[arg(last = true, required = true)]
        command: Vec<OsString>,
    },
    #[command(hide = true)]
    Notify(Id),
    #[command(hide = true)]
    CallEndpoint {
        url: String,
        #[arg(long)]
        key_env: Option<String>,
    },
    #[command(hide = true)]
    ReviewByRules(Own),
    #[command(hide = true)]
    ArchiveByRules(Own),
    #[command(hide = true)]
    Extract {
        #[arg(long, default_value = "0", value_parser = parsed(time::span))]
        pace: Duration,
        #[arg(long, env = "SOPHIE_ARTIFACTS")]
        artifacts: PathBuf,
        #[arg(long, env = "SOPHIE_RESPONSE")]
        response: PathBuf,
    },
}

impl Command {
    /// Whether it writes to the workspace, and a confined worker may have its supervisor run it.
    pub fn is_relayed(&self) -> bool {
        use super::memory::{Fact, Journal};
        matches!(
            self,
            Self::Submit(_)
                | Self::Ask(_)
                | Self::Journal(Journal::Add { .. })
                | Self::Fact(Fact::Set { .. } | Fact::Unset { .. })
        )
    }
}

/// What a built-in worker is told by its supervisor.
#[derive(clap::Args)]
pub struct Own {
    #[arg(long, env = "SOPHIE_REQUEST")]
    pub request: PathBuf,
    #[arg(long, env = "SOPHIE_RESPONSE")]
    pub response: PathBuf,
}

#[derive(clap::Args)]
pub struct Id {
    /// The id of a hold, request, goal or task, or the start of just one
    pub id: String,
}

#[derive(clap::Args)]
pub struct Decide {
    #[command(flatten)]
    pub id: Id,
    #[command(flatten)]
    pub terms: Terms,
}

#[derive(clap::Args)]
pub struct Terms {
    /// The reason. Rework, escalate, answer and overrides need one
    #[arg(short, long, value_name = "TEXT", allow_hyphen_values = true)]
    pub message: Option<String>,
    /// Refuse unless the files still have this digest, as `pending --json` gave it
    #[arg(long, value_parser = parsed(|text| Ok(Digest::parse(text))))]
    pub digest: Option<Digest>,
}

pub fn parsed<T>(parse: fn(&str) -> Result<T, Phrase>) -> impl Fn(&str) -> Result<T, String> + Clone {
    move |text| parse(text).map_err(|cause| cause.with_hint(Lang::En))
}

/// A date, or an age such as `7d`.
pub fn day(text: &str) -> Result<Date, Phrase> {
    let ago = || {
        let age = time::span(text).ok().filter(|_| text.contains(char::is_alphabetic))?;
        Some(local(Timestamp::now().checked_sub(age).ok()?).date())
    };
    time::date(text).or_else(ago).ok_or_else(|| say!("error.bad_day", text = text))
}
