//! The local judge. Only a build with the feature `local-judge` has it.

use super::*;

const CHECK: [&str; 6] = [
    "check",
    "draft.md",
    "--against",
    "notes.md",
    "--judge",
    "local",
];

fn folder_with_draft() -> Bench {
    let bench = Bench::new();
    bench.write("notes.md", RELEASE_NOTES);
    bench.write("draft.md", DRAFT);
    bench
}

#[test]
#[cfg(not(feature = "local-judge"))]
fn a_build_without_it_says_how_to_get_it() {
    let bench = folder_with_draft();
    assert_eq!(bench.refusal(&CHECK), "2 not_built");
    assert_eq!(bench.refusal(&["judge", "install"]), "2 not_built");
}

#[test]
#[cfg(feature = "local-judge")]
fn nothing_is_downloaded_unasked_and_a_file_with_another_hash_is_not_kept() {
    let hub = crate::documents::web::Site::new();
    let mut bench = folder_with_draft();
    bench.variables.push(("HF_ENDPOINT", hub.url("/hub")));
    bench.variables.push(("SOPHIE_JUDGE_MODEL", "model".into()));
    assert_eq!(bench.refusal(&CHECK), "2 no_model");
    assert!(hub.requests().is_empty());

    assert_eq!(bench.refusal(&["judge", "install"]), "2 wrong_hash");
    assert!(bench.names("model").is_empty());
}

#[test]
#[cfg(feature = "local-judge")]
fn a_damaged_model_leaves_meaning_unchecked_and_is_not_replaced() {
    let mut bench = folder_with_draft();
    bench.variables.push(("SOPHIE_JUDGE_MODEL", "model".into()));
    for name in ["config.json", "tokenizer.json", "model.safetensors"] {
        bench.write(&format!("model/{name}"), "{}");
    }
    let report = check_draft(&bench, "local");
    assert!(
        report["risks"][0]
            .as_str()
            .unwrap()
            .contains("cannot be used"),
        "{report}"
    );
    assert_eq!(bench.refusal(&["judge", "install"]), "2 other_file");
}

#[test]
#[cfg(feature = "local-judge")]
#[ignore = "needs the model, in the folder SOPHIE_JUDGE_MODEL"]
fn the_real_model_judges_prose_in_both_languages_and_leaves_tables_alone() {
    let mut bench = folder_with_draft();
    let folder = std::env::var("SOPHIE_JUDGE_MODEL").unwrap();
    bench.variables.push(("SOPHIE_JUDGE_MODEL", folder));
    bench.write("notes.md", "The office is closed on Sundays.\n주차장은 공사 중이라 이용할 수 없다.\n\n| Room | Seats |\n|---|---|\n| Oak | 12 |\n| Elm | 30 |\n");
    bench.write(
        "draft.md",
        "- The office opens every day of the week ← notes.md:1\n\
         - 공사 때문에 주차장을 쓸 수 없다 ← notes.md:2\n\
         - 주차장은 지금 정상 운영한다 ← notes.md:2\n\
         - The office was painted green by its landlord ← notes.md:1\n\
         - Oak has room for 12 ← notes.md:4-6\n",
    );
    let report = bench.json(&["check", "draft.md", "--evidence-only", "--judge", "local"]);
    let meanings: Vec<&Value> = report["claims"]
        .as_array()
        .unwrap()
        .iter()
        .map(|claim| &claim["meaning"])
        .collect();
    assert_eq!(
        meanings,
        [
            "contradicted",
            "confirmed",
            "contradicted",
            "not-stated",
            "not-checked"
        ]
    );
}
