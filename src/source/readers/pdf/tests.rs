use crate::samples::pdf::{self as samples, Page};
use crate::source::readers::writer::RenditionWriter;
use crate::source::rendition::{Gap, Part, Rendition};
use crate::source::unreadable::Unreadable;

fn read(bytes: &[u8]) -> Result<Rendition, Unreadable> {
    let mut out = RenditionWriter::default();
    super::read(bytes, &mut out)?;
    out.finish()
}

#[track_caller]
fn assert_lines(pages: &[Page], expected: &[&str]) {
    let text = read(&samples::document(pages)).unwrap().text;
    let lines: Vec<&str> = text.lines().filter(|line| !line.is_empty()).collect();
    assert_eq!(lines, expected);
}

fn page() -> Page {
    Page::default()
}

/// Places a label and right-aligned figures on each line, with no rules.
fn statement(mut page: Page, top: f64, rows: &[[&str; 3]]) -> Page {
    for (index, [label, first, second]) in rows.iter().enumerate() {
        let y = top + 14.0 * index as f64;
        page = page.text(72.0, y, label).right_aligned(380.0, y, first);
        page = page.right_aligned(480.0, y, second);
    }
    page
}

const LEFT_COLUMN: [&str; 4] = [
    "The northern depot opened in",
    "March and handled more parcels",
    "than any other site in its own",
    "first year.",
];
const RIGHT_COLUMN: [&str; 4] = [
    "The southern depot closed for",
    "repairs in June and stayed shut",
    "until the roof was replaced in",
    "late autumn.",
];

#[test]
fn a_varied_file_is_read_whole() {
    assert_eq!(
        read(&samples::varied()).unwrap().text,
        "\n# Quarterly report\n\n\
         Revenue rose in every region during the third quarter, and the company opened two depots.\n\n\
         Freight cost $1,200[^1]\n\n- Hire two drivers\n- Renew the lease\n\n\
         | Region | Revenue |\n| North | 4,100 |\n| South | 3,250 |\n\n\
         3분기 매출은 7,350만 원입니다.\n\n[^1]: Before tax.\n\n\
         | Item | 2026 | 2025 |\n| Cash | 900 | 750 |\n| Stock | 1,100 | 80 |\n\n\
         Approved by: Dana Kim\n"
    );
}

#[test]
fn a_blank_page_keeps_its_number_and_is_no_gap() {
    let rendition = read(&samples::report(&[&["One."], &[], &["Three."]])).unwrap();
    let parts: Vec<&Part> = rendition.layout.parts().map(|(part, _)| part).collect();
    assert_eq!(parts, [&Part::Page(1), &Part::Page(2), &Part::Page(3)]);
    assert_eq!(rendition.gaps, []);
}

#[test]
fn each_page_of_a_long_report_has_its_paragraphs_and_its_table() {
    let text = read(&samples::long_report(2)).unwrap().text;
    assert_eq!(
        text.lines()
            .filter(|line| line.ends_with("two more vans."))
            .count(),
        14
    );
    assert!(text.ends_with("| Route 9 | 11 | $18.50 |\n"));
}

#[test]
fn the_legacy_korean_encodings_give_hangul() {
    let codes = encoding_rs::EUC_KR.encode("매출 120원").0;
    let page = page().codes(72.0, 100.0, 10.0, "Uhc", &codes);
    assert_lines(
        &[page.codes(72.0, 200.0, 10.0, "Euc", &codes)],
        &["매출 120원", "매출 120원"],
    );
}

#[test]
fn utf16_and_the_numbers_of_the_korean_collection_give_hangul() {
    let page = page().codes(72.0, 100.0, 10.0, "Utf16", &[0xd5, 0x5c]);
    assert_lines(
        &[page.codes(72.0, 200.0, 10.0, "Cid", &1086_u16.to_be_bytes())],
        &["한", "가"],
    );
}

#[test]
fn spaced_letters_stay_one_word() {
    let page = page()
        .raw("3 Tc")
        .text(72.0, 100.0, "사업비 1,200 만원")
        .text(72.0, 200.0, "TOTAL 4500");
    assert_lines(&[page], &["사업비 1,200 만원", "TOTAL 4500"]);
}

