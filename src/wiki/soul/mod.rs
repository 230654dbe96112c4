//! A Hermes profile's `SOUL.md`, beside the wiki's page that says what it should be.

use std::io::Read;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::change_pages::{ChangeSubject, lock_change_archiver, unified_diff};
use super::gate::record::ArchiveCheckRecord;
use super::{files, gate};
use crate::base::digest::Digest;
use crate::base::error::{Error, IoResultExt, Result};
use crate::base::phrase::say;
use crate::base::text::{decode_text, to_nfc};
use crate::base::{commit, read};
use crate::config::agent_homes;
use crate::config::registry::Agent;
use crate::document::header::DocumentHeader;
use crate::document::request::body_digest;
use crate::queue::context::{Context, require_person};
use crate::workspace::PathLookup;

pub const SOUL: &str = "SOUL.md";
/// How the name of a soul's page ends, without `.md`.
const PAGE: &str = "runtime-SOUL";
/// Where a page goes that Sophie makes.
const PAGES: &str = "wiki/agents";
/// The diff of two such souls is still shown whole in the console.
const MOST_BYTES: usize = 100 << 10;
const MOST_LINES: usize = 4000;

pub struct HermesProfile {
    pub name: String,
    /// What its page may be named after: the profile, or an agent that uses it.
    page_names: Vec<String>,
    /// Its `SOUL.md`, whether or not there is one.
    pub soul_path: PathBuf,
}

pub struct SoulFile {
    pub bytes: Vec<u8>,
    pub text: String,
}

pub struct SoulComparison {
    pub profile: HermesProfile,
    pub page: PathBuf,
    pub live_soul: Option<SoulFile>,
    /// The page without its frontmatter.
    pub page_text: String,
    /// None if the two differ only in how an editor saved them.
    pub diff: Option<String>,
}

impl HermesProfile {
    /// None for a name that Hermes would refuse.
    pub fn from_name(name: &str, agents: &[Agent]) -> Option<Self> {
        let users = agents
            .iter()
            .filter(|agent| agent_profile_name(agent) == name)
            .map(|agent| agent.name.to_lowercase());
        let path = agent_homes::hermes_profile_dir(name)?.join(SOUL);
        Some(Self {
            name: name.into(),
            page_names: users.chain([name.into()]).collect(),
            soul_path: path,
        })
    }

    pub fn exists(&self) -> bool {
        self.soul_path.parent().is_some_and(Path::is_dir)
    }

    pub fn read_live_soul(&self) -> Result<Option<SoulFile>> {
        SoulFile::read(&self.soul_path)
    }

    /// `scout/runtime-SOUL.md`, `scout-runtime-SOUL.md` or `runtime-SOUL-scout.md`, in any letter case.
    fn owns_page(&self, page: &Path) -> bool {
        let Some(whose) = soul_page_owner(page) else {
            return false;
        };
        let folders = page.parent().into_iter().flat_map(Path::iter).skip(1);
        let mut folders = folders.map(|folder| to_nfc(&folder.to_string_lossy()).to_lowercase());
        if whose.is_empty() {
            folders.any(|folder| self.page_names.contains(&folder))
        } else {
            self.page_names.contains(&whose)
        }
    }
}

fn agent_profile_name(agent: &Agent) -> String {
    agent
        .profile
        .clone()
        .unwrap_or_else(|| agent.name.to_lowercase())
}

/// What else the name of a soul's page holds. None for any other page.
fn soul_page_owner(page: &Path) -> Option<String> {
    let (slug, mark) = (
        files::wikilink_slug(&page.to_string_lossy()),
        PAGE.to_lowercase(),
    );
    let (before, after) = ["-", "_", " "]
        .iter()
        .find_map(|dash| slug.split_once(&mark.replace('-', dash)))?;
    Some(
        [before, after]
            .concat()
            .trim_matches(['-', '_', '.', ' '])
            .to_owned(),
    )
}

