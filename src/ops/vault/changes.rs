//! A page for each change to a soul, to the routes or to a contract.
//!
//! People edit those files behind Sophie's back, so a change is found by comparing with the text that was
//! last archived. The page comes first and has a derived name, so a crash can neither lose nor double one.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};
use similar::TextDiff;

use super::{LOGS, Page};
use crate::gate::risk::{self, Document};
use crate::hub::task::{INTAKE, Task};
use crate::model::contract::Contract;
use crate::model::digest::Digest;
use crate::model::error::Result;
use crate::model::guard::Condition;
use crate::model::json::Object;
use crate::model::phrase::{Lang, Phrase, say};
use crate::model::request::Request;
use crate::model::request::body_digest;
use crate::model::text::fenced;
use crate::model::ticket::{Intake, Part, Ticket};
use crate::model::words::{Vocabulary, vocabulary};
use crate::ops::Ops;
use crate::store::config::ROUTING;
use crate::store::lock::Lock;
use crate::store::{commit, wiki};

/// What was last archived, and the gate's record of each page on a change.
const FOLDER: &str = "workspace/changes";
const LAST: &str = "last.json";
/// After this long a comparison settles for a coarser answer, which is still a true one.
const PATIENCE: Duration = Duration::from_secs(10);

vocabulary! {
    Subject in "changed" { Soul = "soul", Routes = "routes", Contract = "contract" }
}

pub struct Change<'a> {
    pub subject: Subject,
    /// Whose soul, which file or which task.
    pub of: &'a str,
    /// Of its page.
    pub name: String,
    pub at: Timestamp,
    pub lang: Lang,
    pub how: Phrase,
    pub fields: Vec<(&'static str, String)>,
    pub texts: [&'a str; 2],
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct Last {
    /// Of the changes found, so that going back and forth gives a page each time.
    count: u64,
    /// By file. One that is not there has no text.
    routes: BTreeMap<String, String>,
    /// By profile.
    souls: BTreeMap<String, String>,
    /// By profile, the soul that a deployment is about to write, and will archive itself.
    deploying: BTreeMap<String, Digest>,
}

/// What was last archived, with every other archiver of changes shut out.
pub struct Archived<'a> {
    ops: &'a Ops,
    last: Last,
    _lock: Lock,
}

/// The unified diff of two texts.
pub fn diff(names: [&str; 2], [old, new]: [&str; 2]) -> String {
    TextDiff::configure().timeout(PATIENCE).diff_lines(old, new).unified_diff().header(names[0], names[1]).to_string()
}

fn is_waiting(intake: &Request) -> bool {
    matches!(intake.ticket.as_deref(), Some(Ticket { part: Part::Intake(Intake { waits_for: Some(_), .. }), .. }))
}

impl Ops {
    pub fn archived(&self) -> Result<Archived<'_>> {
        let folder = self.workspace.abs(FOLDER);
        commit::make_dir(&folder)?;
        let _lock = Lock::wait(&folder)?;
        let read = |text: &str| Ok(serde_json::from_value(Object::read(text)?.into_value())?);
        let last = self.workspace.read(&Path::new(FOLDER).join(LAST), read)?.unwrap_or_default();
        Ok(Archived { ops: self, last, _lock })
    }

    /// Archives whatever has become of the routes, and of the souls that the wiki keeps, since the last look.
    pub fn archive_changes(&self) -> Result<()> {
        let read = |name| Ok((name, self.workspace.read(Path::new(name), |text| Ok(text.to_owned()))?));
        let routes = ROUTING.concat().into_iter().map(read).collect::<Result<Vec<_>>>()?;
        let kept = self.kept_profiles();
        if routes.iter().all(|(_, text)| text.is_none()) && kept.is_empty() && !self.workspace.abs(FOLDER).exists() {
            return Ok(());
        }
        let mut archived = self.archived()?;
        for (name, text) in routes {
            archived.found(Subject::Routes, name, &text.unwrap_or_default())?;
        }
        // A soul that cannot be read is for `profile diff` to complain of, and holds up no work.
        let mut souls = kept.iter().filter_map(|profile| Some((&profile.name, profile.live().ok()??)));
        souls.try_for_each(|(name, live)| archived.found(Subject::Soul, name, &live.text))
    }

    /// Archives each contract of the task that differs from the one before it.
    pub(in crate::ops) fn archive_contracts(&self, task: &Task) -> Result<()> {
        let intakes: Vec<_> = task.revisions(INTAKE).filter_map(|intake| intake.request.as_ref()).collect();
        for pair in intakes.windows(2) {
            // The result that a follow-up is given at the end of its wait is no change that anyone has made.
            if is_waiting(&pair[0].doc) && !is_waiting(&pair[1].doc) {
                continue;
            }
            let name = format!("{}-contract-r{}", task.id, pair[1].doc.revision.unwrap_or_default());
            let records = Path::new(FOLDER).join(&name);
            if wiki::gated(&self.workspace, &records).is_some() {
                continue;
            }
            let yaml = |at: usize| self.workspace.read(&pair[at].path(), |text| Ok(Contract::read(text)?.to_yaml()));
            let Some((old, new)) = yaml(0)?.zip(yaml(1)?).filter(|(old, new)| old != new) else { continue };
            let change = Change {
                subject: Subject::Contract,
                of: &task.id,
                name,
                at: pair[1].doc.created.unwrap_or(pair[1].modified),
                lang: task.contract.lang(),
                how: say!("archive.taken_in", id = &pair[1].doc.id),
                fields: vec![("task_id", task.id.to_string())],
                texts: [&old, &new],
            };
            self.file_change(change, &records)?;
        }
        Ok(())
    }

    /// The gate's record is kept in the folder `records`.
    pub(in crate::ops) fn file_change(&self, change: Change, records: &Path) -> Result<()> {
        let Change { subject, of, name, at, lang, how, mut fields, texts } = change;
        let diff = diff([of, of], texts);
        // The wiki is searched, and goes into prompts.
        let stops = risk::stops_of_inputs(&self.config.policy, &[Document { name: of, text: &diff }], &[]);
        let private =
            stops.iter().any(|stop| matches!(stop.condition, Condition::SensitiveData | Condition::BoundaryUnclear));
        let shown = if private { say!("archive.withheld").text(lang) } else { fenced("diff", &diff) };
        fields.extend(["old_sha256", "new_sha256"].into_iter().zip(texts.map(|text| Digest::of(text).to_string())));
        let page = Page {
            folder: wiki::folder(&self.workspace, LOGS)?,
            title: say!("common.because", what = subject.label(), why = of).text(lang),
            made: at,
            settled: true,
            tags: vec!["change".into(), subject.name().into()],
            parts: vec![how.text(lang), shown],
            related: Vec::new(),
            name,
            lang,
            fields,
        };
        self.file(&page, records).map(drop)
    }
}