#[test]
fn a_gap_is_a_space_and_kerning_is_not() {
    let page = page().raw("BT /Latin 10 Tf 72 700 Td [(T) 80 (otal) -300 (12) -300 (34)] TJ ET");
    assert_lines(&[page], &["Total 12 34"]);
}

#[test]
fn text_that_is_drawn_twice_for_boldness_is_read_once() {
    let page = page()
        .text(72.0, 100.0, "Total 1,100")
        .text(72.3, 100.2, "Total 1,100");
    assert_lines(&[page], &["Total 1,100"]);
}

#[test]
fn a_raised_digit_after_a_length_is_a_power() {
    let page = page()
        .text(72.0, 100.0, "Area 85 m")
        .sized_text(126.0, 96.0, 6.0, "2");
    assert_lines(&[page], &["Area 85 m²"]);
}

#[test]
fn a_turned_page_and_turned_text_are_read() {
    let page = page().table(72.0, 100.0, &[&["Region", "Sales"], &["North", "41"]]);
    let page = page
        .raw("BT /Latin 10 Tf 0 1 -1 0 40 400 Tm (Draft 2) Tj ET")
        .rotated(90);
    assert_lines(
        &[page],
        &["| Region | Sales |", "| North | 41 |", "Draft 2"],
    );
}

#[test]
fn columns_are_read_in_turn_around_a_title_and_a_table() {
    let page = page().text(200.0, 70.0, "The two depots in review");
    let page = page
        .lines(72.0, 100.0, &LEFT_COLUMN)
        .lines(290.0, 100.0, &RIGHT_COLUMN);
    let page = statement(
        page,
        170.0,
        &[["Cash", "900", "750"], ["Stock", "100", "80"]],
    );
    let page = page
        .lines(72.0, 220.0, &RIGHT_COLUMN)
        .lines(290.0, 220.0, &LEFT_COLUMN);
    let (left, right) = (LEFT_COLUMN.join(" "), RIGHT_COLUMN.join(" "));
    assert_lines(
        &[page],
        &[
            "The two depots in review",
            &left,
            &right,
            "| Cash | 900 | 750 |",
            "| Stock | 100 | 80 |",
            &right,
            &left,
        ],
    );
}

#[test]
fn three_columns_that_are_drawn_across_the_page_are_no_table() {
    let mut page = page();
    for (index, (left, right)) in LEFT_COLUMN.iter().zip(RIGHT_COLUMN).enumerate() {
        let y = 100.0 + 12.0 * index as f64;
        page = page
            .text(10.0, y, left)
            .text(210.0, y, right)
            .text(415.0, y, left);
    }
    let (left, right) = (LEFT_COLUMN.join(" "), RIGHT_COLUMN.join(" "));
    assert_lines(&[page], &[&left, &right, &left]);
}

#[test]
fn the_lines_of_an_address_stay_apart() {
    let address = [
        "Harbour Freight Limited",
        "12 Quay Street",
        "Portsmouth PO1 3AB",
    ];
    assert_lines(&[page().lines(72.0, 100.0, &address)], &address);
}

#[test]
fn a_korean_word_that_is_wrapped_is_joined() {
    let lines = [
        "올해 상반기에 집행한 정부 지원 사업비는 모두 삼천이백",
        "만 원이며 나머지는 하반기에 쓴다.",
    ];
    assert_lines(&[page().lines(72.0, 100.0, &lines)], &[&lines.concat()]);
}

