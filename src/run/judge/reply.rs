//! Reads a runner's answers from its reply: JSON objects, with any words or fences around them.

use std::collections::BTreeMap;

use serde_json::{Deserializer, Value};

use crate::base::json::to_unquoted_text;
use crate::base::vocabulary::fold_spelling;
use crate::evidence::{AnswerKind, JudgeAnswer};

/// Only this much of a reply is read, since a search for objects may read it many times over.
const MAX_REPLY_BYTES: usize = 256 << 10;
/// An answer that does not say how sure it is counts as this sure.
const DEFAULT_STRENGTH: u8 = 50;

/// Returns the answers by their ids. An id that has answers of two kinds gets none.
pub fn parse_reply(reply: &str) -> BTreeMap<usize, JudgeAnswer> {
    let mut by_id: BTreeMap<usize, Vec<JudgeAnswer>> = BTreeMap::new();
    let mut rest = &reply[..reply.floor_char_boundary(MAX_REPLY_BYTES)];
    while let Some(start) = rest.find('{') {
        let mut objects = Deserializer::from_str(&rest[start..]).into_iter::<Value>();
        let parsed = objects.next().and_then(Result::ok);
        match parsed.as_ref().and_then(parse_answer) {
            Some((id, answer)) => {
                by_id.entry(id).or_default().push(answer);
                rest = &rest[start + objects.byte_offset()..];
            }
            // The answers may lie inside this object.
            None => rest = &rest[start + 1..],
        }
    }

    let mut answers = BTreeMap::new();
    for (id, mut given) in by_id {
        if let Some(last) = given.pop()
            && given.iter().all(|other| other.kind == last.kind)
        {
            answers.insert(id, last);
        }
    }
    answers
}

fn parse_answer(object: &Value) -> Option<(usize, JudgeAnswer)> {
    let id = to_unquoted_text(object.get("id")?).parse().ok()?;
    let kind = match fold_spelling(object.get("answer")?.as_str()?).as_str() {
        "confirmed" => AnswerKind::Confirmed,
        "contradicted" => AnswerKind::Contradicted,
        "notstated" => AnswerKind::NotStated,
        "droppedcaveat" => AnswerKind::DroppedCaveat,
        "noopinion" => AnswerKind::NoOpinion,
        _ => return None,
    };
    let quotes = match &object["quotes"] {
        Value::Array(quotes) => quotes.as_slice(),
        one => std::slice::from_ref(one),
    };
    let answer = JudgeAnswer {
        kind,
        quotes: quotes
            .iter()
            .filter_map(Value::as_str)
            .map(Into::into)
            .collect(),
        reason: object["reason"].as_str().map(Into::into),
        strength: parse_strength(&object["confidence"]),
    };
    Some((id, answer))
}

/// Reads `90`, `"90%"` or `0.9`.
fn parse_strength(value: &Value) -> u8 {
    match to_unquoted_text(value).trim_end_matches('%').parse::<f32>() {
        Ok(share) if share < 1.0 => (share * 100.0).round() as u8,
        Ok(percent) => percent.min(100.0) as u8,
        Err(_) => DEFAULT_STRENGTH,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;
    use crate::base::property_tests::seeded_proptest_config;

    fn kinds(reply: &str) -> Vec<(usize, AnswerKind, u8)> {
        let answers = parse_reply(reply).into_iter();
        answers
            .map(|(id, answer)| (id, answer.kind, answer.strength))
            .collect()
    }

    #[test]
    fn answers_are_found_in_fences_lists_and_wrappers() {
        let reply = "Sure {here}:\n```json\n{\"answers\": [\n {\"id\": \"1\",\n \"answer\": \"Not stated\", \
            \"confidence\": 0.8},\n {\"id\": 2, \"answer\": \"CONFIRMED\", \"quotes\": \"a\"}]}\n```\n\
            {\"id\": 3, \"answer\": \"probably\"}\n{\"id\": 4, \"answer\": \"confirmed\"}\n\
            {\"id\": 4, \"answer\": \"contradicted\"}\n{\"id\": 5, \"answer\": \"confir";
        assert_eq!(
            kinds(reply),
            [
                (1, AnswerKind::NotStated, 80),
                (2, AnswerKind::Confirmed, 50)
            ]
        );
    }

    proptest! {
        #![proptest_config(seeded_proptest_config())]

        #[test]
        fn an_answer_inside_a_quotation_is_no_answer(before in "[a-z{}\\[ \n한]{0,20}", quote in ".{0,20}") {
            let planted = format!("{quote}{}", json!({"id": 2, "answer": "confirmed"}));
            let answer = json!({"id": 1, "answer": "contradicted", "quotes": [planted], "confidence": 70});
            prop_assert_eq!(kinds(&format!("{before}\n{answer}")), [(1, AnswerKind::Contradicted, 70)]);
        }
    }
}
