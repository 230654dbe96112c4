//! `journal add`, `query`, `archive` and `restore`.

use jiff::civil::Date;
use serde_json::json;

use super::{blocks, given, heeded};
use crate::cli::args::{day, parsed};
use crate::cli::out::{Answer, Out};
use crate::memory::journal::{Entry, Filter, Kind, Placed};
use crate::model::error::{Error, Result};
use crate::model::id::AgentName;
use crate::model::json::merged;
use crate::model::phrase::{Phrase, say};
use crate::model::text::nfc;
use crate::ops::Ops;
use crate::ops::memory::{Note, Written, keywords};

#[derive(clap::Subcommand)]
pub enum Journal {
    /// Add an entry
    Add {
        /// Any Markdown, or - for standard input
        #[arg(allow_hyphen_values = true)]
        text: String,
        /// research, analysis, review, writing and planning are kept for good; any other word will do
        #[arg(long = "type", value_name = "T", value_parser = parsed(kind))]
        kind: Option<Kind>,
        /// The agent whose work it tells of
        #[arg(long, value_name = "A", value_parser = parsed(AgentName::new))]
        agent: Option<AgentName>,
        /// The day that it is about [default: today]
        #[arg(long, value_name = "D", value_parser = parsed(day))]
        date: Option<Date>,
        /// Keep it from the prompts of all other projects
        #[arg(long, value_name = "ID")]
        project: Option<String>,
        /// A file that it points at
        #[arg(long = "artifact", value_name = "PATH")]
        artifacts: Vec<String>,
    },
    /// Find entries, the newest first, in the archives too
    Query {
        #[command(flatten)]
        terms: Terms,
        /// Look among the entries that were pruned instead
        #[arg(long)]
        pruned: bool,
    },
    /// Move old entries to monthly archives, and prune those of no lasting use
    Archive,
    /// Move pruned entries to their archives: those that match, or else all
    Restore(Terms),
}

#[derive(clap::Args)]
pub struct Terms {
    /// Words that an entry must all have
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    keywords: Option<String>,
    /// From this day on: a date, or an age such as 7d
    #[arg(long, value_name = "D", value_parser = parsed(day))]
    since: Option<Date>,
    /// Up to and including this day
    #[arg(long, value_name = "D", value_parser = parsed(day))]
    until: Option<Date>,
    /// Of this type
    #[arg(long = "type", value_name = "T", value_parser = parsed(kind))]
    kind: Option<Kind>,
    /// By this agent or person
    #[arg(long, value_name = "A")]
    agent: Option<String>,
    /// The entry of this id
    #[arg(long)]
    id: Option<String>,
    /// The most entries to take
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
}

fn kind(text: &str) -> Result<Kind, Phrase> {
    const LONGEST: usize = 100;
    let fits = text.contains(char::is_alphanumeric) && text.len() <= LONGEST;
    fits.then(|| Kind::new(text)).ok_or_else(|| say!("error.bad_type", most = LONGEST))
}

impl Terms {
    fn filter(self, pruned: bool) -> Result<Filter> {
        let Self { since, until, kind, id, limit, .. } = self;
        if let Some((since, until)) = since.zip(until).filter(|(since, until)| since > until) {
            return Err(Error::invalid(say!("error.no_days", since = since, until = until)));
        }
        let keywords = self.keywords.as_deref().filter(|text| !text.trim().is_empty()).map(keywords).transpose()?;
        let agent = self.agent.map(|name| nfc(name.trim()).into());
        Ok(Filter { keywords, since, until, kind, agent, id, limit, pruned })
    }
}

pub fn journal(ops: &Ops, command: Journal, out: Out) -> Result<Answer> {
    match command {
        Journal::Add { text, kind, agent, date, project, artifacts } => {
            let written = ops.journal_add(Note { text: given(text)?, kind, agent, project, date, artifacts })?;
            report(&written, &say!("memory.added", id = written.entry.id.as_deref().unwrap_or_default()), out)
        }
        Journal::Query { terms, pruned } => {
            list(&heeded(ops.journal_query(&terms.filter(pruned)?)?, out), &say!("memory.no_entries"), out)
        }
        Journal::Archive => {
            let done = ops.journal_archive()?;
            let moved = say!("memory.archived", archived = done.archived, pruned = done.pruned, active = done.active);
            let way_back = (done.pruned > 0).then(|| say!("memory.recoverable"));
            out.report(&done, &moved)?;
            way_back.filter(|_| !out.json).map_or(Ok(()), |phrase| out.say(&phrase)).map(|()| Answer::Yes)
        }
        Journal::Restore(terms) => {
            let n = heeded(ops.journal_restore(terms.filter(true)?)?, out).len();
            out.report(&json!({ "restored": n }), &say!("memory.restored", n = n))
        }
    }
}

pub(super) fn report(written: &Written, phrase: &Phrase, out: Out) -> Result<Answer> {
    written.trouble.iter().for_each(|error| out.warn(&say!("memory.not_archived", cause = error.cause.clone())));
    out.report(
        &merged(&written.entry, &json!({ "result": if written.created { "created" } else { "reused" } })),
        phrase,
    )
}

pub(super) fn list(entries: &[Placed], if_empty: &Phrase, out: Out) -> Result<Answer> {
    if out.json { out.json(&entries) } else { blocks(entries.iter().map(block), if_empty, out) }.map(|()| Answer::Yes)
}

fn block(Placed { entry, path, line, .. }: &Placed) -> (String, String) {
    let Entry { date, time, kind, route, project, id, .. } = entry;
    let clock = time.map(|time| time.strftime(" %H:%M").to_string()).unwrap_or_default();
    let (when, place) = (date.map(|date| format!("{date}{clock}")), format!("{}:{line}", path.display()));
    let project = project.as_deref().filter(|project| entry.author() != Some(project));
    let about =
        [when.as_deref(), entry.author(), kind.as_ref().map(Kind::name), route.as_deref(), project, id.as_deref()];
    let artifacts = entry.artifacts.iter().map(|path| format!("\n→ {path}"));
    (
        about.into_iter().flatten().chain([&*place]).collect::<Vec<_>>().join(" · "),
        [entry.text.clone()].into_iter().chain(artifacts).collect(),
    )
}
