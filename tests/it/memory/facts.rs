//! Facts, which are kept in `state.json`.

use serde_json::json;

use crate::support::Bench;

#[test]
fn a_fact_is_kept_with_who_set_it_and_when() {
    let bench = Bench::team();
    bench.ok(&["fact", "set", "sdk", "0.23"]);
    bench.ok(&["fact", "set", "SDK", "1.10"]);
    assert_eq!(bench.ok(&["fact", "get", "sdk"]), "1.10\n");
    assert!(
        bench.read_json("state.json")["sdk"]["updated_at"]
            .as_str()
            .unwrap()
            .parse::<jiff::Timestamp>()
            .is_ok()
    );
    bench.write("scripts/scout", "$SOPHIE fact set 환율 -3");
    bench.prompt_for("a", "scout", "Look it up");
    assert_eq!(
        bench.rows(&["fact", "list"], &["key", "value", "updated_by"]),
        ["sdk 1.10 operator", "환율 -3 scout"]
    );
    assert_eq!(bench.refusal(&["fact", "get", "sdks"]), "1 no_fact");
    bench.ok(&["fact", "unset", "sdk"]);
    assert_eq!(bench.refusal(&["fact", "get", "sdk"]), "1 no_fact");
    assert_eq!(bench.refusal(&["fact", "set", "", "x"]), "2 bad_fact_key");
}

#[test]
fn another_programs_facts_are_read_and_keep_their_shape() {
    let bench = Bench::team();
    let theirs = json!({ "sdk": { "Value": "1", "who": "bot", "note": "pinned" }, "bugs": [1, 2], "db": { "host": "x" } });
    bench.write("state.json", theirs.to_string());
    let rows = bench.rows(&["fact", "list"], &["key", "value", "updated_by"]);
    assert_eq!(
        rows,
        ["sdk 1 bot", "bugs [1,2] null", r#"db {"host":"x"} null"#]
    );
    bench.ok(&["fact", "set", "sdk", "2"]);
    let mut now = bench.read_json("state.json");
    now["sdk"].as_object_mut().unwrap().remove("updated_at");
    assert_eq!(
        now["sdk"],
        json!({ "Value": "2", "who": "operator", "note": "pinned" })
    );
    assert_eq!((&now["bugs"], &now["db"]), (&theirs["bugs"], &theirs["db"]));
}

#[test]
fn writers_at_once_lose_no_fact_and_a_broken_file_is_not_replaced() {
    let bench = &Bench::team();
    std::thread::scope(|scope| {
        for n in 0..12 {
            scope.spawn(move || bench.ok(&["fact", "set", &format!("k{n}"), "v"]));
        }
    });
    assert_eq!(bench.rows(&["fact", "list"], &["key"]).len(), 12);
    bench.write("state.json", "{\"a\": 1,,}");
    assert_eq!(bench.refusal(&["fact", "set", "b", "2"]), "2 bad_file");
    assert_eq!(bench.read("state.json"), "{\"a\": 1,,}");
}
