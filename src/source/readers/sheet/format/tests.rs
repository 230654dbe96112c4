use std::collections::HashMap;

use super::{CellFormats, DateSystem};

/// 3 July 2026, a Friday, at 14:30.
const MOMENT: f64 = 46206.0 + 14.5 / 24.0;

fn formats(code: &str) -> CellFormats {
    let codes = HashMap::from([(164, code.to_owned())]);
    CellFormats::new(&[164], &codes, DateSystem::From1900)
}

fn show(formats: &CellFormats, value: f64) -> String {
    let mut text = String::new();
    formats.write_number(0, value, &mut text);
    text.trim().to_owned()
}

#[track_caller]
fn assert_shown(cases: &[(f64, &str, &str)]) {
    for (value, code, expected) in cases {
        assert_eq!(show(&formats(code), *value), *expected, "{value} as {code}");
    }
}

#[test]
fn general_has_no_float_noise_and_keeps_large_amounts() {
    assert_shown(&[
        (0.1 + 0.2, "General", "0.3"),
        (-1.0 / 3.0, "General", "-0.333333333"),
        (0.0, "General", "0"),
        (123_456_789_012.0, "General", "123456789012"),
        (1.5e20, "General", "1.5E+20"),
        (5.551_115e-17, "General", "5.55112E-17"),
        (-12.0, r#"G/표준"명""#, "-12명"),
        (f64::NAN, "0", "#NUM!"),
    ]);
}

#[test]
fn a_half_is_rounded_up_as_a_decimal() {
    assert_shown(&[
        (1.005, "0.00", "1.01"),
        (0.285, "0%", "29%"),
        (999.9996, "#,##0.00", "1,000.00"),
        (-0.001, "0.00", "0.00"),
        (1_234_567.0, "#,##0,", "1,235"),
        (1_250_000.0, r#"0.0,,"M""#, "1.3M"),
    ]);
}

#[test]
fn currencies_and_accounting_formats_show_their_signs() {
    let korean = r#"_-* #,##0_-;\-* #,##0_-;_-* "-"_-;_-@_-"#;
    let dollars = r#"_($* #,##0.00_);_($* (#,##0.00);_($* "-"??_);_(@_)"#;
    assert_shown(&[
        (-1200.0, "$#,##0.00", "-$1,200.00"),
        (1200.0, "[$₩-412]#,##0", "₩1,200"),
        (1200.0, "#,##0원", "1,200원"),
        (-120.0, "#,##0_);[Red](#,##0)", "(120)"),
        (-120.0, "#,##0;△#,##0", "△120"),
        (-1200.0, korean, "-1,200"),
        (0.0, korean, "-"),
        (-1200.0, dollars, "$(1,200.00)"),
        (0.0, dollars, "$-"),
    ]);
}

#[test]
fn digits_fill_their_placeholders() {
    assert_shown(&[
        (42.0, "00000", "00042"),
        (1_234_567.0, "000-0000", "123-4567"),
        (1.5, "0.0#", "1.5"),
        (12345.0, "0.00E+00", "1.23E+04"),
        (12345.0, "##0.0E+0", "12.3E+3"),
        (2.75, "# ?/?", "2 3/4"),
        (0.5, "?/8", "4/8"),
    ]);
}

#[test]
fn conditions_choose_the_section_and_lose_no_sign() {
    let code = r#"[>=100000000]0"억"0000"만"0000;[>=10000]0"만"0000;0"#;
    assert_shown(&[
        (123_456_789.0, code, "1억2345만6789"),
        (56789.0, code, "5만6789"),
        (-5.0, code, "-5"),
        (-5.0, r#"[=0]"-";0"#, "-5"),
        (-5.0, "[<0](0);0", "(5)"),
        (5.0, ";;;", ""),
    ]);
}

#[test]
fn dates_and_times_are_shown_in_english_and_korean() {
    assert_shown(&[
        (
            MOMENT,
            "ddd, d mmmm yy h:mm AM/PM",
            "Fri, 3 July 26 2:30 PM",
        ),
        (
            MOMENT,
            r#"yyyy"년" m"월" d"일" (aaa)"#,
            "2026년 7월 3일 (금)",
        ),
        (MOMENT, "[$-412]dddd AM/PM h:mm;@", "금요일 오후 2:30"),
        (MOMENT, r"[$-F800]dddd\,\ mmmm\ dd\,\ yyyy", "2026-07-03"),
        (1.5, "[h]:mm:ss", "36:00:00"),
        (61.25 / 86400.0, "mm:ss.00", "01:01.25"),
        (0.0, "yyyy-mm-dd", "1900-01-00"),
        (59.0, "yyyy-mm-dd", "1900-02-28"),
        (1e12, "yyyy-mm-dd", "1000000000000"),
    ]);
}

#[test]
fn built_in_dates_need_no_code() {
    let show_id = |id| {
        let formats = CellFormats::new(&[id], &HashMap::new(), DateSystem::From1900);
        show(&formats, MOMENT)
    };
    assert_eq!(
        [14, 31, 32, 55].map(show_id),
        ["2026-07-03", "2026년 07월 03일", "14시 30분", "2026-07-03"]
    );
}

#[test]
fn text_takes_only_the_section_for_text() {
    let show_text = |code| {
        let mut text = String::new();
        formats(code).write_text(0, "Kim", &mut text);
        text
    };
    assert_eq!(["0.0", "@님", ";;;"].map(show_text), ["Kim", "Kim님", ""]);
}
