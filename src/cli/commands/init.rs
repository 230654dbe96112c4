//! `sophie init`: adds what a workspace lacks, and offers the models and the agents that it finds.

use std::borrow::Cow;
use std::io;
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::base::error::{IoResultExt, Result};
use crate::base::phrase::{Phrase, say};
use crate::base::text::escape_for_terminal_line;
use crate::base::vocabulary::{BoolWord, Vocabulary};
use crate::cli::environment::has_terminal;
use crate::cli::invocation::Invocation;
use crate::cli::layout::{DASH, print_table, short_cell};
use crate::cli::output::{CliOutput, CommandOutcome};
use crate::setup::adopt::{AdoptableAgent, adopt_agents, find_adoptable_agents, json_on_one_line};
use crate::setup::init::{
    InitOutcome, ModelChoices, init_workspace, model_to_offer, remember_lang,
};
use crate::workspace::layout::REGISTRY_FILES;

const MAX_DESCRIPTION_WIDTH: usize = 56;
/// What the `y` key types on a Korean keyboard.
const KOREAN_Y_KEY: &str = "ㅛ";

#[derive(clap::Args)]
pub struct InitArgs {
    /// Enter the Hermes profiles and Claude Code agents that are found in the registry, without asking
    #[arg(long, conflicts_with = "no_agents")]
    add_agents: bool,
    /// Do not look for them
    #[arg(long)]
    no_agents: bool,
}

#[derive(Serialize)]
struct InitJson<'a> {
    workspace: Cow<'a, str>,
    created: &'a [PathBuf],
    agents: &'a [AdoptableAgent],
    agents_added: bool,
}

pub fn run(invocation: &Invocation, args: InitArgs, out: CliOutput) -> Result<CommandOutcome> {
    let dir = invocation
        .named_workspace
        .as_deref()
        .unwrap_or(Path::new("."));
    let models = offer_models(dir, out)?;
    let init = init_workspace(dir, models, out.lang)?;
    if let Some(lang) = invocation.lang_flag {
        remember_lang(&init.workspace, lang)?;
    }
    if init.watches_only {
        out.warn(&say!("cli.watches_only"));
    }
    if let Some(reason) = &init.sandbox_off_reason {
        out.warn(&say!("sandbox.left_off", why = reason.clone()));
    }

    let agents = if args.no_agents {
        Vec::new()
    } else {
        find_adoptable_agents(&init.workspace)
    };
    if out.json {
        finish_as_json(&init, &agents, &args, out)?;
    } else {
        print_workspace(&init, out)?;
        if let Some(runner) = models.hub {
            out.print_phrase(&say!("model.chosen", runner = runner))?;
        }
        if let Some(judge) = models.judge {
            out.print_phrase(&say!("judge.chosen", runner = judge))?;
        }
        if !agents.is_empty() {
            offer_agents(&init, &agents, &args, out)?;
        }
    }
    Ok(CommandOutcome::Yes)
}

/// A model costs money, so only a person at a terminal turns one on.
fn offer_models(dir: &Path, out: CliOutput) -> Result<ModelChoices> {
    let mut models = ModelChoices::default();
    if !out.json
        && has_terminal()
        && let Some(runner) = model_to_offer(dir)
    {
        if ask_yes_or_no(&say!("judge.offer", runner = runner), out)? {
            models.judge = Some(runner);
        }
        if ask_yes_or_no(&say!("model.offer", runner = runner), out)? {
            models.hub = Some(runner);
        }
    }
    Ok(models)
}

/// Adds the agents if that needs no question, and prints the result.
fn finish_as_json(
    init: &InitOutcome,
    agents: &[AdoptableAgent],
    args: &InitArgs,
    out: CliOutput,
) -> Result<()> {
    let mut agents_added = false;
    if !agents.is_empty() && (args.add_agents || has_new_registry(init)) {
        agents_added = adopt_agents(&init.workspace, agents)?;
    }
    out.print_json(&InitJson {
        workspace: init.workspace.root().to_string_lossy(),
        created: &init.created,
        agents,
        agents_added,
    })
}

fn print_workspace(init: &InitOutcome, out: CliOutput) -> Result<()> {
    let dir = init.workspace.root().display();
    if init.created.is_empty() {
        out.print_phrase(&say!("cli.init_kept", dir = dir))
    } else {
        out.print_phrase(&say!("cli.init", dir = dir))
    }
}

/// Lists the agents, and adds them to the registry if they are wanted.
fn offer_agents(
    init: &InitOutcome,
    agents: &[AdoptableAgent],
    args: &InitArgs,
    out: CliOutput,
) -> Result<()> {
    out.print_line("")?;
    let rows = agents.iter().map(table_row).collect();
    print_table(&say!("offer.columns"), rows, &say!("offer.left"), out)?;

    let are_wanted = if args.add_agents {
        true
    } else if has_terminal() {
        ask_yes_or_no(&say!("offer.ask"), out)?
    } else {
        has_new_registry(init)
    };
    if !are_wanted {
        return out.print_phrase(&say!("offer.left"));
    }
    if adopt_agents(&init.workspace, agents)? {
        return out.print_phrase(&say!("offer.added", n = agents.len()));
    }

    // Sophie could not edit the registry, so the person gets the lines to paste into it.
    out.print_phrase(&say!("offer.by_hand"))?;
    out.print_lines(agents.iter().map(registry_line))
}

/// Whether `init` has made the registry. A registry that was already there is changed only when a
/// person says so.
fn has_new_registry(init: &InitOutcome) -> bool {
    let registry = Path::new(REGISTRY_FILES[0]);
    init.created.iter().any(|path| path == registry)
}

fn table_row(agent: &AdoptableAgent) -> Vec<String> {
    let description = agent.description.as_deref().unwrap_or(DASH);
    vec![
        agent.name.to_string(),
        agent.runner.to_owned(),
        short_cell(description, MAX_DESCRIPTION_WIDTH),
    ]
}

fn registry_line(agent: &AdoptableAgent) -> String {
    let entry = json_on_one_line(&agent.registry_entry());
    format!("- {}", escape_for_terminal_line(&entry))
}

/// Asks at the terminal. An empty line is a yes, and the end of input is a no.
fn ask_yes_or_no(question: &Phrase, out: CliOutput) -> Result<bool> {
    out.write(|stdout| write!(stdout, "{} ", question.text(out.lang)))?;
    let mut line = String::new();
    let bytes_read = io::stdin().read_line(&mut line).at(Path::new("stdin"))?;
    if bytes_read == 0 {
        return Ok(false);
    }
    let answer = line.trim();
    Ok(answer.is_empty()
        || answer == KOREAN_Y_KEY
        || BoolWord::from_spelling(answer) == Some(BoolWord::True))
}
