//! Goes through a claim's source lines, and sorts their values into the equals and the rivals of
//! one value of the claim.

use std::rc::Rc;

use super::abbreviations::{Abbreviation, find_abbreviations};
use super::layout;
use super::wording::Wording;
use super::{BestMatch, ScoredFact, ValueBinding, size_ratio};
use crate::evidence::claims::scope::EvidenceScope;
use crate::evidence::reading::{Fact, FactKind, ParsedLine, TextCache};
use crate::evidence::verify::matching::{MatchKind, ValueMatcher};

/// A binding keeps this many of the rivals that fit best.
const MAX_RIVALS: usize = 8;
/// A value that fits less than this has nothing to do with the claim.
const MIN_RELATED_FIT: f32 = 0.12;

/// The sources of a claim, with what all its values need to know of them.
pub(super) struct ClaimSources<'a> {
    scope: &'a EvidenceScope,
    texts: &'a TextCache,
    abbreviations: Vec<Abbreviation>,
    /// For each line of the scope that is the figure of a card, that figure with its caption.
    captioned_figures: Vec<Option<Rc<Fact>>>,
}

impl<'a> ClaimSources<'a> {
    pub(super) fn new(claim: &ParsedLine, scope: &'a EvidenceScope, texts: &'a TextCache) -> Self {
        let lines = scope.lines.iter();
        Self {
            scope,
            texts,
            abbreviations: find_abbreviations(claim, scope),
            captioned_figures: lines
                .map(|line| layout::captioned_figure(line, texts))
                .collect(),
        }
    }
}

impl ValueBinding {
    /// Finds the equals and the rivals of `claimed`, which is a fact of `claim`.
    pub(super) fn collect(claimed: &Fact, claim: &ParsedLine, sources: &ClaimSources) -> Self {
        let scope = sources.scope;
        let wording = Wording::new(claimed, claim, scope, &sources.abbreviations);
        let mut collector = Collector {
            claimed,
            claim,
            scope,
            matcher: ValueMatcher::new(claimed, claim, scope),
            binding: Self {
                claim_terms: scope.weight_by_rarity(&wording.terms),
                wording,
                best_match: None,
                equals: Vec::new(),
                rivals: Vec::new(),
                swapped_with: None,
            },
        };

        for (line, figure) in scope.lines.iter().zip(&sources.captioned_figures) {
            collector.add_equals_and_rivals(line, figure.as_ref());
        }
        collector.add_equals(&scope.request_lines);
        // A heading may hold a date or a name, but no amount.
        if claimed.quantity.is_none() || claimed.looks_like_version() {
            collector.add_equals(&scope.heading_lines);
        }
        // For a row of the summary, a period or a name may be anywhere in a cited file.
        if scope.is_whole_page && is_period_or_plain_name(claimed) {
            collector.add_equals(&scope.nearby_lines);
        }
        collector.add_rivals_from_uncited_rows();
        collector.add_rivals_from_dashes(sources.texts);

        let mut binding = collector.binding;
        binding.rivals.sort_by(|a, b| b.fit.total_cmp(&a.fit));
        binding.rivals.truncate(MAX_RIVALS);
        binding
    }

    fn add_equal(&mut self, equal: ScoredFact, how: MatchKind, is_unrelated: bool) {
        let is_best = self
            .best_match
            .as_ref()
            .is_none_or(|best| match_rank(equal.fit, how) > match_rank(best.fit, best.how));
        if is_best {
            self.best_match = Some(BestMatch {
                fact: equal.fact.clone(),
                fit: equal.fit,
                how,
                is_unrelated,
            });
        }
        self.equals.push(equal);
    }
}

/// A binding that is being filled in.
struct Collector<'a> {
    claimed: &'a Fact,
    claim: &'a ParsedLine,
    scope: &'a EvidenceScope,
    matcher: ValueMatcher<'a>,
    binding: ValueBinding,
}

