//! Reads the scores out of a judge's answer, which may be JSON, a list or a table.
//!
//! An answer that does not clearly give four scores is an error. No score is ever guessed.

use std::ops::RangeInclusive;

use serde_json::Value;

use crate::base::phrase::{Lang, Phrase, say};
use crate::base::text::truncate_chars;
use crate::base::vocabulary::fold_spelling;
use crate::document::header::line;

/// How many things a quality eval scores, such as accuracy and clarity.
pub const DIMENSION_COUNT: usize = 4;
const MAX_SCORE: f64 = 5.0;
const VALID_SCORES: RangeInclusive<f64> = 1.0..=MAX_SCORE;
/// Stands for a score that is there but is not clear. It is not valid, so the answer is refused.
const UNCLEAR_SCORE: f64 = 0.0;
/// How much of an unreadable answer the error quotes.
const MAX_QUOTED_CHARS: usize = 120;

/// Returns the name and the score of each dimension: those of `dimensions`, or else whichever four
/// the answer has.
pub fn parse_judge_scores(
    answer: &str,
    dimensions: Option<&[String]>,
) -> Result<Vec<(String, f64)>, Phrase> {
    let mut scores = scores_in_json(answer).unwrap_or_default();
    if scores.is_empty() {
        scores = answer.lines().filter_map(score_in_line).collect();
    }
    scores.retain(|(name, _)| match dimensions {
        Some(dimensions) => dimensions.iter().any(|wanted| is_same_name(wanted, name)),
        None => !is_name_of_total(name),
    });

    match without_repeats(scores) {
        Some(scores) if scores.len() == DIMENSION_COUNT => Ok(scores),
        _ => {
            let quoted = truncate_chars(answer.trim(), MAX_QUOTED_CHARS);
            Err(say!("eval.unreadable", answer = quoted))
        }
    }
}

/// Keeps one score for each name. None if a score is not valid, or one name has two scores.
fn without_repeats(scores: Vec<(String, f64)>) -> Option<Vec<(String, f64)>> {
    let mut distinct: Vec<(String, f64)> = Vec::new();
    for (name, score) in scores {
        if !VALID_SCORES.contains(&score) {
            return None;
        }
        match distinct
            .iter()
            .find(|(other, _)| is_same_name(other, &name))
        {
            None => distinct.push((name, score)),
            Some((_, earlier)) if *earlier == score => {}
            Some(_) => return None,
        }
    }
    Some(distinct)
}

/// Whether `name` is a word such as "mean" or "total", in either language.
fn is_name_of_total(name: &str) -> bool {
    [Lang::En, Lang::Ko].into_iter().any(|lang| {
        let words = say!("eval.sums").text(lang);
        words.split(',').any(|word| is_same_name(word, name))
    })
}

/// Compares names without regard to how they are spelt, as in letter case.
pub fn is_same_name(a: &str, b: &str) -> bool {
    fold_spelling(a) == fold_spelling(b)
}

/// Reads `{"accuracy": 4}` or `{"scores": {"accuracy": {"score": 4}}}`, with any text around it.
fn scores_in_json(answer: &str) -> Option<Vec<(String, f64)>> {
    let start = answer.find('{')?;
    let end = answer.rfind('}')?;
    let json: Value = serde_json::from_str(answer.get(start..=end)?).ok()?;
    let fields = json.get("scores").unwrap_or(&json).as_object()?;
    let scores = fields
        .iter()
        .filter_map(|(name, value)| Some((name.clone(), score_in_value(value)?)));
    Some(scores.collect())
}

fn score_in_value(value: &Value) -> Option<f64> {
    match value {
        Value::String(text) => parse_score(text),
        Value::Object(fields) => fields.get("score")?.as_f64(),
        _ => value.as_f64(),
    }
}

/// Reads a line such as `accuracy: 4`, `- **Clarity** = 4/5, because…` or `| 정확성 | 4점 |`.
fn score_in_line(text: &str) -> Option<(String, f64)> {
    let text = line::list_item_text(text).unwrap_or(text);
    let text = text.replace(['*', '`'], "");
    let (name, rest) = text
        .trim()
        .trim_start_matches('|')
        .split_once([':', '=', '|', '：'])?;
    if !name.contains(char::is_alphabetic) {
        return None;
    }
    Some((name.trim().to_owned(), parse_score(rest)?))
}

