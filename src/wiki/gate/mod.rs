//! The archive gate, which checks pages after they have been written to the wiki.
//!
//! [`check_pages`] reads the pages back, follows their links, and looks for them in the index. If
//! they lie in an OMW vault, the `omw` program checks them too.
//!
//! - `agent_step` finds the pages that an agent wrote during its step, and checks those.
//! - `omw` runs the program, and `omw_output` reads what it prints.
//! - [`record`] has the result, an [`ArchiveCheckRecord`], and the messages that describe it.

mod agent_step;
mod omw;
mod omw_output;
pub mod record;

use std::path::PathBuf;

use super::files::{WikiIndex, find_broken_links, is_unfinished_page};
use crate::base::digest::Digest;
use crate::base::phrase::Lang;
use crate::config::settings::wiki::WikiSettings;
use crate::workspace::Workspace;
use record::{ArchiveCheckRecord, ArchiveFinding};

pub use agent_step::check_archive_step;

/// Checks the pages. `lang` is the language of any error messages in the record.
pub fn check_pages(
    workspace: &Workspace,
    settings: &WikiSettings,
    pages: &[PathBuf],
    lang: Lang,
) -> ArchiveCheckRecord {
    let mut record = ArchiveCheckRecord::default();
    let mut link_findings = Vec::new();
    let mut unlisted = Vec::new();
    let index = WikiIndex::load(workspace);
    for path in pages {
        let page = path.display().to_string();
        let text = match workspace.read_text(path) {
            Ok(text) => text,
            Err(error) => {
                let cause = error.cause.text(lang);
                let finding = ArchiveFinding::NotReadBack { page, cause };
                record.flaws.push(finding);
                continue;
            }
        };

        for target in find_broken_links(workspace, path, &text) {
            link_findings.push(ArchiveFinding::BrokenLink {
                page: page.clone(),
                target: target.display().to_string(),
            });
        }
        if !index.links_to(path) {
            link_findings.push(ArchiveFinding::NotIndexed { page: page.clone() });
        }
        if is_unfinished_page(&text) {
            unlisted.push(ArchiveFinding::NotIndexed { page: page.clone() });
        }
        record.pages.insert(page, Digest::from_content(text));
    }

    // A vault resolves links by rules of its own, such as aliases. So Sophie's findings on links
    // count only if the vault's lint did not run.
    let was_linted = omw::check_with_omw(workspace, settings, &mut record, lang);
    if !was_linted {
        record.flaws.extend(link_findings);
    }
    record.flaws.retain(|flaw| !unlisted.contains(flaw));
    record
}
