//! A Hermes profile's `SOUL.md`, beside the wiki's page that says what it should be.

mod deploy;

use std::io::Read;
use std::path::{Path, PathBuf};

use jiff::Timestamp;

use super::vault::{Subject, diff};
use super::{Ops, require_person};
use crate::dispatch::archive;
use crate::gate::archive::Record;
use crate::model::digest::Digest;
use crate::model::error::{At, Error, Result};
use crate::model::header::Header;
use crate::model::phrase::say;
use crate::model::registry::Agent;
use crate::model::request::body_digest;
use crate::model::text::{decode, nfc};
use crate::store::{Found, commit, homes, read, wiki};

const SOUL: &str = "SOUL.md";
/// How the name of a soul's page ends, without `.md`.
const PAGE: &str = "runtime-SOUL";
/// Where a page goes that Sophie makes.
const PAGES: &str = "wiki/agents";
/// The diff of two such souls is still shown whole in the console.
const MOST_BYTES: usize = 100 << 10;
const MOST_LINES: usize = 4000;

pub struct Profile {
    pub name: String,
    /// What its page may be named after: the profile, or an agent that uses it.
    names: Vec<String>,
    /// Its `SOUL.md`, whether or not there is one.
    pub path: PathBuf,
}

pub struct Soul {
    pub bytes: Vec<u8>,
    pub text: String,
}

pub struct Comparison {
    pub profile: Profile,
    pub page: PathBuf,
    pub live: Option<Soul>,
    /// The page without its frontmatter.
    pub wanted: String,
    /// None if the two differ only in how an editor saved them.
    pub diff: Option<String>,
}

impl Profile {
    /// None for a name that Hermes would refuse.
    fn named(name: &str, agents: &[Agent]) -> Option<Self> {
        let users = agents.iter().filter(|agent| profile_of(agent) == name).map(|agent| agent.name.to_lowercase());
        let path = homes::hermes_profile(name)?.join(SOUL);
        Some(Self { name: name.into(), names: users.chain([name.into()]).collect(), path })
    }

    fn exists(&self) -> bool {
        self.path.parent().is_some_and(Path::is_dir)
    }

    pub fn live(&self) -> Result<Option<Soul>> {
        Soul::read(&self.path)
    }

    /// `scout/runtime-SOUL.md`, `scout-runtime-SOUL.md` or `runtime-SOUL-scout.md`, in any letter case.
    fn owns(&self, page: &Path) -> bool {
        let Some(whose) = whose(page) else { return false };
        let folders = page.parent().into_iter().flat_map(Path::iter).skip(1);
        let mut folders = folders.map(|folder| nfc(&folder.to_string_lossy()).to_lowercase());
        if whose.is_empty() { folders.any(|folder| self.names.contains(&folder)) } else { self.names.contains(&whose) }
    }
}

fn profile_of(agent: &Agent) -> String {
    agent.profile.clone().unwrap_or_else(|| agent.name.to_lowercase())
}

/// What else the name of a soul's page holds. None for any other page.
fn whose(page: &Path) -> Option<String> {
    let (slug, mark) = (wiki::slug(&page.to_string_lossy()), PAGE.to_lowercase());
    let (before, after) = ["-", "_", " "].iter().find_map(|dash| slug.split_once(&mark.replace('-', dash)))?;
    Some([before, after].concat().trim_matches(['-', '_', '.', ' ']).to_owned())
}

impl Soul {
    fn read(path: &Path) -> Result<Option<Self>> {
        let file = match read::open(path) {
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => return Ok(None),
            opened => opened.at(path)?.0,
        };
        let mut bytes = Vec::new();
        file.take(MOST_BYTES as u64 + 1).read_to_end(&mut bytes).at(path)?;
        let text =
            (bytes.len() <= MOST_BYTES).then(|| decode(&bytes)).transpose().map_err(|flaw| flaw.in_file(path))?;
        let long = || say!("error.long_soul", path = path.display(), most = MOST_BYTES >> 10, lines = MOST_LINES);
        let text = text.filter(|text| text.lines().count() <= MOST_LINES).ok_or_else(|| Error::invalid(long()))?;
        Ok(Some(Self { bytes, text }))
    }

    fn digest(&self) -> Digest {
        Digest::of(&self.bytes)
    }
}

impl Comparison {
    pub fn live_digest(&self) -> Option<Digest> {
        self.live.as_ref().map(Soul::digest)
    }
}

/// What deploying `wanted` from `page` does to the file at `path`.
fn changes(path: &Path, live: Option<&Soul>, page: &Path, wanted: &str) -> String {
    diff([&path.to_string_lossy(), &page.to_string_lossy()], [live.map_or("", |live| &live.text), wanted])
}

