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
///
/// The contract adds members within its version, so end a literal with `..Step::default()`.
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
    /// The tier asked for, unless it is the standard one. A row has it only if it is `fast` or
    /// `ultrafast`.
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
    /// The agent's id for the message, unique only within its session.
    pub message_id: Option<String>,
    /// When the request was sent, in Unix milliseconds.
    pub started_at_ms: Option<u64>,
    /// When its response ended.
    pub finished_at_ms: Option<u64>,
    /// The shortest lifetime that the request asked the cache for.
    pub cache_ttl_ms: Option<u64>,
    /// `true` if the cache has no lifetime that can be proved. Never `false`.
    pub cache_implicit: Option<bool>,
    /// Whether the request was sent only to keep the cache alive.
    pub warm_up: Option<bool>,
    /// A hash of the account and its credential: 64 lower-case hex digits.
    pub account_ref: Option<String>,
    /// A digest of the tool definitions. It compares within one runner and session.
    pub tools_digest: Option<String>,
    /// A digest of the system prompt, likewise.
    pub system_digest: Option<String>,
    /// Which compaction of the conversation was sent. 0 is none.
    pub view_version: Option<u64>,
    /// The id of the runner's newest signed floor.
    pub signed_floor: Option<String>,
    /// The time from sending the request to the last of the response's content.
    pub sent_to_last_content_ms: Option<u64>,
    /// The time from the first of that content to the last.
    pub first_to_last_content_ms: Option<u64>,
    /// The decision that routed the run.
    pub route_decision_id: Option<String>,
}
