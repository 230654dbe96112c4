//! One self-contained web page about an attempt, for someone who decides without a terminal.
//!
//! The page has no script, and loads and links to nothing. Whatever an agent or a source wrote goes
//! through [`escape`], or through `text.rs`, which renders the work itself.

mod text;

use std::path::{self, Path};

use jiff::Timestamp;
use jiff::tz::TimeZone;

use crate::base::error::{Error, IoResultExt, Result};
use crate::base::phrase::{Lang, Phrase, say};
use crate::base::text::escape_for_terminal;
use crate::base::time::format_date_time;
use crate::base::vocabulary::Vocabulary;
use crate::base::{commit, read};
use crate::checks::attempt_detail::AttemptDetail;
use crate::checks::attempt_evidence::{AttemptEvidence, build_evidence_package, load_evidence};
use crate::checks::marked::{TextFormat, deliverable_title, mark_file, mark_work};
use crate::document::decision::{Annotations, Decision, EvidencePackage};
use crate::evidence::{Citation, Claim, ClaimMark};
use crate::queue::context::Context;
use crate::task::lookup::load_task_of;
use crate::task::report::build_task_report;

const STYLE: &str = include_str!("../../../assets/export/page.css");
/// Should anything slip through, the browser still runs and fetches nothing.
const CONTENT_POLICY: &str =
    "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'";
const GENERATOR_TAG: &str = "<meta name=\"generator\" content=\"Sophie\">";
const MAX_SOURCE_LINES: usize = 6;

/// What the page's parts are written from.
struct PageWriter<'a> {
    lang: Lang,
    claims: &'a [Claim],
    /// What the latest decision has recorded.
    annotations: &'a Annotations,
}

pub fn render_page(ctx: &Context, detail: &AttemptDetail) -> Result<String> {
    let attempt = &detail.item.attempt;
    let evidence = load_evidence(ctx, detail);
    let records = attempt.hold_records();
    let decision = records.iter().rev().find_map(|record| record.decision());
    let no_annotations = Annotations::default();
    let writer = PageWriter {
        lang: ctx.lang,
        claims: evidence.as_ref().map_or(&[], AttemptEvidence::claims),
        annotations: decision.map_or(&no_annotations, |decision| &decision.annotations),
    };

    let title = escape(&deliverable_title(detail).unwrap_or_else(|| attempt.title().to_owned()));
    let mut body = format!("<h1>{title}</h1>\n");
    let mut alerts = detail.forgery_warnings();
    alerts.extend(detail.unchecked_file_warnings());
    for alert in &alerts {
        body += &format!("<p class=\"alert\">{}</p>\n", writer.words(alert));
    }
    body += &writer.definitions(writer.head_rows(detail, evidence.as_ref()));

    let mut texts = mark_work(detail, evidence.as_ref());
    for patch in detail
        .bundle
        .artifacts()
        .filter(|file| file.listed.is_diff())
    {
        texts.push(mark_file(patch, None, TextFormat::Plain));
    }
    for text in &texts {
        body += &writer.heading(&text.heading);
        body += &writer.render_text(text);
    }

    body += &writer.heading(&say!("package.title"));
    let package = evidence_package(ctx, detail, decision)?;
    let fields = package.labelled_fields();
    body += &writer.definitions(fields.map(|(label, entries)| (label, entries.join("\n"))));
    let time = format_date_time(Timestamp::now(), &TimeZone::system());
    let footer = say!(
        "page.footer",
        id = &attempt.id,
        digest = &detail.digest,
        time = time
    );

    Ok(format!(
        "<!doctype html>\n<html lang=\"{}\">\n<head>\n<meta charset=\"utf-8\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"{CONTENT_POLICY}\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         {GENERATOR_TAG}\n<title>{title}</title>\n<style>\n{STYLE}</style>\n</head>\n<body>\n{body}<footer>{}</footer>\n</body>\n</html>\n",
        ctx.lang.code(),
        writer.words(&footer)
    ))
}

/// Writes the page to `path`. It replaces an earlier page of Sophie's, and no other file.
pub fn save_page(path: &Path, page: &str) -> Result<()> {
    let path = path::absolute(path).at(path)?;
    let is_own_page = || {
        read::read_text(&path)
            .is_ok_and(|text| text.is_some_and(|text| text.contains(GENERATOR_TAG)))
    };
    if path.exists() && !is_own_page() {
        return Err(Error::refused(say!("page.exists", path = path.display())));
    }
    commit::replace_file(&path, page)
}

