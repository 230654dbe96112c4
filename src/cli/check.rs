//! `sophie check`: the gate's findings, laid out as a compiler's are.

use std::io::{self, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use crossterm::style::{Color, Stylize};
use serde::Serialize;
use unicode_width::UnicodeWidthStr;

use super::out::{Answer, Out};
use crate::gate::FormatFinding;
use crate::gate::{
    Citation, Claim, ClaimStatus, ClaimValue, Finding, Mark, Meaning, Mode, Report, Risk, Severity, Tally,
};
use crate::model::error::Result;
use crate::model::phrase::{Lang, Phrase, say};
use crate::model::text::{shorten, visible_line};
use crate::model::words::{GateResult, Vocabulary};
use crate::ops::{self, check::Asked};

/// A diagnostic shows this many lines of a citation, this many citations, and this many characters of a claim.
const SHOWN_LINES: usize = 4;
const SHOWN_CITATIONS: usize = 4;
const SHOWN_CHARS: usize = 400;

#[derive(clap::Args)]
pub struct Args {
    /// A handoff page or packet; with --against, any document
    file: PathBuf,
    /// Skip the format stage, and check the cited claims of any Markdown file
    #[arg(long)]
    evidence_only: bool,
    /// Check every sentence and table row against this file or folder; no citations are needed
    #[arg(long, value_name = "PATH", num_args = 1..)]
    against: Vec<PathBuf>,
    /// What was asked for; its values count as given
    #[arg(long, value_name = "TEXT")]
    request: Option<String>,
}

pub fn run(args: Args, dir: &Path, out: Out) -> Result<Answer> {
    let mode = if args.evidence_only { Mode::EvidenceOnly } else { Mode::Full };
    let request = args.request.as_deref().unwrap_or_default();
    let report = ops::check::check(dir, &Asked { file: &args.file, mode, against: &args.against, request })?;
    if out.json {
        out.json(&Json::of(&report, out.lang))?;
    } else {
        let file = visible_line(&args.file.to_string_lossy());
        out.write(|to| Printer { to, file, lang: out.lang, coloured: out.coloured() }.report(&report))?;
    }
    Ok(if report.result == GateResult::Pass { Answer::Yes } else { Answer::No })
}

#[derive(Serialize)]
pub struct Json<'a> {
    result: GateResult,
    next_action: String,
    verdict: Option<GateResult>,
    format: Vec<Said<'a, FormatFinding>>,
    risks: Vec<String>,
    claims: Vec<JsonClaim<'a>>,
}

#[derive(Serialize)]
struct JsonClaim<'a> {
    text: &'a str,
    file: Option<&'a str>,
    line: usize,
    citations: Vec<&'a str>,
    status: ClaimStatus,
    mark: Mark,
    meaning: Meaning,
    formula: Option<&'a str>,
    missing: Vec<&'a str>,
    findings: Vec<Said<'a, Finding>>,
    values: &'a [ClaimValue],
    evidence: &'a [Citation],
}

/// A finding's data, with its sentences beside it.
#[derive(Serialize)]
struct Said<'a, T> {
    #[serde(flatten)]
    finding: &'a T,
    message: String,
    fix: Option<String>,
}

impl<'a, T> Said<'a, T> {
    fn new(finding: &'a T, message: Phrase, fix: Option<Phrase>, lang: Lang) -> Self {
        Self { finding, message: message.text(lang), fix: fix.map(|fix| fix.text(lang)) }
    }
}

impl<'a> Json<'a> {
    pub fn of(report: &'a Report, lang: Lang) -> Self {
        let claim = |claim: &'a Claim| JsonClaim {
            text: &claim.text,
            file: claim.file.as_deref(),
            line: claim.line,
            citations: claim
                .citations
                .iter()
                .filter(|citation| !citation.found)
                .map(|citation| citation.written.as_str())
                .collect(),
            status: claim.status,
            mark: claim.mark(),
            meaning: claim.meaning(),
            formula: claim.formula(),
            missing: claim
                .findings
                .iter()
                .filter_map(Finding::missing)
                .map(|value| value.trim_matches(['“', '”']))
                .collect(),
            findings: claim.findings.iter().map(|found| Said::new(found, found.phrase(), found.fix(), lang)).collect(),
            values: &claim.values,
            evidence: &claim.citations,
        };
        Self {
            result: report.result,
            next_action: report.next_action.phrase().text(lang),
            verdict: report.verdict,
            format: report
                .format
                .iter()
                .map(|found| Said::new(found, found.phrase(), Some(found.fix()), lang))
                .collect(),
            risks: report.risks.iter().map(|risk| risk.phrase().text(lang)).collect(),
            claims: report.claims.iter().map(claim).collect(),
        }
    }
}

