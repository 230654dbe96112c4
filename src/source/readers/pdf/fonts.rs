//! Asks a font what its glyphs mean and how large they are.

use hayro_interpret::font::{self, GlyphRun};
use hayro_interpret::kurbo::Affine;

use super::words::UNKNOWN;

pub const UNITS_PER_EM: f64 = 1000.0;

/// Returns the letter as it is read, or [`UNKNOWN`] if its code says nothing.
pub fn plain_letter(letter: char) -> char {
    match letter {
        ' '..='~' => letter,
        '\t' | '\n' | '\r' | '\u{a0}' | '\u{2000}'..='\u{200a}' | '\u{202f}' | '\u{3000}' => ' ',
        // A soft hyphen that is drawn is seen.
        '\u{ad}' | '\u{2010}' | '\u{2011}' => '-',
        '\0'..='\u{9f}' | '\u{e000}'..='\u{f8ff}' | '\u{fffd}'..='\u{ffff}' | '\u{f0000}'.. => {
            UNKNOWN
        }
        _ => letter,
    }
}

pub fn is_blank(glyph: &font::Glyph) -> bool {
    matches!(glyph, font::Glyph::Outline(glyph) if glyph.outline().is_empty())
}

pub fn advance_of(glyph: &font::Glyph) -> f64 {
    let advance = match glyph {
        font::Glyph::Outline(glyph) => glyph.advance_width(),
        font::Glyph::Type3(glyph) => glyph.advance_width(),
    };
    advance.map_or(0.0, f64::from)
}

/// Whether the library may have stretched the glyphs of a substitute font to their widths, so
/// that their transforms do not give the scale of the text.
pub fn is_stretched(run: &GlyphRun) -> bool {
    let shape_of = |transform: Affine| {
        let [a, b, c, d, ..] = transform.as_coeffs();
        (a * a + b * b) / (c * c + d * d)
    };
    match run.glyphs() {
        [] => false,
        [only] => match &**only {
            font::Glyph::Outline(glyph) => {
                shape_of(only.transform()) != 1.0 && glyph.font_data().is_none()
            }
            font::Glyph::Type3(_) => false,
        },
        [first, rest @ ..] => {
            let shape = shape_of(first.transform());
            rest.iter()
                .any(|glyph| shape_of(glyph.transform()) != shape)
        }
    }
}

/// A Type 3 font may have any scale. Letters are about half an em wide, which gives it away.
pub fn em_correction(run: &GlyphRun) -> f64 {
    let glyphs = run.glyphs();
    if !matches!(
        glyphs.first().map(|glyph| &**glyph),
        Some(font::Glyph::Type3(_))
    ) {
        return 1.0;
    }
    let total: f64 = glyphs.iter().map(|glyph| advance_of(glyph).abs()).sum();
    let mean_ems = total / glyphs.len() as f64 / UNITS_PER_EM;
    if mean_ems == 0.0 || (0.1..2.0).contains(&mean_ems) {
        1.0
    } else {
        mean_ems * 2.0
    }
}
