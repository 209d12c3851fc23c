//! `usage.cache.breaks`, which is stepfeed's addition to the contract.

use serde::{Deserialize, Serialize};

use crate::history::check_session;
use crate::request::page_size;
use crate::{Cursor, Refusal, SessionFilter};

wire_object! {
    /// The parameters of `usage.cache.breaks`.
    ///
    /// ```
    /// use stepfeed_contract::BreaksRequest;
    ///
    /// let since = BreaksRequest { since_ms: Some(0), ..BreaksRequest::default() };
    /// assert_eq!(since.validate(), Ok((200, None)));
    /// ```
    #[derive(Default)]
    #[serde(deny_unknown_fields)]
    pub struct BreaksRequest {
        /// With `session`, the breaks of one session only.
        harness?: String,
        /// With `harness`, the breaks of one session only.
        session?: String,
        /// The breaks at or after this time. Without a session, the default is 24 hours ago.
        since_ms?: u64,
        /// The most breaks to return: 200 by default, and [`BreaksRequest::MAX_LIMIT`] at most.
        limit?: u32,
        /// The `next` of the page before.
        after?: Cursor,
    }
}

impl BreaksRequest {
    /// The largest page.
    pub const MAX_LIMIT: u32 = 1_000;

    /// Returns the page size and the session. Only the provider can check `after`.
    ///
    /// # Errors
    /// `invalid_request` for a limit of 0, half a filter or an empty session, and `range_too_large`.
    pub fn validate(&self) -> Result<(usize, Option<SessionFilter>), Refusal> {
        let limit = page_size(self.limit, 200, Self::MAX_LIMIT)?;
        self.session.as_deref().map_or(Ok(()), check_session)?;
        Ok((limit, SessionFilter::from_halves(&self.harness, &self.session)?))
    }
}

/// The reply of `usage.cache.breaks`.
///
/// What is said of a break is analysis and not contract, so its type is the caller's choice: plain
/// JSON, or a struct of the members that it needs. A server writes `stepfeed-insight`'s `BreakRecord`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct BreaksReply<Break = serde_json::Value> {
    /// The costliest comes first.
    pub breaks: Vec<Break>,
    /// The `after` of the next page, or `None` at the end.
    pub next: Option<Cursor>,
}
