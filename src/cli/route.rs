//! `sophie route`: where a request would go, and why.

use serde_json::json;

use super::out::{CliOutput, CommandOutcome};
use crate::base::error::Result;
use crate::base::phrase::{Phrase, say};
use crate::queue::context::Context;
use crate::route::Routing;
use crate::task::intake::{preview_routing, routing_choices};

pub fn run(ctx: &Context, text: &str, to: Option<&str>, out: CliOutput) -> Result<CommandOutcome> {
    let routing = preview_routing(ctx, text, to)?;
    if !out.json {
        return describe_routing(&routing)
            .iter()
            .try_for_each(|line| out.print_phrase(line))
            .map(|()| CommandOutcome::Yes);
    }
    let target = routing.target.as_ref();
    out.print_json(&json!({
        "decision": routing.outcome(),
        "target": target.map(|target| &target.name),
        "candidates": routing.candidates,
        "choices": target.is_none().then(|| routing_choices(ctx, routing.candidates.iter().map(|candidate| candidate.id.clone()))),
        "why": routing.reason.text(out.lang),
        "route": target.map(|target| &target.route),
        "then": target.map_or(&[][..], |target| &target.later_agents),
        "capability": target.map(|target| &target.capability),
        "guards": routing.guards,
    }))
    .map(|()| CommandOutcome::Yes)
}

fn describe_routing(routing: &Routing) -> Vec<Phrase> {
    let mut lines = Vec::new();
    match &routing.target {
        Some(target) => {
            let agents = [&target.name]
                .into_iter()
                .chain(&target.later_agents)
                .map(|name| &**name)
                .collect::<Vec<_>>()
                .join(" → ");
            lines.push(if routing.guards.is_empty() {
                say!("routing.goes", agents = agents)
            } else {
                say!("routing.confirm", agents = agents)
            });
            lines.extend(
                target
                    .route
                    .iter()
                    .map(|route| say!("routing.route", route = route)),
            );
            lines.extend(
                target
                    .capability
                    .iter()
                    .map(|name| say!("routing.capability", capability = name)),
            );
        }
        None => lines.push(say!("routing.ask")),
    }
    lines.push(routing.reason.clone());
    lines.extend(routing.guards.iter().map(|guard| guard.phrase()));
    if routing.target.is_none() || routing.candidates.len() > 1 {
        lines.extend(routing.candidates.iter().map(|one| {
            Phrase::verbatim(
                format!("  {:.2}  {}  {}", one.score, one.id, one.matched.join(", ")).trim_end(),
            )
        }));
    }
    lines
}
