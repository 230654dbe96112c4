//! One entry: a dated heading, the `Label: value` lines under it, and any Markdown.

use jiff::civil::{Date, Time};

use super::sections::{ID_LINE_PREFIX, JournalSection};
use super::words::{JournalEntryKind, JournalField, has_lesson_signal};
use crate::base::path_mentions;
use crate::base::text::{escape_for_terminal_line, to_nfc};
use crate::document::header::line;
use crate::workspace::config::Config;

#[derive(Clone, Debug, Default, PartialEq, serde::Serialize)]
pub struct JournalEntry {
    /// None under a heading that has no date. Such an entry is never archived.
    pub date: Option<Date>,
    pub agent: Option<String>,
    #[serde(rename = "type")]
    pub kind: Option<JournalEntryKind>,
    pub text: String,
    pub time: Option<Time>,
    pub id: Option<String>,
    /// The person who wrote it.
    pub by: Option<String>,
    pub route: Option<String>,
    pub project: Option<String>,
    pub request_id: Option<String>,
    pub artifacts: Vec<String>,
}

impl JournalEntry {
    /// `config` knows the names by which a heading such as `2026-04-01 | scout | research` is understood.
    pub fn from_section(section: &JournalSection, config: &Config) -> Self {
        let mut entry = Self {
            date: section.date,
            time: section.time,
            ..Self::default()
        };
        let below = if section.heading_level == 0 {
            section.raw
        } else {
            section.raw.split_once('\n').unwrap_or_default().1
        };
        let (mut rest, mut prose) = (below.trim_start_matches('\n'), String::new());
        let own = rest.starts_with(ID_LINE_PREFIX);
        while let Some((line, after)) = rest
            .split_once('\n')
            .or(Some((rest, "")))
            .filter(|_| !rest.is_empty())
        {
            match line::parse_key_value(line) {
                Some(pair) if entry.try_set_field(pair.label, pair.value, own) => {}
                // People put blank lines, and labels of their own, between the ones that Sophie knows.
                Some(_) => prose.extend([line, "\n"]),
                None if !own && line.trim().is_empty() => prose.push('\n'),
                None => break,
            }
            rest = after;
        }
        let parts = section
            .title
            .split(['|', '·', '—', '–', '[', ']', '(', ')', ':', '/'])
            .flat_map(|at| at.split(" - "));
        for part in parts
            .map(|part| part.trim_matches([' ', '*', '`', '@']))
            .filter(|part| !part.is_empty())
        {
            let known =
                config.registry.agent(part).is_some() || config.roster.project(part).is_some();
            entry.agent = entry.agent.or_else(|| known.then(|| part.to_owned()));
            entry.kind = entry.kind.or_else(|| JournalEntryKind::parse_known(part));
        }
        let of_agent = || Some(config.roster.project(entry.agent.as_ref()?)?.id.to_string());
        entry.project = entry.project.clone().or_else(of_agent);
        prose.extend(rest.split_inclusive('\n').map(|line| {
            line.strip_prefix('\\')
                .filter(|_| is_escaped(line))
                .unwrap_or(line)
        }));
        let prose = prose.trim_start_matches('\n').trim_end();
        entry.text = if section.title.is_empty() {
            prose.into()
        } else {
            [section.title, prose].join("\n").trim_end().into()
        };
        entry
    }

    /// Whether the line is a field. The first of its name counts, except for artifacts.
    fn try_set_field(&mut self, label: &str, value: &str, own: bool) -> bool {
        let plain = || {
            to_nfc(&if own {
                value.to_owned()
            } else {
                line::parse_scalar(value, false)
            })
            .into_owned()
        };
        let slot = match JournalField::from_label(label).filter(|_| !value.is_empty()) {
            Some(JournalField::Artifact) => {
                let paths = if own {
                    vec![value.to_owned()]
                } else {
                    path_mentions::mentioned_paths(value)
                };
                self.artifacts.extend(paths);
                return own;
            }
            Some(JournalField::Type) if self.kind.is_none() => {
                self.kind = Some(JournalEntryKind::new(&plain()));
                return true;
            }
            Some(JournalField::Id) => &mut self.id,
            Some(JournalField::Agent) => &mut self.agent,
            Some(JournalField::By) => &mut self.by,
            Some(JournalField::Route) => &mut self.route,
            Some(JournalField::Project) => &mut self.project,
            Some(JournalField::Request) if own => &mut self.request_id,
            _ => return false,
        };
        slot.is_none() && slot.replace(plain()).is_none()
    }

    /// No text can end the entry early, or pass for a field or for another entry.
    pub fn to_markdown(&self) -> String {
        let mut out = format!("## {}", self.date.unwrap_or_default());
        out.extend(self.time.map(|time| time.strftime(" %H:%M").to_string()));
        for (label, value) in self.fields() {
            out += &format!("\n- {label}: {}", escape_for_terminal_line(value));
        }
        out.push('\n');
        for line in self.text.lines() {
            out.extend(["\n", if is_escaped(line) { "\\" } else { "" }, line]);
        }
        out + "\n"
    }

    fn fields(&self) -> impl Iterator<Item = (&str, &str)> {
        let single = [
            ("Id", self.id.as_deref()),
            ("Agent", self.agent.as_deref()),
            ("By", self.by.as_deref()),
            ("Type", self.kind.as_ref().map(JournalEntryKind::name)),
            ("Route", self.route.as_deref()),
            ("Project", self.project.as_deref()),
            ("Request", self.request_id.as_deref()),
        ];
        let artifacts = self
            .artifacts
            .iter()
            .map(|path| ("Artifact", path.as_str()));
        single
            .into_iter()
            .filter_map(|(label, value)| Some((label, value?)))
            .chain(artifacts)
    }

    /// What a keyword may be found in. Every entry has the labels, and all artifacts much the same folders.
    pub fn searchable_texts(&self) -> impl Iterator<Item = &str> {
        let values = self
            .fields()
            .map(|(_, value)| value.rsplit('/').next().unwrap_or(value));
        [self.text.as_str()].into_iter().chain(values)
    }

    /// The agent, or else the person.
    pub fn author(&self) -> Option<&str> {
        self.agent.as_deref().or(self.by.as_deref())
    }

    /// An entry that has no type is not judged.
    pub fn is_worth_keeping(&self) -> bool {
        self.kind
            .as_ref()
            .is_none_or(JournalEntryKind::is_always_kept)
            || has_lesson_signal(&self.text)
    }
}

/// Whether a line is written with one more backslash before it, as Markdown does.
fn is_escaped(line: &str) -> bool {
    let bare = line.trim_start_matches('\\');
    bare.starts_with('#') || bare.starts_with(ID_LINE_PREFIX)
}
