//! The command line, and the one place that reads the environment for a person's settings.

mod args;
mod ask;
mod audit;
mod built_in;
mod check;
mod cron;
mod decide;
mod doctor;
mod eval;
mod help;
mod init;
mod input;
mod job;
mod list;
mod log;
mod manual;
mod memory;
mod out;
mod panic;
mod profile;
mod remote;
mod route;
mod run;
mod schema;
mod show;
mod signing;
mod spending;
mod task;
mod work;

use std::env;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use clap::Parser;
use serde_json::json;

use crate::base::error::{Error, IoResultExt, Result};
use crate::base::phrase::{Lang, say};
use crate::document::decision::DecisionVerb;
use crate::engine::EngineMode;
use crate::engine::remote_workers::perform_remote_attempt;
use crate::notify::send_notifications;
use crate::queue::context::Context;
use crate::run::{relay, sandbox};
use crate::setup::demo;
use crate::task::archive::rule_archiver_response;
use crate::task::control::{supervise_request, write_rule_based_response};
use crate::task::review::rule_reviewer_response;
use crate::tui;
use crate::workspace::Workspace;
use crate::workspace::personal::{self, UserSettings};
use args::{BuiltInWorkerArgs, CliArgs, CliCommand, ConsoleArgs};
use out::{CliOutput, CommandOutcome};

/// Runs the `sophie` command with the arguments of this process.
pub fn run() -> ExitCode {
    let personal = UserSettings::load();
    let lang = personal
        .as_ref()
        .ok()
        .and_then(|personal| personal.lang)
        .unwrap_or_else(locale_lang);
    match CliArgs::try_parse() {
        Ok(args) => {
            let out = CliOutput {
                json: args.json,
                lang: args.lang.or(args.relayed).unwrap_or(lang),
            };
            if let Err(error) = crate::base::log::start_if_enabled() {
                out.warn(&error.cause);
            }
            out.finish(run_command(args, personal, out))
        }
        Err(error) if error.use_stderr() && env::args_os().any(|arg| arg == "--json") => {
            let text = error.to_string();
            let cause = text
                .trim_start_matches("error: ")
                .split("\n\n")
                .next()
                .unwrap_or_default()
                .to_owned();
            CliOutput { json: true, lang }
                .finish(Err(Error::invalid(say!("error.usage", cause = cause))))
        }
        Err(error) if !error.use_stderr() => {
            let lang = if wants_korean_help(lang) {
                Lang::Ko
            } else {
                Lang::En
            };
            help::grouped_help_command(lang)
                .try_get_matches()
                .err()
                .unwrap_or(error)
                .exit()
        }
        Err(error) => error.exit(),
    }
}

/// For help, which ends the reading of the arguments before `--lang` counts.
fn wants_korean_help(usual: Lang) -> bool {
    let words: Vec<_> = env::args_os()
        .map(|word| word.to_string_lossy().to_lowercase())
        .collect();
    let asked = words
        .join("=")
        .split_once("--lang=")
        .map(|(_, rest)| rest.starts_with(Lang::Ko.code()));
    asked.unwrap_or(usual == Lang::Ko)
}

fn first_env_var(names: &[&str]) -> Option<String> {
    names
        .iter()
        .filter_map(|name| env::var(name).ok())
        .find(|value| !value.is_empty())
}

fn locale_lang() -> Lang {
    let korean = first_env_var(&["LC_ALL", "LC_MESSAGES", "LANG"])
        .is_some_and(|locale| locale.split(['_', '.', '-']).next() == Some("ko"));
    if korean { Lang::Ko } else { Lang::En }
}

fn current_user() -> String {
    first_env_var(&["USER", "LOGNAME"])
        .unwrap_or_else(|| format!("uid {}", rustix::process::getuid().as_raw()))
}

