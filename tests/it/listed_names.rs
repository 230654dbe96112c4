//! An entry of a list of paths is read as the whole name that exists, and a part of it never as a
//! folder.

use crate::support::Bench;

/// Makes a bench that has a file of each name.
fn bench_with_files(names: &[&str]) -> Bench {
    let bench = Bench::new();
    for name in names {
        bench.write(name, "text");
    }
    bench
}

/// Writes a response whose artifacts are `value`. Returns the covered files and the kind of hold.
fn covered_and_hold(bench: &Bench, value: &str) -> (Vec<String>, String) {
    bench.foreign(
        "a",
        "succeeded",
        &format!("status: done\napproval_required: true\nartifacts: {value}"),
    );
    (bench.covered("a"), bench.kinds().concat())
}

/// Returns each way to write one unquoted entry in frontmatter.
fn spellings(entry: &str) -> [String; 5] {
    [
        format!("\n  - {entry}"),
        entry.to_owned(),
        format!("[{entry}]"),
        format!("[\n  {entry},\n]"),
        format!("\n  - path: {entry}"),
    ]
}

#[test]
#[ignore = "a long run"]
fn the_whole_name_wins_over_a_comma_a_comment_or_a_label() {
    let files = [
        "clients/Acme #2/q.md",
        "out/Smith, John.md",
        "out/a #1.md",
        "out/b # c.md",
        "my quote.md",
    ];
    let bench = bench_with_files(&files);
    for name in [
        "clients/Acme/private.md",
        "clients/Acme, Inc/r.md",
        "quote.md",
        "Q3: quote.md",
    ] {
        bench.write(name, "text");
    }
    for (entry, file) in files
        .map(|file| (file, file))
        .into_iter()
        .chain([("clients/Acme, Inc", "clients/Acme, Inc/r.md")])
    {
        for value in spellings(entry) {
            assert_eq!(
                covered_and_hold(&bench, &value),
                (vec![file.to_owned()], "approval".into()),
                "{value}"
            );
        }
    }
    for file in files {
        for value in [
            format!("\n  - {file} # the draft"),
            format!("\n  - {file} (the draft)"),
        ] {
            assert_eq!(covered_and_hold(&bench, &value).0, [file], "{value}");
        }
        assert_eq!(
            covered_and_hold(&bench, &format!("[{file}, quote.md]")).0,
            [file, "quote.md"]
        );
    }
    assert_eq!(
        covered_and_hold(&bench, "\n  - Q3: quote.md").0,
        ["Q3: quote.md"]
    );
}

#[test]
fn a_piece_of_a_missing_name_is_never_a_folder() {
    let bench = bench_with_files(&["clients/Acme/private.md", "web/index.md", "a.md"]);
    for entry in [
        "clients/Acme #2/q.md",
        "clients/Acme #2",
        "clients/Acme # old",
        "clients/Acme, Inc",
        "Smith, web",
    ] {
        for value in spellings(entry) {
            let (covered, hold) = covered_and_hold(&bench, &value);
            assert!(
                covered.iter().any(|name| name == entry),
                "{value}: {covered:?}"
            );
            assert!(
                !covered.iter().any(|name| bench.path(name).exists()),
                "{value}: {covered:?}"
            );
            assert_eq!(hold, "mismatch", "{value}");
        }
    }
    for value in [
        "[web, a.md] # both",
        "web, a.md",
        "[\n  web, # the site\n  a.md\n]",
        "\n  - web/ # the site\n  - a.md",
    ] {
        assert_eq!(
            covered_and_hold(&bench, value).0,
            ["a.md", "web/index.md"],
            "{value}"
        );
    }
}

#[test]
#[ignore = "a long run"]
fn a_quoted_entry_and_the_name_of_a_copy_stand_for_no_other_file() {
    let bench = bench_with_files(&["out/a.md"]);
    let quoted = ["\"out/a.md (new)\"", "'out/a.md (new)'", "`out/a.md (new)`"]
        .map(|entry| (entry, "out/a.md (new)"));
    let copies = [
        "out/a.md (1)",
        "out/a.md 2",
        "out/a.md #2",
        "out/a.md - Copy",
        "out/a.md (copy 2)",
        "out/a.md (사본)",
    ];
    for (entry, missing) in quoted.into_iter().chain(copies.map(|entry| (entry, entry))) {
        for value in spellings(entry) {
            assert_eq!(
                covered_and_hold(&bench, &value),
                (vec![missing.to_owned()], "mismatch".into()),
                "{value}"
            );
        }
        bench.write(
            "orchestration/glm/outbox/a-response.md",
            format!("status: done\nArtifacts: {entry}\n"),
        );
        assert_eq!(bench.kinds(), ["mismatch"], "{entry}");
    }
}

#[test]
fn the_hold_shows_the_entry_from_which_a_remark_was_dropped() {
    let bench = Bench::hub();
    bench.write("out/deploy.sh", "echo\n");
    bench.says(
        "nora",
        "---\nstatus: done\nartifacts:\n  - out/deploy.sh (new)\n---\nDone.",
    );
    let id = bench.task(&["Draft a blog post", "--action", "publish"]);
    assert_eq!(bench.covered(&id), ["out/deploy.sh"]);
    assert!(bench.ok(&["show", &id]).contains("“out/deploy.sh (new)”"));
    assert!(
        bench
            .facts(&format!("{id}.nora.r1"), &["risks"])
            .contains("“out/deploy.sh (new)”")
    );
}

#[test]
fn a_url_beside_a_folder_does_not_hide_it() {
    let bench = bench_with_files(&["web/index.md"]);
    assert_eq!(
        covered_and_hold(&bench, "[web, https://example.com/]"),
        (vec!["web/index.md".into()], "approval".into())
    );
    assert_eq!(
        covered_and_hold(&bench, "\n  - web # at https://example.com/").1,
        "mismatch"
    );
}

#[test]
fn an_input_is_read_as_its_whole_name_too() {
    let bench = Bench::working(r"printf 'status: done\napproval_required: true\n'");
    for name in [
        "clients/Acme/private.md",
        "clients/Acme, Inc/q.md",
        "notes/a.md",
    ] {
        bench.write(name, "text");
    }
    bench.enqueue_body(
        "a",
        "---\ninputs:\n  - clients/Acme, Inc\n  - notes # all of them\n---\n# Work\n",
        &[],
    );
    bench.drain();
    bench.ok(&["escalate", "a.r1", "-m", "Look"]);
    let package =
        bench.read_json("orchestration/decisions/a.r1.1.json")["evidence_package"].to_string();
    assert!(
        package.contains(r#""clients/Acme, Inc","notes""#),
        "{package}"
    );
}
