//! Measures shapes, and finds the small curved ones that stand for text.
//!
//! Browsers draw the bullets of a list as dots. Hancom draws the digits of some fonts as outlines,
//! which cannot be read, so that a line seems whole although its figures are missing.

use hayro_interpret::kurbo::{BezPath, PathEl, Point, Rect, Shape};

use super::canvas::Glyph;

/// Only this many shapes of each kind are looked at, which bounds the time.
const MAX_SHAPES: usize = 200;
const MAX_DOT_SIZE: f64 = 6.5;
const MAX_LETTER_HEIGHT: f64 = 20.0;
const MIN_LETTER_STROKES: usize = 6;
/// One shape beside a word may be an icon.
const MIN_OUTLINED_LETTERS: usize = 2;

#[derive(Default)]
pub struct SmallShapes {
    dots: Vec<Rect>,
    letters: Vec<Rect>,
}

impl SmallShapes {
    pub fn add(&mut self, bounds: Rect, stroke_count: usize) {
        let (width, height) = (bounds.width(), bounds.height());
        let is_dot = (2.0..MAX_DOT_SIZE).contains(&width) && (width - height).abs() < 0.1;
        let is_narrow = (4.0..MAX_LETTER_HEIGHT).contains(&height) && width < height * 0.9;
        if is_dot && self.dots.len() < MAX_SHAPES {
            self.dots.push(bounds);
        } else if is_narrow && stroke_count >= MIN_LETTER_STROKES && self.letters.len() < MAX_SHAPES
        {
            self.letters.push(bounds);
        }
    }

    /// Whether shapes of the size of a letter stand on a line of text, right beside its letters.
    pub fn are_letters_among(&self, glyphs: &[Glyph]) -> bool {
        let is_in_text = |shape: &&Rect| {
            glyphs.iter().any(|glyph| {
                let Point { x, y } = glyph.origin;
                (shape.y1 - y).abs() < glyph.size * 0.25
                    && (0.5..1.15).contains(&(shape.height() / glyph.size))
                    && (-glyph.size * 0.2..glyph.size * 0.7)
                        .contains(&(x - shape.x1).max(shape.x0 - x - glyph.width))
            })
        };
        self.letters
            .iter()
            .filter(is_in_text)
            .nth(MIN_OUTLINED_LETTERS - 1)
            .is_some()
    }

    /// Adds a bullet for each dot that stands just before the first word of a line.
    pub fn add_bullets(&self, glyphs: &mut Vec<Glyph>) {
        for dot in &self.dots {
            let is_near = |glyph: &&Glyph| {
                (0.15..0.55).contains(&((glyph.origin.y - dot.center().y) / glyph.size))
                    && (glyph.origin.x - dot.x1).abs() < glyph.size * 1.5
            };
            let near = glyphs.iter().filter(is_near);
            if let Some(&first) = near.min_by(|one, other| one.origin.x.total_cmp(&other.origin.x))
                && first.letter.is_alphabetic()
                && first.origin.x - dot.x1 > first.size * 0.25
            {
                let origin = Point::new(dot.x0, first.origin.y);
                glyphs.push(Glyph {
                    letter: '•',
                    origin,
                    width: dot.width(),
                    ..first
                });
            }
        }
    }
}

pub fn is_curve(element: &PathEl) -> bool {
    matches!(element, PathEl::QuadTo(..) | PathEl::CurveTo(..))
}

pub fn bounds_of(shape: &[PathEl]) -> Rect {
    if matches!(shape.first(), Some(PathEl::MoveTo(_))) {
        shape.bounding_box()
    } else {
        Rect::ZERO
    }
}

pub fn is_rectangle(path: &BezPath) -> bool {
    let elements = path.elements();
    let area = bounds_of(elements).area();
    elements.len() <= 7 && area > 0.0 && (path.area().abs() / area - 1.0).abs() < 0.001
}
