use proptest::prelude::*;
use unicode_normalization::UnicodeNormalization;

use super::*;

fn found<'t>(terms: &[&str], text: &'t str) -> Vec<&'t str> {
    TermMatcher::new(terms.iter().copied())
        .find(text)
        .into_iter()
        .map(|hit| &text[hit.range])
        .collect()
}

#[test]
fn a_word_is_found_with_its_particles_endings_and_inflections() {
    let korean = [
        ("포지션", "포지션은"),
        ("배포", "배포해줘"),
        ("봇", "봇이랑"),
        ("봇", "봇들한테도"),
        ("보내", "보내주세요"),
    ];
    let mixed = [
        ("PnL", "pnl은"),
        ("뉴스", "AI뉴스"),
        ("고객", "고객님께"),
        ("봇", "봇상태"),
        ("100%", "100%다"),
    ];
    let english = [
        ("app", "Apps"),
        ("delete", "deleting"),
        ("stop", "stopped"),
        ("query", "queries"),
        ("fix", "fixes"),
    ];
    for (term, text) in korean.into_iter().chain(mixed).chain(english) {
        assert_eq!(found(&[term], text).len(), 1, "{term} in {text}");
    }
}

#[test]
fn a_word_is_not_found_inside_another() {
    let korean = [
        ("봇", "로봇"),
        ("봇", "봇물"),
        ("앱", "앱솔루트"),
        ("포지션", "컴포지션"),
        ("뉴스", "뉴스레터"),
        ("글", "글로벌"),
    ];
    let english = [
        ("app", "happy"),
        ("app", "apple"),
        ("app", "app2"),
        ("new", "news"),
        ("bot", "both"),
        ("caf", "café"),
    ];
    for (term, text) in korean.into_iter().chain(english) {
        assert_eq!(found(&[term], text), [""; 0], "{term} in {text}");
    }
}

#[test]
fn a_compound_of_known_words_is_taken_apart() {
    assert_eq!(
        found(&["봇", "트레이딩", "앱", "빌드"], "트레이딩봇과 앱빌드해줘"),
        ["트레이딩", "봇", "앱", "빌드"]
    );
}

#[test]
fn the_gaps_in_a_term_are_free() {
    for (term, text) in [
        ("오늘 수집", "오늘수집"),
        ("자동매매", "자동 매매"),
        ("메일 보내", "메일을 보내"),
        ("fact-check", "Fact checking"),
        ("fact check", "factcheck"),
        ("sign up", "signing\nup"),
        ("don't", "Don’t"),
        ("rm -rf", "rm -rf"),
    ] {
        assert_eq!(found(&[term], text), [text]);
    }
    assert_eq!(found(&["sign up"], "sign\n\nup"), [""; 0]);
}

#[test]
fn decomposed_text_is_found_at_its_own_bytes() {
    let [text, word] = ["그 봇은 꺼", "봇"].map(|text| text.nfd().collect::<String>());
    assert_eq!(found(&["봇"], &text), [&word]);
    assert_eq!(found(&[&word], "봇은"), ["봇"]);
}

#[test]
fn one_endless_word_takes_no_longer_than_many() {
    assert_eq!(
        found(&["봇", "a"], &("봇".repeat(50_000) + &"a".repeat(50_000))).len(),
        50_000
    );
}

#[test]
fn a_keyword_is_found_whatever_ending_either_side_gives_it() {
    let korean = [
        ("환불", "환불은"),
        ("환불을", "부분환불 정책"),
        ("배포했다", "배포 전에"),
        ("고객들에게", "고객님"),
    ];
    let short = [
        ("봇을", "봇이 멈춤"),
        ("마을", "한옥마을"),
        ("API를", "the api"),
        ("결과", "결과가"),
    ];
    let english = [
        ("refunds", "Refunded"),
        ("query", "queries"),
        ("stopped", "stopping"),
        ("caching", "a cache"),
    ];
    let other = [
        ("0.23.6941", "SDK 0.23.6941."),
        ("école", "ÉCOLE"),
        ("привет", "Привет"),
        ("react-native", "Native React"),
    ];
    for (typed, text) in [korean, short, english, other].concat() {
        let [decomposed, decomposed_typed] =
            [text, typed].map(|text| text.nfd().collect::<String>());
        assert!(
            Keywords::from_all_words(typed).are_all_in([text]),
            "{typed} in {text}"
        );
        assert!(
            Keywords::from_all_words(typed).are_all_in([&*decomposed])
                && Keywords::from_all_words(&decomposed_typed).are_all_in([text])
        );
    }
}

#[test]
fn a_keyword_is_not_found_in_another_word() {
    let korean = [
        ("봇", "로봇"),
        ("결과", "결이 다르다"),
        ("이미지", "이미 끝남"),
        ("회의", "3회"),
        ("환불 정책", "환불"),
    ];
    let english = [
        ("app", "happy apple"),
        ("thing", "the"),
        ("news", "new"),
        ("2.4", "2.45 12.4"),
        ("7", "17"),
    ];
    for (typed, text) in [korean, english].concat() {
        assert!(
            !Keywords::from_all_words(typed).are_all_in([text]),
            "{typed} in {text}"
        );
    }
}

proptest! {
    #![proptest_config(crate::base::property_tests::seeded_proptest_config())]

    #[test]
    fn a_text_holds_its_own_keywords(text in "([a-eisyÉя]{1,6}(s|ed|ing)?|[봇환불을이해들]{1,4}|[0-9.]{1,3}|[ ,漢-]){0,8}") {
        let keywords = Keywords::from_all_words(&text);
        prop_assert!(keywords.may_all_be_in(&text) && keywords.are_all_in([&*text]));
    }

    #[test]
    fn hits_are_in_order_and_between_characters(
        terms in prop::collection::vec("[ab봇은é’ -]{0,4}", 0..5),
        text in "[abs봇은해É\u{301}\u{1107}\u{1169}' \n-]{0,30}",
    ) {
        let hits = TermMatcher::new(terms.iter().map(String::as_str)).find(&text);
        prop_assert!(hits.is_sorted_by_key(|hit| hit.range.start));
        prop_assert!(hits.iter().all(|hit| text.get(hit.range.clone()).is_some() && terms[hit.index] == hit.term));
    }
}
