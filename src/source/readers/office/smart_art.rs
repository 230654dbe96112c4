//! Writes a SmartArt diagram as the outline that its text pane shows.

use std::collections::HashMap;

use super::drawing_text::body_text;
use super::xml::{self, Node};
use crate::source::readers::block::Block;
use crate::source::readers::package::NodeExt;

pub fn smart_art_blocks(model: Node) -> Vec<Block> {
    let points = || {
        model
            .children_named("ptLst")
            .flat_map(|list| list.children_named("pt"))
    };
    let mut unread: HashMap<&str, Node> = points()
        .filter_map(|point| Some((point.attr("modelId")?, point)))
        .collect();
    let children = children_by_parent(model);

    // The root comes first. Starting from the other points too finds those that nothing links to.
    let (roots, others): (Vec<_>, Vec<_>) =
        points().partition(|point| point.attr("type") == Some("doc"));
    let starts = roots.iter().chain(&others).rev();
    let mut stack: Vec<(&str, usize)> = starts
        .filter_map(|point| Some((point.attr("modelId")?, 0)))
        .collect();
    let mut blocks = Vec::new();
    while let Some((id, mut depth)) = stack.pop() {
        let Some(point) = unread.remove(id) else {
            continue;
        };
        let text = point.child("t").map(body_text).unwrap_or_default();
        if !text.is_empty() {
            let marker = "-".to_owned();
            blocks.push(Block::ListItem {
                depth,
                marker,
                text,
            });
            depth += 1;
        }
        let below = children.get(id).into_iter().flatten().rev();
        stack.extend(below.map(|(_, child)| (*child, depth)));
    }
    blocks
}

/// Returns each point's children with their positions, in order.
fn children_by_parent(model: Node<'_>) -> HashMap<&str, Vec<(u32, &str)>> {
    let mut children: HashMap<&str, Vec<(u32, &str)>> = HashMap::new();
    for link in model
        .children_named("cxnLst")
        .flat_map(|list| list.children_named("cxn"))
    {
        if matches!(link.attr("type"), None | Some("parOf"))
            && let (Some(parent), Some(child)) = (link.attr("srcId"), link.attr("destId"))
        {
            let position = xml::number_attr(link, "srcOrd").unwrap_or_default();
            children.entry(parent).or_default().push((position, child));
        }
    }
    for siblings in children.values_mut() {
        siblings.sort_by_key(|(position, _)| *position);
    }
    children
}
