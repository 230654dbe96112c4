//! `sophie check`: the gate's findings, laid out as a compiler's are.

use std::io::{self, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};

use crossterm::style::{Color, Stylize};
use serde::Serialize;
use unicode_width::UnicodeWidthStr;

use super::out::{CliOutput, CommandOutcome};
use crate::base::error::Result;
use crate::base::phrase::{Lang, Phrase, say};
use crate::base::text::{escape_for_terminal_line, truncate_chars};
use crate::base::vocabulary::{GateResult, Vocabulary};
use crate::checks::check_file::{self, FileCheckOptions};
use crate::evidence::{
    Citation, Claim, ClaimFinding, ClaimMark, ClaimStatus, ClaimTally, ClaimValue, FindingSeverity,
    FormatFinding, GateMode, GateReport, MeaningCheck, OpenRisk,
};

/// A diagnostic shows this many lines of a citation, this many citations, and this many characters of a claim.
const SHOWN_LINES: usize = 4;
const SHOWN_CITATIONS: usize = 4;
const SHOWN_CHARS: usize = 400;

#[derive(clap::Args)]
pub struct CheckArgs {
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

pub fn run(args: CheckArgs, dir: &Path, out: CliOutput) -> Result<CommandOutcome> {
    let mode = if args.evidence_only {
        GateMode::EvidenceOnly
    } else {
        GateMode::Full
    };
    let request = args.request.as_deref().unwrap_or_default();
    let report = check_file::check_file(
        dir,
        &FileCheckOptions {
            file: &args.file,
            mode,
            source_paths: &args.against,
            request,
        },
    )?;
    if out.json {
        out.print_json(&GateReportJson::new(&report, out.lang))?;
    } else {
        let file = escape_for_terminal_line(&args.file.to_string_lossy());
        out.write(|to| {
            DiagnosticPrinter {
                to,
                file,
                lang: out.lang,
                coloured: out.use_colour(),
            }
            .print_report(&report)
        })?;
    }
    Ok(if report.result == GateResult::Pass {
        CommandOutcome::Yes
    } else {
        CommandOutcome::No
    })
}

#[derive(Serialize)]
pub struct GateReportJson<'a> {
    result: GateResult,
    next_action: String,
    verdict: Option<GateResult>,
    format: Vec<FindingJson<'a, FormatFinding>>,
    risks: Vec<String>,
    claims: Vec<ClaimJson<'a>>,
}

#[derive(Serialize)]
struct ClaimJson<'a> {
    text: &'a str,
    file: Option<&'a str>,
    line: usize,
    citations: Vec<&'a str>,
    status: ClaimStatus,
    mark: ClaimMark,
    meaning: MeaningCheck,
    formula: Option<&'a str>,
    missing: Vec<&'a str>,
    findings: Vec<FindingJson<'a, ClaimFinding>>,
    values: &'a [ClaimValue],
    evidence: &'a [Citation],
}

/// A finding's data, with its sentences beside it.
#[derive(Serialize)]
struct FindingJson<'a, T> {
    #[serde(flatten)]
    finding: &'a T,
    message: String,
    fix: Option<String>,
}

impl<'a, T> FindingJson<'a, T> {
    fn new(finding: &'a T, message: Phrase, fix: Option<Phrase>, lang: Lang) -> Self {
        Self {
            finding,
            message: message.text(lang),
            fix: fix.map(|fix| fix.text(lang)),
        }
    }
}

impl<'a> GateReportJson<'a> {
    pub fn new(report: &'a GateReport, lang: Lang) -> Self {
        let claim = |claim: &'a Claim| ClaimJson {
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
                .filter_map(ClaimFinding::missing_value)
                .map(|value| value.trim_matches(['“', '”']))
                .collect(),
            findings: claim
                .findings
                .iter()
                .map(|found| FindingJson::new(found, found.phrase(), found.fix_instruction(), lang))
                .collect(),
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
                .map(|found| {
                    FindingJson::new(found, found.phrase(), Some(found.fix_instruction()), lang)
                })
                .collect(),
            risks: report
                .risks
                .iter()
                .map(|risk| risk.phrase().text(lang))
                .collect(),
            claims: report.claims.iter().map(claim).collect(),
        }
    }
}

struct DiagnosticPrinter<'a> {
    to: &'a mut dyn Write,
    file: String,
    lang: Lang,
    coloured: bool,
}

