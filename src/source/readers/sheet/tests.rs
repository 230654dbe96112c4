use super::{read_ods, read_xls, read_xlsx};
use crate::samples::archive::zip_of;
use crate::samples::sheet::{self, Xlsx};
use crate::source::readers::writer::RenditionWriter;
use crate::source::rendition::{Gap, Part, Rendition};
use crate::source::unreadable::{Limit, Unreadable};

type Reader = fn(&[u8], &mut RenditionWriter) -> Result<(), Unreadable>;

fn render(read: Reader, bytes: &[u8]) -> Result<Rendition, Unreadable> {
    let mut out = RenditionWriter::default();
    read(bytes, &mut out)?;
    out.finish()
}

fn hidden(sheets: usize, rows: usize, columns: usize) -> Gap {
    Gap::Hidden {
        sheets,
        rows,
        columns,
    }
}

/// Returns the lines under the heading of a workbook's only sheet.
fn body(mut workbook: Xlsx, content: &str) -> String {
    workbook.sheet("S", content);
    let rendition = render(read_xlsx, &workbook.finish()).unwrap();
    rendition.text.replacen("\n# S\n\n", "", 1)
}

/// Lays out a sheet that is given as rows of cells with bars between them.
fn lay_out(rows: &[&str], merges: &[&str]) -> String {
    let mut workbook = Xlsx::default();
    let mut xml = String::from("<sheetData>");
    for (row, number) in rows.iter().zip(1..) {
        xml += &workbook.row(number, &row.split('|').collect::<Vec<_>>());
    }
    xml += "</sheetData><mergeCells>";
    for range in merges {
        xml += &format!(r#"<mergeCell ref="{range}"/>"#);
    }
    body(workbook, &(xml + "</mergeCells>"))
}

#[test]
fn xlsx_shows_what_is_visible() {
    let rendition = render(read_xlsx, &sheet::varied_xlsx()).unwrap();
    let expected = "
# 매출

2026년 지역별 매출
(단위: 백만 원)

| 지역 | 품목 | 매출 | 비중 |
| 동부 | 사과 | 1,200 | 12.5% |
| 동부 | 배 | 8,400 | 87.5% |
| 합계 |  | =SUM(D4:D5) | 100.0% |

※ 잠정치

[^D4]: 반품 제외

# Kinds

| Date | Loss | Sum | Paid | Ratio | Note |
| 2026년 7월 3일 | (120) | 0.3 | TRUE | #DIV/0! | R&D cost |
";
    assert_eq!(rendition.text, expected);
    assert_eq!(
        rendition.gaps,
        [Gap::FormulasWithoutValues(1), hidden(1, 1, 1)]
    );
    let total = Part::Rows {
        sheet: "매출".to_owned(),
        first_row: 7,
        columns: vec![1, 2, 4, 5],
    };
    assert!(rendition.layout.parts().any(|(part, _)| *part == total));
}

#[test]
fn xls_shows_what_is_visible() {
    let expected = "
# 예산

부서별 예산

| 부서 | 예산 | 집행률 | 기준일 |
| R&D팀 | 1,200원 | 87.30% | 2026년 07월 03일 |
| R&D팀 | 300원 | #DIV/0! |  |
| 합계 | 1,500원 |  |  |
";
    let rendition = render(read_xls, &sheet::varied_xls()).unwrap();
    assert_eq!(rendition.text, expected);
    assert_eq!(rendition.gaps, [hidden(1, 1, 1)]);
}

#[test]
fn ods_shows_what_is_visible() {
    let expected = "
# Sales

Sales 2026

| Region | Sales | Share |
| North | $1,200 | 12.5% |
| North | 300 |  |
| Total | =SUM(C3:C4) |  |

[^C3]: Before returns
";
    let rendition = render(read_ods, &sheet::varied_ods()).unwrap();
    assert_eq!(rendition.text, expected);
    assert_eq!(
        rendition.gaps,
        [Gap::FormulasWithoutValues(1), hidden(1, 1, 1)]
    );
}

#[test]
fn typed_cells_read_as_they_were_typed() {
    let row = ["1200", "-1,200", "$1,200.50", "12.5%", "2026-07-03", "007"];
    let rendition = render(read_xlsx, &sheet::xlsx(&[("S", &[&row])])).unwrap();
    assert_eq!(
        rendition.text,
        format!("\n# S\n\n| {} |\n", row.join(" | "))
    );
}

#[test]
fn a_long_sheet_is_one_table() {
    let rendition = render(read_xlsx, &sheet::long_xlsx(100)).unwrap();
    let (_, lines) = rendition.layout.parts().last().unwrap();
    assert_eq!(lines, 4..=104);
}

#[test]
fn spacers_and_section_titles_do_not_cut_a_table() {
    let rows = [
        "Item|2025||2026",
        "Sales|2000||1950",
        "",
        "Costs",
        "Rent|TBD||TBD",
        "",
        "Pay|(note 3)",
        "Tax|-||5",
        "",
        "",
        "|||7",
    ];
    let expected = "\
| Item | 2025 | 2026 |
| Sales | 2000 | 1950 |
| Costs |  |  |
| Rent | TBD | TBD |
| Pay | (note 3) |  |
| Tax | - | 5 |
|  |  | 7 |
";
    assert_eq!(lay_out(&rows, &[]), expected);
}

#[test]
fn a_table_with_its_own_header_is_another_block() {
    let rows = [
        "Prepared by|Kim",
        "Region|Q1|Q2",
        "North|1|2",
        "",
        "비용|||(단위: 원)",
        "항목|1월|2월|3월",
        "임차료|3|4|5",
        "",
        "Assumptions",
        "Tax|10%",
    ];
    let expected = "\
| Prepared by | Kim |

| Region | Q1 | Q2 |
| North | 1 | 2 |

비용
(단위: 원)

| 항목 | 1월 | 2월 | 3월 |
| 임차료 | 3 | 4 | 5 |

Assumptions

| Tax | 10% |
";
    assert_eq!(lay_out(&rows, &[]), expected);
}

#[test]
fn tables_side_by_side_are_parted() {
    let rows = ["Sales|||Costs", "Region|Q1||Item|Q1", "North|1||Rent|2"];
    assert_eq!(
        lay_out(&rows, &[]),
        "Sales\n\n| Region | Q1 |\n| North | 1 |\n\nCosts\n\n| Item | Q1 |\n| Rent | 2 |\n"
    );
}

#[test]
fn a_single_heading_stays_with_its_column() {
    assert_eq!(
        lay_out(&["|Amount", "North|1"], &[]),
        "|  | Amount |\n| North | 1 |\n"
    );
}

#[test]
fn a_merged_label_is_repeated_and_a_merged_figure_is_not() {
    let rows = ["Title", "", "North|a|1,200", "covered|b"];
    assert_eq!(
        lay_out(&rows, &["A1:C2", "A3:A4", "C3:C4"]),
        "Title\n\n| North | a | 1,200 |\n| North | b |  |\n"
    );
}

#[test]
fn a_merged_cell_shows_though_its_first_row_is_hidden() {
    let mut workbook = Xlsx::default();
    let rows = workbook.rows(&[&["North", "1"], &["", "2"]]);
    let rows = rows.replace(r#"<row r="1""#, r#"<row r="1" hidden="1""#);
    let content = format!(r#"<sheetData>{rows}</sheetData><mergeCell ref="A1:A2"/>"#);
    assert_eq!(body(workbook, &content), "| North | 2 |\n");
}

#[test]
fn a_stray_cell_in_the_far_corner_is_one_line() {
    let mut workbook = Xlsx::default();
    let rows = workbook.rows(&[&["North", "1"]]);
    let stray = r#"<row r="1048576"><c r="XFD1048576"><v>2</v></c></row>"#;
    assert_eq!(body(workbook, &(rows + stray)), "| North | 1 |\n\n2\n");
}

#[test]
fn dates_count_from_1904_if_the_workbook_says_so() {
    let mut workbook = Xlsx::default();
    workbook.before_sheets = r#"<workbookPr date1904="1"/>"#.to_owned();
    let style = workbook.style("yyyy.mm.dd");
    let row = format!(
        r#"<row><c s="{style}"><v>44744</v></c><c s="{style}" t="d"><v>2026-07-04T00:00:00</v></c></row>"#
    );
    assert_eq!(body(workbook, &row), "| 2026.07.03 | 2026.07.04 |\n");
}

#[test]
fn a_zero_that_only_awaits_calculation_shows_its_formula() {
    let row = "<row><c><f>1+2</f><v>0</v></c></row>";
    assert_eq!(body(Xlsx::default(), row), "0\n");
    let mut workbook = Xlsx::default();
    workbook.after_sheets = r#"<calcPr fullCalcOnLoad="1"/>"#.to_owned();
    assert_eq!(body(workbook, row), "=1+2\n");
}

#[test]
fn a_shared_formula_without_values_is_moved_to_each_cell() {
    let row = r#"<row><c><f t="shared" si="0">LOG10(A2)*$A$3&amp;"A2"</f></c><c><f t="shared" si="0"/></c></row>"#;
    assert_eq!(
        body(Xlsx::default(), row),
        "| =LOG10(A2)*$A$3&\"A2\" | =LOG10(B2)*$A$3&\"A2\" |\n"
    );
}

#[test]
fn an_xls_formula_that_was_never_calculated_is_a_gap() {
    let fields = [0, 0, 0, 3, 0, 0, 0xFFFF, 0, 0, 0, 3];
    let formula = sheet::xls_record(0x06, &fields, &[0x1E, 1, 0]);
    let rendition = render(read_xls, &sheet::xls(&[], &[("S", false, formula)])).unwrap();
    assert_eq!(rendition.text, "\n# S\n\n=?\n");
    assert_eq!(rendition.gaps, [Gap::FormulasWithoutValues(1)]);
}

#[test]
fn encrypted_workbooks_need_a_password() {
    let xls = sheet::xls(&sheet::xls_record(0x2F, &[1], &[]), &[]);
    assert_eq!(render(read_xls, &xls), Err(Unreadable::Password));
    let ods = zip_of(&[("META-INF/manifest.xml", "<manifest:encryption-data/>")]);
    assert_eq!(render(read_ods, &ods), Err(Unreadable::Password));
}

#[test]
fn a_workbook_with_no_text_is_empty() {
    let bytes = sheet::xlsx(&[("S", &[])]);
    assert_eq!(render(read_xlsx, &bytes), Err(Unreadable::Empty));
}

#[test]
fn a_sheet_that_is_cut_short_is_damaged() {
    let bytes = zip_of(&[("content.xml", "<document><table><table-row>")]);
    let expected = Unreadable::damaged("the XML is cut short");
    assert_eq!(render(read_ods, &bytes), Err(expected));
}

#[test]
fn text_that_is_repeated_past_the_limit_is_too_large() {
    let bytes = sheet::ods(
        r#"<table:table><table:table-row table:number-rows-repeated="1000000"><table:table-cell table:number-columns-repeated="1000"><text:p>x</text:p></table:table-cell></table:table-row></table:table>"#,
    );
    let expected = Unreadable::TooLarge(Limit::TextSize);
    assert_eq!(render(read_ods, &bytes), Err(expected));
}

#[test]
fn what_is_hidden_is_noted_once_for_the_workbook() {
    let mut workbook = Xlsx::default();
    let rows = workbook.rows(&[&["North", "1"], &["South", "2"]]);
    let rows = rows.replace(r#"<row r="1""#, r#"<row r="1" hidden="1""#);
    workbook.sheet("A", &rows);
    workbook.sheet("B", &rows);
    workbook.sheet_in_state("Damaged", "veryHidden", "<row></c>");
    let rendition = render(read_xlsx, &workbook.finish()).unwrap();
    assert_eq!(rendition.gaps, [hidden(1, 2, 0)]);
}

#[test]
fn what_hides_no_value_is_no_gap() {
    let mut workbook = Xlsx::default();
    let rows = workbook.rows(&[&["North"], &["", "2"]]);
    let rows = rows.replace(r#"<row r="1""#, r#"<row r="1" hidden="1""#);
    let empty = r#"<col min="3" max="16384" hidden="1"/><row r="3" hidden="1"><c s="0"/></row>"#;
    workbook.sheet("S", &format!(r#"{rows}{empty}<mergeCell ref="A1:A2"/>"#));
    workbook.sheet_in_state("Empty", "hidden", empty);
    assert_eq!(render(read_xlsx, &workbook.finish()).unwrap().gaps, []);
}

#[test]
fn a_compound_file_that_is_cut_short_is_plainly_damaged() {
    let bytes = crate::samples::hwp::varied_hwp();
    let expected = Unreadable::damaged("the file is cut short or malformed");
    assert_eq!(render(read_xls, &bytes[..600]), Err(expected));
}
