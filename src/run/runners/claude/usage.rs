//! Reads tokens and cost out of Claude Code's `result` events.

use serde_json::Value;

use crate::config::usage::{Money, Usage};
use crate::run::runners::listener::discard_zero_usage;

/// The names of the four token counts, which differ between two kinds of table.
struct TokenKeys {
    uncached_input: &'static str,
    cache_write: &'static str,
    cache_read: &'static str,
    output: &'static str,
}

const USAGE_KEYS: TokenKeys = TokenKeys {
    uncached_input: "input_tokens",
    cache_write: "cache_creation_input_tokens",
    cache_read: "cache_read_input_tokens",
    output: "output_tokens",
};

const MODEL_USAGE_KEYS: TokenKeys = TokenKeys {
    uncached_input: "inputTokens",
    cache_write: "cacheCreationInputTokens",
    cache_read: "cacheReadInputTokens",
    output: "outputTokens",
};

/// Returns the tokens of this run, which has one result for each turn.
pub fn run_usage(results: &[Value]) -> Usage {
    let turns = results.iter().map(turn_tokens);
    discard_zero_usage(turns.fold(Usage::default(), Usage::plus))
}

/// Returns the tokens and the cost of the whole session, earlier runs included.
pub fn session_usage(last_result: &Value) -> Usage {
    let mut usage = discard_zero_usage(sum_over_models(&last_result["modelUsage"]));
    let cost = Money::from_json(&last_result["total_cost_usd"]);
    usage.cost_usd = cost.filter(|cost| *cost > Money::default());
    usage
}

/// Returns the tokens of one message of the model.
pub fn message_tokens(message: &Value) -> Usage {
    parse_tokens(&message["usage"], &USAGE_KEYS)
}

fn turn_tokens(result: &Value) -> Usage {
    if let Some(table) = result.get("model_usage_since_last_result") {
        return sum_over_models(table);
    }
    // Such a result counts the subagents only in the session's totals, so the turn's are unknown.
    if result.get("modelUsage").is_some() {
        return Usage::default();
    }
    parse_tokens(&result["usage"], &USAGE_KEYS)
}

/// Adds up a table with an entry for each model. Unlike `usage`, it includes the subagents.
fn sum_over_models(table: &Value) -> Usage {
    let Some(models) = table.as_object() else {
        return Usage::default();
    };
    models
        .values()
        .map(|counts| parse_tokens(counts, &MODEL_USAGE_KEYS))
        .fold(Usage::default(), Usage::plus)
}

fn parse_tokens(counts: &Value, keys: &TokenKeys) -> Usage {
    let cache_write = counts[keys.cache_write].as_u64();
    let cache_read = counts[keys.cache_read].as_u64();
    let cache_total = cache_write
        .unwrap_or(0)
        .saturating_add(cache_read.unwrap_or(0));
    let uncached_input = counts[keys.uncached_input].as_u64();
    Usage {
        input_tokens: uncached_input.map(|tokens| tokens.saturating_add(cache_total)),
        cached_tokens: cache_read,
        output_tokens: counts[keys.output].as_u64(),
        cost_usd: None,
    }
}
