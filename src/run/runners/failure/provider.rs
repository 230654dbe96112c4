//! What a provider's error means for the queue, whichever runner made the call.
//!
//! A fault of one request is `api_error`, and holds that request alone. A fault that passes is `unavailable`, and is
//! retried. Only a fault that every request would meet, `login` or `quota`, pauses the runner.

use std::sync::LazyLock;
use std::time::Duration;

use regex::Regex;
use serde::Deserialize;

use super::{PhraseMatcher, RUNNER_WORDS, RunnerFailure};
use crate::base::assets::parse_embedded_toml;
use crate::base::time;
use crate::queue::state::FailureCause;

#[derive(Deserialize)]
struct ProviderErrorWords {
    request: PhraseMatcher,
    short_limit: PhraseMatcher,
    long_limit: PhraseMatcher,
    spent: PhraseMatcher,
    either_limit: PhraseMatcher,
    rate_limit: PhraseMatcher,
    account: PhraseMatcher,
    forbidden: PhraseMatcher,
}

static WORDS: LazyLock<ProviderErrorWords> =
    LazyLock::new(|| parse_embedded_toml(include_str!("../../../../assets/provider-errors.toml")));

/// `Retry-After: 20 s`, `try again in 1m30.5s`, `retry after 6 seconds`.
static WAIT: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let amount =
        r"\d+(?:\.\d+)? ?(?:ms|milliseconds?|seconds?|secs?|minutes?|mins?|hours?|days?|[smhd])";
    Regex::new(&format!(
        r"(?i)(?:retry[- ]after:?|retry in|try again in|try again after) ((?:{amount} ?)+)\b"
    ))
    .ok()
});

impl RunnerFailure {
    /// A provider that names a longer wait than this has no allowance left.
    pub const MAX_RETRY_AFTER: Duration = Duration::from_secs(15 * 60);

    /// A call to the model that failed.
    pub fn from_provider_error(status: Option<u64>, said: &str) -> Self {
        let cause = classify_error(status.or_else(|| parse_http_status(said)), said);
        // Only the words travel on, also from another machine, and `after_retries` needs this status.
        if status == Some(429) && parse_http_status(said) != status {
            return Self::new(cause, &format!("HTTP 429: {said}"));
        }
        Self::new(cause, said)
    }

    /// How long the provider has asked its caller to wait.
    pub fn retry_after(&self) -> Option<Duration> {
        parse_wait(&self.message)
    }

    /// The same fault, once no retry is left. A rate limit that has lasted so long counts as a spent allowance, unless
    /// the provider says that it is a short one.
    pub fn escalate_after_retries(self) -> Self {
        let is_rate_limit = match parse_http_status(&self.message) {
            Some(status) => status == 429,
            None => WORDS.rate_limit.is_found_in(&self.message),
        };
        let is_spent = is_long_limit(&self.message) || !is_short_limit(&self.message);
        if self.cause == FailureCause::Unavailable && is_rate_limit && is_spent {
            return Self {
                cause: FailureCause::Quota,
                ..self
            };
        }
        self
    }
}

fn classify_error(status: Option<u64>, said: &str) -> FailureCause {
    let is_spent = WORDS.spent.is_found_in(said) || WORDS.either_limit.is_found_in(said);
    match status {
        Some(401) => FailureCause::Login,
        Some(413) => FailureCause::ApiError,
        _ if WORDS.request.is_found_in(said) => FailureCause::ApiError,
        Some(402) => FailureCause::Quota,
        Some(429) => classify_limit(said),
        Some(408 | 500..) if parse_wait(said) > Some(RunnerFailure::MAX_RETRY_AFTER) => {
            FailureCause::Quota
        }
        Some(408 | 500..) => FailureCause::Unavailable,
        None | Some(403)
            if WORDS.rate_limit.is_found_in(said) || RUNNER_WORDS.quota.is_found_in(said) =>
        {
            classify_limit(said)
        }
        _ if is_spent && status != Some(422) => classify_limit(said),
        _ if WORDS.account.is_found_in(said) => FailureCause::Login,
        Some(403) if WORDS.forbidden.is_found_in(said) => FailureCause::Login,
        None | Some(403) if RUNNER_WORDS.login.is_found_in(said) => FailureCause::Login,
        None if RUNNER_WORDS.unavailable.is_found_in(said) => FailureCause::Unavailable,
        _ => FailureCause::ApiError,
    }
}

/// Tells a limit that passes from an allowance that is spent.
fn classify_limit(said: &str) -> FailureCause {
    match parse_wait(said) {
        Some(wait) if wait > RunnerFailure::MAX_RETRY_AFTER => FailureCause::Quota,
        Some(_) => FailureCause::Unavailable,
        None if is_long_limit(said) => FailureCause::Quota,
        None if WORDS.short_limit.is_found_in(said) => FailureCause::Unavailable,
        None if WORDS.either_limit.is_found_in(said) => FailureCause::Quota,
        None if WORDS.rate_limit.is_found_in(said) => FailureCause::Unavailable,
        None if RUNNER_WORDS.quota.is_found_in(said) => FailureCause::Quota,
        None => FailureCause::Unavailable,
    }
}

fn is_long_limit(said: &str) -> bool {
    WORDS.long_limit.is_found_in(said) || WORDS.spent.is_found_in(said)
}

fn is_short_limit(said: &str) -> bool {
    parse_wait(said).is_some() || WORDS.short_limit.is_found_in(said)
}

/// The last wait that the text names. An endpoint's own header comes after the server's message.
fn parse_wait(said: &str) -> Option<Duration> {
    let found = WAIT.as_ref()?.captures_iter(said).last()?;
    time::parse_duration(&found[1]).ok()
}

/// `HTTP 429`, `status: 401`, `API Error: 500`, `Error code: 403`.
fn parse_http_status(said: &str) -> Option<u64> {
    let words: Vec<String> = said
        .split([' ', ':', ','])
        .filter(|word| !word.is_empty())
        .map(str::to_lowercase)
        .collect();
    let labelled = words
        .windows(2)
        .filter(|pair| matches!(&*pair[0], "http" | "status" | "error" | "code"));
    labelled
        .filter_map(|pair| pair[1].parse().ok())
        .find(|status| (400..600).contains(status))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn all_are(cause: FailureCause, messages: &[&str]) {
        for said in messages {
            assert_eq!(
                RunnerFailure::from_provider_error(None, said).cause,
                cause,
                "{said}"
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
        for (said, millis) in [
            ("Please try again in 450ms.", Some(450)),
            ("try again in 1m30.5s", Some(90_500)),
            ("Please retry after 6 seconds.", Some(6000)),
            ("try again in 2s (Retry-After: 120 s)", Some(120_000)),
            ("try again in 5 more ways", None),
        ] {
            assert_eq!(
                parse_wait(said),
                millis.map(Duration::from_millis),
                "{said}"
            );
        }
    }

    #[test]
    fn only_a_rate_limit_of_unknown_length_pauses_the_runner_after_the_retries() {
        for (status, said, cause) in [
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
                RunnerFailure::from_provider_error(Some(status), said)
                    .escalate_after_retries()
                    .cause,
                cause,
                "{said}"
            );
        }
    }
}
