//! The history operations, which reach back past the feed's window.

use crate::request::page_size;
use crate::{HistoryStep, Refusal, RefusalCode, SessionFilter};

wire_object! {
    /// The parameters of `usage.cache.sessions`.
    ///
    /// ```
    /// assert_eq!(stepfeed_contract::SessionsRequest::default().validate(), Ok(50));
    /// ```
    #[derive(Default)]
    #[serde(deny_unknown_fields)]
    pub struct SessionsRequest {
        /// List sessions active at or after this time. The default is 24 hours ago.
        since_ms?: u64,
        /// List one harness only.
        harness?: String,
        /// The most sessions to return: 50 by default, and [`SessionsRequest::MAX_LIMIT`] at most.
        limit?: u32,
        /// List in the order of harness and session instead, from the name after this one. New steps
        /// do not change that order, so its pages reach every session. Start with two empty strings,
        /// and go on from the last of each full page. This member is stepfeed's addition.
        after_name?: SessionFilter,
    }
}

impl SessionsRequest {
    /// The longest list.
    pub const MAX_LIMIT: u32 = 200;

    /// Returns the page size.
    ///
    /// # Errors
    /// `invalid_request` for a limit of 0, and `range_too_large`.
    pub fn validate(&self) -> Result<usize, Refusal> {
        page_size(self.limit, 50, Self::MAX_LIMIT)
    }
}

wire_object! {
    /// The reply of `usage.cache.sessions`.
    pub struct SessionsReply {
        /// The bound that was applied.
        since_ms: u64,
        /// The most recently active comes first, unless `after_name` was given.
        sessions: Vec<SessionSummary>,
    }
}

wire_object! {
    /// One session, summed over its steps from `since_ms` on.
    pub struct SessionSummary {
        /// The agent.
        harness: String,
        /// The session's id.
        session: String,
        /// The folder that the agent worked in.
        project_root?: String,
        /// How many steps it has.
        steps: u64,
        /// Cache reads over prompt, across the steps that have a `cache_read`.
        hit_ratio?: f64,
        /// How many steps are a `bust` or a `full_bust`.
        busts: u64,
        /// The time of its latest step.
        last_activity_ms: u64,
        /// The latest context window that it reported.
        context_limit?: u64,
    }
}

wire_object! {
    /// The parameters of `usage.cache.steps`.
    #[derive(Default)]
    #[serde(deny_unknown_fields)]
    pub struct StepsRequest {
        /// The agent.
        harness: String,
        /// The session's id.
        session: String,
        /// The most steps to return: 200 by default, and [`StepsRequest::MAX_LIMIT`] at most.
        limit?: u32,
        /// Of the newest `limit` steps, return only those whose `cursor` is above this.
        after_cursor?: u64,
        /// Consider only this many of the oldest steps. To page back, pass the last reply's
        /// `earlier_count`. This member is stepfeed's addition.
        before?: u64,
    }
}

impl StepsRequest {
    /// The largest page.
    pub const MAX_LIMIT: u32 = 1_000;

    /// Returns the page size.
    ///
    /// # Errors
    /// `invalid_request` for a limit of 0 or an empty session, and `range_too_large`.
    pub fn validate(&self) -> Result<usize, Refusal> {
        check_session(&self.session)?;
        page_size(self.limit, 200, Self::MAX_LIMIT)
    }
}

wire_object! {
    /// The reply of `usage.cache.steps`.
    pub struct StepsReply {
        /// The agent.
        harness: String,
        /// The session's id.
        session: String,
        /// The newest steps, oldest first.
        steps: Vec<HistoryStep>,
        /// Whether the session has steps before the newest `limit`.
        earlier_steps: bool,
        /// How many of its steps have no time, and so no place among these.
        undated_steps: u64,
        /// How many steps come before the newest `limit`. This member is stepfeed's addition.
        earlier_count?: u64,
    }
}

pub(crate) fn check_session(session: &str) -> Result<(), Refusal> {
    match session {
        "" => Err(Refusal::new(RefusalCode::InvalidRequest, "session cannot be empty")),
        _ => Ok(()),
    }
}
