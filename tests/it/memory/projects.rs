//! One project's context never enters another project's prompt.

use crate::support::Bench;

/// A workspace with the projects `shop` and `studio`. All of the shop's memory has the word
/// `secret`.
fn two_projects() -> Bench {
    let bench = Bench::team();
    bench.write(
        "projects.yaml",
        "projects:\n  - {id: shop, name: 가게, path: shop}\n  - {id: studio, path: studio}\n",
    );
    bench.write("knowledge/all.md", "Margins are common knowledge.\n");
    bench.write("knowledge/shop/margins.md", "Margins: secret folder.\n");
    bench.write(
        "knowledge/named.md",
        "# Margins\n\n**Project:** 가게\n\nA secret label.\n",
    );
    bench.write("shop/docs/margins.md", "Margins: secret link.\n");
    std::os::unix::fs::symlink("../shop/docs", bench.path("knowledge/linked")).unwrap();
    bench.add_entry("Margins: secret entry", &["--project", "Shop"]);
    bench.ok(&["fact", "set", "margins", "secret fact", "--project", "shop"]);
    bench.ok(&["lesson", "add", "A secret lesson", "--to", "shop"]);
    bench
}

#[test]
fn what_a_project_has_written_or_made_reaches_only_its_own_prompts() {
    let bench = two_projects();
    let script =
        "$SOPHIE journal add 'Margins: secret note' --project studio >&2; $SOPHIE fact set costs 'secret cost' >&2
        echo 'Margins: secret file' > \"$SOPHIE_ARTIFACTS/m.md\"; echo 'Margins: secret summary'";
    bench.write("scripts/shop", script);
    bench.run_task(&["Work out the margins", "--to", "shop"]);
    let own = bench.prompt_for("a", "shop", "Margins");
    for what in [
        "folder", "label", "link", "entry", "fact", "lesson", "note", "cost", "file", "summary",
    ] {
        assert!(own.contains(&format!("secret {what}")), "{what}: {own}");
    }
    for (goal, agent) in [("b", "studio"), ("c", "scout")] {
        let prompt = bench.prompt_for(goal, agent, "Margins");
        assert!(
            prompt.contains("common knowledge") && !prompt.contains("secret"),
            "{prompt}"
        );
    }
}

#[test]
fn what_a_shared_agent_makes_of_a_projects_material_is_that_projects() {
    let bench = two_projects();
    bench.write("shop/books.md", "Books\n");
    bench.write("scripts/scout", "echo 'Margins: secret reading'");
    bench.write("scripts/nora", "echo 'Margins: secret sequel'");
    bench.enqueue_body(
        "read",
        "---\ninputs: [shop/books.md]\n---\n# Margins\n",
        &["--to", "scout"],
    );
    let first = bench.run_task(&["Work out the margins", "--to", "shop"]);
    let sequel = bench.run_task(&[
        "Draft a blog post on margins",
        "--after",
        &first,
        "--to",
        "nora",
    ]);
    bench.then("approve", &sequel, "Fine");
    assert!(
        !bench
            .prompt_for("b", "studio", "Margins")
            .contains("secret")
    );
    let own = bench.prompt_for("a", "shop", "Margins");
    assert!(
        own.contains("secret reading") && own.contains("secret sequel"),
        "{own}"
    );
}

#[test]
fn a_worker_that_asks_is_told_no_more_than_its_prompt_could_be() {
    let bench = two_projects();
    bench.write("scripts/shop", "echo 'Margins: secret answer'");
    bench.prompt_for("a", "shop", "Margins");
    bench.write("wiki/index.md", "Margins: secret title\n");
    let asks =
        "$SOPHIE search margins; $SOPHIE journal query; $SOPHIE fact list; $SOPHIE fact get margins
        $SOPHIE lesson list; $SOPHIE context a; $SOPHIE fact set margins mine";
    bench.write(
        "scripts/studio",
        format!("({asks}) > heard 2>&1; echo Done"),
    );
    bench.prompt_for("b", "studio", "Look around");
    let heard = bench.read("heard");
    assert!(
        heard.contains("common knowledge") && !heard.contains("secret"),
        "{heard}"
    );
    assert_eq!(bench.ok(&["fact", "get", "margins"]), "secret fact\n");
    assert!(bench.ok(&["search", "margins"]).contains("secret answer"));
}
