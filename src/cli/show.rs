//! `show` and `export`.

use std::io::{self, IsTerminal};
use std::path::Path;

use jiff::tz::TimeZone;
use serde_json::{Value, json};

use super::check;
use super::list::{AttemptJson, hold_json};
use super::out::{CliOutput, CommandOutcome};
use crate::base::digest::{ManifestChange, ManifestRole};
use crate::base::error::{Error, Result};
use crate::base::json::merge_objects;
use crate::base::phrase::{Lang, Phrase, say};
use crate::base::text::{escape_for_terminal, escape_for_terminal_line};
use crate::base::time::format_date_time;
use crate::base::vocabulary::Vocabulary;
use crate::checks::attempt_detail::{AttemptDetail, load_detail, read_pasteable_text};
use crate::checks::attempt_evidence::{AttemptEvidence, load_evidence};
use crate::decision::apply::load_release_detail;
use crate::decision::export::export_results;
use crate::document::header::DocumentHeader;
use crate::queue::bundle::BundleFile;
use crate::queue::context::Context;

pub fn run_show(ctx: &Context, id: &str, out: CliOutput) -> Result<CommandOutcome> {
    let detail = load_detail(ctx, &ctx.queue().resolve(id)?.attempt)?;
    let evidence = load_evidence(ctx, &detail);
    if out.json {
        out.print_json(&detail_json(&detail, evidence.as_ref(), out.lang))
    } else {
        out.write(|to| to.write_all(detail_text(&detail, evidence.as_ref(), out.lang).as_bytes()))
    }?;
    Ok(CommandOutcome::Yes)
}

fn detail_json(detail: &AttemptDetail, evidence: Option<&AttemptEvidence>, lang: Lang) -> Value {
    let AttemptDetail {
        item,
        bundle,
        digest,
        archive_record: archive,
        ..
    } = detail;
    let file = |BundleFile {
                    listed: file,
                    sha256,
                    ..
                }: &BundleFile| {
        let (path, size) = (
            file.real_path().map(Path::to_string_lossy),
            file.stamp.map(|stamp| stamp.size),
        );
        json!({ "role": file.role, "name": file.name, "origin": file.origin, "path": path, "size": size, "sha256": sha256 })
    };
    let risks = detail
        .risks()
        .into_iter()
        .chain(evidence.into_iter().flat_map(AttemptEvidence::risks));
    let histories = item.attempt.hold_histories();
    let forged = histories.iter().flat_map(|(hold, history)| {
        history
            .forged_decisions()
            .map(move |(number, _, why)| json!({ "id": hold, "number": number, "why": why }))
    });
    let rest = json!({
        "hold": item.hold.as_ref().map(|hold| hold_json(item, hold, Some(digest), lang)),
        "digest": digest,
        "released": detail.verify_release().is_ok(),
        "changes": detail.changes_since_decision(),
        "risks": risks.map(|risk| risk.text(lang)).collect::<Vec<_>>(),
        "error": item.attempt.parsed_state().and_then(|file| file.error.as_ref()),
        "files": bundle.files.iter().map(file).collect::<Vec<_>>(),
        "evidence": evidence.map(|evidence| merge_objects(&evidence.gate_record, &check::GateReportJson::new(&evidence.gate_record.report, lang))),
        "archive": archive,
        "records": item.attempt.hold_records(),
        "forged": forged.collect::<Vec<_>>(),
        "request": bundle.text(ManifestRole::Request),
        "response": bundle.text(ManifestRole::Response),
    });
    merge_objects(&AttemptJson::new(item), &rest)
}

