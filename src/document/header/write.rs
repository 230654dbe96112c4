//! Changes fields in place, in the style that the document already has.

use std::collections::BTreeMap;

use super::line::KeyValueLine;
use super::{DocumentHeader, HeaderKey, HeaderSection};
use crate::base::vocabulary::Vocabulary;

impl DocumentHeader<'_> {
    /// The document with each key set to its value, or taken out where the value is `None`.
    pub fn render_with_changes(&self, changes: &[(HeaderKey, Option<String>)]) -> String {
        let lead = || {
            self.fields
                .iter()
                .filter(|field| field.place == HeaderSection::Lead)
        };
        // New lines go beside this one and look like it. Without one, they go in frontmatter.
        let model = lead()
            .find(|field| field.key == HeaderKey::RequestId)
            .or_else(|| lead().next().filter(|_| self.front.is_none()));
        let last_place = if model.is_some() {
            HeaderSection::Lead
        } else {
            HeaderSection::Frontmatter
        };
        let in_header = || self.fields.iter().filter(|field| field.place <= last_place);
        let mut replaced: BTreeMap<usize, Option<String>> = BTreeMap::new();
        let mut added = Vec::new();
        for (key, value) in changes {
            let mut value = value.as_deref();
            for field in in_header().filter(|field| field.key == *key) {
                replaced.extend(field.lines.clone().map(|at| (at, None)));
                replaced.insert(
                    field.lines.start,
                    value
                        .take()
                        .map(|value| written(field.pair, field.pair.label, value)),
                );
            }
            added.extend(
                value.map(|value| {
                    written(model.map_or(PLAIN, |field| field.pair), key.name(), value)
                }),
            );
        }
        let add_at = match (model, &self.front) {
            (Some(field), _) => field.lines.end,
            (None, Some(front)) => front.end - 1,
            (None, None) if added.is_empty() => 0,
            (None, None) => {
                added.insert(0, "---".into());
                added.push("---".into());
                0
            }
        };
        let kept = |at: usize| {
            replaced
                .get(&at)
                .cloned()
                .unwrap_or_else(|| Some(self.lines[at].to_owned()))
        };
        let lines = (0..add_at)
            .filter_map(kept)
            .chain(added)
            .chain((add_at..self.lines.len()).filter_map(kept));
        lines.map(|line| line + "\n").collect()
    }
}

const PLAIN: KeyValueLine = KeyValueLine {
    prefix: "",
    label: "",
    separator: ": ",
    value: "",
    suffix: "",
};

fn written(style: KeyValueLine, label: &str, value: &str) -> String {
    let KeyValueLine {
        prefix: before,
        separator: between,
        suffix: after,
        ..
    } = style;
    let space = if between.ends_with(' ') { "" } else { " " };
    // Other programs read frontmatter as YAML, where these would change the meaning.
    let risky = value.contains(": ")
        || value.contains(" #")
        || value.starts_with(|c: char| !c.is_alphanumeric());
    let value = if risky && !value.starts_with("[\"") && !value.starts_with("{\"") {
        serde_json::Value::from(value).to_string()
    } else {
        value.to_owned()
    };
    format!("{before}{label}{between}{space}{value}{after}")
}
