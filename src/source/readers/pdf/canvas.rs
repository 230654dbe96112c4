//! Records the letters, ruling lines and pictures that a page draws. No picture is decoded.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use hayro_interpret::font::{GlyphRun, PositionedGlyph};
use hayro_interpret::hayro_cmap::{BfString, WritingMode};
use hayro_interpret::hayro_syntax::object::{Dict, dict::keys::ACTUAL_TEXT};
use hayro_interpret::hayro_syntax::page::Page;
use hayro_interpret::kurbo::{BezPath, PathEl, Point, Rect, Vec2};
use hayro_interpret::{
    BlendMode, ClipPath, Context, Device, DrawMode, DrawProps, Image, ImageDrawProps,
    InterpreterCache, InterpreterSettings, InterpreterWarning, Paint, RenderContent, SoftMask,
    TransformExt, interpret_page,
};
use unicode_normalization::UnicodeNormalization;

use super::fields;
use super::fonts::{UNITS_PER_EM, advance_of, em_correction, is_blank, is_stretched, plain_letter};
use super::shapes::{SmallShapes, bounds_of, is_curve, is_rectangle};
use super::visibility::{Ink, Layers, Surface};
use super::words::UNKNOWN;
use crate::source::unreadable::{Limit, Unreadable};

/// A page that draws more letters, or more shapes, than this would not fit in memory.
const MAX_MARKS: usize = 2_000_000;
/// A filled rectangle that is no thicker than this is a ruling line.
const MAX_RULE_THICKNESS: f64 = 3.2;
/// The ends of a level or upright line differ by no more than this.
const MAX_RULE_SLANT: f64 = 0.6;
const MIN_TEXT_SIZE: f64 = 1.2;
/// A span with more glyphs than this may run over several lines.
const MAX_NAMED_GLYPHS: usize = 16;
const OPAQUE: u8 = u8::MAX;

/// One letter, as it is drawn.
#[derive(Clone, Copy)]
pub struct Glyph {
    pub letter: char,
    /// The start of the letter's baseline.
    pub origin: Point,
    /// The direction of writing, with a length of 1.
    pub direction: Vec2,
    pub width: f64,
    pub size: f64,
}

#[derive(Default)]
pub struct Drawing {
    pub page: Rect,
    /// The letters that a person sees, in the order in which they are drawn.
    pub glyphs: Vec<Glyph>,
    /// Level and upright lines, as rectangles with no height or no width.
    pub rules: Vec<Rect>,
    pub picture_area: f64,
    /// The number of filled shapes with curves, which is what letters turned into outlines are.
    pub outline_count: usize,
    /// The number of glyphs that have neither a known letter nor a shape. They count as spaces.
    pub blank_count: usize,
    pub has_recognized_text: bool,
    pub has_broken_font: bool,
    /// Whether some letters within lines of text are drawn as outlines.
    pub has_outlined_letters: bool,
}

impl Glyph {
    /// Returns the point that is `ems` above the middle of the letter's baseline.
    pub fn point_at_height(&self, ems: f64) -> Point {
        let (along, up) = (self.width / 2.0, self.size * ems);
        let Vec2 { x, y } = self.direction;
        Point::new(
            self.origin.x + x * along + y * up,
            self.origin.y + y * along - x * up,
        )
    }
}

pub fn draw<'a>(page: &Page<'a>, cache: &InterpreterCache<'a>) -> Result<Drawing, Unreadable> {
    let (width, height) = page.render_dimensions();
    let bounds = Rect::new(0.0, 0.0, width.into(), height.into());
    let transform = page.initial_transform(true).to_kurbo();
    let has_broken_font = Arc::new(AtomicBool::new(false));
    let interpret = |render_content, canvas: &mut Canvas| {
        let has_broken_font = Arc::clone(&has_broken_font);
        let settings = InterpreterSettings {
            render_content,
            warning_sink: Arc::new(move |warning| {
                if matches!(warning, InterpreterWarning::UnsupportedFont) {
                    has_broken_font.store(true, Ordering::Relaxed);
                }
            }),
            ..InterpreterSettings::default()
        };
        let mut context = Context::new(transform, bounds, cache, page.xref(), settings);
        interpret_page(page, &mut context, canvas);
    };

    let mut canvas = Canvas::default();
    canvas.drawing.page = bounds;
    interpret(RenderContent::PAGE, &mut canvas);
    let annotations_start = canvas.drawing.glyphs.len();
    interpret(RenderContent::ANNOTATIONS, &mut canvas);
    if canvas.is_full() {
        return Err(Unreadable::TooLarge(Limit::Memory));
    }

    let mut drawing = canvas.drawing;
    let values = fields::undrawn_values(page, transform, &drawing.glyphs[annotations_start..]);
    canvas.layers.remove_unseen(&mut drawing);
    drawing.has_outlined_letters =
        !drawing.has_recognized_text && canvas.shapes.are_letters_among(&drawing.glyphs);
    canvas.shapes.add_bullets(&mut drawing.glyphs);
    drawing.glyphs.extend(values);
    drawing.has_broken_font = has_broken_font.load(Ordering::Relaxed);
    Ok(drawing)
}

