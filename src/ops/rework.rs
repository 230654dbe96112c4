//! The next revision that a decision asks for.

use std::io::Write;

use super::Ops;
use crate::dispatch::{runner, tool};
use crate::model::attempt::Attempt;
use crate::model::decision::{Decision, Verb};
use crate::model::error::{At, Error, Result};
use crate::model::header::{Header, Key};
use crate::model::id::{LaneName, RequestId};
use crate::model::json::Object;
use crate::model::phrase::{Lang, Phrase, say};
use crate::model::settings::{CommandLine, Lane};
use crate::model::state::Cause;
use crate::model::text::quoted;
use crate::model::ticket::Part;
use crate::store::registrar::Desk;

impl Ops {
    /// Registers it, through the lane's own registrar if it has one. That one may not say the id.
    pub(super) fn next_revision(&self, attempt: &Attempt, decision: &Decision) -> Result<Option<RequestId>> {
        let instructs = !decision.is_yes() && attempt.is_instructed_by(decision);
        // A note that asks for a guarded act needs a yes first. The hub asks for that, and then passes it on.
        let task = attempt.own_task().filter(|_| instructs).map(|id| self.task(id)).transpose()?;
        if task.is_some_and(|task| !self.new_guards(&task, &decision.note).is_empty()) {
            return Ok(None);
        }
        // Findings that are only advice reach the worker if the person passes them on, not otherwise.
        let binding = attempt.cause() == Some(Cause::Unsupported);
        let evidence = binding.then(|| self.detail(attempt)).transpose()?.and_then(|detail| self.evidence(&detail));
        let text = with_note(
            &self.request_text(attempt)?,
            attempt,
            decision,
            &evidence.map(|evidence| evidence.fixes()).unwrap_or_default(),
        );
        let text = if decision.is_yes() { with_grants(&text, attempt) } else { text };
        let lane = attempt.lane.clone().unwrap_or_else(LaneName::main);
        let desk = Desk::open(&self.workspace, &lane, &attempt.goal)?;
        let Some((settings, registrar)) = self.lane(attempt).and_then(|lane| Some((lane, lane.register.as_ref()?)))
        else {
            return match self.reread(attempt)?.attempt.superseded_by {
                Some(latest) => Err(Error::refused(say!("error.superseded", id = &attempt.id, latest = latest))),
                None => Ok(Some(desk.revise(attempt, &text)?.request_id)),
            };
        };
        let (_, text) = desk.draft(attempt, &text)?;
        // The lane's registrar may well be `sophie register`, which takes the same lock.
        drop(desk);
        let printed = self.call_registrar(settings, registrar, attempt, &lane, &text)?;
        let said = [printed.as_str(), printed.lines().last().unwrap_or_default()]
            .into_iter()
            .find_map(|text| Object::read(text).ok());
        match said.as_ref().and_then(|object| RequestId::new(object.text(&["request_id"])?).ok()) {
            Some(id) if id == attempt.id => {
                Err(Error::invalid(say!("tool.reused", program = &registrar.program, id = id)))
            }
            Some(id) => Ok(Some(id)),
            None => Ok(self.reread(attempt)?.attempt.superseded_by),
        }
    }

    /// Another dispatcher may have taken the request away. The title is then all that is left of it.
    pub(super) fn request_text(&self, attempt: &Attempt) -> Result<String> {
        attempt
            .request
            .as_ref()
            .map_or_else(|| Ok(format!("# {}\n", attempt.title())), |filed| self.workspace.text(&filed.path()))
    }

    fn call_registrar(
        &self,
        settings: &Lane,
        registrar: &CommandLine,
        attempt: &Attempt,
        lane: &LaneName,
        text: &str,
    ) -> Result<String> {
        let mut file = tempfile::Builder::new().suffix("-request.md").tempfile().at(&std::env::temp_dir())?;
        file.write_all(text.as_bytes()).at(file.path())?;
        let fill = |arg: &String| match arg.as_str() {
            "{goal}" => attempt.goal.to_string(),
            "{body}" => file.path().to_string_lossy().into_owned(),
            _ => arg.clone(),
        };
        let line = CommandLine { program: registrar.program.clone(), args: registrar.args.iter().map(fill).collect() };
        let mut command = runner::in_workspace(&self.workspace, &line);
        command.env("SOPHIE_LANE", &**lane).env("SOPHIE_GOAL_ID", &*attempt.goal).env("SOPHIE_REQUEST", file.path());
        tool::call(command, text, settings.timeout()).map_err(Error::invalid)
    }
}

/// The request as it was, and after it what the person said. That is quoted, so that no line of it
/// can be taken for a header.
fn with_note(request: &str, attempt: &Attempt, decision: &Decision, fixes: &[Phrase]) -> String {
    if !attempt.is_instructed_by(decision) {
        return request.to_owned();
    }
    let lang = Lang::of(&format!("{} {}", attempt.title(), decision.note));
    let words = |phrase: Phrase| phrase.text(lang);
    let (heading, closing) = match decision.decision {
        Verb::Answer => (say!("rework.answer", id = &attempt.id), say!("rework.go_on")),
        Verb::Approve => (say!("rework.allowed", id = &attempt.id), say!("rework.go_on")),
        _ => (say!("rework.heading", id = &attempt.id), say!("rework.narrow")),
    };
    let mut parts = vec![request.trim_end().to_owned(), format!("## {}", words(heading)), quoted(&decision.note)];
    let unsaid =
        fixes.iter().filter(|fix| [Lang::En, Lang::Ko].iter().all(|lang| !decision.note.contains(&fix.text(*lang))));
    let unsaid: Vec<String> = unsaid.map(|fix| fix.text(lang)).collect();
    if !unsaid.is_empty() {
        parts.extend([words(say!("rework.failed_claims")), quoted(&unsaid.join("\n"))]);
    }
    if let Some(response) = &attempt.response {
        if !response.doc.questions.is_empty() {
            parts.extend([words(say!("rework.remains")), quoted(&response.doc.questions.join("\n"))]);
        }
        parts.push(words(say!("rework.earlier", path = response.path().display())));
    }
    parts.push(words(closing));
    parts.join("\n\n") + "\n"
}

/// A yes to a step's stop allows what it stopped for.
fn with_grants(request: &str, attempt: &Attempt) -> String {
    let Some(mut ticket) = attempt.ticket().cloned() else { return request.to_owned() };
    if let Part::Step(assignment) = &mut ticket.part {
        assignment
            .granted
            .extend(attempt.findings().iter().flat_map(|found| &found.stops).filter_map(|stop| stop.condition.act()));
    }
    Header::parse(request).with(&[(Key::Ticket, Some(serde_json::json!(ticket).to_string()))])
}
