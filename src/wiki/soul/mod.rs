//! A soul is the `SOUL.md` of a Hermes profile, which tells its agent how to behave. The wiki keeps
//! a page that says what each soul should be.
//!
//! [`compare_soul`] shows how the live soul differs from its page, and [`import_soul`] makes the
//! page from the live soul. Deploying a page needs an approval, so that is in `decision`.
//!
//! - `profile` finds a Hermes profile by the name of an agent or its own.
//! - `locate` finds the profile's page in the wiki.
//! - `file` reads a soul or its page, within a limit of size.

mod file;
mod locate;
mod profile;

use std::path::{Path, PathBuf};
use std::slice;

use jiff::Timestamp;

use super::change_pages::{ChangeSubject, lock_change_archiver, unified_diff};
use super::gate::record::ArchiveCheckRecord;
use super::page::render_frontmatter;
use super::{files, gate};
use crate::base::commit;
use crate::base::digest::Digest;
use crate::base::error::{Error, Result};
use crate::base::phrase::say;
use crate::document::header::DocumentHeader;
use crate::document::request::body_digest;
use crate::queue::context::{Context, require_person};
use locate::{find_soul_page, new_soul_page_path};

pub use file::SoulFile;
pub use profile::HermesProfile;

pub(super) use locate::profiles_with_soul_page;

/// The name of the file in a profile's folder.
pub const SOUL_FILE: &str = "SOUL.md";

/// A profile's live soul, beside what its page says it should be.
pub struct SoulComparison {
    pub profile: HermesProfile,
    pub page: PathBuf,
    pub live_soul: Option<SoulFile>,
    /// The page without its frontmatter.
    pub page_text: String,
    /// `None` if the two are the same, or differ only in how an editor saved them.
    pub diff: Option<String>,
}

impl SoulComparison {
    pub fn live_digest(&self) -> Option<Digest> {
        self.live_soul.as_ref().map(SoulFile::digest)
    }
}

/// Compares the live soul of the agent or profile `name` with its page.
pub fn compare_soul(ctx: &Context, name: &str) -> Result<SoulComparison> {
    let profile = HermesProfile::find(&ctx.config, name)?;
    let Some(page) = find_soul_page(ctx, &profile)? else {
        return Err(no_page_error(ctx, &profile));
    };
    let Some(page_file) = SoulFile::read(&ctx.workspace.abs(&page))? else {
        return Err(no_page_error(ctx, &profile));
    };
    let page_text = DocumentHeader::parse(&page_file.text).body() + "\n";
    let live_soul = profile.read_live_soul()?;
    if page_text.trim().is_empty() {
        return Err(empty_soul_error(&page));
    }

    // The page may have been copied into the profile by hand, with its frontmatter.
    let is_deployed = live_soul.as_ref().is_some_and(|live| {
        let digest = body_digest(&live.text);
        digest == body_digest(&page_text) || digest == body_digest(&page_file.text)
    });
    let diff = if is_deployed {
        None
    } else {
        let live = live_soul.as_ref();
        Some(deployment_diff(&profile.soul_path, live, &page, &page_text))
    };
    Ok(SoulComparison {
        profile,
        page,
        live_soul,
        page_text,
        diff,
    })
}

/// Returns the diff that deploying `page_text` would make to the soul at `soul_path`.
pub fn deployment_diff(
    soul_path: &Path,
    live_soul: Option<&SoulFile>,
    page: &Path,
    page_text: &str,
) -> String {
    let live_text = live_soul.map_or("", |soul| &soul.text);
    unified_diff(
        [&soul_path.to_string_lossy(), &page.to_string_lossy()],
        [live_text, page_text],
    )
}

/// Makes a page from the live soul of the agent or profile `name`, which must have none yet.
/// Returns the profile, the new page, and the gate's record for it.
pub fn import_soul(
    ctx: &Context,
    name: &str,
) -> Result<(HermesProfile, PathBuf, ArchiveCheckRecord)> {
    require_person()?;
    let workspace = &ctx.workspace;
    let profile = HermesProfile::find(&ctx.config, name)?;
    if let Some(page) = find_soul_page(ctx, &profile)? {
        return Err(page_exists_error(name, &page));
    }
    let soul = match profile.read_live_soul()? {
        Some(soul) if !soul.text.trim().is_empty() => soul,
        _ => return Err(empty_soul_error(&profile.soul_path)),
    };

    let page = files::validate_page_path(workspace, &new_soul_page_path(ctx, &profile))?;
    let title = say!("profile.page", name = &profile.name).text(ctx.lang);
    let tags = ["soul".into(), profile.name.clone()];
    let frontmatter = render_frontmatter(&title, Timestamp::now(), &tags, None);
    if !commit::create_if_absent(&workspace.abs(&page), frontmatter + &soul.text)? {
        return Err(page_exists_error(name, &page));
    }
    files::add_pages_to_index(
        workspace,
        &[files::IndexEntry::by_folder(page.clone(), title)],
    )?;

    // Later edits of the soul are found by comparing with this text.
    let mut archiver = lock_change_archiver(ctx)?;
    archiver.archive_if_changed(ChangeSubject::Soul, &profile.name, &soul.text)?;
    drop(archiver);

    let settings = &ctx.config.settings.wiki;
    let record = gate::check_pages(workspace, settings, slice::from_ref(&page), ctx.lang);
    Ok((profile, page, record))
}

fn no_page_error(ctx: &Context, profile: &HermesProfile) -> Error {
    Error::invalid(say!(
        "error.no_soul_page",
        name = &profile.name,
        page = new_soul_page_path(ctx, profile)
    ))
}

fn page_exists_error(name: &str, page: &Path) -> Error {
    let cause = say!("error.soul_page_exists", name = name, page = page.display());
    Error::refused(cause)
}

fn empty_soul_error(path: &Path) -> Error {
    Error::invalid(say!("error.empty_soul", path = path.display()))
}
