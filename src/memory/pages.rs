//! Skills, knowledge and other files of text.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::journal::JournalField;
use crate::base::error::{FileProblem, ParseError};
use crate::base::phrase::say;
use crate::base::read;
use crate::base::text::to_nfc;
use crate::config::roster::ProjectRoster;
use crate::document::header::line;
use crate::workspace::{PathLookup, Workspace};

pub const SKILLS_DIR: &str = "skills";
/// Where other programs leave what they have made.
pub const ARTIFACTS_DIR: &str = "artifacts";
pub const KNOWLEDGE_DIR: &str = "knowledge";
/// How far down a header may reach.
const TOP_LINES: usize = 30;
const ENDINGS: [&str; 3] = ["md", "markdown", "txt"];

pub struct MemoryPage {
    /// Relative to the workspace.
    pub path: PathBuf,
    pub text: String,
}

impl MemoryPage {
    /// None if there is no such file.
    pub fn open(workspace: &Workspace, name: &Path) -> Result<Option<Self>, FileProblem> {
        match workspace.resolve(&name.to_string_lossy()) {
            PathLookup::Inside(path) => match read::read_text(&workspace.abs(&path)) {
                Ok(text) => Ok(text.map(|text| Self { path, text })),
                Err(flaw) => Err(flaw.in_file(name)),
            },
            PathLookup::Missing => Ok(None),
            PathLookup::Outside => Err(ParseError::from(say!("problem.leaves")).in_file(name)),
        }
    }

    /// The `name` in the frontmatter of a `SKILL.md`, which need not be that of its folder.
    fn skill_name(&self) -> Option<String> {
        if !self.path.file_name()?.eq_ignore_ascii_case("SKILL.md") {
            return None;
        }
        let frontmatter = self
            .text
            .strip_prefix("---")?
            .lines()
            .take_while(|line| line.trim() != "---");
        let mut names = frontmatter.filter_map(|line| line.strip_prefix("name:"));
        Some(line::parse_scalar(names.next()?, true))
    }

    /// The project that a line near its top names, or else that it or one of its folders is named after.
    pub fn project(&self, roster: &ProjectRoster) -> Option<String> {
        let pairs = self
            .text
            .lines()
            .filter(|line| !line.trim().is_empty())
            .take(TOP_LINES)
            .filter_map(line::parse_key_value);
        let labelled = pairs
            .filter(|pair| JournalField::from_label(pair.label) == Some(JournalField::Project));
        let bare = self.path.with_extension("");
        // The first folder is Sophie's, though a project may well be called `wiki`.
        let mut names = bare.iter().skip(1).map(|part| part.to_string_lossy());
        let named = || {
            Some(
                names
                    .find_map(|name| roster.project(&to_nfc(&name)))?
                    .id
                    .to_string(),
            )
        };
        labelled
            .map(|pair| line::parse_scalar(pair.value, true))
            .find(|name| !name.is_empty())
            .or_else(named)
    }
}

/// The pages in and below a folder, by name. Hidden files are left out.
pub fn load_pages_under(
    workspace: &Workspace,
    folder: &str,
    problems: &mut Vec<FileProblem>,
) -> Vec<MemoryPage> {
    let mut walk = WalkDir::new(workspace.abs(folder))
        .follow_links(true)
        .sort_by_file_name()
        .into_iter();
    let mut pages = Vec::new();
    while let Some(entry) = walk.next() {
        let Ok(entry) = entry else { continue };
        let Ok(name) = entry.path().strip_prefix(workspace.root()) else {
            continue;
        };
        let hidden = entry.file_name().to_string_lossy().starts_with('.');
        let is_page = name
            .extension()
            .is_some_and(|end| ENDINGS.iter().any(|own| end.eq_ignore_ascii_case(own)));
        if entry.file_type().is_dir() {
            let leaves =
                !hidden && workspace.resolve(&name.to_string_lossy()) == PathLookup::Outside;
            problems.extend(leaves.then(|| ParseError::from(say!("problem.leaves")).in_file(name)));
            if hidden || leaves {
                walk.skip_current_dir();
            }
        } else if is_page && !hidden {
            pages.extend(
                MemoryPage::open(workspace, name)
                    .map_err(|problem| problems.push(problem))
                    .ok()
                    .flatten(),
            );
        }
    }
    pages
}

/// The pages that the registry can mean by the skill `name`. There are several only if the name is ambiguous.
///
/// `skills/NAME.md` and `skills/NAME/SKILL.md` come first. Then comes `NAME/SKILL.md` in any category folder, as
/// Hermes keeps its skills, and then a `SKILL.md` that gives itself that name. A loose `NAME.md` in a folder comes
/// last, since it may be only a reference of another skill.
pub fn find_skill_pages<'a>(
    skills: &'a [MemoryPage],
    workspace: &Workspace,
    name: &str,
) -> Vec<&'a MemoryPage> {
    let bare = name
        .trim_start_matches("./")
        .trim_start_matches("skills/")
        .trim_end_matches('/');
    let mut spellings = vec![
        bare.to_owned(),
        format!("{bare}.md"),
        format!("{bare}/SKILL.md"),
    ];
    spellings.extend(ENDINGS[1..].iter().map(|ending| format!("{bare}.{ending}")));
    for path in spellings
        .iter()
        .map(|spelling| format!("{SKILLS_DIR}/{spelling}"))
    {
        let real = workspace.resolve(&path).into_inside_path();
        let is_it = |page: &&MemoryPage| {
            Some(&page.path) == real.as_ref() || page.path.as_os_str().eq_ignore_ascii_case(&path)
        };
        if let Some(page) = skills.iter().find(is_it) {
            return vec![page];
        }
    }
    let ending_in = |spelling: &str| {
        let ending = to_nfc(&format!("/{spelling}")).to_lowercase();
        let is_it = |page: &&MemoryPage| {
            to_nfc(&page.path.to_string_lossy())
                .to_lowercase()
                .ends_with(&ending)
        };
        skills.iter().filter(is_it).collect::<Vec<_>>()
    };
    let mut found = ending_in(&format!("{bare}/SKILL.md"));
    if found.is_empty() {
        found.extend(skills.iter().filter(|page| {
            page.skill_name()
                .is_some_and(|own| own.eq_ignore_ascii_case(bare))
        }));
    }
    if found.is_empty() {
        found.extend(spellings.iter().flat_map(|spelling| ending_in(spelling)));
    }
    // A link and its target are one page.
    found.sort_by_key(|page| &page.path);
    found.dedup_by_key(|page| &page.path);
    found
}
