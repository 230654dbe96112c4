//! Downloads one URL. It sends no cookies and no credentials, and follows redirects itself so that
//! each is judged before it is opened.

use std::env;
use std::net::{IpAddr, SocketAddr};
use std::time::{Duration, Instant};

use ureq::config::Config;
use ureq::http::{Response, Uri, header};
use ureq::unversioned::resolver::{DefaultResolver, ResolvedSocketAddrs, Resolver};
use ureq::unversioned::transport::{DefaultConnector, NextTimeout};
use ureq::{Agent, Body, Proxy};
use url::Url;

use super::FetchError;
use super::address::{Requester, check_addresses, parse_url};
use crate::base::http::{agent_config, choose_proxy};

pub const MAX_PAGE_BYTES: u64 = 32 << 20;
pub const MAX_REDIRECTS: usize = 5;
/// The limit for one URL, with all its redirects.
pub const TIME_LIMIT: Duration = Duration::from_secs(30);

const USER_AGENT: &str = concat!("sophie/", env!("CARGO_PKG_VERSION"));
const BYTE_ORDER_MARK: &str = "\u{feff}";

#[derive(Clone)]
pub struct FetchedPage {
    /// The URL that was asked for, in its normal form.
    pub url: Url,
    /// The URL that answered, after any redirects.
    pub final_url: Url,
    pub media_type: String,
    pub bytes: Vec<u8>,
}

pub fn fetch(text: &str, requester: Requester) -> Result<FetchedPage, FetchError> {
    let deadline = Instant::now() + TIME_LIMIT;
    let url = parse_url(text)?;
    let mut current = url.clone();
    for _ in 0..=MAX_REDIRECTS {
        let mut response = get(&current, requester, deadline)?;
        if let Some(next) = redirect_target(&current, &response) {
            current = parse_url(next.as_str())?;
            continue;
        }
        if !response.status().is_success() {
            return Err(FetchError::Status(response.status().as_u16()));
        }
        return Ok(FetchedPage {
            url,
            final_url: current,
            media_type: response.body().mime_type().unwrap_or("").to_lowercase(),
            bytes: read_body(response.body_mut())?,
        });
    }
    Err(FetchError::TooManyRedirects)
}

fn get(url: &Url, requester: Requester, deadline: Instant) -> Result<Response<Body>, FetchError> {
    let uri: Uri = url.as_str().parse().map_err(|_| FetchError::NotHttp)?;
    let proxy = match choose_proxy(&uri, |name| env::var(name).ok()) {
        Some((_, address)) => Some(Proxy::new(&address)?),
        None => None,
    };
    let is_direct = proxy.is_none();
    let time_left = deadline.saturating_duration_since(Instant::now());
    let config = agent_config(proxy)
        .user_agent(USER_AGENT)
        .timeout_global(Some(time_left))
        .build();
    if requester == Requester::Operator {
        return Ok(Agent::from(config).get(uri).call()?);
    }

    let timeout = NextTimeout {
        after: time_left.into(),
        ..NextTimeout::default()
    };
    let resolved = DefaultResolver::default().resolve(&uri, &config, timeout)?;
    let to_judge = resolved.iter().filter(|address| !is_test_server(address));
    let addresses: Vec<IpAddr> = to_judge.map(SocketAddr::ip).collect();
    check_addresses(requester, &addresses)?;

    // A second lookup could give another address than the one that was judged.
    let agent = if is_direct {
        Agent::with_parts(config, DefaultConnector::new(), JudgedAddresses(resolved))
    } else {
        Agent::from(config)
    };
    Ok(agent.get(uri).call()?)
}

/// Lets a test's own server on this machine stand for a public one. A release build has no such
/// exception.
fn is_test_server(address: &SocketAddr) -> bool {
    cfg!(test_hooks)
        && address.ip().is_loopback()
        && env::var("SOPHIE_TEST_PUBLIC_PORT").is_ok_and(|port| port == address.port().to_string())
}

#[derive(Debug)]
struct JudgedAddresses(ResolvedSocketAddrs);

impl Resolver for JudgedAddresses {
    fn resolve(
        &self,
        _: &Uri,
        _: &Config,
        _: NextTimeout,
    ) -> Result<ResolvedSocketAddrs, ureq::Error> {
        Ok(self.0.clone())
    }
}

fn redirect_target(current: &Url, response: &Response<Body>) -> Option<Url> {
    if !response.status().is_redirection() {
        return None;
    }
    let location = response.headers().get(header::LOCATION)?;
    current.join(str::from_utf8(location.as_bytes()).ok()?).ok()
}

/// A saved file has no headers, so text whose header names another encoding is saved as UTF-8. The
/// byte order mark then overrules whatever the page says of itself.
fn read_body(body: &mut Body) -> Result<Vec<u8>, FetchError> {
    if body
        .content_length()
        .is_some_and(|size| size > MAX_PAGE_BYTES)
    {
        return Err(FetchError::TooLarge);
    }
    let is_text = body
        .mime_type()
        .is_some_and(|name| name.starts_with("text/"));
    let charset = body.charset().unwrap_or_default().trim_matches('"');
    let encoding = encoding_rs::Encoding::for_label(charset.as_bytes());
    let bytes = body.with_config().limit(MAX_PAGE_BYTES).read_to_vec()?;
    match encoding {
        Some(encoding) if is_text && encoding != encoding_rs::UTF_8 => {
            let (text, _, _) = encoding.decode(&bytes);
            Ok(format!("{BYTE_ORDER_MARK}{text}").into_bytes())
        }
        _ => Ok(bytes),
    }
}

impl From<ureq::Error> for FetchError {
    fn from(error: ureq::Error) -> Self {
        match error {
            ureq::Error::Timeout(_) => Self::TimedOut,
            ureq::Error::BodyExceedsLimit(_) => Self::TooLarge,
            other => Self::Failed {
                cause: other.to_string(),
            },
        }
    }
}
