//! What a bare request's rework says of the revisions before it.

use crate::support::Bench;

#[test]
fn a_rework_names_the_earlier_responses_and_keeps_each_note_as_it_was_typed() {
    let notes = [
        [
            "Keep the opening of note-response.md",
            "Join note-response.md and note.r2-response.md",
        ],
        [
            "note-response.md 의 도입부는 그대로 두세요",
            "note.r2-response.md 는 너무 깁니다",
        ],
    ];
    for [first, second] in notes {
        let bench = Bench::working(r"printf 'status: done\napproval_required: true\n\nA draft.\n'");
        let request =
            "# Draft a note\n\nRead keynote-response.md, and answer in outbox/note-response.md.\n";
        bench.write("orchestration/main/inbox/note-request.md", request);
        bench.drain();
        bench.then("rework", "note", first);
        bench.then("rework", "note.r2", second);
        let text = bench.read("orchestration/main/done/note.r3-request.md");
        let expected = [
            first,
            second,
            "Read keynote-response.md, and answer in outbox/note.r3-response.md.",
            "`orchestration/main/outbox/note-response.md`",
            "`orchestration/main/outbox/note.r2-response.md`",
        ];
        assert!(expected.iter().all(|part| text.contains(part)), "{text}");
    }
}
