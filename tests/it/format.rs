//! Format version 1: its schemas, and a workspace that every later release must open.
//!
//! Nothing under `tests/frozen/` is ever changed. A new format gets a folder of its own.

use std::path::Path;

use serde_json::Value;

use crate::support::Bench;

/// The folder with a workspace of format 1, and the answers that it gave.
const FROZEN: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/frozen/format-1");

/// Makes a bench with a copy of the frozen workspace and of its personal settings.
fn copy_of_frozen() -> Bench {
    let bench = Bench::new();
    let copy = format!(
        "mkdir ../.config; cp -R '{FROZEN}/config' ../.config/sophie; cp -R '{FROZEN}/workspace/.' ."
    );
    assert_eq!(bench.shell(&copy).code, 0);
    // macOS keeps the personal settings in this folder.
    bench.shell(
        "mkdir -p '../Library/Application Support'; ln -s ../../.config/sophie '../Library/Application Support'",
    );
    bench
}

/// Whether `actual` has all that `expected` has. A later release may add keys. Rows may come in any
/// order, because a copy does not keep the files' times.
fn is_within(expected: &Value, actual: &Value) -> bool {
    match (expected, actual) {
        (Value::Object(expected), _) => expected.iter().all(|(key, expected)| {
            actual
                .get(key)
                .is_some_and(|actual| is_within(expected, actual))
        }),
        (Value::Array(expected), Value::Array(actual)) => {
            expected.len() == actual.len()
                && expected
                    .iter()
                    .all(|expected| actual.iter().any(|actual| is_within(expected, actual)))
        }
        _ => expected == actual,
    }
}

#[test]
fn the_frozen_workspace_gives_every_answer_that_it_gave() {
    let bench = copy_of_frozen();
    let answers: Value =
        serde_json::from_str(&std::fs::read_to_string(format!("{FROZEN}/answers.json")).unwrap())
            .unwrap();
    assert!(answers.as_object().unwrap().len() > 10);
    for (command, expected) in answers.as_object().unwrap() {
        let ran = bench.run(&command.split(' ').chain(["--json"]).collect::<Vec<_>>());
        assert!(
            is_within(
                expected,
                &serde_json::from_str(&ran.stdout).expect(&ran.stderr)
            ),
            "{command}: {ran:?}"
        );
    }
}

#[test]
fn the_frozen_workspace_goes_on_with_its_work() {
    let bench = copy_of_frozen();
    bench.drain();
    assert!(
        bench.facts("queued", &["state"]) == "succeeded" && bench.lines("published").len() == 1
    );
    bench.shell("rm ../.config/sophie/signing.toml");
    bench.then("approve", "held", "");
    assert_eq!(
        (bench.progress("held"), bench.lines("published").len()),
        ("released".into(), 2)
    );
    bench.ok(&["audit", "--verify"]);
}

#[test]
fn a_newer_format_is_refused_by_name_and_nothing_is_changed() {
    let bench = copy_of_frozen();
    let raise_format = |name: &str| {
        bench.write(
            name,
            bench
                .read(name)
                .replace("\"sophie_format\": 1", "\"sophie_format\": 2"),
        )
    };
    raise_format("orchestration/tasks/failed.r1/state.json");
    assert_eq!(bench.columns("problems", &["kind"]), ["newer_format"]);
    raise_format("orchestration/workspace.json");
    bench.shell("cp -R . ../before");
    for args in [
        &["list"][..],
        &["run", "--until-idle"],
        &["approve", "held"],
        &["init"],
        &["journal", "add", "x"],
    ] {
        let ran = bench.run(args);
        assert!(
            ran.code == 2
                && ran.stderr.contains("workspace.json")
                && ran.stderr.contains("a later Sophie"),
            "{ran:?}"
        );
    }
    assert_eq!(bench.shell("diff -r . ../before").code, 0);
}

/// Makes every object in `schema` refuse other keys, so that a key which Sophie writes and the
/// schema lacks is found.
fn forbid_unknown_keys(schema: &mut Value) {
    if schema.get("type").is_some()
        && schema
            .get("properties")
            .is_some_and(|keys| keys.get("type").is_none_or(Value::is_object))
    {
        schema
            .as_object_mut()
            .unwrap()
            .entry("additionalProperties")
            .or_insert(false.into());
    }
    if let Some(members) = schema.as_object_mut() {
        for member in members.values_mut() {
            forbid_unknown_keys(member);
        }
    }
}

