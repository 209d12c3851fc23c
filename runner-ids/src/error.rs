//! Why an event that decodes still gives no row.

use crate::InvalidTriple;

/// Why a [`StepEvent`](crate::StepEvent) is refused. A provider answers `invalid_request`.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum InvalidEvent {
    /// The member of this name would identify the step or its session, and is empty.
    #[error("`{0}` is empty")]
    Empty(&'static str),
    /// `attempt_id` is not of the permitted form.
    #[error("`attempt_id` must be 1 to 128 letters, digits, `_` or `-`")]
    AttemptId,
    /// `attempt` is 0, or the members of rule R3 make no triple.
    #[error(transparent)]
    Triple(#[from] InvalidTriple),
    /// The counts that make up the row's member of this name add up to more than a `u64` holds.
    #[error("the token counts of `{0}` overflow")]
    Overflow(&'static str),
    /// The reasoning is said to be a part of the output, and is larger.
    #[error("`reasoning_tokens` is above `output_tokens`")]
    ReasoningAboveOutput,
    /// A digest or a floor's id is empty, too long, or has a space or a character beyond ASCII.
    #[error("`{member}` must be 1 to {most} visible ASCII characters")]
    NotVisibleAscii {
        /// The member's name.
        member: &'static str,
        /// Its greatest length.
        most: usize,
    },
    /// `account_ref` is not a hash.
    #[error("`account_ref` must be 64 lower-case hex digits")]
    AccountRef,
    /// The content is said to have taken longer than the request that it is a part of.
    #[error("`first_to_last_content_ms` is above `sent_to_last_content_ms`")]
    ContentLongerThanRequest,
}
