//! How a provider says no, and how a subscription ends.

use crate::Cursor;

open_set! {
    /// Why a request was refused, or why a subscription ended. Programs act on this.
    pub enum RefusalCode {
        /// The request does not decode, or has an unknown member.
        Malformed = "malformed",
        /// The request decodes, but its values make no sense to this provider.
        InvalidRequest = "invalid_request",
        /// The `limit` is above the operation's maximum.
        RangeTooLarge = "range_too_large",
        /// Rows after the cursor have left the feed, or rows before it are gone. Comes with the
        /// newest cursor.
        CursorExpired = "cursor_expired",
        /// The caller is not admitted.
        NotPermitted = "not_permitted",
        /// Too many subscriptions are open.
        SubscriptionCapacity = "subscription_capacity",
        /// The provider is stopping.
        Draining = "draining",
        /// The provider has no such method.
        UnknownMethod = "unknown_method",
        /// The provider can have no steps of this harness.
        UnknownHarness = "unknown_harness",
        /// An ending: the subscriber fell behind. Comes with the last cursor notified.
        Lagged = "lagged",
        /// An ending: the caller cancelled.
        Cancelled = "cancelled",
    }
}

wire_object! {
    /// The body of a refusal or of a subscription's ending.
    ///
    /// ```
    /// use stepfeed_contract::{Cursor, Refusal, RefusalCode};
    ///
    /// let ending = Refusal::new(RefusalCode::Lagged, "too slow").with_through(Cursor::new("c7"));
    /// assert_eq!(ending.through(), Some(&Cursor::new("c7")));
    /// assert_eq!(ending.to_string(), "lagged: too slow");
    /// ```
    pub struct Refusal {
        /// For programs.
        code: RefusalCode,
        /// For people.
        message: String,
        /// What the caller needs to recover.
        detail?: RefusalDetail,
    }
}

wire_object! {
    /// The facts that go with some refusal codes.
    pub struct RefusalDetail {
        /// Where to read on from.
        through?: Cursor,
    }
}

impl Refusal {
    /// A refusal with no detail.
    pub fn new(code: RefusalCode, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), detail: None }
    }

    /// Sets `detail.through`.
    #[must_use]
    pub fn with_through(self, through: Cursor) -> Self {
        Self { detail: Some(RefusalDetail { through: Some(through) }), ..self }
    }

    /// `detail.through`, if there is one.
    pub fn through(&self) -> Option<&Cursor> {
        self.detail.as_ref()?.through.as_ref()
    }
}

impl std::fmt::Display for Refusal {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{}: {}", self.code, self.message)
    }
}

impl std::error::Error for Refusal {}
