//! What a contract or a plan may set when an agent hands it in, as over MCP. The limits are those of
//! the hub's model: it may say what is wanted and add caution, and nothing else.

use std::mem;

use crate::base::error::{Error, Result};
use crate::base::phrase::say;
use crate::document::contract::{Contract, RouteType};
use crate::document::plan::{Step, StepRunCondition};
use crate::task::intake::add_to_defaults;
use crate::workspace::Workspace;

/// Refuses the first key that is not an agent's to set.
pub fn limit_agents_terms(workspace: &Workspace, contract: &mut Contract) -> Result<()> {
    let is_outside = |path: &String| workspace.resolve(path).into_inside_path().is_none();
    let any_step = |test: fn(&Step) -> bool| contract.steps.iter().any(test);
    let authority = &contract.authority;
    let keys = [
        ("action", contract.action.is_some()),
        ("runner", contract.runner.is_some()),
        (
            "evidence",
            contract.evidence.is_some() || any_step(|step| step.evidence.is_some()),
        ),
        (
            "route_type",
            contract.route_type == Some(RouteType::ApprovalOnly),
        ),
        ("then", contract.then.is_some()),
        (
            "when",
            any_step(|step| step.when != StepRunCondition::Always),
        ),
        (
            "input_paths",
            contract.all_input_paths(&contract.steps).any(is_outside),
        ),
        (
            "omw_expected_paths",
            !contract.omw_expected_paths.is_empty(),
        ),
        ("stop_conditions", !contract.stop_conditions.is_empty()),
        (
            "authority",
            !authority.automatic_allowed.is_empty() || !authority.approval_required.is_empty(),
        ),
    ];
    if let Some((key, _)) = keys.into_iter().find(|(_, is_set)| *is_set) {
        return Err(Error::refused(say!("error.agents_terms", key = key)));
    }
    let forbidden = mem::take(&mut contract.authority.forbidden);
    let done_when = mem::take(&mut contract.verification);
    add_to_defaults(contract, &forbidden, &done_when);
    Ok(())
}
