//! A pane's rows in order, and those of them that the filter lets through.
//!
//! The list must stay fast when it is long. A change costs one binary search and one move, and a
//! filter costs one pass over short strings.

use std::cmp::Ordering;
use std::ops::Range;
use std::sync::Arc;

use super::row_filter::{LabelIndex, RowFilter};
use crate::queue::attempt::Attempt;
use crate::queue::item::QueueItem;
use crate::tui::search_index::fold_case;

/// If more items than this arrive at once, the list is sorted again instead.
const MAX_SINGLE_INSERTS: usize = 32;
/// The search text of removed rows is freed only once there are more of them than this.
const MIN_REMOVED_TO_COMPACT: usize = 10_000;

pub struct ItemList {
    belongs: fn(&QueueItem) -> bool,
    rank: fn(&QueueItem) -> i64,
    order: fn(&QueueItem, &QueueItem) -> Ordering,
    rows: Vec<Row>,
    /// The id, title and task of every row in one string, for the filter to search.
    search_text: String,
    /// How many removed rows still have their text in `search_text`.
    removed_count: usize,
    /// The rows that the filter lets through, or `None` if there is no filter.
    filtered_indices: Option<Vec<u32>>,
    /// Whether `filtered_indices` has been put in an order of its own.
    is_reordered: bool,
}

struct Row {
    item: Arc<QueueItem>,
    /// The rank is cached, so that most comparisons need not read the item.
    rank: i64,
    /// Where the row's text lies in `ItemList::search_text`.
    text_start: u32,
    text_length: u32,
    /// The row's entry in the [`LabelIndex`].
    label_id: u32,
}

impl Row {
    fn text_range(&self) -> Range<usize> {
        let start = self.text_start as usize;
        start..start + self.text_length as usize
    }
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
            search_text: String::new(),
            removed_count: 0,
            filtered_indices: None,
            is_reordered: false,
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

    /// Removes `old` and adds `new`. The caller must call [`Self::apply_filter`] afterwards.
    pub fn replace_items(
        &mut self,
        old: &[Arc<QueueItem>],
        new: &[Arc<QueueItem>],
        labels: &mut LabelIndex,
    ) {
        self.remove_items(old);

        let added: Vec<_> = new.iter().filter(|item| (self.belongs)(item)).collect();
        if added.len() > MAX_SINGLE_INSERTS {
            self.append_and_sort(&added, labels);
            self.compact_search_text();
            return;
        }

        for item in added {
            let (Ok(index) | Err(index)) = self.search(item);
            let row = self.make_row(item, labels);
            self.rows.insert(index, row);
        }
        if self.removed_count > self.rows.len().max(MIN_REMOVED_TO_COMPACT) {
            self.compact_search_text();
        }
    }

    fn remove_items(&mut self, items: &[Arc<QueueItem>]) {
        let mut indices: Vec<usize> = items
            .iter()
            .filter(|item| (self.belongs)(item))
            .filter_map(|item| self.search(item).ok())
            .collect();
        if indices.is_empty() {
            return;
        }
        indices.sort_unstable();
        self.removed_count += indices.len();

        let mut to_remove = indices.into_iter().peekable();
        let mut index = 0;
        self.rows.retain(|_| {
            let is_removed = to_remove.next_if_eq(&index).is_some();
            index += 1;
            !is_removed
        });
    }

    fn append_and_sort(&mut self, items: &[&Arc<QueueItem>], labels: &mut LabelIndex) {
        self.rows.reserve(items.len());
        for item in items {
            let row = self.make_row(item, labels);
            self.rows.push(row);
        }
        let order = self.order;
        self.rows
            .sort_by(|a, b| a.rank.cmp(&b.rank).then_with(|| order(&a.item, &b.item)));
    }

    /// Appends the item's text to `search_text`, and returns a row that points at it.
    fn make_row(&mut self, item: &Arc<QueueItem>, labels: &mut LabelIndex) -> Row {
        let start = self.search_text.len();
        let text = searchable_text(&item.attempt);
        self.search_text += &text;
        Row {
            item: item.clone(),
            rank: (self.rank)(item),
            text_start: start as u32,
            text_length: text.len() as u32,
            label_id: labels.intern(item),
        }
    }

    /// Drops the text of removed rows, and puts the rest in the order of the rows, in which a filter
    /// reads it several times faster.
    fn compact_search_text(&mut self) {
        let mut compacted = String::with_capacity(self.search_text.len());
        for row in &mut self.rows {
            let text = &self.search_text[row.text_range()];
            row.text_start = compacted.len() as u32;
            compacted += text;
        }
        self.search_text = compacted;
        self.removed_count = 0;
    }

    /// `other_text` gives what else a row shows, in lower case.
    pub fn apply_filter(&mut self, filter: &RowFilter, other_text: impl Fn(&QueueItem) -> String) {
        self.is_reordered = false;
        if filter.is_empty() {
            self.filtered_indices = None;
            return;
        }
        let mut indices = Vec::new();
        for (index, row) in self.rows.iter().enumerate() {
            let text = &self.search_text.as_bytes()[row.text_range()];
            if filter.matches(&[text, other_text(&row.item).as_bytes()], row.label_id) {
                indices.push(index as u32);
            }
        }
        self.filtered_indices = Some(indices);
    }

    /// Sorts the rows that are shown by `key`, until the filter is applied again. Equal rows keep
    /// their order.
    pub fn reorder<K: Ord>(&mut self, key: impl Fn(&QueueItem) -> K) {
        let rows = &self.rows;
        let indices = self
            .filtered_indices
            .get_or_insert_with(|| (0..rows.len() as u32).collect());
        indices.sort_by_cached_key(|index| key(&rows[*index as usize].item));
        self.is_reordered = true;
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
        let row_index = match &self.filtered_indices {
            Some(indices) => *indices.get(index)? as usize,
            None => index,
        };
        self.rows.get(row_index).map(|row| &row.item)
    }

    pub fn position(&self, item: &QueueItem) -> Option<usize> {
        if !(self.belongs)(item) {
            return None;
        }
        let row_index = self.search(item).ok()?;
        match &self.filtered_indices {
            Some(indices) if self.is_reordered => indices
                .iter()
                .position(|index| *index as usize == row_index),
            Some(indices) => indices.binary_search(&(row_index as u32)).ok(),
            None => Some(row_index),
        }
    }
}

/// Returns an attempt's id, title and task in lower case, one on each line.
fn searchable_text(attempt: &Attempt) -> String {
    // The id of one of the hub's records is never shown, so a filter must not find it.
    let id: &str = match attempt.hub_task() {
        Some(task) if attempt.is_hub_record() => task,
        _ => &attempt.id,
    };
    let task: &str = match attempt.task() {
        Some(task) if !attempt.id.starts_with(&**task) => task,
        _ => "",
    };
    fold_case(&[id, attempt.title(), task].join("\n"))
}
