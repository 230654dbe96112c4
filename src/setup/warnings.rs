//! Finds the entries of the settings, the registry and the roster that have no effect, such as a
//! misspelt key. These are warnings, and stop no work.

use std::path::Path;

use serde_json::Value;

use crate::base::error::{FileProblem, ParseError};
use crate::base::phrase::say;
use crate::config::lenient::{self, lines_mentioning};
use crate::config::stray_keys::{find_stray_registry_keys, find_stray_roster_keys};
use crate::queue::context::Context;
use crate::route;
use crate::run::runners;
use crate::workspace::Workspace;
use crate::workspace::config::ROSTER_FILES;
use crate::workspace::layout::{REGISTRY_FILES, SETTINGS_FILE};
use crate::workspace::runner_choice::{self, ResolvedRunner, RunnerKind};

pub fn find_config_warnings(ctx: &Context) -> Vec<FileProblem> {
    let workspace = &ctx.workspace;
    [
        unused_runner_setting_warnings(ctx),
        unmatched_guard_warnings(ctx),
        stray_key_warnings(workspace, &REGISTRY_FILES, find_stray_registry_keys),
        stray_key_warnings(workspace, &ROSTER_FILES, find_stray_roster_keys),
    ]
    .concat()
}

fn unused_runner_setting_warnings(ctx: &Context) -> Vec<FileProblem> {
    let mut problems = Vec::new();
    for name in ctx.config.settings.runners.keys() {
        // A runner that does not resolve is refused, with the reason, wherever it is used.
        let Ok(runner) = runner_choice::resolve_by_name(&ctx.config, name, None) else {
            continue;
        };
        for key in unused_keys(&runner) {
            let text = read_or_empty(&ctx.workspace, SETTINGS_FILE);
            let table_line = lines_mentioning(&text, &format!("runners.{name}"))
                .next()
                .unwrap_or(0);
            let line = lines_mentioning(&text, key).find(|line| *line >= table_line);
            let cause = say!(
                "problem.unused_setting",
                runner = name,
                key = key,
                kind = kind_name(runner.kind)
            );
            problems.push(ParseError { line, cause }.in_file(SETTINGS_FILE));
        }
    }
    problems
}

/// Returns the keys that are set, and that a runner of this kind never reads.
fn unused_keys(runner: &ResolvedRunner) -> Vec<&'static str> {
    let settings = runner.settings;
    let is_manual = runner.is_manual();
    let is_remote = runner.is_remote();
    let is_chat = matches!(runner.kind, RunnerKind::Chat(_));
    let special_keys = runners::for_kind(runner.kind).special_settings();
    let runs_here = runner.may_spend() && !is_remote;

    // Each row has a key, whether the key is set, and whether this runner reads it.
    let special = |key, is_set| (key, is_set, special_keys.contains(&key));
    let keys = [
        ("command", settings.command.is_some(), !is_manual),
        ("args", !settings.args.is_empty(), !is_manual && !is_chat),
        ("timeout", settings.timeout.is_some(), !is_manual),
        ("sandbox", settings.sandbox == Some(true), runs_here),
        ("writable", !settings.writable.is_empty(), runs_here),
        special("ask_permission", settings.ask_permission),
        ("model", settings.model.is_some(), runner.is_metered()),
        special("key_env", settings.key_env.is_some()),
        special("mode", settings.mode.is_some()),
        special("max_turns", settings.max_turns.is_some()),
        special("max_tokens", settings.max_tokens.is_some()),
        special("stall_timeout", settings.stall_timeout.is_some()),
        ("price", settings.price.is_some(), runner.may_spend()),
        special("nats_creds", settings.nats_creds.is_some()),
        special("nats_ca", settings.nats_ca.is_some()),
        special("nats_cert", settings.nats_cert.is_some()),
        special("nats_key", settings.nats_key.is_some()),
        special("remote_slots", settings.remote_slots.is_some()),
        special("lost_after", settings.lost_after.is_some()),
    ];
    keys.into_iter()
        .filter(|(_, is_set, is_read)| *is_set && !is_read)
        .map(|(key, ..)| key)
        .collect()
}

/// The key or the word by which the settings choose this kind of runner.
fn kind_name(kind: RunnerKind) -> &'static str {
    match kind {
        RunnerKind::Command(_) => "command",
        RunnerKind::Chat(_) => "url",
        RunnerKind::Remote(_) => "nats",
        RunnerKind::Program(program) => program.name(),
        RunnerKind::Extract => runner_choice::EXTRACT,
        RunnerKind::ByRules(worker) => worker.runner_name(),
    }
}

/// Warns of each guard in the roster that names no known capability, and so guards nothing.
fn unmatched_guard_warnings(ctx: &Context) -> Vec<FileProblem> {
    let Some(file) = first_existing(&ctx.workspace, &ROSTER_FILES) else {
        return Vec::new();
    };
    let mut problems = Vec::new();
    for (name, meant) in route::find_mistyped_guards(&ctx.config.registry, &ctx.config.roster) {
        let text = read_or_empty(&ctx.workspace, file);
        let line = lines_mentioning(&text, name).next();
        let cause = match meant {
            Some(meant) => say!(
                "problem.unknown_capability_but_near",
                name = name,
                meant = meant
            ),
            None => say!("problem.unknown_capability", name = name),
        };
        problems.push(ParseError { line, cause }.in_file(file));
    }
    problems
}

/// Runs `find_stray_keys` on the first of `files` that exists.
fn stray_key_warnings(
    workspace: &Workspace,
    files: &[&str],
    find_stray_keys: fn(&Value, &str) -> Vec<ParseError>,
) -> Vec<FileProblem> {
    let Some(file) = first_existing(workspace, files) else {
        return Vec::new();
    };
    let text = read_or_empty(workspace, file);
    let document = if file.ends_with(".json") {
        lenient::from_json(&text)
    } else {
        lenient::from_yaml(&text)
    };
    find_stray_keys(&document.unwrap_or_default(), &text)
        .into_iter()
        .map(|error| error.in_file(file))
        .collect()
}

fn first_existing<'a>(workspace: &Workspace, files: &[&'a str]) -> Option<&'a str> {
    files
        .iter()
        .copied()
        .find(|file| workspace.abs(file).exists())
}

/// A file that cannot be read counts as empty here, because it is reported as a problem already.
fn read_or_empty(workspace: &Workspace, file: &str) -> String {
    workspace.read_text(Path::new(file)).unwrap_or_default()
}
