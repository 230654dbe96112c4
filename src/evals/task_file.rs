//! Parses a quality eval's `task.md`: a request, with a rubric and settings for the judge.

use super::scores::{DIMENSION_COUNT, is_same_name};
use crate::base::error::ParseError;
use crate::base::id::AgentName;
use crate::base::phrase::{Lang, say};
use crate::config::persona::{extract_frontmatter, frontmatter_value};
use crate::document::header::line;

#[derive(Debug, PartialEq)]
pub struct QualityEvalSpec {
    pub judge: Option<AgentName>,
    /// The names of the things to score, if the file gives them.
    pub dimensions: Option<Vec<String>>,
    /// The file without the rubric, which the agent must not see.
    pub request: String,
    pub rubric: String,
}

impl QualityEvalSpec {
    pub fn parse(text: &str) -> Result<Self, ParseError> {
        let frontmatter = extract_frontmatter(text);
        let dimensions = match frontmatter_value(&frontmatter, "dimensions") {
            Some(value) => Some(parse_dimensions(&value)?),
            None => None,
        };
        let judge = match frontmatter_value(&frontmatter, "judge") {
            Some(name) => Some(AgentName::new(&name)?),
            None => None,
        };
        let (request, rubric) = split_off_rubric(text);
        Ok(Self {
            judge,
            dimensions,
            request,
            rubric,
        })
    }
}

/// Reads `a, b, c, d`, or a YAML list, which arrives on one line as `- a - b - c - d`.
fn parse_dimensions(value: &str) -> Result<Vec<String>, ParseError> {
    let names = line::parse_list(&value.trim_start_matches("- ").replace(" - ", ", "));
    if names.len() != DIMENSION_COUNT {
        return Err(say!("problem.four_dimensions", n = names.len()).into());
    }
    Ok(names)
}

/// Returns the text without its rubric, and the rubric. The rubric is the section with that
/// heading, subsections included.
fn split_off_rubric(text: &str) -> (String, String) {
    let mut request = String::new();
    let mut rubric = String::new();
    // The level of the rubric's heading, while the lines are inside that section.
    let mut rubric_level = None;
    let mut is_in_code_block = false;
    for line in text.split_inclusive('\n') {
        let unindented = line.trim_start();
        if unindented.starts_with("```") || unindented.starts_with("~~~") {
            is_in_code_block = !is_in_code_block;
        }
        if !is_in_code_block && let Some(title) = line::heading_text(line.trim_end()) {
            let level = unindented.chars().take_while(|c| *c == '#').count();
            if rubric_level.is_some_and(|rubric_level| level <= rubric_level) {
                rubric_level = None;
            }
            if rubric_level.is_none() && is_rubric_title(title) {
                rubric_level = Some(level);
            }
        }
        if rubric_level.is_some() {
            rubric.push_str(line);
        } else {
            request.push_str(line);
        }
    }
    (request, rubric)
}

fn is_rubric_title(title: &str) -> bool {
    [Lang::En, Lang::Ko]
        .into_iter()
        .any(|lang| is_same_name(&say!("eval.rubric").text(lang), title))
}
