//! Finds the lines in which a confined worker complains of a permission error.
//!
//! Landlock reports a denial to nobody. The worker only gets `EACCES`, so what it prints then is
//! the only trace.

use std::collections::VecDeque;
use std::mem;
use std::sync::LazyLock;

use regex::{Regex, RegexBuilder};
use serde_json::Value;

use super::SANDBOX_DATA;
use crate::base::ansi;
use crate::base::text::truncate_chars;
use crate::run::runners::OutputStream;

const MAX_COMPLAINTS: usize = 50;
const MAX_PARTIAL_LINE_BYTES: usize = 1 << 20;
/// Only this much of a line is searched for a path.
const MAX_COMPLAINT_CHARS: usize = 4000;

/// The patterns of `assets/sandbox.toml`, compiled.
struct DenialPatterns {
    denied: Vec<Regex>,
    not_of_a_file: Vec<Regex>,
    paths: Vec<Regex>,
}

static PATTERNS: LazyLock<DenialPatterns> = LazyLock::new(|| DenialPatterns {
    // All output is searched for these, so they are joined into one pattern.
    denied: compile_patterns(&[SANDBOX_DATA.denied.join("|")]),
    not_of_a_file: compile_patterns(&SANDBOX_DATA.not_of_a_file),
    paths: compile_patterns(&SANDBOX_DATA.paths),
});

#[derive(Clone, PartialEq)]
pub struct PermissionComplaint {
    /// The path as the worker has written it.
    pub path: Option<String>,
    /// Whether the line is known to be an error. Otherwise it may be an answer that mentions one.
    pub is_error: bool,
}

/// Keeps the latest complaints in output that arrives in pieces.
#[derive(Default)]
pub struct PermissionErrorScanner {
    partial_stdout_line: Vec<u8>,
    partial_stderr_line: Vec<u8>,
    complaints: VecDeque<PermissionComplaint>,
}

impl PermissionErrorScanner {
    pub fn scan_output(&mut self, stream: OutputStream, bytes: &[u8]) {
        let partial_line = match stream {
            OutputStream::Stdout => &mut self.partial_stdout_line,
            OutputStream::Stderr => &mut self.partial_stderr_line,
        };
        let Some(last_newline) = memchr::memrchr(b'\n', bytes) else {
            if partial_line.len() < MAX_PARTIAL_LINE_BYTES {
                partial_line.extend_from_slice(bytes);
            }
            return;
        };
        let mut whole_lines = mem::replace(partial_line, bytes[last_newline + 1..].to_vec());
        whole_lines.extend_from_slice(&bytes[..last_newline]);

        let text = String::from_utf8_lossy(&whole_lines);
        match stream {
            OutputStream::Stdout => self.scan_stdout(&text),
            OutputStream::Stderr => self.scan_text(&text, true),
        }
    }

    /// A line of standard output is either a JSON event or plain text, which may be the answer.
    fn scan_stdout(&mut self, text: &str) {
        for line in denial_lines(text) {
            match serde_json::from_str::<Value>(line) {
                Ok(event) if event["type"].is_string() => {
                    for output in failed_tool_outputs(&event) {
                        self.scan_text(output, true);
                    }
                }
                _ => self.scan_text(line, false),
            }
        }
    }

    /// Scans the log's lines about failed steps. Hermes reports its tools' errors only there.
    pub fn scan_log(&mut self, log: &str) {
        for line in denial_lines(log).filter(|line| line.starts_with("! ")) {
            self.scan_text(line, true);
        }
    }

    /// `is_error` becomes the [`PermissionComplaint::is_error`] of each complaint in `text`.
    pub fn scan_text(&mut self, text: &str, is_error: bool) {
        for line in denial_lines(text) {
            let line = ansi::strip_colour_codes(&truncate_chars(line, MAX_COMPLAINT_CHARS));
            if matches_any(&PATTERNS.not_of_a_file, &line) {
                continue;
            }
            let complaint = PermissionComplaint {
                path: path_in(&line),
                is_error,
            };
            self.complaints.retain(|earlier| *earlier != complaint);
            self.complaints.push_front(complaint);
            self.complaints.truncate(MAX_COMPLAINTS);
        }
    }

    /// Returns the complaints, the latest first.
    pub fn finish(mut self) -> Vec<PermissionComplaint> {
        // The last line of each stream may lack its line end.
        self.scan_output(OutputStream::Stdout, b"\n");
        self.scan_output(OutputStream::Stderr, b"\n");
        self.complaints.into()
    }
}

fn compile_patterns(patterns: &[String]) -> Vec<Regex> {
    let compile = |pattern: &String| RegexBuilder::new(pattern).case_insensitive(true).build();
    patterns.iter().flat_map(compile).collect()
}

fn matches_any(patterns: &[Regex], text: &str) -> bool {
    patterns.iter().any(|pattern| pattern.is_match(text))
}

fn denial_lines(text: &str) -> impl Iterator<Item = &str> {
    // Most output has no denial, and one search of the whole is faster than one for each line.
    let text = if matches_any(&PATTERNS.denied, text) {
        text
    } else {
        ""
    };
    text.lines()
        .filter(|line| matches_any(&PATTERNS.denied, line))
}

fn path_in(line: &str) -> Option<String> {
    let path = PATTERNS
        .paths
        .iter()
        .find_map(|pattern| pattern.captures(line)?.get(1))?;
    Some(path.as_str().to_owned())
}

/// Returns what failed tools have printed, according to one event of Claude Code's or Codex's. The
/// model's own words are left out.
fn failed_tool_outputs(event: &Value) -> Vec<&str> {
    let mut outputs = Vec::new();
    // Claude Code gives a tool's result as one text or as a list of parts.
    for result in event["message"]["content"].as_array().into_iter().flatten() {
        if result["is_error"] != true {
            continue;
        }
        match &result["content"] {
            Value::String(text) => outputs.push(text.as_str()),
            Value::Array(parts) => {
                outputs.extend(parts.iter().filter_map(|part| part["text"].as_str()));
            }
            _ => {}
        }
    }
    // Codex gives it in the item of the command.
    if event["item"]["status"] == "failed"
        && let Some(output) = event["item"]["aggregated_output"].as_str()
    {
        outputs.push(output);
    }
    outputs
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::base::property_tests::seeded_proptest_config;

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
        #![proptest_config(seeded_proptest_config())]

        #[test]
        fn a_complaint_is_found_wherever_the_output_is_cut(
            before in "([a한]{0,5}\n){0,3}",
            size in 1..20usize,
        ) {
            let mut scanner = PermissionErrorScanner::default();
            let text = before
                + "git@host.test: Permission denied (publickey).\ntee: /한/x: Permission denied";
            for piece in text.as_bytes().chunks(size) {
                scanner.scan_output(OutputStream::Stderr, piece);
            }
            let paths: Vec<_> =
                scanner.finish().into_iter().map(|complaint| complaint.path).collect();
            prop_assert_eq!(paths, [Some("/한/x".to_owned())]);
        }
    }
}
