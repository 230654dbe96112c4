//! Reads a YAML handoff packet into the same rows as a page.
//!
//! It walks the parser's events, because a row needs its line, and a scalar must stay as it was
//! written: as a typed value, `3.10` would become 3.1.

use serde_saphyr::granit_parser::{Event, Parser, ScanError};

use super::{
    CitationKey, Handoff, HandoffField, HandoffFormat, HandoffRow, HandoffRowStyle, LABELS,
};

const ROOT: &str = "handoff_packet:";
/// Keys that mark a packet that was written without its root key.
const MARKS: [&str; 2] = ["source_agent:", "target_agent:"];
/// A packet has three levels; anything much deeper is left unread.
const DEEPEST: usize = 16;
/// Under one key.
const MOST_ASIDES: usize = 50;

enum PacketNode {
    Text { line: usize, text: String },
    List(Vec<PacketNode>),
    Map(Vec<(String, PacketNode)>),
}

/// None if the text holds no packet.
pub fn parse_packet(text: &str) -> Option<Result<Handoff, HandoffFormat>> {
    let lines: Vec<&str> = text.lines().collect();
    let find = |key: &str| {
        lines.iter().position(|line| {
            line.trim_start()
                .get(..key.len())
                .is_some_and(|start| start.eq_ignore_ascii_case(key))
        })
    };
    let rooted = find(ROOT);
    let start = rooted.or_else(|| {
        find(MARKS[1])
            .and(find(MARKS[0]))
            .filter(|_| find("facts:").is_some())
    })?;
    let indent = |line: &str| line.len() - line.trim_start().len();
    let margin = indent(lines[start]);
    let inside = |line: &&&str| {
        let keyed = rooted.is_none()
            && line
                .split_once(':')
                .is_some_and(|(key, _)| !key.trim().contains(' '));
        line.trim().is_empty()
            || indent(line) > margin
            || keyed
            || rooted.is_none() && line.starts_with("- ")
    };
    let length = 1 + lines[start + 1..].iter().take_while(inside).count();
    // Text that was pasted from a web page has no-break spaces, which YAML takes for letters, and it takes no tabs.
    let yaml = lines[start..start + length]
        .join("\n")
        .replace('\u{a0}', " ")
        .replace('\t', "    ");
    Some(match tree(&yaml, start) {
        Ok(root) => {
            let mut handoff = Handoff {
                format: HandoffFormat::Packet,
                ..Handoff::default()
            };
            walk(&root, &mut handoff);
            Ok(handoff)
        }
        Err(error) => Err(HandoffFormat::BrokenPacket {
            line: start + error.marker().line().min(length),
            cause: error.info().to_string(),
        }),
    })
}

fn tree(yaml: &str, lines_above: usize) -> Result<PacketNode, ScanError> {
    let mut open: Vec<Vec<PacketNode>> = vec![Vec::new()];
    let last_line = yaml.lines().count();
    for event in Parser::new_from_str(yaml) {
        let (event, span) = event?;
        let node = match event {
            Event::SequenceStart { .. } | Event::MappingStart { .. } => {
                open.push(Vec::new());
                continue;
            }
            Event::SequenceEnd { .. } | Event::MappingEnd { .. } if open.len() > DEEPEST => {
                open.pop().map(|_| PacketNode::List(Vec::new()))
            }
            Event::SequenceEnd { .. } => open.pop().map(PacketNode::List),
            Event::MappingEnd { .. } => open.pop().map(pairs),
            Event::Scalar { value, .. } => {
                let text = if matches!(&*value, "~" | "null") {
                    String::new()
                } else {
                    value.into_owned()
                };
                Some(PacketNode::Text {
                    line: lines_above + span.start.line().min(last_line),
                    text,
                })
            }
            Event::Alias { .. } => Some(PacketNode::List(Vec::new())),
            _ => None,
        };
        if let Some(parent) = open.last_mut() {
            parent.extend(node);
        }
    }
    Ok(PacketNode::List(open.pop().unwrap_or_default()))
}

