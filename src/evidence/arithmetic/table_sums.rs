//! Offers the sums of a source's whole tables to the formula search.
//!
//! `row_sets` adds a table up once. For each value, this file picks the sets of rows that the claim
//! names, and makes a group of each of their columns. "Q2 revenue" picks the rows whose quarter is
//! Q2, and gives the most weight to the sum of their revenue column.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use foldhash::HashMap;

use super::groups::AddendGroup;
use super::operands::Operand;
use super::row_sets::{RowSet, find_row_sets};
use crate::evidence::claims::scope::EvidenceScope;
use crate::evidence::reading::{
    ParsedLine, ParsedTable, ParsedText, Quantity, Term, TextCache, TextId, WeightedTerms,
};

/// For one value, this many tables are tried, and this many sets of rows of each.
const MAX_TABLES: usize = 4;
const MAX_SETS_PER_TABLE: usize = 12;
/// A claim names a set of rows if it has more than this share of the words of their keys.
const NAMED_FRACTION: f32 = 0.4;
/// What is left of the weight of a set that the claim does not name.
const UNNAMED_FACTOR: f64 = 0.3;
/// Each column's sum has the word "total" with this weight, so that it fits a claim that says so.
const TOTAL_TERM_WEIGHT: f32 = 0.5;
const MIN_ROW_COUNT_WEIGHT: f64 = 0.3;

/// A text, and the first line of a table in it.
type TableId = (TextId, usize);

/// The sets of rows of each table that a check has needed so far.
pub struct TableSumCache<'a> {
    texts: &'a TextCache,
    row_sets: RefCell<HashMap<TableId, Rc<Vec<RowSet>>>>,
}

impl<'a> TableSumCache<'a> {
    pub fn new(texts: &'a TextCache) -> Self {
        Self {
            texts,
            row_sets: RefCell::default(),
        }
    }

    /// Returns the sums of the tables that `scope` has rows of. `weigh_fit` turns the overlap of
    /// the claim's words with a sum's words into a weight.
    pub(super) fn addend_groups(
        &self,
        scope: &EvidenceScope,
        claim_terms: &WeightedTerms,
        weigh_fit: &dyn Fn(f32) -> f64,
    ) -> Vec<AddendGroup> {
        let mut groups = Vec::new();
        for (text_id, first_line) in tables_in(scope).into_iter().take(MAX_TABLES) {
            let Some(text) = self.texts.get(text_id) else {
                continue;
            };
            let Some(table) = text.table_at(first_line) else {
                continue;
            };
            let sets = self
                .row_sets
                .borrow_mut()
                .entry((text_id, first_line))
                .or_insert_with(|| Rc::new(find_row_sets(text, table)))
                .clone();

            for set in likeliest_sets(&sets, claim_terms) {
                let factor = if is_named(set, claim_terms) {
                    1.0
                } else {
                    UNNAMED_FACTOR
                };
                let weigh = |terms: &WeightedTerms| factor * weigh_fit(claim_terms.overlap(terms));
                GroupBuilder::new(set, text, table, &weigh).add_groups(&mut groups);
            }
        }
        groups
    }
}

fn tables_in(scope: &EvidenceScope) -> BTreeSet<TableId> {
    scope
        .lines
        .iter()
        .flat_map(|line| &line.facts)
        .filter_map(|fact| Some((fact.span.text_id, fact.cell.as_ref()?.table_first_line)))
        .collect()
}

/// Returns the sets that fit the claim best. There are many sets with two keys, so those count only
/// if the claim names them.
fn likeliest_sets<'a>(sets: &'a [RowSet], claim_terms: &WeightedTerms) -> Vec<&'a RowSet> {
    let fit = |set: &RowSet| named_fraction(set, claim_terms) + set.terms.overlap(claim_terms);
    let mut likeliest: Vec<&RowSet> = sets
        .iter()
        .filter(|set| set.keys.len() < 2 || is_named(set, claim_terms))
        .collect();
    likeliest.sort_by(|a, b| fit(b).total_cmp(&fit(a)));
    likeliest.truncate(MAX_SETS_PER_TABLE);
    likeliest
}

fn is_named(set: &RowSet, claim_terms: &WeightedTerms) -> bool {
    named_fraction(set, claim_terms) > NAMED_FRACTION
}

/// Returns the share of the set's words that the claim has. The whole table needs no naming.
fn named_fraction(set: &RowSet, claim_terms: &WeightedTerms) -> f32 {
    if set.keys.is_empty() {
        1.0
    } else {
        set.terms.fraction_found_in(claim_terms)
    }
}

