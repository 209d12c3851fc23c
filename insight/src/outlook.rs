//! When a session's cache goes cold, and what that costs.

use crate::wording::{duration, tokens};
use crate::{Lifetime, Usd};

/// What a session has in the cache after its latest step.
///
/// ```
/// use stepfeed_insight::{Lifetime, Outlook, Usd};
///
/// let outlook = Outlook {
///     cached_tokens: 120_000,
///     last_used_ms: 0,
///     lifetime: Lifetime::FiveMinutes,
///     at_stake: Some(Usd::from_dollars(0.69)),
/// };
/// assert_eq!(outlook.describe(60_000), "120k cached, cold in 4 min, then +$0.69");
/// assert_eq!(outlook.describe(900_000), "120k cold for 10 min, next step +$0.69");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Outlook {
    /// The tokens that the next step could read.
    pub cached_tokens: u64,
    /// When the latest request was sent, or else answered, in Unix milliseconds.
    pub last_used_ms: u64,
    /// How long the cache lives without a step.
    pub lifetime: Lifetime,
    /// How much more the next step costs once the cache is cold, if the model has a price.
    pub at_stake: Option<Usd>,
}

impl Outlook {
    /// When the cache goes cold, in Unix milliseconds, if its lifetime is known.
    pub fn cold_at_ms(&self) -> Option<u64> {
        (!self.lifetime.is_unknown()).then(|| self.end_ms())
    }

    /// Whether the cache still holds at a given time, if that can be told.
    pub fn is_warm(&self, now_ms: u64) -> Option<bool> {
        if now_ms > self.end_ms() { Some(false) } else { self.cold_at_ms().map(|_| true) }
    }

    /// The state of the cache at a given time, in one phrase.
    pub fn describe(&self, now_ms: u64) -> String {
        // An agent's clock may run ahead of ours.
        let now_ms = now_ms.max(self.last_used_ms);
        let (idle, to_end) = (now_ms - self.last_used_ms, now_ms.abs_diff(self.end_ms()));
        let is_exact = self.lifetime.is_exact();
        let (state, then) = match (self.is_warm(now_ms), is_exact) {
            (Some(true), true) => (format!("cached, cold in {}", duration(to_end)), "then"),
            (Some(true), false) => (format!("cached, cold in about {}", duration(to_end)), "then"),
            (Some(false), true) => (format!("cold for {}", duration(to_end)), "next step"),
            (Some(false), false) => (format!("likely cold, idle {}", duration(idle)), "next step"),
            (None, _) => (format!("cached {} ago, lifetime unknown", duration(idle)), "a miss"),
        };
        let price = self.at_stake.map(|usd| format!(", {then} +{usd}")).unwrap_or_default();
        format!("{} {state}{price}", tokens(self.cached_tokens))
    }

    fn end_ms(&self) -> u64 {
        self.last_used_ms.saturating_add(self.lifetime.ms())
    }
}
