//! Puts the shapes of a slide in the order in which a person reads them.
//!
//! The slide is cut at its empty stripes, first into bands from top to bottom and then into columns
//! from left to right, and each piece is cut again. Two things keep a figure with its caption. A
//! card, which is a group or a filled shape behind texts, is not cut until it stands alone. And
//! bands whose shapes line up are read column by column, unless they look like rows of a table.

use super::geometry::{Bounds, Span};
use crate::source::readers::block::Block;

/// The cutting takes more than linear time, so a slide with more shapes is only sorted.
const MAX_SHAPES: usize = 500;
const MAX_CUTS: usize = 24;
/// Text boxes are larger than their text and often overlap, so this share of each side is ignored.
const MARGIN_SHARE: f64 = 0.2;
/// This is a quarter of an inch, in the units of a slide.
const MAX_MARGIN: f64 = 228_600.0;
/// Cards side by side are about as wide as each other, and a label and its text are not.
const MAX_CARD_WIDTH_RATIO: f64 = 1.8;
const MAX_FIGURE_CHARS: usize = 16;

/// A shape with no blocks may be a card.
pub struct Shape {
    pub bounds: Bounds,
    pub blocks: Vec<Block>,
}

type Shapes<'a> = Vec<&'a Shape>;

#[derive(Clone, Copy)]
enum Axis {
    X,
    Y,
}

pub fn reading_order(shapes: &[Shape]) -> Shapes<'_> {
    let (mut texts, mut cards): (Shapes, Shapes) =
        shapes.iter().partition(|shape| shape.has_text());
    if texts.len() > MAX_SHAPES {
        return sorted(texts);
    }
    // A shape behind a single text holds nothing together.
    cards.retain(|card| {
        let boxes = texts.iter().map(|text| text.bounds);
        let on_card = boxes.filter(|text| card.bounds.contains_middle_of(*text));
        on_card.count() > 1
    });
    texts.extend(cards.into_iter().take(MAX_SHAPES));
    arrange(texts, MAX_CUTS)
}

/// Cuts the shapes into pieces, and puts each piece in order in the same way.
fn arrange(mut shapes: Shapes, cuts_left: usize) -> Shapes {
    if shapes.len() < 2 || cuts_left == 0 {
        return sorted(shapes);
    }
    let bands = split(&shapes, Axis::Y);
    let mut pieces = if bands.len() > 1 {
        regroup(bands)
    } else {
        split(&shapes, Axis::X)
    };
    if pieces.len() == 1 {
        let Some(card) = largest_card(&shapes) else {
            return sorted(shapes);
        };
        shapes.remove(card);
        pieces = vec![shapes];
    }
    pieces
        .into_iter()
        .flat_map(|piece| arrange(piece, cuts_left - 1))
        .collect()
}

fn sorted(mut shapes: Shapes) -> Shapes {
    shapes.sort_by(|one, other| {
        let (one, other) = (one.bounds, other.bounds);
        one.y
            .start
            .total_cmp(&other.y.start)
            .then(one.x.start.total_cmp(&other.x.start))
    });
    shapes
}

fn largest_card(shapes: &[&Shape]) -> Option<usize> {
    let cards = shapes
        .iter()
        .enumerate()
        .filter(|(_, shape)| !shape.has_text());
    let largest =
        cards.max_by(|(_, one), (_, other)| one.bounds.area().total_cmp(&other.bounds.area()));
    largest.map(|(index, _)| index)
}

/// Cuts the shapes apart wherever none of them covers the axis.
fn split<'a>(shapes: &[&'a Shape], axis: Axis) -> Vec<Shapes<'a>> {
    let mut shapes = shapes.to_vec();
    shapes.sort_by(|one, other| one.core(axis).start.total_cmp(&other.core(axis).start));
    let mut pieces: Vec<Shapes> = Vec::new();
    let mut end = f64::NEG_INFINITY;
    for shape in shapes {
        let span = shape.core(axis);
        match pieces.last_mut() {
            Some(piece) if span.start <= end => piece.push(shape),
            _ => pieces.push(vec![shape]),
        }
        end = end.max(span.end);
    }
    pieces
}

/// Replaces each run of bands that is to be read by columns with those columns.
fn regroup(bands: Vec<Shapes>) -> Vec<Shapes> {
    let mut pieces = Vec::new();
    for run in bands.chunk_by(|upper, lower| lines_up(upper, lower)) {
        let columns = split(&run.concat(), Axis::X);
        if run.len() > 1 && columns.len() > 1 && !is_table(run, &columns) {
            pieces.extend(columns);
        } else {
            pieces.extend_from_slice(run);
        }
    }
    pieces
}

/// Whether two bands of texts stand in the same columns.
fn lines_up(upper: &[&Shape], lower: &[&Shape]) -> bool {
    let both = [upper, lower].concat();
    let count = |shapes| split(shapes, Axis::X).len();
    let (upper_count, lower_count) = (count(upper), count(lower));
    both.iter().all(|shape| shape.has_text())
        && upper_count.min(lower_count) > 1
        && count(&both) == upper_count.max(lower_count)
}

/// A table has a label beside the figures of each row, where cards have a band of only figures.
fn is_table(bands: &[Shapes], columns: &[Shapes]) -> bool {
    let has_figure = |band: &Shapes| band.iter().any(|shape| shape.is_figure());
    let has_label = |band: &Shapes| band.iter().any(|shape| !shape.is_figure());
    let mixed_count = bands
        .iter()
        .filter(|band| has_figure(band) && has_label(band))
        .count();
    if mixed_count * 2 > bands.len() {
        return true;
    }
    if !bands.iter().all(has_label) {
        return false;
    }
    let widths = columns.iter().filter_map(|column| {
        let spans = column.iter().map(|shape| shape.bounds.x);
        spans.reduce(Span::union).map(Span::length)
    });
    let narrowest = widths.clone().fold(f64::INFINITY, f64::min);
    widths.fold(0.0, f64::max) > narrowest * MAX_CARD_WIDTH_RATIO
}

impl Shape {
    fn has_text(&self) -> bool {
        !self.blocks.is_empty()
    }

    /// Returns the shape's extent on an axis, without its margins.
    fn core(&self, axis: Axis) -> Span {
        let span = match axis {
            Axis::X => self.bounds.x,
            Axis::Y => self.bounds.y,
        };
        let margin = (span.length() * MARGIN_SHARE).min(MAX_MARGIN);
        Span {
            start: span.start + margin,
            end: span.end - margin,
        }
    }

    /// Whether the shape holds one short text that starts with a number, as `$4.2M` does.
    fn is_figure(&self) -> bool {
        let [Block::Paragraph(text)] = self.blocks.as_slice() else {
            return false;
        };
        let first = text.chars().find(|c| c.is_alphanumeric());
        text.chars().count() <= MAX_FIGURE_CHARS && first.is_some_and(|c| c.is_ascii_digit())
    }
}
