//! Joins the letters that are drawn one after the other, and that touch, into pieces of words.
//!
//! A piece is the unit that the later steps move about. Letters are never sorted one by one, so
//! two texts that overlap do not get shuffled together.

use std::collections::BTreeMap;

use foldhash::HashMap;
use hayro_interpret::kurbo::{Affine, Point, Vec2};

use super::canvas::Glyph;
use super::layout::Table;
use super::lines;

/// Letters that are closer than this touch.
pub const MAX_TOUCHING_GAP_EMS: f64 = 0.1;
/// Directions that differ by less than this many degrees count as one.
const DEGREES_PER_STEP: f64 = 10.0;
const STEPS_PER_TURN: i32 = 36;
/// A letter that is drawn again within this distance is made bold or given a shadow.
const MAX_OVERPRINT_SHIFT_EMS: f64 = 0.12;
/// This many dots or underscores in a row lead the eye or leave room for writing.
const MIN_LEADER_LETTERS: usize = 5;

/// A part of a word, or a whole ruled table, in the frame in which its text runs from left to right.
#[derive(Default)]
pub struct Piece {
    pub text: String,
    pub left: f64,
    pub right: f64,
    pub baseline: f64,
    pub size: f64,
    /// Pieces that are drawn later have higher numbers.
    pub order: usize,
    /// Whether the file draws a space next.
    pub has_space_after: bool,
    /// The direction of writing, in steps from that of most of the page.
    pub turn: i32,
    /// The middle of the piece in the frame of most of the page.
    pub middle: Point,
    pub table: Option<Box<Table>>,
}

impl Piece {
    pub fn is_at_right_angle(&self) -> bool {
        self.turn % (STEPS_PER_TURN / 4) == 0
    }
}

/// Returns the pieces, and the rotation that makes most of them run from left to right.
pub fn from_glyphs(mut glyphs: Vec<Glyph>) -> (Vec<Piece>, Affine) {
    remove_leaders(&mut glyphs);
    let mut by_step: BTreeMap<i32, Vec<Glyph>> = BTreeMap::new();
    for run in glyphs.chunk_by(|one, next| one.direction == next.direction) {
        let step = (run[0].direction.atan2().to_degrees() / DEGREES_PER_STEP).round() as i32;
        let group = by_step.entry(step.rem_euclid(STEPS_PER_TURN)).or_default();
        group.extend_from_slice(run);
    }
    let Some((&main_step, main)) = by_step.iter().max_by_key(|(_, group)| group.len()) else {
        return (Vec::new(), Affine::IDENTITY);
    };
    let main_frame = frame_of(main);

    let mut all = Vec::new();
    for (step, mut group) in by_step {
        let frame = frame_of(&group);
        if frame != Affine::IDENTITY {
            for glyph in &mut group {
                glyph.origin = frame * glyph.origin;
            }
        }
        let mut pieces = join(&group);
        if lines::any_overlap(&pieces) {
            remove_overprints(&mut group);
            pieces = join(&group);
        }
        let to_main_frame = main_frame * frame.inverse();
        for piece in &mut pieces {
            let (x, y) = (
                piece.left.midpoint(piece.right),
                piece.baseline - piece.size * 0.35,
            );
            piece.middle = to_main_frame * Point::new(x, y);
            piece.turn = (step - main_step).rem_euclid(STEPS_PER_TURN);
        }
        all.append(&mut pieces);
    }
    (all, main_frame)
}

/// Returns the rotation that levels the glyphs. It also straightens a scan that is askew.
fn frame_of(glyphs: &[Glyph]) -> Affine {
    let sum = glyphs
        .iter()
        .fold(Vec2::ZERO, |sum, glyph| sum + glyph.direction);
    let Vec2 { x, y } = sum.normalize();
    Affine::new([x, -y, y, x, 0.0, 0.0])
}

fn join(glyphs: &[Glyph]) -> Vec<Piece> {
    let mut pieces: Vec<Piece> = Vec::new();
    let mut previous_width = 0.0;
    for glyph in glyphs {
        let Point { x, y } = glyph.origin;
        match pieces.last_mut() {
            Some(piece) if glyph.letter == ' ' => {
                let is_next = (x - piece.right).abs() < piece.size;
                piece.has_space_after |= is_next && (y - piece.baseline).abs() < piece.size / 2.0;
            }
            None if glyph.letter == ' ' => {}
            Some(piece) if continues(piece, previous_width, glyph) => {
                piece.text.push(glyph.letter);
                piece.right = piece.right.max(x + glyph.width);
            }
            _ => pieces.push(Piece {
                text: glyph.letter.to_string(),
                left: x,
                right: x + glyph.width,
                baseline: y,
                size: glyph.size,
                order: pieces.len(),
                ..Piece::default()
            }),
        }
        previous_width = glyph.width;
    }
    pieces
}

fn continues(piece: &Piece, last_width: f64, glyph: &Glyph) -> bool {
    let gap = glyph.origin.x - piece.right;
    let tolerance = piece.size * MAX_TOUCHING_GAP_EMS;
    !piece.has_space_after
        && gap < tolerance
        && gap >= -last_width * 0.6 - 0.01
        && (glyph.origin.y - piece.baseline).abs() < tolerance
        && (glyph.size - piece.size).abs() < tolerance
}

fn remove_leaders(glyphs: &mut [Glyph]) {
    let is_leader = |glyph: &Glyph| matches!(glyph.letter, '.' | '_' | '·' | '…' | '‥' | '․');
    let mut start = 0;
    while let Some(offset) = glyphs[start..].iter().position(is_leader) {
        start += offset;
        let first = glyphs[start];
        let run = glyphs[start..].iter().take_while(|glyph| {
            let is_level = first.direction.cross(glyph.origin - first.origin).abs() < 1.0;
            glyph.letter == ' ' || (glyph.letter == first.letter && is_level)
        });
        let end = start + run.count();
        let run = &mut glyphs[start..end.max(start + 1)];
        start += run.len();
        if run.iter().filter(|glyph| is_leader(glyph)).count() >= MIN_LEADER_LETTERS {
            run.iter_mut().for_each(|glyph| glyph.letter = ' ');
        }
    }
}

fn remove_overprints(glyphs: &mut Vec<Glyph>) {
    let mut drawn: HashMap<(char, i32, i32), Point> = HashMap::default();
    glyphs.retain(|glyph| {
        let shift = glyph.size * MAX_OVERPRINT_SHIFT_EMS;
        let square_of = |place: f64| (place / (2.0 * shift)).floor() as i32;
        let Point { x, y } = glyph.origin;
        let corners = [
            (-shift, -shift),
            (-shift, shift),
            (shift, -shift),
            (shift, shift),
        ];
        let is_overprint = corners.iter().any(|(right, down)| {
            let key = (glyph.letter, square_of(x + right), square_of(y + down));
            drawn.get(&key).is_some_and(|other| {
                (other.x - x).abs() < shift.min(glyph.width / 2.0) && (other.y - y).abs() < shift
            })
        });
        if !is_overprint {
            drawn.insert((glyph.letter, square_of(x), square_of(y)), glyph.origin);
        }
        !is_overprint
    });
}
