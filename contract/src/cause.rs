//! The cause rules, C1 to C6: what a row says about why the cache missed.

use crate::{Step, Verdict};

open_set! {
    /// Why a step read less of the cache than expected, as far as its row and the one before tell.
    pub enum MissCause {
        /// The provider, the model or the account is another one.
        AccountOrModelChanged = "account_or_model_changed",
        /// The request began after the cache's stated lifetime had run out.
        CacheExpired = "cache_expired",
        /// The digest of the tools or of the system prompt is another one.
        ToolsOrSystemChanged = "tools_or_system_changed",
        /// Another compaction was applied.
        ViewChanged = "view_changed",
        /// The runner's signed floor is another one.
        SignedFloorMoved = "signed_floor_moved",
        /// The two rows show no reason.
        Unexplained = "unexplained",
    }
}

/// The members of a step that the cause rules compare. Each is that of [`Step`], borrowed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct CauseFacts<'a> {
    /// See [`Step::provider`].
    pub provider: Option<&'a str>,
    /// See [`Step::model`].
    pub model: Option<&'a str>,
    /// See [`Step::account_ref`].
    pub account_ref: Option<&'a str>,
    /// See [`Step::started_at_ms`].
    pub started_at_ms: Option<u64>,
    /// See [`Step::finished_at_ms`].
    pub finished_at_ms: Option<u64>,
    /// See [`Step::cache_ttl_ms`].
    pub cache_ttl_ms: Option<u64>,
    /// See [`Step::tools_digest`].
    pub tools_digest: Option<&'a str>,
    /// See [`Step::system_digest`].
    pub system_digest: Option<&'a str>,
    /// See [`Step::view_version`].
    pub view_version: Option<u64>,
    /// See [`Step::signed_floor`].
    pub signed_floor: Option<&'a str>,
}

impl<'a> From<&'a Step> for CauseFacts<'a> {
    fn from(step: &'a Step) -> Self {
        Self {
            provider: step.provider.as_deref(),
            model: step.model.as_deref(),
            account_ref: step.account_ref.as_deref(),
            started_at_ms: step.started_at_ms,
            finished_at_ms: step.finished_at_ms,
            cache_ttl_ms: step.cache_ttl_ms,
            tools_digest: step.tools_digest.as_deref(),
            system_digest: step.system_digest.as_deref(),
            view_version: step.view_version,
            signed_floor: step.signed_floor.as_deref(),
        }
    }
}

impl MissCause {
    /// The cause of a step with this verdict: `None` unless it is `warning`, `bust` or `full_bust`.
    ///
    /// `previous` is the step right before it in its session, whether or not that is its baseline.
    /// Without one, pass the default, in which nothing is known.
    ///
    /// ```
    /// use stepfeed_contract::{CauseFacts, MissCause, Verdict};
    ///
    /// let [previous, step] = ["9f2c", "41d8"]
    ///     .map(|digest| CauseFacts { system_digest: Some(digest), ..CauseFacts::default() });
    /// let cause = MissCause::of(&Verdict::Bust, &previous, &step);
    /// assert_eq!(cause, Some(MissCause::ToolsOrSystemChanged));
    /// assert_eq!(MissCause::of(&Verdict::Stable, &previous, &step), None);
    /// ```
    pub fn of(verdict: &Verdict, previous: &CauseFacts<'_>, step: &CauseFacts<'_>) -> Option<Self> {
        if !verdict.is_miss() {
            return None;
        }
        let cause = if differs(previous.provider, step.provider)
            || differs(previous.model, step.model)
            || differs(previous.account_ref, step.account_ref)
        {
            Self::AccountOrModelChanged // C1
        } else if *verdict != Verdict::Warning && has_expired(previous, step) == Some(true) {
            Self::CacheExpired // C2: an expired cache does not keep 80%.
        } else if differs(previous.tools_digest, step.tools_digest)
            || differs(previous.system_digest, step.system_digest)
        {
            Self::ToolsOrSystemChanged // C3
        } else if differs(previous.view_version, step.view_version) {
            Self::ViewChanged // C4
        } else if differs(previous.signed_floor, step.signed_floor) {
            Self::SignedFloorMoved // C5
        } else {
            Self::Unexplained // C6
        };
        Some(cause)
    }
}

/// A member that either step lacks is no change.
fn differs<T: PartialEq>(before: Option<T>, now: Option<T>) -> bool {
    before.zip(now).is_some_and(|(before, now)| before != now)
}

fn has_expired(previous: &CauseFacts<'_>, step: &CauseFacts<'_>) -> Option<bool> {
    let idle_ms = step.started_at_ms?.checked_sub(previous.finished_at_ms?)?;
    Some(idle_ms > previous.cache_ttl_ms?)
}
