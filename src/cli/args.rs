//! The flags that every command takes, and the list of commands.
//!
//! The doc comments on clap's items are the text of `--help`. Each command's own flags are in its
//! file under `commands/`.

use std::path::PathBuf;

use clap::{Parser, Subcommand};

use super::commands::console::ConsoleArgs;
use super::commands::{
    ask, audit, call_endpoint, check, completions, confine, cron, decide, demo, dismiss, doctor,
    eval, export, extract, fact, init, job, journal, judge, lesson, log, perform, profile,
    read_document, reassign, register, route, run, schema, search, share, signing, source, submit,
    supervise, trust, verify, worker,
};
use super::flags::IdArg;
use crate::base::phrase::Lang;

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
    /// The language to speak [default: as `init` remembered it, else by the locale]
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

#[derive(Subcommand)]
#[command(defer = true)]
pub enum CliCommand {
    /// Open the console on a sample workspace; it needs no model, key or network
    Demo(demo::DemoArgs),
    /// Make this folder a workspace, and offer the agents that you already have
    Init(init::InitArgs),
    /// Check each runner, profile, route and path, and say how to mend what is wrong
    Doctor(doctor::DoctorArgs),
    /// Let the console run the commands that this workspace's settings name
    Trust(trust::TrustArgs),
    /// Hand over a task: it is routed, run, checked, reviewed and filed, and waits for you only for decisions
    Submit(Box<submit::SubmitArgs>),
    /// List the tasks, oldest first
    Tasks,
    /// Print a task's report: three lines, the detail, the Evidence Package and the next action
    Report(IdArg),
    /// Print a task's plan and how each step stands, as Mermaid
    Graph(IdArg),
    /// Put a request in the inbox; the same body again is reused, a new one supersedes
    Register(register::RegisterArgs),
    /// Say who would take a request, and why; it changes nothing
    Route(route::RouteArgs),
    /// Run the queue and apply decisions, without the console
    Run(run::RunArgs),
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
    Export(export::ExportArgs),
    /// Print what a task has changed in its project
    Diff(super::commands::diff::DiffArgs),
    /// Print an attempt's log
    Log(log::LogArgs),
    /// Approve held work, or let stopped work go on
    Approve(decide::ApproveArgs),
    /// Send work back, as its next revision
    Rework(decide::ReworkArgs),
    /// Pass a hold to the owner; it stays open
    Escalate(decide::DecideArgs),
    /// Answer a worker's question, or hand in what a chat made of a brief
    Answer(decide::AnswerArgs),
    /// Stop the work for good
    Reject(decide::DecideArgs),
    /// Clear holds without approving anything
    Dismiss(dismiss::DismissArgs),
    /// Take back a decision made in the console, within the undo window
    Undo(IdArg),
    /// Give a decision to the lane's on_decision command again, after that failed
    Resend(IdArg),
    /// Exit 0 only if the latest revision is released, and its files have not changed since
    Verify(verify::VerifyArgs),
    /// List who decided what and what ran, or check that the trail is whole
    Audit(audit::AuditArgs),
    /// Have decisions signed with SSH keys
    #[command(subcommand)]
    Signing(signing::SigningCommand),
    /// Print the JSON Schema of one of Sophie's files, or list their names
    Schema(schema::SchemaArgs),
    /// Check the claims of a document or a handoff page against their sources
    Check(check::CheckArgs),
    /// Print a document as agents and the gate see it: numbered lines, with their pages and rows
    Source(source::SourceArgs),
    /// Set up the judge that checks the meaning of claims on this machine
    #[command(subcommand)]
    Judge(judge::JudgeCommand),
    /// Compare a Hermes profile's SOUL.md with the wiki's, and deploy a change through a hold
    #[command(subcommand)]
    Profile(profile::ProfileCommand),
    /// Add to the team's journal, look things up in it, and archive it
    #[command(subcommand)]
    Journal(journal::JournalCommand),
    /// Set and read the facts that all agents share
    #[command(subcommand)]
    Fact(fact::FactCommand),
    /// Keep the reasons for rework as lessons, which later prompts carry
    #[command(subcommand)]
    Lesson(lesson::LessonCommand),
    /// Print what of the team's memory an attempt was given, or will be
    Context(IdArg),
    /// Let a confidential task's work into the prompts of all tasks
    Share(share::ShareArgs),
    /// Search the journal, facts, skills, knowledge, wiki and earlier work
    Search(search::SearchArgs),
    /// Check the stage gates of a job folder
    #[command(subcommand)]
    Job(job::JobCommand),
    /// Ask a person for approval, and with --wait exit 0 only on a yes
    Ask(ask::AskArgs),
    /// List the schedules in cron/, show their runs, or run one now
    #[command(subcommand)]
    Cron(cron::CronCommand),
    /// Run the routing cases and the quality evals in evals/
    Eval(eval::EvalArgs),
    /// Serve agents and chat gateways over MCP, on standard input and output
    Mcp,
    /// Run attempts for a hub on another machine, through a NATS server
    Worker(Box<worker::WorkerArgs>),
    /// List the workers on other machines, and exit 1 if a runner has none
    Workers,
    /// Send a message to a running attempt
    Say(super::commands::say::SayArgs),
    /// Stop an attempt that is queued or running
    Cancel(IdArg),
    /// Run a request again, as its next revision
    Retry(IdArg),
    /// Take back what cancelled or rejected work has changed in a project's own folder
    Revert(IdArg),
    /// Give a task to another agent or route, and send like requests there from now on
    Reassign(reassign::ReassignArgs),
    /// Start no more work; what is running goes on
    Pause,
    /// Start work again, and try at once any runner that rests
    Resume,
    /// Print a shell's completion script
    Completions(completions::CompletionsArgs),
    /// Print the man page
    Man,
    #[command(hide = true)]
    Supervise(supervise::SuperviseArgs),
    #[command(hide = true)]
    Perform(perform::PerformArgs),
    #[command(hide = true)]
    Confine(confine::ConfineArgs),
    #[command(hide = true)]
    AskHub,
    #[command(hide = true)]
    Land(IdArg),
    #[command(hide = true)]
    Notify(IdArg),
    #[command(hide = true)]
    CallEndpoint(call_endpoint::CallEndpointArgs),
    #[command(hide = true)]
    Extract(extract::ExtractArgs),
    #[command(hide = true)]
    ReadDocument(read_document::ReadDocumentArgs),
}
