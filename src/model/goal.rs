//! `goals/<goal>.json`: which request is the latest revision of a goal.

use serde::Serialize;

use super::error::Flaw;
use super::id::{GoalId, RequestId};
use super::json::Object;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Goal {
    pub goal_id: GoalId,
    pub request_id: Option<RequestId>,
    pub revision: Option<u32>,
    /// Sophie's registrar wrote it, and so the request that it names is whole.
    #[serde(skip)]
    pub sophies: bool,
}

impl Goal {
    pub fn read(text: &str, stem: &GoalId) -> Result<Self, Flaw> {
        let object = Object::read(text)?;
        let latest = object.text(&["request_id", "latest_request_id", "active_request_id", "current_request_id"]);
        let request_id = latest.map(RequestId::new).transpose()?;
        let spelt = || request_id.as_ref()?.split().1;
        Ok(Self {
            goal_id: stem.clone(),
            revision: object.number(&["revision", "latest_revision", "current_revision"]).or_else(spelt),
            request_id,
            sophies: object.is_sophies(),
        })
    }
}
