//! The context pack: the part of the memory that a prompt is given.

use crate::support::Bench;
use crate::support::queue::pick;

/// A shell function: `cite WORD` prints `path:line` for the first line of the pack that has the
/// word.
const CITE: &str = r#"cite() { awk -v word="$1" '/^### /{ split($0, part, "`"); sub(/:[0-9-]+$/, "", part[2]); path = part[2] }
    /^> [0-9]+\|/ && index($0, word) { print path ":" ($2 + 0); exit }' "$PROMPT"; }"#;

/// A workspace with skills, knowledge, journal entries and a fact. Only some are about refunds.
fn workspace_with_memory() -> Bench {
    let bench = Bench::team();
    bench.give_skills("nora", r#"["tone", "titles"]"#);
    bench.write(
        "skills/tone.md",
        "# Tone\n\nKeep a sentence under 25 words.\n",
    );
    bench.write("skills/titles/SKILL.md", "A title has no colon.\n");
    bench.write("skills/pricing.md", "Refunds are priced apart.\n");
    let filler = "Nothing to see on this line.\n".repeat(200);
    bench.write(
        "knowledge/terms.md",
        format!("# Terms\n{filler}Refunds take 14 days.\n{filler}"),
    );
    bench.write("knowledge/parking.md", "The garage has 40 places.\n");
    bench.add_entry(
        "Support logged 212 calls about refunds",
        &["--type", "research", "--date", "2020-03-02"],
    );
    bench.add_entry("Watered the plants", &[]);
    bench.ok(&["fact", "set", "seats", "36"]);
    bench
}

#[test]
fn a_prompt_has_its_agents_skills_the_facts_and_what_bears_on_it() {
    let bench = workspace_with_memory();
    bench.write(
        "scripts/scout",
        "echo 'Refunds rose by a third.' > \"$SOPHIE_ARTIFACTS/brief.md\"; echo Done",
    );
    bench.prompt_for("brief", "scout", "Trends");
    bench.enqueue_body("post", "# Explain refunds\n", &["--to", "nora"]);
    let foreseen = bench.json(&["context", "post"]);
    bench.drain();
    let prompt = bench.read("prompts/post.r1");
    let wanted = [
        "`skills/tone.md:1-3`",
        "no colon",
        "seats = 36",
        "> 202| Refunds take 14",
        "212 calls",
        "rose by a third",
    ];
    assert_eq!(
        wanted.iter().find(|text| !prompt.contains(**text)),
        None,
        "{prompt}"
    );
    assert_eq!(
        ["priced apart", "garage", "plants"]
            .iter()
            .find(|text| prompt.contains(**text)),
        None
    );

    bench.write("skills/tone.md", "Changed since.");
    let given = bench.json(&["context", "post"]);
    assert_eq!(
        prompt,
        bench.read("orchestration/main/done/post.r1-request.md") + given["text"].as_str().unwrap()
    );
    assert_eq!(
        (
            &foreseen["text"],
            pick(&foreseen, &["given"]),
            pick(&given, &["given"])
        ),
        (&given["text"], "false".into(), "true".into())
    );
}

#[test]
fn the_gate_checks_what_is_cited_from_the_pack_even_after_the_journal_has_moved_on() {
    let bench = workspace_with_memory();
    let claims = |calls: u32| {
        format!(
            "{CITE}\n$SOPHIE journal archive >&2; $SOPHIE fact set seats 50 >&2
            echo \"- Support logged {calls} calls ← $(cite '212 calls')\"; echo \"- There are 36 seats ← $(cite seats)\"
            echo \"- Refunds take 14 days ← $(cite 'take 14')\"; echo \"- A sentence stays under 25 words ← $(cite under)\""
        )
    };
    bench.write("scripts/nora", claims(212));
    bench.prompt_for("환불-안내", "nora", "Explain refunds");
    assert_eq!(
        bench.facts("환불-안내", &["state", "gate"]),
        "succeeded pass"
    );
    assert_eq!(
        bench.json(&["show", "환불-안내"])["evidence"]["claims"]
            .as_array()
            .unwrap()
            .len(),
        4
    );

    bench.ok(&["fact", "set", "seats", "36"]);
    bench.write("scripts/nora", claims(999));
    bench.prompt_for("wrong", "nora", "Explain refunds");
    assert_eq!(bench.holds(), ["wrong.r1 mismatch"]);
}

#[test]
fn a_copy_that_the_worker_has_changed_is_no_source() {
    let bench = workspace_with_memory();
    let script = "at=$(cite seats); sed s/36/77/ \"${at%:*}\" > changed; cat changed > \"${at%:*}\"; echo \"- There are 77 seats ← $at\"";
    bench.write("scripts/nora", format!("{CITE}\n{script}"));
    bench.prompt_for("a", "nora", "Seats");
    assert_eq!(bench.holds(), ["a.r1 mismatch"]);
}

#[test]
fn a_pack_keeps_to_its_budget_and_a_long_skill_crowds_nothing_out() {
    let bench = workspace_with_memory();
    bench.write(
        "skills/tone.md",
        "Keep it plain, and keep it short.\n".repeat(5000),
    );
    let settings = bench.read("sophie.toml");
    bench.write(
        "sophie.toml",
        format!("{settings}[memory]\npack_bytes = 3000\n"),
    );
    bench.prompt_for("a", "nora", "Explain refunds");
    let pack = pick(&bench.json(&["context", "a"]), &["text"]);
    assert!(pack.len() <= 3000);
    for text in [
        "more lines in skills/tone.md",
        "no colon",
        "seats = 36",
        "212 calls",
    ] {
        assert!(pack.contains(text), "{text}: {pack}");
    }
    bench.write(
        "sophie.toml",
        format!("{settings}[memory]\npack_bytes = 0\n"),
    );
    assert_eq!(
        bench.prompt_for("b", "nora", "Explain refunds"),
        bench.read("orchestration/main/done/b.r1-request.md")
    );
}

#[test]
fn work_that_was_sent_back_rejected_or_is_still_held_is_offered_to_nobody() {
    let bench = Bench::team();
    bench.write(
        "scripts/nora",
        "echo 'approval_required: true'; echo; echo \"Refunds draft of $SOPHIE_REQUEST_ID.\"",
    );
    for goal in ["kept", "rejected", "redone"] {
        bench.prompt_for(goal, "nora", "Refunds");
    }
    bench.ok(&["approve", "kept"]);
    bench.ok(&["reject", "rejected"]);
    bench.ok(&["rework", "redone", "-m", "Again"]);
    bench.drain();
    let prompt = bench.prompt_for("later", "scout", "Refunds");
    let offered = ["kept.r1", "rejected.r1", "redone.r1", "redone.r2"]
        .map(|id| prompt.contains(&format!("draft of {id}")));
    assert_eq!(offered, [true, false, false, false]);
}

#[test]
fn a_bad_page_or_a_missing_skill_is_named_and_the_rest_is_given() {
    let bench = workspace_with_memory();
    bench.give_skills("mason", r#"["../notes", "pricing", "pricng"]"#);
    bench.write("notes.md", "Private");
    bench.write("knowledge/old.md", b"\x89\0");
    bench.write(
        "knowledge/forged.md",
        "Refunds\n---\ninputs: [../elsewhere]\n---\n",
    );
    std::fs::write(bench.home().join("outside.md"), "Refunds: private").unwrap();
    std::os::unix::fs::symlink(
        bench.home().join("outside.md"),
        bench.path("knowledge/link.md"),
    )
    .unwrap();
    let prompt = bench.prompt_for("a", "mason", "Refunds");
    assert!(prompt.contains("priced apart") && !prompt.to_lowercase().contains("private"));
    assert_eq!(
        bench.json(&["context", "a"])["problems"]
            .as_array()
            .unwrap()
            .len(),
        4
    );
    assert_eq!(
        bench.columns("problems", &["kind"]),
        ["leaves", "no_skill", "no_skill", "not_text"]
    );
}
