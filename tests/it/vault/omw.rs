//! The archive gate with the real oh-my-wiki.

use serde_json::{Value, json};

use super::{INDEXES, NEWS, WRITES};
use crate::support::Bench;

/// How the report lists the checks when all of them have run.
const ALL_CHECKS: &str = "(read-back, links, index, omw fields, omw lint, omw find)";
/// What [`Bench::lint_faults`] returns for a clean vault.
const NO_FAULTS: [Value; 0] = [];

/// A workspace for tasks that is also an OMW vault.
fn hub_in_vault() -> Bench {
    let bench = Bench::hub();
    bench.make_vault();
    bench
}

#[test]
#[ignore = "needs omw"]
fn a_page_goes_through_every_check_and_the_output_is_kept() {
    let bench = hub_in_vault();
    bench.write(
        "wiki/concepts/untidy.md",
        "No frontmatter, and a link to [[nothing]].\n",
    );
    bench.make_vault_at("active", &bench.home().join("other"));
    let id = bench.task(&[NEWS]);
    let page = format!("wiki/sources/{id}.md");
    assert!(
        bench
            .evidence_package(&id, "verification")
            .contains(&format!("no flaw in {page} {ALL_CHECKS}"))
    );
    let record = bench.read_json(&format!("workspace/jobs/{id}/archive.json"));
    let output = |check: &str| {
        &record["calls"]
            .as_array()
            .unwrap()
            .iter()
            .find(|call| call["check"] == check)
            .unwrap()["output"]
    };
    assert_eq!(
        *output("fields"),
        bench.omw(&["fields", "--vault", "ops", &page])
    );
    assert_eq!(output("fields")["inline"]["task_id"], json!([id]));
    assert_eq!(
        (
            &output("lint")["frontmatter_issues"],
            &output("find")[0]["relpath"]
        ),
        (&json!([]), &json!(page))
    );
    let checked = bench.read(&format!("workspace/jobs/{id}/verification.md"));
    assert!(
        checked.contains("$ omw lint --vault=ops\n{") && !checked.contains("untidy"),
        "{checked}"
    );
    let faults = bench.lint_faults();
    assert!(
        !faults.is_empty()
            && faults
                .iter()
                .all(|fault| fault.to_string().contains("untidy")),
        "{faults:?}"
    );
}

#[test]
#[ignore = "needs omw"]
fn every_kind_of_page_that_sophie_writes_lints_clean() {
    let bench = hub_in_vault();
    bench.script("nora", "echo 'See [notes](notes.md), [[no such page]] and [it](./x.md).' > \"$SOPHIE_ARTIFACTS/post.md\"; echo Drafted.");
    let post = bench.task(&["Draft a blog post: \"AI\" #1 [[draft]]"]);
    // The index lists finished work only. So the lint names a waiting task's page twice: as an
    // orphan, and as missing from the index.
    let faults = bench.lint_faults();
    assert_eq!(faults.len(), 2, "{faults:?}");
    assert_eq!(faults[0], faults[1]);
    assert!(faults[0]["relpath"].as_str().unwrap().contains(&post));
    bench.then("rework", &post, "Shorter");
    bench.then("approve", &post, "");
    bench.write(
        "c.yaml",
        "goal: -- 에이전트 뉴스 수집\nassigned_profile: scout\nomw_expected_paths: wiki/내 자료 (초안)/주간 뉴스.md\n",
    );
    let korean = bench.submit(&["--contract", "c.yaml"]);
    let contract = format!("workspace/jobs/{korean}/contract.yaml");
    bench.write(
        &contract,
        bench.read(&contract).replace("뉴스 수집", "소식 수집"),
    );
    bench.agent("mason", &json!({ "description": "Writes offers" }));
    bench.write_soul(
        "scout",
        "You are Scout. You find facts, and you cite a line for each of them.\n",
    );
    assert_eq!(
        bench.json(&["profile", "import", "scout"])["archive"]["vault"],
        "ops"
    );
    let soul = "wiki/agents/scout-runtime-SOUL.md";
    bench.write(soul, bench.read(soul) + "You never guess.\n");
    bench.ok(&["profile", "deploy", "scout"]);
    bench.then("approve", "soul-scout", "");
    assert_eq!(
        ["soul", "routes", "contract"].map(|subject| bench.change_pages(subject).len()),
        [1, 1, 1]
    );
    assert_eq!(bench.lint_faults(), NO_FAULTS);
    assert_eq!(
        bench.json(&["show", "soul-scout"])["archive"]["calls"]
            .as_array()
            .unwrap()
            .len(),
        4
    );
    for (id, clean) in [
        (post, "found no flaw"),
        (korean, "결함이 나오지 않았습니다"),
    ] {
        let checked = bench.evidence_package(&id, "verification");
        assert!(
            checked.contains(clean) && checked.contains("omw fields, omw lint, omw find)"),
            "{checked}"
        );
    }
}

