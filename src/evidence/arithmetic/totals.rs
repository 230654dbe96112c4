//! The sums of a source's tables: of each column, and of the rows that share a region, a quarter or a month.
//!
//! They are worked out once, over every row, so they hold for a table too long for its rows to be read as facts.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use foldhash::HashMap;

use super::groups::{AddendGroup, MAX_ADDENDS_SHOWN};
use super::operands::Operand;
use crate::evidence::claims::scope::EvidenceScope;
use crate::evidence::reading::{
    self, Cue, CueSet, ParsedTable, ParsedText, Quantity, Term, TextCache, TextId, WeightedTerms,
};

/// A column with more different values than this does not sort the rows into groups.
const MOST_KEYS: usize = 200;
/// Rows are grouped by each of this many columns, and by each pair of them.
const KEY_COLUMNS: usize = 3;
const MOST_COLUMNS: usize = 64;
/// Of a longer table, only the last rows are tested for being totals themselves.
const TESTED_ROWS: usize = 500;
/// For one value, this many tables and this many sets of rows of each are tried.
const MOST_TABLES: usize = 4;
const MOST_SETS: usize = 12;
/// What is left of the weight of a group that the claim does not name.
const UNNAMED: f64 = 0.3;

/// A text, and the first line of a table in it.
type TableId = (TextId, usize);

pub struct TableSumCache<'a> {
    library: &'a TextCache,
    tables: RefCell<HashMap<TableId, Rc<Vec<RowSet>>>>,
}

/// Some rows of a table.
#[derive(Clone, Default)]
struct RowSet {
    /// The cells that its rows share.
    keys: Vec<String>,
    terms: WeightedTerms,
    size: usize,
    first_lines: Vec<usize>,
    /// For each column, the sum of its figures as they are written, and how many there are.
    sums: Vec<(f64, usize)>,
}

impl<'a> TableSumCache<'a> {
    pub fn new(library: &'a TextCache) -> Self {
        Self {
            library,
            tables: RefCell::default(),
        }
    }

    /// The sums of the tables that `scope` has rows of. `weigh` turns an affinity into a weight.
    pub(super) fn addend_groups(
        &self,
        scope: &EvidenceScope,
        asked: &WeightedTerms,
        weigh: &dyn Fn(f32) -> f64,
    ) -> Vec<AddendGroup> {
        let cells = scope.lines.iter().flat_map(|line| &line.facts);
        let tables: BTreeSet<_> = cells
            .filter_map(|fact| Some((fact.span.text_id, fact.cell.as_ref()?.table_first_line)))
            .collect();
        let mut groups = Vec::new();
        for (id, first_line) in tables.into_iter().take(MOST_TABLES) {
            let Some(text) = self.library.get(id) else {
                continue;
            };
            let Some(table) = text.table_at(first_line) else {
                continue;
            };
            let sets = self
                .tables
                .borrow_mut()
                .entry((id, first_line))
                .or_insert_with(|| Rc::new(sets(text, table)))
                .clone();
            let named = |set: &RowSet| {
                if set.keys.is_empty() {
                    1.0
                } else {
                    set.terms.fraction_found_in(asked)
                }
            };
            let mut chosen: Vec<&RowSet> = sets
                .iter()
                .filter(|set| set.keys.len() < 2 || named(set) > 0.4)
                .collect();
            chosen.sort_by(|a, b| {
                (named(b) + b.terms.overlap(asked)).total_cmp(&(named(a) + a.terms.overlap(asked)))
            });
            for set in chosen.into_iter().take(MOST_SETS) {
                let factor = if named(set) > 0.4 { 1.0 } else { UNNAMED };
                groups
                    .extend(set.groups(text, table, &|terms| factor * weigh(asked.overlap(terms))));
            }
        }
        groups
    }
}

