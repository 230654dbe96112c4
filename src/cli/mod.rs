//! The command line, and the one place that reads the environment for a person's settings.
//!
//! [`run`] parses the arguments into [`CliArgs`] and builds an [`Invocation`], which finds the
//! workspace. [`dispatch`] then calls the command's function. A command prints through
//! [`CliOutput`], as text or as JSON, and returns a [`CommandOutcome`], which is the exit status.
//!
//! | File | What is in it |
//! |---|---|
//! | `args.rs` | The global flags and the list of commands |
//! | `commands/` | A file for each command, with its flags, its `run` function and its JSON |
//! | `flags.rs`, `input.rs` | Flags that several commands take, and reading `-` as standard input |
//! | `invocation.rs`, `environment.rs` | The workspace, the user, the language and the terminal |
//! | `relay.rs` | The commands that a supervisor runs for its sandboxed worker |
//! | `output.rs`, `layout.rs` | Printing, exit statuses, tables and blocks of text |
//! | `json.rs`, `warnings.rs` | JSON objects and warnings that several commands print |
//! | `help.rs`, `korean.rs` | The grouped `--help`, and help and usage errors in Korean |
//! | `panic.rs` | Ending a long-running command when one of its threads panics |

mod args;
mod commands;
mod environment;
mod flags;
mod help;
mod input;
mod invocation;
mod json;
mod korean;
mod layout;
mod output;
mod panic;
mod relay;
mod warnings;

use std::env;
use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

use clap::error::ErrorKind;
use clap::{CommandFactory, FromArgMatches};

use crate::base::error::{Error, Result};
use crate::base::log::start_if_enabled as start_log_if_enabled;
use crate::base::phrase::{Lang, say};
use crate::document::decision::DecisionVerb;
use crate::workspace::personal::UserSettings;
use args::{CliArgs, CliCommand};
use commands::*;
use invocation::Invocation;
use output::{CliOutput, CommandOutcome};

/// Runs the `sophie` command with the arguments of this process.
pub fn run() -> ExitCode {
    let user_settings = UserSettings::load();
    let (args, command_name) = match parse_args() {
        Ok(parsed) => parsed,
        Err(error) => {
            let lang = environment::lang_of_unparsed_args(user_settings.as_ref().ok());
            return report_parse_error(error, lang);
        }
    };
    let invocation = Invocation::new(&args, user_settings);
    let out = invocation.out;

    if let Err(error) = start_log_if_enabled() {
        out.warn(&error.cause);
    }
    // The arguments stay out of the log, because they may hold the text of a request.
    tracing::info!(command = %command_name, "started");

    if command_name != "console" {
        out.show_queue_progress();
    }
    out.finish(run_command(args.command, &invocation))
}

/// Returns the arguments and the name of the command, which is `console` if none is given.
fn parse_args() -> Result<(CliArgs, String), clap::Error> {
    let mut matches = CliArgs::command().try_get_matches()?;
    let command_name = matches.subcommand_name().unwrap_or("console").to_owned();
    let args = CliArgs::from_arg_matches_mut(&mut matches)
        .map_err(|error| error.format(&mut CliArgs::command()))?;
    Ok((args, command_name))
}

/// Prints a usage error, or else the help or the version, which clap also returns as errors.
fn report_parse_error(error: clap::Error, lang: Lang) -> ExitCode {
    let is_json = env::args_os().any(|arg| arg == "--json");
    let is_help = error.kind() == ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand && !is_json;
    if !error.use_stderr() || is_help {
        return print_help(help::grouped_help(error, lang), lang);
    }
    let out = CliOutput {
        json: is_json,
        lang,
    };
    if lang == Lang::Ko {
        // Parsing again gives an error that names each value in Korean.
        let translated = help::in_language(CliArgs::command(), lang).try_get_matches();
        let cause = korean::usage_error_cause(&translated.err().unwrap_or(error));
        return out.finish(Err(Error::invalid(say!("error.usage", cause = cause))));
    }
    if !is_json {
        error.exit();
    }

    // The first paragraph is the cause. The rest is the usage line and tips.
    let text = error.to_string();
    let mut paragraphs = text.trim_start_matches("error: ").split("\n\n");
    let cause = paragraphs.next().unwrap_or_default();
    out.finish(Err(Error::invalid(say!("error.usage", cause = cause))))
}

fn print_help(help: clap::Error, lang: Lang) -> ExitCode {
    if lang == Lang::En {
        help.exit();
    }
    let text = korean::translate_frame(&help.to_string());
    if help.use_stderr() {
        let _ = io::stderr().write_all(text.as_bytes());
        return ExitCode::from(output::STATUS_FAILED);
    }
    let out = CliOutput { json: false, lang };
    out.finish(out.print_escaped(&text).map(|()| CommandOutcome::Yes))
}

