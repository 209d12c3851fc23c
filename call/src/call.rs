//! One model call.

use std::sync::Arc;

use stepfeed_contract::Tokens;

use crate::{Events, Labels, RateLimits};

/// One model call: the step's wire members, and the facts that a diagnosis needs besides.
///
/// ```
/// use stepfeed_call::{Call, Labels};
///
/// let call = Call::new("a", 1_000, Labels::new("pi", "s1"));
/// assert!(call.is_step());
/// assert_eq!(call.to_step().session, "s1");
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Call {
    /// The step's id, unique within its harness.
    pub step_ref: String,
    /// Unix milliseconds.
    pub occurred_at_ms: u64,
    /// What the call was for.
    pub kind: CallKind,
    /// The facts that neighbouring calls mostly have in common, and so share.
    pub labels: Arc<Labels>,
    /// The token counts.
    pub tokens: Tokens,
    /// The size of the request in bytes, which only runners report.
    pub request_body_len: Option<u64>,
    /// What the agent itself says that the call cost, in US dollars. Positive when present.
    pub cost_usd: Option<f64>,
    /// Whether the agent marked a compaction between the session's previous step and this one.
    pub after_compaction: bool,
    /// What else happened between the two.
    pub events: Events,
    /// The agent's own id for the message, unique only in its session.
    pub message_id: Option<String>,
    /// When the request was sent, in Unix milliseconds.
    pub started_at_ms: Option<u64>,
    /// When the response ended.
    pub finished_at_ms: Option<u64>,
    /// The time from sending the request to the response's last content.
    pub sent_to_last_content_ms: Option<u64>,
    /// The time from the response's first content to its last.
    pub first_to_last_content_ms: Option<u64>,
    /// The usage limits of the account's plan, where the agent records them.
    pub rate_limits: Option<Arc<RateLimits>>,
}

/// What a call was for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum CallKind {
    /// A turn of the conversation.
    #[default]
    Turn,
    /// The call that writes a compaction's summary.
    Summary,
    /// A replay of the last request, sent to keep the cache alive.
    CacheWarm,
    /// A call that left a cost and no counts. It is part of the spend, but never a step.
    CostOnly,
    /// A request that a usage limit refused. It has no counts and no cost, and is never a step.
    LimitHit,
}

impl CallKind {
    const ALL: [Self; 5] =
        [Self::Turn, Self::Summary, Self::CacheWarm, Self::CostOnly, Self::LimitHit];

    /// The name for programs, such as `cache_warm`.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Turn => "turn",
            Self::Summary => "summary",
            Self::CacheWarm => "cache_warm",
            Self::CostOnly => "cost_only",
            Self::LimitHit => "limit_hit",
        }
    }

    /// The kind of this name.
    pub fn named(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|kind| kind.as_str() == name)
    }
}

impl Call {
    /// A turn of which nothing more is known yet.
    #[inline]
    pub fn new(step_ref: impl Into<String>, at_ms: u64, labels: impl Into<Arc<Labels>>) -> Self {
        // `..Self::default()` would allocate labels for each call, only to drop them.
        Self {
            step_ref: step_ref.into(),
            occurred_at_ms: at_ms,
            kind: CallKind::Turn,
            labels: labels.into(),
            tokens: Tokens::default(),
            request_body_len: None,
            cost_usd: None,
            after_compaction: false,
            events: Events::default(),
            message_id: None,
            started_at_ms: None,
            finished_at_ms: None,
            sent_to_last_content_ms: None,
            first_to_last_content_ms: None,
            rate_limits: None,
        }
    }

    /// Sets the token counts.
    #[must_use]
    pub fn with_tokens(self, tokens: Tokens) -> Self {
        Self { tokens, ..self }
    }

    /// Sets what the call was for.
    #[must_use]
    pub fn with_kind(self, kind: CallKind) -> Self {
        Self { kind, ..self }
    }

    /// Whether the call has token counts, and so a row in the feed.
    pub fn is_step(&self) -> bool {
        !matches!(self.kind, CallKind::CostOnly | CallKind::LimitHit)
    }

    /// Takes from another record of the same call each fact that this one does not know.
    pub fn fill_from(&mut self, other: &Self) {
        // Every member is named, so that a new one cannot be overlooked.
        let Self {
            step_ref: _,
            occurred_at_ms: _,
            kind: _,
            labels,
            tokens: _,
            request_body_len,
            cost_usd,
            after_compaction,
            events,
            message_id,
            started_at_ms,
            finished_at_ms,
            sent_to_last_content_ms,
            first_to_last_content_ms,
            rate_limits,
        } = other;
        if self.labels.may_learn_from(labels) {
            let mut filled = Labels::clone(&self.labels);
            filled.fill_from(labels);
            if filled != *self.labels {
                self.labels = Arc::new(filled);
            }
        }
        self.after_compaction |= after_compaction;
        if self.events.is_empty() {
            self.events = *events;
        }
        fill(&mut self.request_body_len, request_body_len);
        fill(&mut self.cost_usd, cost_usd);
        fill(&mut self.rate_limits, rate_limits);
        fill(&mut self.message_id, message_id);
        fill(&mut self.started_at_ms, started_at_ms);
        fill(&mut self.finished_at_ms, finished_at_ms);
        fill(&mut self.sent_to_last_content_ms, sent_to_last_content_ms);
        fill(&mut self.first_to_last_content_ms, first_to_last_content_ms);
    }
}

fn fill<T: Clone>(unknown: &mut Option<T>, known: &Option<T>) {
    if unknown.is_none() {
        unknown.clone_from(known);
    }
}
