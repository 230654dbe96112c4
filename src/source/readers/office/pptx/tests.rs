use super::read_pptx;
use crate::samples::ooxml::CHART_GRAPHIC;
use crate::samples::pptx::*;
use crate::source::readers::writer::RenditionWriter;
use crate::source::rendition::{Part, Rendition};

fn read(bytes: &[u8]) -> Rendition {
    let mut out = RenditionWriter::default();
    read_pptx(bytes, &mut out).unwrap();
    out.finish().unwrap()
}

/// Returns the lines that are not blank, with slashes between them.
fn lines(bytes: &[u8]) -> String {
    let text = read(bytes).text;
    let lines: Vec<&str> = text.lines().filter(|line| !line.is_empty()).collect();
    lines.join(" / ")
}

fn lines_of(shapes: &[String]) -> String {
    lines(&presentation(&[Slide::of(shapes)], ""))
}

fn lines_of_chart(chart: &str) -> String {
    let slide = Slide {
        chart: Some(chart.to_owned()),
        ..Slide::of(&[graphic_frame([5, 5, 50, 50], CHART_GRAPHIC)])
    };
    lines(&presentation(&[slide], ""))
}

/// Lays out texts as boxes of equal size.
fn grid(rows: &[&[&str]]) -> Vec<String> {
    let mut shapes = Vec::new();
    for (y, row) in (0..).zip(rows) {
        for (x, text) in (0..).zip(*row) {
            shapes.push(text_box([x * 30, y * 10, 28, 9], text));
        }
    }
    shapes
}

#[test]
fn reads_a_varied_presentation() {
    let expected = "\n# Results\n\n- 매출은 3,500만 원이다.\n  1. Exports doubled\n\n$4.2M\n\nRevenue\n\n\
        ## Notes\n\nMention the audit.\n\n# Sales\n\n\
        | Region | Quarter | Sales |\n| North | Q1 | 500 |\n| North | Q2 | 700 |\n| Total |  | 1,200 |\n\n\
        Margin\n\n|  | North | South |\n| Q1 | 12.5% |  |\n| Q2 | 28.1% | 7.4% |\n\n\
        - Plan\n  - Budget\n- Build\n";
    assert_eq!(read(&varied()).text, expected);
}

#[test]
fn a_hidden_slide_keeps_its_number() {
    let layout = read(&varied()).layout;
    let parts: Vec<&Part> = layout.parts().map(|(part, _)| part).collect();
    assert_eq!(parts, [&Part::Slide(1), &Part::Slide(3)]);
}

#[test]
fn reads_slides_in_the_order_of_the_presentation() {
    assert_eq!(
        lines(&from_slides(&[&["One", "a"], &["Two", "b"]])),
        "# One / a / # Two / b"
    );
}

#[test]
fn places_a_placeholder_where_its_master_has_it() {
    let shapes = [
        text_box([5, 50, 90, 5], "Below"),
        body(&paragraph("", "Body")),
        text_box([5, 13, 90, 5], "Above"),
    ];
    assert_eq!(lines_of(&shapes), "Above / - Body / Below");
}

#[test]
fn keeps_each_figure_with_its_caption() {
    let shapes = grid(&[
        &["$4.2M", "37%", "1,200"],
        &["Revenue", "Margin", "2026년 고객"],
    ]);
    assert_eq!(
        lines_of(&shapes),
        "$4.2M / Revenue / 37% / Margin / 1,200 / 2026년 고객"
    );
}

#[test]
fn reads_labels_beside_figures_row_by_row() {
    let shapes = grid(&[&["Revenue", "$4.2M"], &["Margin", "37%"]]);
    assert_eq!(lines_of(&shapes), "Revenue / $4.2M / Margin / 37%");
}

#[test]
fn keeps_the_texts_on_a_card_together() {
    let mut shapes = grid(&[&["High", "37%"], &["2026 risk", "Margin"]]);
    shapes.extend(
        [[0, 0, 100, 75], [0, 0, 29, 20], [30, 0, 29, 20]].map(|frame| text_box(frame, "")),
    );
    assert_eq!(lines_of(&shapes), "High / 2026 risk / 37% / Margin");
}

