//! The first of the two lines that versions from 0.153 log for each call.

use serde::{Deserialize, Serialize};

use super::HARNESS;
use super::events::BeforeCall;
use super::record::Counts;
use crate::output::Draft;
use crate::sighting::key;
use crate::{CallKind, Rank};

/// A `token_usage_record` that waits for the `token_count` of the same call.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct HeldRecord {
    pub response_id: String,
    pub model: Option<String>,
    pub counts: Counts,
    pub at_ms: Option<u64>,
    pub number: u64,
    pub before_call: BeforeCall,
    pub precedes_compaction: bool,
}

impl HeldRecord {
    pub(super) fn key(&self, thread_id: &str) -> u64 {
        key(&[HARNESS, thread_id, &self.response_id], &self.counts.in_and_out())
    }

    /// The call, if no count follows.
    pub(super) fn draft(&self, thread_id: &str) -> Draft<'static> {
        Draft {
            key: self.key(thread_id),
            // It has no turn to be named after, so its count wins if that comes after all.
            rank: Rank { missing_facts: 1, ..Rank::default() },
            order: self.number,
            step_ref: format!("{thread_id}:request:response:{}", self.response_id),
            at_ms: self.at_ms,
            kind: if self.precedes_compaction { CallKind::Summary } else { CallKind::Turn },
            finished_at_ms: self.at_ms,
            ..self.before_call.into_draft()
        }
    }
}
