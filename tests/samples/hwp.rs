//! Makes documents of Hancom's word processor: HWP 5, which is binary, and HWPX, which is XML.
//!
//! Both kinds define the same shapes, which the constants here name. The two varied files hold the
//! same document.

use std::io::{Cursor, Write};

use flate2::Compression;
use flate2::write::DeflateEncoder;

use super::archive::zip_of;

pub const PLAIN: u16 = 0;
// These are paragraph shapes.
pub const HEADING: u16 = 1;
pub const NUMBERED: u16 = 2;
pub const SUBNUMBERED: u16 = 3;
pub const BULLETED: u16 = 4;
// These are character shapes. Hangul does not draw the strike of the last.
pub const RAISED: u16 = 1;
pub const STRUCK: u16 = 2;
pub const STRUCK_IN_3D: u16 = 3;

// These are flags of an HWP 5 file.
pub const COMPRESSED: u32 = 1;
pub const PASSWORD: u32 = 1 << 1;
pub const DISTRIBUTION: u32 = 1 << 2;
pub const TRACKS_CHANGES: u32 = 1 << 14;

/// The column, row, column span, row span and text of each cell of the varied files' table.
const CELLS: [(u16, u16, u16, u16, &str); 8] = [
    (0, 0, 2, 1, "구분"),
    (2, 0, 1, 1, "금액"),
    (0, 1, 1, 2, "재료비"),
    (1, 1, 1, 1, "소켓"),
    (2, 1, 1, 1, "3,000"),
    (1, 2, 1, 1, ""),
    (2, 2, 1, 1, "7,000"),
    (2, 3, 1, 1, "10,000"),
];

pub fn hwp_from_paragraphs(texts: &[&str]) -> Vec<u8> {
    let section = texts.iter().map(|text| binary::text(text)).collect();
    binary::file(COMPRESSED, &[section])
}

pub fn hwpx_from_paragraphs(texts: &[&str]) -> Vec<u8> {
    xml::file(&[texts.iter().map(|text| xml::text(text)).collect()])
}

/// An HWP 5 file that was saved for distribution, with the notice that stands in for its body.
pub fn locked() -> Vec<u8> {
    let notice = binary::text("이 문서는 상위 버전의 배포용 문서입니다.");
    binary::file(COMPRESSED | DISTRIBUTION, &[vec![notice]])
}

/// An HWP 5 file whose header says that it has a password.
pub fn with_password() -> Vec<u8> {
    binary::file(COMPRESSED | PASSWORD, &[Vec::new()])
}

pub fn varied_hwp() -> Vec<u8> {
    use binary::{Piece::*, *};

    let list = |id, words| {
        Control(control(
            id,
            &[],
            vec![record(72, &[1], vec![]), text(words)],
        ))
    };
    let start = || Control(control(b"secd", &[0, 0, 0, 0, 0, 0, 0, 1], vec![]));
    let table_number = Control(control(b"atno", &[4, 0, 1], vec![]));
    let caption = paragraph(PLAIN, vec![Text("표 "), table_number, Text(" 예산")]);
    let mut table = vec![record(72, &[1, 0, 0, 0, 2, 0], vec![]), caption];
    table.push(record(77, &[0, 0, 4, 3], vec![]));
    for (column, row, columns, rows, words) in CELLS {
        table.push(record(
            72,
            &[1, 0, 0, 0, column, row, columns, rows],
            vec![],
        ));
        table.push(text(words));
    }
    let text_box = record(76, &[], vec![record(72, &[1], vec![]), text("글상자")]);
    let group = record(
        76,
        &[],
        vec![text_box, record(76, &[], vec![record(85, &[], vec![])])],
    );
    let group = Control(control(b"gso ", &[0, 0], vec![group]));
    let script = record(88, &[vec![0, 0], string("a over b")].concat(), vec![]);
    let equation = Control(control(b"eqed", &[1, 0], vec![script]));
    let ruby = Control(control(
        b"tdut",
        &[string("韓"), string("한")].concat(),
        vec![],
    ));
    let overlap = Control(control(b"tcps", &[string("◯21"), vec![1]].concat(), vec![]));

    let first = vec![
        paragraph(
            HEADING,
            vec![
                start(),
                list(b"head", "머리말"),
                list(b"foot", "꼬리말"),
                Text("사업 개요"),
            ],
        ),
        paragraph(
            PLAIN,
            vec![
                Text("매출 1,200"),
                Styled(RAISED, "1)"),
                Text(" 증"),
                group,
                Text("가"),
                list(b"fn  ", "잠정치"),
            ],
        ),
        paragraph(NUMBERED, vec![Text("첫째"), list(b"tcmt", "숨은 설명")]),
        paragraph(
            SUBNUMBERED,
            vec![Styled(STRUCK, "취소"), Styled(STRUCK_IN_3D, " 유지")],
        ),
        paragraph(NUMBERED, vec![Text("둘째")]),
        paragraph(BULLETED, vec![Text("\u{f02b1} 항목")]),
        paragraph(PLAIN, vec![Control(control(b"tbl ", &[1, 0], table))]),
    ];
    let second = vec![
        paragraph(
            HEADING,
            vec![start(), list(b"head", "머리말"), Text("기타")],
        ),
        paragraph(
            PLAIN,
            vec![ruby, overlap, equation, Text("𠮷\t끝\n다음 줄")],
        ),
    ];
    file(COMPRESSED, &[first, second])
}

