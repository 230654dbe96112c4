//! Reads a plan or a work tree in YAML or JSON.

use super::draft::{PlanDraft, PlanDraftNode};
use super::edge::{self, PlanEdge};
use super::tree::{self, YamlNode, YamlValue};
use super::words::{EdgeKey, EdgeKind, PLAN_VOCABULARY, PlanKey};
use super::{StepBrief, StepKind, StepRunCondition};
use crate::base::error::ParseError;
use crate::base::phrase::say;
use crate::base::text::{closest_match, truncate_chars};
use crate::base::vocabulary::{Vocabulary, fold_spelling};
use crate::document::guard::GateStrictness;

pub fn parse_yaml_plan(text: &str) -> Result<PlanDraft, ParseError> {
    let mut draft = PlanDraft::default();
    if let Some(root) = tree::parse_yaml_tree(&unfenced(text))? {
        draft.root(&root, PlanDraftNode::default())?;
    }
    Ok(draft)
}

/// The first code block, if the plan was pasted with its fence. The lines keep their numbers.
fn unfenced(text: &str) -> String {
    let is_fence = |line: &&str| line.starts_with("```") || line.starts_with("~~~");
    let Some(open) = text.lines().position(|line| is_fence(&line)) else {
        return text.to_owned();
    };
    let inside: Vec<_> = text
        .lines()
        .skip(open + 1)
        .take_while(|line| !is_fence(line))
        .collect();
    "\n".repeat(open + 1) + &inside.join("\n")
}

impl PlanDraft {
    /// The whole plan is a branch with no name of its own: what it says holds for every step.
    fn root(&mut self, tree: &YamlNode, mut node: PlanDraftNode) -> Result<(), ParseError> {
        let entries = match &tree.value {
            YamlValue::Map(entries) => entries,
            YamlValue::List(_) => return self.children(tree, &node),
            YamlValue::Text(_) => return Ok(()),
        };
        let key = |name: &YamlNode| PLAN_VOCABULARY.keys.lookup(&name.text());
        let holds_steps = entries
            .iter()
            .any(|(name, _)| matches!(key(name), Some(PlanKey::Plan | PlanKey::Steps)));
        if !holds_steps
            && entries
                .iter()
                .all(|(_, value)| matches!(value.value, YamlValue::Map(_)))
        {
            return self.children(tree, &node);
        }
        // Under `children` it is the root of a work tree. Under `steps` its goal is the plan's, not each step's.
        let is_root = entries
            .iter()
            .any(|(name, _)| PLAN_VOCABULARY.is_branch_key(&name.text()));
        let below = self.fields(entries, &mut node)?;
        self.is_tree |= is_root;
        if !is_root {
            (node.brief.purpose, node.brief.output) = (None, None);
        }
        below.into_iter().try_for_each(|(key, tree)| match key {
            PlanKey::Plan => self.root(tree, node.clone()),
            _ => self.children(tree, &node),
        })
    }

    fn children(&mut self, tree: &YamlNode, parent: &PlanDraftNode) -> Result<(), ParseError> {
        if let YamlValue::Map(entries) = &tree.value {
            return entries
                .iter()
                .try_for_each(|(name, body)| self.node(Some(name), body, parent));
        }
        tree.items().iter().try_for_each(|item| match &item.value {
            // `- draft: {agent: nora}`
            YamlValue::Map(entries) if entries.len() == 1 && is_named_body(&entries[0]) => {
                self.children(item, parent)
            }
            YamlValue::Map(_) => self.node(None, item, parent),
            _ => self.node(
                Some(item),
                &YamlNode {
                    line: item.line,
                    value: YamlValue::Map(Vec::new()),
                },
                parent,
            ),
        })
    }