#[test]
fn a_statement_keeps_its_signs_wrapped_labels_and_empty_cells() {
    let page = page().text(345.0, 86.0, "Year ended December 31");
    let page = statement(
        page,
        100.0,
        &[
            ["", "2026", "2025"],
            ["Assets:", "", ""],
            ["Cash", "12,900", "750"],
            ["Receivables, net of the", "", ""],
            ["allowance for losses", "(40)", ""],
            ["Stock", "", "80"],
        ],
    );
    assert_lines(
        &[page.text(310.0, 128.0, "$").text(410.0, 128.0, "$")],
        &[
            "|  | Year ended December 31 |  |",
            "|  | 2026 | 2025 |",
            "| Assets: |  |  |",
            "| Cash | $12,900 | $750 |",
            "| Receivables, net of the allowance for losses | (40) |  |",
            "| Stock |  | 80 |",
        ],
    );
}

#[test]
fn a_merged_cell_names_each_of_its_rows() {
    let page = page().raw("72 656 110 36 re S").text(76.0, 122.0, "North");
    let page = page.table(182.0, 100.0, &[&["Vans", "4"], &["Bikes", "9"]]);
    assert_lines(&[page], &["| North | Vans | 4 |", "| North | Bikes | 9 |"]);
}

#[test]
fn entries_with_no_rules_between_them_are_rows() {
    let page = page()
        .table(72.0, 100.0, &[&["Item", "Cost"]])
        .raw("72 614 110 60 re 182 614 110 60 re S");
    let page = page
        .lines(76.0, 132.0, &["Paper", "Ink"])
        .lines(186.0, 132.0, &["12.00", "30.50"]);
    assert_lines(
        &[page],
        &["| Item | Cost |", "| Paper | 12.00 |", "| Ink | 30.50 |"],
    );
}

#[test]
fn a_continued_table_gets_its_header_unless_text_comes_between() {
    let first = page().table(72.0, 680.0, &[&["Item", "Cost"], &["Paper", "12"]]);
    let rest = page().table(72.0, 90.0, &[&["Ink", "30"], &["Tape", "4"]]);
    let (header, ink, tape) = ("| Item | Cost |", "| Ink | 30 |", "| Tape | 4 |");
    assert_lines(
        &[first, rest.clone(), rest.text(72.0, 72.0, "Returns")],
        &[
            header,
            "| Paper | 12 |",
            header,
            ink,
            tape,
            "Returns",
            ink,
            tape,
        ],
    );
}

#[test]
fn values_that_the_file_does_not_draw_are_read_unless_hidden() {
    let page = page()
        .annotation(72.0, 100.0, "/Subtype /FreeText /Contents (Paid in full)")
        .annotation(72.0, 200.0, "/Subtype /Widget /FT /Tx /V <FEFFD55C>")
        .annotation(72.0, 300.0, "/Subtype /Widget /FT /Tx /F 2 /V (Hidden)")
        .annotation(72.0, 400.0, "/Subtype /Widget /FT /Tx /Ff 8192 /V (Secret)");
    assert_lines(&[page], &["Paid in full", "한"]);
}

#[test]
fn text_that_nobody_sees_is_left_out() {
    let page = page()
        .text(72.0, 100.0, "Seen")
        .text(700.0, 120.0, "Off the page")
        .raw("q 3 Tr")
        .text(72.0, 140.0, "No ink")
        .raw("Q")
        .raw("q 1 g")
        .text(72.0, 160.0, "White")
        .raw("Q")
        .raw("q 0 0 9 9 re W n")
        .text(72.0, 180.0, "Clipped")
        .raw("Q")
        .text(72.0, 200.0, "Covered")
        .raw("70 588 200 16 re f 1 g")
        .text(72.0, 200.0, "White on black");
    assert_lines(&[page], &["Seen", "White on black"]);
}

#[test]
fn the_recognized_text_of_a_scan_is_read() {
    assert_lines(
        &[page().picture().raw("3 Tr").text(72.0, 100.0, "Total 45")],
        &["Total 45"],
    );
}

#[test]
fn an_unreadable_file_gives_its_cause() {
    let stamped = samples::document(&[page().picture().text(300.0, 760.0, "Page 1")]);
    assert_eq!(read(&stamped), Err(Unreadable::Scanned));
    assert_eq!(read(&samples::scanned()), Err(Unreadable::Scanned));
    assert_eq!(read(&samples::with_password()), Err(Unreadable::Password));
    assert_eq!(read(&samples::garbled()), Err(Unreadable::Garbled));
    assert_eq!(read(&samples::document(&[page()])), Err(Unreadable::Empty));
    assert!(matches!(
        read(b"%PDF-1.7\n"),
        Err(Unreadable::Damaged { .. })
    ));
}

