//! Names. Each becomes part of a file name, so none can hold a path or hide a character.

use std::borrow::Borrow;
use std::cell::RefCell;
use std::fmt;

use arcstr::ArcStr;
use serde::{Deserialize, Serialize};

use super::digest::Digest;
use super::phrase::{Lang, Phrase, say};
use super::text::{has_hidden_chars, to_nfc, truncate_chars};

/// Leaves room for the suffixes of revisions, holds and files within a file name's 255 bytes.
const MOST_BYTES: usize = 200;

/// `stem` gives the part of the name whose length is limited.
fn checked(text: &str, stem: fn(&str) -> &str) -> Result<ArcStr, Phrase> {
    let text = to_nfc(text.trim());
    if text.is_empty()
        || (text.len() > MOST_BYTES && stem(&text).len() > MOST_BYTES)
        || text.starts_with('.')
        || text.contains(['/', '\\'])
        || has_hidden_chars(&text)
    {
        return Err(say!(
            "error.bad_name",
            name = truncate_chars(&text, 60),
            most = MOST_BYTES
        ));
    }
    Ok(intern_name(&text))
}

fn whole(name: &str) -> &str {
    name
}

/// A request's id without the `.r2` and `.e1` that Sophie adds, so that the longest goal can still be revised.
fn request_stem(id: &str) -> &str {
    without_number(without_number(id, ".e"), ".r")
}

fn hold_stem(id: &str) -> &str {
    request_stem(id.strip_suffix(STOP).unwrap_or(id))
}

fn without_number<'a>(id: &'a str, mark: &str) -> &'a str {
    match id.rsplit_once(mark) {
        Some((stem, digits)) if digits.len() <= 10 && digits.parse::<u32>().is_ok() => stem,
        _ => id,
    }
}

/// The files of one attempt, which are read one after another, all have its id, and all attempts much the same agents.
pub fn intern_name(text: &str) -> ArcStr {
    thread_local! {
        static RECENT: RefCell<[Option<ArcStr>; 256]> = const { RefCell::new([const { None }; 256]) };
    }
    let place = text
        .bytes()
        .fold(0u8, |hash, byte| hash.wrapping_mul(31).wrapping_add(byte));
    RECENT.with_borrow_mut(|recent| match &mut recent[usize::from(place)] {
        Some(known) if **known == *text => known.clone(),
        other => other.insert(text.into()).clone(),
    })
}

