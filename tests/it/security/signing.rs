//! Signed decisions, with the real `ssh-keygen`.

use serde_json::json;

use super::{SIGNERS, SIGNING};
use crate::support::Bench;
use crate::support::queue::{ASKS, pick};

/// The first decision record of the attempt `a`.
const RECORD: &str = "orchestration/decisions/a.1.json";

/// A workspace with signing turned on, in which `a` asks for approval.
fn signing_workspace() -> Bench {
    let bench = Bench::new();
    bench.foreign("a", "succeeded", ASKS);
    bench.signing();
    bench
}

impl Bench {
    /// Adds a signer who is no owner.
    fn add_signer(&self, name: &str, kind: &str) {
        let public = std::fs::read_to_string(self.make_key(name, kind) + ".pub").unwrap();
        self.write(SIGNERS, format!("{}{name} {public}", self.read(SIGNERS)));
    }

    /// Makes later decisions use this signer's key.
    fn sign_as(&self, name: &str) {
        self.write(
            SIGNING,
            format!("key = '~/keys/{name}'\nowners = ['chief']"),
        );
    }

    /// The reasons why records of `a` count as forged, as one text.
    fn forgery_reasons(&self) -> String {
        let shown = self.json(&["show", "a"]);
        shown["forged"]
            .as_array()
            .unwrap()
            .iter()
            .map(|one| pick(one, &["why"]))
            .collect()
    }
}

#[test]
#[ignore = "needs ssh-keygen"]
fn each_kind_of_key_signs_and_the_decision_carries_the_signers_name() {
    for kind in ["ed25519", "ecdsa", "rsa"] {
        let bench = signing_workspace();
        bench.add_signer("deputy", kind);
        bench.sign_as("deputy");
        assert_eq!(
            bench.json(&["approve", "a", "-m", "좋습니다\nrelease false"])["signed"],
            true
        );
        assert_eq!(
            (bench.verified("a"), pick(&bench.read_json(RECORD), &["by"])),
            ("0 released".into(), "deputy".into())
        );
        assert!(bench.ok(&["show", "a"]).contains("by deputy, signed"));
        bench.ok(&["audit", "--verify"]);
    }
}

#[test]
#[ignore = "needs ssh-keygen"]
fn a_record_with_any_part_changed_is_shown_as_forged_and_the_hold_is_open() {
    let bench = signing_workspace();
    bench.add_signer("deputy", "ed25519");
    bench.ok(&["approve", "a", "--expires", "1h"]);
    let record = bench.read_json(RECORD);
    let other_words = record["statement"]
        .as_str()
        .unwrap()
        .replace("note \"\"", "note \"x\"");
    let edits = [
        ("/signature", json!(null), "unsigned"),
        ("/signature", json!("junk"), "bad_signature"),
        ("/statement", json!(other_words), "bad_signature"),
        ("/by", json!("deputy"), "stranger"),
        ("/note", json!("x"), "elsewhere"),
        ("/expires_at", json!(null), "elsewhere"),
        ("/digest", json!("00"), "elsewhere"),
        ("/manifest/files/0/name", json!("x"), "elsewhere"),
    ];
    for (key, value, why) in edits {
        let mut edited = record.clone();
        *edited.pointer_mut(key).unwrap() = value;
        bench.write(RECORD, edited.to_string());
        assert_eq!(
            (bench.forgery_reasons(), bench.verified("a")),
            (why.into(), "1 forged".into()),
            "{key}"
        );
        assert!(
            bench.holds() == ["a approval"] && bench.columns("problems", &["kind"]) == ["forged"],
            "{key}"
        );
    }
    bench.ok(&["approve", "a"]);
    assert!(bench.verified("a") == "0 released" && bench.columns("problems", &["kind"]).is_empty());
    assert!(
        bench
            .ok(&["show", "a"])
            .contains("Forged, and does not count")
    );
}

#[test]
#[ignore = "needs ssh-keygen"]
fn a_decision_that_was_undone_stays_undone_when_that_record_is_deleted() {
    let bench = signing_workspace();
    bench.ok(&["approve", "a"]);
    let applied = bench.read("orchestration/decisions/a.2.json");
    bench.shell("rm orchestration/decisions/a.2.json");
    bench.ok(&["undo", "a"]);
    assert_eq!(bench.forgery_reasons(), "");
    let undo = bench.read("orchestration/decisions/a.2.json");
    bench.write("orchestration/decisions/a.2.json", applied);
    assert_eq!(
        (bench.forgery_reasons(), bench.verified("a")),
        ("revived".into(), "1 forged".into())
    );
    bench.write("orchestration/decisions/a.3.json", undo);
    assert_eq!(bench.verified("a"), "1 not_approved");
}

