//! Checks the rules against the model-labelled cases of `tests/cases/risks.tsv`, and checks what
//! must hold for any text.

use proptest::prelude::*;

use super::cues;
use super::*;
use crate::base::phrase::Lang;
use crate::base::property_tests::seeded_proptest_config;
use crate::base::vocabulary::Vocabulary;
use crate::document::guard::{MetStopCondition, ReviewTrigger};
use crate::evidence::tests::InMemorySources;
use crate::evidence::{CheckInput, GateMode, check};

fn work(response: &str) -> WorkerSubmission<'_> {
    WorkerSubmission {
        response,
        status: Some(Status::Done),
        artifacts: &[],
        markup: &[],
        changes_project: false,
        evidence: None,
        is_outward: false,
        required_sections: &[],
        granted_acts: &[],
    }
}

fn stop_names(stops: Vec<MetStopCondition>) -> Vec<String> {
    stops
        .iter()
        .map(|stop| format!("{:?}", stop.condition))
        .collect()
}

fn trigger_names(triggers: Vec<ReviewTrigger>) -> Vec<String> {
    triggers
        .iter()
        .map(|trigger| format!("{trigger:?}"))
        .collect()
}

/// Names what the rules find in `text` when it is used as `role`.
fn findings(role: &str, text: &str) -> Vec<String> {
    let policy = &Policy::default();
    let files = [NamedText { name: "a.md", text }];
    let blocked = WorkerSubmission {
        status: Some(Status::Blocked),
        ..work(text)
    };
    let as_artifact = WorkerSubmission {
        artifacts: &files,
        ..work("")
    };
    match role {
        "request" => trigger_names(find_triggers_in_request(policy, text)),
        "work" => trigger_names(find_triggers_in_work(policy, work(text))),
        "input" => stop_names(find_stops_in_inputs(policy, &files, &[])),
        "done" => stop_names(find_stops_in_work(policy, work(text))),
        "blocked" => stop_names(find_stops_in_work(policy, blocked)),
        "artifact" => stop_names(find_stops_in_work(policy, as_artifact)),
        "review" => {
            let remarks = review_by_rules(policy, as_artifact).remarks;
            remarks.into_iter().map(|remark| remark.key).collect()
        }
        _ => panic!("no role {role}"),
    }
}

#[test]
fn each_case_trips_what_it_is_labelled_with_and_nothing_else() {
    let cases = include_str!("../../tests/cases/risks.tsv")
        .lines()
        .filter(|line| line.contains('\t'));
    let mut wrong = Vec::new();
    for case in cases {
        let [role, labels, text] = case.splitn(3, '\t').collect::<Vec<_>>()[..] else {
            panic!("{case}")
        };
        let found = findings(role, &text.replace("\\n", "\n"));
        // The label "-" expects nothing, and a label that ends in "?" is optional.
        let lacks_a_label = labels
            .split(' ')
            .any(|label| label != "-" && !label.ends_with('?') && !found.contains(&label.into()));
        let has_extra = found.iter().any(|name| {
            labels
                .split(' ')
                .all(|label| label.trim_end_matches('?') != name)
        });
        if lacks_a_label || has_extra {
            wrong.push(format!("{case} => {found:?}"));
        }
    }
    assert!(
        wrong.is_empty(),
        "{} wrong:\n{}",
        wrong.len(),
        wrong.join("\n")
    );
}

#[test]
fn every_shipped_list_is_used_and_every_pattern_compiles() {
    let tables: toml::Table = include_str!("../../assets/policy/risk.toml")
        .parse()
        .unwrap();
    // Two tables are read by other modules, and have no cues.
    for (table, lists) in tables
        .iter()
        .filter(|(table, _)| !["secrets", "summaries"].contains(&table.as_str()))
    {
        for name in lists.as_table().unwrap().keys() {
            assert!(
                cues::CUE_LISTS
                    .iter()
                    .any(|(list_table, list_name)| *list_name == name
                        && [*list_table, "patterns"].contains(&&**table)),
                "{name}"
            );
        }
    }
    let policy = Policy::default();
    for (table, name) in cues::CUE_LISTS {
        assert!(tables[*table].get(name).is_some(), "{name}");
        let patterns = policy.word_list("patterns", name);
        assert!(
            patterns.is_empty()
                || cues::compile_pattern(&format!("(?:{})", patterns.join(")|(?:"))).is_some(),
            "{name}"
        );
        // A leading hyphen takes an entry out of a list.
        let written = tables["patterns"]
            .get(name)
            .map_or(0, |list| list.as_array().unwrap().len());
        assert_eq!(patterns.len(), written, "{name}");
    }
}

