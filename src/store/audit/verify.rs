//! Finds a line of the trail, or a record that it covers, that has been edited, removed, added or moved.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use super::tip::Tip;
use super::{Reader, records};
use crate::model::audit::{Act, Line, Link};
use crate::model::decision::Trust;
use crate::model::digest::Digest;
use crate::model::error::{Problem, Result};
use crate::model::phrase::{Phrase, say};
use crate::model::signers::Forgery;
use crate::model::statement::Statement;
use crate::model::words::Vocabulary;
use crate::store::config::Config;
use crate::store::{self, Workspace, parallel, read};

#[derive(Clone, Debug, PartialEq)]
pub struct Integrity {
    pub head: Link,
    pub faults: Vec<Problem>,
}

/// `kept` is a head that someone has noted down earlier.
pub fn verify(workspace: &Workspace, config: &Config, kept: Option<&Link>) -> Result<Integrity> {
    let (trail, (records, head)) = Reader::open_with(workspace, || (records(workspace), Tip::stated(workspace)))?;
    let mut chain = Chain { name: workspace.audit_trail(), ..Chain::default() };
    (1..).zip(trail.lines()).for_each(|(number, text)| chain.add(number, &text));
    chain.end(trail.last());
    let whole = |cause| Problem { path: workspace.audit_trail(), line: None, cause };
    if head.is_none() && !chain.hashes.is_empty() {
        chain.faults.push(Problem { path: workspace.audit_head(), ..whole(say!("tampered.no_head")) });
    }
    if let Some(kept) = kept.filter(|kept| !chain.has(kept)) {
        chain.faults.push(whole(say!("tampered.other_head", seq = kept.seq)));
    }
    let listed: HashSet<&Path> = records.iter().map(|(path, _)| &**path).collect();
    let gone = chain.files.iter().filter(|(path, (_, event))| *event != Act::Ended && !listed.contains(&***path));
    let mut faults: Vec<_> = gone.map(|(path, _)| in_file(path, say!("tampered.record_removed"))).collect();
    let of_records = parallel::map(&records, |(path, number)| chain.check_record(workspace, config, path, *number));
    // An attempt that has been cleared away whole is no fault: its line is all that is left of it.
    let states: Vec<_> = chain.files.iter().filter(|(_, (_, event))| *event == Act::Ended).collect();
    let of_states = parallel::map(&states, |(path, (sha256, _))| {
        let folder = workspace.slot(path).and(path.parent())?;
        match read::bytes(&workspace.abs(path)) {
            Ok(Some(bytes)) if Digest::of(&bytes) == *sha256 => None,
            Ok(None) => workspace.abs(folder).exists().then(|| in_file(path, say!("tampered.record_removed"))),
            _ => Some(in_file(path, say!("tampered.record_edited"))),
        }
    });
    faults.extend(of_records.into_iter().chain(of_states).flatten());
    faults.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(Integrity { head: trail.last().clone(), faults: [chain.faults, faults].concat() })
}

fn in_file(path: &Path, cause: Phrase) -> Problem {
    Problem { path: path.to_owned(), line: None, cause }
}

#[derive(Default)]
struct Chain {
    name: PathBuf,
    /// By `seq`: the line's place in the file, its hash, and the hash that it has of the one before.
    hashes: BTreeMap<u64, (usize, Digest, Option<Digest>)>,
    /// The last that the trail says of each file.
    files: BTreeMap<PathBuf, (Digest, Act)>,
    latest: u64,
    faults: Vec<Problem>,
}

impl Chain {
    fn fault(&mut self, line: Option<usize>, cause: Phrase) {
        self.faults.push(Problem { path: self.name.clone(), line, cause });
    }

    fn add(&mut self, number: usize, text: &[u8]) {
        let Ok(line) = serde_json::from_slice::<Line>(text) else {
            return if !text.is_empty() {
                self.fault(Some(number), say!("tampered.unreadable"));
            };
        };
        if self.hashes.contains_key(&line.seq) {
            return self.fault(Some(number), say!("tampered.repeated", seq = line.seq));
        }
        if line.seq < self.latest {
            self.fault(Some(number), say!("tampered.reordered", seq = line.seq, later = self.latest));
        }
        self.latest = line.seq;
        self.hashes.insert(line.seq, (number, Digest::of(text), line.prev));
        if line.entry.event != Act::Started {
            self.files.insert(line.file, (line.sha256, line.entry.event));
        }
    }

    /// Checks each line against the one after it, and the last against the head.
    fn end(&mut self, head: &Link) {
        let links =
            self.hashes.iter().map(|(seq, (_, _, prev))| Link { seq: seq.saturating_sub(1), hash: prev.clone() });
        let links: Vec<Link> = links.chain([head.clone()]).collect();
        for link in links.iter().filter(|link| !self.has(link)).cloned().collect::<Vec<_>>() {
            let before =
                self.hashes.range(..=link.seq).next_back().map_or((0, 0), |(seq, (number, ..))| (*seq, *number));
            match before {
                (seq, number) if seq == link.seq => {
                    self.fault(Some(number.max(1)), say!("tampered.edited", seq = seq.max(1)))
                }
                (seq, number) => {
                    self.fault(Some(number + 1), say!("tampered.removed", n = link.seq - seq, seq = seq + 1))
                }
            }
        }
    }

    fn has(&self, link: &Link) -> bool {
        self.hashes.get(&link.seq).map(|(_, hash, _)| hash) == link.hash.as_ref()
            && (link.seq == 0) == link.hash.is_none()
    }

    fn check_record(&self, workspace: &Workspace, config: &Config, path: &Path, number: u32) -> Option<Problem> {
        let bytes = read::bytes(&workspace.abs(path)).ok().flatten().unwrap_or_default();
        let record = store::records::read(config, number, &String::from_utf8_lossy(&bytes)).ok();
        let statement = record.as_ref().and_then(|record| record.decision()?.statement.as_ref());
        let sealed = statement.and_then(|statement| Link::parse(Statement(statement).field("audit")?));
        let cause = match (self.files.get(path), record.map(|record| record.trust), sealed) {
            (None, ..) => say!("tampered.record_added"),
            (Some((sha256, _)), ..) if *sha256 != Digest::of(&bytes) => say!("tampered.record_edited"),
            (_, Some(Trust::Forged(why)), _) if why != Forgery::Revived => say!("tampered.forged", why = why.label()),
            // Where the chain is broken, that has been said.
            (.., Some(link)) if self.faults.is_empty() && !self.has(&link) => {
                say!("tampered.rewritten", seq = link.seq)
            }
            _ => return None,
        };
        Some(in_file(path, cause))
    }
}
