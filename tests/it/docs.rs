//! The manual, against the product.

use crate::support::Bench;

#[test]
fn the_table_of_synonyms_is_the_one_that_is_read() {
    let tables: toml::Table = include_str!("../../assets/words.toml").parse().unwrap();
    let mut read = Vec::new();
    for (set, words) in &tables {
        for (word, spellings) in words.as_table().unwrap() {
            let spellings: Vec<_> = spellings.as_array().unwrap().iter().map(|text| text.as_str().unwrap()).collect();
            read.push(format!("| {set} | `{word}` | {} |", spellings.join(", ")));
        }
    }
    let section = include_str!("../../docs/files.md").split("\n## ").find(|text| text.starts_with("Synonyms")).unwrap();
    let mut documented: Vec<_> = section.lines().filter(|line| line.starts_with('|')).skip(2).collect();
    documented.sort();
    read.sort();
    assert_eq!(documented, read);
}

#[test]
fn every_command_is_in_the_table_of_commands() {
    let help = Bench::new().ok(&["--help"]);
    let listed = help.split("Commands:\n").nth(1).unwrap().split("\n\n").next().unwrap();
    let names =
        listed.lines().filter(|line| !line.starts_with("   ")).filter_map(|line| line.split_whitespace().next());
    let page = include_str!("../../docs/commands.md");
    let documented =
        |name: &str| name == "help" || [' ', '`'].iter().any(|end| page.contains(&format!("`{name}{end}")));
    assert_eq!(names.partition::<Vec<_>, _>(|name| documented(name)).1, [""; 0]);
}

#[test]
fn the_example_settings_are_read_without_a_problem() {
    let block = |kind: &str| {
        let page = include_str!("../../docs/settings.md");
        page.split(&format!("```{kind}\n")).nth(1).unwrap().split("```").next().unwrap()
    };
    let bench = Bench::new();
    bench.write("sophie.toml", block("toml"));
    assert_eq!(bench.ok(&["problems", "--json"]), "[]\n");
}

#[test]
fn the_table_of_keys_is_the_keymap() {
    let keymap: toml::Table = include_str!("../../assets/keymap.toml").parse().unwrap();
    for (command, keys) in &keymap {
        let keys: Vec<_> = keys.as_array().unwrap().iter().map(|key| format!("`{}`", key.as_str().unwrap())).collect();
        let row = format!("| `{command}` | {} |", keys.join(" "));
        assert!(include_str!("../../docs/console.md").contains(&row), "{row}");
    }
}

/// The fenced blocks of one language.
pub fn blocks<'a>(page: &'a str, language: &'a str) -> impl Iterator<Item = &'a str> {
    page.split("\n```").skip(1).step_by(2).filter_map(move |block| block.strip_prefix(language)?.strip_prefix('\n'))
}
