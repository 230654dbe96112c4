//! The request of a step: what its agent is told. It says each thing once, in the language of the task.

use std::path::Path;

use super::earlier_step::render_handover;
use super::next::{StartReason, StepStart};
use super::packet::render_handoff_packet;
use super::reconcile::{attempt_output_paths, header_list_value, write_task_request};
use super::rework::render_rework_brief;
use crate::base::commit;
use crate::base::error::{Error, Result};
use crate::base::id::RequestId;
use crate::base::phrase::{Lang, Phrase, say};
use crate::base::text::to_blockquote;
use crate::base::vocabulary::Vocabulary;
use crate::config::templates;
use crate::document::guard::{GateStrictness, StopCondition};
use crate::document::handoff::HandoffField;
use crate::document::header::HeaderKey;
use crate::document::plan::{Step, StepKind};
use crate::document::ticket::TicketKind;
use crate::queue::attempt::Attempt;
use crate::queue::context::Context;
use crate::queue::task::{INTAKE, Task};

pub(super) fn write_step_request(ctx: &Context, task: &Task, start: &StepStart) -> Result<()> {
    let StepStart {
        name,
        revision,
        step,
        ticket,
        reason: why,
    } = start;
    let id = task
        .goal_id(name)
        .request_id(*revision)
        .map_err(Error::invalid)?;
    let mut header = vec![(
        HeaderKey::Agent,
        step.agent.as_ref().map(ToString::to_string),
    )];
    let text = match task.latest(name) {
        Some(earlier) if *why != StartReason::Due => {
            render_rework_brief(ctx, task, earlier, &id, why)?
        }
        _ => {
            let handed: Vec<&Attempt> = ticket
                .after
                .iter()
                .filter_map(|id| task.attempt(id))
                .collect();
            let named = task
                .contract
                .input_paths
                .iter()
                .chain(&step.brief.input_paths);
            let given: Vec<String> = named
                .filter(|name| ctx.workspace.resolve(name).into_inside_path().is_some())
                .cloned()
                .collect();
            let work = handed
                .iter()
                .filter(|from| from.assignment().is_some() && !from.is_review());
            let drafts = work.flat_map(|from| attempt_output_paths(ctx, from));
            header.push((
                HeaderKey::Inputs,
                header_list_value(given.iter().cloned().chain(drafts)),
            ));
            for from in &handed {
                write_handoff_packet(ctx, task, from, &id, step)?;
            }
            render_brief(ctx, task, start, &given, &handed)?
        }
    };
    write_task_request(ctx, task, (name, *revision), ticket, &text, header).map(drop)
}

/// Keeps the whole packet of an edge in the job's folder.
fn write_handoff_packet(
    ctx: &Context,
    task: &Task,
    from: &Attempt,
    to: &RequestId,
    step: &Step,
) -> Result<()> {
    let name = format!("{}--{}.yaml", task.short_id(&from.id), task.short_id(to));
    let path = ctx
        .workspace
        .prepare_own_file(ctx.workspace.job_dir(&task.id).join("handoffs").join(name))?;
    commit::replace_file(
        &path,
        render_handoff_packet(ctx, task, from, step.agent.as_ref())?,
    )
}

/// `given` are the inputs that the operator named, and `handed` the earlier steps that this one builds on.
fn render_brief(
    ctx: &Context,
    task: &Task,
    start: &StepStart,
    given: &[String],
    handed: &[&Attempt],
) -> Result<String> {
    let (contract, lang) = (&task.contract, task.contract.lang());
    let section = |title: Phrase, body: String| format!("## {}\n\n{body}", title.text(lang));
    let mut parts = vec![format!("# {}", contract.title())];
    if contract.goal.trim() != contract.title() {
        parts.push(section(
            say!("section.request"),
            to_blockquote(&contract.goal),
        ));
    }
    parts.push(section(
        say!("handoff.task"),
        render_step_terms(task, start, given),
    ));
    let context = step_context_lines(ctx, task, &start.step);
    if !context.is_empty() {
        parts.push(section(
            say!("brief.context"),
            to_blockquote(&context.join("\n")),
        ));
    }
    parts.extend(
        route_template_text(ctx, task, &start.step)?
            .map(|method| section(say!("brief.method"), method)),
    );
    for from in handed {
        parts.push(render_handover(ctx, task, from)?);
    }
    let evidence = match &start.ticket.part {
        TicketKind::Step(assignment) => assignment.evidence,
        _ => GateStrictness::Off,
    };
    // Models copy an example as it stands, so it names a real input where there is one.
    let example = given.iter().find(|name| ctx.workspace.abs(name).is_file());
    parts.push(answer_instructions(
        start.step.kind,
        evidence,
        example,
        lang,
    ));
    Ok(parts.join("\n\n"))
}

