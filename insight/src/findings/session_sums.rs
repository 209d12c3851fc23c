//! A sum, with the sessions that have a part in it.

use stepfeed_call::Labels;

use super::finding::{Finding, FindingKind, FindingSession};
use crate::Amount;

/// A prompt this large is well above every provider's minimum for caching.
pub(super) const LARGE_PROMPT: u64 = 10_000;
/// Only the costliest findings of a kind are given.
pub(super) const MOST_OF_A_KIND: usize = 2;

#[derive(Clone, Debug, Default)]
pub(super) struct SumWithSessions<Sum> {
    pub(super) sum: Sum,
    pub(super) sessions: Vec<FindingSession>,
}

impl<Sum> SumWithSessions<Sum> {
    /// Lists a session, with its share of the money.
    pub(super) fn list_session(&mut self, labels: &Labels, amount: Amount) -> &mut Self {
        let (harness, session) = (labels.harness.clone(), labels.session.clone());
        self.sessions.push(FindingSession { amount, harness, session });
        self
    }

    pub(super) fn merge(&mut self, other: Self, add: impl FnOnce(&mut Sum, Sum)) {
        add(&mut self.sum, other.sum);
        self.sessions.extend(other.sessions);
    }

    pub(super) fn into_finding(mut self, kind: impl FnOnce(Sum) -> FindingKind) -> Finding {
        self.sessions.sort_unstable_by(|a, b| b.cmp(a));
        Finding { kind: kind(self.sum), sessions: self.sessions }
    }
}
