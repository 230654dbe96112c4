//! Reads the scale and unit that a heading gives to the figures below it: `매출(만 원)`,
//! `(in millions)`, `revenue_usd`.

use crate::base::text::is_hangul;
use crate::evidence::lexicon::{DimensionKind, UNITS, Unit, VALUE_WORDS, WordTable};
use crate::evidence::values::NormalizedText;
use crate::evidence::values::cursor::TextCursor;

/// Only this much of a long line is read for its notation.
const MAX_NOTATION_BYTES: usize = 400;
/// The power of ten of a thousand.
const THOUSAND: u8 = 3;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct UnitNotation {
    /// The power of ten that the figures are to be multiplied by.
    pub scale: Option<u8>,
    /// Every unit that the heading's spelling can stand for.
    pub unit: Option<&'static [Unit]>,
    /// The % of "(단위: 백만 원, %)", which is for the table's shares and rates.
    pub share_unit: Option<&'static [Unit]>,
}

/// What the name of a row or a column says that its figures are.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FigureKind {
    /// The figures have the table's scale and unit.
    #[default]
    Plain,
    /// 비중, "growth rate": a percentage, if the table has any.
    Share,
    /// 환율, "ratio": neither money nor a percentage.
    Ratio,
    /// "Earnings per share": in the table's currency, but not in its scale.
    PerShare,
    /// "Basic", "Diluted": per share where the figure has cents, and else a number of shares.
    PerShareIfCents,
}

impl FigureKind {
    pub fn of_name(name: &str) -> Self {
        let name = &name[..name.floor_char_boundary(MAX_NOTATION_BYTES)];
        let name = NormalizedText::new(name).text.to_ascii_lowercase();
        let before_remark = name.split('(').next().unwrap_or_default().trim_end();
        let word_starts = || {
            let cursors = name
                .char_indices()
                .map(|(offset, _)| TextCursor::new(&name, offset));
            cursors.filter(|at| !at.previous_is(|c| c.is_ascii_alphabetic()))
        };
        let has = |words: &WordTable| word_starts().any(|at| at.next_is_word(words));
        let ends_with = |words: &WordTable| {
            word_starts()
                .filter_map(|at| at.eat_word(words))
                .any(|end| end.offset == before_remark.len())
        };

        let names = &VALUE_WORDS.figure_names;
        // "Dividends ($0.12 per share)" names a total.
        let quotes_price = name.contains('$') && name.contains('.');
        if ends_with(&names.ratio) {
            Self::Ratio
        } else if ends_with(&names.share) && !ends_with(&names.not_share) {
            Self::Share
        } else if has(&names.not_per_share) || quotes_price {
            Self::Plain
        } else if has(&names.per_share) {
            Self::PerShare
        } else if has(&names.per_share_if_cents) {
            Self::PerShareIfCents
        } else {
            Self::Plain
        }
    }
}

impl UnitNotation {
    /// Reads the scale and the unit that stand anywhere in a heading. Either may be missing.
    pub fn parse(text: &str) -> Self {
        let text = &text[..text.floor_char_boundary(MAX_NOTATION_BYTES)];
        let mut notation = Self::default();
        for (offset, _) in text.char_indices() {
            let at = TextCursor::new(text, offset);
            let is_inside_word =
                at.previous_is(char::is_alphabetic) && at.next_is(char::is_alphabetic);
            if !is_inside_word
                && !follows_own_number(at)
                && let Some(more) = read_notation(at)
            {
                notation = notation.or(more);
                if more.is_share() {
                    notation.share_unit = more.unit;
                }
            }
        }
        notation
    }

    /// Reads a line such as "(단위: 백만 원)" or "All amounts in USD thousands". Returns `None` for
    /// prose that merely names a unit.
    pub fn parse_unit_line(text: &str) -> Option<Self> {
        let text = &text[..text.floor_char_boundary(MAX_NOTATION_BYTES)];
        let lower_case = text.to_ascii_lowercase();
        let announcement = VALUE_WORDS
            .unit_lines
            .iter()
            .filter_map(|words| lower_case.find(words))
            .min();
        let start = announcement.or(text.find('('))?;

        let mut notation = Self::parse(&text[start..]);
        // In "(단위: %, 백만 원)" the scale is the money's, though the % comes first.
        if notation.is_share() && notation.scale.is_some() {
            notation.unit = Self::parse(&text[start..].replace('%', "")).unit;
        }
        let has_announced_unit = announcement.is_some() && notation.unit.is_some();
        if notation.scale.is_none() && !has_announced_unit {
            return None;
        }
        Some(notation)
    }

