//! Finds the sets of figures that a total or an average may be over: those of one sentence or row,
//! of one column, and of one list.

use std::collections::BTreeMap;

use super::operands::Operand;
use crate::evidence::reading::{Cue, Quantity, TextId};

/// A formula spells out up to this many addends.
pub const MAX_ADDENDS_SHOWN: usize = 8;
/// A sum points to the source lines of up to this many members.
const MAX_MEMBERS_LOCATED: usize = 16;
/// A larger group keeps its sum, but not its members.
const MAX_MEMBERS_KEPT: usize = 32;
/// A pool keeps this many of the heaviest groups.
const MAX_GROUPS: usize = 40;

/// The weight of adding up a set, by where its members stand.
const COLUMN_WEIGHT: f64 = 1.0;
const SENTENCE_WEIGHT: f64 = 1.0;
const ROW_WEIGHT: f64 = 0.6;
const LAST_OF_EACH_ITEM_WEIGHT: f64 = 0.8;
const FIRST_OF_EACH_ITEM_WEIGHT: f64 = 0.7;

/// In a set of up to this many figures, each run of neighbours is a group too, such as January to
/// March out of six months.
const MAX_MEMBERS_WITH_RUNS: usize = 8;
/// A run has this share of its set's weight.
const RUN_FACTOR: f64 = 0.35;

/// Figures whose sizes differ by more than this factor are not things of one kind.
const MAX_SIZE_RATIO: f64 = 30.0;

/// Figures that may be added up, with their sum.
pub struct AddendGroup {
    pub sum: Operand,
    pub member_count: usize,
    /// Empty for a group that is too long to list.
    pub members: Vec<Operand>,
    /// Whether the group is a whole column, list or sentence, and not just a run out of one.
    pub is_complete_set: bool,
    /// Whether the members were picked from list items that have other amounts too.
    pub is_picked_from_mixed_lines: bool,
}

impl AddendGroup {
    /// Whether the members are a column, or are near enough in size to be things of one kind.
    pub fn has_comparable_members(&self) -> bool {
        if !self.sum.is_guessed_sum {
            return true;
        }
        let sizes = self
            .members
            .iter()
            .map(|member| member.number().abs())
            .filter(|size| *size > 0.0);
        let largest = sizes.clone().fold(0.0, f64::max);
        let smallest = sizes.fold(f64::INFINITY, f64::min);
        largest <= MAX_SIZE_RATIO * smallest
    }

    /// Whether a writer might go on to calculate with the sum without stating it, as in
    /// `251 / (251 + 120 + 41)`.
    pub fn may_be_operand(&self) -> bool {
        !self.sum.is_guessed_sum
            || (self.is_complete_set && self.member_count > 2 && !self.sum.is_in_claim)
    }
}

/// A place in a text whose figures belong together.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum GroupLocation {
    /// A sentence, or a row of a table.
    Sentence { line: usize, sentence_index: usize },
    Column {
        table_first_line: usize,
        column: usize,
    },
    /// The lines that stand under one line, or under none.
    List { parent_line: Option<usize> },
}

#[derive(Clone, Copy, PartialEq)]
enum Extent {
    CompleteSet,
    Run,
}

/// Returns every group that can be made of `operands`.
pub fn find_addend_groups(operands: &[Operand]) -> Vec<AddendGroup> {
    let mut groups = Vec::new();
    for ((_, location), mut figures) in sort_into_locations(operands) {
        figures.sort_by_key(|figure| (figure.fact.span.line, figure.fact.span.range.start));
        for members in split_by_unit(&figures) {
            match location {
                GroupLocation::Sentence { .. } => add_sentence_groups(&mut groups, members),
                GroupLocation::Column { .. } => add_with_runs(&mut groups, &members, COLUMN_WEIGHT),
                GroupLocation::List { parent_line } => {
                    add_list_groups(&mut groups, members, parent_line);
                }
            }
        }
    }
    groups
}

