//! What a producer knows about a step before it is judged.

use crate::StepSource;

/// The token counts of one model call. `None` is unknown, which is not the same as zero.
///
/// ```
/// use stepfeed_contract::Tokens;
///
/// let tokens = Tokens { input: Some(5), cache_read: Some(900), ..Tokens::default() };
/// assert_eq!(tokens.prompt(), 905);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Tokens {
    /// Prompt tokens neither read from nor written to the cache.
    pub input: Option<u64>,
    /// Prompt tokens read from the cache.
    pub cache_read: Option<u64>,
    /// Prompt tokens written to the cache, of all lifetimes.
    pub cache_write: Option<u64>,
    /// The part of `cache_write` that lives five minutes.
    pub cache_write_5m: Option<u64>,
    /// The part of `cache_write` that lives an hour.
    pub cache_write_1h: Option<u64>,
    /// Output tokens, reasoning included.
    pub output: Option<u64>,
    /// The part of `output` spent on reasoning.
    pub reasoning: Option<u64>,
}

impl Tokens {
    /// The whole prompt: `input`, `cache_read` and `cache_write`. The sum stops at `u64::MAX`.
    pub fn prompt(&self) -> u64 {
        self.checked_prompt().unwrap_or(u64::MAX)
    }

    /// The whole prompt, or `None` if it does not fit in a `u64`.
    pub fn checked_prompt(&self) -> Option<u64> {
        let cached = self.cache_read.unwrap_or(0).checked_add(self.cache_write.unwrap_or(0))?;
        cached.checked_add(self.input.unwrap_or(0))
    }
}

/// One model call: a [`StepRow`](crate::StepRow) less its cursor and its judgement.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Step {
    /// The agent that made the call, or a runner's module id.
    pub harness: String,
    /// Where the producer learned of the call.
    pub source: StepSource,
    /// The producer's id for the step, unique within the harness.
    pub step_ref: String,
    /// The model context that the call belongs to.
    pub session: String,
    /// The run, for a runner's step.
    pub run_id: Option<String>,
    /// Unix milliseconds.
    pub occurred_at_ms: u64,
    /// Who served the call.
    pub provider: Option<String>,
    /// The model's id.
    pub model: Option<String>,
    /// The tier asked for, unless it is the standard one.
    pub service_tier_applied: Option<String>,
    /// The tier that the provider says it served.
    pub service_tier_served: Option<String>,
    /// The token counts.
    pub tokens: Tokens,
    /// The producer's stop reason.
    pub finish: Option<String>,
    /// The model's context window, in tokens.
    pub context_limit: Option<u64>,
    /// The size of the request, in bytes.
    pub request_body_len: Option<u64>,
}
