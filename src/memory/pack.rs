//! The context pack: what of the team's memory goes into one prompt, within a budget of bytes.
//!
//! The journal's lines move when it is archived, and a fact changes. So the pack has its agent cite
//! those from a copy beside the attempt, which stays true for later steps and for whoever checks.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::rank::{Passage, Source};
use crate::model::phrase::{Lang, say};
use crate::model::text::{shorten, visible_line};
use crate::model::words::Vocabulary;
use crate::store::authors::{LESSON_MARK, PASSAGE_MARK};
use crate::store::sources::copy_name;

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
pub struct Offer {
    pub skills: Vec<Passage>,
    pub lessons: Vec<Passage>,
    /// One to a line.
    pub facts: Option<Passage>,
    pub related: Vec<Passage>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Pack {
    /// What is appended to the prompt.
    pub text: String,
    pub passages: Vec<Given>,
    /// How many more there was no room for.
    pub left_out: usize,
    /// The text of the copy, where the pack cites one.
    #[serde(skip)]
    pub copy: Option<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Given {
    pub source: Source,
    /// Where it was from, which for a copied passage is not what is cited.
    pub path: PathBuf,
    pub citation: String,
    pub lines_cut: usize,
}

struct Piece {
    passage: Passage,
    lines: Vec<String>,
    /// How many more lines there were.
    cut: usize,
}

struct Packer<'a> {
    folder: &'a Path,
    lang: Lang,
}

fn is_copied(source: Source) -> bool {
    matches!(source, Source::Lesson | Source::Fact | Source::Journal)
}

/// `folder` is where the copy will be, under the name that [`copy_name`] gives it.
pub fn pack(offer: Offer, budget: usize, folder: &Path, lang: Lang) -> Pack {
    let packer = Packer { folder, lang };
    let intro = format!("\n{MARK}## {}\n\n{}\n", say!("pack.title").text(lang), say!("pack.intro").text(lang));
    let [skills, lessons, facts, related] =
        [offer.skills, offer.lessons, offer.facts.into_iter().collect(), offer.related]
            .map(|passages| passages.into_iter().filter_map(Piece::whole).collect::<Vec<_>>());
    let offered = skills.len() + lessons.len() + facts.len() + related.len();
    let room = budget.saturating_sub(intro.len());
    let kept_back = packer.cost(&related).min(room / RELATED_SHARE);
    let shared = shares([&skills, &lessons, &facts].map(|pieces| packer.cost(pieces)).into(), room - kept_back);
    let of_skills = shares(skills.chunks(1).map(|skill| packer.cost(skill)).collect(), shared[0]);
    let mut pieces: Vec<Piece> =
        skills.into_iter().zip(of_skills).filter_map(|(skill, share)| packer.cut(skill, share)).collect();
    pieces.extend(packer.fill(lessons, shared[1]));
    pieces.extend(facts.into_iter().filter_map(|all| packer.cut(all, shared[2])));
    pieces.extend(packer.fill(related, room - packer.cost(&pieces)));
    let pack = if pieces.is_empty() { Pack::default() } else { packer.write(intro, &pieces) };
    Pack { left_out: offered - pieces.len(), ..pack }
}

/// A prompt's request, and the words of the skills and lessons in its pack.
pub fn unpack(prompt: &str) -> (&str, String) {
    let (request, pack) = prompt.rsplit_once(MARK).unwrap_or((prompt, ""));
    let labels =
        [Source::Skill, Source::Lesson].map(|source| [Lang::En, Lang::Ko].map(|lang| source.label().text(lang)));
    let guides = |piece: &&str| labels.iter().flatten().any(|label| piece.starts_with(label));
    let lines = pack.split("\n### ").skip(1).filter(guides).flat_map(str::lines);
    (
        request,
        lines.filter_map(|line| Some(line.strip_prefix("> ")?.split_once("| ")?.1)).collect::<Vec<_>>().join("\n"),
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

impl Piece {
    fn whole(passage: Passage) -> Option<Self> {
        let lines = passage.text.trim_end().lines().map(|line| visible_line(&shorten(line, LONGEST_LINE)));
        let lines: Vec<String> = lines.collect();
        (!lines.is_empty()).then_some(Self { passage, lines, cut: 0 })
    }
}

impl Packer<'_> {
    fn heading(&self, piece: &Piece, copy_name: &str) -> (String, String) {
        let Passage { source, path, .. } = &piece.passage;
        let path = if is_copied(*source) { &self.folder.join(copy_name) } else { path };
        (source.label().text(self.lang), visible_line(&path.to_string_lossy()))
    }

    fn rest(&self, piece: &Piece, lines: usize) -> String {
        format!("\n{}\n", say!("pack.cut", n = lines, path = piece.passage.path.display()).text(self.lang))
    }

    /// No less than they will take.
    fn cost(&self, pieces: &[Piece]) -> usize {
        let of = |piece: &Piece| {
            let (label, path) = self.heading(piece, &copy_name(""));
            let lines: usize = piece.lines.iter().map(|line| line.len() + LINE_MARKS).sum();
            let rest = if piece.cut > 0 { self.rest(piece, piece.cut).len() } else { 0 };
            label.len() + path.len() + HEADING_MARKS + lines + rest
        };
        pieces.iter().map(of).sum()
    }

    /// As many of its first lines as fit.
    fn cut(&self, mut piece: Piece, room: usize) -> Option<Piece> {
        let mut cost = self.cost(std::slice::from_ref(&piece));
        cost += if cost > room { self.rest(&piece, piece.lines.len() + 1).len() } else { 0 };
        while cost > room {
            (cost, piece.cut) = (cost - piece.lines.pop()?.len() - LINE_MARKS, piece.cut + 1);
        }
        piece.lines.iter().any(|line| !line.is_empty()).then_some(piece)
    }

    /// Those that fit whole, and then the start of the first that did not.
    fn fill(&self, pieces: Vec<Piece>, mut room: usize) -> Vec<Piece> {
        let fits =
            |piece: &Piece| room.checked_sub(self.cost(std::slice::from_ref(piece))).map(|left| room = left).is_some();
        let (mut whole, long): (Vec<_>, Vec<_>) = pieces.into_iter().partition(fits);
        whole.extend(long.into_iter().next().and_then(|piece| self.cut(piece, room)));
        whole
    }

    /// Every line of memory is quoted, so that none can be taken for a header of the request.
    fn write(&self, mut text: String, pieces: &[Piece]) -> Pack {
        let mut copy: Vec<String> = Vec::new();
        let mut firsts = Vec::new();
        for Piece { passage, lines, .. } in pieces {
            if is_copied(passage.source) {
                let kind = if passage.source == Source::Lesson { LESSON_MARK } else { "" };
                copy.push(format!("{PASSAGE_MARK}{kind}{} -->", visible_line(&passage.path.to_string_lossy())));
                firsts.push(copy.len() + 1);
                // No line of a passage may pass for the comment that opens another.
                let indent = |line: &str| if line.starts_with(PASSAGE_MARK) { " " } else { "" };
                copy.extend(lines.iter().map(|line| format!("{}{line}", indent(line))).chain([String::new()]));
            } else {
                firsts.push(passage.line);
            }
        }
        let copy = Some(copy.join("\n")).filter(|copy| !copy.is_empty());
        let name = copy_name(copy.as_deref().unwrap_or_default());
        let mut passages = Vec::new();
        for (piece, first) in pieces.iter().zip(firsts) {
            let (label, path) = self.heading(piece, &name);
            let citation = format!("{path}:{first}-{}", first + piece.lines.len() - 1);
            text += &format!("\n### {label} `{citation}`\n");
            let Passage { source, path, .. } = piece.passage.clone();
            passages.push(Given { source, path, citation, lines_cut: piece.cut });
            let filled = (first..).zip(&piece.lines).filter(|(_, line)| !line.is_empty());
            text.extend(filled.map(|(number, line)| format!("> {number}| {line}\n")));
            text.extend((piece.cut > 0).then(|| self.rest(piece, piece.cut)));
        }
        Pack { text, passages, left_out: 0, copy }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn passages(source: Source) -> impl Strategy<Value = Vec<Passage>> {
        let passage = ("[a-z가-힣]{1,30}", 1..100_000_000usize, "([a-z가-힣\t\u{202e} ]{0,60}\n){0,12}");
        prop::collection::vec(
            passage.prop_map(move |(path, line, text)| Passage { source, path: path.into(), line, text }),
            0..4,
        )
    }

    proptest! {
        #![proptest_config(crate::model::seeded())]

        #[test]
        fn no_pack_is_over_its_budget(
            (skills, lessons) in (passages(Source::Skill), passages(Source::Lesson)),
            (facts, related) in (passages(Source::Fact), passages(Source::Knowledge)),
            budget in 0..6000usize,
            lang in prop::sample::select(vec![Lang::En, Lang::Ko]),
        ) {
            let pack = pack(Offer { skills, lessons, facts: facts.into_iter().next(), related }, budget, Path::new("tasks/a.r1"), lang);
            prop_assert!(pack.text.len() <= budget);
        }
    }
}