#[test]
fn a_file_that_is_cut_short_is_damaged() {
    let bytes = samples::long_report(4);
    assert!(matches!(
        read(&bytes[..bytes.len() / 2]),
        Err(Unreadable::Damaged { .. })
    ));
}

#[test]
fn unreadable_pages_among_others_are_gaps() {
    let pages = [
        page().text(72.0, 100.0, "Seen"),
        page().picture(),
        samples::garbled_page(),
    ];
    let rendition = read(&samples::document(&pages)).unwrap();
    assert_eq!(rendition.text.trim(), "Seen");
    assert_eq!(
        rendition.gaps,
        [Gap::ScannedPages(vec![2]), Gap::GarbledPages(vec![3])]
    );
}

#[test]
fn a_glyph_that_only_its_span_names_is_read() {
    let page = page()
        .text(72.0, 100.0, "Total 1")
        .raw("/Span << /ActualText (4) >> BDC");
    let page = page
        .codes(114.0, 100.0, 10.0, "Nameless", &[0, 40])
        .raw("EMC");
    assert_lines(&[page], &["Total 14"]);
}

#[test]
fn digits_that_are_drawn_as_outlines_are_a_gap() {
    let digit =
        |x: u32| format!("q 1 0 0 1 {x} 692 cm 0 0 m 4 0 l 5 2 5 5 4 7 c 0 7 l 1 4 l h f Q");
    let page = page()
        .text(72.0, 100.0, "Hire")
        .raw(&digit(99))
        .raw(&digit(105));
    let rendition = read(&samples::document(&[page.text(114.0, 100.0, "drivers")])).unwrap();
    assert_eq!(rendition.gaps, [Gap::GarbledPages(vec![1])]);
}

#[test]
fn a_dot_before_a_line_is_a_bullet() {
    let page = page().raw("62 695 m 62 697.67 66 697.67 66 695 c 66 692.33 62 692.33 62 695 c f");
    assert_lines(
        &[page.text(72.0, 100.0, "Renew the lease")],
        &["- Renew the lease"],
    );
}

#[test]
fn the_room_between_a_digit_and_hangul_is_no_space() {
    let page = page()
        .text(72.0, 100.0, "매출은 모두 350")
        .text(149.5, 100.0, "억 원");
    assert_lines(&[page], &["매출은 모두 350억 원"]);
}

#[test]
fn the_wide_spaces_of_justified_lines_make_no_table() {
    let page = page().raw("9 Tw").lines(
        72.0,
        100.0,
        &["Costs were lower than", "plans had ever shown."],
    );
    assert_lines(&[page], &["Costs were lower than plans had ever shown."]);
}

#[test]
fn a_number_that_is_wrapped_in_its_cell_is_whole() {
    let page = page()
        .raw("72 662 60 30 re 132 662 48 30 re S")
        .text(76.0, 112.0, "Total");
    assert_lines(
        &[page.lines(135.0, 112.0, &["1,234,5", "67"])],
        &["| Total | 1,234,567 |"],
    );
}

#[test]
fn a_korean_label_that_is_spread_over_its_cell_is_one_word() {
    let page = statement(
        page(),
        100.0,
        &[
            ["매   출   액", "900", "750"],
            ["합        계", "900", "750"],
        ],
    );
    assert_lines(&[page], &["| 매출액 | 900 | 750 |", "| 합계 | 900 | 750 |"]);
}

#[test]
fn single_digits_with_gaps_between_them_stay_apart() {
    let digits = "[({) -500 (1) -500 (2) -500 (3) -500 (})] TJ";
    assert_lines(
        &[page().raw(&format!("BT /Latin 10 Tf 72 700 Td {digits} ET"))],
        &["{ 1 2 3 }"],
    );
}
