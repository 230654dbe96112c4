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

use super::files;
use super::filing::{WIKI_LOGS_DIR, write_wiki_page};
use super::page::WikiPageDraft;
use super::soul::profiles_with_soul_page;
use crate::base::commit;
use crate::base::digest::Digest;
use crate::base::error::Result;
use crate::base::json::JsonObject;
use crate::base::lock::FileLock;
use crate::base::phrase::{Lang, Phrase, say};
use crate::base::text::to_code_block;
use crate::base::vocabulary::{Vocabulary, vocabulary};
use crate::document::contract::Contract;
use crate::document::guard::StopCondition;
use crate::document::request::{Request, body_digest};
use crate::document::ticket::{HubTicket, Intake, TicketKind};
use crate::queue::context::Context;
use crate::queue::task::{INTAKE, Task};
use crate::risk::{self, NamedText};
use crate::workspace::config::ROUTING_FILES;

/// What was last archived, and the gate's record of each page on a change.
const CHANGES_DIR: &str = "workspace/changes";
const LAST_FILE: &str = "last.json";
/// After this long a comparison settles for a coarser answer, which is still a true one.
const DIFF_TIMEOUT: Duration = Duration::from_secs(10);

vocabulary! {
    ChangeSubject in "changed" { Soul = "soul", Routes = "routes", Contract = "contract" }
}

