//! The archive gate when `omw` is absent or broken.

use super::{NEWS, WRITES};
use crate::support::{Bench, Ran};

/// A hub whose `omw` knows the workspace as a vault, and otherwise runs `script`.
fn with_fake_omw(script: &str) -> Bench {
    let bench = Bench::hub_with("[wiki]\ncommand = [\"sh\", \"omw.sh\"]\ntimeout = \"2s\"");
    let vaults =
        r#"[ "$1" = vault ] && { echo "[{\"name\": \"ops\", \"path\": \"$PWD\"}]"; exit; }"#;
    bench.write(
        "omw.sh",
        format!("echo \"$1\" >> calls\n{vaults}\n{script}\n"),
    );
    bench
}

#[test]
fn without_omw_the_page_is_filed_and_the_report_says_what_was_not_checked() {
    let bench = Bench::hub();
    bench.write(
        "sophie.toml",
        "[runners.mine]\ncommand = [\"/bin/sh\", \"-c\", \"echo Three tools.\"]\n",
    );
    let id = bench.submit(&[NEWS]);
    let ran = Ran::of(
        bench
            .command(&["run", "--until-idle"])
            .env("PATH", bench.home()),
    );
    assert_eq!((ran.code, &*bench.progress(&id)), (0, "done"), "{ran:?}");
    let checked = bench.read(&format!("workspace/jobs/{id}/verification.md"));
    assert!(
        checked.contains(&format!(
            "no flaw in wiki/sources/{id}.md (read-back, links, index)\n"
        )),
        "{checked}"
    );
    assert!(
        checked.contains("Fields, lint and search were not checked: omw is not installed"),
        "{checked}"
    );
    assert!(!bench.evidence_package(&id, "risk").contains("omw"));
}

#[test]
fn without_a_vault_an_agents_pages_are_checked_and_not_sent_back() {
    let bench = Bench::hub_with("[wiki]\nomw = false");
    bench.write("wiki/old.md", "[gone](nowhere.md)\n");
    bench.script_archie(&format!(
        "{WRITES}; echo '[more](gone.md)' >> wiki/sources/tools.md"
    ));
    let id = bench.task(&[NEWS]);
    assert_eq!(
        (bench.steps(&id), &*bench.progress(&id)),
        (vec!["scout.r1".into(), "archie.r1".into()], "done")
    );
    let risks = bench.evidence_package(&id, "risk");
    assert!(
        risks.contains("tools.md links to wiki/sources/gone.md") && !risks.contains("old.md"),
        "{risks}"
    );
    assert!(
        risks.contains("wiki/index.md does not link to wiki/sources/tools.md"),
        "{risks}"
    );
    assert!(
        bench
            .evidence_package(&id, "verification")
            .contains("not checked: sophie.toml switches omw off")
    );
    assert!(
        bench
            .evidence_package(&id, "path")
            .contains("wiki/sources/tools.md")
    );
}

#[test]
#[ignore = "a long run"]
fn an_omw_that_fails_hangs_or_talks_nonsense_passes_nothing_and_stops_nothing() {
    let cases = [
        (
            "echo 'database is locked' >&2; exit 1",
            "not checked: sh failed: database is locked",
        ),
        ("exec sleep 600", "not checked: sh did not end within 2 s"),
        (
            "echo Hello",
            "not checked: sh gave an answer that Sophie cannot read: Hello",
        ),
        ("echo '{}'", "Not checked with omw lint"),
    ];
    for (script, said) in cases {
        let bench = with_fake_omw(script);
        let id = bench.task(&[NEWS]);
        let checked = bench.evidence_package(&id, "verification");
        let risks = bench.evidence_package(&id, "risk");
        assert!(
            checked.contains(said) && risks.contains(said),
            "{checked}{risks}"
        );
        assert!(
            checked.contains("(read-back, links, index)") && bench.progress(&id) == "done",
            "{checked}"
        );
    }
}

#[test]
fn an_agent_that_writes_no_page_is_sent_back_until_a_person_lets_the_task_go_on() {
    let bench = with_fake_omw("echo '{}'");
    bench.script_archie("true");
    let id = bench.task(&[NEWS]);
    assert_eq!(
        bench.steps(&id),
        ["scout.r1", "archie.r1", "archie.r2", "archie.r3"]
    );
    assert!(
        bench
            .prompt("archie.r2")
            .contains("wrote no page in wiki/sources. Write the page there")
    );
    assert_eq!(bench.kinds(), ["stop"]);
    bench.then("approve", &id, "File it later");
    assert_eq!((bench.steps(&id).len(), &*bench.progress(&id)), (4, "done"));
    assert!(
        bench
            .evidence_package(&id, "risk")
            .contains("wrote no page")
    );
}

#[test]
fn the_page_of_a_waiting_task_is_not_checked_again_until_it_changes() {
    let bench = with_fake_omw("echo '{}'");
    let id = bench.task(&["Draft a blog post"]);
    let calls = bench.lines("calls").len();
    bench.drain();
    assert_eq!(bench.lines("calls").len(), calls);
    bench.then("approve", &id, "");
    assert!(bench.lines("calls").len() > calls);
}

#[test]
fn a_misspelt_setting_is_refused() {
    assert_eq!(
        Bench::hub_with("[wiki]\nsouls = \"x\"").fails(&["tasks"]),
        (2, "bad_file".into())
    );
}
