//! What a provider's error means for the queue, whichever runner made the call.
//!
//! A fault of one request is `api_error`, and holds that request alone. A fault that passes is `unavailable`, and is
//! retried. Only a fault that every request would meet, `login` or `quota`, pauses the runner.

use std::sync::LazyLock;
use std::time::Duration;

use regex::Regex;
use serde::Deserialize;

use super::{Trouble, WORDING, Words};
use crate::model::state::Cause;
use crate::model::{embedded, time};

#[derive(Deserialize)]
struct ErrorWords {
    request: Words,
    short_limit: Words,
    long_limit: Words,
    spent: Words,
    either_limit: Words,
    rate_limit: Words,
    account: Words,
    forbidden: Words,
}

static WORDS: LazyLock<ErrorWords> =
    LazyLock::new(|| embedded(include_str!("../../../../assets/provider-errors.toml")));

/// `Retry-After: 20 s`, `try again in 1m30.5s`, `retry after 6 seconds`.
static WAIT: LazyLock<Option<Regex>> = LazyLock::new(|| {
    let amount = r"\d+(?:\.\d+)? ?(?:ms|milliseconds?|seconds?|secs?|minutes?|mins?|hours?|days?|[smhd])";
    Regex::new(&format!(r"(?i)(?:retry[- ]after:?|retry in|try again in|try again after) ((?:{amount} ?)+)\b")).ok()
});

impl Trouble {
    /// A provider that names a longer wait than this has no allowance left.
    pub const LONGEST_WAIT: Duration = Duration::from_secs(15 * 60);

    /// A call to the model that failed.
    pub fn of_call(status: Option<u64>, said: &str) -> Self {
        let cause = cause(status.or_else(|| status_in(said)), said);
        // Only the words travel on, also from another machine, and `after_retries` needs this status.
        if status == Some(429) && status_in(said) != status {
            return Self::new(cause, &format!("HTTP 429: {said}"));
        }
        Self::new(cause, said)
    }

    /// How long the provider has asked its caller to wait.
    pub fn named_wait(&self) -> Option<Duration> {
        wait_in(&self.said)
    }

    /// The same fault, once no retry is left. A rate limit that has lasted so long counts as a spent allowance, unless
    /// the provider says that it is a short one.
    pub fn after_retries(self) -> Self {
        let is_rate_limit = match status_in(&self.said) {
            Some(status) => status == 429,
            None => WORDS.rate_limit.are_in(&self.said),
        };
        let is_spent = is_long_limit(&self.said) || !is_short_limit(&self.said);
        if self.cause == Cause::Unavailable && is_rate_limit && is_spent {
            return Self { cause: Cause::Quota, ..self };
        }
        self
    }
}

fn cause(status: Option<u64>, said: &str) -> Cause {
    let is_spent = WORDS.spent.are_in(said) || WORDS.either_limit.are_in(said);
    match status {
        Some(401) => Cause::Login,
        Some(413) => Cause::ApiError,
        _ if WORDS.request.are_in(said) => Cause::ApiError,
        Some(402) => Cause::Quota,
        Some(429) => of_limit(said),
        Some(408 | 500..) if wait_in(said) > Some(Trouble::LONGEST_WAIT) => Cause::Quota,
        Some(408 | 500..) => Cause::Unavailable,
        None | Some(403) if WORDS.rate_limit.are_in(said) || WORDING.quota.are_in(said) => of_limit(said),
        _ if is_spent && status != Some(422) => of_limit(said),
        _ if WORDS.account.are_in(said) => Cause::Login,
        Some(403) if WORDS.forbidden.are_in(said) => Cause::Login,
        None | Some(403) if WORDING.login.are_in(said) => Cause::Login,
        None if WORDING.unavailable.are_in(said) => Cause::Unavailable,
        _ => Cause::ApiError,
    }
}

/// Tells a limit that passes from an allowance that is spent.
fn of_limit(said: &str) -> Cause {
    match wait_in(said) {
        Some(wait) if wait > Trouble::LONGEST_WAIT => Cause::Quota,
        Some(_) => Cause::Unavailable,
        None if is_long_limit(said) => Cause::Quota,
        None if WORDS.short_limit.are_in(said) => Cause::Unavailable,
        None if WORDS.either_limit.are_in(said) => Cause::Quota,
        None if WORDS.rate_limit.are_in(said) => Cause::Unavailable,
        None if WORDING.quota.are_in(said) => Cause::Quota,
        None => Cause::Unavailable,
    }
}

fn is_long_limit(said: &str) -> bool {
    WORDS.long_limit.are_in(said) || WORDS.spent.are_in(said)
}

fn is_short_limit(said: &str) -> bool {
    wait_in(said).is_some() || WORDS.short_limit.are_in(said)
}

/// The last wait that the text names. An endpoint's own header comes after the server's message.
fn wait_in(said: &str) -> Option<Duration> {
    let found = WAIT.as_ref()?.captures_iter(said).last()?;
    time::span(&found[1]).ok()
}

/// `HTTP 429`, `status: 401`, `API Error: 500`, `Error code: 403`.
fn status_in(said: &str) -> Option<u64> {
    let words: Vec<String> =
        said.split([' ', ':', ',']).filter(|word| !word.is_empty()).map(str::to_lowercase).collect();
    let labelled = words.windows(2).filter(|pair| matches!(&*pair[0], "http" | "status" | "error" | "code"));
    labelled.filter_map(|pair| pair[1].parse().ok()).find(|status| (400..600).contains(status))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[track_caller]
    fn all_are(cause: Cause, messages: &[&str]) {
        for said in messages {
            assert_eq!(Trouble::of_call(None, said).cause, cause, "{said}");
        }
    }

    #[test]
    fn a_fault_of_the_key_or_the_account_is_a_failed_login() {
        all_are(
            Cause::Login,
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
            Cause::Quota,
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
            Cause::Unavailable,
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
            Cause::ApiError,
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
            assert_eq!(wait_in(said), millis.map(Duration::from_millis), "{said}");
        }
    }

    #[test]
    fn only_a_rate_limit_of_unknown_length_pauses_the_runner_after_the_retries() {
        for (status, said, cause) in [
            (429, "no", Cause::Quota),
            (429, "Limit on tokens per min", Cause::Unavailable),
            (429, "Limit on tokens per day. Try again in 30s", Cause::Quota),
            (503, "HTTP 503: the rate limiter is down", Cause::Unavailable),
        ] {
            assert_eq!(Trouble::of_call(Some(status), said).after_retries().cause, cause, "{said}");
        }
    }
}
