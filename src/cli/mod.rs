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

use crate::dispatch::{relay, sandbox};
use crate::model::decision::Verb;
use crate::model::error::{At, Error, Result};
use crate::model::phrase::{Lang, say};
use crate::ops::live::Power;
use crate::ops::{self, Ops};
use crate::store::Workspace;
use crate::store::personal::{self, Personal};
use crate::tui;
use args::{Args, Command, Console, Own};
use out::{Answer, Out};

/// Runs the `sophie` command with the arguments of this process.
pub fn run() -> ExitCode {
    let personal = Personal::load();
    let lang = personal.as_ref().ok().and_then(|personal| personal.lang).unwrap_or_else(locale);
    match Args::try_parse() {
        Ok(args) => {
            let out = Out { json: args.json, lang: args.lang.or(args.relayed).unwrap_or(lang) };
            out.exit(command(args, personal, out))
        }
        Err(error) if error.use_stderr() && env::args_os().any(|arg| arg == "--json") => {
            let text = error.to_string();
            let cause = text.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default().to_owned();
            Out { json: true, lang }.exit(Err(Error::invalid(say!("error.usage", cause = cause))))
        }
        Err(error) if !error.use_stderr() => {
            let lang = if asks_korean(lang) { Lang::Ko } else { Lang::En };
            help::command(lang).try_get_matches().err().unwrap_or(error).exit()
        }
        Err(error) => error.exit(),
    }
}

/// For help, which ends the reading of the arguments before `--lang` counts.
fn asks_korean(usual: Lang) -> bool {
    let words: Vec<_> = env::args_os().map(|word| word.to_string_lossy().to_lowercase()).collect();
    let asked = words.join("=").split_once("--lang=").map(|(_, rest)| rest.starts_with(Lang::Ko.code()));
    asked.unwrap_or(usual == Lang::Ko)
}

fn variable(names: &[&str]) -> Option<String> {
    names.iter().filter_map(|name| env::var(name).ok()).find(|value| !value.is_empty())
}

fn locale() -> Lang {
    let korean = variable(&["LC_ALL", "LC_MESSAGES", "LANG"])
        .is_some_and(|locale| locale.split(['_', '.', '-']).next() == Some("ko"));
    if korean { Lang::Ko } else { Lang::En }
}

fn user() -> String {
    variable(&["USER", "LOGNAME"]).unwrap_or_else(|| format!("uid {}", rustix::process::getuid().as_raw()))
}

