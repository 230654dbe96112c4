//! Searching the memory with `sophie search`.

use crate::support::Bench;

#[test]
fn a_search_covers_all_of_the_memory_and_gives_lines_that_hold_the_word() {
    let bench = Bench::team();
    bench.write(
        "scripts/scout",
        "printf 'Head\\n환불이 늘었다\\n' > \"$SOPHIE_ARTIFACTS/brief.md\"; echo Done",
    );
    bench.prompt_for("a", "scout", "Look");
    bench.add_entry("환불은 닷새 걸린다", &[]);
    bench.ok(&["lesson", "add", "환불 규정을 먼저 쓴다"]);
    bench.ok(&["fact", "set", "version", "2"]);
    bench.ok(&["fact", "set", "환불기한", "5일"]);
    bench.write("skills/tone.md", "환불을 약속하지 않는다\n");
    bench.write(
        "knowledge/a/terms.TXT",
        "다른 이야기\n".repeat(99) + "부분환불도 된다\n",
    );
    bench.write("wiki/work/log.md", "환불에 관한 기록\n");
    let hits = bench.json(&["search", "환불을"]);
    let mut sources = Vec::new();
    for hit in hits.as_array().unwrap() {
        let [first, last] = ["line", "last_line"].map(|key| hit[key].as_u64().unwrap() as usize);
        assert!(
            bench.lines(hit["path"].as_str().unwrap())[first - 1..last]
                .concat()
                .contains("환불"),
            "{hit}"
        );
        sources.push(hit["source"].as_str().unwrap());
    }
    sources.sort();
    assert_eq!(
        sources,
        [
            "artifact",
            "fact",
            "journal",
            "knowledge",
            "lesson",
            "skill",
            "wiki"
        ]
    );
    assert_eq!(
        bench.rows(&["search", "환불", "--in", "Knowledge"], &["line"]),
        ["100"]
    );
    assert!(bench.rows(&["search", "parking"], &["path"]).is_empty());
}

#[test]
fn more_of_the_words_and_rarer_ones_come_first() {
    let bench = Bench::team();
    for (name, text) in [
        ("a", "page page page"),
        ("b", "one page"),
        ("c", "refund"),
        ("d", "refunds, and a long page"),
    ] {
        bench.write(&format!("knowledge/{name}.md"), text);
    }
    let paths = bench.rows(&["search", "the", "refund page", "--limit", "3"], &["path"]);
    assert_eq!(
        paths,
        ["knowledge/d.md", "knowledge/c.md", "knowledge/a.md"]
    );
}

#[test]
fn what_other_programs_leave_in_artifacts_is_found_and_given_to_agents() {
    let bench = Bench::team();
    bench.write(
        "artifacts/research/rivals.md",
        "Acme refunds within a day.\n",
    );
    assert_eq!(
        bench.rows(&["search", "refunds"], &["source", "path"]),
        ["artifact artifacts/research/rivals.md"]
    );
    assert!(
        bench
            .prompt_for("a", "scout", "Compare refunds with Acme")
            .contains("artifacts/research/rivals.md:1")
    );
}
