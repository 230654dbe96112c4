//! The tokens and the cost that an agent reports, as what this run has used.

use agent_client_protocol::v1::schema as acp;
use serde::Deserialize;

use crate::config::usage::{Money, Usage};
use crate::run::runners::RunOutcome;
use crate::run::runners::listener::discard_zero_usage;

/// What the tokens at the end of a turn count. The protocol says the session, but agents differ.
#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum TokenSpan {
    Turn,
    Process,
    #[default]
    Session,
}

#[derive(Default)]
pub struct TokenCounter {
    span: TokenSpan,
    is_resumed: bool,
    tokens: Usage,
    cost: Option<Money>,
    /// The first cost that a resumed session has reported, which includes its earlier runs.
    first_cost: Option<Money>,
}

impl TokenCounter {
    pub fn new(span: TokenSpan, is_resumed: bool) -> Self {
        Self {
            span,
            is_resumed,
            ..Self::default()
        }
    }

    pub fn on_turn_end(&mut self, usage: &acp::Usage) {
        // Agents differ in whether the input includes the cached tokens. The total always does.
        let input = usage.total_tokens.saturating_sub(usage.output_tokens);
        let tokens = discard_zero_usage(Usage {
            input_tokens: Some(input.max(usage.input_tokens)),
            cached_tokens: usage.cached_read_tokens,
            output_tokens: Some(usage.output_tokens),
            cost_usd: None,
        });
        // A running total only grows, so figures that do not are those of one turn.
        if tokens.output_tokens.is_some() && tokens.output_tokens <= self.tokens.output_tokens {
            self.span = TokenSpan::Turn;
        }
        self.tokens = match self.span {
            TokenSpan::Turn => self.tokens.plus(tokens),
            TokenSpan::Process | TokenSpan::Session => tokens.or(self.tokens),
        };
    }

    /// A cost in another currency stays unknown.
    pub fn on_cost(&mut self, cost: &acp::Cost) {
        if cost.currency.eq_ignore_ascii_case("USD") {
            self.cost = Money::parse(&cost.amount.to_string());
            self.first_cost = self.first_cost.or(self.cost);
        }
    }

    /// Returns no more than this run has used, so that a budget does not stop it too soon.
    pub fn so_far(&self) -> Usage {
        let cost = |cost_usd| Usage {
            cost_usd,
            ..Usage::default()
        };
        if !self.is_resumed {
            return self.tokens.or(cost(self.cost));
        }
        let added_cost = cost(self.cost).since(cost(self.first_cost));
        match self.span {
            TokenSpan::Session => added_cost,
            TokenSpan::Turn | TokenSpan::Process => self.tokens.or(added_cost),
        }
    }

    pub fn write_usage(&self, outcome: &mut RunOutcome) {
        match self.span {
            TokenSpan::Session => outcome.session_usage = self.tokens,
            TokenSpan::Turn | TokenSpan::Process => outcome.usage = self.tokens,
        }
        outcome.session_usage.cost_usd = self.cost;
        outcome.first_session_cost = self.first_cost;
    }
}
