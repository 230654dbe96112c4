//! `sophie profile`. Hermes's folder is the one in the bench's home.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::PathBuf;

use serde_json::json;
use unicode_normalization::UnicodeNormalization;

use crate::support::queue::pick;
use crate::support::{BINARY, Bench, Ran};

/// The wiki page that has Scout's soul.
const PAGE: &str = "wiki/agents/scout/runtime-SOUL.md";
/// The frontmatter of `PAGE`, which is no part of the soul.
const FRONTMATTER: &str = "---\ntitle: Scout\ntype: note\n---\n";
/// The live soul before a deployment.
const OLD_SOUL: &str = "# Scout\n\n출처를 찾는다.\nYou may guess.\n";
/// The soul in the wiki, which differs in one line.
const NEW_SOUL: &str = "# Scout\n\n출처를 찾는다.\nYou never guess.\n";
/// The command that asks to deploy Scout's soul.
const DEPLOY: [&str; 3] = ["profile", "deploy", "scout"];
/// The command that compares Scout's live soul with the wiki's.
const DIFF: [&str; 3] = ["profile", "diff", "scout"];
/// The command that approves the deployment.
const APPROVE: [&str; 2] = ["approve", "soul-scout"];

impl Bench {
    /// Returns the path of a Hermes profile's live soul.
    pub fn soul_path(&self, profile: &str) -> PathBuf {
        self.home()
            .join(".hermes/profiles")
            .join(profile)
            .join("SOUL.md")
    }

    /// Writes a Hermes profile's live soul.
    pub fn write_soul(&self, profile: &str, bytes: impl AsRef<[u8]>) {
        self.write(self.soul_path(profile).to_str().unwrap(), bytes);
    }

    /// Reads Scout's live soul.
    fn live_soul(&self) -> String {
        fs::read_to_string(self.soul_path("scout")).unwrap()
    }
}

/// Makes a bench in which Scout's live soul is `OLD_SOUL`, and the wiki's is `NEW_SOUL`.
fn bench_with_drift() -> Bench {
    let bench = Bench::hub_with("[wiki]\nomw = false");
    bench.write_soul("scout", OLD_SOUL);
    bench.write(PAGE, format!("{FRONTMATTER}\n{NEW_SOUL}"));
    bench
}

/// Makes a bench in which the deployment of `NEW_SOUL` waits for approval.
fn bench_with_held_deployment() -> Bench {
    let bench = bench_with_drift();
    bench.ok(&DEPLOY);
    bench
}

#[test]
fn the_diff_leads_from_the_live_soul_to_the_pages_body_and_changes_nothing() {
    let bench = bench_with_drift();
    let ran = bench.run(&DIFF);
    let head = format!("--- {}\n+++ {PAGE}\n", bench.soul_path("scout").display());
    let diff = head
        + "@@ -1,4 +1,4 @@\n # Scout\n \n 출처를 찾는다.\n-You may guess.\n+You never guess.\n";
    assert_eq!((ran.code, ran.stdout), (1, diff));
    assert!(bench.kinds().is_empty() && bench.live_soul() == OLD_SOUL);
}

#[test]
fn a_soul_that_is_only_saved_another_way_is_the_same() {
    let bench = bench_with_drift();
    let utf16 = format!("\u{feff}{NEW_SOUL}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let texts = [
        NEW_SOUL.replace('\n', "\r\n"),
        format!("\u{feff}\n{}", NEW_SOUL.trim()),
        NEW_SOUL.nfd().collect(),
        bench.read(PAGE),
    ];
    for bytes in texts.map(String::into_bytes).into_iter().chain([utf16]) {
        bench.write_soul("scout", bytes);
        assert_eq!(bench.json(&DIFF)["same"], true);
        assert_eq!(
            pick(&bench.json(&DEPLOY), &["result", "id"]),
            "unchanged null"
        );
    }
}

