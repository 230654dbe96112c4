//! The formulas of a count: the items of a list, the rows of a table, the things that a sentence names in a row.

use std::collections::BTreeMap;

use super::Calculation;
use super::chance::FormulaScorer;
use super::operands::OperandPool;
use crate::evidence::reading::{ParsedLine, Term, TextId, TextSpan};

/// A larger number is not counted from a list by eye.
const MOST_ITEMS: f64 = 50.0;
/// An item of a list within a sentence has at most this many words.
const LONGEST_ITEM: usize = 5;
/// The weight of a list that the claim's words fit fully.
const PRIOR: f64 = 0.6;
/// The share of that which any list has, and any table.
const LEAST: f64 = 0.15;
const LEAST_OF_A_ROW: f64 = 0.4;

pub fn try_count_formulas(odds: &mut FormulaScorer, pool: &OperandPool) {
    let unit = odds.quantity;
    if !unit.measure.is_count()
        || unit.number.fract() != 0.0
        || !(2.0..=MOST_ITEMS).contains(&unit.number)
    {
        return;
    }
    let relevance = |line: &ParsedLine, least: f64| {
        let shared =
            pool.claim_terms.overlap(&line.terms) + pool.claim_terms.overlap(&line.context_terms);
        (f64::from(shared) / 2.0).clamp(
            least.max(if line.cells.is_empty() {
                LEAST
            } else {
                LEAST_OF_A_ROW
            }),
            1.0,
        )
    };
    let mut lists: BTreeMap<(TextId, ListKey), Vec<(&ParsedLine, f64)>> = BTreeMap::new();
    for (line, least) in pool
        .lines
        .iter()
        .copied()
        .filter(|(line, _)| !std::ptr::eq(*line, pool.claim_line))
    {
        let weight = relevance(line, least);
        enumerations(odds, line, weight);
        for key in list_keys(line, odds) {
            let list = lists.entry((line.text_id, key)).or_default();
            if list
                .last()
                .is_none_or(|(last, _)| last.number != line.number)
            {
                list.push((line, weight));
            }
        }
    }
    enumerations(odds, pool.claim_line, 1.5);
    for ((_, key), items) in lists.into_iter().filter(|(_, items)| items.len() > 1) {
        let weight = items.iter().map(|(_, weight)| weight).sum::<f64>() / items.len() as f64;
        // A list that the claim itself leads is what it counts.
        let is_led = items[0].0.text_id == pool.claim_line.text_id
            && (1..=3).contains(&items[0].0.number.wrapping_sub(pool.claim_line.number));
        let weight = if is_led && !matches!(key, ListKey::Word(_)) {
            1.5
        } else {
            weight
        };
        odds.consider(items.len() as f64, PRIOR * weight, |result| {
            let spots = items.iter().map(|(line, _)| TextSpan {
                text_id: line.text_id,
                line: line.number,
                range: 0..0,
            });
            let shown: Vec<String> = items
                .iter()
                .take(6)
                .map(|(line, _)| opening(&line.text))
                .collect();
            let more = if items.len() > shown.len() {
                "; …"
            } else {
                ""
            };
            Calculation {
                operand_spans: spots.collect(),
                ..Calculation::new(format!("count({}{more})", shown.join("; ")), result, &[])
            }
        });
    }
    for cells in distinct_cells(pool).into_values() {
        odds.consider(cells.len() as f64, PRIOR * 0.4, |result| {
            Calculation::new(format!("count({})", cells.join("; ")), result, &[])
        });
    }
}

/// What makes lines the items of one list.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum ListKey {
    /// They stand under one line, with one kind of marker.
    Under(Option<usize>, Option<char>),
    /// They have a word that the claim counts.
    Word(Term),
}

fn list_keys(line: &ParsedLine, odds: &FormulaScorer) -> Vec<ListKey> {
    if line.is_header || opening(&line.text).is_empty() {
        return Vec::new();
    }
    let counted = odds
        .claimed
        .label_terms
        .iter()
        .filter(|(term, _)| line.terms.contains(*term))
        .map(|(term, _)| ListKey::Word(term));
    counted
        .chain([ListKey::Under(line.parent_line, line.marker)])
        .collect()
}

/// The first words of a line, to name it in a formula.
fn opening(text: &str) -> String {
    let words = text
        .split([' ', ',', '|', '\t'])
        .filter(|word| word.contains(char::is_alphabetic));
    words
        .take(2)
        .map(|word| word.trim_matches(|c: char| !c.is_alphanumeric()))
        .collect::<Vec<_>>()
        .join(" ")
}

/// The different cells of each text column of the tables.
fn distinct_cells<'a>(
    pool: &OperandPool<'a>,
) -> BTreeMap<(TextId, Option<usize>, usize), Vec<&'a str>> {
    let mut columns: BTreeMap<_, Vec<&str>> = BTreeMap::new();
    for (line, _) in pool.lines.iter().filter(|(line, _)| !line.is_header) {
        for (column, cell) in line.cells.iter().enumerate().take(3) {
            let (text, cells) = (
                line.text[cell.clone()].trim(),
                columns
                    .entry((line.text_id, line.parent_line, column))
                    .or_default(),
            );
            if text.contains(char::is_alphabetic) && !cells.contains(&text) {
                cells.push(text);
            }
        }
    }
    columns.retain(|_, cells| cells.len() > 1);
    columns
}

/// Offers the length of each run of short items that commas, dots, slashes or "and" join within `line`.
fn enumerations(odds: &mut FormulaScorer, line: &ParsedLine, weight: f64) {
    if !line.cells.is_empty() {
        return;
    }
    for separators in [
        &[", ", " and ", " & ", " 및 ", "와 ", "과 "][..],
        &["·", "ㆍ"],
        &[" / "],
        &["; "],
        &[" + "],
    ] {
        let mut text = line.text.replace(", and ", ", ");
        for separator in separators {
            text = text.replace(separator, "\u{0}");
        }
        for sentence in text
            .split(['(', ')', ':', '→'])
            .flat_map(|part| part.split(". "))
            .flat_map(|part| part.split(" / "))
        {
            let parts: Vec<&str> = sentence.split('\u{0}').collect();
            // The first and the last item run on into the sentence, so only those between them must be short.
            let mut start = 0;
            for end in 1..parts.len() {
                if end + 1 == parts.len() || parts[end].split_whitespace().count() > LONGEST_ITEM {
                    offer_items(odds, line, &parts[start..=end], weight);
                    start = end;
                }
            }
        }
    }
}

fn offer_items(odds: &mut FormulaScorer, line: &ParsedLine, items: &[&str], weight: f64) {
    // Two parts around one comma are more often two clauses.
    let weight = if items.len() == 2 {
        weight * 0.25
    } else {
        weight
    };
    odds.consider(items.len() as f64, PRIOR * weight, |result| {
        let first = items[0]
            .split_whitespace()
            .next_back()
            .unwrap_or_default()
            .to_owned();
        let shown: Vec<String> = [first]
            .into_iter()
            .chain(items[1..].iter().map(|item| opening(item)))
            .collect();
        let spots = vec![TextSpan {
            text_id: line.text_id,
            line: line.number,
            range: 0..0,
        }];
        Calculation {
            operand_spans: spots,
            ..Calculation::new(format!("count({})", shown.join("; ")), result, &[])
        }
    });
}
