//! Makes the ids of tasks, steps and questions from free text.
//!
//! Each is built on a slug: the text's words in lower case, joined by hyphens. The goal "Draft a
//! blog post" gives a task id such as `20260703-draft-blog-post`.

use arcstr::ArcStr;
use jiff::civil::Date;

use super::{GoalId, StepId, TaskId};
use crate::base::digest::Digest;
use crate::base::text::to_nfc;

const MAX_TASK_SLUG_WORDS: usize = 4;
const MAX_TASK_SLUG_BYTES: usize = 36;
const MAX_STEP_SLUG_BYTES: usize = 70;
const MAX_ASK_SLUG_BYTES: usize = 28;

/// These limit how much of a goal is searched for numbers that follow its slug.
const MAX_SEARCHED_WORDS: usize = 8;
const MAX_SEARCHED_BYTES: usize = 200;

/// These limit the numbers that are added to a task's slug.
const MAX_NUMBERS: usize = 2;
const MAX_NUMBER_BYTES: usize = 10;

/// The `x` keeps a hash from passing for a number in the goal.
const HASH_MARK: &str = "-x";
const HASH_DIGITS: usize = 4;

/// The hub's own records have these names, so no step may.
const RESERVED_STEP_NAMES: [&str; 3] = ["intake", "result", "action"];

impl TaskId {
    /// This limit leaves room for a step's name and a revision.
    pub const MAX_BYTES: usize = 100;

    /// Returns `YYYYMMDD-slug`. A number that follows the slug's words in the goal is added, so
    /// that part 2 is not taken for part 1.
    pub fn from_date_and_goal(day: Date, goal: &str) -> Self {
        let short_slug = Self::goal_slug(goal);
        let long_slug = slugify_goal(goal, MAX_SEARCHED_WORDS, MAX_SEARCHED_BYTES);
        let later_words = long_slug
            .strip_prefix(&short_slug)
            .and_then(|rest| rest.strip_prefix('-'))
            .unwrap_or_default();
        let numbers = later_words.split('-').take_while(|word| is_number(word));

        let mut id = format!("{}-{short_slug}", day.strftime("%Y%m%d"));
        for number in numbers.take(MAX_NUMBERS) {
            id.push('-');
            id.push_str(number);
        }
        Self(id.into())
    }

    /// Returns the slug that follows the day in every id that is made from this goal.
    pub fn goal_slug(goal: &str) -> String {
        let slug = slugify_goal(goal, MAX_TASK_SLUG_WORDS, MAX_TASK_SLUG_BYTES);
        if slug.is_empty() {
            return "task".to_owned();
        }
        slug
    }

    /// Adds a short hash of `goal`, such as `-x3fa9`, for when a different goal has this id.
    pub fn with_goal_hash(&self, goal: &str) -> Self {
        let digest = Digest::from_content(goal);
        let hash = &digest.short()[..HASH_DIGITS];
        Self(format!("{self}{HASH_MARK}{hash}").into())
    }

    /// Adds `-2`, `-3` and so on, for when the same goal is submitted again.
    pub fn with_repeat_number(&self, count: u32) -> Self {
        Self(add_repeat_number(self, count))
    }

    /// Whether [`Self::with_goal_hash`] could have made `id` from `plain_id`.
    pub fn is_hashed_variant_of(id: &str, plain_id: &str) -> bool {
        let suffix = id.strip_prefix(plain_id);
        let Some(hash) = suffix.and_then(|suffix| suffix.strip_prefix(HASH_MARK)) else {
            return false;
        };
        hash.len() == HASH_DIGITS && hash.bytes().all(|byte| byte.is_ascii_hexdigit())
    }

    /// Returns the goal of the task's step or record called `name`.
    pub fn goal_id(&self, name: &str) -> GoalId {
        GoalId(format!("{self}.{name}").into())
    }
}

impl StepId {
    /// Returns the id of the `count`th step with this name, counting from 1.
    pub fn from_name(name: &str, count: u32) -> Self {
        let slug = slugify(name, MAX_STEP_SLUG_BYTES);
        if slug.is_empty() || RESERVED_STEP_NAMES.contains(&slug.as_str()) {
            return Self(add_repeat_number("step", count));
        }
        Self(add_repeat_number(&slug, count))
    }
}

impl GoalId {
    /// Returns `ask-<slug>-<unique>` for a question that is asked once. `unique` gives each
    /// question a goal of its own, so that none inherits another's approval.
    pub fn for_ask(text: &str, unique: &str) -> Self {
        let slug = slugify(text, MAX_ASK_SLUG_BYTES);
        let mut parts = vec!["ask", &slug, unique];
        parts.retain(|part| !part.is_empty());
        Self(parts.join("-").into())
    }
}

/// Returns the slug of the goal's first words, leaving out fillers such as "the" and "of".
fn slugify_goal(goal: &str, max_words: usize, max_bytes: usize) -> String {
    let words: Vec<&str> = goal
        .split_whitespace()
        .filter(|word| !is_filler(word))
        .take(max_words)
        .collect();
    slugify(&words.join(" "), max_bytes)
}

/// Returns the slug of `text`. One that is too long is cut between words where possible.
fn slugify(text: &str, max_bytes: usize) -> String {
    let text = to_nfc(text).to_lowercase();
    let words: Vec<&str> = text
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect();
    let full_slug = words.join("-");

    let (mut slug, excess) = full_slug.split_at(full_slug.floor_char_boundary(max_bytes));
    let is_cut_inside_word = excess.starts_with(|c| c != '-');
    if is_cut_inside_word && let Some((whole_words, _)) = slug.rsplit_once('-') {
        slug = whole_words;
    }
    slug.trim_end_matches('-').to_owned()
}

fn add_repeat_number(slug: &str, count: u32) -> ArcStr {
    if count > 1 {
        format!("{slug}-{count}").into()
    } else {
        slug.into()
    }
}

fn is_filler(word: &str) -> bool {
    word == "the" || (word.len() < 3 && word.chars().all(|c| c.is_ascii_lowercase()))
}

/// Whether `word` is a number, perhaps with a unit, as in `2` or `3분기`.
fn is_number(word: &str) -> bool {
    word.len() <= MAX_NUMBER_BYTES && word.starts_with(|c: char| c.is_ascii_digit())
}
