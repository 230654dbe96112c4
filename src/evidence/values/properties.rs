//! Property tests of the scanner, run through the whole gate: a value matches every other spelling
//! of itself, and no spelling of a different value.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use unicode_normalization::UnicodeNormalization;

use crate::evidence::tests::InMemorySources;
use crate::evidence::{CheckInput, ClaimFinding, GateMode, check};

/// Whether the gate finds the value that is spelt `claim` in a line that has the value `source`.
fn is_held(claim: &str, source: &str) -> bool {
    let mut sources = InMemorySources::new(&format!("결과는 {source} 정도였다."));
    let report = check(
        &CheckInput::from_page(
            &format!("It came to {claim} in all ← a.md:1"),
            GateMode::Bare,
        ),
        &mut sources,
        None,
    );
    let claim = &report.claims[0];
    assert!(!claim.values.is_empty(), "no value in {claim:?}");
    !claim
        .findings
        .iter()
        .any(|finding| matches!(finding, ClaimFinding::Missing { .. }))
}

/// Returns the place of the last digit that is not zero: 100 for 4,100.
fn last_digit_place(number: u64) -> u64 {
    if number.is_multiple_of(10) {
        10 * last_digit_place(number / 10)
    } else {
        1
    }
}

fn with_commas(number: u64) -> String {
    match number {
        0..1000 => number.to_string(),
        _ => format!("{},{:03}", with_commas(number / 1000), number % 1000),
    }
}

/// Spells `number` in groups of `base`. Each is spelt by `spell_group` and followed by its name.
fn in_groups(
    number: u64,
    base: u64,
    names: &[&str],
    spell_group: impl Fn(u64) -> String,
    gap: &str,
) -> String {
    let parts = (0..names.len())
        .rev()
        .map(|place| (number / base.pow(place as u32) % base, names[place]));
    parts
        .filter(|(part, _)| *part > 0)
        .map(|(part, name)| spell_group(part) + name)
        .collect::<Vec<_>>()
        .join(gap)
}

fn in_english(number: u64) -> String {
    const SMALL: &str = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen";
    const TENS: &str = "- - twenty thirty forty fifty sixty seventy eighty ninety";
    let word = |list: &str, index: u64| list.split(' ').nth(index as usize).unwrap().to_owned();
    match number {
        0..20 => word(SMALL, number),
        20..100 if number.is_multiple_of(10) => word(TENS, number / 10),
        20..100 => format!("{}-{}", word(TENS, number / 10), in_english(number % 10)),
        100..1000 => in_groups(number, 100, &["", " hundred"], in_english, " and "),
        _ => in_groups(
            number,
            1000,
            &["", " thousand", " million", " billion", " trillion"],
            in_english,
            " ",
        ),
    }
}

/// Spells `number` with 만, 억 and 조, and each group of four digits by `spell_group`.
fn with_large_scales(number: u64, spell_group: impl Fn(u64) -> String) -> String {
    in_groups(number, 10_000, &["", "만", "억", "조"], spell_group, " ")
}

/// Spells a group of four digits with 십, 백 and 천, and each digit by `spell_digit`.
fn with_small_scales(group: u64, spell_digit: impl Fn(u64) -> String) -> String {
    in_groups(group, 10, &["", "십", "백", "천"], spell_digit, "")
}

fn sino_digit(digit: u64) -> String {
    "영일이삼사오육칠팔구"
        .chars()
        .nth(digit as usize)
        .unwrap()
        .to_string()
}

fn won_spellings(number: u64) -> Vec<String> {
    let wide = |c: char| char::from_u32(u32::from(c) + 0xfee0).unwrap();
    let with_figures = with_large_scales(number, |group| {
        with_small_scales(group, |digit| digit.to_string())
    });
    let in_hangul = with_large_scales(number, |group| with_small_scales(group, sino_digit));
    vec![
        format!("{number}원"),
        format!("₩{}", with_commas(number)),
        format!("KRW **{}**", with_commas(number)),
        format!(
            "{}원",
            number.to_string().chars().map(wide).collect::<String>()
        ),
        format!("{} 원", with_large_scales(number, with_commas)),
        format!("{with_figures}원"),
        format!("{in_hangul} 원").nfd().collect(),
        format!("{}.{:04}만 원", number / 10_000, number % 10_000),
        format!(
            "{}.{:06} million won",
            number / 1_000_000,
            number % 1_000_000
        ),
        format!("{} won", in_english(number)),
    ]
}