    /// Takes what this notation lacks from `other`. A scale that is taken brings its unit along.
    pub fn or(self, other: Self) -> Self {
        let takes_scale = self.scale.is_none() && other.scale.is_some();
        let unit = if takes_scale && !self.is_share() {
            other.unit.or(self.unit)
        } else {
            self.unit.or(other.unit)
        };
        Self {
            scale: self.scale.or(other.scale),
            unit,
            share_unit: self.share_unit.or(other.share_unit),
        }
    }

    pub fn is_share(self) -> bool {
        let units = self.unit.unwrap_or_default();
        units.iter().any(|unit| {
            matches!(
                unit.dimension_kind,
                DimensionKind::Percent | DimensionKind::Points
            )
        })
    }

    fn scale_only(power: u8) -> Self {
        Self {
            scale: Some(power),
            ..Self::default()
        }
    }
}

/// Whether a line gives the scale of a table, as "(in millions)" does.
pub fn is_unit_line(text: &str) -> bool {
    UnitNotation::parse_unit_line(text).is_some_and(|notation| notation.scale.is_some())
}

/// Whether a number stands before the cursor, so that a scale or unit here is that number's, as in
/// `100만 원` and `5%`. Four digits are a year and do not count: `2025 백만 원`.
fn follows_own_number(at: TextCursor) -> bool {
    let number_end = at.skip_back_while(|c| c == ' ');
    number_end.previous_is(|c| c.is_ascii_digit())
        && number_end
            .skip_back_while(|c| c.is_ascii_digit())
            .eat_digits(4, 4)
            .is_none()
}

/// Reads the scale or unit that starts at the cursor.
fn read_notation(at: TextCursor) -> Option<UnitNotation> {
    if let Some(notation) = read_scale_word(at) {
        return Some(notation);
    }
    if is_three_zeros(at) {
        return Some(UnitNotation::scale_only(THOUSAND));
    }
    let Some((units, end)) = at.lookup_word(&UNITS.by_spelling) else {
        return read_bracketed_k(at);
    };
    if at.next_is_word(&UNITS.prefixes) {
        return read_currency(units, end);
    }

    // Any other unit but % must be set off: `Weight (kg)`, `weight_kg`.
    if at.next_is_one_of("%") || is_set_off(at, end) {
        return Some(UnitNotation {
            unit: Some(units),
            ..UnitNotation::default()
        });
    }
    None
}

/// Reads `millions`, `백만 원` or the `만` of `(만)`.
fn read_scale_word(at: TextCursor) -> Option<UnitNotation> {
    let (&power, end) = at.lookup_word(&VALUE_WORDS.scales.headings)?;
    let unit = match end.skip_two_spaces().lookup_word(&UNITS.by_spelling) {
        Some((units, unit_end)) if !unit_end.next_is(is_hangul) => Some(units.as_slice()),
        _ => None,
    };
    // 만 and 조 start many words, so a Korean scale needs a unit or a bracket after it.
    if at.next_is(is_hangul) && unit.is_none() && !end.next_is_one_of(")]") {
        return None;
    }
    Some(UnitNotation {
        scale: Some(power),
        unit,
        share_unit: None,
    })
}

/// Matches the zeros of `'000`, `(000)` and `$000`, which all mean thousands.
fn is_three_zeros(at: TextCursor) -> bool {
    match at.eat("'’") {
        Some(zeros) => zeros.rest().starts_with("000"),
        None => at.rest().starts_with("000") && at.previous_is(|c| "($".contains(c)),
    }
}

/// Reads the k of `Users (k)` or `users_k`.
fn read_bracketed_k(at: TextCursor) -> Option<UnitNotation> {
    let (&power, end) = at.lookup_word(&VALUE_WORDS.scales.letters)?;
    if power != THOUSAND || !is_set_off(at, end) {
        return None;
    }
    Some(UnitNotation::scale_only(power))
}

/// Reads `$`, `$M` or `usd_k`, given the currency's `units` and its end. The `$` of `$50` belongs
/// to that number.
fn read_currency(units: &'static [Unit], end: TextCursor) -> Option<UnitNotation> {
    if end.skip_two_spaces().next_is_digit() && !end.rest().starts_with("000") {
        return None;
    }
    let letter = end
        .eat_optional(" _")
        .lookup_word(&VALUE_WORDS.scales.letters);
    Some(UnitNotation {
        scale: letter.map(|(power, _)| *power),
        unit: Some(units),
        share_unit: None,
    })
}

/// Whether the text from `start` to `end` is set off from the heading's words: `(kg)`, `_kg`, `:
/// kg`.
fn is_set_off(start: TextCursor, end: TextCursor) -> bool {
    let is_opened = start.previous_is(|c| "([_".contains(c)) || start.before().ends_with(": ");
    let is_closed = end.peek().is_none_or(|c| ")],/".contains(c));
    is_opened && is_closed
}
