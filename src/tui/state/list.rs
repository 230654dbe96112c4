//! A pane's rows in order, and those of them that the filter lets through.
//!
//! A change costs a search and a move, and a filter one pass over short strings, however long the list is.

use std::cmp::Ordering;
use std::collections::HashMap;
use std::sync::Arc;

use memchr::memmem::Finder;

use crate::hub::Item;
use crate::model::phrase::{Lang, Phrase};
use crate::model::text::nfc;
use crate::model::words::{Vocabulary, Word};

/// More changes than this are put in place by sorting.
const FEW: usize = 32;

fn folded(text: &str) -> String {
    nfc(text).to_lowercase()
}

/// What many rows have in common, as their agent and their state, in both languages.
#[derive(Default)]
pub struct Labels {
    numbers: HashMap<String, u32>,
    texts: Vec<String>,
}

impl Labels {
    fn of(&mut self, Item { attempt, hold }: &Item) -> u32 {
        let (state, names) = (attempt.state(), [attempt.agent().map(|name| &**name), attempt.lane.as_deref()]);
        let kind = hold.as_ref().map(|hold| hold.kind);
        let words =
            [state.as_ref().map(Word::name), attempt.status().map(Word::name), attempt.verdict().map(Word::name)];
        let key = names
            .into_iter()
            .chain(words)
            .chain([kind.map(Vocabulary::name)])
            .flat_map(|word| [word.unwrap_or_default(), "\n"]);
        *self.numbers.entry(key.collect()).or_insert_with(|| {
            let labels = [
                state.as_ref().map(Word::label),
                attempt.status().map(Word::label),
                attempt.verdict().map(Word::label),
            ];
            let labels = labels.into_iter().chain([kind.map(Vocabulary::label)]).flatten();
            let labels = labels.flat_map(|label: Phrase| [label.text(Lang::En), label.text(Lang::Ko)]);
            self.texts.push(folded(
                &names.into_iter().flatten().map(str::to_owned).chain(labels).collect::<Vec<_>>().join("\n"),
            ));
            u32::try_from(self.texts.len() - 1).unwrap_or_default()
        })
    }
}

/// The words that a row must all have, each with the labels that have it.
pub struct Sieve(Vec<(Finder<'static>, Vec<bool>)>);

impl Sieve {
    pub fn new(filter: &str, labels: &Labels) -> Self {
        let word = |word: &str| {
            (Finder::new(word).into_owned(), labels.texts.iter().map(|text| text.contains(word)).collect())
        };
        Self(folded(filter).split_whitespace().map(word).collect())
    }
}

#[derive(Clone, Copy)]
struct Words {
    start: u32,
    length: u32,
    labels: u32,
}

struct Row {
    item: Arc<Item>,
    /// The start of its order, which spares most comparisons a look at the item.
    rank: i64,
    words: Words,
}

pub struct List {
    belongs: fn(&Item) -> bool,
    rank: fn(&Item) -> i64,
    order: fn(&Item, &Item) -> Ordering,
    rows: Vec<Row>,
    /// The id, the title and the task of every row, and of some that have gone.
    text: String,
    gone: usize,
    /// None with no filter.
    shown: Option<Vec<u32>>,
}

impl List {
    /// `order` decides between two of the same `rank`, and between no two is it equal.
    pub fn new(belongs: fn(&Item) -> bool, rank: fn(&Item) -> i64, order: fn(&Item, &Item) -> Ordering) -> Self {
        Self { belongs, rank, order, rows: Vec::new(), text: String::new(), gone: 0, shown: None }
    }

    fn search(&self, item: &Item) -> Result<usize, usize> {
        let rank = (self.rank)(item);
        self.rows.binary_search_by(|row| row.rank.cmp(&rank).then_with(|| (self.order)(&row.item, item)))
    }

    fn row(&mut self, item: &Arc<Item>, labels: &mut Labels) -> Row {
        let (attempt, start) = (&item.attempt, self.text.len());
        let task = attempt.task().filter(|task| !attempt.id.starts_with(&***task)).map_or("", |task| task);
        // The name of one of the hub's records is never shown, and must not be what a filter finds.
        let id = attempt.own_task().filter(|_| attempt.is_record()).map_or(&*attempt.id, |task| task);
        self.text += &folded(&[id, attempt.title(), task].join("\n"));
        let words = Words { start: start as u32, length: (self.text.len() - start) as u32, labels: labels.of(item) };
        Row { rank: (self.rank)(item), item: item.clone(), words }
    }

    /// The caller sifts it afterwards.
    pub fn renew(&mut self, old: &[Arc<Item>], new: &[Arc<Item>], labels: &mut Labels) {
        let belongs = |item: &&Arc<Item>| (self.belongs)(item);
        let mut leaving: Vec<usize> = old.iter().filter(belongs).filter_map(|item| self.search(item).ok()).collect();
        let coming: Vec<_> = new.iter().filter(belongs).collect();
        leaving.sort_unstable();
        self.gone += leaving.len();
        if !leaving.is_empty() {
            let (mut at, mut leaving) = (0.., leaving.into_iter().peekable());
            self.rows.retain(|_| at.next().and_then(|at| leaving.next_if_eq(&at)).is_none());
        }
        let is_few = coming.len() <= FEW;
        if is_few {
            for item in coming {
                let (Ok(at) | Err(at), row) = (self.search(item), self.row(item, labels));
                self.rows.insert(at, row);
            }
        } else {
            let rows: Vec<_> = coming.into_iter().map(|item| self.row(item, labels)).collect();
            self.rows.extend(rows);
            let order = self.order;
            self.rows.sort_by(|a, b| a.rank.cmp(&b.rank).then_with(|| order(&a.item, &b.item)));
        }
        // A filter reads the text several times faster in the order of the rows.
        if !is_few || self.gone > self.rows.len().max(10_000) {
            let before = std::mem::take(&mut self.text);
            self.text.reserve(before.len());
            for Row { words, .. } in &mut self.rows {
                let start = std::mem::replace(&mut words.start, self.text.len() as u32);
                self.text += &before[start as usize..][..words.length as usize];
            }
            self.gone = 0;
        }
    }

    pub fn sift(&mut self, Sieve(wanted): &Sieve) {
        let fits = |words: Words| {
            let own = &self.text.as_bytes()[words.start as usize..][..words.length as usize];
            wanted.iter().all(|(word, in_labels)| in_labels[words.labels as usize] || word.find(own).is_some())
        };
        let shown = || (0..).zip(&self.rows).filter(|(_, row)| fits(row.words)).map(|(at, _)| at).collect();
        self.shown = (!wanted.is_empty()).then(shown);
    }

    /// Whatever the filter.
    pub fn all(&self) -> impl Iterator<Item = &Arc<Item>> {
        self.rows.iter().map(|row| &row.item)
    }

    pub fn len(&self) -> usize {
        self.shown.as_ref().map_or(self.rows.len(), Vec::len)
    }

    pub fn get(&self, index: usize) -> Option<&Arc<Item>> {
        let at = self.shown.as_ref().map_or(Some(index), |shown| Some(*shown.get(index)? as usize))?;
        self.rows.get(at).map(|row| &row.item)
    }

    pub fn position(&self, item: &Item) -> Option<usize> {
        let at = Some(item).filter(|item| (self.belongs)(item)).and_then(|item| self.search(item).ok())?;
        self.shown.as_ref().map_or(Some(at), |shown| shown.binary_search(&(at as u32)).ok())
    }
}
