//! Reads a YAML handoff packet into the same rows as a page.
//!
//! | Form                 | Example                                                     |
//! |----------------------|-------------------------------------------------------------|
//! | Under its root key   | `handoff_packet:`, then `  goal: Sum up the review`         |
//! | Without its root key | Lines with `source_agent:`, `target_agent:` and `facts:`    |
//! | A claim as text      | `- Tickets fell ← notes.md:3`                               |
//! | A claim as a map     | `- {claim: Tickets fell, file: notes.md, line: 3}`          |
//!
//! The reader walks the YAML parser's events, because a row needs its line, and because a scalar
//! must stay as it was written: as a typed value, `3.10` would become 3.1.

use std::ops::Range;

use serde_saphyr::granit_parser::{Event, Parser, ScanError};

use super::words::CitationKey;
use super::{HANDOFF_WORDS, Handoff, HandoffField, HandoffFormat, HandoffRow, HandoffRowStyle};
use crate::base::vocabulary::fold_spelling;
use crate::document::header::line::indent_width;

/// A packet has three levels, so anything deeper than this is left unread.
const MAX_DEPTH: usize = 16;
const MAX_VALUES_PER_EXTRA_KEY: usize = 50;

enum PacketNode {
    Text { line: usize, text: String },
    List(Vec<PacketNode>),
    Map(Vec<(String, PacketNode)>),
}

/// Reads the packet in `text`, if there is one. The error is a [`HandoffFormat::BrokenPacket`].
pub(super) fn parse_packet(text: &str) -> Option<Result<Handoff, HandoffFormat>> {
    let lines: Vec<&str> = text.lines().collect();
    let range = find_packet(&lines)?;

    // Text that was pasted from a web page has no-break spaces, which YAML takes for letters.
    // YAML also allows no tabs in indentation.
    let yaml = lines[range.clone()]
        .join("\n")
        .replace('\u{a0}', " ")
        .replace('\t', "    ");
    let root = match parse_tree(&yaml, range.start) {
        Ok(root) => root,
        Err(error) => {
            return Some(Err(HandoffFormat::BrokenPacket {
                line: range.start + error.marker().line().min(range.len()),
                cause: error.info().to_string(),
            }));
        }
    };

    let mut handoff = Handoff {
        format: HandoffFormat::Packet,
        ..Handoff::default()
    };
    read_known_keys(&root, &mut handoff);
    Some(Ok(handoff))
}

/// Returns the indexes of the packet's lines.
fn find_packet(lines: &[&str]) -> Option<Range<usize>> {
    let root = find_key(lines, "handoff_packet:");
    let start = root.or_else(|| find_packet_without_root(lines))?;
    let margin = indent_width(lines[start]);

    let mut end = start + 1;
    while let Some(line) = lines.get(end) {
        let is_inside = line.trim().is_empty()
            || indent_width(line) > margin
            || (root.is_none() && is_yaml_entry(line));
        if !is_inside {
            break;
        }
        end += 1;
    }
    Some(start..end)
}

/// Returns the index of the `source_agent` line, if the text also has a packet's other usual keys.
fn find_packet_without_root(lines: &[&str]) -> Option<usize> {
    let start = find_key(lines, "source_agent:")?;
    if find_key(lines, "target_agent:").is_some() && find_key(lines, "facts:").is_some() {
        Some(start)
    } else {
        None
    }
}

/// Returns the index of the first line that starts with `key`, in any case.
fn find_key(lines: &[&str], key: &str) -> Option<usize> {
    lines.iter().position(|line| {
        line.trim_start()
            .get(..key.len())
            .is_some_and(|start| start.eq_ignore_ascii_case(key))
    })
}

/// Whether the line is a list item, or has a key of one word.
fn is_yaml_entry(line: &str) -> bool {
    let has_key = line
        .split_once(':')
        .is_some_and(|(key, _)| !key.trim().contains(' '));
    has_key || line.starts_with("- ")
}

/// Returns a list of the documents in `yaml`, which comes after `lines_above` lines of the text.
/// An alias, and anything nested too deeply, becomes an empty list.
fn parse_tree(yaml: &str, lines_above: usize) -> Result<PacketNode, ScanError> {
    // The stack has the children of each list or map that is still open.
    let mut stack: Vec<Vec<PacketNode>> = vec![Vec::new()];
    let last_line = yaml.lines().count();

    for event in Parser::new_from_str(yaml) {
        let (event, span) = event?;
        let node = match event {
            Event::SequenceStart { .. } | Event::MappingStart { .. } => {
                stack.push(Vec::new());
                continue;
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } if stack.len() > MAX_DEPTH => {
                stack.pop();
                PacketNode::List(Vec::new())
            }
            Event::SequenceEnd { .. } => PacketNode::List(stack.pop().unwrap_or_default()),
            Event::MappingEnd { .. } => map_node(stack.pop().unwrap_or_default()),
            Event::Scalar { value, .. } => {
                let line = lines_above + span.start.line().min(last_line);
                let is_null = matches!(&*value, "~" | "null");
                let text = if is_null {
                    String::new()
                } else {
                    value.into_owned()
                };
                PacketNode::Text { line, text }
            }
            Event::Alias { .. } => PacketNode::List(Vec::new()),
            _ => continue,
        };
        if let Some(siblings) = stack.last_mut() {
            siblings.push(node);
        }
    }
    Ok(PacketNode::List(stack.pop().unwrap_or_default()))
}

