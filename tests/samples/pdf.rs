//! Generates PDF files.
//!
//! A test places text and lines on a [`Page`], in points from the top left of a letter-size sheet.
//! ASCII text is set in Courier, in which each letter is 0.6 of the size wide. Other text is set in
//! a Korean font that is not embedded, with ASCII at half the size and the rest at the full size.

use std::fmt::Write;

const PAGE_HEIGHT: f64 = 792.0;
const MARGIN: f64 = 72.0;
const BODY_SIZE: f64 = 10.0;
const LINE_PITCH: f64 = 12.0;
const ROW_HEIGHT: f64 = 18.0;
const LETTERS_PER_LINE: usize = 78;

/// The fonts that `Page::raw` can use: `/Latin`, `/Korean` (UCS-2), `/Uhc`, `/Euc`, `/Utf16`,
/// `/Cid` (the numbers of Adobe-Korea1) and `/Nameless`, which does not name its letters.
const COMPOSITE_FONTS: [(&str, &str, &str); 6] = [
    ("Korean", "UniKS-UCS2-H", "Korea1"),
    ("Uhc", "KSCms-UHC-H", "Korea1"),
    ("Euc", "KSC-EUC-H", "Korea1"),
    ("Utf16", "UniKS-UTF16-H", "Korea1"),
    ("Cid", "Identity-H", "Korea1"),
    ("Nameless", "Identity-H", "Identity"),
];

#[derive(Clone, Default)]
pub struct Page {
    content: String,
    annotations: String,
    rotation: u32,
}

impl Page {
    /// Places 10-point text with the start of its baseline at `x` and `y`.
    pub fn text(self, x: f64, y: f64, text: &str) -> Self {
        self.sized_text(x, y, BODY_SIZE, text)
    }

    pub fn sized_text(self, x: f64, y: f64, size: f64, text: &str) -> Self {
        let (font, codes): (_, Vec<u8>) = if text.is_ascii() {
            ("Latin", text.into())
        } else {
            (
                "Korean",
                text.encode_utf16().flat_map(u16::to_be_bytes).collect(),
            )
        };
        self.codes(x, y, size, font, &codes)
    }

    /// Places text that is already in the encoding of `font`.
    pub fn codes(self, x: f64, y: f64, size: f64, font: &str, codes: &[u8]) -> Self {
        let (y, codes) = (PAGE_HEIGHT - y, hex(codes));
        self.raw(&format!("BT /{font} {size} Tf {x} {y} Td <{codes}> Tj ET"))
    }

    /// Places 10-point ASCII text that ends at `right`.
    pub fn right_aligned(self, right: f64, y: f64, text: &str) -> Self {
        self.text(right - text.len() as f64 * BODY_SIZE * 0.6, y, text)
    }

    /// Places lines of 10-point text below each other.
    pub fn lines(mut self, x: f64, y: f64, lines: &[impl AsRef<str>]) -> Self {
        for (index, line) in lines.iter().enumerate() {
            self = self.text(x, y + LINE_PITCH * index as f64, line.as_ref());
        }
        self
    }

    pub fn rule(self, from: (f64, f64), to: (f64, f64)) -> Self {
        let (from_y, to_y) = (PAGE_HEIGHT - from.1, PAGE_HEIGHT - to.1);
        self.raw(&format!("{} {from_y} m {} {to_y} l S", from.0, to.0))
    }

    /// Places a ruled table with its top left at `x` and `y`. Each cell is 110 by 18 points.
    pub fn table(mut self, x: f64, y: f64, rows: &[&[&str]]) -> Self {
        for (row, cells) in rows.iter().enumerate() {
            for (column, text) in cells.iter().enumerate() {
                let (left, bottom) = (x + 110.0 * column as f64, y + ROW_HEIGHT * (row + 1) as f64);
                let frame = format!("{left} {} 110 {ROW_HEIGHT} re S", PAGE_HEIGHT - bottom);
                self = self.raw(&frame).text(left + 4.0, bottom - 5.0, text);
            }
        }
        self
    }

    /// Covers the page with a grey picture.
    pub fn picture(self) -> Self {
        self.raw("q 612 0 0 792 0 0 cm BI /W 1 /H 1 /BPC 8 /CS /G /F /AHx ID C0> EI Q")
    }

