//! Tests that every style of header is read alike, and that a change keeps the style.

use proptest::prelude::*;

use super::*;
use crate::base::vocabulary::{ParsedWord, Status, Verdict};

fn status(text: &str) -> Option<String> {
    DocumentHeader::parse(text)
        .word::<Status>(HeaderKey::Status)
        .map(|word| word.name().to_owned())
}

const STYLES: &[&str] = &[
    "---\nrequest_id: a.r1\nstatus: done\n---\nText",
    "\n\n---\ntitle: Re: a colon: twice\nrequest_id: \"a.r1\"\nstatus: 'done' # at last\n---\nText",
    "request_id: a.r1\nstatus: done\n\nText",
    "---\nREQUEST_ID: a.r1\nStatus: DONE\n\nA rule that never closes",
    "# Report\n\n---\nrequest_id: a.r1\nstatus: done\n---\nText",
    "Hello!\n\n- **Request ID**: `a.r1`\n- **Status**: ✅ Completed\n",
    "**Request-ID:** a.r1\n\n**Status:** done\n",
    "# 응답\n\n## 개요\n\n* 요청 ID： a.r1\n* 상태： 완료\n",
    "| Key | Value |\n|---|---|\n| request_id | a.r1 |\n| status | done |\n",
    "request_id: a.r1\n\n# Report\n\nIt went well.\n\n## Status\n\ndone\n",
];

#[test]
fn every_style_of_header_reads_alike() {
    for text in STYLES {
        assert_eq!(
            DocumentHeader::parse(text)
                .text(HeaderKey::RequestId)
                .as_deref(),
            Some("a.r1"),
            "{text}"
        );
        assert_eq!(status(text).as_deref(), Some("done"), "{text}");
    }
}

#[test]
fn fences_quotations_comments_and_nested_keys_are_not_the_header() {
    for text in [
        "```\nstatus: done\n```",
        "````\n```\nstatus: done\n```\n````",
        "> status: done",
        "<!--\nstatus: done\n-->",
        "---\nsteps:\n  status: done\n---",
        "---\n```\nstatus: done\n```\n---",
        "note: |\n  status: done\n",
    ] {
        assert_eq!(status(text), None, "{text}");
    }
}

#[test]
fn the_header_beats_the_body_and_a_disagreement_is_not_guessed() {
    assert_eq!(
        status("status: failed\n\n# Steps\n\nstatus: done").unwrap(),
        "failed"
    );
    assert_eq!(
        status("status: failed\nstatus: done").unwrap(),
        "failed / done"
    );
    assert_eq!(status("request_id: a\nstatus: nearly").unwrap(), "nearly");
    assert_eq!(
        status("request_id: a\n\n# Server\n\nStatus: all systems up"),
        None
    );
}

#[test]
fn a_request_for_approval_counts_wherever_it_stands() {
    let items = |text| DocumentHeader::parse(text).list(HeaderKey::ApprovalRequiredItems);
    assert_eq!(
        items("---\napproval_required_items: [price, \"mail\"]\n---"),
        ["price", "mail"]
    );
    assert_eq!(
        items("status: done\n\n## 승인 필요 항목\n\n- 가격\n- 발송\n\nMore"),
        ["가격", "발송"]
    );
    assert_eq!(
        items("```yaml\nhandoff_packet:\n  approval_required_items:\n    - price\n  x: y\n```"),
        ["price"]
    );
    assert!(items("approval_required_items: []\n\n## 승인 필요 항목\n- 없음").is_empty());
    let flag = |text| DocumentHeader::parse(text).flag(HeaderKey::ApprovalRequired);
    assert!(
        flag("승인 필요: 예")
            && flag("approval_required: probably")
            && !flag("approval_required: No.")
    );
}

#[test]
fn artifacts_are_paths_however_they_are_listed() {
    for text in [
        "---\nartifacts: [out/a.md, \"out/b.md\"]  # both\n---",
        "---\nartifacts:\n- out/a.md\n- out/b.md (the draft)\n---",
        "---\nartifacts: out/a.md, out/b.md\n---",
        "---\nartifacts: [\n  \"out/a.md\", # the brief\n  \"out/b.md\"\n]\n---",
        "---\nartifacts: [out/a.md,\n  out/b.md]\n---",
        "---\nartifacts:\n  [\n    out/a.md,\n    out/b.md,\n  ]\n---",
        "---\nartifacts:\n  - path: out/a.md\n    about: from notes.md\n  - path: out/b.md\n---",
        "---\nartifacts:\n  brief: out/a.md\n  draft: out/b.md\n---",
        "- **Artifacts**:\n  - `out/a.md`: the brief\n  - [draft](out/b.md)\n- **Status**: done",
        "산출물: out/a.md와 out/b.md를 작성",
    ] {
        assert_eq!(
            DocumentHeader::parse(text).paths(HeaderKey::Artifacts),
            ["out/a.md", "out/b.md"],
            "{text}"
        );
    }
    assert_eq!(
        DocumentHeader::parse("---\nartifacts: [out/my brief.md]\n---").paths(HeaderKey::Artifacts),
        ["out/my brief.md"]
    );
    let quoted = DocumentHeader::parse("---\nartifacts: ['out/a, b.md', Makefile]\n---");
    assert_eq!(
        quoted.paths(HeaderKey::Artifacts),
        ["out/a, b.md", "Makefile"]
    );
    assert!(
        DocumentHeader::parse("Artifacts: a short summary, see below")
            .paths(HeaderKey::Artifacts)
            .is_empty()
    );
}

#[test]
fn a_change_keeps_the_style_and_the_unknown_keys() {
    let header = DocumentHeader::parse(
        "# T\n- **Request ID**: a\n- **Colour**: red\n- **Verdict**: hold\n\nText",
    );
    assert_eq!(
        header.word(HeaderKey::Verdict),
        Some(ParsedWord::Known(Verdict::Hold))
    );
    let changes = [
        (HeaderKey::RequestId, Some("b".into())),
        (HeaderKey::Supersedes, Some("a".into())),
        (HeaderKey::Verdict, None),
    ];
    assert_eq!(
        header.render_with_changes(&changes),
        "# T\n- **Request ID**: b\n- **supersedes**: a\n- **Colour**: red\n\nText\n"
    );
}

proptest! {
    #![proptest_config(crate::base::property_tests::seeded_proptest_config())]

    #[test]
    fn what_is_set_is_read_back(style in 0..STYLES.len(), id in "[a-z가-힣][a-z0-9가-힣._-]{3,20}x") {
        let changes = [(HeaderKey::RequestId, Some(id.clone())), (HeaderKey::GoalId, Some(id.clone()))];
        let text = DocumentHeader::parse(STYLES[style]).render_with_changes(&changes);
        let header = DocumentHeader::parse(&text);
        prop_assert_eq!(header.text(HeaderKey::RequestId), Some(id.clone()));
        prop_assert_eq!(header.text(HeaderKey::GoalId), Some(id));
        prop_assert_eq!(status(&text), Some("done".into()));
    }

    #[test]
    fn any_text_takes_a_header(lines in prop::collection::vec("(---|```|[-|>#* ]{0,3}(status|상태|\\PC{0,4})[*:：| ]{0,4}\\PC{0,6})", 0..8)) {
        let text = DocumentHeader::parse(&lines.join("\n")).render_with_changes(&[(HeaderKey::RequestId, Some("a.r1".into()))]);
        prop_assert_eq!(DocumentHeader::parse(&text).text(HeaderKey::RequestId), Some("a.r1".into()));
    }
}
