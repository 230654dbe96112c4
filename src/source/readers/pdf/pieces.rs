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
use super::words::is_hangul;

/// Letters that are closer than this touch.
pub const MAX_TOUCHING_GAP_EMS: f64 = 0.1;
const MAX_SCRIPT_SHIFT_EMS: f64 = 0.62;
/// Directions that differ by less than this many degrees count as one.
const DEGREES_PER_STEP: f64 = 10.0;
const STEPS_PER_TURN: i32 = 36;
/// A letter that is drawn again within this distance is made bold or given a shadow.
const MAX_OVERPRINT_SHIFT_EMS: f64 = 0.12;
/// This many dots or underscores in a row lead the eye or leave room for writing.
const MIN_LEADER_LETTERS: usize = 5;

/// A part of a word, or a whole ruled table, in the frame in which its text is level.
#[derive(Default)]
pub struct Piece {
    pub text: String,
    pub left: f64,
    pub right: f64,
    pub baseline: f64,
    pub size: f64,
    /// Pieces that are drawn later have higher numbers.
    pub order: usize,
    /// How far a superscript stands above `baseline`, which is that of its line.
    pub rise: f64,
    /// The number of spaces that the file draws next.
    pub spaces_after: usize,
    /// Whether the page draws the spaces between Korean words, and does not just leave gaps.
    pub draws_korean_spaces: bool,
    /// The direction of writing, in steps from that of most of the page.
    pub turn: i32,
    /// The middle of the piece in the frame of most of the page.
    pub middle: Point,
    pub table: Option<Box<Table>>,
}

impl Piece {
    pub fn has_space_after(&self) -> bool {
        self.spaces_after > 0
    }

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

    for (index, glyph) in glyphs.iter().enumerate() {
        let Point { x, y } = glyph.origin;
        match pieces.last_mut() {
            Some(piece) if glyph.letter == ' ' => {
                let is_next = piece.has_space_after() || (x - piece.right).abs() < piece.size * 0.7;
                if is_next && (y - piece.baseline).abs() < piece.size / 2.0 {
                    piece.spaces_after += 1;
                }
            }
            None if glyph.letter == ' ' => {}
            Some(piece) if continues(piece, &glyphs[index - 1], glyph) => {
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
    }
    pieces.retain(|piece| piece.text.len() < 2 || piece.text.contains(|letter| letter != '_'));
    attach_spaces(&mut pieces, glyphs);
    attach_scripts(&mut pieces);
    let draws_korean_spaces = draws_korean_spaces(&pieces);
    for piece in &mut pieces {
        piece.draws_korean_spaces = draws_korean_spaces;
    }
    pieces
}

/// Finds the spaces that are drawn out of turn, as when a line is drawn one font after the other.
fn attach_spaces(pieces: &mut [Piece], glyphs: &[Glyph]) {
    let key = |x: f64, y: f64| (y.round() as i32, (x * 10.0) as i32);
    let spaces = glyphs.iter().filter(|glyph| glyph.letter == ' ');
    let mut spaces: Vec<_> = spaces
        .map(|space| key(space.origin.x, space.origin.y))
        .collect();
    spaces.sort_unstable();
    for piece in pieces.iter_mut().filter(|piece| !piece.has_space_after()) {
        let first = key(piece.right - piece.size * 0.15, piece.baseline);
        let last = key(piece.right + piece.size * 0.3, piece.baseline);
        let next = spaces.get(spaces.partition_point(|space| *space < first));
        piece.spaces_after = usize::from(next.is_some_and(|space| *space <= last));
    }
}

fn draws_korean_spaces(pieces: &[Piece]) -> bool {
    let words = pieces
        .iter()
        .filter(|piece| piece.text.ends_with(is_hangul));
    words.clone().filter(|word| word.has_space_after()).count() * 8 > words.count()
}

/// Puts each superscript and subscript on the line of the text that is drawn right beside it.
fn attach_scripts(pieces: &mut [Piece]) {
    let attach = |script: &mut Piece, base: &Piece| {
        let rise = base.baseline - script.baseline;
        let is_smaller = (0.45..0.9).contains(&(script.size / base.size));
        let is_script =
            is_smaller || (base.rise != 0.0 && script.size == base.size && rise == base.rise);
        if is_script && script.rise == 0.0 && rise.abs() < base.size * MAX_SCRIPT_SHIFT_EMS {
            (script.baseline, script.rise) = (base.baseline, rise);
        }
    };
    for index in 1..pieces.len() {
        if let [before, piece] = &mut pieces[index - 1..=index]
            && (piece.left - before.right).abs() < before.size.max(piece.size) * 0.4
        {
            attach(piece, before);
            attach(before, piece);
        }
    }
}

fn continues(piece: &Piece, last: &Glyph, glyph: &Glyph) -> bool {
    let gap = glyph.origin.x - piece.right;
    let tolerance = piece.size * MAX_TOUCHING_GAP_EMS;
    last.letter != ' '
        && gap < tolerance
        && gap >= -last.width * 0.6 - 0.01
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
