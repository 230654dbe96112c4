//! Reads the `edges` of a plan in YAML or JSON.
//!
//! | Form                      | Example                                  |
//! |---------------------------|------------------------------------------|
//! | A chain with arrows       | `- a -> b -> c`                          |
//! | A chain as a list         | `- [a, b, c]`                            |
//! | A map with named ends     | `- {from: a, to: [b, c], label: rework}` |
//! | A map from step to steps  | `- {a: [b, c]}`                          |

use super::edge::{self, PlanEdge};
use super::tree::{YamlNode, YamlValue};
use super::words::{EdgeKey, EdgeKind, PLAN_VOCABULARY};
use super::yaml::unknown_key_error;
use crate::base::error::ParseError;

pub fn parse_edges(yaml: &YamlNode) -> Result<Vec<PlanEdge>, ParseError> {
    let mut edges = Vec::new();
    for item in yaml.items() {
        match &item.value {
            // A map with an arrow in a key is a chain that YAML has split at its label's colon.
            YamlValue::Map(entries)
                if !entries.iter().any(|(key, _)| edge::has_arrow(&key.text())) =>
            {
                edges.extend(parse_edge_map(item, entries)?);
            }
            YamlValue::List(_) => {
                edges.extend(edge::parse_edge_chain(
                    item.line,
                    &join_items(item, " -> "),
                )?);
            }
            _ => {
                for chain in item.text().lines().filter(|text| !text.trim().is_empty()) {
                    edges.extend(edge::parse_edge_chain(item.line, chain)?);
                }
            }
        }
    }
    Ok(edges)
}

/// Reads the map `item`, whose entries are `entries`.
fn parse_edge_map(
    item: &YamlNode,
    entries: &[(YamlNode, YamlNode)],
) -> Result<Vec<PlanEdge>, ParseError> {
    let from = find_value(entries, EdgeKey::From);
    let to = find_value(entries, EdgeKey::To);
    let kind = match find_value(entries, EdgeKey::Label) {
        Some(label) => edge::edge_kind_from_label(&label.text()),
        None => EdgeKind::Then,
    };

    // Without `from` and `to`, each key is a step and its value lists the steps that follow.
    if from.is_none() && to.is_none() {
        return Ok(entries
            .iter()
            .filter(|(_, to)| !to.items().is_empty())
            .map(|(from, to)| edge_between(from, to, kind))
            .collect());
    }

    if let Some((name, _)) = entries.iter().find(|(name, _)| edge_key(name).is_none()) {
        return Err(unknown_key_error(
            name,
            PLAN_VOCABULARY.edge.all_spellings(),
        ));
    }
    match (from, to) {
        (Some(from), Some(to)) => Ok(vec![edge_between(from, to, kind)]),
        _ => Err(edge::bad_edge_error(item.line, &item.text())),
    }
}

fn edge_between(from: &YamlNode, to: &YamlNode, kind: EdgeKind) -> PlanEdge {
    PlanEdge {
        line: from.line,
        from: join_items(from, ", "),
        to: join_items(to, ", "),
        kind,
    }
}

fn join_items(yaml: &YamlNode, separator: &str) -> String {
    let names: Vec<String> = yaml.items().iter().map(YamlNode::text).collect();
    names.join(separator)
}

fn find_value(entries: &[(YamlNode, YamlNode)], wanted: EdgeKey) -> Option<&YamlNode> {
    entries
        .iter()
        .find(|(name, _)| edge_key(name) == Some(wanted))
        .map(|(_, value)| value)
}

fn edge_key(name: &YamlNode) -> Option<EdgeKey> {
    PLAN_VOCABULARY.edge.lookup(&name.text())
}
