//! Files a wiki page, with a diff, for each change to a soul, to the routes or to a contract.
//!
//! [`write_change_page`] files the page for one [`ArchivedChange`]. The changes are found by:
//!
//! - `archiver`, which compares the routing files and the souls with their last archived texts.
//! - `contracts`, which compares each revision of a task's contract with the one before it.
//!
//! A page is written before its change is marked as archived, and its name is derived from the
//! change. So a crash can neither lose a page nor double one.

mod archiver;
mod contracts;

use std::path::Path;
use std::time::Duration;

use jiff::Timestamp;
use similar::TextDiff;

use super::files;
use super::filing::{WIKI_LOGS_DIR, write_wiki_page};
use super::page::WikiPageDraft;
use crate::base::digest::Digest;
use crate::base::error::Result;
use crate::base::phrase::{Lang, Phrase, say};
use crate::base::text::to_code_block;
use crate::base::vocabulary::{Vocabulary, vocabulary};
use crate::document::guard::StopCondition;
use crate::queue::context::Context;
use crate::risk::{self, NamedText};

pub use archiver::{ChangeArchiver, archive_route_and_soul_changes, lock_change_archiver};
pub use contracts::archive_contract_changes;

/// This folder holds the last archived texts, and the gate's record for each page on a change.
const CHANGES_DIR: &str = "workspace/changes";
/// After this long, a diff settles for a coarser result, which is still correct.
const DIFF_TIMEOUT: Duration = Duration::from_secs(10);

vocabulary! {
    /// The kind of thing that has changed.
    ChangeSubject in "changed" { Soul = "soul", Routes = "routes", Contract = "contract" }
}

/// One change, with all that its page says.
pub struct ArchivedChange<'a> {
    pub subject: ChangeSubject,
    /// The profile, the routing file or the task that has changed.
    pub subject_name: &'a str,
    pub page_name: String,
    pub at: Timestamp,
    pub lang: Lang,
    /// How the change came about.
    pub description: Phrase,
    /// The page's fields, to which the hashes of the two texts are added.
    pub fields: Vec<(&'static str, String)>,
    pub old_and_new: [&'a str; 2],
}

/// Files the change's page. The gate's record is kept in `record_dir`.
pub fn write_change_page(ctx: &Context, change: ArchivedChange, record_dir: &Path) -> Result<()> {
    let name = change.subject_name;
    let lang = change.lang;

    // The wiki is searched and goes into prompts, so a diff with private data is left out.
    let diff = unified_diff([name, name], change.old_and_new);
    let diff_section = if may_be_private(ctx, name, &diff) {
        say!("archive.withheld").text(lang)
    } else {
        to_code_block("diff", &diff)
    };

    let [old, new] = change.old_and_new;
    let mut fields = change.fields;
    fields.push(("old_sha256", Digest::from_content(old).to_string()));
    fields.push(("new_sha256", Digest::from_content(new).to_string()));

    let draft = WikiPageDraft {
        folder: files::validate_page_path(&ctx.workspace, WIKI_LOGS_DIR)?,
        name: change.page_name,
        title: say!("common.because", what = change.subject.label(), why = name).text(lang),
        lang,
        created_at: change.at,
        is_final: true,
        listing: None,
        tags: vec!["change".into(), change.subject.name().into()],
        fields,
        sections: vec![change.description.text(lang), diff_section],
        related: Vec::new(),
    };
    write_wiki_page(ctx, &draft, record_dir)?;
    Ok(())
}

/// Returns whether the guards find sensitive data in the text, or doubt that it may be shared.
fn may_be_private(ctx: &Context, name: &str, text: &str) -> bool {
    let stops = risk::find_stops_in_inputs(&ctx.config.policy, &[NamedText { name, text }], &[]);
    stops.iter().any(|stop| {
        matches!(
            stop.condition,
            StopCondition::SensitiveData | StopCondition::BoundaryUnclear
        )
    })
}

/// Returns the unified diff of two texts. In both arrays, the old one comes first.
pub(super) fn unified_diff([old_name, new_name]: [&str; 2], [old, new]: [&str; 2]) -> String {
    TextDiff::configure()
        .timeout(DIFF_TIMEOUT)
        .diff_lines(old, new)
        .unified_diff()
        .header(old_name, new_name)
        .to_string()
}