fn pairs(nodes: Vec<PacketNode>) -> PacketNode {
    let mut nodes = nodes.into_iter();
    PacketNode::Map(
        std::iter::from_fn(|| Some((texts(&nodes.next()?).join(" "), nodes.next()?))).collect(),
    )
}

fn texts(node: &PacketNode) -> Vec<String> {
    match node {
        PacketNode::Text { text, .. } => text.lines().map(str::to_owned).collect(),
        PacketNode::List(items) => items.iter().flat_map(texts).collect(),
        PacketNode::Map(entries) => vec![item(entries)],
    }
}

fn first_line(node: &PacketNode) -> Option<usize> {
    match node {
        PacketNode::Text { line, .. } => Some(*line),
        PacketNode::List(items) => items.iter().find_map(first_line),
        PacketNode::Map(entries) => entries.iter().find_map(|(_, value)| first_line(value)),
    }
}

fn walk(node: &PacketNode, handoff: &mut Handoff) {
    match node {
        PacketNode::Text { .. } => {}
        PacketNode::List(items) => items.iter().for_each(|item| walk(item, handoff)),
        PacketNode::Map(entries) => {
            for (key, value) in entries {
                if let Some(aside) = LABELS.packet_aside.meaning(key) {
                    let said = texts(value)
                        .into_iter()
                        .filter(|text| !text.trim().is_empty());
                    handoff
                        .packet_extras
                        .extend(said.take(MOST_ASIDES).map(|text| (aside, text)));
                }
                match LABELS.packet.meaning(key) {
                    Some(field) => fill(field, value, handoff),
                    None => walk(value, handoff),
                }
            }
        }
    }
}

fn fill(field: HandoffField, node: &PacketNode, handoff: &mut Handoff) {
    handoff.labelled_fields.insert(field);
    if let PacketNode::List(items) = node {
        return items.iter().for_each(|item| fill(field, item, handoff));
    }
    let Some(line) = first_line(node) else { return };
    for text in texts(node) {
        let text = text.trim().trim_start_matches("- ").to_owned();
        if !text.is_empty() {
            handoff.rows.push(HandoffRow {
                line,
                field: Some(field),
                text,
                depth: 0,
                style: HandoffRowStyle::Prose,
            });
        }
    }
}

/// `{claim: …, file: a.md, line: 3}` as `… ← a.md:3`.
fn item(entries: &[(String, PacketNode)]) -> String {
    let of = |wanted: Option<CitationKey>| {
        entries
            .iter()
            .filter(move |(key, _)| LABELS.packet_item.meaning(key) == wanted)
    };
    let values = |key| {
        of(key)
            .flat_map(|(_, value)| texts(value))
            .collect::<Vec<_>>()
    };
    let (sources, mut lines) = (
        values(Some(CitationKey::Source)).join(", "),
        values(Some(CitationKey::Line)).join(","),
    );
    lines.extend(
        values(Some(CitationKey::Last))
            .first()
            .map(|last| format!("-{last}")),
    );
    let is_remark = |key: &str| {
        LABELS
            .remarks
            .contains(&crate::base::vocabulary::fold_spelling(key))
    };
    if sources.is_empty() {
        // A colon in a sentence makes a mapping of it.
        let said = entries
            .iter()
            .filter(|(key, _)| entries.len() == 1 || !is_remark(key));
        let parts: Vec<_> = said
            .map(|(key, value)| format!("{key}: {}", texts(value).join(", ")))
            .collect();
        return parts.join("; ");
    }
    let claims = of(None).filter(|(key, _)| !is_remark(key));
    let claim = claims
        .flat_map(|(_, value)| texts(value))
        .collect::<Vec<_>>()
        .join(" ");
    format!(
        "{claim} ← {sources}{}{lines}",
        if lines.is_empty() { "" } else { ":" }
    )
}