#[test]
fn an_agent_stands_for_its_profile_and_the_page_is_found_under_either_name() {
    let bench = bench_with_drift();
    bench.agent("nora", &json!({ "profile": "writer", "aliases": ["노라"] }));
    bench.write_soul("writer", "Write.\n");
    let places = [
        "wiki/team/Nora/v2/Runtime-Soul.md",
        "wiki/writer-runtime-SOUL.md",
        "wiki/a/runtime_SOUL.nora.md",
    ];
    for (page, name) in places.into_iter().zip(["NORA", "writer", "노라"]) {
        bench.write(page, "Write.\n");
        assert_eq!(
            pick(
                &bench.json(&["profile", "diff", name]),
                &["profile", "page"]
            ),
            format!("writer {page}")
        );
        fs::remove_file(bench.path(page)).unwrap();
    }
    bench.write("wiki/old/scout/runtime-SOUL.md", OLD_SOUL);
    assert_eq!(bench.fails(&DIFF), (2, "two_soul_pages".into()));
    bench.write(
        "sophie.toml",
        "[wiki]\nsoul = \"wiki/old/{profile}/runtime-SOUL.md\"\n",
    );
    bench.ok(&DIFF);
}

#[test]
fn what_cannot_be_compared_is_refused_with_its_cause() {
    let bench = bench_with_drift();
    bench.write_soul("nora", "Write.\n");
    for (name, kind) in [
        ("../scout", "soul_bad_profile"),
        ("mason", "soul_no_profile"),
        ("nora", "no_soul_page"),
    ] {
        assert_eq!(bench.fails(&["profile", "diff", name]), (2, kind.into()));
    }
    let wide = "x".repeat(200_000);
    let long = "x\n".repeat(4001);
    let pages = [
        (FRONTMATTER.as_bytes(), "empty_soul"),
        (b"\x89\0", "bad_file"),
        (wide.as_bytes(), "long_soul"),
        (long.as_bytes(), "long_soul"),
    ];
    for (bytes, kind) in pages {
        bench.write(PAGE, bytes);
        assert_eq!(bench.fails(&DEPLOY), (2, kind.into()));
    }
    assert!(bench.kinds().is_empty());
}

#[test]
fn a_deployment_waits_for_a_person_happens_once_and_is_archived() {
    let bench = bench_with_held_deployment();
    assert_eq!(
        pick(&bench.json(&DEPLOY), &["result", "id"]),
        "reused soul-scout.r1"
    );
    bench.drain();
    assert_eq!(
        (bench.kinds(), &*bench.live_soul()),
        (vec!["approval".into()], OLD_SOUL)
    );
    assert!(
        bench
            .ok(&["show", "soul-scout"])
            .contains("-You may guess.\n  +You never guess.\n")
    );
    assert_eq!(bench.run(&["verify", "soul-scout"]).code, 1);
    bench.ok(&["approve", "soul-scout", "-m", "Guesses cost us a client"]);
    assert_eq!(bench.live_soul(), NEW_SOUL);
    bench.ok(&DIFF);
    bench.ok(&["verify", "soul-scout"]);
    bench.drain();
    let pages = bench.change_pages("soul");
    let expected_parts = [
        "approved_by:: operator",
        "note:: Guesses cost us a client",
        "-You may guess.\n+You never guess.\n",
    ];
    assert!(
        pages.len() == 1 && expected_parts.iter().all(|text| pages[0].contains(text)),
        "{pages:?}"
    );
    assert_eq!(
        bench.read("orchestration/tasks/soul-scout.r1/SOUL.before.md"),
        OLD_SOUL
    );

    bench.write_soul("scout", OLD_SOUL);
    assert_eq!(bench.fails(&APPROVE), (1, "already_decided".into()));
    bench.drain();
    assert_eq!(bench.live_soul(), OLD_SOUL);
    assert_eq!(
        pick(&bench.json(&DEPLOY), &["result", "id"]),
        "created soul-scout.r2"
    );
}

