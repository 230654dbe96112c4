//! The number formats that a workbook names only by an id.

/// Returns the code of a built-in format.
///
/// Some depend on the reader's locale. The short date is shown in ISO 8601, which cannot be
/// misread, and the East Asian formats as they are in Korea. Excel spells out the currency formats
/// in each file, so only libraries that mean dollars leave them to their ids.
pub fn code(id: u32) -> &'static str {
    match id {
        1 => "0",
        2 => "0.00",
        3 => "#,##0",
        4 => "#,##0.00",
        5 | 6 => "$#,##0;($#,##0)",
        7 | 8 => "$#,##0.00;($#,##0.00)",
        9 => "0%",
        10 => "0.00%",
        11 => "0.00E+00",
        12 => "# ?/?",
        13 => "# ??/??",
        14 | 34 | 35 | 52 | 53 | 55 | 56 => "yyyy-mm-dd",
        15 => "d-mmm-yy",
        16 => "d-mmm",
        17 => "mmm-yy",
        18 => "h:mm AM/PM",
        19 => "h:mm:ss AM/PM",
        20 => "h:mm",
        21 => "h:mm:ss",
        22 => "yyyy-mm-dd h:mm",
        23 | 24 | 37 | 38 => "#,##0;(#,##0)",
        25 | 26 | 39 | 40 => "#,##0.00;(#,##0.00)",
        27 | 36 | 50 | 57 => "yyyy年 mm月 dd日",
        28 | 29 | 51 | 54 | 58 => "mm-dd",
        30 => "mm-dd-yy",
        31 => "yyyy년 mm월 dd일",
        32 => "h시 mm분",
        33 => "h시 mm분 ss초",
        41 => "#,##0;(#,##0);-",
        42 => "$#,##0;$(#,##0);$-",
        43 => "#,##0.00;(#,##0.00);-",
        44 => "$#,##0.00;$(#,##0.00);$-",
        45 => "mm:ss",
        46 => "[h]:mm:ss",
        47 => "mm:ss.0",
        48 => "##0.0E+0",
        49 => "@",
        _ => "General",
    }
}
