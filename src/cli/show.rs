//! `show` and `export`.

use std::io::{self, IsTerminal};
use std::path::Path;

use jiff::tz::TimeZone;
use serde_json::{Value, json};

use super::check;
use super::list::{Row, hold_json};
use super::out::{Answer, Out};
use crate::model::digest::{Change, Role};
use crate::model::error::{Error, Result};
use crate::model::header::Header;
use crate::model::json::merged;
use crate::model::phrase::{Lang, Phrase, say};
use crate::model::text::{visible, visible_line};
use crate::model::time::clock;
use crate::model::words::Vocabulary;
use crate::ops::Ops;
use crate::ops::detail::Detail;
use crate::ops::evidence::Evidence;
use crate::store::bundle::Piece;

pub fn show(ops: &Ops, id: &str, out: Out) -> Result<Answer> {
    let detail = ops.detail(&ops.find(id)?.attempt)?;
    let evidence = ops.evidence(&detail);
    if out.json {
        out.json(&as_json(&detail, evidence.as_ref(), out.lang))
    } else {
        out.write(|to| to.write_all(as_text(&detail, evidence.as_ref(), out.lang).as_bytes()))
    }?;
    Ok(Answer::Yes)
}

fn as_json(detail: &Detail, evidence: Option<&Evidence>, lang: Lang) -> Value {
    let Detail { item, bundle, digest, archive, .. } = detail;
    let file = |Piece { file, sha256, .. }: &Piece| {
        let (path, size) = (file.path().map(Path::to_string_lossy), file.stamp.map(|stamp| stamp.size));
        json!({ "role": file.role, "name": file.name, "origin": file.origin, "path": path, "size": size, "sha256": sha256 })
    };
    let risks = detail.risks().into_iter().chain(evidence.into_iter().flat_map(Evidence::risks));
    let histories = item.attempt.histories();
    let forged = histories.iter().flat_map(|(hold, history)| {
        history.forged().map(move |(number, _, why)| json!({ "id": hold, "number": number, "why": why }))
    });
    let rest = json!({
        "hold": item.hold.as_ref().map(|hold| hold_json(item, hold, Some(digest), lang)),
        "digest": digest,
        "released": detail.release().is_ok(),
        "changes": detail.changes(),
        "risks": risks.map(|risk| risk.text(lang)).collect::<Vec<_>>(),
        "error": item.attempt.recorded().and_then(|file| file.error.as_ref()),
        "files": bundle.pieces.iter().map(file).collect::<Vec<_>>(),
        "evidence": evidence.map(|evidence| merged(&evidence.checked, &check::Json::of(&evidence.checked.report, lang))),
        "archive": archive,
        "records": item.attempt.records(),
        "forged": forged.collect::<Vec<_>>(),
        "request": bundle.text(Role::Request),
        "response": bundle.text(Role::Response),
    });
    merged(&Row::of(item), &rest)
}

fn as_text(detail: &Detail, evidence: Option<&Evidence>, lang: Lang) -> String {
    let (attempt, hold) = (&detail.item.attempt, detail.item.hold.as_ref());
    let zone = TimeZone::system();
    let words = |phrases: Vec<Phrase>| -> Vec<String> { phrases.iter().map(|phrase| phrase.text(lang)).collect() };
    let mut text = format!("{}\n{}\n", visible_line(attempt.title()), words(attempt.facts()).join(" · "));
    let mut section = |title: Phrase, rows: Vec<String>| {
        if !rows.is_empty() {
            text += &format!("\n{}\n  {}\n", title.text(lang), rows.join("\n  "));
        }
    };
    if let Some(hold) = hold {
        let reasons = hold.reasons.iter().map(|reason| reason.phrase()).chain([hold.prospect()]);
        let title = if hold.escalated {
            say!("section.escalated", kind = hold.kind.label())
        } else {
            say!("section.held", kind = hold.kind.label())
        };
        section(title, words(reasons.collect()));
    }
    let changes = detail.changes();
    section(say!("section.changed"), changes.chunks(1).map(|change| Change::list(change).text(lang)).collect());
    section(
        say!("section.evidence"),
        words(evidence.into_iter().flat_map(|evidence| evidence.tally().into_iter().chain(evidence.fixes())).collect()),
    );
    section(
        say!("section.risk"),
        words(detail.risks().into_iter().chain(evidence.into_iter().flat_map(Evidence::risks)).collect()),
    );
    let file = |piece: &Piece| {
        let name = piece.file.path().map_or(piece.file.name.as_str().into(), Path::to_string_lossy);
        let name = match (&piece.file.link, piece.file.path()) {
            (Some(link), Some(_)) => format!("{} → {name}", link.display()).into(),
            _ => name,
        };
        format!("{}  ({})", visible_line(&name), piece.file.note().text(lang))
    };
    let digest = say!("fact.digest", value = &detail.digest).text(lang);
    section(say!("section.files"), detail.bundle.pieces.iter().map(file).chain([digest]).collect());
    section(
        say!("section.history"),
        attempt
            .records()
            .iter()
            .map(|record| format!("{}  {}", clock(record.at, &zone), record.phrase().text(lang)))
            .collect(),
    );
    let (title, body) = match detail.bundle.text(Role::Response).filter(|_| attempt.response.is_some()) {
        Some(response) => (say!("section.response"), Header::parse(response).answer()),
        None => (say!("section.request"), detail.asked()),
    };
    section(title, visible(&body).lines().map(str::to_owned).collect());
    text
}

pub fn export(ops: &Ops, id: &str, to: Option<&Path>, proof: bool, out: Out) -> Result<Answer> {
    let detail = ops.verify(&ops.find(id)?.attempt)?;
    let id = &detail.item.attempt.id;
    let piece = detail.bundle.deliverable().ok_or_else(|| Error::refused(say!("error.nothing_to_export", id = id)))?;
    let release = detail.release();
    if let Some(why) = release
        .as_ref()
        .err()
        .filter(|_| !proof && (detail.item.hold.is_some() || !detail.item.attempt.records().is_empty()))
    {
        out.warn(why);
    }
    let about = json!({ "request_id": id, "released": release.is_ok(), "digest": detail.digest });
    if let Some(dir) = to {
        let files = ops.export(&detail, dir, proof)?;
        let names: Vec<_> = files.iter().map(|path| path.to_string_lossy()).collect();
        return out.report(
            &merged(&about, &json!({ "files": names })),
            &say!("cli.exported", n = files.len(), dir = dir.display()),
        );
    }
    let text = ops.usable_text(piece)?;
    if out.json {
        out.json(&merged(&about, &json!({ "name": piece.file.name, "text": text })))?;
    } else {
        // Into a file or a pipe go the very words; a terminal gets nothing that it would obey.
        let text = if io::stdout().is_terminal() { visible(&text) } else { text };
        out.write(|to| to.write_all(text.as_bytes()))?;
    }
    Ok(Answer::Yes)
}