#[test]
#[ignore = "needs ssh-keygen"]
fn only_an_owner_decides_an_escalated_hold() {
    for header in [ASKS, "status: done\nverdict: escalate"] {
        let bench = signing_workspace();
        bench.foreign("a", "succeeded", header);
        bench.add_signer("deputy", "ed25519");
        bench.sign_as("deputy");
        bench.ok(&["escalate", "a", "-m", "Prices"]);
        for verb in ["approve", "rework", "reject", "dismiss"] {
            assert_eq!(bench.refusal(&[verb, "a", "-m", "Fine"]), "1 not_an_owner");
        }
        // On a machine of their own, an operator can call themselves an owner.
        bench.write(SIGNING, "key = '~/keys/deputy'");
        bench.ok(&["approve", "a", "-m", "Fine"]);
        bench.sign_as("chief");
        assert_eq!(
            (bench.forgery_reasons(), bench.verified("a")),
            ("not_owner".into(), "1 forged".into())
        );
        bench.ok(&["approve", "a", "-m", "Fine"]);
        assert_eq!(bench.verified("a"), "0 released");
        let status = bench.json(&["signing", "status"]);
        assert_eq!(
            pick(&status, &["you", "signers/0/role", "signers/1/role"]),
            "chief owner operator"
        );
    }
}

#[test]
#[ignore = "needs ssh-keygen"]
fn decisions_from_before_signing_count_once_a_person_vouches_for_them() {
    let bench = Bench::new();
    bench.foreign("a", "succeeded", ASKS);
    bench.ok(&["approve", "a"]);
    bench.shell("cp -R . ../other");
    bench.signing();
    bench.shell("rm -f ../other/orchestration/workspace.json");
    assert_eq!(
        (
            bench.verified("a"),
            bench.run(&["-C", "../other", "verify", "a"]).code
        ),
        ("0 released".into(), 1)
    );
    assert_eq!(
        pick(
            &bench.json(&["-C", "../other", "signing", "vouch", "--all"])[0],
            &["id", "by"]
        ),
        "a operator"
    );
    bench.ok(&["-C", "../other", "verify", "a"]);
    assert_eq!(
        bench.refusal(&["export", "a", "--to", "../out", "--proof"]),
        "1 unsigned_release"
    );
    bench.write(
        RECORD,
        bench
            .read(RECORD)
            .replace("\"note\": \"\"", "\"note\": \"x\""),
    );
    assert_eq!(bench.verified("a"), "1 forged");
}

#[test]
#[ignore = "needs ssh-keygen"]
fn settings_that_cannot_be_read_never_turn_signing_off() {
    let bench = signing_workspace();
    let settings = bench.read(SIGNING);
    let signers = bench.read(SIGNERS);
    bench.write("signers", &signers);
    let inside = format!("signers = '{}'", bench.path("signers").display());
    let cases = [
        (SIGNING, "singers = 'x'", "signers"),
        (SIGNING, "signers = 'absent'", "no list of signers"),
        (SIGNING, "owners = ['nobody']", "nobody"),
        (SIGNING, &inside, "inside the workspace"),
        (SIGNERS, "chief ssh-ed25519", "allowed_signers:1"),
        (
            SIGNERS,
            &signers.replace("namespaces=\"sophie\"", "no-touch-required"),
            "no-touch-required",
        ),
    ];
    for (name, text, named) in cases {
        bench.write(name, text);
        let ran = bench.run(&["verify", "a"]);
        assert!(
            ran.code == 2 && ran.stderr.contains(named),
            "{text}: {ran:?}"
        );
        bench.write(SIGNING, &settings);
        bench.write(SIGNERS, &signers);
    }
    bench.write(
        SIGNERS,
        format!(
            "\u{feff}# Signers\r\n\r\n{}",
            signers.replace('\n', " my laptop\r\n")
        ),
    );
    bench.ok(&["approve", "a"]);
    for (options, counts) in [
        ("valid-before=\"20990101Z\"", true),
        ("valid-before=\"20200101\"", false),
    ] {
        bench.write(
            SIGNERS,
            signers.replace(
                "namespaces=\"sophie\"",
                &format!("namespaces=\"git,sophie\",{options}"),
            ),
        );
        assert_eq!(bench.run(&["verify", "a"]).code == 0, counts);
    }
}

#[test]
#[ignore = "needs ssh-keygen"]
fn a_key_under_a_passphrase_signs_only_through_an_agent() {
    let bench = signing_workspace();
    bench.shell("ssh-keygen -q -p -N secret-words -f ../keys/chief");
    assert_eq!(bench.refusal(&["approve", "a"]), "2 not_signed");
    assert!(bench.names("orchestration/decisions").is_empty());
    bench.program("ask", "echo secret-words");
    let script =
        "SSH_ASKPASS=ask SSH_ASKPASS_REQUIRE=force ssh-add ../keys/chief && $SOPHIE approve a";
    let ran = bench.shell(&format!("ssh-agent sh -c '{script}'"));
    assert_eq!(bench.verified("a"), "0 released", "{ran:?}");
}

