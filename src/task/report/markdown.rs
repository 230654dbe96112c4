//! A report as Markdown, for `result.md` and for the response of a record.

use super::TaskReport;
use crate::base::phrase::{Lang, Phrase, say};
use crate::base::text::to_blockquote;
use crate::document::decision::EvidencePackage;

impl TaskReport {
    /// What agents wrote is quoted, so that no line of it can be taken for a header.
    pub fn to_markdown(&self, lang: Lang) -> String {
        let heading = |title: Phrase| format!("## {}", title.text(lang));
        let [result, to_know, needed] = &self.summary;
        let mut parts = vec![
            format!("# {}", self.title),
            heading(say!("report.summary")),
            format!("1. {result}\n2. {to_know}\n3. {needed}"),
            heading(say!("report.detail")),
        ];

        for section in &self.detail {
            parts.push(format!("### {}", section.heading));
            parts.push(to_blockquote(&section.text));
        }
        if self.detail.is_empty() {
            parts.push(say!("report.none").text(lang));
        }

        parts.push(heading(say!("package.title")));
        parts.push(render_package(&self.evidence_package, lang));
        parts.push(heading(say!("report.next")));
        parts.push(self.next_action.clone());
        parts.join("\n\n") + "\n"
    }
}

fn render_package(package: &EvidencePackage, lang: Lang) -> String {
    let fields = package.labelled_fields();
    let lines = fields.map(|(label, entries)| render_field(&label.text(lang), entries, lang));
    lines.join("\n")
}

fn render_field(name: &str, entries: &[String], lang: Lang) -> String {
    match entries {
        [] => format!("- {name}: {}", say!("report.none").text(lang)),
        [only] => format!("- {name}: {only}"),
        several => format!("- {name}:\n  - {}", several.join("\n  - ")),
    }
}