impl SoulFile {
    pub fn read(path: &Path) -> Result<Option<Self>> {
        let file = match read::open_regular_file(path) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Ok(None),
            opened => opened.at(path)?.0,
        };
        let mut bytes = Vec::new();
        file.take(MOST_BYTES as u64 + 1)
            .read_to_end(&mut bytes)
            .at(path)?;
        let text = (bytes.len() <= MOST_BYTES)
            .then(|| decode_text(&bytes))
            .transpose()
            .map_err(|flaw| flaw.in_file(path))?;
        let long = || {
            say!(
                "error.long_soul",
                path = path.display(),
                most = MOST_BYTES >> 10,
                lines = MOST_LINES
            )
        };
        let text = text
            .filter(|text| text.lines().count() <= MOST_LINES)
            .ok_or_else(|| Error::invalid(long()))?;
        Ok(Some(Self { bytes, text }))
    }

    pub fn digest(&self) -> Digest {
        Digest::from_content(&self.bytes)
    }
}

impl SoulComparison {
    pub fn live_digest(&self) -> Option<Digest> {
        self.live_soul.as_ref().map(SoulFile::digest)
    }
}

/// What deploying `wanted` from `page` does to the file at `path`.
pub fn deployment_diff(path: &Path, live: Option<&SoulFile>, page: &Path, wanted: &str) -> String {
    unified_diff(
        [&path.to_string_lossy(), &page.to_string_lossy()],
        [live.map_or("", |live| &live.text), wanted],
    )
}

/// `typed` is an agent, or else a profile.
fn find_hermes_profile(ctx: &Context, typed: &str) -> Result<HermesProfile> {
    let (typed, registry) = (to_nfc(typed.trim()), &ctx.config.registry);
    // A registry that cannot be read may give the agent quite another profile.
    ctx.config.require_valid()?;
    let called = |agent: &&Agent| {
        agent
            .aliases
            .iter()
            .any(|alias| alias.eq_ignore_ascii_case(&typed))
    };
    let agent = registry
        .agent(&typed)
        .or_else(|| registry.agents.iter().find(called));
    let name = agent.map_or_else(|| typed.to_lowercase(), agent_profile_name);
    match HermesProfile::from_name(&name, &registry.agents) {
        Some(profile) if profile.exists() => Ok(profile),
        Some(HermesProfile {
            soul_path: path, ..
        }) => {
            let folder = path.parent().unwrap_or(&path).display();
            Err(Error::invalid(say!(
                "error.soul_no_profile",
                name = name,
                folder = folder
            )))
        }
        None => Err(Error::invalid(say!("error.soul_bad_profile", name = name))),
    }
}

fn list_soul_pages(ctx: &Context) -> Vec<PathBuf> {
    files::list_pages(&ctx.workspace)
        .filter(|page| soul_page_owner(page).is_some())
        .collect()
}

/// The page that the settings name for the profile, or else the one of `pages` that is its own.
fn find_soul_page(
    ctx: &Context,
    profile: &HermesProfile,
    pages: &[PathBuf],
) -> Result<Option<PathBuf>> {
    if let Some(name) = configured_soul_page(ctx, profile) {
        return match ctx.workspace.resolve(&name) {
            PathLookup::Outside => Err(Error::invalid(say!("error.bad_wiki_folder", path = name))),
            found => Ok(found.into_inside_path()),
        };
    }
    match pages
        .iter()
        .filter(|page| profile.owns_page(page))
        .collect::<Vec<_>>()
        .as_slice()
    {
        [] => Ok(None),
        [page] => Ok(Some(page.to_path_buf())),
        [one, other, ..] => Err(Error::invalid(say!(
            "error.two_soul_pages",
            name = &profile.name,
            one = one.display(),
            other = other.display()
        ))),
    }
}

fn configured_soul_page(ctx: &Context, profile: &HermesProfile) -> Option<String> {
    ctx.config
        .settings
        .wiki
        .soul
        .as_ref()
        .map(|pattern| pattern.replace("{profile}", &profile.name))
}

