//! Reads a plan or a work tree in YAML or JSON.

use super::draft::{Draft, Node};
use super::edge::{self, Edge};
use super::tree::{self, Shape, Tree};
use super::words::{EdgeKey, Key, Link, WORDS};
use super::{Brief, StepKind, When};
use crate::model::error::Flaw;
use crate::model::guard::Strictness;
use crate::model::phrase::say;
use crate::model::text::{nearest, shorten};
use crate::model::words::{Vocabulary, fold};

pub fn read(text: &str) -> Result<Draft, Flaw> {
    let mut draft = Draft::default();
    if let Some(root) = tree::read(&unfenced(text))? {
        draft.root(&root, Node::default())?;
    }
    Ok(draft)
}

/// The first code block, if the plan was pasted with its fence. The lines keep their numbers.
fn unfenced(text: &str) -> String {
    let is_fence = |line: &&str| line.starts_with("```") || line.starts_with("~~~");
    let Some(open) = text.lines().position(|line| is_fence(&line)) else { return text.to_owned() };
    let inside: Vec<_> = text.lines().skip(open + 1).take_while(|line| !is_fence(line)).collect();
    "\n".repeat(open + 1) + &inside.join("\n")
}

impl Draft {
    /// The whole plan is a branch with no name of its own: what it says holds for every step.
    fn root(&mut self, tree: &Tree, mut node: Node) -> Result<(), Flaw> {
        let entries = match &tree.shape {
            Shape::Map(entries) => entries,
            Shape::List(_) => return self.children(tree, &node),
            Shape::Text(_) => return Ok(()),
        };
        let key = |name: &Tree| WORDS.keys.meaning(&name.text());
        let holds_steps = entries.iter().any(|(name, _)| matches!(key(name), Some(Key::Plan | Key::Steps)));
        if !holds_steps && entries.iter().all(|(_, value)| matches!(value.shape, Shape::Map(_))) {
            return self.children(tree, &node);
        }
        // Under `children` it is the root of a work tree. Under `steps` its goal is the plan's, not each step's.
        let is_root = entries.iter().any(|(name, _)| WORDS.is_branch(&name.text()));
        let below = self.fields(entries, &mut node)?;
        self.is_tree |= is_root;
        if !is_root {
            (node.brief.purpose, node.brief.output) = (None, None);
        }
        below.into_iter().try_for_each(|(key, tree)| match key {
            Key::Plan => self.root(tree, node.clone()),
            _ => self.children(tree, &node),
        })
    }

    fn children(&mut self, tree: &Tree, parent: &Node) -> Result<(), Flaw> {
        if let Shape::Map(entries) = &tree.shape {
            return entries.iter().try_for_each(|(name, body)| self.node(Some(name), body, parent));
        }
        tree.items().iter().try_for_each(|item| match &item.shape {
            // `- draft: {agent: nora}`
            Shape::Map(entries) if entries.len() == 1 && is_named_body(&entries[0]) => self.children(item, parent),
            Shape::Map(_) => self.node(None, item, parent),
            _ => self.node(Some(item), &Tree { line: item.line, shape: Shape::Map(Vec::new()) }, parent),
        })
    }

    fn node(&mut self, name: Option<&Tree>, body: &Tree, parent: &Node) -> Result<(), Flaw> {
        let line = name.unwrap_or(body).line;
        let mut node = Node { line, name: name.map(Tree::text).unwrap_or_default(), title: None, ..parent.clone() };
        let below = match &body.shape {
            Shape::Map(entries) => self.fields(entries, &mut node)?,
            Shape::List(_) => vec![(Key::Steps, body)],
            Shape::Text(_) => {
                node.brief.purpose = words(body).or(node.brief.purpose);
                Vec::new()
            }
        };
        if node.name.is_empty() {
            node.name = node.title.take().unwrap_or_default();
        }
        let first = self.count();
        below.into_iter().try_for_each(|(_, tree)| self.children(tree, &node))?;
        if self.count() > first {
            self.is_tree = true;
            self.add_name(&node, first)
        } else if node.name.is_empty() {
            Err(Flaw::at_line(line, say!("problem.nameless_step")))
        } else {
            self.add_leaf(node)
        }
    }

    /// Lays the entries over what `node` inherited, and returns those that hold more steps.
    fn fields<'t>(&mut self, entries: &'t [(Tree, Tree)], node: &mut Node) -> Result<Vec<(Key, &'t Tree)>, Flaw> {
        let (mut below, mut seen) = (Vec::new(), Vec::new());
        for (name, value) in entries {
            let written = name.text();
            let key = WORDS.keys.meaning(&written).ok_or_else(|| misspelt(name, WORDS.keys.all()))?;
            if seen.contains(&written) {
                return Err(Flaw::at_line(name.line, say!("problem.plan_key_twice", key = written)));
            }
            seen.push(written);
            match key {
                Key::Plan | Key::Steps => below.push((key, value)),
                Key::Edges => self.edges(value)?,
                _ => set(node, key, name, value)?,
            }
        }
        Ok(below)
    }

    fn edges(&mut self, tree: &Tree) -> Result<(), Flaw> {
        for item in tree.items() {
            match &item.shape {
                Shape::Map(entries) if !entries.iter().any(|(key, _)| edge::has_arrow(&key.text())) => {
                    self.edges.extend(keyed_edges(item, entries)?);
                }
                Shape::List(names) => {
                    let names: Vec<_> = names.iter().map(Tree::text).collect();
                    self.edges.extend(edge::chain(item.line, &names.join(" -> "))?);
                }
                _ => {
                    for text in item.text().lines().filter(|text| !text.trim().is_empty()) {
                        self.edges.extend(edge::chain(item.line, text)?);
                    }
                }
            }
        }
        Ok(())
    }
}

