//! Parses YAML into a tree in which each value knows its line, and each scalar stays as it was
//! written: `1.10` is a name, not the number 1.1.

use std::collections::{HashMap, HashSet};
use std::slice;

use serde_saphyr::granit_parser::{Event, Parser};

use super::order::too_many_steps_error;
use crate::base::error::ParseError;
use crate::base::phrase::say;

// No plan within the limit on steps comes near these limits. They also bound what aliases can
// expand to.
const MAX_DEPTH: usize = 40;
const MAX_VALUES: usize = 20_000;
const MAX_BYTES: usize = 8 * 1024 * 1024;

/// The parser gives this anchor id to a value that has no `&anchor`.
const NO_ANCHOR: usize = 0;

#[derive(Clone)]
pub struct YamlNode {
    pub line: usize,
    pub value: YamlValue,
}

#[derive(Clone)]
pub enum YamlValue {
    /// A scalar. A null is an empty text.
    Text(String),
    List(Vec<YamlNode>),
    /// The keys and their values, in the order of the text.
    Map(Vec<(YamlNode, YamlNode)>),
}

/// Returns the first document in `yaml`, or `None` if there is none.
pub fn parse_yaml_tree(yaml: &str) -> Result<Option<YamlNode>, ParseError> {
    let mut builder = TreeBuilder::default();
    for event in Parser::new_from_str(yaml) {
        let (event, span) = event.map_err(|error| {
            let cause = say!("problem.bad_plan", cause = error.info());
            ParseError::at_line(error.marker().line(), cause)
        })?;
        builder.read_event(event, span.start.line())?;
        if builder.root.is_some() {
            break;
        }
    }
    Ok(builder.root)
}

#[derive(Default)]
struct TreeBuilder {
    /// The lists and maps that have started and not ended, the outermost first.
    open: Vec<OpenCollection>,
    /// The values that an alias may copy, by their anchor ids.
    anchored: HashMap<usize, YamlNode>,
    /// The total that is held against the limits.
    used: YamlSize,
    root: Option<YamlNode>,
}

struct OpenCollection {
    line: usize,
    anchor_id: usize,
    /// A list's items, or a map's keys and values in turn.
    children: Vec<YamlNode>,
}

impl TreeBuilder {
    fn read_event(&mut self, event: Event, line: usize) -> Result<(), ParseError> {
        match event {
            Event::SequenceStart { anchor_id, .. } | Event::MappingStart { anchor_id, .. } => {
                self.open.push(OpenCollection {
                    line,
                    anchor_id,
                    children: Vec::new(),
                });
                self.count_against_limits(YamlSize::default(), line)
            }
            Event::SequenceEnd { .. } => self.close_collection(YamlValue::List, line),
            Event::MappingEnd { .. } => self.close_collection(map_value, line),
            Event::Scalar {
                value, anchor_id, ..
            } => {
                let is_null = matches!(&*value, "~" | "null");
                let text = if is_null { "" } else { value.trim() };
                let value = YamlValue::Text(text.to_owned());
                self.add_value(YamlNode { line, value }, anchor_id, line)
            }
            Event::Alias { anchor_id, .. } => self.expand_alias(anchor_id, line),
            _ => Ok(()),
        }
    }

    fn close_collection(
        &mut self,
        to_value: fn(Vec<YamlNode>) -> YamlValue,
        line: usize,
    ) -> Result<(), ParseError> {
        let Some(collection) = self.open.pop() else {
            return Ok(());
        };
        let node = YamlNode {
            line: collection.line,
            value: to_value(collection.children),
        };
        self.add_value(node, collection.anchor_id, line)
    }

    /// Adds a value that ends on `line`. A value with an anchor is copied, so all of it counts
    /// against the limits.
    fn add_value(
        &mut self,
        node: YamlNode,
        anchor_id: usize,
        line: usize,
    ) -> Result<(), ParseError> {
        if anchor_id == NO_ANCHOR {
            self.count_against_limits(YamlSize::ONE_VALUE, line)?;
        } else {
            self.count_against_limits(node.size(), line)?;
            self.anchored.insert(anchor_id, node.clone());
        }
        self.attach(node);
        Ok(())
    }

