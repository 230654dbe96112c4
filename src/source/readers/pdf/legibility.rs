//! Tells a page of text from a scan, and from a page whose fonts do not name their letters.

use super::canvas::Drawing;
use super::words::UNKNOWN;

/// A picture that covers this share of a page may be a scan of it.
const MIN_SCAN_SHARE: f64 = 0.5;
/// A picture that covers less of a page than this is a logo or an ornament.
const MIN_PICTURE_SHARE: f64 = 0.1;
/// A page with this many curved shapes may have text that was turned into outlines.
const MIN_OUTLINES: usize = 150;
/// A stamp, such as a scanner's name or a date of receipt, has no more letters than this.
const MAX_STAMP_LETTERS: usize = 80;
/// A page's number has no more letters than "Page 10 of 12".
const MAX_PAGE_NUMBER_LETTERS: usize = 12;
/// When this share of a page's letters is unknown, the rest cannot be trusted either.
const MIN_GARBLED_SHARE: f64 = 0.3;
/// Fewer unknown letters than this, away from any figure, are ornaments.
const MIN_LOST_LETTERS: usize = 3;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Legibility {
    Text,
    /// The page has nothing but perhaps its number.
    Blank,
    /// The page has no text, and a picture that is too small to be a scan of a page.
    SmallPicture,
    Scanned,
    PartlyGarbled,
    Garbled,
}

impl Legibility {
    pub fn of(drawing: &Drawing) -> Self {
        let letters = drawing
            .glyphs
            .iter()
            .filter(|glyph| glyph.letter != ' ')
            .count();
        let picture_share = drawing.picture_area / drawing.page.area();
        let may_be_scan = picture_share >= MIN_SCAN_SHARE || drawing.outline_count >= MIN_OUTLINES;
        if may_be_scan && letters <= MAX_STAMP_LETTERS && !drawing.has_recognized_text {
            return Self::Scanned;
        }

        let lost = lost_letter_count(drawing);
        let is_mostly_lost = lost as f64 >= letters as f64 * MIN_GARBLED_SHARE;
        if (lost >= MIN_LOST_LETTERS && is_mostly_lost)
            || (letters == 0 && (drawing.has_broken_font || drawing.blank_count > 0))
        {
            return Self::Garbled;
        }
        if lost >= MIN_LOST_LETTERS
            || drawing.has_broken_font
            || drawing.blank_count > letters
            || drawing.has_outlined_letters
            || has_lost_digit(drawing)
        {
            return Self::PartlyGarbled;
        }

        let has_marks = drawing.picture_area > 0.0 || drawing.outline_count > 0;
        let is_page_number = letters <= MAX_PAGE_NUMBER_LETTERS && !drawing.has_recognized_text;
        if (letters == 0 && has_marks) || (is_page_number && picture_share >= MIN_PICTURE_SHARE) {
            Self::SmallPicture
        } else if letters == 0 {
            Self::Blank
        } else {
            Self::Text
        }
    }
}

/// Counts the unknown letters that are part of a word. One that stands before a word is a bullet.
fn lost_letter_count(drawing: &Drawing) -> usize {
    let pairs = drawing.glyphs.windows(2);
    let lost = pairs.filter(|pair| {
        pair[1].letter == UNKNOWN
            && pair[0].letter != ' '
            && pair[0].origin.distance(pair[1].origin) < pair[0].width + pair[0].size / 2.0
    });
    lost.count()
}

fn has_lost_digit(drawing: &Drawing) -> bool {
    drawing.glyphs.windows(2).any(|pair| {
        let is_in_figure = (pair[0].letter == UNKNOWN && pair[1].letter.is_ascii_digit())
            || (pair[1].letter == UNKNOWN && pair[0].letter.is_ascii_digit());
        is_in_figure
            && pair[0].origin.distance(pair[1].origin) < pair[0].width + pair[0].size / 10.0
    })
}
