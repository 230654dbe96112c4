//! Decides whether a claim is about a rival of its value.
//!
//! A rival that *leads* puts the value in doubt. One that also *refutes* the claim makes it wrong.

use std::ops::Range;

use super::{BestMatch, CLOSE_LEAD_MARGIN, LEAD_MARGIN, ScoredFact, ValueBinding};
use crate::evidence::reading::{ChangeEnd, Cue, Exactness, Fact, FactKind, Term, WeightedTerms};

/// A rival must fit at least this well to lead.
const MIN_RIVAL_FIT: f32 = 0.55;
/// A rival whose label has this much of the value's own clause leads, if no equal has any of it.
const MIN_OWN_CLAUSE_OVERLAP: f32 = 1.0;
/// A heading's words weigh little, so this lead is enough where nothing else tells two values apart.
const HEADING_LEAD_MARGIN: f32 = 0.25;

/// To refute a claim, a rival must fit this much better than any equal.
const MIN_REFUTING_LEAD: f32 = 0.7;
/// Outside a table, the rival must also fit this well, and this many times as well as any equal.
const MIN_REFUTING_FIT: f32 = 2.0;
const MIN_REFUTING_FIT_RATIO: f32 = 2.5;
/// A claim names a row, a column or a clause if it has this share of its words.
const MIN_NAMED_FRACTION: f32 = 0.7;

impl ValueBinding {
    /// Returns the value that the claim's words point to instead of its own, if there is one.
    pub fn leading_rival(&self) -> Option<&ScoredFact> {
        let leading = self.rivals.iter().find(|rival| match &self.best_match {
            Some(best_match) => self.outranks(rival, best_match),
            None => rival.fit >= MIN_RIVAL_FIT,
        });
        leading.or(self.swapped_with.as_ref())
    }

    /// Whether the claim is about `rival`, and not about the value that equals its own.
    fn outranks(&self, rival: &ScoredFact, best_match: &BestMatch) -> bool {
        let found = &best_match.fact;
        let best_fit = self.best_fit();
        let is_on_same_line = found.is_on_same_line(&rival.fact);
        let rival_is = |end: ChangeEnd| is_on_same_line && rival.fact.change_end == Some(end);

        // Where the source says "from 20 to 50", the claim "it is now 20" is about the 50.
        if found.change_end == Some(ChangeEnd::Old)
            && rival_is(ChangeEnd::New)
            && self.speaks_of(ChangeEnd::New)
            && best_match.fit >= best_fit
        {
            return true;
        }
        // The 20 is outdated, so only a claim about the old value can be about it.
        let is_outdated = rival_is(ChangeEnd::Old) && !self.speaks_of(ChangeEnd::Old);
        if is_outdated
            || rival.fit < MIN_RIVAL_FIT
            || !could_be_confused(found, &rival.fact)
            || shares_words_of(found, &rival.fact)
        {
            return false;
        }

        let margin = if is_on_same_line || found.is_in_same_table(&rival.fact) {
            CLOSE_LEAD_MARGIN
        } else if differ_only_in_heading(found, &rival.fact) {
            HEADING_LEAD_MARGIN
        } else {
            LEAD_MARGIN
        };
        rival.fit - best_fit >= margin || self.own_clause_fits_only(&rival.fact)
    }

    /// Whether the claim gives its value as this end of a change, with a word like "from" or "now".
    fn speaks_of(&self, end: ChangeEnd) -> bool {
        self.claim_terms.contains(Term::from_hashable(end))
    }

    /// Whether the value's own clause fits `rival` and no equal. An equal may still have a good
    /// fit, from the words of the sentence before.
    fn own_clause_fits_only(&self, rival: &Fact) -> bool {
        let fits_an_equal = self
            .equals
            .iter()
            .any(|equal| self.wording.label_terms.overlap(&equal.fact.terms) > 0.0);
        !fits_an_equal
            && self.wording.label_terms.overlap(&rival.label_terms) >= MIN_OWN_CLAUSE_OVERLAP
    }

    /// Whether the claim is so plainly about `rival` that the sources refute its value, `claimed`.
    pub fn is_refuted_by(&self, claimed: &Fact, rival: &ScoredFact) -> bool {
        self.is_only_rival(rival)
            && rival.fact.is_firm()
            && can_be_refuted(claimed)
            && self.names_rival(rival)
            && self.is_same_sort_of_figure(claimed, &rival.fact)
            && self.leads_clearly(rival)
            && !self.may_be_multiple_of(claimed, &rival.fact)
    }

    /// A claim that says more than the source does, such as "per day" or "in total", may be about
    /// another figure than `rival`.
    pub(super) fn is_same_sort_of_figure(&self, claimed: &Fact, rival: &Fact) -> bool {
        let says_no_more =
            self.wording.label_terms.fraction_found_in(&rival.terms) >= MIN_NAMED_FRACTION;
        let is_same_operation = !claimed.is_described_as_computed()
            || rival.is_described_as_computed()
            || (claimed.cell.is_none() && self.has_only_operations_of(claimed, rival));

        let agree_on = |cue: Cue| claimed.near_cues.has(cue) == rival.near_cues.has(cue);
        let is_same_rate = agree_on(Cue::Per) && agree_on(Cue::Monthly) && agree_on(Cue::Yearly);
        // A table's heading need not call a share a share.
        let is_same_share = agree_on(Cue::Share) || rival.cell.is_some();
        says_no_more && is_same_operation && is_same_rate && is_same_share
    }

