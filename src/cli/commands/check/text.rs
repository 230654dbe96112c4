//! Prints the evidence gate's findings as a compiler prints its errors.
//!
//! A claim with findings gets a heading for each finding, then the claim with `^` under the values
//! that failed, then the cited lines with `-` under the marked parts, and last the fixes.

use std::io::{self, Write};
use std::ops::Range;
use std::path::Path;

use crossterm::style::{Color, Stylize};
use unicode_width::UnicodeWidthStr;

use crate::base::phrase::{Lang, Phrase, say};
use crate::base::text::{escape_for_terminal_line, truncate_chars};
use crate::base::vocabulary::{GateResult, Vocabulary};
use crate::cli::output::CliOutput;
use crate::evidence::{
    Claim, ClaimFinding, ClaimTally, FindingSeverity, GateReport, NamedCell, OpenRisk,
};

const MAX_CLAIM_CHARS: usize = 400;
const MAX_CITATIONS_PER_CLAIM: usize = 4;
const MAX_LINES_PER_CITATION: usize = 4;

pub struct ReportPrinter<'a> {
    writer: &'a mut dyn Write,
    /// The name of the checked file, escaped for the terminal.
    file: String,
    lang: Lang,
    use_colour: bool,
}

impl<'a> ReportPrinter<'a> {
    pub fn new(writer: &'a mut dyn Write, file: &Path, out: CliOutput) -> Self {
        Self {
            writer,
            file: escape_for_terminal_line(&file.to_string_lossy()),
            lang: out.lang,
            use_colour: out.use_colour(),
        }
    }

    pub fn print_report(&mut self, report: &GateReport) -> io::Result<()> {
        for finding in &report.format {
            self.print_heading(finding.line(), FindingSeverity::Failure, &finding.phrase())?;
            self.print_fix(finding.fix_instruction())?;
            writeln!(self.writer)?;
        }
        for claim in &report.claims {
            if !claim.findings.is_empty() {
                self.print_claim(claim)?;
            }
        }
        self.print_formulas(&report.claims)?;
        for risk in &report.risks {
            if !matches!(risk, OpenRisk::Claim { .. }) {
                self.print_heading(None, FindingSeverity::Risk, &risk.phrase())?;
            }
        }
        self.print_summary(report)
    }

    fn print_claim(&mut self, claim: &Claim) -> io::Result<()> {
        for finding in &claim.findings {
            self.print_heading(Some(claim.line), finding.severity(), &finding.phrase())?;
        }

        let text = truncate_chars(&claim.text, MAX_CLAIM_CHARS);
        let failed_values = claim
            .values
            .iter()
            .filter(|value| !value.held)
            .map(|value| &value.range);
        self.print_quote(claim.line, &text, failed_values, "^")?;

        let citations = claim
            .citations
            .iter()
            .filter(|citation| !citation.kept.is_empty());
        for citation in citations.take(MAX_CITATIONS_PER_CLAIM) {
            writeln!(self.writer, "      ← {}", citation.title().text(self.lang))?;
            for line in citation.kept.iter().take(MAX_LINES_PER_CITATION) {
                self.print_quote(line.number, &line.text, line.marks.iter(), "-")?;
                for cell in &line.cells {
                    self.print_cell(cell)?;
                }
            }
        }

        for fix in claim
            .findings
            .iter()
            .filter_map(ClaimFinding::fix_instruction)
        {
            self.print_fix(fix)?;
        }
        writeln!(self.writer)
    }

    /// Prints a line for each value that the gate has recomputed and found right.
    fn print_formulas(&mut self, claims: &[Claim]) -> io::Result<()> {
        let mut has_printed = false;
        for claim in claims {
            for value in claim.values.iter().filter(|value| value.held) {
                let Some(formula) = &value.formula else {
                    continue;
                };
                let label = say!("check.recomputed").text(self.lang);
                let message = say!(
                    "check.formula",
                    value = claim.value_text(value),
                    formula = formula
                );
                self.print_located(claim.line, &label, &message)?;
                has_printed = true;
            }
        }
        if has_printed {
            writeln!(self.writer)?;
        }
        Ok(())
    }

    /// Prints the gate's result with the count of claims, and what to do next.
    fn print_summary(&mut self, report: &GateReport) -> io::Result<()> {
        let colour = match report.result {
            GateResult::Pass => Color::Green,
            _ => Color::Red,
        };
        let result = self.paint(&report.result.label(), colour);
        let tally = ClaimTally::from_claims(&report.claims)
            .phrase()
            .unwrap_or(say!("check.no_claims"));
        writeln!(self.writer, "{result}: {}", tally.text(self.lang))?;

        let next_action = say!("check.next", action = report.next_action.phrase());
        writeln!(self.writer, "{}", next_action.text(self.lang))
    }

    /// Prints a finding. A finding about the whole file is put on line 1.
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
        self.print_located(line.unwrap_or(1), &label, message)
    }

    /// Prints `file:line: label: message`, which editors and CI systems pick up.
    fn print_located(&mut self, line: usize, label: &str, message: &Phrase) -> io::Result<()> {
        let message = message.text(self.lang);
        writeln!(self.writer, "{}:{line}: {label}: {message}", self.file)
    }

    /// Prints a numbered line, and underlines the byte ranges `marks` of it with `sign`.
    fn print_quote<'r>(
        &mut self,
        line: usize,
        text: &str,
        marks: impl Iterator<Item = &'r Range<usize>>,
        sign: &str,
    ) -> io::Result<()> {
        writeln!(
            self.writer,
            "{line:>5} | {}",
            escape_for_terminal_line(text)
        )?;

        let mut underline = String::new();
        for mark in marks {
            // The text may have been cut before the mark.
            let (Some(start), Some(end)) = (column_at(text, mark.start), column_at(text, mark.end))
            else {
                break;
            };
            underline += &" ".repeat(start.saturating_sub(underline.len()));
            underline += &sign.repeat(end.saturating_sub(start));
        }
        if !underline.is_empty() {
            writeln!(self.writer, "      | {underline}")?;
        }
        Ok(())
    }

    /// Prints `Q3!B7  North · Revenue: 74,500`.
    fn print_cell(&mut self, cell: &NamedCell) -> io::Result<()> {
        let mut text = escape_for_terminal_line(&format!("{}: {}", cell.headers(), cell.text));
        if let Some(place) = &cell.place {
            text = format!("{}  {text}", place.label().text(self.lang));
        }
        writeln!(self.writer, "      | {text}")
    }

    fn print_fix(&mut self, fix: Phrase) -> io::Result<()> {
        let text = say!("check.fix", action = fix).text(self.lang);
        writeln!(self.writer, "      = {text}")
    }

    fn paint(&self, phrase: &Phrase, colour: Color) -> String {
        let text = phrase.text(self.lang);
        if self.use_colour {
            text.with(colour).bold().to_string()
        } else {
            text
        }
    }
}

/// The screen column of the byte at `offset`, once `text` has been escaped.
fn column_at(text: &str, offset: usize) -> Option<usize> {
    let before = text.get(..offset)?;
    Some(escape_for_terminal_line(before).width())
}
