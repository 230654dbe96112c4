//! Maps the protocol's stop reasons and errors onto Sophie's causes. Only `end_turn` is a good end.

use agent_client_protocol::v1::schema as acp;
use serde_json::Value;

use crate::base::json::to_unquoted_text;
use crate::base::phrase::{Lang, say};
use crate::base::text::truncate_chars;
use crate::queue::state::FailureCause;
use crate::run::runners::RunnerFailure;
use crate::run::runners::endings::{TURN_ENDINGS, early_end_failure};
use crate::run::runners::failure::{MAX_MESSAGE_CHARS, RUNNER_WORDS};

pub fn stop_failure(
    reason: acp::StopReason,
    denials: &[String],
    lang: Lang,
) -> Option<RunnerFailure> {
    let mut failure = early_end_failure(&to_unquoted_text(&serde_json::json!(reason)), lang);
    match (reason, denials.last()) {
        (acp::StopReason::EndTurn, _) => return None,
        (acp::StopReason::MaxTurnRequests, _) => failure.cause = FailureCause::TurnLimit,
        (acp::StopReason::Refusal, _) => failure.message = say!("acp.refusal").text(lang),
        // Some agents give the turn up when a permission is refused.
        (acp::StopReason::Cancelled, Some(denial)) => {
            failure = RunnerFailure::new(FailureCause::Denied, denial);
        }
        _ => {}
    }
    Some(failure)
}

/// Returns the failure behind an `end_turn` from Hermes, which sends an error as if it were the answer.
pub fn hidden_failure(last_message: &str, has_tokens: bool, lang: Lang) -> Option<RunnerFailure> {
    let text = truncate_chars(last_message.trim(), MAX_MESSAGE_CHARS);
    if RUNNER_WORDS.hermes.no_reply.is_prefix_of(&text) {
        return Some(RunnerFailure::new(FailureCause::NoAnswer, &text));
    }
    if TURN_ENDINGS.hermes_gave_up.is_prefix_of(&text) {
        return Some(RunnerFailure::new(FailureCause::CutShort, &text));
    }
    if has_tokens && !RUNNER_WORDS.hermes.error.is_prefix_of(&text) {
        return None;
    }
    let failure = RunnerFailure::from_provider_error(None, &text);
    if failure.cause == FailureCause::ApiError && !RUNNER_WORDS.hermes.error.is_prefix_of(&text) {
        return Some(early_end_failure("", lang));
    }
    Some(failure)
}

pub fn error_failure(error: &acp::Error, lang: Lang) -> RunnerFailure {
    let data = error.data.as_ref().unwrap_or(&Value::Null);
    let mut message = error.message.clone();
    let details = [data, &data["details"], &data["message"]]
        .into_iter()
        .find_map(Value::as_str);
    match details {
        Some(details) if !message.contains(details) => message += &format!(": {details}"),
        None if !data.is_null() && data["errorKind"].is_null() => message += &format!(": {data}"),
        _ => {}
    }
    // The protocol's name for an error that it has no code for says nothing about a provider.
    let message = message.strip_prefix("Internal error: ").unwrap_or(&message);
    let message = truncate_chars(message, MAX_MESSAGE_CHARS);

    if error.code == acp::ErrorCode::AuthRequired {
        let advice = say!("acp.login", why = message).text(lang);
        return RunnerFailure::new(FailureCause::Login, &advice);
    }
    let status = match (error.code, data["errorKind"].as_str()) {
        // Gemini gives the provider's HTTP status as the code.
        (acp::ErrorCode::Other(status @ 400..600), _) => u64::try_from(status).ok(),
        (_, Some("authentication_failed")) => Some(401),
        (_, Some("billing_error")) => Some(402),
        (_, Some("rate_limit")) => Some(429),
        (_, Some("server_error" | "overloaded")) => Some(500),
        _ => None,
    };
    RunnerFailure::from_provider_error(status, &message)
}
