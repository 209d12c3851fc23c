//! The provider's operations, and choosing one for a request.

use serde::Serialize;
use stepfeed_contract::{
    Method, Notice, ReadReply, ReadRequest, Refusal, RefusalCode, Request, SessionsReply,
    StepsReply,
};

use crate::error::Result;
use crate::feed::Feed;
use crate::store::meta::Meta;
use crate::store::{sessions, window};

/// The reply of any operation. It encodes as the reply itself.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
pub enum Reply {
    /// Of `usage.steps.read`.
    Read(ReadReply),
    /// Of `usage.steps.announce`: the newest cursor, now that the steps are in.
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
    /// The operation's refusals; `unknown_method` for any other method, for a subscription, and
    /// for `usage.cache.breaks`, whose prices and causes a server adds.
    pub fn answer(&self, request: &Request<'_>) -> Result<Reply> {
        self.repairing(|| self.dispatch(request))
    }

    fn dispatch(&self, request: &Request<'_>) -> Result<Reply> {
        Ok(match &request.method {
            Method::Read => Reply::Read(self.read(&request.params()?)?),
            Method::Announce => Reply::Announced(self.announce_all(request.params()?)?),
            Method::Sessions => Reply::Sessions(self.sessions(&request.params()?)?),
            Method::Steps => Reply::Steps(self.steps(&request.params()?)?),
            Method::Subscribe | Method::Breaks | Method::Other(_) => {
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
        let (records, cursors, through) = self.snapshot(|db| {
            let meta = Meta::load(db)?;
            let cursors =
                if session.is_some() { meta.cursors_for_one_session() } else { meta.cursors() };
            let through = cursors.format(meta.last_cursor);
            let expired = |message| {
                Refusal::new(RefusalCode::CursorExpired, message).with_through(through.clone())
            };
            let expired_through = window::expired_through(db, &meta, self.now_ms())?;
            let mut after = expired_through;
            if let Some(cursor) = &request.after {
                let still_holds;
                (after, still_holds) = match cursors.parse(cursor) {
                    Some(parsed) if meta.has_issued(db, parsed.0)? => parsed,
                    _ => return Err(invalid("after is not a cursor of this store").into()),
                };
                if after < expired_through {
                    return Err(expired("rows after this cursor have left the feed").into());
                }
                if !still_holds {
                    return Err(expired("rows were deleted after this cursor was issued").into());
                }
            }
            Ok((window::after(db, after, session, limit + 1)?, cursors, through))
        })?;

        let rows: Vec<_> = records.iter().take(limit).map(|it| it.to_row(&cursors)).collect();
        let next = rows.last().filter(|_| records.len() > limit).map(|row| row.cursor.clone());
        Ok(ReadReply { rows, next, through })
    }
}

fn invalid(message: impl Into<String>) -> Refusal {
    Refusal::new(RefusalCode::InvalidRequest, message)
}
