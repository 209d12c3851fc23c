//! Where OpenClaw's entries mean something else than pi's.

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use super::HARNESS;
use crate::Event;
use crate::agents::pi::{Entry, Product, Session};
use crate::json::{self, List};
use crate::lines::LineReader;
use crate::output::{Output, Skip};

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Transcript {
    session: Session,
    /// How many tool results had been pruned at the last note of them.
    pruned_results: usize,
}

/// What OpenClaw notes after each tool result.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct CacheNote {
    pruned_tool_results: List<IgnoredAny>,
}

impl Transcript {
    /// `id` stands in if the header is damaged.
    pub(super) fn new(id: &str, parent: Option<String>) -> Self {
        Self { session: Session::new(Product::OpenClaw, id, parent), pruned_results: 0 }
    }

    fn has_pruned_more(&mut self, entry: &Entry<'_>) -> bool {
        let data = entry.data.filter(|_| entry.custom_type.is("openclaw.cache-ttl"));
        let note = data.and_then(|it| json::parse_as_is::<CacheNote>(it.get().as_bytes()).ok());
        note.map(|note| note.pruned_tool_results.len())
            .is_some_and(|now| std::mem::replace(&mut self.pruned_results, now) < now)
    }
}

impl LineReader for Transcript {
    type Record<'a> = Entry<'a>;

    fn wants(&mut self, line: &[u8]) -> bool {
        self.session.wants(line)
    }

    fn take(&mut self, entry: Entry<'_>, number: u64, out: &mut Output) -> Result<(), Skip> {
        let has_pruned = self.has_pruned_more(&entry);
        self.session.events().insert_if(Event::HistoryPruned, has_pruned);
        self.session.events().insert_if(Event::Cleared, entry.r#type.is("reset"));
        if entry.message.get().is_none() || is_own_call(&entry) {
            return self.session.take(entry, number, out);
        }
        self.session.pass_over(&entry);
        Ok(())
    }
}

/// Other replies are OpenClaw's own text, or turns of another agent, whose store has their calls.
fn is_own_call(Entry { message, .. }: &Entry<'_>) -> bool {
    let is_mirror = message.openclaw.get().is_some_and(|notes| notes.mirror_identity.is_some());
    message.role.is("assistant")
        && !(message.provider.is(HARNESS) || message.api.is("cli") || is_mirror)
}