impl Archived<'_> {
    fn texts(&mut self, subject: Subject) -> &mut BTreeMap<String, String> {
        if subject == Subject::Soul { &mut self.last.souls } else { &mut self.last.routes }
    }

    /// Archives how `text` differs from the last one. What is seen for the first time has not changed.
    pub fn found(&mut self, subject: Subject, of: &str, text: &str) -> Result<()> {
        match self.texts(subject).get(of).cloned() {
            Some(old) if body_digest(&old) == body_digest(text) => return Ok(()),
            Some(_) if self.last.deploying.get(of) == Some(&Digest::of(text)) => {}
            Some(old) => {
                self.last.count += 1;
                let (at, mark) = (Timestamp::now(), Digest::of(format!("{} {of} {text}", self.last.count)));
                let day = TimeZone::system().to_datetime(at).strftime("%Y%m%d");
                let name = format!("{day}-{}-{}", subject.name(), mark.short());
                let (records, how) = (Path::new(FOLDER).join(&name), say!("archive.found"));
                let (lang, texts) = (self.ops.lang, [&*old, text]);
                self.ops
                    .file_change(Change { subject, of, name, at, lang, how, fields: Vec::new(), texts }, &records)?;
            }
            None => {}
        }
        self.note(subject, of, text)
    }

    /// Takes `text` for archived.
    pub fn note(&mut self, subject: Subject, of: &str, text: &str) -> Result<()> {
        self.texts(subject).insert(of.into(), text.into());
        self.last.deploying.remove(of);
        self.keep()
    }

    /// Archives any edit that has led to the soul `old`, and notes that `new` will be none, even if the
    /// deployment is cut off.
    pub fn before_deploying(&mut self, profile: &str, [old, new]: &[String; 2]) -> Result<()> {
        self.found(Subject::Soul, profile, old)?;
        self.last.deploying.insert(profile.into(), Digest::of(new));
        self.keep()
    }

    fn keep(&self) -> Result<()> {
        commit::replace(&self.ops.workspace.abs(FOLDER).join(LAST), Object::default().with(&self.last))
    }
}
