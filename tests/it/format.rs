//! Format version 1: its schemas, and a workspace that every later release must open.
//!
//! Nothing under `tests/frozen/` is ever changed. A new format gets a folder of its own.

use std::path::Path;

use serde_json::Value;

use crate::support::Bench;

const FROZEN: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/frozen/format-1");

fn thawed() -> Bench {
    let bench = Bench::new();
    let copy = format!(
        "mkdir ../.config; cp -R '{FROZEN}/config' ../.config/sophie; cp -R '{FROZEN}/workspace/.' ."
    );
    assert_eq!(bench.shell(&copy).code, 0);
    // Where macOS keeps it.
    bench.shell(
        "mkdir -p '../Library/Application Support'; ln -s ../../.config/sophie '../Library/Application Support'",
    );
    bench
}

/// A later release may add keys. The order of rows may go by the files' times, which a copy does not keep.
fn is_within(then: &Value, now: &Value) -> bool {
    match (then, now) {
        (Value::Object(then), _) => then
            .iter()
            .all(|(key, then)| now.get(key).is_some_and(|now| is_within(then, now))),
        (Value::Array(then), Value::Array(now)) => {
            then.len() == now.len()
                && then
                    .iter()
                    .all(|then| now.iter().any(|now| is_within(then, now)))
        }
        _ => then == now,
    }
}

#[test]
fn the_frozen_workspace_gives_every_answer_that_it_gave() {
    let bench = thawed();
    let answers: Value =
        serde_json::from_str(&std::fs::read_to_string(format!("{FROZEN}/answers.json")).unwrap())
            .unwrap();
    assert!(answers.as_object().unwrap().len() > 10);
    for (command, then) in answers.as_object().unwrap() {
        let ran = bench.run(&command.split(' ').chain(["--json"]).collect::<Vec<_>>());
        assert!(
            is_within(then, &serde_json::from_str(&ran.stdout).expect(&ran.stderr)),
            "{command}: {ran:?}"
        );
    }
}

#[test]
fn the_frozen_workspace_goes_on_with_its_work() {
    let bench = thawed();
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
    let bench = thawed();
    let newer = |name: &str| {
        bench.write(
            name,
            bench
                .read(name)
                .replace("\"sophie_format\": 1", "\"sophie_format\": 2"),
        )
    };
    newer("orchestration/tasks/failed.r1/state.json");
    assert_eq!(bench.columns("problems", &["kind"]), ["newer_format"]);
    newer("orchestration/workspace.json");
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

/// So that a key which Sophie writes and the schema lacks is found.
fn close(schema: &mut Value) {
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
    schema
        .as_object_mut()
        .into_iter()
        .flat_map(|map| map.values_mut())
        .for_each(close);
}

/// The schema of a file, and the documents in it.
fn documents(path: &Path) -> Option<(&'static str, Vec<Value>)> {
    let (name, text) = (path.to_str()?, std::fs::read_to_string(path).ok()?);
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
    let (frozen, fresh) = (thawed(), Bench::hub());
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
    let (mut compiler, mut schemas) = (boon::Compiler::new(), boon::Schemas::new());
    let mut compiled = std::collections::HashMap::new();
    for name in fresh.ok(&["schema"]).lines() {
        let mut schema = fresh.json(&["schema", name]);
        close(&mut schema);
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
    let (mut seen, mut faults) = (std::collections::HashSet::new(), Vec::new());
    for file in [frozen.home(), fresh.home()]
        .into_iter()
        .flat_map(walkdir::WalkDir::new)
        .flatten()
    {
        let is_own = !file.path().ends_with("theirs/state.json");
        let Some((name, documents)) = documents(file.path()).filter(|_| is_own) else {
            continue;
        };
        let errors = documents
            .iter()
            .filter_map(|document| schemas.validate(document, compiled[name]).err());
        faults.extend(errors.map(|error| format!("{}: {error:#}", file.path().display())));
        seen.insert(name);
    }
    assert!(
        faults.is_empty() && seen.len() >= 14,
        "{seen:?}\n{}",
        faults.join("\n")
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
        part = if table.ends_with(".x") {
            &part["additionalProperties"]
        } else {
            part
        };
        part = part["$ref"]
            .as_str()
            .map_or(part, |pointer| schema.pointer(&pointer[1..]).unwrap());
        let said = bench.run(&["list"]).stderr;
        let mut taken: Vec<&str> = said
            .rsplit("here are ")
            .next()
            .unwrap()
            .trim_end_matches(['.', '\n'])
            .split(", ")
            .collect();
        let mut listed: Vec<&str> = part["properties"]
            .as_object()
            .unwrap()
            .keys()
            .map(String::as_str)
            .collect();
        [&mut taken, &mut listed]
            .into_iter()
            .for_each(|keys| keys.sort_unstable());
        assert_eq!(taken, listed, "{said}");
    }
}
