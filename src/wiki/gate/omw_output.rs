//! Reading what `omw` prints. It exits 0 whatever it finds, so the answer is all in the output.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde::Deserialize;
use serde_json::Value;

use super::record::ArchiveFinding;

/// The lists of the lint's report whose entries are faults. The others suggest, or repeat these.
const FAULTS: [&str; 6] = [
    "frontmatter_issues",
    "links.broken",
    "links.orphans",
    "links.index_drift.missing_from_index",
    "structural.empty_data",
    "structural.dangling_links",
];
/// The keys under which an entry names the page that it is about.
const OWNERS: [&str; 3] = ["relpath", "src_relpath", "source"];

/// A row of `omw vault list`.
#[derive(Clone, Debug, Deserialize)]
pub struct OmwVault {
    pub name: String,
    pub path: PathBuf,
}

/// The touched pages: by their path in the vault, their path in the workspace.
pub type TouchedPages = BTreeMap<String, String>;

fn owner<'a>(entry: &Value, touched: &'a TouchedPages) -> Option<&'a String> {
    OWNERS
        .iter()
        .find_map(|key| touched.get(entry.get(key)?.as_str()?))
}

/// An answer about the whole vault, with only those entries of its lists that are about the touched pages.
pub fn filter_to_touched_pages(answer: Value, touched: &TouchedPages) -> Value {
    match answer {
        Value::Array(entries) => entries
            .into_iter()
            .filter(|entry| owner(entry, touched).is_some())
            .collect(),
        Value::Object(parts) => parts
            .into_iter()
            .map(|(key, part)| (key, filter_to_touched_pages(part, touched)))
            .collect(),
        other => other,
    }
}

/// None if the report lacks a list that it should have, since silence there is no pass.
pub fn lint_findings(report: &Value, touched: &TouchedPages) -> Option<Vec<ArchiveFinding>> {
    let mut flaws = Vec::new();
    for list in FAULTS {
        for entry in list
            .split('.')
            .try_fold(report, |part, key| part.get(key))?
            .as_array()?
        {
            let Some(page) = owner(entry, touched).cloned() else {
                continue;
            };
            let said = ["issue", "detail", "dst_slug", "target", "reason"]
                .map(|key| entry.get(key)?.as_str());
            let entry = said.into_iter().flatten().collect::<Vec<_>>().join(", ");
            let flaw = match entry.is_empty() {
                true => ArchiveFinding::NotIndexed { page },
                false => ArchiveFinding::Lint {
                    page,
                    list: list.into(),
                    entry,
                },
            };
            flaws.extend((!flaws.contains(&flaw)).then_some(flaw));
        }
    }
    Some(flaws)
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
            "links": { "broken": broken, "orphans": orphans, "index_drift": { "missing_from_index": orphans } },
            "structural": { "empty_data": [], "dangling_links": [] },
        })
    }

    #[test]
    fn each_fault_of_a_touched_page_is_told_once() {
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
        fn filtering_drops_every_other_page_and_no_flaw(rows in prop::collection::vec(("[abc]", "[x-z]{1,3}"), 0..12)) {
            let row = |(name, issue): &(String, String)| json!({"relpath": format!("wiki/{name}.md"), "issue": issue});
            let all = report(&rows.iter().map(row).collect(), &json!([]), &json!([]));
            let kept = filter_to_touched_pages(all.clone(), &touched());
            prop_assert!(!kept.to_string().contains("b.md") && !kept.to_string().contains("c.md"));
            prop_assert_eq!(lint_findings(&kept, &touched()), lint_findings(&all, &touched()));
        }
    }
}
