//! The request of a step: what its agent is told.

use std::collections::BTreeSet;
use std::path::Path;

use super::listed;
use crate::hub::task::{INTAKE, Start, Task, Why};
use crate::model::attempt::Attempt;
use crate::model::digest::Role;
use crate::model::error::{Error, Result};
use crate::model::guard::{Condition, Strictness};
use crate::model::handoff::Field;
use crate::model::header::{Header, Key};
use crate::model::hold::Reason;
use crate::model::phrase::{Lang, Phrase, say};
use crate::model::plan::{Step, StepKind};
use crate::model::request;
use crate::model::text::{quoted, shorten};
use crate::model::ticket::Part;
use crate::model::words::Vocabulary;
use crate::ops::Ops;
use crate::store::commit;

/// A reviewer's longer text is passed on by its path.
const LONGEST_QUOTE: usize = 6000;

const FROM_TASK: &str = "## From task\n";

/// How to answer, for each kind of step.
fn form(kind: StepKind, evidence: Strictness, task: &str, lang: Lang) -> String {
    let [page, plain, review] = match lang {
        Lang::En => [
            include_str!("../../../assets/brief/en/page.md"),
            include_str!("../../../assets/brief/en/plain.md"),
            include_str!("../../../assets/brief/en/review.md"),
        ],
        Lang::Ko => [
            include_str!("../../../assets/brief/ko/page.md"),
            include_str!("../../../assets/brief/ko/plain.md"),
            include_str!("../../../assets/brief/ko/review.md"),
        ],
    };
    let form = match (kind, evidence) {
        (StepKind::Review, _) => review,
        (StepKind::Build, Strictness::Strict) => page,
        _ => plain,
    };
    // A runner whose model has no tools puts another sentence in the place of this one.
    form.replace("{files}", &say!("brief.files").text(lang)).replace("{task}", task)
}

impl Ops {
    pub(super) fn start_step(&self, task: &Task, start: &Start) -> Result<()> {
        let Start { name, revision, step, ticket, why } = start;
        let id = task.goal(name).request(*revision).map_err(Error::invalid)?;
        let mut header = vec![(Key::Agent, step.agent.as_ref().map(ToString::to_string))];
        let text = match task.latest(name).filter(|_| *why != Why::Due) {
            // The earlier request stays as it was, with all that a person has added to it.
            Some(earlier) => {
                request::renamed(&self.request_text(earlier)?, &earlier.id, &id)
                    + &self.narrowing(task, earlier, why)?
            }
            None => {
                let handed: Vec<&Attempt> = ticket.after.iter().filter_map(|id| task.get(id)).collect();
                let given = task
                    .contract
                    .input_paths
                    .iter()
                    .chain(&step.brief.input_paths)
                    .filter(|name| self.workspace.find(name).inside().is_some());
                let is_work =
                    |work: &&&Attempt| work.assignment().is_some_and(|assignment| assignment.kind != StepKind::Review);
                let inputs: Vec<String> =
                    given.cloned().chain(handed.iter().filter(is_work).flat_map(|work| self.outputs(work))).collect();
                header.push((Key::Inputs, listed(inputs.clone())));
                let mut parts = self.assignment(task, start, &inputs)?;
                for from in handed {
                    let packet = self.packet(task, from, step.agent.as_ref())?;
                    let file = format!("{}--{}.yaml", task.part_of(&from.id), task.part_of(&id));
                    commit::replace(
                        &self.workspace.own_file(self.workspace.job_dir(&task.id).join("handoffs").join(file))?,
                        &packet,
                    )?;
                    parts.extend([
                        format!("## {}", say!("brief.handed", id = &from.id).text(task.contract.lang())),
                        format!("```yaml\n{packet}```"),
                    ]);
                }
                let evidence =
                    if let Part::Step(assignment) = &ticket.part { assignment.evidence } else { Strictness::Off };
                // Models copy a placeholder as it stands, so the form has the task's own lines.
                let rows = parts.iter().find_map(|part| part.strip_prefix(FROM_TASK)).unwrap_or_default();
                parts.push(form(step.kind, evidence, rows, task.contract.lang()));
                parts.join("\n\n")
            }
        };
        self.place(task, (name, *revision), ticket, &text, header).map(drop)
    }