/// Returns the heaviest groups, with each sum only once.
pub fn keep_likeliest_groups(mut groups: Vec<AddendGroup>) -> Vec<AddendGroup> {
    groups.sort_by(|a, b| b.sum.weight.total_cmp(&a.sum.weight));
    let mut kept: Vec<AddendGroup> = Vec::new();
    for group in groups {
        if kept.len() == MAX_GROUPS {
            break;
        }
        let is_repeat = kept.iter().any(|other| {
            other.sum.number() == group.sum.number() && other.member_count == group.member_count
        });
        if !is_repeat {
            kept.push(group);
        }
    }
    kept
}

/// Files each amount under its sentence, and also under its column or its list.
fn sort_into_locations(operands: &[Operand]) -> BTreeMap<(TextId, GroupLocation), Vec<&Operand>> {
    let mut locations: BTreeMap<_, Vec<&Operand>> = BTreeMap::new();
    for operand in operands.iter().filter(|operand| operand.quantity.is_some()) {
        let fact = &operand.fact;
        let mut add_to = |location: GroupLocation| {
            let key = (fact.span.text_id, location);
            locations.entry(key).or_default().push(operand);
        };

        add_to(GroupLocation::Sentence {
            line: fact.span.line,
            sentence_index: fact.sentence_index,
        });
        match &fact.cell {
            Some(cell) if cell.is_in_total_row => {}
            Some(cell) => add_to(GroupLocation::Column {
                table_first_line: cell.table_first_line,
                column: cell.column,
            }),
            // Sentences that follow each other are no list.
            None if operand.is_in_sentence => {}
            None => add_to(GroupLocation::List {
                parent_line: fact.parent_line,
            }),
        }
    }
    locations
}

/// Returns the sets of `figures` that can be added up. A figure with no unit may go with each
/// kind: "$5, $7, 9" gives both $5 + $7 and $5 + $7 + 9.
fn split_by_unit<'a>(figures: &[&'a Operand]) -> Vec<Vec<&'a Operand>> {
    /// The search stops once it has this many sets.
    const ENOUGH_SETS: usize = 4;
    /// Among more figures than this, only the kind of the first one is tried.
    const MAX_FIGURES: usize = 50;

    let mut sets: Vec<Vec<&Operand>> = Vec::new();
    for figure in figures {
        let mut same_measure = figures.to_vec();
        same_measure.retain(|other| other.measure() == figure.measure());
        let mut same_kind = figures.to_vec();
        same_kind.retain(|other| figure.fact.is_same_kind_as(&other.fact));

        for set in [same_measure, same_kind] {
            let can_be_added = set.len() > 1
                && set
                    .windows(2)
                    .all(|pair| pair[0].fact.is_same_kind_as(&pair[1].fact));
            let is_this_set =
                |other: &Vec<&Operand>| other.len() == set.len() && other[0].is_same_as(set[0]);
            if can_be_added && !sets.iter().any(is_this_set) {
                sets.push(set);
            }
        }
        if sets.len() >= ENOUGH_SETS || figures.len() > MAX_FIGURES {
            break;
        }
    }
    sets
}

/// Adds the groups of one sentence or row. The ends of a change, as in "from 20 to 50", are left
/// out, and so is a total that stands beside its parts, as 32 does in "12 and 20, 32 in all".
fn add_sentence_groups(groups: &mut Vec<AddendGroup>, mut members: Vec<&Operand>) {
    let may_include_total = members.len() > 2;
    members.retain(|member| {
        let is_own_total = member.is_in_claim && member.is_computed && member.is_sum();
        member.fact.change_end.is_none() && !is_own_total
    });
    if may_include_total {
        // A total is half of the sum of itself and its parts.
        let sum: f64 = members.iter().map(|member| member.number()).sum();
        members.retain(|member| sum != 2.0 * member.number());
    }

    let is_row = members.iter().all(|member| member.fact.cell.is_some());
    let weight = if is_row { ROW_WEIGHT } else { SENTENCE_WEIGHT };
    add_with_runs(groups, &members, weight);
}

