//! Binding: a value that is in the sources must also belong to what the claim says it belongs to.
//!
//! Each value of a claim has the source values that equal it, and *rivals*: values of its kind that differ.
//! If the claim's words fit a rival clearly better than any equal, the value was taken from the wrong place.

use std::rc::Rc;

use super::matching::{Match, Matcher};
use super::reading::{Age, Cue, Fact, Kind, Line, Term, Terms};
use super::scope::{Scope, affinity};

/// How much better a rival must fit: in the table that the value came from, and anywhere else.
const MARGIN_IN_TABLE: f32 = 0.35;
const MARGIN: f32 = 0.5;
/// A rival must fit at least this well.
const LEAST_FIT: f32 = 0.55;
/// A rival that has this much of the value's own clause leads, if no equal has any of it.
const OWN_FIT: f32 = 1.0;
/// A value that fits less than this has nothing to do with the claim.
const UNRELATED: f32 = 0.12;
const SAME_SIZE: f64 = 6.0;
/// Only the first values of a long claim are tested for having changed places.
const MOST_SWAPPED: usize = 12;
/// The share of a row's or a clause's words that a claim must have, to be surely about it.
const NAMED: f32 = 0.7;

/// A value of the sources, with how well the claim's words fit it.
#[derive(Clone)]
pub struct Candidate {
    pub fact: Rc<Fact>,
    pub fit: f32,
}

pub struct Binding {
    /// The words of the claim that speak of this value.
    pub asked: Terms,
    /// Of those, the words of its own clause.
    label: Terms,
    /// The equal value that fits best.
    pub equal: Option<(Candidate, Match)>,
    /// Whether that one shares no word with the claim, though both are in one language.
    pub unrelated: bool,
    /// Best first.
    rivals: Vec<Candidate>,
    equals: Vec<Candidate>,
    /// The source of another value of the claim, if the two have changed places.
    swapped: Option<Candidate>,
}

/// The bindings of the values of `claim`, in order.
pub fn bind(claim: &Line, scope: &Scope) -> Vec<Binding> {
    let mut bindings: Vec<Binding> = claim.facts.iter().map(|fact| Binding::new(fact, claim, scope)).collect();
    for index in 0..bindings.len() {
        let mut rivals = std::mem::take(&mut bindings[index].rivals);
        let others = || bindings.iter().enumerate().filter(|(other, _)| *other != index);
        rivals.retain(|rival| {
            !others().any(|(other, binding)| binding.has_taken(rival, &claim.facts[other], &bindings[index]))
        });
        bindings[index].rivals = rivals;
    }
    for first in 0..bindings.len().min(MOST_SWAPPED) {
        for second in first + 1..bindings.len().min(MOST_SWAPPED) {
            if let Some((for_first, for_second)) = swap(&bindings[first], &bindings[second]) {
                bindings[first].swapped = Some(for_first);
                bindings[second].swapped = Some(for_second);
            }
        }
    }
    bindings
}

/// What each of two values should be, if the words of both fit better in the other's place.
fn swap(first: &Binding, second: &Binding) -> Option<(Candidate, Candidate)> {
    let (a, b) = (&first.equal.as_ref()?.0.fact, &second.equal.as_ref()?.0.fact);
    let are_neighbours = a.is_on_line_of(b) || a.is_in_column_of(b);
    if !are_neighbours || !a.is_like(b) || a.written == b.written {
        return None;
    }
    let for_first = Candidate { fit: affinity(&first.asked, b), fact: b.clone() };
    let for_second = Candidate { fit: affinity(&second.asked, a), fact: a.clone() };
    let gains = [for_first.fit - first.fit(), for_second.fit - second.fit()];
    if gains.iter().all(|gain| *gain >= 0.0) && gains.iter().sum::<f32>() >= MARGIN {
        Some((for_first, for_second))
    } else {
        None
    }
}

