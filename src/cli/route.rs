//! `sophie route`: where a request would go, and why.

use serde_json::json;

use super::out::{Answer, Out};
use crate::model::error::Result;
use crate::model::phrase::{Phrase, say};
use crate::ops::Ops;
use crate::route::Routing;

pub fn run(ops: &Ops, text: &str, to: Option<&str>, out: Out) -> Result<Answer> {
    let routing = ops.route(text, to)?;
    if !out.json {
        return lines(&routing).iter().try_for_each(|line| out.say(line)).map(|()| Answer::Yes);
    }
    let target = routing.target.as_ref();
    out.json(&json!({
        "decision": routing.decision(),
        "target": target.map(|target| &target.name),
        "candidates": routing.candidates,
        "choices": target.is_none().then(|| ops.choices(routing.candidates.iter().map(|candidate| candidate.id.clone()))),
        "why": routing.why.text(out.lang),
        "route": target.map(|target| &target.route),
        "then": target.map_or(&[][..], |target| &target.then),
        "capability": target.map(|target| &target.capability),
        "guards": routing.guards,
    }))
    .map(|()| Answer::Yes)
}

fn lines(routing: &Routing) -> Vec<Phrase> {
    let mut lines = Vec::new();
    match &routing.target {
        Some(target) => {
            let agents =
                [&target.name].into_iter().chain(&target.then).map(|name| &**name).collect::<Vec<_>>().join(" → ");
            lines.push(if routing.guards.is_empty() {
                say!("routing.goes", agents = agents)
            } else {
                say!("routing.confirm", agents = agents)
            });
            lines.extend(target.route.iter().map(|route| say!("routing.route", route = route)));
            lines.extend(target.capability.iter().map(|name| say!("routing.capability", capability = name)));
        }
        None => lines.push(say!("routing.ask")),
    }
    lines.push(routing.why.clone());
    lines.extend(routing.guards.iter().map(|guard| guard.phrase()));
    if routing.target.is_none() || routing.candidates.len() > 1 {
        lines.extend(routing.candidates.iter().map(|one| {
            Phrase::verbatim(format!("  {:.2}  {}  {}", one.score, one.id, one.matched.join(", ")).trim_end())
        }));
    }
    lines
}