fn new_soul_page_path(ctx: &Context, profile: &HermesProfile) -> String {
    configured_soul_page(ctx, profile)
        .unwrap_or_else(|| format!("{PAGES}/{}-{PAGE}.md", profile.name))
}

/// The agents' profiles of which the wiki keeps the soul.
pub fn profiles_with_soul_page(ctx: &Context) -> Vec<HermesProfile> {
    let agents = &ctx.config.registry.agents;
    let named = agents
        .iter()
        .filter_map(|agent| HermesProfile::from_name(&agent_profile_name(agent), agents));
    let mut profiles: Vec<HermesProfile> = named.filter(HermesProfile::exists).collect();
    let pages = if profiles.is_empty() {
        Vec::new()
    } else {
        list_soul_pages(ctx)
    };
    profiles
        .retain(|profile| find_soul_page(ctx, profile, &pages).is_ok_and(|page| page.is_some()));
    profiles
}

pub fn compare_soul(ctx: &Context, typed: &str) -> Result<SoulComparison> {
    let profile = find_hermes_profile(ctx, typed)?;
    let absent = || {
        Error::invalid(say!(
            "error.no_soul_page",
            name = &profile.name,
            page = new_soul_page_path(ctx, &profile)
        ))
    };
    let page = find_soul_page(ctx, &profile, &list_soul_pages(ctx))?.ok_or_else(absent)?;
    let whole = SoulFile::read(&ctx.workspace.abs(&page))?
        .ok_or_else(absent)?
        .text;
    let (wanted, live) = (
        DocumentHeader::parse(&whole).body() + "\n",
        profile.read_live_soul()?,
    );
    if wanted.trim().is_empty() {
        return Err(Error::invalid(say!(
            "error.empty_soul",
            path = page.display()
        )));
    }
    // The page may have been copied by hand, frontmatter and all.
    let is_live = |text: &&String| {
        live.as_ref()
            .is_some_and(|live| body_digest(&live.text) == body_digest(text))
    };
    let same = [&wanted, &whole].iter().any(is_live);
    let diff = (!same).then(|| deployment_diff(&profile.soul_path, live.as_ref(), &page, &wanted));
    Ok(SoulComparison {
        profile,
        page,
        live_soul: live,
        page_text: wanted,
        diff,
    })
}

/// Makes the wiki's page from the live soul, where there is none yet.
pub fn import_soul(
    ctx: &Context,
    typed: &str,
) -> Result<(HermesProfile, PathBuf, ArchiveCheckRecord)> {
    require_person()?;
    let (workspace, profile) = (&ctx.workspace, find_hermes_profile(ctx, typed)?);
    let taken = |page: &Path| {
        Error::refused(say!(
            "error.soul_page_exists",
            name = typed,
            page = page.display()
        ))
    };
    find_soul_page(ctx, &profile, &list_soul_pages(ctx))?
        .map_or(Ok(()), |page| Err(taken(&page)))?;
    let live = profile
        .read_live_soul()?
        .filter(|live| !live.text.trim().is_empty());
    let live = live.ok_or_else(|| {
        Error::invalid(say!("error.empty_soul", path = profile.soul_path.display()))
    })?;
    let page = files::validate_folder(workspace, &new_soul_page_path(ctx, &profile))?;
    let title = say!("profile.page", name = &profile.name).text(ctx.lang);
    let front = files::render_frontmatter(
        &title,
        Timestamp::now(),
        &["soul".into(), profile.name.clone()],
        None,
    );
    if !commit::create_if_absent(&workspace.abs(&page), front + &live.text)? {
        return Err(taken(&page));
    }
    files::add_pages_to_index(workspace, &[(page.clone(), title)])?;
    lock_change_archiver(ctx)?.archive_if_changed(
        ChangeSubject::Soul,
        &profile.name,
        &live.text,
    )?;
    let record = gate::check_pages(
        workspace,
        &ctx.config.settings.wiki,
        std::slice::from_ref(&page),
        ctx.lang,
    );
    Ok((profile, page, record))
}