fn detail_text(detail: &AttemptDetail, evidence: Option<&AttemptEvidence>, lang: Lang) -> String {
    let (attempt, hold) = (&detail.item.attempt, detail.item.hold.as_ref());
    let zone = TimeZone::system();
    let words = |phrases: Vec<Phrase>| -> Vec<String> {
        phrases.iter().map(|phrase| phrase.text(lang)).collect()
    };
    let mut text = format!(
        "{}\n{}\n",
        escape_for_terminal_line(attempt.title()),
        words(attempt.fact_phrases()).join(" · ")
    );
    let mut section = |title: Phrase, rows: Vec<String>| {
        if !rows.is_empty() {
            text += &format!("\n{}\n  {}\n", title.text(lang), rows.join("\n  "));
        }
    };
    if let Some(hold) = hold {
        let reasons = hold
            .reasons
            .iter()
            .map(|reason| reason.phrase())
            .chain([hold.default_effect_phrase()]);
        let title = if hold.escalated {
            say!("section.escalated", kind = hold.kind.label())
        } else {
            say!("section.held", kind = hold.kind.label())
        };
        section(title, words(reasons.collect()));
    }
    let changes = detail.changes_since_decision();
    section(
        say!("section.changed"),
        changes
            .chunks(1)
            .map(|change| ManifestChange::list_phrase(change).text(lang))
            .collect(),
    );
    section(
        say!("section.evidence"),
        words(
            evidence
                .into_iter()
                .flat_map(|evidence| {
                    evidence
                        .tally_phrase()
                        .into_iter()
                        .chain(evidence.required_fixes())
                })
                .collect(),
        ),
    );
    section(
        say!("section.risk"),
        words(
            detail
                .risks()
                .into_iter()
                .chain(evidence.into_iter().flat_map(AttemptEvidence::risks))
                .collect(),
        ),
    );
    let file = |piece: &BundleFile| {
        let name = piece
            .listed
            .real_path()
            .map_or(piece.listed.name.as_str().into(), Path::to_string_lossy);
        let name = match (&piece.listed.link_path, piece.listed.real_path()) {
            (Some(link), Some(_)) => format!("{} → {name}", link.display()).into(),
            _ => name,
        };
        format!(
            "{}  ({})",
            escape_for_terminal_line(&name),
            piece.listed.origin_label().text(lang)
        )
    };
    let digest = say!("fact.digest", value = &detail.digest).text(lang);
    section(
        say!("section.files"),
        detail
            .bundle
            .files
            .iter()
            .map(file)
            .chain([digest])
            .collect(),
    );
    section(
        say!("section.history"),
        attempt
            .hold_records()
            .iter()
            .map(|record| {
                format!(
                    "{}  {}",
                    format_date_time(record.at, &zone),
                    record.phrase().text(lang)
                )
            })
            .collect(),
    );
    let (title, body) = match detail
        .bundle
        .text(ManifestRole::Response)
        .filter(|_| attempt.response_file.is_some())
    {
        Some(response) => (
            say!("section.response"),
            DocumentHeader::parse(response).answer_text(),
        ),
        None => (say!("section.request"), detail.request_body()),
    };
    section(
        title,
        escape_for_terminal(&body)
            .lines()
            .map(str::to_owned)
            .collect(),
    );
    text
}

pub fn run_export(
    ctx: &Context,
    id: &str,
    to: Option<&Path>,
    proof: bool,
    out: CliOutput,
) -> Result<CommandOutcome> {
    let detail = load_release_detail(ctx, &ctx.queue().resolve(id)?.attempt)?;
    let id = &detail.item.attempt.id;
    let piece = detail
        .bundle
        .deliverable()
        .ok_or_else(|| Error::refused(say!("error.nothing_to_export", id = id)))?;
    let release = detail.verify_release();
    if let Some(why) = release.as_ref().err().filter(|_| {
        !proof && (detail.item.hold.is_some() || !detail.item.attempt.hold_records().is_empty())
    }) {
        out.warn(why);
    }
    let about = json!({ "request_id": id, "released": release.is_ok(), "digest": detail.digest });
    if let Some(dir) = to {
        let files = export_results(ctx, &detail, dir, proof)?;
        let names: Vec<_> = files.iter().map(|path| path.to_string_lossy()).collect();
        return out.print_result(
            &merge_objects(&about, &json!({ "files": names })),
            &say!("cli.exported", n = files.len(), dir = dir.display()),
        );
    }
    let text = read_pasteable_text(ctx, piece)?;
    if out.json {
        out.print_json(&merge_objects(
            &about,
            &json!({ "name": piece.listed.name, "text": text }),
        ))?;
    } else {
        // Into a file or a pipe go the very words; a terminal gets nothing that it would obey.
        let text = if io::stdout().is_terminal() {
            escape_for_terminal(&text)
        } else {
            text
        };
        out.write(|to| to.write_all(text.as_bytes()))?;
    }
    Ok(CommandOutcome::Yes)
}
