//! The step that an event announces.

use stepfeed_contract::{Step, StepSource, Tokens};

use crate::text::{filled, is_made_of};
use crate::{Identity, InvalidEvent, StepEvent};

const MAX_DIGEST_LEN: usize = 128;
const MAX_SIGNED_FLOOR_LEN: usize = 256;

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