/// Makes the groups of one set of rows.
struct GroupBuilder<'a> {
    set: &'a RowSet,
    table: &'a ParsedTable,
    /// The first few rows of the set, read as facts.
    first_rows: Vec<Rc<ParsedLine>>,
    /// How a formula names the rows: `sales.csv:2-900, Q2`.
    rows_text: String,
    /// The words of the file's name and of the headings above the table, which its cells have too.
    context_terms: WeightedTerms,
    /// Returns the weight of a sum that has these words.
    weigh: &'a dyn Fn(&WeightedTerms) -> f64,
}

impl<'a> GroupBuilder<'a> {
    fn new(
        set: &'a RowSet,
        text: &ParsedText,
        table: &'a ParsedTable,
        weigh: &'a dyn Fn(&WeightedTerms) -> f64,
    ) -> Self {
        let file_name = text.source.path.rsplit('/').next().unwrap_or_default();
        let first_line = table.body_rows().first().map_or(0, |row| row.line);
        let mut rows_text = format!("{file_name}:{first_line}-{}", table.last_line());
        for key in &set.keys {
            rows_text.push_str(", ");
            rows_text.push_str(key);
        }

        let first_rows = set.first_lines.iter().map(|line| text.line(*line));
        Self {
            set,
            table,
            first_rows: first_rows.collect(),
            rows_text,
            context_terms: text.line_position(table.first_line()).context_terms,
            weigh,
        }
    }

    fn add_groups(&self, groups: &mut Vec<AddendGroup>) {
        let columns = 0..self.set.column_sums.len();
        groups.extend(columns.filter_map(|column| self.column_group(column)));
        if let Some(group) = self.row_count_group() {
            groups.push(group);
        }
    }

    /// Returns the sum of a column that has several figures: `(74,500 + 55,000)`, or for a long
    /// column `sum(revenue, sales.csv:2-900, Q2)`.
    fn column_group(&self, column: usize) -> Option<AddendGroup> {
        let column_sum = self.set.column_sums[column];
        if column_sum.figure_count < 2 {
            return None;
        }
        let mut members = self.first_figures(column);
        let first = members.first()?.clone();
        let unit = first.quantity?;
        let source_spans = members.iter().map(|cell| cell.fact.span.clone()).collect();

        let number;
        let addends_text;
        if members.len() == column_sum.figure_count {
            number = members.iter().map(|member| member.in_unit_of(&unit)).sum();
            let texts: Vec<String> = members.iter().map(Operand::to_text).collect();
            addends_text = format!("({})", texts.join(" + "));
        } else {
            number = if first.fact.is_scaled_by_heading {
                column_sum.sum * unit.scale
            } else {
                column_sum.sum
            };
            let heading = self.table.header.columns.get(column);
            let title = heading.map_or("", |heading| &heading.title);
            addends_text = format!("sum({title}, {})", self.rows_text);
            members.clear();
        }

        let sum = Operand {
            quantity: Some(Quantity { number, ..unit }),
            weight: (self.weigh)(&self.sum_terms(column)),
            source_spans,
            addends_text: Some(addends_text),
            ..first
        };
        Some(AddendGroup {
            sum,
            member_count: column_sum.figure_count,
            members,
            is_complete_set: true,
            is_picked_from_mixed_lines: false,
        })
    }

    /// Returns the amounts that the first few rows have in `column`.
    fn first_figures(&self, column: usize) -> Vec<Operand> {
        self.first_rows
            .iter()
            .filter_map(|row| {
                let mut facts = row.facts.iter();
                facts.find(|fact| fact.cell.as_ref().is_some_and(|cell| cell.column == column))
            })
            .filter(|fact| fact.quantity.is_some())
            .map(Operand::from_fact)
            .collect()
    }

    /// Returns the words of a column's sum: its heading, the rows' keys, the table's context, and
    /// "total".
    fn sum_terms(&self, column: usize) -> WeightedTerms {
        let mut terms = Vec::new();
        if let Some(heading) = self.table.header.columns.get(column) {
            terms.extend(heading.terms.iter());
        }
        terms.extend(self.set.terms.iter());
        terms.extend(self.context_terms.iter());
        terms.push((Term::for_word_total(), TOTAL_TERM_WEIGHT));
        terms.into_iter().collect()
    }

    /// Returns the number of rows as a sum: "340 tickets" is `count(tickets.csv:2-341)`.
    fn row_count_group(&self) -> Option<AddendGroup> {
        let first_fact = self.first_rows.first()?.facts.first()?;
        let sum = Operand {
            quantity: Some(Quantity::exact_count(self.set.row_count as f64)),
            weight: (self.weigh)(&self.set.terms).max(MIN_ROW_COUNT_WEIGHT),
            addends_text: Some(format!("count({})", self.rows_text)),
            is_row_count: true,
            ..Operand::from_fact(first_fact)
        };
        Some(AddendGroup {
            sum,
            member_count: 1,
            members: Vec::new(),
            is_complete_set: true,
            is_picked_from_mixed_lines: false,
        })
    }
}
