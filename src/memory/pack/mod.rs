//! The context pack: the part of the memory that is appended to one attempt's prompt.
//!
//! A pack holds the agent's skills, the lessons that apply, the shared facts, and passages that are
//! related to the request. It stays within a budget of bytes. It is made in these steps:
//!
//! 1. [`select`] gathers the [`PackCandidates`], with `related` finding the related passages.
//! 2. `budget` decides how much of each candidate fits.
//! 3. `render` writes the [`ContextPack`], in which every passage has a citation.
//! 4. `record` saves what was given, in the attempt's folder.
//!
//! The journal's lines move when it is archived, and facts change. So the pack cites those passages
//! from a copy in the attempt's folder, which stays true for later steps and for whoever checks.

mod budget;
mod record;
mod related;
mod render;
pub mod select;

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::rank::{MemoryPassage, MemorySource};
use crate::base::phrase::Lang;
use render::PackRenderer;

pub use record::ContextPackRecord;
pub use render::split_request_and_guidance;

/// What could go into a pack. In each list, the passage that is wanted most comes first.
struct PackCandidates {
    skills: Vec<MemoryPassage>,
    lessons: Vec<MemoryPassage>,
    /// All the facts, one to a line.
    facts: Option<MemoryPassage>,
    related: Vec<MemoryPassage>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct ContextPack {
    /// What is appended to the prompt.
    pub text: String,
    pub passages: Vec<PackedPassage>,
    /// The number of passages for which there was no room.
    pub left_out: usize,
    /// The text of the copy, if the pack cites one.
    #[serde(skip)]
    pub copy: Option<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct PackedPassage {
    pub source: MemorySource,
    /// The file that the passage came from. The citation may name the copy instead.
    pub path: PathBuf,
    pub citation: String,
    pub lines_cut: usize,
}

/// Builds a pack of at most `max_bytes`. `copy_dir` is the folder where its copy will be saved.
fn build_context_pack(
    candidates: PackCandidates,
    max_bytes: usize,
    copy_dir: &Path,
    lang: Lang,
) -> ContextPack {
    let renderer = PackRenderer { copy_dir, lang };
    let room = max_bytes.saturating_sub(renderer.intro().len());
    let fitted = budget::fit_candidates(&renderer, candidates, room);
    let mut pack = renderer.render(&fitted.excerpts);
    pack.left_out = fitted.left_out;
    pack
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn passages(source: MemorySource) -> impl Strategy<Value = Vec<MemoryPassage>> {
        let path = "[a-z가-힣]{1,30}";
        let line = 1..100_000_000usize;
        let text = "([a-z가-힣\t\u{202e} ]{0,60}\n){0,12}";
        let passage = (path, line, text).prop_map(move |(path, line, text)| MemoryPassage {
            source,
            path: path.into(),
            line,
            text,
        });
        prop::collection::vec(passage, 0..4)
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
            let facts = facts.into_iter().next();
            let candidates = PackCandidates { skills, lessons, facts, related };
            let pack = build_context_pack(candidates, budget, Path::new("tasks/a.r1"), lang);
            prop_assert!(pack.text.len() <= budget);
        }
    }
}
