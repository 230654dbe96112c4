//! From the names that a plan's author writes to ids.

use super::words::PLAN_VOCABULARY;
use crate::base::id::StepId;
use crate::base::phrase::Phrase;

const MOST_BYTES: usize = 60;

/// An id for `name` that none of `taken` has, and that the hub cannot take for one of its own.
pub fn unique_step_id(name: &str, taken: &[StepId]) -> Result<StepId, Phrase> {
    let lower = name.to_lowercase();
    let words: Vec<_> = lower
        .split(|c: char| !c.is_alphanumeric() && c != '_')
        .filter(|word| !word.is_empty())
        .collect();
    let slug = if words.is_empty() {
        "step".to_owned()
    } else {
        words.join("-")
    };
    let with = |suffix: String| {
        let stem = &slug[..slug.floor_char_boundary(MOST_BYTES - suffix.len())];
        format!("{}{suffix}", stem.trim_end_matches('-'))
    };
    let plain = Some(with(String::new()))
        .filter(|id| !is_reserved(id))
        .unwrap_or_else(|| with("-step".into()));
    let numbered = (2..=taken.len() + 1).map(|number| with(format!("-{number}")));
    let free = [plain]
        .into_iter()
        .chain(numbered)
        .find(|id| taken.iter().all(|other| **other != **id));
    StepId::new(&free.unwrap_or_default())
}

fn is_reserved(id: &str) -> bool {
    PLAN_VOCABULARY.reserved.iter().any(|name| name == id)
        || PLAN_VOCABULARY
            .reserved_endings
            .iter()
            .any(|ending| id.ends_with(ending))
}
