//! Only an original counts as evidence for a value. Each test has an agent write $53, and checks
//! whether a later draft may repeat it.

use super::briefs::result_page;
use crate::support::Bench;

/// A claim that `notes.md` supports.
const TRUE_CLAIM: &str = "The team had 12 calls ← notes.md:2";
/// A sentence that `notes.md` does not support.
const PRICE: &str = "The Pro plan costs $53.";
/// A plan in which step `b` follows step `a`.
const TWO_STEPS: &str = "- {id: a, agent: scout}\n- {id: b, agent: scout, after: a}";

impl Bench {
    /// Makes the worker hand in `text` as `draft.md`, with one claim on its handoff page.
    fn drafts(&self, part: &str, text: &str, claim: &str) {
        let page = result_page(&[claim]);
        self.script(
            part,
            &format!(
                "cat > \"$SOPHIE_ARTIFACTS/draft.md\" <<'END'\n{text}\nEND\ncat <<END\n{page}END"
            ),
        );
    }

    /// Runs a plan on `notes.md` and these other inputs.
    fn run_plan(&self, goal: &str, plan: &str, inputs: &[&str]) -> String {
        self.write("plan.yaml", plan);
        let mut args = vec![goal, "--plan", "plan.yaml", "--input", "notes.md"];
        for input in inputs {
            args.extend(["--input", input]);
        }
        self.task(&args)
    }

    /// Whether the gate's record marks $53 in the attempt's draft.
    fn gate_marks_price(&self, attempt: &str) -> bool {
        self.read_json(&format!("orchestration/tasks/{attempt}/gate.json"))["artifacts"]
            .to_string()
            .contains("$53")
    }

    /// Whether a new task that is given `input` may state the price.
    fn is_evidence_for_price(&self, input: &str) -> bool {
        self.drafts("later", PRICE, TRUE_CLAIM);
        let id = self.run_plan(
            "Look into it again",
            "- {id: later, agent: scout}",
            &[input],
        );
        !self.gate_marks_price(&format!("{id}.later.r1"))
    }
}

/// A task whose draft states the price, and which waits for approval.
fn awaiting_approval(bench: &Bench) -> String {
    bench.drafts("nora", PRICE, TRUE_CLAIM);
    let id = bench.task(&["Draft a blog post", "--input", "notes.md"]);
    assert_eq!(bench.kinds(), ["approval"]);
    id
}

#[test]
fn a_complaint_that_quotes_a_value_does_not_vouch_for_it() {
    let bench = Bench::hub();
    bench.drafts("a.r1", PRICE, "The Pro plan costs \\$53 ← notes.md:2");
    bench.drafts("a", PRICE, TRUE_CLAIM);
    let id = bench.run_plan("Look into it", "- {id: a, agent: scout}", &[]);
    assert!(bench.prompt("a.r2").contains("$53") && bench.gate_marks_price(&format!("{id}.a.r2")));
}

#[test]
fn the_complaints_in_a_bare_rework_do_not_vouch_but_the_operators_words_do() {
    let prefilled = "“The Pro plan costs $53”: $53 is not on line 2";
    for (note, doubted) in [
        ("Mend it", true),
        (prefilled, true),
        ("It is $53 since May", false),
    ] {
        let bench = Bench::hub();
        bench.drafts("scout", PRICE, "The Pro plan costs \\$53 ← notes.md:2");
        bench.enqueue_body(
            "post",
            "---\ninputs: [notes.md]\n---\n# Write it up\n",
            &["--to", "scout"],
        );
        bench.drain();
        bench.drafts("scout", PRICE, TRUE_CLAIM);
        bench.then("rework", "post.r1", note);
        assert_eq!(bench.gate_marks_price("post.r2"), doubted, "{note}");
    }
}

#[test]
#[ignore = "a long run"]
fn the_request_and_the_operators_notes_vouch() {
    let bench = Bench::hub();
    bench.drafts("a", PRICE, TRUE_CLAIM);
    let id = bench.run_plan("Look into the plan at $53", "- {id: a, agent: scout}", &[]);
    assert!(!bench.gate_marks_price(&format!("{id}.a.r1")));

    let id = awaiting_approval(&bench);
    assert!(bench.gate_marks_price(&format!("{id}.nora.r1")));
    bench.then("rework", &id, "Say that it is $53 a seat");
    assert!(!bench.gate_marks_price(&format!("{id}.nora.r2")));
}

#[test]
fn an_earlier_steps_draft_does_not_vouch_wherever_it_was_left() {
    let elsewhere = format!(
        "echo '{PRICE}' > found.md; cat <<END\nartifacts: [found.md]\n{}END",
        result_page(&[TRUE_CLAIM])
    );
    for script in [None, Some(elsewhere)] {
        let bench = Bench::hub();
        bench.drafts("scout", PRICE, TRUE_CLAIM);
        if let Some(script) = &script {
            bench.script("a", script);
        }
        let id = bench.run_plan("Look into it", TWO_STEPS, &[]);
        assert!(bench.gate_marks_price(&format!("{id}.b.r1")), "{script:?}");
    }
}

