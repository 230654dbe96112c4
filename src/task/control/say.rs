//! Sending a message to an attempt that is running.

use super::require_own_lane;
use crate::base::error::{Error, Result};
use crate::base::id::RequestId;
use crate::base::phrase::{Lang, Phrase, say};
use crate::base::vocabulary::State;
use crate::document::guard::Guard;
use crate::queue::attempt::Attempt;
use crate::queue::context::{Context, require_person};
use crate::queue::messages::{Mailbox, with_messages};
use crate::queue::records::read_request_text;
use crate::queue::registrar::Registrar;
use crate::run::runners;
use crate::task::intake::amend::new_guards_in_note;
use crate::task::intake::guards::guards_in_text;
use crate::task::lookup::load_task_of;

const MAX_MESSAGE_BYTES: usize = 64 << 10;

/// Keeps the message with the attempt, and returns whether its agent will get it in this run.
pub fn send_message(ctx: &Context, attempt: &Attempt, text: &str) -> Result<bool> {
    let attempt = check_message(ctx, attempt, text)?;
    if !attempt.has_state(State::Running) {
        return Err(Error::refused(say!("live.not_running", id = &attempt.id)));
    }
    let is_open = Mailbox::of(&ctx.workspace, &attempt.id).post(text.trim(), &ctx.user)?;
    Ok(is_open && runners::takes_messages(&ctx.config, &attempt))
}

/// Queues the attempt's next revision with the message as its note. It starts when this one ends.
pub fn send_as_next_revision(ctx: &Context, attempt: &Attempt, text: &str) -> Result<RequestId> {
    let lane = require_own_lane(attempt)?;
    let registrar = Registrar::open(&ctx.workspace, lane, &attempt.goal)?;
    let attempt = check_message(ctx, attempt, text)?;
    if let Some(latest) = &attempt.superseded_by {
        let cause = say!("error.superseded", id = &attempt.id, latest = latest);
        return Err(Error::refused(cause));
    }
    if !attempt.is_queued_or_in_progress() {
        return Err(Error::refused(say!("live.not_running", id = &attempt.id)));
    }
    let request = read_request_text(ctx, &attempt)?;
    let lang = Lang::detect(attempt.title());
    let request = with_messages(&request, &[text.trim().to_owned()], lang);
    Ok(registrar
        .register_next_revision(&attempt, &request)?
        .request_id)
}

/// Refuses a message that must not be sent, and otherwise returns the attempt as it now stands.
fn check_message(ctx: &Context, attempt: &Attempt, text: &str) -> Result<Attempt> {
    require_person()?;
    require_own_lane(attempt)?;
    if text.trim().is_empty() || text.len() > MAX_MESSAGE_BYTES {
        let most = MAX_MESSAGE_BYTES >> 10;
        return Err(Error::invalid(say!("live.bad_message", most = most)));
    }
    if attempt.is_hub_record() || attempt.action().is_some() {
        return Err(Error::refused(say!("live.not_running", id = &attempt.id)));
    }
    let guards = match load_task_of(ctx, attempt)? {
        Some(task) => new_guards_in_note(ctx, &task, text),
        None => guards_in_text(ctx, text, attempt.agent()),
    };
    if !guards.is_empty() {
        let why = Phrase::list(guards.iter().map(Guard::phrase));
        return Err(Error::refused(say!("live.guarded", why = why)));
    }
    Ok(ctx.queue().get(attempt)?.attempt)
}
