//! The text that a person signs for a decision.
//!
//! A statement has lines of `key value`, and after them a checksum of each file that may go out.
//! So `grep`, `ssh-keygen` and `sha256sum` are enough to check it.
//!
//! ```text
//! sophie-decision 1
//! workspace <id>
//! hold brief.r1
//! ...
//! audit 41:<sha256>
//! <sha256>  brief.md
//! ```

use std::fmt;

use super::decision::{Decision, HoldRecord};
use crate::base::digest::Digest;
use crate::base::id::WorkspaceId;
use crate::base::vocabulary::Vocabulary;

const FIRST_LINE: &str = "sophie-decision 1\n";

/// Where a decision belongs. The statement names all of this, so its signature is worth nothing
/// anywhere else.
pub struct StatementPosition<'a> {
    pub workspace: &'a WorkspaceId,
    /// The decision's number among the records of its hold.
    pub record_number: u32,
    /// The last line of the audit trail before the decision.
    pub audit_link: AuditLink,
}

/// Returns the text to sign. `files` has the name and the hash of each file that may go out.
pub fn render_statement(
    position: &StatementPosition,
    record: &HoldRecord,
    decision: &Decision,
    files: &[(String, Digest)],
) -> String {
    let mut text = record_lines(position.workspace, position.record_number, record, decision);
    text += &format!("audit {}\n", position.audit_link);

    for (name, sha256) in files {
        let escaped = escape_file_name(name);
        // `sha256sum` starts a line with a backslash if the name on it has escapes.
        if escaped != *name {
            text.push('\\');
        }
        text += &format!("{sha256}  {escaped}\n");
    }
    text
}

/// Returns the statement's first lines, which follow from the record, its number and its workspace.
fn record_lines(
    workspace: &WorkspaceId,
    number: u32,
    record: &HoldRecord,
    decision: &Decision,
) -> String {
    let expires_at = match decision.expires_at {
        Some(time) => time.to_string(),
        None => "never".to_owned(),
    };
    // As a JSON string, a note cannot pass for a second line.
    let note = serde_json::Value::from(decision.note.as_str()).to_string();
    let fields = [
        ("workspace", workspace.to_string()),
        ("hold", record.hold.to_string()),
        ("request_id", record.request_id.to_string()),
        ("record", number.to_string()),
        ("decision", decision.decision.name().to_owned()),
        ("kind", decision.kind.name().to_owned()),
        ("release", decision.release.to_string()),
        ("digest", decision.digest.to_string()),
        ("by", record.by.clone()),
        ("at", record.at.to_string()),
        ("effective_at", decision.effective_at.to_string()),
        ("expires_at", expires_at),
        ("note", note),
    ];

    let mut text = FIRST_LINE.to_owned();
    for (key, value) in fields {
        text += &format!("{key} {value}\n");
    }
    if !decision.inputs.is_empty() {
        text += &format!(
            "inputs {}\n",
            serde_json::Value::from(decision.inputs.clone())
        );
    }
    if !decision.annotations.is_empty() {
        let json = serde_json::json!(decision.annotations).to_string();
        text += &format!("annotations {}\n", Digest::from_content(json));
    }
    text
}

/// The text of a statement that has been read back.
#[derive(Clone, Copy)]
pub struct DecisionStatement<'a>(pub &'a str);

impl<'a> DecisionStatement<'a> {
    /// Whether the statement says all that the record does, for this workspace and record number.
    /// The statement has only the manifest's digest, so the manifest must match that too.
    pub fn matches_record(
        self,
        workspace: &WorkspaceId,
        number: u32,
        record: &HoldRecord,
        decision: &Decision,
    ) -> bool {
        let expected = record_lines(workspace, number, record, decision);
        // The audit line comes next, so a record cannot drop one of the optional lines.
        let rest = self.0.strip_prefix(&expected);
        rest.is_some_and(|rest| rest.starts_with("audit "))
            && decision.manifest.digest() == decision.digest
    }

    /// Returns the value of `key`: `brief.r1` for the line `hold brief.r1`.
    pub fn field(self, key: &str) -> Option<&'a str> {
        self.0
            .strip_prefix(FIRST_LINE)?
            .lines()
            .find_map(|line| line.strip_prefix(key)?.strip_prefix(' '))
    }

    /// Returns the name and the hash on each `<sha256>  <name>` line after the `audit` line.
    pub fn file_digests(self) -> Vec<(String, Digest)> {
        let checksum_lines = self
            .0
            .lines()
            .skip_while(|line| !line.starts_with("audit "))
            .skip(1);
        checksum_lines
            .filter_map(|line| line.trim_start_matches('\\').split_once("  "))
            .map(|(sha256, name)| (unescape_file_name(name), Digest::parse(sha256)))
            .collect()
    }
}

/// Escapes backslashes and line ends as `sha256sum` does.
fn escape_file_name(name: &str) -> String {
    name.replace('\\', r"\\")
        .replace('\n', r"\n")
        .replace('\r', r"\r")
}

fn unescape_file_name(escaped: &str) -> String {
    // Splitting at escaped backslashes first keeps `\\n` from being read as a line end.
    let parts: Vec<String> = escaped
        .split(r"\\")
        .map(|part| part.replace(r"\n", "\n").replace(r"\r", "\r"))
        .collect();
    parts.join(r"\")
}

/// A line of the audit trail, written as `41:<sha256>`. The hash stands for all the lines up to
/// that one. An empty trail has the link `0:`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct AuditLink {
    /// The line's number.
    pub seq: u64,
    pub hash: Option<Digest>,
}

impl AuditLink {
    pub fn parse(text: &str) -> Option<Self> {
        let (seq, hash) = text.trim().split_once(':')?;
        let seq = seq.parse().ok()?;
        let hash = if hash.is_empty() {
            None
        } else {
            Some(Digest::parse(hash))
        };
        Some(Self { seq, hash })
    }
}

impl fmt::Display for AuditLink {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.hash {
            Some(hash) => write!(f, "{}:{hash}", self.seq),
            None => write!(f, "{}:", self.seq),
        }
    }
}
