//! The largest values that are believed, whether a file, a runner or an import gives them.

use stepfeed_contract::Tokens;
pub use stepfeed_contract::limits::{
    MAX_COST_USD, MAX_TIME_MS, MAX_TOKENS, is_believable_cost, is_believable_time,
};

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