    fn expand_alias(&mut self, anchor_id: usize, line: usize) -> Result<(), ParseError> {
        if let Some(node) = self.anchored.get(&anchor_id).cloned() {
            self.count_against_limits(node.size(), line)?;
            self.attach(node);
        }
        Ok(())
    }

    fn attach(&mut self, node: YamlNode) {
        match self.open.last_mut() {
            Some(parent) => parent.children.push(node),
            None => self.root = Some(node),
        }
    }

    fn count_against_limits(&mut self, size: YamlSize, line: usize) -> Result<(), ParseError> {
        self.used.values += size.values;
        self.used.bytes += size.bytes;
        let depth = self.open.len() + size.depth;
        if self.used.values > MAX_VALUES || self.used.bytes > MAX_BYTES || depth > MAX_DEPTH {
            return Err(ParseError::at_line(line, too_many_steps_error()));
        }
        Ok(())
    }
}

/// Builds a map from nodes that are alternately its keys and its values. A merge key, as in
/// `<<: *defaults`, brings in those entries of another map whose keys this map lacks.
fn map_value(keys_and_values: Vec<YamlNode>) -> YamlValue {
    let mut entries = Vec::new();
    let mut merged_maps = Vec::new();
    let mut nodes = keys_and_values.into_iter();
    while let (Some(key), Some(value)) = (nodes.next(), nodes.next()) {
        if key.text() != "<<" {
            entries.push((key, value));
        } else if let YamlValue::Map(merged) = value.value {
            merged_maps.push(merged);
        }
    }

    for mut merged in merged_maps {
        let own_keys: HashSet<String> = entries.iter().map(|(key, _)| key.text()).collect();
        merged.retain(|(key, _)| !own_keys.contains(&key.text()));
        entries.extend(merged);
    }
    YamlValue::Map(entries)
}

#[derive(Clone, Copy, Default)]
struct YamlSize {
    values: usize,
    bytes: usize,
    depth: usize,
}

impl YamlSize {
    const ONE_VALUE: Self = Self {
        values: 1,
        bytes: 0,
        depth: 0,
    };

    fn add_child(&mut self, child: &YamlNode) {
        let child = child.size();
        self.values += child.values;
        self.bytes += child.bytes;
        self.depth = self.depth.max(child.depth + 1);
    }
}

impl YamlNode {
    /// Returns the items of a list. A null has no items, and any other value is its own one item.
    pub fn items(&self) -> &[YamlNode] {
        match &self.value {
            YamlValue::List(items) => items,
            YamlValue::Text(text) if text.is_empty() => &[],
            _ => slice::from_ref(self),
        }
    }

    /// Returns the value as words: `a; b` for `[a, b]`. YAML reads a sentence such as
    /// `Rule: no guesses` as a map, and this makes it a sentence again.
    pub fn text(&self) -> String {
        let parts: Vec<String> = match &self.value {
            YamlValue::Text(text) => return text.clone(),
            YamlValue::List(items) => items.iter().map(Self::text).collect(),
            YamlValue::Map(entries) => entries
                .iter()
                .map(|(key, value)| format!("{}: {}", key.text(), value.text()))
                .collect(),
        };
        parts.join("; ")
    }

    pub(super) fn is_map(&self) -> bool {
        matches!(self.value, YamlValue::Map(_))
    }

    fn size(&self) -> YamlSize {
        let mut size = YamlSize::ONE_VALUE;
        match &self.value {
            YamlValue::Text(text) => size.bytes = text.len(),
            YamlValue::List(items) => {
                for item in items {
                    size.add_child(item);
                }
            }
            YamlValue::Map(entries) => {
                for (key, value) in entries {
                    size.add_child(key);
                    size.add_child(value);
                }
            }
        }
        size
    }
}
