//! The formulas of a count: the items of a list, the rows of a table, the different cells of a
//! column, and the things that a sentence names in a row.

use std::collections::BTreeMap;

use super::Calculation;
use super::pool::{OperandPool, PoolLine};
use super::scorer::FormulaScorer;
use crate::evidence::reading::{
    Fact, ParsedLine, Term, TextId, TextSpan, WeightedTerms, extract_terms,
};
use crate::evidence::values::{AmountUnit, Interpretation};

/// Nobody counts a larger number from a list by eye.
const MAX_COUNT: f64 = 50.0;
/// The weight of counting a list that the claim's words fit fully.
const COUNT_PRIOR: f64 = 0.6;
/// The weight of a list that is in the claim itself, or that the claim introduces.
const OWN_LIST_WEIGHT: f64 = 1.5;

/// A line that may be counted, with how well the claim's words fit it.
struct ListItem<'a> {
    line: &'a ParsedLine,
    weight: f64,
}

/// What makes lines the items of one list.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum ListKey {
    /// The lines stand under one line, with one kind of marker.
    Siblings {
        parent_line: Option<usize>,
        marker: Option<char>,
    },
    /// The lines have a word that the claim counts, such as "risk" for "3 risks".
    SharedWord(Term),
}

/// Says which lines a claim may have counted.
///
/// A list seldom says what its items are, so as a rule any list will do. But if a source gives its
/// own count of the same things, as "14 countries" for "4 countries", only a list that names those
/// things can stand against it.
pub struct CountableLines {
    /// The counted noun, if a source counts it too.
    required_noun: Option<WeightedTerms>,
}

impl CountableLines {
    pub fn new(claimed: &Fact, pool: &OperandPool) -> Self {
        let mut required_noun = None;
        if let Some(noun) = counted_noun(claimed) {
            let mut stated = pool
                .operands
                .iter()
                .filter(|operand| !operand.is_in_claim && !operand.is_computed);
            if stated.any(|operand| counted_noun(&operand.source_fact) == Some(noun)) {
                required_noun = noun_terms(claimed, pool.claim_line, noun);
            }
        }
        Self { required_noun }
    }

    /// Whether the rows of the table that `cell` is in may be counted.
    pub fn has_table_of(&self, cell: &Fact, pool: &OperandPool) -> bool {
        pool.lines.iter().any(|PoolLine { line, .. }| {
            line.facts.iter().any(|fact| fact.is_in_same_table(cell)) && self.has(line)
        })
    }

    fn has(&self, line: &ParsedLine) -> bool {
        self.required_noun
            .as_ref()
            .is_none_or(|noun| noun.overlap(&line.terms) + noun.overlap(&line.context_terms) > 0.0)
    }
}

/// Returns the first bytes of the word that `fact` counts.
fn counted_noun(fact: &Fact) -> Option<&[u8]> {
    fact.values
        .iter()
        .find_map(|value| match &value.interpretation {
            Interpretation::Amount(_, AmountUnit::Noun(stem)) => Some(&stem[..]),
            _ => None,
        })
}

/// Returns the terms of the first word from `claimed` on that starts with `stem`.
fn noun_terms(claimed: &Fact, claim: &ParsedLine, stem: &[u8]) -> Option<WeightedTerms> {
    let start = claimed.span.range.start.checked_sub(claim.offset)?;
    let mut words = claim.text.get(start..)?.split(|c: char| !c.is_alphabetic());
    let noun = words.find(|word| {
        !word.is_empty()
            && word
                .bytes()
                .zip(stem)
                .all(|(byte, other)| *other == 0 || byte.eq_ignore_ascii_case(other))
    })?;
    Some(extract_terms(noun))
}