/// What else the contract and the operator have said that bears on the step.
fn step_context_lines(ctx: &Context, task: &Task, step: &Step) -> Vec<String> {
    let (contract, lang) = (&task.contract, task.contract.lang());
    let mut about = Vec::new();
    if step.kind == StepKind::Review {
        let reviewed = task
            .intake
            .steps
            .iter()
            .filter(|other| Some(&other.id) == step.reviews.as_ref());
        let asked = reviewed.flat_map(|other| [&other.brief.output, &other.brief.done_when]);
        let owed = asked
            .chain([&contract.expected_output])
            .flatten()
            .chain(&contract.verification);
        let owed: Vec<&str> = owed
            .map(|text| templates::translate_default_text(text, lang))
            .collect();
        if !owed.is_empty() {
            about.push(say!("brief.owed", what = owed.join("; ")));
        }
    }
    let own_stops = contract
        .stop_conditions
        .iter()
        .filter(|text| StopCondition::named(text).is_none());
    let own_stops: Vec<&str> = own_stops.map(String::as_str).collect();
    if !own_stops.is_empty() {
        about.push(say!("brief.stop_if", what = own_stops.join("; ")));
    }
    about.extend(
        contract
            .target_audience
            .as_ref()
            .map(|who| say!("brief.audience", who = who)),
    );
    about.extend(contract.due_date.map(|date| say!("brief.due", date = date)));
    if let Some(project) = step
        .agent
        .as_ref()
        .and_then(|name| ctx.config.roster.project(name))
    {
        about.push(say!(
            "brief.project",
            id = &project.id,
            about = project.description.as_deref().unwrap_or("–"),
            entry = project.entrypoint.as_deref().unwrap_or("–")
        ));
        about.extend(
            contract
                .capability
                .as_ref()
                .map(|name| say!("brief.capability", name = name)),
        );
    }
    let granted = task.granted_acts();
    if !granted.is_empty() {
        about.push(say!(
            "brief.granted",
            acts = Phrase::list(granted.iter().map(|act| act.label()))
        ));
    }
    let decided = task
        .attempts()
        .filter(|attempt| attempt.goal != task.goal_id(INTAKE) || attempt.superseded_by.is_none());
    let notes = decided
        .flat_map(Attempt::instructing_decisions)
        .map(|made| &made.decision.note);
    about.extend(
        notes
            .filter(|note| !note.is_empty())
            .map(|note| say!("brief.note", note = note)),
    );
    contract
        .context
        .iter()
        .cloned()
        .chain(about.iter().map(|phrase| phrase.text(lang)))
        .collect()
}

/// The route's template, for a step that makes what the route is for.
fn route_template_text(ctx: &Context, task: &Task, step: &Step) -> Result<Option<String>> {
    let contract = &task.contract;
    let builds = step.kind == StepKind::Build
        || (step.kind != StepKind::Archive && is_final_step(task, step));
    if !builds {
        return Ok(None);
    }
    let route = ctx
        .config
        .registry
        .routes
        .iter()
        .find(|route| Some(&route.id) == contract.route.as_ref());
    let route = route.filter(|route| route.output.is_none() || contract.expected_output.is_some());
    let Some(path) = route.and_then(|route| {
        ctx.workspace
            .resolve(route.template.as_ref()?)
            .into_inside_path()
    }) else {
        return Ok(None);
    };
    let text = ctx.workspace.read_text(Path::new(&path))?;
    let template = templates::translate_default_text(&text, contract.lang()).trim();
    // The brief opens with the goal, so a first line that only names it again is left out.
    let openings =
        [Lang::En, Lang::Ko].map(|lang| format!("{}: {{goal}}\n", say!("brief.goal").text(lang)));
    let method = openings
        .iter()
        .find_map(|opening| template.strip_prefix(opening))
        .unwrap_or(template);
    Ok(Some(method.trim().replace("{goal}", &contract.title())))
}

fn is_final_step(task: &Task, step: &Step) -> bool {
    task.final_steps().iter().any(|last| last.id == step.id)
}

