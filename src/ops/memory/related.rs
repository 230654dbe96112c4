//! The journal entries, knowledge and earlier work that bear on a request.
//!
//! Earlier work is found through its journal entry, so the queue is never read whole.

use std::collections::HashMap;

use super::lessons::is_lesson;
use super::shelf::{Shelf, are_kin, standing};
use crate::memory::journal::Placed;
use crate::memory::pages;
use crate::memory::rank::{Passage, Source};
use crate::model::attempt::Attempt;
use crate::model::id::RequestId;
use crate::ops::Ops;

/// About how much of one related text is given, in bytes.
const EXCERPT: usize = 1200;
/// Of the journal, of knowledge and of artifacts.
const MOST_OF_EACH: usize = 4;
/// The artifacts of this many attempts are read, besides those of the best entries.
const MOST_ATTEMPTS: usize = 100;

/// What has become of the work that an entry tells of.
#[derive(Clone)]
enum Fate {
    Stands(Attempt),
    Doubted,
    /// An entry outlives an attempt that was cleared away.
    Unknown,
}

impl Ops {
    pub(super) fn related_to(&self, attempt: &Attempt, shelf: &mut Shelf) -> Vec<Passage> {
        let mut entries = self.journal().recall(shelf.keywords, shelf.reader, &mut shelf.problems);
        entries.retain(|placed| !is_lesson(&placed.entry));
        let mut fates = HashMap::new();
        let mut fate = |placed: &Placed| {
            let Some(id) = placed.entry.request_id.as_deref().and_then(|id| RequestId::new(id).ok()) else {
                return Fate::Unknown;
            };
            fates.entry(id).or_insert_with_key(|id| self.fate(id, attempt)).clone()
        };
        let mut among_entries = Shelf::new(self, shelf.reader, shelf.keywords);
        among_entries.add_entries(entries.iter().cloned());
        let ranked = among_entries.rank(false).passages.into_iter().map(|(_, whole)| whole);
        let ranked = ranked
            .filter_map(|whole| entries.iter().find(|placed| placed.line == whole.line && placed.path == whole.path));
        let best: Vec<&Placed> =
            ranked.filter(|placed| !matches!(fate(placed), Fate::Doubted)).take(MOST_OF_EACH).collect();
        // The last of an entry's artifacts is the response.
        let with_files = entries.iter().filter(|placed| placed.entry.artifacts.len() > 1).take(MOST_ATTEMPTS);
        let stands = |placed| if let Fate::Stands(work) = fate(placed) { Some(work) } else { None };
        let work: Vec<Attempt> = best.iter().copied().chain(with_files).filter_map(stands).collect();

        let inputs = attempt.asked().into_iter().flat_map(|asked| &asked.inputs);
        shelf.pass_over(inputs.filter_map(|name| self.workspace.find(name).inside()));
        shelf.add_folder(Source::Knowledge, pages::KNOWLEDGE);
        shelf.add_folder(Source::Artifact, pages::ARTIFACTS);
        shelf.add_entries(best.into_iter().cloned());
        shelf.add_work(&work);
        let (ranked, mut taken) = (shelf.rank(false), HashMap::new());
        let has_room = |(_, whole): &&(f64, Passage)| {
            *taken.entry(whole.source).and_modify(|n| *n += 1).or_insert(1) <= MOST_OF_EACH
        };
        ranked
            .passages
            .iter()
            .filter(has_room)
            .map(|(_, whole)| ranked.weights.best(whole, shelf.keywords, EXCERPT))
            .collect()
    }

    fn fate(&self, id: &RequestId, asker: &Attempt) -> Fate {
        let Some(item) = self.run_here(id) else { return Fate::Unknown };
        if are_kin(asker, &item.attempt) || self.goes_by_rules(&item.attempt) {
            return Fate::Doubted;
        }
        let family = match item.attempt.own_task() {
            Some(task) => self.task(task).map(|task| task.items).unwrap_or_default(),
            None => vec![item],
        };
        standing(family.iter()).into_iter().find(|work| work.id == *id).cloned().map_or(Fate::Doubted, Fate::Stands)
    }
}
