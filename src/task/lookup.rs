//! Finding what an attempt or a contract refers to by id.

use crate::base::error::Result;
use crate::config::registry::{Registry, Route};
use crate::document::contract::Contract;
use crate::queue::attempt::Attempt;
use crate::queue::context::Context;
use crate::queue::task::Task;

/// Reads the task that `attempt` is part of. Returns `None` if it is not part of one.
pub fn load_task_of(ctx: &Context, attempt: &Attempt) -> Result<Option<Task>> {
    match attempt.hub_task() {
        Some(id) => Ok(Some(ctx.queue().require_task(id)?)),
        None => Ok(None),
    }
}

/// Returns the route whose id is spelled exactly as the contract has it.
pub(super) fn contract_route<'a>(registry: &'a Registry, contract: &Contract) -> Option<&'a Route> {
    let id = contract.route.as_ref()?;
    registry.routes.iter().find(|route| route.id == *id)
}