/// Returns the name of a file's schema and the documents in the file, or `None` if it has no
/// schema.
fn schema_and_documents(path: &Path) -> Option<(&'static str, Vec<Value>)> {
    let name = path.to_str()?;
    let text = std::fs::read_to_string(path).ok()?;
    let endings = [
        ("-request.md", "request"),
        ("/gate.json", "gate"),
        ("/contract.yaml", "contract"),
        ("/registry.json", "registry"),
        ("/projects.yaml", "projects"),
        ("/sophie.toml", "settings"),
        ("/signing.toml", "signing"),
        ("/ops/state.json", "facts"),
        ("/demo/state.json", "facts"),
        ("/state.json", "state"),
        ("/workspace.json", "workspace"),
        ("/audit.jsonl", "audit"),
        ("/policy.toml", "policy"),
    ];
    let folders = [
        ("decisions", "decision"),
        ("goals", "goal"),
        ("cron", "schedule"),
    ];
    let by_folder = || {
        folders
            .iter()
            .find(|(folder, _)| path.parent().is_some_and(|parent| parent.ends_with(folder)))
    };
    let schema = endings
        .iter()
        .find(|(ending, _)| name.ends_with(ending))
        .or_else(by_folder)?
        .1;
    let documents = match path.extension()?.to_str()? {
        "json" => vec![serde_json::from_str(&text).unwrap()],
        "jsonl" => text
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect(),
        "toml" => vec![toml::from_str(&text).unwrap()],
        "yaml" => vec![serde_saphyr::from_str(&text).unwrap()],
        _ => vec![
            serde_saphyr::from_str(text.strip_prefix("---\n")?.split_once("\n---\n")?.0)
                .expect(name),
        ],
    };
    Some((schema, documents))
}

#[test]
fn what_sophie_writes_meets_its_schemas_and_has_no_key_that_they_lack() {
    let frozen = copy_of_frozen();
    let fresh = Bench::hub();
    fresh.then(
        "approve",
        &fresh.task(&[
            "Draft a blog post",
            "--input",
            "notes.md",
            "--action",
            "publish",
        ]),
        "Fine",
    );
    fresh.ok(&["demo", "../demo"]);
    let mut compiler = boon::Compiler::new();
    let mut schemas = boon::Schemas::new();
    let mut compiled = std::collections::HashMap::new();
    for name in fresh.ok(&["schema"]).lines() {
        let mut schema = fresh.json(&["schema", name]);
        forbid_unknown_keys(&mut schema);
        compiler
            .add_resource(&format!("file:///{name}"), schema)
            .unwrap();
        compiled.insert(
            name.to_owned(),
            compiler
                .compile(&format!("file:///{name}"), &mut schemas)
                .unwrap(),
        );
    }
    let mut used_schemas = std::collections::HashSet::new();
    let mut violations = Vec::new();
    for file in [frozen.home(), fresh.home()]
        .into_iter()
        .flat_map(walkdir::WalkDir::new)
        .flatten()
    {
        // Another program wrote this state.
        if file.path().ends_with("theirs/state.json") {
            continue;
        }
        let Some((name, documents)) = schema_and_documents(file.path()) else {
            continue;
        };
        let errors = documents
            .iter()
            .filter_map(|document| schemas.validate(document, compiled[name]).err());
        violations.extend(errors.map(|error| format!("{}: {error:#}", file.path().display())));
        used_schemas.insert(name);
    }
    assert!(
        violations.is_empty() && used_schemas.len() >= 14,
        "{used_schemas:?}\n{}",
        violations.join("\n")
    );
    assert_eq!(fresh.refusal(&["schema", "absent"]), "2 no_schema");
}

#[test]
fn the_schema_of_the_settings_has_each_key_that_they_take() {
    let bench = Bench::new();
    let schema = bench.json(&["schema", "settings"]);
    let tables = [
        "dispatch",
        "approval",
        "hub",
        "budget",
        "wiki",
        "memory",
        "notify",
        "runners.x",
        "actions.x",
        "lanes.x",
    ];
    for table in tables {
        bench.write("sophie.toml", format!("[{table}]\nqqq = 1"));
        let mut part = &schema["properties"][table.trim_end_matches(".x")];
        if table.ends_with(".x") {
            part = &part["additionalProperties"];
        }
        if let Some(pointer) = part["$ref"].as_str() {
            part = schema.pointer(&pointer[1..]).unwrap();
        }
        let stderr = bench.run(&["list"]).stderr;
        let mut accepted_keys: Vec<&str> = stderr
            .rsplit("here are ")
            .next()
            .unwrap()
            .trim_end_matches(['.', '\n'])
            .split(", ")
            .collect();
        let mut schema_keys: Vec<&str> = part["properties"]
            .as_object()
            .unwrap()
            .keys()
            .map(String::as_str)
            .collect();
        accepted_keys.sort_unstable();
        schema_keys.sort_unstable();
        assert_eq!(accepted_keys, schema_keys, "{stderr}");
    }
}
