//! Makes Word documents.

use super::ooxml::{self, OfficePackage, escape};

/// The id `1` is what Korean Word gives to the first heading style.
const STYLES: &str = r#"<w:styles>
    <w:style w:type="paragraph" w:default="1" w:styleId="a"><w:name w:val="Normal"/></w:style>
    <w:style w:type="paragraph" w:styleId="1"><w:name w:val="heading 1"/><w:pPr><w:outlineLvl w:val="0"/></w:pPr></w:style>
    <w:style w:type="paragraph" w:styleId="Article"><w:name w:val="Article"/><w:basedOn w:val="1"/><w:pPr><w:numPr><w:numId w:val="3"/></w:numPr></w:pPr></w:style>
    <w:style w:type="character" w:styleId="Secret"><w:name w:val="Secret"/><w:rPr><w:vanish/></w:rPr></w:style>
    </w:styles>"#;

pub fn from_paragraphs(paragraphs: &[&str]) -> Vec<u8> {
    from_body(
        &paragraphs
            .iter()
            .map(|text| paragraph(text))
            .collect::<String>(),
    )
}

/// Makes a document from the XML inside `w:body`. See [`with_parts`] for what it can refer to.
pub fn from_body(body: &str) -> Vec<u8> {
    with_parts(body, &[])
}

/// Each part is a link's id and the XML that it leads to. The id is the kind of the link, such as
/// `footnotes` or `chart`, with a digit added if there are several.
///
/// Every document has the styles `1` (a heading), `Article` (a heading numbered 제1조) and `Secret`
/// (hidden), and the lists 1 (`1.`, `1.1`, `(a)`), 2 (the same, started again), 3 (`제1조`, `①`,
/// `가.`) and 4 (bullets).
pub fn with_parts(body: &str, parts: &[(&str, &str)]) -> Vec<u8> {
    package_at("word/document.xml", body, parts)
}

pub fn package_at(main_path: &str, body: &str, parts: &[(&str, &str)]) -> Vec<u8> {
    let mut package = OfficePackage::default();
    let document = format!("<w:document><w:body>{body}</w:body></w:document>");
    package.add(main_path, "wordprocessingml.document.main", &document);
    package.link("", "main", "officeDocument", main_path);
    let numbering = numbering();
    for (id, xml) in [("styles", STYLES), ("numbering", &numbering)]
        .iter()
        .chain(parts)
    {
        let kind = id.trim_end_matches(|c: char| c.is_ascii_digit());
        let family = match kind {
            "chart" | "diagramData" => "drawingml",
            _ => "wordprocessingml",
        };
        package.add(&format!("word/{id}.xml"), &format!("{family}.{kind}"), xml);
        package.link(main_path, id, kind, &format!("{id}.xml"));
    }
    package.finish()
}