/// The step's five fields, as a list. One that is empty, or is only the request again, is left out.
fn render_step_terms(task: &Task, start: &StepStart, given: &[String]) -> String {
    let (contract, lang, brief) = (&task.contract, task.contract.lang(), &start.step.brief);
    let words = |phrase: Phrase| phrase.text(lang);
    let takes_questions = start.name.ends_with("-ask");
    let (purpose, done_when) = match start.step.kind {
        StepKind::Review => (words(say!("brief.review")), words(say!("brief.reviewed"))),
        StepKind::Archive => (
            words(say!(
                "brief.archive",
                folder = contract.omw_expected_paths.join(", ")
            )),
            words(say!("brief.archived")),
        ),
        StepKind::Ask if takes_questions => (words(say!("brief.ask")), words(say!("brief.asked"))),
        StepKind::Build | StepKind::Ask => (String::new(), contract.verification.join("; ")),
    };
    let planned = |text: &Option<String>, default: String| match text {
        Some(text) if !takes_questions => text.clone(),
        _ => default,
    };
    let inputs: Vec<&str> = brief
        .input
        .iter()
        .chain(given)
        .chain(&contract.input_urls)
        .map(String::as_str)
        .collect();
    let mut output = brief.output.as_ref();
    if is_final_step(task, &start.step) {
        output = output.or(contract.expected_output.as_ref());
    }
    let done_when = planned(&brief.done_when, done_when);
    let done_when: Vec<&str> = output
        .into_iter()
        .chain([&done_when])
        .map(|text| templates::translate_default_text(text, lang))
        .collect();
    let rows = [
        (HandoffField::Purpose, planned(&brief.purpose, purpose)),
        (HandoffField::Input, inputs.join(", ")),
        (
            HandoffField::Scope,
            planned(
                &brief.scope,
                contract.authority.automatic_allowed.join("; "),
            ),
        ),
        (
            HandoffField::Forbidden,
            forbidden_acts(task, &start.step).join("; "),
        ),
        (HandoffField::DoneWhen, done_when.join("; ")),
    ];
    let filled = rows
        .into_iter()
        .filter(|(_, text)| !text.is_empty() && *text != contract.title());
    let rows = filled
        .map(|(field, text)| format!("- {}: {}", words(field.label()), text.replace('\n', " ")));
    rows.collect::<Vec<_>>().join("\n")
}

fn forbidden_acts(task: &Task, step: &Step) -> Vec<String> {
    let (authority, lang) = (&task.contract.authority, task.contract.lang());
    let granted: Vec<String> = task
        .granted_acts()
        .iter()
        .map(|act| act.label().text(lang))
        .collect();
    let unapproved: Vec<&str> = authority
        .approval_required
        .iter()
        .filter(|act| !granted.contains(act))
        .map(String::as_str)
        .collect();
    let mut all: Vec<String> = step
        .brief
        .forbidden
        .iter()
        .chain(&authority.forbidden)
        .cloned()
        .collect();
    if !unapproved.is_empty() {
        all.push(say!("brief.without_approval", acts = unapproved.join(" / ")).text(lang));
    }
    all
}

/// How to cite, calculate and assume, and the form of the answer. `example` is the path that the citation shows.
fn answer_instructions(
    kind: StepKind,
    evidence: GateStrictness,
    example: Option<&String>,
    lang: Lang,
) -> String {
    let [sources, page, plain, review] = match lang {
        Lang::En => [
            include_str!("../../assets/brief/en/sources.md"),
            include_str!("../../assets/brief/en/page.md"),
            include_str!("../../assets/brief/en/plain.md"),
            include_str!("../../assets/brief/en/review.md"),
        ],
        Lang::Ko => [
            include_str!("../../assets/brief/ko/sources.md"),
            include_str!("../../assets/brief/ko/page.md"),
            include_str!("../../assets/brief/ko/plain.md"),
            include_str!("../../assets/brief/ko/review.md"),
        ],
    };
    let text = match (kind, evidence) {
        (StepKind::Review, _) => review.to_owned(),
        (StepKind::Archive, _) => plain.to_owned(),
        (StepKind::Build, GateStrictness::Strict) => format!("{sources}\n{page}"),
        (StepKind::Build | StepKind::Ask, _) => format!("{sources}\n{plain}"),
    };
    let example = example
        .cloned()
        .unwrap_or_else(|| say!("brief.any_source").text(lang));
    // A runner that has its own way of taking files puts another sentence in the place of this one.
    text.replace("{files}", &say!("brief.files").text(lang))
        .replace("{source}", &example)
}