/// Tries the length of every list in the pool's lines, if the value is a small whole number.
pub fn try_counts(scorer: &mut FormulaScorer, pool: &OperandPool) {
    let quantity = scorer.quantity;
    let is_countable = quantity.measure.is_count()
        && quantity.number.fract() == 0.0
        && (2.0..=MAX_COUNT).contains(&quantity.number);
    if !is_countable {
        return;
    }

    let countable = CountableLines::new(scorer.claimed, pool);
    let mut lists: BTreeMap<(TextId, ListKey), Vec<ListItem>> = BTreeMap::new();
    for pool_line in &pool.lines {
        let line = pool_line.line;
        if std::ptr::eq(line, pool.claim_line) {
            continue;
        }
        // The list that the claim introduces needs no name of its own.
        let is_in_work = line.text_id == pool.claim_line.text_id;
        if is_total_row(line) || !(is_in_work || countable.has(line)) {
            continue;
        }
        let weight = line_weight(pool_line, pool);
        try_inline_lists(scorer, line, weight);
        for key in list_keys(line, scorer.claimed) {
            let items = lists.entry((line.text_id, key)).or_default();
            // A line that comes in several parts is still one item.
            if items
                .last()
                .is_none_or(|last| last.line.number != line.number)
            {
                items.push(ListItem { line, weight });
            }
        }
    }
    try_inline_lists(scorer, pool.claim_line, OWN_LIST_WEIGHT);

    for ((_, key), items) in &lists {
        if items.len() > 1 {
            let weight = list_weight(key, items, pool.claim_line);
            try_list_of_lines(scorer, items, weight);
        }
    }
    try_distinct_cells(scorer, pool, &countable);
}

pub fn is_total_row(line: &ParsedLine) -> bool {
    let mut cells = line.facts.iter().filter_map(|fact| fact.cell.as_ref());
    cells.any(|cell| cell.is_in_total_row)
}

/// Returns how well the claim's words fit a line and the headings above it, up to 1.
fn line_weight(pool_line: &PoolLine, pool: &OperandPool) -> f64 {
    /// A line with this many of the claim's words fits fully.
    const FULL_OVERLAP: f64 = 2.0;
    const MIN_WEIGHT: f64 = 0.15;
    const MIN_WEIGHT_OF_ROW: f64 = 0.4;

    let line = pool_line.line;
    let overlap =
        pool.claim_terms.overlap(&line.terms) + pool.claim_terms.overlap(&line.context_terms);
    let min_weight = if line.cells.is_empty() {
        MIN_WEIGHT
    } else {
        MIN_WEIGHT_OF_ROW
    };
    (f64::from(overlap) / FULL_OVERLAP).clamp(pool_line.min_weight.max(min_weight), 1.0)
}

/// Returns the key of each list that `line` may be an item of.
fn list_keys(line: &ParsedLine, claimed: &Fact) -> Vec<ListKey> {
    if line.is_header || first_words(&line.text).is_empty() {
        return Vec::new();
    }
    let mut keys: Vec<ListKey> = claimed
        .label_terms
        .iter()
        .filter(|(term, _)| line.terms.contains(*term))
        .map(|(term, _)| ListKey::SharedWord(term))
        .collect();
    keys.push(ListKey::Siblings {
        parent_line: line.parent_line,
        marker: line.marker,
    });
    keys
}

/// Returns the mean weight of the items, unless the claim introduces them: "There are 3 risks:"
/// counts the list right below it.
fn list_weight(key: &ListKey, items: &[ListItem], claim: &ParsedLine) -> f64 {
    const MAX_LINES_BELOW_CLAIM: usize = 3;

    let first = items[0].line;
    let is_below_claim = first.text_id == claim.text_id
        && first.number > claim.number
        && first.number - claim.number <= MAX_LINES_BELOW_CLAIM;
    if is_below_claim && matches!(key, ListKey::Siblings { .. }) {
        return OWN_LIST_WEIGHT;
    }
    items.iter().map(|item| item.weight).sum::<f64>() / items.len() as f64
}

/// Tries the number of `items`: "3 open risks" is `count(cost; staffing; timing)`.
fn try_list_of_lines(scorer: &mut FormulaScorer, items: &[ListItem], weight: f64) {
    const MAX_ITEMS_SHOWN: usize = 6;

    scorer.consider(items.len() as f64, COUNT_PRIOR * weight, |result| {
        let mut names: Vec<String> = items
            .iter()
            .take(MAX_ITEMS_SHOWN)
            .map(|item| first_words(&item.line.text))
            .collect();
        if items.len() > MAX_ITEMS_SHOWN {
            names.push("…".to_owned());
        }
        let spans = items.iter().map(|item| span_of_line(item.line)).collect();
        count_calculation(&names.join("; "), result, spans)
    });
}

