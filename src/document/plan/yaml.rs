//! Reads a plan or a work tree in YAML or JSON.
//!
//! | Form                   | Example                                             |
//! |------------------------|-----------------------------------------------------|
//! | A list of names        | `[news, draft]`                                     |
//! | A list of steps        | `steps: [{id: draft, agent: nora}]`                 |
//! | A list of named steps  | `steps: [draft: {agent: nora}]`                     |
//! | A map of steps         | `draft: {agent: nora}`                              |
//! | A name and its purpose | `steps: {draft: Write the post}`                    |
//! | Any of them, wrapped   | `plan: {steps: [news, draft]}`, or in a code fence  |
//! | A work tree            | `children: [{name: gather, children: [mail, web]}]` |
//!
//! Each node starts as a copy of its parent, so it inherits every key that it does not set.

use std::mem;

use super::draft::{DraftNode, NodeLink, PlanDraft};
use super::tree::{self, YamlNode, YamlValue};
use super::words::{EdgeKind, PLAN_VOCABULARY, PlanKey};
use super::{StepKind, yaml_edges};
use crate::base::error::ParseError;
use crate::base::phrase::say;
use crate::base::text::{closest_match, truncate_chars};
use crate::base::vocabulary::{Vocabulary, fold_spelling};
use crate::document::guard::GateStrictness;

/// An error quotes at most this many characters of a key or a value.
const MAX_QUOTED_CHARS: usize = 60;

pub fn parse_yaml_plan(text: &str) -> Result<PlanDraft, ParseError> {
    let mut draft = PlanDraft::default();
    if let Some(root) = tree::parse_yaml_tree(&first_code_block(text))? {
        read_root(&mut draft, &root, DraftNode::default())?;
    }
    Ok(draft)
}

/// Returns the first code block if the plan was pasted with its fence, and otherwise all the text.
/// Empty lines replace those above the block, so that errors have the right line numbers.
fn first_code_block(text: &str) -> String {
    let is_fence = |line: &str| line.starts_with("```") || line.starts_with("~~~");
    let Some(opening) = text.lines().position(is_fence) else {
        return text.to_owned();
    };
    let inside: Vec<&str> = text
        .lines()
        .skip(opening + 1)
        .take_while(|line| !is_fence(line))
        .collect();
    "\n".repeat(opening + 1) + &inside.join("\n")
}

/// Reads the whole plan. It is a branch with no name, so its keys hold for every step.
fn read_root(
    draft: &mut PlanDraft,
    yaml: &YamlNode,
    mut root: DraftNode,
) -> Result<(), ParseError> {
    let entries = match &yaml.value {
        YamlValue::Map(entries) if !is_map_of_steps(entries) => entries,
        YamlValue::Map(_) | YamlValue::List(_) => return read_children(draft, yaml, &root),
        YamlValue::Text(_) => return Ok(()),
    };
    let nested = read_keys(draft, entries, &mut root)?;

    // Beside `children`, a goal is that of a work tree's root, and the leaves inherit it. Beside
    // `steps`, the goal and the output are the plan's and not each step's.
    let has_branch_key = entries
        .iter()
        .any(|(name, _)| PLAN_VOCABULARY.is_branch_key(&name.text()));
    if has_branch_key {
        draft.is_work_tree = true;
    } else {
        root.brief.purpose = None;
        root.brief.output = None;
    }

    for (key, value) in nested {
        if key == PlanKey::Plan {
            read_root(draft, value, root.clone())?;
        } else {
            read_children(draft, value, &root)?;
        }
    }
    Ok(())
}

/// Whether the keys of the root are the names of steps, as in `draft: {agent: nora}`.
fn is_map_of_steps(entries: &[(YamlNode, YamlNode)]) -> bool {
    entries.iter().all(|(name, value)| {
        value.is_map() && !matches!(plan_key(name), Some(PlanKey::Plan | PlanKey::Steps))
    })
}

