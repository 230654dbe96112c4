//! YAML as a tree that knows its lines, and keeps each scalar as it was written: `1.10` is a name, not 1.1.

use std::collections::{HashMap, HashSet};

use serde_saphyr::granit_parser::{Event, Parser};

use super::order::too_many_steps_error;
use crate::base::error::ParseError;
use crate::base::phrase::say;

/// No plan within the limit on steps comes near these. They also bound what aliases can expand to.
const DEEPEST: usize = 40;
const MOST_VALUES: usize = 20_000;
const MOST_BYTES: usize = 8 << 20;

#[derive(Clone)]
pub struct YamlNode {
    pub line: usize,
    pub value: YamlValue,
}

#[derive(Clone)]
pub enum YamlValue {
    /// Empty for a null.
    Text(String),
    List(Vec<YamlNode>),
    Map(Vec<(YamlNode, YamlNode)>),
}

/// The first document.
pub fn parse_yaml_tree(yaml: &str) -> Result<Option<YamlNode>, ParseError> {
    let mut open: Vec<(usize, usize, Vec<YamlNode>)> = Vec::new();
    let (mut anchored, mut values, mut bytes) = (HashMap::<usize, YamlNode>::new(), 0, 0);
    for event in Parser::new_from_str(yaml) {
        let (event, span) = event.map_err(|error| {
            ParseError::at_line(
                error.marker().line(),
                say!("problem.bad_plan", cause = error.info()),
            )
        })?;
        let line = span.start.line();
        let closed = match event {
            Event::SequenceStart { anchor_id, .. } | Event::MappingStart { anchor_id, .. } => {
                open.push((line, anchor_id, Vec::new()));
                None
            }
            Event::SequenceEnd { .. } => open.pop().map(|(line, anchor, items)| {
                (
                    anchor,
                    YamlNode {
                        line,
                        value: YamlValue::List(items),
                    },
                )
            }),
            Event::MappingEnd { .. } => open.pop().map(|(line, anchor, items)| {
                (
                    anchor,
                    YamlNode {
                        line,
                        value: pairs(items),
                    },
                )
            }),
            Event::Scalar {
                value, anchor_id, ..
            } => {
                let text = if matches!(&*value, "~" | "null") {
                    ""
                } else {
                    value.trim()
                };
                Some((
                    anchor_id,
                    YamlNode {
                        line,
                        value: YamlValue::Text(text.to_owned()),
                    },
                ))
            }
            Event::Alias { anchor_id, .. } => anchored
                .get(&anchor_id)
                .map(|tree| (usize::MAX, tree.clone())),
            _ => None,
        };
        let mut depth = open.len();
        if let Some((anchor, tree)) = &closed {
            let size = if *anchor == 0 {
                YamlSize {
                    values: 1,
                    ..YamlSize::default()
                }
            } else {
                tree.size()
            };
            (values, bytes, depth) = (values + size.values, bytes + size.bytes, depth + size.depth);
        }
        if values > MOST_VALUES || bytes > MOST_BYTES || depth > DEEPEST {
            return Err(ParseError::at_line(line, too_many_steps_error()));
        }
        let Some((anchor, tree)) = closed else {
            continue;
        };
        if anchor != 0 {
            anchored.insert(anchor, tree.clone());
        }
        match open.last_mut() {
            Some((.., items)) => items.push(tree),
            None => return Ok(Some(tree)),
        }
    }
    Ok(None)
}

/// A merge key brings in the entries of another map, where this one has none of its own.
fn pairs(items: Vec<YamlNode>) -> YamlValue {
    let mut items = items.into_iter();
    let all = std::iter::from_fn(|| Some((items.next()?, items.next()?)));
    let (merged, mut own): (Vec<_>, Vec<_>) = all.partition(|(key, _)| key.text() == "<<");
    for (_, value) in merged {
        if let YamlValue::Map(entries) = value.value {
            let keys: HashSet<_> = own.iter().map(|(key, _)| key.text()).collect();
            own.extend(
                entries
                    .into_iter()
                    .filter(|(key, _)| !keys.contains(&key.text())),
            );
        }
    }
    YamlValue::Map(own)
}

#[derive(Default)]
struct YamlSize {
    values: usize,
    bytes: usize,
    depth: usize,
}

impl YamlNode {
    fn size(&self) -> YamlSize {
        let add = |sum: YamlSize, part: &YamlNode| {
            let YamlSize {
                values,
                bytes,
                depth,
            } = part.size();
            YamlSize {
                values: sum.values + values,
                bytes: sum.bytes + bytes,
                depth: sum.depth.max(depth + 1),
            }
        };
        let one = YamlSize {
            values: 1,
            ..YamlSize::default()
        };
        match &self.value {
            YamlValue::Text(text) => YamlSize {
                bytes: text.len(),
                ..one
            },
            YamlValue::List(items) => items.iter().fold(one, add),
            YamlValue::Map(entries) => entries
                .iter()
                .flat_map(|(key, value)| [key, value])
                .fold(one, add),
        }
    }

    /// The entries of a list. Any other value is one entry, and a null is none.
    pub fn items(&self) -> &[YamlNode] {
        match &self.value {
            YamlValue::List(items) => items,
            YamlValue::Text(text) if text.is_empty() => &[],
            _ => std::slice::from_ref(self),
        }
    }

    /// As words. A colon in a sentence makes a map of it, and this makes it a sentence again.
    pub fn text(&self) -> String {
        match &self.value {
            YamlValue::Text(text) => text.clone(),
            YamlValue::List(items) => items.iter().map(Self::text).collect::<Vec<_>>().join("; "),
            YamlValue::Map(entries) => entries
                .iter()
                .map(|(key, value)| format!("{}: {}", key.text(), value.text()))
                .collect::<Vec<_>>()
                .join("; "),
        }
    }
}
