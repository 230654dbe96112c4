//! What must hold of the header, handoff, citation and value parsers for any text at all. `fuzz/run` looks for
//! texts that break it, and leaves them in `fuzz/found/`.

use std::rc::Rc;

use super::{
    CheckInput, GateMode, GateReport, Source, SourceOpenError, SourceProvider, check, citations,
    values,
};
use crate::base::id::RequestId;
use crate::base::text::{decode_text, escape_for_terminal_line, is_hidden_char};
use crate::base::time;
use crate::document::handoff::Handoff;
use crate::document::header::{DocumentHeader, HeaderKey};
use crate::document::request::Request;
use crate::document::response::Response;

/// Every citation leads to the text itself.
struct SelfCitingSources(Rc<Source>);

impl SourceProvider for SelfCitingSources {
    fn open(&mut self, _: &str, _: &[String]) -> Result<Rc<Source>, SourceOpenError> {
        Ok(self.0.clone())
    }
}

pub fn parsers(bytes: &[u8]) {
    let Ok(text) = decode_text(bytes) else { return };
    let marked = DocumentHeader::parse(&text)
        .render_with_changes(&[(HeaderKey::RequestId, Some("a.r1".into()))]);
    assert_eq!(
        DocumentHeader::parse(&marked)
            .text(HeaderKey::RequestId)
            .as_deref(),
        Some("a.r1")
    );
    assert!(
        !escape_for_terminal_line(&DocumentHeader::parse(&text).body()).contains(is_hidden_char)
    );
    let _ = (
        Response::parse(&text),
        RequestId::new("a").map(|id| Request::parse(&text, &id)),
        time::parse_civil_date(&text),
    );

    let lines = 1..=text.lines().count();
    assert!(
        Handoff::parse(&text)
            .rows
            .iter()
            .all(|row| lines.contains(&row.line))
    );
    for line in text.lines() {
        assert!(
            citations::find_citations(line, &mut |path| path.len() % 2 == 0)
                .iter()
                .all(|cite| line.get(cite.range.clone()).is_some())
        );
        assert!(
            values::scan_values(line)
                .iter()
                .all(|value| line.get(value.range.clone()).is_some())
        );
    }
    let mode = [GateMode::Full, GateMode::EvidenceOnly, GateMode::Bare][bytes.len() % 3];
    let report = check(
        &CheckInput::from_page(&text, mode),
        &mut SelfCitingSources(Rc::new(Source::new("a.md".into(), text.clone(), false))),
    );
    for claim in &report.claims {
        assert!(
            claim
                .values
                .iter()
                .all(|value| claim.text.get(value.range.clone()).is_some())
        );
        let mut kept = claim.citations.iter().flat_map(|citation| &citation.kept);
        assert!(kept.all(|line| {
            line.marks
                .iter()
                .all(|mark| line.text.get(mark.clone()).is_some())
        }));
    }
    assert_eq!(
        serde_json::to_string(&report)
            .and_then(|json| serde_json::from_str::<GateReport>(&json))
            .ok(),
        Some(report)
    );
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
        texts.iter().for_each(|text| super::parsers(text));
    }

    proptest! {
        #![proptest_config(crate::base::assets::seeded_proptest_config())]

        #[test]
        fn any_text_breaks_nothing(text in "(\\PC{0,6}|[-0-9.,:/|#*`\"←( )\n]{1,8}|a\\.md:1){0,12}") {
            super::parsers(text.as_bytes());
        }
    }
}
