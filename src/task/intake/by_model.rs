//! Taking a task in with the reading of the hub's model.
//!
//! The model's terms fill what the person left open, and are then planned as any contract is. The
//! rules plan the task too, and every guard and approval that they ask for stays.

use super::{IntakeDraft, IntakeOptions, plan_intake};
use crate::base::error::{Error, Result};
use crate::base::id::AgentName;
use crate::base::phrase::{Lang, Phrase, say};
use crate::base::text::truncate_chars;
use crate::base::vocabulary::Risk;
use crate::document::contract::{Contract, RouteType};
use crate::document::guard::{Guard, GuardedAct};
use crate::document::plan::parse_plan;
use crate::document::ticket::Intake;
use crate::queue::context::Context;
use crate::task::model::reading::{ModelAnswer, Reading};
use crate::task::request::remove_repeats;

const MAX_QUOTE_CHARS: usize = 60;

/// Returns the intake of a task that waits for the model. `by_rules` has shown that it is valid,
/// and has any target that the submitter named.
pub fn await_reading(
    mut contract: Contract,
    by_rules: IntakeDraft,
    is_target_named: bool,
    runner: &str,
) -> IntakeDraft {
    if is_target_named {
        contract.assigned_profile = by_rules.contract.assigned_profile;
        contract.route = by_rules.contract.route;
    }
    let intake = Intake {
        why: in_both_languages(&say!("model.waiting", runner = runner)),
        awaits_reading: true,
        choices: None,
        steps: Vec::new(),
        stops: Vec::new(),
        ..by_rules.intake
    };
    IntakeDraft { contract, intake }
}

/// If the model gave no reading, or one that is not valid, the rules' plan stands and says so.
pub fn plan_with_answer(
    ctx: &Context,
    contract: Contract,
    answer: &ModelAnswer,
) -> Result<IntakeDraft> {
    let mut by_rules = plan_intake(ctx, contract.clone(), IntakeOptions::default())?;
    let cause = match answer {
        Err(cause) => cause.clone(),
        Ok(reading) => match plan_with_reading(ctx, contract, reading, &by_rules) {
            Ok(draft) => return Ok(draft),
            Err(error) => {
                // A risk that the model saw counts, whatever else was wrong with its reading.
                keep_guards(&mut by_rules, act_guards(reading));
                error.cause
            }
        },
    };
    by_rules.intake.why = [Lang::En, Lang::Ko].map(|lang| {
        let why = by_rules.intake.routing_reason(lang);
        say!("model.fell_back", why = why, cause = cause.clone()).text(lang)
    });
    Ok(by_rules)
}

fn plan_with_reading(
    ctx: &Context,
    mut contract: Contract,
    reading: &Reading,
    by_rules: &IntakeDraft,
) -> Result<IntakeDraft> {
    let is_target_open = contract.assigned_profile.is_none()
        && contract.route.is_none()
        && contract.steps.is_empty()
        && !ctx.config.router().names_its_target(&contract.goal);
    fill_terms(&mut contract, reading);
    contract.approval_required |= by_rules.contract.approval_required;
    if is_target_open {
        fill_plan(&mut contract, reading)?;
    }

    let runner = ctx
        .config
        .settings
        .hub
        .runner
        .as_deref()
        .unwrap_or_default();
    let why = say!("model.read", runner = runner, why = &reading.why);
    let has_plan = is_target_open && !contract.steps.is_empty();
    let mut options = IntakeOptions::default();
    if is_target_open && !has_plan {
        options.to = reading.to.as_deref();
        options.is_for_nobody = reading.to.is_none();
    }
    let mut draft = plan_intake(ctx, contract, options)?;
    if is_target_open {
        draft.intake.why = in_both_languages(&why);
    }
    draft.intake.question.clone_from(&reading.question);
    keep_guards(&mut draft, by_rules.intake.guards.clone());
    keep_guards(&mut draft, act_guards(reading));
    Ok(draft)
}

/// What a person has set stays, and a list is only added to.
fn fill_terms(contract: &mut Contract, reading: &Reading) {
    contract.target_audience = contract.target_audience.take().or(reading.audience.clone());
    contract.expected_output = contract.expected_output.take().or(reading.output.clone());
    contract.due_date = contract.due_date.or(reading.due_date);
    contract.approval_required |= reading.approval_required;
    contract.confidential |= reading.confidential;
    add_to_defaults(contract, &reading.forbidden, &reading.done_when);
}

/// Adds terms that an agent or a model proposes. A list of the contract's own would take the place
/// of the default one, so each starts with that.
pub fn add_to_defaults(contract: &mut Contract, forbidden: &[String], done_when: &[String]) {
    let lang = contract.lang();
    let default_check = super::defaults::default_verification(contract).text(lang);
    let lists = [
        (
            &mut contract.authority.forbidden,
            say!("brief.forbidden").text(lang),
            forbidden,
        ),
        (&mut contract.verification, default_check, done_when),
    ];
    for (list, default, added) in lists {
        if list.is_empty() && !added.is_empty() {
            list.push(default);
        }
        list.extend_from_slice(added);
        remove_repeats(list);
    }
}

fn fill_plan(contract: &mut Contract, reading: &Reading) -> Result<()> {
    if reading.steps.len() > 1 {
        let plan = serde_json::json!({ "steps": reading.steps }).to_string();
        contract.steps = parse_plan(&plan).map_err(|error| Error::invalid(error.cause))?;
    } else if !reading.reviewers.is_empty() && contract.reviewers.is_empty() {
        for name in &reading.reviewers {
            contract
                .reviewers
                .push(AgentName::new(name).map_err(Error::invalid)?);
        }
        contract.route_type = Some(RouteType::ParallelReview);
    }
    Ok(())
}

fn act_guards(reading: &Reading) -> Vec<Guard> {
    let acts = reading.acts.iter();
    acts.map(|found| Guard::Act {
        act: found.act,
        words: truncate_chars(&found.words, MAX_QUOTE_CHARS),
    })
    .collect()
}

/// Adds guards that the draft's own words need not raise, so that a later intake keeps them.
pub fn keep_guards(draft: &mut IntakeDraft, guards: Vec<Guard>) {
    for guard in guards {
        if guard.guarded_act() == Some(GuardedAct::Send) {
            draft.contract.approval_required = true;
        }
        if !draft.intake.guards.iter().any(|known| known.covers(&guard)) {
            draft.contract.risk_level = Some(Risk::High);
            draft.intake.guards.push(guard.clone());
            draft.intake.kept_guards.push(guard);
        }
    }
}

fn in_both_languages(phrase: &Phrase) -> [String; 2] {
    [Lang::En, Lang::Ko].map(|lang| phrase.text(lang))
}