    /// Adds operators as they are. They measure from the bottom left.
    pub fn raw(mut self, operators: &str) -> Self {
        writeln!(self.content, "{operators}").unwrap();
        self
    }

    /// Adds an annotation, such as a form field, whose bottom left is at `x` and `y`.
    pub fn annotation(mut self, x: f64, y: f64, entries: &str) -> Self {
        let (right, bottom) = (x + 200.0, PAGE_HEIGHT - y);
        let rect = format!("[{x} {bottom} {right} {}]", bottom + 14.0);
        write!(
            self.annotations,
            "<< /Type /Annot /Rect {rect} {entries} >> "
        )
        .unwrap();
        self
    }

    /// Has the viewer turn the page clockwise.
    pub fn rotated(mut self, degrees: u32) -> Self {
        self.rotation = degrees;
        self
    }
}

pub fn document(pages: &[Page]) -> Vec<u8> {
    assemble(pages, "")
}

/// Each page is a list of English paragraphs, which are wrapped.
pub fn report(pages: &[&[&str]]) -> Vec<u8> {
    let pages: Vec<Page> = pages.iter().map(|paragraphs| prose(paragraphs)).collect();
    document(&pages)
}

/// Each page has seven paragraphs and a table of ten rows.
pub fn long_report(pages: usize) -> Vec<u8> {
    let page = |number: usize| {
        let paragraph = |depot: usize| {
            format!(
                "In week {number}, depot {depot} shipped {} parcels, and the cost of freight stayed \
                 within the plan that the board approved in spring. The managers expect that demand \
                 will rise again before the end of the year, and have asked for two more vans.",
                1000 + number * 7 + depot
            )
        };
        let paragraphs: Vec<String> = (1..=7).map(paragraph).collect();
        let header: &[&str] = &["Route", "Parcels", "Cost"];
        let mut page = prose(&paragraphs).table(MARGIN, 500.0, &[header]);
        for route in 1..10 {
            let (name, parcels) = (format!("Route {route}"), (number + route).to_string());
            let cost = format!("${}.50", number * route);
            let y = 500.0 + ROW_HEIGHT * route as f64;
            page = page.table(MARGIN, y, &[&[&name, &parcels, &cost]]);
        }
        page
    };
    document(&(1..=pages).map(page).collect::<Vec<_>>())
}

pub fn scanned() -> Vec<u8> {
    document(&[Page::default().picture()])
}

/// The empty password does not match this file's keys, so no reader gets as far as its content.
pub fn with_password() -> Vec<u8> {
    let key = hex(&[0x5a; 32]);
    let entries = format!(
        "/Encrypt << /Filter /Standard /V 1 /R 2 /P -4 /O <{key}> /U <{key}> >> /ID [<{key}> <{key}>]"
    );
    assemble(&[Page::default()], &entries)
}

pub fn garbled() -> Vec<u8> {
    document(&[garbled_page()])
}

pub fn garbled_page() -> Page {
    let codes: Vec<u8> = (20..60).flat_map(|glyph| [0, glyph]).collect();
    Page::default().codes(MARGIN, 100.0, BODY_SIZE, "Nameless", &codes)
}

pub fn varied() -> Vec<u8> {
    let first = Page::default()
        .sized_text(MARGIN, 80.0, 18.0, "Quarterly report")
        .lines(
            MARGIN,
            110.0,
            &[
                "Revenue rose in every region during the third quarter, and the com-",
                "pany opened two depots.",
            ],
        )
        .text(MARGIN, 150.0, "Freight cost $1,200")
        .sized_text(186.0, 146.0, 6.0, "1")
        .lines(MARGIN, 180.0, &["- Hire two drivers", "- Renew the lease"])
        .table(
            MARGIN,
            220.0,
            &[
                &["Region", "Revenue"],
                &["North", "4,100"],
                &["South", "3,250"],
            ],
        )
        .text(MARGIN, 310.0, "3분기 매출은 7,350만 원입니다.")
        .sized_text(MARGIN, 696.0, 6.0, "1")
        .text(78.0, 700.0, "Before tax.");
    let mut second = Page::default();
    let rows = [
        ["Item", "2026", "2025"],
        ["Cash", "900", "750"],
        ["Stock", "1,100", "80"],
    ];
    for (index, [label, now, before]) in rows.into_iter().enumerate() {
        let y = 100.0 + 14.0 * index as f64;
        second = second.text(MARGIN, y, label).right_aligned(300.0, y, now);
        second = second.right_aligned(400.0, y, before);
    }
    let second = second.text(MARGIN, 220.0, "Approved by:").annotation(
        150.0,
        224.0,
        "/Subtype /Widget /FT /Tx /T (name) /V (Dana Kim)",
    );
    document(&[first, second])
}

