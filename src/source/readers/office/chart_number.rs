//! Writes a chart's number in its format, as far as percentages and thousands go.

const MAX_CODE_CHARS: usize = 255;

pub fn format_number(value: f64, code: &str, _is_1904: bool) -> String {
    let first_section = code.chars().take(MAX_CODE_CHARS).take_while(|c| *c != ';');
    let section: String = first_section.collect();
    // A percent sign that is quoted or escaped does not scale the number.
    let is_scaled = section.contains("0%") || section.contains("#%");
    let value = if is_scaled { value * 100.0 } else { value };
    // Office keeps 15 digits, and the rest is noise from binary fractions.
    let value: f64 = format!("{value:.14e}").parse().unwrap_or(value);
    let mut text = value.to_string();
    if section.contains("#,#") {
        let first_digit = usize::from(text.starts_with('-'));
        let point = text.find('.').unwrap_or(text.len());
        for position in (first_digit + 1..point).rev().skip(2).step_by(3) {
            text.insert(position, ',');
        }
    }
    if section.contains('%') {
        text.push('%');
    }
    text
}
