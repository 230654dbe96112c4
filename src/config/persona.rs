//! Reads an agent's name and description from its own files: a Claude Code agent's frontmatter, or
//! a Hermes `profile.yaml`.
//!
//! Valid YAML is read as YAML. Real files are often not valid, and those are read line by line.

use crate::base::text::truncate_chars;
use crate::document::header::line::parse_scalar;
use crate::document::plan::tree::{YamlValue, parse_yaml_tree};

const MAX_DESCRIPTION_CHARS: usize = 240;

/// A description ends at the first of these. The first is a backslash and an `n`, not a line end.
const EXAMPLE_MARKERS: [&str; 4] = ["\\n", "<example", "Examples:", "Example:"];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Persona {
    pub name: Option<String>,
    /// The description, without the examples that often follow it.
    pub description: Option<String>,
}

impl Persona {
    /// Reads a Markdown file's frontmatter.
    pub fn from_frontmatter(text: &str) -> Self {
        Self::from_fields(&extract_frontmatter(text))
    }

    /// Reads a text of `key: value` lines.
    pub fn from_fields(text: &str) -> Self {
        let yaml = match parse_yaml_tree(text) {
            Ok(Some(root)) => Some(root.value),
            Ok(None) | Err(_) => None,
        };
        let description = field_value(text, yaml.as_ref(), "description");
        Self {
            name: field_value(text, yaml.as_ref(), "name"),
            description: description.and_then(|description| shorten_description(&description)),
        }
    }
}

/// Returns the value of `key` on one line: from `yaml` if `text` parsed as a map, and otherwise
/// from `text` itself. A blank value counts as none.
fn field_value(text: &str, yaml: Option<&YamlValue>, key: &str) -> Option<String> {
    let Some(YamlValue::Map(entries)) = yaml else {
        return frontmatter_value(text, key);
    };
    let (_, value) = entries
        .iter()
        .rfind(|(label, _)| label.text().eq_ignore_ascii_case(key))?;
    non_empty(join_lines(value.text().lines()))
}

fn shorten_description(description: &str) -> Option<String> {
    let end = EXAMPLE_MARKERS
        .iter()
        .filter_map(|marker| description.find(marker))
        .min()
        .unwrap_or(description.len());
    non_empty(truncate_chars(
        description[..end].trim(),
        MAX_DESCRIPTION_CHARS,
    ))
}

/// Returns the lines between the two `---` rules at the top of a Markdown file, or an empty text.
/// Blank lines and headings may come before the first rule.
pub fn extract_frontmatter(text: &str) -> String {
    let is_rule = |line: &str| line.trim() == "---";
    let mut lines = text
        .lines()
        .skip_while(|line| line.trim().is_empty() || line.starts_with('#'));
    if !lines.next().is_some_and(is_rule) {
        return String::new();
    }
    let frontmatter: Vec<&str> = lines.take_while(|line| !is_rule(line)).collect();
    frontmatter.join("\n")
}

/// Returns the value of `key` in text that need not be valid YAML. The value may go on over the
/// indented lines below its key.
pub fn frontmatter_value(text: &str, key: &str) -> Option<String> {
    let mut lines = text.lines();
    let first_line = lines.find_map(|line| strip_key(line, key))?;

    let mut value_lines = Vec::new();
    if !is_block_indicator(first_line) {
        value_lines.push(first_line);
    }
    value_lines.extend(lines.take_while(|line| line.is_empty() || line.starts_with([' ', '\t'])));

    let value = parse_scalar(&join_lines(value_lines), false);
    non_empty(value.replace('\n', "\\n"))
}

/// Returns the rest of `line` if it starts with `key:`.
fn strip_key<'a>(line: &'a str, key: &str) -> Option<&'a str> {
    let (label, rest) = line.split_once(':')?;
    if label.trim_end().eq_ignore_ascii_case(key) {
        Some(rest.trim())
    } else {
        None
    }
}

/// Whether `text` is a mark such as `|` or `>-`, which says that the value is on the lines below.
fn is_block_indicator(text: &str) -> bool {
    let indicator = text.trim_end_matches(['-', '+']);
    indicator.chars().all(|c| matches!(c, '|' | '>'))
}

/// Trims the lines, and joins those that are not blank with spaces.
fn join_lines<'a>(lines: impl IntoIterator<Item = &'a str>) -> String {
    let lines: Vec<&str> = lines
        .into_iter()
        .map(str::trim)
        .filter(|line| !line.is_empty())
        .collect();
    lines.join(" ")
}

fn non_empty(text: String) -> Option<String> {
    if text.is_empty() { None } else { Some(text) }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn valid_yaml_is_read_as_yaml_and_the_rest_line_by_line() {
        for (fields, name) in [
            ("name: auditor # keep it short", "auditor"),
            ("name: \"a # b\" # quoted", "a # b"),
            ("name: 'it''s'", "it's"),
            ("name: c#", "c#"),
            ("\"name\": auditor", "auditor"),
            ("{name: auditor, description: Checks}", "auditor"),
            ("  name: auditor\n  description: Checks", "auditor"),
            ("name:\n  # below\n  auditor", "auditor"),
            ("title: &own auditor\nname: *own", "auditor"),
            ("hooks:\n  name: other\nname: !!str auditor", "auditor"),
            ("name: auditor\ndescription: Use it: always", "auditor"),
        ] {
            assert_eq!(
                Persona::from_fields(fields).name.as_deref(),
                Some(name),
                "{fields}"
            );
        }
    }

    proptest! {
        #![proptest_config(crate::base::property_tests::seeded_proptest_config())]

        #[test]
        fn every_way_to_write_a_description_gives_the_same(
            (a, b) in ("[a-z가-힣]{2,9}", "[a-z]{2,9}"),
            before in "(|\n\n|# Title\n)",
            form in 0..6usize,
        ) {
            let written = [
                format!("description: Use {a}: {b}"),
                format!("Description: \"Use {a}: {b}\""),
                format!("description: >-\n  Use {a}:\n  {b}"),
                format!("description: |\n  Use {a}: {b}\n\n  <example>\n  user: hi\n  </example>"),
                format!("description: Use {a}: {b} Examples:\\n\\n<example>Context: x</example>"),
                format!("description: 'Use {a}:\n  {b}'"),
            ];
            let persona = Persona::from_frontmatter(&format!("{before}---\n{}\nname: scout\n---\nname: other\n", written[form]));
            prop_assert_eq!(persona, Persona { name: Some("scout".into()), description: Some(format!("Use {a}: {b}")) });
        }
    }
}
