//! Fetches the inputs that are URLs, each once, before anything is written.

use std::collections::BTreeMap;

use crate::base::error::{Error, Result};
use crate::base::phrase::say;
use crate::base::process_tree;
use crate::queue::context::Context;
use crate::source::web::{FetchedPage, Requester, fetch, is_url};

/// The pages by their URLs, as those were typed.
pub type FetchedPages = BTreeMap<String, FetchedPage>;

/// `is_from_agent` says that an agent gave the inputs through a door that is not a worker's, such
/// as MCP.
pub fn fetch_urls(
    ctx: &Context,
    inputs: impl IntoIterator<Item = String>,
    is_from_agent: bool,
) -> Result<FetchedPages> {
    let mut pages = FetchedPages::new();
    for url in inputs {
        if !is_url(&url) || pages.contains_key(&url) {
            continue;
        }
        let requester = if is_from_agent || process_tree::is_inside_worker() {
            Requester::Agent
        } else {
            Requester::Operator
        };
        if requester == Requester::Agent && !ctx.config.settings.evidence.fetch {
            return Err(Error::refused(say!("fetch.fetch_is_off", url = &url)));
        }
        let page = fetch(&url, requester).map_err(|error| {
            Error::invalid(say!("fetch.not_fetched", url = &url, why = error.phrase()))
        })?;
        pages.insert(url, page);
    }
    Ok(pages)
}
