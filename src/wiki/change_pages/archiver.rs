//! Finds and archives changes to the routing files and the souls.
//!
//! People edit those files without telling Sophie. So the text that was last archived is kept in
//! `last.json`, and a change is found by comparing with it.

use std::collections::BTreeMap;
use std::path::Path;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};

use super::{ArchivedChange, CHANGES_DIR, ChangeSubject, write_change_page};
use crate::base::commit;
use crate::base::digest::Digest;
use crate::base::error::Result;
use crate::base::json::JsonObject;
use crate::base::lock::FileLock;
use crate::base::phrase::say;
use crate::base::vocabulary::Vocabulary;
use crate::document::request::body_digest;
use crate::queue::context::Context;
use crate::wiki::files::read_if_present;
use crate::wiki::soul::profiles_with_soul_page;
use crate::workspace::config::ROUTING_FILES;

const LAST_FILE: &str = "last.json";

/// The contents of `last.json`.
#[derive(Default, Serialize, Deserialize)]
#[serde(default)]
struct LastArchivedTexts {
    /// The number of changes found so far. It goes into each page's name, so that changing a text
    /// back and forth gives a new page each time.
    count: u64,
    /// The text of each routing file. It is empty for a file that does not exist.
    routes: BTreeMap<String, String>,
    /// The soul of each profile.
    souls: BTreeMap<String, String>,
    /// For each profile, the hash of a soul that a deployment is about to write. The deployment
    /// files its own page for that change.
    deploying: BTreeMap<String, Digest>,
}

/// The last archived texts, under a lock that keeps every other archiver of changes out.
pub struct ChangeArchiver<'a> {
    ctx: &'a Context,
    last: LastArchivedTexts,
    _lock: FileLock,
}

/// Archives the changes since the last call: in the routing files, and in each soul that has a
/// page.
pub fn archive_route_and_soul_changes(ctx: &Context) -> Result<()> {
    let mut routing_files = Vec::new();
    for name in ROUTING_FILES.concat() {
        routing_files.push((name, read_if_present(&ctx.workspace, Path::new(name))?));
    }
    let profiles = profiles_with_soul_page(ctx);

    // Taking the lock creates its folder, which a workspace with nothing to track should not get.
    let has_routes = routing_files.iter().any(|(_, text)| text.is_some());
    if !has_routes && profiles.is_empty() && !ctx.workspace.abs(CHANGES_DIR).exists() {
        return Ok(());
    }

    let mut archiver = lock_change_archiver(ctx)?;
    for (name, text) in routing_files {
        archiver.archive_if_changed(ChangeSubject::Routes, name, &text.unwrap_or_default())?;
    }
    for profile in &profiles {
        // A soul that cannot be read must hold up no work. `sophie profile diff` reports it.
        if let Ok(Some(soul)) = profile.read_live_soul() {
            archiver.archive_if_changed(ChangeSubject::Soul, &profile.name, &soul.text)?;
        }
    }
    Ok(())
}

/// Waits for the lock, and loads the last archived texts.
pub fn lock_change_archiver(ctx: &Context) -> Result<ChangeArchiver<'_>> {
    let folder = ctx.workspace.abs(CHANGES_DIR);
    commit::ensure_dir(&folder)?;
    let lock = FileLock::acquire(&folder)?;

    let path = Path::new(CHANGES_DIR).join(LAST_FILE);
    let last = ctx.workspace.read_parsed(&path, |text| {
        let json = JsonObject::parse(text)?.into_value();
        Ok(serde_json::from_value(json)?)
    })?;
    Ok(ChangeArchiver {
        ctx,
        last: last.unwrap_or_default(),
        _lock: lock,
    })
}

impl ChangeArchiver<'_> {
    /// Files a page if `text` differs from the last archived text of the profile or file `name`. A
    /// text that is seen for the first time is only remembered.
    pub fn archive_if_changed(
        &mut self,
        subject: ChangeSubject,
        name: &str,
        text: &str,
    ) -> Result<()> {
        if let Some(old) = self.last_texts(subject).get(name).cloned() {
            if body_digest(&old) == body_digest(text) {
                return Ok(());
            }
            let is_deployment = self.last.deploying.get(name) == Some(&Digest::from_content(text));
            if !is_deployment {
                self.write_page(subject, name, &old, text)?;
            }
        }
        self.mark_archived(subject, name, text)
    }

    /// Remembers `text` as the last archived one, without filing a page.
    pub fn mark_archived(&mut self, subject: ChangeSubject, name: &str, text: &str) -> Result<()> {
        self.last_texts(subject).insert(name.into(), text.into());
        self.last.deploying.remove(name);
        self.save()
    }

    /// Archives any edit that led to the soul `old`. Then notes that `new` is being deployed, so
    /// that it is not taken for someone's edit even if the deployment is cut off.
    pub fn prepare_deployment(&mut self, profile: &str, [old, new]: &[String; 2]) -> Result<()> {
        self.archive_if_changed(ChangeSubject::Soul, profile, old)?;
        let digest = Digest::from_content(new);
        self.last.deploying.insert(profile.into(), digest);
        self.save()
    }

    fn write_page(
        &mut self,
        subject: ChangeSubject,
        name: &str,
        old: &str,
        new: &str,
    ) -> Result<()> {
        self.last.count += 1;
        let now = Timestamp::now();
        let day = TimeZone::system().to_datetime(now).strftime("%Y%m%d");
        let digest = Digest::from_content(format!("{} {name} {new}", self.last.count));
        let page_name = format!("{day}-{}-{}", subject.name(), digest.short());
        let record_dir = Path::new(CHANGES_DIR).join(&page_name);

        let change = ArchivedChange {
            subject,
            subject_name: name,
            page_name,
            at: now,
            lang: self.ctx.lang,
            description: say!("archive.found"),
            fields: Vec::new(),
            old_and_new: [old, new],
        };
        write_change_page(self.ctx, change, &record_dir)
    }

    fn last_texts(&mut self, subject: ChangeSubject) -> &mut BTreeMap<String, String> {
        if subject == ChangeSubject::Soul {
            &mut self.last.souls
        } else {
            &mut self.last.routes
        }
    }

    fn save(&self) -> Result<()> {
        let path = self.ctx.workspace.abs(CHANGES_DIR).join(LAST_FILE);
        commit::replace_file(&path, JsonObject::default().render_with_fields(&self.last))
    }
}
