//! Makes spreadsheets: XLSX, XLS and ODS.

use std::io::{Cursor, Write};

use super::archive::zip_of;

const MAIN: &str = "http://schemas.openxmlformats.org/spreadsheetml/2006/main";
const LINKS: &str = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
const PACKAGE: &str = "http://schemas.openxmlformats.org/package/2006";
const CONTENT_TYPE: &str = "application/vnd.openxmlformats-officedocument.spreadsheetml";
const DATE_FORMAT: &str = "yyyy-mm-dd";

/// Makes a workbook from each sheet's name and rows.
///
/// As when it is typed into Excel, a cell such as `1200`, `1,200`, `$1,200`, `12.5%` or
/// `2026-07-03` is stored as a number with that format. `=SUM(B2:B5)` is a formula with no value.
pub fn xlsx(sheets: &[(&str, &[&[&str]])]) -> Vec<u8> {
    let mut workbook = Xlsx::default();
    for (name, rows) in sheets {
        let rows = workbook.rows(rows);
        workbook.sheet(name, &format!("<sheetData>{rows}</sheetData>"));
    }
    workbook.finish()
}

/// Makes a sheet with a header and `rows` rows of ten numbers, percentages, dates and strings.
pub fn long_xlsx(rows: usize) -> Vec<u8> {
    let mut workbook = Xlsx::default();
    let header = "Order Region Product Date Units Price Amount Margin Weight Status";
    let mut xml = workbook.row(1, &header.split(' ').collect::<Vec<_>>());
    for index in 0..rows {
        let cells = [
            format!("{}", 100_000 + index),
            ["North", "South", "동부", "서부"][index % 4].to_owned(),
            format!("Item {}", index % 5000),
            format!("2026-{:02}-{:02}", index % 12 + 1, index % 28 + 1),
            format!("{}", index * 7 % 500),
            format!("${}.{:02}", index * 13 % 900 + 1, index % 100),
            format!("{},{:03}", index % 90 + 1, index * 31 % 1000),
            format!("{}.{}%", index * 3 % 60, index % 10),
            format!("{}.{}", index % 40, index % 9 + 1),
            ["Paid", "Open", "Late"][index % 3].to_owned(),
        ];
        xml += &workbook.row(index + 2, &cells);
    }
    workbook.sheet("Orders", &format!("<sheetData>{xml}</sheetData>"));
    workbook.finish()
}

/// Builds a workbook from the XML of its sheets.
#[derive(Default)]
pub struct Xlsx {
    /// Elements of the workbook that stand before and after its sheets.
    pub before_sheets: String,
    pub after_sheets: String,
    sheets: Vec<String>,
    files: Vec<(String, String)>,
    formats: Vec<String>,
    strings: String,
    string_indexes: std::collections::HashMap<String, usize>,
}

impl Xlsx {
    /// Returns the index of a style with the number format `code`.
    pub fn style(&mut self, code: &str) -> usize {
        if !self.formats.iter().any(|known| known == code) {
            self.formats.push(code.to_owned());
        }
        self.formats.iter().position(|known| known == code).unwrap() + 1
    }

    /// Returns the XML of rows from the first on. See [`xlsx`] for how cells are stored.
    pub fn rows(&mut self, rows: &[&[&str]]) -> String {
        let numbered = rows.iter().zip(1..);
        numbered
            .map(|(row, number)| self.row(number, row))
            .collect()
    }