fn command(args: Args, personal: Result<Personal>, out: Out) -> Result<Answer> {
    let here = Path::new(".");
    let is_relayed = args.relayed.is_some();
    let named = args.dir.clone().filter(|_| !is_relayed).or_else(|| variable(&["SOPHIE_WORKSPACE"]).map(PathBuf::from));
    let workspace = || match &named {
        Some(dir) => Workspace::open(dir)?.anchored(),
        None => Workspace::around(&env::current_dir().at(here)?)?.anchored(),
    };
    let open = || Ops::open(workspace()?, user(), out.lang);
    let by_rules =
        |own: Own, answer| open()?.answer_by_rules(&own.request, &own.response, answer).map(|()| Answer::Yes);
    let words = || env::args_os().skip(1).map(|word| word.to_string_lossy().into_owned()).collect();
    match (args.command.as_ref().is_some_and(Command::is_relayed), is_relayed) {
        (false, true) => return Err(Error::invalid(say!("error.inside_worker"))),
        (true, _) if variable(&[crate::dispatch::remote::HOME]).is_some() => {
            return Err(Error::invalid(say!("error.far_from_hub")));
        }
        (true, false) if let Some(status) = relay::call(&workspace()?, words(), out.lang) => {
            return status.map(Answer::Relayed);
        }
        _ => {}
    }
    let Some(command) = args.command else {
        let ops = open()?;
        let trusted = personal::is_trusted(&ops.workspace);
        return console(ops, args.console, trusted, &personal?);
    };
    personal.as_ref().err().filter(|_| io::stderr().is_terminal()).inspect(|error| out.warn(&error.cause));
    match command {
        Command::Demo { dir, console: flags } => {
            let ops = ops::demo::create(dir.or(args.dir).as_deref(), user(), out.lang)?;
            let root = ops.workspace.root().to_owned();
            if !out.json && has_terminal() {
                let flags = Console {
                    read_only: flags.read_only || args.console.read_only,
                    no_dispatch: flags.no_dispatch || args.console.no_dispatch,
                };
                console(ops, flags, true, &personal?)?;
            }
            out.report(&json!({ "workspace": root.to_string_lossy() }), &say!("cli.demo", dir = root.display()))
        }
        Command::Init(what) => init::run(named.as_deref().unwrap_or(here), &what, has_terminal(), out),
        Command::Doctor { boot } => doctor::run(Ops::open(workspace()?, user(), out.lang), boot, out),
        Command::Trust { revoke } => work::trust(&open()?, !revoke, out),
        Command::Register { goal, body, to, lane } => work::register(&open()?, &lane, &goal, &body, to, out),
        Command::Route { text, to } => route::run(&open()?, &text, to.as_deref(), out),
        Command::Run { until_idle } => run::run(open()?, until_idle, out),
        Command::Submit(what) => task::submit(&open()?, *what, out),
        Command::Tasks => task::tasks(&open()?, out),
        Command::Report(id) => task::report(&open()?, &id.id, out),
        Command::Graph(id) => task::graph(&open()?, &id.id, out),
        Command::ReviewByRules(own) => by_rules(own, Ops::review_by_rules),
        Command::ArchiveByRules(own) => by_rules(own, Ops::archive_by_rules),
        Command::List => list::attempts(&open()?, out),
        Command::Spending => spending::run(&open()?, out),
        Command::Pending => list::pending(&open()?, out),
        Command::Problems => list::problems(&open()?, out),
        Command::Show(id) => show::show(&open()?, &id.id, out),
        Command::Export { id, to, proof } => show::export(&open()?, &id.id, to.as_deref(), proof, out),
        Command::Log { id, follow } => log::run(&open()?, &id.id, follow, out),
        Command::Approve { what, expires } => decide::approve(&open()?, what, expires, out),
        Command::Rework { what, lesson: false } => decide::one(&open()?, Verb::Rework, what, out),
        Command::Rework { what, lesson: true } => memory::rework(&open()?, what, out),
        Command::Escalate(what) => decide::one(&open()?, Verb::Escalate, what, out),
        Command::Answer { mut what, file } => {
            let pasted = file.map(|file| input::read_file(&file)).transpose()?;
            what.terms.message = pasted.or(what.terms.message);
            decide::one(&open()?, Verb::Answer, what, out)
        }
        Command::Reject(what) => decide::one(&open()?, Verb::Reject, what, out),
        Command::Dismiss { ids, older_than, terms } => decide::dismiss(&open()?, &ids, older_than, terms, out),
        Command::Undo(id) => decide::undo(&open()?, &id.id, out),
        Command::Resend(id) => decide::resend(&open()?, &id.id, out),
        Command::Verify { id, from: Some(dir), signers: Some(signers), workspace_id } => {
            decide::verify_proof(&id.id, &dir, &signers, workspace_id.as_deref(), out)
        }
        Command::Verify { id, .. } => decide::verify(&open()?, &id.id, out),
        Command::Audit(what) => audit::run(&open()?, what, out),
        Command::Signing(what) => signing::run(what, open, &user(), out),
        Command::Schema { name } => schema::run(name.as_deref(), out),
        Command::Check(what) => check::run(what, args.dir.as_deref().unwrap_or(here), out),
        Command::Job(what) => job::run(what, args.dir.as_deref().unwrap_or(here), workspace, out),
        Command::Profile(what) => profile::run(&open()?, what, out),
        Command::Journal(what) => memory::journal(&open()?, what, out),
        Command::Fact(what) => memory::fact(&open()?, what, out),
        Command::Lesson(what) => memory::lesson(&open()?, what, out),
        Command::Context(id) => memory::context(&open()?, &id.id, out),
        Command::Search(what) => memory::search(&open()?, what, out),
        Command::Ask(what) => ask::run(&open()?, what, out),
        Command::Cron(what) => cron::run(&open()?, what, out),
        Command::Eval(what) => eval::run(&open()?, &what, out),
        Command::Mcp => crate::mcp::serve(workspace()?, out.lang).map(|()| Answer::Yes),
        Command::Worker(what) => {
            // A runner that is built in needs no settings, and so no workspace.
            let home = workspace().or_else(|error| if named.is_some() { Err(error) } else { Workspace::open(here) });
            remote::work(&Ops::open(home?, user(), out.lang)?, *what, out)
        }
        Command::Workers => remote::workers(&open()?, out),
        Command::Perform { runner, folder, hidden } => open()?.perform(&runner, &folder, &hidden).map(|()| Answer::Yes),
        Command::Completions { shell } => manual::completions(shell, out),
        Command::Man => manual::man(out),
        Command::Cancel(id) => work::cancel(&open()?, &id.id, out),
        Command::Retry(id) => work::retry(&open()?, &id.id, out),
        Command::Pause => work::pause(&open()?, true, out),
        Command::Resume => work::pause(&open()?, false, out),
        Command::CallEndpoint { url, key_env } => built_in::call_endpoint(&url, key_env.as_deref(), out),
        Command::Confine { rules, command } => match sandbox::enter(&rules, &command)? {},
        Command::Notify(id) => open().and_then(|ops| ops.tell_news(&*ops.find(&id.id)?)).map(|()| Answer::Yes),
        Command::Supervise { request } => open()?.supervise(&request).map(|()| Answer::Yes),
        Command::Extract { pace, artifacts, response } => {
            built_in::extract(&workspace()?, &artifacts, &response, pace, out)
        }
    }
}

fn has_terminal() -> bool {
    io::stdin().is_terminal() && io::stdout().is_terminal()
}

fn console(ops: Ops, flags: Console, trusted: bool, personal: &Personal) -> Result<Answer> {
    if !has_terminal() {
        return Err(Error::invalid(say!("error.no_terminal")));
    }
    let wanted = match flags {
        Console { read_only: true, .. } => Power::Look,
        Console { no_dispatch: true, .. } => Power::Apply,
        _ => Power::Dispatch,
    };
    let surroundings = tui::Surroundings {
        editor: variable(&["VISUAL", "EDITOR"]).unwrap_or_else(|| "vi".into()),
        no_colour: variable(&["NO_COLOR"]).is_some(),
        home: env::home_dir(),
    };
    tui::run(ops, wanted, trusted, personal, surroundings).map(|()| Answer::Yes)
}
