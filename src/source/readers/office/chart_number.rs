//! Writes a chart's number in its format, as far as percentages and thousands go.

pub fn format_number(value: f64, code: &str, _is_1904: bool) -> String {
    let section = code.split(';').next().unwrap_or_default();
    let (value, sign) = if section.contains('%') {
        (value * 100.0, "%")
    } else {
        (value, "")
    };
    let value: f64 = format!("{value:.14e}").parse().unwrap_or(value);
    format!("{value}{sign}")
}
