//! Tells which lines a person wrote, in the files that people share with agents or with Sophie: the
//! journal, the facts, a context pack's copy of those, and a reworked request.
//!
//! Only a person's lines count as evidence. The other lines are made blank and not removed, so that
//! the rest keep their numbers and can still be cited.

use std::collections::HashMap;
use std::path::PathBuf;

use serde_json::Value;

use crate::base::id::RequestId;
use crate::base::phrase::{Lang, Phrase, say};
use crate::workspace::config::Config;
use crate::workspace::layout::FACTS_FILE;

/// In a context pack's copy, each passage follows a comment that opens like this and names the
/// passage's file.
pub const PASSAGE_COMMENT_PREFIX: &str = "<!-- ";
/// The comment above a lesson has this before the name of its file.
/// Only a person can write a lesson.
pub const LESSON_COMMENT_PREFIX: &str = "lesson in ";
/// The name under which a worker writes if its agent is not known.
const UNKNOWN_AGENT: &str = "agent";
/// Each entry of the journal opens with a heading of this level.
const ENTRY_HEADING_PREFIX: &str = "## ";

/// Whether the author of a fact or an entry is an agent, and not a person.
pub fn is_agent_name(config: &Config, name: &str) -> bool {
    name == UNKNOWN_AGENT
        || config.registry.agent(name).is_some()
        || config.roster.project(name).is_some()
}

/// Keeps the entries that people wrote, and those about work that a person has approved.
pub fn trusted_journal_text(text: &str, is_approved: &dyn Fn(&RequestId) -> bool) -> String {
    let mut trusted = String::new();
    for entry in split_before(text, ENTRY_HEADING_PREFIX) {
        if is_trusted_entry(entry, is_approved) {
            trusted += entry;
        } else {
            trusted += &blank_lines(entry);
        }
    }
    trusted
}

/// Keeps the lessons, the facts that people set, and the entries that [`trusted_journal_text`]
/// keeps.
pub fn trusted_pack_copy_text(
    text: &str,
    is_approved: &dyn Fn(&RequestId) -> bool,
    is_agent: &dyn Fn(&str) -> bool,
) -> String {
    let mut trusted = String::new();
    for passage in split_before(text, PASSAGE_COMMENT_PREFIX) {
        let comment_end = passage.find('\n').map_or(passage.len(), |at| at + 1);
        let (comment, body) = passage.split_at(comment_end);
        let origin = comment.trim_start_matches(PASSAGE_COMMENT_PREFIX);

        trusted += comment;
        if origin.starts_with(FACTS_FILE) {
            trusted += &trusted_facts_text(body, is_agent);
        } else if origin.starts_with(LESSON_COMMENT_PREFIX)
            || (body.starts_with(ENTRY_HEADING_PREFIX) && is_trusted_entry(body, is_approved))
        {
            trusted += body;
        } else {
            trusted += &blank_lines(body);
        }
    }
    trusted
}

/// Blanks each fact that an agent set. `text` has one fact on each line.
fn trusted_facts_text(text: &str, is_agent: &dyn Fn(&str) -> bool) -> String {
    let mut trusted = String::new();
    for fact in text.split_inclusive('\n') {
        if author_of_fact_line(fact).is_some_and(is_agent) {
            trusted += &blank_lines(fact);
        } else {
            trusted += fact;
        }
    }
    trusted
}

/// Returns the names of those who have set a fact. `text` is the workspace's `state.json`.
pub fn fact_authors(text: &str) -> Vec<String> {
    let Ok(Value::Object(facts)) = serde_json::from_str(text) else {
        return Vec::new();
    };
    facts
        .values()
        .filter_map(|fact| fact.get("updated_by")?.as_str())
        .map(str::to_owned)
        .collect()
}

/// Blanks the failed claims and the worker's questions that each rework has added to a bare
/// request.
pub fn human_request_text(text: &str) -> String {
    let list_labels = [
        in_each_language(&say!("rework.failed_claims")),
        in_each_language(&say!("rework.remains")),
    ]
    .concat();
    let gate_feedback = GateFeedbackMatcher::new();

    let mut human = String::new();
    // An added list is a label and the quoted lines below it. The next line of plain text ends it.
    let mut is_in_added_list = false;
    for line in text.split_inclusive('\n') {
        let quote = line.strip_prefix('>');
        if quote.is_none() && !line.trim().is_empty() {
            is_in_added_list = list_labels.iter().any(|label| label == line.trim());
        }
        if is_in_added_list || quote.is_some_and(|quote| gate_feedback.matches_line(quote)) {
            human += &blank_lines(line);
        } else {
            human += line;
        }
    }
    human
}