/// Adds the groups of the lists under `parent_line`. Each item gives its last amount or its first:
/// "desks: 2 for $300" and "chairs: 4 for $200" add up to $500, or to 6. A total gives nothing.
fn add_list_groups(
    groups: &mut Vec<AddendGroup>,
    mut members: Vec<&Operand>,
    parent_line: Option<usize>,
) {
    /// Items under one line may be this many lines apart. Other items must follow each other.
    const MAX_LINES_APART: usize = 3;

    members.retain(|member| !member.fact.near_cues.has(Cue::Total));
    let items: Vec<&[&Operand]> = members
        .chunk_by(|a, b| a.fact.span.line == b.fact.span.line)
        .collect();
    let max_gap = if parent_line.is_some() {
        MAX_LINES_APART
    } else {
        1
    };

    for list in items.chunk_by(|a, b| b[0].fact.span.line - a[0].fact.span.line <= max_gap) {
        let last_amounts: Vec<&Operand> = list.iter().map(|item| item[item.len() - 1]).collect();
        let first_amounts: Vec<&Operand> = list.iter().map(|item| item[0]).collect();
        let first_new = groups.len();
        add_with_runs(groups, &last_amounts, LAST_OF_EACH_ITEM_WEIGHT);
        add_with_runs(groups, &first_amounts, FIRST_OF_EACH_ITEM_WEIGHT);

        let has_mixed_lines = list.iter().any(|item| item.len() > 1);
        for group in &mut groups[first_new..] {
            group.is_picked_from_mixed_lines = has_mixed_lines;
        }
    }
}

/// Adds the group of all `members`, and of each run of neighbours: a+b+c, then a+b and b+c.
fn add_with_runs(groups: &mut Vec<AddendGroup>, members: &[&Operand], weight: f64) {
    if let Some(group) = make_group(members, weight, Extent::CompleteSet) {
        groups.push(group);
    }
    if members.len() > MAX_MEMBERS_WITH_RUNS {
        return;
    }
    for length in 2..members.len() {
        let runs = members.windows(length);
        groups.extend(runs.filter_map(|run| make_group(run, weight * RUN_FACTOR, Extent::Run)));
    }
}

/// Returns None for fewer than two members.
fn make_group(members: &[&Operand], weight: f64, extent: Extent) -> Option<AddendGroup> {
    let [first, _, ..] = members else { return None };
    // The sum takes the unit of the first member that is more than a count.
    let unit = members
        .iter()
        .filter_map(|member| member.quantity)
        .find(|quantity| !quantity.measure.is_count())
        .or(first.quantity)?;
    let number = members.iter().map(|member| member.in_unit_of(&unit)).sum();

    let is_complete_set = extent == Extent::CompleteSet;
    let is_whole_column = is_complete_set
        && members
            .iter()
            .all(|member| member.fact.is_in_same_column(&first.fact));
    let source_spans = members
        .iter()
        .take(MAX_MEMBERS_LOCATED)
        .flat_map(|member| member.source_spans.iter().cloned())
        .collect();
    let sum = Operand {
        quantity: Some(Quantity { number, ..unit }),
        weight: mean_weight(members) * weight,
        source_spans,
        is_in_claim: members.iter().all(|member| member.is_in_claim),
        is_computed: false,
        addend_spans: Vec::new(),
        addends_text: Some(format_addends(members, &unit)),
        is_guessed_sum: !is_whole_column,
        ..(*first).clone()
    };

    let kept_members = if members.len() <= MAX_MEMBERS_KEPT {
        members.iter().copied().cloned().collect()
    } else {
        Vec::new()
    };
    Some(AddendGroup {
        sum,
        member_count: members.len(),
        members: kept_members,
        is_complete_set,
        is_picked_from_mixed_lines: false,
    })
}

/// Returns the geometric mean, so that one member that the claim is not about counts against the
/// whole group: 1 and 0.04 give 0.2.
fn mean_weight(members: &[&Operand]) -> f64 {
    let log_sum: f64 = members.iter().map(|member| member.weight.ln()).sum();
    (log_sum / members.len() as f64).exp()
}

/// Writes `(12 + 20 + 7)`, or `(12 + … + 7)` for a long group.
fn format_addends(members: &[&Operand], unit: &Quantity) -> String {
    if let [first, .., last] = members
        && members.len() > MAX_ADDENDS_SHOWN
    {
        return format!("({} + … + {})", first.to_text(), last.to_text());
    }
    let texts: Vec<String> = members
        .iter()
        .map(|member| member.format_as(member.in_unit_of(unit)))
        .collect();
    format!("({})", texts.join(" + "))
}
