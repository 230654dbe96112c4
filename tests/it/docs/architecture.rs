//! `docs/architecture.md`, against the source tree.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use regex::Regex;
use walkdir::WalkDir;

use super::project;

const PAGE: &str = include_str!("../../../docs/architecture.md");

/// What stands between backticks in `text`.
fn code_spans(text: &str) -> impl Iterator<Item = &str> {
    text.split('`').skip(1).step_by(2)
}

/// The folders in the first column of the page's table of folders, row by row.
fn folder_rows() -> Vec<Vec<&'static str>> {
    let (_, section) = PAGE.split_once("\n## Folders\n").unwrap();
    let table = section.lines().skip_while(|line| !line.starts_with("| `"));
    let mut rows = Vec::new();
    for line in table.take_while(|line| line.starts_with('|')) {
        let first_cell = line.split('|').nth(1).unwrap();
        let folders = code_spans(first_cell).map(|name| name.trim_end_matches('/'));
        rows.push(folders.collect());
    }
    rows
}

/// The top-level modules that `code` names. `depth` is the number of `super::` that lead from it to the crate's root.
fn top_level_modules_in(code: &str, depth: usize) -> BTreeSet<String> {
    let root = Regex::new(&format!(r"\bcrate::|(?:\bsuper::){{{depth}}}")).unwrap();
    let mut names = BTreeSet::new();
    for found in root.find_iter(code) {
        let path = &code[found.end()..];
        match path.strip_prefix('{') {
            Some(list) => names.extend(list_entries(list).into_iter().map(first_word)),
            None => {
                names.insert(first_word(path));
            }
        }
    }
    names.remove("");
    names
}

/// The entries of a `use` list whose opening brace has been cut off. A nested list stays inside its entry.
fn list_entries(list: &str) -> Vec<&str> {
    let mut entries = Vec::new();
    let mut start = 0;
    let mut nesting = 0;
    for (at, c) in list.char_indices() {
        match c {
            '{' => nesting += 1,
            '}' if nesting > 0 => nesting -= 1,
            ',' | '}' if nesting == 0 => {
                entries.push(&list[start..at]);
                start = at + 1;
                if c == '}' {
                    break;
                }
            }
            _ => {}
        }
    }
    entries
}

fn first_word(path: &str) -> String {
    let is_in_word = |c: &char| c.is_alphanumeric() || *c == '_';
    path.trim_start().chars().take_while(is_in_word).collect()
}

/// How many modules deep a file under `src/` is.
fn module_depth(file: &Path) -> usize {
    let parts = file.iter().count();
    if file.ends_with("mod.rs") {
        parts - 1
    } else {
        parts
    }
}

#[test]
fn every_name_of_an_import_list_is_seen() {
    let code = "use crate::{base::{a, b}, cli,\n    run::x};\nuse super::super::tui::y;\nuse super::z;\ncrate::wiki::f()";
    let names = Vec::from_iter(top_level_modules_in(code, 2));
    assert_eq!(names, ["base", "cli", "run", "tui", "wiki"]);
}

#[test]
fn a_folder_uses_only_the_folders_in_the_rows_below_its_own() {
    let rows = folder_rows();
    let row_of = |folder: &str| rows.iter().position(|row| row.contains(&folder));
    let src = project().join("src");
    let mut breaches = Vec::new();
    for entry in WalkDir::new(&src).min_depth(2).into_iter().flatten() {
        if !entry.file_type().is_file() {
            continue;
        }
        let file = entry.path().strip_prefix(&src).unwrap();
        let folder = file.iter().next().unwrap().to_str().unwrap();
        let own_row = row_of(folder).unwrap_or_else(|| panic!("{folder} is not in the table"));
        let code = fs::read_to_string(entry.path()).unwrap();
        for used in top_level_modules_in(&code, module_depth(file)) {
            if used != folder && row_of(&used).is_some_and(|row| row <= own_row) {
                breaches.push(format!("{} uses {used}", file.display()));
            }
        }
    }
    assert_eq!(breaches, [""; 0]);
}

#[test]
fn every_path_that_the_page_names_exists() {
    let is_path = |name: &&str| name.ends_with(".rs") || name.ends_with('/');
    let exists =
        |name: &str| project().join(name).exists() || project().join("src").join(name).exists();
    let missing: Vec<_> = code_spans(PAGE)
        .filter(is_path)
        .filter(|name| !exists(name))
        .collect();
    assert_eq!(missing, [""; 0]);
}

#[test]
fn the_page_names_every_folder_and_its_subfolders() {
    let src = project().join("src");
    let mut unnamed = Vec::new();
    for entry in WalkDir::new(&src)
        .min_depth(1)
        .max_depth(2)
        .into_iter()
        .flatten()
    {
        let folder = format!("{}/", entry.path().strip_prefix(&src).unwrap().display());
        if entry.file_type().is_dir() && !code_spans(PAGE).any(|name| name.starts_with(&folder)) {
            unnamed.push(folder);
        }
    }
    assert_eq!(unnamed, [""; 0]);
}
