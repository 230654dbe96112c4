//! A decision covers the files that were named, whatever their names, and no others.

use std::collections::BTreeMap;
use std::os::unix::fs::symlink;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::json;

use crate::support::queue::pick;
use crate::support::{Bench, until};

impl Bench {
    /// Returns the sorted names of the artifacts that a decision on `id` would cover.
    pub fn covered(&self, id: &str) -> Vec<String> {
        let details = self.json(&["show", id]);
        let artifacts = details["files"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|file| file["role"] == "artifact");
        let mut names: Vec<_> = artifacts.map(|file| pick(file, &["name"])).collect();
        names.sort();
        names
    }

    /// Returns the text of each file that the action `publish` was given, by name.
    pub fn published(&self) -> BTreeMap<String, String> {
        let folder = self.path("published");
        let files = walkdir::WalkDir::new(&folder)
            .into_iter()
            .flatten()
            .filter(|entry| entry.file_type().is_file());
        let name =
            |path: &std::path::Path| path.strip_prefix(&folder).unwrap().display().to_string();
        files
            .map(|file| {
                (
                    name(file.path()),
                    std::fs::read_to_string(file.path()).unwrap(),
                )
            })
            .collect()
    }

    /// Asks a question that covers `path`, and returns its id.
    fn ask_about_file(&self, path: &str) -> String {
        pick(
            &self.json(&["ask", "Deploy?", &format!("--file={path}")]),
            &["id"],
        )
    }

    /// Makes the symbolic link `link` lead to `target`.
    fn repoint(&self, link: &str, target: &str) {
        let _ = std::fs::remove_file(self.path(link));
        symlink(target, self.path(link)).unwrap();
    }
}

/// Runs `check` on names that are easy to misread, and then on `cases` generated ones.
fn for_odd_names(cases: u32, check: impl Fn(&str)) {
    for name in ["post (1).md", "a.md (new)", "a.md ", "none"] {
        check(name);
    }
    let piece =
        r#"(a\.md|v1\.2|post|초안|\u{1112}\u{1161}| \(1\)| - | #|: |, |[ \[\]'"`*|@~%\\\n\t.-])"#;
    let names = proptest::string::string_regex(&format!("{piece}{{1,5}}")).unwrap();
    let names = names.prop_filter("a file's name", |name| {
        ![".", "..", "a.md"].contains(&name.as_str())
    });
    let config = Config {
        cases,
        max_shrink_iters: 20,
        rng_seed: RngSeed::Fixed(15),
        failure_persistence: None,
        ..Config::default()
    };
    let mut runner = TestRunner::new(config);
    let outcome = runner.run(&names, |name| {
        check(&name);
        Ok(())
    });
    outcome.unwrap();
}

#[test]
#[ignore = "a long run"]
fn a_question_covers_the_file_of_any_name_and_none_beside_it() {
    for_odd_names(40, |name| {
        for folder in ["", "clients/acme.com/"] {
            let bench = Bench::working("");
            let path = format!("{folder}{name}");
            bench.write(&format!("{folder}a.md"), "beside");
            bench.write(&path, "asked");
            let id = bench.ask_about_file(&path);
            bench.ok(&["approve", &id]);
            bench.write(&format!("{folder}a.md"), "changed");
            assert_eq!(bench.verified(&id), "0 released", "{path:?}");
            bench.write(&path, "changed");
            assert_eq!(bench.verified(&id), "1 changed", "{path:?}");
        }
    });
}

#[test]
#[ignore = "a long run"]
fn an_action_gets_the_artifact_of_any_name_and_nothing_else() {
    for_odd_names(8, |name| {
        let bench = Bench::hub();
        bench.write(&format!("made/{name}"), "The post.\n");
        bench.script(
            "nora",
            r#"cp -R made/. "$SOPHIE_ARTIFACTS"; echo 'status: done'"#,
        );
        bench.then(
            "approve",
            &bench.task(&["Draft a blog post", "--action", "publish"]),
            "",
        );
        assert_eq!(
            bench.published(),
            [(name.to_owned(), "The post.\n".to_owned())].into()
        );
    });
}

#[test]
#[ignore = "a long run"]
fn an_action_gets_the_input_of_any_name_and_none_beside_it() {
    for_odd_names(16, |name| {
        let bench = Bench::hub();
        let path = format!("clients/acme.com/{name}");
        bench.write("clients/acme.com/a.md", "Private.\n");
        bench.write(&path, "The quote.\n");
        bench.then(
            "approve",
            &bench.task(&[
                "Quotation",
                "--approval-only",
                "-i",
                &path,
                "--action",
                "publish",
            ]),
            "",
        );
        assert_eq!(
            bench.published(),
            [(name.to_owned(), "The quote.\n".to_owned())].into()
        );
    });
}

