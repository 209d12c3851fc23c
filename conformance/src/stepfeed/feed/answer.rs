//! What comes back from a provider, over either transport.

use std::time::Duration;

use stepfeed_contract::Refusal;

use crate::Breakdown;

/// Only a provider that is at fault is waited for this long.
pub(super) const ANSWER_TIMEOUT: Duration = Duration::from_secs(60);

/// What a provider answers, if it answers at all.
pub(super) type Answer<T> = Result<Result<T, Refusal>, Breakdown>;