fn numbering() -> String {
    let definition = |id: u32, levels: &[(&str, &str)]| {
        let mut xml = format!(r#"<w:abstractNum w:abstractNumId="{id}">"#);
        for (depth, (format, pattern)) in levels.iter().enumerate() {
            xml += &format!(
                r#"<w:lvl w:ilvl="{depth}"><w:start w:val="1"/><w:numFmt w:val="{format}"/><w:lvlText w:val="{pattern}"/></w:lvl>"#
            );
        }
        xml + "</w:abstractNum>"
    };
    let definitions = [
        definition(
            1,
            &[
                ("decimal", "%1."),
                ("decimal", "%1.%2"),
                ("lowerLetter", "(%3)"),
            ],
        ),
        definition(
            3,
            &[
                ("decimal", "제%1조"),
                ("decimalEnclosedCircle", "%2"),
                ("ganada", "%3."),
            ],
        ),
        definition(4, &[("bullet", "•"), ("bullet", "o")]),
    ];
    format!(
        r#"<w:numbering>{}<w:num w:numId="1"><w:abstractNumId w:val="1"/></w:num>
        <w:num w:numId="2"><w:abstractNumId w:val="1"/><w:lvlOverride w:ilvl="0"><w:startOverride w:val="1"/></w:lvlOverride></w:num>
        <w:num w:numId="3"><w:abstractNumId w:val="3"/></w:num>
        <w:num w:numId="4"><w:abstractNumId w:val="4"/></w:num></w:numbering>"#,
        definitions.concat()
    )
}

pub fn run(text: &str) -> String {
    run_with("", text)
}

pub fn run_with(properties: &str, text: &str) -> String {
    format!(
        r#"<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{}</w:t></w:r>"#,
        escape(text)
    )
}

pub fn paragraph(text: &str) -> String {
    paragraph_of(&[&run(text)])
}

pub fn paragraph_of(children: &[&str]) -> String {
    format!("<w:p>{}</w:p>", children.concat())
}

pub fn styled(style_id: &str, text: &str) -> String {
    paragraph_of(&[
        &format!(r#"<w:pPr><w:pStyle w:val="{style_id}"/></w:pPr>"#),
        &run(text),
    ])
}

pub fn list_item(list_id: u32, depth: usize, text: &str) -> String {
    let properties = format!(
        r#"<w:pPr><w:numPr><w:ilvl w:val="{depth}"/><w:numId w:val="{list_id}"/></w:numPr></w:pPr>"#
    );
    paragraph_of(&[&properties, &run(text)])
}

pub fn cell(text: &str) -> String {
    cell_with("", &paragraph(text))
}

pub fn cell_with(properties: &str, content: &str) -> String {
    format!("<w:tc><w:tcPr>{properties}</w:tcPr>{content}</w:tc>")
}

/// Each row is the XML of its children.
pub fn table(rows: &[&[&str]]) -> String {
    let width = rows.iter().map(|row| row.len()).max().unwrap_or_default();
    let columns = r#"<w:gridCol w:w="2000"/>"#.repeat(width);
    let rows: String = rows
        .iter()
        .map(|row| format!("<w:tr>{}</w:tr>", row.concat()))
        .collect();
    format!("<w:tbl><w:tblGrid>{columns}</w:tblGrid>{rows}</w:tbl>")
}

/// `result` is the XML of the runs that the field shows.
pub fn field(code: &str, result: &str) -> String {
    let [begin, separate, end] = ["begin", "separate", "end"]
        .map(|kind| format!(r#"<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>"#));
    format!("{begin}<w:r><w:instrText>{code}</w:instrText></w:r>{separate}{result}{end}")
}

/// A run with a text box, which Word saves once for newer and once for older programs.
pub fn text_box(text: &str) -> String {
    let content = format!("<w:txbxContent>{}</w:txbxContent>", paragraph(text));
    let drawing = drawing(&format!(
        r#"<a:graphic><a:graphicData uri="http://schemas.microsoft.com/office/word/2010/wordprocessingShape">
        <wps:wsp><wps:spPr/><wps:txbx>{content}</wps:txbx><wps:bodyPr/></wps:wsp></a:graphicData></a:graphic>"#
    ));
    format!(
        r#"<w:r><mc:AlternateContent><mc:Choice Requires="wps">{drawing}</mc:Choice>
        <mc:Fallback><w:pict><v:shape><v:textbox>{content}</v:textbox></v:shape></w:pict></mc:Fallback></mc:AlternateContent></w:r>"#
    )
}

pub fn drawing(graphic: &str) -> String {
    format!(
        r#"<w:drawing><wp:inline><wp:extent cx="3000000" cy="2000000"/><wp:docPr id="1" name="Object" descr="Alt text"/>{graphic}</wp:inline></w:drawing>"#
    )
}

pub fn varied() -> Vec<u8> {
    let body = [
        styled("1", "Annual report"),
        paragraph_of(&[
            &run("Revenue was "),
            r#"<w:del w:id="1" w:author="A"><w:r><w:delText>$900</w:delText></w:r></w:del>"#,
            &format!(r#"<w:ins w:id="2" w:author="A">{}</w:ins>"#, run("$1,200")),
            r#"<w:r><w:footnoteReference w:id="2"/></w:r>"#,
            &run_with("<w:vanish/>", " or less"),
            &run(" on 84 m"),
            &run_with(r#"<w:vertAlign w:val="superscript"/>"#, "2"),
            &run(" in "),
            &field("DATE", &run("2026")),
            &run("."),
            &text_box("Audited"),
        ]),
        styled("Article", "목적"),
        list_item(3, 1, "계약 금액은 3,500만 원이다."),
        list_item(4, 0, "A bullet"),
        table(&[
            &[&cell("Region"), &cell("Quarter"), &cell("Sales")],
            &[
                &cell_with(r#"<w:vMerge w:val="restart"/>"#, &paragraph("North")),
                &cell("Q1"),
                &cell("500"),
            ],
            &[
                &cell_with("<w:vMerge/>", "<w:p/>"),
                &cell("Q2"),
                &cell("700"),
            ],
            &[
                &cell_with(r#"<w:gridSpan w:val="2"/>"#, &paragraph("Total")),
                &cell("1,200"),
            ],
        ]),
        paragraph_of(&[
            "<m:oMath><m:f><m:num><m:r><m:t>a+b</m:t></m:r></m:num><m:den><m:r><m:t>2</m:t></m:r></m:den></m:f></m:oMath>",
        ]),
        paragraph_of(&[
            "<w:r>",
            &drawing(ooxml::CHART_GRAPHIC),
            &drawing(ooxml::SMART_ART_GRAPHIC),
            "</w:r>",
        ]),
        r#"<w:sectPr><w:headerReference w:type="default" r:id="header"/></w:sectPr>"#.to_owned(),
    ];
    let footnotes = format!(
        r#"<w:footnotes><w:footnote w:id="2">{}</w:footnote></w:footnotes>"#,
        paragraph("Before tax.")
    );
    with_parts(
        &body.concat(),
        &[
            ("footnotes", &footnotes),
            (
                "header",
                &format!("<w:hdr>{}</w:hdr>", paragraph("Acme Ltd")),
            ),
            ("chart", &ooxml::bar_chart()),
            ("diagramData", &ooxml::smart_art()),
        ],
    )
}