#[test]
#[ignore = "needs ssh-keygen"]
fn another_machine_checks_a_release_with_sophie_or_with_the_documented_script() {
    let bench = Bench::hub();
    bench.signing();
    bench.write(
        "publish.sh",
        r#"cp -R "$SOPHIE_APPROVED" ../sent; cp "$SOPHIE_PROOF" "$SOPHIE_PROOF.sig" ../sent"#,
    );
    let task = bench.held_post();
    assert_eq!(
        bench.refusal(&["export", &task, "--to", "../out", "--proof"]),
        "1 no_proof"
    );
    bench.ok(&["approve", &task, "--expires", "1h"]);
    bench.drain();
    bench.ok(&["export", &task, "--to", "../out", "--proof"]);
    assert_eq!(bench.shell("diff -r ../out ../sent").code, 0);

    let id = pick(&bench.json(&["signing", "status"]), &["workspace_id"]);
    let manual = include_str!("../../../docs/security.md");
    let script = manual
        .split("```sh\n")
        .filter_map(|block| block.split("```").next())
        .find(|block| block.contains("sha256sum"));
    let far = Bench::new();
    far.write("allowed_signers", bench.read(SIGNERS));
    far.write("check.sh", script.unwrap());
    let check = |change: &str, task: &str, workspace: &str| {
        far.shell(&format!(
            "rm -rf out; cp -R {} out; chmod -R u+w out; {change}",
            bench.path("../out").display()
        ));
        let ran = far.run(&[
            "verify",
            task,
            "--from",
            "out",
            "--signers",
            "allowed_signers",
            "--workspace-id",
            workspace,
            "--json",
        ]);
        let plain = far.shell(&format!(
            "WORKSPACE={workspace} REQUEST={task}.result.r1 sh check.sh"
        ));
        format!(
            "{} {}",
            pick(&serde_json::from_str(&ran.stdout).unwrap(), &["reason"]),
            plain.code == 0
        )
    };
    assert_eq!(check("", &task, &id), "released true");
    assert_eq!(check("echo x >> out/post.md", &task, &id), "changed false");
    assert_eq!(check("rm out/post.md", &task, &id), "changed false");
    assert_eq!(check("touch out/more.sh", &task, &id), "changed false");
    assert_eq!(
        check(
            "sed -i 's/^expires_at .*/expires_at never/' out/*.txt",
            &task,
            &id
        ),
        "forged false"
    );
    assert_eq!(check("rm out/*.sig", &task, &id), "forged false");
    assert_eq!(check("", "another", &id), "forged false");
    assert_eq!(check("", &task, "0123"), "forged false");
}

#[test]
#[ignore = "needs ssh-keygen"]
fn a_signature_shows_a_trail_that_was_rewritten_whole() {
    let bench = signing_workspace();
    bench.foreign("b", "succeeded", ASKS);
    bench.ok(&["reject", "b"]);
    bench.ok(&["approve", "a"]);
    bench.shell("rm orchestration/audit.* orchestration/decisions/b.*");
    bench.ok(&["approve", "b"]);
    let ran = bench.run(&["audit", "--verify", "--json"]);
    assert_eq!(
        pick(
            &serde_json::from_str(&ran.stdout).unwrap(),
            &["faults/0/kind", "faults/0/path"]
        ),
        format!("rewritten {RECORD}")
    );
}

#[test]
#[ignore = "needs ssh-keygen"]
fn an_operator_cannot_run_the_action_of_an_owners_approval_that_has_expired() {
    let bench = Bench::hub();
    bench.signing();
    bench.add_signer("deputy", "ed25519");
    bench.write(
        "publish.sh",
        r#"grep ^expires_at "$SOPHIE_PROOF" >> actions"#,
    );
    let task = bench.held_post();
    bench.ok(&["escalate", &task, "-m", "Prices"]);
    bench.ok(&["approve", &task, "--expires", "0s"]);
    bench.drain();
    bench.sign_as("deputy");
    assert_eq!(
        bench.refusal(&["approve", &task, "-m", "Go"]),
        "1 not_an_owner"
    );
    bench.sign_as("chief");
    bench.then("approve", &task, "Go");
    assert_eq!(bench.lines("actions"), ["expires_at never"]);
}

#[test]
#[ignore = "needs ssh-keygen"]
fn another_workspace_in_the_same_folder_is_named_with_the_way_out() {
    let bench = signing_workspace();
    bench.write("orchestration/workspace.json", r#"{"id": "other"}"#);
    assert_eq!(bench.refusal(&["approve", "a"]), "2 bad_file");
    let hint = pick(&bench.json(&["problems"])[0], &["hint"]);
    std::fs::remove_file(
        hint.split("delete ")
            .nth(1)
            .unwrap()
            .split(". ")
            .next()
            .unwrap(),
    )
    .unwrap();
    bench.ok(&["approve", "a"]);
    assert_eq!(bench.json(&["signing", "status"])["workspace_id"], "other");
}