impl RowSet {
    fn groups(
        &self,
        text: &ParsedText,
        table: &ParsedTable,
        weigh: &dyn Fn(&WeightedTerms) -> f64,
    ) -> Vec<AddendGroup> {
        let rows: Vec<_> = self
            .first_lines
            .iter()
            .map(|line| text.line(*line))
            .collect();
        let name = text.source.path.rsplit('/').next().unwrap_or_default();
        let place = format!(
            "{name}:{}-{}",
            table.body_rows().first().map_or(0, |row| row.line),
            table.last_line()
        );
        let place = [place]
            .iter()
            .chain(&self.keys)
            .cloned()
            .collect::<Vec<_>>()
            .join(", ");
        let mut groups = Vec::new();
        for (column, (sum, size)) in self
            .sums
            .iter()
            .enumerate()
            .filter(|(_, (_, size))| *size > 1)
        {
            let in_column = |fact: &&Rc<reading::Fact>| {
                fact.cell.as_ref().is_some_and(|cell| cell.column == column)
            };
            let cells = rows
                .iter()
                .filter_map(|row| row.facts.iter().find(in_column));
            let members: Vec<Operand> = cells
                .filter(|fact| fact.quantity.is_some())
                .map(Operand::from_fact)
                .collect();
            let Some((first, unit)) = members
                .first()
                .and_then(|first| Some((first, first.quantity?)))
            else {
                continue;
            };
            let heading = table.header.columns.get(column);
            let terms = heading
                .iter()
                .flat_map(|column| column.terms.iter())
                .chain(self.terms.iter());
            let terms: WeightedTerms = terms.chain([(Term::for_word_total(), 0.5)]).collect();
            let is_listed = members.len() == *size;
            let addends = match is_listed {
                true => format!(
                    "({})",
                    members
                        .iter()
                        .map(Operand::to_text)
                        .collect::<Vec<_>>()
                        .join(" + ")
                ),
                false => format!(
                    "sum({}, {place})",
                    heading.map_or("", |column| &column.title)
                ),
            };
            let scale = if first.fact.is_scaled_by_heading {
                unit.scale
            } else {
                1.0
            };
            let number = if is_listed {
                members.iter().map(|member| member.in_unit_of(&unit)).sum()
            } else {
                sum * scale
            };
            let sum = Operand {
                quantity: Some(Quantity { number, ..unit }),
                weight: weigh(&terms),
                source_spans: members
                    .iter()
                    .map(|member| member.fact.span.clone())
                    .collect(),
                addends_text: Some(addends),
                ..first.clone()
            };
            groups.push(AddendGroup {
                sum,
                member_count: *size,
                is_complete_set: true,
                is_picked_from_mixed_lines: false,
                members: if is_listed { members } else { Vec::new() },
            });
        }
        // The number of rows is a sum too: of one for each row.
        if let Some(fact) = rows.first().and_then(|row| row.facts.first()) {
            let sum = Operand {
                quantity: Some(Quantity::exact_count(self.size as f64)),
                weight: weigh(&self.terms).max(0.3),
                addends_text: Some(format!("count({place})")),
                is_row_count: true,
                ..Operand::from_fact(fact)
            };
            groups.push(AddendGroup {
                sum,
                member_count: 1,
                is_complete_set: true,
                is_picked_from_mixed_lines: false,
                members: Vec::new(),
            });
        }
        groups
    }
}