fn date_spellings((year, month, day): (u32, u32, u32)) -> Vec<String> {
    let names =
        "January February March April May June July August September October November December";
    let name = names.split(' ').nth(month as usize - 1).unwrap();
    vec![
        format!("{year}-{month:02}-{day:02}"),
        format!("{year}. {month}. {day}."),
        format!("{year}/{month}/{day}"),
        format!("{year}년 {month}월 {day}일"),
        format!("{name} {day}, {year}"),
        format!("{day} {} {year}", &name[..3]),
    ]
}

fn time_spellings(minutes: u32) -> Vec<String> {
    let hour = minutes / 60;
    let minute = minutes % 60;
    let (english, korean) = if hour < 12 {
        ("am", "오전")
    } else {
        ("PM", "오후")
    };
    let clock_hour = (hour + 11) % 12 + 1;
    let mut spellings = vec![
        format!("{clock_hour}:{minute:02} {english}"),
        format!("{korean} {clock_hour}시 {minute}분"),
    ];
    // 10:30 may be in the evening.
    if !(10..=12).contains(&hour) {
        spellings.push(format!("{hour:02}:{minute:02}"));
    }
    spellings
}

fn duration_spellings(minutes: u32) -> Vec<String> {
    let hours = minutes / 60;
    let rest = minutes % 60;
    vec![
        format!("{minutes}분"),
        format!("{} seconds", minutes * 60),
        format!("{hours}시간 {rest}분"),
        format!("{hours}h {rest}m"),
    ]
}

/// Generates the spellings of a value, and those of a different value of its kind.
fn spellings() -> impl Strategy<Value = (Vec<String>, Vec<String>)> {
    fn spell_both<T: Clone + PartialEq + std::fmt::Debug>(
        pair: impl Strategy<Value = (T, T)>,
        spell: fn(T) -> Vec<String>,
    ) -> impl Strategy<Value = (Vec<String>, Vec<String>)> {
        pair.prop_filter("two values", |(a, b)| a != b)
            .prop_map(move |(a, b)| (spell(a), spell(b)))
    }
    // The other value is near the first, as a slip would be.
    let amounts = (11u64..100_000, 0u32..8, 0u32..8, 0u64..10)
        .prop_map(|(a, p, q, b)| (a * 10u64.pow(p), (a + b) * 10u64.pow(q)))
        .prop_filter("no rounding of the other", |(a, b)| {
            a.abs_diff(*b) >= last_digit_place(*a)
        });
    let dates = (1990u32..2040, 1u32..12, 1u32..28, 0u32..2, 0u32..2, 0u32..2);
    let dates = dates.prop_map(|(y, m, d, dy, dm, dd)| ((y, m, d), (y + dy, m + dm, d + dd)));
    let times = (0u32..1440, select(vec![1, 30, 60, 720]))
        .prop_map(|(at, later)| (at, (at + later) % 1440));
    let durations =
        (1u32..5000, select(vec![1, 30, 60])).prop_map(|(length, more)| (length, length + more));
    prop_oneof![
        3 => spell_both(amounts, won_spellings),
        1 => spell_both(dates, date_spellings),
        1 => spell_both(times, time_spellings),
        1 => spell_both(durations, duration_spellings),
    ]
}

proptest! {
    #![proptest_config(crate::base::property_tests::seeded_proptest_config())]

    #[test]
    fn a_value_survives_respelling((same, _) in spellings(), claim: Index) {
        for source in &same {
            prop_assert!(is_held(&same[claim.index(same.len())], source), "{} in {source}", claim.get(&same));
        }
    }

    #[test]
    fn a_changed_value_is_always_caught((first, other) in spellings(), claim: Index) {
        for source in &other {
            prop_assert!(!is_held(&first[claim.index(first.len())], source), "{} in {source}", claim.get(&first));
        }
    }

    #[test]
    fn a_changed_unit_is_always_caught(
        number in 1u32..100_000,
        units in proptest::sample::subsequence(vec!["%", "%p", "명", "건", "초", "분", "개월", "원", " dollars", " MB", " GB", " km"], 2).prop_shuffle(),
    ) {
        let (claim, source) = (format!("{number}{}", units[0]), format!("{number}{}", units[1]));
        prop_assert!(!is_held(&claim, &source));
    }

    #[test]
    fn a_changed_identifier_is_always_caught(
        shape in select(vec!["OPS-#", "v1.#.0", "10.0.#.1", "user#@example.com", "https://example.com/#/a", "abc#def12", "010-#-5678"]),
        number in 100u32..9000,
        more in 1u32..20,
    ) {
        let name = |number: u32| shape.replace('#', &number.to_string());
        prop_assert!(is_held(&name(number), &name(number)));
        prop_assert!(!is_held(&name(number), &name(number + more)));
    }
}
