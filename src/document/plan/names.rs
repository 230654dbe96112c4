//! Turns the name that a plan's author gives a step into the step's id.

use super::words::PLAN_VOCABULARY;
use crate::base::id::StepId;
use crate::base::phrase::Phrase;

const MAX_ID_BYTES: usize = 60;

/// Returns an id for `name` that is not among `taken`, and that the hub cannot mistake for one of
/// its own. `Write post` becomes `write-post` or `write-post-2`, and `Result` is `result-step`.
pub fn unique_step_id(name: &str, taken: &[StepId]) -> Result<StepId, Phrase> {
    let slug = slug(name);
    let is_free = |id: &str| taken.iter().all(|other| **other != *id);

    let mut id = with_suffix(&slug, "");
    if is_reserved(&id) {
        id = with_suffix(&slug, "-step");
    }
    if !is_free(&id) {
        id = (2..=taken.len() + 2)
            .map(|number| with_suffix(&slug, &format!("-{number}")))
            .find(|numbered| is_free(numbered))
            .unwrap_or_default();
    }
    StepId::new(&id)
}

/// Returns the words of `name` in lower case, with hyphens between them.
fn slug(name: &str) -> String {
    let lowercase = name.to_lowercase();
    let words: Vec<&str> = lowercase
        .split(|c: char| !c.is_alphanumeric() && c != '_')
        .filter(|word| !word.is_empty())
        .collect();
    if words.is_empty() {
        "step".to_owned()
    } else {
        words.join("-")
    }
}

/// Appends `suffix` to as much of `slug` as leaves room for it in an id.
fn with_suffix(slug: &str, suffix: &str) -> String {
    let end = slug.floor_char_boundary(MAX_ID_BYTES - suffix.len());
    let stem = slug[..end].trim_end_matches('-');
    format!("{stem}{suffix}")
}

fn is_reserved(id: &str) -> bool {
    PLAN_VOCABULARY.reserved.iter().any(|name| name == id)
        || PLAN_VOCABULARY
            .reserved_endings
            .iter()
            .any(|ending| id.ends_with(ending))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_name_that_ends_like_a_numbered_one_still_gets_an_id_of_its_own() {
        let name = format!("{}-2", "a".repeat(MAX_ID_BYTES - 2));
        let first = unique_step_id(&name, &[]).unwrap();
        let second = unique_step_id(&name, &[first]).unwrap();
        assert!(second.ends_with("a-3"), "{second}");
    }
}
