//! `goals/<goal>.json`: which request is the latest revision of a goal.

use serde::Serialize;

use crate::base::error::ParseError;
use crate::base::id::{GoalId, RequestId};
use crate::base::json::JsonObject;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct GoalFile {
    pub goal_id: GoalId,
    pub request_id: Option<RequestId>,
    pub revision: Option<u32>,
    /// Sophie's registrar wrote it, and so the request that it names is whole.
    #[serde(skip)]
    pub sophies: bool,
}

impl GoalFile {
    pub fn parse(text: &str, stem: &GoalId) -> Result<Self, ParseError> {
        let object = JsonObject::parse(text)?;
        let latest = object.text(&[
            "request_id",
            "latest_request_id",
            "active_request_id",
            "current_request_id",
        ]);
        let request_id = latest.map(RequestId::new).transpose()?;
        let spelt = || request_id.as_ref()?.goal_and_revision().1;
        Ok(Self {
            goal_id: stem.clone(),
            revision: object
                .number(&["revision", "latest_revision", "current_revision"])
                .or_else(spelt),
            request_id,
            sophies: object.is_written_by_sophie(),
        })
    }
}
