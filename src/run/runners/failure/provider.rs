//! Finds the cause of a model provider's error, whichever runner made the call.
//!
//! A fault of one request is `api_error`, and holds that request alone. A fault that passes is
//! `unavailable`. One that lasts is `login` or `quota`, and needs a person unless it is an allowance
//! that comes back by itself.

use std::sync::LazyLock;
use std::time::Duration;

use jiff::{Timestamp, ZonedDateTime};
use regex::Regex;
use serde::Deserialize;

use super::reset_time::parse_reset_time;
use super::{PhraseMatcher, RUNNER_WORDS, RunnerFailure};
use crate::base::assets::parse_embedded_toml;
use crate::base::time;
use crate::queue::state::FailureCause;

const UNAUTHORIZED: u64 = 401;
const PAYMENT_REQUIRED: u64 = 402;
const FORBIDDEN: u64 = 403;
const REQUEST_TIMEOUT: u64 = 408;
const CONTENT_TOO_LARGE: u64 = 413;
const UNPROCESSABLE_CONTENT: u64 = 422;
const TOO_MANY_REQUESTS: u64 = 429;
const FIRST_SERVER_ERROR: u64 = 500;

/// `assets/provider-errors.toml` explains each list.
#[derive(Deserialize)]
struct ProviderErrorWords {
    request: PhraseMatcher,
    short_limit: PhraseMatcher,
    long_limit: PhraseMatcher,
    spent: PhraseMatcher,
    renewed: PhraseMatcher,
    needs_payment: PhraseMatcher,
    either_limit: PhraseMatcher,
    rate_limit: PhraseMatcher,
    account: PhraseMatcher,
    forbidden: PhraseMatcher,
}

static WORDS: LazyLock<ProviderErrorWords> =
    LazyLock::new(|| parse_embedded_toml(include_str!("../../../../assets/provider-errors.toml")));

/// Matches `Retry-After: 20 s`, `try again in 1m30.5s` and `retry after 6 seconds`.
static WAIT_PATTERN: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let lead_in = "retry[- ]after:?|retry in|try again in|try again after|resets? in|resets? after";
    let amount =
        r"\d+(?:\.\d+)? ?(?:ms|milliseconds?|seconds?|secs?|minutes?|mins?|hours?|days?|[smhd])";
    Regex::new(&format!(r"(?i)(?:{lead_in}) ((?:{amount} ?)+)\b")).ok()
});

impl RunnerFailure {
    /// If a provider asks for a longer wait than this, its quota counts as spent.
    pub const MAX_RETRY_AFTER: Duration = Duration::from_secs(15 * 60);

    /// Returns the failure of a call to a model. Without an HTTP `status`, it looks for one in the
    /// message.
    pub fn from_provider_error(status: Option<u64>, message: &str) -> Self {
        let status_in_message = parse_http_status(message);
        let cause = classify_error(status.or(status_in_message), message);
        // `escalate_after_retries` needs this status, and only the message is passed on to it,
        // perhaps from another machine.
        if status == Some(TOO_MANY_REQUESTS) && status_in_message != status {
            return Self::new(cause, &format!("HTTP 429: {message}"));
        }
        Self::new(cause, message)
    }

    /// Returns how long the provider has asked its caller to wait.
    pub fn retry_after(&self) -> Option<Duration> {
        parse_wait(&self.message)
    }

    /// Returns when the provider has said to try again.
    pub fn limit_ends_at(&self, now: &ZonedDateTime) -> Option<Timestamp> {
        parse_reset_time(&self.message, now)
            .or_else(|| now.timestamp().checked_add(self.retry_after()?).ok())
    }

    /// Adds the end of a limit that the program has reported apart from its error.
    pub fn with_end_time(mut self, time: Option<Timestamp>) -> Self {
        if let Some(time) = time
            && matches!(self.cause, FailureCause::Quota | FailureCause::Unavailable)
        {
            self.message += &format!(" (resets at {time})");
        }
        self
    }

    /// Whether waiting is enough. It is not for a login, or for a balance that has to be topped up.
    pub fn passes_by_itself(&self) -> bool {
        let says = |phrases: &PhraseMatcher| phrases.is_found_in(&self.message);
        match self.cause {
            FailureCause::Unavailable => true,
            FailureCause::Quota if self.limit_ends_at(&ZonedDateTime::now()).is_some() => true,
            FailureCause::Quota => {
                let is_payment = parse_http_status(&self.message) == Some(PAYMENT_REQUIRED);
                !is_payment
                    && !says(&WORDS.needs_payment)
                    && (says(&WORDS.renewed) || says(&WORDS.long_limit))
            }
            _ => false,
        }
    }

