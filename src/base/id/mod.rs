//! The types of ids and names, such as [`RequestId`] and [`AgentName`].
//!
//! Each becomes part of a file name, so its constructor refuses text that could hold a path or hide
//! a character. All are cheap to clone, and dereference to `str`.
//!
//! This file defines and validates them. `request.rs` relates the ids of a goal, its revisions and
//! their holds. `slug.rs` makes ids from free text.

mod request;
mod slug;

use std::borrow::Borrow;
use std::fmt;
use std::ops::Deref;

use arcstr::ArcStr;
use serde::{Deserialize, Serialize};

use super::phrase::{Lang, Phrase, say};
use super::text::{has_hidden_chars, to_nfc, truncate_chars};
use request::{hold_stem, request_stem};

/// This limit leaves room for the suffixes of revisions, holds and files in a 255-byte file name.
const MAX_STEM_BYTES: usize = 200;

/// How much of a refused name the error shows.
const MAX_SHOWN_CHARS: usize = 60;

/// Defines a type for each `Name: stem`. The function `stem` returns the part of such a name that
/// counts toward the length limit.
macro_rules! name_types {
    ($($(#[$doc:meta])* $name:ident: $stem:ident),* $(,)?) => {$(
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[serde(try_from = "String")]
        pub struct $name(ArcStr);

        impl $name {
            pub fn new(text: &str) -> Result<Self, Phrase> {
                parse_name(text, $stem).map(Self)
            }
        }

        impl Deref for $name {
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

name_types! {
    /// One revision of a goal, such as `brief.r2`. It is unique in the workspace, across lanes.
    RequestId: request_stem,
    /// The name that a request shares with its other revisions, such as `brief`.
    GoalId: whole_name,
    TaskId: whole_name,
    HoldId: hold_stem,
    LaneName: whole_name,
    AgentName: whole_name,
    RunnerName: whole_name,
    RouteId: whole_name,
    StepId: whole_name,
    /// A random id, so that a signature for one workspace counts in no other.
    WorkspaceId: whole_name,
    ScheduleName: whole_name,
    /// The name of a `sophie worker` on another machine.
    WorkerName: whole_name,
}

impl LaneName {
    /// Returns the name of Sophie's own lane.
    pub fn main() -> Self {
        Self("main".into())
    }
}

impl AgentName {
    /// Returns the built-in reviewer, who exists whether or not the registry lists her.
    pub fn reviewer() -> Self {
        Self("grace".into())
    }

    /// Returns the built-in archiver, who exists whether or not the registry lists him.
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

/// Trims and normalises `text`, and checks that it is safe as part of a file name.
fn parse_name(text: &str, stem: fn(&str) -> &str) -> Result<ArcStr, Phrase> {
    // Every id in every file passes through here, and nearly all of them are plain.
    if is_plain_name(text) {
        return Ok(text.into());
    }

    let name = to_nfc(text.trim());
    let is_too_long = name.len() > MAX_STEM_BYTES && stem(&name).len() > MAX_STEM_BYTES;
    if name.is_empty()
        || is_too_long
        || name.starts_with('.')
        || name.contains(['/', '\\'])
        || has_hidden_chars(&name)
    {
        return Err(say!(
            "error.bad_name",
            name = truncate_chars(&name, MAX_SHOWN_CHARS),
            most = MAX_STEM_BYTES
        ));
    }
    Ok(ArcStr::from(&*name))
}

/// Whether `text` is a valid name of printable ASCII without spaces. Such a name needs no trimming
/// or normalising, and can hide nothing.
fn is_plain_name(text: &str) -> bool {
    let bytes = text.as_bytes();
    if matches!(bytes, [] | [b'.', ..]) || bytes.len() > MAX_STEM_BYTES {
        return false;
    }
    for &byte in bytes {
        if !matches!(byte, b'!'..=b'~') || matches!(byte, b'/' | b'\\') {
            return false;
        }
    }
    true
}

fn whole_name(name: &str) -> &str {
    name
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
    fn a_plain_name_passes_every_full_check_unchanged() {
        for c in '\0'..='\u{3ff}' {
            for text in [format!("{c}"), format!("a{c}"), format!("{c}a")] {
                if is_plain_name(&text) {
                    // The space makes the text take the full checks.
                    let checked = parse_name(&format!(" {text}"), whole_name);
                    assert_eq!(checked.as_deref(), Ok(&*text));
                }
            }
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
