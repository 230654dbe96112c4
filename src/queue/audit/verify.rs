//! Finds a line of the trail, or a record that it covers, that has been edited, removed, added or
//! moved.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use super::entry::{AuditEvent, AuditLine};
use super::tip::AuditTip;
use super::{AuditReader, RecordFile, list_decision_records};
use crate::base::digest::Digest;
use crate::base::error::{FileProblem, Result};
use crate::base::phrase::{Phrase, say};
use crate::base::vocabulary::Vocabulary;
use crate::base::{parallel, read};
use crate::document::decision::{ForgeryKind, HoldRecord, SignatureTrust};
use crate::document::signed_statement::{AuditLink, DecisionStatement};
use crate::queue::records;
use crate::workspace::Workspace;
use crate::workspace::config::Config;

#[derive(Clone, Debug, PartialEq)]
pub struct AuditIntegrity {
    pub head: AuditLink,
    pub problems: Vec<FileProblem>,
}

/// Checks the trail against itself, its head and the files that it records. `noted_head` is a head
/// that someone has written down earlier, which must still be in the trail.
pub fn check_trail_integrity(
    workspace: &Workspace,
    config: &Config,
    noted_head: Option<&AuditLink>,
) -> Result<AuditIntegrity> {
    let (trail, (record_files, head)) = AuditReader::open_with(workspace, || {
        (
            list_decision_records(workspace),
            AuditTip::read_head_file(workspace),
        )
    })?;

    let mut chain = Chain::read(workspace, &trail);
    chain.check_links(trail.last_link());
    if head.is_none() && !chain.lines.is_empty() {
        let problem = file_problem(&workspace.audit_head_file(), say!("tampered.no_head"));
        chain.problems.push(problem);
    }
    if let Some(noted_head) = noted_head
        && !chain.has_link(noted_head)
    {
        chain.add_problem(None, say!("tampered.other_head", seq = noted_head.seq));
    }

    let mut file_problems = removed_record_problems(&chain, &record_files);
    let record_problems = parallel::parallel_map(&record_files, |file| {
        check_record(workspace, config, &chain, file)
    });
    file_problems.extend(record_problems.into_iter().flatten());
    file_problems.extend(final_state_problems(workspace, &chain));
    file_problems.sort_by(|a, b| a.path.cmp(&b.path));

    let mut problems = chain.problems;
    problems.extend(file_problems);
    Ok(AuditIntegrity {
        head: trail.last_link().clone(),
        problems,
    })
}

/// What the trail's lines say, and what is wrong with the trail itself.
#[derive(Default)]
struct Chain {
    trail_path: PathBuf,
    /// The lines, by their `seq`.
    lines: BTreeMap<u64, ChainedLine>,
    /// The last that the trail says of each file.
    files: BTreeMap<PathBuf, RecordedFile>,
    /// The `seq` of the line that was added last.
    last_seq: u64,
    problems: Vec<FileProblem>,
}

struct ChainedLine {
    /// The line's place in the file, which differs from its `seq` after tampering.
    line_number: usize,
    hash: Digest,
    /// The hash that the line gives for the one before.
    prev: Option<Digest>,
}

struct RecordedFile {
    sha256: Digest,
    /// Whether the file is an attempt's final state, and not a decision record.
    is_final_state: bool,
}

impl Chain {
    fn read(workspace: &Workspace, trail: &AuditReader) -> Self {
        let mut chain = Self {
            trail_path: workspace.audit_trail_file(),
            ..Self::default()
        };
        for (index, text) in trail.lines().enumerate() {
            if !text.is_empty() {
                chain.add_line(index + 1, &text);
            }
        }
        chain
    }

    fn add_line(&mut self, line_number: usize, text: &[u8]) {
        let Ok(line) = serde_json::from_slice::<AuditLine>(text) else {
            self.add_problem(Some(line_number), say!("tampered.unreadable"));
            return;
        };
        if self.lines.contains_key(&line.seq) {
            self.add_problem(Some(line_number), say!("tampered.repeated", seq = line.seq));
            return;
        }
        if line.seq < self.last_seq {
            let cause = say!("tampered.reordered", seq = line.seq, later = self.last_seq);
            self.add_problem(Some(line_number), cause);
        }

        self.last_seq = line.seq;
        let chained = ChainedLine {
            line_number,
            hash: Digest::from_content(text),
            prev: line.prev,
        };
        self.lines.insert(line.seq, chained);
        // The state of a run that has started is soon replaced, so its hash says nothing.
        if line.entry.event != AuditEvent::Started {
            let file = RecordedFile {
                sha256: line.sha256,
                is_final_state: line.entry.event == AuditEvent::Ended,
            };
            self.files.insert(line.file, file);
        }
    }