#[test]
fn no_other_decision_deploys() {
    let bench = bench_with_held_deployment();
    assert_eq!(
        bench.fails(&["rework", "soul-scout", "-m", "Again"]),
        (2, "wrong_verb".into())
    );
    bench.ok(&["escalate", "soul-scout", "-m", "Yours"]);
    bench.ok(&["reject", "soul-scout"]);
    assert_eq!(
        bench.fails(&["retry", "soul-scout"]),
        (1, "proposal_not_retried".into())
    );
    bench.ok(&DEPLOY);
    bench.ok(&["dismiss", "soul-scout"]);
    bench.drain();
    assert!(
        bench.live_soul() == OLD_SOUL
            && bench.kinds().is_empty()
            && bench.change_pages("soul").is_empty()
    );
}

#[test]
fn a_worker_may_ask_for_a_deployment_and_may_not_approve_it() {
    let bench = bench_with_drift();
    bench.script(
        "scout",
        &format!("{BINARY} profile deploy scout; {BINARY} approve soul-scout; echo $? > code"),
    );
    bench.task(&["What is new?", "--to", "scout"]);
    assert_eq!(
        (&*bench.read("code"), &*bench.live_soul()),
        ("2\n", OLD_SOUL)
    );
    assert!(
        bench
            .columns("pending", &["id"])
            .contains(&"soul-scout.r1".into())
    );
}

#[test]
fn a_live_soul_that_has_changed_meanwhile_is_not_replaced_until_its_own_diff_is_approved() {
    let bench = bench_with_held_deployment();
    bench.drain();
    bench.write_soul("scout", "My own words.\n");
    assert_eq!(
        (bench.fails(&APPROVE), &*bench.live_soul()),
        ((1, "changed".into()), "My own words.\n")
    );
    assert!(bench.ok(&DEPLOY).contains("-My own words."));
    assert_eq!(bench.columns("pending", &["id"]), ["soul-scout.r2"]);
    bench.ok(&APPROVE);
    assert_eq!(
        (&*bench.live_soul(), bench.change_pages("soul").len()),
        (NEW_SOUL, 2)
    );
}

#[test]
fn what_is_deployed_is_what_was_shown() {
    let bench = bench_with_held_deployment();
    bench.write(PAGE, "Later words.\n");
    let copy = "orchestration/tasks/soul-scout.r1/SOUL.md";
    let response = "orchestration/main/outbox/soul-scout.r1-response.md";
    for (file, refusal) in [(copy, (1, "changed")), (response, (2, "not_applied"))] {
        let text = bench.read(file);
        bench.write(file, text.replace("never", "always"));
        assert_eq!(
            (bench.fails(&APPROVE), &*bench.live_soul()),
            ((refusal.0, refusal.1.into()), OLD_SOUL)
        );
        bench.write(file, text);
    }
    bench.ok(&APPROVE);
    assert_eq!(bench.live_soul(), NEW_SOUL);
}

#[test]
fn an_approval_under_another_hermes_home_writes_to_neither() {
    let bench = bench_with_held_deployment();
    bench.write("other/profiles/scout/SOUL.md", OLD_SOUL);
    let ran = Ran::of(
        bench
            .command(&APPROVE)
            .env("HERMES_HOME", bench.path("other")),
    );
    assert!(
        ran.code == 2 && ran.stderr.contains("HERMES_HOME"),
        "{ran:?}"
    );
    assert_eq!(
        [
            bench.live_soul(),
            bench.read("other/profiles/scout/SOUL.md")
        ],
        [OLD_SOUL; 2]
    );
}

#[test]
fn a_decision_that_is_still_to_take_effect_is_applied_by_a_dispatcher_and_not_by_a_look() {
    let bench = bench_with_held_deployment();
    bench.decided("soul-scout.r1", "2020-01-01T00:00:00Z");
    fs::remove_file(bench.path("orchestration/decisions/soul-scout.r1.3.json")).unwrap();
    bench.write_soul("scout", OLD_SOUL);
    assert_eq!(
        (
            bench.run(&["verify", "soul-scout"]).code,
            &*bench.live_soul()
        ),
        (1, OLD_SOUL)
    );
    bench.drain();
    assert_eq!(bench.live_soul(), NEW_SOUL);
}

