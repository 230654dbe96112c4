//! The links from one file of a Word, PowerPoint or Excel package to the others.

use std::collections::BTreeMap;

use percent_encoding::percent_decode_str;
use roxmltree::Node;

use super::package::{NodeExt, Package, parse_xml};
use crate::source::unreadable::Unreadable;

#[derive(Default)]
pub struct Relationships {
    by_id: BTreeMap<String, Relationship>,
}

struct Relationship {
    /// The last word of the type, which is the same in strict and in transitional files.
    kind: String,
    path: String,
}

impl Relationships {
    /// Reads the links of the file at `path`. The empty path stands for the package itself.
    pub fn read(package: &mut Package, path: &str) -> Result<Self, Unreadable> {
        let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
        let list_path = resolve(folder, &format!("_rels/{name}.rels"));
        let Some(text) = package.read_text(&list_path)? else {
            return Ok(Self::default());
        };
        let document = parse_xml(&text)?;
        let mut by_id = BTreeMap::new();
        for link in document.root_element().children_named("Relationship") {
            if let (Some(id), Some(kind), Some(target)) =
                (link.attr("Id"), link.attr("Type"), link.attr("Target"))
            {
                let mut path = resolve(folder, target);
                if !package.contains(&path) {
                    path = percent_decode_str(&path).decode_utf8_lossy().into_owned();
                }
                let kind = kind.rsplit('/').next().unwrap_or_default().to_owned();
                by_id.insert(id.to_owned(), Relationship { kind, path });
            }
        }
        Ok(Self { by_id })
    }

    /// Returns the path that an attribute such as `r:id` links to.
    pub fn linked_path(&self, node: Node, attribute: &str) -> Option<&str> {
        // A slide's entry has both `id` and `r:id`.
        let id = node
            .attributes()
            .find(|found| found.name() == attribute && found.namespace().is_some())?;
        Some(&self.by_id.get(id.value())?.path)
    }

    /// Like [`Self::linked_path`], for a link without which text would be lost.
    pub fn require_path<'a>(
        &self,
        node: Node<'a, 'a>,
        attribute: &str,
    ) -> Result<&str, Unreadable> {
        self.linked_path(node, attribute)
            .ok_or_else(|| Unreadable::damaged(format!("the link of a {} is broken", node.name())))
    }

    pub fn path_of_kind(&self, kind: &str) -> Option<&str> {
        let link = self.by_id.values().find(|link| link.kind == kind)?;
        Some(&link.path)
    }

    /// Returns the text of the linked file of a kind, such as `styles`, if there is one.
    pub fn read_kind(
        &self,
        package: &mut Package,
        kind: &str,
    ) -> Result<Option<String>, Unreadable> {
        match self.path_of_kind(kind) {
            Some(path) => package.read_text(path),
            None => Ok(None),
        }
    }
}

/// Returns the path of the document's main file, or `usual_path` if the package names none.
pub fn main_path(package: &mut Package, usual_path: &str) -> Result<String, Unreadable> {
    let links = Relationships::read(package, "")?;
    let path = links.path_of_kind("officeDocument").unwrap_or(usual_path);
    Ok(path.to_owned())
}

fn resolve(folder: &str, target: &str) -> String {
    let start = if target.starts_with('/') { "" } else { folder };
    let mut segments = Vec::new();
    for segment in start.split('/').chain(target.split(['/', '\\'])) {
        match segment {
            "" | "." => {}
            ".." => {
                segments.pop();
            }
            _ => segments.push(segment),
        }
    }
    segments.join("/")
}
