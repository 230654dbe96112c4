//! Tells a refusal by Codex's sandbox from the same words in a file that a command has printed.
//!
//! The sandbox reports nothing itself. A refused write is only an error in the command's output,
//! and a log that the command prints may hold the same error. So a line counts as a refusal only if
//! it is the command's own error.

use std::mem;
use std::sync::LazyLock;

use serde::Deserialize;

use crate::base::assets::parse_embedded_toml;
use crate::base::phrase::{Lang, say};
use crate::run::runners::RunOutcome;
use crate::run::runners::failure::{PhraseMatcher, RUNNER_WORDS};

/// The `[codex]` table of `assets/runners.toml`, which explains each list.
#[derive(Deserialize)]
struct CodexWords {
    refused: PhraseMatcher,
    shells: Vec<String>,
    prefixes: Vec<String>,
    readers: Vec<String>,
    builtins: Vec<String>,
}

#[derive(Deserialize)]
struct CodexWordsFile {
    codex: CodexWords,
}

static WORDS: LazyLock<CodexWords> = LazyLock::new(|| {
    parse_embedded_toml::<CodexWordsFile>(include_str!("../../../../assets/runners.toml")).codex
});

pub struct FinishedCommand<'a> {
    pub command: &'a str,
    pub output: &'a str,
    pub has_failed: bool,
}

impl FinishedCommand<'_> {
    /// Adds each refusal to the outcome. A line that may be a refusal or data becomes a notice.
    pub fn record_refusals(&self, outcome: &mut RunOutcome, lang: Lang) {
        let script = ShellScript::parse(self.command);
        // The command may have started programs of its own, whose names the script does not show.
        let child_may_have_failed = self.has_failed && !script.only_reads();

        for line in self.output.lines() {
            if !RUNNER_WORDS.denied.is_found_in(line) {
                continue;
            }
            let (program, error) = split_error_line(line).unwrap_or_default();
            let is_own_error = script.runs(program)
                || (script.redirects_to_file && is_listed(&WORDS.shells, program));
            let is_child_error = child_may_have_failed && !script.prints_files() && has_path(error);

            if (is_own_error && self.has_failed) || is_child_error {
                outcome.add_denial(line);
            } else if is_own_error || child_may_have_failed {
                outcome.add_notice(&say!("log.maybe_denied", line = line.trim()).text(lang));
            }
        }
    }
}

/// Whether a tool's whole output is Codex saying that it did not allow the call.
pub fn is_codex_refusal(output: &str) -> bool {
    WORDS.refused.is_prefix_of(output)
}

/// Splits a line such as `touch: cannot touch 'x'` or `OSError: …` into the name and the error.
fn split_error_line(line: &str) -> Option<(&str, &str)> {
    let (program, error) = line.split_once(": ")?;
    // Z shell adds a line number to its name, as in `zsh:1`.
    let program = program.trim_end_matches(|c: char| c.is_ascii_digit() || c == ':');
    if program.contains([' ', ':']) {
        return None;
    }
    Some((base_name(program), error))
}

fn has_path(text: &str) -> bool {
    text.split_whitespace()
        .any(|word| word.contains(['/', '.']))
}

fn is_listed(list: &[String], word: &str) -> bool {
    list.iter().any(|listed| listed == word)
}

fn base_name(program: &str) -> &str {
    program.rsplit('/').next().unwrap_or(program)
}

/// The parts of a shell command line that tell whether it can write.
#[derive(Default)]
struct ShellScript {
    programs: Vec<String>,
    redirects_to_file: bool,
}

impl ShellScript {
    fn parse(line: &str) -> Self {
        let commands = split_commands(line);
        // In `bash -lc 'SCRIPT'`, the inner script is the one that counts.
        if let [words] = &commands[..]
            && let [shell, flags, inner_script] = &words[..]
            && is_listed(&WORDS.shells, base_name(shell))
            && matches!(flags.as_str(), "-c" | "-lc")
        {
            return Self::parse(inner_script);
        }

        let mut script = Self::default();
        for words in &commands {
            let is_program =
                |word: &&String| !word.contains('=') && !is_listed(&WORDS.prefixes, word);
            if let Some(program) = words.iter().find(is_program) {
                script.programs.push(base_name(program).to_owned());
            }
            script.redirects_to_file |= words
                .windows(2)
                .any(|pair| pair[0] == ">" && pair[1] != "/dev/null");
        }
        script
    }

