//! Parses responses, and remembers the last few large ones by their digests.
//!
//! A response is read again whenever its attempt or its task moves. For one of several megabytes,
//! parsing it each time would hold up the loop that every other task depends on.

use std::collections::VecDeque;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::base::digest::Digest;
use crate::base::error::ParseError;
use crate::document::response::Response;

/// A response with fewer bytes is simply parsed again.
const MIN_CACHED_BYTES: usize = 32 << 10;
const MAX_CACHED_RESPONSES: usize = 64;

/// The digest of each text and the result of parsing it, newest first.
type Cache = VecDeque<(Digest, Result<Response, ParseError>)>;

static CACHE: Mutex<Cache> = Mutex::new(VecDeque::new());

pub fn parse_response_cached(text: &str) -> Result<Response, ParseError> {
    if text.len() < MIN_CACHED_BYTES {
        return Response::parse(text);
    }
    let digest = Digest::from_content(text);
    if let Some((_, response)) = lock_cache().iter().find(|(cached, _)| *cached == digest) {
        return response.clone();
    }

    // The lock is not held while parsing, so other threads can go on reading.
    let response = Response::parse(text);
    let mut cache = lock_cache();
    cache.push_front((digest, response.clone()));
    cache.truncate(MAX_CACHED_RESPONSES);
    response
}

fn lock_cache() -> MutexGuard<'static, Cache> {
    CACHE.lock().unwrap_or_else(PoisonError::into_inner)
}
