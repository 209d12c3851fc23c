//! The live operations: `usage.steps.read` and `usage.steps.subscribe`.

use crate::request::page_size;
use crate::{Cursor, Refusal, RefusalCode, StepRow};

wire_object! {
    /// The parameters of `usage.steps.read`.
    #[derive(Default)]
    #[serde(deny_unknown_fields)]
    pub struct ReadRequest {
        /// Read the rows committed after this. Without it, from the oldest row of the feed.
        after?: Cursor,
        /// The most rows to return: 200 by default, and [`ReadRequest::MAX_LIMIT`] at most.
        limit?: u32,
        /// With `session`, read one session only.
        harness?: String,
        /// With `harness`, read one session only.
        session?: String,
    }
}

impl ReadRequest {
    /// The largest page.
    pub const MAX_LIMIT: u32 = 1_000;

    /// Returns the page size and the filter. Only the provider can check `after`.
    ///
    /// # Errors
    /// `invalid_request` for a limit of 0 or half a filter, and `range_too_large`.
    pub fn validate(&self) -> Result<(usize, Option<SessionFilter>), Refusal> {
        let limit = page_size(self.limit, 200, Self::MAX_LIMIT)?;
        Ok((limit, SessionFilter::from_halves(&self.harness, &self.session)?))
    }
}

wire_object! {
    /// The reply of `usage.steps.read`.
    pub struct ReadReply {
        /// The oldest commit comes first.
        rows: Vec<StepRow>,
        /// The `after` of the next page, or `None` at the end.
        next: Option<Cursor>,
        /// The newest cursor of the whole feed, filtered or not.
        through: Cursor,
    }
}

wire_object! {
    /// The parameters of `usage.steps.subscribe`.
    ///
    /// ```
    /// use stepfeed_contract::{RefusalCode, SubscribeRequest};
    ///
    /// let half: SubscribeRequest = serde_json::from_str(r#"{"harness":"pi"}"#)?;
    /// assert_eq!(half.validate().unwrap_err().code, RefusalCode::InvalidRequest);
    /// # Ok::<(), serde_json::Error>(())
    /// ```
    #[derive(Default)]
    #[serde(deny_unknown_fields)]
    pub struct SubscribeRequest {
        /// With `session`, be notified of one session only.
        harness?: String,
        /// With `harness`, be notified of one session only.
        session?: String,
    }
}

impl SubscribeRequest {
    /// Returns the filter.
    ///
    /// # Errors
    /// `invalid_request` for half a filter.
    pub fn validate(&self) -> Result<Option<SessionFilter>, Refusal> {
        SessionFilter::from_halves(&self.harness, &self.session)
    }
}

wire_object! {
    /// Tells a subscriber that there is something to read.
    pub struct Notice {
        /// The newest cursor of the whole feed.
        through: Cursor,
    }
}

wire_object! {
    /// One session of one harness, matched exactly.
    #[derive(Default, Eq, PartialOrd, Ord, Hash)]
    #[serde(deny_unknown_fields)]
    pub struct SessionFilter {
        /// The rows' `harness`.
        harness: String,
        /// The rows' `session`.
        session: String,
    }
}

impl SessionFilter {
    pub(crate) fn from_halves(
        harness: &Option<String>,
        session: &Option<String>,
    ) -> Result<Option<Self>, Refusal> {
        match (harness.clone(), session.clone()) {
            (Some(harness), Some(session)) => Ok(Some(Self { harness, session })),
            (None, None) => Ok(None),
            _ => Err(Refusal::new(RefusalCode::InvalidRequest, "harness and session go together")),
        }
    }
}