    pub fn row(&mut self, number: usize, cells: &[impl AsRef<str>]) -> String {
        let mut xml = format!(r#"<row r="{number}">"#);
        for (index, text) in cells.iter().enumerate() {
            let text = text.as_ref();
            let at = format!("{}{number}", column_name(index));
            if let Some(formula) = text.strip_prefix('=') {
                xml += &format!(r#"<c r="{at}"><f>{}</f><v/></c>"#, escape(formula));
            } else if let Some((value, code)) = typed_number(text) {
                let style = self.style(&code);
                xml += &format!(r#"<c r="{at}" s="{style}"><v>{value}</v></c>"#);
            } else if !text.is_empty() {
                xml += &format!(r#"<c r="{at}" t="s"><v>{}</v></c>"#, self.string(text));
            }
        }
        xml + "</row>"
    }

    /// Adds a sheet. `content` is what its `worksheet` element holds.
    pub fn sheet(&mut self, name: &str, content: &str) {
        self.sheet_in_state(name, "visible", content);
    }

    pub fn sheet_in_state(&mut self, name: &str, state: &str, content: &str) {
        let number = self.sheets.len() + 1;
        let name = escape(name);
        self.sheets.push(format!(
            r#"<sheet name="{name}" sheetId="{number}" state="{state}" r:id="rId{number}"/>"#
        ));
        self.files.push((
            format!("xl/worksheets/sheet{number}.xml"),
            format!(r#"<worksheet xmlns="{MAIN}">{content}</worksheet>"#),
        ));
    }

    /// Gives the last sheet its one comment.
    pub fn comment(&mut self, cell: &str, text: &str) {
        let number = self.sheets.len();
        self.files.push((
            format!("xl/worksheets/_rels/sheet{number}.xml.rels"),
            relationships(&[("comments", format!("../comments{number}.xml"))]),
        ));
        self.files.push((
            format!("xl/comments{number}.xml"),
            format!(
                r#"<comments xmlns="{MAIN}"><authors><author>Kim</author></authors><commentList><comment ref="{cell}" authorId="0"><text><t>{text}</t></text></comment></commentList></comments>"#
            ),
        ));
    }

    pub fn finish(self) -> Vec<u8> {
        let mut links: Vec<_> = (1..=self.sheets.len())
            .map(|number| ("worksheet", format!("worksheets/sheet{number}.xml")))
            .collect();
        links.push(("styles", "styles.xml".to_owned()));
        links.push(("sharedStrings", "sharedStrings.xml".to_owned()));
        let overrides = links.iter().map(|(kind, path)| {
            format!(r#"<Override PartName="/xl/{path}" ContentType="{CONTENT_TYPE}.{kind}+xml"/>"#)
        });
        let content_types = format!(
            r#"<Types xmlns="{PACKAGE}/content-types"><Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/><Default Extension="xml" ContentType="application/xml"/><Override PartName="/xl/workbook.xml" ContentType="{CONTENT_TYPE}.sheet.main+xml"/>{}</Types>"#,
            overrides.collect::<String>()
        );
        let workbook = format!(
            r#"<workbook xmlns="{MAIN}" xmlns:r="{LINKS}">{}<sheets>{}</sheets>{}</workbook>"#,
            self.before_sheets,
            self.sheets.concat(),
            self.after_sheets
        );
        let root_links = relationships(&[("officeDocument", "xl/workbook.xml".to_owned())]);
        let strings = format!(r#"<sst xmlns="{MAIN}">{}</sst>"#, self.strings);
        let shared = [
            ("[Content_Types].xml", content_types),
            ("_rels/.rels", root_links),
            ("xl/workbook.xml", workbook),
            ("xl/_rels/workbook.xml.rels", relationships(&links)),
            ("xl/styles.xml", self.styles()),
            ("xl/sharedStrings.xml", strings),
        ];
        let mut files = shared.map(|(name, xml)| (name.to_owned(), xml)).to_vec();
        files.extend(self.files);
        zip_of(&files)
    }

    fn string(&mut self, text: &str) -> usize {
        let count = self.string_indexes.len();
        let index = *self.string_indexes.entry(text.to_owned()).or_insert(count);
        if index == count {
            self.strings += &format!("<si><t>{}</t></si>", escape(text));
        }
        index
    }

    fn styles(&self) -> String {
        let (mut codes, mut styles) = (String::new(), String::new());
        for (code, id) in self.formats.iter().zip(164..) {
            codes += &format!(r#"<numFmt numFmtId="{id}" formatCode="{}"/>"#, escape(code));
            styles += &format!(r#"<xf numFmtId="{id}" applyNumberFormat="1"/>"#);
        }
        format!(
            r#"<styleSheet xmlns="{MAIN}"><numFmts>{codes}</numFmts><fonts><font/></fonts><fills><fill/></fills><borders><border/></borders><cellStyleXfs><xf/></cellStyleXfs><cellXfs><xf numFmtId="0"/>{styles}</cellXfs></styleSheet>"#
        )
    }
}

fn relationships(links: &[(&str, String)]) -> String {
    let mut xml = format!(r#"<Relationships xmlns="{PACKAGE}/relationships">"#);
    for ((kind, target), id) in links.iter().zip(1..) {
        xml += &format!(r#"<Relationship Id="rId{id}" Type="{LINKS}/{kind}" Target="{target}"/>"#);
    }
    xml + "</Relationships>"
}

/// Returns the number that `text` stands for, and a format that shows it as `text`.
fn typed_number(text: &str) -> Option<(f64, String)> {
    if text.len() == DATE_FORMAT.len()
        && let Ok(date) = text.parse::<jiff::civil::Date>()
    {
        let days = (date - jiff::civil::date(1899, 12, 30)).get_days();
        return Some((days.into(), DATE_FORMAT.to_owned()));
    }
    let unsigned = text.strip_prefix('-').unwrap_or(text);
    let digits = unsigned
        .trim_start_matches(['$', '₩'])
        .trim_end_matches('%');
    let has_leading_zero = digits.len() > 1 && digits.starts_with('0') && !digits.starts_with("0.");
    if has_leading_zero
        || !digits
            .chars()
            .all(|c| c.is_ascii_digit() || ",.".contains(c))
    {
        return None;
    }
    let mut value: f64 = digits.replace(',', "").parse().ok()?;
    if text.starts_with('-') {
        value = -value;
    }
    if text.ends_with('%') {
        value /= 100.0;
    }
    let mut pattern = if digits.contains(',') { "#,##0" } else { "0" }.to_owned();
    if let Some((_, places)) = digits.split_once('.') {
        pattern += &format!(".{}", "0".repeat(places.len()));
    }
    if value.to_string() == text {
        return Some((value, "General".to_owned()));
    }
    Some((value, unsigned.replace(digits, &pattern)))
}

fn column_name(index: usize) -> String {
    let letter = char::from(b'A' + (index % 26) as u8);
    match index / 26 {
        0 => letter.to_string(),
        rounds => format!("{}{letter}", column_name(rounds - 1)),
    }
}

fn escape(text: &str) -> String {
    let text = text.replace('&', "&amp;").replace('<', "&lt;");
    text.replace('"', "&quot;")
}

pub fn varied_xlsx() -> Vec<u8> {
    let mut workbook = Xlsx::default();
    let rows = workbook.rows(&[
        &["2026년 지역별 매출"],
        &["", "", "", "", "(단위: 백만 원)"],
        &["지역", "품목", "원가", "매출", "비중"],
        &["동부", "사과", "7", "1,200", "12.5%"],
        &["", "배", "8", "8,400", "87.5%"],
        &[],
        &["합계", "", "15", "=SUM(D4:D5)", "100.0%"],
    ]);
    let hidden_row = r#"<row r="8" hidden="1"><c r="A8"><v>999</v></c></row>"#;
    let note = workbook.row(9, &["※ 잠정치"]);
    workbook.sheet(
        "매출",
        &format!(
            r#"<cols><col min="3" max="3" width="9" hidden="1"/></cols><sheetData>{rows}{hidden_row}{note}</sheetData><mergeCells><mergeCell ref="A1:E1"/><mergeCell ref="A4:A5"/></mergeCells>"#
        ),
    );
    workbook.comment("D4", "반품 제외");
    let rows = workbook.rows(&[&["Secret", "1"]]);
    workbook.sheet_in_state(
        "Hidden",
        "hidden",
        &format!("<sheetData>{rows}</sheetData>"),
    );

    let header = workbook.row(1, &["Date", "Loss", "Sum", "Paid", "Ratio", "Note"]);
    let date = workbook.style(r#"yyyy"년" m"월" d"일""#);
    let loss = workbook.style("#,##0_);[Red](#,##0)");
    workbook.sheet(
        "Kinds",
        &format!(
            r#"<sheetData>{header}<row><c s="{date}"><v>46206</v></c><c s="{loss}"><v>-120</v></c><c><f>0.1+0.2</f><v>0.30000000000000004</v></c><c t="b"><v>1</v></c><c t="e"><f>1/0</f><v>#DIV/0!</v></c><c t="inlineStr"><is><r><t>R&amp;</t></r><r><t>D_x000A_cost</t></r></is></c></row></sheetData>"#
        ),
    );
    workbook.finish()
}

/// Makes an OpenDocument spreadsheet from its `table:table` elements. A table of the style
/// `hidden` is hidden.
pub fn ods(tables: &str) -> Vec<u8> {
    let urn = "urn:oasis:names:tc:opendocument:xmlns";
    let media_type = "application/vnd.oasis.opendocument.spreadsheet";
    let manifest = format!(
        r#"<manifest:manifest xmlns:manifest="{urn}:manifest:1.0" manifest:version="1.2"><manifest:file-entry manifest:full-path="/" manifest:media-type="{media_type}"/><manifest:file-entry manifest:full-path="content.xml" manifest:media-type="text/xml"/></manifest:manifest>"#
    );
    let content = format!(
        r#"<office:document-content xmlns:office="{urn}:office:1.0" xmlns:table="{urn}:table:1.0" xmlns:text="{urn}:text:1.0" xmlns:style="{urn}:style:1.0" xmlns:of="{urn}:of:1.2" office:version="1.2"><office:automatic-styles><style:style style:name="hidden" style:family="table"><style:table-properties table:display="false"/></style:style></office:automatic-styles><office:body><office:spreadsheet>{tables}</office:spreadsheet></office:body></office:document-content>"#
    );
    zip_of(&[
        ("mimetype", media_type),
        ("META-INF/manifest.xml", &manifest),
        ("content.xml", &content),
    ])
}

pub fn varied_ods() -> Vec<u8> {
    let cell = |attributes: &str, text: &str| {
        format!("<table:table-cell {attributes}><text:p>{text}</text:p></table:table-cell>")
    };
    let text = |text: &str| cell("", text);
    let row = |attributes: &str, cells: &[&str]| {
        let cells = cells.concat();
        format!("<table:table-row {attributes}>{cells}</table:table-row>")
    };
    let share = r#"office:value-type="percentage" office:value="0.125""#;
    let commented = r#"<table:table-cell office:value-type="float" office:value="1200"><office:annotation><text:p>Before returns</text:p></office:annotation><text:p>$1,200</text:p></table:table-cell>"#;
    let bare = r#"<table:table-cell office:value-type="float" office:value="300"/>"#;
    let formula = r#"<table:table-cell table:formula="of:=SUM([.C3:.C4])"/>"#;
    let empty = r#"<table:table-cell table:number-columns-repeated="16384"/>"#;
    let north = cell(r#"table:number-rows-spanned="2""#, "North");
    let covered = "<table:covered-table-cell/>";
    let rows = [
        row("", &[&text("Sales<text:s/><text:span>2026</text:span>")]),
        row(
            "",
            &[&["Region", "Cost", "Sales", "Share"].map(text).concat()],
        ),
        row("", &[&north, &text("7"), commented, &cell(share, "12.5%")]),
        row("", &[covered, &text("8"), bare]),
        row(r#"table:visibility="filter""#, &[&text("South")]),
        row("", &[&text("Total"), &text("15"), formula]),
        row(r#"table:number-rows-repeated="1048570""#, &[empty]),
    ];
    ods(&format!(
        r#"<table:table table:name="Sales"><table:table-column/><table:table-column table:visibility="collapse"/><table:table-column table:number-columns-repeated="16382"/>{}</table:table><table:table table:name="Hidden" table:style-name="hidden"><table:table-column/>{}</table:table>"#,
        rows.concat(),
        row("", &[&text("Secret")])
    ))
}

/// Makes a record of an XLS file from its leading fields of two bytes and the rest.
pub fn xls_record(kind: u16, fields: &[u16], rest: &[u8]) -> Vec<u8> {
    let header = [kind, (fields.len() * 2 + rest.len()) as u16];
    let words = header.iter().chain(fields);
    let mut record: Vec<u8> = words.flat_map(|word| word.to_le_bytes()).collect();
    record.extend(rest);
    record
}

/// Makes an XLS file from the records that its sheets share, and each sheet's name, whether it is
/// hidden, and records.
pub fn xls(shared: &[u8], sheets: &[(&str, bool, Vec<u8>)]) -> Vec<u8> {
    let start = |kind| xls_record(0x809, &[0x600, kind, 0x0DBB, 0x07CC, 0, 0, 6, 0], &[]);
    let end = xls_record(0x0A, &[], &[]);
    let entry = |name: &str, is_hidden: bool, offset: usize| {
        let fields = [offset as u16, (offset >> 16) as u16, is_hidden.into()];
        let mut name = xls_string(name);
        // The length of a sheet's name takes only one byte.
        name.remove(1);
        xls_record(0x85, &fields, &name)
    };
    let mut stream = [&start(5), shared].concat();
    let entries_length: usize = sheets.iter().map(|s| entry(s.0, false, 0).len()).sum();
    let first_offset = stream.len() + entries_length + end.len();
    let mut bodies = Vec::new();
    for (name, is_hidden, records) in sheets {
        stream.extend(entry(name, *is_hidden, first_offset + bodies.len()));
        bodies.extend([&start(0x10)[..], records, &end].concat());
    }
    stream.extend([end, bodies].concat());

    let buffer = Cursor::new(Vec::new());
    let mut file = cfb::CompoundFile::create_with_version(cfb::Version::V3, buffer).unwrap();
    let mut workbook = file.create_stream("Workbook").unwrap();
    workbook.write_all(&stream).unwrap();
    drop(workbook);
    file.into_inner().into_inner()
}

fn xls_string(text: &str) -> Vec<u8> {
    let mut bytes = (text.encode_utf16().count() as u16).to_le_bytes().to_vec();
    bytes.push(1);
    bytes.extend(text.encode_utf16().flat_map(u16::to_le_bytes));
    bytes
}

pub fn varied_xls() -> Vec<u8> {
    let style = |format| xls_record(0xE0, &[0, format, 1, 0x20, 0x400, 0, 0, 0, 0, 0x20C0], &[]);
    let [won, percent, date] = [1, 2, 3];
    let shared = [
        xls_record(0x41E, &[164], &xls_string(r#"#,##0"원""#)),
        [0, 164, 10, 31].map(style).concat(),
        // The one shared string, "R&D팀", goes on in a second record with wider characters.
        xls_record(0xFC, &[1, 0, 1, 0, 4], b"\0R&D"),
        xls_record(0x3C, &[], &[1, 0x00, 0xD3]),
    ];
    let label = |row, column, text| xls_record(0x204, &[row, column, 0], &xls_string(text));
    let number = |at: [u16; 3], value: f64| xls_record(0x203, &at, &value.to_le_bytes());
    let integer = |value: u16| value << 2 | 2;
    let formula = [&1500f64.to_le_bytes()[..], &[0; 6], &[3, 0, 0x1E, 0xDC, 5]].concat();
    let header = ["부서", "원가", "예산", "집행률", "기준일"]
        .into_iter()
        .zip(0..);
    let records = [
        xls_record(0x7D, &[1, 1, 2000, 0, 1, 0], &[]),
        xls_record(0x208, &[4, 0, 1, 255, 0, 0, 0x120, 0], &[]),
        label(0, 0, "부서별 예산"),
        header.flat_map(|(text, at)| label(1, at, text)).collect(),
        xls_record(0xFD, &[2, 0, 0, 0, 0], &[]),
        xls_record(
            0xBD,
            &[2, 1, 0, integer(7), 0, won, integer(1200), 0, 2],
            &[],
        ),
        number([2, 3, percent], 0.873),
        number([2, 4, date], 46206.0),
        xls_record(0x27E, &[3, 2, won, integer(300), 0], &[]),
        xls_record(0x205, &[3, 3, 0], &[7, 1]),
        label(4, 0, "숨긴 행"),
        label(5, 0, "합계"),
        xls_record(0x06, &[5, 2, won], &formula),
        xls_record(0xE5, &[1, 2, 3, 0, 0], &[]),
    ];
    let sheets = [
        ("예산", false, records.concat()),
        ("Hidden", true, label(0, 0, "Secret")),
    ];
    xls(&shared.concat(), &sheets)
}
