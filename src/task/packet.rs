//! The handoff packet: all that one step's work brings to the next. Agents talk through nothing else.

use serde::Serialize;

use super::reconcile::attempt_output_paths;
use crate::base::digest::ManifestRole;
use crate::base::error::Result;
use crate::base::id::{AgentName, TaskId};
use crate::base::phrase::Phrase;
use crate::base::text::truncate_chars;
use crate::base::vocabulary::Vocabulary;
use crate::checks::attempt_detail::load_detail;
use crate::checks::attempt_evidence::load_evidence;
use crate::document::contract::to_yaml_under_key;
use crate::document::handoff::{Handoff, HandoffField, PacketExtraKey};
use crate::document::header::DocumentHeader;
use crate::evidence::{Claim, ClaimMark};
use crate::queue::attempt::Attempt;
use crate::queue::context::Context;
use crate::queue::task::Task;

/// A longer answer is passed on by its path alone.
const LONGEST_OUTPUT: usize = 6000;
const MOST_FACTS: usize = 50;

#[derive(Serialize)]
struct HandoffPacket<'a> {
    source_agent: Option<&'a AgentName>,
    target_agent: Option<&'a AgentName>,
    task_id: &'a TaskId,
    goal: &'a str,
    context: PacketContext<'a>,
    current_output: String,
    /// The claims that the gate found on their lines.
    facts: Vec<String>,
    /// Those that it did not.
    assumptions: Vec<String>,
    recommendations: Vec<String>,
    unresolved_questions: Vec<String>,
    risk_flags: Vec<String>,
    approval_required_items: &'a [String],
    evidence: PacketEvidence,
    recommended_next_action: Option<String>,
    deadline: Option<jiff::civil::Date>,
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

/// The rows of one field of the response's handoff page.
pub(super) fn handoff_field_rows(page: &Handoff, field: HandoffField) -> Vec<String> {
    if page.is_filled(field) {
        page.field_rows(field).map(|row| row.text.clone()).collect()
    } else {
        Vec::new()
    }
}

pub(super) fn render_handoff_packet(
    ctx: &Context,
    task: &Task,
    from: &Attempt,
    to: Option<&AgentName>,
) -> Result<String> {
    let (contract, detail) = (&task.contract, load_detail(ctx, from)?);
    let evidence = load_evidence(ctx, &detail);
    let words = |phrase: Phrase| phrase.text(contract.lang());
    let claims = || {
        evidence
            .iter()
            .flat_map(|evidence| evidence.stated_claims())
    };
    let page = detail.handoff();
    let with = |aside, ours: Vec<String>| {
        page.packet_extra_values(aside)
            .chain(ours)
            .collect::<Vec<_>>()
    };
    let cited = |claim: &Claim| {
        claim
            .citations
            .iter()
            .map(|citation| citation.written.clone())
            .collect::<Vec<_>>()
    };
    let stated = |claim: &Claim| {
        [claim.text.clone(), cited(claim).join(", ")]
            .join(" ← ")
            .trim_end_matches([' ', '←'])
            .to_owned()
    };
    let stops = from
        .findings()
        .into_iter()
        .flat_map(|found| &found.stops)
        .map(|stop| stop.phrase());
    let risks = from
        .risk_warnings()
        .into_iter()
        .chain(stops)
        .chain(evidence.iter().flat_map(|evidence| evidence.risks()));
    let verdict = from.verdict().map(|verdict| verdict.name().to_owned());
    let gate = from
        .parsed_state()
        .and_then(|state| state.gate)
        .map(|gate| format!("evidence gate: {}", gate.name()));
    let next = handoff_field_rows(&page, HandoffField::NextAction);
    let packet = HandoffPacket {
        source_agent: from.agent(),
        target_agent: to,
        task_id: &task.id,
        goal: &contract.goal,
        context: PacketContext {
            source_paths: &contract.input_paths,
            related_omw_docs: with(
                PacketExtraKey::RelatedDocs,
                contract
                    .input_paths
                    .iter()
                    .filter(|path| path.starts_with("wiki/"))
                    .cloned()
                    .collect(),
            ),
            customer_context: page
                .packet_extra_values(PacketExtraKey::CustomerContext)
                .chain(contract.target_audience.clone())
                .reduce(|all, more| format!("{all}; {more}")),
        },
        current_output: truncate_chars(
            &DocumentHeader::parse(
                detail
                    .bundle
                    .text(ManifestRole::Response)
                    .unwrap_or_default(),
            )
            .answer_text(),
            LONGEST_OUTPUT,
        ),
        facts: claims()
            .filter(|claim| claim.is_supported())
            .take(MOST_FACTS)
            .map(stated)
            .collect(),
        assumptions: with(
            PacketExtraKey::Assumptions,
            claims()
                .filter(|claim| {
                    !claim.is_supported()
                        && (claim.mark() != ClaimMark::Ok || !claim.citations.is_empty())
                })
                .take(MOST_FACTS)
                .map(stated)
                .collect(),
        ),
        recommendations: with(
            PacketExtraKey::Recommendations,
            verdict
                .into_iter()
                .chain(next.iter().skip(1).cloned())
                .collect(),
        ),
        unresolved_questions: handoff_field_rows(&page, HandoffField::OpenQuestions),
        risk_flags: with(PacketExtraKey::RiskFlags, risks.map(words).collect()),
        approval_required_items: from
            .parsed_response()
            .map_or(&[], |response| &response.approval_items),
        evidence: PacketEvidence {
            commands: with(
                PacketExtraKey::Commands,
                vec![format!("sophie show {}", from.id)],
            ),
            files: attempt_output_paths(ctx, from),
            citations: evidence
                .iter()
                .flat_map(|evidence| evidence.claims())
                .flat_map(cited)
                .take(MOST_FACTS)
                .collect(),
            test_results: page
                .packet_extra_values(PacketExtraKey::TestResults)
                .chain(gate)
                .chain(
                    evidence
                        .as_ref()
                        .and_then(|evidence| evidence.tally_phrase())
                        .map(words),
                )
                .collect(),
        },
        recommended_next_action: next.into_iter().next(),
        deadline: contract.due_date,
    };
    Ok(to_yaml_under_key("handoff_packet", &packet))
}
