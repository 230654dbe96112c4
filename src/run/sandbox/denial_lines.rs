//! The lines in which a confined worker says that it was refused something.
//!
//! Landlock tells nobody of a denial. The worker only gets `EACCES`, and what it prints then is all that there is.

use std::collections::VecDeque;
use std::sync::LazyLock;

use regex::{Regex, RegexBuilder};
use serde_json::Value;

use super::SANDBOX_DATA;
use crate::base::ansi;
use crate::base::text::truncate_chars;
use crate::run::runners::OutputStream;

const MOST_KEPT: usize = 50;
const LONGEST_LINE: usize = 1 << 20;

struct DenialPatterns {
    denied: Vec<Regex>,
    not_of_a_file: Vec<Regex>,
    paths: Vec<Regex>,
}

static PATTERNS: LazyLock<DenialPatterns> = LazyLock::new(|| {
    let compile = |patterns: &[String]| {
        patterns
            .iter()
            .filter_map(|pattern| {
                RegexBuilder::new(pattern)
                    .case_insensitive(true)
                    .build()
                    .ok()
            })
            .collect()
    };
    DenialPatterns {
        denied: compile(&[SANDBOX_DATA.denied.join("|")]),
        not_of_a_file: compile(&SANDBOX_DATA.not_of_a_file),
        paths: compile(&SANDBOX_DATA.paths),
    }
});

#[derive(Clone, PartialEq)]
pub struct PermissionComplaint {
    /// As the worker has written it.
    pub path: Option<String>,
    /// It is an error's text. Otherwise it may be an answer that only speaks of one.
    pub is_error: bool,
}

/// Keeps the latest complaints of output that arrives in pieces.
#[derive(Default)]
pub struct PermissionErrorScanner {
    unfinished_out: Vec<u8>,
    unfinished_err: Vec<u8>,
    found: VecDeque<PermissionComplaint>,
}

impl PermissionErrorScanner {
    pub fn scan_output(&mut self, stream: OutputStream, bytes: &[u8]) {
        let unfinished = match stream {
            OutputStream::Stdout => &mut self.unfinished_out,
            OutputStream::Stderr => &mut self.unfinished_err,
        };
        let Some(end) = memchr::memrchr(b'\n', bytes) else {
            if unfinished.len() < LONGEST_LINE {
                unfinished.extend_from_slice(bytes);
            }
            return;
        };
        let mut lines = std::mem::replace(unfinished, bytes[end + 1..].to_vec());
        lines.extend_from_slice(&bytes[..end]);
        let lines = String::from_utf8_lossy(&lines);
        if stream == OutputStream::Stderr {
            return self.scan_text(&lines, true);
        }
        for line in denials_in(&lines) {
            match serde_json::from_str::<Value>(line) {
                Ok(event) if event["type"].is_string() => tool_failures(&event)
                    .into_iter()
                    .for_each(|text| self.scan_text(text, true)),
                _ => self.scan_text(line, false),
            }
        }
    }

    /// Takes the lines of the log that tell of a step that has failed. Hermes reports its tools' errors only there.
    pub fn scan_log(&mut self, log: &str) {
        for line in denials_in(log).filter(|line| line.starts_with("! ")) {
            self.scan_text(line, true);
        }
    }

    pub fn scan_text(&mut self, text: &str, is_error: bool) {
        for line in denials_in(text) {
            let line = ansi::strip_colour_codes(&truncate_chars(line, 4000));
            if PATTERNS
                .not_of_a_file
                .iter()
                .any(|pattern| pattern.is_match(&line))
            {
                continue;
            }
            let complaint = PermissionComplaint {
                path: path_in(&line),
                is_error,
            };
            self.found.retain(|known| *known != complaint);
            self.found.push_front(complaint);
            self.found.truncate(MOST_KEPT);
        }
    }

    /// The latest comes first.
    pub fn finish(mut self) -> Vec<PermissionComplaint> {
        self.scan_output(OutputStream::Stdout, b"\n");
        self.scan_output(OutputStream::Stderr, b"\n");
        self.found.into()
    }
}

fn denials_in(text: &str) -> impl Iterator<Item = &str> {
    let is_denial = |text: &&str| PATTERNS.denied.iter().any(|pattern| pattern.is_match(text));
    // Most output has none, and is then not cut into lines.
    let text = if is_denial(&text) { text } else { "" };
    text.lines().filter(is_denial)
}

fn path_in(line: &str) -> Option<String> {
    PATTERNS
        .paths
        .iter()
        .find_map(|pattern| Some(pattern.captures(line)?.get(1)?.as_str().to_owned()))
}

/// What a failed tool has printed, in an event of Claude Code's or Codex's. The model's own words are left out.
fn tool_failures(event: &Value) -> Vec<&str> {
    let mut texts = Vec::new();
    for result in event["message"]["content"].as_array().into_iter().flatten() {
        if result["is_error"] == true {
            let parts = result["content"]
                .as_array()
                .into_iter()
                .flatten()
                .map(|part| &part["text"]);
            texts.extend(parts.chain([&result["content"]]).filter_map(Value::as_str));
        }
    }
    if event["item"]["status"] == "failed" {
        texts.extend(event["item"]["aggregated_output"].as_str());
    }
    texts
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn every_pattern_is_valid() {
        let counts = [
            PATTERNS.denied.len(),
            PATTERNS.not_of_a_file.len(),
            PATTERNS.paths.len(),
        ];
        assert_eq!(
            counts,
            [
                1,
                SANDBOX_DATA.not_of_a_file.len(),
                SANDBOX_DATA.paths.len()
            ]
        );
    }

    #[test]
    fn the_path_is_found_in_the_words_of_each_language() {
        for line in [
            "/ops/worker.sh: 2: cannot create /my data/x: Permission denied",
            "/ops/worker.sh: line 2: /my data/x: Permission denied",
            "mkdir: cannot create directory ‘/my data/x’: Permission denied",
            "mv: cannot move 'a' to '/my data/x': Permission denied",
            "PermissionError: [Errno 13] Permission denied: '/my data/x'",
            "PermissionError: [Errno 13] Permission denied: 'a' -> '/my data/x'",
            "Error: EACCES: permission denied, open '/my data/x'",
            "a.rb:1: Permission denied @ rb_sysopen - /my data/x (Errno::EACCES)",
            "open /my data/x: permission denied",
            "java.io.FileNotFoundException: /my data/x (Permission denied)",
            "error: could not lock config file /my data/x: Permission denied",
            "touch: '/my data/x': 허가 거부",
        ] {
            assert_eq!(path_in(line).as_deref(), Some("/my data/x"), "{line}");
        }
        assert_eq!(path_in("Error: Permission denied (os error 13)"), None);
    }

    proptest! {
        #![proptest_config(crate::base::property_tests::seeded_proptest_config())]

        #[test]
        fn a_complaint_is_found_wherever_the_output_is_cut(before in "([a한]{0,5}\n){0,3}", size in 1..20usize) {
            let mut complaints = PermissionErrorScanner::default();
            let text = before + "git@host.test: Permission denied (publickey).\ntee: /한/x: Permission denied";
            text.as_bytes().chunks(size).for_each(|piece| complaints.scan_output(OutputStream::Stderr, piece));
            let paths: Vec<_> = complaints.finish().into_iter().map(|complaint| complaint.path).collect();
            prop_assert_eq!(paths, [Some("/한/x".to_owned())]);
        }
    }
}