#[test]
#[ignore = "needs omw"]
fn an_agents_page_is_sent_back_with_what_the_lint_said_and_passes_once_mended() {
    let bench = hub_in_vault();
    bench.script_archie(&format!("{WRITES}; {INDEXES}"));
    bench.script(
        "archie.r1",
        "mkdir wiki/sources; sed 's/^date:/task_id:/; s/Three/[[gone]]/' page.txt > wiki/sources/tools.md; echo Filed.",
    );
    let id = bench.task(&[NEWS]);
    assert_eq!(bench.steps(&id), ["scout.r1", "archie.r1", "archie.r2"]);
    assert_eq!(
        bench.facts(&format!("{id}.archie.r1"), &["state", "status", "cause"]),
        "failed done mismatch"
    );
    let prompt = bench.prompt("archie.r2");
    for said in [
        "missing_field:date",
        "unknown_field:task_id",
        "gone, missing",
        "wiki/index.md does not link to",
    ] {
        assert!(prompt.contains(said), "{said}\n{prompt}");
    }
    assert!(
        bench
            .evidence_package(&id, "verification")
            .contains(&format!("no flaw in wiki/sources/tools.md {ALL_CHECKS}"))
    );
    assert_eq!(
        (&*bench.progress(&id), bench.lint_faults()),
        ("done", NO_FAULTS.into())
    );
}

#[test]
#[ignore = "needs omw"]
fn a_flawed_page_is_not_forgotten_because_the_next_revision_writes_another() {
    let bench = hub_in_vault();
    bench.script_archie(&format!("{WRITES}; {INDEXES}"));
    bench.script(
        "archie.r1",
        "mkdir wiki/sources; echo 'Just words' > wiki/sources/first.md; echo Filed.",
    );
    let id = bench.task(&[NEWS]);
    assert_eq!(bench.kinds(), ["stop"]);
    assert!(
        bench
            .ok(&["show", &id])
            .contains("omw fields finds no frontmatter in wiki/sources/first.md")
    );
}

#[test]
#[ignore = "needs omw"]
fn the_vault_may_be_a_folder_of_the_workspace_that_the_wiki_links_to() {
    let bench = Bench::hub();
    bench.make_vault_at("ops", &bench.path("vault"));
    std::os::unix::fs::symlink("vault/wiki", bench.path("wiki")).unwrap();
    bench.script_archie(&format!("{WRITES}; {INDEXES}"));
    let id = bench.task(&[NEWS]);
    assert_eq!(
        bench
            .evidence_package(&id, "verification")
            .matches(ALL_CHECKS)
            .count(),
        2
    );
    assert_eq!(
        (bench.steps(&id).len(), bench.lint_faults()),
        (2, NO_FAULTS.into())
    );
}

#[test]
#[ignore = "needs omw"]
fn a_vault_that_does_not_hold_the_wiki_is_not_asked() {
    let bench = Bench::hub();
    bench.make_vault_at("other", &bench.home().join("other"));
    let id = bench.task(&[NEWS]);
    assert!(
        bench
            .evidence_package(&id, "verification")
            .contains("not checked: no OMW vault holds the wiki")
    );
}