/// Reads a list of nodes, or a map of them by name.
fn read_children(
    draft: &mut PlanDraft,
    yaml: &YamlNode,
    parent: &DraftNode,
) -> Result<(), ParseError> {
    if let YamlValue::Map(entries) = &yaml.value {
        for (name, body) in entries {
            read_node(draft, Some(name), body, parent)?;
        }
        return Ok(());
    }

    for item in yaml.items() {
        match &item.value {
            YamlValue::Map(entries) if is_named_node(entries) => {
                read_children(draft, item, parent)?
            }
            YamlValue::Map(_) => read_node(draft, None, item, parent)?,
            // The item is only a name.
            _ => {
                let empty_body = YamlNode {
                    line: item.line,
                    value: YamlValue::Map(Vec::new()),
                };
                read_node(draft, Some(item), &empty_body, parent)?;
            }
        }
    }
    Ok(())
}

/// Whether a list's item is a node under its name, as `- draft: {agent: nora}` is. In
/// `- id: draft`, the key is one of the node's own.
fn is_named_node(entries: &[(YamlNode, YamlNode)]) -> bool {
    let [(name, body)] = entries else {
        return false;
    };
    match plan_key(name) {
        None => true,
        Some(PlanKey::Steps) => false,
        Some(_) => body.is_map(),
    }
}

/// Reads one node. It is a branch if there are leaves below it, and otherwise a leaf.
fn read_node(
    draft: &mut PlanDraft,
    name: Option<&YamlNode>,
    body: &YamlNode,
    parent: &DraftNode,
) -> Result<(), ParseError> {
    let mut node = DraftNode {
        line: name.unwrap_or(body).line,
        name: name.map(YamlNode::text).unwrap_or_default(),
        title: None,
        ..parent.clone()
    };
    let nested = match &body.value {
        YamlValue::Map(entries) => read_keys(draft, entries, &mut node)?,
        YamlValue::List(_) => vec![(PlanKey::Steps, body)],
        YamlValue::Text(purpose) => {
            if !purpose.is_empty() {
                node.brief.purpose = Some(purpose.clone());
            }
            Vec::new()
        }
    };
    if node.name.is_empty() {
        node.name = node.title.take().unwrap_or_default();
    }

    let first_leaf = draft.leaves.len();
    for (_, children) in nested {
        read_children(draft, children, &node)?;
    }

    let is_branch = draft.leaves.len() > first_leaf;
    if is_branch {
        draft.is_work_tree = true;
        draft.add_names(&node, first_leaf)
    } else if node.name.is_empty() {
        Err(ParseError::at_line(
            node.line,
            say!("problem.nameless_step"),
        ))
    } else {
        draft.add_leaf(node)
    }
}

/// Sets a map's keys on `node`, and adds its edges to the draft. Returns the entries that hold
/// more steps, which can be read only when `node` has all that they inherit.
fn read_keys<'y>(
    draft: &mut PlanDraft,
    entries: &'y [(YamlNode, YamlNode)],
    node: &mut DraftNode,
) -> Result<Vec<(PlanKey, &'y YamlNode)>, ParseError> {
    let mut nested = Vec::new();
    let mut earlier_keys = Vec::new();
    for (name, value) in entries {
        let Some(key) = plan_key(name) else {
            return Err(unknown_key_error(
                name,
                PLAN_VOCABULARY.keys.all_spellings(),
            ));
        };
        let written = name.text();
        if earlier_keys.contains(&written) {
            let cause = say!("problem.plan_key_twice", key = written);
            return Err(ParseError::at_line(name.line, cause));
        }
        earlier_keys.push(written);

        match key {
            PlanKey::Plan | PlanKey::Steps => nested.push((key, value)),
            PlanKey::Edges => draft.edges.extend(yaml_edges::parse_edges(value)?),
            _ => set_key(node, key, name, value)?,
        }
    }
    Ok(nested)
}

