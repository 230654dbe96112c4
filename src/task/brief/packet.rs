//! The handoff packet: a YAML file in the job folder with everything that one step's work brings
//! to the next. Agents pass nothing to each other in any other way.

use jiff::civil::Date;
use serde::Serialize;

use crate::base::commit;
use crate::base::error::Result;
use crate::base::id::{AgentName, RequestId, TaskId};
use crate::base::phrase::Lang;
use crate::base::text::truncate_chars;
use crate::base::vocabulary::Vocabulary;
use crate::checks::attempt_detail::load_detail;
use crate::checks::attempt_evidence::{AttemptEvidence, load_evidence_in_task};
use crate::document::contract::{Contract, to_yaml_under_key};
use crate::document::handoff::{Handoff, HandoffField, PacketExtraKey};
use crate::evidence::{Claim, ClaimMark};
use crate::queue::attempt::Attempt;
use crate::queue::context::Context;
use crate::queue::task::Task;
use crate::task::output::{answer_text, attempt_output_paths, handoff_field_rows, stop_phrases};

/// A longer answer is cut here. The packet's `files` lead to the whole work.
const MAX_OUTPUT_CHARS: usize = 6000;
/// The limit for each of the lists of facts, assumptions and citations.
const MAX_LIST_ENTRIES: usize = 50;

#[derive(Serialize)]
struct HandoffPacket<'a> {
    source_agent: Option<&'a AgentName>,
    target_agent: Option<&'a AgentName>,
    task_id: &'a TaskId,
    goal: &'a str,
    context: PacketContext<'a>,
    current_output: String,
    /// The claims that the gate found on the lines that they cite.
    facts: Vec<String>,
    /// The page's own assumptions, and the claims that the gate did not find.
    assumptions: Vec<String>,
    recommendations: Vec<String>,
    unresolved_questions: Vec<String>,
    risk_flags: Vec<String>,
    approval_required_items: &'a [String],
    evidence: PacketEvidence,
    recommended_next_action: Option<String>,
    deadline: Option<Date>,
}

#[derive(Serialize)]
struct PacketContext<'a> {
    source_paths: &'a [String],
    related_omw_docs: Vec<String>,
    customer_context: Option<String>,
}

#[derive(Serialize)]
struct PacketEvidence {
    commands: Vec<String>,
    files: Vec<String>,
    citations: Vec<String>,
    test_results: Vec<String>,
}

/// Writes the packet from the attempt `source` to the request `target`.
pub fn write_handoff_packet(
    ctx: &Context,
    task: &Task,
    source: &Attempt,
    target: &RequestId,
    target_agent: Option<&AgentName>,
) -> Result<()> {
    let name = format!(
        "{}--{}.yaml",
        task.short_id(&source.id),
        task.short_id(target)
    );
    let folder = ctx.workspace.job_dir(&task.id).join("handoffs");
    let path = ctx.workspace.prepare_own_file(folder.join(name))?;
    commit::replace_file(&path, render_packet(ctx, task, source, target_agent)?)
}

fn render_packet(
    ctx: &Context,
    task: &Task,
    source: &Attempt,
    target_agent: Option<&AgentName>,
) -> Result<String> {
    let contract = &task.contract;
    let detail = load_detail(ctx, source)?;
    let work = SourceWork {
        attempt: source,
        evidence: load_evidence_in_task(ctx, task, &detail),
        page: detail.handoff(),
        lang: contract.lang(),
    };
    let next_actions = handoff_field_rows(&work.page, HandoffField::NextAction);

    let packet = HandoffPacket {
        source_agent: source.agent(),
        target_agent,
        task_id: &task.id,
        goal: &contract.goal,
        context: work.context(contract),
        current_output: truncate_chars(&answer_text(&detail), MAX_OUTPUT_CHARS),
        facts: work.describe_claims(Claim::is_supported),
        assumptions: work.assumptions(),
        recommendations: work.recommendations(&next_actions),
        unresolved_questions: handoff_field_rows(&work.page, HandoffField::OpenQuestions),
        risk_flags: work.risk_flags(),
        approval_required_items: match source.parsed_response() {
            Some(response) => &response.approval_items,
            None => &[],
        },
        evidence: PacketEvidence {
            commands: work.commands(),
            files: attempt_output_paths(&ctx.workspace, source),
            citations: work.citations(),
            test_results: work.test_results(),
        },
        recommended_next_action: next_actions.first().cloned(),
        deadline: contract.due_date,
    };
    Ok(to_yaml_under_key("handoff_packet", &packet))
}

