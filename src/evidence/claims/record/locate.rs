//! Finds where in the cited files a value is, when it is not on the cited lines. The finding can
//! then tell the writer which line to cite.

use std::collections::{BTreeMap, HashSet};
use std::rc::Rc;

use crate::evidence::reading::{ParsedText, TextCache};
use crate::evidence::report::{Claim, ClaimFinding};
use crate::evidence::sources::{CitedPassage, DigitPrefilter, SoughtValue, find_first_lines};

/// A missing value is looked for in this many of the cited files.
const MAX_SEARCHED_FILES: usize = 16;

/// A value to look for, and the finding that reports it as missing.
pub struct MissingValue {
    pub claim_index: usize,
    pub finding_index: usize,
    pub sought: SoughtValue,
    pub files: Rc<[Rc<ParsedText>]>,
}

/// Fills in the `elsewhere` of each value's finding. Each file is read once, however many values
/// are looked for in it.
pub fn locate_missing_values(missing_values: &[MissingValue], claims: &mut [Claim]) {
    let mut by_path: BTreeMap<&str, (&ParsedText, Vec<&MissingValue>)> = BTreeMap::new();
    for missing in missing_values {
        for file in missing.files.iter() {
            let (_, values) = by_path
                .entry(&file.source.path)
                .or_insert((file, Vec::new()));
            values.push(missing);
        }
    }

    for (file, values) in by_path.into_values() {
        let first_lines = search_file(file, &values, claims);
        for (missing, line) in values.iter().zip(first_lines) {
            let finding = &mut claims[missing.claim_index].findings[missing.finding_index];
            if let Some(line) = line
                && let ClaimFinding::Missing { elsewhere, .. }
                | ClaimFinding::Uncited { elsewhere, .. } = finding
                && elsewhere.is_none()
            {
                *elsewhere = Some(file.source.line_location(line));
            }
        }
    }
}

/// Returns, for each of `values`, the first line of `file` that holds it.
fn search_file(
    file: &ParsedText,
    values: &[&MissingValue],
    claims: &[Claim],
) -> Vec<Option<usize>> {
    let source = &file.source;
    let sought: Vec<&SoughtValue> = values.iter().map(|missing| &missing.sought).collect();
    let written = values.iter().filter_map(|missing| {
        claims[missing.claim_index].findings[missing.finding_index].missing_value()
    });
    let prefilter = DigitPrefilter::new(source, sought.iter().copied().zip(written));

    let is_worth_reading = |number: &usize| match &prefilter {
        Some(prefilter) => prefilter.may_match(source.line(*number).unwrap_or_default()),
        None => true,
    };
    let lines = (1..=source.line_count())
        .filter(is_worth_reading)
        .map(|number| (number, file.line_with_cell_bars(number)));
    find_first_lines(&sought, lines)
}

/// Returns the first few files that `passages` are from, once each.
pub fn files_to_search(passages: &[Rc<CitedPassage>], texts: &TextCache) -> Rc<[Rc<ParsedText>]> {
    let mut paths = HashSet::new();
    passages
        .iter()
        .map(|passage| &passage.source)
        .filter(|source| paths.insert(&source.path))
        .filter_map(|source| texts.get_by_source(source))
        .take(MAX_SEARCHED_FILES)
        .cloned()
        .collect()
}
