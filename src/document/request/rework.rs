//! Adapts a request's text for its next revision, so that the worker answers under the new id.

use crate::base::id::RequestId;
use crate::base::phrase::{Lang, say};

/// Returns `text` with `new` in place of `old` wherever the request names its own response, as in
/// `Write outbox/brief.r1-response.md` or `Start with request_id: brief.r1`.
///
/// The sections that reworks have added are about earlier revisions, so they stay as they are.
pub fn retarget_response_references(text: &str, old: &RequestId, new: &RequestId) -> String {
    let headings = rework_headings();
    let mut retargeted = String::new();
    let mut in_rework_sections = false;
    for line in text.lines() {
        in_rework_sections |= headings.iter().any(|heading| heading.matches(line, old));
        if in_rework_sections {
            retargeted += line;
        } else {
            retargeted += &retarget_line(line, old, new);
        }
        retargeted.push('\n');
    }
    retargeted
}

fn retarget_line(line: &str, old: &RequestId, new: &RequestId) -> String {
    if let Some(before_id) = line.trim_end().strip_suffix(&**old)
        && before_id.trim_end().ends_with("request_id:")
    {
        return format!("{before_id}{new}");
    }

    let old_name = format!("{old}-response");
    let mut retargeted = String::new();
    let mut copied_up_to = 0;
    for (offset, _) in line.match_indices(&old_name) {
        // `keynote-response.md` is not the response of `note`.
        let is_in_longer_name =
            line[..offset].ends_with(|c: char| c.is_alphanumeric() || matches!(c, '-' | '_' | '.'));
        if !is_in_longer_name {
            retargeted += &line[copied_up_to..offset];
            retargeted += &format!("{new}-response");
            copied_up_to = offset + old_name.len();
        }
    }
    retargeted + &line[copied_up_to..]
}

/// The text around the id in a heading that a rework adds, such as `## Rework of brief.r1`.
struct ReworkHeading {
    before_id: String,
    after_id: String,
}

impl ReworkHeading {
    /// Whether `line` is this heading in the request that has the id `request_id`.
    fn matches(&self, line: &str, request_id: &RequestId) -> bool {
        let Some(id) = self.id_in(line) else {
            return false;
        };
        // The request's own `## Rework of the landing page` names no revision of its goal.
        !id.contains(' ') || id.goal_and_revision().0 == request_id.goal_and_revision().0
    }

    fn id_in(&self, line: &str) -> Option<RequestId> {
        let id = line
            .strip_prefix(self.before_id.as_str())?
            .strip_suffix(self.after_id.as_str())?;
        RequestId::new(id).ok()
    }
}

/// Returns every heading under which a rework adds to a request, in both languages.
fn rework_headings() -> Vec<ReworkHeading> {
    const ID: &str = "<id>";
    let phrases = [
        say!("rework.heading", id = ID),
        say!("rework.checked", id = ID),
        say!("rework.answer", id = ID),
        say!("rework.allowed", id = ID),
    ];

    let mut headings = Vec::new();
    for phrase in &phrases {
        for lang in [Lang::En, Lang::Ko] {
            if let Some((before, after)) = phrase.text(lang).split_once(ID) {
                headings.push(ReworkHeading {
                    before_id: format!("## {before}"),
                    after_id: after.to_owned(),
                });
            }
        }
    }
    headings
}
