//! A pane's rows in order, and those of them that the filter lets through.
//!
//! A change costs a search and a move, and a filter one pass over short strings, however long the list is.

use std::cmp::Ordering;
use std::collections::HashMap;
use std::sync::Arc;

use memchr::memmem::Finder;

use crate::base::phrase::{Lang, Phrase};
use crate::base::text::to_nfc;
use crate::base::vocabulary::{ParsedWord, Vocabulary};
use crate::queue::item::QueueItem;

/// More changes than this are put in place by sorting.
const MAX_SINGLE_INSERTS: usize = 32;

fn fold_case(text: &str) -> String {
    to_nfc(text).to_lowercase()
}

/// What many rows have in common, as their agent and their state, in both languages.
#[derive(Default)]
pub struct LabelIndex {
    numbers: HashMap<String, u32>,
    texts: Vec<String>,
}

impl LabelIndex {
    fn intern(&mut self, QueueItem { attempt, hold }: &QueueItem) -> u32 {
        let (state, names) = (
            attempt.state(),
            [attempt.agent().map(|name| &**name), attempt.lane.as_deref()],
        );
        let kind = hold.as_ref().map(|hold| hold.kind);
        let words = [
            state.as_ref().map(ParsedWord::name),
            attempt.status().map(ParsedWord::name),
            attempt.verdict().map(ParsedWord::name),
        ];
        let key = names
            .into_iter()
            .chain(words)
            .chain([kind.map(Vocabulary::name)])
            .flat_map(|word| [word.unwrap_or_default(), "\n"]);
        *self.numbers.entry(key.collect()).or_insert_with(|| {
            let labels = [
                state.as_ref().map(ParsedWord::label),
                attempt.status().map(ParsedWord::label),
                attempt.verdict().map(ParsedWord::label),
            ];
            let labels = labels
                .into_iter()
                .chain([kind.map(Vocabulary::label)])
                .flatten();
            let labels =
                labels.flat_map(|label: Phrase| [label.text(Lang::En), label.text(Lang::Ko)]);
            self.texts.push(fold_case(
                &names
                    .into_iter()
                    .flatten()
                    .map(str::to_owned)
                    .chain(labels)
                    .collect::<Vec<_>>()
                    .join("\n"),
            ));
            u32::try_from(self.texts.len() - 1).unwrap_or_default()
        })
    }
}

