//! Who wrote which lines of a file that people share with agents or with Sophie: the journal, the facts, a context
//! pack's copy of those, and a reworked request.
//!
//! Lines that no person wrote are left blank, so that the others keep their numbers and can still be cited.

use std::collections::HashMap;
use std::path::PathBuf;

use serde_json::Value;

use crate::base::id::RequestId;
use crate::base::phrase::{Lang, Phrase, say};
use crate::workspace::config::Config;
use crate::workspace::layout::FACTS_FILE;

/// In a context pack's copy, each passage follows a comment that opens like this and names its file.
pub const PASSAGE_COMMENT_PREFIX: &str = "<!-- ";
/// The comment above a lesson has this before the name of its file. Only a person can write a lesson.
pub const LESSON_COMMENT_PREFIX: &str = "lesson in ";
/// The name under which a worker writes if its agent is not known.
const UNKNOWN_AGENT: &str = "agent";
const ENTRY_MARK: &str = "## ";

pub fn is_agent_name(config: &Config, name: &str) -> bool {
    name == UNKNOWN_AGENT
        || config.registry.agent(name).is_some()
        || config.roster.project(name).is_some()
}

/// The entries that people wrote, and those about work that a person has approved.
pub fn trusted_journal_text(text: &str, is_approved: &dyn Fn(&RequestId) -> bool) -> String {
    let entries = split_before(text, ENTRY_MARK).into_iter();
    entries
        .map(|entry| {
            if is_vouched_for(entry, is_approved) {
                entry.to_owned()
            } else {
                blank(entry)
            }
        })
        .collect()
}

/// The lessons, the facts that people set, and the entries that [`trusted_journal_text`] keeps.
pub fn trusted_pack_copy_text(
    text: &str,
    is_approved: &dyn Fn(&RequestId) -> bool,
    is_agent: &dyn Fn(&str) -> bool,
) -> String {
    let mut kept = String::new();
    for passage in split_before(text, PASSAGE_COMMENT_PREFIX) {
        let (comment, body) =
            passage.split_at(passage.find('\n').map_or(passage.len(), |end| end + 1));
        let origin = comment.trim_start_matches(PASSAGE_COMMENT_PREFIX);
        kept += comment;
        if origin.starts_with(FACTS_FILE) {
            for fact in body.split_inclusive('\n') {
                kept += &if setter(fact).is_some_and(is_agent) {
                    blank(fact)
                } else {
                    fact.to_owned()
                };
            }
        } else if origin.starts_with(LESSON_COMMENT_PREFIX)
            || (body.starts_with(ENTRY_MARK) && is_vouched_for(body, is_approved))
        {
            kept += body;
        } else {
            kept += &blank(body);
        }
    }
    kept
}

/// The names of those who have set a fact of `state.json`.
pub fn fact_authors(text: &str) -> Vec<String> {
    let Ok(Value::Object(facts)) = serde_json::from_str(text) else {
        return Vec::new();
    };
    facts
        .values()
        .filter_map(|fact| Some(fact.get("updated_by")?.as_str()?.to_owned()))
        .collect()
}

/// A bare request, without the failed claims and the worker's questions that each rework has added to it.
pub fn human_request_text(text: &str) -> String {
    let labels = [say!("rework.failed_claims"), say!("rework.remains")]
        .map(|label| in_each_language(&label));
    let complaints = GateFeedbackMatcher::new();
    let (mut kept, mut in_list) = (String::new(), false);
    for line in text.split_inclusive('\n') {
        let quote = line.strip_prefix('>');
        if quote.is_none() && !line.trim().is_empty() {
            in_list = labels.iter().flatten().any(|label| label == line.trim());
        }
        kept += &if in_list || quote.is_some_and(|quote| complaints.matches_line(quote)) {
            blank(line)
        } else {
            line.into()
        };
    }
    kept
}

/// A decision's note, without the gate's complaints that the console puts in the box for a rework.
pub fn human_note_text(note: &str) -> String {
    let complaints = GateFeedbackMatcher::new();
    note.lines()
        .filter(|line| !complaints.matches_line(line))
        .collect::<Vec<_>>()
        .join("\n")
}

/// Each artifact that an entry lists, with the attempt that the entry is about.
pub fn artifacts_in_journal(text: &str) -> HashMap<PathBuf, RequestId> {
    let mut makers = HashMap::new();
    for entry in split_before(text, ENTRY_MARK) {
        if let Some(id) = request_of(entry) {
            makers.extend(field(entry, "Artifact").map(|path| (PathBuf::from(path), id.clone())));
        }
    }
    makers
}

/// Knows the lines of `Evidence::fixes` by how they open: with a quoted claim, or with the label of an advice.
struct GateFeedbackMatcher {
    openings: Vec<String>,
}

impl GateFeedbackMatcher {
    fn new() -> Self {
        let claim = in_each_language(&say!("mend.claim", text = ""))
            .map(|quotes| quotes.chars().take(1).collect());
        let advice = in_each_language(&say!("mend.all_above", fix = ""));
        Self {
            openings: claim.into_iter().chain(advice).collect(),
        }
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

fn is_vouched_for(entry: &str, is_approved: &dyn Fn(&RequestId) -> bool) -> bool {
    let is_agents = field(entry, "Agent").next().is_some() && field(entry, "By").next().is_none();
    match request_of(entry) {
        // Only the entry that Sophie writes for a step lists its response. A worker's own note was never approved.
        Some(id) if field(entry, "By").next().is_none() => {
            field(entry, "Artifact").any(|path| path.ends_with(&format!("{id}-response.md")))
                && is_approved(&id)
        }
        _ => !is_agents,
    }
}

fn request_of(entry: &str) -> Option<RequestId> {
    RequestId::new(field(entry, "Request").next()?).ok()
}

/// The values of the `- Label: value` lines right below an entry's heading.
fn field<'a>(entry: &'a str, label: &'a str) -> impl Iterator<Item = &'a str> {
    let fields = entry
        .lines()
        .skip(1)
        .skip_while(|line| line.is_empty())
        .map_while(|line| line.strip_prefix("- "));
    fields.filter_map(move |line| line.strip_prefix(label)?.strip_prefix(": "))
}

/// Who set a fact that is stated as `key = value (who, when)`.
fn setter(fact: &str) -> Option<&str> {
    fact.trim_end()
        .strip_suffix(')')?
        .rsplit_once(" (")?
        .1
        .split(", ")
        .next()
}

/// Cuts `text` before each line that opens with `mark`. The parts add up to the text.
fn split_before<'a>(text: &'a str, mark: &str) -> Vec<&'a str> {
    let (mut parts, mut start) = (Vec::new(), 0);
    for (line_end, _) in text.match_indices(&format!("\n{mark}")) {
        parts.push(&text[start..=line_end]);
        start = line_end + 1;
    }
    parts.push(&text[start..]);
    parts
}

/// As many empty lines as `text` ends.
fn blank(text: &str) -> String {
    "\n".repeat(text.matches('\n').count())
}