/// Sets `key`, which is written as `name`, on `node`. An empty value changes nothing.
fn set_key(
    node: &mut DraftNode,
    key: PlanKey,
    name: &YamlNode,
    value: &YamlNode,
) -> Result<(), ParseError> {
    let text = value.text();
    if text.is_empty() {
        return Ok(());
    }

    match key {
        PlanKey::Id => {
            // In `Draft the post: {id: draft}`, the name above the node becomes its title.
            let earlier_name = mem::replace(&mut node.name, text);
            if !earlier_name.is_empty() {
                node.title = Some(earlier_name);
            }
        }
        PlanKey::Name => node.title = Some(text),
        PlanKey::Agent => node
            .set_agent(&text)
            .map_err(|cause| ParseError::at_line(value.line, cause))?,
        PlanKey::Kind => match PLAN_VOCABULARY.step_kind(&text) {
            Some(kind) => node.kind = Some(kind),
            None => return Err(bad_value_error(name, value, &all_names::<StepKind>())),
        },
        PlanKey::Evidence => match GateStrictness::from_name(&fold_spelling(&text)) {
            Some(strictness) => node.evidence = Some(strictness),
            None => return Err(bad_value_error(name, value, &all_names::<GateStrictness>())),
        },
        PlanKey::When => match serde_json::from_value(fold_spelling(&text).into()) {
            Ok(condition) => node.when = condition,
            Err(_) => {
                return Err(bad_value_error(
                    name,
                    value,
                    &["always", "asked", "triggered"],
                ));
            }
        },
        PlanKey::After => add_links(node, EdgeKind::Then, value),
        PlanKey::Reviews => add_links(node, EdgeKind::Rework, value),
        PlanKey::Asks => add_links(node, EdgeKind::AskBack, value),
        PlanKey::Purpose => node.brief.purpose = Some(text),
        PlanKey::Input => node.brief.input = Some(text),
        PlanKey::InputPaths => {
            node.brief.input_paths = value.items().iter().map(YamlNode::text).collect();
        }
        PlanKey::Output => node.brief.output = Some(text),
        PlanKey::Scope => node.brief.scope = Some(text),
        // What a branch forbids stays forbidden, whatever its leaves add.
        PlanKey::Forbidden => match &mut node.brief.forbidden {
            Some(inherited) => *inherited += &format!("; {text}"),
            None => node.brief.forbidden = Some(text),
        },
        PlanKey::DoneWhen => node.brief.done_when = Some(text),
        PlanKey::Plan | PlanKey::Steps | PlanKey::Edges | PlanKey::Note => {}
    }
    Ok(())
}

fn add_links(node: &mut DraftNode, kind: EdgeKind, names: &YamlNode) {
    for name in names.items() {
        node.links.push(NodeLink {
            kind,
            line: name.line,
            name: name.text(),
        });
    }
}

fn plan_key(name: &YamlNode) -> Option<PlanKey> {
    PLAN_VOCABULARY.keys.lookup(&name.text())
}

fn all_names<T: Vocabulary>() -> Vec<&'static str> {
    T::ALL.iter().map(|word| word.name()).collect()
}

fn bad_value_error(name: &YamlNode, value: &YamlNode, allowed: &[&str]) -> ParseError {
    let cause = say!(
        "problem.plan_value",
        key = name.text(),
        value = truncate_chars(&value.text(), MAX_QUOTED_CHARS),
        known = allowed.join(", ")
    );
    ParseError::at_line(value.line, cause)
}

/// Returns an error that suggests the closest of the `known` keys, if one is close.
pub fn unknown_key_error<'a>(name: &YamlNode, known: impl Iterator<Item = &'a str>) -> ParseError {
    let key = truncate_chars(&name.text(), MAX_QUOTED_CHARS);
    let cause = match closest_match(&key, known) {
        Some(meant) => say!(
            "problem.unknown_plan_key_but_near",
            key = key,
            meant = meant
        ),
        None => say!("problem.unknown_plan_key", key = key),
    };
    ParseError::at_line(name.line, cause)
}
