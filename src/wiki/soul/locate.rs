//! Finds the wiki's page for a profile's soul.
//!
//! The setting `wiki.soul` may give the page's path. Otherwise the page is found by its name, which
//! for the profile `scout` is `scout/runtime-SOUL.md`, `scout-runtime-SOUL.md` or
//! `runtime-SOUL-scout.md`, in any folder of the wiki and in any letter case.

use std::path::{Path, PathBuf};

use super::profile::{HermesProfile, agent_profile_name};
use crate::base::error::{Error, Result};
use crate::base::phrase::say;
use crate::base::text::to_nfc;
use crate::queue::context::Context;
use crate::wiki::files;
use crate::workspace::PathLookup;

/// The name of a soul's page has one of these in it, once it is in lower case.
const PAGE_NAME_MARKERS: [&str; 3] = ["runtime-soul", "runtime_soul", "runtime soul"];

/// Returns the profile's page, if it has one. More than one is an error.
pub fn find_soul_page(ctx: &Context, profile: &HermesProfile) -> Result<Option<PathBuf>> {
    find_among(ctx, profile, &list_soul_pages(ctx))
}

/// Returns the path at which Sophie creates the profile's page.
pub fn new_soul_page_path(ctx: &Context, profile: &HermesProfile) -> String {
    configured_page(ctx, profile)
        .unwrap_or_else(|| format!("wiki/agents/{}-runtime-SOUL.md", profile.name))
}

/// Returns the agents' profiles that exist and have a page.
pub fn profiles_with_soul_page(ctx: &Context) -> Vec<HermesProfile> {
    let agents = &ctx.config.registry.agents;
    let mut profiles: Vec<HermesProfile> = agents
        .iter()
        .filter_map(|agent| HermesProfile::from_name(&agent_profile_name(agent), agents))
        .filter(HermesProfile::exists)
        .collect();
    if !profiles.is_empty() {
        let pages = list_soul_pages(ctx);
        profiles.retain(|profile| matches!(find_among(ctx, profile, &pages), Ok(Some(_))));
    }
    profiles
}

/// Returns the page that the settings name, or else the one of `pages` that is the profile's.
fn find_among(
    ctx: &Context,
    profile: &HermesProfile,
    pages: &[PathBuf],
) -> Result<Option<PathBuf>> {
    if let Some(name) = configured_page(ctx, profile) {
        return match ctx.workspace.resolve(&name) {
            PathLookup::Inside(page) => Ok(Some(page)),
            PathLookup::Missing => Ok(None),
            PathLookup::Outside => Err(Error::invalid(say!("error.bad_wiki_folder", path = name))),
        };
    }

    let own_pages: Vec<&PathBuf> = pages
        .iter()
        .filter(|page| is_page_of(profile, page))
        .collect();
    match own_pages[..] {
        [] => Ok(None),
        [page] => Ok(Some(page.clone())),
        [one, other, ..] => Err(Error::invalid(say!(
            "error.two_soul_pages",
            name = &profile.name,
            one = one.display(),
            other = other.display()
        ))),
    }
}

fn configured_page(ctx: &Context, profile: &HermesProfile) -> Option<String> {
    let pattern = ctx.config.settings.wiki.soul.as_ref()?;
    Some(pattern.replace("{profile}", &profile.name))
}

fn list_soul_pages(ctx: &Context) -> Vec<PathBuf> {
    files::list_pages(&ctx.workspace)
        .filter(|page| name_beside_marker(page).is_some())
        .collect()
}

fn is_page_of(profile: &HermesProfile, page: &Path) -> bool {
    let Some(name) = name_beside_marker(page) else {
        return false;
    };
    if !name.is_empty() {
        return profile.page_names.contains(&name);
    }

    // A page that is only called `runtime-SOUL.md` goes by its folders, other than the wiki's own.
    let Some(parent) = page.parent() else {
        return false;
    };
    parent.iter().skip(1).any(|folder| {
        let folder = to_nfc(&folder.to_string_lossy()).to_lowercase();
        profile.page_names.contains(&folder)
    })
}

/// Returns the rest of a soul page's name: `scout` for `Scout-runtime-SOUL.md`, and an empty string
/// for `runtime-SOUL.md`. Returns `None` for a page that is not a soul's.
fn name_beside_marker(page: &Path) -> Option<String> {
    let slug = files::wikilink_slug(&page.to_string_lossy());
    let (before, after) = PAGE_NAME_MARKERS
        .iter()
        .find_map(|marker| slug.split_once(marker))?;
    let rest = [before, after].concat();
    Some(rest.trim_matches(['-', '_', '.', ' ']).to_owned())
}