#[derive(Default)]
struct Canvas {
    drawing: Drawing,
    layers: Layers,
    shapes: SmallShapes,

    clips: Vec<Clip>,
    /// For each open span of marked content, its first glyph and the text that it claims to show.
    spans: Vec<(usize, Option<String>)>,
    /// For each open group, whether it lets what is below show through.
    see_through_groups: Vec<bool>,
}

#[derive(Clone, Copy)]
struct Clip {
    bounds: Rect,
    is_rectangle: bool,
}

impl Canvas {
    fn is_full(&self) -> bool {
        let shapes = self.drawing.rules.len() + self.layers.surface_count();
        self.drawing.glyphs.len() > MAX_MARKS || shapes > MAX_MARKS
    }

    fn clip(&self) -> Clip {
        self.clips.last().copied().unwrap_or(Clip {
            bounds: self.drawing.page,
            is_rectangle: true,
        })
    }

    fn add_rule(&mut self, from: Point, to: Point) {
        let line = Rect::from_points(from, to);
        let clip = self
            .clip()
            .bounds
            .inflate(MAX_RULE_THICKNESS, MAX_RULE_THICKNESS);
        if line.width().min(line.height()) <= MAX_RULE_SLANT && clip.overlaps(line) {
            self.drawing.rules.push(line.intersect(clip));
        }
    }

    fn stroke(&mut self, path: &BezPath) {
        let (mut start, mut current) = (Point::ZERO, Point::ZERO);
        for element in path.elements() {
            let end = element.end_point().unwrap_or(start);
            match element {
                PathEl::MoveTo(_) => start = end,
                PathEl::LineTo(_) | PathEl::ClosePath => self.add_rule(current, end),
                PathEl::QuadTo(..) | PathEl::CurveTo(..) => {}
            }
            current = end;
        }
    }

    fn fill(&mut self, path: &BezPath, props: &DrawProps) {
        let is_start = |element: &PathEl| matches!(element, PathEl::MoveTo(_));
        for shape in path.elements().chunk_by(|_, next| !is_start(next)) {
            if shape.iter().any(is_curve) {
                self.drawing.outline_count += 1;
                self.shapes.add(bounds_of(shape), shape.len());
                continue;
            }
            let bounds = bounds_of(shape);
            let Point { x, y } = bounds.center();
            if bounds.height() <= MAX_RULE_THICKNESS && bounds.width() >= bounds.height() {
                self.add_rule(Point::new(bounds.x0, y), Point::new(bounds.x1, y));
            } else if bounds.width() <= MAX_RULE_THICKNESS {
                self.add_rule(Point::new(x, bounds.y0), Point::new(x, bounds.y1));
            }
        }

        let clip = self.clip();
        let is_plain = clip.is_rectangle
            && is_rectangle(path)
            && props.soft_mask.is_none()
            && props.blend_mode == BlendMode::Normal
            && self.see_through_groups.last() != Some(&true);
        let surface = match color_of(&props.paint) {
            Some([red, green, blue, OPAQUE]) if is_plain => Surface::Solid([red, green, blue]),
            Some(_) => Surface::Shape,
            None => Surface::Picture,
        };
        let bounds = bounds_of(path.elements()).intersect(clip.bounds);
        if bounds.width().min(bounds.height()) > MAX_RULE_THICKNESS {
            self.layers.add_surface(bounds, surface);
        }
    }

    /// Adds the letters that one glyph stands for. `place` has the place of the whole glyph.
    fn add_letters(&mut self, glyph: &PositionedGlyph, place: Glyph) {
        let text = match glyph.as_unicode() {
            Some(BfString::Char(letter @ '\u{fb00}'..='\u{fb06}')) => letter.nfkc().collect(),
            Some(BfString::Char(letter)) => {
                let letter = plain_letter(letter);
                return self.drawing.glyphs.push(Glyph { letter, ..place });
            }
            Some(BfString::String(text)) => text,
            None if is_blank(glyph) => {
                self.drawing.blank_count += 1;
                " ".to_owned()
            }
            None => UNKNOWN.to_string(),
        };
        self.add_text(&text, place);
    }

    fn add_text(&mut self, text: &str, place: Glyph) {
        let width = place.width / text.chars().count() as f64;
        for (index, letter) in text.chars().enumerate() {
            self.drawing.glyphs.push(Glyph {
                letter: plain_letter(letter),
                origin: place.origin + place.direction * (width * index as f64),
                width,
                ..place
            });
        }
    }
}