/// The whole table first, and then its groups of more than one row.
fn sets(text: &ParsedText, table: &ParsedTable) -> Vec<RowSet> {
    let untested =
        table
            .body_rows()
            .len()
            .saturating_sub(if table.body_rows().len() > TESTED_ROWS {
                5
            } else {
                TESTED_ROWS
            });
    let rows = || {
        let cells = table
            .body_rows()
            .iter()
            .map(|row| (row.line, table.cell_texts(row, &text.source)))
            .enumerate();
        let is_total = |cells: &[&str]| {
            cells
                .iter()
                .take(2)
                .any(|cell| CueSet::from_text(cell).has(Cue::Total))
        };
        cells
            .filter(move |(index, (_, cells))| *index < untested || !is_total(cells))
            .map(|(_, row)| row)
    };
    let columns = key_columns(rows().take(4 * MOST_KEYS).map(|(_, cells)| cells));
    let mut sets: Vec<RowSet> = Vec::new();
    let mut by_key: HashMap<[(usize, &str); 2], usize> = HashMap::default();
    let none = (usize::MAX, "");
    for (line, cells) in rows() {
        let figures: Vec<_> = cells
            .iter()
            .take(MOST_COLUMNS)
            .map(|cell| reading::parse_cell_number(cell, table))
            .collect();
        let mut keys = vec![none];
        keys.extend(
            columns
                .iter()
                .filter_map(|column| Some((*column, key(cells.get(*column)?)))),
        );
        let pairs = (0..keys.len()).flat_map(|a| (a + 1..keys.len()).map(move |b| (a, b)));
        for pair in pairs.chain([(0, 0)]).map(|(a, b)| [keys[a], keys[b]]) {
            if !by_key.contains_key(&pair) && sets.len() < MOST_KEYS * 25 {
                let keys = pair
                    .iter()
                    .filter(|key| **key != none)
                    .map(|(_, cell)| (*cell).to_owned())
                    .collect();
                by_key.insert(pair, sets.len());
                sets.push(RowSet {
                    keys,
                    ..RowSet::default()
                });
            }
            if let Some(index) = by_key.get(&pair) {
                sets[*index].add(line, &figures);
            }
        }
    }
    sets.retain(|set| set.size > 1 && set.keys.iter().all(|key| !key.is_empty()));
    for set in &mut sets {
        set.terms = reading::extract_terms(&set.keys.join(" | "));
    }
    sets
}

impl RowSet {
    fn add(&mut self, line: usize, figures: &[Option<f64>]) {
        self.size += 1;
        if self.first_lines.len() < MAX_ADDENDS_SHOWN {
            self.first_lines.push(line);
        }
        self.sums
            .resize(self.sums.len().max(figures.len()), (0.0, 0));
        for ((sum, count), figure) in self.sums.iter_mut().zip(figures) {
            if let Some(figure) = figure {
                (*sum, *count) = (*sum + figure, *count + 1);
            }
        }
    }
}

/// What a cell groups its row by: a date by its month, and anything else by itself.
fn key(cell: &str) -> &str {
    match cell.as_bytes() {
        [
            b'1' | b'2',
            _,
            _,
            _,
            b'-' | b'.' | b'/',
            b'0' | b'1',
            _,
            b'-' | b'.' | b'/',
            ..,
        ] => cell.get(..7).unwrap_or(cell),
        _ => cell,
    }
}

/// The columns whose cells repeat and are no figures, those with the fewest different cells first.
fn key_columns<'a>(rows: impl Iterator<Item = Vec<&'a str>>) -> Vec<usize> {
    let mut columns: Vec<(BTreeSet<&str>, usize)> = Vec::new();
    for cells in rows {
        columns.resize(
            columns.len().max(cells.len().min(MOST_COLUMNS)),
            Default::default(),
        );
        for ((keys, filled), cell) in columns
            .iter_mut()
            .zip(cells)
            .filter(|(_, cell)| !cell.is_empty())
        {
            keys.insert(key(cell));
            *filled += 1;
        }
    }
    let is_key = |index: &usize| {
        let (keys, filled) = &columns[*index];
        (2..=MOST_KEYS).contains(&keys.len())
            && keys.len() < *filled
            && !keys.iter().take(4).any(|key| reading::is_numeric_cell(key))
    };
    let mut chosen: Vec<usize> = (0..columns.len()).filter(is_key).collect();
    chosen.sort_by_key(|index| columns[*index].0.len());
    chosen.truncate(KEY_COLUMNS);
    chosen
}
