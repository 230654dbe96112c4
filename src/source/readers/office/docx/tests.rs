use super::read_docx;
use crate::samples::docx::*;
use crate::source::readers::writer::RenditionWriter;
use crate::source::rendition::{Gap, Rendition};
use crate::source::unreadable::Unreadable;

fn read(bytes: &[u8]) -> Result<Rendition, Unreadable> {
    let mut out = RenditionWriter::default();
    read_docx(bytes, &mut out)?;
    out.finish()
}

fn text_of(body: &[String]) -> String {
    read(&from_body(&body.concat())).unwrap().text
}

fn line_of(children: &[&str]) -> String {
    text_of(&[paragraph_of(children)]).trim_end().to_owned()
}

#[test]
fn reads_a_varied_document() {
    let expected = "Acme Ltd\n\n# Annual report\n\n\
        Revenue was $1,200[^1] on 84 m² in 2026.\n\nAudited\n\n[^1]: Before tax.\n\n\
        # 제1조 목적\n\n  ① 계약 금액은 3,500만 원이다.\n- A bullet\n\n\
        | Region | Quarter | Sales |\n| North | Q1 | 500 |\n| North | Q2 | 700 |\n| Total |  | 1,200 |\n\n\
        (a+b)/2\n\nMargin\n\n|  | North | South |\n| Q1 | 12.5% |  |\n| Q2 | 28.1% | 7.4% |\n\n\
        - Plan\n  - Budget\n- Build\n";
    assert_eq!(read(&varied()).unwrap().text, expected);
}

#[test]
fn finds_a_main_file_with_another_name() {
    let bytes = package_at("word/document2.xml", &styled("1", "Title"), &[]);
    assert_eq!(read(&bytes).unwrap().text, "# Title\n");
}

#[test]
fn keeps_line_breaks_and_parts_figures_at_tabs() {
    let run = "<w:r><w:t>1</w:t><w:tab/><w:t>2</w:t><w:br/><w:t>3</w:t></w:r>";
    assert_eq!(line_of(&[run]), "1 2\n3");
}

#[test]
fn numbers_lists_as_word_does() {
    let items = [
        (1, 0),
        (1, 1),
        (1, 2),
        (1, 2),
        (1, 1),
        (1, 0),
        (1, 1),
        (2, 0),
        (2, 0),
    ];
    let body = items.map(|(list, depth)| list_item(list, depth, "x"));
    assert_eq!(
        text_of(&body),
        "1. x\n  1.1 x\n    (a) x\n    (b) x\n  1.2 x\n2. x\n  2.1 x\n1. x\n2. x\n"
    );
}

#[test]
fn numbers_korean_articles_through_their_style() {
    let body = [
        styled("Article", "목적"),
        styled("Article", "정의"),
        list_item(3, 1, "항"),
        list_item(3, 2, "목"),
        list_item(3, 2, "목"),
    ];
    assert_eq!(
        text_of(&body),
        "# 제1조 목적\n\n# 제2조 정의\n\n  ① 항\n    가. 목\n    나. 목\n"
    );
}

#[test]
fn shows_the_automatic_number_of_an_empty_cell() {
    let number = cell_with("", &list_item(1, 0, ""));
    let body = table(&[&[&number, &cell("Pens")], &[&number, &cell("Ink")]]);
    assert_eq!(text_of(&[body]), "| 1. | Pens |\n| 2. | Ink |\n");
}

