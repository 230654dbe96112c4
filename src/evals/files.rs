//! The files of `evals/`, and a judge's answer.

use serde::Deserialize;
use serde_json::Value;

use crate::base::error::ParseError;
use crate::base::id::AgentName;
use crate::base::phrase::{Lang, Phrase, say};
use crate::base::text::truncate_chars;
use crate::base::vocabulary::fold_spelling;
use crate::config::persona::{extract_frontmatter, frontmatter_value};
use crate::config::settings;
use crate::document::header::line;

pub const PASS_MARK: f64 = 3.5;
const DIMENSIONS: usize = 4;

/// One routing or structure case. What it leaves out is not checked.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct EvalCase {
    pub text: Option<String>,
    pub decision: Option<String>,
    pub target: Option<String>,
    pub route: Option<String>,
    pub then: Option<Vec<String>>,
    pub page: Option<String>,
    pub result: Option<String>,
}

pub fn parse_eval_cases(text: &str) -> Result<Vec<EvalCase>, ParseError> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct File {
        case: Vec<EvalCase>,
    }
    let is_sound = |case: &EvalCase| {
        let of_text = case.decision.is_some()
            || case.target.is_some()
            || case.route.is_some()
            || case.then.is_some();
        case.text.is_some() == of_text
            && case.page.is_some() == case.result.is_some()
            && case.text.is_some() != case.page.is_some()
    };
    let cases = settings::parse_toml::<File>(text)?.case;
    cases
        .iter()
        .position(|case| !is_sound(case))
        .map_or(Ok(cases), |at| {
            Err(say!("problem.empty_case", n = at + 1).into())
        })
}

/// What `task.md` says beside the request that it is.
#[derive(Debug, PartialEq)]
pub struct QualityEvalSpec {
    pub judge: Option<AgentName>,
    pub dimensions: Option<Vec<String>>,
    /// Without the rubric, which the agent does not see.
    pub request: String,
    pub rubric: String,
}

impl QualityEvalSpec {
    pub fn parse(text: &str) -> Result<Self, ParseError> {
        let front = extract_frontmatter(text);
        let named = frontmatter_value(&front, "dimensions")
            .map(|text| line::parse_list(&text.trim_start_matches("- ").replace(" - ", ", ")));
        if let Some(names) = named.as_ref().filter(|names| names.len() != DIMENSIONS) {
            return Err(say!("problem.four_dimensions", n = names.len()).into());
        }
        let is_rubric = |title: &str| {
            [Lang::En, Lang::Ko]
                .iter()
                .any(|lang| fold_spelling(&say!("eval.rubric").text(*lang)) == fold_spelling(title))
        };
        let (mut request, mut rubric, mut depth) = (String::new(), String::new(), None);
        let mut is_fenced = false;
        for text in text.split_inclusive('\n') {
            is_fenced ^= ["```", "~~~"]
                .iter()
                .any(|fence| text.trim_start().starts_with(fence));
            if let Some(title) = line::heading_text(text.trim_end()).filter(|_| !is_fenced) {
                let own = text.trim_start().chars().take_while(|c| *c == '#').count();
                depth = depth
                    .filter(|depth| own > *depth)
                    .or(is_rubric(title).then_some(own));
            }
            *(if depth.is_some() {
                &mut rubric
            } else {
                &mut request
            }) += text;
        }
        Ok(Self {
            judge: frontmatter_value(&front, "judge")
                .map(|name| AgentName::new(&name))
                .transpose()?,
            dimensions: named,
            request,
            rubric,
        })
    }
}

/// Four scores from 1 to 5: those of `wanted`, or else whichever four the answer has. Nothing is guessed.
pub fn parse_judge_scores(
    answer: &str,
    wanted: Option<&[String]>,
) -> Result<Vec<(String, f64)>, Phrase> {
    let unreadable = || {
        say!(
            "eval.unreadable",
            answer = truncate_chars(answer.trim(), 120)
        )
    };
    let mut found = in_json(answer)
        .filter(|found| !found.is_empty())
        .unwrap_or_else(|| answer.lines().filter_map(in_line).collect());
    let sums = [Lang::En, Lang::Ko]
        .map(|lang| say!("eval.sums").text(lang))
        .join(",");
    found.retain(|(name, _)| match wanted {
        Some(wanted) => wanted
            .iter()
            .any(|wanted| fold_spelling(wanted) == fold_spelling(name)),
        None => sums
            .split(',')
            .all(|sum| fold_spelling(sum) != fold_spelling(name)),
    });
    let mut scores: Vec<(String, f64)> = Vec::new();
    for (name, score) in found {
        match scores
            .iter()
            .find(|(known, _)| fold_spelling(known) == fold_spelling(&name))
        {
            _ if !(1.0..=5.0).contains(&score) => return Err(unreadable()),
            Some((_, known)) if *known != score => return Err(unreadable()),
            Some(_) => {}
            None => scores.push((name, score)),
        }
    }
    if scores.len() == DIMENSIONS {
        Ok(scores)
    } else {
        Err(unreadable())
    }
}

