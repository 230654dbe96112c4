//! What a finished task leaves in the wiki, in its job folder and in its report.

use crate::support::Bench;

/// The path of the task's wiki page, as its report gives it.
fn wiki_page_path(bench: &Bench, id: &str) -> String {
    bench.json(&["report", id])["evidence_package"]["path"][0]
        .as_str()
        .unwrap()
        .to_owned()
}

#[test]
fn a_result_is_filed_linked_indexed_and_read_back() {
    let bench = Bench::hub();
    bench.write("wiki/index.md", "# My wiki\nMy own line");
    let first = bench.task(&["Collect the news on agent tools"]);
    let second = bench.task(&["Collect more news on agent tools"]);
    let page = bench.read(&format!("wiki/sources/{second}.md"));
    assert!(
        page.starts_with("---\n")
            && page.contains("progress:: done")
            && page.contains("Here is the work of scout."),
        "{page}"
    );
    assert!(
        page.contains(&format!("]({first}.md)")) && page.contains("](../index.md)"),
        "{page}"
    );
    let index = bench.read("wiki/index.md");
    assert!(
        index.starts_with("# My wiki\nMy own line\n") && index.matches("](sources/").count() == 2,
        "{index}"
    );
    assert!(
        bench
            .read(&format!("workspace/jobs/{second}/verification.md"))
            .contains("read back")
    );
}

#[test]
fn a_page_that_a_person_has_edited_is_never_overwritten() {
    let bench = Bench::hub();
    let id = bench.task(&["Draft a blog post"]);
    let name = wiki_page_path(&bench, &id);
    let edited = bench.read(&name) + "\nMy own thought.\n";
    bench.write(&name, &edited);
    bench.drain();
    assert!(
        !bench.path(&name.replace(".md", ".2.md")).exists(),
        "there is nothing new to file"
    );
    bench.then("approve", &id, "");
    assert_eq!(bench.read(&name), edited);
    assert!(
        bench
            .read(&name.replace(".md", ".2.md"))
            .contains("progress:: released")
    );
}

#[test]
fn a_page_whose_hash_is_a_key_of_its_frontmatter_is_still_sophies() {
    let bench = Bench::hub();
    let id = bench.task(&["Draft a blog post"]);
    let name = wiki_page_path(&bench, &id);
    bench.write(
        &name,
        bench
            .read(&name)
            .replacen("# sophie_sha256", "sophie_sha256", 1),
    );
    bench.then("approve", &id, "");
    assert!(bench.read(&name).contains("progress:: released"));
}

#[test]
fn a_page_that_the_index_has_in_a_wikilink_is_not_indexed_again() {
    let bench = Bench::hub();
    bench.write("wiki/index.md", "- [[Queue-Design|The queue]]\n");
    bench.write("wiki/concepts/queue-design.md", "# Queue design\n");
    bench.task(&["Tidy the wiki index and fix broken links"]);
    assert!(!bench.read("wiki/index.md").contains("concepts/"));
}

#[test]
fn waiting_and_failed_work_leaves_its_log_and_not_what_it_was_stopped_for() {
    let bench = Bench::hub();
    bench.says("nora", "The card is 4111 1111 1111 1111.");
    let id = bench.task(&["Draft a blog post"]);
    assert!(
        bench
            .read(&wiki_page_path(&bench, &id))
            .contains("progress:: waiting")
    );
    bench.then("reject", &id, "No");
    let page = bench.read(&wiki_page_path(&bench, &id));
    assert!(
        page.contains("progress:: stopped")
            && page.contains("reject")
            && !page.contains("4111 1111"),
        "{page}"
    );
}

#[test]
fn archie_on_its_own_indexes_pages_and_lists_broken_links() {
    let bench = Bench::hub();
    bench.write("wiki/work/a.md", "# Page A\n[gone](b.md)\n");
    let id = bench.task(&["Tidy the wiki index and fix broken links"]);
    assert!(bench.read("wiki/index.md").contains("[Page A](work/a.md)"));
    assert!(
        bench
            .ok(&["export", &id])
            .contains("wiki/work/a.md links to wiki/work/b.md")
    );
    assert!(
        bench
            .read("wiki/work/a.md")
            .ends_with("\n---\n# Page A\n[gone](b.md)\n")
    );
}

#[test]
fn the_job_passes_its_stage_gates_only_once_it_is_approved() {
    let bench = Bench::hub();
    let id = bench.task(&["Draft a blog post"]);
    let job = format!("workspace/jobs/{id}");
    assert_eq!(bench.run(&["job", "check", &job]).code, 1);
    bench.then("approve", &id, "");
    bench.ok(&["job", "check", &job]);
    assert!(
        bench
            .read(&format!("{job}/approval.md"))
            .contains("approved_by: operator\nevidence: the approval hold")
    );
    let question = bench.task(&["What is new?", "--to", "scout"]);
    bench.ok(&["job", "check", &format!("workspace/jobs/{question}")]);
}

#[test]
fn the_report_has_its_four_parts_the_reviewers_findings_and_a_next_step() {
    let bench = Bench::hub();
    bench.says("nora", &super::page("The team had 12 calls ← notes.md:2"));
    let id = bench.task(&["Draft a blog post", "--input", "notes.md"]);
    bench.then("approve", &id, "");
    let report = bench.ok(&["report", &id]);
    let parts = [
        "## In three lines\n\n1. approved",
        "\n2. verdict pass by rules",
        "## Detail",
        "Reviewed by rules",
        "## Evidence Package",
        "- Source: notes.md",
        "- Work Done:",
        "1 claim: 1 confirmed",
        "- Risk: It rests on a single source",
        "- OMW Path:",
        "- Next Action:",
        "## What comes next",
    ];
    let places: Vec<_> = parts
        .iter()
        .map(|part| {
            report
                .find(part)
                .unwrap_or_else(|| panic!("{part}\n{report}"))
        })
        .collect();
    assert!(places.is_sorted(), "{report}");
    assert_eq!(
        bench.read(&format!("workspace/jobs/{id}/result.md")),
        report
    );
    let signals = bench.task(&["Collect the news on agent tools"]);
    assert_eq!(
        bench.json(&["report", &signals])["suggestion"]["to"],
        "nora"
    );
}

#[test]
fn archie_on_its_own_files_what_it_is_given() {
    let bench = Bench::hub();
    let id = bench.task(&[
        "File these notes in the wiki",
        "--to",
        "archie",
        "--input",
        "notes.md",
    ]);
    let page = format!("sources/{}", bench.names("wiki/sources").concat());
    assert!(
        bench
            .read(&format!("wiki/{page}"))
            .contains("12 calls about refunds")
    );
    assert!(
        bench.read("wiki/index.md").contains(&page) && bench.ok(&["export", &id]).contains(&page)
    );
}

#[test]
fn a_task_with_no_wiki_folder_is_on_record_once_it_has_stopped() {
    let bench = Bench::hub();
    bench.script("scout", "exit 1");
    bench.write(
        "c.yaml",
        "goal: What is new?\nassigned_profile: scout\nroute_type: single",
    );
    let id = bench.task(&["--contract", "c.yaml"]);
    bench.then("reject", &id, "Never mind");
    assert!(bench.read("wiki/index.md").contains(&id));
}