fn run_command(command: Option<CliCommand>, invocation: &Invocation) -> Result<CommandOutcome> {
    if let Some(status) = relay::relay_if_sandboxed(command.as_ref(), invocation)? {
        return Ok(CommandOutcome::Relayed(status));
    }
    let Some(command) = command else {
        return console::run(invocation);
    };

    // Only the console needs the person's settings, so other commands go on without them.
    if let Err(error) = &invocation.user_settings
        && io::stderr().is_terminal()
    {
        invocation.out.warn(&error.cause);
    }
    dispatch(command, invocation)
}

fn dispatch(command: CliCommand, invocation: &Invocation) -> Result<CommandOutcome> {
    use CliCommand::*;
    use DecisionVerb as Verb;

    let out = invocation.out;
    let ctx = || invocation.open_context();
    match command {
        Demo(args) => demo::run(invocation, args, out),
        Init(args) => init::run(invocation, args, out),
        Doctor(args) => doctor::run(invocation, args, out),
        Trust(args) => trust::run(&ctx()?, args, out),
        Submit(args) => submit::run(&ctx()?, *args, out),
        Tasks => tasks::run(&ctx()?, out),
        Report(args) => report::run(&ctx()?, args, out),
        Graph(args) => graph::run(&ctx()?, args, out),
        Register(args) => register::run(&ctx()?, args, out),
        Route(args) => route::run(&ctx()?, args, out),
        Run(args) => run::run(ctx()?, args, out),
        List => list::run(&ctx()?, out),
        Pending => pending::run(&ctx()?, out),
        Spending => spending::run(&ctx()?, out),
        Problems => problems::run(&ctx()?, out),
        Show(args) => show::run(&ctx()?, args, out),
        Export(args) => export::run(&ctx()?, args, out),
        Log(args) => log::run(&ctx()?, args, out),
        Approve(args) => decide::run_approve(&ctx()?, args, out),
        Rework(args) => decide::run_rework(&ctx()?, args, out),
        Escalate(args) => decide::run(&ctx()?, Verb::Escalate, args, out),
        Answer(args) => decide::run_answer(invocation, args, out),
        Reject(args) => decide::run(&ctx()?, Verb::Reject, args, out),
        Dismiss(args) => dismiss::run(&ctx()?, args, out),
        Undo(args) => undo::run(&ctx()?, args, out),
        Resend(args) => resend::run(&ctx()?, args, out),
        Verify(args) => verify::run(invocation, args, out),
        Audit(args) => audit::run(&ctx()?, args, out),
        Signing(command) => signing::run(invocation, command, out),
        Schema(args) => schema::run(args, out),
        Check(args) => check::run(invocation, args, out),
        Source(args) => source::run(invocation, args, out),
        Judge(command) => judge::run(invocation, command, out),
        Profile(command) => profile::run(&ctx()?, command, out),
        Journal(command) => journal::run(&ctx()?, command, out),
        Fact(command) => fact::run(&ctx()?, command, out),
        Lesson(command) => lesson::run(&ctx()?, command, out),
        Context(args) => context::run(&ctx()?, args, out),
        Share(args) => commands::share::run(&ctx()?, args, out),
        Search(args) => search::run(&ctx()?, args, out),
        Job(command) => job::run(invocation, command, out),
        Ask(args) => ask::run(&ctx()?, args, out),
        Cron(command) => cron::run(&ctx()?, command, out),
        Eval(args) => eval::run(&ctx()?, args, out),
        Mcp => mcp::run(invocation),
        Worker(args) => worker::run(invocation, *args, out),
        Workers => workers::run(&ctx()?, out),
        Cancel(args) => cancel::run(&ctx()?, args, out),
        Retry(args) => retry::run(&ctx()?, args, out),
        Revert(args) => commands::revert::run(&ctx()?, args, out),
        Diff(args) => commands::diff::run(&ctx()?, args, out),
        Land(args) => commands::land::run(&ctx()?, args, out),
        Say(args) => commands::say::run(&ctx()?, args, out),
        Pause => pause::run_pause(&ctx()?, out),
        Resume => pause::run_resume(&ctx()?, out),
        Completions(args) => completions::run(args, out),
        Man => man::run(out),
        Supervise(args) => supervise::run(invocation, args),
        Perform(args) => perform::run(&ctx()?, args),
        Confine(args) => confine::run(args),
        AskHub => commands::ask_hub::run(&ctx()?, out),
        Reassign(args) => commands::reassign::run(&ctx()?, args, out),
        Notify(args) => notify::run(&ctx()?, args),
        CallEndpoint(args) => call_endpoint::run(args, out),
        Extract(args) => extract::run(invocation, args, out),
        ReadDocument(args) => read_document::run(args),
    }
}
