//! The wiki pages that record changes to routes, to contracts, and to souls edited outside Sophie.

use serde_json::json;

use super::NEWS;
use crate::support::{Bench, until};

#[test]
fn each_change_to_the_routes_gets_one_page_and_saving_them_another_way_gets_none() {
    let bench = Bench::hub();
    let first = bench.read("registry.json");
    bench.drain();
    bench.write(
        "registry.json",
        format!("\u{feff}{}\r\n", first.replace('\n', "\r\n")),
    );
    bench.drain();
    assert!(!bench.path("wiki").exists());
    let second = first.replace("\"wiki/sources\"", "\"wiki/signals\"");
    for text in [&second, &second, &first, &second] {
        bench.write("registry.json", text);
        bench.drain();
    }
    let pages = bench.change_pages("routes");
    let forth = pages
        .iter()
        .filter(|page| page.contains("\n+      \"archive_to\": \"wiki/signals\",\n"));
    assert_eq!((pages.len(), forth.count()), (3, 2), "{pages:?}");
    assert_eq!(
        bench
            .read("wiki/index.md")
            .matches("[Routes changed: registry.json]")
            .count(),
        3
    );
}

#[test]
fn a_running_dispatcher_archives_a_new_roster() {
    let bench = Bench::hub();
    let _dispatcher = bench.dispatcher();
    until("the first look", || {
        bench
            .lines("workspace/changes/last.json")
            .concat()
            .contains("policy.toml")
    });
    bench.write(
        "projects.yaml",
        "projects:\n  - id: shop\n    description: The web shop\n",
    );
    until("the page", || {
        bench
            .change_pages("routes")
            .iter()
            .any(|page| page.contains("+  - id: shop"))
    });
}

#[test]
fn a_secret_in_a_change_stays_out_of_the_wiki() {
    let bench = Bench::hub();
    bench.drain();
    bench.agent("mason", &json!({ "card": "4111 1111 1111 1111" }));
    bench.drain();
    let page = bench.change_pages("routes").concat();
    assert!(
        page.contains("The diff is left out") && !page.contains("4111 1111"),
        "{page}"
    );
}

#[test]
fn an_edited_contract_is_archived_with_its_diff_and_an_untouched_one_is_not() {
    let bench = Bench::hub();
    bench.task(&["Draft a blog post"]);
    let id = bench.submit(&[NEWS]);
    let contract = format!("workspace/jobs/{id}/contract.yaml");
    bench.write(
        &contract,
        bench.read(&contract).replace("agent tools", "small models"),
    );
    bench.drain();
    let page = bench.read(&format!("wiki/work/logs/{id}-contract-r2.md"));
    let changed = |sign, words| {
        page.lines()
            .any(|line| line.starts_with(sign) && line.contains(words))
    };
    assert!(
        changed('-', "agent tools") && changed('+', "small models"),
        "{page}"
    );
    assert_eq!(bench.change_pages("contract"), [page]);
}

#[test]
fn an_edit_of_a_live_soul_is_archived_only_if_the_wiki_keeps_that_soul() {
    let bench = Bench::hub();
    for name in ["scout", "nora"] {
        bench.write_soul(name, "Be brief.\n");
    }
    bench.ok(&["profile", "import", "scout"]);
    bench.drain();
    for name in ["scout", "nora"] {
        bench.write_soul(name, "Be bold.\n");
    }
    bench.drain();
    let pages = bench.change_pages("soul");
    assert!(
        pages.len() == 1
            && pages[0].contains(": scout")
            && pages[0].contains("-Be brief.\n+Be bold.\n"),
        "{pages:?}"
    );
}

#[test]
#[cfg(test_hooks)]
fn a_dispatcher_that_is_killed_neither_loses_nor_doubles_a_change() {
    let set_up = || {
        let bench = Bench::hub_with("[wiki]\nomw = false");
        bench.drain();
        bench.agent("mason", &json!({ "description": "Writes offers" }));
        bench
    };
    crate::crashes::at_every_write(&["run", "--until-idle"], set_up, |bench| {
        bench.drain();
        assert_eq!(
            (
                bench.change_pages("routes").len(),
                bench.read("wiki/index.md").matches("](").count()
            ),
            (1, 1)
        );
    });
}
