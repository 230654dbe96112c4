//! Reads and writes one journal entry: a dated heading, `Label: value` lines, and any Markdown.
//!
//! ```text
//! ## 2026-07-03 09:30
//! - Id: 3fa9c1d2
//! - Agent: scout
//! - Type: research
//!
//! Refunds take five days.
//! ```
//!
//! Sophie's own entries start with the `Id` line, and are read back exactly. Entries that people
//! wrote come in many forms, and are read leniently.

use jiff::Timestamp;
use jiff::civil::{Date, Time};

use super::local_datetime;
use super::sections::{ID_LINE_PREFIX, JournalSection};
use super::vocabulary::{JournalEntryKind, JournalField, has_lesson_signal};
use crate::base::digest::Digest;
use crate::base::path_mentions;
use crate::base::text::{escape_for_terminal_line, to_nfc};
use crate::document::header::line::{parse_key_value, parse_scalar};
use crate::workspace::config::Config;

/// What may stand between the parts of a title, besides ` - `.
const TITLE_SEPARATORS: [char; 10] = ['|', '·', '—', '–', '[', ']', '(', ')', ':', '/'];

#[derive(Clone, Debug, Default, PartialEq, serde::Serialize)]
pub struct JournalEntry {
    /// `None` under a heading that has no date. Such an entry is never archived.
    pub date: Option<Date>,
    pub agent: Option<String>,
    #[serde(rename = "type")]
    pub kind: Option<JournalEntryKind>,
    pub text: String,
    pub time: Option<Time>,
    pub id: Option<String>,
    /// The person who wrote the entry.
    pub by: Option<String>,
    pub route: Option<String>,
    pub project: Option<String>,
    pub request_id: Option<String>,
    pub artifacts: Vec<String>,
    /// Whether its request was confidential, which still holds once that is cleared away.
    #[serde(skip)]
    pub confidential: bool,
}

/// Who laid out an entry's Markdown.
#[derive(Clone, Copy, PartialEq)]
enum Layout {
    Sophie,
    Handwritten,
}

impl JournalEntry {
    /// Reads an entry. `config` has the names of the agents and projects that a title may mention.
    pub(super) fn from_section(section: &JournalSection, config: &Config) -> Self {
        let mut entry = Self {
            date: section.date,
            time: section.time,
            ..Self::default()
        };
        let prose = entry.read_body(section.body());
        entry.read_title(section.title, config);

        if entry.project.is_none()
            && let Some(agent) = &entry.agent
            && let Some(project) = config.roster.project(agent)
        {
            entry.project = Some(project.id.to_string());
        }

        let prose = prose.trim_start_matches('\n').trim_end();
        entry.text = if section.title.is_empty() {
            prose.into()
        } else {
            [section.title, prose].join("\n").trim_end().into()
        };
        entry
    }

    /// Takes the fields from the top of `body`, and returns all the rest of it.
    fn read_body(&mut self, body: &str) -> String {
        let mut rest = body.trim_start_matches('\n');
        let layout = if rest.starts_with(ID_LINE_PREFIX) {
            Layout::Sophie
        } else {
            Layout::Handwritten
        };

        let mut prose = String::new();
        while !rest.is_empty() {
            let (line, after) = rest.split_once('\n').unwrap_or((rest, ""));
            // People put blank lines, and labels of their own, between the fields that Sophie
            // knows.
            if let Some(pair) = parse_key_value(line) {
                if !self.read_field(pair.label, pair.value, layout) {
                    prose.push_str(line);
                    prose.push('\n');
                }
            } else if layout == Layout::Handwritten && line.trim().is_empty() {
                prose.push('\n');
            } else {
                break;
            }
            rest = after;
        }

        for line in rest.split_inclusive('\n') {
            prose.push_str(unescape(line));
        }
        prose
    }

    /// Sets the field that `label` names. Returns false if the line is to stay in the entry's text.
    /// Only the first line for a field counts, except for artifacts.
    fn read_field(&mut self, label: &str, value: &str, layout: Layout) -> bool {
        let Some(field) = JournalField::from_label(label) else {
            return false;
        };
        if value.is_empty() {
            return false;
        }

        let slot = match field {
            JournalField::Artifact if layout == Layout::Sophie => {
                self.artifacts.push(value.to_owned());
                return true;
            }
            // A person's line may say more than the paths, so it stays in the text as well.
            JournalField::Artifact => {
                self.artifacts.extend(path_mentions::mentioned_paths(value));
                return false;
            }
            JournalField::Type if self.kind.is_none() => {
                self.kind = Some(JournalEntryKind::new(&field_text(value, layout)));
                return true;
            }
            JournalField::Confidential if layout == Layout::Sophie => {
                self.confidential = true;
                return true;
            }
            JournalField::Id => &mut self.id,
            JournalField::Agent => &mut self.agent,
            JournalField::By => &mut self.by,
            JournalField::Route => &mut self.route,
            JournalField::Project => &mut self.project,
            JournalField::Request if layout == Layout::Sophie => &mut self.request_id,
            JournalField::Request | JournalField::Type | JournalField::Confidential => {
                return false;
            }
        };
        if slot.is_some() {
            return false;
        }
        *slot = Some(field_text(value, layout));
        true
    }

