//! Finds the page for each skill that the registry gives to an agent.

use std::collections::HashSet;

use super::pages::{MemoryPage, SKILLS_DIR};
use crate::base::error::{FileProblem, ParseError};
use crate::base::phrase::say;
use crate::base::terms::Keywords;
use crate::base::text::to_nfc;
use crate::config::registry::Agent;
use crate::document::header::line;
use crate::workspace::Workspace;

/// Returns the agent's own pages among `skills`, which are all the pages under `skills/`. A name
/// that matches no page, or several, is a problem.
pub fn agent_skill_pages<'a>(
    workspace: &Workspace,
    agent: &Agent,
    skills: &'a [MemoryPage],
    problems: &mut Vec<FileProblem>,
) -> Vec<&'a MemoryPage> {
    // Without a folder of skills, the names are mere labels, as in other programs' registries.
    if !workspace.abs(SKILLS_DIR).is_dir() {
        return Vec::new();
    }

    let mut pages = Vec::new();
    let mut paths = HashSet::new();
    for name in &agent.skills {
        match find_skill_pages(workspace, skills, name)[..] {
            [page] => {
                if paths.insert(&page.path) {
                    pages.push(page);
                }
            }
            [] => {
                let cause = say!("problem.no_skill", agent = &agent.name, name = name);
                problems.push(ParseError::from(cause).in_file(SKILLS_DIR));
            }
            [one, other, ..] => {
                let cause = say!(
                    "problem.two_skills",
                    name = name,
                    one = one.path.display(),
                    other = other.path.display()
                );
                problems.push(ParseError::from(cause).in_file(SKILLS_DIR));
            }
        }
    }
    pages
}

/// Returns the pages that the skill `name` can mean. There are several only if it is ambiguous.
///
/// The first of these rules that finds a page decides:
///
/// 1. `skills/NAME.md` or `skills/NAME/SKILL.md`.
/// 2. `NAME/SKILL.md` in any category folder, which is how Hermes keeps its skills.
/// 3. A `SKILL.md` whose frontmatter has that name.
/// 4. `NAME.md` in any folder. This comes last, since it may be only another skill's reference.
fn find_skill_pages<'a>(
    workspace: &Workspace,
    skills: &'a [MemoryPage],
    name: &str,
) -> Vec<&'a MemoryPage> {
    let name = name
        .trim_start_matches("./")
        .trim_start_matches("skills/")
        .trim_end_matches('/');
    let spellings = [
        name.to_owned(),
        format!("{name}.md"),
        format!("{name}/SKILL.md"),
        format!("{name}.markdown"),
        format!("{name}.txt"),
    ];

    for spelling in &spellings {
        if let Some(page) = page_at(workspace, skills, &format!("{SKILLS_DIR}/{spelling}")) {
            return vec![page];
        }
    }

    let mut pages = pages_ending_in(skills, &format!("{name}/SKILL.md"));
    if pages.is_empty() {
        pages = skills
            .iter()
            .filter(|page| declared_name(page).is_some_and(|own| own.eq_ignore_ascii_case(name)))
            .collect();
    }
    if pages.is_empty() {
        for spelling in &spellings {
            pages.extend(pages_ending_in(skills, spelling));
        }
    }

    // A symbolic link and its target are one page.
    pages.sort_by_key(|page| &page.path);
    pages.dedup_by_key(|page| &page.path);
    pages
}

/// Returns the page that `path` leads to, or whose path differs from it only in letter case.
fn page_at<'a>(
    workspace: &Workspace,
    skills: &'a [MemoryPage],
    path: &str,
) -> Option<&'a MemoryPage> {
    let real_path = workspace.resolve(path).into_inside_path();
    skills.iter().find(|page| {
        real_path.as_ref() == Some(&page.path) || page.path.as_os_str().eq_ignore_ascii_case(path)
    })
}

/// Returns the pages whose paths end in `/` and `tail`, in any letter case.
fn pages_ending_in<'a>(skills: &'a [MemoryPage], tail: &str) -> Vec<&'a MemoryPage> {
    let fold = |path: &str| to_nfc(path).to_lowercase();
    let suffix = fold(&format!("/{tail}"));
    skills
        .iter()
        .filter(|page| fold(&page.path.to_string_lossy()).ends_with(&suffix))
        .collect()
}

/// Returns the `name` in the frontmatter of a `SKILL.md`, which need not be that of its folder.
fn declared_name(page: &MemoryPage) -> Option<String> {
    if !page.path.file_name()?.eq_ignore_ascii_case("SKILL.md") {
        return None;
    }
    let lines = page.text.strip_prefix("---")?.lines();
    let mut frontmatter = lines.take_while(|line| line.trim() != "---");
    let value = frontmatter.find_map(|line| line.strip_prefix("name:"))?;
    Some(line::parse_scalar(value, true))
}

/// Returns up to two skills, besides `given`, whose name, title and description have the most of the
/// keywords. A name that is a keyword is enough, and otherwise it takes two.
pub fn skills_on_topic<'a>(
    skills: &'a [MemoryPage],
    given: &[&MemoryPage],
    keywords: &Keywords,
) -> Vec<&'a MemoryPage> {
    const MAX_SKILLS: usize = 2;
    const MIN_SCORE: usize = 2;
    let count = |text: &str| {
        keywords
            .count_occurrences([text])
            .iter()
            .filter(|n| **n > 0)
            .count()
    };

    let mut scored = Vec::new();
    for page in skills
        .iter()
        .filter(|page| given.iter().all(|other| other.path != page.path))
    {
        let is_in_own_folder = page.path.ends_with("SKILL.md");
        let named = if is_in_own_folder {
            page.path.parent()
        } else {
            Some(page.path.as_path())
        };
        let name = named.and_then(|path| path.file_stem()).unwrap_or_default();
        let lines = page.text.lines();
        let about: Vec<&str> = lines
            .filter(|line| line.starts_with("# ") || line.starts_with("description:"))
            .take(2)
            .collect();
        let score = MIN_SCORE * count(&name.to_string_lossy()) + count(&about.join("\n"));
        if score >= MIN_SCORE {
            scored.push((score, page));
        }
    }
    scored.sort_by_key(|(score, _)| std::cmp::Reverse(*score));
    scored
        .into_iter()
        .take(MAX_SKILLS)
        .map(|(_, page)| page)
        .collect()
}