impl Binding {
    fn new(claimed: &Fact, claim: &Line, scope: &Scope) -> Self {
        let asked = scope.by_rarity(&claimed.terms);
        let mut binding = Self {
            asked,
            label: claimed.label.clone(),
            equal: None,
            unrelated: false,
            rivals: Vec::new(),
            equals: Vec::new(),
            swapped: None,
        };
        let matcher = Matcher::new(claimed, claim, scope);
        let names_a_time = claimed.quantity.is_none() || claimed.is_dotted();
        let context = scope.context.iter().filter(|_| names_a_time);
        // A period or a name may be anywhere in a cited file.
        let is_label = matches!(claimed.kind, Kind::Period(_) | Kind::Version)
            || claimed.values.iter().any(|value| value.is_version());
        let is_label = is_label && !claimed.written.contains(['@', '/']) && !claimed.written.contains('-');
        let context = context.chain(scope.nearby.iter().filter(|_| is_label && scope.whole_page));
        let others = scope.given.iter().chain(context).map(|line| (line, false));
        for (line, may_rival) in scope.lines.iter().map(|line| (line, true)).chain(others) {
            for fact in &line.facts {
                let how = matcher.test(fact, line);
                if how.is_none() && !(may_rival && could_be_meant(claimed, fact)) {
                    continue;
                }
                let candidate = Candidate { fit: affinity(&binding.asked, fact), fact: fact.clone() };
                // A small change needs a word of the claim itself, and so does a bare number among very many lines.
                let needs_a_word = claimed.is_a_small_change() || scope.sampled && how == Some(Match::NoUnit);
                let is_by_chance = needs_a_word && claim.terms.overlap(&fact.label) == 0.0;
                let is_unrelated =
                    may_rival && (candidate.fit < UNRELATED || is_by_chance) && claim.is_korean() == line.is_korean();
                match how {
                    Some(how) if how.is_loose() && is_unrelated && !scope.cited => binding.rivals.push(candidate),
                    Some(how) => binding.add_equal(candidate, how, is_unrelated),
                    None => binding.rivals.push(candidate),
                }
            }
        }
        // A claim that cites one row of a table may be about another.
        let cited_cell = binding.equal.as_ref().map(|(equal, _)| equal.fact.clone());
        for line in &scope.nearby {
            for fact in &line.facts {
                let in_column = cited_cell.as_ref().is_some_and(|cell| cell.is_in_column_of(fact));
                if in_column && claimed.is_like(fact) && matcher.test(fact, line).is_none() {
                    binding.rivals.push(Candidate { fit: affinity(&binding.asked, fact), fact: fact.clone() });
                }
            }
        }
        binding.rivals.sort_by(|a, b| b.fit.total_cmp(&a.fit));
        binding.rivals.truncate(8);
        binding
    }

    fn add_equal(&mut self, candidate: Candidate, how: Match, is_unrelated: bool) {
        let rank = |fit: f32, how: Match| fit - if how >= Match::Rounded { 0.5 } else { 0.01 * how as u8 as f32 };
        if self.equal.as_ref().is_none_or(|(best, way)| rank(candidate.fit, how) > rank(best.fit, *way)) {
            (self.equal, self.unrelated) = (Some((candidate.clone(), how)), is_unrelated);
        }
        self.equals.push(candidate);
    }

    pub fn is_swapped(&self) -> bool {
        self.swapped.is_some()
    }

    pub fn fit(&self) -> f32 {
        self.equals.iter().map(|equal| equal.fit).fold(0.0, f32::max)
    }

    /// Whether this value of the claim, `own`, accounts for a rival of `other`. It does not if the two would
    /// both fit better in each other's place.
    fn has_taken(&self, rival: &Candidate, own: &Fact, other: &Binding) -> bool {
        let Some(same) = self.equals.iter().find(|equal| Rc::ptr_eq(&equal.fact, &rival.fact)) else { return false };
        if !own.is_like(&rival.fact) || own.cell.is_some() && same.fit < self.fit() {
            return false;
        }
        let Some((others, _)) = &other.equal else { return true };
        affinity(&self.asked, &others.fact) < self.fit() + MARGIN_IN_TABLE
    }

    /// The value that the claim's words point to instead, if there is one.
    pub fn rival(&self) -> Option<&Candidate> {
        let leading = self.rivals.iter().find(|rival| match &self.equal {
            Some((equal, _)) => self.outranks(rival, equal),
            None => rival.fit >= LEAST_FIT,
        });
        leading.or(self.swapped.as_ref())
    }

    /// Whether the claim is about `rival`, and not about the value that equals its own.
    fn outranks(&self, rival: &Candidate, equal: &Candidate) -> bool {
        let (own, other, fit) = (&equal.fact, &rival.fact, self.fit());
        let on_line = own.is_on_line_of(other);
        let is_replaced = on_line && (own.age, other.age) == (Some(Age::Old), Some(Age::New));
        if is_replaced && self.asked.has(Term::of(Age::New)) && equal.fit >= fit {
            return true;
        }
        let is_outdated = on_line && other.age == Some(Age::Old) && !self.asked.has(Term::of(Age::Old));
        if is_outdated || rival.fit < LEAST_FIT || !are_alike(own, other) || shares_its_words(own, other) {
            return false;
        }
        let margin = if own.is_in_table_of(other) || on_line { MARGIN_IN_TABLE } else { MARGIN };
        // The sentence before may fit the value, while the claim's own words fit only the rival.
        let is_own_fit = self.equals.iter().any(|equal| self.label.overlap(&equal.fact.terms) > 0.0);
        rival.fit - fit >= margin || !is_own_fit && self.label.overlap(&other.label) >= OWN_FIT
    }

