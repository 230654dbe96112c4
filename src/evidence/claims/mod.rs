//! Turns the statements of a page and of its deliverables into checked claims.
//!
//! [`collect_page_claims`] (in `page`) picks the claims from the rows of a page. [`check_claims`]
//! then takes them and the deliverables through these steps:
//!
//! 1. `deliverable` splits each deliverable into sentences and table rows.
//! 2. `prepare` follows each statement's citations and reads its values. The result is two lists
//!    with the same indices: a `ResolvedStatement` (in `resolved`) has a statement's citations, and
//!    a `PreparedClaim` has its values.
//! 3. `build_scopes` gives each claim its `EvidenceScope` (in `scope`): the lines that it cites, or
//!    those that Sophie finds for it.
//! 4. `verify::verify_values` decides on all the values at once, since one may be computed from
//!    another.
//! 5. `record/` writes each outcome down as a [`Claim`], with the source lines beside it.

mod build_scopes;
mod deliverable;
mod page;
mod prepare;
mod record;
mod resolved;
pub mod scope;

use super::citations::CitationResolver;
use super::judge::Judge;
use super::lexicon::CITATION_WORDS;
use super::reading::TextCache;
use super::report::{Claim, JudgeSummary};
use super::sources::SourceProvider;
use super::{CheckInput, verify};
use prepare::PreparedStatements;

pub use deliverable::is_prose_file;
pub use page::{PageSection, UncheckedClaim, collect_page_claims};

#[derive(Default)]
pub struct CheckedClaims {
    /// The claims of the page, the cited ones first, and then those of the deliverables.
    pub claims: Vec<Claim>,
    pub judge: Option<JudgeSummary>,
}

pub fn check_claims(
    page_claims: Vec<UncheckedClaim>,
    input: &CheckInput,
    resolver: &mut CitationResolver<impl SourceProvider>,
    judge: Option<&mut (dyn Judge + '_)>,
) -> CheckedClaims {
    let mut texts = TextCache::default();
    let PreparedStatements {
        statements,
        mut claims,
    } = prepare::prepare_statements(page_claims, input, resolver, &mut texts);

    let scopes = build_scopes::build_scopes(&statements, &claims, input, &mut texts);
    for (claim, scope) in claims.iter_mut().zip(scopes) {
        claim.scope = scope;
    }

    let outcomes = verify::verify_values(&claims, &texts);
    record::record_claims(statements, &claims, outcomes, &texts, input, judge)
}

/// Whether `text` admits that it has no source, with words such as "(assumption)" or "unverified".
fn admits_unverified(text: &str) -> bool {
    let text = text.to_lowercase();
    CITATION_WORDS
        .unverified
        .iter()
        .any(|words| text.contains(words))
}
