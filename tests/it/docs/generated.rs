//! Checks the files that are generated from the product. `docs/regenerate` writes them again.

use std::fs;
use std::process::Command;

use super::{picture, project};
use crate::support::terminal::{Terminal, command};
use crate::support::{BINARY, Bench, Ran, commands_in};

/// Reads a file of the repository. With `SOPHIE_REGENERATE` set, `text` is written to it first.
fn committed_text(name: &str, text: &str) -> String {
    if std::env::var_os("SOPHIE_REGENERATE").is_some() {
        fs::write(project().join(name), text).unwrap();
    }
    fs::read_to_string(project().join(name)).unwrap()
}

/// The help of the command `words` and of each command below it, as Markdown.
fn help_markdown(bench: &Bench, words: &[&str]) -> String {
    let help = bench.ok(&[words, &["-h"]].concat());
    let names = commands_in(&help).into_iter();
    let below: String = names
        .filter(|name| *name != "help")
        .map(|name| help_markdown(bench, &[words, &[name]].concat()))
        .collect();
    let lines: Vec<_> = help.lines().map(str::trim_end).collect();
    if words.is_empty() {
        return format!("\n```text\n{}\n```\n{below}", lines.join("\n"));
    }
    let own = lines
        .into_iter()
        .take_while(|line| *line != "For every command:")
        .filter(|line| !line.contains("-h, --help"));
    let own = own.collect::<Vec<_>>().join("\n");
    let (about, usage) = own
        .trim_end()
        .trim_end_matches("Options:")
        .trim_end()
        .split_once("\n\n")
        .unwrap();
    if below.is_empty() {
        format!(
            "\n## {}\n\n{about}.\n\n```text\n{usage}\n```\n",
            words.join(" ")
        )
    } else {
        below
    }
}

#[test]
fn the_reference_of_commands_is_their_help() {
    let head = "# Commands\n\n`docs/regenerate` makes this page from `--help`. [JSON and exit statuses](json.md) has what each prints.\n";
    let page = head.to_owned() + &help_markdown(&Bench::new(), &[]);
    assert!(
        committed_text("docs/commands.md", &page) == page,
        "run docs/regenerate"
    );
    let bare = regex::Regex::new(r"(?m)^ +(?:[<\[]|-)\S+(?: [<\[]\S+)?\n(?: {0,6}\S|\n)").unwrap();
    assert_eq!(
        bare.find(&page).map(|found| found.as_str()),
        None,
        "an argument has no help"
    );
}

#[test]
fn the_man_page_has_each_command_that_a_person_types() {
    let page = Bench::new().ok(&["man"]);
    assert!(
        committed_text("contrib/sophie.1", &page) == page,
        "run docs/regenerate"
    );
    assert!(
        page.contains(".SS \"sophie journal query\"")
            && page.contains("keywords")
            && !page.contains("supervise")
    );
}

#[test]
fn completions_offer_commands_and_their_flags() {
    let bench = Bench::new();
    for shell in ["bash", "zsh", "fish", "elvish", "PowerShell"] {
        let script = bench.ok(&["completions", shell]);
        assert!(
            script.contains("until-idle") && !script.contains("supervise"),
            "{shell}"
        );
    }
    bench.write("script", bench.ok(&["completions", "bash"]));
    let complete = ". ./script; COMP_WORDS=(sophie journal query --key) COMP_CWORD=3; _sophie sophie --key query; echo $COMPREPLY";
    assert_eq!(
        Ran::of(
            Command::new("bash")
                .args(["-c", complete])
                .current_dir(&bench.root)
        )
        .stdout,
        "--keywords\n"
    );
}

#[test]
#[ignore = "a long run"]
fn the_pictures_show_the_demos_false_number_beside_its_line() {
    for (lang, name) in [("en", "docs/console.svg"), ("ko", "docs/console.ko.svg")] {
        let bench = Bench::new();
        bench.ok(&["demo", ".", "--lang", lang]);
        bench.drain();
        let mut console = Terminal::start(
            command(&[BINARY, "--lang", lang], &bench.root, &bench.environment()),
            (136, 32),
        );
        console
            .sees("✗")
            .loses("◌")
            .send("ww")
            .sees("meeting.md:16");
        let drawn = console.output(|output| picture::svg(output.screen()));
        console.quit();
        for picture in [committed_text(name, &drawn), drawn] {
            assert!(
                picture.contains("60%") && picture.contains("meeting.md:16"),
                "{picture}"
            );
        }
    }
}

#[test]
fn every_command_has_a_summary_in_korean() {
    let help = Bench::new().ok(&["--lang", "ko", "-h"]);
    let names = commands_in(&help);
    assert!(names.contains(&"submit"), "{help}");
    for name in names {
        let line = help
            .lines()
            .find(|line| line.starts_with(&format!("  {name} ")))
            .unwrap();
        assert!(!line.is_ascii(), "{line}");
    }
}

#[test]
fn the_help_has_every_command_in_exactly_one_group_and_the_everyday_ones_first() {
    let bench = Bench::new();
    // The man page is made from the commands themselves, and knows nothing of the groups.
    let man = bench.ok(&["man"]);
    let headings = man
        .lines()
        .filter_map(|line| line.strip_prefix(".SS \"sophie "));
    let mut all: Vec<_> = headings
        .filter_map(|rest| rest.split([' ', '"']).next())
        .chain(["help"])
        .collect();
    all.sort();
    all.dedup();

    let groups: toml::Table = include_str!("../../../assets/help-groups.toml")
        .parse()
        .unwrap();
    let members = groups["group"]
        .as_array()
        .unwrap()
        .iter()
        .flat_map(|group| group["commands"].as_array().unwrap());
    let grouped: Vec<_> = members.map(|name| name.as_str().unwrap()).collect();
    let mut sorted = grouped.clone();
    sorted.sort();
    assert_eq!(
        sorted, all,
        "put each command in one group of assets/help-groups.toml"
    );

    for (lang, first) in [("en", "Everyday commands"), ("ko", "자주 쓰는 명령")] {
        for asking in ["-h", "--help", "help"] {
            let help = bench.ok(&["--lang", lang, asking]);
            assert_eq!(commands_in(&help), grouped, "{help}");
            assert!(
                help.contains(&format!("]\n\n{first}:\n  submit ")),
                "{help}"
            );
        }
    }
}
