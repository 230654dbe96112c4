//! The command line in Korean: its help, its usage errors, and remembering the language.

use regex::Regex;

use crate::support::{Bench, commands_in};

/// Returns the English words of a text. Commands, flags, file names and code do not count, and
/// neither do names that start with a capital.
fn english_words(text: &str) -> Vec<String> {
    let code = Regex::new(
        r"(?m)`[^`]*`|sophie[ a-z]*|^  [a-z]+ |\S*[-_./:$]\S*|가능한 값:[^\]]*|\d+[a-z]",
    )
    .unwrap();
    let words = Regex::new(r"\b[a-z]{3,}\b|Usage|Options|Arguments|Commands|<[A-Z]{4,}>").unwrap();
    let prose = code.replace_all(text, " ");
    words
        .find_iter(&prose)
        .map(|word| word.as_str().to_owned())
        .collect()
}

fn assert_help_is_korean(bench: &Bench, words: &[&str]) {
    let help = bench.ok(&[&["--lang", "ko"], words, &["--help"]].concat());
    let mut english = english_words(&help);
    english.retain(|word| !["inbox", "man", "main"].contains(&word.as_str()));
    assert!(english.is_empty(), "{english:?} in\n{help}");

    let english_help = bench.ok(&[words, &["-h"]].concat());
    for name in commands_in(&english_help)
        .into_iter()
        .filter(|name| *name != "help")
    {
        assert_help_is_korean(bench, &[words, &[name]].concat());
    }
}

#[test]
#[ignore = "a long run"]
fn the_help_of_every_command_has_no_english_left() {
    assert_help_is_korean(&Bench::new(), &[]);
}

#[test]
fn a_usage_error_names_its_cause_in_korean() {
    let bench = Bench::new();
    let cases: [(&[&str], &str); 7] = [
        (&["submt"], "그런 명령이 없습니다: submt. 혹시 이것인가요?"),
        (&["approve"], "필요한 인자가 빠졌습니다: <ID>"),
        (
            &["approve", "a", "--expirs", "2h"],
            "혹시 이것인가요? --expires",
        ),
        (
            &["approve", "a", "--expires", "soon"],
            "--expires <시간>: “soon”: 시간 길이가 아닙니다",
        ),
        (&["approve", "a", "--expires"], "값이 빠졌습니다"),
        (
            &["export", "a", "--html", "--proof", "--to", "x"],
            "함께 쓸 수 없습니다",
        ),
        (&["journal"], "사용법: sophie journal"),
    ];
    for (args, cause) in cases {
        let ran = bench.run(&[&["--lang", "ko"], args].concat());
        assert_eq!(ran.code, 2, "{ran:?}");
        assert!(ran.stderr.contains(cause), "{ran:?}");
    }
}

#[test]
fn init_remembers_the_language_and_leaves_the_other_settings_alone() {
    let bench = Bench::new();
    bench.write("sophie.toml", "# Mine\n[dispatch]\nslots = 3\n");
    bench.ok(&["init", "--lang", "ko"]);
    assert_eq!(
        bench.read("sophie.toml"),
        "lang = \"ko\"\n\n# Mine\n[dispatch]\nslots = 3\n"
    );
    assert!(!bench.ok(&["pending"]).is_ascii());
    assert!(bench.ok(&["submit", "-h"]).contains("사용법"));
    assert!(bench.ok(&["pending", "--lang", "en"]).is_ascii());

    bench.ok(&["init", "--lang", "en"]);
    assert!(
        bench
            .read("sophie.toml")
            .starts_with("lang = \"en\"\n\n# Mine")
    );
}

#[test]
fn a_korean_report_has_korean_labels() {
    let bench = Bench::hub();
    let id = bench.task(&["블로그 글 초안을 써 줘"]);
    let report = bench.ok(&["report", &id]);
    assert!(report.contains("## 근거 묶음\n\n- 출처:"), "{report}");
    assert!(
        !report.contains("Work Done") && !report.contains("Risk"),
        "{report}"
    );
}
