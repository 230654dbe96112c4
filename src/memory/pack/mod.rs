//! The context pack: what of the team's memory goes into one prompt, within a budget of bytes.
//!
//! The journal's lines move when it is archived, and a fact changes. So the pack has its agent cite
//! those from a copy beside the attempt, which stays true for later steps and for whoever checks.

mod related;
pub mod select;

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::rank::{MemoryPassage, MemorySource};
use crate::base::phrase::{Lang, say};
use crate::base::text::{escape_for_terminal_line, truncate_chars};
use crate::base::vocabulary::Vocabulary;
use crate::checks::cited_files::pack_copy_name;
use crate::queue::line_authors::{LESSON_COMMENT_PREFIX, PASSAGE_COMMENT_PREFIX};

/// The line that a pack starts with.
const MARK: &str = "\n<!-- context pack -->\n";
/// A longer line is cut, in characters.
const LONGEST_LINE: usize = 2000;
/// The most bytes that the marks and numbers around a line, and around a heading's words, come to.
const LINE_MARKS: usize = 16;
const HEADING_MARKS: usize = 36;
/// Of the budget, one part in so many is kept for what is related, however long the skills are.
const RELATED_SHARE: usize = 4;

/// Each list has first what is wanted most.
#[derive(Default)]
pub struct PackCandidates {
    pub skills: Vec<MemoryPassage>,
    pub lessons: Vec<MemoryPassage>,
    /// One to a line.
    pub facts: Option<MemoryPassage>,
    pub related: Vec<MemoryPassage>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct ContextPack {
    /// What is appended to the prompt.
    pub text: String,
    pub passages: Vec<PackedPassage>,
    /// How many more there was no room for.
    pub left_out: usize,
    /// The text of the copy, where the pack cites one.
    #[serde(skip)]
    pub copy: Option<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct PackedPassage {
    pub source: MemorySource,
    /// Where it was from, which for a copied passage is not what is cited.
    pub path: PathBuf,
    pub citation: String,
    pub lines_cut: usize,
}

struct PassageExcerpt {
    passage: MemoryPassage,
    lines: Vec<String>,
    /// How many more lines there were.
    lines_cut: usize,
}

struct PackBuilder<'a> {
    folder: &'a Path,
    lang: Lang,
}

fn is_copied(source: MemorySource) -> bool {
    matches!(
        source,
        MemorySource::Lesson | MemorySource::Fact | MemorySource::Journal
    )
}

/// `folder` is where the copy will be, under the name that [`copy_name`] gives it.
pub fn build_context_pack(
    offer: PackCandidates,
    budget: usize,
    folder: &Path,
    lang: Lang,
) -> ContextPack {
    let packer = PackBuilder { folder, lang };
    let intro = format!(
        "\n{MARK}## {}\n\n{}\n",
        say!("pack.title").text(lang),
        say!("pack.intro").text(lang)
    );
    let [skills, lessons, facts, related] = [
        offer.skills,
        offer.lessons,
        offer.facts.into_iter().collect(),
        offer.related,
    ]
    .map(|passages| {
        passages
            .into_iter()
            .filter_map(PassageExcerpt::from_passage)
            .collect::<Vec<_>>()
    });
    let offered = skills.len() + lessons.len() + facts.len() + related.len();
    let room = budget.saturating_sub(intro.len());
    let kept_back = packer.max_bytes(&related).min(room / RELATED_SHARE);
    let shared = shares(
        [&skills, &lessons, &facts]
            .map(|pieces| packer.max_bytes(pieces))
            .into(),
        room - kept_back,
    );
    let of_skills = shares(
        skills
            .chunks(1)
            .map(|skill| packer.max_bytes(skill))
            .collect(),
        shared[0],
    );
    let mut pieces: Vec<PassageExcerpt> = skills
        .into_iter()
        .zip(of_skills)
        .filter_map(|(skill, share)| packer.truncate_to_fit(skill, share))
        .collect();
    pieces.extend(packer.take_fitting(lessons, shared[1]));
    pieces.extend(
        facts
            .into_iter()
            .filter_map(|all| packer.truncate_to_fit(all, shared[2])),
    );
    pieces.extend(packer.take_fitting(related, room - packer.max_bytes(&pieces)));
    let pack = if pieces.is_empty() {
        ContextPack::default()
    } else {
        packer.render(intro, &pieces)
    };
    ContextPack {
        left_out: offered - pieces.len(),
        ..pack
    }
}

/// A prompt's request, and the words of the skills and lessons in its pack.
pub fn split_request_and_guidance(prompt: &str) -> (&str, String) {
    let (request, pack) = prompt.rsplit_once(MARK).unwrap_or((prompt, ""));
    let labels = [MemorySource::Skill, MemorySource::Lesson]
        .map(|source| [Lang::En, Lang::Ko].map(|lang| source.label().text(lang)));
    let guides = |piece: &&str| {
        labels
            .iter()
            .flatten()
            .any(|label| piece.starts_with(label))
    };
    let lines = pack
        .split("\n### ")
        .skip(1)
        .filter(guides)
        .flat_map(str::lines);
    (
        request,
        lines
            .filter_map(|line| Some(line.strip_prefix("> ")?.split_once("| ")?.1))
            .collect::<Vec<_>>()
            .join("\n"),
    )
}

/// Each gets what it asks for or an equal part, and what the modest leave goes to the others.
fn shares(mut wanted: Vec<usize>, mut room: usize) -> Vec<usize> {
    let mut order: Vec<usize> = (0..wanted.len()).collect();
    order.sort_by_key(|at| wanted[*at]);
    for (served, at) in order.into_iter().enumerate() {
        wanted[at] = wanted[at].min(room / (wanted.len() - served));
        room -= wanted[at];
    }
    wanted
}

impl PassageExcerpt {
    fn from_passage(passage: MemoryPassage) -> Option<Self> {
        let lines = passage
            .text
            .trim_end()
            .lines()
            .map(|line| escape_for_terminal_line(&truncate_chars(line, LONGEST_LINE)));
        let lines: Vec<String> = lines.collect();
        (!lines.is_empty()).then_some(Self {
            passage,
            lines,
            lines_cut: 0,
        })
    }
}

impl PackBuilder<'_> {
    fn heading(&self, piece: &PassageExcerpt, copy_name: &str) -> (String, String) {
        let MemoryPassage { source, path, .. } = &piece.passage;
        let path = if is_copied(*source) {
            &self.folder.join(copy_name)
        } else {
            path
        };
        (
            source.label().text(self.lang),
            escape_for_terminal_line(&path.to_string_lossy()),
        )
    }

