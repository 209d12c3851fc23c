//! The `step.finished.v1` event.

stepfeed_contract::wire_object! {
    /// A runner's announcement of one finished model call. It decodes from a JSON object with no
    /// unknown member, and from nothing else.
    ///
    /// The contract adds members within its version, so end a literal with `..Default::default()`.
    #[derive(Default, Eq)]
    #[serde(deny_unknown_fields)]
    pub struct StepEvent {
        /// The runner's module id.
        runner: String,
        /// The runner's own handle for the session.
        session_ref: String,
        /// Which life of the runner's log `seq` counts in.
        log_incarnation: String,
        /// The event's position in that log.
        seq: u64,
        /// The run.
        run_id: String,
        /// The step within the run.
        step_id: String,
        /// Which try of the step this is, from 1.
        attempt: u64,
        /// An id for this try that never repeats: 1 to 128 letters, digits, `_` or `-`.
        attempt_id?: String,
        /// How the step ended, in the runner's words.
        terminal_status: String,
        /// The agent that the runner worked for.
        harness: String,
        /// The model context that the call belongs to.
        session: String,
        /// The id under which that agent records the same call.
        harness_step_ref?: String,
        /// Who served the call.
        provider: String,
        /// The model's id.
        model: String,
        /// The provider's id for the request.
        provider_request_id?: String,
        /// What the call was for, in the runner's words.
        work_class?: String,
        /// When the call began, in Unix milliseconds.
        started_at_ms: u64,
        /// When it ended, which is the step's time.
        finished_at_ms: u64,
        /// The provider's stop reason.
        finish_reason?: String,
        /// Prompt tokens neither read from nor written to the cache.
        input_tokens?: u64,
        /// Prompt tokens read from the cache.
        cached_input_tokens?: u64,
        /// Prompt tokens written to the cache, of all lifetimes.
        cache_write_tokens?: u64,
        /// The part of the write that lives five minutes.
        cache_write_5m_tokens?: u64,
        /// The part of the write that lives an hour.
        cache_write_1h_tokens?: u64,
        /// Output tokens.
        output_tokens?: u64,
        /// Reasoning tokens.
        reasoning_tokens?: u64,
        /// Whether `output_tokens` counts the reasoning too. Absent stands for `true`.
        reasoning_included_in_output?: bool,
        /// The size of the request, in bytes.
        request_body_bytes?: u64,
        /// The model's context window, in tokens.
        context_limit?: u64,
        /// The agent's id for the message, unique only within its session.
        message_id?: String,
        /// Whether the request was sent only to keep the cache alive.
        warm_up?: bool,
        /// A hash of the account and its credential: 64 lower-case hex digits.
        account_ref?: String,
        /// A digest of the tool definitions. It compares within one runner and session.
        tools_digest?: String,
        /// A digest of the system prompt, likewise.
        system_digest?: String,
        /// Which compaction of the conversation was sent. 0 is none.
        view_version?: u64,
        /// The id of the runner's newest signed floor.
        signed_floor?: String,
        /// The time from sending the request to the last of the response's content.
        sent_to_last_content_ms?: u64,
        /// The time from the first of that content to the last.
        first_to_last_content_ms?: u64,
        /// The decision that routed the run.
        route_decision_id?: String,
        /// What the request asked of the cache.
        cache?: CacheUse,
        /// How the runner fell back to another model. It can be any JSON, and reaches no row.
        fallback?: serde_json::Value,
    }
}

stepfeed_contract::wire_object! {
    /// What a request asked of the cache.
    #[derive(Default, Eq)]
    #[serde(deny_unknown_fields)]
    pub struct CacheUse {
        /// The shortest lifetime among the request's breakpoints.
        ttl_ms?: u64,
        /// Whether the cache has no lifetime that can be proved.
        implicit?: bool,
        /// Whether the runner keeps the cache alive. It reaches no row.
        warming?: CacheWarming,
    }
}

stepfeed_contract::wire_object! {
    /// Whether a runner sends requests to keep a cache alive.
    #[derive(Default, Eq)]
    #[serde(deny_unknown_fields)]
    pub struct CacheWarming {
        /// Whether it does.
        on: bool,
        /// Why it has stopped, in the runner's words.
        stop_reason?: String,
    }
}
