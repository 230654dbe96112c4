//! Tests which hold each combination of an attempt's files raises.

use std::path::Path;
use std::sync::Arc;

use jiff::Timestamp;
use proptest::prelude::*;

use super::*;
use crate::base::id::RequestId;
use crate::base::stored_document::StoredDocument;
use crate::document::decision::HoldKind;
use crate::document::decision::HoldKind::*;
use crate::document::request::Request;
use crate::document::response::Response;
use crate::queue::attempt::AbsentArtifact;
use crate::queue::hold::rules::is_reported_done;
use crate::queue::state::StateFile;
use crate::workspace::layout::RequestFolder;

fn stored<T>(doc: T) -> Arc<StoredDocument<T>> {
    StoredDocument::new(Path::new("file"), Timestamp::UNIX_EPOCH, doc)
}

fn attempt(state: &str, response: &str) -> Attempt {
    let id = RequestId::new("a.r1").unwrap();
    Attempt {
        request_folder: Some(RequestFolder::Done),
        request_file: Some(stored(Request::parse("Do it", &id).unwrap())),
        response_file: Response::parse(response).ok().map(stored),
        state_file: StateFile::parse(&format!(r#"{{"state": "{state}"}}"#))
            .ok()
            .map(stored),
        ..Attempt::new(id)
    }
}

#[test]
fn each_combination_of_state_and_response_raises_its_kind_of_hold() {
    let page = |verdict: &str| {
        format!("status: done\n\n## From task\n- Purpose: x\n## Result\n- Verdict: {verdict}")
    };
    let table: &[(&str, &str, Option<HoldKind>)] = &[
        ("succeeded", "status: done", None),
        ("", "status: done\nverdict: pass", Some(Approval)),
        (
            "succeeded",
            "status: done\napproval_required: true",
            Some(Approval),
        ),
        ("succeeded", "status: done\nverdict: revise", Some(Review)),
        ("succeeded", "status: done\nverdict: lgtm", Some(Review)),
        ("succeeded", &page("pass"), None),
        ("succeeded", &page("rework"), Some(Review)),
        ("succeeded", &page("ask-back"), Some(Question)),
        ("succeeded", &page("exit"), Some(Stop)),
        ("succeeded", "status: nearly", Some(Stop)),
        ("succeeded", "status: partial\nverdict: pass", Some(Stop)),
        ("succeeded", "", Some(Mismatch)),
        ("succeeded", "request_id: b\nstatus: done", Some(Mismatch)),
        ("failed", "status: done", Some(Mismatch)),
        ("archived", "status: done", Some(Mismatch)),
        ("failed", "", Some(Stop)),
        ("running", "status: done\nverdict: pass", None),
        ("waiting", "status: partial", None),
        (
            "waiting",
            "status: done\napproval_required: yes",
            Some(Approval),
        ),
        ("verifying", "status: done\nverdict: escalate", Some(Review)),
    ];
    for (state, response, kind) in table {
        assert_eq!(
            derive_hold(&attempt(state, response)).map(|hold| hold.kind),
            *kind,
            "{state} / {response}"
        );
    }
}

fn any_attempt() -> impl Strategy<Value = Attempt> {
    let state = prop::sample::select(
        &[
            "",
            "queued",
            "running",
            "verifying",
            "succeeded",
            "waiting",
            "failed",
            "odd",
        ][..],
    );
    let status = prop::sample::select(&["", "done", "partial", "failed", "blocked", "odd"][..]);
    let verdict = prop::sample::select(
        &[
            "", "pass", "revise", "hold", "escalate", "ask-back", "exit", "odd",
        ][..],
    );
    (state, status, verdict, any::<[bool; 3]>()).prop_map(
        |(state, status, verdict, [wants_approval, lacks_artifact, in_own_lane])| {
            let response = format!(
                "status: {status}\nverdict: {verdict}\napproval_required: {wants_approval}"
            );
            let mut attempt = attempt(state, &response);
            attempt.in_own_lane = in_own_lane;
            if lacks_artifact {
                attempt
                    .absent_artifacts
                    .push(AbsentArtifact::Missing("x".into()));
            }
            attempt
        },
    )
}

proptest! {
    #![proptest_config(crate::base::property_tests::seeded_proptest_config())]

    #[test]
    fn a_plain_approval_is_offered_only_for_whole_finished_work(attempt in any_attempt()) {
        if let Some(hold) = derive_hold(&attempt).filter(|hold| hold.kind == Approval) {
            prop_assert!(hold.approval_releases);
            prop_assert!(is_reported_done(&attempt));
            prop_assert!(attempt.absent_artifacts.is_empty());
            let state = attempt.state();
            prop_assert!(state.is_none_or(|state| !["failed", "odd"].contains(&state.name())));
        }
    }

    #[test]
    fn a_response_that_asks_for_approval_is_never_passed_over(attempt in any_attempt()) {
        let asks = attempt.parsed_response().is_some_and(|response| response.approval_required);
        let is_unfinished = attempt
            .state()
            .is_some_and(|state| ["queued", "running", "verifying"].contains(&state.name()));
        let ours_to_finish = attempt.in_own_lane && is_unfinished;
        prop_assert!(!asks || ours_to_finish || derive_hold(&attempt).is_some());
    }

    #[test]
    fn only_the_latest_attempt_raises_a_hold(attempt in any_attempt()) {
        let superseded = Attempt { superseded_by: RequestId::new("a.r2").ok(), ..attempt };
        prop_assert_eq!(derive_hold(&superseded), None);
    }
}
