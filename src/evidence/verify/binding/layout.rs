//! Finds what the layout of a source says, and no single line of it does: the caption of a figure
//! that stands alone, and the dash that a table has for "none".

use std::rc::Rc;

use super::wording::without;
use crate::evidence::reading::{
    Fact, FactKind, ParsedLine, ParsedText, Period, Quantity, TextCache, TextSpan,
};

/// A longer line is no caption.
const MAX_CAPTION_WORDS: usize = 6;
/// One figure beside one short line may be a page's number. It takes this many to make cards.
const MIN_CARDS: usize = 2;
/// A run of cards is followed for this many lines to each side.
const MAX_RUN_LINES: usize = 24;
const DASHES: [&str; 4] = ["-", "–", "—", "―"];

/// The two lines of a card, as a slide has them: "4.1%" above "Customer churn".
#[derive(Clone, Copy, PartialEq)]
enum CardPart {
    Figure,
    Caption,
}

/// Returns the figure of `line` with the words of its caption, if the line is part of a card.
pub fn captioned_figure(line: &ParsedLine, texts: &TextCache) -> Option<Rc<Fact>> {
    if card_part(line) != Some(CardPart::Figure) {
        return None;
    }
    let text = texts.get(line.text_id)?;
    let above = alternating_lines(text, line.number, -1)?;
    let below = alternating_lines(text, line.number, 1)?;

    // The line that the run starts with tells on which side the captions are. If a line is left
    // over, they could be on either.
    let line_count = above.len() + 1 + below.len();
    if !line_count.is_multiple_of(2) || line_count < 2 * MIN_CARDS {
        return None;
    }
    let starts_with_figure = above.len().is_multiple_of(2);
    let caption = if starts_with_figure {
        below.first()?
    } else {
        above.first()?
    };

    let figure = line.facts.first()?;
    Some(Rc::new(Fact {
        terms: figure.terms.iter().chain(caption.terms.iter()).collect(),
        label_terms: caption.terms.clone(),
        near_cues: figure.near_cues.union(caption.cues),
        ..Fact::clone(figure)
    }))
}

/// Returns the captions and figures that take turns on one side of the figure on line `start`,
/// nearest first. Returns None if there are too many to follow.
fn alternating_lines(text: &ParsedText, start: usize, step: isize) -> Option<Vec<Rc<ParsedLine>>> {
    let mut lines = Vec::new();
    let mut number = start;
    for expected in [CardPart::Caption, CardPart::Figure].into_iter().cycle() {
        number = number.saturating_add_signed(step);
        if text
            .source
            .line(number)
            .is_some_and(|line| line.trim().is_empty())
        {
            number = number.saturating_add_signed(step);
        }
        if text.source.line(number).is_none() {
            break;
        }
        let line = text.line(number);
        if card_part(&line) != Some(expected) {
            break;
        }
        if lines.len() == MAX_RUN_LINES {
            return None;
        }
        lines.push(line);
    }
    Some(lines)
}

fn card_part(line: &ParsedLine) -> Option<CardPart> {
    if !line.cells.is_empty() || line.is_header {
        return None;
    }
    let text = line.text.trim_matches([' ', '*']);
    if let [figure] = &line.facts[..]
        && figure.kind == FactKind::Amount
        && figure.literal == text
    {
        return Some(CardPart::Figure);
    }
    let is_caption = text.starts_with(char::is_alphanumeric)
        && !text.ends_with('.')
        && text.split_whitespace().count() <= MAX_CAPTION_WORDS
        && line.facts.iter().all(|fact| fact.kind.is_label());
    if is_caption {
        Some(CardPart::Caption)
    } else {
        None
    }
}

/// Returns a zero for each dash in the row of `found`, if that is the figure of one period. A claim
/// may give that figure to a period that has none.
pub fn dashes_beside(found: &Fact, texts: &TextCache) -> Vec<Rc<Fact>> {
    let (Some(cell), Some(quantity)) = (&found.cell, found.quantity) else {
        return Vec::new();
    };
    if found.period == Period::default() {
        return Vec::new();
    }
    let Some(text) = texts.get(found.span.text_id) else {
        return Vec::new();
    };
    let Some(table) = text.table_at(found.span.line) else {
        return Vec::new();
    };

    let row = text.line(found.span.line);
    let mut dashes = Vec::new();
    for (column, (range, heading)) in row.cells.iter().zip(&table.header.columns).enumerate() {
        let literal = row.text.get(range.clone()).unwrap_or_default().trim();
        if !DASHES.contains(&literal) {
            continue;
        }
        let in_column = |terms| {
            let others = without(terms, &cell.column_terms);
            others.iter().chain(heading.terms.iter()).collect()
        };
        let mut dash_cell = cell.clone();
        dash_cell.column = column;
        dash_cell.column_terms = heading.terms.clone();
        dashes.push(Rc::new(Fact {
            span: TextSpan {
                range: range.clone(),
                ..found.span.clone()
            },
            literal: literal.to_owned(),
            values: Vec::new(),
            match_keys: Vec::new(),
            quantity: Some(Quantity {
                number: 0.0,
                ..quantity
            }),
            is_scaled_by_heading: false,
            terms: in_column(&found.terms),
            label_terms: in_column(&found.label_terms),
            period: Period::default(),
            cell: Some(dash_cell),
            ..found.clone()
        }));
    }
    dashes
}