impl<'a> Device<'a> for Canvas {
    fn draw_glyph_run(&mut self, run: &GlyphRun<'_, 'a>, props: DrawProps<'a>, mode: &DrawMode) {
        let Some(first) = run.glyphs().first() else {
            return;
        };
        let ink = match (mode, color_of(&props.paint)) {
            (DrawMode::Invisible, _) | (_, Some([.., 0])) => Ink::Invisible,
            (_, Some([red, green, blue, _])) => Ink::Color([red, green, blue]),
            (_, None) => Ink::Pattern,
        };
        let [a, b, c, d, ..] = (props.transform * first.transform()).as_coeffs();
        let along = Vec2::new(a, b);
        let height = along.cross(Vec2::new(c, d)).abs() / along.hypot();
        let scale = if is_stretched(run) {
            height
        } else {
            along.hypot()
        };
        let size = height * UNITS_PER_EM * em_correction(run);
        if !size.is_finite() || size < MIN_TEXT_SIZE || self.is_full() {
            return;
        }

        let is_vertical = run.writing_mode() == WritingMode::Vertical;
        let level = along.normalize();
        let clip = self.clip().bounds;
        for glyph in run.glyphs() {
            let mut place = Glyph {
                letter: UNKNOWN,
                origin: props.transform * glyph.transform().translation().to_point(),
                direction: level,
                width: advance_of(glyph).abs() * scale,
                size,
            };
            if is_vertical {
                place.direction = level.turn_90();
                place.origin -= place.direction * size;
                place.width = size;
            }
            let is_inside = |ems| clip.contains(place.point_at_height(ems));
            if is_inside(0.35) || is_inside(0.1) {
                self.add_letters(glyph, place);
            }
        }
        self.layers.end_run(self.drawing.glyphs.len(), ink);
    }

    fn draw_path(&mut self, path: &BezPath, props: DrawProps<'a>, mode: &DrawMode) {
        if self.is_full() || matches!(color_of(&props.paint), Some([.., 0])) {
            return;
        }
        let path = props.transform * path;
        if let DrawMode::Fill(_) | DrawMode::FillAndStroke(..) = mode {
            self.fill(&path, &props);
        }
        if let DrawMode::Stroke(stroke) | DrawMode::FillAndStroke(_, stroke) = mode {
            self.stroke(&path);
            let width = f64::from(stroke.line_width) * props.transform.determinant().abs().sqrt();
            if width > MAX_RULE_THICKNESS {
                let band = bounds_of(path.elements()).inflate(width / 2.0, width / 2.0);
                self.layers.add_surface(band, Surface::Shape);
            }
        }
    }

    fn draw_image(&mut self, image: Image<'a, '_>, props: ImageDrawProps<'a>) {
        let pixels = Rect::new(0.0, 0.0, image.width().into(), image.height().into());
        let bounds = props.transform.transform_rect_bbox(pixels);
        let bounds = bounds.intersect(self.clip().bounds);
        if !self.is_full() {
            self.drawing.picture_area += bounds.area();
            self.layers.add_surface(bounds, Surface::Picture);
        }
    }

    fn begin_marked_content(&mut self, _tag: &[u8], properties: Option<&Dict<'_>>) {
        let text =
            properties.and_then(|properties| fields::string_of(&properties.get(ACTUAL_TEXT)?));
        self.spans.push((self.drawing.glyphs.len(), text));
    }

    /// Browsers name ligatures and variant digits only in the span around them.
    fn end_marked_content(&mut self) {
        let Some((start, Some(text))) = self.spans.pop() else {
            return;
        };
        let glyphs = &mut self.drawing.glyphs;
        if let Some(span @ [first, ..]) = glyphs.get(start..)
            && span.len() <= MAX_NAMED_GLYPHS
            && !text.is_empty()
            && span.iter().any(|glyph| glyph.letter == UNKNOWN)
        {
            let width = span.iter().map(|glyph| glyph.width).sum();
            let place = Glyph { width, ..*first };
            glyphs.truncate(start);
            self.add_text(&text, place);
            self.layers.replace_glyphs(start, self.drawing.glyphs.len());
        }
    }

    fn push_clip_path(&mut self, clip: &ClipPath) {
        let outer = self.clip();
        self.clips.push(Clip {
            bounds: bounds_of(clip.path.elements()).intersect(outer.bounds),
            is_rectangle: outer.is_rectangle && is_rectangle(&clip.path),
        });
    }

    fn pop_clip(&mut self) {
        self.clips.pop();
    }

    fn push_transparency_group(
        &mut self,
        opacity: f32,
        mask: Option<SoftMask<'a>>,
        blend_mode: BlendMode,
        _isolated: bool,
        _knockout: bool,
    ) {
        let is_see_through = opacity < 1.0
            || mask.is_some()
            || blend_mode != BlendMode::Normal
            || self.see_through_groups.last() == Some(&true);
        self.see_through_groups.push(is_see_through);
    }

    fn pop_transparency_group(&mut self) {
        self.see_through_groups.pop();
    }
}

fn color_of(paint: &Paint) -> Option<[u8; 4]> {
    match paint {
        Paint::Color(color) => Some(color.to_rgba().to_rgba8()),
        Paint::Pattern(_) => None,
    }
}
