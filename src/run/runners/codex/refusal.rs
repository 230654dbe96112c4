//! Tells a refusal by Codex's sandbox from the same words in something that a command has read.
//!
//! The sandbox reports nothing itself. A refused write is only an error in the command's output, and a log that the
//! command prints may hold the same error. So a line counts only if it is the command's own complaint.

use std::sync::LazyLock;

use serde::Deserialize;

use crate::base::assets::parse_embedded_toml;
use crate::base::phrase::{Lang, say};
use crate::run::runners::RunOutcome;
use crate::run::runners::failure::{PhraseMatcher, RUNNER_WORDS};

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

/// Whether a tool's whole output is Codex saying that it did not allow the call.
pub fn is_codex_refusal(output: &str) -> bool {
    WORDS.refused.is_prefix_of(output)
}

/// A command that has ended.
pub struct FinishedCommand<'a> {
    pub command: &'a str,
    pub output: &'a str,
    pub has_failed: bool,
}

impl FinishedCommand<'_> {
    /// Adds each refusal to the outcome. A line that may be one, and may be data, is a notice.
    pub fn record_refusals(&self, outcome: &mut RunOutcome, lang: Lang) {
        let script = ShellScript::parse(self.command);
        for line in self
            .output
            .lines()
            .filter(|line| RUNNER_WORDS.denied.is_found_in(line))
        {
            let (speaker, complaint) = split_speaker(line).unwrap_or_default();
            let is_own =
                script.runs(speaker) || (script.redirects && is_listed(&WORDS.shells, speaker));
            // A program that the command starts in its turn has a name that the command does not show.
            let may_be_inner = self.has_failed && !script.only_reads();
            let is_inner = may_be_inner && !script.shows_files() && names_path(complaint);
            if (is_own && self.has_failed) || is_inner {
                outcome.add_denial(line);
            } else if is_own || may_be_inner {
                outcome.add_notice(&say!("log.maybe_denied", line = line.trim()).text(lang));
            }
        }
    }
}

fn is_listed(list: &[String], word: &str) -> bool {
    list.iter().any(|listed| listed == word)
}

fn file_name(program: &str) -> &str {
    program.rsplit('/').next().unwrap_or(program)
}

/// Splits a line such as `touch: cannot touch 'x'` or `OSError: …` into who complains and the complaint.
fn split_speaker(line: &str) -> Option<(&str, &str)> {
    let (speaker, complaint) = line.split_once(": ")?;
    // Z shell adds a line number to its name.
    let speaker = speaker.trim_end_matches(|c: char| c.is_ascii_digit() || c == ':');
    if speaker.contains([' ', ':']) {
        None
    } else {
        Some((file_name(speaker), complaint))
    }
}

fn names_path(complaint: &str) -> bool {
    complaint
        .split_whitespace()
        .any(|word| word.contains('/') || word.trim_end_matches(':').contains('.'))
}

/// As much of a shell command line as tells whether it can write.
#[derive(Default)]
struct ShellScript {
    programs: Vec<String>,
    /// It sends output to a file.
    redirects: bool,
}

impl ShellScript {
    fn parse(line: &str) -> Self {
        let commands = split_commands(line);
        if let [words] = &commands[..]
            && let [shell, flags, inner] = &words[..]
            && is_listed(&WORDS.shells, file_name(shell))
            && matches!(&**flags, "-c" | "-lc")
        {
            return Self::parse(inner);
        }
        let mut script = Self::default();
        for words in &commands {
            let program = words
                .iter()
                .find(|word| !word.contains('=') && !is_listed(&WORDS.prefixes, word));
            script
                .programs
                .extend(program.map(|program| file_name(program).to_owned()));
            script.redirects |= words
                .windows(2)
                .any(|pair| pair[0] == ">" && pair[1] != "/dev/null");
        }
        script
    }

    fn runs(&self, program: &str) -> bool {
        is_listed(&self.programs, program)
    }

    fn only_reads(&self) -> bool {
        let only_reads = |program: &String| {
            is_listed(&WORDS.readers, program) || is_listed(&WORDS.builtins, program)
        };
        !self.programs.is_empty() && self.programs.iter().all(only_reads)
    }

    fn shows_files(&self) -> bool {
        self.programs
            .iter()
            .any(|program| is_listed(&WORDS.readers, program))
    }
}

/// The simple commands of a line, each as its words without quotes. A redirection to a file is the word `>`.
fn split_commands(line: &str) -> Vec<Vec<String>> {
    let (mut commands, mut words, mut word) = (Vec::new(), Vec::new(), String::new());
    let mut quote = None;
    let mut chars = line.chars().chain(['\n']).peekable();
    while let Some(c) = chars.next() {
        match (quote, c) {
            (Some(open), _) if c == open => quote = None,
            (None | Some('"'), '\\') => word.extend(chars.next()),
            (None, '\'' | '"') => quote = Some(c),
            (None, ' ' | '\t' | '>' | '\n' | ';' | '|' | '&' | '(' | ')' | '`') => {
                if !word.is_empty() {
                    words.push(std::mem::take(&mut word));
                }
                if c == '>' {
                    chars.next_if_eq(&'>');
                    // `2>&1` opens no file.
                    if chars.next_if_eq(&'&').is_none() {
                        words.push(">".to_owned());
                    }
                } else if !matches!(c, ' ' | '\t') && !words.is_empty() {
                    commands.push(std::mem::take(&mut words));
                }
            }
            _ => word.push(c),
        }
    }
    commands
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
