//! `sophie route`: says who would take a request, and why. It changes nothing.

use serde::Serialize;

use crate::base::error::Result;
use crate::base::id::{AgentName, RouteId};
use crate::base::phrase::{Lang, Phrase, say};
use crate::cli::output::{CliOutput, CommandOutcome};
use crate::document::contract::Contract;
use crate::document::guard::Guard;
use crate::queue::context::Context;
use crate::route::{Routing, RoutingCandidate, RoutingOutcome, RoutingTarget};
use crate::task::intake::{preview_routing, routing_choices};
use crate::task::model::reading::Reading;
use crate::task::submit::{Submission, preview_submission};

#[derive(clap::Args)]
pub struct RouteArgs {
    /// The request
    text: String,
    /// The agent, project or route to give it to
    #[arg(long, value_name = "NAME")]
    to: Option<String>,
}

pub fn run(ctx: &Context, args: RouteArgs, out: CliOutput) -> Result<CommandOutcome> {
    let mut routing = preview_routing(ctx, &args.text, args.to.as_deref())?;
    let mut reading = None;
    if ctx.config.settings.hub.runner.is_some() {
        let submission = Submission {
            contract: Contract {
                goal: args.text,
                ..Contract::default()
            },
            to: args.to,
            ..Submission::default()
        };
        let preview = preview_submission(ctx, &submission)?;
        routing = preview.routing(ctx);
        reading = preview.reading;
    }
    if out.json {
        out.print_json(&RouteJson::new(ctx, &routing, reading.as_ref(), out.lang))?;
    } else {
        let has_question = reading
            .as_ref()
            .is_some_and(|reading| reading.question.is_some());
        print_routing(&routing, has_question, out)?;
        for line in reading.iter().flat_map(Reading::phrases) {
            out.print_phrase(&line)?;
        }
    }
    Ok(CommandOutcome::Yes)
}

fn print_routing(routing: &Routing, has_question: bool, out: CliOutput) -> Result<()> {
    match &routing.target {
        Some(target) => print_target(target, &routing.guards, out)?,
        None if has_question => {}
        None => out.print_phrase(&say!("routing.ask"))?,
    }
    out.print_phrase(&routing.reason)?;
    for guard in &routing.guards {
        out.print_phrase(&guard.phrase())?;
    }

    if routing.target.is_none() || routing.candidates.len() > 1 {
        for candidate in &routing.candidates {
            let matched = candidate.matched.join(", ");
            let line = format!("  {:.2}  {}  {matched}", candidate.score, candidate.id);
            out.print_phrase(&Phrase::verbatim(line.trim_end()))?;
        }
    }
    Ok(())
}

fn print_target(target: &RoutingTarget, guards: &[Guard], out: CliOutput) -> Result<()> {
    let mut agents = target.name.to_string();
    for agent in &target.later_agents {
        agents += &format!(" → {agent}");
    }
    if guards.is_empty() {
        out.print_phrase(&say!("routing.goes", agents = agents))?;
    } else {
        out.print_phrase(&say!("routing.confirm", agents = agents))?;
    }

    if let Some(route) = &target.route {
        out.print_phrase(&say!("routing.route", route = route))?;
    }
    if let Some(capability) = &target.capability {
        out.print_phrase(&say!("routing.capability", capability = capability))?;
    }
    Ok(())
}

#[derive(Serialize)]
struct RouteJson<'a> {
    decision: RoutingOutcome,
    target: Option<&'a AgentName>,
    candidates: &'a [RoutingCandidate],
    /// The names that a person can choose from. It is set only when there is no target.
    choices: Option<Vec<String>>,
    why: String,
    route: Option<&'a RouteId>,
    /// The agents that follow the target.
    then: &'a [AgentName],
    capability: Option<&'a str>,
    guards: &'a [Guard],
    /// What the hub's model proposed, if it did.
    reading: Option<&'a Reading>,
}

impl<'a> RouteJson<'a> {
    fn new(ctx: &Context, routing: &'a Routing, reading: Option<&'a Reading>, lang: Lang) -> Self {
        let target = routing.target.as_ref();
        let choices = if target.is_none() {
            let ids = routing
                .candidates
                .iter()
                .map(|candidate| candidate.id.clone());
            Some(routing_choices(ctx, ids))
        } else {
            None
        };
        Self {
            decision: routing.outcome(),
            target: target.map(|target| &target.name),
            candidates: &routing.candidates,
            choices,
            why: routing.reason.text(lang),
            route: target.and_then(|target| target.route.as_ref()),
            then: target.map_or(&[], |target| &target.later_agents),
            capability: target.and_then(|target| target.capability.as_deref()),
            guards: &routing.guards,
            reading,
        }
    }
}