pub struct ArchivedChange<'a> {
    pub subject: ChangeSubject,
    /// Whose soul, which file or which task.
    pub subject_name: &'a str,
    /// Of its page.
    pub page_name: String,
    pub at: Timestamp,
    pub lang: Lang,
    pub description: Phrase,
    pub fields: Vec<(&'static str, String)>,
    pub old_and_new: [&'a str; 2],
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct LastArchivedTexts {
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
pub struct ChangeArchiver<'a> {
    ctx: &'a Context,
    last: LastArchivedTexts,
    _lock: FileLock,
}

/// The unified diff of two texts.
pub fn unified_diff(names: [&str; 2], [old, new]: [&str; 2]) -> String {
    TextDiff::configure()
        .timeout(DIFF_TIMEOUT)
        .diff_lines(old, new)
        .unified_diff()
        .header(names[0], names[1])
        .to_string()
}

fn is_waiting(intake: &Request) -> bool {
    matches!(
        intake.ticket.as_deref(),
        Some(HubTicket {
            part: TicketKind::Intake(Intake {
                waits_for: Some(_),
                ..
            }),
            ..
        })
    )
}

pub fn lock_change_archiver(ctx: &Context) -> Result<ChangeArchiver<'_>> {
    let folder = ctx.workspace.abs(CHANGES_DIR);
    commit::ensure_dir(&folder)?;
    let _lock = FileLock::acquire(&folder)?;
    let read = |text: &str| {
        Ok(serde_json::from_value(
            JsonObject::parse(text)?.into_value(),
        )?)
    };
    let last = ctx
        .workspace
        .read_parsed(&Path::new(CHANGES_DIR).join(LAST_FILE), read)?
        .unwrap_or_default();
    Ok(ChangeArchiver { ctx, last, _lock })
}

/// Archives whatever has become of the routes, and of the souls that the wiki keeps, since the last look.
pub fn archive_route_and_soul_changes(ctx: &Context) -> Result<()> {
    let read = |name| {
        Ok((
            name,
            ctx.workspace
                .read_parsed(Path::new(name), |text| Ok(text.to_owned()))?,
        ))
    };
    let routes = ROUTING_FILES
        .concat()
        .into_iter()
        .map(read)
        .collect::<Result<Vec<_>>>()?;
    let kept = profiles_with_soul_page(ctx);
    if routes.iter().all(|(_, text)| text.is_none())
        && kept.is_empty()
        && !ctx.workspace.abs(CHANGES_DIR).exists()
    {
        return Ok(());
    }
    let mut archived = lock_change_archiver(ctx)?;
    for (name, text) in routes {
        archived.archive_if_changed(ChangeSubject::Routes, name, &text.unwrap_or_default())?;
    }
    // A soul that cannot be read is for `profile diff` to complain of, and holds up no work.
    let mut souls = kept
        .iter()
        .filter_map(|profile| Some((&profile.name, profile.read_live_soul().ok()??)));
    souls.try_for_each(|(name, live)| {
        archived.archive_if_changed(ChangeSubject::Soul, name, &live.text)
    })
}

/// Archives each contract of the task that differs from the one before it.
pub fn archive_contract_changes(ctx: &Context, task: &Task) -> Result<()> {
    let intakes: Vec<_> = task
        .revisions(INTAKE)
        .filter_map(|intake| intake.request_file.as_ref())
        .collect();
    for pair in intakes.windows(2) {
        // The result that a follow-up is given at the end of its wait is no change that anyone has made.
        if is_waiting(&pair[0].doc) && !is_waiting(&pair[1].doc) {
            continue;
        }
        let name = format!(
            "{}-contract-r{}",
            task.id,
            pair[1].doc.revision.unwrap_or_default()
        );
        let records = Path::new(CHANGES_DIR).join(&name);
        if files::load_archive_record(&ctx.workspace, &records).is_some() {
            continue;
        }
        let yaml = |at: usize| {
            ctx.workspace.read_parsed(
                &pair[at].path(),
                |text| Ok(Contract::parse(text)?.to_yaml()),
            )
        };
        let Some((old, new)) = yaml(0)?.zip(yaml(1)?).filter(|(old, new)| old != new) else {
            continue;
        };
        let change = ArchivedChange {
            subject: ChangeSubject::Contract,
            subject_name: &task.id,
            page_name: name,
            at: pair[1].doc.created_at.unwrap_or(pair[1].modified_at),
            lang: task.contract.lang(),
            description: say!("archive.taken_in", id = &pair[1].doc.id),
            fields: vec![("task_id", task.id.to_string())],
            old_and_new: [&old, &new],
        };
        write_change_page(ctx, change, &records)?;
    }
    Ok(())
}

/// The gate's record is kept in the folder `records`.
pub fn write_change_page(ctx: &Context, change: ArchivedChange, records: &Path) -> Result<()> {
    let ArchivedChange {
        subject,
        subject_name: of,
        page_name: name,
        at,
        lang,
        description: how,
        mut fields,
        old_and_new: texts,
    } = change;
    let diff = unified_diff([of, of], texts);
    // The wiki is searched, and goes into prompts.
    let stops = risk::find_stops_in_inputs(
        &ctx.config.policy,
        &[NamedText {
            name: of,
            text: &diff,
        }],
        &[],
    );
    let private = stops.iter().any(|stop| {
        matches!(
            stop.condition,
            StopCondition::SensitiveData | StopCondition::BoundaryUnclear
        )
    });
    let shown = if private {
        say!("archive.withheld").text(lang)
    } else {
        to_code_block("diff", &diff)
    };
    fields.extend(
        ["old_sha256", "new_sha256"]
            .into_iter()
            .zip(texts.map(|text| Digest::from_content(text).to_string())),
    );
    let page = WikiPageDraft {
        folder: files::validate_folder(&ctx.workspace, WIKI_LOGS_DIR)?,
        title: say!("common.because", what = subject.label(), why = of).text(lang),
        created_at: at,
        is_final: true,
        tags: vec!["change".into(), subject.name().into()],
        sections: vec![how.text(lang), shown],
        related: Vec::new(),
        name,
        lang,
        fields,
    };
    write_wiki_page(ctx, &page, records).map(drop)
}

impl ChangeArchiver<'_> {
    fn texts(&mut self, subject: ChangeSubject) -> &mut BTreeMap<String, String> {
        if subject == ChangeSubject::Soul {
            &mut self.last.souls
        } else {
            &mut self.last.routes
        }
    }

    /// Archives how `text` differs from the last one. What is seen for the first time has not changed.
    pub fn archive_if_changed(
        &mut self,
        subject: ChangeSubject,
        of: &str,
        text: &str,
    ) -> Result<()> {
        match self.texts(subject).get(of).cloned() {
            Some(old) if body_digest(&old) == body_digest(text) => return Ok(()),
            Some(_) if self.last.deploying.get(of) == Some(&Digest::from_content(text)) => {}
            Some(old) => {
                self.last.count += 1;
                let (at, mark) = (
                    Timestamp::now(),
                    Digest::from_content(format!("{} {of} {text}", self.last.count)),
                );
                let day = TimeZone::system().to_datetime(at).strftime("%Y%m%d");
                let name = format!("{day}-{}-{}", subject.name(), mark.short());
                let (records, how) = (Path::new(CHANGES_DIR).join(&name), say!("archive.found"));
                let (lang, texts) = (self.ctx.lang, [&*old, text]);
                write_change_page(
                    self.ctx,
                    ArchivedChange {
                        subject,
                        subject_name: of,
                        page_name: name,
                        at,
                        lang,
                        description: how,
                        fields: Vec::new(),
                        old_and_new: texts,
                    },
                    &records,
                )?;
            }
            None => {}
        }
        self.mark_archived(subject, of, text)
    }

    /// Takes `text` for archived.
    pub fn mark_archived(&mut self, subject: ChangeSubject, of: &str, text: &str) -> Result<()> {
        self.texts(subject).insert(of.into(), text.into());
        self.last.deploying.remove(of);
        self.save()
    }

    /// Archives any edit that has led to the soul `old`, and notes that `new` will be none, even if the
    /// deployment is cut off.
    pub fn prepare_deployment(&mut self, profile: &str, [old, new]: &[String; 2]) -> Result<()> {
        self.archive_if_changed(ChangeSubject::Soul, profile, old)?;
        self.last
            .deploying
            .insert(profile.into(), Digest::from_content(new));
        self.save()
    }

    fn save(&self) -> Result<()> {
        commit::replace_file(
            &self.ctx.workspace.abs(CHANGES_DIR).join(LAST_FILE),
            JsonObject::default().render_with_fields(&self.last),
        )
    }
}