/// A score is a number, perhaps its scale, and then nothing or a remark that punctuation sets
/// apart. A range (`3-4`), a decimal comma (`3,5`) or another scale (`4/10`) is [`UNCLEAR_SCORE`].
fn parse_score(text: &str) -> Option<f64> {
    let (score, rest) = split_number(text)?;
    let is_clear = match parse_scale(rest) {
        Some(scale) => scale == MAX_SCORE,
        None => {
            let is_word_next = rest.starts_with(char::is_alphanumeric);
            let after_punctuation = rest.trim_start_matches(['-', '–', '~', ',', '(']);
            !is_word_next && split_number(after_punctuation).is_none()
        }
    };
    Some(if is_clear { score } else { UNCLEAR_SCORE })
}

/// Reads the 5 of `/5`, `of 5` or `(out of 5)`.
fn parse_scale(text: &str) -> Option<f64> {
    let text = text.trim_start_matches(['(', ' ']);
    let (scale, _) = ["/", "out of", "of"]
        .iter()
        .find_map(|word| split_number(text.strip_prefix(word)?))?;
    Some(scale)
}

/// Returns the number that `text` starts with, and what follows it and its unit `점` ("points").
fn split_number(text: &str) -> Option<(f64, &str)> {
    let text = text.trim_start();
    let end = text
        .find(|c: char| !c.is_ascii_digit() && c != '.')
        .unwrap_or(text.len());
    let digits = text[..end].trim_end_matches('.');
    let rest = text[digits.len()..].trim_start();
    Some((
        digits.parse().ok()?,
        rest.trim_start_matches('점').trim_start(),
    ))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::base::property_tests::seeded_proptest_config;

    #[test]
    fn an_answer_that_is_not_four_scores_from_one_to_five_is_an_error() {
        for last in [
            "",
            "d: 0",
            "d: 6",
            "d: 4/10",
            "d: 1-5",
            "d: 3 or 4",
            "d: good",
            "d: 4\nd: 2",
            "d: 4\ne: 4",
            "d: 4 (out of 10)",
            "d: 4 of 10",
            "d: 4점/10점",
            "d: 4 - 5",
            "d: 4점~5점",
            "d: 3,5",
            "d: 5 errors, so 1",
        ] {
            assert!(
                parse_judge_scores(&format!("a: 4\nb: 4\nc: 4\n{last}"), None).is_err(),
                "{last}"
            );
        }
    }

    /// Writes the scores in one of five layouts that judges use.
    fn write_answer(scores: &[(String, f64)], layout: usize) -> String {
        let join = |write: fn(&str, f64) -> String, separator: &str| {
            let entries: Vec<_> = scores
                .iter()
                .map(|(name, score)| write(name, *score))
                .collect();
            entries.join(separator)
        };
        match layout {
            0 => {
                let lines = join(|name, score| format!("{name}: {score}"), "\n");
                lines + "\nMean: 3.1\nIt lacks a {} block."
            }
            1 => {
                let items = join(
                    |name, score| format!("- **{name}**: {score}/5 - 2 slips."),
                    "\n",
                );
                format!("Here you are.\n{items}")
            }
            2 => {
                let rows = join(|name, score| format!("| {name} | {score}점 |"), "\n");
                format!("| Name | Score |\n|---|---|\n{rows}")
            }
            3 => {
                let fields = join(|name, score| format!("\"{name}\": {score}"), ",");
                format!("```json\n{{{fields}, \"why\": \"So.\"}}\n```")
            }
            _ => {
                let fields = join(
                    |name, score| format!("\"{name}\": {{\"score\": {score}}}"),
                    ",",
                );
                format!("{{\"scores\": {{{fields}}}}}")
            }
        }
    }

    proptest! {
        #![proptest_config(seeded_proptest_config())]

        #[test]
        fn scores_are_read_in_each_layout(
            scores in prop::array::uniform4(1..=5u8),
            layout in 0..5usize,
        ) {
            let names = ["accuracy", "Clarity", "정확성", "use of sources"].map(String::from);
            let expected: Vec<_> = names.into_iter().zip(scores.map(f64::from)).collect();
            let answer = write_answer(&expected, layout);
            prop_assert_eq!(parse_judge_scores(&answer, None), Ok(expected));
        }
    }
}
