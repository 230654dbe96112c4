//! Says where in the cited files a value is, when it is not on the cited lines.

use std::collections::BTreeMap;
use std::rc::Rc;

use crate::evidence::reading::ParsedText;
use crate::evidence::report::{Claim, ClaimFinding, SourceLocation};
use crate::evidence::sources::line_filter::DigitPrefilter;
use crate::evidence::sources::value_search::{SoughtValue, find_first_lines};

/// A missing value, to be looked for in the rest of its files.
pub struct MissingValue {
    pub claim_index: usize,
    pub finding_index: usize,
    pub sought: SoughtValue,
    pub files: Rc<[Rc<ParsedText>]>,
}

/// Each file is passed over once, however many values were lost.
pub fn locate_missing_values(lost: &[MissingValue], claims: &mut [Claim]) {
    let mut by_file: BTreeMap<&str, (&ParsedText, Vec<&MissingValue>)> = BTreeMap::new();
    for lost in lost {
        for file in lost.files.iter() {
            by_file
                .entry(&file.source.path)
                .or_insert((file, Vec::new()))
                .1
                .push(lost);
        }
    }
    for (file, lost) in by_file.into_values() {
        let source = &file.source;
        let sought: Vec<&SoughtValue> = lost.iter().map(|lost| &lost.sought).collect();
        let written = lost
            .iter()
            .map(|lost| claims[lost.claim_index].findings[lost.finding_index].missing_value());
        let sieve = DigitPrefilter::new(source, sought.iter().copied().zip(written.flatten()));
        let passes = |number: &usize| {
            sieve
                .as_ref()
                .is_none_or(|sieve| sieve.may_match(source.line(*number).unwrap_or_default()))
        };
        let lines = (1..=source.line_count())
            .filter(passes)
            .map(|number| (number, file.line_with_cell_bars(number)));
        for (lost, line) in lost.iter().zip(find_first_lines(&sought, lines)) {
            if let ClaimFinding::Missing {
                elsewhere: place @ None,
                ..
            }
            | ClaimFinding::Uncited {
                elsewhere: place @ None,
                ..
            } = &mut claims[lost.claim_index].findings[lost.finding_index]
            {
                *place = line.map(|line| SourceLocation {
                    path: source.path.clone(),
                    line,
                });
            }
        }
    }
}