impl Collector<'_> {
    /// Reads one of the lines that the claim is checked against. `captioned` stands in for the
    /// line's only figure, if that has a caption.
    fn add_equals_and_rivals(&mut self, line: &ParsedLine, captioned: Option<&Rc<Fact>>) {
        for fact in &line.facts {
            let fact = captioned.unwrap_or(fact);
            let Some(how) = self.matcher.match_fact(fact, line) else {
                if could_be_meant(
                    self.claimed,
                    fact,
                    fact.cell.is_some() || captioned.is_some(),
                ) {
                    self.binding.rivals.push(self.binding.score(fact));
                }
                continue;
            };

            let candidate = self.binding.score(fact);
            let is_unrelated = self.is_unrelated(&candidate, how, line);
            // An unrelated 4,080 does not bear out "about 4,100", though it rounds to that.
            if is_unrelated && how.is_loose() && !self.scope.is_cited {
                self.binding.rivals.push(candidate);
            } else {
                self.binding.add_equal(candidate, how, is_unrelated);
            }
        }
    }

    /// Reads lines that may bear the value out, but cannot contradict it.
    fn add_equals(&mut self, lines: &[Rc<ParsedLine>]) {
        for line in lines {
            for fact in &line.facts {
                if let Some(how) = self.matcher.match_fact(fact, line) {
                    let equal = self.binding.score(fact);
                    // These lines frame the whole work, so they are never unrelated to a claim.
                    self.binding.add_equal(equal, how, false);
                }
            }
        }
    }

    /// Adds the other cells of the best match's column, because a claim that cites one row of a
    /// table may be about another.
    fn add_rivals_from_uncited_rows(&mut self) {
        let Some(cited) = &self.binding.best_match else {
            return;
        };
        for line in &self.scope.nearby_lines {
            for fact in &line.facts {
                if cited.fact.is_in_same_column(fact)
                    && self.claimed.is_same_kind_as(fact)
                    && self.matcher.match_fact(fact, line).is_none()
                {
                    let rival = self.binding.score(fact);
                    self.binding.rivals.push(rival);
                }
            }
        }
    }

    /// Adds the dashes in the best match's row, because the claim may be about a period with none.
    fn add_rivals_from_dashes(&mut self, texts: &TextCache) {
        let Some(found) = &self.binding.best_match else {
            return;
        };
        for dash in layout::dashes_beside(&found.fact, texts) {
            let rival = self.binding.score(&dash);
            // A dash says little, so it counts only if the value's own clause names its column.
            if dash
                .cell
                .as_ref()
                .is_some_and(|cell| cell.column_terms.overlap(&self.claimed.label_terms) > 0.0)
            {
                self.binding.rivals.push(rival);
            }
        }
    }

    /// Whether `equal`, which stands on `line`, has nothing but its number in common with the
    /// claim. Two languages share no words anyway, so across them nothing is unrelated.
    fn is_unrelated(&self, equal: &ScoredFact, how: MatchKind, line: &ParsedLine) -> bool {
        // A small change such as "up 5" needs a word of the claim itself in its label. So does a
        // bare number among very many lines.
        let needs_shared_word =
            self.claimed.is_small_change() || (self.scope.is_sampled && how == MatchKind::NoUnit);
        let lacks_shared_word =
            needs_shared_word && self.claim.terms.overlap(&equal.fact.label_terms) == 0.0;
        (equal.fit < MIN_RELATED_FIT || lacks_shared_word)
            && self.claim.is_korean() == line.is_korean()
    }
}

/// Ranks an equal by its fit and by how it matches. An inexact match must fit half a word better
/// to win, and among the exact ones the kind of match only breaks ties.
fn match_rank(fit: f32, how: MatchKind) -> f32 {
    const INEXACT_PENALTY: f32 = 0.5;
    const TIE_BREAK_STEP: f32 = 0.01;

    if how >= MatchKind::Rounded {
        fit - INEXACT_PENALTY
    } else {
        fit - TIE_BREAK_STEP * f32::from(how as u8)
    }
}

/// Whether `fact` is a period, a version or a name, such as "Q3" or "v2.1". An address, a path and
/// a ticket such as "OPS-21" do not count.
fn is_period_or_plain_name(fact: &Fact) -> bool {
    let is_label = matches!(fact.kind, FactKind::Period(_) | FactKind::Version)
        || fact.values.iter().any(|value| value.is_identifier());
    is_label && !fact.literal.contains(['@', '/', '-'])
}

/// Whether `other` could stand in the place of `claimed`. Unless it `is_labelled`, as a cell is, a
/// number of a very different size is of a different thing: 12 is no rival of 500.
fn could_be_meant(claimed: &Fact, other: &Fact, is_labelled: bool) -> bool {
    const MAX_SIZE_RATIO: f64 = 6.0;

    let is_similar_size = size_ratio(claimed, other)
        .is_none_or(|ratio| (1.0 / MAX_SIZE_RATIO..MAX_SIZE_RATIO).contains(&ratio));
    let is_value = other.is_firm() || (other.looks_like_version() && claimed.looks_like_version());
    is_value && claimed.is_same_kind_as(other) && (is_similar_size || is_labelled)
}