    /// The contract, as far as this step needs it.
    fn assignment(&self, task: &Task, start: &Start, inputs: &[String]) -> Result<Vec<String>> {
        let (contract, Step { brief, kind, agent, .. }) = (&task.contract, &start.step);
        let words = |phrase: Phrase| phrase.text(contract.lang());
        let row = |field: Field, text: &str| format!("- {}: {}", words(field.label()), text.replace('\n', " "));
        let granted = task.granted();
        let allowed = |text: &&String| granted.iter().any(|act| words(act.label()) == **text);
        let unapproved: Vec<&str> =
            contract.authority.approval_required.iter().filter(|text| !allowed(text)).map(String::as_str).collect();
        let forbidden = brief.forbidden.iter().chain(&contract.authority.forbidden).cloned();
        let forbidden = forbidden.chain(
            (!unapproved.is_empty()).then(|| words(say!("brief.without_approval", acts = unapproved.join(" / ")))),
        );
        let (purpose, done_when) = match kind {
            StepKind::Review => (words(say!("brief.review", goal = contract.title())), words(say!("brief.reviewed"))),
            StepKind::Archive => (
                words(say!("brief.archive", goal = contract.title(), folder = contract.omw_expected_paths.join(", "))),
                words(say!("brief.archived")),
            ),
            StepKind::Ask if start.name.ends_with("-ask") => {
                (words(say!("brief.ask", goal = contract.title())), words(say!("brief.asked")))
            }
            StepKind::Build | StepKind::Ask => (contract.title(), contract.verification.join("; ")),
        };
        let own = |text: &Option<String>, or_else: String| {
            text.clone().filter(|_| !start.name.ends_with("-ask")).unwrap_or(or_else)
        };
        let input =
            brief.input.iter().chain(inputs).chain(&contract.input_urls).cloned().collect::<Vec<_>>().join(", ");
        let is_last = task.final_steps().iter().any(|step| step.id == start.step.id);
        let output = brief.output.as_ref().or(contract.expected_output.as_ref().filter(|_| is_last));
        let rows = [
            row(Field::Purpose, &own(&brief.purpose, purpose)),
            row(Field::Input, if input.is_empty() { "–" } else { &input }),
            row(Field::Scope, &own(&brief.scope, contract.authority.automatic_allowed.join("; "))),
            row(Field::Forbidden, &forbidden.collect::<Vec<_>>().join("; ")),
            row(
                Field::DoneWhen,
                &output.into_iter().cloned().chain([own(&brief.done_when, done_when)]).collect::<Vec<_>>().join("; "),
            ),
        ];
        let mut parts = vec![format!("# {}", contract.title()), format!("{FROM_TASK}{}", rows.join("\n"))];
        let project = agent.as_ref().and_then(|name| self.config.roster.project(name));
        let decided =
            task.attempts().filter(|attempt| attempt.goal != task.goal(INTAKE) || attempt.superseded_by.is_none());
        let notes = decided.flat_map(Attempt::instructions);
        let reviewed = task.intake.steps.iter().find(|step| Some(&step.id) == start.step.reviews.as_ref());
        let owed = reviewed
            .into_iter()
            .flat_map(|step| [&step.brief.output, &step.brief.done_when])
            .chain([&contract.expected_output]);
        let owed: Vec<&str> = owed.flatten().chain(&contract.verification).map(String::as_str).collect();
        let own_stops = contract.stop_conditions.iter().filter(|text| Condition::named(text).is_none());
        let own_stops: Vec<&str> = own_stops.map(String::as_str).collect();
        let about = [
            (*kind == StepKind::Review && !owed.is_empty()).then(|| say!("brief.owed", what = owed.join("; "))),
            (!own_stops.is_empty()).then(|| say!("brief.stop_if", what = own_stops.join("; "))),
            contract.target_audience.as_ref().map(|who| say!("brief.audience", who = who)),
            contract.due_date.map(|date| say!("brief.due", date = date)),
            project.map(|project| {
                say!(
                    "brief.project",
                    id = &project.id,
                    about = project.description.as_deref().unwrap_or("–"),
                    entry = project.entrypoint.as_deref().unwrap_or("–")
                )
            }),
            contract
                .capability
                .as_ref()
                .filter(|_| project.is_some())
                .map(|name| say!("brief.capability", name = name)),
            (!granted.is_empty())
                .then(|| say!("brief.granted", acts = Phrase::list(granted.iter().map(|act| act.label())))),
        ];
        let notes =
            notes.filter(|made| !made.what.note.is_empty()).map(|made| say!("brief.note", note = &made.what.note));
        let context: Vec<String> =
            contract.context.iter().cloned().chain(about.into_iter().flatten().chain(notes).map(words)).collect();
        parts.extend([format!("## {}", words(say!("section.request"))), quoted(&contract.goal)]);
        if !context.is_empty() {
            parts.extend([format!("## {}", words(say!("brief.context"))), quoted(&context.join("\n"))]);
        }
        let route = self.config.registry.routes.iter().find(|route| Some(&route.id) == contract.route.as_ref());
        let template = route.filter(|route| route.output.is_none() || contract.expected_output.is_some());
        let builds = *kind != StepKind::Archive && (*kind == StepKind::Build || is_last);
        let template = template.and_then(|route| route.template.as_ref()).filter(|_| builds);
        if let Some(path) = template.and_then(|name| self.workspace.find(name).inside()) {
            parts.extend([
                format!("## {}", words(say!("brief.method"))),
                self.workspace.text(Path::new(&path))?.trim().replace("{goal}", &contract.title()),
            ]);
        }
        Ok(parts)
    }

