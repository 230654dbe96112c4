//! Drops the letters that nobody sees: those in the colour of their background, those under a
//! solid box, and those drawn with no ink. The last kind stays where it is the text of a scan.

use hayro_interpret::kurbo::{Point, Rect};

use super::canvas::{Drawing, Glyph};

type Rgb = [u8; 3];

const PAPER: Rgb = [u8::MAX; 3];
/// Colours look alike if no channel differs by more than this.
const MAX_UNSEEN_CONTRAST: u8 = 6;
/// The surfaces are indexed by the strips of the page that they touch.
const STRIP_COUNT: usize = 64;
/// All the text in a strip with more surfaces than this counts as seen, which bounds the time.
const MAX_SURFACES_IN_STRIP: usize = 300;

#[derive(Clone, Copy, PartialEq)]
pub enum Ink {
    Color(Rgb),
    Pattern,
    Invisible,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Surface {
    /// An opaque rectangle of one colour.
    Solid(Rgb),
    /// A shape that may fill only a part of its bounds, or that may be seen through.
    Shape,
    Picture,
}

/// The order in which a page lays text and surfaces over each other.
#[derive(Default)]
pub struct Layers {
    surfaces: Vec<(Rect, Surface)>,
    runs: Vec<Run>,
}

/// Consecutive glyphs in one ink.
struct Run {
    end: usize,
    ink: Ink,
    surfaces_below: usize,
}

impl Layers {
    pub fn surface_count(&self) -> usize {
        self.surfaces.len()
    }

    pub fn add_surface(&mut self, bounds: Rect, surface: Surface) {
        self.surfaces.push((bounds, surface));
    }

    /// Notes the ink of the glyphs from the end of the last run up to the index `end`.
    pub fn end_run(&mut self, end: usize, ink: Ink) {
        if end > self.runs.last().map_or(0, |run| run.end) {
            let surfaces_below = self.surfaces.len();
            self.runs.push(Run {
                end,
                ink,
                surfaces_below,
            });
        }
    }

    /// Notes that the glyphs from the index `start` on were replaced by ones that end at `end`.
    pub fn replace_glyphs(&mut self, start: usize, end: usize) {
        let first = self.runs.partition_point(|run| run.end <= start);
        self.runs.truncate(first + 1);
        if let Some(run) = self.runs.get_mut(first) {
            run.end = end;
        }
    }

    pub fn remove_unseen(&self, drawing: &mut Drawing) {
        let height = drawing.page.height();
        let strip_of = |y: f64| ((y / height * STRIP_COUNT as f64) as usize).min(STRIP_COUNT - 1);
        let mut strips = vec![Vec::new(); STRIP_COUNT];
        for (index, (bounds, _)) in self.surfaces.iter().enumerate() {
            let touched = strips.iter_mut().take(strip_of(bounds.y1) + 1);
            for strip in touched.skip(strip_of(bounds.y0)) {
                if strip.len() <= MAX_SURFACES_IN_STRIP {
                    strip.push(index);
                }
            }
        }

        // Some programs draw letters as outlines, and lay the text over them with no ink.
        let is_outlined = drawing.outline_count * 2 >= drawing.glyphs.len();
        let mut seen = Vec::with_capacity(drawing.glyphs.len());
        let mut start = 0;
        for run in &self.runs {
            for glyph in &drawing.glyphs[start..run.end] {
                let strip = &strips[strip_of(glyph.point_at_height(0.35).y)];
                let is_inkless = run.ink == Ink::Invisible;
                if strip.len() > MAX_SURFACES_IN_STRIP
                    || (is_inkless && is_outlined)
                    || self.is_seen(glyph, run, strip)
                {
                    drawing.has_recognized_text |= is_inkless;
                    seen.push(*glyph);
                }
            }
            start = run.end;
        }
        drawing.glyphs = seen;
    }

    /// `nearby` has the indices of the surfaces that may touch the glyph, from the lowest up.
    fn is_seen(&self, glyph: &Glyph, run: &Run, nearby: &[usize]) -> bool {
        let middle = glyph.point_at_height(0.35);
        let mut background = Surface::Solid(PAPER);
        let mut is_covered = false;
        let mut is_at_picture = false;
        for &index in nearby {
            let (bounds, surface) = self.surfaces[index];
            if !bounds.contains(middle) {
                continue;
            }
            is_at_picture |= surface == Surface::Picture;
            if index < run.surfaces_below {
                background = surface;
            } else if let Surface::Solid(_) = surface {
                let ends: [Point; 2] = [0.05, 0.6].map(|ems| glyph.point_at_height(ems));
                is_covered |= ends.iter().all(|end| bounds.contains(*end));
            }
        }
        match (run.ink, background) {
            (Ink::Invisible, _) => is_at_picture,
            _ if is_covered => false,
            // The text of a scan may be drawn in white before the picture.
            (Ink::Color(ink), Surface::Solid(paper)) => !look_alike(ink, paper) || is_at_picture,
            _ => true,
        }
    }
}

fn look_alike(one: Rgb, other: Rgb) -> bool {
    one[0].abs_diff(other[0]) <= MAX_UNSEEN_CONTRAST
        && one[1].abs_diff(other[1]) <= MAX_UNSEEN_CONTRAST
        && one[2].abs_diff(other[2]) <= MAX_UNSEEN_CONTRAST
}