#[test]
fn leaves_out_what_the_audience_does_not_see() {
    let shapes = [
        text_box([5, 5, 20, 5], "Hidden").replace("descr=", r#"hidden="1" descr="#),
        text_box([101, 5, 20, 5], "Beside the slide"),
        group(
            [-30, 0, 20, 20],
            [0, 0, 20, 20],
            &[text_box([5, 5, 5, 5], "Moved off")],
        ),
        group(
            [0, 0, 20, 20],
            [500, 0, 20, 20],
            &[text_box([505, 5, 5, 5], "Shown")],
        ),
        shape(
            "",
            Some([90, 70, 5, 5]),
            r#"<a:p><a:fld type="slidenum"><a:t>1</a:t></a:fld></a:p>"#,
        ),
    ];
    assert_eq!(lines_of(&shapes), "Shown");
}

#[test]
fn writes_the_text_of_a_master_once() {
    let slides = [Slide::of(&[title("One")]), Slide::of(&[title("Two")])];
    let bytes = presentation(&slides, &text_box([5, 70, 50, 5], "Unaudited"));
    assert_eq!(lines(&bytes), "# One / Unaudited / # Two");
}

#[test]
fn numbers_run_on_past_deeper_items_only() {
    let item = paragraph(
        r#"<a:pPr><a:buAutoNum type="alphaLcParenR" startAt="2"/></a:pPr>"#,
        "x",
    );
    let deeper = paragraph(r#"<a:pPr lvl="1"/>"#, "y");
    let plain = paragraph("<a:pPr><a:buNone/></a:pPr>", "z");
    let shapes = [body(&format!("{item}{deeper}{item}{plain}{item}"))];
    assert_eq!(lines_of(&shapes), "b) x /   - y / c) x / z / b) x");
}

#[test]
fn adds_the_percentages_that_a_pie_shows() {
    let chart = r#"<c:chartSpace><c:chart><c:plotArea><c:pieChart><c:ser><c:tx><c:v>Sales</c:v></c:tx>
        <c:dLbls><c:showPercent val="1"/></c:dLbls>
        <c:val><c:numLit><c:pt idx="0"><c:v>30</c:v></c:pt><c:pt idx="1"><c:v>90</c:v></c:pt></c:numLit></c:val>
        </c:ser></c:pieChart></c:plotArea></c:chart></c:chartSpace>"#;
    assert_eq!(
        lines_of_chart(chart),
        "| Sales | Sales % | / | 30 | 25% | / | 90 | 75% |"
    );
}

#[test]
fn reads_a_waterfall_chart() {
    let chart = r#"<cx:chartSpace><cx:chartData><cx:data id="0">
        <cx:strDim type="cat"><cx:lvl><cx:pt idx="0">Costs</cx:pt></cx:lvl></cx:strDim>
        <cx:numDim type="val"><cx:lvl formatCode="General"><cx:pt idx="0">-4.4000000000000004</cx:pt></cx:lvl></cx:numDim>
        </cx:data></cx:chartData><cx:chart><cx:plotArea><cx:plotAreaRegion><cx:series layoutId="waterfall">
        <cx:tx><cx:txData><cx:v>Profit</cx:v></cx:txData></cx:tx><cx:dataId val="0"/>
        </cx:series></cx:plotAreaRegion></cx:plotArea></cx:chart></cx:chartSpace>"#;
    assert_eq!(lines_of_chart(chart), "|  | Profit | / | Costs | -4.4 |");
}

#[test]
fn takes_percent_from_the_axis_and_keeps_typed_labels() {
    let chart = r#"<c:chartSpace><c:chart><c:plotArea><c:barChart><c:ser><c:tx><c:v>Share</c:v></c:tx>
        <c:dLbls><c:dLbl><c:idx val="0"/><c:tx><c:rich><a:p><a:r><a:t>Record</a:t></a:r></a:p></c:rich></c:tx></c:dLbl></c:dLbls>
        <c:val><c:numLit><c:pt idx="0"><c:v>0.456</c:v></c:pt></c:numLit></c:val>
        </c:ser><c:axId val="1"/><c:axId val="2"/></c:barChart>
        <c:valAx><c:axId val="2"/><c:numFmt formatCode="0%" sourceLinked="0"/></c:valAx></c:plotArea></c:chart></c:chartSpace>"#;
    assert_eq!(
        lines_of_chart(chart),
        "| Share | Share | / | 45.6% | Record |"
    );
}

#[test]
fn writes_the_numbers_of_a_chart_in_their_formats() {
    let chart = r#"<c:chartSpace><c:chart><c:plotArea><c:lineChart><c:ser><c:tx><c:v>Profit</c:v></c:tx>
        <c:cat><c:numLit><c:formatCode>yyyy-mm</c:formatCode><c:pt idx="0"><c:v>46206</c:v></c:pt></c:numLit></c:cat>
        <c:val><c:numLit><c:formatCode>$#,##0.0;($#,##0.0)</c:formatCode><c:pt idx="0"><c:v>-1234.56</c:v></c:pt></c:numLit></c:val>
        </c:ser></c:lineChart></c:plotArea></c:chart></c:chartSpace>"#;
    assert_eq!(
        lines_of_chart(chart),
        "|  | Profit | / | 2026-07 | ($1,234.6) |"
    );
}
