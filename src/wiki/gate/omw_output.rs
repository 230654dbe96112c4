//! Reads the JSON that `omw` prints. It exits 0 whatever it finds, so only its output tells.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;
use serde_json::Value;

use super::record::ArchiveFinding;

/// The lists in the lint's report whose entries are faults, as dotted paths. The other lists only
/// make suggestions, or repeat these.
const FAULT_LISTS: [&str; 6] = [
    "frontmatter_issues",
    "links.broken",
    "links.orphans",
    "links.index_drift.missing_from_index",
    "structural.empty_data",
    "structural.dangling_links",
];
/// The keys under which an entry names the page that it is about.
const PAGE_KEYS: [&str; 3] = ["relpath", "src_relpath", "source"];
/// The keys under which an entry says what is wrong.
const DETAIL_KEYS: [&str; 5] = ["issue", "detail", "dst_slug", "target", "reason"];

/// A row of `omw vault list`.
#[derive(Clone, Debug, Deserialize)]
pub struct OmwVault {
    pub name: String,
    pub path: PathBuf,
}

/// The pages that are being checked. Each path in the vault maps to the path in the workspace.
pub type TouchedPages = BTreeMap<String, String>;

/// Returns the lint's faults in the touched pages, each once. Returns `None` if the report lacks
/// one of its lists, because a missing list must not count as a pass.
pub fn lint_findings(report: &Value, touched: &TouchedPages) -> Option<Vec<ArchiveFinding>> {
    let mut findings = Vec::new();
    for list in FAULT_LISTS {
        for entry in list_entries(report, list)? {
            let Some(page) = touched_page(entry, touched) else {
                continue;
            };
            let finding = to_finding(page.clone(), list, entry);
            if !findings.contains(&finding) {
                findings.push(finding);
            }
        }
    }
    Some(findings)
}

/// Takes output about the whole vault, and keeps in each of its lists only the entries that are
/// about the touched pages.
pub fn filter_to_touched_pages(output: Value, touched: &TouchedPages) -> Value {
    match output {
        Value::Array(entries) => entries
            .into_iter()
            .filter(|entry| touched_page(entry, touched).is_some())
            .collect(),
        Value::Object(members) => members
            .into_iter()
            .map(|(key, value)| (key, filter_to_touched_pages(value, touched)))
            .collect(),
        other => other,
    }
}

fn list_entries<'a>(report: &'a Value, dotted_path: &str) -> Option<&'a Vec<Value>> {
    let mut value = report;
    for key in dotted_path.split('.') {
        value = value.get(key)?;
    }
    value.as_array()
}

/// Returns the workspace path of the touched page that the entry is about, if it is about one.
fn touched_page<'a>(entry: &Value, touched: &'a TouchedPages) -> Option<&'a String> {
    PAGE_KEYS
        .iter()
        .find_map(|key| touched.get(entry.get(key)?.as_str()?))
}

fn to_finding(page: String, list: &str, entry: &Value) -> ArchiveFinding {
    let details: Vec<&str> = DETAIL_KEYS
        .iter()
        .filter_map(|key| entry.get(key)?.as_str())
        .collect();
    let details = details.join(", ");
    // The lists of orphans and of pages that are missing from the index give no details.
    if details.is_empty() {
        return ArchiveFinding::NotIndexed { page };
    }
    ArchiveFinding::Lint {
        page,
        list: list.into(),
        entry: details,
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;

    fn touched() -> TouchedPages {
        [("wiki/a.md".to_owned(), "notes/a.md".to_owned())].into()
    }

    fn report(issues: &Value, broken: &Value, orphans: &Value) -> Value {
        json!({
            "frontmatter_issues": issues,
            "links": {
                "broken": broken,
                "orphans": orphans,
                "index_drift": { "missing_from_index": orphans },
            },
            "structural": { "empty_data": [], "dangling_links": [] },
        })
    }

    #[test]
    fn each_fault_of_a_touched_page_is_reported_once() {
        let issues =
            json!([{"relpath": "wiki/a.md", "issue": "missing_field:date", "detail": null}]);
        let broken = json!([{"src_relpath": "wiki/b.md", "dst_slug": "a", "reason": "collision"}]);
        let orphans = json!([{"id": 3, "relpath": "wiki/a.md", "title": "A"}]);
        let page = || "notes/a.md".to_owned();
        let lint = ArchiveFinding::Lint {
            page: page(),
            list: "frontmatter_issues".into(),
            entry: "missing_field:date".into(),
        };
        assert_eq!(
            lint_findings(&report(&issues, &broken, &orphans), &touched()),
            Some(vec![lint, ArchiveFinding::NotIndexed { page: page() }])
        );
    }

    #[test]
    fn a_report_of_another_shape_is_no_pass() {
        for report in [
            json!({}),
            json!([]),
            json!({"frontmatter_issues": []}),
            report(&json!(0), &json!([]), &json!([])),
        ] {
            assert_eq!(lint_findings(&report, &touched()), None, "{report}");
        }
    }

    proptest! {
        #![proptest_config(crate::base::property_tests::seeded_proptest_config())]

        #[test]
        fn filtering_drops_every_other_page_and_no_finding(
            rows in prop::collection::vec(("[abc]", "[x-z]{1,3}"), 0..12),
        ) {
            let row = |(name, issue): &(String, String)| {
                json!({"relpath": format!("wiki/{name}.md"), "issue": issue})
            };
            let all = report(&rows.iter().map(row).collect(), &json!([]), &json!([]));
            let kept = filter_to_touched_pages(all.clone(), &touched());
            prop_assert!(!kept.to_string().contains("b.md") && !kept.to_string().contains("c.md"));
            prop_assert_eq!(lint_findings(&kept, &touched()), lint_findings(&all, &touched()));
        }
    }
}
