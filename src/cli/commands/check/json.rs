//! The evidence gate's report as JSON, with each finding also put into words.

use serde::Serialize;

use crate::base::phrase::Lang;
use crate::base::vocabulary::GateResult;
use crate::evidence::{
    Citation, Claim, ClaimFinding, ClaimMark, ClaimStatus, ClaimValue, FormatFinding, GateReport,
    JudgeSummary, MeaningCheck,
};

#[derive(Serialize)]
pub struct GateReportJson<'a> {
    pub result: GateResult,
    pub next_action: String,
    pub verdict: Option<GateResult>,
    pub format: Vec<FindingJson<'a, FormatFinding>>,
    pub risks: Vec<String>,
    pub claims: Vec<ClaimJson<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub judge: Option<&'a JudgeSummary>,
}

impl<'a> GateReportJson<'a> {
    pub fn new(report: &'a GateReport, lang: Lang) -> Self {
        let format = report.format.iter().map(|finding| FindingJson {
            finding,
            message: finding.phrase().text(lang),
            fix: Some(finding.fix_instruction().text(lang)),
        });
        let risks = report.risks.iter().map(|risk| risk.phrase().text(lang));
        let claims = report
            .claims
            .iter()
            .map(|claim| ClaimJson::new(claim, lang));
        Self {
            result: report.result,
            next_action: report.next_action.phrase().text(lang),
            verdict: report.verdict,
            format: format.collect(),
            risks: risks.collect(),
            claims: claims.collect(),
            judge: report.judge.as_ref(),
        }
    }
}

#[derive(Serialize)]
pub struct ClaimJson<'a> {
    text: &'a str,
    file: Option<&'a str>,
    line: usize,
    /// The citations that the author wrote, without the passages that the gate found by itself.
    citations: Vec<&'a str>,
    status: ClaimStatus,
    mark: ClaimMark,
    meaning: MeaningCheck,
    formula: Option<&'a str>,
    /// The values of the claim that its sources do not have.
    missing: Vec<&'a str>,
    findings: Vec<FindingJson<'a, ClaimFinding>>,
    values: &'a [ClaimValue],
    evidence: &'a [Citation],
}

impl<'a> ClaimJson<'a> {
    fn new(claim: &'a Claim, lang: Lang) -> Self {
        let citations = claim
            .citations
            .iter()
            .filter(|citation| !citation.found)
            .map(|citation| citation.written.as_str());
        let missing = claim
            .findings
            .iter()
            .filter_map(ClaimFinding::missing_value)
            .map(|value| value.trim_matches(['“', '”']));
        let findings = claim.findings.iter().map(|finding| FindingJson {
            finding,
            message: finding.phrase().text(lang),
            fix: finding.fix_instruction().map(|fix| fix.text(lang)),
        });
        Self {
            text: &claim.text,
            file: claim.file.as_deref(),
            line: claim.line,
            citations: citations.collect(),
            status: claim.status,
            mark: claim.mark(),
            meaning: claim.meaning(),
            formula: claim.formula(),
            missing: missing.collect(),
            findings: findings.collect(),
            values: &claim.values,
            evidence: &claim.citations,
        }
    }
}

/// A finding's own fields, followed by what is wrong and how to fix it, in words.
#[derive(Serialize)]
pub struct FindingJson<'a, T> {
    #[serde(flatten)]
    finding: &'a T,
    message: String,
    fix: Option<String>,
}