#[test]
fn keeps_cells_in_their_columns_after_skipped_ones_and_drops_deleted_rows() {
    let wrapped = format!("<w:sdt><w:sdtContent>{}</w:sdtContent></w:sdt>", cell("5"));
    let body = table(&[
        &[&cell("Item"), &cell("Count")],
        &["<w:trPr><w:del/></w:trPr>", &cell("Old"), &cell("9")],
        &[r#"<w:trPr><w:gridBefore w:val="1"/></w:trPr>"#, &wrapped],
    ]);
    assert_eq!(text_of(&[body]), "| Item | Count |\n|  | 5 |\n");
}

#[test]
fn keeps_a_nested_table_a_table() {
    let inner = table(&[&[&cell("Pens"), &cell("5")]]);
    let body = table(&[&[&cell("Order"), &cell_with("", &inner)]]);
    assert_eq!(text_of(&[body]).trim_end(), "Order\n\n| Pens | 5 |");
}

#[test]
fn accepts_moves_and_deleted_paragraph_marks() {
    let deleted_mark =
        r#"<w:pPr><w:numPr><w:numId w:val="1"/></w:numPr><w:rPr><w:del/></w:rPr></w:pPr>"#;
    let body = [
        paragraph_of(&[
            deleted_mark,
            &run("One "),
            "<w:moveFrom>",
            &run("old"),
            "</w:moveFrom>",
        ]),
        paragraph_of(&["<w:moveTo>", &run("line"), "</w:moveTo>"]),
        list_item(1, 0, "First"),
    ];
    assert_eq!(text_of(&body), "One line\n\n1. First\n");
}

#[test]
fn leaves_out_text_that_a_style_hides() {
    let hidden = run_with(r#"<w:rStyle w:val="Secret"/>"#, "no");
    let shown = run_with(r#"<w:rStyle w:val="Secret"/><w:vanish w:val="0"/>"#, "yes");
    assert_eq!(line_of(&[&hidden, &shown]), "yes");
}

#[test]
fn marks_struck_text_once_across_runs() {
    let struck = |text| run_with("<w:strike/>", text);
    assert_eq!(
        line_of(&[&struck("$1,"), &struck("500 "), &run("$900")]),
        "~~$1,500~~ $900"
    );
}

#[test]
fn keeps_raised_text_apart_from_figures() {
    let raised = |text| run_with(r#"<w:vertAlign w:val="superscript"/>"#, text);
    let runs = [
        run("$1,200"),
        raised("1"),
        run(" 5"),
        raised("m"),
        run(" 21"),
        raised("st"),
        run(" 30"),
        raised("주1"),
    ];
    assert_eq!(line_of(&[&runs.concat()]), "$1,200¹ 5^m 21st 30^(주1)");
}

#[test]
fn shows_results_of_fields_but_not_of_those_inside_a_code() {
    let inner = field("REF total", &run("7"));
    let code = format!("IF </w:instrText></w:r>{inner}<w:r><w:instrText> = 7");
    let link = format!("<w:hyperlink>{}</w:hyperlink>", run(" here"));
    assert_eq!(line_of(&[&field(&code, &run("Paid")), &link]), "Paid here");
}

#[test]
fn draws_checkboxes_and_symbols() {
    let checkbox = r#"<w:r><w:fldChar w:fldCharType="begin"><w:ffData><w:checkBox><w:checked/></w:checkBox></w:ffData></w:fldChar></w:r>
        <w:r><w:fldChar w:fldCharType="end"/></w:r>"#;
    let symbol = r#"<w:r><w:sym w:font="Symbol" w:char="F0B3"/></w:r>"#;
    let micro = run_with(r#"<w:rFonts w:ascii="Symbol"/>"#, "m");
    assert_eq!(
        line_of(&[checkbox, symbol, &run("5 "), &micro, &run("g")]),
        "☒≥5 μg"
    );
}

#[test]
fn writes_each_shown_header_once_and_no_bare_page_number() {
    let section = |id| {
        format!(
            r#"<w:sectPr><w:headerReference w:type="default" r:id="{id}"/><w:headerReference w:type="first" r:id="header3"/>
            <w:footerReference w:type="default" r:id="footer"/></w:sectPr>"#
        )
    };
    let body = paragraph_of(&["<w:pPr>", &section("header1"), "</w:pPr>", &run("Text")])
        + &section("header2");
    let header = |text| format!("<w:hdr>{}</w:hdr>", paragraph(text));
    let footer = format!(
        "<w:ftr>{}{}</w:ftr>",
        paragraph_of(&[&field("PAGE", &run("2"))]),
        paragraph("Seoul")
    );
    let parts = [
        ("header1", &*header("Acme")),
        ("header2", &header("Acme")),
        ("header3", &header("Unused")),
        ("footer", &footer),
    ];
    assert_eq!(
        read(&with_parts(&body, &parts)).unwrap().text,
        "Acme\n\nText\n\nSeoul\n"
    );
}

#[test]
fn writes_a_note_after_the_table_that_refers_to_it() {
    let figure = paragraph_of(&[&run("5"), r#"<w:r><w:endnoteReference w:id="7"/></w:r>"#]);
    let body = table(&[&[&cell("Pens"), &cell_with("", &figure)]]);
    let notes = format!(
        r#"<w:endnotes><w:endnote w:id="7">{}</w:endnote></w:endnotes>"#,
        paragraph("Boxes.")
    );
    let text = read(&with_parts(&body, &[("endnotes", &notes)]))
        .unwrap()
        .text;
    assert_eq!(text, "| Pens | 5[^i] |\n\n[^i]: Boxes.\n");
}

#[test]
fn tells_a_scan_from_an_empty_document() {
    let picture = paragraph_of(&["<w:r>", &drawing("<a:blip/>"), "</w:r>"]);
    assert_eq!(read(&from_body(&picture)), Err(Unreadable::Scanned));
    assert_eq!(read(&from_paragraphs(&[""])), Err(Unreadable::Empty));
}

#[test]
fn refuses_elements_that_are_nested_too_deeply() {
    let body = "<w:sdt>".repeat(1000) + &"</w:sdt>".repeat(1000);
    assert!(matches!(
        read(&from_body(&body)),
        Err(Unreadable::Damaged { .. })
    ));
}

#[test]
fn reports_an_embedded_object_as_a_gap() {
    let object = r#"<w:r><w:object><o:OLEObject xmlns:o="urn:schemas-microsoft-com:office:office" r:id="package"/></w:object></w:r>"#;
    let bytes = with_parts(
        &paragraph_of(&[&run("Costs"), object]),
        &[("package", "<w:p></w:p>")],
    );
    assert_eq!(
        read(&bytes).unwrap().gaps,
        [Gap::Embedded("package.xml".to_owned())]
    );
}

#[test]
fn reports_an_imported_file_as_a_gap() {
    let body = paragraph("Costs") + r#"<w:altChunk r:id="aFChunk"/>"#;
    let bytes = with_parts(&body, &[("aFChunk", "<w:p></w:p>")]);
    assert_eq!(
        read(&bytes).unwrap().gaps,
        [Gap::Embedded("aFChunk.xml".to_owned())]
    );
}