/// Removes from a decision's note the gate's feedback, which the console fills in for a rework.
pub fn human_note_text(note: &str) -> String {
    let gate_feedback = GateFeedbackMatcher::new();
    let human_lines: Vec<&str> = note
        .lines()
        .filter(|line| !gate_feedback.matches_line(line))
        .collect();
    human_lines.join("\n")
}

/// Removes from a decision's note the claims and the source words that the gate's feedback quotes,
/// each with its place in brackets. Words that a person has added to such a line stay.
pub fn note_without_quoted_claims(note: &str) -> String {
    let gate_feedback = GateFeedbackMatcher::new();
    let mut lines = Vec::new();
    for line in note.lines() {
        // A line that is nothing but a quotation is the person's own.
        if !gate_feedback.matches_line(line) || line.trim_end().ends_with('”') {
            lines.push(line.to_owned());
            continue;
        }
        let mut kept = String::new();
        let mut rest = line;
        while let Some((before, quoted)) = rest.split_once('“')
            && let Some((_, after)) = quoted.split_once('”')
        {
            kept += before;
            rest = match after
                .trim_start()
                .strip_prefix('(')
                .and_then(|place| place.split_once(')'))
            {
                Some((_, after_place)) => after_place,
                None => after,
            };
        }
        lines.push(kept + rest);
    }
    lines.join("\n")
}

/// Maps each artifact that an entry of the journal lists to the attempt that the entry is about.
pub fn artifacts_in_journal(text: &str) -> HashMap<PathBuf, RequestId> {
    let mut attempts_by_artifact = HashMap::new();
    for entry in split_before(text, ENTRY_HEADING_PREFIX) {
        let Some(id) = request_of_entry(entry) else {
            continue;
        };
        for path in field_values(entry, "Artifact") {
            attempts_by_artifact.insert(PathBuf::from(path), id.clone());
        }
    }
    attempts_by_artifact
}

/// Recognises the lines that `task/fixes.rs` writes by how they open: with the quotation mark
/// before a claim, or with the label of a piece of advice.
struct GateFeedbackMatcher {
    openings: Vec<String>,
}

impl GateFeedbackMatcher {
    fn new() -> Self {
        let mut openings = Vec::new();
        for empty_claim in in_each_language(&say!("mend.claim", text = "")) {
            let opening_quote = empty_claim.chars().take(1).collect();
            openings.push(opening_quote);
        }
        openings.extend(in_each_language(&say!("mend.all_above", fix = "")));
        Self { openings }
    }

    fn matches_line(&self, line: &str) -> bool {
        self.openings
            .iter()
            .any(|opening| line.trim_start().starts_with(opening))
    }
}

fn in_each_language(phrase: &Phrase) -> [String; 2] {
    [Lang::En, Lang::Ko].map(|lang| phrase.text(lang))
}

/// Whether a person wrote the journal's entry, or has approved the work that it is about.
fn is_trusted_entry(entry: &str, is_approved: &dyn Fn(&RequestId) -> bool) -> bool {
    if has_field(entry, "By") {
        return true;
    }
    let Some(id) = request_of_entry(entry) else {
        return !has_field(entry, "Agent");
    };
    // Only the entry that Sophie writes for a step lists its response. A worker's own note was
    // never approved.
    let response_name = format!("{id}-response.md");
    field_values(entry, "Artifact").any(|path| path.ends_with(&response_name)) && is_approved(&id)
}

fn request_of_entry(entry: &str) -> Option<RequestId> {
    RequestId::new(field_values(entry, "Request").next()?).ok()
}

fn has_field(entry: &str, label: &str) -> bool {
    field_values(entry, label).next().is_some()
}

/// Returns the values of the `- Label: value` lines right below an entry's heading.
fn field_values<'a>(entry: &'a str, label: &'a str) -> impl Iterator<Item = &'a str> {
    let fields = entry
        .lines()
        .skip(1)
        .skip_while(|line| line.is_empty())
        .map_while(|line| line.strip_prefix("- "));
    fields.filter_map(move |field| field.strip_prefix(label)?.strip_prefix(": "))
}

/// Returns `who` for a fact that is stated as `key = value (who, when)`.
fn author_of_fact_line(fact: &str) -> Option<&str> {
    let (_, who_and_when) = fact.trim_end().strip_suffix(')')?.rsplit_once(" (")?;
    who_and_when.split(", ").next()
}

/// Cuts `text` before each line that opens with `prefix`. The parts add up to the text.
fn split_before<'a>(text: &'a str, prefix: &str) -> Vec<&'a str> {
    let mut parts = Vec::new();
    let mut start = 0;
    for (line_end, _) in text.match_indices(&format!("\n{prefix}")) {
        parts.push(&text[start..=line_end]);
        start = line_end + 1;
    }
    parts.push(&text[start..]);
    parts
}

/// Returns only the line breaks of `text`.
fn blank_lines(text: &str) -> String {
    "\n".repeat(text.matches('\n').count())
}
