//! What the settings, the registry and the roster say to no effect. None of it stops any work.

use std::path::Path;

use serde_json::Value;

use super::Ops;
use crate::dispatch::runner::{self, Kind, Served};
use crate::model::error::{Flaw, Problem};
use crate::model::lenient::{self, lines_of};
use crate::model::phrase::say;
use crate::model::settings::Program;
use crate::model::stray_keys;
use crate::route;
use crate::store::config::ROSTERS;
use crate::store::layout::{REGISTRIES, SETTINGS};

impl Ops {
    pub fn config_warnings(&self) -> Vec<Problem> {
        let of_registry = self.check_keys(&REGISTRIES, stray_keys::of_registry);
        let of_roster = self.check_keys(&ROSTERS, stray_keys::of_roster);
        [self.unused_runner_settings(), self.unmatched_guards(), of_registry, of_roster].concat()
    }

    /// Runs `check` on the first of `files` that exists. One that cannot be read is a problem already.
    fn check_keys(&self, files: &[&str], check: fn(&Value, &str) -> Vec<Flaw>) -> Vec<Problem> {
        let Some(file) = files.iter().find(|file| self.workspace.abs(file).exists()) else { return Vec::new() };
        let text = self.workspace.text(Path::new(file)).unwrap_or_default();
        let document = if file.ends_with(".json") { lenient::from_json(&text) } else { lenient::from_yaml(&text) };
        check(&document.unwrap_or_default(), &text).into_iter().map(|flaw| flaw.in_file(file)).collect()
    }

    fn unused_runner_settings(&self) -> Vec<Problem> {
        let mut problems = Vec::new();
        for name in self.config.settings.runners.keys() {
            // A runner of no kind at all is refused, with the reason, wherever it is used.
            let Ok(served) = runner::by(&self.config, name, None) else { continue };
            for key in unused_keys(&served) {
                let text = self.workspace.text(Path::new(SETTINGS)).unwrap_or_default();
                let table = lines_of(&text, &format!("runners.{name}")).next().unwrap_or(0);
                let line = lines_of(&text, key).find(|line| *line >= table);
                let cause = say!("problem.unused_setting", runner = name, key = key, kind = kind_name(served.kind));
                problems.push(Flaw { line, cause }.in_file(SETTINGS));
            }
        }
        problems
    }

    fn unmatched_guards(&self) -> Vec<Problem> {
        let mut problems = Vec::new();
        for (entry, meant) in route::mistyped_guards(&self.config.registry, &self.config.roster) {
            let Some(file) = ROSTERS.into_iter().find(|file| self.workspace.abs(file).exists()) else { break };
            let line = lines_of(&self.workspace.text(Path::new(file)).unwrap_or_default(), entry).next();
            let cause = match meant {
                Some(meant) => say!("problem.unknown_capability_but_near", name = entry, meant = meant),
                None => say!("problem.unknown_capability", name = entry),
            };
            problems.push(Flaw { line, cause }.in_file(file));
        }
        problems
    }
}

/// The key or the word by which the settings choose the kind.
fn kind_name(kind: Kind) -> &'static str {
    match kind {
        Kind::Command(_) => "command",
        Kind::Chat(_) => "url",
        Kind::Remote(_) => "nats",
        Kind::Program(program) => program.name(),
        Kind::Own(name) => name,
    }
}

/// The keys that are set, and that a runner of this kind never reads.
fn unused_keys(served: &Served) -> Vec<&'static str> {
    let (runner, kind) = (served.settings, served.kind);
    let (manual, remote) = (served.is_manual(), served.is_remote());
    let (chat, claude) = (matches!(kind, Kind::Chat(_)), kind == Kind::Program(Program::Claude));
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
        ("max_turns", runner.max_turns.is_some(), claude || kind == Kind::Program(Program::Hermes)),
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
    keys.into_iter().filter(|(_, is_set, is_read)| *is_set && !is_read).map(|(key, ..)| key).collect()
}
