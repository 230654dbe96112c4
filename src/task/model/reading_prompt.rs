//! What the hub's model is told about a request: the team, the operator's earlier choices, and the
//! terms that are set already.

use jiff::civil::Date;
use serde_json::json;

use super::fill_template;
use crate::base::text::{to_blockquote, truncate_chars};
use crate::document::contract::Contract;
use crate::workspace::config::Config;

const TEMPLATE: &str = include_str!("../../../assets/hub/reading.md");
const MAX_EXAMPLES: usize = 30;
const MAX_HINTS: usize = 12;
const MAX_REQUEST_CHARS: usize = 8000;

pub fn reading_prompt(config: &Config, contract: &Contract, today: Date) -> String {
    let terms = json!({
        "to": contract.route.as_deref().or(contract.assigned_profile.as_deref()),
        "inputs": contract.input_paths,
        "context": contract.context,
        "has_plan": !contract.steps.is_empty(),
    });
    let values = [
        ("today", today.strftime("%A, %Y-%m-%d").to_string()),
        ("team", team_lines(config).join("\n")),
        ("examples", example_lines(config)),
        ("terms", terms.to_string()),
        (
            "request",
            to_blockquote(&truncate_chars(&contract.goal, MAX_REQUEST_CHARS)),
        ),
    ];
    fill_template(TEMPLATE, &values)
}

fn team_lines(config: &Config) -> Vec<String> {
    let words = |hints: &[String]| hints[..hints.len().min(MAX_HINTS)].join(", ");
    let mut lines = Vec::new();
    for agent in &config.registry.agents {
        let description = agent
            .description
            .clone()
            .unwrap_or_else(|| words(&agent.intent_hints));
        let mut names = vec![agent.name.to_string()];
        names.extend_from_slice(&agent.aliases);
        lines.push(format!("- Agent {}: {description}", names.join(" / ")));
    }
    for route in &config.registry.routes {
        let mut agents = vec![route.primary.to_string()];
        agents.extend(route.later_steps.iter().map(|choices| {
            let names: Vec<&str> = choices.iter().map(|name| &**name).collect();
            names.join(" or ")
        }));
        let trigger = route
            .trigger
            .clone()
            .unwrap_or_else(|| words(&route.intent_hints));
        lines.push(format!(
            "- Route {} ({}): {trigger}",
            route.id,
            agents.join(" → ")
        ));
    }
    for project in &config.roster.projects {
        let description = project.description.as_deref().unwrap_or_default();
        let hints = words(&project.intent_hints);
        lines.push(format!(
            "- Project {}: {description} Its words: {hints}",
            project.id
        ));
    }
    lines
}

fn example_lines(config: &Config) -> String {
    let examples = config.routing_examples.iter().rev().take(MAX_EXAMPLES);
    let lines: Vec<String> = examples
        .map(|example| format!("- {} went to {}", json!(example.request), example.target))
        .collect();
    if lines.is_empty() {
        "None yet.".into()
    } else {
        lines.join("\n")
    }
}