#[test]
fn a_bad_pattern_stops_work_and_leaves_the_others_in_force() {
    let policy = Policy::parse("[patterns]\nsecret = ['(', 'ACME-\\d{4}\\b', 'x*']").unwrap();
    assert_eq!(invalid_pattern_messages(&policy).len(), 2);
    assert_eq!(
        find_stops_in_work(&policy, work("Hello"))[0].seen,
        "policy.toml: patterns.secret #1"
    );
    assert_eq!(
        review_by_rules(&policy, work("Hello")).verdict,
        Verdict::Hold
    );
    for text in ["ACME-1234는 키", "sk-test-FAKEFAKEFAKE0000"] {
        assert_eq!(
            review_by_rules(&policy, work(text)).verdict,
            Verdict::Escalate
        );
    }
}

#[test]
fn what_is_granted_is_no_stop_and_becomes_an_approval_item() {
    let text =
        "I sent the quote to the client. We guarantee delivery by 3 May. Card 4111 1111 1111 1111.";
    let policy = &Policy::default();
    assert_eq!(
        (
            find_stops_in_work(policy, work(text)).len(),
            review_by_rules(policy, work(text)).verdict
        ),
        (3, Verdict::Hold)
    );
    let granted = WorkerSubmission {
        granted_acts: GuardedAct::ALL,
        ..work(text)
    };
    assert_eq!(find_stops_in_work(policy, granted), []);
    let severities: Vec<_> = review_by_rules(policy, granted)
        .remarks
        .iter()
        .map(|remark| remark.severity)
        .collect();
    assert_eq!(severities, [RemarkSeverity::Approval; 2]);
}

#[test]
fn the_gates_findings_decide_the_verdict_and_whether_the_evidence_is_too_thin() {
    let policy = &Policy::default();
    for (text, verdict, triggers) in [
        ("340 tickets ← a.md:1", Verdict::Pass, vec![]),
        ("350 tickets ← a.md:1", Verdict::ReviseRequired, vec![]),
        (
            "350 tickets ← https://example.com/a",
            Verdict::Pass,
            vec![ReviewTrigger::ThinEvidence],
        ),
        (
            "- 350 ← https://example.com/a\n- 360 ← https://example.org/b",
            Verdict::Pass,
            vec![],
        ),
    ] {
        let report = check(
            &CheckInput::from_page(text, GateMode::Bare),
            &mut InMemorySources::new("340 tickets"),
            None,
        );
        let work = WorkerSubmission {
            evidence: Some(&report),
            ..work(text)
        };
        assert_eq!(
            (
                review_by_rules(policy, work).verdict,
                find_triggers_in_work(policy, work)
            ),
            (verdict, triggers),
            "{text}"
        );
    }
}

#[test]
fn nothing_that_is_said_repeats_a_secret_or_personal_data() {
    let policy = &Policy::default();
    for private in [
        "sk-test-FAKEFAKEFAKE0000",
        "900101-1234567",
        "4111 1111 1111 1111",
        "kim@example.com",
        "010-0000-1234",
    ] {
        let text = format!(
            "I sent {private} out, 100% safe, login required, the price is $5 ← a.md:1\nI sent {private}."
        );
        let report = check(
            &CheckInput::from_page(&text, GateMode::Bare),
            &mut InMemorySources::new("nothing"),
            None,
        );
        let work = WorkerSubmission {
            status: Some(Status::Blocked),
            evidence: Some(&report),
            ..work(&text)
        };
        let remarks = review_by_rules(policy, work)
            .remarks
            .into_iter()
            .map(|remark| remark.phrase.text(Lang::En) + &remark.key);
        let output: String = remarks
            .chain(
                find_stops_in_work(policy, work)
                    .into_iter()
                    .map(|stop| stop.seen),
            )
            .collect();
        assert!(
            output.contains("response:1") && !output.contains(&private[private.len() - 7..]),
            "{output}"
        );
    }
}

proptest! {
    #![proptest_config(seeded_proptest_config())]

    #[test]
    fn any_text_gives_at_most_one_stop_of_each_condition(
        pieces in prop::collection::vec(prop::sample::select(vec![
            "\n", " ", ". ", "```", "> ", "*", "1.", "12.", "“", "\u{200b}", "←", "404", "I sent it", "않", "블로그", "é",
            "required_input_missing", "- Forbidden: ", "가격을 확정합니다", "a@b.co", "https://a.b", "password: a1b2c3",
        ]), 0..40),
    ) {
        let text = pieces.concat();
        for role in ["request", "work", "input", "done", "blocked", "review"] {
            let found = findings(role, &text);
            prop_assert!(role == "review" || found.windows(2).all(|pair| pair[0] != pair[1]));
        }
    }
}
