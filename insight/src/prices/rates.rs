//! The price of each kind of token, and the arithmetic on it.

use stepfeed_contract::Tokens;

use crate::Usd;

/// Prices in 10⁻¹² dollars a token.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Rates {
    pub(crate) input: u64,
    pub(crate) cache_read: u64,
    pub(crate) cache_write: u64,
    pub(crate) cache_write_1h: u64,
    pub(crate) output: u64,
}

impl Rates {
    /// Converts a price in dollars a million tokens.
    pub(crate) fn per_token(dollars_per_million: f64) -> u64 {
        (dollars_per_million * 1e6).round() as u64
    }

    pub(crate) fn cost(&self, tokens: &Tokens) -> Usd {
        self.fresh_cost(tokens, u64::MAX)
            + Usd::of_tokens(tokens.cache_read.unwrap_or(0), self.cache_read)
            + Usd::of_tokens(tokens.output.unwrap_or(0), self.output)
    }

    /// What a call paid for `lost` tokens, less what reading them would have cost.
    pub(crate) fn waste(&self, tokens: &Tokens, lost: u64) -> Usd {
        self.fresh_cost(tokens, lost).saturating_sub(Usd::of_tokens(lost, self.cache_read))
    }

    /// The cost of the first `limit` prompt tokens that were not read. A prompt runs from 1-hour
    /// writes through shorter ones to uncached input.
    fn fresh_cost(&self, tokens: &Tokens, limit: u64) -> Usd {
        let written = tokens.cache_write.unwrap_or(0).min(limit);
        let written_1h = tokens.cache_write_1h.unwrap_or(0).min(written);
        Usd::of_tokens(written_1h, self.cache_write_1h)
            + Usd::of_tokens(written - written_1h, self.cache_write)
            + Usd::of_tokens(tokens.input.unwrap_or(0).min(limit - written), self.input)
    }
}