#[test]
fn an_agents_entry_is_a_whole_name_first_and_a_folder_only_where_it_says_so() {
    let bench = Bench::new();
    let quote = "out/acme.com/quote (1).md";
    let images = ["out/img/1.png", "out/img/2.png"];
    for name in [
        quote,
        "out/acme.com/internal.md",
        "deploy.sh",
        "deploy.sh (new)",
        images[0],
        images[1],
    ] {
        bench.write(name, "text");
    }
    let in_frontmatter = [
        (format!("[{quote}]"), vec![quote]),
        (json!([quote]).to_string(), vec![quote]),
        ("\n  - deploy.sh (new)".into(), vec!["deploy.sh (new)"]),
        ("\n  - deploy.sh (the script)".into(), vec!["deploy.sh"]),
        (
            json!(["deploy.sh (the script)"]).to_string(),
            vec!["deploy.sh (the script)"],
        ),
        (
            "[out/acme.com/gone (1).md]".into(),
            vec!["out/acme.com/gone (1).md"],
        ),
        ("[out/acme.com (old)]".into(), vec!["out/acme.com (old)"]),
        ("[out/img]".into(), images.into()),
        ("\n  - out/img/ (the pictures)".into(), images.into()),
    ];
    for (value, expected) in in_frontmatter {
        bench.foreign("a", "", &format!("status: done\nartifacts: {value}"));
        assert_eq!(bench.covered("a"), expected, "{value}");
    }
    let in_prose = [
        (quote, vec![quote]),
        ("deploy.sh, which is beside out/ now", vec!["deploy.sh"]),
        ("one new page in out/", vec![]),
        ("the quote for out/acme.com and its terms", vec![]),
        (
            "deploy.sh, `out/img/`",
            vec!["deploy.sh", images[0], images[1]],
        ),
    ];
    for (value, expected) in in_prose {
        bench.write(
            "orchestration/glm/outbox/a-response.md",
            format!("status: done\nArtifacts: {value}\n"),
        );
        assert_eq!(bench.covered("a"), expected, "{value}");
    }
}

#[test]
fn a_link_among_the_artifacts_does_not_release_the_folder_that_it_leads_to() {
    let bench = Bench::hub();
    bench.write("private/margins.md", "Private.\n");
    let make = r#"echo 'The post.' > "$SOPHIE_ARTIFACTS/post.md"; ln -s "$PWD/private" "$SOPHIE_ARTIFACTS/more""#;
    bench.script("nora", &format!("{make}; echo 'status: done'"));
    bench.then(
        "approve",
        &bench.task(&["Draft a blog post", "--action", "publish"]),
        "Without the link",
    );
    assert_eq!(Vec::from_iter(bench.published().into_keys()), ["post.md"]);
}

#[test]
fn two_approved_files_of_one_name_both_reach_the_action() {
    let bench = Bench::hub();
    bench.write("old/quote.md", "One.\n");
    bench.write("quote.md", "Two.\n");
    let inputs = ["-i", "old/quote.md", "-i", "quote.md"];
    let id = bench.task(
        &[
            &["Quotation", "--approval-only", "--action", "publish"],
            &inputs[..],
        ]
        .concat(),
    );
    bench.then("approve", &id, "");
    assert_eq!(
        Vec::from_iter(bench.published().into_values()),
        ["One.\n", "Two.\n"]
    );
    assert_eq!(bench.read("published/quote.md"), "Two.\n");
}

#[test]
fn a_yes_does_not_hold_for_a_link_that_leads_elsewhere_than_when_it_was_asked() {
    for (path, is_repointed_first) in [
        ("current/run.sh", true),
        ("current/run.sh", false),
        ("current", true),
    ] {
        let bench = Bench::working("");
        bench.write("v1/run.sh", "one");
        bench.write("v2/run.sh", "two");
        bench.repoint("current", "v1");
        let id = bench.ask_about_file(path);
        if is_repointed_first {
            bench.repoint("current", "v2");
            assert!(
                bench
                    .facts(&id, &["risks"])
                    .contains("leads to another file")
            );
        }
        bench.ok(&["approve", &id]);
        bench.repoint("current", "v2");
        assert_eq!(bench.verified(&id), "1 changed");
        bench.repoint("current", "v1");
        assert_eq!(bench.verified(&id), "0 released");
    }
}

#[test]
fn a_waiting_script_is_told_of_a_repointed_link_inside_the_workspace_or_outside() {
    for (link, folder) in [
        ("current", ""),
        ("../current", ""),
        ("current", "../"),
        ("../current", "../"),
    ] {
        let bench = Bench::working("");
        let [one, two] =
            ["v1", "v2"].map(|name| bench.path(&format!("{folder}{name}")).display().to_string());
        bench.write(&one, "one");
        bench.write(&two, "two");
        bench.repoint(link, &one);
        let asker = bench.background(
            &["ask", "Deploy?", "--file", link, "--wait", "--json"],
            "reply",
        );
        until("it is held", || !bench.holds().is_empty());
        bench.repoint(link, &two);
        bench.ok(&["approve", "ask-deploy"]);
        assert_eq!(
            (asker.code(), pick(&bench.read_json("reply"), &["outcome"])),
            (Some(1), "changed".into())
        );
    }
}

#[test]
fn what_cannot_be_read_is_shown_and_keeps_the_work_from_being_released() {
    // Permissions do not stop root, and a path that is too long stops anyone.
    let too_deep = "n=$(printf '%0200d' 0); mkdir deep; echo x > deep/a.md
        for i in $(seq 25); do mkdir up; mv deep up/$n; mv up deep; done; mv deep site/";
    let mut ways = vec![too_deep];
    if !rustix::process::geteuid().is_root() {
        ways.extend([
            "mkdir -m 0 site/shut",
            "echo x > site/shut.md; chmod 0 site/shut.md",
        ]);
    }
    for hide in ways {
        let bench = Bench::working("");
        bench.write("site/index.html", "text");
        let approved = bench.ask_about_file("site");
        bench.ok(&["approve", &approved]);
        assert_eq!(bench.shell(hide).code, 0);
        assert_eq!(bench.verified(&approved), "1 changed");

        let id = bench.ask_about_file("site");
        assert!(bench.ok(&["show", &id]).contains("(cannot be read)"));
        assert_eq!(bench.refusal(&["approve", &id]), "1 unreadable_artifact");
        bench.ok(&["reject", &id]);
        bench.shell("chmod -R u+rwx site");
    }
}