pub fn varied_hwpx() -> Vec<u8> {
    use xml::*;

    let list = |name: &str, words| {
        run(&format!(
            "<hp:ctrl><hp:{name}>{}</hp:{name}></hp:ctrl>",
            sublist(&text(words))
        ))
    };
    let plain = |words| styled(PLAIN, words);
    let start = || run(r#"<hp:secPr outlineShapeIDRef="1"/>"#);
    let table_number = run(r#"<hp:ctrl><hp:autoNum num="1" numType="TABLE"/></hp:ctrl>"#);
    let caption = sublist(&paragraph(
        PLAIN,
        &[plain("표 "), table_number, plain(" 예산")],
    ));
    let cells =
        CELLS.map(|(column, row, columns, rows, words)| (column, row, columns, rows, text(words)));
    let table = format!(
        r#"<hp:tbl><hp:caption side="TOP">{caption}</hp:caption>{}</hp:tbl>"#,
        rows(&cells)
    );
    let text_box = format!(
        "<hp:rect><hp:drawText>{}</hp:drawText></hp:rect>",
        sublist(&text("글상자"))
    );
    let group = run(&format!(
        r#"<hp:container>{text_box}<hp:pic/><hp:pos treatAsChar="0"/></hp:container>"#
    ));
    let inline = run(concat!(
        "<hp:dutmal><hp:mainText>韓</hp:mainText><hp:subText>한</hp:subText></hp:dutmal>",
        r#"<hp:compose circleType="SHAPE_CIRCLE" composeText="21"/>"#,
        "<hp:equation><hp:script>a over b</hp:script></hp:equation>",
        "<hp:t>𠮷<hp:tab/>끝<hp:lineBreak/>다음 줄</hp:t>",
    ));

    let first = [
        paragraph(
            HEADING,
            &[
                start(),
                list("header", "머리말"),
                list("footer", "꼬리말"),
                plain("사업 개요"),
            ],
        ),
        paragraph(
            PLAIN,
            &[
                plain("매출 1,200"),
                styled(RAISED, "1)"),
                plain(" 증"),
                group,
                plain("가"),
                list("footNote", "잠정치"),
            ],
        ),
        paragraph(
            NUMBERED,
            &[plain("첫째"), list("hiddenComment", "숨은 설명")],
        ),
        paragraph(
            SUBNUMBERED,
            &[styled(STRUCK, "취소"), styled(STRUCK_IN_3D, " 유지")],
        ),
        paragraph(NUMBERED, &[plain("둘째")]),
        paragraph(BULLETED, &[plain("\u{f02b1} 항목")]),
        paragraph(PLAIN, &[run(&table)]),
    ];
    let second = [
        paragraph(HEADING, &[start(), list("header", "머리말"), plain("기타")]),
        paragraph(PLAIN, &[inline]),
    ];
    file(&[first.concat(), second.concat()])
}

/// The parts of an HWP 5 file. The numbers of records are the tags in Hancom's specification.
pub mod binary {
    use super::*;

    pub struct Record {
        tag: u32,
        data: Vec<u8>,
        children: Vec<Record>,
    }

    pub enum Piece<'a> {
        Text(&'a str),
        Styled(u16, &'a str),
        /// Text that a tracked change deletes.
        Deleted(&'a str),
        Control(Record),
        /// A click-here field that is marked as unfilled.
        Field {
            guide: &'a str,
            content: &'a str,
        },
    }

    pub fn record(tag: u32, words: &[u16], children: Vec<Record>) -> Record {
        let data = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        Record {
            tag,
            data,
            children,
        }
    }

    pub fn control(id: &[u8; 4], words: &[u16], children: Vec<Record>) -> Record {
        let mut control = record(71, words, children);
        control.data.splice(..0, id.iter().rev().copied());
        control
    }

    pub fn string(text: &str) -> Vec<u16> {
        let units: Vec<u16> = text.encode_utf16().collect();
        [vec![units.len() as u16], units].concat()
    }

    pub fn text(text: &str) -> Record {
        paragraph(PLAIN, vec![Piece::Text(text)])
    }

    pub fn paragraph(shape: u16, pieces: Vec<Piece>) -> Record {
        let (mut units, mut shapes, mut ranges, mut controls) = (vec![], vec![], vec![], vec![]);
        for piece in pieces {
            let start = units.len() as u16;
            let character_shape = if let Piece::Styled(shape, _) = piece {
                shape
            } else {
                PLAIN
            };
            shapes.extend([start, 0, character_shape, 0]);
            match piece {
                Piece::Text(text) | Piece::Styled(_, text) => units.extend(units_of(text)),
                Piece::Deleted(text) => {
                    units.extend(units_of(text));
                    ranges.extend([start, 0, units.len() as u16, 0, 1, 0x1100]);
                }
                Piece::Control(control) => {
                    units.extend(long_control(11));
                    controls.push(control);
                }
                Piece::Field { guide, content } => {
                    units.extend([long_control(3), units_of(content), long_control(4)].concat());
                    let length = guide.encode_utf16().count();
                    let command = format!("Clickhere:set:0:Direction:wstring:{length}:{guide} ");
                    let mut field = control(b"%clk", &string(&command), vec![]);
                    field.data.splice(4..4, [0; 5]);
                    controls.push(field);
                }
            }
        }
        units.push(13);
        let lists = [(67, &units), (68, &shapes), (70, &ranges)];
        let lists = lists.map(|(tag, words)| record(tag, words, vec![]));
        let header = [units.len() as u16, 0, 0, 0, shape, 0, 0, 0, 0, 0, 0];
        record(66, &header, lists.into_iter().chain(controls).collect())
    }

    fn units_of(text: &str) -> Vec<u16> {
        let expand = |unit| {
            if unit == 9 {
                long_control(9)
            } else {
                vec![unit]
            }
        };
        text.encode_utf16().flat_map(expand).collect()
    }

    fn long_control(code: u16) -> Vec<u16> {
        vec![code, 0x6c20, 0x7462, 0, 0, 0, 0, code]
    }

    pub fn file(flags: u32, sections: &[Vec<Record>]) -> Vec<u8> {
        let mut header = b"HWP Document File".to_vec();
        header.resize(32, 0);
        header.extend([0x0500_0300, flags].map(u32::to_le_bytes).concat());
        header.resize(256, 0);
        let storage = if flags & TRACKS_CHANGES == 0 {
            "BodyText"
        } else {
            "ViewText"
        };
        let mut streams = vec![
            ("FileHeader".to_owned(), header),
            (
                "DocInfo".to_owned(),
                stream(flags, &definitions(sections.len())),
            ),
        ];
        for (index, section) in sections.iter().enumerate() {
            streams.push((format!("{storage}/Section{index}"), stream(flags, section)));
        }

        let buffer = Cursor::new(Vec::new());
        let mut file = cfb::CompoundFile::create_with_version(cfb::Version::V3, buffer).unwrap();
        file.create_storage(storage).unwrap();
        for (name, bytes) in streams {
            file.create_stream(name).unwrap().write_all(&bytes).unwrap();
        }
        file.flush().unwrap();
        file.into_inner().into_inner()
    }

    fn definitions(section_count: usize) -> Vec<Record> {
        let halves = |flags: u32| vec![flags as u16, (flags >> 16) as u16];
        let mut list = Vec::new();
        for flags in [0, 1 << 15, 1 << 18, 1 << 18 | 15 << 26] {
            list.push(record(21, &[vec![0; 23], halves(flags)].concat(), vec![]));
        }
        for levels in [[(2, "^1."), (0, "^n")], [(0, "^1."), (8, "^2)")]] {
            let levels = levels.map(|(format, pattern)| {
                [vec![format << 5, 0, 0, 0, 0, 0], string(pattern)].concat()
            });
            list.push(record(23, &levels.concat(), vec![]));
        }
        list.push(record(24, &[0, 0, 0, 0, 0, 0, 0xf06c], vec![]));
        for (kind, level, id) in [(0, 0, 0), (1, 0, 0), (2, 0, 2), (2, 1, 2), (3, 0, 1)] {
            let words = [halves(kind << 23 | level << 25), vec![0; 13], vec![id]];
            list.push(record(25, &words.concat(), vec![]));
        }
        vec![
            record(16, &[section_count as u16], vec![]),
            record(17, &[], list),
        ]
    }

    fn stream(flags: u32, records: &[Record]) -> Vec<u8> {
        let mut bytes = Vec::new();
        write_records(records, 0, &mut bytes);
        if flags & COMPRESSED == 0 {
            return bytes;
        }
        let mut encoder = DeflateEncoder::new(Vec::new(), Compression::fast());
        encoder.write_all(&bytes).unwrap();
        encoder.finish().unwrap()
    }

    fn write_records(records: &[Record], level: u32, bytes: &mut Vec<u8>) {
        for record in records {
            let size = record.data.len() as u32;
            bytes.extend((record.tag | level << 10 | size.min(0xfff) << 20).to_le_bytes());
            if size >= 0xfff {
                bytes.extend(size.to_le_bytes());
            }
            bytes.extend(&record.data);
            write_records(&record.children, level + 1, bytes);
        }
    }
}

/// The parts of an HWPX file.
pub mod xml {
    use super::*;

    const HEADER: &str = r#"<hh:head xmlns:hh="http://www.hancom.co.kr/hwpml/2011/head"><hh:refList>
<hh:charProperties>
  <hh:charPr id="0"><hh:strikeout shape="NONE"/></hh:charPr>
  <hh:charPr id="1"><hh:supscript/></hh:charPr>
  <hh:charPr id="2"><hh:strikeout shape="SOLID"/></hh:charPr>
  <hh:charPr id="3"><hh:strikeout shape="3D"/></hh:charPr>
</hh:charProperties>
<hh:numberings>
  <hh:numbering id="1"><hh:paraHead level="1" numFormat="ROMAN_CAPITAL">^1.</hh:paraHead></hh:numbering>
  <hh:numbering id="2">
    <hh:paraHead start="1" level="1" numFormat="DIGIT">^1.</hh:paraHead>
    <hh:paraHead start="1" level="2" numFormat="HANGUL_SYLLABLE">^2)</hh:paraHead>
  </hh:numbering>
</hh:numberings>
<hh:bullets><hh:bullet id="1" char="&#xf06c;"/></hh:bullets>
<hh:paraProperties>
  <hh:paraPr id="0"><hh:heading type="NONE" idRef="0" level="0"/></hh:paraPr>
  <hh:paraPr id="1"><hh:heading type="OUTLINE" idRef="0" level="0"/></hh:paraPr>
  <hh:paraPr id="2"><hh:heading type="NUMBER" idRef="2" level="0"/></hh:paraPr>
  <hh:paraPr id="3"><hh:heading type="NUMBER" idRef="2" level="1"/></hh:paraPr>
  <hh:paraPr id="4"><hh:heading type="BULLET" idRef="1" level="0"/></hh:paraPr>
</hh:paraProperties>
</hh:refList></hh:head>"#;
    const SECTION_NAMESPACES: &str = concat!(
        r#"xmlns:hs="http://www.hancom.co.kr/hwpml/2011/section" "#,
        r#"xmlns:hp="http://www.hancom.co.kr/hwpml/2011/paragraph""#,
    );
    const PACKAGE_NAMESPACES: &str = concat!(
        r#"xmlns:opf="http://www.idpf.org/2007/opf/" "#,
        r#"xmlns:hpf="http://www.hancom.co.kr/schema/2011/hpf""#,
    );

    pub fn text(text: &str) -> String {
        paragraph(PLAIN, &[styled(PLAIN, text)])
    }

    pub fn paragraph(shape: u16, runs: &[String]) -> String {
        format!(r#"<hp:p paraPrIDRef="{shape}">{}</hp:p>"#, runs.concat())
    }

    pub fn styled(shape: u16, text: &str) -> String {
        let text = text.replace('&', "&amp;").replace('<', "&lt;");
        format!(r#"<hp:run charPrIDRef="{shape}"><hp:t>{text}</hp:t></hp:run>"#)
    }

    pub fn run(content: &str) -> String {
        format!(r#"<hp:run charPrIDRef="0">{content}</hp:run>"#)
    }

    pub fn sublist(paragraphs: &str) -> String {
        format!("<hp:subList>{paragraphs}</hp:subList>")
    }

    /// Takes the column, row, column span, row span and paragraphs of each cell.
    pub fn rows(cells: &[(u16, u16, u16, u16, String)]) -> String {
        let mut xml = String::new();
        for cells in cells.chunk_by(|left, right| left.1 == right.1) {
            xml += "<hp:tr>";
            for (column, row, columns, rows, paragraphs) in cells {
                let address = format!(r#"<hp:cellAddr colAddr="{column}" rowAddr="{row}"/>"#);
                let span = format!(r#"<hp:cellSpan colSpan="{columns}" rowSpan="{rows}"/>"#);
                xml += &format!("<hp:tc>{}{address}{span}</hp:tc>", sublist(paragraphs));
            }
            xml += "</hp:tr>";
        }
        xml
    }

    /// Takes the paragraphs of each section.
    pub fn file(sections: &[String]) -> Vec<u8> {
        file_with(sections, &[])
    }

    /// Like [`file`], with the names and texts of further files, such as charts.
    pub fn file_with(sections: &[String], others: &[(&str, &str)]) -> Vec<u8> {
        let mut files = vec![
            ("mimetype".to_owned(), "application/hwp+zip".to_owned()),
            ("Contents/header.xml".to_owned(), HEADER.to_owned()),
        ];
        let (mut items, mut order) = (String::new(), String::new());
        for (index, paragraphs) in sections.iter().enumerate() {
            let name = format!("Contents/section{index}.xml");
            items += &format!(r#"<opf:item id="section{index}" href="{name}"/>"#);
            order += &format!(r#"<opf:itemref idref="section{index}"/>"#);
            files.push((
                name,
                format!("<hs:sec {SECTION_NAMESPACES}>{paragraphs}</hs:sec>"),
            ));
        }
        let lists = format!("<opf:manifest>{items}</opf:manifest><opf:spine>{order}</opf:spine>");
        let contents = format!("<opf:package {PACKAGE_NAMESPACES}>{lists}</opf:package>");
        files.push(("Contents/content.hpf".to_owned(), contents));
        for &(name, text) in others {
            files.push((name.to_owned(), text.to_owned()));
        }
        zip_of(&files)
    }

    /// A file with a password, or one that was saved for distribution.
    pub fn encrypted(is_for_distribution: bool) -> Vec<u8> {
        let flag = u8::from(is_for_distribution);
        let contents = format!(r#"<opf:package {PACKAGE_NAMESPACES} hpf:distribution="{flag}"/>"#);
        let manifest = concat!(
            r#"<odf:manifest xmlns:odf="urn:oasis:names:tc:opendocument:xmlns:manifest:1.0">"#,
            r#"<odf:file-entry full-path="Contents/section0.xml"><odf:encryption-data/>"#,
            "</odf:file-entry></odf:manifest>",
        );
        zip_of(&[
            ("mimetype", "application/hwp+zip"),
            ("META-INF/manifest.xml", manifest),
            ("Contents/content.hpf", &contents),
            ("Contents/section0.xml", "ciphertext"),
        ])
    }
}