    fn node(
        &mut self,
        name: Option<&YamlNode>,
        body: &YamlNode,
        parent: &PlanDraftNode,
    ) -> Result<(), ParseError> {
        let line = name.unwrap_or(body).line;
        let mut node = PlanDraftNode {
            line,
            name: name.map(YamlNode::text).unwrap_or_default(),
            title: None,
            ..parent.clone()
        };
        let below = match &body.value {
            YamlValue::Map(entries) => self.fields(entries, &mut node)?,
            YamlValue::List(_) => vec![(PlanKey::Steps, body)],
            YamlValue::Text(_) => {
                node.brief.purpose = words(body).or(node.brief.purpose);
                Vec::new()
            }
        };
        if node.name.is_empty() {
            node.name = node.title.take().unwrap_or_default();
        }
        let first = self.leaf_count();
        below
            .into_iter()
            .try_for_each(|(_, tree)| self.children(tree, &node))?;
        if self.leaf_count() > first {
            self.is_tree = true;
            self.add_name(&node, first)
        } else if node.name.is_empty() {
            Err(ParseError::at_line(line, say!("problem.nameless_step")))
        } else {
            self.add_leaf(node)
        }
    }

    /// Lays the entries over what `node` inherited, and returns those that hold more steps.
    fn fields<'t>(
        &mut self,
        entries: &'t [(YamlNode, YamlNode)],
        node: &mut PlanDraftNode,
    ) -> Result<Vec<(PlanKey, &'t YamlNode)>, ParseError> {
        let (mut below, mut seen) = (Vec::new(), Vec::new());
        for (name, value) in entries {
            let written = name.text();
            let key = PLAN_VOCABULARY
                .keys
                .lookup(&written)
                .ok_or_else(|| misspelt(name, PLAN_VOCABULARY.keys.all_spellings()))?;
            if seen.contains(&written) {
                return Err(ParseError::at_line(
                    name.line,
                    say!("problem.plan_key_twice", key = written),
                ));
            }
            seen.push(written);
            match key {
                PlanKey::Plan | PlanKey::Steps => below.push((key, value)),
                PlanKey::Edges => self.edges(value)?,
                _ => set(node, key, name, value)?,
            }
        }
        Ok(below)
    }

    fn edges(&mut self, tree: &YamlNode) -> Result<(), ParseError> {
        for item in tree.items() {
            match &item.value {
                YamlValue::Map(entries)
                    if !entries.iter().any(|(key, _)| edge::has_arrow(&key.text())) =>
                {
                    self.edges.extend(keyed_edges(item, entries)?);
                }
                YamlValue::List(names) => {
                    let names: Vec<_> = names.iter().map(YamlNode::text).collect();
                    self.edges
                        .extend(edge::parse_edge_chain(item.line, &names.join(" -> "))?);
                }
                _ => {
                    for text in item.text().lines().filter(|text| !text.trim().is_empty()) {
                        self.edges.extend(edge::parse_edge_chain(item.line, text)?);
                    }
                }
            }
        }
        Ok(())
    }
}

fn is_named_body((name, body): &(YamlNode, YamlNode)) -> bool {
    let key = PLAN_VOCABULARY.keys.lookup(&name.text());
    key.is_none() || key != Some(PlanKey::Steps) && matches!(body.value, YamlValue::Map(_))
}

fn words(value: &YamlNode) -> Option<String> {
    Some(value.text()).filter(|text| !text.is_empty())
}

