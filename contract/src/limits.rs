//! The largest values that a producer believes. Readers of the feed accept any.
//!
//! They are here, and not with the model of a call, because a small adapter depends on this crate alone.

/// The largest token count: a thousand times the largest context window. Sums of such counts stay
/// far inside a `u64`.
pub const MAX_TOKENS: u64 = 10_000_000_000;
/// The first time that is not believed: the start of the year 2100, in Unix milliseconds.
pub const MAX_TIME_MS: u64 = 4_102_444_800_000;
/// The largest cost of one call, in US dollars.
pub const MAX_COST_USD: f64 = 100_000.0;

/// Whether a time lies after 0 and before [`MAX_TIME_MS`].
///
/// ```
/// assert!(!stepfeed_contract::limits::is_believable_time(0));
/// ```
pub fn is_believable_time(at_ms: u64) -> bool {
    (1..MAX_TIME_MS).contains(&at_ms)
}

/// Whether a cost is positive and at most [`MAX_COST_USD`]. Agents write 0 for an unknown one.
pub fn is_believable_cost(usd: f64) -> bool {
    usd > 0.0 && usd <= MAX_COST_USD
}
