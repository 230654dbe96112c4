//! Changes header fields in place, in the style that the document already has.

use std::borrow::Cow;

use super::line::KeyValueLine;
use super::{DocumentHeader, HeaderField, HeaderKey, HeaderSection};
use crate::base::vocabulary::Vocabulary;

impl<'a> DocumentHeader<'a> {
    /// Returns the document with each key set to its value, or removed where the value is `None`.
    /// The fields of the body stay as they are.
    pub fn render_with_changes(&self, changes: &[(HeaderKey, Option<String>)]) -> String {
        let anchor = self.anchor_field();
        let (last_section, new_line_style) = match anchor {
            Some(field) => (HeaderSection::Lead, field.key_line),
            None => (HeaderSection::Frontmatter, KeyValueLine::PLAIN),
        };

        // A removed line becomes `None`, so that the other lines keep their indexes.
        let mut lines: Vec<Option<Cow<str>>> =
            self.lines.iter().map(|&text| Some(text.into())).collect();
        let mut new_lines = Vec::new();
        for (key, value) in changes {
            // The key's first field takes the value, and any later ones are removed.
            let mut unwritten_value = value.as_deref();
            for field in self.all_fields(*key) {
                if field.section > last_section {
                    continue;
                }
                lines[field.lines.clone()].fill(None);
                if let Some(value) = unwritten_value.take() {
                    let text = render_field(field.key_line, field.key_line.label, value);
                    lines[field.lines.start] = Some(text.into());
                }
            }
            if let Some(value) = unwritten_value {
                new_lines.push(render_field(new_line_style, key.name(), value));
            }
        }

        if anchor.is_none() && self.frontmatter.is_none() && !new_lines.is_empty() {
            new_lines.insert(0, "---".to_owned());
            new_lines.push("---".to_owned());
        }
        let insert_at = match (anchor, &self.frontmatter) {
            (Some(field), _) => field.lines.end,
            (None, Some(frontmatter)) => frontmatter.end - 1,
            (None, None) => 0,
        };
        let new_lines = new_lines.into_iter().map(|text| Some(text.into()));
        lines.splice(insert_at..insert_at, new_lines);

        let mut document = String::new();
        for text in lines.iter().flatten() {
            document.push_str(text);
            document.push('\n');
        }
        document
    }

    /// Returns the field of the lead that new fields go below and take their style from. If there
    /// is none, new fields go in the frontmatter.
    fn anchor_field(&self) -> Option<&HeaderField<'a>> {
        let is_in_lead = |field: &&HeaderField| field.section == HeaderSection::Lead;
        let request_id = self.all_fields(HeaderKey::RequestId).find(is_in_lead);
        if request_id.is_some() || self.has_frontmatter() {
            return request_id;
        }
        self.fields.iter().find(is_in_lead)
    }
}

/// Returns a line with `label` and `value`, and with the markup of `style` around them.
fn render_field(style: KeyValueLine, label: &str, value: &str) -> String {
    let KeyValueLine {
        prefix,
        separator,
        suffix,
        ..
    } = style;
    let space = if separator.ends_with(' ') { "" } else { " " };
    let value = if needs_quotes(value) {
        serde_json::Value::from(value).to_string()
    } else {
        value.to_owned()
    };
    format!("{prefix}{label}{separator}{space}{value}{suffix}")
}

/// Whether a program that reads the frontmatter as YAML would misread `value`, as it would
/// `Re: prices`. A JSON list or object is valid YAML as it is.
fn needs_quotes(value: &str) -> bool {
    let is_json = value.starts_with("[\"") || value.starts_with("{\"");
    let has_yaml_syntax = value.contains(": ")
        || value.contains(" #")
        || value.starts_with(|c: char| !c.is_alphanumeric());
    has_yaml_syntax && !is_json
}