    /// Whether the claim is so plainly about `rival` that the sources refute it.
    pub fn is_sure(&self, claimed: &Fact, rival: &Candidate) -> bool {
        let mut others = self.rivals.iter().filter(|other| other.fact.written != rival.fact.written);
        let is_alone = others.all(|other| other.fit < rival.fit - MARGIN_IN_TABLE);
        let is_exact = claimed.quantity.is_none_or(|quantity| quantity.bound == Default::default());
        if !is_alone || !is_exact || claimed.far.has(Cue::Advice) || claimed.kind == Kind::Version {
            return false;
        }
        let is_named = |name: &Terms| name.sum() > 0.0 && name.share_in(&claimed.terms) >= NAMED;
        // A claim that says more than the source does, such as "per day", may be about another figure.
        let says_no_more = claimed.label.share_in(&rival.fact.terms) >= NAMED;
        let same_operation = !claimed.sounds_computed() || rival.fact.sounds_computed();
        let same_rate = [Cue::Per, Cue::Monthly, Cue::Yearly, Cue::Share].into_iter().all(|cue| {
            claimed.near.has(cue) == rival.fact.near.has(cue) || cue == Cue::Share && rival.fact.cell.is_some()
        });
        let is_about = match &rival.fact.cell {
            Some(cell) => {
                // "Q3" names the column 2025Q3, if the value came from 2025Q2.
                let found = self.equal.as_ref().and_then(|(equal, _)| equal.fact.cell.as_ref());
                let is_shared = |term: Term| found.is_some_and(|found| found.column_terms.has(term));
                let telling: Terms = cell.column_terms.iter().filter(|(term, _)| !is_shared(*term)).collect();
                is_named(&cell.row_terms) && (is_named(&cell.column_terms) || is_named(&telling))
            }
            None => is_named(&rival.fact.label) && rival.fit >= 2.0,
        };
        // Twice a price is more likely two of it than a slip, and a later line may have corrected an earlier one.
        let times = claimed.quantity.zip(rival.fact.quantity).map(|(own, other)| own.number / other.in_unit_of(&own));
        let is_multiple = self.equal.is_none() && times.is_some_and(|times| times > 1.0 && times.fract() == 0.0);
        let leads = rival.fit - self.fit() >= 0.7 && (rival.fact.cell.is_some() || rival.fit >= 2.5 * self.fit());
        is_about && says_no_more && same_operation && same_rate && leads && !is_multiple
    }
}

/// Whether two values of the sources are of one kind, so that a writer could take one for the other.
fn are_alike(own: &Fact, other: &Fact) -> bool {
    // The columns of one row may be of quite different things.
    let sizes = own.quantity.zip(other.quantity).map(|(own, other)| (own.number / other.number).abs());
    let is_other_size = sizes.is_some_and(|size| !(0.02..50.0).contains(&size));
    if is_other_size && own.is_on_line_of(other) && own.period == other.period {
        return false;
    }
    // A bare number of another file is no rival for a price.
    let is_money = |fact: &Fact| fact.quantity.is_some_and(|quantity| quantity.measure.is_money());
    if is_money(own) && !is_money(other) && own.spot.text != other.spot.text {
        return false;
    }
    // The 103 that a claim gives as an amount is not held by the order A-103.
    let is_part_of_a_name = own.kind == Kind::Name && own.is_in_table_of(other);
    own.is_like(other) || own.is_dotted() || is_part_of_a_name
}

/// Whether the words around `other` are about `own` too: a row's remark, a message's stamp or a file's title.
fn shares_its_words(own: &Fact, other: &Fact) -> bool {
    let on_line = own.is_on_line_of(other);
    if on_line && own.is_in_remark() && !own.is_in_column_of(other) {
        return true;
    }
    if other.cell.is_some() {
        return false;
    }
    let is_in_title = other.spot.line == 1;
    if other.quantity.is_none() {
        return is_in_title || on_line && other.spot.range.start <= 1;
    }
    is_in_title && !on_line && own.spot.text == other.spot.text && own.terms.overlap(&other.label) > 0.0
}

/// Whether `other` is a value that could stand in the place of `claimed`. Outside a table, a number of a very
/// different size is of a different thing.
fn could_be_meant(claimed: &Fact, other: &Fact) -> bool {
    let sizes = claimed.quantity.zip(other.quantity).map(|(own, other)| (own.number / other.in_unit_of(&own)).abs());
    let is_near = sizes.is_none_or(|size| (1.0 / SAME_SIZE..SAME_SIZE).contains(&size));
    let is_stated = other.is_firm() || other.is_dotted() && claimed.is_dotted();
    is_stated && claimed.is_like(other) && (is_near || other.cell.is_some())
}

/// Whether `rival` is near enough to a value that no source has to be offered as what was meant.
pub fn is_near(claimed: &Fact, rival: &Fact) -> bool {
    let sizes = claimed.quantity.zip(rival.quantity).map(|(own, other)| (own.number / other.in_unit_of(&own)).abs());
    sizes.is_none_or(|size| (0.5..=2.0).contains(&size)) && (!claimed.sounds_computed() || rival.sounds_computed())
}
