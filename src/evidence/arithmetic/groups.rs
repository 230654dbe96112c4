//! The sets of values that a total or an average may be over: those of one line, of one list, and of one column.

use std::collections::BTreeMap;

use super::operands::Operand;
use crate::evidence::reading::{Cue, Quantity, TextId};

/// A formula spells out this many addends.
pub const MAX_ADDENDS_SHOWN: usize = 8;
/// Only the likeliest groups are kept.
const MOST_GROUPS: usize = 40;
/// In a set of up to this many values, each run of neighbours is a group too, with this share of the weight.
const LONGEST_WITH_RUNS: usize = 8;
const RUN: f64 = 0.35;
const UNEVEN: f64 = 30.0;

pub struct AddendGroup {
    pub sum: Operand,
    pub member_count: usize,
    /// Whether it is more than a run out of a longer set.
    pub is_complete_set: bool,
    /// Whether its members were picked from lines that have other amounts too.
    pub is_picked_from_mixed_lines: bool,
    /// Empty for a column that is too long to list.
    pub members: Vec<Operand>,
}

impl AddendGroup {
    /// Whether its members are a column, or are near enough in size to be things of one kind.
    pub fn has_comparable_members(&self) -> bool {
        let sizes = || {
            self.members
                .iter()
                .map(|member| member.number().abs())
                .filter(|size| *size > 0.0)
        };
        !self.sum.is_guessed_sum
            || sizes().fold(0.0, f64::max) <= UNEVEN * sizes().fold(f64::INFINITY, f64::min)
    }
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum GroupLocation {
    /// A line, and a sentence of it.
    Line(usize, usize),
    /// A table's first line, and a column.
    Column(usize, usize),
    /// The line above a list.
    List(Option<usize>),
}

pub fn find_addend_groups(operands: &[Operand]) -> Vec<AddendGroup> {
    let mut homes: BTreeMap<(TextId, GroupLocation), Vec<&Operand>> = BTreeMap::new();
    for operand in operands.iter().filter(|operand| operand.quantity.is_some()) {
        let fact = &operand.fact;
        homes
            .entry((
                fact.span.text_id,
                GroupLocation::Line(fact.span.line, fact.sentence_index),
            ))
            .or_default()
            .push(operand);
        let home = match &fact.cell {
            Some(cell) if cell.is_in_total_row => continue,
            Some(cell) => GroupLocation::Column(cell.table_first_line, cell.column),
            // Sentences that follow each other are no list.
            None if operand.is_in_sentence => continue,
            None => GroupLocation::List(fact.parent_line),
        };
        homes
            .entry((fact.span.text_id, home))
            .or_default()
            .push(operand);
    }
    let mut groups = Vec::new();
    for ((_, home), mut members) in homes {
        members.sort_by_key(|member| (member.fact.span.line, member.fact.span.range.start));
        for mut alike in by_measure(members) {
            let alike_count = alike.len();
            match home {
                GroupLocation::Line(..) => {
                    // The two ends of a change are not added up, and nor is a total with its own parts.
                    alike.retain(|member| {
                        member.fact.change_end.is_none()
                            && !(member.is_in_claim && member.is_computed && member.is_sum())
                    });
                    let sum: f64 = alike.iter().map(|member| member.number()).sum();
                    alike.retain(|member| sum != 2.0 * member.number() || alike_count <= 2);
                    with_runs(
                        &alike,
                        if alike.iter().all(|member| member.fact.cell.is_some()) {
                            0.6
                        } else {
                            1.0
                        },
                        &mut groups,
                    );
                }
                GroupLocation::Column(..) => with_runs(&alike, 1.0, &mut groups),
                GroupLocation::List(parent) => {
                    // Each item of a list adds its last amount or its first, and an item that is a total adds nothing.
                    alike.retain(|member| !member.fact.near_cues.has(Cue::Total));
                    let items: Vec<&[&Operand]> = alike
                        .chunk_by(|a, b| a.fact.span.line == b.fact.span.line)
                        .collect();
                    let reach = if parent.is_some() { 3 } else { 1 };
                    for list in
                        items.chunk_by(|a, b| b[0].fact.span.line - a[0].fact.span.line <= reach)
                    {
                        let first = groups.len();
                        with_runs(
                            &list
                                .iter()
                                .map(|item| item[item.len() - 1])
                                .collect::<Vec<_>>(),
                            0.8,
                            &mut groups,
                        );
                        with_runs(
                            &list.iter().map(|item| item[0]).collect::<Vec<_>>(),
                            0.7,
                            &mut groups,
                        );
                        for group in &mut groups[first..] {
                            group.is_picked_from_mixed_lines =
                                list.iter().any(|item| item.len() > 1);
                        }
                    }
                }
            }
        }
    }
    groups
}

/// The members that can be added up together. One with no unit goes with each kind.
fn by_measure(members: Vec<&Operand>) -> Vec<Vec<&Operand>> {
    let mut kinds: Vec<Vec<&Operand>> = Vec::new();
    for member in &members {
        let same = |other: &&Operand| other.measure() == member.measure();
        let like = |other: &&Operand| member.fact.is_same_kind_as(&other.fact);
        for kind in [
            members.iter().copied().filter(same).collect(),
            members.iter().copied().filter(like).collect(),
        ] {
            let kind: Vec<&Operand> = kind;
            let is_same = |other: &Vec<&Operand>| {
                other.len() == kind.len() && std::ptr::eq(other[0], kind[0])
            };
            let agree = kind
                .windows(2)
                .all(|pair| pair[0].fact.is_same_kind_as(&pair[1].fact));
            if kind.len() > 1 && agree && !kinds.iter().any(is_same) {
                kinds.push(kind);
            }
        }
        if kinds.len() > 3 || members.len() > 50 {
            break;
        }
    }
    kinds
}

fn with_runs(members: &[&Operand], weight: f64, groups: &mut Vec<AddendGroup>) {
    groups.extend(group(members, weight));
    if members.len() <= LONGEST_WITH_RUNS {
        for length in 2..members.len() {
            groups.extend(
                members
                    .windows(length)
                    .filter_map(|run| group(run, weight * RUN)),
            );
        }
    }
}

fn group(members: &[&Operand], weight: f64) -> Option<AddendGroup> {
    let [first, _, ..] = members else { return None };
    let unit = members
        .iter()
        .filter_map(|member| member.quantity)
        .find(|quantity| !quantity.measure.is_count());
    let unit = unit.or(first.quantity)?;
    let numbers = members.iter().map(|member| member.in_unit_of(&unit));
    let addends = if members.len() <= MAX_ADDENDS_SHOWN {
        let shown: Vec<String> = members
            .iter()
            .zip(numbers.clone())
            .map(|(member, n)| member.format_number(n))
            .collect();
        format!("({})", shown.join(" + "))
    } else {
        format!("({} + … + {})", first.to_text(), members.last()?.to_text())
    };
    // The geometric mean, so that one member that the claim is not about counts against the whole.
    let mean =
        (members.iter().map(|member| member.weight.ln()).sum::<f64>() / members.len() as f64).exp();
    let is_whole = weight > RUN;
    let sum = Operand {
        quantity: Some(Quantity {
            number: numbers.sum(),
            ..unit
        }),
        weight: mean * weight,
        is_in_claim: members.iter().all(|member| member.is_in_claim),
        is_computed: false,
        is_guessed_sum: !is_whole
            || !members
                .iter()
                .all(|member| member.fact.is_in_same_column(&first.fact)),
        addend_spans: Vec::new(),
        source_spans: members
            .iter()
            .take(2 * MAX_ADDENDS_SHOWN)
            .flat_map(|member| member.source_spans.iter().cloned())
            .collect(),
        addends_text: Some(addends),
        ..(*first).clone()
    };
    let listed = if members.len() <= 4 * MAX_ADDENDS_SHOWN {
        members
    } else {
        &[]
    };
    Some(AddendGroup {
        sum,
        member_count: members.len(),
        is_complete_set: is_whole,
        is_picked_from_mixed_lines: false,
        members: listed.iter().map(|member| (*member).clone()).collect(),
    })
}

/// The likeliest groups, each sum once.
pub fn keep_likeliest_groups(mut groups: Vec<AddendGroup>) -> Vec<AddendGroup> {
    groups.sort_by(|a, b| b.sum.weight.total_cmp(&a.sum.weight));
    let mut kept: Vec<AddendGroup> = Vec::new();
    for group in groups {
        let is_repeat = kept.iter().any(|other| {
            (other.sum.number(), other.member_count) == (group.sum.number(), group.member_count)
        });
        if !is_repeat && kept.len() < MOST_GROUPS {
            kept.push(group);
        }
    }
    kept
}