    fn truncation_note(&self, piece: &PassageExcerpt, lines: usize) -> String {
        format!(
            "\n{}\n",
            say!("pack.cut", n = lines, path = piece.passage.path.display()).text(self.lang)
        )
    }

    /// No less than they will take.
    fn max_bytes(&self, pieces: &[PassageExcerpt]) -> usize {
        let of = |piece: &PassageExcerpt| {
            let (label, path) = self.heading(piece, &pack_copy_name(""));
            let lines: usize = piece.lines.iter().map(|line| line.len() + LINE_MARKS).sum();
            let rest = if piece.lines_cut > 0 {
                self.truncation_note(piece, piece.lines_cut).len()
            } else {
                0
            };
            label.len() + path.len() + HEADING_MARKS + lines + rest
        };
        pieces.iter().map(of).sum()
    }

    /// As many of its first lines as fit.
    fn truncate_to_fit(&self, mut piece: PassageExcerpt, room: usize) -> Option<PassageExcerpt> {
        let mut cost = self.max_bytes(std::slice::from_ref(&piece));
        cost += if cost > room {
            self.truncation_note(&piece, piece.lines.len() + 1).len()
        } else {
            0
        };
        while cost > room {
            (cost, piece.lines_cut) = (
                cost - piece.lines.pop()?.len() - LINE_MARKS,
                piece.lines_cut + 1,
            );
        }
        piece
            .lines
            .iter()
            .any(|line| !line.is_empty())
            .then_some(piece)
    }

