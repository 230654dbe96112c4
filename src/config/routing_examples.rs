//! `routing-examples.txt`: requests that the operator has placed, one to a line.
//!
//! ```text
//! nora: something for our readers on note-taking
//! ```

use crate::base::text::to_nfc;

pub const EXAMPLES_FILE: &str = "routing-examples.txt";

#[derive(Clone, Debug, PartialEq)]
pub struct RoutingExample {
    /// An agent, a project or a route.
    pub target: String,
    pub request: String,
}

/// A line that starts with `#`, or that has no name before a colon, is a remark.
pub fn parse_examples(text: &str) -> Vec<RoutingExample> {
    let mut examples = Vec::new();
    for line in to_nfc(text).lines().map(str::trim) {
        if let Some((target, request)) = line.split_once([':', '：', '\t'])
            && !line.starts_with('#')
            && !request.trim().is_empty()
        {
            examples.push(RoutingExample {
                target: target.trim_start_matches(['-', '*']).trim().to_owned(),
                request: request.trim().to_owned(),
            });
        }
    }
    examples
}