    fn runs(&self, program: &str) -> bool {
        is_listed(&self.programs, program)
    }

    fn only_reads(&self) -> bool {
        !self.programs.is_empty()
            && self.programs.iter().all(|program| {
                is_listed(&WORDS.readers, program) || is_listed(&WORDS.builtins, program)
            })
    }

    fn prints_files(&self) -> bool {
        self.programs
            .iter()
            .any(|program| is_listed(&WORDS.readers, program))
    }
}

/// Splits a line into its simple commands, and each of those into words without quotes. A
/// redirection to a file is the word `>`: `cd a && echo 'b c' >>d` gives `[cd, a]` and
/// `[echo, b c, >, d]`.
fn split_commands(line: &str) -> Vec<Vec<String>> {
    let mut commands = CommandList::default();
    let mut open_quote = None;
    // The added line end finishes the last command.
    let mut chars = line.chars().chain(['\n']).peekable();
    while let Some(c) = chars.next() {
        match (open_quote, c) {
            (Some(quote), _) if c == quote => open_quote = None,
            (None | Some('"'), '\\') => {
                if let Some(escaped) = chars.next() {
                    commands.word.push(escaped);
                }
            }
            (None, '\'' | '"') => open_quote = Some(c),
            (None, ' ' | '\t') => commands.end_word(),
            (None, '\n' | ';' | '|' | '&' | '(' | ')' | '`') => commands.end_command(),
            (None, '>') => {
                commands.end_word();
                chars.next_if_eq(&'>');
                // `2>&1` opens no file.
                if chars.next_if_eq(&'&').is_none() {
                    commands.words.push(">".to_owned());
                }
            }
            _ => commands.word.push(c),
        }
    }
    commands.finished
}

/// The commands that have been read so far, and the command and the word that are being read.
#[derive(Default)]
struct CommandList {
    finished: Vec<Vec<String>>,
    words: Vec<String>,
    word: String,
}

impl CommandList {
    fn end_word(&mut self) {
        if !self.word.is_empty() {
            self.words.push(mem::take(&mut self.word));
        }
    }

    fn end_command(&mut self) {
        self.end_word();
        if !self.words.is_empty() {
            self.finished.push(mem::take(&mut self.words));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The number of refusals and of notices.
    fn counts(command: &str, line: &str, has_failed: bool) -> (usize, usize) {
        let mut outcome = RunOutcome::default();
        FinishedCommand {
            command,
            output: &format!("{line}: Read-only file system\n"),
            has_failed,
        }
        .record_refusals(&mut outcome, Lang::En);
        (outcome.denials.len(), outcome.notices.len())
    }

    #[test]
    fn a_commands_own_complaint_is_a_refusal() {
        for (command, line) in [
            ("echo x > ../a", "/bin/bash: line 1: ../a"),
            ("/bin/zsh -lc 'cat a >>b'", "zsh:1: b"),
            ("cd .. && touch a", "touch: cannot touch 'a'"),
            ("sed -i s/a/b/ notes", "sed: couldn't open temporary file"),
            ("sh build.sh", "mkdir: cannot create directory '/srv/out'"),
            ("python3 make.py", "OSError: [Errno 30] '../a'"),
        ] {
            assert_eq!(counts(command, line, true), (1, 0), "{command}");
        }
    }

    #[test]
    fn the_same_words_in_what_a_command_reads_are_no_refusal() {
        for (command, line) in [
            ("grep -h ERROR log log.1", "ERROR cannot write"),
            (
                "/bin/bash -c \"grep -E 'a|b>' log gone 2>&1 | tail\"",
                "log:cp: cannot create '/srv/a'",
            ),
            (
                "LC_ALL=C cat log gone 2>/dev/null",
                "/bin/sh: 1: cannot create /srv/a",
            ),
            (
                "for f in *.log; do tail $f; done; false",
                "cp: cannot create '/srv/a'",
            ),
        ] {
            assert_eq!(counts(command, line, true), (0, 0), "{command}");
        }
    }

    #[test]
    fn a_line_that_may_be_either_is_a_notice() {
        assert_eq!(
            counts(
                "python3 report.py",
                "2026-03-01 12:00:01 ERROR /srv/a",
                true
            ),
            (0, 1)
        );
        assert_eq!(
            counts("cat log && make", "cp: cannot create '/srv/a'", true),
            (0, 1)
        );
        assert_eq!(
            counts("echo x > ../a; echo done", "/bin/bash: line 1: ../a", false),
            (0, 1)
        );
    }
}
