//! `goals/<goal>.json`: which request is the latest revision of a goal.

use serde::Serialize;

use crate::base::error::ParseError;
use crate::base::id::{GoalId, RequestId};
use crate::base::json::JsonObject;

const REQUEST_ID_KEYS: [&str; 4] = [
    "request_id",
    "latest_request_id",
    "active_request_id",
    "current_request_id",
];
const REVISION_KEYS: [&str; 3] = ["revision", "latest_revision", "current_revision"];

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct GoalFile {
    pub goal_id: GoalId,
    pub request_id: Option<RequestId>,
    pub revision: Option<u32>,
    /// Whether Sophie's registrar wrote the file. If so, the request that it names is whole.
    #[serde(skip)]
    pub is_written_by_sophie: bool,
}

impl GoalFile {
    /// Reads Sophie's own format and those of other registrars. `goal` is the id in the file's
    /// name.
    pub fn parse(text: &str, goal: &GoalId) -> Result<Self, ParseError> {
        let object = JsonObject::parse(text)?;
        let request_id = match object.text(&REQUEST_ID_KEYS) {
            Some(id) => Some(RequestId::new(id)?),
            None => None,
        };
        let revision = object
            .number(&REVISION_KEYS)
            .or_else(|| request_id.as_ref()?.goal_and_revision().1);
        Ok(Self {
            goal_id: goal.clone(),
            request_id,
            revision,
            is_written_by_sophie: object.is_written_by_sophie(),
        })
    }
}