    /// What is added to a request to send it back: just what failed, and no new condition.
    fn narrowing(&self, task: &Task, earlier: &Attempt, why: &Why) -> Result<String> {
        let words = |phrase: Phrase| phrase.text(task.contract.lang());
        let said = |ids: &[_]| -> Result<Vec<String>> {
            let text = |from: &Attempt| {
                let body = Header::parse(self.detail(from)?.bundle.text(Role::Response).unwrap_or_default()).answer();
                Ok(format!(
                    "{} ({}):\n{}",
                    from.agent().map_or("", |agent| agent),
                    self.outputs(from).join(", "),
                    shorten(&body, LONGEST_QUOTE)
                ))
            };
            ids.iter().filter_map(|id| task.get(id)).map(text).collect()
        };
        let (heading, closing) = (say!("rework.heading", id = &earlier.id), say!("rework.narrow"));
        let (heading, lines, closing) = match why {
            Why::Answered(id) => {
                (say!("rework.answer", id = &earlier.id), said(std::slice::from_ref(id))?, say!("rework.go_on"))
            }
            Why::Reviewed(ids) => (heading, said(ids)?, closing),
            Why::Returned(id) => {
                let made = task.get(id).and_then(|record| record.on_result.applied().or(record.on_stop.applied()));
                (heading, made.map(|made| made.what.note.clone()).into_iter().collect(), closing)
            }
            Why::Failed | Why::Due => {
                let evidence = self.evidence(&self.detail(earlier)?);
                let mismatches =
                    crate::hub::shortfalls(earlier).into_iter().filter(|reason| *reason != Reason::Unsupported);
                let faults: Vec<Phrase> = mismatches
                    .map(|reason| reason.phrase())
                    .chain(self.archive_fixes(earlier, task.contract.lang()))
                    .chain(evidence.iter().flat_map(|evidence| evidence.fixes()))
                    .collect();
                (
                    heading,
                    if faults.is_empty() {
                        vec![words(say!("reason.own_rework"))]
                    } else {
                        faults.into_iter().map(words).collect()
                    },
                    closing,
                )
            }
        };
        let before =
            earlier.response.iter().map(|filed| filed.path().display().to_string()).chain(self.outputs(earlier));
        let before = before.collect::<BTreeSet<_>>().into_iter().collect::<Vec<_>>().join("`, `");
        Ok(format!(
            "\n## {}\n\n{}\n\n{}\n\n{}\n",
            words(heading),
            quoted(&lines.join("\n")),
            words(say!("rework.earlier", path = before)),
            words(closing)
        ))
    }
}
