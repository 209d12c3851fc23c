//! The `step.finished.v1` event, and the step that it announces.

use stepfeed_contract::{Step, StepSource, Tokens};

use crate::identity::filled;
use crate::{Identity, InvalidEvent};

stepfeed_contract::wire_object! {
    /// A runner's announcement of one finished model call. It decodes from a JSON object with no
    /// unknown member, and from nothing else.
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
    }
}

impl StepEvent {
    /// The step that the event announces, with `source` set to `runner`.
    ///
    /// # Errors
    /// Those of [`identity`](Self::identity); an empty `session`; and counts that overflow or put
    /// the reasoning above the output.
    pub fn into_step(self) -> Result<Step, InvalidEvent> {
        let Identity { harness, step_ref } = self.identity()?;
        let tokens = self.tokens()?;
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
        })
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
