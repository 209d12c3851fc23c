//! The provider's operations, and choosing one for a request.

use std::sync::Arc;

use serde::Serialize;
use stepfeed_contract::{
    Method, Notice, ReadReply, ReadRequest, Refusal, RefusalCode, Request, SessionsReply, Step,
    StepsReply,
};
use stepfeed_harnesses::{Call, Labels, MAX_TIME_MS, MAX_TOKENS, is_believable};
use stepfeed_runner_ids::StepEvent;

use crate::Feed;
use crate::error::Result;
use crate::store::{Meta, sessions, window};

/// No id or name is longer, so nothing longer is let in to ride along.
const MAX_ANNOUNCED_TEXT_BYTES: usize = 1_024;

/// The reply of any operation. It encodes as the reply itself.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Reply {
    /// Of `usage.steps.read`.
    Read(ReadReply),
    /// Of `usage.steps.announce`: the newest cursor, now that the step is in.
    Announced(Notice),
    /// Of `usage.cache.sessions`.
    Sessions(SessionsReply),
    /// Of `usage.cache.steps`.
    Steps(StepsReply),
}

impl Feed {
    /// Answers any request that has a single reply.
    ///
    /// ```
    /// use stepfeed_contract::{Refusal, RefusalCode, Request};
    ///
    /// let feed = stepfeed_feed::Feed::in_memory()?;
    /// let request = Request::decode(br#"{"method":"usage.steps.read","params":{"after":"x"}}"#)?;
    /// let refusal = Refusal::from(feed.answer(&request).unwrap_err());
    /// assert_eq!(refusal.code, RefusalCode::InvalidRequest);
    /// # Ok::<(), stepfeed_feed::Error>(())
    /// ```
    ///
    /// # Errors
    /// The operation's refusals; `unknown_method` for any other method, and for a subscription.
    pub fn answer(&self, request: &Request<'_>) -> Result<Reply> {
        Ok(match &request.method {
            Method::Read => Reply::Read(self.read(&request.params()?)?),
            Method::Announce => Reply::Announced(self.announce(request.params()?)?),
            Method::Sessions => Reply::Sessions(self.sessions(&request.params()?)?),
            Method::Steps => Reply::Steps(self.steps(&request.params()?)?),
            Method::Subscribe | Method::Other(_) => {
                return Err(Refusal::new(RefusalCode::UnknownMethod, "no such method").into());
            }
        })
    }

    /// `usage.steps.read`. A row that a later one has replaced is left out.
    ///
    /// # Errors
    /// `invalid_request`, `range_too_large` and `cursor_expired`.
    pub fn read(&self, request: &ReadRequest) -> Result<ReadReply> {
        let (limit, filter) = request.validate()?;
        let session = filter.map(|filter| sessions::id(&filter.harness, &filter.session));
        let (records, through) = self.snapshot(|db| {
            let meta = Meta::load(db)?;
            let through = self.cursors.format(meta.last_cursor);
            let expired_through = window::expired_through(db, &meta, self.now_ms())?;
            let after = match &request.after {
                None => expired_through,
                Some(cursor) => (self.cursors.parse(cursor).filter(|&it| it <= meta.last_cursor))
                    .ok_or_else(|| invalid("after is not a cursor of this store"))?,
            };
            if after < expired_through {
                let message = "rows after this cursor have left the feed";
                return Err(Refusal::new(RefusalCode::CursorExpired, message)
                    .with_through(through)
                    .into());
            }
            Ok((window::after(db, after, session, limit + 1)?, through))
        })?;

        let rows: Vec<_> = records.iter().take(limit).map(|it| it.to_row(&self.cursors)).collect();
        let next = rows.last().filter(|_| records.len() > limit).map(|row| row.cursor.clone());
        Ok(ReadReply { rows, next, through })
    }

    /// `usage.steps.announce`. The step is served at once, until the agent's own record replaces it.
    ///
    /// # Errors
    /// `invalid_request`, if the event gives no identity or its values are absurd.
    pub fn announce(&self, event: StepEvent) -> Result<Notice> {
        let order = event.seq;
        let step = event.into_step().map_err(|error| invalid(error.to_string()))?;
        let call = announced_call(step)?;
        self.commit(|writer| writer.announce(call, order))?;
        Ok(Notice { through: self.through()? })
    }
}

fn announced_call(step: Step) -> Result<Call> {
    let tokens = step.tokens;
    if !is_believable(&tokens) {
        return Err(invalid(format!("a token count can be {MAX_TOKENS} at most")).into());
    }
    if step.occurred_at_ms >= MAX_TIME_MS {
        return Err(invalid("finished_at_ms is not a time in Unix milliseconds").into());
    }
    let optional = [&step.provider, &step.model, &step.finish, &step.run_id].into_iter().flatten();
    let texts = optional.chain([&step.harness, &step.session, &step.step_ref]);
    if texts.map(String::len).max() > Some(MAX_ANNOUNCED_TEXT_BYTES) {
        return Err(
            invalid(format!("a name can have {MAX_ANNOUNCED_TEXT_BYTES} bytes at most")).into()
        );
    }

    let labels = Labels {
        harness: step.harness,
        session: step.session,
        provider: step.provider,
        model: step.model,
        finish: step.finish,
        run_id: step.run_id,
        context_limit: step.context_limit,
        ..Labels::default()
    };
    Ok(Call {
        step_ref: step.step_ref,
        occurred_at_ms: step.occurred_at_ms,
        labels: Arc::new(labels),
        tokens,
        request_body_len: step.request_body_len,
        ..Call::default()
    })
}

fn invalid(message: impl Into<String>) -> Refusal {
    Refusal::new(RefusalCode::InvalidRequest, message)
}
