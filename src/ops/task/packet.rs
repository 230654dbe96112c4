//! The handoff packet: all that one step's work brings to the next. Agents talk through nothing else.

use serde::Serialize;

use crate::gate::{Claim, Mark};
use crate::hub::task::Task;
use crate::model::attempt::Attempt;
use crate::model::contract::yaml;
use crate::model::digest::Role;
use crate::model::error::Result;
use crate::model::handoff::{Aside, Field, Handoff};
use crate::model::header::Header;
use crate::model::id::{AgentName, TaskId};
use crate::model::phrase::Phrase;
use crate::model::text::shorten;
use crate::model::words::Vocabulary;
use crate::ops::Ops;

/// A longer answer is passed on by its path alone.
const LONGEST_OUTPUT: usize = 6000;
const MOST_FACTS: usize = 50;

#[derive(Serialize)]
struct Packet<'a> {
    source_agent: Option<&'a AgentName>,
    target_agent: Option<&'a AgentName>,
    task_id: &'a TaskId,
    goal: &'a str,
    context: Context<'a>,
    current_output: String,
    /// The claims that the gate found on their lines.
    facts: Vec<String>,
    /// Those that it did not.
    assumptions: Vec<String>,
    recommendations: Vec<String>,
    unresolved_questions: Vec<String>,
    risk_flags: Vec<String>,
    approval_required_items: &'a [String],
    evidence: Evidence,
    recommended_next_action: Option<String>,
    deadline: Option<jiff::civil::Date>,
}

#[derive(Serialize)]
struct Context<'a> {
    source_paths: &'a [String],
    related_omw_docs: Vec<String>,
    customer_context: Option<String>,
}

#[derive(Serialize)]
struct Evidence {
    commands: Vec<String>,
    files: Vec<String>,
    citations: Vec<String>,
    test_results: Vec<String>,
}

/// The rows of one field of the response's handoff page.
pub(super) fn field(page: &Handoff, field: Field) -> Vec<String> {
    if page.is_filled(field) { page.of(field).map(|row| row.text.clone()).collect() } else { Vec::new() }
}

impl Ops {
    pub(super) fn packet(&self, task: &Task, from: &Attempt, to: Option<&AgentName>) -> Result<String> {
        let (contract, detail) = (&task.contract, self.detail(from)?);
        let evidence = self.evidence(&detail);
        let words = |phrase: Phrase| phrase.text(contract.lang());
        let claims = || evidence.iter().flat_map(|evidence| evidence.stated());
        let page = detail.handoff();
        let with = |aside, ours: Vec<String>| page.aside(aside).chain(ours).collect::<Vec<_>>();
        let cited = |claim: &Claim| claim.citations.iter().map(|citation| citation.written.clone()).collect::<Vec<_>>();
        let stated = |claim: &Claim| {
            [claim.text.clone(), cited(claim).join(", ")].join(" ← ").trim_end_matches([' ', '←']).to_owned()
        };
        let stops = from.findings().into_iter().flat_map(|found| &found.stops).map(|stop| stop.phrase());
        let risks = from.risks().into_iter().chain(stops).chain(evidence.iter().flat_map(|evidence| evidence.risks()));
        let verdict = from.verdict().map(|verdict| verdict.name().to_owned());
        let gate = from.recorded().and_then(|state| state.gate).map(|gate| format!("evidence gate: {}", gate.name()));
        let next = field(&page, Field::NextAction);
        let packet = Packet {
            source_agent: from.agent(),
            target_agent: to,
            task_id: &task.id,
            goal: &contract.goal,
            context: Context {
                source_paths: &contract.input_paths,
                related_omw_docs: with(
                    Aside::RelatedDocs,
                    contract.input_paths.iter().filter(|path| path.starts_with("wiki/")).cloned().collect(),
                ),
                customer_context: page
                    .aside(Aside::CustomerContext)
                    .chain(contract.target_audience.clone())
                    .reduce(|all, more| format!("{all}; {more}")),
            },
            current_output: shorten(
                &Header::parse(detail.bundle.text(Role::Response).unwrap_or_default()).answer(),
                LONGEST_OUTPUT,
            ),
            facts: claims().filter(|claim| claim.holds()).take(MOST_FACTS).map(stated).collect(),
            assumptions: with(
                Aside::Assumptions,
                claims()
                    .filter(|claim| !claim.holds() && (claim.mark() != Mark::Ok || !claim.citations.is_empty()))
                    .take(MOST_FACTS)
                    .map(stated)
                    .collect(),
            ),
            recommendations: with(
                Aside::Recommendations,
                verdict.into_iter().chain(next.iter().skip(1).cloned()).collect(),
            ),
            unresolved_questions: field(&page, Field::OpenQuestions),
            risk_flags: with(Aside::RiskFlags, risks.map(words).collect()),
            approval_required_items: from.answered().map_or(&[], |response| &response.approval_items),
            evidence: Evidence {
                commands: with(Aside::Commands, vec![format!("sophie show {}", from.id)]),
                files: self.outputs(from),
                citations: evidence
                    .iter()
                    .flat_map(|evidence| evidence.claims())
                    .flat_map(cited)
                    .take(MOST_FACTS)
                    .collect(),
                test_results: page
                    .aside(Aside::TestResults)
                    .chain(gate)
                    .chain(evidence.as_ref().and_then(|evidence| evidence.tally()).map(words))
                    .collect(),
            },
            recommended_next_action: next.into_iter().next(),
            deadline: contract.due_date,
        };
        Ok(yaml("handoff_packet", &packet))
    }
}
