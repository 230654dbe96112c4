//! Tells a sign of arithmetic from the same character in a date, a range or a word.

pub fn has_equals_sign(text: &str) -> bool {
    text.contains(['=', '≈'])
}

/// Returns `text` with semicolons in place of each operator, so that "8 × 3" and "130-110" are each
/// read as two plain numbers. No byte moves. Returns None if `text` cannot have a formula.
pub fn mask_operators(text: &str) -> Option<String> {
    let has_equals = has_equals_sign(text);
    let may_have_formula_in_brackets =
        text.contains('(') && text.contains(['×', '÷', '*', '+', '/', '−', 'x', '-']);
    if !has_equals && !may_have_formula_in_brackets {
        return None;
    }

    let mut masked = String::with_capacity(text.len());
    for (offset, c) in text.char_indices() {
        match read_sign(text, offset, c, has_equals) {
            Some('(' | ')') | None => masked.push(c),
            Some(_) => masked.extend(std::iter::repeat_n(';', c.len_utf8())),
        }
    }
    Some(masked)
}

/// Returns which of `+ - * / = ( )` the character `c` at `offset` stands for, if any.
///
/// Unless the text has an equals sign, a dash or a slash needs spaces around it: "3 - 5" is a
/// subtraction, and "3-5" is a range.
pub fn read_sign(text: &str, offset: usize, c: char, has_equals: bool) -> Option<char> {
    match c {
        '=' | '≈' => return Some('='),
        '(' | ')' => return Some(c),
        _ => {}
    }

    // Every other sign stands before a number.
    let before = &text[..offset];
    let after = &text[offset + c.len_utf8()..];
    let next_operand = after.trim_start_matches([' ', '(', '$', '₩', '€', '£', '¥']);
    if !next_operand.starts_with(|c: char| c.is_ascii_digit()) {
        return None;
    }

    let is_spaced = before.ends_with(' ') && after.starts_with(' ');
    let follows_number = before.ends_with(|c: char| c.is_ascii_digit() || c == '%' || c == ')');
    // An operand may end with its unit, as in "3kg+2kg".
    let follows_operand = follows_number || before.ends_with(char::is_alphanumeric);
    match c {
        '×' => Some('*'),
        '÷' => Some('/'),
        '*' | 'x' if is_spaced || follows_number => Some('*'),
        '+' if is_spaced || follows_operand => Some('+'),
        '/' if is_spaced || (has_equals && follows_operand) => Some('/'),
        '-' | '−' | '–' if is_spaced => Some('-'),
        '-' | '−' | '–' if has_equals && follows_number && !is_dash_of_date(before, after) => {
            Some('-')
        }
        _ => None,
    }
}

/// Whether the dash between `before` and `after` is one of the two in "2025-07-03".
fn is_dash_of_date(before: &str, after: &str) -> bool {
    let before_digits = before.trim_end_matches(|c: char| c.is_ascii_digit());
    let after_digits = after.trim_start_matches(|c: char| c.is_ascii_digit());
    let digit_count = after.len() - after_digits.len();
    digit_count == 2 && (after_digits.starts_with('-') || before_digits.ends_with('-'))
}
