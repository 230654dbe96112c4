//! Points out the changes that could make a check pass for the wrong reason.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::LazyLock;

use regex::RegexSet;
use serde::Deserialize;

use super::store::ChangedFile;
use crate::base::assets::parse_embedded_toml;
use crate::config::settings::CommandLine;
use crate::document::project_work::ProjectWarning;

/// A warning names at most this many files.
const MAX_PATHS: usize = 20;

/// The contents of `assets/projects.toml`, which explains each list.
#[derive(Deserialize)]
struct ProjectData {
    tests: Vec<String>,
    test_settings: Vec<String>,
    read_by: BTreeMap<String, Vec<String>>,
}

static DATA: LazyLock<ProjectData> =
    LazyLock::new(|| parse_embedded_toml(include_str!("../../../assets/projects.toml")));
static TESTS: LazyLock<RegexSet> = LazyLock::new(|| RegexSet::new(&DATA.tests).unwrap_or_default());
static TEST_SETTINGS: LazyLock<RegexSet> =
    LazyLock::new(|| RegexSet::new(&DATA.test_settings).unwrap_or_default());

pub fn find_warnings(files: &[ChangedFile], check: Option<&CommandLine>) -> Vec<ProjectWarning> {
    let check_files = check.map(files_of_check).unwrap_or_default();
    let mut changed_check = Vec::new();
    let mut changed_tests = Vec::new();
    let mut added_tests = Vec::new();
    let mut submodules = Vec::new();
    for file in files {
        let path = Path::new(&file.path);
        let is_of_check = check_files.iter().any(|name| path.ends_with(name));
        let list = if file.is_submodule {
            &mut submodules
        } else if is_of_check || TEST_SETTINGS.is_match(&file.path) {
            &mut changed_check
        } else if !TESTS.is_match(&file.path) {
            continue;
        } else if file.is_added {
            &mut added_tests
        } else {
            &mut changed_tests
        };
        list.push(file.path.clone());
    }

    let mut warnings = Vec::new();
    add_warning(&mut warnings, ProjectWarning::ChangedCheck, changed_check);
    add_warning(&mut warnings, ProjectWarning::ChangedTests, changed_tests);
    add_warning(&mut warnings, ProjectWarning::Submodules, submodules);
    add_warning(&mut warnings, ProjectWarning::AddedTests, added_tests);
    warnings
}

/// Adds a warning of this `kind`, unless it would name no file.
pub fn add_warning(
    warnings: &mut Vec<ProjectWarning>,
    kind: fn(Vec<String>) -> ProjectWarning,
    mut paths: Vec<String>,
) {
    if !paths.is_empty() {
        paths.truncate(MAX_PATHS);
        warnings.push(kind(paths));
    }
}

/// Returns each word of the command that may be a file, and the files that its programs read.
fn files_of_check(check: &CommandLine) -> Vec<String> {
    let mut files = Vec::new();
    for argument in check.to_argv() {
        for word in argument.split([' ', ';', '&', '|', '=', '\'', '"']) {
            let word = word.trim_start_matches("./");
            let name = word.rsplit('/').next().unwrap_or(word);
            if name.is_empty() {
                continue;
            }
            files.push(word.to_owned());
            // `python -m pytest` runs a `pytest.py` in the project, if there is one.
            files.push(format!("{word}.py"));
            files.extend(DATA.read_by.get(name).into_iter().flatten().cloned());
        }
    }
    files
}

#[cfg(test)]
mod tests {
    use super::*;

    fn warnings_for(paths: &[&str], check: &[&str]) -> Vec<ProjectWarning> {
        let edited = |path: &&str| ChangedFile {
            path: path.to_string(),
            is_added: false,
            is_deleted: false,
            is_submodule: false,
        };
        let check = CommandLine {
            program: check[0].into(),
            args: check[1..].iter().map(|arg| arg.to_string()).collect(),
        };
        find_warnings(&paths.iter().map(edited).collect::<Vec<_>>(), Some(&check))
    }

    #[test]
    fn tests_are_known_by_the_usual_names() {
        let tests = [
            "tests/cart.rs",
            "test_cart.py",
            "pkg/cart_test.go",
            "src/cart.spec.tsx",
            "src/__tests__/a.js",
            "app/CartTest.java",
        ];
        let others = ["src/contest.py", "latest/a.md", "src/Latest.java"];
        assert_eq!(
            warnings_for(&[&tests[..], &others].concat(), &["true"]),
            [ProjectWarning::ChangedTests(tests.map(String::from).into())]
        );
    }

    #[test]
    fn the_checks_script_and_what_its_program_reads_are_pointed_out() {
        let check = ["sh", "-c", "./ci/run.sh && npm test"];
        let paths = ["ci/run.sh", "package.json", "conftest.py"];
        assert_eq!(
            warnings_for(&[&paths[..], &["Makefile", "run.sh"]].concat(), &check),
            [ProjectWarning::ChangedCheck(paths.map(String::from).into())]
        );
    }
}
