//! The XML conventions that all Office formats share.

use std::str::FromStr;

use roxmltree::Document;

use crate::source::readers::package::{NodeExt, parse_xml};
use crate::source::unreadable::Unreadable;

/// The readers recurse into elements, so this limit also bounds their stack.
const MAX_DEPTH: usize = 200;

pub type Node<'a> = roxmltree::Node<'a, 'a>;

pub fn parse(text: &str) -> Result<Document<'_>, Unreadable> {
    let document = parse_xml(text)?;
    let mut ancestors = Vec::new();
    for node in document.descendants() {
        let parent = node.parent().map(|parent| parent.id());
        while ancestors.last().copied() != parent && ancestors.pop().is_some() {}
        ancestors.push(node.id());
        if ancestors.len() > MAX_DEPTH {
            return Err(Unreadable::damaged("elements are nested too deeply"));
        }
    }
    Ok(document)
}

/// Returns the child elements. Content that is saved twice, for newer and for older programs, is
/// returned once, in its newer form.
pub fn elements(node: Node<'_>) -> Vec<Node<'_>> {
    let mut found = Vec::new();
    for child in node.children().filter(Node::is_element) {
        if child.name() != "AlternateContent" {
            found.push(child);
        } else if let Some(branch) = child.first_element_child() {
            found.extend(elements(branch));
        }
    }
    found
}

/// Follows `path` from child to child.
pub fn find<'a>(node: Node<'a>, path: &[&str]) -> Option<Node<'a>> {
    path.iter().try_fold(node, |node, name| node.child(name))
}

/// Returns the `val` attribute of a child, which is how most properties are written.
pub fn value<'a>(node: Node<'a>, child: &str) -> Option<&'a str> {
    node.child(child)?.attr("val")
}

pub fn number_value<T: FromStr>(node: Node, child: &str) -> Option<T> {
    number_attr(node.child(child)?, "val")
}

pub fn number_attr<T: FromStr>(node: Node, name: &str) -> Option<T> {
    node.attr(name)?.trim().parse().ok()
}

/// Reads a child that turns a property on, unless its value says otherwise.
pub fn switch(node: Node, child: &str) -> Option<bool> {
    Some(flag(node.child(child)?, "val").unwrap_or(true))
}

pub fn is_on(node: Node, child: &str) -> bool {
    switch(node, child) == Some(true)
}

pub fn flag(node: Node, attribute: &str) -> Option<bool> {
    Some(!matches!(node.attr(attribute)?, "0" | "false" | "off"))
}

pub fn text_of(node: Node<'_>) -> &str {
    node.text().unwrap_or_default()
}
