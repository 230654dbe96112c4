//! Tests that the manual agrees with the product.

mod architecture;
mod examples;
mod generated;
mod picture;

use std::fs;
use std::path::{Path, PathBuf};

use crate::support::{Bench, commands_in};

#[test]
fn the_table_of_synonyms_is_the_one_that_is_read() {
    let tables: toml::Table = include_str!("../../../assets/words.toml").parse().unwrap();
    let mut read = Vec::new();
    for (set, words) in &tables {
        for (word, spellings) in words.as_table().unwrap() {
            let spellings: Vec<_> = spellings
                .as_array()
                .unwrap()
                .iter()
                .map(|text| text.as_str().unwrap())
                .collect();
            read.push(format!("| {set} | `{word}` | {} |", spellings.join(", ")));
        }
    }
    let section = include_str!("../../../docs/files.md")
        .split("\n## ")
        .find(|text| text.starts_with("Synonyms"))
        .unwrap();
    let mut documented: Vec<_> = section
        .lines()
        .filter(|line| line.starts_with('|'))
        .skip(2)
        .collect();
    documented.sort();
    read.sort();
    assert_eq!(documented, read);
}

#[test]
fn every_command_is_in_the_table_of_commands() {
    let help = Bench::new().ok(&["--help"]);
    let names = commands_in(&help).into_iter();
    let page = include_str!("../../../docs/json.md");
    let documented = |name: &str| {
        name == "help"
            || [' ', '`']
                .iter()
                .any(|end| page.contains(&format!("`{name}{end}")))
    };
    assert_eq!(
        names.partition::<Vec<_>, _>(|name| documented(name)).1,
        [""; 0]
    );
}

#[test]
fn the_example_settings_are_read_without_a_problem() {
    let block = |kind: &str| {
        let page = include_str!("../../../docs/settings.md");
        page.split(&format!("```{kind}\n"))
            .nth(1)
            .unwrap()
            .split("```")
            .next()
            .unwrap()
    };
    let bench = Bench::new();
    bench.write("sophie.toml", block("toml"));
    assert_eq!(bench.ok(&["problems", "--json"]), "[]\n");
}

#[test]
fn the_table_of_keys_is_the_keymap() {
    let keymap: toml::Table = include_str!("../../../assets/keymap.toml").parse().unwrap();
    for (command, keys) in &keymap {
        let keys: Vec<_> = keys
            .as_array()
            .unwrap()
            .iter()
            .map(|key| format!("`{}`", key.as_str().unwrap()))
            .collect();
        let row = format!("| `{command}` | {} |", keys.join(" "));
        assert!(
            include_str!("../../../docs/console.md").contains(&row),
            "{row}"
        );
    }
}

/// The fenced blocks of one language.
pub fn blocks<'a>(page: &'a str, language: &'a str) -> impl Iterator<Item = &'a str> {
    page.split("\n```")
        .skip(1)
        .step_by(2)
        .filter_map(move |block| block.strip_prefix(language)?.strip_prefix('\n'))
}

/// The repository's root folder.
fn project() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

/// The READMEs and the manual, each with its text.
fn pages() -> Vec<(PathBuf, String)> {
    let mut pages = Vec::new();
    for folder in [project().to_owned(), project().join("docs")] {
        for entry in fs::read_dir(folder).unwrap() {
            let path = entry.unwrap().path();
            if path.extension() == Some("md".as_ref()) {
                let text = fs::read_to_string(&path).unwrap();
                pages.push((path, text));
            }
        }
    }
    pages
}

#[test]
fn every_link_leads_to_a_file_and_a_heading() {
    let link = regex::Regex::new(r"\]\(([^)#: ]*)(?:#([^)]+))?\)").unwrap();
    let mut broken = Vec::new();
    let anchor = |line: &str| {
        line.trim_start_matches('#')
            .trim()
            .to_lowercase()
            .replace(' ', "-")
            .replace(|c: char| !c.is_alphanumeric() && !"-_".contains(c), "")
    };
    for (page, text) in pages() {
        let prose: String = text.split('`').step_by(2).collect();
        for found in link.captures_iter(&prose) {
            let target = if found[1].is_empty() {
                page.clone()
            } else {
                page.with_file_name(&found[1])
            };
            let has_heading = |wanted: regex::Match| {
                fs::read_to_string(&target)
                    .unwrap()
                    .lines()
                    .any(|line| line.starts_with('#') && anchor(line) == wanted.as_str())
            };
            if !target.exists() || !found.get(2).is_none_or(has_heading) {
                broken.push(format!("{}: {}", page.display(), &found[0]));
            }
        }
    }
    assert_eq!(broken, [""; 0]);
}