fn prose(paragraphs: &[impl AsRef<str>]) -> Page {
    let mut page = Page::default();
    let mut y = MARGIN;
    for paragraph in paragraphs {
        let mut lines: Vec<String> = Vec::new();
        for word in paragraph.as_ref().split(' ') {
            match lines.last_mut() {
                Some(line) if line.len() + word.len() < LETTERS_PER_LINE => {
                    write!(line, " {word}").unwrap();
                }
                _ => lines.push(word.to_owned()),
            }
        }
        page = page.lines(MARGIN, y, &lines);
        y += LINE_PITCH * (lines.len() + 1) as f64;
    }
    page
}

fn hex(bytes: &[u8]) -> String {
    let digits = bytes.iter().flat_map(|byte| [byte >> 4, byte & 15]);
    digits
        .map(|digit| char::from_digit(digit.into(), 16).unwrap())
        .collect()
}

fn fonts() -> String {
    let mut fonts =
        "/Latin << /Type /Font /Subtype /Type1 /BaseFont /Courier /Encoding /WinAnsiEncoding >>"
            .to_owned();
    for (name, encoding, ordering) in COMPOSITE_FONTS {
        write!(
            fonts,
            "\n/{name} << /Type /Font /Subtype /Type0 /BaseFont /HYSMyeongJo-Medium \
             /Encoding /{encoding} /DescendantFonts [<< /Type /Font /Subtype /CIDFontType0 \
             /BaseFont /HYSMyeongJo-Medium /W [1 95 500] \
             /FontDescriptor << /Type /FontDescriptor /FontName /HYSMyeongJo-Medium /Flags 6 >> \
             /CIDSystemInfo << /Registry (Adobe) /Ordering ({ordering}) /Supplement 1 >> >>] >>"
        )
        .unwrap();
    }
    fonts
}

fn assemble(pages: &[Page], trailer_entries: &str) -> Vec<u8> {
    let kids: Vec<String> = (0..pages.len())
        .map(|index| format!("{} 0 R", 4 + 2 * index))
        .collect();
    let mut objects = vec![
        "<< /Type /Catalog /Pages 2 0 R >>".to_owned(),
        format!(
            "<< /Type /Pages /Count {} /Kids [{}] >>",
            pages.len(),
            kids.join(" ")
        ),
        format!("<< /Font << {} >> >>", fonts()),
    ];
    for page in pages {
        let Page {
            content,
            annotations,
            rotation,
        } = page;
        objects.push(format!(
            "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 612 {PAGE_HEIGHT}] /Rotate {rotation} \
             /Resources 3 0 R /Contents {} 0 R /Annots [{annotations}] >>",
            objects.len() + 2
        ));
        objects.push(format!(
            "<< /Length {} >>\nstream\n{content}\nendstream",
            content.len()
        ));
    }

    let mut file = "%PDF-1.7\n".to_owned();
    let size = objects.len() + 1;
    let mut xref = format!("xref\n0 {size}\n0000000000 65535 f \n");
    for (number, object) in (1..).zip(&objects) {
        writeln!(xref, "{:010} 00000 n ", file.len()).unwrap();
        writeln!(file, "{number} 0 obj\n{object}\nendobj").unwrap();
    }
    let trailer = format!("trailer\n<< /Size {size} /Root 1 0 R {trailer_entries} >>");
    let start = file.len();
    writeln!(file, "{xref}{trailer}\nstartxref\n{start}\n%%EOF").unwrap();
    file.into_bytes()
}
