//! Some gateways open a stream with an estimate of the prompt. The response's first records then have
//! other counts than its last, and so another key. A relay that gives every response the same id
//! looks alike, but its responses are apart: each has an output, and a user's record comes between.

use serde::{Deserialize, Serialize};

use super::record::{Record, Response};
use crate::sighting::key;

/// The latest record of a response.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Block {
    /// The key of its call.
    pub key: u64,
    /// The time of the response's first record.
    pub began_ms: Option<u64>,
    response: u64,
    uuid: u64,
    has_ended: bool,
    has_only_input: bool,
}

impl Block {
    pub(super) fn new(record: &Record<'_>, response: &Response<'_>, call_key: u64) -> Self {
        let tokens = response.usage.tokens();
        let ids = [&response.id, &record.request_id].map(|id| id.get().unwrap_or_default());
        Self {
            key: call_key,
            began_ms: record.timestamp.ms(),
            response: key(&ids, &[]),
            uuid: key(&[record.uuid.get().unwrap_or_default()], &[]),
            has_ended: response.stop_reason.get().is_some() || response.id.get().is_none(),
            has_only_input: tokens.output <= Some(0) && tokens.input == Some(tokens.prompt()),
        }
    }

    /// Whether `next`, which is made of `record`, is a part of the same response.
    pub(super) fn is_continued_by(&self, next: &Self, record: &Record<'_>) -> bool {
        let is_next_in_chain =
            record.parent_uuid.get().is_some_and(|it| key(&[it], &[]) == self.uuid);
        // The results of a response's tools can lie between its records.
        let is_settled_by_it = self.has_only_input && !next.has_only_input;
        self.response == next.response
            && !self.has_ended
            && (self.key == next.key || is_next_in_chain || is_settled_by_it)
    }
}