/// The words that a row must all have, each with the labels that have it.
pub struct RowFilter(Vec<(Finder<'static>, Vec<bool>)>);

impl RowFilter {
    pub fn new(filter: &str, labels: &LabelIndex) -> Self {
        let word = |word: &str| {
            (
                Finder::new(word).into_owned(),
                labels
                    .texts
                    .iter()
                    .map(|text| text.contains(word))
                    .collect(),
            )
        };
        Self(fold_case(filter).split_whitespace().map(word).collect())
    }
}

#[derive(Clone, Copy)]
struct RowSearchText {
    start: u32,
    length: u32,
    labels: u32,
}

struct ItemListRow {
    item: Arc<QueueItem>,
    /// The start of its order, which spares most comparisons a look at the item.
    rank: i64,
    words: RowSearchText,
}

pub struct ItemList {
    belongs: fn(&QueueItem) -> bool,
    rank: fn(&QueueItem) -> i64,
    order: fn(&QueueItem, &QueueItem) -> Ordering,
    rows: Vec<ItemListRow>,
    /// The id, the title and the task of every row, and of some that have gone.
    text: String,
    removed_count: usize,
    /// None with no filter.
    filtered_indices: Option<Vec<u32>>,
}

impl ItemList {
    /// The list holds the items that `belongs` accepts, with the lowest `rank` first. `order`
    /// breaks ties, and must never find two different items equal.
    pub fn new(
        belongs: fn(&QueueItem) -> bool,
        rank: fn(&QueueItem) -> i64,
        order: fn(&QueueItem, &QueueItem) -> Ordering,
    ) -> Self {
        Self {
            belongs,
            rank,
            order,
            rows: Vec::new(),
            text: String::new(),
            removed_count: 0,
            filtered_indices: None,
        }
    }

    fn search(&self, item: &QueueItem) -> Result<usize, usize> {
        let rank = (self.rank)(item);
        self.rows.binary_search_by(|row| {
            row.rank
                .cmp(&rank)
                .then_with(|| (self.order)(&row.item, item))
        })
    }

    fn make_row(&mut self, item: &Arc<QueueItem>, labels: &mut LabelIndex) -> ItemListRow {
        let (attempt, start) = (&item.attempt, self.text.len());
        let task = attempt
            .task()
            .filter(|task| !attempt.id.starts_with(&***task))
            .map_or("", |task| task);
        // The name of one of the hub's records is never shown, and must not be what a filter finds.
        let id: &str = match attempt.hub_task() {
            Some(task) if attempt.is_hub_record() => task,
            _ => &attempt.id,
        };
        self.text += &fold_case(&[id, attempt.title(), task].join("\n"));
        let words = RowSearchText {
            start: start as u32,
            length: (self.text.len() - start) as u32,
            labels: labels.intern(item),
        };
        ItemListRow {
            rank: (self.rank)(item),
            item: item.clone(),
            words,
        }
    }

    /// The caller must call [`Self::apply_filter`] afterwards.
    pub fn replace_items(
        &mut self,
        old: &[Arc<QueueItem>],
        new: &[Arc<QueueItem>],
        labels: &mut LabelIndex,
    ) {
        let belongs = |item: &&Arc<QueueItem>| (self.belongs)(item);
        let mut leaving: Vec<usize> = old
            .iter()
            .filter(belongs)
            .filter_map(|item| self.search(item).ok())
            .collect();
        let coming: Vec<_> = new.iter().filter(belongs).collect();
        leaving.sort_unstable();
        self.removed_count += leaving.len();
        if !leaving.is_empty() {
            let (mut at, mut leaving) = (0.., leaving.into_iter().peekable());
            self.rows
                .retain(|_| at.next().and_then(|at| leaving.next_if_eq(&at)).is_none());
        }
        let is_few = coming.len() <= MAX_SINGLE_INSERTS;
        if is_few {
            for item in coming {
                let (Ok(at) | Err(at), row) = (self.search(item), self.make_row(item, labels));
                self.rows.insert(at, row);
            }
        } else {
            let rows: Vec<_> = coming
                .into_iter()
                .map(|item| self.make_row(item, labels))
                .collect();
            self.rows.extend(rows);
            let order = self.order;
            self.rows
                .sort_by(|a, b| a.rank.cmp(&b.rank).then_with(|| order(&a.item, &b.item)));
        }
        // A filter reads the text several times faster in the order of the rows.
        if !is_few || self.removed_count > self.rows.len().max(10_000) {
            let before = std::mem::take(&mut self.text);
            self.text.reserve(before.len());
            for ItemListRow { words, .. } in &mut self.rows {
                let start = std::mem::replace(&mut words.start, self.text.len() as u32);
                self.text += &before[start as usize..][..words.length as usize];
            }
            self.removed_count = 0;
        }
    }

    pub fn apply_filter(&mut self, RowFilter(wanted): &RowFilter) {
        let fits = |words: RowSearchText| {
            let own = &self.text.as_bytes()[words.start as usize..][..words.length as usize];
            wanted.iter().all(|(word, in_labels)| {
                in_labels[words.labels as usize] || word.find(own).is_some()
            })
        };
        if wanted.is_empty() {
            self.filtered_indices = None;
            return;
        }
        let mut indices = Vec::new();
        for (index, row) in (0..).zip(&self.rows) {
            if fits(row.words) {
                indices.push(index);
            }
        }
        self.filtered_indices = Some(indices);
    }

    /// Returns every row, whatever the filter.
    pub fn unfiltered(&self) -> impl Iterator<Item = &Arc<QueueItem>> {
        self.rows.iter().map(|row| &row.item)
    }

    pub fn len(&self) -> usize {
        self.filtered_indices
            .as_ref()
            .map_or(self.rows.len(), Vec::len)
    }

    pub fn get(&self, index: usize) -> Option<&Arc<QueueItem>> {
        let at = self
            .filtered_indices
            .as_ref()
            .map_or(Some(index), |shown| Some(*shown.get(index)? as usize))?;
        self.rows.get(at).map(|row| &row.item)
    }

    pub fn position(&self, item: &QueueItem) -> Option<usize> {
        if !(self.belongs)(item) {
            return None;
        }
        let row_index = self.search(item).ok()?;
        match &self.filtered_indices {
            Some(indices) => indices.binary_search(&(row_index as u32)).ok(),
            None => Some(row_index),
        }
    }
}
