//! Draws a terminal's screen as SVG. Each word is placed separately and borders are drawn as lines,
//! so that any font will do.

use std::fmt::Write;

use vt100::{Cell, Color, Screen};

/// The size of a cell, in pixels.
const CELL_WIDTH: u16 = 9;
const CELL_HEIGHT: u16 = 20;
/// The default colours.
const BACKGROUND: &str = "#1d1f21";
const FOREGROUND: &str = "#d0d2d0";
/// The first sixteen colours of the palette.
const ANSI_COLOURS: [&str; 16] = [
    "1d1f21", "d75f5f", "5faf5f", "d7af5f", "5f87d7", "af87d7", "5fafaf", "c5c8c6", //
    "70747a", "ff8787", "87d787", "ffd787", "87afff", "d7afff", "87d7d7", "ffffff",
];

/// A terminal colour as `#rrggbb`. Indexes from 16 are xterm's colour cube, and from 232 its greys.
fn colour(colour: Color, default: &str) -> String {
    let level = |step: u8| if step == 0 { 0 } else { 55 + 40 * step };
    let (r, g, b) = match colour {
        Color::Default => return default.into(),
        Color::Idx(index @ ..16) => return format!("#{}", ANSI_COLOURS[usize::from(index)]),
        Color::Idx(index @ 232..) => [8 + 10 * (index - 232); 3].into(),
        Color::Idx(index) => (
            level((index - 16) / 36),
            level((index - 16) / 6 % 6),
            level((index - 16) % 6),
        ),
        Color::Rgb(r, g, b) => (r, g, b),
    };
    format!("#{r:02x}{g:02x}{b:02x}")
}

/// A cell's foreground, its background, and the SVG attribute for its weight.
fn style(cell: &Cell) -> (String, String, &'static str) {
    let foreground = colour(
        cell.fgcolor(),
        if cell.dim() { "#85898c" } else { FOREGROUND },
    );
    let background = colour(cell.bgcolor(), BACKGROUND);
    let weight = if cell.bold() {
        " font-weight=\"bold\""
    } else {
        ""
    };
    if cell.inverse() {
        (background, foreground, weight)
    } else {
        (foreground, background, weight)
    }
}

/// The SVG path of a border character, from the top left corner of its cell.
fn stroke(text: &str) -> Option<&'static str> {
    Some(match text {
        "─" => "m0 10h9",
        "│" => "m4.5 0v20",
        "┼" => "m0 10h9m-4.5-10v20",
        "▐" => "m4.5 0v20m1 0v-20m1 0v20",
        "╭" => "m4.5 20v-6q0-4 4.5-4",
        "╮" => "m4.5 20v-6q0-4-4.5-4",
        "╰" => "m4.5 0v6q0 4 4.5 4",
        "╯" => "m4.5 0v6q0 4-4.5 4",
        _ => return None,
    })
}

/// The screen as an SVG document.
pub fn svg(screen: &Screen) -> String {
    let rows = screen.size().0.get();
    let columns = screen.size().1.get();
    let mut backgrounds = String::new();
    let mut words = String::new();
    let mut strokes = std::collections::BTreeMap::<_, String>::new();
    for row in 0..rows {
        let cells: Vec<_> = (0..columns)
            .map(|column| (column, screen.cell(row, column).unwrap()))
            .collect();
        let is_letter =
            |cell: &Cell| !cell.contents().trim().is_empty() && stroke(cell.contents()).is_none();
        let joined = |(_, a): &(u16, &Cell), (_, b): &(u16, &Cell)| {
            let is_same_kind = a.is_wide_continuation() == b.is_wide()
                && (is_letter(a) || a.is_wide_continuation());
            b.is_wide_continuation() || (is_same_kind && is_letter(b) && style(a) == style(b))
        };
        for word in cells.chunk_by(joined) {
            let x = word[0].0 * CELL_WIDTH;
            let y = row * CELL_HEIGHT;
            let width = word.len() * usize::from(CELL_WIDTH);
            let (foreground, background, weight) = style(word[0].1);
            let text: String = word.iter().map(|(_, cell)| cell.contents()).collect();
            if background != BACKGROUND {
                writeln!(
                    backgrounds,
                    r#"<path d="M{x} {y}h{width}v{CELL_HEIGHT}h-{width}" fill="{background}"/>"#
                )
                .unwrap();
            }
            if let Some(stroke) = stroke(&text) {
                write!(strokes.entry(foreground).or_default(), "M{x} {y}{stroke}").unwrap();
            } else if is_letter(word[0].1) {
                let text = text.replace('&', "&amp;").replace('<', "&lt;");
                writeln!(
                    words,
                    r#"<text x="{x}" y="{}" textLength="{width}" fill="{foreground}"{weight}>{text}</text>"#,
                    y + 15
                )
                .unwrap();
            }
        }
    }
    let strokes: String = strokes
        .iter()
        .map(|(foreground, path)| {
            format!("<path d=\"{path}\" stroke=\"{foreground}\" fill=\"none\"/>\n")
        })
        .collect();
    let width = columns * CELL_WIDTH + 20;
    let height = rows * CELL_HEIGHT + 20;
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"-10 -10 {width} {height}\" width=\"{width}\" font-size=\"15\" \
         font-family=\"'DejaVu Sans Mono', Menlo, Consolas, monospace\">\n\
         <rect x=\"-10\" y=\"-10\" width=\"{width}\" height=\"{height}\" rx=\"8\" fill=\"{BACKGROUND}\"/>\n\
         <g shape-rendering=\"crispEdges\">\n{backgrounds}</g>\n{strokes}{words}</svg>\n"
    )
}