#[test]
fn a_link_stays_a_link_and_a_private_file_stays_private() {
    let bench = bench_with_drift();
    let link = bench.soul_path("scout");
    let real = bench.home().join("dotfile.md");
    fs::rename(&link, &real).unwrap();
    symlink(&real, &link).unwrap();
    fs::set_permissions(&real, fs::Permissions::from_mode(0o600)).unwrap();
    bench.ok(&DEPLOY);
    bench.ok(&APPROVE);
    assert!(link.is_symlink() && bench.live_soul() == NEW_SOUL);
    assert_eq!(
        fs::metadata(real).unwrap().permissions().mode() & 0o777,
        0o600
    );
}

#[test]
fn a_profile_with_no_soul_gets_one_whose_text_is_never_read_as_a_header() {
    let bench = bench_with_drift();
    fs::remove_file(bench.soul_path("scout")).unwrap();
    let soul =
        "Answer so:\n```\nstatus: failed\n```\nverdict: escalate\nartifacts: [gone.md]\n\x1b[2J\n";
    bench.write(PAGE, soul);
    bench.ok(&DEPLOY);
    assert_eq!(
        bench.columns("pending", &["kind", "escalated"]),
        ["approval false"]
    );
    assert!(!bench.ok(&["show", "soul-scout"]).contains('\x1b'));
    bench.ok(&APPROVE);
    assert_eq!(bench.live_soul(), soul);
}

#[test]
fn importing_makes_a_page_that_is_the_same_and_overwrites_none() {
    let bench = bench_with_drift();
    assert_eq!(
        bench.fails(&["profile", "import", "scout"]),
        (1, "soul_page_exists".into())
    );
    bench.write_soul("nora", "---\nname: nora\n---\nWrite.\n");
    assert_eq!(
        bench.json(&["profile", "import", "nora"])["page"],
        "wiki/agents/nora-runtime-SOUL.md"
    );
    bench.ok(&["profile", "diff", "nora"]);
    assert!(
        bench
            .read("wiki/index.md")
            .contains("(agents/nora-runtime-SOUL.md)")
    );
}

#[test]
#[ignore = "a long run"]
#[cfg(test_hooks)]
fn a_deployment_that_is_killed_is_finished_once_or_still_waits() {
    use crate::crashes::at_every_write;
    at_every_write(&DEPLOY, bench_with_drift, |bench| {
        bench.ok(&DEPLOY);
        assert_eq!((bench.kinds().len(), &*bench.live_soul()), (1, OLD_SOUL));
    });
    at_every_write(&APPROVE, bench_with_held_deployment, |bench| {
        bench.drain();
        let pages = bench.change_pages("soul");
        match bench.kinds().len() {
            0 => assert!(
                bench.live_soul() == NEW_SOUL
                    && pages.len() == 1
                    && pages[0].contains("approved_by"),
                "{pages:?}"
            ),
            _ => assert!(bench.live_soul() == OLD_SOUL && pages.is_empty()),
        }
    });
}

#[test]
fn of_several_approvals_at_once_one_deploys() {
    let bench = bench_with_held_deployment();
    let codes: Vec<i32> = std::thread::scope(|scope| {
        let racers: Vec<_> = (0..4)
            .map(|_| scope.spawn(|| bench.run(&APPROVE).code))
            .collect();
        racers
            .into_iter()
            .map(|racer| racer.join().unwrap())
            .collect()
    });
    assert_eq!(
        codes.iter().filter(|code| **code == 0).count(),
        1,
        "{codes:?}"
    );
    assert_eq!(
        (&*bench.live_soul(), bench.change_pages("soul").len()),
        (NEW_SOUL, 1)
    );
}