/// The work that is handed on. A list in the packet starts with what the agent's own page says
/// under that key, and goes on with what Sophie knows.
struct SourceWork<'a> {
    attempt: &'a Attempt,
    evidence: Option<AttemptEvidence>,
    page: Handoff,
    lang: Lang,
}

impl SourceWork<'_> {
    fn page_values(&self, key: PacketExtraKey) -> Vec<String> {
        self.page.packet_extra_values(key).collect()
    }

    fn context<'a>(&self, contract: &'a Contract) -> PacketContext<'a> {
        let wiki_inputs = contract
            .input_paths
            .iter()
            .filter(|path| path.starts_with("wiki/"));
        let mut related_omw_docs = self.page_values(PacketExtraKey::RelatedDocs);
        related_omw_docs.extend(wiki_inputs.cloned());

        let mut customer = self.page_values(PacketExtraKey::CustomerContext);
        if let Some(audience) = &contract.target_audience {
            customer.push(audience.clone());
        }
        let customer_context = if customer.is_empty() {
            None
        } else {
            Some(customer.join("; "))
        };
        PacketContext {
            source_paths: &contract.input_paths,
            related_omw_docs,
            customer_context,
        }
    }

    fn describe_claims(&self, is_wanted: fn(&Claim) -> bool) -> Vec<String> {
        let Some(evidence) = &self.evidence else {
            return Vec::new();
        };
        let claims = evidence.stated_claims().filter(|claim| is_wanted(claim));
        claims.take(MAX_LIST_ENTRIES).map(describe_claim).collect()
    }

    fn assumptions(&self) -> Vec<String> {
        let mut assumptions = self.page_values(PacketExtraKey::Assumptions);
        assumptions.extend(self.describe_claims(is_assumption));
        assumptions
    }

    /// The first of `next_actions` is left out, because it has a field of its own.
    fn recommendations(&self, next_actions: &[String]) -> Vec<String> {
        let mut recommendations = self.page_values(PacketExtraKey::Recommendations);
        if let Some(verdict) = self.attempt.verdict() {
            recommendations.push(verdict.name().to_owned());
        }
        recommendations.extend(next_actions.iter().skip(1).cloned());
        recommendations
    }

    fn risk_flags(&self) -> Vec<String> {
        let mut risks = self.attempt.risk_warnings();
        risks.extend(stop_phrases(self.attempt));
        if let Some(evidence) = &self.evidence {
            risks.extend(evidence.risks());
        }
        let mut flags = self.page_values(PacketExtraKey::RiskFlags);
        flags.extend(risks.iter().map(|risk| risk.text(self.lang)));
        flags
    }

    fn commands(&self) -> Vec<String> {
        let mut commands = self.page_values(PacketExtraKey::Commands);
        commands.push(format!("sophie show {}", self.attempt.id));
        commands
    }

    fn citations(&self) -> Vec<String> {
        let Some(evidence) = &self.evidence else {
            return Vec::new();
        };
        let citations = evidence.claims().iter().flat_map(citations_as_written);
        citations.take(MAX_LIST_ENTRIES).collect()
    }

    fn test_results(&self) -> Vec<String> {
        let mut results = self.page_values(PacketExtraKey::TestResults);
        if let Some(gate) = self.attempt.parsed_state().and_then(|state| state.gate) {
            results.push(format!("evidence gate: {}", gate.name()));
        }
        if let Some(tally) = self
            .evidence
            .as_ref()
            .and_then(AttemptEvidence::tally_phrase)
        {
            results.push(tally.text(self.lang));
        }
        results
    }
}

/// Whether the claim lacks support. A sentence that cites nothing and needs no source is neither a
/// fact nor an assumption.
fn is_assumption(claim: &Claim) -> bool {
    let needs_no_source = claim.mark() == ClaimMark::Ok && claim.citations.is_empty();
    !claim.is_supported() && !needs_no_source
}

/// Gives the claim with its citations, as in `Sales rose 4% ← inputs/q3.md:12`.
fn describe_claim(claim: &Claim) -> String {
    let citations = citations_as_written(claim).join(", ");
    let line = format!("{} ← {citations}", claim.text);
    line.trim_end_matches([' ', '←']).to_owned()
}

fn citations_as_written(claim: &Claim) -> Vec<String> {
    claim
        .citations
        .iter()
        .map(|citation| citation.written.clone())
        .collect()
}
