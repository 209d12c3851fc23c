//! The largest values that are believed, whether a file, a runner or an import gives them.

use stepfeed_contract::Tokens;

/// The largest token count: a thousand times the largest context window. Sums of such counts stay
/// far inside a `u64`.
pub const MAX_TOKENS: u64 = 10_000_000_000;
/// The first time that is not believed: the start of the year 2100, in Unix milliseconds.
pub const MAX_TIME_MS: u64 = 4_102_444_800_000;
/// The largest cost of one call, in US dollars.
pub const MAX_COST_USD: f64 = 100_000.0;
/// The longest name, id or path. A longer string is a body, which must never be kept.
pub const MAX_TEXT_BYTES: usize = 1_024;

/// Whether every count, and the prompt, is at most [`MAX_TOKENS`].
///
/// ```
/// use stepfeed_call::{Tokens, limits};
///
/// assert!(!limits::is_believable(&Tokens { output: Some(u64::MAX), ..Tokens::default() }));
/// ```
pub fn is_believable(tokens: &Tokens) -> bool {
    let Tokens { cache_write_5m, cache_write_1h, output, reasoning, .. } = *tokens;
    let counts = [Some(tokens.prompt()), cache_write_5m, cache_write_1h, output, reasoning];
    counts.into_iter().all(|count| count <= Some(MAX_TOKENS))
}

/// Whether a time lies after 0 and before [`MAX_TIME_MS`].
pub fn is_believable_time(at_ms: u64) -> bool {
    (1..MAX_TIME_MS).contains(&at_ms)
}

/// Whether a cost is positive and at most [`MAX_COST_USD`]. Agents write 0 for an unknown one.
pub fn is_believable_cost(usd: f64) -> bool {
    usd > 0.0 && usd <= MAX_COST_USD
}