fn in_json(answer: &str) -> Option<Vec<(String, f64)>> {
    let json: Value =
        serde_json::from_str(answer.get(answer.find('{')?..=answer.rfind('}')?)?).ok()?;
    let score = |value: &Value| {
        value
            .as_f64()
            .or_else(|| value["score"].as_f64())
            .or_else(|| number(value.as_str()?))
    };
    Some(
        json.get("scores")
            .unwrap_or(&json)
            .as_object()?
            .iter()
            .filter_map(|(name, value)| Some((name.clone(), score(value)?)))
            .collect(),
    )
}

/// `accuracy: 4`, `- **Clarity** = 4/5, because…`, `| 정확성 | 4점 |`.
fn in_line(text: &str) -> Option<(String, f64)> {
    let text = line::list_item_text(text)
        .unwrap_or(text)
        .replace(['*', '`'], "");
    let (name, rest) = text
        .trim()
        .trim_start_matches('|')
        .split_once([':', '=', '|', '：'])?;
    Some((name.trim().to_owned(), number(rest)?))
        .filter(|(name, _)| name.contains(char::is_alphabetic))
}

/// A score is a figure, perhaps its scale, and then nothing or a remark that punctuation sets apart. A range, a
/// decimal comma or a scale other than 5 is read as a score that is out of bounds.
fn number(text: &str) -> Option<f64> {
    fn figure(text: &str) -> Option<(f64, &str)> {
        let text = text.trim_start();
        let digits = text[..text
            .find(|c: char| !c.is_ascii_digit() && c != '.')
            .unwrap_or(text.len())]
            .trim_end_matches('.');
        Some((
            digits.parse().ok()?,
            text[digits.len()..]
                .trim_start()
                .trim_start_matches('점')
                .trim_start(),
        ))
    }
    let (score, rest) = figure(text)?;
    let scale = ["/", "out of", "of"]
        .iter()
        .find_map(|word| figure(rest.trim_start_matches(['(', ' ']).strip_prefix(word)?));
    let is_clear = match scale {
        Some((scale, _)) => scale == 5.0,
        None => {
            !rest.starts_with(char::is_alphanumeric)
                && figure(rest.trim_start_matches(['-', '–', '~', ',', '('])).is_none()
        }
    };
    Some(if is_clear { score } else { 0.0 })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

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

    proptest! {
        #![proptest_config(crate::base::assets::seeded_proptest_config())]

        #[test]
        fn scores_are_read_in_each_layout(given in prop::array::uniform4(1..=5u8), form in 0..5usize) {
            let names = ["accuracy", "Clarity", "정확성", "use of sources"];
            let each = |write: fn(&str, u8) -> String, between| names.iter().zip(given).map(|(name, score)| write(name, score)).collect::<Vec<_>>().join(between);
            let answer = match form {
                0 => each(|name, score| format!("{name}: {score}"), "\n") + "\nMean: 3.1\nIt lacks a {} block.",
                1 => format!("Here you are.\n{}", each(|name, score| format!("- **{name}**: {score}/5 - 2 slips."), "\n")),
                2 => format!("| Name | Score |\n|---|---|\n{}", each(|name, score| format!("| {name} | {score}점 |"), "\n")),
                3 => format!("```json\n{{{}, \"why\": \"So.\"}}\n```", each(|name, score| format!("\"{name}\": {score}"), ",")),
                _ => format!("{{\"scores\": {{{}}}}}", each(|name, score| format!("\"{name}\": {{\"score\": {score}}}"), ",")),
            };
            let expected: Vec<_> = names.iter().zip(given).map(|(name, score)| (name.to_string(), f64::from(score))).collect();
            prop_assert_eq!(parse_judge_scores(&answer, None), Ok(expected));
        }
    }
}