    /// Those that fit whole, and then the start of the first that did not.
    fn take_fitting(&self, pieces: Vec<PassageExcerpt>, mut room: usize) -> Vec<PassageExcerpt> {
        let fits = |piece: &PassageExcerpt| {
            room.checked_sub(self.max_bytes(std::slice::from_ref(piece)))
                .map(|left| room = left)
                .is_some()
        };
        let (mut whole, long): (Vec<_>, Vec<_>) = pieces.into_iter().partition(fits);
        whole.extend(
            long.into_iter()
                .next()
                .and_then(|piece| self.truncate_to_fit(piece, room)),
        );
        whole
    }

    /// Every line of memory is quoted, so that none can be taken for a header of the request.
    fn render(&self, mut text: String, pieces: &[PassageExcerpt]) -> ContextPack {
        let mut copy: Vec<String> = Vec::new();
        let mut firsts = Vec::new();
        for PassageExcerpt { passage, lines, .. } in pieces {
            if is_copied(passage.source) {
                let kind = if passage.source == MemorySource::Lesson {
                    LESSON_COMMENT_PREFIX
                } else {
                    ""
                };
                copy.push(format!(
                    "{PASSAGE_COMMENT_PREFIX}{kind}{} -->",
                    escape_for_terminal_line(&passage.path.to_string_lossy())
                ));
                firsts.push(copy.len() + 1);
                // No line of a passage may pass for the comment that opens another.
                let indent = |line: &str| {
                    if line.starts_with(PASSAGE_COMMENT_PREFIX) {
                        " "
                    } else {
                        ""
                    }
                };
                copy.extend(
                    lines
                        .iter()
                        .map(|line| format!("{}{line}", indent(line)))
                        .chain([String::new()]),
                );
            } else {
                firsts.push(passage.line);
            }
        }
        let copy = Some(copy.join("\n")).filter(|copy| !copy.is_empty());
        let name = pack_copy_name(copy.as_deref().unwrap_or_default());
        let mut passages = Vec::new();
        for (piece, first) in pieces.iter().zip(firsts) {
            let (label, path) = self.heading(piece, &name);
            let citation = format!("{path}:{first}-{}", first + piece.lines.len() - 1);
            text += &format!("\n### {label} `{citation}`\n");
            let MemoryPassage { source, path, .. } = piece.passage.clone();
            passages.push(PackedPassage {
                source,
                path,
                citation,
                lines_cut: piece.lines_cut,
            });
            let filled = (first..)
                .zip(&piece.lines)
                .filter(|(_, line)| !line.is_empty());
            text.extend(filled.map(|(number, line)| format!("> {number}| {line}\n")));
            text.extend(
                (piece.lines_cut > 0).then(|| self.truncation_note(piece, piece.lines_cut)),
            );
        }
        ContextPack {
            text,
            passages,
            left_out: 0,
            copy,
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn passages(source: MemorySource) -> impl Strategy<Value = Vec<MemoryPassage>> {
        let passage = (
            "[a-z가-힣]{1,30}",
            1..100_000_000usize,
            "([a-z가-힣\t\u{202e} ]{0,60}\n){0,12}",
        );
        prop::collection::vec(
            passage.prop_map(move |(path, line, text)| MemoryPassage {
                source,
                path: path.into(),
                line,
                text,
            }),
            0..4,
        )
    }

    proptest! {
        #![proptest_config(crate::base::property_tests::seeded_proptest_config())]

        #[test]
        fn no_pack_is_over_its_budget(
            (skills, lessons) in (passages(MemorySource::Skill), passages(MemorySource::Lesson)),
            (facts, related) in (passages(MemorySource::Fact), passages(MemorySource::Knowledge)),
            budget in 0..6000usize,
            lang in prop::sample::select(vec![Lang::En, Lang::Ko]),
        ) {
            let pack = build_context_pack(PackCandidates { skills, lessons, facts: facts.into_iter().next(), related }, budget, Path::new("tasks/a.r1"), lang);
            prop_assert!(pack.text.len() <= budget);
        }
    }
}
