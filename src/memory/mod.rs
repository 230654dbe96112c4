//! What the team knows: the journal, the facts, and pages of skills and knowledge. All of it is files
//! that people edit too, and there is no index to go out of date.

pub mod facts;
mod file;
pub mod journal;
mod members;
pub mod pack;
pub mod pages;
pub mod rank;

use crate::model::text::to_nfc;

/// What may be seen. What belongs to a project is seen only by the operator and by that project's work.
#[derive(Clone, Debug)]
pub enum MemoryAccess {
    Everything,
    /// What belongs to no project, and what belongs to the one that goes by these names.
    Project(Vec<String>),
}

impl MemoryAccess {
    pub fn can_see(&self, owner: Option<&str>) -> bool {
        match (self, owner) {
            (Self::Everything, _) | (_, None) => true,
            (Self::Project(names), Some(owner)) => names.iter().any(|name| name.eq_ignore_ascii_case(&to_nfc(owner))),
        }
    }
}
