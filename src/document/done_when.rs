//! A reviewer's answers for the numbered conditions under which work is done, such as
//! `item 2: not met, the risks are missing`.

use serde::{Deserialize, Serialize};

use crate::base::vocabulary::{Vocabulary, vocabulary};

/// The words that may stand before an item's number.
const ITEM_LABELS: [&str; 2] = ["item", "항목"];

vocabulary! {
    ItemAnswer in "item_answer" {
        Met = "met",
        NotMet = "not_met",
    }
}

/// The numbers, counted from 1, of the items that are not simply met.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct DoneWhenAnswers {
    pub unmet: Vec<usize>,
    pub unanswered: Vec<usize>,
}

impl DoneWhenAnswers {
    /// Reads a review of `item_count` items. An item that is answered both ways is not met.
    pub fn parse(review: &str, item_count: usize) -> Self {
        let answers: Vec<(usize, ItemAnswer)> = review.lines().filter_map(parse_line).collect();
        let mut result = Self::default();
        for number in 1..=item_count {
            if answers.contains(&(number, ItemAnswer::NotMet)) {
                result.unmet.push(number);
            } else if !answers.contains(&(number, ItemAnswer::Met)) {
                result.unanswered.push(number);
            }
        }
        result
    }

    pub fn are_all_met(&self) -> bool {
        self.unmet.is_empty() && self.unanswered.is_empty()
    }
}

fn parse_line(line: &str) -> Option<(usize, ItemAnswer)> {
    let is_decoration = |c: char| !c.is_alphanumeric();
    let line = line.trim_start_matches(is_decoration).to_lowercase();
    let after_label = ITEM_LABELS
        .iter()
        .find_map(|label| line.strip_prefix(label))?;
    let (number, rest) = after_label
        .trim_start_matches(is_decoration)
        .split_once(is_decoration)?;

    // The answer is the first one or two words, and the reason follows.
    let words: Vec<&str> = rest
        .split(is_decoration)
        .filter(|word| !word.is_empty())
        .take(2)
        .collect();
    let answer = ItemAnswer::from_spelling(&words.join(" "))
        .or_else(|| ItemAnswer::from_spelling(words.first()?))?;
    Some((number.parse().ok()?, answer))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn answers_are_read_however_a_model_decorates_them() {
        let review = "verdict: pass\r\n\r\n- **Item 1:** Met — it is short.\r\n\
            | item 2 | NOT MET | no risks |\n항목 3: 미충족. 표가 없음\n항목 4 - 충족\n\
            item 5: partly met\nitem 6: maybe\nThe item 7: met\nitem 9: not met\n";
        let answers = DoneWhenAnswers::parse(review, 7);
        assert_eq!(answers.unmet, [2, 3, 5]);
        assert_eq!(answers.unanswered, [6, 7]);
    }
}
