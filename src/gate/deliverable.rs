//! The values in an artifact that no input holds, so that a number cannot hide by staying out of the summary.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::cite;
use super::elsewhere::{Sought, first_lines};
use super::{csv, wanted};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Unsourced {
    pub line: usize,
    /// Bytes of that line.
    pub range: Range<usize>,
    pub text: String,
}

/// Quotations are left out, because a draft has words of its own. So are the line numbers of citations.
pub fn unsourced(artifact: &str, inputs: &[&str], exists: &mut cite::Exists) -> Vec<Unsourced> {
    let mut values = Vec::new();
    let is_table = csv::is_table(artifact);
    for (line, text) in (1..).zip(artifact.lines()) {
        let mut cites = cite::find(text, exists);
        cites.retain(|cite| cite.target != cite::Target::Url);
        for value in wanted::values(&csv::parted(text, is_table)).into_iter().filter(|value| value.rivals.is_none()) {
            let next = cites.get(cites.partition_point(|cite| cite.range.end <= value.range.start));
            if next.is_none_or(|cite| cite.range.start >= value.range.end) {
                let sought = Sought::Keys(value.sure_keys().cloned().collect());
                values
                    .push((sought, Unsourced { line, text: text[value.range.clone()].to_owned(), range: value.range }));
            }
        }
    }
    let sought: Vec<&Sought> = values.iter().map(|(sought, _)| sought).collect();
    let lines = inputs.iter().flat_map(|input| {
        let is_table = csv::is_table(input);
        input.lines().map(move |line| csv::parted(line, is_table))
    });
    let found = first_lines(&sought, lines.enumerate());
    values.into_iter().zip(found).filter(|(_, line)| line.is_none()).map(|((_, value), _)| value).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_values_that_no_input_holds_are_listed() {
        let artifact = "## 2. 계획\n1. 예산은 3천만 원이다 (notes.md:41)\n\n문의의 **60%**가 7월 3일에 왔다\n";
        let listed = unsourced(artifact, &["Budget: ₩30,000,000", "60명\nJuly 3, 2026"], &mut |_| false);
        assert_eq!(listed, [Unsourced { line: 4, range: 12..15, text: "60%".into() }]);
        assert_eq!(unsourced("340 opened, 120 closed", &["month,opened,closed\nMay,340,120"], &mut |_| false), []);
        assert_eq!(unsourced("So it says (docs/Apache-2.0:179)", &["x"], &mut |path| path == "docs/Apache-2.0"), []);
    }
}
