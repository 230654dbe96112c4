//! The sentences in `assets/text/`, against the code that says them.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use regex::Regex;
use serde::Deserialize;
use walkdir::WalkDir;

/// Vocabularies that are read from files and never shown.
const UNLABELLED: [&str; 2] = ["key", "flag"];

/// The tables whose every entry may be given as a `kind`. Elsewhere, only an entry with a hint may.
const TABLES_OF_KINDS: [&str; 10] = [
    "doctor", "error", "finding", "job", "problem", "refusal", "signing", "tool", "verify",
    "worker",
];

type Names = BTreeSet<String>;

#[derive(Deserialize)]
#[serde(untagged)]
enum Entry {
    Plain([String; 2]),
    Hinted { say: [String; 2], hint: [String; 2] },
}

impl Entry {
    fn pairs(&self) -> Vec<&[String; 2]> {
        match self {
            Self::Plain(say) => vec![say],
            Self::Hinted { say, hint } => vec![say, hint],
        }
    }
}

fn texts(dir: &str) -> Vec<String> {
    let files = WalkDir::new(Path::new(env!("CARGO_MANIFEST_DIR")).join(dir))
        .into_iter()
        .map(Result::unwrap);
    let files = files.filter(|file| file.file_type().is_file() && file.file_name() != "tests.rs");
    files
        .map(|file| fs::read_to_string(file.path()).unwrap())
        .collect()
}

fn catalog() -> BTreeMap<String, Entry> {
    let mut catalog = BTreeMap::new();
    for text in texts("assets/text") {
        for (table, entries) in
            toml::from_str::<BTreeMap<String, BTreeMap<String, Entry>>>(&text).unwrap()
        {
            for (name, entry) in entries {
                assert!(
                    catalog.insert(format!("{table}.{name}"), entry).is_none(),
                    "{table}.{name} is there twice"
                );
            }
        }
    }
    catalog
}

fn placeholders(template: &str) -> Names {
    template
        .split('{')
        .skip(1)
        .filter_map(|rest| rest.split(['}', '|']).next())
        .map(str::to_owned)
        .collect()
}

/// The names of the arguments in what follows the key of a `say!`.
fn arguments(rest: &str) -> Names {
    let (mut names, mut depth, mut quoted, mut skip_to) = (Names::new(), 0, false, 0);
    for (at, c) in rest.char_indices() {
        match c {
            _ if at < skip_to => {}
            '\\' => skip_to = at + 2,
            '"' => quoted = !quoted,
            _ if quoted => {}
            '\'' if rest[at..].chars().nth(2) == Some('\'') => skip_to = at + 3,
            '(' | '[' | '{' => depth += 1,
            ')' if depth == 0 => break,
            ')' | ']' | '}' => depth -= 1,
            ',' if depth == 0 => {
                let name = rest[at + 1..]
                    .split_once('=')
                    .map_or("", |(name, _)| name.trim());
                let is_name =
                    !name.is_empty() && name.chars().all(|c| c.is_alphanumeric() || c == '_');
                names.extend(is_name.then(|| name.to_owned()));
            }
            _ => {}
        }
    }
    names
}

/// Each key that the product's code says, with the arguments that it gives.
fn uses() -> Vec<(String, Names)> {
    let [call, set, word, aside] = [
        r#"\bsay!\(\s*"([^"]+)""#,
        r#"\w+ in "(\w+)" \{([^}]*)\}"#,
        r#"= "([^"]+)""#,
        r"(?m)^\s*//.*$|^#\[cfg\(test\)\]\nmod \w+ \{(?s:.*)",
    ]
    .map(|pattern| Regex::new(pattern).unwrap());
    let mut uses = Vec::new();
    for text in texts("src") {
        let code = aside.replace_all(&text, "");
        uses.extend(
            call.captures_iter(&code)
                .map(|found| (found[1].into(), arguments(&code[found.get_match().end()..]))),
        );
        for set in set
            .captures_iter(&code)
            .filter(|set| !UNLABELLED.contains(&&set[1]))
        {
            uses.extend(
                word.captures_iter(&set[2])
                    .map(|word| (format!("{}.{}", &set[1], &word[1]), Names::new())),
            );
        }
    }
    uses
}

#[test]
fn every_key_that_is_said_exists_and_every_entry_is_said() {
    let (known, used): (Names, Names) = (
        catalog().into_keys().collect(),
        uses().into_iter().map(|(key, _)| key).collect(),
    );
    assert_eq!(
        used.difference(&known).collect::<Vec<_>>(),
        [""; 0],
        "missing from the catalog"
    );
    assert_eq!(
        known.difference(&used).collect::<Vec<_>>(),
        [""; 0],
        "never said"
    );
}

#[test]
fn both_languages_are_filled_and_have_the_same_placeholders() {
    let differs = |[en, ko]: &[String; 2]| {
        en.is_empty() || ko.is_empty() || placeholders(en) != placeholders(ko)
    };
    let faulty: Vec<_> = catalog()
        .into_iter()
        .filter(|(_, entry)| entry.pairs().into_iter().any(differs))
        .map(|(key, _)| key)
        .collect();
    assert_eq!(faulty, [""; 0]);
}

#[test]
fn each_call_gives_exactly_the_arguments_that_its_entry_takes() {
    let catalog = catalog();
    let takes = |entry: &Entry| {
        entry
            .pairs()
            .into_iter()
            .flatten()
            .flat_map(|text| placeholders(text))
            .collect::<Names>()
    };
    let faulty: Vec<_> = uses()
        .into_iter()
        .filter(|(key, given)| catalog.get(key).is_some_and(|entry| takes(entry) != *given))
        .collect();
    assert_eq!(faulty, []);
}

#[test]
fn every_error_problem_and_refusal_has_a_hint() {
    let needs_one = |key: &str| {
        ["error.", "problem.", "refusal."]
            .iter()
            .any(|table| key.starts_with(table))
    };
    let bare = catalog()
        .into_iter()
        .filter(|(key, entry)| needs_one(key) && matches!(entry, Entry::Plain(_)));
    // This one wraps a problem, and passes its hint on.
    assert_eq!(
        bare.map(|(key, _)| key).collect::<Vec<_>>(),
        ["error.bad_file"]
    );
}

/// The last part of a key is the `kind` that programs match on, so renaming a key would break them.
#[test]
fn the_kinds_that_programs_see_keep_their_names() {
    let mut kinds = String::new();
    for (key, entry) in catalog() {
        let (table, name) = key.split_once('.').unwrap();
        if TABLES_OF_KINDS.contains(&table) || matches!(entry, Entry::Hinted { .. }) {
            kinds += &format!("{table} {name}\n");
        }
    }
    insta::assert_snapshot!("kinds", kinds);
}
