//! Reads the token counts out of a chunk, under each of the names that servers give them.

use serde_json::Value;

use crate::config::usage::{Money, Usage};
use crate::run::runners::listener::discard_zero_usage;

#[derive(Clone, Copy, Default)]
pub struct ChunkUsage {
    pub usage: Usage,
    /// The tokens of the reply as the server counts them against `max_tokens`.
    pub completion_tokens: Option<u64>,
}

/// Returns `None` if the chunk has no counts, or only zeros.
pub fn parse_usage(chunk: &Value) -> Option<ChunkUsage> {
    let places = [
        &chunk["usage"],
        &chunk["x_groq"]["usage"],
        &chunk["choices"][0]["usage"],
    ];
    let counts = places.into_iter().find(|counts| counts.is_object())?;
    let count = |key: &str| counts[key].as_u64();

    let prompt_tokens = count("prompt_tokens").or(count("input_tokens"));
    let cached_tokens = counts["prompt_tokens_details"]["cached_tokens"]
        .as_u64()
        .or(count("prompt_cache_hit_tokens"))
        .or(count("cache_read_input_tokens"));
    let input_tokens = including_part(prompt_tokens, cached_tokens);

    let completion_tokens = count("completion_tokens").or(count("output_tokens"));
    let thinking_tokens = counts["completion_tokens_details"]["reasoning_tokens"].as_u64();
    let mut output_tokens = including_part(completion_tokens, thinking_tokens);
    // Gemini and xAI count thinking only in the total.
    if let Some(total) = count("total_tokens")
        && let Some(input) = input_tokens
    {
        output_tokens = output_tokens.max(total.checked_sub(input));
    }

    let usage = discard_zero_usage(Usage {
        input_tokens,
        cached_tokens,
        output_tokens,
        cost_usd: Money::from_json(&counts["cost"]),
    });
    if usage == Usage::default() {
        return None;
    }
    Some(ChunkUsage {
        usage,
        completion_tokens,
    })
}

/// Returns a count that includes its cached or thinking `part`. A count that is less than the part
/// must have left the part out.
fn including_part(count: Option<u64>, part: Option<u64>) -> Option<u64> {
    match (count, part) {
        (Some(count), Some(part)) if part > count => Some(count.saturating_add(part)),
        _ => count,
    }
}