impl Ops {
    /// `typed` is an agent, or else a profile.
    fn profile(&self, typed: &str) -> Result<Profile> {
        let (typed, registry) = (nfc(typed.trim()), &self.config.registry);
        // A registry that cannot be read may give the agent quite another profile.
        self.config.require_sound()?;
        let called = |agent: &&Agent| agent.aliases.iter().any(|alias| alias.eq_ignore_ascii_case(&typed));
        let agent = registry.agent(&typed).or_else(|| registry.agents.iter().find(called));
        let name = agent.map_or_else(|| typed.to_lowercase(), profile_of);
        match Profile::named(&name, &registry.agents) {
            Some(profile) if profile.exists() => Ok(profile),
            Some(Profile { path, .. }) => {
                let folder = path.parent().unwrap_or(&path).display();
                Err(Error::invalid(say!("error.soul_no_profile", name = name, folder = folder)))
            }
            None => Err(Error::invalid(say!("error.soul_bad_profile", name = name))),
        }
    }

    fn soul_pages(&self) -> Vec<PathBuf> {
        wiki::pages(&self.workspace).filter(|page| whose(page).is_some()).collect()
    }

    /// The page that the settings name for the profile, or else the one of `pages` that is its own.
    fn soul_page(&self, profile: &Profile, pages: &[PathBuf]) -> Result<Option<PathBuf>> {
        if let Some(name) = self.set_page(profile) {
            return match self.workspace.find(&name) {
                Found::Outside => Err(Error::invalid(say!("error.bad_wiki_folder", path = name))),
                found => Ok(found.inside()),
            };
        }
        match pages.iter().filter(|page| profile.owns(page)).collect::<Vec<_>>().as_slice() {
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

    fn set_page(&self, profile: &Profile) -> Option<String> {
        self.config.settings.wiki.soul.as_ref().map(|pattern| pattern.replace("{profile}", &profile.name))
    }

    fn new_page(&self, profile: &Profile) -> String {
        self.set_page(profile).unwrap_or_else(|| format!("{PAGES}/{}-{PAGE}.md", profile.name))
    }

    /// The agents' profiles of which the wiki keeps the soul.
    pub(super) fn kept_profiles(&self) -> Vec<Profile> {
        let agents = &self.config.registry.agents;
        let named = agents.iter().filter_map(|agent| Profile::named(&profile_of(agent), agents));
        let mut profiles: Vec<Profile> = named.filter(Profile::exists).collect();
        let pages = if profiles.is_empty() { Vec::new() } else { self.soul_pages() };
        profiles.retain(|profile| self.soul_page(profile, &pages).is_ok_and(|page| page.is_some()));
        profiles
    }

    pub fn compare_soul(&self, typed: &str) -> Result<Comparison> {
        let profile = self.profile(typed)?;
        let absent =
            || Error::invalid(say!("error.no_soul_page", name = &profile.name, page = self.new_page(&profile)));
        let page = self.soul_page(&profile, &self.soul_pages())?.ok_or_else(absent)?;
        let whole = Soul::read(&self.workspace.abs(&page))?.ok_or_else(absent)?.text;
        let (wanted, live) = (Header::parse(&whole).body() + "\n", profile.live()?);
        if wanted.trim().is_empty() {
            return Err(Error::invalid(say!("error.empty_soul", path = page.display())));
        }
        // The page may have been copied by hand, frontmatter and all.
        let is_live = |text: &&String| live.as_ref().is_some_and(|live| body_digest(&live.text) == body_digest(text));
        let same = [&wanted, &whole].iter().any(is_live);
        let diff = (!same).then(|| changes(&profile.path, live.as_ref(), &page, &wanted));
        Ok(Comparison { profile, page, live, wanted, diff })
    }

    /// Makes the wiki's page from the live soul, where there is none yet.
    pub fn import_soul(&self, typed: &str) -> Result<(Profile, PathBuf, Record)> {
        require_person()?;
        let (workspace, profile) = (&self.workspace, self.profile(typed)?);
        let taken = |page: &Path| Error::refused(say!("error.soul_page_exists", name = typed, page = page.display()));
        self.soul_page(&profile, &self.soul_pages())?.map_or(Ok(()), |page| Err(taken(&page)))?;
        let live = profile.live()?.filter(|live| !live.text.trim().is_empty());
        let live = live.ok_or_else(|| Error::invalid(say!("error.empty_soul", path = profile.path.display())))?;
        let page = wiki::folder(workspace, &self.new_page(&profile))?;
        let title = say!("profile.page", name = &profile.name).text(self.lang);
        let front = wiki::frontmatter(&title, Timestamp::now(), &["soul".into(), profile.name.clone()], None);
        if !commit::create(&workspace.abs(&page), front + &live.text)? {
            return Err(taken(&page));
        }
        wiki::index(workspace, &[(page.clone(), title)])?;
        self.archived()?.found(Subject::Soul, &profile.name, &live.text)?;
        let record = archive::check(workspace, &self.config.settings.wiki, std::slice::from_ref(&page), self.lang);
        Ok((profile, page, record))
    }
}
