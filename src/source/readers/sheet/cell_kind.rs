//! Tells from a cell's text what part it can play in a table.

/// What follows a number that names a period or a rank, as in `3월`, `1분기`, `2Q` and `1st`.
const ORDINAL_SUFFIXES: [&str; 15] = [
    "년", "월", "일", "분기", "반기", "주", "차", "기", "年", "月", "Q", "H", "st", "nd", "rd",
];
const MAX_UNIT_CHARS: usize = 5;
const UNIT_LINE_STARTS: [&str; 8] = [
    "단위:",
    "unit:",
    "units:",
    "inthousands",
    "inmillions",
    "inbillions",
    "amountsin",
    "figuresin",
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum CellKind {
    /// A name or a date, which can head a row or a column.
    Label,
    /// A number such as 2026, which can be a heading or a figure.
    Year(u16),
    /// A figure, or what stands for one: a dash, an error or a formula.
    Value,
}

impl CellKind {
    pub fn of(text: &str) -> Self {
        if text.len() == 4
            && let Ok(year @ 1900..=2099) = text.parse()
        {
            return Self::Year(year);
        }
        let is_error = text.starts_with('#') && text.ends_with(['!', '?']);
        let is_blank = matches!(text, "-" | "–" | "—" | "#N/A" | "N/A" | "n/a");
        if is_error || is_blank || text.starts_with('=') || is_figure(text) {
            Self::Value
        } else {
            Self::Label
        }
    }
}

/// Whether `text` is one number, with at most a sign, a currency and a short unit.
fn is_figure(text: &str) -> bool {
    let Some(start) = text.find(|c: char| c.is_ascii_digit()) else {
        return false;
    };
    let (prefix, rest) = text.split_at(start);
    let letters = prefix.trim_matches(|c: char| !c.is_alphabetic());
    let is_currency_code = letters.len() == 3 && letters.bytes().all(|b| b.is_ascii_uppercase());
    let unit = rest.trim_start_matches(|c: char| c.is_ascii_digit() || ",. ".contains(c));
    (letters.is_empty() || is_currency_code)
        && rest.matches('.').count() <= 1
        && unit.chars().count() <= MAX_UNIT_CHARS
        && !unit.contains(|c: char| c.is_ascii_digit())
        && !ORDINAL_SUFFIXES.iter().any(|end| unit.starts_with(end))
}

/// Whether `text` gives the unit of a whole table, as `(단위: 백만 원)` and `($ in millions)` do.
pub fn is_unit_line(text: &str) -> bool {
    let letters = text.chars().filter(|c| c.is_alphabetic() || *c == ':');
    let letters = letters.collect::<String>().to_lowercase();
    UNIT_LINE_STARTS
        .iter()
        .any(|start| letters.starts_with(start))
}