    /// Whether each rival with another value fits clearly worse.
    fn is_only_rival(&self, rival: &ScoredFact) -> bool {
        self.rivals
            .iter()
            .filter(|other| other.fact.literal != rival.fact.literal)
            .all(|other| other.fit < rival.fit - CLOSE_LEAD_MARGIN)
    }

    /// Whether the claim names the rival's row and column, or its clause.
    fn names_rival(&self, rival: &ScoredFact) -> bool {
        let is_named = |name: &WeightedTerms| {
            name.total_weight() > 0.0
                && name.fraction_found_in(&self.wording.terms) >= MIN_NAMED_FRACTION
        };
        let Some(cell) = &rival.fact.cell else {
            return is_named(&rival.fact.label_terms) && rival.fit >= MIN_REFUTING_FIT;
        };
        is_named(&cell.row_terms)
            && (is_named(&cell.column_terms)
                || is_named(&self.without_found_column(&cell.column_terms)))
    }

    /// Returns the words that tell a column from the one in which the value was found. So "Q3"
    /// names the column 2025Q3, if the value came from 2025Q2.
    fn without_found_column(&self, column_terms: &WeightedTerms) -> WeightedTerms {
        let found_cell = self
            .best_match
            .as_ref()
            .and_then(|found| found.fact.cell.as_ref());
        column_terms
            .iter()
            .filter(|(term, _)| !found_cell.is_some_and(|cell| cell.column_terms.contains(*term)))
            .collect()
    }

    /// Outside a table the lead must be larger, since a later line may correct an earlier one.
    fn leads_clearly(&self, rival: &ScoredFact) -> bool {
        let best_fit = self.best_fit();
        rival.fit - best_fit >= MIN_REFUTING_LEAD
            && (rival.fact.cell.is_some() || rival.fit >= MIN_REFUTING_FIT_RATIO * best_fit)
    }

    /// Whether `claimed` is in no source and is a whole multiple of `rival`. $48 is more likely two
    /// seats at $24 than a mistake for $24.
    fn may_be_multiple_of(&self, claimed: &Fact, rival: &Fact) -> bool {
        let (Some(quantity), Some(rival_quantity)) = (claimed.quantity, rival.quantity) else {
            return false;
        };
        let times = quantity.number / rival_quantity.in_unit_of(&quantity);
        self.best_match.is_none() && times > 1.0 && times.fract() == 0.0
    }
}

/// An estimate such as "about 500", a piece of advice and a version are never surely wrong.
pub fn can_be_refuted(claimed: &Fact) -> bool {
    let is_exact = claimed
        .quantity
        .is_none_or(|quantity| quantity.exactness == Exactness::Exact);
    is_exact && !claimed.sentence_cues.has(Cue::Advice) && claimed.kind != FactKind::Version
}

/// Whether two values of the sources are so alike that a writer could take one for the other.
fn could_be_confused(found: &Fact, rival: &Fact) -> bool {
    const SIMILAR_SIZE_RATIOS: Range<f64> = 0.02..50.0;

    // The columns of one row may be of quite different things, such as 440 orders and $74,500.
    if let (Some(a), Some(b)) = (found.quantity, rival.quantity)
        && !SIMILAR_SIZE_RATIOS.contains(&(a.number / b.number).abs())
        && found.is_on_same_line(rival)
        && found.period == rival.period
    {
        return false;
    }
    // A bare number of another file is no rival for a price.
    if is_money(found) && !is_money(rival) && found.span.text_id != rival.span.text_id {
        return false;
    }
    // The order A-103 does not bear out an amount of 103, so the amounts of its table are rivals.
    let is_part_of_name = found.kind == FactKind::Identifier && found.is_in_same_table(rival);
    found.is_same_kind_as(rival) || found.looks_like_version() || is_part_of_name
}

/// Whether two values have the same words under different headings, as the prices of two plans do.
fn differ_only_in_heading(a: &Fact, b: &Fact) -> bool {
    let terms =
        |fact: &Fact| -> Vec<Term> { fact.label_terms.iter().map(|(term, _)| term).collect() };
    a.span.text_id == b.span.text_id
        && a.parent_line
            .zip(b.parent_line)
            .is_some_and(|(a, b)| a != b)
        && terms(a) == terms(b)
}

fn is_money(fact: &Fact) -> bool {
    fact.quantity
        .is_some_and(|quantity| quantity.measure.is_money())
}

/// Whether the words around `rival` are about `found` too, so that their fit proves nothing.
fn shares_words_of(found: &Fact, rival: &Fact) -> bool {
    let is_on_same_line = found.is_on_same_line(rival);
    // A remark in a row is about all that the row names.
    if is_on_same_line && found.is_in_remark() && !found.is_in_same_column(rival) {
        return true;
    }
    if rival.cell.is_some() {
        return false;
    }

    // A file's title is about the whole file, and a stamp such as "[09:14]" about its whole line.
    let is_in_title = rival.span.line == 1;
    if rival.quantity.is_none() {
        let is_stamp = is_on_same_line && rival.span.range.start <= 1;
        return is_in_title || is_stamp;
    }
    is_in_title
        && !is_on_same_line
        && found.span.text_id == rival.span.text_id
        && found.terms.overlap(&rival.label_terms) > 0.0
}
