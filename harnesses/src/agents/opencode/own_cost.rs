//! Kilo Code adds a subagent's cost to the call that started it. That call's last part has its own.

use std::collections::HashMap;
use std::ops::RangeInclusive;

use super::record::{Message, Part};
use crate::sqlite::{Snapshot, Table, whole};

pub(super) struct Subagents<'a> {
    sessions: Option<Table<'a>>,
    /// For each session that was looked up, when its subagents were at work.
    spans: HashMap<String, Vec<RangeInclusive<u64>>>,
}

impl<'a> Subagents<'a> {
    pub(super) fn new(database: &'a Snapshot) -> rusqlite::Result<Self> {
        let sessions = database.table("session", &["time_created", "time_updated"])?;
        Ok(Self { sessions, spans: HashMap::new() })
    }

    /// Takes the subagents' share out of a message's cost. Parts are large, so they are read only
    /// for a message that overlaps a subagent. Without them, the cost is unknown.
    pub(super) fn keep_own_cost(
        &mut self,
        session: &str,
        message: &mut Message<'_>,
        parts: impl FnOnce() -> Vec<Part>,
    ) {
        if !self.spans.contains_key(session) {
            self.spans.insert(session.to_owned(), self.spans_of(session));
        }
        let span = message.span_ms();
        let overlaps =
            |it: &RangeInclusive<u64>| it.start() <= span.end() && span.start() <= it.end();
        if self.spans[session].iter().any(overlaps) {
            message.cost.0 = parts().last().and_then(|part| part.cost.0);
        }
    }

    /// A table that cannot be searched so has no subagents.
    fn spans_of(&self, session: &str) -> Vec<RangeInclusive<u64>> {
        let mut spans = Vec::new();
        if let Some(sessions) = &self.sessions {
            _ = sessions.for_each("WHERE parent_id = ?", [session], |row| {
                spans.push(whole(row, 0).unwrap_or(0)..=whole(row, 1).unwrap_or(u64::MAX));
                Ok(())
            });
        }
        spans
    }
}
