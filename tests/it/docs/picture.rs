//! A terminal's screen as SVG. Each word has its own place, and lines are drawn, so that any font will do.

use std::fmt::Write;

use vt100::{Cell, Color, Screen};

const WIDE: u16 = 9;
const HIGH: u16 = 20;
const PAPER: &str = "#1d1f21";
const INK: &str = "#d0d2d0";
const SIXTEEN: [&str; 16] = [
    "1d1f21", "d75f5f", "5faf5f", "d7af5f", "5f87d7", "af87d7", "5fafaf", "c5c8c6", //
    "70747a", "ff8787", "87d787", "ffd787", "87afff", "d7afff", "87d7d7", "ffffff",
];

fn colour(colour: Color, default: &str) -> String {
    let level = |step: u8| if step == 0 { 0 } else { 55 + 40 * step };
    let (r, g, b) = match colour {
        Color::Default => return default.into(),
        Color::Idx(index @ ..16) => return format!("#{}", SIXTEEN[usize::from(index)]),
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

/// The ink, the paper, and the attributes of the text.
fn style(cell: &Cell) -> (String, String, &'static str) {
    let (ink, paper) = (
        colour(cell.fgcolor(), if cell.dim() { "#85898c" } else { INK }),
        colour(cell.bgcolor(), PAPER),
    );
    let weight = if cell.bold() {
        " font-weight=\"bold\""
    } else {
        ""
    };
    if cell.inverse() {
        (paper, ink, weight)
    } else {
        (ink, paper, weight)
    }
}

/// From the corner of its cell.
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

pub fn svg(screen: &Screen) -> String {
    let (rows, columns) = (screen.size().0.get(), screen.size().1.get());
    let (mut papers, mut words, mut strokes) = (
        String::new(),
        String::new(),
        std::collections::BTreeMap::<_, String>::new(),
    );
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
            let (x, y, width) = (word[0].0 * WIDE, row * HIGH, word.len() * usize::from(WIDE));
            let ((ink, paper, weight), text) = (
                style(word[0].1),
                word.iter()
                    .map(|(_, cell)| cell.contents())
                    .collect::<String>(),
            );
            if paper != PAPER {
                writeln!(
                    papers,
                    r#"<path d="M{x} {y}h{width}v{HIGH}h-{width}" fill="{paper}"/>"#
                )
                .unwrap();
            }
            if let Some(stroke) = stroke(&text) {
                write!(strokes.entry(ink).or_default(), "M{x} {y}{stroke}").unwrap();
            } else if is_letter(word[0].1) {
                let text = text.replace('&', "&amp;").replace('<', "&lt;");
                writeln!(
                    words,
                    r#"<text x="{x}" y="{}" textLength="{width}" fill="{ink}"{weight}>{text}</text>"#,
                    y + 15
                )
                .unwrap();
            }
        }
    }
    let strokes: String = strokes
        .iter()
        .map(|(ink, path)| format!("<path d=\"{path}\" stroke=\"{ink}\" fill=\"none\"/>\n"))
        .collect();
    let (width, height) = (columns * WIDE + 20, rows * HIGH + 20);
    format!(
        "<svg xmlns=\"http://www.w3.org/2000/svg\" viewBox=\"-10 -10 {width} {height}\" width=\"{width}\" font-size=\"15\" \
         font-family=\"'DejaVu Sans Mono', Menlo, Consolas, monospace\">\n\
         <rect x=\"-10\" y=\"-10\" width=\"{width}\" height=\"{height}\" rx=\"8\" fill=\"{PAPER}\"/>\n\
         <g shape-rendering=\"crispEdges\">\n{papers}</g>\n{strokes}{words}</svg>\n"
    )
}
