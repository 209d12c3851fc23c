//! The row that the feed sends for a step.

use crate::{Cursor, Judgement, Step, Tokens};

open_set! {
    /// How well the cache held for a step.
    ///
    /// ```
    /// use stepfeed_contract::Verdict;
    ///
    /// assert_eq!(Verdict::from("full_bust"), Verdict::FullBust);
    /// assert_eq!(Verdict::from("drifting").as_str(), "drifting");
    /// ```
    #[derive(Default)]
    pub enum Verdict {
        /// The session's first step, with nothing to reuse.
        ColdStart = "cold_start",
        /// At least 95% was retained, or there was nothing to retain.
        Stable = "stable",
        /// At least 80% was retained.
        Warning = "warning",
        /// Less than 80% was retained.
        Bust = "bust",
        /// Nothing was read from the cache.
        FullBust = "full_bust",
        /// The counts do not say.
        #[default]
        Unknown = "unknown",
    }
}

open_set! {
    /// Where the provider learned of a step.
    #[derive(Default)]
    pub enum StepSource {
        /// From the harness's own store.
        #[default]
        File = "file",
        /// Only from a runner's announcement, so far.
        Runner = "runner",
    }
}

open_set! {
    /// Whether the request shrank when the prompt dropped.
    pub enum RequestSize {
        /// The request body is shorter than the baseline's.
        Smaller = "smaller",
        /// It is as long or longer.
        NotSmaller = "not_smaller",
    }
}

wire_object! {
    /// A judged step. Its identity is `harness` and `step_ref`, and the last row of an identity wins.
    pub struct StepRow {
        /// The row's position in the feed.
        cursor: Cursor,
        /// The agent that made the call, or a runner's module id.
        harness: String,
        /// Where the provider learned of the call.
        source: StepSource,
        /// The producer's id for the step, unique within the harness.
        step_ref: String,
        /// The model context that the call belongs to.
        session: String,
        /// The run, for a runner's step.
        run_id?: String,
        /// Unix milliseconds.
        occurred_at_ms: u64,
        /// Who served the call.
        provider?: String,
        /// The model's id.
        model?: String,
        /// The tier asked for, unless it is the standard one.
        service_tier_applied?: String,
        /// The tier that the provider says it served.
        service_tier_served?: String,
        /// See [`Tokens::input`].
        input?: u64,
        /// See [`Tokens::cache_read`].
        cache_read?: u64,
        /// See [`Tokens::cache_write`].
        cache_write?: u64,
        /// See [`Tokens::cache_write_5m`].
        cache_write_5m?: u64,
        /// See [`Tokens::cache_write_1h`].
        cache_write_1h?: u64,
        /// See [`Tokens::output`].
        output?: u64,
        /// See [`Tokens::reasoning`].
        reasoning?: u64,
        /// The producer's stop reason.
        finish?: String,
        /// The model's context window, in tokens.
        context_limit?: u64,
        /// The size of the request, in bytes.
        request_body_len?: u64,
        /// The sum of `input`, `cache_read` and `cache_write`.
        prompt: u64,
        /// See [`Judgement::retention`].
        retention?: f64,
        /// How well the cache held.
        verdict: Verdict,
        /// See [`Judgement::prompt_dropped`].
        prompt_dropped: bool,
        /// See [`Judgement::request_size`].
        request_size?: RequestSize,
    }
}

impl StepRow {
    /// Puts a step and its judgement at a position in the feed.
    pub fn new(cursor: Cursor, step: Step, judgement: Judgement) -> Self {
        Self {
            cursor,
            harness: step.harness,
            source: step.source,
            step_ref: step.step_ref,
            session: step.session,
            run_id: step.run_id,
            occurred_at_ms: step.occurred_at_ms,
            provider: step.provider,
            model: step.model,
            service_tier_applied: step.service_tier_applied,
            service_tier_served: step.service_tier_served,
            input: step.tokens.input,
            cache_read: step.tokens.cache_read,
            cache_write: step.tokens.cache_write,
            cache_write_5m: step.tokens.cache_write_5m,
            cache_write_1h: step.tokens.cache_write_1h,
            output: step.tokens.output,
            reasoning: step.tokens.reasoning,
            finish: step.finish,
            context_limit: step.context_limit,
            request_body_len: step.request_body_len,
            prompt: step.tokens.prompt(),
            retention: judgement.retention,
            verdict: judgement.verdict,
            prompt_dropped: judgement.prompt_dropped,
            request_size: judgement.request_size,
        }
    }

    /// The row's token counts.
    pub fn tokens(&self) -> Tokens {
        Tokens {
            input: self.input,
            cache_read: self.cache_read,
            cache_write: self.cache_write,
            cache_write_5m: self.cache_write_5m,
            cache_write_1h: self.cache_write_1h,
            output: self.output,
            reasoning: self.reasoning,
        }
    }
}
