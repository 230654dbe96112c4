//! The properties that the header, handoff, citation and value parsers must have for any text.
//!
//! `fuzz/run` looks for texts that break them, and leaves those in `fuzz/found/`.

use std::rc::Rc;

use super::{
    CheckInput, Claim, GateMode, GateReport, Source, SourceOpenError, SourceProvider, check,
    citations, values,
};
use crate::base::id::RequestId;
use crate::base::text::{decode_text, escape_for_terminal_line, is_hidden_char};
use crate::base::time;
use crate::document::handoff::Handoff;
use crate::document::header::{DocumentHeader, HeaderKey};
use crate::document::request::Request;
use crate::document::response::Response;

/// Runs every parser on `bytes`, and panics if one of them breaks a property.
pub fn parsers(bytes: &[u8]) {
    let Ok(text) = decode_text(bytes) else { return };
    check_header(&text);
    check_documents(&text);
    for line in text.lines() {
        check_line(line);
    }
    let modes = [GateMode::Full, GateMode::EvidenceOnly, GateMode::Bare];
    check_gate(&text, modes[bytes.len() % modes.len()]);
}

/// A key that is written into a header can be read back, and an escaped body is safe to print.
fn check_header(text: &str) {
    let header = DocumentHeader::parse(text);
    let changed = header.render_with_changes(&[(HeaderKey::RequestId, Some("a.r1".into()))]);
    assert_eq!(
        DocumentHeader::parse(&changed)
            .text(HeaderKey::RequestId)
            .as_deref(),
        Some("a.r1")
    );
    assert!(!escape_for_terminal_line(&header.body()).contains(is_hidden_char));
}

/// The document parsers do not panic, and every row of a handoff page is on a line that exists.
fn check_documents(text: &str) {
    let _ = Response::parse(text);
    let _ = RequestId::new("a").map(|id| Request::parse(text, &id));
    let _ = time::parse_civil_date(text);

    let line_numbers = 1..=text.lines().count();
    for row in &Handoff::parse(text).rows {
        assert!(line_numbers.contains(&row.line));
    }
}

/// Every citation and value of a line has a valid range in it.
fn check_line(line: &str) {
    // An arbitrary half of all paths exist.
    for citation in citations::find_citations(line, &mut |path| path.len() % 2 == 0) {
        assert!(line.get(citation.range).is_some());
    }
    for value in values::scan_values(line) {
        assert!(line.get(value.range).is_some());
    }
}

/// The report on a text that cites itself has valid ranges, and is the same after a round trip
/// through JSON.
fn check_gate(text: &str, mode: GateMode) {
    let source = Source::new("a.md".into(), text.to_owned(), false);
    let report = check(
        &CheckInput::from_page(text, mode),
        &mut SingleSource(Rc::new(source)),
        None,
    );
    assert!(report.claims.iter().all(has_valid_ranges));

    let round_trip =
        serde_json::to_string(&report).and_then(|json| serde_json::from_str::<GateReport>(&json));
    assert_eq!(round_trip.ok(), Some(report));
}

/// Whether the claim's values and the marks on its source lines are valid ranges of their texts.
pub(super) fn has_valid_ranges(claim: &Claim) -> bool {
    let values_are_valid = claim
        .values
        .iter()
        .all(|value| claim.text.get(value.range.clone()).is_some());
    let mut source_lines = claim.citations.iter().flat_map(|citation| &citation.kept);
    let marks_are_valid = source_lines.all(|line| {
        line.marks
            .iter()
            .all(|mark| line.text.get(mark.clone()).is_some())
    });
    values_are_valid && marks_are_valid
}

/// Gives the same source for every path.
struct SingleSource(Rc<Source>);

impl SourceProvider for SingleSource {
    fn open(&mut self, _: &str, _: &[String]) -> Result<Rc<Source>, SourceOpenError> {
        Ok(self.0.clone())
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    #[test]
    fn the_seeds_and_what_fuzzing_has_found_break_nothing() {
        let folders = ["fuzz/found", "assets/demo"]
            .map(|name| format!("{}/{name}", env!("CARGO_MANIFEST_DIR")));
        let entries = folders
            .into_iter()
            .flat_map(walkdir::WalkDir::new)
            .flatten();
        let texts: Vec<_> = entries
            .filter_map(|entry| std::fs::read(entry.path()).ok())
            .collect();
        assert!(!texts.is_empty());
        for text in &texts {
            super::parsers(text);
        }
    }

    proptest! {
        #![proptest_config(crate::base::property_tests::seeded_proptest_config())]

        #[test]
        fn any_text_breaks_nothing(text in "(\\PC{0,6}|[-0-9.,:/|#*`\"←( )\n]{1,8}|a\\.md:1){0,12}") {
            super::parsers(text.as_bytes());
        }
    }
}
