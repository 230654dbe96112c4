//! The text that is signed for a decision. It is lines of `key value`, and after them a checksum of each file that
//! may go out, so that `grep`, `ssh-keygen` and `sha256sum` are enough to check it.

use std::fmt::{self, Write};

use super::decision::{Decision, HoldRecord};
use crate::base::digest::Digest;
use crate::base::id::WorkspaceId;
use crate::base::vocabulary::Vocabulary;

const FIRST_LINE: &str = "sophie-decision 1\n";

#[derive(Clone, Copy)]
pub struct DecisionStatement<'a>(pub &'a str);

/// The lines that follow from the record, its number and its workspace.
fn opening(workspace: &WorkspaceId, number: u32, record: &HoldRecord, what: &Decision) -> String {
    let lines = [
        ("workspace", workspace.to_string()),
        ("hold", record.hold.to_string()),
        ("request_id", record.request_id.to_string()),
        ("record", number.to_string()),
        ("decision", what.decision.name().to_owned()),
        ("kind", what.kind.name().to_owned()),
        ("release", what.release.to_string()),
        ("digest", what.digest.to_string()),
        ("by", record.by.clone()),
        ("at", record.at.to_string()),
        ("effective_at", what.effective_at.to_string()),
        (
            "expires_at",
            what.expires_at
                .map_or_else(|| "never".into(), |at| at.to_string()),
        ),
        // As a JSON string, a note cannot pass for a second line.
        ("note", serde_json::Value::from(&*what.note).to_string()),
    ];
    FIRST_LINE.to_owned()
        + &lines
            .map(|(key, value)| format!("{key} {value}\n"))
            .concat()
}

/// Where a decision stands: in which workspace, at which number of its hold, and after which link of the trail.
pub struct StatementPosition<'a> {
    pub workspace: &'a WorkspaceId,
    pub record_number: u32,
    pub audit_link: AuditLink,
}

pub fn render_statement(
    place: &StatementPosition,
    record: &HoldRecord,
    what: &Decision,
    files: &[(String, Digest)],
) -> String {
    let mut text = opening(place.workspace, place.record_number, record, what);
    let _ = writeln!(text, "audit {}", place.audit_link);
    for (name, sha256) in files {
        let escaped = name
            .replace('\\', "\\\\")
            .replace('\n', "\\n")
            .replace('\r', "\\r");
        let _ = writeln!(
            text,
            "{}{sha256}  {escaped}",
            if escaped == *name { "" } else { "\\" }
        );
    }
    text
}

impl<'a> DecisionStatement<'a> {
    /// Whether it says all that the record does, and of this very place.
    pub fn matches_record(
        self,
        workspace: &WorkspaceId,
        number: u32,
        record: &HoldRecord,
        what: &Decision,
    ) -> bool {
        self.0
            .starts_with(&opening(workspace, number, record, what))
            && what.manifest.digest() == what.digest
    }

    pub fn field(self, key: &str) -> Option<&'a str> {
        self.0
            .strip_prefix(FIRST_LINE)?
            .lines()
            .find_map(|line| line.strip_prefix(key)?.strip_prefix(' '))
    }

    pub fn file_digests(self) -> Vec<(String, Digest)> {
        let unescaped = |name: &str| {
            let parts = name
                .split("\\\\")
                .map(|part| part.replace("\\n", "\n").replace("\\r", "\r"));
            parts.collect::<Vec<_>>().join("\\")
        };
        let sums = self
            .0
            .lines()
            .skip_while(|line| !line.starts_with("audit "))
            .skip(1);
        let sums = sums.filter_map(|line| line.trim_start_matches('\\').split_once("  "));
        sums.map(|(sha256, name)| (unescaped(name), Digest::parse(sha256)))
            .collect()
    }
}

/// A line's number and its hash, which stands for all the lines up to it. Before the first, it is 0 and none.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct AuditLink {
    pub seq: u64,
    pub hash: Option<Digest>,
}

impl AuditLink {
    pub fn parse(text: &str) -> Option<Self> {
        let (seq, hash) = text.trim().split_once(':')?;
        Some(Self {
            seq: seq.parse().ok()?,
            hash: Some(Digest::parse(hash)).filter(|_| !hash.is_empty()),
        })
    }
}

impl fmt::Display for AuditLink {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{}:{}",
            self.seq,
            self.hash
                .as_ref()
                .map(Digest::to_string)
                .unwrap_or_default()
        )
    }
}
