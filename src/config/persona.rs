//! What an agent's own files say of it: a Claude Code agent's frontmatter, or a Hermes `profile.yaml`.
//! They are read as YAML where they are valid. Real ones often are not, and those are read line by line.

use crate::base::text::truncate_chars;
use crate::document::header::line;
use crate::document::plan::tree::{self, YamlValue};

const LONGEST_DESCRIPTION: usize = 240;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Persona {
    pub name: Option<String>,
    /// Without the examples that often follow it.
    pub description: Option<String>,
}

impl Persona {
    pub fn from_frontmatter(text: &str) -> Self {
        Self::from_fields(&extract_frontmatter(text))
    }

    pub fn from_fields(text: &str) -> Self {
        let yaml = tree::parse_yaml_tree(text)
            .ok()
            .flatten()
            .map(|tree| tree.value);
        let field = |key: &str| match &yaml {
            Some(YamlValue::Map(entries)) => {
                let (_, value) = entries
                    .iter()
                    .rfind(|(label, _)| label.text().eq_ignore_ascii_case(key))?;
                let one_line = value
                    .text()
                    .lines()
                    .map(str::trim)
                    .filter(|line| !line.is_empty())
                    .collect::<Vec<_>>()
                    .join(" ");
                Some(one_line).filter(|value| !value.is_empty())
            }
            _ => frontmatter_value(text, key),
        };
        let description = field("description").map(|text| {
            let ends = ["\\n", "<example", "Examples:", "Example:"]
                .iter()
                .filter_map(|end| text.find(end));
            truncate_chars(
                text[..ends.min().unwrap_or(text.len())].trim(),
                LONGEST_DESCRIPTION,
            )
        });
        Self {
            name: field("name"),
            description: description.filter(|text| !text.is_empty()),
        }
    }
}

pub fn extract_frontmatter(text: &str) -> String {
    let is_rule = |line: &str| line.trim() == "---";
    let mut lines = text
        .lines()
        .skip_while(|line| line.trim().is_empty() || line.starts_with('#'));
    let opened = lines.next().is_some_and(is_rule);
    lines
        .take_while(|line| opened && !is_rule(line))
        .collect::<Vec<_>>()
        .join("\n")
}

/// A value may go on over the indented lines below its key.
pub fn frontmatter_value(text: &str, key: &str) -> Option<String> {
    let mut lines = text.lines();
    let first = lines
        .find_map(|line| {
            line.split_once(':')
                .filter(|(label, _)| label.trim_end().eq_ignore_ascii_case(key))
        })?
        .1
        .trim();
    let first = Some(first).filter(|first| {
        !first
            .trim_end_matches(['-', '+'])
            .chars()
            .all(|c| matches!(c, '|' | '>'))
    });
    let rest = lines
        .take_while(|line| line.is_empty() || line.starts_with([' ', '\t']))
        .map(str::trim);
    let joined = first
        .into_iter()
        .chain(rest)
        .filter(|line| !line.is_empty())
        .collect::<Vec<_>>()
        .join(" ");
    Some(line::parse_scalar(&joined, false).replace('\n', "\\n")).filter(|value| !value.is_empty())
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
        #![proptest_config(crate::base::assets::seeded_proptest_config())]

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
