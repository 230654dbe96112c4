//! Finds a line of the trail, or a record that it covers, that has been edited, removed, added or moved.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use super::entry::{AuditEvent, AuditLine};
use super::tip::AuditTip;
use super::{AuditReader, list_decision_records};
use crate::base::digest::Digest;
use crate::base::error::{FileProblem, Result};
use crate::base::phrase::{Phrase, say};
use crate::base::vocabulary::Vocabulary;
use crate::base::{parallel, read};
use crate::document::decision::{ForgeryKind, SignatureTrust};
use crate::document::signed_statement::{AuditLink, DecisionStatement};
use crate::queue::records;
use crate::workspace::Workspace;
use crate::workspace::config::Config;

#[derive(Clone, Debug, PartialEq)]
pub struct AuditIntegrity {
    pub head: AuditLink,
    pub problems: Vec<FileProblem>,
}

/// `kept` is a head that someone has noted down earlier.
pub fn check_trail_integrity(
    workspace: &Workspace,
    config: &Config,
    kept: Option<&AuditLink>,
) -> Result<AuditIntegrity> {
    let (trail, (records, head)) = AuditReader::open_with(workspace, || {
        (
            list_decision_records(workspace),
            AuditTip::read_head_file(workspace),
        )
    })?;
    let mut chain = AuditChainChecker {
        name: workspace.audit_trail_file(),
        ..AuditChainChecker::default()
    };
    (1..)
        .zip(trail.lines())
        .for_each(|(number, text)| chain.add_line(number, &text));
    chain.check_links(trail.last_link());
    let whole = |cause| FileProblem {
        path: workspace.audit_trail_file(),
        line: None,
        cause,
    };
    if head.is_none() && !chain.hashes.is_empty() {
        chain.problems.push(FileProblem {
            path: workspace.audit_head_file(),
            ..whole(say!("tampered.no_head"))
        });
    }
    if let Some(kept) = kept.filter(|kept| !chain.has_link(kept)) {
        chain
            .problems
            .push(whole(say!("tampered.other_head", seq = kept.seq)));
    }
    let listed: HashSet<&Path> = records.iter().map(|(path, _)| &**path).collect();
    let gone = chain
        .files
        .iter()
        .filter(|(path, (_, event))| *event != AuditEvent::Ended && !listed.contains(&***path));
    let mut faults: Vec<_> = gone
        .map(|(path, _)| in_file(path, say!("tampered.record_removed")))
        .collect();
    let of_records = parallel::parallel_map(&records, |(path, number)| {
        chain.check_record(workspace, config, path, *number)
    });
    // An attempt that has been cleared away whole is no fault: its line is all that is left of it.
    let states: Vec<_> = chain
        .files
        .iter()
        .filter(|(_, (_, event))| *event == AuditEvent::Ended)
        .collect();
    let of_states = parallel::parallel_map(&states, |(path, (sha256, _))| {
        let folder = workspace.classify_path(path).and(path.parent())?;
        match read::read_bytes(&workspace.abs(path)) {
            Ok(Some(bytes)) if Digest::from_content(&bytes) == *sha256 => None,
            Ok(None) => workspace
                .abs(folder)
                .exists()
                .then(|| in_file(path, say!("tampered.record_removed"))),
            _ => Some(in_file(path, say!("tampered.record_edited"))),
        }
    });
    faults.extend(of_records.into_iter().chain(of_states).flatten());
    faults.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(AuditIntegrity {
        head: trail.last_link().clone(),
        problems: [chain.problems, faults].concat(),
    })
}

fn in_file(path: &Path, cause: Phrase) -> FileProblem {
    FileProblem {
        path: path.to_owned(),
        line: None,
        cause,
    }
}