/// Returns the package of the attempt's task, or else that of the attempt alone.
fn evidence_package(
    ctx: &Context,
    detail: &AttemptDetail,
    decision: Option<&Decision>,
) -> Result<EvidencePackage> {
    let Some(task) = load_task_of(ctx, &detail.item.attempt)? else {
        let note = decision.map_or("", |decision| &decision.note);
        return Ok(build_evidence_package(ctx, detail, note));
    };
    Ok(build_task_report(ctx, &task, ctx.lang)?.evidence_package)
}

impl PageWriter<'_> {
    fn words(&self, phrase: &Phrase) -> String {
        escape(&phrase.text(self.lang))
    }

    fn heading(&self, title: &Phrase) -> String {
        format!("<h2 class=\"part\">{}</h2>\n", self.words(title))
    }

    /// Renders labels with their values. A row with no value is left out.
    fn definitions(&self, rows: impl IntoIterator<Item = (Phrase, String)>) -> String {
        let mut html = "<dl>\n".to_owned();
        for (label, value) in rows {
            if !value.is_empty() {
                html += &format!(
                    "<dt>{}</dt><dd>{}</dd>\n",
                    self.words(&label),
                    escape(&value)
                );
            }
        }
        html + "</dl>\n"
    }

    /// Says what was asked for, what the owner is asked, and how things stand.
    fn head_rows(
        &self,
        detail: &AttemptDetail,
        evidence: Option<&AttemptEvidence>,
    ) -> Vec<(Phrase, String)> {
        let attempt = &detail.item.attempt;
        let mut rows = vec![(say!("page.asked"), attempt.title().to_owned())];
        if let Some(hold) = &detail.item.hold {
            if let Some(escalation) = &attempt.hold_history(&hold.id).escalation {
                rows.push((
                    say!("page.escalated", by = &escalation.by),
                    escalation.decision.note.clone(),
                ));
            }
            rows.push((say!("page.held"), hold.reason_summary().text(self.lang)));
            rows.push((
                say!("page.approving"),
                hold.effect_phrase(hold.usual_verb()).text(self.lang),
            ));
        } else if let Some(record) = attempt
            .hold_records()
            .iter()
            .rfind(|record| record.decision().is_some())
        {
            let standing = match detail.verify_release() {
                Err(reason) if record.decision().is_some_and(|decision| decision.release) => reason,
                _ => attempt.record_phrase(record),
            };
            rows.push((say!("section.history"), standing.text(self.lang)));
        }
        let tally = evidence.and_then(AttemptEvidence::tally_phrase);
        rows.push((
            say!("page.checks"),
            tally
                .unwrap_or_else(|| say!("report.nothing_checked"))
                .text(self.lang),
        ));
        rows
    }

    /// Renders what was found against a claim, with the lines that it was checked against.
    fn claim_note(&self, claim: &Claim) -> String {
        let class = mark_class(claim.mark());
        let mut html = format!(
            "<div class=\"note {class}\"><p class=\"quote\"><b class=\"{class}\">{}</b> {}</p>",
            self.words(&claim.rating().label()),
            escape(&claim.passage().readable_quote())
        );
        for (note, _) in claim.notes() {
            html += &format!("<p>{}</p>", self.words(&note));
        }
        for citation in &claim.citations {
            html += &self.citation_lines(citation);
        }
        if self.annotations.accepted_doubts.contains(&claim.passage()) {
            html += &format!("<p>✓ {}</p>", self.words(&say!("sheet.accepted")));
        }
        html + "</div>\n"
    }

    fn citation_lines(&self, citation: &Citation) -> String {
        let mut html = format!("<p class=\"place\">{}</p>", self.words(&citation.title()));
        let lines = citation
            .kept
            .iter()
            .filter(|line| !line.text.trim().is_empty());
        for line in lines.take(MAX_SOURCE_LINES) {
            html += &format!("<p class=\"line\">{}</p>", escape(&line.text));
        }
        html
    }
}

fn mark_class(mark: ClaimMark) -> &'static str {
    match mark {
        ClaimMark::Wrong => "wrong",
        ClaimMark::Doubt | ClaimMark::Ok => "doubt",
    }
}

/// Makes text safe between tags. Control and invisible characters are shown as symbols.
fn escape(text: &str) -> String {
    quick_xml::escape::escape(escape_for_terminal(text)).into_owned()
}