/// Tries the number of different cells in each text column: "2 regions" is `count(North; South)`.
fn try_distinct_cells(scorer: &mut FormulaScorer, pool: &OperandPool, countable: &CountableLines) {
    /// The names of a table's rows are among its first columns.
    const MAX_COLUMNS: usize = 3;
    const WEIGHT: f64 = 0.4;

    let mut cells_by_column: BTreeMap<_, Vec<&str>> = BTreeMap::new();
    for PoolLine { line, .. } in &pool.lines {
        if line.is_header || is_total_row(line) || !countable.has(line) {
            continue;
        }
        for (column, range) in line.cells.iter().enumerate().take(MAX_COLUMNS) {
            let text = line.text[range.clone()].trim();
            let key = (line.text_id, line.parent_line, column);
            let cells = cells_by_column.entry(key).or_default();
            if text.contains(char::is_alphabetic) && !cells.contains(&text) {
                cells.push(text);
            }
        }
    }

    for cells in cells_by_column.values().filter(|cells| cells.len() > 1) {
        scorer.consider(cells.len() as f64, COUNT_PRIOR * WEIGHT, |result| {
            count_calculation(&cells.join("; "), result, Vec::new())
        });
    }
}

/// Tries the length of each list within `line`, such as "cost, staffing and timing".
fn try_inline_lists(scorer: &mut FormulaScorer, line: &ParsedLine, weight: f64) {
    /// One list is joined by the separators of one of these rows.
    const SEPARATOR_SETS: [&[&str]; 5] = [
        &[", ", " and ", " & ", " 및 ", "와 ", "과 "],
        &["·", "ㆍ"],
        &[" / "],
        &["; "],
        &[" + "],
    ];
    /// Each separator is replaced by this, so that one split finds them all.
    const ITEM_BREAK: &str = "\0";

    if !line.cells.is_empty() {
        return;
    }
    for separators in SEPARATOR_SETS {
        let mut text = line.text.replace(", and ", ", ");
        for separator in separators {
            text = text.replace(separator, ITEM_BREAK);
        }
        let phrases = text
            .split(['(', ')', ':', '→'])
            .flat_map(|part| part.split(". "))
            .flat_map(|part| part.split(" / "));
        for phrase in phrases {
            let parts: Vec<&str> = phrase.split(ITEM_BREAK).collect();
            try_runs_of_short_parts(scorer, line, &parts, weight);
        }
    }
}

/// Cuts `parts` into lists at each long part. The first and the last item of a list run on into the
/// sentence, so only the items between them must be short.
fn try_runs_of_short_parts(
    scorer: &mut FormulaScorer,
    line: &ParsedLine,
    parts: &[&str],
    weight: f64,
) {
    const MAX_ITEM_WORDS: usize = 5;

    let mut start = 0;
    for end in 1..parts.len() {
        let is_last = end + 1 == parts.len();
        if is_last || parts[end].split_whitespace().count() > MAX_ITEM_WORDS {
            try_inline_list(scorer, line, &parts[start..=end], weight);
            start = end;
        }
    }
}

fn try_inline_list(scorer: &mut FormulaScorer, line: &ParsedLine, items: &[&str], weight: f64) {
    /// Two parts around one comma are more often two clauses than a list.
    const TWO_ITEMS: f64 = 0.25;

    let weight = if items.len() == 2 {
        weight * TWO_ITEMS
    } else {
        weight
    };
    scorer.consider(items.len() as f64, COUNT_PRIOR * weight, |result| {
        // The first item starts with the rest of the sentence, so its last word names it.
        let first_name = items[0].split_whitespace().next_back().unwrap_or_default();
        let mut names = vec![first_name.to_owned()];
        names.extend(items[1..].iter().map(|item| first_words(item)));
        count_calculation(&names.join("; "), result, vec![span_of_line(line)])
    });
}

fn count_calculation(names: &str, result: f64, operand_spans: Vec<TextSpan>) -> Calculation {
    Calculation {
        operand_spans,
        ..Calculation::new(format!("count({names})"), result, &[])
    }
}

/// Returns a span that points to the line, and to no value in it.
fn span_of_line(line: &ParsedLine) -> TextSpan {
    TextSpan {
        text_id: line.text_id,
        line: line.number,
        range: 0..0,
    }
}

/// Returns the first two words of an item, which name it in a formula.
fn first_words(text: &str) -> String {
    let words: Vec<&str> = text
        .split([' ', ',', '|', '\t'])
        .filter(|word| word.contains(char::is_alphabetic))
        .take(2)
        .map(|word| word.trim_matches(|c: char| !c.is_alphanumeric()))
        .collect();
    words.join(" ")
}