    /// Returns the failure as it counts once no retry is left. A rate limit that has lasted so long
    /// counts as a spent quota, unless the provider says that the limit is a short one.
    pub fn escalate_after_retries(mut self) -> Self {
        let is_rate_limit = match parse_http_status(&self.message) {
            Some(status) => status == TOO_MANY_REQUESTS,
            None => WORDS.rate_limit.is_found_in(&self.message),
        };
        let may_last_long = is_long_limit(&self.message) || !is_short_limit(&self.message);
        if self.cause == FailureCause::Unavailable && is_rate_limit && may_last_long {
            self.cause = FailureCause::Quota;
        }
        self
    }
}

fn classify_error(status: Option<u64>, message: &str) -> FailureCause {
    match status {
        Some(UNAUTHORIZED) => FailureCause::Login,
        Some(CONTENT_TOO_LARGE) => FailureCause::ApiError,
        // Providers refuse a single request with any of the statuses below.
        _ if WORDS.request.is_found_in(message) => FailureCause::ApiError,
        Some(PAYMENT_REQUIRED) => FailureCause::Quota,
        Some(TOO_MANY_REQUESTS) => classify_limit(message),
        Some(REQUEST_TIMEOUT | FIRST_SERVER_ERROR..) => match parse_wait(message) {
            Some(wait) => classify_wait(wait),
            None => FailureCause::Unavailable,
        },
        _ => classify_by_words(status, message),
    }
}

/// Classifies an error whose status is missing or does not settle the cause.
fn classify_by_words(status: Option<u64>, message: &str) -> FailureCause {
    let says = |phrases: &PhraseMatcher| phrases.is_found_in(message);
    // With any other status, a common word such as "quota" may only be quoted from the request.
    let trusts_common_words = matches!(status, None | Some(FORBIDDEN));

    if trusts_common_words && (says(&WORDS.rate_limit) || says(&RUNNER_WORDS.quota)) {
        return classify_limit(message);
    }
    if status != Some(UNPROCESSABLE_CONTENT) && (says(&WORDS.spent) || says(&WORDS.either_limit)) {
        return classify_limit(message);
    }
    if says(&WORDS.account)
        || (status == Some(FORBIDDEN) && says(&WORDS.forbidden))
        || (trusts_common_words && says(&RUNNER_WORDS.login))
    {
        return FailureCause::Login;
    }
    if status.is_none() && says(&RUNNER_WORDS.unavailable) {
        return FailureCause::Unavailable;
    }
    FailureCause::ApiError
}

/// Tells a limit that soon passes from a spent quota. The more exact signs are tried first.
fn classify_limit(message: &str) -> FailureCause {
    match parse_wait(message) {
        Some(wait) => classify_wait(wait),
        None if is_long_limit(message) => FailureCause::Quota,
        None if WORDS.short_limit.is_found_in(message) => FailureCause::Unavailable,
        None if WORDS.either_limit.is_found_in(message) => FailureCause::Quota,
        None if WORDS.rate_limit.is_found_in(message) => FailureCause::Unavailable,
        None if RUNNER_WORDS.quota.is_found_in(message) => FailureCause::Quota,
        None => FailureCause::Unavailable,
    }
}

fn classify_wait(wait: Duration) -> FailureCause {
    if wait > RunnerFailure::MAX_RETRY_AFTER {
        FailureCause::Quota
    } else {
        FailureCause::Unavailable
    }
}

fn is_long_limit(message: &str) -> bool {
    WORDS.long_limit.is_found_in(message) || WORDS.spent.is_found_in(message)
}

fn is_short_limit(message: &str) -> bool {
    parse_wait(message).is_some() || WORDS.short_limit.is_found_in(message)
}

/// Returns the last wait in the message, since the chat runner appends the `Retry-After` header.
fn parse_wait(message: &str) -> Option<Duration> {
    let captures = WAIT_PATTERN.as_ref()?.captures_iter(message).last()?;
    time::parse_duration(&captures[1]).ok()
}

