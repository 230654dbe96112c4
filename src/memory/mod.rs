//! What the team knows: the journal, the facts, and pages of skills and knowledge. All of it is files
//! that people edit too, and there is no index to go out of date.

pub mod access;
pub mod browse;
mod corpus;
pub mod facts;
pub mod journal;
pub mod lessons;
pub mod pack;
mod pages;
pub mod rank;
mod scope;
pub mod search;
mod shared_file;

use crate::base::text::to_nfc;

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
            (Self::Project(names), Some(owner)) => names
                .iter()
                .any(|name| name.eq_ignore_ascii_case(&to_nfc(owner))),
        }
    }
}