#[test]
fn an_input_that_a_worker_only_lists_as_its_artifact_stays_an_original() {
    let bench = Bench::hub();
    bench.write("prices.md", PRICE);
    bench.says(
        "a",
        &format!("artifacts: [prices.md]\n{}", result_page(&[TRUE_CLAIM])),
    );
    bench.drafts("b", PRICE, TRUE_CLAIM);
    let id = bench.run_plan("Look into it", TWO_STEPS, &["prices.md"]);
    assert!(!bench.gate_marks_price(&format!("{id}.b.r1")));
}

#[test]
fn what_an_earlier_step_cited_vouches_however_many_steps_lie_between() {
    let bench = Bench::hub();
    bench.write("prices.md", PRICE);
    bench.says("a", &result_page(&["The Pro plan costs $53 ← prices.md:1"]));
    bench.says("b", &result_page(&[TRUE_CLAIM]));
    bench.drafts("c", PRICE, TRUE_CLAIM);
    let id = bench.run_plan(
        "Look into it",
        &format!("{TWO_STEPS}\n- {{id: c, agent: scout, after: b}}"),
        &[],
    );
    assert!(!bench.gate_marks_price(&format!("{id}.c.r1")));
}

#[test]
fn a_saved_excerpt_vouches_in_a_later_step_and_is_shown_as_supplied() {
    let bench = Bench::hub();
    let excerpt = "orchestration/tasks/$SOPHIE_TASK_ID.a.r1/artifacts/draft.md";
    let claim = format!("The Pro plan costs \\$53 ← {excerpt}:2");
    bench.drafts(
        "a",
        &format!("Source: https://example.com/prices\n{PRICE}"),
        &claim,
    );
    bench.drafts("b", PRICE, &claim);
    let id = bench.run_plan("Look into it", TWO_STEPS, &[]);
    let step = format!("{id}.b.r1");
    assert!(!bench.gate_marks_price(&step));
    assert!(bench.ok(&["show", &step]).contains("supplied by the agent"));
}

#[test]
#[ignore = "a long run"]
fn another_tasks_work_vouches_only_once_a_person_has_approved_it() {
    let bench = Bench::hub();
    let id = awaiting_approval(&bench);
    let artifact = format!("orchestration/tasks/{id}.nora.r1/artifacts/draft.md");
    let page = format!("wiki/personal/projects/blog/drafts/{id}.md");
    assert!(bench.read(&page).contains(PRICE));
    assert_eq!(
        [&artifact, &page].map(|input| bench.is_evidence_for_price(input)),
        [false, false]
    );

    bench.then("approve", &id, "");
    let copy = format!("workspace/jobs/{id}/artifacts/draft.md");
    assert_eq!(
        [&artifact, &page, &copy].map(|input| bench.is_evidence_for_price(input)),
        [true, true, true]
    );

    bench.write(&artifact, format!("{PRICE} More.\n"));
    assert!(!bench.is_evidence_for_price(&artifact));
}

#[test]
fn a_bare_requests_artifact_vouches_only_once_it_is_approved() {
    let bench = Bench::hub();
    bench.script(
        "mason",
        &format!(
            "echo '{PRICE}' > prices.md; printf 'artifacts: [prices.md]\\napproval_required: true\\nstatus: done\\n'"
        ),
    );
    bench.enqueue_body("prices", "# Find the prices\n", &["--to", "mason"]);
    bench.drain();
    assert!(!bench.is_evidence_for_price("prices.md"));
    bench.then("approve", "prices.r1", "");
    assert!(bench.is_evidence_for_price("prices.md"));
}

#[test]
#[ignore = "a long run"]
fn in_the_journal_and_the_facts_only_what_people_wrote_vouches() {
    for command in [
        ["journal", "add", PRICE].as_slice(),
        &["fact", "set", "price", PRICE],
    ] {
        let bench = Bench::hub();
        let file = if command[0] == "fact" {
            "state.json"
        } else {
            "agent-journal.md"
        };
        bench.script(
            "a",
            &format!(
                "\"$SOPHIE\" '{}' >&2; cat <<END\n{}END",
                command.join("' '"),
                result_page(&[TRUE_CLAIM])
            ),
        );
        bench.run_plan("Look into it", "- {id: a, agent: scout}", &[]);
        assert!(
            bench.read(file).contains(PRICE) && !bench.is_evidence_for_price(file),
            "{file}"
        );
        bench.ok(command);
        assert!(bench.is_evidence_for_price(file), "{file}");
    }
}

#[test]
#[ignore = "a long run"]
fn in_a_context_packs_copy_only_what_people_wrote_vouches() {
    let cite = "copy=$(ls orchestration/tasks/$SOPHIE_REQUEST_ID/memory-*.md); line=$(grep -n 'price =' $copy | cut -d: -f1)";
    for by_agent in [true, false] {
        let bench = Bench::hub();
        let key = if by_agent { "price" } else { "guess" };
        bench.ok(&["fact", "set", "price", "$53"]);
        bench.script(
            "a",
            &format!(
                "\"$SOPHIE\" fact set {key} '$53' >&2; cat <<END\n{}END",
                result_page(&[TRUE_CLAIM])
            ),
        );
        bench.run_plan("Look into it", "- {id: a, agent: scout}", &[]);
        bench.drafts("b", PRICE, "There is a price ← $copy:$line");
        bench.script("b", &format!("{cite}\n{}", bench.read("scripts/b")));
        let id = bench.run_plan("Look into it again", "- {id: b, agent: scout}", &[]);
        assert_eq!(bench.gate_marks_price(&format!("{id}.b.r1")), by_agent);
    }
}
