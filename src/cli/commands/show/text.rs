//! The output of `sophie show` for people: a title, a line of facts, and indented sections.

use jiff::tz::TimeZone;

use super::{LiveDetail, risk_lines};
use crate::base::digest::{ManifestChange, ManifestRole};
use crate::base::phrase::{Lang, Phrase, say};
use crate::base::text::{escape_for_terminal, escape_for_terminal_line, last_lines};
use crate::base::time::format_date_time;
use crate::base::vocabulary::Vocabulary;
use crate::checks::attempt_detail::AttemptDetail;
use crate::checks::attempt_evidence::AttemptEvidence;
use crate::document::header::DocumentHeader;
use crate::queue::activity::Activity;
use crate::queue::attempt::Attempt;
use crate::queue::bundle::ListedFile;
use crate::queue::hold::Hold;
use crate::queue::messages::Message;

/// The last lines of a check that passed are its summary.
const PASSED_CHECK_LINES: usize = 5;

struct Section {
    title: Phrase,
    lines: Vec<String>,
}

/// Returns the whole page, escaped for the terminal. A section with no lines is left out.
pub(super) fn render(
    detail: &AttemptDetail,
    evidence: Option<&AttemptEvidence>,
    live: &LiveDetail,
    lang: Lang,
) -> String {
    let attempt = &detail.item.attempt;
    let mut sections = Vec::new();
    if let Some(hold) = &detail.item.hold {
        sections.push(hold_section(hold, lang));
    }
    if attempt.is_in_progress()
        && let Some(activity) = &live.activity
    {
        sections.push(activity_section(activity, lang));
    }
    sections.push(messages_section(&live.messages));
    sections.push(changes_section(detail, lang));
    sections.push(check_section(detail, lang));
    if let Some(evidence) = evidence {
        sections.push(evidence_section(evidence, lang));
    }
    sections.push(Section {
        title: say!("section.risk"),
        lines: risk_lines(detail, evidence, lang),
    });
    sections.push(files_section(detail, lang));
    sections.push(history_section(attempt, lang));
    sections.push(body_section(detail));

    let title = escape_for_terminal_line(attempt.title());
    let facts = to_lines(&attempt.fact_phrases(), lang).join(" · ");
    let mut page = format!("{title}\n{facts}\n");
    for Section { title, lines } in sections {
        if !lines.is_empty() {
            page += &format!("\n{}\n  {}\n", title.text(lang), lines.join("\n  "));
        }
    }
    page
}

fn hold_section(hold: &Hold, lang: Lang) -> Section {
    let title = if hold.is_escalated {
        say!("section.escalated", kind = hold.kind.label())
    } else {
        say!("section.held", kind = hold.kind.label())
    };
    let mut phrases: Vec<Phrase> = hold
        .reasons
        .iter()
        .map(|reason| hold.reason_phrase(reason))
        .collect();
    phrases.push(hold.default_effect_phrase());
    Section {
        title,
        lines: to_lines(&phrases, lang),
    }
}

fn activity_section(activity: &Activity, lang: Lang) -> Section {
    let mut lines = Vec::from_iter(activity.tool.iter().map(|tool| format!("→ {tool}")));
    for step in &activity.plan {
        lines.push(format!("{} {}", step.status.symbol(), step.text));
    }
    lines.extend(to_lines(&activity.facts(), lang));
    Section {
        title: say!("live.title"),
        lines: lines
            .iter()
            .map(|line| escape_for_terminal_line(line))
            .collect(),
    }
}

fn messages_section(messages: &[Message]) -> Section {
    let line = |message: &Message| {
        let mark = if message.delivered { '✓' } else { '·' };
        escape_for_terminal_line(&format!("{mark} {}: {}", message.by, message.text))
    };
    Section {
        title: say!("live.messages"),
        lines: messages.iter().map(line).collect(),
    }
}

fn changes_section(detail: &AttemptDetail, lang: Lang) -> Section {
    let mut lines = Vec::new();
    for change in detail.changes_since_decision() {
        lines.push(ManifestChange::list_phrase(&[change]).text(lang));
    }
    Section {
        title: say!("section.changed"),
        lines,
    }
}

/// How a project's check went, with the end of its output, and where the change has landed.
fn check_section(detail: &AttemptDetail, lang: Lang) -> Section {
    let mut lines = Vec::new();
    if let Some(work) = detail.item.attempt.project_work() {
        lines.push(work.check_phrase().text(lang));
        let mut output = detail.check_output.as_str();
        if !work.has_failed_check() {
            output = last_lines(output, PASSED_CHECK_LINES);
        }
        lines.extend(
            escape_for_terminal(output)
                .lines()
                .map(|line| format!("│ {line}")),
        );
    }
    if let Some(landing) = &detail.landing {
        lines.push(landing.phrase().text(lang));
    }
    Section {
        title: say!("project.check_title"),
        lines,
    }
}

fn evidence_section(evidence: &AttemptEvidence, lang: Lang) -> Section {
    let mut phrases = Vec::new();
    if let Some(tally) = evidence.tally_phrase() {
        phrases.push(tally);
    }
    phrases.extend(evidence.required_fixes());
    Section {
        title: say!("section.evidence"),
        lines: to_lines(&phrases, lang),
    }
}

fn files_section(detail: &AttemptDetail, lang: Lang) -> Section {
    let files = &detail.bundle.files;
    let mut lines: Vec<String> = files
        .iter()
        .map(|file| file_line(&file.listed, lang))
        .collect();
    lines.push(say!("fact.digest", value = &detail.digest).text(lang));
    Section {
        title: say!("section.files"),
        lines,
    }
}

/// The file's path and where it came from. A symbolic link is shown as `link → target`.
fn file_line(file: &ListedFile, lang: Lang) -> String {
    let name = match (&file.link_path, file.real_path()) {
        (Some(link), Some(path)) => format!("{} → {}", link.display(), path.display()),
        (None, Some(path)) => path.display().to_string(),
        (_, None) => file.name.clone(),
    };
    let origin = file.origin_label().text(lang);
    format!("{}  ({origin})", escape_for_terminal_line(&name))
}

fn history_section(attempt: &Attempt, lang: Lang) -> Section {
    let zone = TimeZone::system();
    let mut lines = Vec::new();
    for record in attempt.hold_records() {
        let time = format_date_time(record.at, &zone);
        lines.push(format!(
            "{time}  {}",
            attempt.record_phrase(record).text(lang)
        ));
    }
    Section {
        title: say!("section.history"),
        lines,
    }
}

/// The text of the response, or of the request while there is no response.
fn body_section(detail: &AttemptDetail) -> Section {
    let has_response = detail.item.attempt.response_file.is_some();
    let (title, body) = match detail.bundle.text(ManifestRole::Response) {
        Some(response) if has_response => (
            say!("section.response"),
            DocumentHeader::parse(response).answer_text(),
        ),
        _ => (say!("section.request"), detail.request_body()),
    };
    let lines = escape_for_terminal(&body)
        .lines()
        .map(str::to_owned)
        .collect();
    Section { title, lines }
}

fn to_lines(phrases: &[Phrase], lang: Lang) -> Vec<String> {
    phrases.iter().map(|phrase| phrase.text(lang)).collect()
}