    /// Checks each line against the one after it, and the last against the head.
    fn check_links(&mut self, head: &AuditLink) {
        let mut links = Vec::new();
        for (seq, line) in &self.lines {
            links.push(AuditLink {
                seq: seq.saturating_sub(1),
                hash: line.prev.clone(),
            });
        }
        links.push(head.clone());

        for link in &links {
            if !self.has_link(link) {
                self.report_broken_link(link);
            }
        }
    }

    /// The line that `link` names has been edited if it is there, and removed if it is not.
    fn report_broken_link(&mut self, link: &AuditLink) {
        let (nearest_seq, line_number) = match self.lines.range(..=link.seq).next_back() {
            Some((seq, line)) => (*seq, line.line_number),
            None => (0, 0),
        };
        if nearest_seq == link.seq {
            let cause = say!("tampered.edited", seq = nearest_seq.max(1));
            self.add_problem(Some(line_number.max(1)), cause);
        } else {
            let cause = say!(
                "tampered.removed",
                n = link.seq - nearest_seq,
                seq = nearest_seq + 1
            );
            self.add_problem(Some(line_number + 1), cause);
        }
    }

    /// Whether the trail has the line that `link` names. The link to the start has `seq` 0 and no
    /// hash.
    fn has_link(&self, link: &AuditLink) -> bool {
        let hash = self.lines.get(&link.seq).map(|line| &line.hash);
        hash == link.hash.as_ref() && (link.seq == 0) == link.hash.is_none()
    }

    fn add_problem(&mut self, line: Option<usize>, cause: Phrase) {
        self.problems.push(FileProblem {
            path: self.trail_path.clone(),
            line,
            cause,
        });
    }
}

/// Reports each decision record that the trail has and the disk does not.
fn removed_record_problems(chain: &Chain, on_disk: &[RecordFile]) -> Vec<FileProblem> {
    let on_disk: HashSet<&Path> = on_disk.iter().map(|file| file.path.as_path()).collect();
    let mut problems = Vec::new();
    for (path, recorded) in &chain.files {
        if !recorded.is_final_state && !on_disk.contains(path.as_path()) {
            problems.push(file_problem(path, say!("tampered.record_removed")));
        }
    }
    problems
}

/// Checks one decision record on disk against its line, its signature, and the line that its
/// signature covers.
fn check_record(
    workspace: &Workspace,
    config: &Config,
    chain: &Chain,
    file: &RecordFile,
) -> Option<FileProblem> {
    let path = &file.path;
    let Some(recorded) = chain.files.get(path) else {
        return Some(file_problem(path, say!("tampered.record_added")));
    };
    let bytes = read::read_bytes(&workspace.abs(path))
        .ok()
        .flatten()
        .unwrap_or_default();
    if recorded.sha256 != Digest::from_content(&bytes) {
        return Some(file_problem(path, say!("tampered.record_edited")));
    }

    let text = String::from_utf8_lossy(&bytes);
    let record = records::parse_decision_record(config, file.number, &text).ok()?;
    // A decision that has been undone has a revoked signature, which is no tampering.
    if let SignatureTrust::Forged(forgery) = record.trust
        && forgery != ForgeryKind::Revived
    {
        return Some(file_problem(
            path,
            say!("tampered.forged", why = forgery.label()),
        ));
    }

    // If the chain is broken, that has been reported already.
    let link = signed_audit_link(&record)?;
    if chain.problems.is_empty() && !chain.has_link(&link) {
        return Some(file_problem(
            path,
            say!("tampered.rewritten", seq = link.seq),
        ));
    }
    None
}

/// Returns the line that was the trail's last when the decision was signed.
fn signed_audit_link(record: &HoldRecord) -> Option<AuditLink> {
    let statement = record.decision()?.statement.as_ref()?;
    AuditLink::parse(DecisionStatement(statement).field("audit")?)
}

fn final_state_problems(workspace: &Workspace, chain: &Chain) -> Vec<FileProblem> {
    let states: Vec<_> = chain
        .files
        .iter()
        .filter(|(_, recorded)| recorded.is_final_state)
        .collect();
    let problems = parallel::parallel_map(&states, |(path, recorded)| {
        check_final_state(workspace, path, &recorded.sha256)
    });
    problems.into_iter().flatten().collect()
}

fn check_final_state(workspace: &Workspace, path: &Path, sha256: &Digest) -> Option<FileProblem> {
    // A path in the trail is opened only if it is one of the queue's.
    workspace.classify_path(path)?;
    let attempt_dir = path.parent()?;
    match read::read_bytes(&workspace.abs(path)) {
        Ok(Some(bytes)) if Digest::from_content(&bytes) == *sha256 => None,
        // An attempt may be cleared away whole, and its line is then all that is left of it.
        Ok(None) if !workspace.abs(attempt_dir).exists() => None,
        Ok(None) => Some(file_problem(path, say!("tampered.record_removed"))),
        _ => Some(file_problem(path, say!("tampered.record_edited"))),
    }
}

fn file_problem(path: &Path, cause: Phrase) -> FileProblem {
    FileProblem {
        path: path.to_owned(),
        line: None,
        cause,
    }
}
