//! Web pages as sources. A URL is fetched once and kept as a dated file, so that every check and
//! every reader sees the same bytes.
//!
//! | File | Job |
//! |---|---|
//! | `address.rs` | Pure: which URLs and addresses may be fetched, and for whom |
//! | `fetch.rs` | One download, with that rule applied at every redirect |
//! | `snapshots.rs` | A folder of fetched pages, and the record of each |

mod address;
mod fetch;
mod snapshots;

use serde::{Deserialize, Serialize};

use crate::base::phrase::{Phrase, say};

pub use address::{Requester, is_url};
pub use fetch::{FetchedPage, fetch};
pub use snapshots::{Snapshot, SnapshotFolder};

/// Why a URL gave no page.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FetchError {
    /// The URL is malformed, or is not http or https.
    NotHttp,
    HasCredentials,
    /// The URL, or one that it redirects to, leads to an address that is not public.
    NotPublic,
    TooManyRedirects,
    /// One piece of work cites more URLs than are fetched.
    TooManyUrls,
    Status(u16),
    TooLarge,
    TimedOut,
    Failed {
        cause: String,
    },
}

impl FetchError {
    pub fn phrase(&self) -> Phrase {
        match self {
            Self::NotHttp => say!("fetch.not_http"),
            Self::HasCredentials => say!("fetch.credentials"),
            Self::NotPublic => say!("fetch.not_public"),
            Self::TooManyRedirects => say!("fetch.redirects", most = fetch::MAX_REDIRECTS),
            Self::TooManyUrls => say!("fetch.many_urls"),
            Self::Status(code) => say!("fetch.status", code = u32::from(*code)),
            Self::TooLarge => say!("fetch.large_page", most = fetch::MAX_PAGE_BYTES >> 20),
            Self::TimedOut => say!("fetch.slow", most = fetch::TIME_LIMIT.as_secs()),
            Self::Failed { cause } => Phrase::verbatim(cause),
        }
    }
}