#[derive(Default)]
struct AuditChainChecker {
    name: PathBuf,
    /// By `seq`: the line's place in the file, its hash, and the hash that it has of the one before.
    hashes: BTreeMap<u64, (usize, Digest, Option<Digest>)>,
    /// The last that the trail says of each file.
    files: BTreeMap<PathBuf, (Digest, AuditEvent)>,
    latest: u64,
    problems: Vec<FileProblem>,
}

impl AuditChainChecker {
    fn add_problem(&mut self, line: Option<usize>, cause: Phrase) {
        self.problems.push(FileProblem {
            path: self.name.clone(),
            line,
            cause,
        });
    }

    fn add_line(&mut self, number: usize, text: &[u8]) {
        let Ok(line) = serde_json::from_slice::<AuditLine>(text) else {
            return if !text.is_empty() {
                self.add_problem(Some(number), say!("tampered.unreadable"));
            };
        };
        if self.hashes.contains_key(&line.seq) {
            return self.add_problem(Some(number), say!("tampered.repeated", seq = line.seq));
        }
        if line.seq < self.latest {
            self.add_problem(
                Some(number),
                say!("tampered.reordered", seq = line.seq, later = self.latest),
            );
        }
        self.latest = line.seq;
        self.hashes
            .insert(line.seq, (number, Digest::from_content(text), line.prev));
        if line.entry.event != AuditEvent::Started {
            self.files
                .insert(line.file, (line.sha256, line.entry.event));
        }
    }

    /// Checks each line against the one after it, and the last against the head.
    fn check_links(&mut self, head: &AuditLink) {
        let links = self.hashes.iter().map(|(seq, (_, _, prev))| AuditLink {
            seq: seq.saturating_sub(1),
            hash: prev.clone(),
        });
        let links: Vec<AuditLink> = links.chain([head.clone()]).collect();
        for link in links
            .iter()
            .filter(|link| !self.has_link(link))
            .cloned()
            .collect::<Vec<_>>()
        {
            let before = self
                .hashes
                .range(..=link.seq)
                .next_back()
                .map_or((0, 0), |(seq, (number, ..))| (*seq, *number));
            match before {
                (seq, number) if seq == link.seq => self.add_problem(
                    Some(number.max(1)),
                    say!("tampered.edited", seq = seq.max(1)),
                ),
                (seq, number) => self.add_problem(
                    Some(number + 1),
                    say!("tampered.removed", n = link.seq - seq, seq = seq + 1),
                ),
            }
        }
    }

    fn has_link(&self, link: &AuditLink) -> bool {
        self.hashes.get(&link.seq).map(|(_, hash, _)| hash) == link.hash.as_ref()
            && (link.seq == 0) == link.hash.is_none()
    }

    fn check_record(
        &self,
        workspace: &Workspace,
        config: &Config,
        path: &Path,
        number: u32,
    ) -> Option<FileProblem> {
        let bytes = read::read_bytes(&workspace.abs(path))
            .ok()
            .flatten()
            .unwrap_or_default();
        let record =
            records::parse_decision_record(config, number, &String::from_utf8_lossy(&bytes)).ok();
        let statement = record
            .as_ref()
            .and_then(|record| record.decision()?.statement.as_ref());
        let sealed = statement
            .and_then(|statement| AuditLink::parse(DecisionStatement(statement).field("audit")?));
        let cause = match (
            self.files.get(path),
            record.map(|record| record.trust),
            sealed,
        ) {
            (None, ..) => say!("tampered.record_added"),
            (Some((sha256, _)), ..) if *sha256 != Digest::from_content(&bytes) => {
                say!("tampered.record_edited")
            }
            (_, Some(SignatureTrust::Forged(why)), _) if why != ForgeryKind::Revived => {
                say!("tampered.forged", why = why.label())
            }
            // Where the chain is broken, that has been said.
            (.., Some(link)) if self.problems.is_empty() && !self.has_link(&link) => {
                say!("tampered.rewritten", seq = link.seq)
            }
            _ => return None,
        };
        Some(in_file(path, cause))
    }
}