fn set(
    node: &mut PlanDraftNode,
    key: PlanKey,
    name: &YamlNode,
    value: &YamlNode,
) -> Result<(), ParseError> {
    let Some(text) = words(value) else {
        return Ok(());
    };
    let not_one_of = |known: Vec<&str>| {
        let cause = say!(
            "problem.plan_value",
            key = name.text(),
            value = truncate_chars(&text, 60),
            known = known.join(", ")
        );
        ParseError::at_line(value.line, cause)
    };
    let links = |link| {
        value
            .items()
            .iter()
            .map(move |item| (link, item.line, item.text()))
    };
    let StepBrief {
        purpose,
        input,
        input_paths,
        output,
        scope,
        forbidden,
        done_when,
    } = &mut node.brief;
    match key {
        PlanKey::Id => {
            node.title = Some(std::mem::replace(&mut node.name, text))
                .filter(|old| !old.is_empty())
                .or(node.title.take())
        }
        PlanKey::Name => node.title = Some(text),
        PlanKey::Agent => node
            .set_agent_or_kind(&text, false)
            .map_err(|cause| ParseError::at_line(value.line, cause))?,
        PlanKey::Kind => {
            node.kind = Some(
                PLAN_VOCABULARY
                    .step_kind(&text)
                    .ok_or_else(|| not_one_of(names::<StepKind>()))?,
            )
        }
        PlanKey::Evidence => {
            node.evidence = Some(
                GateStrictness::named(&fold_spelling(&text))
                    .ok_or_else(|| not_one_of(names::<GateStrictness>()))?,
            );
        }
        PlanKey::When => {
            let when = serde_json::from_value::<StepRunCondition>(fold_spelling(&text).into());
            node.when = when.map_err(|_| not_one_of(vec!["always", "asked", "triggered"]))?;
        }
        PlanKey::After => node.links.extend(links(EdgeKind::Then)),
        PlanKey::Reviews => node.links.extend(links(EdgeKind::Rework)),
        PlanKey::Asks => node.links.extend(links(EdgeKind::AskBack)),
        PlanKey::Purpose => *purpose = Some(text),
        PlanKey::Input => *input = Some(text),
        PlanKey::InputPaths => *input_paths = value.items().iter().map(YamlNode::text).collect(),
        PlanKey::Output => *output = Some(text),
        PlanKey::Scope => *scope = Some(text),
        // What a branch forbids stays forbidden, whatever its leaves add.
        PlanKey::Forbidden => {
            *forbidden = Some(
                forbidden
                    .take()
                    .map_or_else(|| text.clone(), |above| format!("{above}; {text}")),
            )
        }
        PlanKey::DoneWhen => *done_when = Some(text),
        PlanKey::Plan | PlanKey::Steps | PlanKey::Edges | PlanKey::Note => {}
    }
    Ok(())
}

fn names<T: Vocabulary>() -> Vec<&'static str> {
    T::ALL.iter().map(|word| word.name()).collect()
}

/// `{from: a, to: [b, c]}`, or with none of those keys, `{a: [b, c]}`.
fn keyed_edges(
    item: &YamlNode,
    entries: &[(YamlNode, YamlNode)],
) -> Result<Vec<PlanEdge>, ParseError> {
    let key = |name: &YamlNode| PLAN_VOCABULARY.edge.lookup(&name.text());
    let of = |wanted| {
        entries
            .iter()
            .find(|(name, _)| key(name) == Some(wanted))
            .map(|(_, value)| value)
    };
    let link = of(EdgeKey::Label).map_or(EdgeKind::Then, |label| {
        edge::edge_kind_from_label(&label.text())
    });
    let list = |side: &YamlNode| {
        side.items()
            .iter()
            .map(YamlNode::text)
            .collect::<Vec<_>>()
            .join(", ")
    };
    let edge = |from: &YamlNode, to: &YamlNode| PlanEdge {
        line: from.line,
        from: list(from),
        to: list(to),
        kind: link,
    };
    if of(EdgeKey::From).or(of(EdgeKey::To)).is_none() {
        return Ok(entries
            .iter()
            .filter(|(_, to)| !to.items().is_empty())
            .map(|(from, to)| edge(from, to))
            .collect());
    }
    if let Some((name, _)) = entries.iter().find(|(name, _)| key(name).is_none()) {
        return Err(misspelt(name, PLAN_VOCABULARY.edge.all_spellings()));
    }
    let whole = of(EdgeKey::From)
        .zip(of(EdgeKey::To))
        .map(|(from, to)| vec![edge(from, to)]);
    whole.ok_or_else(|| {
        ParseError::at_line(
            item.line,
            say!("problem.bad_edge", text = truncate_chars(&item.text(), 80)),
        )
    })
}

fn misspelt<'a>(name: &YamlNode, known: impl Iterator<Item = &'a str>) -> ParseError {
    let key = truncate_chars(&name.text(), 60);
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