/// Finds the status in `HTTP 429`, `status: 401`, `API Error: 500` or `Error code: 403`.
fn parse_http_status(message: &str) -> Option<u64> {
    let words: Vec<String> = message
        .split([' ', ':', ','])
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
        .collect();
    words
        .windows(2)
        .filter(|pair| matches!(pair[0].as_str(), "http" | "status" | "error" | "code"))
        .filter_map(|pair| pair[1].parse().ok())
        .find(|status| (400..600).contains(status))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn all_are(cause: FailureCause, messages: &[&str]) {
        for message in messages {
            assert_eq!(
                RunnerFailure::from_provider_error(None, message).cause,
                cause,
                "{message}"
            );
        }
    }

    #[test]
    fn a_fault_of_the_key_or_the_account_is_a_failed_login() {
        all_are(
            FailureCause::Login,
            &[
                "HTTP 401: no",
                "Not logged in · Please run /login",
                "API Error: 403 OAuth token has been revoked",
                "HTTP 403: Country, region, or territory not supported",
                "HTTP 400: API key not valid. Please pass a valid API key.",
            ],
        );
    }

    #[test]
    fn a_spent_allowance_is_a_quota() {
        all_are(
            FailureCause::Quota,
            &[
                "HTTP 402: pay",
                "HTTP 403: Key limit: quota exceeded",
                "API Error: 400 Your credit balance is too low",
                "HTTP 429: You exceeded your current quota, please check your plan and billing details.",
                "HTTP 429: Rate limit exceeded: free-models-per-day",
                "HTTP 429: Rate limit reached. Please try again in 2h3m.",
                "You've hit your usage limit.",
            ],
        );
    }

    #[test]
    fn a_rate_limit_or_an_outage_passes() {
        all_are(
            FailureCause::Unavailable,
            &[
                "HTTP 429: no",
                "exceeded retry limit, last status: 429 Too Many Requests",
                "Rate limit reached on requests per min (RPM). Add a payment method at example.com/billing",
                "HTTP 429: You exceeded your current quota. Please retry in 23.5s.",
                "HTTP 429: Resource has been exhausted (e.g. check quota).",
                "API call failed after 3 retries: HTTP 503: authentication service is down",
                "API call failed after 3 retries: Connection error.",
            ],
        );
    }

    #[test]
    fn a_fault_of_one_request_stays_with_that_request() {
        all_are(
            FailureCause::ApiError,
            &[
                "HTTP 400: the request has 40129 tokens, and the context holds 4096",
                "HTTP 404: model 500 not found",
                "HTTP 403: Your input was flagged",
                "API Error: 403 <html>Forbidden</html>",
                "HTTP 429: Request too large on tokens per min (TPM). Please try again in 1s.",
                "HTTP 413: rate_limit_exceeded, see billing",
                "HTTP 402: This request requires more credits, or fewer max_tokens.",
                "HTTP 500: the request exceeds the available context size",
                "HTTP 400: cannot parse 'Where do I find my API key and the billing quota?'",
                "HTTP 400: cannot parse 'Write the daily and the monthly report'",
            ],
        );
    }

    #[test]
    fn a_named_wait_is_read_in_any_usual_form() {
        for (message, millis) in [
            ("Please try again in 450ms.", Some(450)),
            ("try again in 1m30.5s", Some(90_500)),
            ("Please retry after 6 seconds.", Some(6000)),
            ("try again in 2s (Retry-After: 120 s)", Some(120_000)),
            ("try again in 5 more ways", None),
        ] {
            assert_eq!(
                parse_wait(message),
                millis.map(Duration::from_millis),
                "{message}"
            );
        }
    }

    #[test]
    fn only_a_rate_limit_of_unknown_length_pauses_the_runner_after_the_retries() {
        for (status, message, cause) in [
            (429, "no", FailureCause::Quota),
            (429, "Limit on tokens per min", FailureCause::Unavailable),
            (
                429,
                "Limit on tokens per day. Try again in 30s",
                FailureCause::Quota,
            ),
            (
                503,
                "HTTP 503: the rate limiter is down",
                FailureCause::Unavailable,
            ),
        ] {
            assert_eq!(
                RunnerFailure::from_provider_error(Some(status), message)
                    .escalate_after_retries()
                    .cause,
                cause,
                "{message}"
            );
        }
    }
}