/// Builds a map from nodes that are alternately its keys and its values.
fn map_node(keys_and_values: Vec<PacketNode>) -> PacketNode {
    let mut nodes = keys_and_values.into_iter();
    let mut entries = Vec::new();
    while let (Some(key), Some(value)) = (nodes.next(), nodes.next()) {
        entries.push((key.texts().join(" "), value));
    }
    PacketNode::Map(entries)
}

/// Adds the values of the keys that Sophie knows to `handoff`, at whatever depth they are.
fn read_known_keys(node: &PacketNode, handoff: &mut Handoff) {
    match node {
        PacketNode::Text { .. } => {}
        PacketNode::List(items) => {
            for item in items {
                read_known_keys(item, handoff);
            }
        }
        PacketNode::Map(entries) => {
            for (key, value) in entries {
                read_entry(key, value, handoff);
            }
        }
    }
}

fn read_entry(key: &str, value: &PacketNode, handoff: &mut Handoff) {
    if let Some(extra_key) = HANDOFF_WORDS.packet_aside.lookup(key) {
        let extras = value
            .texts()
            .into_iter()
            .filter(|text| !text.trim().is_empty())
            .take(MAX_VALUES_PER_EXTRA_KEY)
            .map(|text| (extra_key, text));
        handoff.packet_extras.extend(extras);
    }

    match HANDOFF_WORDS.packet.lookup(key) {
        Some(field) => {
            handoff.labelled_fields.insert(field);
            push_rows(field, value, &mut handoff.rows);
        }
        None => read_known_keys(value, handoff),
    }
}

fn push_rows(field: HandoffField, node: &PacketNode, rows: &mut Vec<HandoffRow>) {
    if let PacketNode::List(items) = node {
        for item in items {
            push_rows(field, item, rows);
        }
        return;
    }

    let Some(line) = node.first_line() else {
        return;
    };
    for text in node.texts() {
        let text = text.trim().trim_start_matches("- ");
        if !text.is_empty() {
            rows.push(HandoffRow {
                line,
                field: Some(field),
                text: text.to_owned(),
                depth: 0,
                style: HandoffRowStyle::Prose,
            });
        }
    }
}

impl PacketNode {
    /// Returns one text for each line of a scalar, and one for each map.
    fn texts(&self) -> Vec<String> {
        match self {
            Self::Text { text, .. } => text.lines().map(str::to_owned).collect(),
            Self::List(items) => items.iter().flat_map(Self::texts).collect(),
            Self::Map(entries) => vec![map_as_claim(entries)],
        }
    }

    fn first_line(&self) -> Option<usize> {
        match self {
            Self::Text { line, .. } => Some(*line),
            Self::List(items) => items.iter().find_map(Self::first_line),
            Self::Map(entries) => entries.iter().find_map(|(_, value)| value.first_line()),
        }
    }
}

/// Returns `Sales rose ← a.md:3` for `{claim: Sales rose, file: a.md, line: 3}`.
fn map_as_claim(entries: &[(String, PacketNode)]) -> String {
    let sources = citation_values(entries, CitationKey::Source).join(", ");
    if sources.is_empty() {
        return map_as_sentence(entries);
    }

    let mut lines = citation_values(entries, CitationKey::Line).join(",");
    if let Some(last) = citation_values(entries, CitationKey::Last).first() {
        lines = format!("{lines}-{last}");
    }

    let claim_parts: Vec<String> = entries
        .iter()
        .filter(|(key, _)| HANDOFF_WORDS.packet_item.lookup(key).is_none() && !is_remark_key(key))
        .flat_map(|(_, value)| value.texts())
        .collect();
    let claim = claim_parts.join(" ");
    if lines.is_empty() {
        format!("{claim} ← {sources}")
    } else {
        format!("{claim} ← {sources}:{lines}")
    }
}

/// Restores a sentence such as `Refunds: 18%`, which YAML reads as a map because of its colon.
fn map_as_sentence(entries: &[(String, PacketNode)]) -> String {
    let parts: Vec<String> = entries
        .iter()
        .filter(|(key, _)| entries.len() == 1 || !is_remark_key(key))
        .map(|(key, value)| format!("{key}: {}", value.texts().join(", ")))
        .collect();
    parts.join("; ")
}

fn citation_values(entries: &[(String, PacketNode)], wanted: CitationKey) -> Vec<String> {
    entries
        .iter()
        .filter(|(key, _)| HANDOFF_WORDS.packet_item.lookup(key) == Some(wanted))
        .flat_map(|(_, value)| value.texts())
        .collect()
}

fn is_remark_key(key: &str) -> bool {
    HANDOFF_WORDS.remarks.contains(&fold_spelling(key))
}
