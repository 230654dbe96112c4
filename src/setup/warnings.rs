//! What the settings, the registry and the roster say to no effect. None of it stops any work.

use std::path::Path;

use serde_json::Value;

use crate::base::error::{FileProblem, ParseError};
use crate::base::phrase::say;
use crate::config::lenient::{self, lines_mentioning};
use crate::config::settings::RunnerProgram;
use crate::config::stray_keys;
use crate::queue::context::Context;
use crate::route;
use crate::workspace::config::ROSTER_FILES;
use crate::workspace::layout::{REGISTRY_FILES, SETTINGS_FILE};
use crate::workspace::runner_choice::{self, ResolvedRunner, RunnerKind};

pub fn find_config_warnings(ctx: &Context) -> Vec<FileProblem> {
    let of_registry =
        stray_key_warnings(ctx, &REGISTRY_FILES, stray_keys::find_stray_registry_keys);
    let of_roster = stray_key_warnings(ctx, &ROSTER_FILES, stray_keys::find_stray_roster_keys);
    [
        unused_runner_setting_warnings(ctx),
        unmatched_guard_warnings(ctx),
        of_registry,
        of_roster,
    ]
    .concat()
}

/// Runs `check` on the first of `files` that exists. One that cannot be read is a problem already.
fn stray_key_warnings(
    ctx: &Context,
    files: &[&str],
    check: fn(&Value, &str) -> Vec<ParseError>,
) -> Vec<FileProblem> {
    let Some(file) = files.iter().find(|file| ctx.workspace.abs(file).exists()) else {
        return Vec::new();
    };
    let text = ctx.workspace.read_text(Path::new(file)).unwrap_or_default();
    let document = if file.ends_with(".json") {
        lenient::from_json(&text)
    } else {
        lenient::from_yaml(&text)
    };
    check(&document.unwrap_or_default(), &text)
        .into_iter()
        .map(|flaw| flaw.in_file(file))
        .collect()
}

fn unused_runner_setting_warnings(ctx: &Context) -> Vec<FileProblem> {
    let mut problems = Vec::new();
    for name in ctx.config.settings.runners.keys() {
        // A runner of no kind at all is refused, with the reason, wherever it is used.
        let Ok(served) = runner_choice::resolve_by_name(&ctx.config, name, None) else {
            continue;
        };
        for key in unused_keys(&served) {
            let text = ctx
                .workspace
                .read_text(Path::new(SETTINGS_FILE))
                .unwrap_or_default();
            let table = lines_mentioning(&text, &format!("runners.{name}"))
                .next()
                .unwrap_or(0);
            let line = lines_mentioning(&text, key).find(|line| *line >= table);
            let cause = say!(
                "problem.unused_setting",
                runner = name,
                key = key,
                kind = kind_name(served.kind)
            );
            problems.push(ParseError { line, cause }.in_file(SETTINGS_FILE));
        }
    }
    problems
}

fn unmatched_guard_warnings(ctx: &Context) -> Vec<FileProblem> {
    let mut problems = Vec::new();
    for (entry, meant) in route::find_mistyped_guards(&ctx.config.registry, &ctx.config.roster) {
        let Some(file) = ROSTER_FILES
            .into_iter()
            .find(|file| ctx.workspace.abs(file).exists())
        else {
            break;
        };
        let line = lines_mentioning(
            &ctx.workspace.read_text(Path::new(file)).unwrap_or_default(),
            entry,
        )
        .next();
        let cause = match meant {
            Some(meant) => say!(
                "problem.unknown_capability_but_near",
                name = entry,
                meant = meant
            ),
            None => say!("problem.unknown_capability", name = entry),
        };
        problems.push(ParseError { line, cause }.in_file(file));
    }
    problems
}

/// The key or the word by which the settings choose the kind.
fn kind_name(kind: RunnerKind) -> &'static str {
    match kind {
        RunnerKind::Command(_) => "command",
        RunnerKind::Chat(_) => "url",
        RunnerKind::Remote(_) => "nats",
        RunnerKind::Program(program) => program.name(),
        RunnerKind::BuiltIn(name) => name,
    }
}

/// The keys that are set, and that a runner of this kind never reads.
fn unused_keys(served: &ResolvedRunner) -> Vec<&'static str> {
    let (runner, kind) = (served.settings, served.kind);
    let (manual, remote) = (served.is_manual(), served.is_remote());
    let (chat, claude) = (
        matches!(kind, RunnerKind::Chat(_)),
        kind == RunnerKind::Program(RunnerProgram::Claude),
    );
    let runs_here = served.may_spend() && !remote;
    // Each key, whether it is set, and whether it is read.
    let keys = [
        ("command", runner.command.is_some(), !manual),
        ("args", !runner.args.is_empty(), !manual && !chat),
        ("timeout", runner.timeout.is_some(), !manual),
        ("sandbox", runner.sandbox == Some(true), runs_here),
        ("writable", !runner.writable.is_empty(), runs_here),
        ("ask_permission", runner.ask_permission, claude),
        ("model", runner.model.is_some(), served.is_metered()),
        ("key_env", runner.key_env.is_some(), chat || remote),
        (
            "max_turns",
            runner.max_turns.is_some(),
            claude || kind == RunnerKind::Program(RunnerProgram::Hermes),
        ),
        ("max_tokens", runner.max_tokens.is_some(), chat),
        ("stall_timeout", runner.stall_timeout.is_some(), chat),
        ("price", runner.price.is_some(), served.may_spend()),
        ("nats_creds", runner.nats_creds.is_some(), remote),
        ("nats_ca", runner.nats_ca.is_some(), remote),
        ("nats_cert", runner.nats_cert.is_some(), remote),
        ("nats_key", runner.nats_key.is_some(), remote),
        ("remote_slots", runner.remote_slots.is_some(), remote),
        ("lost_after", runner.lost_after.is_some(), remote),
    ];
    keys.into_iter()
        .filter(|(_, is_set, is_read)| *is_set && !is_read)
        .map(|(key, ..)| key)
        .collect()
}
