//! The `step.finished.v1` event, and the step that it announces.

use stepfeed_contract::{Step, StepSource, Tokens};

use crate::text::{filled, is_made_of};
use crate::{Identity, InvalidEvent};

const MAX_DIGEST_LEN: usize = 128;
const MAX_SIGNED_FLOOR_LEN: usize = 256;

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

impl StepEvent {
    /// The step that the event announces, with `source` set to `runner`.
    ///
    /// # Errors
    /// Those of [`identity`](Self::identity); an empty `session`; counts that overflow or put
    /// the reasoning above the output; and a digest, a hash or a duration that is out of bounds.
    pub fn into_step(self) -> Result<Step, InvalidEvent> {
        let Identity { harness, step_ref } = self.identity()?;
        let tokens = self.tokens()?;
        self.check_forms()?;
        let cache = self.cache.unwrap_or_default();
        let known = |text: String| Some(text).filter(|text| !text.is_empty());
        Ok(Step {
            harness,
            source: StepSource::Runner,
            step_ref,
            session: filled("session", self.session)?,
            run_id: known(self.run_id),
            occurred_at_ms: self.finished_at_ms,
            provider: known(self.provider),
            model: known(self.model),
            service_tier_applied: None,
            service_tier_served: None,
            tokens,
            finish: self.finish_reason.and_then(known),
            context_limit: self.context_limit,
            request_body_len: self.request_body_bytes,
            message_id: self.message_id.and_then(known),
            started_at_ms: Some(self.started_at_ms),
            finished_at_ms: Some(self.finished_at_ms),
            cache_ttl_ms: cache.ttl_ms,
            cache_implicit: cache.implicit.filter(|&implicit| implicit),
            warm_up: self.warm_up,
            account_ref: self.account_ref,
            tools_digest: self.tools_digest,
            system_digest: self.system_digest,
            view_version: self.view_version,
            signed_floor: self.signed_floor,
            sent_to_last_content_ms: self.sent_to_last_content_ms,
            first_to_last_content_ms: self.first_to_last_content_ms,
            route_decision_id: self.route_decision_id.and_then(known),
        })
    }

    /// The narrow forms keep prompt text from being sent in place of its digest.
    fn check_forms(&self) -> Result<(), InvalidEvent> {
        for (member, text, most) in [
            ("tools_digest", &self.tools_digest, MAX_DIGEST_LEN),
            ("system_digest", &self.system_digest, MAX_DIGEST_LEN),
            ("signed_floor", &self.signed_floor, MAX_SIGNED_FLOOR_LEN),
        ] {
            if text.as_ref().is_some_and(|text| !is_made_of(text, 1..=most, u8::is_ascii_graphic)) {
                return Err(InvalidEvent::NotVisibleAscii { member, most });
            }
        }
        let is_hash =
            |text| is_made_of(text, 64..=64, |it| matches!(it, b'0'..=b'9' | b'a'..=b'f'));
        if !self.account_ref.as_deref().is_none_or(is_hash) {
            return Err(InvalidEvent::AccountRef);
        }
        let durations = self.first_to_last_content_ms.zip(self.sent_to_last_content_ms);
        if durations.is_some_and(|(part, whole)| part > whole) {
            return Err(InvalidEvent::ContentLongerThanRequest);
        }
        Ok(())
    }

    fn tokens(&self) -> Result<Tokens, InvalidEvent> {
        let tokens = Tokens {
            input: self.input_tokens,
            cache_read: self.cached_input_tokens,
            cache_write: self.cache_write_tokens,
            cache_write_5m: self.cache_write_5m_tokens,
            cache_write_1h: self.cache_write_1h_tokens,
            output: self.whole_output()?,
            reasoning: self.reasoning_tokens,
        };
        tokens.checked_prompt().ok_or(InvalidEvent::Overflow("prompt"))?;
        Ok(tokens)
    }

    /// The output with its reasoning. An unknown output stays unknown.
    fn whole_output(&self) -> Result<Option<u64>, InvalidEvent> {
        let Some((output, reasoning)) = self.output_tokens.zip(self.reasoning_tokens) else {
            return Ok(self.output_tokens);
        };
        if self.reasoning_included_in_output == Some(false) {
            output.checked_add(reasoning).map(Some).ok_or(InvalidEvent::Overflow("output"))
        } else if reasoning > output {
            Err(InvalidEvent::ReasoningAboveOutput)
        } else {
            Ok(Some(output))
        }
    }
}
