//! Places the values of form fields, and the text of text boxes, that a file does not draw itself.
//!
//! Most files keep a drawing of each, which is read with the page. Some libraries save only the
//! value, and leave it to the viewer to draw.

use encoding_rs::{Encoding, WINDOWS_1252};
use hayro_interpret::RectExt;
use hayro_interpret::hayro_syntax::object::dict::keys::{
    ANNOTS, AS, CONTENTS, F, FF, FT, OPT, PARENT, RECT, SUBTYPE, V,
};
use hayro_interpret::hayro_syntax::object::{self, Array, Dict, Name, Object};
use hayro_interpret::hayro_syntax::page::Page;
use hayro_interpret::kurbo::{Affine, Point, Rect, Vec2};

use super::canvas::Glyph;

/// The flags Hidden and NoView of an annotation.
const UNSEEN_FLAGS: u32 = (1 << 1) | (1 << 5);
const PASSWORD_FLAG: u32 = 1 << 13;
const MAX_FIELD_DEPTH: usize = 16;
const MAX_ANNOTATIONS: usize = 5000;
const TEXT_SIZE: f64 = 10.0;
const LINE_PITCH: f64 = 12.0;
const TICK: &str = "☑";

/// `drawn` has the glyphs that the page's annotations have drawn.
pub fn undrawn_values(page: &Page, transform: Affine, drawn: &[Glyph]) -> Vec<Glyph> {
    let mut glyphs = Vec::new();
    let Some(annotations) = page.raw().get::<Array>(ANNOTS) else {
        return glyphs;
    };
    for annotation in annotations.filter_iter::<Dict>().take(MAX_ANNOTATIONS) {
        if annotation.get::<u32>(F).unwrap_or_default() & UNSEEN_FLAGS != 0 {
            continue;
        }
        if let Some(text) = text_of(&annotation)
            && let Some(bounds) = annotation.get::<object::Rect>(RECT)
        {
            let bounds = transform.transform_rect_bbox(bounds.to_kurbo());
            let is_inside = |glyph: &Glyph| bounds.contains(glyph.point_at_height(0.35));
            if bounds.area() > 0.0 && !drawn.iter().any(is_inside) {
                place(&text, bounds, &mut glyphs);
            }
        }
    }
    glyphs
}

fn text_of(annotation: &Dict) -> Option<String> {
    match annotation.get::<Name>(SUBTYPE)?.as_str() {
        "FreeText" => string_of(&annotation.get(CONTENTS)?),
        "Widget" => value_of(annotation),
        _ => None,
    }
}

fn value_of(widget: &Dict) -> Option<String> {
    let flags = holder_of(widget, FF).and_then(|field| field.get::<u32>(FF));
    let value = || string_of(&holder_of(widget, V)?.get(V)?);
    match holder_of(widget, FT)?.get::<Name>(FT)?.as_str() {
        "Btn" if widget.get::<Name>(AS)?.as_str() != "Off" => Some(TICK.to_owned()),
        "Tx" if flags.unwrap_or_default() & PASSWORD_FLAG == 0 => value(),
        "Ch" => value().map(|value| label_of_choice(widget, &value).unwrap_or(value)),
        _ => None,
    }
}

/// A choice may be saved as a code, for which the field lists the label that is shown.
fn label_of_choice(widget: &Dict, code: &str) -> Option<String> {
    let options = holder_of(widget, OPT)?.get::<Array>(OPT)?;
    options.filter_iter::<Array>().find_map(|option| {
        let mut parts = option.iter::<Object>();
        if string_of(&parts.next()?)? == code {
            string_of(&parts.next()?)
        } else {
            None
        }
    })
}

/// Returns the widget, or the nearest field above it, that has `key`.
fn holder_of<'a>(widget: &Dict<'a>, key: &[u8]) -> Option<Dict<'a>> {
    std::iter::successors(Some(widget.clone()), |field| field.get::<Dict>(PARENT))
        .take(MAX_FIELD_DEPTH)
        .find(|field| field.contains_key(key))
}

pub fn string_of(object: &Object) -> Option<String> {
    let Object::String(string) = object else {
        return None;
    };
    // Without a byte order mark, a PDF's own encoding has the letters of this one.
    let bytes = string.as_bytes();
    let encoding = Encoding::for_bom(bytes).map_or(WINDOWS_1252, |(encoding, _)| encoding);
    Some(encoding.decode(bytes).0.into_owned())
}

/// Lays the text out from the top left of `bounds`, narrow enough to stay inside.
fn place(text: &str, bounds: Rect, glyphs: &mut Vec<Glyph>) {
    let lines = text.split(['\r', '\n']).filter(|line| !line.is_empty());
    let top = if bounds.height() < 2.0 * LINE_PITCH {
        bounds.center().y - TEXT_SIZE * 0.65
    } else {
        bounds.y0
    };
    for (row, line) in lines.enumerate() {
        let width = (bounds.width() / line.chars().count() as f64).min(TEXT_SIZE / 2.0);
        let baseline = top + TEXT_SIZE + LINE_PITCH * row as f64;
        glyphs.extend(line.chars().enumerate().map(|(column, letter)| Glyph {
            letter,
            origin: Point::new(bounds.x0 + width * column as f64, baseline),
            direction: Vec2::new(1.0, 0.0),
            width,
            size: TEXT_SIZE,
        }));
    }
}
