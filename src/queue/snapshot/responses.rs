//! Parses responses, and remembers the last few large ones by their digests.
//!
//! A response is read again whenever its attempt or its task moves. For one of several megabytes, parsing it each
//! time would hold up the loop that every other task depends on.

use std::collections::VecDeque;
use std::sync::{Mutex, PoisonError};

use crate::base::digest::Digest;
use crate::base::error::ParseError;
use crate::document::response::Response;

/// A response with fewer bytes is simply parsed again.
const LARGE: usize = 32 << 10;
const MOST_REMEMBERED: usize = 64;

static PARSED: Mutex<VecDeque<(Digest, Result<Response, ParseError>)>> =
    Mutex::new(VecDeque::new());

pub fn parse_response_cached(text: &str) -> Result<Response, ParseError> {
    if text.len() < LARGE {
        return Response::parse(text);
    }
    let digest = Digest::from_content(text);
    let parsed = || PARSED.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((_, response)) = parsed().iter().find(|(known, _)| *known == digest) {
        return response.clone();
    }
    let response = Response::parse(text);
    let mut parsed = parsed();
    parsed.push_front((digest, response.clone()));
    parsed.truncate(MOST_REMEMBERED);
    response
}