fn run_command(
    args: CliArgs,
    personal: Result<UserSettings>,
    out: CliOutput,
) -> Result<CommandOutcome> {
    let here = Path::new(".");
    let is_relayed = args.relayed.is_some();
    let named = args
        .dir
        .clone()
        .filter(|_| !is_relayed)
        .or_else(|| first_env_var(&["SOPHIE_WORKSPACE"]).map(PathBuf::from));
    let workspace = || match &named {
        Some(dir) => Workspace::open(dir)?.anchor_to_process(),
        None => Workspace::discover(&env::current_dir().at(here)?)?.anchor_to_process(),
    };
    let open = || Context::open(workspace()?, current_user(), out.lang);
    let by_rules = |own: BuiltInWorkerArgs, answer| {
        write_rule_based_response(&open()?, &own.request, &own.response, answer)
            .map(|()| CommandOutcome::Yes)
    };
    let words = || {
        env::args_os()
            .skip(1)
            .map(|word| word.to_string_lossy().into_owned())
            .collect()
    };
    match (
        args.command.as_ref().is_some_and(CliCommand::is_relayed),
        is_relayed,
    ) {
        (false, true) => return Err(Error::invalid(say!("error.inside_worker"))),
        (true, _) if first_env_var(&[crate::run::remote::WORKER_DIR_ENV]).is_some() => {
            return Err(Error::invalid(say!("error.far_from_hub")));
        }
        (true, false)
            if let Some(status) = relay::run_via_supervisor(&workspace()?, words(), out.lang) =>
        {
            return status.map(CommandOutcome::Relayed);
        }
        _ => {}
    }
    let Some(command) = args.command else {
        let ctx = open()?;
        let trusted = personal::is_trusted(&ctx.workspace);
        return run_console(ctx, args.console, trusted, &personal?);
    };
    personal
        .as_ref()
        .err()
        .filter(|_| io::stderr().is_terminal())
        .inspect(|error| out.warn(&error.cause));
    match command {
        CliCommand::Demo {
            dir,
            console: flags,
        } => {
            let ctx = demo::create_demo(dir.or(args.dir).as_deref(), current_user(), out.lang)?;
            let root = ctx.workspace.root().to_owned();
            if !out.json && has_terminal() {
                let flags = ConsoleArgs {
                    read_only: flags.read_only || args.console.read_only,
                    no_dispatch: flags.no_dispatch || args.console.no_dispatch,
                };
                run_console(ctx, flags, true, &personal?)?;
            }
            out.print_result(
                &json!({ "workspace": root.to_string_lossy() }),
                &say!("cli.demo", dir = root.display()),
            )
        }
        CliCommand::Init(what) => {
            init::run(named.as_deref().unwrap_or(here), &what, has_terminal(), out)
        }
        CliCommand::Doctor { boot } => doctor::run(
            Context::open(workspace()?, current_user(), out.lang),
            boot,
            out,
        ),
        CliCommand::Trust { revoke } => work::run_trust(&open()?, !revoke, out),
        CliCommand::Register {
            goal,
            body,
            to,
            lane,
        } => work::run_register(&open()?, &lane, &goal, &body, to, out),
        CliCommand::Route { text, to } => route::run(&open()?, &text, to.as_deref(), out),
        CliCommand::Run { until_idle } => run::run(open()?, until_idle, out),
        CliCommand::Submit(what) => task::run_submit(&open()?, *what, out),
        CliCommand::Tasks => task::run_tasks(&open()?, out),
        CliCommand::Report(id) => task::run_report(&open()?, &id.id, out),
        CliCommand::Graph(id) => task::run_graph(&open()?, &id.id, out),
        CliCommand::ReviewByRules(own) => by_rules(own, rule_reviewer_response),
        CliCommand::ArchiveByRules(own) => by_rules(own, rule_archiver_response),
        CliCommand::List => list::run_list(&open()?, out),
        CliCommand::Spending => spending::run(&open()?, out),
        CliCommand::Pending => list::run_pending(&open()?, out),
        CliCommand::Problems => list::run_problems(&open()?, out),
        CliCommand::Show(id) => show::run_show(&open()?, &id.id, out),
        CliCommand::Export { id, to, proof } => {
            show::run_export(&open()?, &id.id, to.as_deref(), proof, out)
        }
        CliCommand::Log { id, follow } => log::run(&open()?, &id.id, follow, out),
        CliCommand::Approve { what, expires } => decide::run_approve(&open()?, what, expires, out),
        CliCommand::Rework {
            what,
            lesson: false,
        } => decide::run_decision(&open()?, DecisionVerb::Rework, what, out),
        CliCommand::Rework { what, lesson: true } => {
            memory::run_rework_with_lesson(&open()?, what, out)
        }
        CliCommand::Escalate(what) => {
            decide::run_decision(&open()?, DecisionVerb::Escalate, what, out)
        }
        CliCommand::Answer { mut what, file } => {
            let pasted = file
                .map(|file| input::read_file_or_stdin(&file))
                .transpose()?;
            what.terms.message = pasted.or(what.terms.message);
            decide::run_decision(&open()?, DecisionVerb::Answer, what, out)
        }
        CliCommand::Reject(what) => decide::run_decision(&open()?, DecisionVerb::Reject, what, out),
        CliCommand::Dismiss {
            ids,
            older_than,
            terms,
        } => decide::run_dismiss(&open()?, &ids, older_than, terms, out),
        CliCommand::Undo(id) => decide::run_undo(&open()?, &id.id, out),
        CliCommand::Resend(id) => decide::run_resend(&open()?, &id.id, out),
        CliCommand::Verify {
            id,
            from: Some(dir),
            signers: Some(signers),
            workspace_id,
        } => decide::run_verify_proof(&id.id, &dir, &signers, workspace_id.as_deref(), out),
        CliCommand::Verify { id, .. } => decide::run_verify(&open()?, &id.id, out),
        CliCommand::Audit(what) => audit::run(&open()?, what, out),
        CliCommand::Signing(what) => signing::run(what, open, &current_user(), out),
        CliCommand::Schema { name } => schema::run(name.as_deref(), out),
        CliCommand::Check(what) => check::run(what, args.dir.as_deref().unwrap_or(here), out),
        CliCommand::Job(what) => {
            job::run(what, args.dir.as_deref().unwrap_or(here), workspace, out)
        }
        CliCommand::Profile(what) => profile::run(&open()?, what, out),
        CliCommand::Journal(what) => memory::run_journal(&open()?, what, out),
        CliCommand::Fact(what) => memory::run_fact(&open()?, what, out),
        CliCommand::Lesson(what) => memory::run_lesson(&open()?, what, out),
        CliCommand::Context(id) => memory::run_context(&open()?, &id.id, out),
        CliCommand::Search(what) => memory::run_search(&open()?, what, out),
        CliCommand::Ask(what) => ask::run(&open()?, what, out),
        CliCommand::Cron(what) => cron::run(&open()?, what, out),
        CliCommand::Eval(what) => eval::run(&open()?, &what, out),
        CliCommand::Mcp => crate::mcp::serve(workspace()?, out.lang).map(|()| CommandOutcome::Yes),
        CliCommand::Worker(what) => {
            // A runner that is built in needs no settings, and so no workspace.
            let home = workspace().or_else(|error| {
                if named.is_some() {
                    Err(error)
                } else {
                    Workspace::open(here)
                }
            });
            remote::run_worker(&Context::open(home?, current_user(), out.lang)?, *what, out)
        }
        CliCommand::Workers => remote::run_workers(&open()?, out),
        CliCommand::Perform {
            runner,
            folder,
            hidden,
        } => perform_remote_attempt(&open()?, &runner, &folder, &hidden)
            .map(|()| CommandOutcome::Yes),
        CliCommand::Completions { shell } => manual::run_completions(shell, out),
        CliCommand::Man => manual::run_man(out),
        CliCommand::Cancel(id) => work::run_cancel(&open()?, &id.id, out),
        CliCommand::Retry(id) => work::run_retry(&open()?, &id.id, out),
        CliCommand::Pause => work::run_set_paused(&open()?, true, out),
        CliCommand::Resume => work::run_set_paused(&open()?, false, out),
        CliCommand::CallEndpoint { url, key_env } => {
            built_in::run_call_endpoint(&url, key_env.as_deref(), out)
        }
        CliCommand::Confine { rules, command } => {
            match sandbox::exec_confined(&rules, &command)? {}
        }
        CliCommand::Notify(id) => open()
            .and_then(|ctx| send_notifications(&ctx, &*ctx.queue().resolve(&id.id)?))
            .map(|()| CommandOutcome::Yes),
        CliCommand::Supervise { request } => {
            supervise_request(&open()?, &request).map(|()| CommandOutcome::Yes)
        }
        CliCommand::Extract {
            pace,
            artifacts,
            response,
        } => built_in::run_extract(&workspace()?, &artifacts, &response, pace, out),
    }
}

fn has_terminal() -> bool {
    io::stdin().is_terminal() && io::stdout().is_terminal()
}

fn run_console(
    ctx: Context,
    flags: ConsoleArgs,
    trusted: bool,
    personal: &UserSettings,
) -> Result<CommandOutcome> {
    if !has_terminal() {
        return Err(Error::invalid(say!("error.no_terminal")));
    }
    let wanted = match flags {
        ConsoleArgs {
            read_only: true, ..
        } => EngineMode::ReadOnly,
        ConsoleArgs {
            no_dispatch: true, ..
        } => EngineMode::ApplyDecisions,
        _ => EngineMode::Dispatch,
    };
    let surroundings = tui::ConsoleEnv {
        editor: first_env_var(&["VISUAL", "EDITOR"]).unwrap_or_else(|| "vi".into()),
        no_colour: first_env_var(&["NO_COLOR"]).is_some(),
        home: env::home_dir(),
    };
    tui::run(ctx, wanted, trusted, personal, surroundings).map(|()| CommandOutcome::Yes)
}