impl DiagnosticPrinter<'_> {
    fn print_report(&mut self, report: &GateReport) -> io::Result<()> {
        for finding in &report.format {
            self.print_heading(finding.line(), FindingSeverity::Failure, &finding.phrase())?;
            self.print_fix(&finding.fix_instruction())?;
            writeln!(self.to)?;
        }
        for claim in report
            .claims
            .iter()
            .filter(|claim| !claim.findings.is_empty())
        {
            self.print_claim(claim)?;
        }
        self.print_formulas(report)?;
        if report.risks.contains(&OpenRisk::OwnRework) {
            self.print_heading(None, FindingSeverity::Risk, &OpenRisk::OwnRework.phrase())?;
        }
        let claims = ClaimTally::from_claims(&report.claims)
            .phrase()
            .unwrap_or(say!("check.no_claims"));
        let result = self.paint(
            &report.result.label(),
            if report.result == GateResult::Pass {
                Color::Green
            } else {
                Color::Red
            },
        );
        writeln!(self.to, "{result}: {}", claims.text(self.lang))?;
        writeln!(
            self.to,
            "{}",
            say!("check.next", action = report.next_action.phrase()).text(self.lang)
        )
    }

    /// The results that were recomputed and are right, one line each.
    fn print_formulas(&mut self, report: &GateReport) -> io::Result<()> {
        let values = report
            .claims
            .iter()
            .flat_map(|claim| claim.values.iter().map(move |value| (claim, value)));
        let mut any = false;
        for (claim, value) in values.filter(|(_, value)| value.held) {
            if let Some(formula) = &value.formula {
                let (label, said) = (
                    say!("check.recomputed"),
                    say!(
                        "check.formula",
                        value = claim.value_text(value),
                        formula = formula
                    ),
                );
                writeln!(
                    self.to,
                    "{}:{}: {}: {}",
                    self.file,
                    claim.line,
                    label.text(self.lang),
                    said.text(self.lang)
                )?;
                any = true;
            }
        }
        if any { writeln!(self.to) } else { Ok(()) }
    }

    fn print_claim(&mut self, claim: &Claim) -> io::Result<()> {
        for finding in &claim.findings {
            self.print_heading(Some(claim.line), finding.severity(), &finding.phrase())?;
        }
        let missing = claim
            .values
            .iter()
            .filter(|value| !value.held)
            .map(|value| &value.range);
        self.print_quote(
            claim.line,
            &truncate_chars(&claim.text, SHOWN_CHARS),
            missing,
            "^",
        )?;
        for citation in claim
            .citations
            .iter()
            .filter(|citation| !citation.kept.is_empty())
            .take(SHOWN_CITATIONS)
        {
            writeln!(
                self.to,
                "      ← {}",
                escape_for_terminal_line(&citation.written)
            )?;
            for line in citation.kept.iter().take(SHOWN_LINES) {
                self.print_quote(line.number, &line.text, line.marks.iter(), "-")?;
            }
        }
        claim
            .findings
            .iter()
            .filter_map(ClaimFinding::fix_instruction)
            .try_for_each(|fix| self.print_fix(&fix))?;
        writeln!(self.to)
    }

    /// `file:line: error: …`, which editors and CI systems pick up.
    fn print_heading(
        &mut self,
        line: Option<usize>,
        severity: FindingSeverity,
        message: &Phrase,
    ) -> io::Result<()> {
        let label = match severity {
            FindingSeverity::Failure => self.paint(&say!("cli.error"), Color::Red),
            FindingSeverity::Risk => self.paint(&say!("check.risk"), Color::Yellow),
            FindingSeverity::Warning => self.paint(&say!("cli.warning"), Color::Yellow),
        };
        writeln!(
            self.to,
            "{}:{}: {label}: {}",
            self.file,
            line.unwrap_or(1),
            message.text(self.lang)
        )
    }

    fn print_quote<'r>(
        &mut self,
        line: usize,
        text: &str,
        marks: impl Iterator<Item = &'r Range<usize>>,
        sign: &str,
    ) -> io::Result<()> {
        writeln!(self.to, "{line:>5} | {}", escape_for_terminal_line(text))?;
        let width = |end: usize| {
            text.get(..end)
                .map(|part| escape_for_terminal_line(part).width())
        };
        let mut under = String::new();
        for (start, end) in marks.map_while(|mark| width(mark.start).zip(width(mark.end))) {
            under += &" ".repeat(start.saturating_sub(under.len()));
            under += &sign.repeat(end.saturating_sub(start));
        }
        if under.is_empty() {
            Ok(())
        } else {
            writeln!(self.to, "      | {under}")
        }
    }

    fn print_fix(&mut self, fix: &Phrase) -> io::Result<()> {
        writeln!(
            self.to,
            "      = {}",
            say!("check.fix", action = fix.clone()).text(self.lang)
        )
    }

    fn paint(&self, phrase: &Phrase, colour: Color) -> String {
        let text = phrase.text(self.lang);
        if self.coloured {
            text.with(colour).bold().to_string()
        } else {
            text
        }
    }
}
