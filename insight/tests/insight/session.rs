//! Builds a session step by step.

use std::sync::Arc;

use stepfeed_call::{Call, Events, Labels};
use stepfeed_contract::Tokens;
use stepfeed_insight::{Analyst, Break, Timeline};

/// 2026-12-15 12:00 UTC.
pub(crate) const START_MS: u64 = 1_797_336_000_000;
pub(crate) const MINUTE_MS: u64 = 60_000;
/// $3 in, $0.30 read, $3.75 and $6 written, $15 out; twice that in above 200,000 tokens.
pub(crate) const SONNET: &str = "claude-sonnet-4-5";

pub(crate) struct Session {
    pub(crate) calls: Vec<Call>,
    labels: Labels,
    at_ms: u64,
    events: Events,
}

impl AsRef<[Call]> for Session {
    fn as_ref(&self) -> &[Call] {
        &self.calls
    }
}

pub(crate) fn text(text: &str) -> Option<String> {
    Some(text.to_owned())
}

impl Session {
    pub(crate) fn on(model: &str) -> Self {
        let (harness, session) = ("pi".to_owned(), "s".to_owned());
        let labels = Labels { harness, session, model: text(model), ..Labels::default() };
        Self { calls: Vec::new(), labels, at_ms: START_MS, events: Events::NONE }
    }

    /// Changes the labels of the steps to come.
    pub(crate) fn label(mut self, change: impl FnOnce(&mut Labels)) -> Self {
        change(&mut self.labels);
        self
    }

    pub(crate) fn by(self, harness: &str) -> Self {
        self.label(|labels| labels.harness = harness.to_owned())
    }

    pub(crate) fn version(self, version: &str) -> Self {
        self.label(|labels| labels.agent_version = text(version))
    }

    /// Gives the next step these events.
    pub(crate) fn after(mut self, events: impl Into<Events>) -> Self {
        self.events |= events;
        self
    }

    /// Changes the step just made.
    pub(crate) fn amend(mut self, change: impl FnOnce(&mut Call)) -> Self {
        self.calls.last_mut().map(change);
        self
    }

    pub(crate) fn at(self, at_ms: u64) -> Self {
        Self { at_ms, ..self }
    }

    pub(crate) fn idle(self, minutes: u64) -> Self {
        let at_ms = self.at_ms + minutes * MINUTE_MS;
        self.at(at_ms)
    }

    pub(crate) fn step(mut self, input: u64, read: Option<u64>, write: Option<u64>) -> Self {
        self.calls.push(Call {
            step_ref: format!("{}:{}", self.labels.session, self.calls.len()),
            occurred_at_ms: self.at_ms,
            labels: Arc::new(self.labels.clone()),
            tokens: Tokens {
                input: Some(input),
                cache_read: read,
                cache_write: write,
                ..Tokens::default()
            },
            events: std::mem::take(&mut self.events),
            ..Call::default()
        });
        self
    }

    /// A step of a provider that reports writes.
    pub(crate) fn writes(self, read: u64, write: u64) -> Self {
        self.step(0, Some(read), Some(write))
    }

    pub(crate) fn writes_1h(self, read: u64, write: u64) -> Self {
        self.writes(read, write).amend(|call| call.tokens.cache_write_1h = Some(write))
    }

    /// A step of a provider that reports reads alone.
    pub(crate) fn reads(self, read: u64, input: u64) -> Self {
        self.step(input, Some(read), None)
    }

    pub(crate) fn breaks(&self) -> Vec<Break> {
        let entries = Timeline::new(&Analyst::default(), &self.calls).entries;
        entries.into_iter().filter_map(|entry| Some(*entry.cache_break?)).collect()
    }
}