struct Printer<'a> {
    to: &'a mut dyn Write,
    file: String,
    lang: Lang,
    coloured: bool,
}

impl Printer<'_> {
    fn report(&mut self, report: &Report) -> io::Result<()> {
        for finding in &report.format {
            self.heading(finding.line(), Severity::Miss, &finding.phrase())?;
            self.fix(&finding.fix())?;
            writeln!(self.to)?;
        }
        for claim in report.claims.iter().filter(|claim| !claim.findings.is_empty()) {
            self.claim(claim)?;
        }
        self.formulas(report)?;
        if report.risks.contains(&Risk::OwnRework) {
            self.heading(None, Severity::Risk, &Risk::OwnRework.phrase())?;
        }
        let claims = Tally::of(&report.claims).phrase().unwrap_or(say!("check.no_claims"));
        let result = self
            .paint(&report.result.label(), if report.result == GateResult::Pass { Color::Green } else { Color::Red });
        writeln!(self.to, "{result}: {}", claims.text(self.lang))?;
        writeln!(self.to, "{}", say!("check.next", action = report.next_action.phrase()).text(self.lang))
    }

    /// The results that were recomputed and are right, one line each.
    fn formulas(&mut self, report: &Report) -> io::Result<()> {
        let values = report.claims.iter().flat_map(|claim| claim.values.iter().map(move |value| (claim, value)));
        let mut any = false;
        for (claim, value) in values.filter(|(_, value)| value.held) {
            if let Some(formula) = &value.formula {
                let (label, said) =
                    (say!("check.recomputed"), say!("check.formula", value = claim.written(value), formula = formula));
                writeln!(self.to, "{}:{}: {}: {}", self.file, claim.line, label.text(self.lang), said.text(self.lang))?;
                any = true;
            }
        }
        if any { writeln!(self.to) } else { Ok(()) }
    }

    fn claim(&mut self, claim: &Claim) -> io::Result<()> {
        for finding in &claim.findings {
            self.heading(Some(claim.line), finding.severity(), &finding.phrase())?;
        }
        let missing = claim.values.iter().filter(|value| !value.held).map(|value| &value.range);
        self.quote(claim.line, &shorten(&claim.text, SHOWN_CHARS), missing, "^")?;
        for citation in claim.citations.iter().filter(|citation| !citation.kept.is_empty()).take(SHOWN_CITATIONS) {
            writeln!(self.to, "      ← {}", visible_line(&citation.written))?;
            for line in citation.kept.iter().take(SHOWN_LINES) {
                self.quote(line.number, &line.text, line.marks.iter(), "-")?;
            }
        }
        claim.findings.iter().filter_map(Finding::fix).try_for_each(|fix| self.fix(&fix))?;
        writeln!(self.to)
    }

    /// `file:line: error: …`, which editors and CI systems pick up.
    fn heading(&mut self, line: Option<usize>, severity: Severity, message: &Phrase) -> io::Result<()> {
        let label = match severity {
            Severity::Miss => self.paint(&say!("cli.error"), Color::Red),
            Severity::Risk => self.paint(&say!("check.risk"), Color::Yellow),
            Severity::Warning => self.paint(&say!("cli.warning"), Color::Yellow),
        };
        writeln!(self.to, "{}:{}: {label}: {}", self.file, line.unwrap_or(1), message.text(self.lang))
    }

    fn quote<'r>(
        &mut self,
        line: usize,
        text: &str,
        marks: impl Iterator<Item = &'r Range<usize>>,
        sign: &str,
    ) -> io::Result<()> {
        writeln!(self.to, "{line:>5} | {}", visible_line(text))?;
        let width = |end: usize| text.get(..end).map(|part| visible_line(part).width());
        let mut under = String::new();
        for (start, end) in marks.map_while(|mark| width(mark.start).zip(width(mark.end))) {
            under += &" ".repeat(start.saturating_sub(under.len()));
            under += &sign.repeat(end.saturating_sub(start));
        }
        if under.is_empty() { Ok(()) } else { writeln!(self.to, "      | {under}") }
    }

    fn fix(&mut self, fix: &Phrase) -> io::Result<()> {
        writeln!(self.to, "      = {}", say!("check.fix", action = fix.clone()).text(self.lang))
    }

    fn paint(&self, phrase: &Phrase, colour: Color) -> String {
        let text = phrase.text(self.lang);
        if self.coloured { text.with(colour).bold().to_string() } else { text }
    }
}