    /// Takes the agent and the type from a title such as `scout | research`, if no field gave them.
    fn read_title(&mut self, title: &str, config: &Config) {
        let parts = title
            .split(TITLE_SEPARATORS)
            .flat_map(|part| part.split(" - "))
            .map(|part| part.trim_matches([' ', '*', '`', '@']))
            .filter(|part| !part.is_empty());
        for part in parts {
            if self.agent.is_none()
                && (config.registry.agent(part).is_some() || config.roster.project(part).is_some())
            {
                self.agent = Some(part.to_owned());
            }
            if self.kind.is_none() {
                self.kind = JournalEntryKind::parse_known(part);
            }
        }
    }

    /// Dates the entry to the minute, and gives it an id. The same `identity` gives the same id,
    /// which the journal takes only once.
    pub(in crate::memory) fn stamp(&mut self, at: Timestamp, identity: &str) {
        let at = local_datetime(at);
        self.id = Some(Digest::from_content(identity).short().to_owned());
        self.date = Some(at.date());
        self.time = Time::new(at.hour(), at.minute(), 0, 0).ok();
    }

    /// Writes the entry so that no text can end it early, or pass for a field or another entry.
    pub fn to_markdown(&self) -> String {
        let mut markdown = format!("## {}", self.date.unwrap_or_default());
        if let Some(time) = self.time {
            markdown += &time.strftime(" %H:%M").to_string();
        }
        for (label, value) in self.fields() {
            markdown += &format!("\n- {label}: {}", escape_for_terminal_line(value));
        }
        markdown.push('\n');

        for line in self.text.lines() {
            markdown.push('\n');
            if needs_escape(line) {
                markdown.push('\\');
            }
            markdown.push_str(line);
        }
        markdown + "\n"
    }

    /// Returns the label and value of each field that is set, in the order in which they are
    /// written.
    fn fields(&self) -> impl Iterator<Item = (&str, &str)> {
        let single = [
            ("Id", self.id.as_deref()),
            ("Agent", self.agent.as_deref()),
            ("By", self.by.as_deref()),
            ("Type", self.kind.as_ref().map(JournalEntryKind::name)),
            ("Route", self.route.as_deref()),
            ("Project", self.project.as_deref()),
            ("Request", self.request_id.as_deref()),
            ("Confidential", self.confidential.then_some("yes")),
        ];
        let artifacts = self.artifacts.iter().map(|path| ("Artifact", &**path));
        single
            .into_iter()
            .filter_map(|(label, value)| Some((label, value?)))
            .chain(artifacts)
    }

    /// Returns the texts in which keywords are looked for. Labels and the folders of paths are left
    /// out, because nearly every entry has the same ones.
    pub fn searchable_texts(&self) -> impl Iterator<Item = &str> {
        let values = self
            .fields()
            .map(|(_, value)| value.rsplit('/').next().unwrap_or(value));
        std::iter::once(self.text.as_str()).chain(values)
    }

    /// Returns the agent, or else the person who wrote the entry.
    pub fn author(&self) -> Option<&str> {
        self.agent.as_deref().or(self.by.as_deref())
    }

    /// Returns whether an old entry is archived rather than pruned. An entry with no type is kept,
    /// since there is nothing to judge it by.
    pub(super) fn is_worth_keeping(&self) -> bool {
        match &self.kind {
            Some(kind) => kind.is_always_kept() || has_lesson_signal(&self.text),
            None => true,
        }
    }
}

/// Returns a field's value. A handwritten one loses the quotes and marks around it.
fn field_text(value: &str, layout: Layout) -> String {
    match layout {
        Layout::Sophie => to_nfc(value).into_owned(),
        Layout::Handwritten => to_nfc(&parse_scalar(value, false)).into_owned(),
    }
}

/// Returns whether a line of text could pass for a heading or an `Id` line, once any backslashes
/// before it are removed. Such a line is written with one more backslash, as Markdown does.
fn needs_escape(line: &str) -> bool {
    let bare = line.trim_start_matches('\\');
    bare.starts_with('#') || bare.starts_with(ID_LINE_PREFIX)
}

fn unescape(line: &str) -> &str {
    match line.strip_prefix('\\') {
        Some(unescaped) if needs_escape(line) => unescaped,
        _ => line,
    }
}
