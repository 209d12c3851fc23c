//! The price of each kind of token, and the arithmetic on it.

use stepfeed_contract::Tokens;

use crate::money::Usd;

/// Prices in 10⁻¹² dollars a token. The default is free.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Rates {
    pub(super) input: u64,
    /// Without a price of their own, reads and writes cost as much as input.
    pub(super) cache_read: Option<u64>,
    pub(super) cache_write: Option<u64>,
    /// Without a price of their own, they cost at least as much as other writes.
    pub(super) cache_write_1h: Option<u64>,
    pub(super) output: u64,
    /// Whether the true price is known to be higher, by an unknown amount.
    pub(crate) is_floor: bool,
}

impl Rates {
    /// Converts a price in dollars a million tokens.
    pub(super) fn per_token(dollars_per_million: f64) -> u64 {
        (dollars_per_million * 1e6).round() as u64
    }

    pub(super) fn times(self, factor: f64) -> Self {
        let scale = |rate: u64| (rate as f64 * factor).round() as u64;
        Self {
            input: scale(self.input),
            cache_read: self.cache_read.map(scale),
            cache_write: self.cache_write.map(scale),
            cache_write_1h: self.cache_write_1h.map(scale),
            output: scale(self.output),
            is_floor: self.is_floor,
        }
    }

    /// Whether a write's price depends on its lifetime.
    pub(crate) fn prices_lifetimes(&self) -> bool {
        self.cache_write_1h.is_some_and(|long| Some(long) != self.cache_write)
    }

    pub(crate) fn cost(&self, tokens: &Tokens) -> Usd {
        self.fresh_cost(tokens, u64::MAX)
            + Usd::of_tokens(tokens.cache_read.unwrap_or(0), self.cache_read.unwrap_or(self.input))
            + Usd::of_tokens(tokens.output.unwrap_or(0), self.output)
    }

    /// What a call paid for `lost` tokens, less what reading them would have cost. It is unknown
    /// without a price for reads, unless the tokens were free.
    pub(crate) fn waste(&self, tokens: &Tokens, lost: u64) -> Option<Usd> {
        let read = self.cache_read.or((self.input == 0).then_some(0))?;
        Some(self.fresh_cost(tokens, lost).saturating_sub(Usd::of_tokens(lost, read)))
    }

    /// The cost of the first `limit` prompt tokens that were not read. A prompt runs from 1-hour
    /// writes through shorter ones to uncached input.
    fn fresh_cost(&self, tokens: &Tokens, limit: u64) -> Usd {
        let written = tokens.cache_write.unwrap_or(0).min(limit);
        let written_1h = tokens.cache_write_1h.unwrap_or(0).min(written);
        let write = self.cache_write.unwrap_or(self.input);
        Usd::of_tokens(written_1h, self.cache_write_1h.unwrap_or(write))
            + Usd::of_tokens(written - written_1h, write)
            + Usd::of_tokens(tokens.input.unwrap_or(0).min(limit - written), self.input)
    }
}