fn is_named_body((name, body): &(Tree, Tree)) -> bool {
    let key = WORDS.keys.meaning(&name.text());
    key.is_none() || key != Some(Key::Steps) && matches!(body.shape, Shape::Map(_))
}

fn words(value: &Tree) -> Option<String> {
    Some(value.text()).filter(|text| !text.is_empty())
}

fn set(node: &mut Node, key: Key, name: &Tree, value: &Tree) -> Result<(), Flaw> {
    let Some(text) = words(value) else { return Ok(()) };
    let not_one_of = |known: Vec<&str>| {
        let cause = say!("problem.plan_value", key = name.text(), value = shorten(&text, 60), known = known.join(", "));
        Flaw::at_line(value.line, cause)
    };
    let links = |link| value.items().iter().map(move |item| (link, item.line, item.text()));
    let Brief { purpose, input, input_paths, output, scope, forbidden, done_when } = &mut node.brief;
    match key {
        Key::Id => {
            node.title =
                Some(std::mem::replace(&mut node.name, text)).filter(|old| !old.is_empty()).or(node.title.take())
        }
        Key::Name => node.title = Some(text),
        Key::Agent => node.assign(&text, false).map_err(|cause| Flaw::at_line(value.line, cause))?,
        Key::Kind => node.kind = Some(WORDS.kind(&text).ok_or_else(|| not_one_of(names::<StepKind>()))?),
        Key::Evidence => {
            node.evidence = Some(Strictness::named(&fold(&text)).ok_or_else(|| not_one_of(names::<Strictness>()))?);
        }
        Key::When => {
            let when = serde_json::from_value::<When>(fold(&text).into());
            node.when = when.map_err(|_| not_one_of(vec!["always", "asked", "triggered"]))?;
        }
        Key::After => node.links.extend(links(Link::Then)),
        Key::Reviews => node.links.extend(links(Link::Rework)),
        Key::Asks => node.links.extend(links(Link::AskBack)),
        Key::Purpose => *purpose = Some(text),
        Key::Input => *input = Some(text),
        Key::InputPaths => *input_paths = value.items().iter().map(Tree::text).collect(),
        Key::Output => *output = Some(text),
        Key::Scope => *scope = Some(text),
        // What a branch forbids stays forbidden, whatever its leaves add.
        Key::Forbidden => {
            *forbidden = Some(forbidden.take().map_or_else(|| text.clone(), |above| format!("{above}; {text}")))
        }
        Key::DoneWhen => *done_when = Some(text),
        Key::Plan | Key::Steps | Key::Edges | Key::Note => {}
    }
    Ok(())
}

fn names<T: Vocabulary>() -> Vec<&'static str> {
    T::ALL.iter().map(|word| word.name()).collect()
}

/// `{from: a, to: [b, c]}`, or with none of those keys, `{a: [b, c]}`.
fn keyed_edges(item: &Tree, entries: &[(Tree, Tree)]) -> Result<Vec<Edge>, Flaw> {
    let key = |name: &Tree| WORDS.edge.meaning(&name.text());
    let of = |wanted| entries.iter().find(|(name, _)| key(name) == Some(wanted)).map(|(_, value)| value);
    let link = of(EdgeKey::Label).map_or(Link::Then, |label| edge::link(&label.text()));
    let list = |side: &Tree| side.items().iter().map(Tree::text).collect::<Vec<_>>().join(", ");
    let edge = |from: &Tree, to: &Tree| Edge { line: from.line, from: list(from), to: list(to), link };
    if of(EdgeKey::From).or(of(EdgeKey::To)).is_none() {
        return Ok(entries.iter().filter(|(_, to)| !to.items().is_empty()).map(|(from, to)| edge(from, to)).collect());
    }
    if let Some((name, _)) = entries.iter().find(|(name, _)| key(name).is_none()) {
        return Err(misspelt(name, WORDS.edge.all()));
    }
    let whole = of(EdgeKey::From).zip(of(EdgeKey::To)).map(|(from, to)| vec![edge(from, to)]);
    whole.ok_or_else(|| Flaw::at_line(item.line, say!("problem.bad_edge", text = shorten(&item.text(), 80))))
}

fn misspelt<'a>(name: &Tree, known: impl Iterator<Item = &'a str>) -> Flaw {
    let key = shorten(&name.text(), 60);
    let cause = match nearest(&key, known) {
        Some(meant) => say!("problem.unknown_plan_key_but_near", key = key, meant = meant),
        None => say!("problem.unknown_plan_key", key = key),
    };
    Flaw::at_line(name.line, cause)
}