macro_rules! names {
    ($($(#[$doc:meta])* $name:ident: $stem:ident),* $(,)?) => {$(
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[serde(try_from = "String")]
        pub struct $name(ArcStr);

        impl $name {
            pub fn new(text: &str) -> Result<Self, Phrase> {
                checked(text, $stem).map(Self)
            }
        }

        impl std::ops::Deref for $name {
            type Target = str;
            fn deref(&self) -> &str {
                &self.0
            }
        }

        impl Borrow<str> for $name {
            fn borrow(&self) -> &str {
                &self.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(&self.0)
            }
        }

        impl TryFrom<String> for $name {
            type Error = String;
            fn try_from(text: String) -> Result<Self, String> {
                Self::new(&text).map_err(|cause| cause.text(Lang::En))
            }
        }
    )*};
}

names! {
    /// One revision of a goal. It is unique in the workspace, across lanes.
    RequestId: request_stem,
    GoalId: whole,
    TaskId: whole,
    HoldId: hold_stem,
    LaneName: whole,
    AgentName: whole,
    RunnerName: whole,
    RouteId: whole,
    StepId: whole,
    /// Random, so that a signature for one workspace counts in no other.
    WorkspaceId: whole,
    ScheduleName: whole,
    /// A `sophie worker` on another machine.
    WorkerName: whole,
}

impl LaneName {
    /// Sophie's own lane.
    pub fn main() -> Self {
        Self("main".into())
    }
}

impl AgentName {
    /// Grace, who exists whether or not the registry lists her.
    pub fn reviewer() -> Self {
        Self("grace".into())
    }

    /// Archie, likewise.
    pub fn archiver() -> Self {
        Self("archie".into())
    }

    pub fn is_reviewer(&self) -> bool {
        self.eq_ignore_ascii_case(&Self::reviewer())
    }

    pub fn is_archiver(&self) -> bool {
        self.eq_ignore_ascii_case(&Self::archiver())
    }
}

/// The words of `text` joined by hyphens, in at most `most` bytes.
fn slug(text: &str, most: usize) -> String {
    let text = to_nfc(text).to_lowercase();
    let words: Vec<&str> = text
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect();
    let all = words.join("-");
    let cut = &all[..all.floor_char_boundary(most)];
    let whole = if all[cut.len()..].starts_with(|c| c != '-') {
        cut.rsplit_once('-').map_or(cut, |(head, _)| head)
    } else {
        cut
    };
    whole.trim_end_matches('-').to_owned()
}

fn numbered(slug: &str, or_else: &str, count: u32) -> ArcStr {
    let slug = if slug.is_empty() { or_else } else { slug };
    if count > 1 {
        format!("{slug}-{count}").into()
    } else {
        slug.into()
    }
}

impl GoalId {
    /// For a question that is asked once: no two have the same, so none inherits another's yes.
    pub fn for_ask(text: &str, unique: &str) -> Self {
        let parts = ["ask", &slug(text, 28), unique];
        Self(
            parts
                .into_iter()
                .filter(|part| !part.is_empty())
                .collect::<Vec<_>>()
                .join("-")
                .into(),
        )
    }
}

const TOLD_APART: &str = "-x";

fn telling_words(goal: &str) -> impl Iterator<Item = &str> {
    let is_filler = |word: &str| {
        word == "the" || (word.len() < 3 && word.chars().all(|c| c.is_ascii_lowercase()))
    };
    goal.split_whitespace().filter(move |word| !is_filler(word))
}

impl TaskId {
    /// Leaves room for a step's name and a revision.
    pub const MAX_BYTES: usize = 100;

    /// `YYYYMMDD-slug`. A number that follows the slug's words is kept, so that part 2 is not taken for part 1.
    pub fn from_date_and_goal(day: jiff::civil::Date, goal: &str) -> Self {
        let (mut name, all) = (
            Self::goal_slug(goal),
            slug(
                &telling_words(goal).take(8).collect::<Vec<_>>().join(" "),
                200,
            ),
        );
        let is_number =
            |word: &&str| word.len() <= 10 && word.starts_with(|c: char| c.is_ascii_digit());
        let later = all
            .strip_prefix(&name)
            .and_then(|rest| rest.strip_prefix('-'))
            .unwrap_or_default();
        for number in later.split('-').take_while(is_number).take(2) {
            name = format!("{name}-{number}");
        }
        Self(format!("{}-{name}", day.strftime("%Y%m%d")).into())
    }

    /// What follows the day in every id that is made from this goal.
    pub fn goal_slug(goal: &str) -> String {
        numbered(
            &slug(
                &telling_words(goal).take(4).collect::<Vec<_>>().join(" "),
                36,
            ),
            "task",
            1,
        )
        .to_string()
    }

    /// For a goal whose id another goal has. The suffix follows from the goal, and cannot pass for a number in it.
    pub fn with_goal_hash(&self, goal: &str) -> Self {
        Self(
            format!(
                "{self}{TOLD_APART}{}",
                &Digest::from_content(goal).short()[..4]
            )
            .into(),
        )
    }

    /// For the same goal when it is asked for again: `-2`, `-3` and so on.
    pub fn with_repeat_number(&self, count: u32) -> Self {
        Self(numbered(self, "", count))
    }

    /// Whether `id` is what [`Self::with_goal_hash`] makes of `plain`.
    pub fn is_hashed_variant_of(id: &str, plain: &str) -> bool {
        let suffix = id
            .strip_prefix(plain)
            .and_then(|rest| rest.strip_prefix(TOLD_APART));
        suffix.is_some_and(|suffix| {
            suffix.len() == 4 && suffix.bytes().all(|byte| byte.is_ascii_hexdigit())
        })
    }

    /// The goal of one of its steps or records.
    pub fn goal_id(&self, name: &str) -> GoalId {
        GoalId(format!("{self}.{name}").into())
    }
}

impl StepId {
    /// The names of the hub's own records are never a step's.
    pub fn from_name(name: &str, count: u32) -> Self {
        let slug = slug(name, 70);
        let reserved = ["intake", "result", "action"].contains(&&*slug);
        Self(numbered(if reserved { "" } else { &slug }, "step", count))
    }
}

impl GoalId {
    pub fn request_id(&self, revision: u32) -> Result<RequestId, Phrase> {
        RequestId::new(&format!("{self}.r{revision}"))
    }
}

impl RequestId {
    /// The id of the operator's edit of this revision: `brief.r1.e1`, and then `brief.r1.e2`.
    pub fn next_edit_id(&self) -> Result<Self, Phrase> {
        let earlier = self
            .rsplit_once(".e")
            .and_then(|(base, count)| Some((base, count.parse::<u16>().ok()?)));
        let (base, count) = earlier.unwrap_or((self, 0));
        Self::new(&format!("{base}.e{}", u32::from(count) + 1))
    }

    /// The goal and revision that the id spells: `brief.r2` and `brief-r2` are revision 2 of
    /// `brief`. Any other id is a goal of its own.
    pub fn goal_and_revision(&self) -> (GoalId, Option<u32>) {
        let spelt = self
            .rsplit_once(['.', '-', '_'])
            .and_then(|(goal, suffix)| {
                let digits = suffix
                    .strip_prefix("rev")
                    .or_else(|| suffix.strip_prefix(['r', 'R']))?;
                Some((GoalId::new(goal).ok()?, Some(digits.parse().ok()?)))
            });
        spelt.unwrap_or_else(|| (GoalId(self.0.clone()), None))
    }
}

const STOP: &str = ".stop";

impl HoldId {
    /// The hold on an attempt's result. Its kind may change with the files; its id does not.
    pub fn for_result(request: &RequestId) -> Self {
        Self(request.0.clone())
    }

    /// The hold on an attempt that stopped short. It is a hold of its own, so that letting the
    /// work go on cannot use up the hold that the finished work will need.
    pub fn for_stop(request: &RequestId) -> Self {
        Self(format!("{request}{STOP}").into())
    }

    /// The requests that a hold of this id can belong to.
    pub fn possible_request_ids(&self) -> impl Iterator<Item = RequestId> {
        let stopped = self
            .strip_suffix(STOP)
            .map(|request| RequestId(request.into()));
        stopped.into_iter().chain([RequestId(self.0.clone())])
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_cannot_leave_its_folder_or_hide_anything() {
        for bad in [
            "",
            " ",
            "..",
            "../x",
            "a/b",
            "a\\b",
            ".hidden",
            "a\x1bb",
            "a\u{202e}b",
            &"x".repeat(201),
        ] {
            assert!(RequestId::new(bad).is_err(), "{bad:?}");
        }
    }

    #[test]
    fn decomposed_hangul_is_the_same_name() {
        assert_eq!(GoalId::new("\u{1112}\u{1161}\u{11ab}"), GoalId::new("한"));
    }

    #[test]
    fn an_id_spells_its_goal_and_revision() {
        let split = |id| {
            let (goal, revision) = RequestId::new(id).unwrap().goal_and_revision();
            (goal.to_string(), revision)
        };
        assert_eq!(split("brief.r12"), ("brief".into(), Some(12)));
        assert_eq!(split("JOB-7-rev2"), ("JOB-7".into(), Some(2)));
        assert_eq!(split("weekly-report"), ("weekly-report".into(), None));
    }
}
