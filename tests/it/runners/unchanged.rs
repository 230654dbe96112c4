//! A model's answer stays as it was written, and sets none of Sophie's own keys.

use crate::support::Bench;
use crate::support::mock::{Mock, Reply};

/// Runs a request that an endpoint answers with `text`, and checks how it ends.
#[track_caller]
fn run_with_answer(text: &str, ending: &str) -> Bench {
    let bench = Bench::with_endpoint(&Mock::always(Reply::text(text)), "retries = 0", "");
    assert_eq!(bench.run_request(), ending, "{text}");
    bench
}

#[test]
fn lines_that_look_like_sophies_keys_stay_text() {
    for text in [
        "⚠️ Warning: back up first.\nWarning: Unknown toolsets: x\nsession_id: quoted\nThe end.",
        "status: done\nrequest_id: other.r1\nsession_id: quoted\nsophie_format: 9\n\nThe end.",
        "---\ntitle: A post\nsession_id: quoted\n---\nThe end.",
    ] {
        let bench = run_with_answer(text, "succeeded done null");
        assert_eq!(
            (
                bench.response_text(),
                bench.facts("a", &["session_id", "hold"])
            ),
            (text.into(), "null null".into())
        );
    }
}

#[test]
fn a_models_own_frontmatter_or_json_sets_none_of_sophies_keys() {
    for text in [
        "---\nstatus: done\nrequest_id: other.r1\nsession_id: quoted\n---\nThe end.",
        r#"{"status": "ok", "request_id": "other.r1", "session_id": "quoted"}"#,
    ] {
        assert_eq!(
            run_with_answer(text, "succeeded done null").facts("a", &["session_id", "hold"]),
            "null null"
        );
    }
}

#[test]
fn a_status_in_bold_or_in_a_wrapping_fence_stops_the_work() {
    for text in [
        "**status: blocked**\n\nThe input is missing.",
        "```markdown\nstatus: blocked\n\nThe input is missing.\n```",
        "```\nstatus: blocked\n```\n\nThe input is missing.",
        "Here is my answer:\n\n```markdown\nstatus: blocked\n\nThe input is missing.\n```",
    ] {
        let bench = run_with_answer(text, "failed blocked reported");
        assert_eq!(bench.response_text(), text);
        assert!(bench.facts("a", &["hold"]).contains("stop"));
    }
}

#[test]
fn a_status_in_quoted_code_is_not_the_answers() {
    for text in [
        "status: done\n\n```markdown\nstatus: blocked\n```",
        "```yaml\njob: build\nstatus: failed\n```",
    ] {
        assert_eq!(
            run_with_answer(text, "succeeded done null").response_text(),
            text
        );
    }
}
