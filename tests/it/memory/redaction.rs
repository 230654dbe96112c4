//! A secret, or a marker in one client's work, reaches no other prompt, page or notification.

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use crate::support::Bench;
use crate::support::queue::pick;

/// Each way in which a worker can leave `$TEXT` behind.
const PATHS: [&str; 9] = [
    r#"echo "The pilot has $TEXT.""#,
    r#"echo "The pilot has $TEXT." > "$SOPHIE_ARTIFACTS/pilot.md""#,
    r#"mkdir -p artifacts; echo "The pilot has $TEXT." > artifacts/pilot.md; echo 'artifacts: [artifacts/pilot.md]'"#,
    r#"echo "The pilot has $TEXT." >&2"#,
    r#"echo "The pilot has $TEXT." | sed 's/[0-9]/\x1b[1m&\x1b[0m/g' >&2"#,
    r#"printf 'The pilot has %.44s' "$TEXT" >&2; sleep 0.1; echo Working; sleep 0.1; echo "$TEXT" | cut -c45- >&2"#,
    r#""$SOPHIE" journal add "The pilot has $TEXT." >&2"#,
    r#""$SOPHIE" fact set pilot "$TEXT" >&2"#,
    r#""$SOPHIE" ask "May the pilot have $TEXT ?" >&2"#,
];
/// What stands before a secret's random part.
const SECRET_FORMS: [&str; 5] = [
    "ghp_",
    "BOT=7123456789:AA",
    "password: ",
    "비밀번호는 ",
    "Authorization: Bearer ",
];
/// Each later task's agent, request and client.
const LATER_TASKS: [(&str, &str, &str); 3] = [
    ("nora", "Draft a blog post on the refund pilot", "Zephyr"),
    ("nora", "Draft a blog post on the refund pilot", "Other"),
    ("scout", "Collect the news on the refund pilot", "Other"),
];
const READS_EVERYTHING: &str = r#"{ "$SOPHIE" search refund pilot; "$SOPHIE" journal query; "$SOPHIE" fact list; } > seen 2>&1; echo Done."#;

fn with_binary(script: &str) -> String {
    format!("SOPHIE='{}'\n{script}", env!("CARGO_BIN_EXE_sophie"))
}

/// Returns the text of the wiki's pages whose names have `part` in them.
fn pages(bench: &Bench, part: &str) -> String {
    let files = walkdir::WalkDir::new(bench.path("wiki"))
        .into_iter()
        .flatten();
    files
        .filter(|file| {
            file.file_type().is_file() && file.file_name().to_string_lossy().contains(part)
        })
        .map(|file| std::fs::read_to_string(file.path()).unwrap())
        .collect()
}

/// Decides each hold with `verb` until none is left.
fn decide_all(bench: &Bench, verb: &str) {
    while let Some(hold) = bench.json(&["pending"]).get(0) {
        bench.then(verb, &pick(hold, &["id"]), "So be it");
    }
}

proptest! {
    #![proptest_config(Config { cases: 16, rng_seed: RngSeed::Fixed(7), failure_persistence: None, max_shrink_iters: 10, ..Config::default() })]

    #[test]
    #[ignore = "a long run"]
    fn nothing_private_reaches_another_task_by_any_path(
        paths in prop::sample::subsequence(PATHS.to_vec(), 2..6),
        form in prop::sample::select(SECRET_FORMS.to_vec()),
        secret in "([a-z][A-Z][0-9]){12}",
        marker in "Qz[a-z]{8}",
        verb in prop::sample::select(vec![Some("approve"), Some("approve"), Some("reject"), None]),
        (agent, goal, client) in prop::sample::select(LATER_TASKS.to_vec()),
    ) {
        let bench = Bench::hub_with("[notify]\ncommand = [\"sh\", \"-c\", \"cat >> notified\"]");
        let script = format!("TEXT='{marker} and {form}{secret}'\n{}\necho Done.", paths.join("\n"));
        bench.script("mason", &with_binary(&script));
        let first = bench.task(&["Draft a proposal for the refund pilot", "--client", "Zephyr"]);
        if let Some(verb) = verb {
            decide_all(&bench, verb);
        }
        bench.script(agent, &with_binary(READS_EVERYTHING));
        let later = bench.task(&[goal, "--client", client]);

        let notifications = bench.lines("notified");
        let about_later: String = notifications.iter().filter(|line| line.contains(&later)).cloned().collect();
        let of_later = [bench.prompt(&format!("{agent}.r1")), bench.read("seen"), pages(&bench, &later), about_later];
        for text in &of_later {
            prop_assert!(!text.contains(&marker) && !text.contains(&first), "{}", text);
        }
        let kept = [
            pages(&bench, ""),
            bench.lines("agent-journal.md").concat(),
            bench.lines("state.json").concat(),
            bench.ok(&["log", &format!("{first}.mason.r1")]),
            notifications.concat(),
        ];
        for text in kept.iter().chain(&of_later) {
            prop_assert!(!text.contains(&secret[..8]) && !text.contains(&secret[28..]), "{}", text);
        }
    }
}

#[test]
fn the_operators_personal_data_is_kept_and_a_workers_is_not() {
    const ACCOUNT: &str = "110-234-567890";
    let bench = Bench::hub();
    bench.ok(&["fact", "set", "ours", &format!("신한 {ACCOUNT}")]);
    bench.ok(&["fact", "set", "db password", "Tr0ub4dor!"]);
    let note = format!(
        r#""$SOPHIE" journal add '신한 {ACCOUNT}' >&2; "$SOPHIE" ask '신한 {ACCOUNT}, 비번 Tr0ub4dor! 맞나요?' >&2; echo Done."#
    );
    bench.script("scout", &with_binary(&note));
    bench.task(&["Collect the news"]);

    assert!(bench.prompt("scout.r1").contains(ACCOUNT));
    assert_eq!(bench.ok(&["fact", "get", "db password"]).trim(), "[secret]");
    assert!(
        bench
            .read("agent-journal.md")
            .contains("신한 ###-##-######")
    );
    let listed = bench.ok(&["pending", "--json"]);
    assert!(
        listed.contains(&format!("신한 {ACCOUNT}, 비번 [secret]")),
        "{listed}"
    );
}

#[test]
fn a_deliverable_with_a_secret_is_held_as_it_is_and_an_id_has_none() {
    const TOKEN: &str = "7123456789:AAq8Zr2mVxK4pLw9TnB3cYd6FhJ1sGe5uRa";
    let bench = Bench::hub();
    bench.says("scout", &format!("The bot has {TOKEN}."));
    let id = bench.task(&[&format!("{TOKEN} fails, collect the news")]);
    assert!(!id.contains("7123456789"), "{id}");
    bench.then("approve", &id, "It may have the token");
    assert_eq!(bench.kinds(), ["stop"]);
    assert!(
        bench
            .ok(&["show", &format!("{id}.scout.r1")])
            .contains(TOKEN)
    );
    assert!(!pages(&bench, "").contains(TOKEN));
}
