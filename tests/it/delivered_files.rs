//! Copies keep the layout of a listed folder, and each file arrives under a name of its own.

use std::collections::BTreeMap;

use crate::support::Bench;

/// The files of a folder in which several have the same name.
const SITE: [&str; 5] = [
    "index.md",
    "en/index.md",
    "ko/index.md",
    "img/logo.png",
    "artifacts/a.md",
];

/// Makes a bench with `SITE` under `web`. The text of each file is its own path.
fn bench_with_site() -> Bench {
    let bench = Bench::hub();
    for name in SITE {
        bench.write(&format!("web/{name}"), format!("web/{name}"));
    }
    bench
}

/// Asserts that `folder` has every file of `SITE` in its place.
#[track_caller]
fn assert_holds_site(bench: &Bench, folder: &str) {
    for name in SITE {
        assert_eq!(
            bench.read(&format!("{folder}/{name}")),
            format!("web/{name}")
        );
    }
}

/// Submits `inputs` for approval and approves them. Returns the files that the action got.
fn publish_inputs(bench: &Bench, inputs: &[&str]) -> BTreeMap<String, String> {
    let mut args = vec!["Approve these", "--approval-only", "--action", "publish"];
    args.extend(inputs.iter().flat_map(|input| ["-i", input]));
    bench.then("approve", &bench.task(&args), "");
    bench.published()
}

#[test]
fn a_folder_that_is_put_up_for_approval_keeps_its_layout() {
    let bench = bench_with_site();
    assert_eq!(
        publish_inputs(&bench, &["web/en/index.md", "web"]).len(),
        SITE.len()
    );
    assert_holds_site(&bench, "published");
}

#[test]
fn a_folder_that_a_worker_lists_keeps_its_layout_in_every_copy() {
    let bench = bench_with_site();
    bench.says(
        "nora",
        "---\nstatus: done\nartifacts: [\"web\"]\n---\nDone.",
    );
    let id = bench.task(&["Draft a blog post", "--action", "publish"]);
    bench.write("web/later.md", "Another task's file.");
    bench.then("approve", &id, "");
    bench.ok(&["export", &id, "--to", "sent"]);
    assert_eq!(bench.published().len(), SITE.len());
    for folder in [
        "published",
        "sent",
        &format!("workspace/jobs/{id}/artifacts"),
    ] {
        assert_holds_site(&bench, folder);
    }
}

#[test]
fn no_file_takes_the_name_of_another() {
    let cases: [(&[&str], &[_]); 4] = [
        (
            &["web/en", "web/ko"],
            &[
                ("web/en/index.md", "web/en/index.md"),
                ("web/ko/index.md", "web/ko/index.md"),
            ],
        ),
        (
            &["web/en/index.md", "web/index.md"],
            &[
                ("index.md", "web/index.md"),
                ("web/en/index.md", "web/en/index.md"),
            ],
        ),
        (
            &["web/en", "web/ko/index.md"],
            &[
                ("index.md", "web/ko/index.md"),
                ("web/en/index.md", "web/en/index.md"),
            ],
        ),
        (
            &["web/img", "web/ko/index.md"],
            &[
                ("index.md", "web/ko/index.md"),
                ("logo.png", "web/img/logo.png"),
            ],
        ),
    ];
    for (inputs, expected) in cases {
        let published = publish_inputs(&bench_with_site(), inputs);
        let published: Vec<_> = published
            .iter()
            .map(|(name, text)| (name.as_str(), text.as_str()))
            .collect();
        assert_eq!(published, expected, "{inputs:?}");
    }
}

#[test]
fn the_job_keeps_the_files_of_two_steps_that_have_one_name() {
    let bench = Bench::hub();
    bench.script(
        "scout",
        r#"echo "Of $part" > "$SOPHIE_ARTIFACTS/count.md"; echo 'status: done'"#,
    );
    bench.write(
        "plan.yaml",
        "- {id: a, agent: scout, after: []}\n- {id: b, agent: scout, after: []}",
    );
    let id = bench.task(&["Count the pears", "--plan", "plan.yaml"]);
    let folder = format!("workspace/jobs/{id}/artifacts");
    assert_eq!(bench.read(&format!("{folder}/count.md")), "Of a.r1\n");
    assert_eq!(
        bench.read(&format!(
            "{folder}/orchestration/tasks/{id}.b.r1/artifacts/count.md"
        )),
        "Of b.r1\n"
    );
}

#[test]
#[ignore = "a long run"]
fn a_link_to_a_file_is_delivered_under_its_own_name() {
    let in_artifacts =
        r#"cd "$SOPHIE_ARTIFACTS"; echo Two > v2.md; ln -s v2.md latest.md; echo 'status: done'"#;
    let listed = r"echo Two > v2.md; ln -s v2.md latest.md; printf 'status: done\nartifacts: [latest.md, v2.md]\n'";
    for script in [in_artifacts, listed] {
        let bench = Bench::hub();
        bench.script("nora", script);
        let id = bench.task(&["Draft a blog post", "--action", "publish"]);
        assert!(bench.ok(&["show", &id]).contains("latest.md → "));
        bench.then("approve", &id, "");
        assert_eq!(
            bench.published(),
            ["latest.md", "v2.md"]
                .map(|name| (name.to_owned(), "Two\n".to_owned()))
                .into()
        );
    }
}

#[test]
fn a_link_to_a_folder_is_said_to_be_left_out() {
    let script = r#"cd "$SOPHIE_ARTIFACTS"; mkdir v2; echo Two > v2/a.md; ln -s v2 latest; echo 'status: done'"#;
    let hub = Bench::hub();
    let bare = Bench::working(script);
    hub.script("nora", script);
    let id = hub.task(&["Draft a blog post", "--action", "publish"]);
    assert!(
        hub.reasons().contains("latest is left out"),
        "{}",
        hub.reasons()
    );
    assert!(!hub.ok(&["show", &id]).contains("does not exist"));
    bare.enqueue("a");
    bare.drain();
    assert!(bare.facts("a", &["risks"]).contains("latest is left out"));
}
